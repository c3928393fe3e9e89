"""Matches drawn bars, stems or markers with the heights that were asked for."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from statgrade.compare.forms import Floats, FormError
from statgrade.kinds.layers import causes
from statgrade.kinds.layers.base import SLACK, Layer
from statgrade.kinds.layers.causes import Cause, height_cause
from statgrade.kinds.layers.drawing import Drawing, Trace, longest, sketched

Words = tuple[str | float, ...]
_WORD = re.compile(r"(?<![\w.])-?\d*\.?\d+(?:e[-+]?\d+)?|\d+|[^\W\d_]+|[<>≤≥+]")
_MAX_LOOSE = 60  # labels beyond this many are matched only as they are spelt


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
            if cause is causes.SCALED and _is_whole(drawn) and abs(wanted.sum() - 1) < 0.05:
                return causes.COUNTS
            if cause is causes.SCALED and _is_whole(wanted) and np.isclose(drawn.sum(), 1):
                return causes.SHARES
            if cause:
                return cause
            if 2 < len(drawn) < len(wanted) and np.abs(drawn).max() > 5 * slack:
                stretches = np.lib.stride_tricks.sliding_window_view(wanted, len(drawn))
                if (np.abs(stretches - drawn) <= slack / 10).all(axis=1).any():
                    return causes.PART
        return None

    def sketch(self) -> tuple[Any, ...]:
        places = np.arange(len(self.values()))
        rows = np.column_stack([places - 0.4, places + 0.4, self.values()])
        return sketched(rows, "bars", [[str(label), ""] for label in self.labels or ()])


def _visible(heights: Floats, slack: float) -> Floats:
    return heights[np.abs(heights) > slack]


def _is_whole(heights: Floats) -> bool:
    return bool((heights == heights.round()).all())


def in_order(trace: Trace, wanted: Floats, slack: float) -> bool:
    """Whether it has these heights from left to right, or in the order of its numbered ticks."""
    heights = trace.rows[:, -1]
    if _same_heights(heights, wanted, slack):
        return True
    ticks = [_words(tick) for tick, _ in trace.names]
    if not ticks or not all(map(_is_number, ticks)):
        return False
    return _same_heights(heights[np.argsort([tick[0] for tick in ticks])], wanted, slack)


def by_label(trace: Trace, wanted: Floats, labels: list[Any], slack: float) -> bool:
    """A mark that bears one of the labels must have its height. Others take the heights left."""
    heights, known = trace.rows[:, -1], [_words(label) for label in labels]
    ticks, keys = ([_words(name[side]) for name in trace.names] for side in (0, 1))
    both = [tick + key for tick, key in zip(ticks, keys, strict=True)]
    readings = [_recognise(names, known) for names in (ticks, keys, both)]
    if not any(ticks) and all(map(_is_number, known)):
        readings.append(_on_scale(trace, np.array([label[0] for label in known], float)))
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


def _words(label: Any) -> Words:
    """A label without its case and punctuation, and with 1 the same as 1.0."""
    text = " ".join(map(str, label)) if isinstance(label, tuple) else str(label)
    found = _WORD.findall(text.casefold().replace("\N{MINUS SIGN}", "-"))
    return tuple(float(word) if word[-1].isdecimal() else word for word in found)


def _is_number(words: Words) -> bool:
    return len(words) == 1 and isinstance(words[0], float)


def _recognise(names: list[Words], known: list[Words]) -> dict[int, int]:
    """For each mark whose name is one of the labels, which one."""
    places = {label: i for i, label in enumerate(known) if label}
    if len(places) < len(known):  # labels that read alike cannot tell bars apart
        places = {label: i for label, i in places.items() if known.count(label) == 1}
    owners = {mark: places[name] for mark, name in enumerate(names) if name in places}
    marks = [mark for mark in range(len(names)) if mark not in owners]
    free = [i for i in places.values() if i not in owners.values()]
    if max(len(marks), len(free)) > _MAX_LOOSE:
        return owners
    # "Group A" is "A" and "Mon" is "Monday", but only if all the rest pair off in that way:
    # "not spam" is not "spam".
    guesses = [[i for i in free if _resembles(names[mark], known[i])] for mark in marks]
    paired = {mark: fits[0] for mark, fits in zip(marks, guesses, strict=True) if len(fits) == 1}
    return owners | paired if len(set(paired.values())) == len(marks) else owners


def _resembles(name: Words, label: Words) -> bool:
    if set(label) <= set(name):
        return True
    if not (len(name) == len(label) == 1 and isinstance(name[0], str)):
        return False
    return isinstance(label[0], str) and (
        name[0].startswith(label[0]) or label[0].startswith(name[0])
    )


def _on_scale(trace: Trace, labels: Floats) -> dict[int, int]:
    """On an axis of numbers, a mark bears the label that it stands nearest to."""
    order = np.argsort(labels)
    ordered = labels[order]
    step = np.diff(ordered).min() if len(labels) > 1 else 1.0
    # A bin from k to k + 1 holds k.
    centres = trace.rows[:, :-1].mean(axis=1) - 1e-6 * step
    nearest = np.searchsorted((ordered[:-1] + ordered[1:]) / 2, centres)
    close = np.flatnonzero(np.abs(centres - ordered[nearest]) <= step / 2)
    return dict(zip(close.tolist(), order[nearest[close]].tolist(), strict=True))
