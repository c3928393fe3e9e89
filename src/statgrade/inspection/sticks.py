"""Finds box plots and error bars from their geometry, so that it does not matter what drew them.

A stick is a level or upright stroke, and a frame is the rectangle round a small closed shape. Each
is a row of left, right, bottom and top.
"""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

MAX_STICKS = 2000
_MAX_CORNERS = 12  # a notched box has eleven
_NONE = np.empty((0, 4))


def by_source(artists: dict[int, Any], transform: Any) -> dict[int, Any]:
    """The sticks of each artist that has some. None at all if they are too many to be read."""
    found = {source: _sticks_of(artist, transform) for source, artist in artists.items()}
    found = {source: rows for source, rows in found.items() if len(rows)}
    return found if sum(map(len, found.values())) <= MAX_STICKS else {}


def _sticks_of(artist: Any, transform: Any) -> Any:
    """Those that it draws in the coordinates of `transform`. White ones count, as on a dark box."""
    if not isinstance(artist, Line2D | LineCollection) or artist.get_transform() is not transform:
        return _NONE
    if not artist.get_visible():
        return _NONE
    strokes: list[Any]
    if isinstance(artist, LineCollection):
        strokes = [path.vertices for path in artist.get_paths()[:MAX_STICKS]]
    elif artist.get_linestyle() == "None" or not to_rgba(artist.get_color(), artist.get_alpha())[3]:
        return _NONE
    else:
        strokes = _between_gaps(np.asarray(artist.get_xydata()))
    pairs = [stroke for stroke in strokes if len(stroke) == 2]
    if not pairs:
        return _NONE
    ends = np.sort(np.asarray(pairs, float), axis=1)
    is_stick = np.isfinite(ends).all(axis=(1, 2)) & (ends[:, 0] == ends[:, 1]).any(axis=1)
    return ends[is_stick].transpose(0, 2, 1).reshape(-1, 4)


def _between_gaps(points: Any) -> list[Any]:
    gaps = np.flatnonzero(np.isnan(points).any(axis=1))
    if not 0 < len(gaps) < MAX_STICKS:
        return [points]
    return [part[~np.isnan(part).any(axis=1)] for part in np.split(points, gaps)]


def boxes_in(axes: Any, sticks: Any) -> tuple[Any, bool, list[Any]] | None:
    """The boxes, whether they lie sideways, and the colour that fills each."""
    frames, fills = _frames_of(axes)
    for turned in (False, True):
        boxes = {i: box for i, frame in enumerate(frames) if (box := _upright_box(frame, sticks))}
        if boxes:
            return np.array(list(boxes.values())), turned, [fills[i] for i in boxes]
        frames, sticks = turn(frames), turn(sticks)
    return None


def _frames_of(axes: Any) -> tuple[Any, list[Any]]:
    """The frames, and the colour that fills each, if one does."""
    frames, fills = [], []
    for artist in (*axes.lines, *axes.patches):
        corners = artist.get_path().vertices
        if not (artist.get_visible() and 5 <= len(corners) <= _MAX_CORNERS):
            continue
        if is_patch := isinstance(artist, Patch):
            corners = artist.get_patch_transform().transform(corners[:-1])  # the last only closes
        if is_patch or (corners[0] == corners[-1]).all():
            frames.append(np.column_stack([corners.min(axis=0), corners.max(axis=0)]).ravel())
            fills.append(artist.get_facecolor() if is_patch else None)
    return np.reshape(frames, (-1, 4)), fills


def turn(rows: Any) -> Any:
    return rows[:, [2, 3, 0, 1]]


def upright_spans(sticks: Any) -> Any:
    """The place, bottom and top of each upright stick."""
    return sticks[(sticks[:, 0] == sticks[:, 1]) & (sticks[:, 2] < sticks[:, 3])][:, 1:]


def _upright_box(frame: Any, sticks: Any) -> list[float] | None:
    """Its place and five numbers, if the frame has a median across it and whiskers on its ends."""
    left, right, bottom, top = frame
    place, blur = (left + right) / 2, 1e-6 * (right - left)
    sticks = sticks[np.abs(sticks[:, :2].mean(axis=1) - place) <= blur]
    widths, levels = sticks[:, 1] - sticks[:, 0], sticks[:, 2]
    whiskers = sticks[widths == 0]
    is_across = (widths > 0) & (widths <= 1.5 * (right - left))
    medians = np.flatnonzero(is_across & (levels >= bottom) & (levels <= top))
    if not (blur > 0 and len(whiskers) and len(medians)):
        return None
    low, high, rounding = whiskers[:, 2].min(), whiskers[:, 3].max(), 1e-9 * (top - bottom)
    if low > bottom + rounding or high < top - rounding:
        return None
    # The cap of a whisker that has no length lies on the box's edge, and is narrower.
    median = max(medians, key=lambda i: (bottom < levels[i] < top, widths[i]))
    return [place, low, bottom, levels[median], top, high]
