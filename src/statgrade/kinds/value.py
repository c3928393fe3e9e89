"""A value: a number, an array, a table or a distribution."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from statgrade.compare.equality import degenerate, impossible, matches
from statgrade.compare.forms import (
    FormError,
    conform,
    conform_loosely,
    has_parts,
    is_text,
    numbers,
    skeleton,
)
from statgrade.compare.generic_mistakes import find_generic_mistake
from statgrade.compare.marks import Cases, Expectation, Form, Mark, mark_for
from statgrade.compare.show import show
from statgrade.inspection.answers import Answers
from statgrade.inspection.distributions import FrozenDistribution
from statgrade.inspection.plain import from_plain, to_plain
from statgrade.kinds.base import Kind, Outline, unanswered


@dataclass
class Value(Kind):
    name: ClassVar[str] = "value"
    few: bool = False

    def validate(self, expected: Any) -> None:
        validate_value(expected)

    def is_guessable(self, expected: Any) -> bool:
        small = isinstance(expected, int) and abs(expected) <= 10
        return self.few or small or isinstance(expected, str)

    def accepts(self, found: Any, expected: Any, cases: Cases) -> bool:
        noisy = cases.noise > self.form.within and expected is cases.right
        return matches(
            found, expected, replace(self.form, within=cases.noise) if noisy else self.form
        )

    def judge(self, name: str, answers: Answers, cases: Cases) -> Mark:
        found = answers.read(name)
        if mark := unanswered(name, found):
            return mark
        seen = self.describe(name, found)
        if isinstance(found, list | tuple) and len(found) > 1000:  # convert it only once
            try:
                found = numbers(found)
            except FormError as error:
                return Mark("wrong", f"`{name}` holds {error}.")
        fair: list[Expectation] = []
        for one in cases.expectations():
            if self.accepts(found, one.expected, cases):
                mark = mark_for(one, seen, seen)
                break
            if not one.mistake and (not fair or one.carried_from != fair[-1].carried_from):
                fair.append(one)
        else:
            mark = _diagnose(name, found, fair, self.form, seen)
        if mark.verdict != "wrong" or not _form_fault(name, found, cases.right, self.form):
            mark.found = self.echo(found)
        mark.carry = _carry(found, cases.right, mark, self.form)
        return mark

    def outline(self, expected: Any) -> Outline:
        return {"shape": to_plain(skeleton(expected))}

    def check_form(self, name: str, answers: Answers, outline: Outline) -> Mark | None:
        return _form_fault(name, answers.read(name), from_plain(outline["shape"]), self.form)

    def wants_several(self, outline: Outline, examples: Cases | None) -> bool:
        return isinstance(outline["shape"], list)


def validate_value(value: Any) -> None:
    """Raises FormError for a result that no answer could match."""
    if has_parts(value):
        for part in value:
            validate_value(part)
    elif is_text(value) or isinstance(value, FrozenDistribution):
        return
    elif np.isnan(numbers(value)).any():
        raise FormError("NaN, which no answer can match")


def _form_fault(name: str, found: Any, shape: Any, form: Form) -> Mark | None:
    if mark := unanswered(name, found):
        return mark
    try:
        reason = impossible(conform(found, shape), form)
    except FormError as error:
        return Mark("wrong", f"`{name}` is {error}.")
    return Mark("wrong", f"`{name}` is {show(found)}. {reason}") if reason else None


def _diagnose(name: str, found: Any, fair: list[Expectation], form: Form, seen: str) -> Mark:
    for way in fair:
        if slip := find_generic_mistake([found], [way.expected], form):
            return mark_for(slip, seen, "")
    if mark := _form_fault(name, found, fair[0].expected, form):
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


def _carry(found: Any, expected: Any, mark: Mark, form: Form) -> Any:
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
