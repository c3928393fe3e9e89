"""Error bars."""

from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from statgrade.compare.forms import Floats, FormError
from statgrade.compare.marks import Mark
from statgrade.inspection.holds import Hold
from statgrade.kinds.layers import causes
from statgrade.kinds.layers.base import SLACK, counted
from statgrade.kinds.layers.causes import Cause
from statgrade.kinds.layers.drawing import Drawing, Sketch, Trace
from statgrade.kinds.layers.grouped import Grouped
from statgrade.kinds.layers.naming import Flags, pairs_off

_LENGTH_SLACK = 0.03  # so that 2 may stand for 1.96
_RESAMPLED = 0.35  # of half a bar: how far a bootstrap may move an end


class ErrorBars(Grouped):
    """An error bar for each of the `centres`, in any order. It asks for no mark at the centres.

    As in matplotlib, `errors` is the length on either side, or the lengths below and those above.
    """

    noun: ClassVar[str] = "set of error bars"
    style: ClassVar[str] = "spans"

    def __init__(
        self, centres: ArrayLike, errors: ArrayLike, labels: Iterable[Any] | None = None
    ) -> None:
        if isinstance(centres, pd.Series):
            if labels is None and not isinstance(centres.index, pd.RangeIndex):
                labels = centres.index
            if isinstance(errors, pd.Series):
                errors = errors.reindex(centres.index)
        middles = np.asarray(centres, float).ravel()
        try:
            below, above = np.broadcast_to(np.asarray(errors, float), (2, len(middles)))
        except ValueError:
            raise FormError("ErrorBars whose centres and errors differ in number") from None
        self.set_labels(labels, len(middles))
        ends = np.column_stack([middles - below, middles + above])
        drawable = np.flatnonzero(np.isfinite(ends).all(axis=1) & (ends[:, 1] > ends[:, 0]))
        self.ends, self.labels = ends[drawable], [self.labels[i] for i in drawable]

    def has_data(self) -> bool:
        return len(self.ends) > 0

    def describe(self) -> str:
        return counted(len(self.ends), "error bar")

    def fits(self, rows: Floats) -> Flags:
        lengths, wanted = rows[:, 2:] - rows[:, 1:2], np.ptp(self.ends, axis=1)
        slack = _LENGTH_SLACK * wanted + SLACK / 5 * np.ptp(self.ends)
        moves = np.abs(rows[:, 1:].mean(axis=1)[:, None] - self.ends.mean(axis=1))
        return np.asarray(
            (moves <= SLACK * np.ptp(self.ends)) & (np.abs(lengths - wanted) <= slack)
        )

    def slip(self, marks: Trace) -> Cause | None:
        drawn = self.in_order(marks)
        if drawn is None:
            return None
        ratios = (drawn[:, 2] - drawn[:, 1]) / np.ptp(self.ends, axis=1)
        lengths = drawn[:, 2] - drawn[:, 1]
        if np.allclose(lengths, self.ends.sum(axis=1), rtol=SLACK):
            return causes.ENDS_AS_LENGTHS
        if np.allclose(ratios, 1, atol=_LENGTH_SLACK):
            return causes.OFF_CENTRE
        moves = np.abs(drawn[:, 1:].mean(axis=1) - self.ends.mean(axis=1))
        if self.fits(drawn).diagonal().any() or (moves > _RESAMPLED * lengths / 2).any():
            return None
        if (ratios > 1).all():
            return causes.BARS_LONG
        return causes.BARS_SHORT if (ratios < 1).all() else None

    def explain(self, name: str, drawing: Drawing) -> Mark:
        """Seaborn's bootstrap intervals are near those of a formula, but random and lopsided."""
        reach = _RESAMPLED * np.ptp(self.ends, axis=1)[:, None] / 2
        for marks in self.marks_in(drawing):
            near = (np.abs(marks.rows[:, None, 1:] - self.ends) <= reach).all(axis=2)
            is_near = any(pairs_off(near & allowed) for allowed in self.namings(marks))
            if is_near and not is_about_marks(marks, drawing):
                message = f"The error bars in `{name}` may come from another fair method."
                return Mark("held", f"{message} Staff will look at them.", hold=Hold("lopsided"))
        return super().explain(name, drawing)

    def sketch(self) -> Sketch:
        return self.sketch_of(np.column_stack([np.arange(len(self.ends)), self.ends]))


def is_about_marks(spans: Trace, drawing: Drawing) -> bool:
    """Whether each span has a marker, a point of a line or the end of a bar at its very middle."""
    points = [
        trace.points[:, :: 1 if trace.turned == spans.turned else -1]
        for trace in (*drawing.drawn, *drawing.set_aside)
        if trace.style in ("markers", "bars", "line")
    ]
    if not points:
        return False
    every = np.concatenate(points)
    middles = np.column_stack([spans.places, spans.rows[:, 1:].mean(axis=1)])
    blur = 1e-6 * np.array([1 + np.ptp(spans.places), np.ptp(spans.rows[:, 1:])])
    return all((np.abs(every - middle) <= blur).all(axis=1).any() for middle in middles)
