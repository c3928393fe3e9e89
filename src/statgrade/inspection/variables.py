"""Lists a notebook's variables, for the catalogue to try in one another's place."""

from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd

_NOT_THEIRS = {"In", "Out", "get_ipython", "exit", "quit", "open", "check", "start"}
_SORTS: dict[str, Any] = {
    "number": int | float | np.number,
    "array": list | tuple | np.ndarray | pd.Series,
    "table": pd.DataFrame,
    "function": FunctionType,
}


def sort_of(value: Any) -> str:
    return next((sort for sort, types in _SORTS.items() if isinstance(value, types)), "other")


def variables_in(names: dict[str, Any]) -> tuple[dict[str, str], list[str]]:
    """What sort of thing each of the notebook's variables is, and its tables' columns."""
    sorts: dict[str, str] = {}
    columns: dict[str, None] = {}
    for name, value in names.items():
        if name.startswith("_") or name in _NOT_THEIRS or len(name) > 100 or len(sorts) == 500:
            continue
        if isinstance(value, pd.DataFrame):
            columns |= dict.fromkeys(c[:100] for c in value.columns[:50] if isinstance(c, str))
        sorts[name] = sort_of(value)
    return sorts, list(columns)[:200]
