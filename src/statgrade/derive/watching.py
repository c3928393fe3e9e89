"""Notices what a statement does beside binding names: draws, changes in place, plots and reads."""

import os
import pickle
import random
import sys
from collections.abc import Iterable
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from statgrade.derive.facts import GLOBAL_STREAM

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_CONTAINERS = (list, dict, set, np.ndarray, pd.Series, pd.DataFrame)


class Watcher:
    """Make one for the process, in the folder that holds the copies of the data files."""

    def __init__(self, names: dict[str, Any]) -> None:
        self.names, self.folder = names, Path.cwd()
        self.unseeded = 0  # generators made so far
        self.read: list[str] = []
        self._data = {path for path in self.folder.rglob("*") if path.is_file()}
        sys.addaudithook(self._note_file)
        make = np.random.default_rng

        def default_rng(seed: Any = None) -> np.random.Generator:
            self.unseeded += seed is None
            return make(seed)

        np.random.default_rng = default_rng

    def _note_file(self, event: str, details: tuple[Any, ...]) -> None:
        if event in ("open", "sqlite3.connect") and isinstance(details[0], str | os.PathLike):
            path = Path(os.path.abspath(details[0]))
            if event == "open" and details[2] & os.O_TRUNC:
                self._data.discard(path)  # from now on it is the notebook's own
            elif path in self._data:
                self.read.append(path.relative_to(self.folder).as_posix())

    def streams(self) -> dict[str, tuple[int, bytes]]:
        """Each generator's identity and state."""
        found = {n: (id(v), _digest(v)) for n, v in self.names.items() if isinstance(v, GENERATORS)}
        return found | {GLOBAL_STREAM: (0, _digest((np.random.get_state(), random.getstate())))}

    def contents(self, names: Iterable[str]) -> dict[int, bytes]:
        """A digest of each container under these names, by its identity."""
        values = (self.names.get(name) for name in names)
        return {id(value): _digest(value) for value in values if isinstance(value, _CONTAINERS)}


def moved(before: dict[str, tuple[int, bytes]], after: dict[str, tuple[int, bytes]]) -> list[str]:
    kept = (name for name in before if name in after and before[name][0] == after[name][0])
    return [name for name in kept if before[name] != after[name]]


def _digest(value: Any) -> bytes:
    with suppress(Exception):
        if isinstance(value, pd.DataFrame):  # its layout in memory changes when it is merely read
            value = [(name, column.to_numpy()) for name, column in value.items()], value.index
        return blake2b(pickle.dumps(value)).digest()
    return b""


def open_figures() -> list[Any]:
    helpers = sys.modules.get("matplotlib._pylab_helpers")
    return [one.canvas.figure for one in helpers.Gcf.get_all_fig_managers()] if helpers else []


def appearance(figure: Any) -> list[Any]:
    """Enough of a figure to tell that a statement has drawn on it."""
    return [
        len(figure.texts),
        *(
            (len(a.get_children()), a.get_xlabel(), a.get_ylabel(), a.get_xscale(), a.get_yscale())
            for a in figure.axes
        ),
        *(id(axis.get_major_formatter()) for a in figure.axes for axis in (a.xaxis, a.yaxis)),
    ]
