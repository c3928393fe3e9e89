"""A set of points."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree

from statgrade.compare.forms import Floats
from statgrade.kinds.layers import causes
from statgrade.kinds.layers.base import SLACK, Layer
from statgrade.kinds.layers.causes import Cause, height_cause, is_like
from statgrade.kinds.layers.drawing import Drawing, Sketch, longest, sketched


@dataclass
class Points(Layer):
    """The points (`x`, `y`), as markers or joined by a line, in any order."""

    x: ArrayLike
    y: ArrayLike
    dated: bool = False  # x holds dates, which each library counts in units of its own
    spare: ArrayLike = ()  # rows of x and y that may be drawn among them
    noun: ClassVar[str] = "set of points"

    def rows(self) -> Floats:
        rows = np.column_stack([np.asarray(self.x, float), np.asarray(self.y, float)])
        drawable: Floats = rows[np.isfinite(rows).all(axis=1)]
        return drawable

    def distinct(self) -> Floats:
        # As complex numbers, the rows sort in the same order and several times as fast.
        pairs = np.unique(np.ascontiguousarray(self.rows()).view(complex))
        return np.column_stack([pairs.real, pairs.imag])

    def is_in(self, drawing: Drawing) -> bool:
        series = [trace.points for trace in drawing.drawn if not trace.turned]
        if not series:
            return False
        wanted, spare = self.distinct(), np.reshape(self.spare, (-1, 2))
        if self.dated:
            series = [_spanning(rows, wanted) for rows in series if np.ptp(rows[:, 0])]
            return bool(series) and _are_among(wanted, series, spare)
        if _are_among(wanted, series, spare):
            return True
        # Seaborn draws one point for each x, at the mean. A rising path still looks the same.
        places, which = np.unique(self.rows()[:, 0], return_inverse=True)
        if not (2 < len(places) < len(wanted) and (np.diff(wanted[:, 1]) >= 0).all()):
            return False
        means = np.bincount(which, self.rows()[:, 1]) / np.bincount(which)
        return _are_among(np.column_stack([places, means]), series)

    def has_data(self) -> bool:
        return len(self.rows()) > 0

    def describe(self) -> str:
        return f"{len(self.rows()):,} points"

    def is_carried_in(self, drawing: Drawing, right: Layer) -> bool:
        """Not if many points have become so few that a guide line would pass for them."""
        collapsed = isinstance(right, Points) and len(self.distinct()) <= 2 < len(right.distinct())
        return not collapsed and self.is_in(drawing)

    @classmethod
    def could_be_in(cls, drawing: Drawing) -> bool:
        return any(trace.style != "guide" for trace in drawing.drawn)

    def cause(self, drawing: Drawing) -> Cause | None:
        if Points(self.y, self.x).is_in(drawing):
            return causes.SWAPPED
        right = self.rows()
        for trace in longest([trace for trace in drawing.series(3) if not trace.turned]):
            if len(trace.rows) == len(right) and (cause := _slip(trace.rows, right)):
                return cause
            is_part = len(trace.rows) < len(right) and np.ptp(trace.rows, axis=0).all()
            if is_part and _is_near(right, trace.rows, _slack(right) / 5).all():
                return causes.PART
        return None

    def sketch(self) -> Sketch:
        return sketched(np.column_stack([self.x, self.y]), "markers")


def _spanning(rows: Floats, wanted: Floats) -> Floats:
    """The points, stretched sideways to begin and end where the wanted ones do."""
    return np.column_stack(
        [np.interp(rows[:, 0], rows[[0, -1], 0], wanted[[0, -1], 0]), rows[:, 1]]
    )


def _slack(wanted: Floats) -> Floats:
    slack: Floats = SLACK * np.ptp(wanted, axis=0) + 1e-12
    return slack


def _is_near(points: Floats, others: Floats, slack: Floats) -> NDArray[np.bool_]:
    """For each of the `others`, whether one of the points lies within the slack of it."""
    distances = KDTree(points / slack).query(others / slack, p=np.inf, distance_upper_bound=1.5)[0]
    return np.asarray(distances <= 1)


def _are_among(wanted: Floats, series: list[Floats], spare: Floats | None = None) -> bool:
    """They may be drawn in many calls, among other things that are no part of them."""
    drawn, sizes = np.concatenate(series), [len(rows) for rows in series]
    if len(drawn) < len(wanted):
        return False
    near = _is_near(wanted if spare is None else np.vstack([wanted, spare]), drawn, _slack(wanted))
    belongs = np.logical_and.reduceat(near, np.cumsum([0, *sizes[:-1]]))
    parts = drawn[np.repeat(belongs, sizes)]
    return len(parts) >= len(wanted) and bool(_is_near(parts, wanted, _slack(wanted)).all())


def _slip(drawn: Floats, right: Floats) -> Cause | None:
    """What became of the right points, given as many drawn ones, from left to right."""
    x, y = drawn.T
    # Points that share an x stay in the order of the data, as they do in a drawing.
    right_x, right_y = right[np.argsort(right[:, 0], kind="stable")].T
    same_x, same_y = is_like(x, right_x), is_like(np.sort(y), np.sort(right_y))
    if same_x and (cause := height_cause(y, right_y, np.cumsum(right_y))):
        return cause
    for log in (np.log, np.log10):
        is_raw_x = is_like(log(x), right_x)
        if is_raw_x and not same_x and (is_like(y, right_y) or is_like(log(y), right_y)):
            return causes.NOT_LOGGED
    if same_x and same_y:
        return causes.SORTED if is_like(y, np.sort(right_y)) else causes.REORDERED
    if not same_y:
        return None
    if is_like(x, np.sort(1 - right_x)):
        return causes.X_COMPLEMENT
    if np.array_equal(x, np.arange(len(x))):
        return causes.BY_POSITION
    if _are_among(right, [_spanning(drawn, np.column_stack([right_x, right_y]))]):
        return causes.X_UNITS
    return causes.OTHER_X
