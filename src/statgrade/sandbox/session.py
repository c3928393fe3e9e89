"""Runs a notebook of a statgrade activity, and keeps its children at hand for questions."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from statgrade.errors import StoppedError
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.budget import Budget
from statgrade.sandbox.engine import Engine
from statgrade.sandbox.runner import Runner, run_notebook, start_notebook
from statgrade.sandbox.trace import Trace

T = TypeVar("T")
_HISTORY = {"In", "Out", "_", "__", "___", "_i", "_ii", "_iii", "_ih", "_oh"}


@dataclass
class Job:
    """A notebook's code, and what its handout supplies."""

    cells: list[tuple[str, str | None]]  # each with how it ended for the student
    setup: str
    provided: list[str]
    files: Mapping[str, bytes]
    supplied: list[str]  # those of the files that any path may lead to
    answers: list[str]
    plots: list[str]
    few: list[str]


@dataclass(eq=False)
class CodeCell:
    source: str
    statements: list[wire.Statement]
    ran: str | None = None
    counted: bool = True
    provided: bool = False  # stands in the handout just so
    skipped: bool = False

    def binds(self, name: str) -> bool:
        return any(name in s.binds and not (s.blank or s.broken) for s in self.statements)


def skip_idle_cells(cells: Sequence[CodeCell], answers: Collection[str]) -> None:
    """Mark the provided cells, mostly plots, that define nothing which is used later."""
    statements = [s for cell in cells for s in cell.statements]
    loaded = {name for s in statements for name in s.loads}
    if loaded & _HISTORY or any(name[0] == "_" and name.lstrip("_i").isdigit() for name in loaded):
        return
    always = {*answers, "*", *(name for s in statements if s.defines for name in s.loads)}
    live: set[str] = set()
    for cell in reversed(cells):
        writes = {name for s in cell.statements for name in (*s.binds, *s.changes)}
        cell.skipped = cell.provided and not (writes & live or writes & always)
        for statement in () if cell.skipped else reversed(cell.statements):
            live.difference_update(statement.overwrites)
            live.update(statement.loads)


class Session:
    """A `forgiving` one runs a later cell early when a name is missing, and guards the data."""

    def __init__(self, engine: Engine, job: Job, budget: Budget, forgiving: bool = False) -> None:
        self.engine, self.job, self.budget, self.forgiving = engine, job, budget, forgiving
        self.trace = Trace()
        self.out_of_order = False
        self._cells: list[CodeCell] = []
        self._spare: list[CodeCell] = []  # the handout's, for a student who deleted one
        # A child that has seen hidden inputs is sealed: nothing from it is shown to the student.
        self._runners: dict[bool, Runner] = {}

    def ask(self, request: wire.Request, kind: type[T], name: str = "", secret: bool = False) -> T:
        """Put a request about the answer `name` to a child that has run the notebook."""
        doing = (name, self.budget.stops)
        while True:
            if secret not in self._runners:
                fresh = self._runners.pop(False) if False in self._runners else None
                self._runners[secret] = fresh or self._run_notebook()
            runner = self._runners[secret]
            runner.allow(self.budget.allowance(self.trace.reach([name])))
            try:
                return runner.ask(request, kind, doing, self.trace.functions([name]))
            except StoppedError:
                self._runners.pop(secret).close()
                if doing in self.budget.fatal:
                    raise

    def start(self) -> None:
        self._runners[False] = self._run_notebook()
        self.trace = self._runners[False].trace

    def replay(self, budget: Budget, prepare: Callable[[Runner], None]) -> None:
        """Run the notebook in one more child, with a `before_statement` that `prepare` sets."""

        def work(runner: Runner) -> None:
            prepare(runner)
            self._run_cells(runner)
            runner.before_statement(None)

        run_notebook(self.engine, self.job.files, budget, self._start_request(), work)

    def close(self) -> None:
        while self._runners:
            self._runners.popitem()[1].close()

    def _start_request(self) -> wire.Start:
        return wire.Start(False, whole_cells=False, supplied=self.job.supplied)

    def _run_notebook(self) -> Runner:
        start = self._start_request()
        return start_notebook(self.engine, self.job.files, self.budget, start, self._run_cells)[0]

    def _plan(self, runner: Runner) -> None:
        job = self.job
        cells = [CodeCell(source, runner.parse(source), ran) for source, ran in job.cells]
        if not cells or cells[0].source != job.setup:
            cells.insert(0, CodeCell(job.setup, runner.parse(job.setup), counted=False))
        for cell in cells:
            plain = not any(s.blank or s.checks for s in cell.statements)
            cell.provided = plain and cell.source in job.provided and cell.source != job.setup
        skip_idle_cells(cells, job.answers)
        self._spare = [CodeCell(source, runner.parse(source)) for source in job.provided]
        self._cells = cells

    def _run_cells(self, runner: Runner) -> None:
        job = self.job
        if not self._cells:
            self._plan(runner)
        runner.allow(runner.budget.allowance(proven=True))
        begin = wire.Begin(job.answers, job.plots, job.few, self.forgiving, job.provided)
        runner.ask(begin, type(None), None)
        done: set[CodeCell] = set()
        provided = {statement.source for cell in self._spare for statement in cell.statements}

        def run(cell: CodeCell) -> None:
            done.add(cell)
            first = len(runner.trace.steps)
            runner.run_cell(cell.source, cell.ran, cell.counted, cell.statements)
            for step in runner.trace.steps[first:]:
                step.in_setup = step.in_setup or cell.source == job.setup
                step.is_provided = step.statement.source in provided

        def define(name: str) -> bool:
            fault = runner.trace.cause_of([name])
            if fault and not fault.blank and name not in job.answers:
                return False  # its own statement failed, and a later cell only reuses the name
            waiting = (cell for cell in (*self._cells, *self._spare) if cell not in done)
            if (source := next((cell for cell in waiting if cell.binds(name)), None)) is None:
                return False
            self.out_of_order = True
            if self.forgiving:
                run(source)
            return self.forgiving

        runner.on_missing = define
        for cell in self._cells:
            if cell not in done and not cell.skipped:
                run(cell)
