"""Reads the data and labels out of matplotlib figures, without rendering them."""

from typing import Any

import numpy as np

MAX_FIGURES = 30
_OUTLINES = ("Polygon", "StepPatch")
MAX_NAMED = 400  # more marks than this are not read by their names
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
    """Every series on the figure as (x, y) rows, every run of bars as (left, right, height).

    Where ticks or a legend name their rows, the names are listed in the same order.
    """
    series: list[tuple[Any, list[list[str]]]] = []
    bars: list[tuple[Any, list[list[str]]]] = []
    for axes in figure.axes:
        across, down, legend = _ticks(axes.xaxis), _ticks(axes.yaxis), _legend(axes)
        drawn = [_line(axes, line) for line in axes.lines]
        drawn += [points for collection in axes.collections for points in _collection(collection)]
        for points in (np.asarray(points, float) for points in drawn if len(points)):
            series.append((points, _names(points[:, 0], across, [])))
        for container in (c for c in axes.containers if hasattr(c, "patches") and len(c)):
            run = _rectangles(container)
            ticks = down if container.orientation == "horizontal" else across
            keys = [legend.get(patch.get_facecolor(), "") for patch in container]
            bars.append((run, _names(run[:, :2].mean(axis=1), ticks, keys)))
        outlines = [p.get_path() for p in axes.patches if type(p).__name__ in _OUTLINES]
        outlines += [line.get_path() for line in axes.lines if line.get_drawstyle() != "default"]
        filled = (c for c in axes.collections if "Poly" in type(c).__name__)
        outlines += [path for collection in filled for path in collection.get_paths()[:5]]
        steps = [_steps(path) for path in outlines]
        bars += [(run, []) for run in steps if len(run)]
    labels = {
        "x": [figure.get_supxlabel(), *(axes.get_xlabel() for axes in figure.axes)],
        "y": [figure.get_supylabel(), *(axes.get_ylabel() for axes in figure.axes)],
    }
    return {
        "series": [points for points, _ in series],
        "series_names": [names for _, names in series],
        "bars": [run for run, _ in bars],
        "bars_names": [names for _, names in bars],
        "unlabelled": [axis for axis, texts in labels.items() if not "".join(texts).strip()],
    }


def _ticks(axis: Any) -> dict[float, str]:
    """The text at each tick, unless the axis is a plain scale of numbers."""
    formatter = axis.get_major_formatter()
    if type(formatter).__name__ not in ("StrCategoryFormatter", "FixedFormatter", "FuncFormatter"):
        return {}
    places = axis.get_majorticklocs()
    return dict(zip(places, map(str, formatter.format_ticks(places)), strict=True))


def _legend(axes: Any) -> dict[Any, str]:
    """What the legend calls each colour of bar. A colour with two names has none."""
    legend = axes.get_legend()
    names: dict[Any, str] = {}
    if legend is not None:
        for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=False):
            if type(handle).__name__ in ("Rectangle", "Patch"):
                colour = handle.get_facecolor()
                names[colour] = "" if colour in names else text.get_text()
    return names


def _names(places: Any, ticks: dict[float, str], keys: list[str]) -> list[list[str]]:
    """For each mark, the text of the tick that it stands at, and its name in the legend."""
    if len(places) > MAX_NAMED or not (ticks or any(keys)):
        return []
    names = []
    for place, key in zip(places, keys or [""] * len(places), strict=True):
        tick = min(ticks, key=lambda at: abs(at - place), default=np.inf)
        names.append([ticks[tick][:80] if abs(tick - place) <= 0.501 else "", key[:80]])
    return names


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


def _steps(path: Any) -> Any:
    """The level stretches of an outline, less the baseline under them."""
    x, y = path.vertices.T
    level = (np.diff(x) != 0) & (np.diff(y) == 0)
    left, right = np.sort([x[:-1][level], x[1:][level]], axis=0)
    rows = np.column_stack([left, right, y[:-1][level]])
    rows = rows[np.lexsort((-np.abs(rows[:, 2]), rows[:, 0]))]
    return rows[np.unique(rows[:, 0], return_index=True)[1]]
