"""Anything that meets the author's own test, such as "any n with power above 0.8"."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from traceback import walk_tb
from typing import Any, ClassVar

import numpy as np

from statgrade.compare.equality import impossible, matches
from statgrade.compare.forms import FormError
from statgrade.compare.like_example import in_form, misfit, pattern_of, with_labels_of
from statgrade.compare.marks import Cases, Expectation, Mark, mark_for
from statgrade.compare.show import show
from statgrade.inspection.answers import Answers
from statgrade.inspection.author_limits import deadline, memory_limit
from statgrade.inspection.holds import Hold
from statgrade.inspection.namespace import LocalAnswers
from statgrade.inspection.plain import clean_text, normalise, to_plain
from statgrade.kinds.base import Code, Context, Kind, Outline, unanswered

TEST_SECONDS, REFERENCE_SECONDS = 10.0, 30.0
TEST_BYTES = 2 * 2**30  # a test may simulate as many draws as a student asks for
_UNMET = "That does not meet the question's conditions."


@dataclass
class Meets:
    """What a reference returns: one answer that is right, and the test that any answer must meet.

    The test takes the answer, and returns True or False, a message for a wrong answer, a credit
    from 0 to 1, or (credit, message). It may also `assert condition, "message"`.
    """

    example: Any
    test: Callable[[Any], Any]


@dataclass
class Trial:
    """What a test made of one value."""

    credit: float = 0.0
    message: str = ""
    error: BaseException | None = None
    is_silent: bool = False  # it returned None or "", as a test that only objects does


@dataclass(eq=False)
class Criterion:
    """A reference's `Meets`, ready to try values on."""

    example: Any
    run: Callable[[Any], Trial]
    _trials: dict[bytes, Trial] = field(default_factory=dict)

    def trial(self, value: Any) -> Trial:
        """Students with the same value share one run, and so one verdict."""
        label = _digest(value)
        if label not in self._trials:
            self._trials[label] = self.run(deepcopy(value))
        return self._trials[label]

    def judge(self, value: Any) -> Trial:
        trial = self.trial(value)
        # Silence is consent only from a test that greets its example in the same way.
        if trial.is_silent and not self.own_trial().is_silent:
            return Trial(error=ValueError("the test returned nothing"))
        return trial

    def own_trial(self) -> Trial:
        return self.trial(in_form(self.example, pattern_of(self.example)))


@dataclass
class Tested(Kind):
    """The reference returns `Meets`. A known mistake or an alternative returns a plain value."""

    __test__ = False  # for pytest, which goes by the name
    name: ClassVar[str] = "tested"
    is_open: ClassVar[bool] = True
    is_computed: ClassVar[bool] = False  # there is no one value to round, or to make slips in
    can_be_practice: ClassVar[bool] = False
    few: bool = False

    def expect(self, code: Code, context: Context) -> Any:
        def make() -> Any:
            arguments = [a if callable(a) else deepcopy(a) for a in context.arguments]
            with context.reenter(), deadline(REFERENCE_SECONDS):
                return code(*arguments)

        def run(value: Any) -> Trial:
            # Each value gets a new test, so nothing that one run draws or changes reaches the next.
            try:
                test = make().test
                with (
                    context.reenter(),
                    np.errstate(all="ignore"),
                    deadline(TEST_SECONDS),
                    memory_limit(TEST_BYTES),
                ):
                    return _read_verdict(test(value))
            except AssertionError as error:
                return Trial(0.0, _own_message(error))
            except (Exception, SystemExit) as error:
                return Trial(error=error.with_traceback(None))

        made = make()
        return (
            Criterion(normalise(made.example), run) if isinstance(made, Meets) else normalise(made)
        )

    def example(self, code: Code, context: Context) -> Any:
        made = code(*context.arguments)
        return made.example if isinstance(made, Meets) else made

    def validate(self, expected: Any) -> None:
        if not isinstance(expected, Criterion):
            raise FormError(f"{show(expected)}, where Meets(example, test) is wanted")
        trial, example = expected.own_trial(), f"the example {show(expected.example)}"
        if trial.error:
            raise FormError(f"{example}, on which its test raised {trial.error!r}")
        if trial.credit < 1:
            why = f": {trial.message.rstrip('.')}" if trial.message else ""
            raise FormError(f"{example}, which does not meet its own test{why}")

    def is_guessable(self, expected: Any) -> bool:
        example = expected.example
        is_small = isinstance(example, int) and abs(example) <= 10
        return self.few or is_small or isinstance(example, str)

    def accepts(self, found: Any, expected: Any, cases: Cases) -> bool:
        """Whether it is this very example or value. `judge` runs the test.

        The search for a slip asks this, since any of hundreds of edits may meet a test by chance.
        """
        value = _example_of(expected)
        try:
            return to_plain(found) == to_plain(value) or matches(found, value, self.form)
        except (TypeError, ValueError):
            return False

    def passes(self, name: str, answers: Answers, cases: Cases) -> bool:
        return self.judge(name, answers, cases).verdict == "correct"

    def judge(self, name: str, answers: Answers, cases: Cases) -> Mark:
        outline, found = self.outline(cases.right), answers.read(name)
        if mark := self.check_form(name, answers, outline):
            return mark
        value = with_labels_of(cases.right.example, in_form(found, outline["pattern"]))
        mark = self._best_mark(name, value, cases)
        mark.found, mark.carry = self.echo(value), value
        mark.exact = mark.verdict == "correct" and _digest(value) == _digest(cases.right.example)
        return mark

    def _best_mark(self, name: str, value: Any, cases: Cases) -> Mark:
        seen, best = self.describe(name, value), cases.right.judge(value)
        known: Expectation | None = None
        error: BaseException | None = None
        for one in cases.expectations():
            trial = self._trial(value, one, cases)
            if trial.credit == 1 and not one.mistake:
                return replace(mark_for(one, seen, seen), seen=seen)
            if trial.credit == 1:
                known = known or one
            elif not one.mistake and trial.credit > best.credit:
                best = trial
            if isinstance(trial.error, TimeoutError):
                error = trial.error
                break
            if not (one.mistake or one.carried_from):  # a wrong earlier answer may break any test
                error = error or trial.error
        if error and not known:
            if fault := misfit(cases.right.example, value, error):
                return Mark("wrong", f"`{name}` {fault}.")
            hold = Hold("test", type(error).__name__[:60])
            message = f"{seen} This answer {hold.reason()}, so staff will look at it."
            return Mark("held", message, hold=hold)
        if known:
            return replace(mark_for(known, seen, seen), credit=max(known.credit, best.credit))
        # The test's words may quote the value. They are no `hint`, which an experiment would show.
        message = f"{seen} {best.message or _UNMET}"
        return Mark("wrong", message, best.credit, seen=message if best.message else seen)

    def _trial(self, value: Any, one: Expectation, cases: Cases) -> Trial:
        if isinstance(one.expected, Criterion):
            return one.expected.judge(value)
        return Trial(float(self.accepts(value, one.expected, cases)))

    def outline(self, expected: Any) -> Outline:
        return {"pattern": pattern_of(expected.example)}

    def check_form(self, name: str, answers: Answers, outline: Outline) -> Mark | None:
        found = answers.read(name)
        if mark := unanswered(name, found):
            return mark
        try:
            value = in_form(found, outline["pattern"])
            reason = impossible(value, self.form) if self.form.meaning != "number" else ""
        except FormError as error:
            return Mark("wrong", f"`{name}` is {error}.")
        return Mark("wrong", f"{self.describe(name, found)} {reason}") if reason else None

    def imitate(self, name: str, code: Code, result: Callable[[], Any]) -> Answers:
        return LocalAnswers({name: _example_of(result())})


def _example_of(expected: Any) -> Any:
    return expected.example if isinstance(expected, Criterion) else expected


def _digest(value: Any) -> bytes:
    return blake2b(repr(to_plain(value)).encode()).digest()


def _read_verdict(verdict: Any) -> Trial:
    if verdict is None or isinstance(verdict, str):
        return Trial(0.0, _sentence(verdict)) if verdict else Trial(1.0, is_silent=True)
    credit, message = verdict if isinstance(verdict, tuple | list) else (verdict, "")
    share = round(float(np.asarray(credit).item()), 9)  # ten tenths are full marks
    if not (0 <= share <= 1 and isinstance(message, str | None)):
        raise ValueError(f"the test returned {verdict!r}, which is no credit from 0 to 1")
    return Trial(share, _sentence(message or ""))


def _own_message(error: AssertionError) -> str:
    """That of the author's `assert`. A library's, such as numpy.testing's, shows right values."""
    *_, (frame, _) = walk_tb(error.__traceback__)
    library = frame.f_globals.get("__name__", "").split(".")[0]
    return "" if library in ("numpy", "pandas", "unittest") else _sentence(str(error))


def _sentence(message: str) -> str:
    text = clean_text(message.strip(), 1000)
    return f"{text}." if text and text[-1] not in ".?!" else text
