"""The child's side of running a notebook: one statement at a time, as a Jupyter kernel would."""

import ast
import asyncio
import errno
import inspect
import linecache
import os
import re
import sys
import traceback
import warnings
from functools import partial
from pathlib import Path
from typing import Any

from statgrade.inspection.exceptions import explain, failing_line, functions_on_stack
from statgrade.inspection.missing import hold_of, is_typo
from statgrade.inspection.plain import clean_text
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.commands import Commands
from statgrade.sandbox.offline import serve_copies_from
from statgrade.sandbox.outputs import Outputs, Stream
from statgrade.sandbox.pictures import open_figures, picture
from statgrade.sandbox.shell import allow_layout, close_figures


def _warn_as_usual() -> None:
    warnings.resetwarnings()
    for hidden in (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning):
        warnings.simplefilter("ignore", hidden)
    warnings.filterwarnings("default", category=DeprecationWarning, module="__main__")


def describe_failure(error: BaseException, names: dict[str, Any]) -> wire.Ran:
    """What the grader needs to know about an exception from the notebook's code."""
    line = failing_line(error, names) or str(getattr(error, "text", None) or "")
    return wire.Ran(
        explain(error),
        clean_text(line.strip(), 100),
        missing=clean_text(error.name or "", 200) if type(error) is NameError else "",
        hold=hold_of(error),
        kind=clean_text(type(error).__name__, 100),
        typo=is_typo(error, names),
        inside=functions_on_stack(error, names),
        disk_full=isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT),
    )


class Kernel:
    def __init__(self, shell: Any, start: wire.Start) -> None:
        self.shell, self.names, self.start = shell, shell.user_ns, start
        self.outputs = Outputs()
        self.commands = Commands(shell)
        self.loop: asyncio.AbstractEventLoop | None = None
        self.statements = 0
        serve_copies_from(os.getcwd())
        shell._showtraceback = lambda kind, error, lines: self._show_error(error)
        shell.display_pub.publish = lambda data, *a, **k: self.outputs.show("display_data", data)
        shell.display_pub.clear_output = lambda wait=False: self.outputs.clear(wait)
        # For `%cd`, `%cd -`, and imports from the folder that they lead to.
        shell.home_dir, shell.history_manager.dir_hist[:] = os.getcwd(), [Path.cwd()]
        sys.path.append("")
        _warn_as_usual()
        if start.keep_outputs:
            self._collect_outputs()
        else:  # nobody will look, and formatting a table takes longer than most cells
            shell.display_formatter.format = lambda *args, **options: ({}, {})

    def _collect_outputs(self) -> None:
        import matplotlib.pyplot as plt

        sys.stdout = Stream("stdout", lambda: self.outputs)
        sys.stderr = Stream("stderr", lambda: self.outputs)
        formatter = self.shell.display_formatter
        formatter.active_types = formatter.format_types
        formatter.formatters["image/png"].for_type(plt.Figure, picture)  # type: ignore[attr-defined]
        plt.show = partial(self._show_figures)  # choosing a backend sets an attribute on it
        allow_layout()

    def run(self, request: wire.Run) -> wire.Ran:
        """Run one statement. A cell's outputs come back with the statement that ends it."""
        reply = wire.Ran()
        self.commands.skipped = ""
        try:
            if request.cell:
                self._open_cell(request.cell, request.counted)
            if request.stopped:
                raise TimeoutError(request.stopped)
            if magic := self._automagic(request):
                self._execute(magic, show=True)
            elif request.broken:
                kind, _, reason = request.broken.partition(": ")
                raise (IndentationError if kind == "IndentationError" else SyntaxError)(reason)
            elif request.source:
                self._execute(request.source, request.show)
        except MemoryError:
            raise
        except BaseException as error:
            reply = describe_failure(error, self.names)
            self._show_error(error)
        reply.skipped = self.commands.skipped
        if request.ends_cell or (reply.error and self.start.whole_cells):
            try:
                self._show_figures()
            except Exception as error:
                self._show_error(error)
            reply.outputs = self.outputs.items if self.start.keep_outputs else []
        return reply

    def _open_cell(self, cell: str, counted: bool) -> None:
        self.outputs = Outputs()
        if counted:
            history = self.shell.history_manager
            number = len(history.input_hist_parsed)
            # IPython's versions differ in when they advance the count.
            self.shell.execution_count += number - self.shell.displayhook.prompt_count
            has_magic = re.search(r"(?m)^\s*[%!]|=\s*[%!]", cell)
            history.store_inputs(number, self._translated(cell) if has_magic else cell, cell)

    def _translated(self, cell: str) -> str:
        try:
            return str(self.shell.transform_cell(cell))
        except Exception:
            return cell

    def _automagic(self, request: wire.Run) -> str:
        """A cell of one line may call a magic without its %, as in `mkdir data`."""
        line = request.cell.strip()
        word = re.match(r"\w*", line)
        if not (word and request.ends_cell) or "\n" in line or re.match(r"\w+\s*:.*=", line):
            return ""
        if word[0] not in self.shell.magics_manager.magics["line"]:
            return ""
        translated = str(self.shell.prefilter(line))
        return translated if translated != line else ""

    def _execute(self, source: str, show: bool) -> None:
        self.statements += 1
        file = f"<statement {self.statements}>"
        linecache.cache[file] = (0, None, source.splitlines(keepends=True), file)
        compiler = self.shell.compile  # it remembers `from __future__` imports
        tree, mode = compiler.ast_parse(source, file), "exec"
        if show and isinstance(tree.body[0], ast.Expr):
            tree, mode = ast.Expression(tree.body[0].value), "eval"
        with compiler.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
            code = compiler(tree, file, mode)
        value = eval(code, self.names)
        if code.co_flags & inspect.CO_COROUTINE:
            self.loop = self.loop or asyncio.new_event_loop()
            value = self.loop.run_until_complete(value)
        if value is not None:
            self.shell.displayhook.update_user_ns(value)  # `_`, `_3` and `Out[3]`
            if self.start.keep_outputs:
                self.outputs.show("execute_result", self.shell.display_formatter.format(value)[0])

    def _show_figures(self, *args: Any, **options: Any) -> None:
        try:
            for figure in open_figures() if self.start.keep_outputs else ():
                if self.outputs.room > 0 and self.outputs.shown < 200:
                    data = {"text/plain": repr(figure), "image/png": picture(figure)}
                    self.outputs.show("display_data", data)
        finally:
            close_figures()

    def _show_error(self, error: BaseException) -> None:
        if not self.start.keep_outputs:
            return
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename != __file__]
        summary, name = explain(error), clean_text(type(error).__name__, 100)
        lines = "".join(traceback.format_list(frames[-30:])) + summary
        value = summary.removeprefix(f"{name}: ")
        self.outputs.error({"name": name, "value": value, "traceback": clean_text(lines)})
