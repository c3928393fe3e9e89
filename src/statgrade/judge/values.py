"""Judges a value: a number, an array, a table or a distribution."""

from collections.abc import Iterable
from typing import Any

from statgrade.answers.source import ABSENT
from statgrade.judge.compare import degenerate, impossible, matches
from statgrade.judge.forms import FormError, conform, conform_loosely, is_blank, numbers
from statgrade.judge.marks import Form, Mark, Way, mark_for
from statgrade.judge.show import show
from statgrade.judge.slips import find_slip


def unanswered(name: str, found: Any) -> Mark | None:
    if found is None:
        return Mark("missing", f"`{name}` is None. Does it come from a function with no `return`?")
    if is_blank(found) or (type(found) is type(ABSENT) and found == ABSENT):
        return Mark("missing", f"`{name}` has not been answered.")
    return None


def check_form(name: str, found: Any, shape: Any, form: Form) -> Mark | None:
    """What is wrong with a value that can be told without knowing the answer."""
    if mark := unanswered(name, found):
        return mark
    try:
        reason = impossible(conform(found, shape), form)
    except FormError as error:
        return Mark("wrong", f"`{name}` is {error}.")
    return Mark("wrong", f"`{name}` is {show(found)}. {reason}") if reason else None


def judge_value(name: str, found: Any, ways: Iterable[Way], form: Form) -> Mark:
    if mark := unanswered(name, found):
        return mark
    seen = f"`{name}` is {show(found)}."
    if isinstance(found, list | tuple) and len(found) > 1000:  # convert it once, not once per way
        try:
            found = numbers(found)
        except FormError as error:
            return Mark("wrong", f"`{name}` holds {error}.")
    fair: list[Way] = []
    for way in ways:
        if matches(found, way.expected, form):
            mark = mark_for(way, seen, seen)
            break
        if not way.mistake and (not fair or way.carried_from != fair[-1].carried_from):
            fair.append(way)
    else:
        mark = _diagnose(name, found, fair, form, seen)
    right = fair[0].expected if fair else way.expected
    if mark.verdict != "wrong" or not check_form(name, found, right, form):
        mark.found = show(found, 4)
    mark.own = _own(found, right, mark, form)
    return mark


def _diagnose(name: str, found: Any, fair: list[Way], form: Form, seen: str) -> Mark:
    for way in fair:
        if slip := find_slip([found], [way.expected], form):
            return mark_for(slip, seen, "")
    if mark := check_form(name, found, fair[0].expected, form):
        return mark
    if form.meaning == "probability" and _wrongly_certain(found, fair[0].expected, form):
        advice = (
            "That says that the event happens always or never. If you count it with a condition, "
            "check its limits, and `and` against `or`."
        )
        return Mark("wrong", f"{seen} {advice}")
    nearly = Form("number" if form.meaning == "interval" else form.meaning, tolerance=0.01)
    if matches(found, fair[0].expected, nearly):
        advice = "That is close, but not the answer rounded. Did you round or cut off a step early?"
        return Mark("wrong", f"{seen} {advice}")
    return Mark("wrong", f"{seen} That is not the quantity that the question asks for.")


def _wrongly_certain(found: Any, expected: Any, form: Form) -> bool:
    """Whether it is 0 or 1, and too far from the answer for lost digits to be the reason."""
    moderate = isinstance(expected, float) and 0.001 < expected < 0.999
    return moderate and any(matches(found, end, form) for end in (0.0, 1.0))


def _own(found: Any, expected: Any, mark: Mark, form: Form) -> Any:
    """The value, if later answers can fairly be carried from it."""
    try:
        value = conform_loosely(found, expected)
    except FormError:
        return None
    if mark.verdict == "correct":
        return value
    if degenerate(value, expected) or (mark.verdict == "wrong" and impossible(value, form)):
        return None
    return value
