"""Runs an author's plotting statements out of sight, and gives the `Plot` that they draw."""

import builtins
import os
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import wraps
from typing import Any

import numpy as np

from statgrade.author.figures.record import Record
from statgrade.compare.forms import FormError
from statgrade.inspection.drawings import figure_of, has_marks
from statgrade.kinds.plot import Plot

_LIBRARIES = ("matplotlib", "pandas", "seaborn", "scipy", "statsmodels")
_pyplot_lock = threading.RLock()  # pyplot has one current figure for all threads


def _forget_lock() -> None:
    global _pyplot_lock
    _pyplot_lock = threading.RLock()


if hasattr(os, "register_at_fork"):  # the thread that holds it does not exist in a fork
    os.register_at_fork(after_in_child=_forget_lock)


class Drawn:
    """Draw within it, and `plot()` then gives what a student's figure must show.

    Nothing is shown or saved, and pyplot's figures and settings are left as they were.
    """

    def __enter__(self) -> "Drawn":
        self._figures: list[Any] = []
        self._record = Record()
        self._thread = threading.get_ident()
        with ExitStack() as self._undo:
            self._undo.enter_context(_pyplot_lock)
            self._hide_pyplot()
            self._watch_calls()
            self._skip_bootstraps()
            self._undo = self._undo.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._undo.close()

    def plot(self, figure: Any = None) -> Plot:
        """What `figure` shows: a Figure, an Axes or a seaborn grid. By default, the last drawn."""
        from statgrade.author.figures.reading import required  # it imports matplotlib

        drawn = [
            one
            for one in (*self._figures, figure_of(figure))
            if one is not None and any(map(has_marks, one.axes))
        ]
        if not drawn:
            raise FormError(
                "a figure with nothing on it. Draw it with matplotlib, pandas or seaborn, and do "
                "not clear it"
            )
        with _pyplot_lock, np.errstate(all="ignore"):
            return required(drawn[-1], self._record)

    def _replace(self, owner: Any, name: str, value: Any) -> None:
        if name in vars(owner):
            self._undo.callback(setattr, owner, name, vars(owner)[name])
        else:
            self._undo.callback(delattr, owner, name)
        setattr(owner, name, value)

    def _hide_pyplot(self) -> None:
        import matplotlib
        import matplotlib.pyplot as plt
        from matplotlib._pylab_helpers import Gcf
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        def new_manager(number: int, *arguments: Any, **options: Any) -> Any:
            self._figures.append(options.pop("FigureClass", Figure)(*arguments, **options))
            return FigureCanvasAgg.new_manager(self._figures[-1], number)

        # Without the hooks, a notebook's checks do not take these figures for its answers.
        self._undo.enter_context(matplotlib.rc_context({"interactive": False, "figure.hooks": []}))
        self._replace(Gcf, "figs", type(Gcf.figs)())
        self._replace(plt, "new_figure_manager", new_manager)
        self._replace(plt, "show", lambda *_, **__: Gcf.figs.clear())  # as Jupyter's does
        for name in ("draw_if_interactive", "pause", "savefig", "ion"):
            self._replace(plt, name, _do_nothing)
        self._replace(matplotlib, "use", _do_nothing)
        self._replace(builtins, "display", _do_nothing)
        for name in ("show", "savefig", "tight_layout"):
            self._replace(Figure, name, _do_nothing)

    def _watch_calls(self) -> None:
        """A figure holds neither the data behind its bins and boxes, nor what drew each mark."""
        from matplotlib import cbook
        from matplotlib.axes import Axes
        from scipy.stats import rv_continuous

        record = self._record
        self._watch(np, "histogram", record.note_histogram)
        self._watch(cbook, "boxplot_stats", record.note_boxes)
        self._watch(rv_continuous, "ppf", record.note_quantiles)

        def note_origin(axes: Any, artist: Any, *_: Any, **__: Any) -> None:
            record.origins[artist] = _library_calls()

        for name in ("add_line", "add_collection", "add_patch"):
            self._watch(Axes, name, note_origin)

    def _watch(self, owner: Any, name: str, note: Callable[..., None]) -> None:
        original = getattr(owner, name)

        @wraps(original)
        def watched(*arguments: Any, **options: Any) -> Any:
            result = original(*arguments, **options)
            if threading.get_ident() == self._thread:
                with suppress(TypeError, ValueError):  # what is not numbers is no layer's data
                    note(*arguments, **options)
            return result

        self._replace(owner, name, watched)

    def _skip_bootstraps(self) -> None:
        """Seaborn's automatic intervals are slow, and never required."""
        for module in map(sys.modules.get, ("seaborn._statistics", "seaborn.algorithms")):
            if original := getattr(module, "bootstrap", None):
                self._replace(module, "bootstrap", _resampling_once(original))


def _resampling_once(bootstrap: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *data, **options: bootstrap(*data, **options | {"n_boot": 1}) * np.nan


def _do_nothing(*arguments: Any, **options: Any) -> None:
    pass


def _library_calls() -> set[str]:
    """The libraries, modules and functions that lie between the author's code and here."""
    calls, frame = set(), sys._getframe(3)
    while (library := frame.f_globals.get("__name__", "").partition(".")[0]) in _LIBRARIES:
        calls |= {library, frame.f_globals["__name__"], frame.f_code.co_name}
        if frame.f_back is None:
            break
        frame = frame.f_back
    return calls
