"""The graph of a function."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from statgrade.compare.forms import Floats
from statgrade.kinds.layers import causes
from statgrade.kinds.layers.base import SLACK, Layer
from statgrade.kinds.layers.causes import Cause, height_cause, is_like
from statgrade.kinds.layers.drawing import Drawing, Sketch, Trace, longest, sketched
from statgrade.kinds.layers.histogram import counts_behind
from statgrade.kinds.layers.points import Points

_COVERED = 0.7  # of the range
_FEWEST = 5  # with fewer points, only a graph that is itself straight can be followed


@dataclass
class Curve(Layer):
    """The graph of `function` on any grid that covers the range `over`."""

    function: Callable[[Floats], ArrayLike]
    over: tuple[float, float]
    example: Points | None = None  # points on it that a student is likely to use, to name slips by
    noun: ClassVar[str] = "curve"

    def is_in(self, drawing: Drawing) -> bool:
        grid, wanted, height = self._graph()
        for trace in _graphs(drawing):
            x, y = trace.points.T
            if x[-1] - x[0] < 0.9 * _COVERED * abs(grid[-1] - grid[0]):
                continue  # quick, for the many pieces of a curve
            shown = (grid >= x[0]) & (grid <= x[-1])
            if shown.mean() < _COVERED:
                continue
            # Between its points, a line may cut the curve's corners.
            cut = 0.25 if len(x) >= _FEWEST else 2 * SLACK
            strays = np.abs(np.interp(grid, x, y) - wanted)[shown] > cut * height
            if not strays.any() and self._passes_through(trace.points, height):
                return True
        return False

    def _graph(self) -> tuple[Floats, Floats, float]:
        grid: Floats = np.linspace(*self.over, 41, dtype=np.float64)
        wanted = np.asarray(self.function(grid), float)
        known = wanted[np.isfinite(wanted)]  # the function need not be known everywhere
        if len(known) < len(grid) / 2:
            return grid, wanted, np.nan
        return grid, wanted, float(np.ptp(known)) or float(np.abs(known).max())

    def _at(self, x: Floats) -> Floats:
        try:
            return np.broadcast_to(np.asarray(self.function(x), float), x.shape)
        except Exception:  # the student's grid may leave the function's domain
            return np.full(len(x), np.nan)

    def _passes_through(self, rows: Floats, height: float) -> bool:
        x, y = _thinned(rows).T
        exact = self._at(x)
        misses = np.abs(y - exact)[np.isfinite(exact)]
        return bool(len(misses) and (misses <= SLACK * max(height, np.ptp(y))).all())

    def has_data(self) -> bool:
        return bool(self.over[0] != self.over[1])

    def describe(self) -> str:
        return f"a curve from x = {self.over[0]:.4g} to {self.over[1]:.4g}"

    def is_carried_in(self, drawing: Drawing, right: Layer) -> bool:
        """It may cover its own range, or that of the right curve."""
        ranges = [self.over, right.over] if isinstance(right, Curve) else [self.over]
        return any(replace(self, over=over).is_in(drawing) for over in ranges)

    @classmethod
    def could_be_in(cls, drawing: Drawing) -> bool:
        # Bars whose heights come from counts are a histogram.
        graphs = _graphs(drawing)
        return any(not trace.is_bars or counts_behind(trace.rows[:, 2]) is None for trace in graphs)

    def cause(self, drawing: Drawing) -> Cause | None:
        grid, _, height = self._graph()
        # A guide line or a flat tail lies on many curves, and so shows nothing about this one.
        traces = [
            trace for trace in drawing.series(3) if np.ptp(trace.rows[:, 1]) and not trace.turned
        ]
        traces = longest(traces, 6)
        for x, y in (trace.rows.T for trace in traces):
            if np.ptp(y) > 5 * SLACK * height and self._passes_through(np.c_[x, y], height):
                covered = ((grid >= x[0]) & (grid <= x[-1])).mean() >= _COVERED
                return causes.COARSE if covered else causes.SHORT
        traces = [trace for trace in traces if len(trace.rows) > _FEWEST]
        if any(self.is_in(Drawing([trace.swapped()])) for trace in traces):
            return causes.SWAPPED
        graphs = [_thinned(trace.rows) for trace in traces]
        found = (find(*rows.T) for find in (self._vertical, self._horizontal) for rows in graphs)
        cause = next(filter(None, found), None)
        return cause or (self.example.cause(drawing) if self.example else None)

    def _vertical(self, x: Floats, y: Floats) -> Cause | None:
        right = self._at(x)
        known = np.isfinite(right)
        x, y, right = x[known], y[known], right[known]
        if len(x) <= _FEWEST:
            return None
        areas = np.append(0, np.cumsum(np.diff(x) * (right[1:] + right[:-1]) / 2))
        if is_like(y - y[0], areas, 0.02) and not is_like(y - y[0], right - right[0]):
            return causes.CUMULATIVE
        return height_cause(y, right, areas)

    def _horizontal(self, x: Floats, y: Floats) -> Cause | None:
        """Whether moving and stretching the right curve gives this one."""
        from scipy.optimize import least_squares  # slow to import, and seldom needed

        low, high = sorted(self.over)
        table = np.linspace(2 * low - high, 2 * high - low, 1201, dtype=np.float64)
        values = self._at(table)
        if np.isfinite(values).sum() < 100:
            table = np.linspace(low, high, 401, dtype=np.float64)
            values = self._at(table)
        table, values = table[np.isfinite(values)], values[np.isfinite(values)]
        if not (len(table) and np.ptp(x) and np.ptp(values)):
            return None
        mine, right = _centre_and_spread(x, y), _centre_and_spread(table, values)
        ratio = right[1] / mine[1]
        to_range = (high - low) / np.ptp(x)
        starts = [(0, 1), (right[0] - ratio * mine[0], ratio), (low - to_range * x[0], to_range)]

        def moved(by: Any, is_density: bool) -> Floats:
            shift, stretch = by
            heights: Floats = np.interp(shift + stretch * x, table, values)
            return heights * stretch if is_density else heights

        # A stretched density keeps its area, and any other curve its height.
        for is_density in (False, True):
            for start in (start for start in starts if np.isfinite(start).all()):
                fit = least_squares(
                    lambda by, keeps_area=is_density: (moved(by, keeps_area) - y) / np.ptp(y),
                    start,
                    method="lm",
                    max_nfev=45,
                )
                if is_like(y, moved(fit.x, is_density), 0.005):
                    return _movement(x, fit.x[0], fit.x[1], right, high - low)
        return None

    def sketch(self) -> Sketch:
        grid = np.linspace(*self.over, 100, dtype=np.float64)
        return sketched(np.column_stack([grid, np.asarray(self.function(grid))]), "line")


def _graphs(drawing: Drawing) -> Iterator[Trace]:
    fewest = {"markers": 3, "bars": _FEWEST}
    return (trace for trace in drawing.traces if len(trace.rows) >= fewest.get(trace.style, 2))


def _thinned(rows: Floats) -> Floats:
    """The function may be slow."""
    few: Floats = rows[np.unique(np.linspace(0, len(rows) - 1, 200).astype(int))]
    return few


def _centre_and_spread(x: Floats, y: Floats) -> tuple[float, float]:
    weights = np.abs(y) / np.abs(y).sum()
    centre = weights @ x
    return centre, np.sqrt(weights @ (x - centre) ** 2)


def _movement(
    x: Floats, shift: float, stretch: float, right: tuple[float, float], span: float
) -> Cause | None:
    """What it means that the height drawn at x belongs at `shift + stretch * x`."""
    centre, spread = right
    is_count = x[0] == 0 and x[1] == 1 and (x == x.round()).all()
    if is_count and abs(stretch - 1) > 0.01 and x[-1] > 2 * (centre + spread):
        return causes.BY_POSITION
    if stretch <= 0:
        return None
    if not 0.2 < stretch < 5 and not 0.2 < np.ptp(x) / span < 5:
        return causes.X_UNITS  # the grid was stretched along with the curve
    if abs(stretch - 1) < 0.01:
        return causes.SHIFTED if abs(shift) > 0.001 * span else causes.SHORT
    stays = min(abs(shift + (stretch - 1) * centre), abs(shift)) < 0.02 * spread
    return causes.STRETCHED if stays else causes.MOVED
