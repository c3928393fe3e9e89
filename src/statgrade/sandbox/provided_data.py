"""Notices when one of a student's functions changes data that the handout's own code made."""

from contextlib import suppress
from copy import deepcopy
from typing import Any

import pandas as pd


class ProvidedData:
    def __init__(self, watched: list[str]) -> None:
        self.watched = watched
        self.changed: set[str] = set()
        self._copies: dict[str, tuple[Any, Any]] = {}  # each object, and what it held

    def note(self, names: dict[str, Any], source: str, calls_functions: bool) -> None:
        """Called after each statement. One that changes the data itself does so on purpose."""
        for name in (name for name in self.watched if name in source and name in names):
            value, (same, copy) = names[name], self._copies.get(name, (None, None))
            if value is same and _is_equal(value, copy):
                continue
            if value is same and calls_functions:
                self.changed.add(name)
            with suppress(Exception):
                self._copies[name] = value, deepcopy(value)


def _is_equal(one: Any, other: Any) -> bool:
    try:
        return pd.DataFrame(one).equals(pd.DataFrame(other))
    except Exception:
        return True
