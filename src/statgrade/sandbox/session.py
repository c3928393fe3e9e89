"""Runs a notebook of a statgrade activity, and keeps its children at hand for questions."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from statgrade.errors import StoppedError
from statgrade.inspection.statements import Statement
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.budget import Budget
from statgrade.sandbox.engine import Engine
from statgrade.sandbox.idle_drawing import idle_drawing
from statgrade.sandbox.runner import Runner, run_notebook, start_notebook
from statgrade.sandbox.trace import Trace, is_import

T = TypeVar("T")
# Opens a cell that the grader adds. It is noted as a check, and calls nothing.
UNSEEN_CHECK = "if False: check"
_HISTORY = {"In", "Out", "_", "__", "___", "_i", "_ii", "_iii", "_ih", "_oh"}


@dataclass
class Job:
    """A notebook's code, and what its handout supplies."""

    cells: list[tuple[str, str | None]]  # each with how it ended for the student
    setup: str
    watched: list[str]  # see `wire.Begin`
    must_run: list[str]  # statements whose cells are never skipped
    provided: list[str]
    files: Mapping[str, bytes]
    given: bytes  # the data in those files, as `Begin` has it
    supplied: list[str]  # those of the files that any path may lead to
    answers: list[str]
    plots: list[str]
    models: list[str]
    functions: list[str]
    few: list[str]


@dataclass(eq=False)
class CodeCell:
    source: str
    statements: list[Statement]
    ran: str | None = None
    counted: bool = True
    provided: bool = False  # stands in the handout just so
    skipped: bool = False

    def binds(self, name: str) -> bool:
        return any(name in s.binds and not (s.blank or s.broken) for s in self.statements)


def _reads_history(cells: Sequence[CodeCell]) -> bool:
    loaded = {name for cell in cells for s in cell.statements for name in s.loads}
    return any(n in _HISTORY or (n[0] == "_" and n.lstrip("_i").isdigit()) for n in loaded)


def skip_idle_cells(cells: Sequence[CodeCell], answers: Collection[str]) -> None:
    """Mark the provided cells, mostly plots, that define nothing which is used later."""
    if _reads_history(cells):
        return
    statements = [s for cell in cells for s in cell.statements]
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
        # One more only calls functions on public examples. Each `next` takes it a cell further.
        self._for_examples: tuple[Runner, Iterator[None]] | None = None

    def ask(self, request: wire.Request, kind: type[T], name: str = "", secret: bool = False) -> T:
        """Put a request about the answer `name` to a child that has run the notebook."""
        doing = (name, self.budget.stops)
        while True:
            runner = None
            try:
                if isinstance(request, wire.Call) and not secret and False not in self._runners:
                    runner, cells = self._example_child()
                    self._run_on(runner, cells, request)
                else:
                    runner = self._finished_child(secret)
                runner.allow(self.budget.allowance(self.trace.reach([name])))
                return runner.ask(request, kind, doing, self.trace.functions([name]))
            except StoppedError:
                self._close(runner)
                if doing in self.budget.fatal:
                    raise

    def start(self) -> None:
        self.trace = self._finished_child(secret=False).trace

    def _finished_child(self, secret: bool) -> Runner:
        if secret not in self._runners:
            fresh = self._runners.pop(False) if False in self._runners else None
            self._runners[secret] = fresh or self._start(self._run_all)[0]
        return self._runners[secret]

    def _example_child(self) -> tuple[Runner, Iterator[None]]:
        if self._for_examples is None:
            self._for_examples = self._start(self._run_cells)
            self._for_examples[0].substitutes.update(dict.fromkeys(self._behind_no_function(), ""))
        return self._for_examples

    def _behind_no_function(self) -> Iterator[Hashable]:
        """The statements that the examples in a message can do without. No mark rests on those."""
        needed = self.trace.behind_answers(self.job.functions)
        for step in () if _reads_history(self._cells) else self.trace.steps:
            if not (step in needed or step.in_setup or step.statement.defines or is_import(step)):
                yield step.at

    def _run_on(self, runner: Runner, cells: Iterator[None], call: wire.Call) -> None:
        """Run as far as the call needs: to the function's last check, or else to the end."""
        check = self.trace.at_check.get(call.name) if call.at_check else None
        last = check[0].at if check else None
        if not runner.trace.has_run(last):
            for _ in cells:
                if runner.trace.has_run(last):
                    break
        runner.check_disk()

    def replay(self, budget: Budget, asked: list[str], prepare: Callable[[Runner], None]) -> None:
        """Run the notebook in one more child, with a `before_statement` that `prepare` sets.

        That may put questions about the answers in `asked`.
        """

        def work(runner: Runner) -> None:
            if set(asked).isdisjoint(self.job.plots):
                runner.substitutes.update(self._idle_drawing)
            prepare(runner)
            self._run_all(runner)
            runner.before_statement(None)

        run_notebook(self.engine, self.job.files, budget, self._start_request(), work)

    def close(self) -> None:
        for runner in [*self._runners.values(), self._for_examples and self._for_examples[0]]:
            self._close(runner)

    def _close(self, runner: Runner | None) -> None:
        self._runners = {sealed: one for sealed, one in self._runners.items() if one is not runner}
        if self._for_examples and self._for_examples[0] is runner:
            self._for_examples = None
        if runner:
            runner.close()

    def _start_request(self) -> wire.Start:
        return wire.Start(False, whole_cells=False, supplied=self.job.supplied)

    @cached_property
    def _idle_drawing(self) -> Mapping[Hashable, str]:
        answers = [name for name in self.job.answers if name not in self.job.plots]
        return {} if _reads_history(self._cells) else idle_drawing(self.trace, answers)

    def _start(self, work: Callable[[Runner], T]) -> tuple[Runner, T]:
        start = self._start_request()
        return start_notebook(self.engine, self.job.files, self.budget, start, work)

    def _plan(self, runner: Runner) -> None:
        job = self.job
        cells = [CodeCell(source, runner.parse(source), ran) for source, ran in job.cells]
        if not cells or cells[0].source != job.setup:
            cells.insert(0, CodeCell(job.setup, runner.parse(job.setup), counted=False))
        for cell in cells:
            cell.counted &= not cell.source.startswith(UNSEEN_CHECK)
            plain = not any(
                s.blank or s.checks or s.source in job.must_run for s in cell.statements
            )
            cell.provided = plain and cell.source in job.provided and cell.source != job.setup
        skip_idle_cells(cells, job.answers)
        self._spare = [CodeCell(source, runner.parse(source)) for source in job.provided]
        self._cells = cells

    def _run_all(self, runner: Runner) -> None:
        for _ in self._run_cells(runner):
            pass

    def _run_cells(self, runner: Runner) -> Iterator[None]:
        """Run the notebook, and pause after each cell."""
        job = self.job
        if not self._cells:
            self._plan(runner)
        runner.allow(runner.budget.allowance(proven=True))
        begin = wire.Begin(job.answers, job.plots, job.few, self.forgiving, job.provided, job.given)
        begin.models, begin.watched = job.models, job.watched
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
            if fault and name not in fault.blank and name not in job.answers:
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
                yield
