"""Lets Run All reach the summary, whatever is still blank.

Jupyter stops at the first error. So a statement that may fail for want of an answer is run here,
and one line takes the place of its traceback. A student's own errors are left to IPython.
"""

import re
import sys
from collections import deque
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field
from io import StringIO
from types import CodeType
from typing import Any

from statgrade.inspection.editing import restored
from statgrade.inspection.exceptions import as_raised, failing_line
from statgrade.inspection.statements import Statement, split_cell
from statgrade.student.history import Attempt, History
from statgrade.student.layout import Layout, cell_digest

_UNKNOWN = "Is it misspelt, text without quotes, or from a cell or an import that has not run?"


@dataclass
class _Cell:
    statements: deque[Statement]  # those that are still to run
    is_provided: bool
    id: str | None
    figures: list[Any] = field(default_factory=list)  # those that were there before it
    done: list[Statement] = field(default_factory=list)
    is_told: bool = False  # the line on what it needs has been printed


class Watcher:
    def __init__(self, shell: Any, layout: Layout) -> None:
        self.shell, self.layout = shell, layout
        self.history = History(shell.user_ns, layout.questions)
        self._cells: list[_Cell] = []  # a magic may run a cell within a cell
        self._run_as_usual, shell.run_code = shell.run_code, self._run_code
        shell.events.register("pre_run_cell", self._open_cell)
        shell.events.register("post_run_cell", self._close_cell)

    def _open_cell(self, info: Any) -> None:
        is_provided = cell_digest(info.raw_cell) in self.layout.provided
        statements = deque(split_cell(info.raw_cell, whole=True))
        own_id = getattr(info, "cell_id", None)  # IPython 7 has none
        self._cells.append(_Cell(statements, is_provided, own_id, list(_recent_figures())))

    def _close_cell(self, result: Any) -> None:
        if not self._cells:  # the set-up cell, which had begun before we were listening
            data = {n for n, value in self.shell.user_ns.items() if hasattr(type(value), "shape")}
            self.history.handed_out = self.history.handed_out or data
            return
        cell = self._cells.pop()
        if error := result and (result.error_before_exec or result.error_in_exec):
            for statement in cell.statements:
                attempt = self.history.begin(statement, cell.is_provided)
                attempt.failure = self._failure(error, statement if statement.broken else None)
                self.history.record(attempt)
        if cell.is_provided:  # or a check would take its picture for the student's own
            new = [f for f in _recent_figures() if f not in cell.figures]
            for figure in (f for f in new if any(axes.has_data() for axes in f.axes)):
                _recent_figures().remove(figure)

    async def _run_code(self, code: CodeType, result: Any = None, *, async_: bool = False) -> bool:
        """IPython calls this for each statement of a cell. True ends the cell as failed."""
        cell, history = self._cells[-1] if self._cells else None, self.history
        if cell is None or not cell.statements:
            return bool(await self._run_as_usual(code, result, async_=async_))
        statement = cell.statements.popleft()
        attempt, failed = history.begin(statement, cell.is_provided), False
        attempt.cell = cell.id
        if self._is_left_over(attempt):
            return False
        if history.checker and statement.source.startswith(("check(", "check.all(")):
            with restored(self.shell.user_ns):  # the student may have taken the name
                self.shell.user_ns["check"] = history.checker
                return bool(await self._run_as_usual(code, result, async_=async_))
        read = [] if statement.defines else statement.loads
        read = [name for name in read if name not in statement.binds or history.latest(name)]
        needs = history.unfinished(read)
        answers = history.answers_behind(read) if cell.is_provided else []
        if cell.is_provided and (needs or (cell.is_told and "check" not in read)):
            if not needs and (statement.binds or statement.changes):  # a later cell may use it
                with redirect_stdout(StringIO()), redirect_stderr(StringIO()), suppress(Exception):
                    exec(code, self.shell.user_global_ns, self.shell.user_ns)
            self._give_up(cell, attempt, needs)
        elif attempt.gap.startswith("while "):
            pass  # `...` counts as true, so it would never end
        elif needs or answers or attempt.gap:
            try:
                running = eval(code, self.shell.user_global_ns, self.shell.user_ns)
                if async_:
                    await running
            except Exception as error:
                self._excuse(cell, attempt, error, needs, answers)
            else:  # an unfinished function hands back None without failing
                attempt.is_done = True
                attempt.needs = needs if self._is_empty(statement.binds) else []
        elif failed := await self._run_as_usual(code, result, async_=async_):
            error_in_exec = getattr(result, "error_in_exec", None)
            attempt.failure = self._failure(error_in_exec) if error_in_exec else "failed"
        history.record(attempt, cell.done)
        cell.done.append(statement)
        return bool(failed)

    def _is_left_over(self, attempt: Attempt) -> bool:
        """Whether it is a stub whose answer stands in another cell. Grading skips it too."""
        earlier = map(self.history.latest, attempt.statement.binds)
        elsewhere = (e and not e.gap and e.cell and e.cell != attempt.cell for e in earlier)
        return attempt.statement.blank and all(elsewhere)

    def _is_empty(self, names: list[str]) -> bool:
        values = [self.shell.user_ns.get(name) for name in names]
        return any(value is None or value is ... for value in values)

    def _excuse(
        self, cell: _Cell, attempt: Attempt, error: Exception, needs: list[str], answers: list[str]
    ) -> None:
        unknown = error.name if isinstance(error, NameError) else None
        if unknown and re.match(rf"{unknown}\s*==", attempt.statement.source):
            self._give_up(cell, attempt, [], f"To set {unknown}, write one =. Two only compare.")
        elif needs:
            self._give_up(cell, attempt, needs)
        elif answers and unknown:
            told = f"This cell needs {unknown}, which no cell that has run defines."
            self._give_up(cell, attempt, [], told)
        elif answers:
            named = self.layout.named(answers)
            told = f"This cell could not use your answer to {named}. {as_raised(error)}"
            self._give_up(cell, attempt, answers, told)
        elif not attempt.statement.blank:
            self._give_up(cell, attempt, [], f"Replace the `...` in the line `{attempt.gap}`.")

    def _give_up(self, cell: _Cell, attempt: Attempt, needs: list[str], told: str = "") -> None:
        attempt.needs = needs
        if not cell.is_told:
            then = "Finish that, and run the cells from there to here."
            print((told or f"This cell needs {self.layout.named(needs)}. {then}").replace("`", ""))
        cell.is_told = True
        if cell.is_provided and (pyplot := sys.modules.get("matplotlib.pyplot")):
            pyplot.close("all")  # half a picture would mislead

    def _failure(self, error: BaseException, broken: Statement | None = None) -> str:
        line = broken.source if broken else failing_line(error, self.shell.user_ns)
        place = f" at the line `{line.replace('`', chr(39))}`" if line else ""
        if isinstance(error, KeyboardInterrupt):
            return f"was interrupted{place}"
        advice = f". {_UNKNOWN}" if isinstance(error, NameError) else ""
        return f"failed{place}: {broken.broken if broken else as_raised(error)}{advice}"


def _recent_figures() -> list[Any]:
    """An exam's handout does not keep them."""
    return getattr(sys.modules.get("statgrade.inspection.drawings"), "recent", [])


def watch(layout: Layout) -> History:
    """Follow this kernel's cells from now on. Outside IPython, the history stays empty."""
    from IPython import get_ipython

    if (shell := get_ipython()) is None:
        return History({}, layout.questions)
    watcher = getattr(shell.run_code, "__self__", None)
    if not isinstance(watcher, Watcher):  # the set-up cell may be run again
        watcher = Watcher(shell, layout)
    watcher.layout, watcher.history.answers = layout, layout.questions
    return watcher.history
