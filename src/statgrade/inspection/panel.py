"""Reads the marks that can be seen on one matplotlib Axes, whichever library drew them."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib import collections, patches
from matplotlib.colors import to_rgba
from matplotlib.contour import ContourSet
from matplotlib.lines import Line2D

from statgrade.inspection import outlines, sticks
from statgrade.inspection.cells import cell_names, cells_of
from statgrade.inspection.lettering import colour_text, ink_of, legend_of, names_at, ticks_of

Style = Literal[
    "line", "markers", "steps", "tips", "edge", "guide", "bars", "boxes", "spans", "cells"
]
_MAX_COLOURS = 12  # more than this is a scale of colour, not a set of series
_NOTHING = ("None", "none", "", " ", None)
_FAINT = 0.005  # an opacity that leaves no trace
_DECORATIONS = ("FancyArrow", "FancyArrowPatch", "Arrow", "Shadow", "ConnectionPatch", "Text")
_FRAMES = ("Annotation", "Legend", "Table", "AnchoredText", "InsetIndicator", "Spine")
_SYMBOLS = ("PathCollection", "CircleCollection", "EllipseCollection", "RegularPolyCollection")


class Marks(NamedTuple):
    """One reading of one artist. A filled step outline, say, is read both as bars and as steps.

    A row is x and y. For bars it is left, right and height; for boxes, a place and five numbers;
    for spans, a place and two ends; and for cells, x, y and a value.
    """

    rows: Any
    style: Style
    turned: bool  # x and y are exchanged, as the marks lie sideways
    source: int  # the same for each reading of an artist
    colour: str
    names: list[list[str]]  # each mark's tick and legend entry, or a cell's two ticks


class Panel:
    def __init__(self, axes: Any) -> None:
        self.axes = axes
        self.marks: list[Marks] = []
        self.unread: set[str] = set()
        self.artists: dict[int, Any] = {}  # by source
        self.hidden = False  # whether something was drawn that cannot be seen
        if axes.name != "rectilinear":
            if axes.has_data():
                self.unread.add(f"{axes.name} axes")
            return
        self._ticks = ticks_of(axes.xaxis), ticks_of(axes.yaxis)
        self._legend = legend_of(axes)
        self._ground = to_rgba(axes.get_facecolor())[:3]
        self._source, self._colour, self._sideways = 0, "", False
        self._read_all()
        self._read_sticks()
        self._drop_out_of_view()
        named = [any(text[:1].isalpha() for text in ticks.values()) for ticks in self._ticks]
        if self._sideways or named == [False, True]:
            for marks in [m for m in self.marks if m.style in ("line", "markers", "steps")]:
                if not marks.turned:
                    self._source, self._colour = marks.source, marks.colour
                    self._add(marks.rows[:, ::-1], marks.style, turned=True)

    def _read_all(self) -> None:
        axes, in_bars = self.axes, set()
        for container in axes.containers:
            if hasattr(container, "patches"):
                in_bars.update(container.patches)
                self._begin(next(iter(container.patches), None))
                self._bars(container)
        drawn = {*axes.lines, *axes.collections, *axes.patches, *axes.images, *axes.artists}
        for artist in axes.get_children():
            kind = type(artist).__name__
            if artist not in drawn or artist in in_bars or kind in _DECORATIONS + _FRAMES:
                continue
            self._begin(artist)
            if not artist.get_visible():
                self.hidden = True
            elif isinstance(artist, Line2D):
                self._line(artist)
            elif (cells := cells_of(artist)) is not None:
                names = cell_names(cells, self._ticks)
                self.marks.append(Marks(cells, "cells", False, self._source, "", names))
            elif isinstance(artist, collections.Collection):
                self._collection(artist)
            elif isinstance(artist, patches.Wedge):
                self.unread.add("a pie")
            elif isinstance(artist, patches.Patch):
                self._patch(artist)
            else:
                self.unread.add("an image" if artist in axes.images else "marks of an unusual kind")

    def _read_sticks(self) -> None:
        """Level and upright strokes are read again, as the parts of boxes or else as error bars."""
        found = sticks.by_source(self.artists, self.axes.transData)
        if found and (boxes := sticks.boxes_in(self.axes, np.concatenate(list(found.values())))):
            rows, turned, fills = boxes
            self._source = 0  # many artists make one box
            self._add(rows, "boxes", turned, [self._legend.get(fill, "") for fill in fills])
        elif found:
            self._spans(found)

    def _spans(self, found: dict[int, Any]) -> None:
        """One has the legend's name for the bar that it stands on, or else for its own colour."""
        keys = {
            (marks.turned, round((left + right) / 2, 6)): key
            for marks in self.marks
            if marks.style == "bars"
            for (left, right, _), (_, key) in zip(marks.rows, marks.names, strict=False)
        }
        for self._source, rows in found.items():
            key = self._legend.get(ink_of(self.artists[self._source]), "") if self._legend else ""
            for turned in (False, True):
                spans = sticks.upright_spans(sticks.turn(rows) if turned else rows)
                names = [keys.get((turned, round(place, 6)), key) for place in spans[:, 0]]
                self._add(spans, "spans", turned, names)

    def _begin(self, artist: Any) -> None:
        self._source += 1
        self.artists[self._source] = artist

    def _shows(self, colours: Iterable[Any]) -> bool:
        """Whether any of these inks differs from the background. The first that does is noted."""
        for colour in colours:
            if colour[3] > _FAINT and tuple(colour[:3]) != self._ground:
                self._colour = colour_text(colour)
                return True
        return False

    def _add(
        self, rows: Any, style: Style, turned: bool = False, keys: list[str] | None = None
    ) -> None:
        if len(rows):
            ticks, names = self._ticks[turned], []
            if ticks or keys:
                names = names_at(_across(rows, style).mean(axis=1), ticks, keys or [])
            self.marks.append(Marks(rows, style, turned, self._source, self._colour, names))

    def _in_data(self, points: Any, transform: Any) -> Any:
        points = np.where(getattr(points, "mask", False), np.nan, points).reshape(-1, 2)
        if transform is self.axes.transData:
            return points
        self.axes.get_xlim()  # settles the limits that axhline and axline are drawn between
        return (transform - self.axes.transData).transform(points)

    def _bars(self, container: Any) -> None:
        bars = [bar for bar in container if bar.axes is not None]
        if not any(map(self._shows_patch, bars)):
            self.hidden |= bool(bars)
            return
        boxes = np.array([(*b.get_xy(), b.get_width(), b.get_height()) for b in bars], float)
        turned = container.orientation == "horizontal"
        if turned:
            boxes, self._sideways = boxes[:, [1, 0, 3, 2]], True
        sides = np.sort([boxes[:, 0], boxes[:, 0] + boxes[:, 2]], axis=0)
        keys = [self._legend.get(bar.get_facecolor(), "") for bar in bars] if self._legend else []
        self._add(np.column_stack([*sides, boxes[:, 3]]), "bars", turned, keys)

    def _shows_patch(self, patch: Any) -> bool:
        inks = [patch.get_facecolor()]
        if patch.get_linewidth() or patch.get_hatch():
            inks.append(patch.get_edgecolor())
        return bool(patch.get_visible()) and self._shows(inks)

    def _line(self, line: Any) -> None:
        self.axes.get_xlim()  # an axline's transform depends on the limits
        transform, alpha = line.get_transform(), line.get_alpha()
        points = self._in_data(line.get_xydata(), transform)
        inks = (line.get_markerfacecolor, line.get_markeredgecolor)
        marked = line.get_marker() not in _NOTHING and line.get_markersize() > 0
        marked = marked and self._shows(to_rgba(ink(), alpha) for ink in inks)
        joined = len(points) > 1 and line.get_linestyle() not in _NOTHING and line.get_linewidth()
        if not (joined and self._shows([to_rgba(line.get_color(), alpha)])):
            self.hidden |= bool(len(points)) and not marked
            if marked:
                self._add(points, "markers")
        elif transform is not self.axes.transData:
            self._add(points, "guide")
        elif line.get_drawstyle() != "default":
            self._add(points, "steps")
            self._steps(_finite(line.get_path().vertices))
        else:
            self._strokes([points])

    def _strokes(self, strokes: list[Any]) -> None:
        """Lines, of which some may be stems or the outlines of bars."""
        pairs = np.array([stroke for stroke in strokes if len(stroke) == 2]).reshape(-1, 2, 2)
        for turned, ends in ((False, pairs), (True, pairs[:, :, ::-1])):
            stems = ends[ends[:, 0, 0] == ends[:, 1, 0]]
            if len(stems):
                stems = stems[(stems[:, :, 1] == 0).any(axis=1)]
                self._add(np.column_stack([stems[:, 0, 0], stems[:, :, 1].sum(1)]), "tips", turned)
                if len(stems) == len(strokes) > 2:
                    self._sideways |= turned
                    return
        for stroke in strokes:
            self._add(stroke, "line")
            if len(stroke) > 3 and len(whole := _finite(stroke)) and outlines.is_stepped(whole):
                self._steps(whole)

    def _steps(self, vertices: Any) -> None:
        if len(vertices) > 1:
            upright, lying = outlines.steps_of(vertices), outlines.steps_of(vertices[:, ::-1])
            self._add(upright, "bars")
            self._add(lying, "bars", turned=True)
            self._sideways |= not len(upright) and len(lying) > 2

    def _patch(self, patch: Any) -> None:
        if not self._shows_patch(patch):
            self.hidden = True
        elif patch.get_data_transform() is self.axes.transData:  # not a span or a frame
            self._shape(patch.get_patch_transform().transform_path(patch.get_path()))

    def _shape(self, path: Any) -> None:
        for vertices in filter(len, map(_finite, outlines.parts_of(path))):
            if outlines.is_curved(path):  # a disc marks its centre
                self._add((vertices.min(0) + vertices.max(0))[None] / 2, "markers")
                self._add(vertices, "edge")
            elif outlines.is_stepped(vertices):
                self._steps(vertices)
            else:
                turned = outlines.lies_sideways(vertices)
                self._sideways |= turned
                for edge in outlines.edges_of(vertices[:, ::-1] if turned else vertices):
                    self._add(edge, "edge", turned)

    def _collection(self, collection: Any) -> None:
        kind, transform = type(collection).__name__, collection.get_transform()
        is_lines = isinstance(collection, collections.LineCollection) or (
            isinstance(collection, ContourSet) and not collection.filled
        )
        is_shapes = isinstance(collection, collections.PolyCollection | collections.PatchCollection)
        if not (is_lines or kind in _SYMBOLS or (is_shapes and _is_plain(collection))):
            self.unread.add("a mesh or other shading")
        elif not self._shows_collection(collection):
            self.hidden = True
        elif kind in _SYMBOLS:
            places = self._in_data(collection.get_offsets(), collection.get_offset_transform())
            self._symbols(places, collection.get_facecolor())
        elif is_lines:
            parts = (part for path in collection.get_paths() for part in outlines.parts_of(path))
            if transform is self.axes.transData:
                self._strokes(list(parts))
            elif transform.contains_branch(self.axes.transData):
                self._strokes([self._in_data(part, transform) for part in parts])
        elif transform.contains_branch(self.axes.transData):
            for path in collection.get_paths():
                self._shape(path)

    def _symbols(self, places: Any, colours: Any) -> None:
        """One call may draw several series, which only their colours tell apart."""
        if len(colours) == len(places) > 1:
            palette, which = np.unique(colours, axis=0, return_inverse=True)
            if len(palette) <= _MAX_COLOURS:
                for number, colour in enumerate(palette):
                    self._begin(self.artists[self._source])
                    self._colour = colour_text(colour)
                    if colour[3] > _FAINT:
                        self._add(places[which.ravel() == number], "markers")
                return
        self._add(places, "markers")

    def _shows_collection(self, collection: Any) -> bool:
        if type(collection).__name__ == "PathCollection":
            sizes = collection.get_sizes()
            if len(sizes) and not sizes.any():
                return False
        if collection.get_array() is not None:  # its colours are worked out when it is drawn
            self._colour = "mapped"
            return bool(np.any(collection.get_alpha() != 0))
        if self._shows(collection.get_facecolor()):
            return True
        return bool(np.any(collection.get_linewidth())) and self._shows(collection.get_edgecolor())

    def _drop_out_of_view(self) -> None:
        """Limits may crop a plot, but what lies wholly outside them was never seen."""
        if self.axes.get_autoscale_on():
            return
        view = np.sort([self.axes.get_xlim(), self.axes.get_ylim()])
        seen = [_is_in_view(marks, view[::-1] if marks.turned else view) for marks in self.marks]
        # A mark that was drawn by itself is cropped just as one of a series is.
        cropped = {m.style for m, is_seen in zip(self.marks, seen, strict=True) if is_seen}
        kept = [
            marks
            for marks, is_seen in zip(self.marks, seen, strict=True)
            if is_seen or (len(marks.rows) <= 2 and marks.style in cropped)
        ]
        self.hidden |= len(kept) < len(self.marks)
        self.marks = kept


def _is_plain(shapes: Any) -> bool:
    """Whether each shape stands for itself, unlike the cells of a hexbin or a field of arrows."""
    repeated = len(shapes.get_offsets()) > 1
    return not (repeated or shapes.get_array() is not None)


def _across(rows: Any, style: Style) -> Any:
    """The numbers that say where each mark stands."""
    return rows[:, : 2 if style == "bars" else 1]


def _finite(rows: Any) -> Any:
    return rows[np.isfinite(rows).all(axis=1)]


def _is_in_view(marks: Marks, view: Any) -> bool:
    rows = _finite(marks.rows)
    if not len(rows):
        return False
    across = _across(rows, marks.style)
    up = rows[:, 1] if marks.style == "cells" else rows[:, across.shape[1] :]
    if marks.style in ("bars", "tips"):
        up = np.append(up, 0)
    pairs = zip((across, up), view, strict=True)
    return all(values.max() >= low and values.min() <= high for values, (low, high) in pairs)
