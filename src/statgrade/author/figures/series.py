"""Turns the bars, markers and lines in a panel of an author's figure into layers."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from statgrade.author.figures.lines import is_reference_line, line_layer, steps_layer
from statgrade.compare.forms import Floats
from statgrade.kinds.layers import Bars, Curve, GroupedBars, Layer, Points
from statgrade.kinds.layers.causes import is_whole
from statgrade.kinds.layers.drawing import Trace, joined

_MANY = 4  # more strokes than this are no reference lines
_FEW = 2  # beside a series, so few marks point something out


def series_layers(traces: list[Trace], is_dated: bool, centres: list[Trace]) -> list[Layer]:
    """`centres` are those of the traces that have error bars."""
    traces = _one_reading_each(traces)
    bars = _gathered([t for t in traces if t.is_bars])
    stems = _gathered([t for t in traces if t.style == "tips"])
    stems = [t for t in stems if len(t.rows) > _MANY]
    lines = [t for t in traces if t.style in ("line", "steps", "guide")]
    lines = _linked([t for t in lines if not is_reference_line(t.rows)])
    markers = [t for t in traces if t.style == "markers"]
    if len(markers) > 1 and _is_heights(joined(markers), bool(bars)):  # one series in many calls
        markers = [joined(markers)]
    markers += [t for t in lines if t in centres]  # a line that joins them is no function
    lines = [t for t in lines if t not in centres]
    heights = [t for t in markers + lines if is_at_names(t) or _is_heights(t, bool(bars or stems))]
    markers, lines = ([t for t in some if t not in heights] for some in (markers, lines))
    heights = _gathered(heights)
    # A stem with a marker on its tip is one mark.
    tips = [t.rows[:, :: -1 if t.turned else 1] for t in heights + markers]
    heights += [t for t in stems if not any(_is_same(t, rows) for rows in tips)]
    layers: list[Layer] = [*_grouped(bars), *map(_bars, heights)]
    points = _points(markers, is_dated, is_alone=not (layers or lines))
    for trace in lines:
        if is_dated:
            layers.append(Points(trace.rows[:, 0], trace.rows[:, 1], dated=True))
        else:
            layer = steps_layer(trace.rows) if trace.style == "steps" else line_layer(trace.rows)
            layers.append(_over_the_data(layer, points))
    return [*points, *layers]


def _one_reading_each(traces: list[Trace]) -> list[Trace]:
    """Of an artist's readings, the first, unless a later one stands at names."""
    chosen: dict[Any, list[Trace]] = {}
    for trace in traces:
        first = chosen.setdefault(trace.sources, [trace])[0]
        if trace is not first and (trace.style, trace.turned) == (first.style, first.turned):
            chosen[trace.sources].append(trace)  # another line of one collection
        elif trace.turned and is_at_names(trace) and not is_at_names(first):
            chosen[trace.sources] = [trace]
    return [trace for readings in chosen.values() for trace in readings]


def _gathered(traces: list[Trace]) -> list[Trace]:
    """Marks that were drawn one at a time are one series."""
    single = [trace for trace in traces if len(trace.rows) == 1]
    others = [trace for trace in traces if len(trace.rows) > 1]
    if len(single) > 1 or any(trace.is_bars for trace in single):
        others.append(joined(single))
    return others


def _linked(lines: list[Trace]) -> list[Trace]:
    """Segments that each begin where the last one ends are one line."""
    segments = [trace for trace in lines if len(trace.rows) == 2]
    if len(segments) <= _MANY or len((whole := joined(segments)).rows) != len(segments) + 1:
        return lines
    return [whole, *(trace for trace in lines if len(trace.rows) != 2)]


def _is_same(trace: Trace, points: Floats) -> bool:
    """Whether it stands at just these points of the panel."""
    own = trace.rows[:, :: -1 if trace.turned else 1]
    return np.array_equal(np.unique(own, axis=0), np.unique(points, axis=0))


def is_at_names(trace: Trace) -> bool:
    """Whether each mark stands at, or just beside, a tick that names a category."""
    if not (trace.names and all(tick for tick, _ in trace.names)):
        return False
    return trace.is_bars or bool(np.ptp(trace.places - trace.places.round()) < 1e-9)


def _is_heights(trace: Trace, has_bars: bool) -> bool:
    """Whether markers at whole numbers could as well be bars: probabilities, or beside bars."""
    x, y = trace.rows.T
    if trace.style != "markers" or len(x) <= _FEW or not (is_whole(x) and (np.diff(x) == 1).all()):
        return False
    return has_bars or bool(y.min() >= 0 and 0.9 < y.sum() < 1.001)


def group_labels(trace: Trace) -> list[Any]:
    """Each mark's tick or place, with its entry in the legend if that tells more."""
    ticks, keys = map(list, zip(*trace.every_name, strict=True))
    places = trace.places
    if not all(ticks):
        is_beside = np.ptp((places + 0.499) % 1) < 1e-6  # moved aside from whole numbers
        ticks = list(np.floor(places + 0.499) if is_beside else places.round(9))
    if all(keys) and len(set(ticks)) < len(ticks):
        return list(zip(ticks, keys, strict=True))
    return ticks


def _bars(trace: Trace) -> Layer:
    labels = group_labels(trace)
    if len(set(labels)) < len(labels) and not is_at_names(trace):
        return Points(*trace.points.T)
    return Bars(trace.rows[:, -1], labels)


def _grouped(bars: list[Trace]) -> list[Layer]:
    """Bars at ticks, in colours that a legend names, make a table."""
    names = [name for trace in bars for name in trace.every_name]
    ticks, keys = ({name[side] for name in names} for side in (0, 1))
    is_table = len(set(names)) == len(names) > max(len(ticks), len(keys))
    if not is_table or "" in ticks | keys:
        return list(map(_bars, bars))
    heights = np.concatenate([trace.rows[:, -1] for trace in bars])
    return [GroupedBars(pd.Series(heights, pd.MultiIndex.from_tuples(names)))]


def _points(markers: list[Trace], is_dated: bool, is_alone: bool) -> list[Points]:
    """A marker or two beside a series may be a small group or a highlight, so they are optional."""
    if not markers:
        return []
    series = [trace for trace in markers if len(trace.rows) > _FEW] or markers
    rows = np.concatenate([trace.rows for trace in series])
    if len(rows) <= _FEW and not is_alone:
        return []
    spare = [row for trace in markers if trace not in series for row in trace.rows]
    return [Points(rows[:, 0], rows[:, 1], dated=is_dated, spare=spare)]


def _over_the_data(layer: Layer, points: list[Points]) -> Layer:
    """A curve through points need not go beyond them."""
    if not (points and isinstance(layer, Curve)):
        return layer
    x = points[0].rows()[:, 0]
    low, high = max(layer.over[0], x.min()), min(layer.over[1], x.max())
    return replace(layer, over=(low, high)) if high - low > np.ptp(x) / 2 else layer
