"""Runs a plot's statements with no figure, and notes the points that they would draw.

That takes a tenth of the time, so most edits of a plot can be ruled out without drawing it.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any

import numpy as np

_LIBRARIES = ("matplotlib.pyplot", "seaborn")
_OF_POINTS = {"plot", "scatter", "bar", "step", "stem", "loglog", "semilogx", "semilogy"}
_OF_POINTS |= {"errorbar", "lineplot", "scatterplot", "barplot", "pointplot"}
_NOT_FOLLOWED = {"barh", "regplot", "residplot"}


class _Pad:
    """Stands in for a plotting library, and for all that its calls return."""

    def __init__(self, drawn: dict[Any, list[Any]], method: str = "") -> None:
        self._drawn, self._method = drawn, method

    def __getattr__(self, name: str) -> "_Pad":
        if name.startswith("_"):  # pandas and numpy must not take it for one of theirs
            raise AttributeError(name)
        return _Pad(self._drawn, name)

    def __getitem__(self, place: object) -> "_Pad":
        return self

    def __iter__(self) -> Iterator["_Pad"]:
        return iter((self, self))

    def __call__(self, *args: Any, **options: Any) -> "_Pad":
        if self._method in _NOT_FOLLOWED:
            raise NotImplementedError(self._method)
        if self._method in _OF_POINTS:
            table = options.get("data")
            named = (options[name] for name in ("x", "y", "height") if name in options)
            x, y, *more = *args, *(one if table is None else table[one] for one in named)
            if len(more) > 1:
                raise NotImplementedError("several series in one call")
            caller = sys._getframe(1)  # a loop may draw one series point by point
            points = np.column_stack([np.asarray(x, float), np.asarray(y, float)])
            self._drawn[caller.f_code, caller.f_lasti].append(points)
        return self


def sketching(name: str, sources: Sequence[str]) -> str:
    """A statement that makes `name` a list with each series' points, unless a statement fails."""
    call = f"__import__({__name__!r}, fromlist=['*']).run_sketching"
    return f"{name} = {call}(globals(), {list(sources)!r})"


def run_sketching(namespace: dict[str, Any], sources: Sequence[str]) -> list[Any]:
    drawn: dict[Any, list[Any]] = defaultdict(list)
    for name, value in list(namespace.items()):
        if isinstance(value, ModuleType) and value.__name__ in _LIBRARIES:
            namespace[name] = _Pad(drawn)
    exec("\n".join(sources), namespace)
    return [np.concatenate(parts) for parts in drawn.values()]
