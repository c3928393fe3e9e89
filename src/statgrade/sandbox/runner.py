"""The cell runner: takes any notebook through a child, statement by statement.

A statement that hangs, crashes or exhausts memory is ended with its process. A new child then runs
the notebook again without that statement. Randomness is fixed, so it reaches the same state.
"""

import re
import sys
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import TypeVar

import psutil
from msgspec.structs import asdict

from statgrade.errors import GraderError, StoppedError
from statgrade.inspection.holds import Hold
from statgrade.inspection.statements import Statement
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.budget import Budget
from statgrade.sandbox.engine import Engine
from statgrade.sandbox.process import ChildProcess
from statgrade.sandbox.scratch import files_in, is_disk_full
from statgrade.sandbox.trace import Fault, Trace

T = TypeVar("T")
_MAX_CHECKS = 2000
_DISK_FULL = "the disk for temporary files is full. Free some room, and run this again"
_parsed: OrderedDict[tuple[str, bool], list[Statement]] = OrderedDict()


@dataclass
class CellRun:
    outputs: list[wire.Output] = field(default_factory=list)
    fault: Fault | None = None  # its first
    skipped: list[str] = field(default_factory=list)  # programs that it wanted


class Runner:
    """One pass through a notebook, in one child.

    With `whole_cells`, as for Otter and nbgrader, a cell ends at its first error. Without, a
    statement that fails costs only itself, and a handout's stubs are left out.
    """

    def __init__(self, child: ChildProcess, budget: Budget, whole_cells: bool) -> None:
        self.child, self.budget, self.whole_cells = child, budget, whole_cells
        self.trace = Trace()
        # Runs the test of this name, which a statement has asked for. Returns whether there is one.
        self.on_check: Callable[[str], bool] = lambda name: False
        # May run something that defines this missing name. Returns whether it did.
        self.on_missing: Callable[[str], bool] = lambda name: False
        # Called with each statement's place before it runs. It may put questions to the child.
        self.before_statement: Callable[[Hashable], None] = lambda at: None
        self.substitutes: dict[Hashable, str] = {}  # other text for the statements at these places
        self._seen: Counter[str] = Counter()
        self._checks = self._depth = self._allowances = 0

    def allow(self, seconds: float) -> None:
        """The requests from here on share so many seconds."""
        self._allowances += 1
        self.child.allow(seconds)

    def processor_time(self) -> float:
        """The child's and ours together. Unlike the clock, it does not grow on a busy machine."""
        try:
            return time.thread_time() + sum(self.child.process.cpu_times()[:2])
        except psutil.Error:
            return 0.0  # it has ended, and the next request will say so

    def close(self) -> None:
        self.child.close()

    def ask(
        self, request: wire.Request, kind: type[T], doing: Hashable, suspects: Iterable[str] = ()
    ) -> T:
        """If the child has to be ended, `doing` is what later passes will leave out."""
        before = self.child.seconds
        try:
            return self.child.ask(request, kind)
        except StoppedError as error:
            self.check_disk()
            if self.budget.charge(error, suspects, doing):
                self.budget.fatal[doing] = Fault("", str(error), timed_out=error.timed_out)
            raise
        finally:
            self.budget.spent += self.child.seconds - before

    def check_disk(self, reported: bool = False) -> None:
        """Code that cannot write its files fails in any number of ways, and none is a grade."""
        if reported or is_disk_full(self.child.scratch):
            raise GraderError(_DISK_FULL)

    def parse(self, source: str) -> list[Statement]:
        """A child does it, since text can be made to crash or stall the parser."""
        label = (source, self.whole_cells)
        if fatal := self.budget.fatal.get(label):
            return [Statement(source[:60], broken=f"it {fatal.reason}")]
        trusted = label in _parsed or not self._seen  # no notebook's code has run in this child
        if (statements := _parsed.pop(label, None)) is None:
            self.allow(self.budget.allowance())
            parsed = self.ask(wire.Parse(*label), list[wire.Parsed], label)
            statements = [Statement(**asdict(one)) for one in parsed]
        if trusted and len(source) < 10_000:
            _parsed[label] = statements
            if len(_parsed) > 1000:
                _parsed.popitem(last=False)
        return statements

    def run_cell(
        self,
        source: str,
        ran: str | None = None,
        counted: bool = True,
        statements: list[Statement] | None = None,
    ) -> CellRun:
        """`ran` is how the saved notebook shows it ending: "ok", an error's name, or None.

        A cell that is not `counted` is the grader's own, and gets no number in `In` and `Out`.
        """
        run = CellRun()
        if not source.strip():
            return run
        statements = (statements or self.parse(source)) or [Statement("")]
        self._seen[source] += 1
        cell = (source, self._seen[source])
        loads = (name for statement in statements for name in statement.loads)
        names = self.trace.reach(loads) if self.budget.suspects else []
        allowed_at = -1
        for place, statement in enumerate(statements):
            self.before_statement((cell, place))
            if allowed_at != self._allowances:  # a cell's statements share their time
                self.allow(self.budget.allowance(names, proven=cell in self.budget.finished))
                allowed_at = self._allowances
            if run.fault and self.whole_cells:
                self.trace.record((cell, place), statement, run.fault)
                continue
            last = place + 1 == len(statements)
            text = self.substitutes.get((cell, place), statement.source)
            request = wire.Run(text, statement.checks, last and not self._depth)
            request.show, request.broken = last and not statement.quiet, statement.broken
            if statement.blank and not self.whole_cells:
                request.source = ""
            if place == 0:
                request.cell, request.counted = source[:100_000], counted and not self._depth
            reply, fault = self._run_statement(request, statement, (cell, place), ran)
            hold = Hold("program", reply.skipped) if reply.skipped else None
            is_check = statement.checks and not self.whole_cells
            self.trace.record((cell, place), statement, None if is_check else fault, hold)
            run.outputs, run.fault = reply.outputs, run.fault or fault
            if reply.skipped:
                run.skipped.append(reply.skipped)
        self.budget.finished.add(cell)
        return run

    def _run_statement(
        self, request: wire.Run, statement: Statement, doing: Hashable, ran: str | None
    ) -> tuple[wire.Ran, Fault | None]:
        first_line = statement.source.split("\n", 1)[0].strip()[:100]
        if fatal := self.budget.fatal.get(doing):
            request.stopped, doing = f"this cell {fatal.reason}", (doing, "stopped")
            # Even the cell's text may be too much for a child.
            reply = wire.Ran() if doing in self.budget.fatal else self._send(request, doing, [])
            return reply, replace(
                fatal, line=first_line, hold=Hold("time") if ran == "ok" else None
            )
        while True:
            functions = self.trace.functions(statement.loads)
            request.calls_functions = bool(functions)
            reply = self._send(request, doing, functions)
            self._depth += 1
            try:
                if not (reply.missing and self._depth <= 50 and self.on_missing(reply.missing)):
                    break
            finally:
                self._depth -= 1
            request.cell = ""
        if not reply.error:
            return reply, None
        self.check_disk(reply.disk_full)
        if statement.broken:
            hold = _newer_syntax(statement) if ran != "SyntaxError" else None
            return reply, Fault(first_line, f"cannot run: {statement.broken}", hold=hold)
        return reply, _fault(reply, reply.line or first_line, f"failed: {reply.error}", ran)

    def _send(self, request: wire.Run, doing: Hashable, suspects: Iterable[str]) -> wire.Ran:
        reply = self.ask(request, wire.Ran, doing, suspects)
        while reply.check:
            self._checks += 1
            known = self._checks < _MAX_CHECKS and self.on_check(reply.check)
            self.allow(self.budget.allowance())
            reply = self.ask(wire.Resume(known), wire.Ran, doing, suspects)
        return reply

    def run_case(self, request: wire.RunTest, place: int) -> Fault | None:
        doing = (self._seen.total(), self._checks, request.test, place)
        if doing in self.budget.fatal:
            return self.budget.fatal[doing]
        self.allow(self.budget.allowance([request.test]))
        reply = self.ask(request, wire.Ran, doing, [request.test])
        return _fault(reply, "", reply.error, None) if reply.error else None

    def hold_behind(self, source: str) -> Hold | None:
        """The hold of an earlier failure that this test depends on. It may be code or a doctest."""
        names = re.findall(r"(?<![\w.])[^\W\d]\w*", source)
        names = [name for name in names if self.trace.writers([name])]
        inside = filter(None, map(self.trace.hold_inside, self.trace.functions(names)))
        return self.trace.hold_behind(names) or next(inside, None)

    def files(self) -> dict[str, bytes]:
        """What is in the child's folder now."""
        return files_in(self.child.scratch)


def _fault(reply: wire.Ran, line: str, reason: str, ran: str | None) -> Fault:
    hold = None if ran == reply.kind else reply.hold  # it failed just so for the student too
    if ran == "ok" and not hold and not reply.typo:
        hold = Hold("differs")
    return Fault(line, reason, missing=reply.missing, hold=hold, inside=tuple(reply.inside))


def _newer_syntax(statement: Statement) -> Hold | None:
    """Since Python 3.12, which Colab has, an f-string may hold its own kind of quote."""
    balanced = all(
        statement.source.count(a) == statement.source.count(b) for a, b in ("()", "[]", "{}")
    )
    if sys.version_info < (3, 12) and "f-string" in statement.broken and balanced:
        return Hold("version", "Python 3.12")
    return None


def start_notebook(
    engine: Engine,
    files: Mapping[str, bytes],
    budget: Budget,
    start: wire.Start,
    work: Callable[[Runner], T],
) -> tuple[Runner, T]:
    """Do `work` in a new child, and again in another after each stop, until it gets through.

    The caller closes the runner that did.
    """
    while True:
        runner = Runner(engine.spawn(files), budget, start.whole_cells)
        try:
            runner.allow(budget.allowance(proven=True))
            runner.ask(start, type(None), None)
            done = work(runner)
            runner.check_disk()
            return runner, done
        except BaseException as error:
            runner.close()
            if not isinstance(error, StoppedError):
                raise


def run_notebook(
    engine: Engine,
    files: Mapping[str, bytes],
    budget: Budget,
    start: wire.Start,
    work: Callable[[Runner], T],
) -> T:
    """Like `start_notebook`, for work that needs nothing more from the child afterwards."""
    runner, done = start_notebook(engine, files, budget, start, work)
    with closing(runner):
        return done
