"""The geometry of a drawn path: its parts, its steps, and the edges of the area that it fills."""

from typing import Any

import numpy as np

_MOVE, _CURVES, _CLOSE = 1, (3, 4), 79  # matplotlib's path codes


def parts_of(path: Any) -> list[Any]:
    """The vertices of each connected part, with curved stretches sampled."""
    vertices, codes = np.asarray(path.vertices, float), path.codes
    if codes is None:
        return [vertices]
    if is_curved(path):
        along = np.linspace(0, 1, 8)
        return [np.concatenate([curve(along) for curve, _ in path.iter_bezier()])]
    starts = np.flatnonzero(codes == _MOVE)[1:]
    pairs = zip(np.split(vertices, starts), np.split(codes, starts), strict=True)
    return [part[kinds != _CLOSE] for part, kinds in pairs]


def is_curved(path: Any) -> bool:
    return path.codes is not None and any((path.codes == code).any() for code in _CURVES)


def is_stepped(vertices: Any) -> bool:
    """Whether every stretch is level or upright."""
    moves = np.abs(np.diff(vertices, axis=0)) > 1e-9 * np.ptp(vertices, axis=0)
    return len(vertices) > 3 and not moves.all(axis=1).any()


def steps_of(vertices: Any) -> Any:
    """An outline's level stretches as (left, right, height). Empty if they overhang each other."""
    x, y = vertices.T
    level = np.abs(np.diff(x)) > 1e-9 * np.ptp(x)
    left, right = np.sort([x[:-1][level], x[1:][level]], axis=0)
    rows = np.column_stack([left, right, y[:-1][level]])
    raised = (rows[:, 2] != y.min()) & (rows[:, 2] != 0)
    if (right - left)[raised].sum() > 1.000001 * np.ptp(x):
        return rows[:0]
    rows = rows[np.lexsort((-np.abs(rows[:, 2]), rows[:, 0]))]
    return rows[np.unique(rows[:, 0], return_index=True)[1]]  # less the baseline under them


def edges_of(vertices: Any) -> list[Any]:
    """The upper and the lower edge of a filled area, unless one is only its baseline."""
    ordered = vertices[np.lexsort(vertices.T[::-1])]
    first = np.unique(ordered[:, 0], return_index=True)[1]
    edges = [ordered[np.append(first[1:], len(ordered)) - 1], ordered[first]]
    return [edge for edge in edges if edge[:, 1].any()]


def lies_sideways(vertices: Any) -> bool:
    """Whether a filled area stands on the y axis."""
    on_y, on_x = (vertices == 0).sum(axis=0)
    return bool(on_y > max(on_x, len(vertices) / 3))
