"""Judges a plot by the data that it draws and by its labels, not by pixels."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from statgrade.judge.bars import Run, by_label, in_order, with_joined
from statgrade.judge.forms import Floats, FormError
from statgrade.judge.marks import Mark, Way, mark_for

_SLACK = 0.01  # of a layer's height: what nobody could see, and what rounded inputs can move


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


@dataclass
class Histogram:
    """A histogram of `data` with any bins. `density=None` accepts counts and densities."""

    data: ArrayLike
    density: bool | None = None
    kind: ClassVar[str] = "histogram"

    def is_in(self, drawing: Drawing) -> bool:
        data = np.sort(np.asarray(self.data, float))
        return any(
            self._fits(data, edges, run[:, 2])
            for run in drawing.all_bars()
            if len(run) >= 3
            for edges in _possible_edges(run)
        )

    def _fits(self, data: Floats, edges: Floats, heights: Floats) -> bool:
        # A value on an edge may have been counted on either side of it.
        blur = 1e-7 * (edges[-1] - edges[0])
        below, up_to = np.searchsorted(data, edges - blur), np.searchsorted(data, edges + blur)
        inside = up_to[-1] - below[0]
        if inside < 0.9 * len(data):
            return False
        scales = [np.diff(edges) * inside, np.diff(edges) * len(data)] * (self.density is not False)
        scales += [np.ones(len(heights)) * n for n in (1, len(data))] * (self.density is not True)
        for scale in scales:
            running = below[0] + np.concatenate([[0], np.cumsum(heights * scale)])
            if ((running >= below - 0.01) & (running <= up_to + 0.01)).all():
                return True
        return False


def _possible_edges(run: Floats) -> Iterator[Floats]:
    yield np.append(run[:, 0], run[-1, 1])
    # Bars may be drawn narrower than their bins, or aligned on an edge.
    centres = run[:, :2].mean(axis=1)
    step = float(np.median(np.diff(centres)))
    for shift in (0.5, 0.0, 1.0):
        yield np.append(centres, centres[-1] + step) - shift * step


@dataclass
class Curve:
    """The graph of `function` on any grid that covers the range `over`."""

    function: Callable[[Floats], ArrayLike]
    over: tuple[float, float]
    kind: ClassVar[str] = "curve"

    def is_in(self, drawing: Drawing) -> bool:
        grid: Floats = np.linspace(*self.over, 41, dtype=np.float64)
        wanted = np.asarray(self.function(grid), float)
        height = float(np.ptp(wanted)) or float(np.abs(wanted).max())
        for x, y in (points.T for points in drawing.series if len(points) > 1):
            shown = (grid >= x[0]) & (grid <= x[-1])
            if shown.mean() < 0.7:
                continue
            few = np.unique(np.linspace(0, len(x) - 1, 200).astype(int))
            try:
                exact = np.asarray(self.function(x[few]), float)
            except Exception:  # the student's grid may leave the function's domain
                continue
            on_curve = (np.abs(y[few] - exact) <= _SLACK * max(height, np.ptp(y)))[
                np.isfinite(exact)
            ]
            joined_up = np.abs(np.interp(grid, x, y) - wanted)[shown] <= 0.25 * height
            if on_curve.all() and joined_up.all():
                return True
        return False


@dataclass
class Points:
    """The points (`x`, `y`), as markers or joined by a line, in any order."""

    x: ArrayLike
    y: ArrayLike
    kind: ClassVar[str] = "set of points"

    def distinct(self) -> Floats:
        rows = np.column_stack([np.asarray(self.x, float), np.asarray(self.y, float)])
        drawable: Floats = rows[np.isfinite(rows).all(axis=1)]
        return np.unique(drawable, axis=0)

    def is_in(self, drawing: Drawing) -> bool:
        wanted = self.distinct()
        slack = _SLACK * np.ptp(wanted, axis=0) + 1e-12

        def covers(points: Floats, others: Floats) -> bool:
            distances = KDTree(points / slack).query(others / slack, p=np.inf)[0]
            return bool(np.max(distances) <= 1)

        # They may be drawn in several calls, among other things that are no part of them.
        parts = [points for points in drawing.series if covers(wanted, points)]
        if sum(map(len, parts)) < len(wanted):
            return False
        return covers(np.concatenate(parts), wanted)


@dataclass
class Bars:
    """These `heights`, as bars, stems or markers.

    With `labels`, or with a Series or dict of heights, each must stand at its own label, in any
    order. Without, they go from left to right.
    """

    heights: ArrayLike | Mapping[Any, float]
    labels: Iterable[Any] | None = None
    kind: ClassVar[str] = "set of bars"

    def __post_init__(self) -> None:
        if self.labels is None and isinstance(self.heights, Mapping | pd.Series):
            keys = list(self.heights.keys())
            # A Series that nobody labelled counts from 0.
            if isinstance(self.heights, Mapping) or keys != list(range(len(keys))):
                self.labels = keys
        if self.labels is not None:
            self.labels = list(self.labels)
            if len(self.labels) != len(self.values()):
                raise FormError("Bars whose labels and heights differ in number")

    def values(self) -> Floats:
        heights = list(self.heights.values()) if isinstance(self.heights, Mapping) else self.heights
        return np.asarray(heights, float).ravel()

    def is_in(self, drawing: Drawing) -> bool:
        wanted = np.nan_to_num(self.values())
        slack = _SLACK * np.abs(wanted).max()
        if self.labels is None:
            return any(in_order(run, wanted, slack) for run in drawing.runs)
        return any(by_label(run, wanted, list(self.labels), slack) for run in drawing.runs)


Layer = Histogram | Curve | Points | Bars


class Plot:
    """What a figure must show. It may show more. Both axes need labels unless `labels=False`."""

    def __init__(self, *layers: Layer, labels: bool = True) -> None:
        if not layers:
            raise FormError("an empty Plot, which any figure would match. Give it a layer")
        for layer in layers:
            if not isinstance(layer, Layer):
                raise FormError("a Plot of something other than Histogram, Curve, Points or Bars")
            if not _has_data(layer):
                raise FormError(f"a Plot whose {layer.kind} has no data")
        self.layers, self.labels = layers, labels
        self._context: Callable[[], AbstractContextManager[Any]] = nullcontext

    def standing_on(self, context: Callable[[], AbstractContextManager[Any]]) -> "Plot":
        """A curve is computed only once the student's grid is known, and then within `context`."""
        self._context = context
        return self

    def is_in(self, drawing: Drawing, right: "Plot") -> bool:
        """A curve built on a wrong answer may cover its own range, or the `right` plot's."""
        ranges = [layer.over for layer in right.layers if isinstance(layer, Curve)]

        def shown(layer: Layer, model: Layer | None) -> bool:
            if self is not right and _has_collapsed(layer, model):
                return False
            if isinstance(layer, Curve) and self is not right:
                return any(replace(layer, over=o).is_in(drawing) for o in (layer.over, *ranges))
            return layer.is_in(drawing)

        with self._context():
            return all(map(shown, self.layers, chain(right.layers, repeat(None))))


def _has_data(layer: Layer) -> bool:
    if isinstance(layer, Curve):
        return bool(layer.over[0] != layer.over[1])
    if isinstance(layer, Points):
        return len(layer.distinct()) > 0
    values = layer.values() if isinstance(layer, Bars) else np.asarray(layer.data, float)
    return bool(np.isfinite(values).any())


def _has_collapsed(layer: Layer, model: Layer | None) -> bool:
    """Whether many points have become so few that a guide line would pass for them."""
    if not (isinstance(layer, Points) and isinstance(model, Points)):
        return False
    return len(layer.distinct()) <= 2 < len(model.distinct())


def _drawn(described: Iterable[Any]) -> list[Drawing]:
    return [d for d in map(Drawing.read, described) if d.series or d.bars]


def _no_plot(name: str) -> Mark:
    return Mark("missing", f"Nothing is drawn in `{name}`.")


def _labels_missing(drawing: Drawing) -> str:
    axes = " and ".join(drawing.unlabelled)
    return f"Label the {axes} {'axes' if len(drawing.unlabelled) > 1 else 'axis'}."


def check_plot(name: str, described: Iterable[Any], kinds: list[str], labels: bool) -> Mark | None:
    """What is wrong with a plot that can be told without knowing its data."""
    drawing = next(iter(_drawn(described)), None)
    if drawing is None:
        return _no_plot(name)
    for kind in kinds:
        if not _has_kind(drawing, kind):
            return Mark("wrong", f"`{name}` has no {kind} yet.")
    if labels and drawing.unlabelled:
        return Mark("wrong", _labels_missing(drawing))
    return None


def _has_kind(drawing: Drawing, kind: str) -> bool:
    return kind == Bars.kind or bool(drawing.bars if kind == Histogram.kind else drawing.series)


def judge_plot(name: str, described: Iterable[Any], ways: Iterable[Way]) -> Mark:
    """`described` starts with the likeliest figure. Any one of them may earn the marks."""
    drawings = _drawn(described)
    if not drawings:
        return _no_plot(name)
    right: Plot | None = None
    with np.errstate(all="ignore"):
        for way in ways:
            right = right or way.expected
            try:
                good = [d for d in drawings if way.expected.is_in(d, right)]
            except Exception:
                if way.expected is right:
                    raise
                continue  # built on a student's answer that cannot be drawn
            if not good:
                continue
            if way.mistake or not way.expected.labels or any(not d.unlabelled for d in good):
                return mark_for(way, "", "It shows the right data.")
            message = f"It shows the right data. {_labels_missing(good[0])}"
            return Mark("mistake", message, 0.75, "unlabelled_axes")
        assert right is not None
        return _diagnose(name, drawings[0], right)


def _diagnose(name: str, drawing: Drawing, right: Plot) -> Mark:
    faulty = [layer for layer in right.layers if not layer.is_in(drawing)]
    layer = faulty[0]
    if isinstance(layer, Histogram) and Histogram(layer.data).is_in(drawing):
        wanted = "a density: pass `density=True`" if layer.density else "counts, not a density"
        message = f"The histogram is on the wrong scale. Its heights should be {wanted}."
        return Mark("mistake", message, 0.5 * (len(faulty) == 1), "histogram_scale")
    if isinstance(layer, Points) and Points(layer.y, layer.x).is_in(drawing):
        return Mark("mistake", "The x and y axes are swapped.", 0.5 * (len(faulty) == 1), "swapped")
    if isinstance(layer, Bars) and layer.labels and Bars(layer.values()).is_in(drawing):
        return Mark("wrong", f"The bars in `{name}` have the right heights, at the wrong labels.")
    if not _has_kind(drawing, layer.kind):
        return Mark("wrong", f"`{name}` has no {layer.kind}.")
    where = ", or covers too little of the range" if isinstance(layer, Curve) else ""
    return Mark("wrong", f"The {layer.kind} in `{name}` does not show what was asked{where}.")
