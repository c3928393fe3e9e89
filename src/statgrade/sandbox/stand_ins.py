"""In a child, puts a right answer in the place of the student's, in the form that theirs had."""

import inspect
import pickle
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from statgrade.compare.significance import named_parts, parts_of
from statgrade.compare.tables import is_table
from statgrade.inspection.editing import TimeLimit, time_limit
from statgrade.inspection.models import is_model
from statgrade.inspection.plain import from_plain
from statgrade.inspection.significance import Significance, significance_of
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.model_stand_ins import model_like
from statgrade.sandbox.table_stand_ins import table_like

_SEQUENCES = (list, tuple, range, pd.Series, pd.DataFrame, pd.Index, np.ndarray)


def give(names: dict[str, Any], request: wire.Give) -> None:
    theirs = names.get(request.name)
    same = [name for name in request.aliases if name in names and names[name] is theirs]
    names.update(dict.fromkeys((request.name, *same), _stand_in(request, theirs)))


def _stand_in(request: wire.Give, theirs: Any) -> Any:
    right = pickle.loads(request.packed)  # from the grader to the child, so it can be trusted
    if request.inputs is not None:
        return _callable_like(theirs, right, request)
    with suppress(Exception):
        return (model_like if is_model(right) else _in_form_of)(theirs, right)
    return right


def _in_form_of(theirs: Any, right: Any) -> Any:
    """Later code was written for the student's container, with its keys and its spare columns."""
    if is_table(right) and is_table(theirs):
        return table_like(theirs, right)
    if isinstance(right, pd.DataFrame):
        if isinstance(theirs, dict) and right.shape[1] <= 2:
            return dict(table_like(pd.Series(theirs), right))
        return right.to_numpy() if isinstance(theirs, np.ndarray) else right
    if (test := _test_like(theirs, right)) is not None:
        return test
    if isinstance(right, float):
        return np.float64(right)  # it has all the methods of a float, and of numpy's
    if isinstance(right, dict | pd.Series) and isinstance(theirs, dict | pd.Series):
        return dict(right) if isinstance(theirs, dict) else pd.Series(right)
    values = list(right.values() if isinstance(right, dict) else right)
    if type(theirs) in (list, tuple):
        return type(theirs)(values)
    if isinstance(theirs, tuple) or is_dataclass(theirs):  # with named fields
        fields: Any = type(theirs)
        return fields(*values)
    if isinstance(theirs, dict):
        return dict(zip(theirs, values, strict=True))
    if isinstance(theirs, pd.Series):
        return pd.Series(values, theirs.index if len(theirs) == len(values) else None)
    if isinstance(theirs, pd.DataFrame):
        return pd.DataFrame(values, theirs.index, theirs.columns)
    return np.array(values) if isinstance(theirs, np.ndarray) else right


def _test_like(theirs: Any, right: Any) -> Any:
    """If either is a test's result, the right parts where the student's own stood."""
    own = significance_of(theirs)
    if not (
        own or significance_of(right) or (isinstance(theirs, dict) and 1 in named_parts(theirs))
    ):
        return None
    parts = parts_of(significance_of(right) or right)
    if None in parts[:2]:
        return None
    if type(theirs) is type(right) and own:
        return right
    if isinstance(theirs, dict | pd.Series):
        keys = named_parts(theirs)
        if len(keys) < 2:
            keys = dict(enumerate(list(theirs.keys())[:2]))
        result = theirs.copy()
        for place, key in keys.items():
            result[key] = theirs[key] if parts[place] is None else np.float64(parts[place])
        return result
    if not (own or isinstance(theirs, tuple | list)):
        return right
    listed = [*map(np.float64, parts[:2]), *(own or theirs)[2:]]
    if len(listed) > 2 and parts[2] is not None:
        listed[2] = parts[2]
    return Significance.of(listed, {"df": parts[2] or (own and own.df)})


def _callable_like(theirs: Any, reference: Callable[..., Any], request: wire.Give) -> Any:
    """The reference, taking its arguments as the student's own function does."""
    signatures = [inspect.signature(reference)]
    with suppress(TypeError, ValueError):
        signatures.insert(0, inspect.signature(theirs))
    example, count = from_plain(request.inputs), len(signatures[-1].parameters)
    result = None  # of the student's own function, to show the form that later code expects
    with suppress(Exception, TimeLimit), time_limit(1.0):
        result = theirs(*deepcopy(example), *[np.random.default_rng(0)][: count - len(example)])

    def call(*args: Any, **named: Any) -> Any:
        if named or len(args) != count:
            args = _positional(signatures, args, named)
        arguments = [_as_promised(a, like) for a, like in zip(args, example, strict=False)]
        if count > len(example):  # a simulation, which the student may call without a generator
            given = args[len(example) : count]
            own = given and isinstance(given[0], np.random.Generator)
            arguments.append(given[0] if own else np.random.default_rng())
        if [getattr(first, "ndim", 0) for first in (*example[:1], *arguments[:1])] == [1, 2]:
            with suppress(Exception):
                return _for_each_sample(reference, arguments, np.shape(theirs(*args)))
        try:
            value = reference(*arguments)
        except (TypeError, ValueError):  # theirs may take an array where a number was promised
            fixed = {i for i, like in enumerate(example) if not isinstance(like, int | float)}
            return np.vectorize(reference, excluded=fixed)(*arguments)
        is_other = type(result) is not type(value) or isinstance(result, dict) or is_table(result)
        if isinstance(result, (dict, *_SEQUENCES)) and is_other:
            with suppress(Exception):
                return _in_form_of(result, value)
        return value

    return call


def _for_each_sample(
    reference: Callable[..., Any], arguments: list[Any], shape: tuple[int, ...]
) -> Any:
    """The student's function takes many samples at once, and gives results of this shape."""
    table, *rest = arguments
    samples = table if len(table) in shape else table.T
    results = np.array([reference(sample, *rest) for sample in samples])
    return (results if results.shape == shape else results.T).reshape(shape)


def _positional(
    signatures: list[inspect.Signature], args: tuple[Any, ...], named: dict[str, Any]
) -> tuple[Any, ...]:
    for signature in signatures:
        with suppress(TypeError):
            bound = signature.bind(*args, **named)
            bound.apply_defaults()
            return bound.args
    return args


def _as_promised(argument: Any, example: Any) -> Any:
    if isinstance(example, np.ndarray) and isinstance(argument, _SEQUENCES):
        return np.array(argument)
    return argument
