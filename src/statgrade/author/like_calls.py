"""Draws a function's hidden inputs in the likeness of the calls that its notebook makes."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any
from warnings import catch_warnings, simplefilter

import numpy as np
import pandas as pd
from numpy.random import Generator

from statgrade.author.questions import AnyQuestion, parameters, standing_in
from statgrade.author.varied_arguments import Call, Role, has_rows, nudged, take_rows, ties, varied
from statgrade.compare.equality import is_extreme, matches
from statgrade.compare.forms import FormError, numbers
from statgrade.compare.marks import Form
from statgrade.errors import GraderError
from statgrade.inspection.plain import MAX_ITEMS, from_plain, normalise, to_plain
from statgrade.kinds.value import validate_value

_REPETITIONS = re.compile(r"^B$|reps?$|repe|repl|sims?$|simul|iter|boot|perm|resamp|runs|studies")
_AMOUNT = re.compile(r"(^|_)(sd|sigma|std|mean|mu|gap|diff|effect|shift|scale|loc|lam|rate|delta)")
_KEPT_ROWS = 400
_SIZES = (4, 5, 6, 8, 11, 16, 30, 120)  # small ones tell n from n - 1
_SIMULATION_SIZES = (5, 8, 12)
_ATTEMPTS, _CHOOSY = 60, 25
_TRIAL_RUNS = 40


def shortened(call: Call) -> Call:
    """The call with no more rows than it takes to make inputs like it."""

    def cut(argument: Any) -> Any:
        if not has_rows(argument) or len(argument) <= _KEPT_ROWS:
            return argument
        rows = np.random.default_rng(0).choice(len(argument), _KEPT_ROWS, replace=False)
        return take_rows(argument, np.sort(rows))

    return tuple(map(cut, call))


def draw_inputs_like(
    question: AnyQuestion, is_pooled: bool, calls: str, in_order: bool = False
) -> None:
    """Give the question its `inputs`. `calls` is JSON, with the arguments of each call.

    A simulation that `is_pooled` has a row for each draw. It is called less, so it may repeat more.
    There may be more calls than inputs. With `in_order`, the first ones are sure to be used.
    """
    roles = [_role(name, is_pooled) for name in parameters(question.reference)[:-1]]
    if not question.kind.is_random:
        roles = ["plain" for _ in parameters(question.reference)]
    examples: list[Call] = list(map(from_plain, json.loads(calls)))

    def inputs(rng: Generator) -> Iterator[Call]:
        results: list[Any] = []
        first = 0 if in_order else rng.integers(len(examples))
        for number, size in enumerate(_SIMULATION_SIZES if question.kind.is_random else _SIZES):
            turn = np.roll(np.arange(len(examples)), -first - number)
            with standing_in({}), np.errstate(all="ignore"), catch_warnings():
                simplefilter("ignore")
                call = _draw(question, [examples[i] for i in turn], size, roles, results, rng)
            yield call

    vars(inputs)["is_derived"] = True
    question.inputs = inputs


def _role(parameter: str, is_pooled: bool) -> Role:
    if _REPETITIONS.search(parameter) and not is_pooled:
        return "repetitions"
    return "amount" if _AMOUNT.search(parameter) else "count"


def _draw(
    question: AnyQuestion,
    examples: list[Call],
    size: int,
    roles: list[Role],
    results: list[Any],
    rng: Generator,
) -> Call:
    """Arguments on which the reference has a clear result and, if possible, a new one."""
    fallback, problem = None, ""
    for attempt in range(_ATTEMPTS):
        example = examples[attempt // 10 % len(examples)]
        rows = round(size * 1.15 ** max(0, attempt - 3))
        call = varied(example, examples, rows, roles, attempt < 40, rng)
        try:
            result = _result(question, call, example, rng)
        except Exception as error:
            problem = str(error) if isinstance(error, FormError) else repr(error)
            continue
        frailties = (_is_near_a_step, _is_singular)
        if attempt < _CHOOSY and any(has(question, call, result) for has in frailties):
            continue
        fallback = fallback or call
        is_an_answer = to_plain(call) in map(to_plain, examples)
        if not (is_an_answer or _is_dull(result, results, question.kind.is_random)):
            results.append(to_plain(result))
            return call
        if attempt >= _CHOOSY or (is_an_answer and attempt > 2):
            break
    if fallback is None:
        raise GraderError(
            f"`{question.name}` fails on arguments like those of the notebook's calls ({problem}). "
            f'Give small, typical ones: `check("{question.name}", examples=[(...), (...)])`'
        )
    return fallback


def _result(question: AnyQuestion, call: Call, example: Call, rng: Generator) -> Any:
    """Raises if it is undefined, or hangs on the last digits of the arguments."""
    reference = question.reference
    if question.kind.is_random:
        own = np.random.default_rng(rng.integers(2**32))
        draws = np.array([reference(*deepcopy(call), own) for _ in range(_TRIAL_RUNS)], float)
        if not np.isfinite(draws).all():
            raise FormError("NaN or infinity at some draws")
        return draws
    result = normalise(reference(*deepcopy(call)))
    validate_value(result)
    if _has_gaps(result) and not _has_gaps(reference(*deepcopy(example))):
        raise FormError("missing values, as for a group that is too small")
    with suppress(FormError):
        if np.isinf(numbers(result)).any():
            raise OverflowError
    if getattr(result, "size", 0) > MAX_ITEMS // len(_SIZES):  # all the cases are stored together
        raise FormError("a result that is too large to store")
    is_tied = bool(ties(call)) and not ties(example)
    if is_tied or not matches(
        normalise(reference(*nudged(call, 1e-10))), result, Form(), figures=0
    ):
        raise FormError("a result on which fair methods would disagree")
    return result


def _is_near_a_step(question: AnyQuestion, call: Call, result: Any) -> bool:
    """Whether a whole result would change with a constant that is rounded, as 1.96 is."""
    if not isinstance(result, int):
        return False
    moved = (nudged(call, share) for share in (3e-4, -3e-4))
    return any(question.reference(*arguments) != result for arguments in moved)


def _is_singular(question: AnyQuestion, call: Call, result: Any) -> bool:
    """Whether the result leaps once tied values are parted, as a fit to collinear columns does."""
    rng = np.random.default_rng(0)

    def part(value: Any) -> Any:
        is_floats = isinstance(value, np.ndarray) and value.dtype.kind == "f" and (value % 1).any()
        return value * (1 + 1e-7 * rng.random(value.shape)) if is_floats else deepcopy(value)

    with suppress(Exception):  # the function may need its ties, or give no numbers
        if not question.kind.is_random:
            parted = numbers(normalise(question.reference(*map(part, call))))
            return bool(np.abs(parted).max() > 1000 * (1 + np.abs(numbers(result)).max()))
    return False


def _has_gaps(result: Any) -> bool:
    return isinstance(result, pd.Series | pd.DataFrame) and bool(result.isna().to_numpy().any())


def _is_dull(result: Any, earlier: list[Any], is_random: bool) -> bool:
    """Whether many wrong functions would give it too."""
    if is_random:
        return bool(np.mean(result == result.flat[0]) > 0.6 and len(np.unique(result)) != 2)
    if isinstance(result, bool | str):
        return to_plain(result) in earlier[-1:]
    is_tiny = isinstance(result, float) and min(abs(result), abs(1 - result)) < 1e-9
    return is_tiny or to_plain(result) in earlier or is_extreme(result)
