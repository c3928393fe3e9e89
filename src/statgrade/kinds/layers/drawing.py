"""What was read from a figure, as the layers look at it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from statgrade.compare.forms import Floats
from statgrade.inspection.plain import Other

MAX_STRIDE = 3  # how many series one loop may draw by turns
_PIECE = 3  # a trace of at most this many marks may be one of many calls
_MAX_COLOURS = 12
_MAX_FRAMES = 40
_SUMMARIES = {"boxes": 6, "spans": 3, "cells": 3}  # the numbers in each mark; see panel.Marks
_WIDTHS = dict.fromkeys(("line", "markers", "steps", "tips", "edge", "guide"), 2)
_WIDTHS |= {"bars": 3, **_SUMMARIES}
Sketch = list[list[tuple[Any, ...]]]  # each panel's marks, as `drawings.describe` gives them


@dataclass(eq=False)
class Trace:
    """Marks from left to right."""

    rows: Floats  # as in panel.Marks
    names: list[tuple[str, str]]  # each mark's tick and legend entry; empty if none has either
    style: str
    turned: bool = False  # read sideways
    colour: str = ""
    panel: int = 0
    sources: frozenset[tuple[int, int]] = frozenset()  # the artists that drew it

    @classmethod
    def read(cls, marks: Any, panel: int) -> "Trace | None":
        """Keep what is well formed: the description comes from the student's process."""
        match marks:
            case [np.ndarray() as rows, str(style), bool(turned), int(source), str(colour), names]:
                width = _WIDTHS.get(style)
            case _:
                return None
        if rows.dtype != float or rows.shape[1:] != (width,):
            return None
        kept = np.flatnonzero((np.abs(rows) < 1e100).all(axis=1))
        kept = kept[np.argsort(rows[kept, 0], kind="stable")]
        if not len(kept):
            return None
        named = isinstance(names, list) and len(names) == len(rows)
        named = named and all(isinstance(pair, list) and len(pair) == 2 for pair in names)
        names = [(str(names[i][0]), str(names[i][1])) for i in kept] if named else []
        return cls(rows[kept], names, style, turned, colour, panel, frozenset([(panel, source)]))

    @property
    def is_bars(self) -> bool:
        return self.style == "bars"

    @property
    def places(self) -> Floats:
        """Where each mark stands along the axis."""
        return self.points[:, 0]

    @property
    def every_name(self) -> list[tuple[str, str]]:
        return self.names or [("", "")] * len(self.rows)

    @cached_property
    def points(self) -> Floats:
        """The x and y of each mark. A bar's is the middle of its end."""
        if not self.is_bars:
            return self.rows
        return np.column_stack([self.rows[:, :2].mean(axis=1), self.rows[:, 2]])

    def swapped(self) -> "Trace":
        """The series with x and y exchanged."""
        return replace(self, rows=self.rows[np.argsort(self.rows[:, 1]), ::-1], names=[])


def joined(traces: list[Trace]) -> Trace:
    """As if one call had drawn them all. Of bars in one place, the first counts."""
    rows = np.concatenate([trace.rows for trace in traces])
    kept = np.argsort(rows[:, 0], kind="stable")
    if traces[0].is_bars:
        kept = np.unique(rows[:, 0].round(9), return_index=True)[1]
    elif traces[0].style != "markers":  # segments share their ends
        kept = np.unique(rows, axis=0, return_index=True)[1]
    names = []
    if any(trace.names for trace in traces):
        every = [name for trace in traces for name in trace.every_name]
        names = [every[i] for i in kept]
    sources = frozenset(source for trace in traces for source in trace.sources)
    return replace(traces[0], rows=rows[kept], names=names, sources=sources)


def _one_by_one(trace: Trace) -> list[Trace]:
    """A few markers at one x belong to different series."""
    if trace.style != "markers" or not 1 < len(trace.rows) <= _PIECE or np.ptp(trace.rows[:, 0]):
        return [trace]
    rows = range(len(trace.rows))
    return [replace(trace, rows=trace.rows[i : i + 1], names=trace.names[i : i + 1]) for i in rows]


def _groupings(family: list[Trace]) -> Iterator[list[Trace]]:
    """The ways in which several calls may make up one series."""
    yield family
    pieces = [trace for trace in family if len(trace.rows) <= _PIECE]
    yield pieces
    colours = defaultdict(list)
    for trace in family:
        colours[trace.colour].append(trace)
    if len(colours) <= _MAX_COLOURS:
        yield from colours.values()
    if len(pieces) > _PIECE:
        # Each series was drawn by a loop of its own, or all were drawn by turns.
        places = np.array([trace.rows[0, 0] for trace in pieces])
        starts = [0, *(np.flatnonzero(np.diff(places) < 0) + 1), len(pieces)]
        if len(starts) <= MAX_STRIDE + 1:
            yield from (pieces[a:b] for a, b in pairwise(starts))
        for stride in range(2, MAX_STRIDE + 1):
            turns = [pieces[start::stride] for start in range(stride)]
            if _share_places(places, stride):
                yield from turns


def _share_places(places: Floats, stride: int) -> bool:
    """Whether marks come in clusters of this size, so that every nth of them is a series."""
    if len(places) % stride or len(places) < 2 * stride:
        return False
    clusters = places.reshape(-1, stride)
    spacing = np.median(np.abs(np.diff(clusters[:, 0])))
    return bool(np.median(np.ptp(clusters, axis=1)) <= 1.001 * spacing * (stride - 1) / stride)


@dataclass(eq=False)
class Drawing:
    drawn: list[Trace]  # in the order of their calls
    unlabelled: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # the sorts of mark that could not be read
    hidden: bool = False  # something was drawn that cannot be seen
    summaries: list[Trace] = field(default_factory=list)  # boxes, spans and cells
    titles: dict[int, str] = field(default_factory=dict)  # by panel
    twins: dict[int, int] = field(default_factory=dict)  # the first panel in each one's place
    set_aside: list[Trace] = field(default_factory=list)  # see `without`
    legend: dict[tuple[int, int], str] = field(default_factory=dict)  # by source
    percent: bool = False  # a y axis says that it is in percent

    @classmethod
    def read(cls, described: Any) -> "Drawing":
        """Keep what is well formed: the description comes from the student's process."""
        if isinstance(described, Other):
            return cls([], unread=["too many marks"])
        parts = described if isinstance(described, dict) else {}

        def listed(value: Any) -> list[Any]:
            return value if isinstance(value, list) else []

        def texts(key: str) -> list[str]:
            return [text[:60] for text in listed(parts.get(key))[:5] if isinstance(text, str)]

        panels = enumerate(listed(parts.get("panels")))
        traces = (Trace.read(marks, place) for place, panel in panels for marks in listed(panel))
        found = [trace for trace in traces if trace is not None]
        return cls(
            [trace for trace in found if trace.style not in _SUMMARIES],
            [axis for axis in "xy" if axis in texts("unlabelled")],
            texts("unread"),
            parts.get("hidden") is True,
            [trace for trace in found if trace.style in _SUMMARIES],
            {i: str(title) for i, title in enumerate(listed(parts.get("titles")))},
            {i: twin for i, twin in enumerate(listed(parts.get("twins"))) if type(twin) is int},
            legend={
                (place, entry[0]): entry[1]
                for place, entries in enumerate(listed(parts.get("legends")))
                for entry in listed(entries)
                if list(map(type, listed(entry))) == [int, str]
            },
            percent=parts.get("percent") is True,
        )

    def as_proportions(self) -> "Drawing":
        """The same, with each height read as so many percent."""
        scaled = [
            replace(trace, rows=np.column_stack([trace.rows[:, :-1], trace.rows[:, -1] / 100]))
            for trace in self.drawn
        ]
        return replace(self, drawn=scaled)

    def called(self, entries: Collection[str]) -> "Drawing":
        """The marks that these entries of the legend stand for."""
        return Drawing([t for t in self.drawn if self.legend.get(min(t.sources)) in entries])

    @cached_property
    def frames(self) -> list[tuple[str, "Drawing"]]:
        """What a reader takes for one panel, with its title. Twin axes make one."""
        panels = sorted({trace.panel for trace in (*self.drawn, *self.summaries)})
        places: dict[int, list[int]] = defaultdict(list)
        for panel in panels:
            places[self.twins.get(panel, panel)].append(panel)
        return [
            (self.titles.get(first, ""), self._only(panels))
            for first, panels in list(places.items())[:_MAX_FRAMES]
        ]

    def _only(self, panels: list[int]) -> "Drawing":
        drawn, summaries = (
            [t for t in ts if t.panel in panels] for ts in (self.drawn, self.summaries)
        )
        return replace(self, drawn=drawn, summaries=summaries)

    @cached_property
    def traces(self) -> list[Trace]:
        """What a reader may take for one series: each call's marks, and like marks together."""
        families: dict[tuple[int, str, bool], list[Trace]] = defaultdict(list)
        for trace in self.drawn:
            if trace.style != "guide":
                families[trace.panel, trace.style, trace.turned] += _one_by_one(trace)
        groups = {
            tuple(group): None
            for family in families.values()
            for group in _groupings(family)
            if len(group) > 1
        }
        return [*self.drawn, *(joined(list(group)) for group in groups)]

    def series(self, fewest: int = 1) -> list[Trace]:
        """The traces of x and y that have at least so many marks."""
        return [trace for trace in self.traces if not trace.is_bars and len(trace.rows) >= fewest]

    def without(self, traces: list[Trace]) -> "Drawing":
        """The rest of the figure, once the artists that drew these are taken away."""
        gone = {source for trace in traces for source in trace.sources}
        kept = [trace for trace in self.drawn if gone.isdisjoint(trace.sources)]
        others = [trace for trace in self.drawn if not gone.isdisjoint(trace.sources)]
        return replace(self, drawn=kept, set_aside=[*self.set_aside, *others])


def longest(traces: list[Trace], most: int = 12) -> list[Trace]:
    """A bound on dear work: the longest traces are the likeliest to be the answer."""
    return sorted(traces, key=lambda trace: -len(trace.rows))[:most]


def sketched(rows: Any, style: str, names: list[list[str]] | None = None) -> Sketch:
    """One panel that holds just these marks."""
    return [[(np.asarray(rows, float), style, False, 0, "", names or [])]]
