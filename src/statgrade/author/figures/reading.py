"""Decides which marks of an author's figure a student's must show, and as which layers."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.patches import Patch

from statgrade.author.figures.lines import is_reference_line, line_layer
from statgrade.author.figures.record import Record
from statgrade.author.figures.series import group_labels, is_at_names, series_layers
from statgrade.compare.forms import FormError
from statgrade.inspection.drawings import first_twins, panels_of
from statgrade.inspection.lettering import series_names, title_of, unlabelled
from statgrade.inspection.panel import Panel
from statgrade.kinds.layers import QQ, Boxes, ErrorBars, HeatMap, Histogram, Layer, Panels
from statgrade.kinds.layers.causes import is_like
from statgrade.kinds.layers.drawing import Drawing, Trace
from statgrade.kinds.layers.error_bars import is_about_marks
from statgrade.kinds.layers.heat_map import Grid
from statgrade.kinds.plot import Plot

# Marks from these functions are random, or rest on settings that a student is free to choose.
_FREE = {"plot_rug", "plot_strips", "plot_swarms", "plot_violins", "plot_boxens", "violin"}
_FREE |= {"contour", "plot_bivariate_histogram", "hist2d", "plot_errorbars", "dendrogram"}
_BINNING = {"hist", "plot_univariate_histogram"}
_SMOOTHING = {"plot_univariate_density", "pandas.plotting._matplotlib.hist"}
_MAX_UNNAMED = 20  # a map with more rows than this, and no names, shows a surface on some grid


def required(figure: Any, record: Record) -> Plot:
    every = [axes for axes in panels_of(figure.axes) if axes.get_visible()]
    panels: dict[int, list[Layer]] = {}
    named: list[tuple[str, Layer]] = []
    for axes, first in zip(every, first_twins(every), strict=True):
        reader = _PanelReader(axes, record)
        if layers := reader.layers():
            panels.setdefault(first, []).extend(layers)
            named += reader.named(layers)
    if not panels:
        raise FormError(
            "a figure with no marks that can be required. Draw a histogram, a curve, points, bars, "
            "error bars, a box plot, a QQ plot or a heat map. Or ask a written question about the "
            "figure, which staff mark"
        )
    layers = [layer for panel in panels.values() for layer in panel]
    for together in (layers, *panels.values()):
        _share_totals([layer for layer in together if isinstance(layer, Histogram)])
    if len(panels) > 1:
        titles = [title_of(every[i]).rpartition(" = ")[2] for i in panels]  # seaborn's "sex = F"
        layers = [Panels(*panels.values(), titles=titles)]
    plot = Plot(*layers, labels=not unlabelled(figure, every))
    plot.named = named
    return plot


def _share_totals(histograms: list[Histogram]) -> None:
    """Seaborn scales the histograms of several groups so that together they have an area of 1."""
    total = sum(len(histogram.values()) for histogram in histograms)
    for histogram in histograms:
        histogram.out_of += (total,)


def _with_diagonal(grid: Grid, whole: tuple[int, ...]) -> Grid:
    """Gives back the row and the column that masking a triangle and the diagonal empties."""
    size = len(grid.rows)
    if grid.values.shape != (size, size):
        return grid
    for turn in (lambda grid: grid, Grid.transposed):
        values, rows, columns = turn(grid)
        is_inset = rows[:-1] == columns[1:] and (any(rows) or whole == (size + 1, size + 1))
        if is_inset and (np.isfinite(values) == np.tri(size, dtype=bool)).all():
            names = [columns[0], *rows]
            return Grid(np.pad(values, ((1, 0), (0, 1)), constant_values=np.nan), names, names)
    return grid


class _PanelReader:
    def __init__(self, axes: Any, record: Record) -> None:
        self.axes, self.record, self.panel = axes, record, Panel(axes)
        described = {"panels": [self.panel.marks], "legends": [series_names(self.panel)]}
        self.drawing = self.whole = Drawing.read(described)

    def named(self, layers: list[Layer]) -> Iterator[tuple[str, Layer]]:
        """What each entry of the legend stands for: a layer, or one colour among its points."""
        for name in dict.fromkeys(self.whole.legend.values()):
            marks = self.whole.called([name])
            dots = [trace for trace in marks.drawn if trace.style == "markers"]
            own = [layer for layer in layers if layer.is_in(marks)]
            yield from ((name, layer) for layer in own or series_layers(dots, False, []))

    def _artist(self, trace: Trace) -> Any:
        return self.panel.artists.get(min(trace.sources)[1])

    def _origin(self, trace: Trace) -> set[str]:
        return self.record.origins.get(self._artist(trace), set())

    def layers(self) -> list[Layer]:
        # Whatever else is drawn on one of these is decoration.
        if whole := self._boxes() or self._heat_map() or self._qq():
            return whole
        layers: list[Layer] = [*self._histograms()]
        traces = list(filter(self._is_fixed, self.drawing.drawn))
        smoothed = [t for t in traces if self._origin(t) & _SMOOTHING]
        shaded = [t for t in traces if t.style == "edge"]
        plain = [t for t in traces if t not in smoothed and t not in shaded]
        error_bars = self._error_bars(plain)
        centres = [t for t in plain if error_bars and self._origin(t) & {"errorbar", "pointplot"}]
        formatter = type(self.axes.xaxis.get_major_formatter()).__name__
        layers += series_layers(plain, "Date" in formatter, centres) + error_bars
        # A density estimate or an area is required only if it is all that there is.
        last = [t.rows for t in smoothed or shaded if not t.turned]
        return layers or [line_layer(rows) for rows in last if not is_reference_line(rows)]

    def _is_fixed(self, trace: Trace) -> bool:
        """Whether the marks are data that any right figure has."""
        artist, origin = self._artist(trace), self._origin(trace)
        if origin & _FREE or (origin & _BINNING and not is_at_names(trace)):
            return False
        if trace.style == "markers" and "errorbar" in origin:
            return artist.get_marker() not in ("_", "|")  # caps
        if trace.is_bars and origin & {"fill_between", "fill_betweenx"}:
            return False
        return not isinstance(artist, Patch) or "bar" in origin or "stairs" in origin

    def _in_data_units(self, values: Any) -> Iterator[Any]:
        yield values
        if "log" in (self.axes.get_xscale(), self.axes.get_yscale()):
            yield 10**values  # seaborn works on the logarithms

    def _histograms(self) -> Iterator[Histogram]:
        """The binned data that the figure shows. Their marks are taken out of the drawing."""
        totals = (sum(map(len, self.record.binned)),)
        for data in (d for binned in self.record.binned for d in self._in_data_units(binned)):
            for trace in self.drawing.traces:
                alone, layer = Drawing([trace]), Histogram(data, out_of=totals)
                has_words = any(tick[:1].isalpha() for tick, _ in trace.names)
                if layer.has_data() and not has_words and layer.is_in(alone):
                    layer.density = replace(layer, density=True).is_in(alone) or None
                    yield layer if "seaborn" in self._origin(trace) else replace(layer, out_of=())
                    self.drawing = self.drawing.without([trace])
                    break

    def _boxes(self) -> list[Layer]:
        if not (found := Boxes.marks_in(self.drawing)):
            return []
        rows = found[0].rows
        # Boxes that were drawn from five numbers have those for their data.
        groups = [g for boxed in self.record.boxed for g in self._in_data_units(boxed)]
        groups += list(rows[:, 1:])
        quartiles = np.array([np.quantile(group, [0.25, 0.5, 0.75]) for group in groups])
        misses = np.abs(rows[:, None, 2:5] - quartiles).max(axis=2) / np.ptp(rows[:, 1:])
        misses[:, -len(rows) :] += 0.01
        data = []
        for miss in misses:
            data.append(groups[miss.argmin()])
            misses[:, miss.argmin()] = np.inf
        axis = self.axes.yaxis if found[0].turned else self.axes.xaxis
        is_numbered = type(axis.get_major_formatter()).__name__ == "FixedFormatter"
        if is_numbered and not self.record.boxes_are_named:  # matplotlib's own 1, 2, 3
            return [Boxes(data)]
        return [Boxes(data, group_labels(found[0]))]

    def _heat_map(self) -> list[Layer]:
        for trace in self.drawing.summaries:
            if trace.style == "cells" and not self._origin(trace) & _FREE:
                grid = Grid.of(trace)
                shape = grid.values.shape
                if min(shape) > 1 and (trace.names or max(shape) <= _MAX_UNNAMED):
                    grid = _with_diagonal(grid, self._artist(trace).get_array().shape)
                    return [HeatMap(pd.DataFrame(grid.values, grid.rows, grid.columns))]
        return []

    def _qq(self) -> list[Layer]:
        """Markers that rise, where one axis has a distribution's quantiles."""
        layers: list[Layer] = []
        for trace in self.drawing.drawn:
            if trace.style == "markers" and (np.diff(trace.rows, axis=0) >= 0).all():
                layers += list(self._qq_readings(trace))[:1]
        return layers

    def _qq_readings(self, trace: Trace) -> Iterator[QQ]:
        noted = (
            family(*shapes, **options) for family, shapes, options in self.record.distributions
        )
        for distribution in (None, *noted):
            for theory, sample in (trace.rows.T, trace.rows.T[::-1]):
                layer = QQ(sample, distribution)
                is_even = is_like(sample, np.linspace(sample[0], sample[-1], len(sample)), 1e-6)
                if layer.has_data() and not is_even and layer.is_theory(theory, slack=1e-6):
                    yield layer

    def _error_bars(self, traces: list[Trace]) -> list[Layer]:
        """Those that were asked for. Seaborn's automatic ones are not symmetric about a mark."""
        spans = []
        for trace in (trace for trace in self.drawing.summaries if trace.style == "spans"):
            origin, others = self._origin(trace), Drawing(traces).without([trace])
            is_asked = "errorbar" in origin and "seaborn" not in origin
            if is_asked or is_about_marks(trace, others):
                spans.append(trace)
        return [
            ErrorBars(
                t.rows[:, 1:].mean(axis=1), np.ptp(t.rows[:, 1:], axis=1) / 2, group_labels(t)
            )
            for t in ErrorBars.marks_in(Drawing([], summaries=spans))
            if len(t.rows) > 1
        ]
