"""The interface of a kind of answer. No other folder asks which kind an answer is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, ClassVar

from numpy.random import Generator

from statgrade.compare.draws import Draws
from statgrade.compare.forms import is_blank
from statgrade.compare.marks import Cases, Form, Mark, mark_for
from statgrade.compare.show import show
from statgrade.inspection.answers import Answers, Arguments, Reads, is_absent
from statgrade.inspection.namespace import LocalAnswers
from statgrade.inspection.plain import from_plain, normalise, to_plain

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
Code = Callable[..., Any]
EditTest = Callable[[Sequence[str], float], bool]  # of edited statements, with a time limit
Outline = dict[str, Any]  # JSON that tells the form of the right answer, and nothing more


@dataclass
class Context:
    """What an author's code is run with."""

    arguments: Sequence[Any]  # the givens and earlier answers that its parameters name
    inputs: Sequence[Arguments]  # for code that is a function
    rng: Callable[[], Generator]
    reenter: Callable[[], AbstractContextManager[Any]]  # for a part that is computed later
    draws: Callable[[], Draws] | None = None  # its results under one seed after another
    reference: Code | None = None  # the question's own, if this code is another


def unanswered(name: str, found: Any) -> Mark | None:
    if found is None:
        return Mark("missing", f"`{name}` is None. Does it come from a function with no `return`?")
    if is_blank(found) and found is not ... and any(one is not ... for one in found):
        place = next(place for place, one in enumerate(found) if one is ...)
        entry = f"The {_ORDINALS[place]} number" if place < len(_ORDINALS) else f"Entry {place + 1}"
        return Mark("missing", f"{entry} of `{name}` is still blank.")
    if is_blank(found) or is_absent(found):
        return Mark("missing", f"`{name}` has not been answered.")
    return None


@dataclass
class Kind(ABC):
    """One kind of answer. An instance holds a question's options, which the handout shows.

    A kind needs a `name` and `accepts`. The other methods suit an answer that is a variable.
    """

    name: ClassVar[str]
    reads: ClassVar[Reads] = "value"  # what is taken from the notebook
    is_random: ClassVar[bool] = False  # a function that takes a generator last
    is_drawn: ClassVar[bool] = False  # a value that chance moves, whose reference may take `rng`
    is_open: ClassVar[bool] = False  # many unlike answers are right, so an edit may pass by luck
    is_computed: ClassVar[bool] = True  # a result of calculation, which may be rounded or mistaken
    can_be_practice: ClassVar[bool] = True  # a handout can hold all that judging it takes
    form: Form = field(default_factory=Form)

    # What is expected

    def expect(self, code: Code, context: Context) -> Any:
        """What a reference, an alternative or a known mistake gives."""
        return normalise(code(*context.arguments))

    def example(self, code: Code, context: Context) -> Any:
        """The answer as the very object that a notebook would hold, for later code to work on."""
        return code(*context.arguments)

    def validate(self, expected: Any) -> None:  # noqa: B027
        """Raises FormError if a reference's result is no fair thing to ask for."""

    def is_guessable(self, expected: Any) -> bool:
        """Whether trying a few possibilities in turn would find the answer."""
        return False

    # How it is compared

    def observe(self, name: str, answers: Answers, cases: Cases) -> Any:
        """What the student's answer is, or does."""
        return answers.read(name)

    @abstractmethod
    def accepts(self, found: Any, expected: Any, cases: Cases) -> bool:
        """The pass rule: whether what `observe` gave is what `expect` gave."""

    def passes(self, name: str, answers: Answers, cases: Cases) -> bool:
        """Whether the answer earns full marks. It is quicker than `judge`, and says no more."""
        found = self.observe(name, answers, cases)
        return any(self.accepts(found, fair.expected, cases) for fair in cases.fair())

    def edit_test(self, name: str, answers: Answers, cases: Cases) -> EditTest:
        """A test of many edits to one wrong answer. Most fail on the first input."""

        def passes(sources: Sequence[str], seconds: float) -> bool:
            tests = filter(None, (cases.first_input(), cases))
            return all(self.passes(name, answers.edited(sources, seconds), one) for one in tests)

        return passes

    def edit_screen(self, name: str, answers: Answers, cases: Cases) -> EditTest | None:
        """A far quicker test that the edits worth trying pass, if this answer allows one."""
        return None

    # How it is explained

    def judge(self, name: str, answers: Answers, cases: Cases) -> Mark:
        found = self.observe(name, answers, cases)
        if mark := self.check_form(name, answers, self.outline(cases.right)):
            return mark
        seen = self.describe(name, found)
        for expectation in cases.expectations():
            if self.accepts(found, expectation.expected, cases):
                mark = mark_for(expectation, seen, seen)
                break
        else:
            mark = Mark("wrong", f"{seen} {self.explain(found, cases.right)}")
        mark.found = self.echo(found)
        return mark

    def describe(self, name: str, found: Any) -> str:
        """The sentence that opens a message."""
        return f"`{name}` is {show(found)}."

    def explain(self, found: Any, expected: Any) -> str:
        """A sentence about a wrong answer. It must not give the right one away."""
        return "That is not right."

    def echo(self, found: Any) -> str:
        """The student's answer, in a few words."""
        return show(found, 4)

    # The public check

    def outline(self, expected: Any) -> Outline:
        return {}

    def check_form(self, name: str, answers: Answers, outline: Outline) -> Mark | None:
        """What is wrong with the answer that can be told without knowing the right one."""
        return unanswered(name, answers.read(name))

    def describe_form(self, name: str, answers: Answers, outline: Outline) -> str:
        """What the check says when `check_form` finds nothing."""
        if answers.definition(name):
            return "The function is defined. It works on your data, so it has no public examples."
        return f"{show(answers.read(name))} is the right kind of value."

    def describe_pass(self, mark: Mark, cases: Cases) -> str:
        """What the check says of an answer that it can judge, and that is right."""
        return f"{mark.message} That is right."

    def dump(self, expected: Any) -> Any:
        """An expected result as JSON, for a check that may judge."""
        return without_last_digits(to_plain(expected))

    def load(self, stored: Any) -> Any:
        return from_plain(stored)

    # What a handout fixes, so that a later change to the grader can be noticed

    def offered(self) -> tuple[str, ...]:
        """The options that the student picks from."""
        return ()

    def wants_several(self, outline: Outline, examples: Cases | None) -> bool:
        return False

    # The audit

    def imitate(self, name: str, code: Code, result: Callable[[], Any]) -> Answers:
        """The answers of a student who works as this code of the author's does."""
        return LocalAnswers({name: result()})


def without_last_digits(plain: Any) -> Any:
    """They differ between machines, and a build has to be reproducible."""
    if isinstance(plain, list):
        return [without_last_digits(item) for item in plain]
    return float(f"{plain:.10g}") if isinstance(plain, float) else plain
