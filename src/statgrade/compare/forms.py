"""Brings an answer into the reference's form, or says what stands in the way."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from statgrade.compare.show import count, show
from statgrade.compare.significance import PARTS, as_made, parts_of
from statgrade.inspection.distributions import LEVELS, FrozenDistribution
from statgrade.inspection.plain import Other
from statgrade.inspection.significance import Significance

Floats = NDArray[np.float64]


class FormError(Exception):
    """The message completes "`name` is ..." or "`name` returned ..."."""


def is_blank(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(item is ... for item in value)
    return value is ...


def numbers(value: Any) -> Floats:
    """Any arrangement of numbers as a float array."""
    if isinstance(value, int | float | np.number):
        return np.array(value, float)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, pd.Series | pd.DataFrame):
        if len(value) > 1000:
            numbers(value.iloc[:1])  # a table with text or dates is refused before it is copied
        value = value.to_numpy()
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "biuf":
            return value.astype(float)
        value = value.tolist() if value.dtype == object else Other("an array of dates or text")
    if isinstance(value, list | tuple):
        if all(isinstance(item, int | float) for item in value):
            return np.array(value, float)
        parts = [np.squeeze(numbers(item)) for item in value]
        if len({part.shape for part in parts}) > 1:
            raise FormError("a collection of parts that differ in length")
        return np.array(parts, float)
    if isinstance(value, int | float):  # out of a 0-d object array
        return np.array(value, float)
    if isinstance(value, str):
        raise FormError(f"text, {show(value)}, where a number is wanted")
    if isinstance(value, frozenset):
        raise FormError("a set, which has no order. Use a list")
    raise FormError(f"{show(value)}, where a number is wanted")


def has_parts(expected: Any) -> bool:
    """Whether a reference is a tuple of unlike things, such as a vector and a matrix."""
    return (
        type(expected) is not Significance
        and isinstance(expected, tuple | list)
        and not all(isinstance(item, int | float) for item in expected)
    )


def has_named_parts(expected: Any) -> bool:
    return isinstance(expected, dict) and has_parts(list(expected.values()))


def is_text(expected: Any) -> bool:
    return isinstance(expected, str | bool)


def conform(found: Any, expected: Any) -> Any:
    """`found` with the type, shape and label order of `expected`."""
    if is_text(expected):
        return _conform_word(found, expected)
    if isinstance(expected, FrozenDistribution):
        if not isinstance(found, FrozenDistribution):
            raise FormError(f"{show(found)}, where a scipy.stats distribution is wanted")
        return found
    if isinstance(expected, Significance):
        return _conform_test(found, expected)
    if has_named_parts(expected):
        return {
            key: conform(*pair) for key, pair in zip(expected, split(found, expected), strict=True)
        }
    if isinstance(expected, dict):
        return conform(found, pd.Series(expected)).to_dict()
    if has_parts(expected):
        return tuple(conform(*pair) for pair in split(found, expected))
    if isinstance(expected, pd.Series | pd.DataFrame):
        values = _shaped(numbers(_by_label(found, expected)), expected.shape)
        if isinstance(expected, pd.Series):
            return pd.Series(values, expected.index, name=expected.name)
        return pd.DataFrame(values, expected.index, expected.columns)
    if isinstance(found, bool):
        raise FormError(f"{found}, where a number is wanted")
    shape = np.shape(expected)
    values = _in_label_order(found, _shaped(numbers(found), shape), expected)
    if isinstance(expected, np.ndarray) and shape:
        return values
    return tuple(values.tolist()) if shape else float(values)


def conform_loosely(found: Any, expected: Any) -> Any:
    """Like `conform`, but it keeps an array of the wrong length, which later steps can use."""
    try:
        same = conform(found, expected)
        return as_made(same, expected) if isinstance(expected, Significance) else same
    except FormError:
        if not isinstance(expected, np.ndarray) or expected.ndim != 1:
            raise
        values = np.squeeze(numbers(found))
        if values.ndim != 1 or len(values) < 2:
            raise
        return values


def _conform_word(found: Any, expected: str | bool) -> str | bool:
    if isinstance(found, np.ndarray | pd.Series) and found.size == 1:
        found = found.item()
    elif isinstance(found, list | tuple) and len(found) == 1:
        found = found[0]
    if isinstance(expected, bool) and isinstance(found, int | float) and found in (0, 1):
        return bool(found)
    if isinstance(expected, str) and isinstance(found, str):
        return found
    wanted = "True or False" if isinstance(expected, bool) else "text in quotes"
    raise FormError(f"{show(found)}, where {wanted} is wanted")


def _conform_test(found: Any, expected: Significance) -> Significance:
    """With the reference's order of the groups, and its degrees of freedom if none are given."""
    statistic, p, df = parts_of(found)
    if statistic is None or p is None:
        raise FormError(f"{show(found)}, where a {PARTS[0]} and a {PARTS[1]} are wanted")
    if df is None and expected.needs_df:
        raise FormError(f"{show(found)}, which lacks the {PARTS[2]}")
    right, other = expected.statistic, expected.swapped
    if other is not None and abs(statistic - other) < abs(statistic - right):
        if other == -right and abs(statistic - other) < abs(other) / 2:
            statistic = -statistic
        elif abs(statistic - other) <= (0 if other % 0.5 == 0 else 0.005 * other):
            statistic = right
    return Significance((statistic, p, expected.df if df is None else df)[: len(expected)])


def split(found: Any, expected: Any) -> list[tuple[Any, Any]]:
    """For a reference with parts, the answer's part beside each."""
    if isinstance(expected, dict):
        found, expected = _by_label(found, pd.Series(0, list(expected))), list(expected.values())
    if isinstance(found, dict):
        found = list(found.values())
    if isinstance(found, pd.Series | pd.DataFrame | np.ndarray):
        found = np.asarray(found).tolist()
    if not isinstance(found, list | tuple) or len(found) != len(expected):
        raise FormError(f"{show(found)}, where {count(len(expected), 'thing')} are wanted")
    return list(zip(found, expected, strict=True))


def describe_shape(shape: tuple[int, ...]) -> str:
    sizes = [n for n in shape if n != 1]
    if len(sizes) > 1:
        return f"a {' by '.join(map(str, sizes))} array"
    return count(sizes[0], "number") if sizes else "a single number"


def _shaped(values: Floats, shape: tuple[int, ...]) -> Floats:
    if [n for n in values.shape if n != 1] != [n for n in shape if n != 1]:
        fault = f"{describe_shape(values.shape)}, but should be {describe_shape(shape)}"
        is_turned = values.ndim == 2 and values.shape[::-1] == shape
        raise FormError(
            f"{fault}, with rows and columns the other way round" if is_turned else fault
        )
    return values.reshape(shape)


def _in_label_order(found: Any, values: Floats, expected: Any) -> Floats:
    """A Series or dict keyed by number (as from value_counts) may be meant in key order."""
    if not isinstance(found, pd.Series | dict) or values.ndim != 1 or len(found) != len(values):
        return values
    keys = list(found.keys())
    if not all(isinstance(key, int | float | np.number) for key in keys):
        return values
    ordered = values[np.argsort(keys)]
    with np.errstate(all="ignore"):
        closer = np.abs(ordered - expected).sum() < np.abs(values - expected).sum()
    return ordered if closer else values


def _label(label: Any) -> str:
    return show(label).strip("'").strip().casefold()


def _positions(found: Any, expected: Any, extra: bool = False) -> list[int] | None:
    places = {_label(label): i for i, label in enumerate(found)}
    wanted = [_label(label) for label in expected]
    if len(places) != len(found) or not places.keys() >= set(wanted):
        return None
    if len(places) > len(wanted) and not extra:
        return None
    return [places[label] for label in wanted]


def _by_label(found: Any, expected: "pd.Series[Any] | pd.DataFrame") -> Any:
    """Reorder by labels where they are the expected ones. Other labels are read by position."""
    if isinstance(found, pd.DataFrame) and isinstance(expected, pd.Series):
        found = found.squeeze()
    if isinstance(found, dict | pd.Series):
        values = list(found.values()) if isinstance(found, dict) else found.tolist()
        order = _positions(list(found.keys()), expected.index)
        return values if order is None else [values[i] for i in order]
    if not isinstance(found, pd.DataFrame) or not isinstance(expected, pd.DataFrame):
        return found
    if _positions(found.index, expected.index) is None and _positions(
        found.columns, expected.index
    ):
        found = found.T
    rows = _positions(found.index, expected.index)
    columns = _positions(found.columns, expected.columns, extra=True)  # scratch columns do no harm
    return found.iloc[rows or slice(None), columns or slice(None)]


def skeleton(expected: Any) -> Any:
    """A value of the same form that says nothing else about the reference."""
    if is_text(expected):
        return type(expected)()
    if isinstance(expected, FrozenDistribution):
        return FrozenDistribution((0.0,) * (len(LEVELS) + 2))
    if isinstance(expected, Significance):
        return Significance.of((0.0, 0.0), {"needs_df": expected.needs_df})
    if isinstance(expected, pd.Series | pd.DataFrame):
        return pd.DataFrame()  # even its number of rows may be what the question is about
    if has_named_parts(expected):
        return {key: skeleton(part) for key, part in expected.items()}
    if has_parts(expected):
        return tuple(skeleton(part) for part in expected)
    return np.zeros(numbers(expected).shape) if np.ndim(numbers(expected)) else 0.0
