"""Short, readable text for values and calls."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from statgrade.inspection.distributions import FrozenDistribution
from statgrade.inspection.plain import STATISTICS, Other
from statgrade.inspection.significance import Significance

_SHOWN = 8
_BRACKETS: dict[type, str] = {tuple: "()", Significance: "()", dict: "{}", frozenset: "{}"}


def show(value: Any, digits: int = 6, depth: int = 0) -> str:
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if value is ...:
        return "..."
    if isinstance(value, Other):
        return value.what
    if callable(value) and value in STATISTICS.values():
        return f"np.{value.__name__}"
    if isinstance(value, FrozenDistribution):
        *_, mean, sd = value.summary
        family = f" ({value.family})" if value.family else ""
        return f"a distribution{family} with mean {mean:.4g} and sd {sd:.4g}"
    if isinstance(value, float):
        text = f"{value:.{digits}g}"
        return f"{value:.0f}" if "e+" in text and abs(value) < 1e15 else text
    if isinstance(value, str):
        return repr(value if len(value) <= 60 else value[:57] + "...")
    is_labelled = isinstance(value, pd.Series) and value.index.dtype in (object, "str")
    if is_labelled and depth == 0 and 0 < len(value) <= _SHOWN:
        value = dict(zip(map(_as_key, value.index), value, strict=True))
    if isinstance(value, pd.DataFrame):
        if depth == 0 and 0 < value.size <= 24 and value.shape[1] <= _SHOWN:
            columns = (f"{show(name)}: {show(column, digits, 1)}" for name, column in value.items())
            return f"DataFrame({{{', '.join(columns)}}})"
        return f"a table of {count(value.shape[0], 'row')} and {count(value.shape[1], 'column')}"
    if not isinstance(value, list | tuple | frozenset | dict | np.ndarray | pd.Series):
        return str(value)[:60]
    if depth > 1:
        return "[...]"
    return _show_items(value, digits, depth + 1)


def _as_key(label: Any) -> Any:
    return label if isinstance(label, str | int | float) else Other(show(label))


def _show_items(value: Any, digits: int, depth: int) -> str:
    items = sorted(value, key=repr) if isinstance(value, frozenset) else value
    limit = _SHOWN if len(items) <= _SHOWN else 4
    if isinstance(items, dict):
        pairs = zip(range(limit), items.items(), strict=False)
        parts = [f"{show(k, digits, depth)}: {show(v, digits, depth)}" for _, (k, v) in pairs]
    else:
        parts = [show(item, digits, depth) for _, item in zip(range(limit), items, strict=False)]
    if len(items) > limit:
        parts.append(f"... {len(items):,} in all")
    return ", ".join(parts).join(_BRACKETS.get(type(value), "[]"))


def quoted(text: Any) -> str:
    """At greater length than `show`, for text that a person may have to mark."""
    return repr(text if len(str(text)) <= 300 else text[:297] + "...")


def show_call(name: str, arguments: Sequence[Any], simulation: bool = False) -> str:
    parts = [show(argument, 10) for argument in arguments] + (["rng"] if simulation else [])
    return f"`{name}({', '.join(parts)})`"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def signature(values: Sequence[Any]) -> str:
    """A short tag that is equal for equal outputs, to group students who made one mistake."""
    return hashlib.sha256("|".join(show(v, 4) for v in values).encode()).hexdigest()[:12]
