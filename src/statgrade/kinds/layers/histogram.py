"""A histogram, with any bins."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from statgrade.compare.forms import Floats
from statgrade.kinds.layers import causes
from statgrade.kinds.layers.base import Layer, finite_values
from statgrade.kinds.layers.causes import Cause
from statgrade.kinds.layers.drawing import Drawing, Sketch, Trace, longest, sketched

Bins = tuple[Floats, Floats]  # edges and heights
_FEWEST = 3
_INSIDE = 0.9  # the share of the data that the bins must hold


@dataclass
class Histogram(Layer):
    """A histogram of `data` with any bins. `density=None` accepts counts and densities."""

    data: ArrayLike
    density: bool | None = None
    out_of: tuple[int, ...] = ()  # heights may be shares of these totals, of which it is one group
    noun: ClassVar[str] = "histogram"

    def values(self) -> Floats:
        return finite_values(self.data)

    def is_in(self, drawing: Drawing) -> bool:
        data = self.values()
        traces = (trace for trace in _traces(drawing) if len(trace.rows) >= _FEWEST)
        return any(self.fits(data, *bins) for trace in traces for bins in _readings(trace))

    def fits(self, data: Floats, edges: Floats, heights: Floats) -> bool:
        factors = {1.0, *(total / max(len(data), 1) for total in self.out_of)}
        return any(_fits(data, edges, heights * factor, self.density) for factor in factors)

    def has_data(self) -> bool:
        return len(self.values()) > 0

    def in_units(self, factor: float) -> "Histogram":
        return replace(self, data=factor * np.asarray(self.data, float))

    def describe(self) -> str:
        scale = {True: ", as a density", False: ", as counts", None: ""}[self.density]
        return f"a histogram of {len(self.values()):,} values{scale}"

    @classmethod
    def could_be_in(cls, drawing: Drawing) -> bool:
        return any(map(_looks_binned, _traces(drawing)))

    def cause(self, drawing: Drawing) -> Cause | None:
        if replace(self, density=None).is_in(drawing):
            return causes.NOT_DENSITY if self.density else causes.NOT_COUNTS
        data = self.values()
        for raw in (np.exp(data), 10**data) if np.abs(data).max() < 30 else ():
            if Histogram(raw).is_in(drawing):
                return causes.NOT_LOGGED
        for trace in longest(list(filter(_looks_binned, _traces(drawing)))):
            found = (_slip(data, *bins) for bins in _readings(trace))
            if cause := next(filter(None, found), None):
                return cause
        return None

    def sketch(self) -> Sketch:
        heights, edges = np.histogram(self.values(), 20, density=bool(self.density))
        return sketched(np.column_stack([edges[:-1], edges[1:], heights]), "bars")


def _traces(drawing: Drawing) -> list[Trace]:
    """A histogram may lie sideways, though nothing in a bare line says that it does."""
    others = longest([trace for trace in drawing.series(_FEWEST) if trace.style != "steps"], 40)
    swapped = [trace.swapped() for trace in others if trace.style == "line"]
    bars = [trace for trace in drawing.traces if trace.style in ("bars", "steps")]
    return [*bars, *others, *swapped, *_stacked(drawing)]


def _stacked(drawing: Drawing) -> Iterator[Trace]:
    """Bars in several colours on the same bins make one histogram together."""
    by_bins: dict[tuple[int, bytes], list[Trace]] = defaultdict(list)
    for trace in (trace for trace in drawing.traces if trace.is_bars and len(trace.sources) == 1):
        by_bins[trace.panel, trace.rows[:, :2].round(9).tobytes()].append(trace)
    for parts in (parts for parts in by_bins.values() if len(parts) > 1):
        heights = np.sum([part.rows[:, 2] for part in parts], axis=0)
        yield replace(parts[0], rows=np.column_stack([parts[0].rows[:, :2], heights]))


def _counted(data: Floats, edges: Floats) -> tuple[Any, Any]:
    """The fewest and the most values before each edge: one on it may count on either side."""
    blur = 1e-7 * (edges[-1] - edges[0])
    return np.searchsorted(data, edges - blur), np.searchsorted(data, edges + blur)


def _fits(
    data: Floats, edges: Floats, heights: Floats, density: bool | None, least: float = _INSIDE
) -> bool:
    below, up_to = _counted(data, edges)
    inside, widths = up_to[-1] - below[0], np.diff(edges)
    if inside < least * len(data):
        return False
    scales = []
    if density is not False:
        scales += [widths * inside, widths * len(data)]
    if density is not True:  # counts, counts per unit, shares and percentages
        scales += [1, widths, inside, len(data), inside / 100, len(data) / 100]
    for scale in scales:
        running = below[0] + np.concatenate([[0], np.cumsum(heights * scale)])
        if ((running >= below - 0.01) & (running <= up_to + 0.01)).all():
            return True
    return False


def _readings(trace: Trace) -> Iterator[Bins]:
    """The bins that these marks may stand for."""
    places, heights = trace.points.T
    if trace.is_bars:
        edges = np.append(trace.rows[:, 0], trace.rows[-1, 1])
        yield edges, heights
        if len(edges) > 3:  # steps through the middles of bins stop half a bin short
            ends = 2 * edges[[0, -1]] - edges[[1, -2]]
            yield np.concatenate([ends[:1], edges[1:-1], ends[1:]]), heights
    gaps = np.diff(places)
    if not len(gaps) or gaps.min() <= 0:
        return
    if not trace.is_bars:  # a height at each edge, of which the first or the last is padding
        yield places, heights[:-1]
        yield places, heights[1:]
    slots = (places - places[0]) / gaps.min()
    if slots[-1] < 10_000 and np.allclose(slots, slots.round(), rtol=0, atol=1e-3):
        # Empty bins may have no mark.
        heights = np.bincount(slots.round().astype(int), heights).astype(float)
        places = np.linspace(places[0], places[-1], len(heights), dtype=np.float64)
    # A mark may be narrower than its bin, and stand in its middle or at either edge.
    step = float(np.median(np.diff(places)))
    shifts = [step / 2, 0.0, step]
    if trace.is_bars:
        width = trace.rows[0, 1] - trace.rows[0, 0]
        shifts.append(width / 2)
        for groups in (n for n in (2, 3, 4) if n * width <= 1.001 * step):  # side by side
            shifts += [(step - groups * width) / 2 + (i + 0.5) * width for i in range(groups)]
    for shift in shifts:
        yield np.append(places, places[-1] + step) - shift, heights


def _looks_binned(trace: Trace) -> bool:
    """Bars and steps do, and so do other marks whose heights are in the ratio of counts."""
    if trace.style in ("bars", "steps"):
        return True
    x, heights = trace.rows.T
    if len(x) < _FEWEST or not np.allclose(np.diff(x), x[1] - x[0]):
        return False
    return (
        bool(np.ptp(np.diff(heights)) > 1e-9 * heights.max()) and counts_behind(heights) is not None
    )


def counts_behind(heights: Floats) -> Floats | None:
    """The smallest whole numbers that are in the ratio of these heights, if there are any."""
    if heights.min() < 0 or not heights.any():
        return None
    gaps = np.diff(np.unique(np.append(heights / heights.max(), 0).round(10)))
    if gaps.min() < 1e-5:
        return None
    trials = np.outer(np.arange(1, 201), heights[:1000] / heights.max() / gaps.min())
    whole = np.flatnonzero((np.abs(trials - trials.round()) < 1e-3).all(axis=1))
    return (heights / heights.max() / gaps.min() * (whole[0] + 1)).round() if len(whole) else None


def _slip(data: Floats, edges: Floats, heights: Floats) -> Cause | None:
    if len(heights) < _FEWEST:
        return causes.FEW_BINS if _fits(data, edges, heights, None) else None
    if _fits(data, edges, heights, None, least=0.1):
        return causes.CUT_OFF
    if _fits(data, edges, np.diff(heights, prepend=0), False):
        return causes.CUMULATIVE
    if _fits(data, edges, -np.diff(heights, append=0), False):
        return causes.UPPER_TAIL
    counts = heights * np.diff(edges)
    if not counts.sum() > 0:
        return None
    shares = counts / counts.sum()
    if _fits(data, edges, shares, False):
        return causes.SCALED
    # Automatic bins run from the least value to the greatest.
    moved = np.interp(edges, edges[[0, -1]], data[[0, -1]])
    if _fits(data, moved, shares, False):
        return causes.X_UNITS
    below, up_to = _counted(data, edges)
    tally = counts_behind(shares)
    is_within = tally is not None and (tally <= up_to[1:] - below[:-1]).all()
    # Other data could lie under the right histogram too, but would not end at two of its values.
    ends_at_data = (up_to > below)[[0, -1]].all()
    if tally is not None and is_within and ends_at_data and tally.sum() < len(data):
        return causes.PART
    return None
