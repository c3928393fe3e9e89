"""Tells what sort of thing a solved notebook has given as an answer."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from numbers import Number
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from statgrade.compare.draws import table_of
from statgrade.compare.equality import matches
from statgrade.compare.forms import FormError, describe_shape, numbers
from statgrade.compare.marks import Form
from statgrade.derive.facts import Checked, Sort
from statgrade.inspection.distributions import distribution_of
from statgrade.inspection.drawings import figure_of
from statgrade.inspection.models import is_model
from statgrade.inspection.plain import Other, normalise
from statgrade.inspection.significance import significance_of

_DATA = (Number, str, date, PurePath, range, np.generic, np.ndarray)
_STRICTER = {"ordered": Form(ordered=True), "dtypes": Form(dtypes=True), "index": Form(index=True)}
_PANDAS = (pd.Series, pd.DataFrame, pd.Index, pd.Categorical)


def is_data(value: Any) -> bool:
    """Whether it can be computed once, and a copy handed to each reference."""
    if isinstance(value, list | tuple | set | dict):
        entries = value.values() if isinstance(value, dict) else value
        return all(entry is None or is_data(entry) for entry in entries)
    if isinstance(value, np.ndarray) and value.dtype == object and value.size:
        return value.flat[0] is None or is_data(value.flat[0])  # not a grid of axes
    return isinstance(value, (*_DATA, *_PANDAS))


def figure_in(value: Any) -> Any:
    return None if value is None or is_data(value) else figure_of(value)


def describe(name: str, value: Any, at: int, options: dict[str, Any]) -> Checked:
    sort, what = _sort(value)
    checked = Checked(
        name, at, options, sort, "a test's result" if significance_of(value) else what
    )
    if sort in ("numbers", "table"):
        with suppress(FormError):
            checked.length = len(table_of(normalise(value)))
    with suppress(FormError):
        entries = numbers(normalise(value)) if checked.sort == "numbers" else numbers(np.nan)
        checked.is_share = bool(np.all((entries >= 0) & (entries <= 1)) and np.any(entries % 1))
        checked.is_interval = entries.shape == (2,) and bool(entries[0] < entries[1])
    return checked


def what_sets_apart(value: Any, others: Iterable[Any]) -> list[str]:
    """If a table differs from another only in its order, types or labels, that is the question."""
    if not isinstance(value, pd.DataFrame):
        return []
    tables = (t for t in others if isinstance(t, pd.DataFrame) and len(t) == len(value))
    right = normalise(value)
    for other in (normalise(table) for table in tables if not table.equals(value)):
        if matches(other, right, Form()):
            for option, form in _STRICTER.items():
                if not matches(other, right, form):
                    return [option]
    return []


def _sort(value: Any) -> tuple[Sort, str]:
    if value is None or value is ...:
        return "absent", str(value)
    if is_model(value):
        return "model", "a fitted model"
    if distribution_of(value):
        return "other", "a distribution"
    if isinstance(value, str) or getattr(value, "free_symbols", None):
        return "text", "text"
    if isinstance(value, pd.DataFrame):
        return "table", f"a table of {len(value):,} rows and {value.shape[1]} columns"
    if isinstance(value, bool | np.bool_):
        return "numbers", "true or false"
    if callable(value):
        return "function", "a function"
    plain = normalise(value)
    with suppress(FormError):
        return "numbers", describe_shape(numbers(plain).shape)
    return "other", plain.what if isinstance(plain, Other) else f"a {type(value).__name__}"
