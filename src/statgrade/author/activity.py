"""An activity: its sections, the data that students are given, and its questions."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, get_args, get_type_hints

from numpy.random import Generator

from statgrade.author.questions import (
    AnyCode,
    AnyQuestion,
    Code,
    InputSource,
    Mistake,
    P,
    Question,
    R,
    WrittenQuestion,
    calling_line,
    where,
)
from statgrade.author.rubrics import rubric_text
from statgrade.compare.marks import Form, Meaning
from statgrade.errors import GraderError
from statgrade.kinds import (
    Choice,
    Figure,
    Formula,
    Function,
    Kind,
    Model,
    RandomValue,
    Simulation,
    Tested,
    Text,
    Value,
    Written,
)


class Decorator(Protocol):
    def __call__(self, reference: Callable[P, R], /) -> Question[P, R]: ...


class Activity:
    """Declare one as `activity` in graders/<name>.py, then decorate the references with it.

    A reference's name is the notebook's variable. `sections` maps each section to its settings,
    which are given to students and which any value may take as parameters. The handout of an
    `exam` holds no checks, hints or examples.
    """

    def __init__(
        self,
        title: str,
        *,
        sections: Mapping[str, Mapping[str, Any]] | None = None,
        exam: bool = False,
    ) -> None:
        self.title, self.exam = title, exam
        self.name, self.path, self.course = "", Path(), Path()  # set when its module is loaded
        self.again: Callable[[], Activity] = lambda: self  # loads a copy that shares nothing
        self.folders: list[Path] = []  # where its references look for data files
        self.placeholders: set[str] = set()  # see `derived`
        self.provided: dict[str, Code] = {}
        self.known: list[tuple[Code, dict[str, Any]]] = []
        self.private: set[str] = set()  # functions whose examples would give an answer away
        self.must_run: list[str] = []  # provided statements that act without setting a name
        self.code_digest = ""  # of all the code that its handouts provide, if it is derived
        self.rests_on: list[str] = []  # the variables whose provided code the references copy
        self.sections = dict(sections or {"A1": {}})
        self.givens: dict[str, Code] = {}
        self.variations: dict[str, Callable[[Any, Generator], Any]] = {}
        self.items: dict[str, AnyQuestion | WrittenQuestion] = {}
        self.unasked: dict[
            str, AnyQuestion | WrittenQuestion
        ] = {}  # not in the handout; see `retired`
        self.new_names: dict[str, list[str]] = {}  # see `renamed`
        self.order: list[str] = []  # of all questions, asked or not
        for section in self.sections:
            if not re.fullmatch(r"[A-Za-z0-9_]+", section):
                raise GraderError(f"section {section!r}: use only letters, digits and _")

    @property
    def questions(self) -> dict[str, AnyQuestion]:
        return {name: item for name, item in self.items.items() if isinstance(item, Question)}

    def given(self, code: AnyCode) -> AnyCode:
        """Data for students, computed at build time and then frozen.

        Parameters may name section settings, earlier givens, `data` (the course's data folder)
        and `rng` (a generator seeded for the variant).
        """
        if code.__name__ == "data":
            raise GraderError(f"{where(code)}: the name 'data' is already in use")
        self._claim(code.__name__, where(code))
        self.givens[code.__name__] = code
        return code

    def vary(self, **changes: Callable[[Any, Generator], Any]) -> None:
        """Say how a student's own variant differs from the section's.

        Each keyword names a setting or a given, and takes a function of its value and a generator.
        Later givens are computed from the changed value. Every generator starts alike, so arrays
        that line up row by row can be cut in the same way.
        """
        settings = {setting for section in self.sections.values() for setting in section}
        if unknown := changes.keys() - settings - self.givens.keys():
            caller = inspect.stack(0)[1]
            raise GraderError(f"{caller.filename}:{caller.lineno}: {unknown.pop()!r} is not given")
        self.variations |= changes

    def value(
        self,
        *,
        points: float,
        tolerance: float = 0.0,
        within: float = 0.0,
        few: bool = False,
        practice: bool = False,
        ordered: bool = False,
        index: bool = False,
        dtypes: bool = False,
    ) -> Decorator:
        """A number, array, table or distribution. Parameters name givens and earlier answers.

        `tolerance` (relative) and `within` (absolute) are for answers from an optimiser, a table
        or Monte Carlo. `few` marks a value that could be guessed, which is then treated like a
        choice. `practice` puts the answer in the handout, so that the check can judge it.
        `ordered`, `index` and `dtypes` make a table's row order, labels and types matter.
        """
        form = Form("number", tolerance, within, ordered, index, dtypes)
        return self.question(Value(form, few), points=points, practice=practice)

    def function(
        self,
        *,
        points: float,
        inputs: InputSource,
        tolerance: float = 0.0,
        within: float = 0.0,
        ordered: bool = False,
        index: bool = False,
        dtypes: bool = False,
    ) -> Decorator:
        """A function, tried on hidden inputs.

        `inputs(rng)` yields tuples of arguments, or returns one tuple and is called 12 times.
        To let an earlier function's mistake be carried, call that function in the reference.
        """
        form = Form("number", tolerance, within, ordered, index, dtypes)
        return self.question(Function(form), points=points, inputs=inputs)

    def simulation(
        self, *, points: float, inputs: InputSource, calls: int = 0, independent: bool = True
    ) -> Decorator:
        """A function whose last parameter is `rng`, judged by the distribution of its results.

        `inputs(rng)` yields the other arguments, or returns them and is called 3 times. The rows
        of a returned array count as independent draws; pass `independent=False` for a path or
        anything else whose rows are related. A number, tuple or Series is one draw. `calls` is
        the number of calls per input: by default 16 or more for independent rows, otherwise 100.
        """
        kind = Simulation(calls=calls, independent=independent)
        return self.question(kind, points=points, inputs=inputs)

    def choice(
        self,
        *,
        points: float,
        options: Sequence[str] | Mapping[str, str],
        several: bool = False,
        practice: bool = False,
    ) -> Decorator:
        """One of `options`, or with `several` a set of them. The reference computes which.

        As a mapping, `options` gives each option the hint for those who pick it wrongly.
        """
        kind = Choice(options=list(options), several=several)
        add = self.question(kind, points=points, practice=practice)

        def with_hints(reference: Callable[P, R]) -> Question[P, R]:
            question = add(reference)
            for option, hint in options.items() if isinstance(options, Mapping) else ():
                if hint:
                    question.mistakes.append(Mistake(f"chose {option}", _picks(option), hint, 0.0))
            return question

        return with_hints

    def plot(self, *, points: float) -> Decorator:
        """A figure. The reference returns a `Plot` that lists what the figure must show."""
        return self.question(Figure(), points=points)

    def random(self, *, points: float, length: int = 0) -> Decorator:
        """A value that is drawn at random, judged by its distribution. Its reference has `rng`.

        For a sample, `length` is the number of draws that the question asks for, if it does.
        """
        return self.question(RandomValue(length=length), points=points)

    def model(self, *, points: float) -> Decorator:
        """A fitted model. The reference returns one, or `Predicts` to accept any that does well."""
        return self.question(Model(), points=points)

    def tested(self, *, points: float) -> Decorator:
        """Anything that passes a test. The reference returns `Meets(example, test)`."""
        return self.question(Tested(), points=points)

    def formula(
        self,
        *,
        points: float,
        symbols: Sequence[str] | Mapping[str, Any] = (),
        practice: bool = False,
    ) -> Decorator:
        """A formula in these symbols, judged by equivalence. The reference returns it as text."""
        return self.question(Formula(symbols=symbols), points=points, practice=practice)

    def text(self, *, points: float, practice: bool = False) -> Decorator:
        """A few words. The reference returns them, or a list of accepted wordings."""
        return self.question(Text(), points=points, practice=practice)

    def derived(self, name: str) -> AnyQuestion:
        """An answer that is left to the notebook, to call here or to add known mistakes to."""

        def not_yet() -> None:
            raise GraderError(f"{name} is derived from the notebook. Run `statgrade build`")

        not_yet.__name__ = name
        self.placeholders.discard(name)
        question = self.value(points=0)(not_yet)
        self.placeholders.add(name)
        return question

    def written(
        self,
        name: str,
        *,
        points: float,
        rubric: str | Sequence[tuple[float, str]],
        completion: bool = False,
        min_words: int = 8,
    ) -> None:
        """Prose that a person marks by `rubric` or, with `completion`, that earns its points
        once it has `min_words` words. The rubric is a text, or a list of (points, item).
        """
        caller = inspect.stack(0)[1]
        place = f"{caller.filename}:{caller.lineno}"
        self._claim(name, place, points)
        kind = Written(completion=completion, min_words=min_words)
        text = rubric_text(rubric, points, f"{place}: the rubric of `{name}`")
        self.items[name] = WrittenQuestion(name, points, text, kind, place)

    def bonus(self, *names: str) -> None:
        """Add these questions' points to a student's score, but not to the maximum."""
        for name in names:
            if name not in self.items:
                raise GraderError(f"{calling_line()}: {name!r} is no question")
            self.items[name].bonus = True

    def renamed(self, /, **names: str) -> None:
        """Say what a question, given or parameter of earlier handouts is now called: old="new"."""
        for old, new in names.items():
            self.new_names.setdefault(old, []).append(new)

    def retired(self, *names: str) -> None:
        """Leave these questions out of new handouts, and keep them to grade earlier ones."""
        for name in names:
            if name not in self.items:
                caller = inspect.stack(0)[1]
                raise GraderError(f"{caller.filename}:{caller.lineno}: {name!r} is no question")
            self.unasked[name] = self.items.pop(name)

    def question(
        self,
        kind: Kind,
        *,
        points: float,
        inputs: InputSource | None = None,
        practice: bool = False,
    ) -> Decorator:
        """A question of any kind. The decorators above are short for this one."""

        def add(reference: Callable[P, R]) -> Question[P, R]:
            awaited = self._take_placeholder(reference.__name__)
            self._claim(reference.__name__, where(reference), points)
            if practice and not kind.can_be_practice:
                raise GraderError(f"{where(reference)}: a {kind.name} answer cannot be `practice`")
            meant = replace(kind, form=replace(kind.form, meaning=_meaning(reference)))
            question = Question(meant, reference, points, practice, inputs)
            if awaited:  # the author's module holds on to this object
                awaited.kind, awaited.reference, awaited.points = meant, reference, points
                awaited.practice, awaited.inputs, question = practice, inputs, awaited
            self.items[question.name] = question
            self.order.append(question.name)
            return question

        return add

    def _take_placeholder(self, name: str) -> Any:
        if name not in self.placeholders:
            return None
        self.placeholders.remove(name)
        self.order.remove(name)
        return self.items.pop(name)

    def _claim(self, name: str, place: str, points: float = 1) -> None:
        settings = {setting for section in self.sections.values() for setting in section}
        taken = {*self.items, *self.unasked, *self.givens, *settings}
        if name in taken or name in ("rng", "check", "given", "activity", "data_files", "sg"):
            raise GraderError(f"{place}: the name {name!r} is already in use")
        if not name.isidentifier():
            raise GraderError(f"{place}: {name!r} cannot be a variable's name; use def")
        if not (isinstance(points, int | float) and 0 <= points < float("inf")):
            raise GraderError(f"{place}: points must be a number, 0 or more")


def _picks(option: str) -> Code:
    return lambda: option


def _meaning(reference: Code) -> Meaning:
    returned = get_type_hints(reference, include_extras=True).get("return")
    tags = getattr(returned, "__metadata__", ())
    return next((meaning for meaning in get_args(Meaning) if meaning in tags), "number")
