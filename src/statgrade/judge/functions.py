"""Judges a function by what it returns on a set of inputs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from statgrade.answers.source import ABSENT, Answers, Arguments, Definition, Outcome
from statgrade.judge.compare import MIN_FIGURES, agreeing, degenerate, impossible, matches
from statgrade.judge.forms import FormError, conform, conform_loosely, has_parts, is_blank, numbers
from statgrade.judge.marks import Form, Mark, Trial, Way, mark_for
from statgrade.judge.scales import layout_of
from statgrade.judge.show import count, show, show_call, signature
from statgrade.judge.slips import find_slip, pattern

THEIR_CODE = object()  # as `Mark.own`: carry by calling the student's own function
_SMELLS = {
    "early return": "Its `return` is inside the loop, so only the first pass runs. Unindent it.",
    "is True": "`is True` fails for numpy's booleans. Test the value itself, as in `if result:`.",
    "caret": "In Python, `^` is not a power. Use `**`.",
}


def not_a_function(name: str, answers: Answers) -> Mark:
    found = answers.read(name)
    if found is ... or (type(found) is type(ABSENT) and found == ABSENT):
        return Mark("missing", f"`{name}` has not been answered.")
    return Mark("wrong", f"`{name}` is {show(found)}, not a function. Was the name used again?")


def no_result(name: str, outcomes: Sequence[Outcome]) -> Mark | None:
    """The mark for a function that runs but hands nothing back."""
    if any(outcome.error for outcome in outcomes):
        return None
    if all(is_blank(outcome.value) for outcome in outcomes):
        return Mark("missing", f"`{name}` has not been answered.")
    if any(outcome.value is not None for outcome in outcomes):
        return None
    if outcomes[0].printed:
        message = f"`{name}` prints its result but does not return it. End it with `return`."
        return Mark("mistake", message, mistake="printed_not_returned")
    return Mark("missing", f"`{name}` returns nothing. Is it unfinished, or is `return` missing?")


def about_code(name: str, definition: Definition) -> str:
    """What in the code itself may explain a wrong result, such as a global read for an argument."""
    if definition.smell in _SMELLS:
        return _SMELLS[definition.smell]
    unused = [f"`{parameter}`" for parameter in definition.unused if parameter != "rng"]
    reads = ", ".join(f"`{variable}`" for variable in definition.reads[:3])
    if unused and reads:
        return f"`{name}` reads {reads} from the notebook and never uses its argument {unused[0]}."
    if unused:
        return f"`{name}` never uses its argument {unused[0]}."
    if reads:
        return f"`{name}` reads {reads} from the notebook; should it use only its arguments?"
    return ""


def judge_function(
    name: str, answers: Answers, trial: Trial, examples: Callable[[], Trial], form: Form
) -> Mark:
    """Score on `trial`. Only inputs from `examples` are ever shown."""
    definition = answers.definition(name)
    if definition is None:
        return not_a_function(name, answers)
    ways = iter(trial.ways)
    fair = [next(ways)]
    outcomes = _attempt(name, answers, trial, fair[0], form)
    right = f"Right on all {count(len(outcomes), 'input')}."
    if _all_match(outcomes, fair[0], Form(form.meaning), rounding=False):
        return Mark("correct", right, 1.0)
    if _all_match(outcomes, fair[0], form):  # it rounds, and so will whatever is built on it
        return Mark("correct", right, 1.0, own=THEIR_CODE)
    if mark := no_result(name, outcomes):
        return mark
    values = [outcome.value for outcome in outcomes]
    matched = None
    raised = any(outcome.error for outcome in outcomes)
    if not raised:
        for way in ways:
            if _all_match(outcomes, way, form):
                matched = way
                break
            if not way.mistake:
                fair.append(way)
        else:
            matched = next(filter(None, (find_slip(values, w.expected, form) for w in fair)), None)
    if matched and not matched.mistake:
        mark = mark_for(matched, "", right)
    elif matched:
        mark = mark_for(matched, _failing_example(name, answers, examples(), form)[0], "")
    else:
        seen, regularity = _failing_example(name, answers, examples(), form)
        if not seen:
            failure = "raises an error" if raised else "is wrong"
            seen = f"`{name}` passes the public examples, but {failure} on other inputs like them."
        advice = about_code(name, definition) or regularity
        mark = Mark("error" if raised else "wrong", f"{seen} {advice}".strip())
    mark.found = "" if raised else signature(values)
    if matched and not matched.mistake:
        mark.own = matched.code or THEIR_CODE
    elif _can_carry(outcomes, fair[0].expected):
        mark.own = (matched and matched.code) or THEIR_CODE
    return mark


def _all_match(outcomes: Sequence[Outcome], way: Way, form: Form, rounding: bool = True) -> bool:
    pairs, figures = zip(outcomes, way.expected, strict=True), MIN_FIGURES * rounding
    return all(not o.error and matches(o.value, expected, form, figures) for o, expected in pairs)


def _attempt(name: str, answers: Answers, trial: Trial, right: Way, form: Form) -> list[Outcome]:
    """Call the function. One that is promised a list may treat it as an array instead."""
    outcomes = answers.call(name, trial.inputs, trial.seed, 0, trial.secret)
    has_list = any(isinstance(a, list) for arguments in trial.inputs for a in arguments)
    if not has_list or _all_match(outcomes, right, form):
        return outcomes
    arrays = [tuple(np.array(a) if isinstance(a, list) else a for a in x) for x in trial.inputs]
    again = answers.call(name, arrays, trial.seed, 0, trial.secret)
    fewer_errors = sum(bool(o.error) for o in again) < sum(bool(o.error) for o in outcomes)
    return again if fewer_errors or _all_match(again, right, form) else outcomes


def _can_carry(outcomes: Sequence[Outcome], expected: Sequence[Any]) -> bool:
    """Not from a function that fails, ignores its inputs, or collapses to zero."""
    try:
        values = [
            conform_loosely(o.value, right) for o, right in zip(outcomes, expected, strict=True)
        ]
    except FormError:
        return False
    varies = len({show(value, 12) for value in values}) > 1
    return varies and not all(map(degenerate, values, expected))


def _size(arguments: Arguments) -> int:
    return sum(np.size(argument) for argument in arguments)


def _first_difference(found: Any, expected: Any, form: Form) -> str:
    """For a result that is too large to show whole."""
    if has_parts(expected) or not np.ndim(expected):
        return "returned a result that differs from the right one in its details"
    mine, right = numbers(conform(found, expected)), numbers(expected)
    with np.errstate(all="ignore"):
        good = agreeing(mine, right, layout_of(expected, form), form)
    at = tuple(map(int, np.unravel_index(np.argmin(good), right.shape)))
    place = f"position {', '.join(map(str, at))}"
    if isinstance(expected, pd.DataFrame):
        place = f"row {show(expected.index[at[0]])}, column {show(expected.columns[at[1]])}"
    return f"returned {show(mine[at])} at {place}, but should give {show(right[at])}"


def _failing_example(name: str, answers: Answers, trial: Trial, form: Form) -> tuple[str, str]:
    """A sentence about the smallest example that fails, and one about all of them."""
    right = next(iter(trial.ways))
    outcomes = _attempt(name, answers, trial, right, form)
    cases = sorted(
        zip(trial.inputs, outcomes, right.expected, strict=True), key=lambda c: _size(c[0])
    )
    for arguments, outcome, expected in cases:
        call = show_call(name, arguments)
        if outcome.error:
            return f"{call} failed: {outcome.error}.", ""
        if matches(outcome.value, expected, form):
            continue
        try:
            reason = impossible(conform(outcome.value, expected), form)
        except FormError as error:
            return f"{call} returned {error}.", ""
        found, wanted = show(outcome.value), show(expected)
        if isinstance(expected, pd.DataFrame) or found == wanted:
            return f"{call} {_first_difference(outcome.value, expected, form)}.", reason
        regularity = reason or pattern([o.value for o in outcomes], right.expected, form)
        return f"{call} returned {found}, but should give {wanted}.", regularity
    return "", ""
