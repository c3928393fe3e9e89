"""Decides what a line in an author's figure stands for: a function, some points, or nothing."""

import numpy as np
from scipy.interpolate import CubicSpline

from statgrade.compare.forms import Floats
from statgrade.kinds.layers import Curve, Layer, Points
from statgrade.kinds.layers.base import SLACK

_FEWEST = 7  # points, to tell that a bent line is smooth
_MAX_ROUGH = 0.1  # the share of a function's points that may lie at its corners and jumps
_TAIL = 0.1  # of the peak


def is_straight(rows: Floats) -> bool:
    x, y = rows.T
    return bool(np.ptp(np.interp(x, x[[0, -1]], y[[0, -1]]) - y) <= 1e-6 * np.ptp(y))


def is_reference_line(rows: Floats) -> bool:
    """Whether it is level, upright, or the diagonal y = x."""
    x, y = rows.T
    return bool(not np.ptp(rows, axis=0).all() or np.abs(x - y).max() <= 1e-9 * np.ptp(x))


def line_layer(rows: Floats) -> Layer:
    """A line that is smooth is a function, which a student may draw on another grid."""
    x, y = _without_repeats(rows).T
    if len(x) < 2 or (np.diff(x) <= 0).any():
        return Points(*rows.T)
    if is_straight(rows):
        slope = (y[-1] - y[0]) / (x[-1] - x[0])
        return Curve(lambda at: y[0] + slope * (at - x[0]), (x[0], x[-1]))
    if len(x) < _FEWEST:
        return Points(*rows.T)
    rough = _rough(x, y)
    # Corners in a line at whole numbers or uneven places are those of data.
    is_grid = np.allclose(np.diff(x), x[1] - x[0]) and not (x == x.round()).all()
    if rough.mean() > (_MAX_ROUGH if is_grid else 0):
        return Points(*rows.T)
    spline = CubicSpline(x, y, extrapolate=False)

    def function(at: Floats) -> Floats:
        """NaN wherever the author's line does not tell."""
        return np.where(np.interp(at, x, rough) > 0, np.nan, spline(at))

    return Curve(function, _without_tails(x, y), Points(x, y))


def steps_layer(rows: Floats) -> Points:
    """Where each step leaves off. A student's may also have points on the way up or down to it."""
    last = rows[np.append(np.diff(rows[:, 0]) > 0, True)]
    x, y = last.T
    before = np.append(0 if y[-1] > y[0] else max(y[0], 1), y[:-1])
    shares = np.linspace(0, 1, min(int(np.abs(y - before).max() / np.ptp(y) / SLACK), 200) + 2)
    risers = [np.column_stack([x, before + share * (y - before)]) for share in shares]
    return Points(x, y, spare=np.concatenate([rows, *risers]))


def _without_repeats(rows: Floats) -> Floats:
    moves = np.abs(np.diff(rows, axis=0)) > 1e-9 * np.ptp(rows, axis=0)
    kept: Floats = rows[np.append(True, moves.any(axis=1))]
    return kept


def _rough(x: Floats, y: Floats) -> Floats:
    """1 for each point that cannot be told from every second point, else 0."""
    misses = np.zeros(len(x))
    for start in (0, 1):
        known = np.unique([0, *range(start, len(x), 2), len(x) - 1])
        misses += np.abs(CubicSpline(x[known], y[known])(x) - y)
    return (misses > SLACK * np.ptp(y)).astype(float)


def _without_tails(x: Floats, y: Floats) -> tuple[float, float]:
    """How far a density is followed into its tails is a matter of taste."""
    high = np.flatnonzero(y >= _TAIL * y.max())
    if y.min() < 0 or len(high) < 2:
        return x[0], x[-1]
    return x[high[0]], x[high[-1]]
