"""Bars for each pair of a group and a series."""

from typing import Any, ClassVar

import numpy as np

from statgrade.compare.forms import Floats
from statgrade.kinds.layers.base import SLACK, table_of
from statgrade.kinds.layers.causes import Cause, table_cause
from statgrade.kinds.layers.drawing import Sketch, Trace
from statgrade.kinds.layers.grouped import Grouped
from statgrade.kinds.layers.naming import Flags, pairs_off


class GroupedBars(Grouped):
    """A bar for each cell of `table`, side by side or stacked, and grouped by rows or columns."""

    noun: ClassVar[str] = "set of grouped bars"
    style: ClassVar[str] = "bars"

    def __init__(self, table: Any) -> None:
        values, rows, columns = table_of(table, "GroupedBars")
        self.values = np.nan_to_num(values)
        self.labels = [(row, column) for row in rows for column in columns]
        self.slack = SLACK * np.abs(self.values).max(initial=0)

    def has_data(self) -> bool:
        return bool(self.values.any())

    def describe(self) -> str:
        return "bars in {} groups of {}".format(*self.values.shape)

    def fits(self, rows: Floats) -> Flags:
        return np.asarray(np.abs(rows[:, 2:] - self.values.ravel()) <= self.slack)

    def is_shown_by(self, marks: Trace) -> bool:
        """A bar that is too small to see may be left out."""
        fits, is_visible = self.fits(marks.rows), np.abs(self.values.ravel()) > self.slack
        for allowed in self.namings(marks):
            is_drawn = allowed[allowed.sum(axis=1) == 1].any(axis=0)
            if pairs_off((fits & allowed)[:, is_visible | is_drawn]):
                return True
        return False

    def slip(self, marks: Trace) -> Cause | None:
        if (drawn := self.in_order(marks)) is None:
            return None
        heights, shape = drawn[:, 2], self.values.shape
        tables = heights.reshape(shape), heights.reshape(shape[::-1]).T
        return next(filter(None, (table_cause(table, self.values) for table in tables)), None)

    def sketch(self) -> Sketch:
        places = np.arange(self.values.size)
        return self.sketch_of(np.column_stack([places - 0.4, places + 0.4, self.values.ravel()]))
