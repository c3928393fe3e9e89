"""Reads the table of numbers behind a heat map."""

from typing import Any

import numpy as np

from statgrade.inspection.lettering import ticks_at

MAX_CELLS = 10_000


def cells_of(artist: Any) -> Any:
    """The x, y and value of each cell of an image or a mesh that is not masked. Else None."""
    values = artist.get_array() if hasattr(artist, "get_array") else None
    if values is None or values.size > MAX_CELLS:
        return None
    if hasattr(artist, "get_coordinates"):
        corners = np.asarray(artist.get_coordinates(), float)
        x, y = _middles(corners[0, :, 0]), _middles(corners[:, 0, 1])
    elif type(artist).__name__ == "AxesImage" and values.ndim == 2:
        left, right, bottom, top = artist.get_extent()
        first, last = (top, bottom) if artist.origin == "upper" else (bottom, top)
        x = _middles(np.linspace(left, right, values.shape[1] + 1))
        y = _middles(np.linspace(first, last, values.shape[0] + 1))
    else:
        return None
    if values.size != len(x) * len(y):  # colours, or values at the corners
        return None
    across, up = np.meshgrid(x, y)
    filled = np.where(getattr(values, "mask", False), np.nan, values)
    cells = np.column_stack([across.ravel(), up.ravel(), filled.ravel()])
    return cells[np.isfinite(cells).all(axis=1)]


def cell_names(cells: Any, ticks: tuple[dict[float, str], ...]) -> list[list[str]]:
    """The text of each cell's tick on the x axis and on the y axis, if they have any."""
    if not any(ticks):
        return []
    names = []
    for places, texts in zip(cells.T, ticks, strict=False):
        steps = np.diff(np.unique(places))
        names.append(ticks_at(places, texts, 0.501 * (steps.min() if len(steps) else 1)))
    return list(map(list, zip(*names, strict=True)))


def _middles(edges: Any) -> Any:
    return (edges[1:] + edges[:-1]) / 2
