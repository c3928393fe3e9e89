"""Matches drawn bars, stems or markers with the heights that were asked for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from statgrade.compare.forms import Floats, FormError
from statgrade.kinds.layers import causes
from statgrade.kinds.layers.base import SLACK, Layer
from statgrade.kinds.layers.causes import Cause, height_cause, is_like, is_whole
from statgrade.kinds.layers.drawing import Drawing, Sketch, Trace, longest, sketched
from statgrade.kinds.layers.naming import is_number, on_scale, recognise, words_of


@dataclass
class Bars(Layer):
    """These `heights`, as bars, stems or markers.

    With `labels`, or with a Series or dict of heights, each must stand at its own label, in any
    order. Without, they go from left to right.
    """

    heights: ArrayLike | Mapping[Any, float]
    labels: Iterable[Any] | None = None
    noun: ClassVar[str] = "set of bars"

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
        slack = SLACK * np.abs(wanted).max()
        fewest = (np.abs(wanted) > slack).sum()
        traces = [
            trace
            for trace in drawing.traces
            if len(trace.rows) >= fewest and trace.style != "guide"
        ]
        if self.labels is None:
            return any(in_order(trace, wanted, slack) for trace in traces)
        return any(by_label(trace, wanted, list(self.labels), slack) for trace in traces)

    def has_data(self) -> bool:
        return bool(np.isfinite(self.values()).any())

    def describe(self) -> str:
        order = "from left to right" if self.labels is None else "each at its label"
        return f"{len(self.values()):,} bars, stems or markers, {order}"

    @classmethod
    def could_be_in(cls, drawing: Drawing) -> bool:
        return any(trace.style != "guide" for trace in drawing.drawn)  # stems and markers will do

    def noun_in(self, drawing: Drawing) -> str:
        has_bars = any(trace.is_bars for trace in drawing.drawn)
        return self.noun if has_bars else "set of markers"

    def cause(self, drawing: Drawing) -> Cause | None:
        wanted = np.nan_to_num(self.values())
        slack = SLACK * np.abs(wanted).max()
        traces = longest([trace for trace in drawing.traces if trace.style != "guide"])
        for drawn in (trace.rows[:, -1] for trace in traces):
            if _same_heights(
                np.sort(_visible(drawn, slack)), np.sort(_visible(wanted, slack)), slack
            ):
                return causes.WRONG_LABELS if self.labels else causes.WRONG_ORDER
            size = min(len(drawn), len(wanted))
            cause = height_cause(drawn[:size], wanted[:size], np.cumsum(wanted)[:size])
            if cause is causes.SCALED and is_whole(drawn) and abs(wanted.sum() - 1) < 0.05:
                return causes.COUNTS
            if cause is causes.SCALED and is_whole(wanted) and np.isclose(drawn.sum(), 1):
                return causes.SHARES
            if cause:
                return cause
            pairs = ((drawn[: size - 1], wanted[1:size]), (drawn[1:size], wanted[: size - 1]))
            if len(drawn) >= len(wanted) > 3 and any(is_like(*pair) for pair in pairs):
                return causes.ONE_OFF
            if 2 < len(drawn) < len(wanted) and np.abs(drawn).max() > 5 * slack:
                stretches = np.lib.stride_tricks.sliding_window_view(wanted, len(drawn))
                if (np.abs(stretches - drawn) <= slack / 10).all(axis=1).any():
                    return causes.PART
        return None

    def sketch(self) -> Sketch:
        places = np.arange(len(self.values()))
        rows = np.column_stack([places - 0.4, places + 0.4, self.values()])
        return sketched(rows, "bars", [[str(label), ""] for label in self.labels or ()])


def _visible(heights: Floats, slack: float) -> Floats:
    return heights[np.abs(heights) > slack]


def in_order(trace: Trace, wanted: Floats, slack: float) -> bool:
    """Whether it has these heights from left to right, or in the order of its numbered ticks."""
    heights = trace.rows[:, -1]
    if _same_heights(heights, wanted, slack):
        return True
    ticks = [words_of(tick) for tick, _ in trace.names]
    if not ticks or not all(map(is_number, ticks)):
        return False
    return _same_heights(heights[np.argsort([tick[0] for tick in ticks])], wanted, slack)


def by_label(trace: Trace, wanted: Floats, labels: list[Any], slack: float) -> bool:
    """A mark that bears one of the labels must have its height. Others take the heights left."""
    heights, known = trace.rows[:, -1], [words_of(label) for label in labels]
    ticks, keys = ([words_of(name[side]) for name in trace.names] for side in (0, 1))
    both = [tick + key for tick, key in zip(ticks, keys, strict=True)]
    readings = [recognise(names, known) for names in (ticks, keys, both)]
    if not any(ticks) and all(map(is_number, known)):
        readings.append(on_scale(trace.places, np.array([label[0] for label in known], float)))
    owners = max(readings, key=lambda reading: len(set(reading.values())))
    # A bin that holds nothing may lie beside the one that holds a label's values.
    filled = {label for mark, label in owners.items() if abs(heights[mark]) > slack}
    for mark, label in owners.items():
        spare = label in filled and abs(heights[mark]) <= slack
        if not spare and abs(heights[mark] - wanted[label]) > slack:
            return False
    others = np.delete(heights, list(owners))
    left = np.delete(wanted, list(owners.values()))
    if _same_heights(others, left, slack):
        return True
    # Names that nobody foresaw say nothing about the order.
    if len({name for name in both if name}) < 2 or (owners and not any(ticks)):
        return False
    size = max(len(others), len(left))
    return _same_heights(np.sort(_padded(others, size)), np.sort(_padded(left, size)), slack)


def _padded(heights: Floats, size: int) -> Floats:
    return np.append(heights, np.zeros(size - len(heights)))


def _same_heights(mine: Floats, right: Floats, slack: float) -> bool:
    # Bars too small to see may be left off the right end, or added to it.
    size = max(len(mine), len(right))
    return bool((np.abs(_padded(mine, size) - _padded(right, size)) <= slack).all())
