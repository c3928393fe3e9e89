"""The memory limit of a child that is not forked, kept by the grader. Linux has `limits.py`."""

import sys
from contextlib import ExitStack, suppress

import psutil


class MemoryLimit:
    """Allows a process `memory` bytes more than it has now.

    Windows refuses it any more. macOS enforces no such limit, so the caller has to keep looking.
    """

    def __init__(self, process: psutil.Process, memory: int) -> None:
        self._process, self._memory, self._held = process, memory, ExitStack()
        at_first = process.memory_info()
        self._resident = at_first.rss
        if sys.platform == "win32":
            from statgrade.sandbox.job_object import put_in_job

            self._held.callback(put_in_job(process.pid, at_first.private + memory))

    def is_used_up(self) -> bool:
        """Whether the process has all but an eighth of it in use, as Linux's children are told."""
        with suppress(psutil.Error):  # it has ended
            return self._process.memory_info().rss - self._resident > self._memory * 7 // 8
        return False

    def close(self) -> None:
        self._held.close()
