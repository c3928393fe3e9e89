"""A value: a number, an array, a table or a distribution."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from statgrade.compare import tables
from statgrade.compare.differences import difference, is_numeric_answer
from statgrade.compare.equality import is_compound, is_exact, matches, unfit
from statgrade.compare.forms import (
    FormError,
    conform_loosely,
    is_text,
    numbers,
    skeleton,
)
from statgrade.compare.generic_mistakes import find_generic_mistake
from statgrade.compare.marks import Cases, Expectation, Form, Mark, mark_for
from statgrade.compare.show import show
from statgrade.compare.significance import run_references
from statgrade.inspection.answers import Answers
from statgrade.inspection.distributions import FrozenDistribution
from statgrade.inspection.holds import Hold
from statgrade.inspection.plain import (
    FOREIGN_TABLE,
    TOO_LARGE,
    Other,
    from_plain,
    normalise,
    to_plain,
)
from statgrade.inspection.significance import Significance
from statgrade.kinds.base import Code, Context, Kind, Outline, unanswered
from statgrade.kinds.rounded_steps import RoundedSteps

_UNREADABLE = (TOO_LARGE, FOREIGN_TABLE)


@dataclass
class Value(Kind):
    name: ClassVar[str] = "value"
    few: bool = False

    def expect(self, code: Code, context: Context) -> Any:
        return normalise(run_references([lambda: code(*context.arguments)], code, self.form)[0])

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
        if tables.is_table(cases.right) and isinstance(found, Other) and found.what in _UNREADABLE:
            message = f"{seen} The grader cannot read such a table, so staff will look at it."
            return Mark("held", message, hold=Hold("table"))
        is_long = isinstance(found, list | tuple) and len(found) > 1000
        if is_long and not tables.is_table(cases.right):  # convert it only once
            try:
                found = numbers(found)
            except FormError as error:
                return Mark("wrong", f"`{name}` holds {error}.")
        mark = self._match(name, found, answers, cases)
        unrounded = matches(found, cases.right, replace(self.form, tolerance=0, within=0), 0)
        mark.seen, mark.exact = mark.seen or seen, unrounded and is_exact(found, cases.right)
        if mark.verdict != "wrong" or not _form_fault(name, found, cases.right, self.form):
            mark.found = self.echo(found)
        with suppress(FormError):
            mark.carry = as_reference_has_it(found, cases.right)
        return mark

    def _match(self, name: str, found: Any, answers: Answers, cases: Cases) -> Mark:
        seen, form = self.describe(name, found), self.form
        fair: dict[tuple[str, ...], Expectation] = {}  # one for each set of answers carried from
        known = None
        for one in cases.expectations():
            if self.accepts(found, one.expected, cases):
                known = one
                break
            if not one.mistake:
                fair.setdefault(one.carried_from, one)
        if known and not known.mistake:
            return mark_for(known, seen, seen)
        # A mistake that gives this very number comes first. One that only rounds to it comes after
        # the student's own rounding.
        exact = replace(form, tolerance=0, within=0)
        if not (known and matches(found, known.expected, exact, 0)):
            if slip := next(
                (s for s in cases.slips() if matches(found, s.expected, exact, 0)), None
            ):
                told = f"{seen} {difference(found, cases.right, form)}".strip()
                return replace(mark_for(slip, told, ""), provisional=True)
            steps = RoundedSteps(name, answers, lambda other: [other.read(name)], cases.given)
            for one in () if self.is_guessable(cases.right) else fair.values():
                if steps.explain([found], [one.expected], form):
                    return mark_for(one, seen, seen)
        if known:  # many slips lead to -1, 0 or 1
            alike = (s for s in cases.slips() if matches(found, s.expected, exact, 0))
            same_slip = next(alike, known).mistake if known.made_in else ""
            mark = mark_for(known, seen, "")
            return replace(mark, provisional=_is_plain(found), same_slip=same_slip)
        return _diagnose(name, found, list(fair.values()), form, seen, cases)

    def outline(self, expected: Any) -> Outline:
        is_array = tables.is_table(expected) and is_numeric_answer([], expected, self.form)
        if is_array and tables.is_array(expected):
            expected = expected.to_numpy()
        return {"shape": to_plain(skeleton(expected))}

    def check_form(self, name: str, answers: Answers, outline: Outline) -> Mark | None:
        return _form_fault(name, answers.read(name), from_plain(outline["shape"]), self.form)

    def wants_several(self, outline: Outline, examples: Cases | None) -> bool:
        return isinstance(outline["shape"], list)


def validate_value(value: Any) -> None:
    """Raises FormError for a result that no answer could match."""
    if is_compound(value):
        for part in value.values() if isinstance(value, dict) else value:
            validate_value(part)
    elif tables.is_table(value):
        if value.size and value.isna().to_numpy().all():
            raise FormError("only NaN, which no answer can match")
    elif is_text(value) or isinstance(value, FrozenDistribution):
        return
    elif np.isnan(numbers(value)).any():
        raise FormError("NaN, which no answer can match")


def as_reference_has_it(found: Any, expected: Any) -> Any:
    """The student's value, in a form that a later reference can work on."""
    if tables.is_table(expected) and not is_numeric_answer(found, expected, Form()):
        return tables.laid_out_as(found, expected)
    return conform_loosely(found, expected)


def _form_fault(name: str, found: Any, shape: Any, form: Form) -> Mark | None:
    if mark := unanswered(name, found):
        return mark
    try:
        reason = unfit(found, shape, form)
    except FormError as error:
        return Mark("wrong", f"`{name}` is {error}.")
    return Mark("wrong", f"`{name}` is {show(found)}. {reason}") if reason else None


def _is_plain(found: Any) -> bool:
    try:
        return bool(np.isin(np.abs(numbers(found)).round(9), (0, 1)).all())
    except FormError:
        return False


def _diagnose(
    name: str, found: Any, fair: list[Expectation], form: Form, seen: str, cases: Cases
) -> Mark:
    numeric = (one for one in fair if is_numeric_answer(found, one.expected, form))
    generic = (find_generic_mistake([found], [one.expected], form) for one in numeric)
    if mistake := next(filter(None, generic), None):
        if isinstance(fair[0].expected, Significance):
            mistake.hint = difference(found, fair[0].expected, form) or mistake.hint
        return replace(mark_for(mistake, seen, ""), provisional=True)
    # Among dozens of slips, one may round to the same three figures by chance, but hardly two.
    strict = replace(form, tolerance=0, within=0)
    slips = [slip for slip in cases.slips() if matches(found, slip.expected, strict)]
    agree = all(matches(slip.expected, slips[0].expected, Form(), 0) for slip in slips)
    where = difference(found, fair[0].expected, form)
    told = f"{seen} {where}".strip()
    if slips and (agree or len({slip.mistake for slip in slips}) == 1):
        return replace(mark_for(slips[0], told, ""), provisional=True)
    if mark := _form_fault(name, found, fair[0].expected, form):
        return mark
    if where:
        return Mark("wrong", told, seen=told)
    if form.meaning == "probability" and _wrongly_certain(found, fair[0].expected, form):
        advice = (
            "That says that the event happens always or never. If you count it with a condition, "
            "check its limits, and `and` against `or`."
        )
        return Mark("wrong", f"{seen} {advice}")
    nearly = Form("number" if form.meaning == "interval" else form.meaning, tolerance=0.01)
    if matches(found, fair[0].expected, nearly):
        advice = "That is close, but not the answer rounded. Check your method, and any rounding."
        return Mark("wrong", f"{seen} {advice}")
    return Mark("wrong", f"{seen} That is not the quantity that the question asks for.")


def _wrongly_certain(found: Any, expected: Any, form: Form) -> bool:
    """Whether it is 0 or 1, and too far from the answer for lost digits to be the reason."""
    moderate = isinstance(expected, float) and 0.001 < expected < 0.999
    return moderate and any(matches(found, end, form) for end in (0.0, 1.0))
