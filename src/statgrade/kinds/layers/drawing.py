"""What was read from a figure, as the layers look at it."""

from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any

import numpy as np

from statgrade.compare.forms import Floats


@dataclass
class Run:
    """Marks from left to right."""

    rows: Floats  # x and y, or left, right and height
    names: list[tuple[str, str]]  # each mark's tick and legend entry; empty if none has either

    @classmethod
    def read(cls, rows: Any, names: Any, width: int) -> "Run | None":
        """Keep what is well formed: the description comes from the student's process."""
        if not (isinstance(rows, np.ndarray) and rows.dtype == float):
            return None
        if rows.shape[1:] != (width,):
            return None
        kept = np.flatnonzero((np.abs(rows) < 1e100).all(axis=1))
        kept = kept[np.argsort(rows[kept, 0], kind="stable")]
        if not len(kept):
            return None
        named = isinstance(names, list) and len(names) == len(rows)
        if not (named and all(isinstance(pair, list) and len(pair) == 2 for pair in names)):
            return cls(rows[kept], [])
        return cls(rows[kept], [(str(names[i][0]), str(names[i][1])) for i in kept])


def with_joined(bars: list[Run]) -> list[Run]:
    """Each run of bars, and all as one, since they are often drawn a colour at a time."""
    if len(bars) < 2:
        return bars
    rows = np.concatenate([run.rows for run in bars])
    kept = np.unique(rows[:, 0].round(9), return_index=True)[1]
    names = [name for run in bars for name in run.names or [("", "")] * len(run.rows)]
    return [*bars, Run(rows[kept], [names[i] for i in kept])]


@dataclass
class Drawing:
    series: list[Floats]  # rows of x, y
    bars: list[Floats]  # rows of left, right, height
    unlabelled: list[str]
    runs: list[Run]  # the bars and the series again, with their names

    @classmethod
    def read(cls, described: Any) -> "Drawing":
        """Keep what is well formed: the description comes from the student's process."""
        parts = described if isinstance(described, dict) else {}

        def listed(key: str) -> list[Any]:
            return parts[key][:500] if isinstance(parts.get(key), list) else []

        def read(key: str, width: int) -> list[Run]:
            pairs = zip(listed(key), chain(listed(f"{key}_names"), repeat(None)), strict=False)
            runs = (Run.read(rows, names, width) for rows, names in pairs)
            return [run for run in runs if run is not None]

        series, bars = read("series", 2), read("bars", 3)
        axes = [axis for axis in listed("unlabelled") if isinstance(axis, str)]
        return cls(
            [run.rows for run in series],
            [run.rows for run in bars],
            [axis for axis in "xy" if axis in axes],
            [*with_joined(bars), *series],
        )

    def all_bars(self) -> list[Floats]:
        return [run.rows for run in self.runs if run.rows.shape[1] == 3]
