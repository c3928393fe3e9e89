"""Reads the data and labels out of matplotlib figures, without rendering them."""

import io
from typing import Any

import numpy as np

MAX_FIGURES = 30
MAX_PICTURE = 70_000
# Jupyter closes a figure when its cell ends, so the recent ones are kept here for later checks.
recent: list[Any] = []


def remember(figure: Any) -> None:
    """Called by matplotlib for each new pyplot figure."""
    recent.append(figure)
    del recent[:-MAX_FIGURES]


def watch_figures() -> None:
    import matplotlib

    hook = f"{__name__}:remember"
    hooks = matplotlib.rcParams["figure.hooks"]
    if hook not in hooks:
        matplotlib.rcParams["figure.hooks"] = [*hooks, hook]


def figure_of(value: Any) -> Any:
    """The figure behind a Figure, an Axes, or what a plotting call returned. Else None."""
    from matplotlib.figure import Figure

    for _ in range(4):
        if isinstance(value, Figure):
            return value
        if isinstance(value, list | tuple | np.ndarray):
            value = value[-1] if len(value) else None
        else:
            value = getattr(value, "figure", None)
    return None


def describe(figure: Any) -> dict[str, Any]:
    """Every series on the figure as (x, y) rows, every run of bars as (left, right, height)."""
    series, bars = [], []
    for axes in figure.axes:
        series += [_line(axes, line) for line in axes.lines]
        for collection in axes.collections:
            series += _collection(collection)
        bars += [_rectangles(c) for c in axes.containers if hasattr(c, "patches") and len(c)]
        bars += [_steps(p) for p in axes.patches if type(p).__name__ in ("Polygon", "StepPatch")]
    labels = {
        "x": [figure.get_supxlabel(), *(axes.get_xlabel() for axes in figure.axes)],
        "y": [figure.get_supylabel(), *(axes.get_ylabel() for axes in figure.axes)],
    }
    return {
        "series": [np.asarray(points, float) for points in series if len(points)],
        "bars": [run for run in bars if len(run)],
        "unlabelled": [axis for axis, texts in labels.items() if not "".join(texts).strip()],
    }


def render(figure: Any) -> bytes:
    """A PNG small enough for a feedback page or Gradescope."""
    for width in (640, 440, 300, 180):
        image, dpi = io.BytesIO(), min(90.0, width / max(figure.get_size_inches()))
        figure.savefig(
            image, format="png", dpi=dpi, bbox_inches="tight", metadata={"Software": None}
        )
        if image.tell() <= MAX_PICTURE:
            return image.getvalue()
    return b""


def _line(axes: Any, line: Any) -> Any:
    points = line.get_xydata()
    if line.get_transform() is axes.transData:
        return points
    axes.get_xlim()  # settles the limits that axhline and axline are drawn between
    return axes.transData.inverted().transform(line.get_transform().transform(points))


def _collection(collection: Any) -> list[Any]:
    if hasattr(collection, "get_segments"):  # stems: the tip of each is the datum
        return [[segment[-1] for segment in collection.get_segments() if len(segment)]]
    if "Poly" in type(collection).__name__:  # a filled curve: its outline above the baseline
        return [path.vertices[path.vertices[:, 1] != 0] for path in collection.get_paths()[:5]]
    offsets = collection.get_offsets()
    return [np.where(getattr(offsets, "mask", False), np.nan, offsets)]


def _rectangles(container: Any) -> Any:
    boxes = np.array([(*p.get_xy(), p.get_width(), p.get_height()) for p in container], float)
    if container.orientation == "horizontal":
        boxes = boxes[:, [1, 0, 3, 2]]
    return np.column_stack([boxes[:, 0], boxes[:, 0] + boxes[:, 2], boxes[:, 3]])


def _steps(patch: Any) -> Any:
    x, y = patch.get_path().vertices.T
    tops = (np.diff(x) > 0) & (np.diff(y) == 0)
    return np.column_stack([x[:-1][tops], x[1:][tops], y[:-1][tops]])
