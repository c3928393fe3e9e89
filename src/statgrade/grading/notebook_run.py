"""Runs one notebook of an activity, and reads its answers."""

import pickle
from collections import defaultdict
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import cached_property, partial

from statgrade.author.varied_arguments import has_rows
from statgrade.collect.notebook import Notebook
from statgrade.errors import StoppedError
from statgrade.grading.exam import with_checks
from statgrade.grading.forbidden import screen
from statgrade.grading.handout import Handout
from statgrade.grading.own_code import OwnCode
from statgrade.inspection.forbidden import Use
from statgrade.key.answer_key import AnswerKey
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.budget import Budget
from statgrade.sandbox.engine import Engine
from statgrade.sandbox.pictures import MAX_PICTURE
from statgrade.sandbox.reading import ChildAnswers
from statgrade.sandbox.session import Job, Session
from statgrade.student.given import read_given

_MAX_PICKLED = 8 * 2**20


@dataclass
class Variant:
    handout: Handout
    key: AnswerKey

    @cached_property
    def pickled_given(self) -> bytes:
        """A child reads this far sooner than JSON. Large data is in binary files already."""
        if self.handout.size > _MAX_PICKLED:
            return b""
        return pickle.dumps(read_given(self.handout.folder))


class NotebookRun(ExitStack):
    """Use as a context manager, which ends the children."""

    def __init__(self, variant: Variant, notebook: Notebook, supplied: dict[str, bytes]) -> None:
        super().__init__()
        self.key, self.notebook, self.handout = variant.key, notebook, variant.handout
        questions, files = self.key.questions, self.handout.files
        # Students keep the data files in folders of their own, too.
        supplied = supplied | {n.rpartition("/")[2]: files[n] for n in self.handout.data_files}
        cells = with_checks(notebook, self.handout)
        self.job = Job(
            cells=[(cell.source, cell.ran) for cell in cells if cell.is_code],
            setup=self.handout.setup,
            watched=[n for n in self.key.activity.provided if has_rows(self.key.given[n])],
            must_run=self.key.activity.must_run,
            provided=self.handout.notebook.code,
            files=supplied | files,
            given=variant.pickled_given,
            supplied=list(supplied),
            answers=list(questions),
            plots=[name for name, q in questions.items() if q.kind.reads == "figure"],
            models=[name for name, q in questions.items() if q.kind.reads == "model"],
            functions=[name for name, q in questions.items() if q.is_code],
            few=list(filter(self.key.is_guessable, questions)),
        )
        self.readings: dict[str, list[tuple[ChildAnswers, OwnCode]]] = defaultdict(list)
        self.changed: list[str] = []  # givens
        self.breaches: dict[str, Use] = {}  # of a question's `without`

    def run(self, engine: Engine, budget: Budget) -> None:
        """Run the notebook as it stands and, if its order or its data is upset, once more."""
        for forgiving in (False, True):
            self.session = self.enter_context(closing(Session(engine, self.job, budget, forgiving)))
            self.session.start()
            for name in self.key.questions:
                self._read(name)
            changed = []
            if not forgiving:
                with suppress(StoppedError):
                    changed = self.session.ask(wire.ChangedGiven(), wire.Names)
                    self.changed = [name for name in changed if name in self.key.given]
            spoilt = not self.key.questions.keys().isdisjoint(changed)
            if not (self.session.out_of_order or self.changed or spoilt):
                break
        self.breaches = screen(self.key, self.readings)

    @cached_property
    def order(self) -> list[str]:
        """The questions, in the order of marking. Of two that one line checks, either may be
        worked out from the other, as an intercept is from its slope."""
        order, checks = list(self.key.questions), self.session.trace.at_check
        for place in range(len(order) - 1):
            first, second = order[place : place + 2]
            if first in checks and second in checks and checks[first][0] is checks[second][0]:
                one, other = (self.readings[name][-1][1] for name in (first, second))
                is_free = first not in self.key.graph.needs(second) and not other.uses(one)
                if is_free and one.uses(other) and not {first, second} & {*self.job.few}:
                    order[place : place + 2] = second, first
        return order

    def _read(self, name: str) -> None:
        """An answer at its last check and at the end. A guessable one is read only once."""
        readings, session = self.readings[name], self.session
        moments = [True, False] if name in session.trace.at_check else [False]
        if name in self.job.few:
            moments = [False] if all(reading.is_absent for reading, _ in readings) else []
        for at_check in moments:
            code = OwnCode(session.trace, name, at_check, name in self.job.plots, self.job.answers)
            reads = self.key.questions[name].kind.reads
            sources = partial(code.sources_through, self.key.drawn_again_with(name))
            reading = ChildAnswers(session.ask, name, reads, at_check, sources)
            readings.append((reading.look(), code))

    def picture(self, name: str, reading: ChildAnswers | None = None) -> bytes | None:
        ask = reading.ask if reading else self.session.ask
        with suppress(StoppedError):
            picture = ask(wire.Render(name), bytes, name, False)
            if picture.startswith(b"\x89PNG") and len(picture) <= MAX_PICTURE:
                return picture
        return None
