"""Finds the figures that may be an answer, and describes them without rendering them."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import wraps
from itertools import takewhile
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import numpy as np

from statgrade.inspection.lettering import is_in_percent, series_names, title_of, unlabelled

MAX_FIGURES = 30
MAX_CANDIDATES = 7
MAX_COPIES = 4  # of one figure, so that an animation is not copied frame by frame
_OTHER_LIBRARIES = ("plotly", "altair", "bokeh", "plotnine", "holoviews", "seaborn._core.plot")
# Jupyter closes a figure when its cell ends, so the recent ones are kept here for later checks.
recent: list[Any] = []
_shown: WeakSet[Any] = WeakSet()
_copies: WeakKeyDictionary[Any, list[Any]] = WeakKeyDictionary()  # as shown, before being cleared


def remember(figure: Any) -> None:
    """Called by matplotlib for each new pyplot figure."""
    recent.append(figure)
    del recent[:-MAX_FIGURES]


def watch_figures() -> None:
    """From now on, keep new figures, and a copy of any that is cleared after being shown."""
    import matplotlib
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from statgrade.inspection import panel  # noqa: F401 (once, and not in each forked child)

    hook = f"{__name__}:remember"
    hooks = matplotlib.rcParams["figure.hooks"]
    if hook not in hooks:
        matplotlib.rcParams["figure.hooks"] = [*hooks, hook]
    _call_before(Figure, "draw", _note_shown)
    for module in map(sys.modules.get, ("builtins", "IPython.display")):
        if hasattr(module, "display"):  # while grading, it draws nothing
            _call_before(module, "display", _note_shown)
    _call_before(Figure, "clear", _keep_copy)
    _call_before(Axes, "clear", _keep_copy_around)


def _call_before(owner: Any, name: str, note: Callable[..., None]) -> None:
    original = getattr(owner, name)
    if hasattr(original, "is_watched"):
        return

    @wraps(original)
    def watched(*arguments: Any, **options: Any) -> Any:
        with suppress(Exception):  # watching must never break a notebook
            note(*arguments)
        return original(*arguments, **options)

    watched.is_watched = True  # type: ignore[attr-defined]
    setattr(owner, name, watched)


def _note_shown(*values: Any) -> None:
    from matplotlib.figure import Figure

    _shown.update(value for value in values if isinstance(value, Figure))


def _keep_copy_around(axes: Any) -> None:
    if axes in axes.figure.axes and has_marks(axes):  # a new Axes clears itself too
        _keep_copy(figure_of(axes))


def _keep_copy(figure: Any) -> None:
    from matplotlib._pylab_helpers import Gcf

    if not any(map(has_marks, figure.axes)):  # raises while the figure is being made
        return
    manager, copies = figure.canvas.manager, _copies.setdefault(figure, [])
    was_shown = figure in _shown or manager not in Gcf.get_all_fig_managers()  # showing closes it
    _shown.discard(figure)
    if was_shown and len(copies) < MAX_COPIES:
        figure.canvas.manager = None  # or pyplot would open the copy too
        try:
            copies.append(deepcopy(figure))
        finally:
            figure.canvas.manager = manager


def has_marks(axes: Any) -> bool:
    return bool(axes.has_data() or axes.artists or axes.child_axes)


def figure_of(value: Any) -> Any:
    """The figure behind a Figure, an Axes, or what a plotting call returned. Else None."""
    from matplotlib.figure import Figure

    for _ in range(5):
        if isinstance(value, Figure):
            return value
        if isinstance(value, dict):
            value = list(value.values())
        if isinstance(value, list | tuple | np.ndarray):
            value = value[-1] if np.iterable(value) and len(value) else None
        else:
            # The last two are scikit-learn's displays and seaborn's objects.
            holder = next((a for a in ("figure", "figure_", "_figure") if hasattr(value, a)), "")
            value = getattr(value, holder, None)
    return None


def figures(namespace: dict[str, Any], name: str, plots: Sequence[str]) -> list[Any]:
    """The figure that the name holds, then newer ones that none of the other `plots` holds."""
    value = namespace.get(name)
    named = figure_of(value)
    if named is None and type(value).__module__.startswith(_OTHER_LIBRARIES):
        return [value]
    taken = [figure_of(namespace.get(plot)) for plot in plots]
    newer = takewhile(lambda figure: figure is not named, reversed(recent))
    found = [figure for figure in newer if figure not in taken]
    if named is not None:
        found.insert(0, named)
    states = (state for figure in found for state in (figure, *_copies.get(figure, [])[::-1]))
    drawn = [state for state in states if state.images or any(map(has_marks, state.axes))]
    return drawn[:MAX_CANDIDATES]


def describe(figure: Any) -> dict[str, Any]:
    """What can be seen: each panel's `panel.Marks`, and the sorts of mark that cannot be read."""
    from matplotlib.figure import Figure

    from statgrade.inspection.panel import Panel

    if not isinstance(figure, Figure):
        return {"unread": ["a chart that is not a matplotlib figure"]}
    every = list(panels_of(figure.axes))
    visible = [axes for axes in every if axes.get_visible() and figure.get_visible()]
    marks, read, hidden = [], [], len(visible) < len(every)
    legends = []
    unread = {"an image"} if figure.images else set()
    for axes in visible:
        try:
            panel = Panel(axes)
            legends.append(series_names(panel))
        except Exception:  # a library may have changed how its artists behave
            unread.add("marks of an unusual kind")
            continue
        marks.append(panel.marks)
        read.append(axes)
        unread |= panel.unread
        hidden |= panel.hidden
    return {
        "panels": marks,
        "legends": legends,
        "titles": list(map(title_of, read)),
        "twins": first_twins(read),
        "unread": sorted(unread),
        "hidden": hidden,
        "percent": any(map(is_in_percent, read)),
        "unlabelled": unlabelled(figure, visible),
    }


def first_twins(panels: list[Any]) -> list[int]:
    """For each Axes, the first that lies in the same place."""
    places = [(axes.figure, axes.get_position(original=True).bounds) for axes in panels]
    return list(map(places.index, places))


def panels_of(every: list[Any]) -> Iterator[Any]:
    for axes in every:
        if not hasattr(axes, "_colorbar"):
            yield axes
            yield from panels_of(axes.child_axes)
