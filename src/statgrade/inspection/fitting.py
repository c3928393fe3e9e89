"""Has scikit-learn's models and scipy's `linregress` remember the rows that they were fitted on.

A statsmodels result keeps its rows. These do not, and coefficients alone cannot be compared between
two codings of the same predictors.
"""

import sys
from collections.abc import Callable, Iterator
from copy import copy
from functools import wraps
from typing import Any

_ROWS = "_statgrade_rows"


def fitted_on(model: Any) -> tuple[Any, Any] | None:
    """The predictors and the response as they were passed, if the fit was watched."""
    rows: tuple[Any, Any] | None = getattr(model, "__dict__", {}).get(_ROWS)
    return rows


def watch_fits(namespace: dict[str, Any]) -> bool:
    """Watch what has been imported so far, including a `linregress` that `namespace` holds.

    Returns whether any of it was not watched before.
    """
    is_new = False
    if base := sys.modules.get("sklearn.base"):
        for estimator in _subclasses(base.BaseEstimator):
            fit = vars(estimator).get("fit")
            if callable(fit) and not hasattr(fit, _ROWS):
                estimator.fit, is_new = _watched_fit(fit), True
    if stats := sys.modules.get("scipy.stats"):
        if not hasattr(stats.linregress, _ROWS):
            vars(stats)["linregress"], is_new = _watched_line(stats.linregress), True
        original = stats.linregress.__wrapped__
        namespace.update({n: stats.linregress for n, v in namespace.items() if v is original})
    return is_new


def _subclasses(parent: Any) -> Iterator[Any]:
    for child in parent.__subclasses__():
        yield child
        yield from _subclasses(child)


def _watched_fit(fit: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(fit)
    def watched(self: Any, *args: Any, **named: Any) -> Any:
        rows = (*args, *(named.get(name) for name in ("X", "y")[len(args) :]))[:2]
        # A notebook may change its table afterwards. An ensemble's many inner fits need no copy.
        if not sys._getframe(1).f_globals.get("__name__", "").startswith("sklearn"):
            rows = tuple(map(copy, rows))
        result = fit(self, *args, **named)
        vars(self)[_ROWS] = rows
        return result

    setattr(watched, _ROWS, None)
    return watched


def _watched_line(linregress: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(linregress)
    def watched(x: Any, y: Any = None, *args: Any, **named: Any) -> Any:
        result = linregress(x, y, *args, **named)
        if y is not None:
            vars(result)[_ROWS] = (copy(x), copy(y))
        return result

    # The result lists its attributes as its fields, and the rows are none of them.
    line = type(linregress([0, 1, 2], [0, 1, 3]))
    fields = line._asdict
    line._asdict = lambda self: {n: v for n, v in fields(self).items() if n != _ROWS}
    setattr(watched, _ROWS, None)
    return watched
