"""Brings an answer into the form of an example, whose size and contents it need not share."""

from math import isfinite
from typing import Any

import numpy as np
import pandas as pd

from statgrade.compare.forms import FormError, conform, describe_shape, numbers
from statgrade.compare.show import count, show
from statgrade.inspection.distributions import FrozenDistribution
from statgrade.inspection.plain import Other

Pattern = list[Any]  # JSON: the name of a form, and then the patterns of its parts
_SIMPLE: dict[type, str] = {
    bool: "truth",
    int: "whole",
    str: "text",
    FrozenDistribution: "distribution",
    pd.DataFrame: "table",
    pd.Series: "series",
    dict: "dict",
}


def pattern_of(example: Any) -> Pattern:
    """The form of an example, with none of its values, labels or lengths but a tuple's."""
    if isinstance(example, np.ndarray) and example.ndim == 0:
        example = example.item()
    if isinstance(example, Other) or example is None:
        raise FormError(f"{show(example)}, which is not data that a test can be given")
    if isinstance(example, float):
        return ["number" if isfinite(example) else "any number"]
    if isinstance(example, tuple):
        return ["tuple", *map(pattern_of, example)]
    if isinstance(example, np.ndarray):
        return ["array", example.ndim, _entries(example.ravel().tolist())]
    if isinstance(example, list | frozenset):
        return ["list" if isinstance(example, list) else "set", 1, _entries(list(example))]
    return [next((name for kind, name in _SIMPLE.items() if isinstance(example, kind)), "any")]


def _entries(items: list[Any]) -> str:
    kinds = {pattern_of(item)[0] for item in items if item is not None}
    if kinds == {"whole", "number"}:
        return "number"
    return str(*kinds) if kinds in ({"whole"}, {"number"}, {"text"}, {"truth"}) else "any"


def in_form(found: Any, pattern: Pattern) -> Any:
    """`found` in the types that the pattern names. Raises FormError if it cannot be."""
    form, *parts = pattern
    if isinstance(found, Other):
        raise FormError(found.what)
    if form in ("truth", "text"):
        return conform(found, False if form == "truth" else "")
    if form in ("whole", "number", "any number"):
        return _number(conform(found, 0.0), form)
    if form == "tuple":
        items = list(found.values()) if isinstance(found, dict) else _items(found)
        if len(items) != len(parts):
            raise FormError(f"{show(found)}, where {count(len(parts), 'thing')} are wanted")
        return tuple(map(in_form, items, parts))
    if form in ("array", "list", "set"):
        return _collection(found, form, *parts)
    if form == "series" and isinstance(found, pd.DataFrame) and found.shape[1] == 1:
        return found.iloc[:, 0]
    if form == "dict" and isinstance(found, pd.Series):
        return found.to_dict()
    return _container(found, form)


def _number(value: float, form: str) -> float:
    if form != "any number" and not isfinite(value):
        raise FormError(f"{show(value)}, where a finite number is wanted")
    if form == "whole" and not _is_whole(value):
        raise FormError(f"{show(value, 10)}, where a whole number is wanted")
    return round(value) if form == "whole" else value


def _is_whole(values: Any) -> bool:
    return bool(np.all(np.abs(values - np.round(values)) <= 1e-9))


def _items(found: Any) -> list[Any]:
    if isinstance(found, pd.DataFrame):
        found = np.squeeze(found.to_numpy())
    if isinstance(found, frozenset):
        return sorted(found, key=repr)
    if isinstance(found, list | tuple):
        return list(found)
    if isinstance(found, np.ndarray | pd.Series) and found.ndim:
        return list(found.tolist())
    raise FormError(f"{show(found)}, where a list of values is wanted")


def _collection(found: Any, form: str, dimensions: int, entries: str) -> Any:
    items = [found] if entries == "text" and isinstance(found, str) else _items(found)
    if entries in ("whole", "number"):
        values = numbers(items)
        if not values.size:
            raise FormError("empty")
        if values.ndim > dimensions:
            values = np.atleast_1d(np.squeeze(values))
        if values.ndim != dimensions:
            wanted = "a list of numbers" if dimensions == 1 else f"{dimensions} dimensions"
            raise FormError(f"{describe_shape(values.shape)}, but should be {wanted}")
        if not np.isfinite(values).all():
            raise FormError(f"{show(found)}, which holds NaN or infinity")
        # A data set may hold fractions though the example does not, so they are left to the test.
        is_whole = entries == "whole" and _is_whole(values) and np.abs(values).max() < 2**62
        items = (values.round().astype(int) if is_whole else values).tolist()
    elif dimensions == 1:
        items = [in_form(item, [entries]) for item in items]
    try:
        return np.array(items) if form == "array" else set(items) if form == "set" else items
    except (TypeError, ValueError):
        raise FormError(f"{show(found)}, whose entries are not all alike") from None


def _container(found: Any, form: str) -> Any:
    kind = next((kind for kind, name in _SIMPLE.items() if name == form), object)
    if isinstance(found, kind):
        return found
    convertible = {"series": (dict, list, tuple, np.ndarray), "table": (dict, list, np.ndarray)}
    if isinstance(found, convertible.get(form, ())):
        try:
            return kind(found)
        except (TypeError, ValueError):
            pass
    raise FormError(f"{show(found)}, where a {form.replace('series', 'Series')} is wanted")


def _labels(value: Any) -> list[str]:
    is_labelled = isinstance(value, dict | pd.Series | pd.DataFrame)
    return [key for key in value.keys() if isinstance(key, str)] if is_labelled else []  # noqa: SIM118


def with_labels_of(example: Any, value: Any) -> Any:
    """`value`, with its keys or columns spelt in the example's case."""
    spelt = {label.strip().casefold(): label for label in _labels(example)}
    own = _labels(value)
    new = {old: spelt.get(old.strip().casefold(), old) for old in own}
    if not own or len(set(new.values())) < len(own):
        return value
    if isinstance(value, dict):
        return {new.get(key, key): item for key, item in value.items()}
    return value.rename(columns=new) if isinstance(value, pd.DataFrame) else value.rename(index=new)


def misfit(example: Any, value: Any, error: BaseException) -> str:
    """If a test's error comes from a label or a length that `value` lacks, what to tell."""
    if isinstance(error, KeyError | AttributeError):
        for label in _labels(example):
            if label not in _labels(value) and repr(label) in str(error):
                part = "column" if isinstance(value, pd.DataFrame) else "entry"
                return f"has no {part} called {show(label)}"
    about_size = any(word in str(error) for word in ("unpack", "shape", "length"))
    is_sized = isinstance(example, list | np.ndarray | pd.Series)
    if is_sized and (isinstance(error, IndexError) or about_size):
        found, wanted = (x.shape if hasattr(x, "shape") else (len(x),) for x in (value, example))
        if found != wanted:
            return f"is {describe_shape(found)}, but should be {describe_shape(wanted)}"
    return ""
