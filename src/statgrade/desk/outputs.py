"""Supplies each student's outputs: those that they saved or, if there are none, a new run's."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import TYPE_CHECKING

from statgrade.errors import StatgradeError
from statgrade.results.folder import ResultsFolder
from statgrade.results.model import Result
from statgrade.results.notebook_copies import stored_notebook
from statgrade.results.outputs import Outputs, store_outputs, stored_outputs

if TYPE_CHECKING:
    from statgrade.grading.grader import Grader

_WANTED = 4  # the notebook on a marker's screen, and those that are likely to come next


class OutputSource:
    """Runs one notebook at a time on a thread of its own, so that no page waits for a run."""

    def __init__(
        self,
        folder: ResultsFolder,
        open_grader: Callable[[], AbstractContextManager["Grader"]] | str,
    ) -> None:
        """In place of `open_grader`, text says why no notebook can be run."""
        self.folder, self.open_grader = folder, open_grader
        self._wanted: deque[Result] = deque(maxlen=4 * _WANTED)
        self._failed: dict[str, str] = {}
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._is_closed = False

    def get(self, result: Result, upcoming: list[Result]) -> Outputs | str | None:
        """The outputs, or why there are none, or None while they are being made."""
        outputs = stored_outputs(self.folder, result)
        if isinstance(self.open_grader, str):
            return outputs or self.open_grader
        with self._changed:
            for one in reversed([result, *upcoming][:_WANTED]):
                if one not in self._wanted and not (one is result and outputs):
                    self._wanted.append(one)
            if not self._thread.ident:
                self._thread.start()
            self._changed.notify()
        return outputs or self._failed.get(result.submission)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        if self._thread.ident:
            self._thread.join(3)  # the sandbox ends with this process in any case

    def _next(self) -> Result | None:
        with self._changed:
            self._changed.wait_for(lambda: self._wanted or self._is_closed)
            return None if self._is_closed else self._wanted.pop()

    def _work(self) -> None:
        assert not isinstance(self.open_grader, str)
        grader = None
        with ExitStack() as stack:
            while result := self._next():
                if result.submission in self._failed or stored_outputs(self.folder, result):
                    continue
                try:
                    if (notebook := stored_notebook(self.folder, result)) is None:
                        raise StatgradeError("its copy is not in notebooks/")
                    grader = grader or stack.enter_context(self.open_grader())
                    store_outputs(self.folder, result, grader.run_to_show(notebook), saved=False)
                except Exception as error:  # the answer can be marked all the same
                    why = f"It was saved without outputs, and cannot be run here: {error}"
                    self._failed[result.submission] = why
