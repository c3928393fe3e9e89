"""One notebook before one answer key: run, read, marked and explained."""

from collections import defaultdict
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass

from statgrade.answers.drawings import MAX_PICTURE
from statgrade.answers.holds import Hold
from statgrade.author.key import Key
from statgrade.collect.notebook import Notebook
from statgrade.errors import StoppedError
from statgrade.grading.examiner import best_mark, is_guessable
from statgrade.grading.explain import hold_answer, misplaced_answers, name_the_cause
from statgrade.grading.handout import Handout
from statgrade.judge.compare import is_extreme
from statgrade.judge.marks import Mark
from statgrade.run import protocol as wire
from statgrade.run.budget import Budget
from statgrade.run.engine import Engine
from statgrade.run.reading import Reading
from statgrade.run.session import Job, Session
from statgrade.run.trace import Step, Trace


@dataclass
class Variant:
    handout: Handout
    key: Key


class Sitting(ExitStack):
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
            plots=[name for name, q in questions.items() if q.kind == "plot"],
            few=[name for name, q in questions.items() if is_guessable(self.key, q)],
        )
        self.readings: dict[str, list[Reading]] = defaultdict(list)
        self.counted: dict[str, Reading] = {}
        self.changed: list[str] = []

    def run(self, engine: Engine, budget: Budget) -> None:
        """Run the notebook as it stands and, if its order or its data is upset, once more."""
        for mend in (False, True):
            self.session = self.enter_context(closing(Session(engine, self.job, budget, mend)))
            self.session.start()
            for name, question in self.key.questions.items():
                self._read(name, question.kind)
            if not mend:
                with suppress(StoppedError):
                    changed = self.session.ask(wire.ChangedGiven(), wire.Names)
                    self.changed = [name for name in changed if name in self.key.given]
            if not (self.session.out_of_order or self.changed):
                break

    def _read(self, name: str, kind: str) -> None:
        """An answer at its last check and at the end. A guessable one is read only once."""
        readings = self.readings[name]
        moments = [True, False] if name in self.session.checked else [False]
        if name in self.job.few:
            moments = [False] * all(reading.is_absent for reading in readings)
        readings += [Reading(self.session, name, kind, at_check) for at_check in moments]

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
                marks[name].own = None
            needs = self.key.graph.needs(name)
            changed = [] if question.is_code else self.changed
            name_the_cause(name, needs, marks, self.session.trace, misplaced, changed)
            if marks[name].credit < 1 and (hold := self._hold(name)):
                hold_answer(marks[name], hold)
        return marks

    def _hold(self, name: str) -> Hold | None:
        """Why a person should look at this answer, if it may have failed through our fault."""
        trace, question = self.session.trace, self.key.questions[name]
        drawing = _drawing_steps(trace, name) if question.kind == "plot" else []
        hold = trace.hold_behind([name], drawing)
        if question.is_code:
            called = (reading.hold for reading in self.readings[name])
            return hold or next(filter(None, called), None) or trace.hold_inside(name)
        return hold

    def _is_placeholder(self, name: str) -> bool:
        """Whether a value is a typed 0, 1 or the like, which only happens to follow."""
        reading = self.counted[name]
        inputs = set(reading.session.trace.inputs.get(name, [name]))
        typed = self.key.questions[name].kind == "value" and inputs <= {"len", *self.key.given}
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
