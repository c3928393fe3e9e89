"""Decides which marks of an author's figure a student's must show, and as which layers."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from statgrade.author.line_reading import is_reference_line, line_layer
from statgrade.compare.forms import Floats, FormError
from statgrade.inspection.drawings import panels_of
from statgrade.inspection.lettering import unlabelled
from statgrade.inspection.panel import Panel
from statgrade.kinds.layers import Bars, Histogram, Layer, Points
from statgrade.kinds.layers.drawing import Drawing, Trace, joined
from statgrade.kinds.plot import Plot

# Marks from these functions are random, or rest on settings that a student is free to choose.
_FREE = {"plot_rug", "plot_strips", "plot_swarms", "plot_violins", "plot_boxens", "violin"}
_FREE |= {"contour", "plot_bivariate_histogram", "hist2d", "bxp", "plot_errorbars"}
_BINNING = {"hist", "plot_univariate_histogram"}
_SMOOTHING = {"plot_univariate_density", "KdePlot"}
_FEW = 2  # so few marks point something out, and are not a series


@dataclass
class Record:
    """What was seen while the figure was drawn."""

    binned: list[Floats] = field(default_factory=list)
    boxed: list[Floats] = field(default_factory=list)
    quantiles: list[Any] = field(default_factory=list)
    origins: dict[Any, set[str]] = field(default_factory=dict)  # the calls behind each artist

    def note_histogram(self, a: Any, *_: Any, **__: Any) -> None:
        if np.asarray(a).dtype.kind in "biuf":
            self.binned.append(np.array(a, float).ravel())

    def note_boxes(self, *_: Any, **__: Any) -> None:
        pass

    def note_quantiles(self, *_: Any, **__: Any) -> None:
        pass


def required(figure: Any, record: Record) -> Plot:
    every = [axes for axes in panels_of(figure.axes) if axes.get_visible()]
    layers = [layer for axes in every for layer in _PanelReader(axes, record).layers()]
    if not layers:
        raise FormError(
            "a figure with no marks that can be required. Draw a histogram, a curve, points or "
            "bars, or make it a written question, which staff mark"
        )
    return Plot(*layers, labels=not unlabelled(figure, every))


class _PanelReader:
    def __init__(self, axes: Any, record: Record) -> None:
        self.axes, self.record, self.panel = axes, record, Panel(axes)
        self.drawing = Drawing.read({"panels": [self.panel.marks]})

    def origin(self, trace: Trace) -> set[str]:
        artists = (self.panel.artists.get(source) for _, source in trace.sources)
        return {call for artist in artists for call in self.record.origins.get(artist, ())}

    def layers(self) -> list[Layer]:
        layers: list[Layer] = [*self._histograms()]
        traces = [t for t in self.drawing.drawn if not self.origin(t) & (_FREE | _BINNING)]
        smoothed = [t for t in traces if self.origin(t) & _SMOOTHING]
        traces = [t for t in traces if t not in smoothed and t.style not in ("guide", "edge")]
        return layers + self._series(traces) or self._series(smoothed)

    def _histograms(self) -> Iterator[Histogram]:
        """The binned data that the figure shows. Its marks are taken out of the drawing."""
        for data in self.record.binned:
            for trace in self.drawing.drawn:
                alone, layer = Drawing([trace]), Histogram(data)
                if layer.has_data() and layer.is_in(alone):
                    is_density = replace(layer, density=True).is_in(alone)
                    yield replace(layer, density=is_density or None)
                    self.drawing = self.drawing.without([trace])
                    break

    def _series(self, traces: list[Trace]) -> list[Layer]:
        by_artist: dict[Any, list[Trace]] = defaultdict(list)
        for trace in traces:
            by_artist[trace.sources].append(trace)
        traces = [readings[0] for readings in by_artist.values()]
        bars = [t for t in traces if t.style in ("bars", "tips") and len(t.rows) > 1]
        layers: list[Layer] = [Bars(t.rows[:, -1], _labels(t)) for t in bars]
        markers = [t for t in traces if t.style == "markers"]
        if markers and len((points := joined(markers)).rows) > _FEW:
            layers.append(
                Bars(points.rows[:, 1], _labels(points)) if bars else Points(*points.rows.T)
            )
        lines = [t.rows for t in traces if t.style in ("line", "steps")]
        return layers + [line_layer(rows) for rows in lines if not is_reference_line(rows)]


def _labels(trace: Trace) -> list[Any]:
    if trace.names and all(tick for tick, _ in trace.names):
        return [tick for tick, _ in trace.names]
    return list(trace.points[:, 0].round(9))
