"""A value that was drawn at random, such as a bootstrap interval or a permutation p-value."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from statgrade.compare.chance import Gap
from statgrade.compare.draws import PILOT, Draws, table_of
from statgrade.compare.equality import matches
from statgrade.compare.forms import FormError, conform_loosely, is_text
from statgrade.compare.marks import Cases, Expectation, Form, Mark, mark_for
from statgrade.compare.show import count
from statgrade.inspection.answers import Answers
from statgrade.inspection.holds import Hold
from statgrade.inspection.namespace import LocalAnswers
from statgrade.inspection.plain import from_plain, to_plain
from statgrade.kinds.base import Code, Context, Kind, Outline, unanswered
from statgrade.kinds.random_fit import Fit, Imitation, Runs, clearly_fits, distance, fit, is_typical
from statgrade.kinds.value import Value

_MOST_DRAWS = 64
_ALIKE = 4.0  # standard errors, within which an answer is taken for a known mistake's
_GUESS = 3.0  # and for a slip that no author foresaw
_SAME_DRAW = 3.0  # sds, by which fair ways to work on one and the same draw may differ
_FIXED = "Your code gives the same result under every seed."
_IMITATED = 1000  # the audit's students draw from here on, apart from the reference


@dataclass
class RandomValue(Kind):
    """The reference may take `rng`, and earlier random answers. `few` is as for a value."""

    name: ClassVar[str] = "random"
    is_drawn: ClassVar[bool] = True
    few: bool = False
    length: int = 0  # of a sample, if the question states it

    @property
    def _value(self) -> Value:
        return Value(form=self.form, few=self.few)

    def expect(self, code: Code, context: Context) -> Draws:
        assert context.draws
        return context.draws()

    def validate(self, expected: Draws) -> None:
        if not expected.is_long:
            self._value.validate(expected.first)
        if not is_text(expected.first) and not expected.entries(expected.first).size:
            raise FormError("a random value with no numbers in it")
        if self.length and not (expected.is_long and len(table_of(expected.first)) == self.length):
            raise FormError(f"something other than a sample of the stated length, {self.length:,}")

    def is_guessable(self, expected: Draws) -> bool:
        return self.few or is_text(expected.first)

    def accepts(self, found: Any, expected: Draws, cases: Cases) -> bool:
        """For a value alone, as if it were typed."""
        try:
            return (
                self._fit(Runs("", found, LocalAnswers({}), 0, expected), expected, cases) == "fits"
            )
        except FormError:
            return False

    def passes(self, name: str, answers: Answers, cases: Cases) -> bool:
        """For edited code, which has to be plainly right before its edit is named."""
        found = answers.read(name)
        runs = Runs(name, found, answers, cases.seed, cases.right)
        # Among edits of a number, some land near the right one by chance.
        if runs.is_typed or self._miscount(name, found):
            return False
        with suppress(FormError):
            for draws in (one.expected for one in cases.fair()):
                if self._is_draw(found, draws):
                    return True
                if is_text(draws.first):
                    continue
                if not draws.has_own_draws and _is_beside(found, draws, cases.right, 0.3):
                    return True
                if clearly_fits(runs, draws):
                    return True
        return False

    def judge(self, name: str, answers: Answers, cases: Cases) -> Mark:
        found = answers.read(name)
        if mark := self._form_fault(name, answers, self.outline(cases.right)):
            return mark
        # A second reading with the same value has nothing to add, and its runs take time.
        if (label := repr(to_plain(found))) not in cases.judged:
            seen = self.describe(name, found)
            try:
                mark = self._match(Runs(name, found, answers, cases.seed, cases.right), seen, cases)
            except FormError as error:
                mark = Mark("wrong", f"`{name}` is {error}.")
            if miscount := self._miscount(name, found):
                both = f"{mark.message} {miscount.message}"
                mark = miscount if mark.credit == 1 else replace(mark, message=both)
            mark.seen, mark.found, mark.carry = seen, self.echo(found), _carry(found, cases.right)
            cases.judged[label] = mark
        return replace(cases.judged[label])

    def _miscount(self, name: str, found: Any) -> Mark | None:
        with suppress(FormError):
            if self.length and (size := len(table_of(found))) != self.length:
                hint = f"The question asks for {self.length:,} values."
                slip = Expectation(None, 0.5, hint, "number_of_draws")
                return mark_for(slip, f"`{name}` holds {size:,} values.", "")
        return None

    def _match(self, runs: Runs, seen: str, cases: Cases) -> Mark:
        found, right = runs.found, cases.right
        # What follows from the student's own earlier draws is known to the last digit.
        for one in () if right.has_own_draws else cases.expectations():
            is_same = self._is_draw(found, one.expected)
            if is_same and not (one.mistake and _is_common(found, right)):
                return mark_for(one, seen, seen)
        if is_text(right.first):
            for one in cases.expectations():
                if self.accepts(found, one.expected, cases):
                    return mark_for(one, seen, seen)
            return Mark("wrong", f"{seen} That is not right.")
        right.columns(found)  # a fault of form comes first
        if runs.is_undrawn:
            return Mark("wrong", f"{seen} {_FIXED} It should be drawn at random.")
        follows = not right.has_own_draws and runs.mentions(right.rests_on)
        if not follows and is_typical(found, right):
            return Mark("correct", seen, 1.0)
        fits: list[Fit] = []
        if follows and runs.is_constant:
            for one in (one for one in cases.expectations() if not one.mistake):
                if _is_beside(found, one.expected, right, _SAME_DRAW):
                    return mark_for(one, seen, seen)
        else:
            for one in cases.fair():
                with suppress(FormError) if fits else nullcontext():  # another method's own form
                    fits.append(self._fit(runs, one.expected, cases))
                if fits[-1] == "fits":
                    return Mark("correct", seen, 1.0)
        return _misfit(runs, fits, seen, cases, carry=runs.is_typed)

    def _fit(self, runs: Runs, draws: Draws, cases: Cases) -> Fit:
        if not is_text(draws.first):
            return fit(runs, draws, cases.false_failure)
        for size in (1, PILOT):
            if any(matches(runs.found, value, self.form) for value in draws.values(size)):
                return "fits"
        return "shifted"

    def _is_draw(self, found: Any, draws: Draws) -> bool:
        if not draws.is_long:
            return matches(found, draws.first, Form(self.form.meaning))
        with suppress(FormError):
            labels = getattr(draws.first, "columns", ())
            return matches(table_of(found, labels), table_of(draws.first), Form())
        return False

    def outline(self, expected: Draws) -> Outline:
        if expected.is_long:  # its length may be a matter of chance, or of choice
            return {"width": table_of(expected.first).shape[1]}
        return self._value.outline(expected.first)

    def check_form(self, name: str, answers: Answers, outline: Outline) -> Mark | None:
        return self._form_fault(name, answers, outline) or self._miscount(name, answers.read(name))

    def _form_fault(self, name: str, answers: Answers, outline: Outline) -> Mark | None:
        if "width" not in outline:
            return self._value.check_form(name, answers, outline)
        if mark := unanswered(name, found := answers.read(name)):
            return mark
        try:
            width = table_of(found).shape[1]
        except FormError as error:
            return Mark("wrong", f"`{name}` is {error}.")
        if width < outline["width"] or width > outline["width"] == 1:
            return Mark("wrong", f"`{name}` has {count(width, 'column')}, not {outline['width']}.")
        return None

    def wants_several(self, outline: Outline, examples: Cases | None) -> bool:
        return "width" in outline or self._value.wants_several(outline, examples)

    def dump(self, expected: Draws) -> Any:
        size = PILOT if expected.is_long else _MOST_DRAWS
        return [Kind.dump(self, value) for value in expected.values(size)]

    def load(self, stored: Any) -> Draws:
        return Draws(lambda number: from_plain(stored[number % len(stored)]))

    def imitate(self, name: str, code: Code, result: Callable[[], Any]) -> Answers:
        draws = result()
        return Imitation(name, lambda number: draws.draw(_IMITATED + number))


def _misfit(runs: Runs, fits: list[Fit], seen: str, cases: Cases, carry: bool) -> Mark:
    """The mark for a value that no fair method plainly gives. Code is carried by experiment."""
    if "unsteady" in fits or runs.is_erratic:
        advice = "It changes too much from one run to the next. Use more repetitions."
        return Mark("wrong", f"{seen} {advice}")
    known, is_guess = _likest(runs, cases, carry)
    # Fewer repetitions could have given it, and there is no code to tell whether they did.
    is_doubtful = not {"near", "far"}.isdisjoint(fits) and not runs.is_constant
    if known and not (known.mistake and is_doubtful):
        return replace(mark_for(known, seen, seen), provisional=is_guess)
    if "near" in fits and not known:
        return Mark("correct", seen, 1.0)
    if is_doubtful:
        hold = Hold("chance")
        return Mark("held", f"{seen} It {hold.reason()}, so staff will look at it.", hold=hold)
    return Mark("wrong", f"{seen} {_difference(runs)}")


def _is_common(found: Any, right: Draws) -> bool:
    """Whether a mistake may give this value by chance, as it may give a p-value of 0."""
    if is_text(right.first):
        return True
    gap = Gap([found], right, PILOT)
    return bool(right.repetitions.any() or gap.is_lumpy.any()) and gap.is_within(3)


def _is_beside(found: Any, own: Draws, right: Draws, sds: float) -> bool:
    gap = Gap([found], right, PILOT)
    with suppress(FormError):
        apart = gap.beyond_slack(gap.mine[0] - right.columns(own.first))
        return bool((apart <= sds * gap.sd).all())
    return False


def _likest(runs: Runs, cases: Cases, carry: bool) -> tuple[Expectation | None, bool]:
    """What the answer follows from, or its mistake, and whether that is only the catalogue's."""
    for others, limit, is_guess in ((cases.others, _ALIKE, False), (cases.slips, _GUESS, True)):
        alike = []
        for one in others():
            if one.mistake or (carry and one.carried_from):
                with suppress(Exception):  # a mistake need not work on every draw
                    alike.append((distance(runs, one.expected), one))
        if alike := [(far, one) for far, one in alike if far <= limit]:
            return min(alike, key=lambda pair: (not pair[1].carried_from, pair[0]))[1], is_guess
        if cases.brief and not runs.is_typed:
            break
    return None, False


def _difference(runs: Runs) -> str:
    right = runs.right
    if right.is_shuffle:
        return "It should hold the same values as before, in a random order."
    if right.is_sample and not np.ptp(right.entries(runs.found), axis=0).max() > 1e-9:
        return "Every repetition gave the same result. Each needs a new draw that can differ."
    gap = Gap(runs.values, right, PILOT)
    off = gap.gap / gap.sd
    if right.is_sample:
        place = int(off[1] > off[0] / 2)
        words = (("lie too low", "lie too high"), ("vary too little", "vary too much"))[place]
        what = f"Its values {words[int(gap.shift[place] > 0)]}"
        what = what if off[place] > 3 else "Its values have the wrong shape"
    elif len(off) == 3 and gap.theirs[:, 2].min() > 0 and off[2] > off[:2].max() / 2:
        what = f"Its two numbers are too {'far apart' if gap.shift[2] > 0 else 'close together'}"
    else:
        what = "It is off" if len(off) > 1 else f"It is too {'high' if gap.shift > 0 else 'low'}"
    fixed = f" {_FIXED}" if runs.is_constant else ""
    return f"{what}, by more than chance explains.{'' if runs.mentions(right.rests_on) else fixed}"


def _carry(found: Any, right: Draws) -> Any:
    """The student's value in the reference's form, of whatever length it has."""
    like = right.first
    with suppress(FormError, ValueError):
        if not right.is_long:
            return conform_loosely(found, like)
        if isinstance(like, pd.DataFrame):
            is_table = isinstance(found, pd.DataFrame)
            return found if is_table else pd.DataFrame(table_of(found), columns=like.columns)
        values = np.squeeze(np.asarray(found))
        if isinstance(like, pd.Series):
            return found if isinstance(found, pd.Series) else pd.Series(values, name=like.name)
        return values if isinstance(like, np.ndarray) else values.tolist()
    return None
