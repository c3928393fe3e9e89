"""One notebook before one answer key: run, read, marked and explained."""

from collections import defaultdict
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass

from statgrade.collect.notebook import Notebook
from statgrade.compare.equality import is_extreme
from statgrade.compare.marks import Mark
from statgrade.errors import StoppedError
from statgrade.grading.explain import hold_answer, misplaced_answers, name_the_cause
from statgrade.grading.handout import Handout
from statgrade.grading.marking import best_mark
from statgrade.inspection.holds import Hold
from statgrade.key.answer_key import AnswerKey
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.budget import Budget
from statgrade.sandbox.engine import Engine
from statgrade.sandbox.pictures import MAX_PICTURE
from statgrade.sandbox.reading import ChildAnswers
from statgrade.sandbox.session import Job, Session
from statgrade.sandbox.trace import Step, Trace


@dataclass
class Variant:
    handout: Handout
    key: AnswerKey


class NotebookRun(ExitStack):
    """Use as a context manager, which ends the children."""

    def __init__(self, variant: Variant, notebook: Notebook, supplied: dict[str, bytes]) -> None:
        super().__init__()
        self.key, self.notebook, self.handout = variant.key, notebook, variant.handout
        questions = self.key.questions
        self.job = Job(
            cells=[(cell.source, cell.ran) for cell in notebook.cells if cell.is_code],
            setup=self.handout.setup,
            provided=self.handout.notebook.code,
            files=supplied | self.handout.files,
            supplied=list(supplied),
            answers=list(questions),
            plots=[name for name, q in questions.items() if q.kind.reads == "figure"],
            few=list(filter(self.key.is_guessable, questions)),
        )
        self.readings: dict[str, list[ChildAnswers]] = defaultdict(list)
        self.counted: dict[str, ChildAnswers] = {}
        self.changed: list[str] = []

    def run(self, engine: Engine, budget: Budget) -> None:
        """Run the notebook as it stands and, if its order or its data is upset, once more."""
        for forgiving in (False, True):
            self.session = self.enter_context(closing(Session(engine, self.job, budget, forgiving)))
            self.session.start()
            for name, question in self.key.questions.items():
                self._read(name, question.kind.reads)
            if not forgiving:
                with suppress(StoppedError):
                    changed = self.session.ask(wire.ChangedGiven(), wire.Names)
                    self.changed = [name for name in changed if name in self.key.given]
            if not (self.session.out_of_order or self.changed):
                break

    def _read(self, name: str, reads: str) -> None:
        """An answer at its last check and at the end. A guessable one is read only once."""
        readings = self.readings[name]
        moments = [True, False] if name in self.session.checked else [False]
        if name in self.job.few:
            moments = [False] if all(reading.is_absent for reading in readings) else []
        readings += [ChildAnswers(self.session, name, reads, at_check) for at_check in moments]

    def mark(self, no_carry: frozenset[str] = frozenset()) -> dict[str, Mark]:
        """The answers in `no_carry` are neither carried nor carried from."""
        marks: dict[str, Mark] = {}
        misplaced = misplaced_answers(self.job.answers, self.notebook, self.handout.notebook)
        for name, question in self.key.questions.items():
            earlier = {} if name in no_carry else marks
            marks[name], self.counted[name] = best_mark(
                self.key, question, self.readings[name], earlier
            )
            if marks[name].verdict == "carried" and self._is_placeholder(name):
                marks[name], self.counted[name] = best_mark(
                    self.key, question, self.readings[name], {}
                )
            if name in no_carry:
                marks[name].carry = None
            needs = self.key.graph.needs(name)
            changed = [] if question.is_code else self.changed
            name_the_cause(name, needs, marks, self.session.trace, misplaced, changed)
            if marks[name].credit < 1 and (hold := self._hold(name)):
                hold_answer(marks[name], hold)
        return marks

    def _hold(self, name: str) -> Hold | None:
        """Why a person should look at this answer, if it may have failed through our fault."""
        trace, question = self.session.trace, self.key.questions[name]
        drawing = _drawing_steps(trace, name) if name in self.job.plots else []
        hold = trace.hold_behind([name], drawing)
        if question.is_code:
            called = (reading.hold for reading in self.readings[name])
            return hold or next(filter(None, called), None) or trace.hold_inside(name)
        return hold

    def _is_placeholder(self, name: str) -> bool:
        """Whether a value is a typed 0, 1 or the like, which only happens to follow."""
        reading = self.counted[name]
        inputs = set(reading.session.trace.inputs.get(name, [name]))
        typed = self.key.questions[name].is_calculated and inputs <= {"len", *self.key.given}
        return typed and name not in self.job.few and is_extreme(reading.read(name))

    def picture(self, name: str) -> bytes | None:
        session = self.counted[name].session if name in self.counted else self.session
        with suppress(StoppedError):
            picture = session.ask(wire.Render(name), bytes, name)
            if picture.startswith(b"\x89PNG") and len(picture) <= MAX_PICTURE:
                return picture
        return None


def _drawing_steps(trace: Trace, name: str) -> list[Step]:
    """The statements that may have drawn a plot: all between its check and the check before."""
    steps: list[Step] = []
    stretch: list[Step] = []
    for step in trace.steps:
        if name in step.statement.checks:
            steps += stretch
        stretch = [] if step.statement.checks else [*stretch, step]
    return steps
