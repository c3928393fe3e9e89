"""The grader's handle on one child: sends requests, keeps its time, and ends it."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
import psutil

from statgrade.errors import CrashError, StatgradeError, StoppedError
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.launch import ENDED, Connection
from statgrade.sandbox.memory import MemoryLimit
from statgrade.sandbox.scratch import overflows, remove_folder

T = TypeVar("T")
_TICK = 0.1
_encode = msgspec.msgpack.Encoder().encode
_CRASHED = "crashed Python, or was killed for using too much memory"
_OUT_OF_MEMORY = "used more memory than grading allows"


class Stopwatch:
    """Counts the time that a process computes or sleeps, but not time it waits for a core."""

    def __init__(self, process: psutil.Process) -> None:
        self.process = process
        self.awake = 0.0
        self.last = time.monotonic()
        self.first_cpu, self.first_waits = self._cpu(), self._waits()
        self.waited = 0.0

    def read(self) -> float:
        now = time.monotonic()
        self.awake += min(now - self.last, 10 * _TICK)  # a long gap means that we were suspended
        self.last = now
        waits = (wait - self.first_waits.get(task, 0.0) for task, wait in self._waits().items())
        self.waited = max(self.waited, *waits, 0.0)
        return max(self._cpu() - self.first_cpu, self.awake - self.waited)

    def _cpu(self) -> float:
        return sum(self.process.cpu_times()[:2])

    def _waits(self) -> dict[str, float]:
        waits = {}
        for file in Path(f"/proc/{self.process.pid}/task").glob("*/schedstat"):
            with suppress(OSError, IndexError):  # a thread that has just ended
                waits[file.parent.name] = int(file.read_text().split()[1]) / 1e9
        return waits


class ChildProcess:
    """One running child. A watchdog kills it if it uses too much time, disk or memory."""

    def __init__(
        self,
        connection: Connection,
        scratch: Path,
        files: Mapping[str, bytes],
        engine_ended: threading.Event,
    ) -> None:
        self.requests, self.replies, self._release, memory = connection
        self.scratch, self._engine_ended = scratch, engine_ended
        self.seconds = 0.0  # used in all, to within a tick per stretch
        self._supplied = list(map(len, files.values()))
        self._allowance: list[float] | None = None
        self._waiting = False
        self._stopped: StoppedError | None = None
        self._closed = threading.Event()
        try:  # sent before any student code has run, so it can be believed
            self.process = psutil.Process(wire.decode(wire.receive(self.replies)[1:], int))
            self._memory = MemoryLimit(self.process, memory) if memory else None
        except (EOFError, ValueError, psutil.Error) as error:
            raise StatgradeError("the process that runs notebooks could not start") from error
        self._watchdog = threading.Thread(target=self._watch, daemon=True)
        self._watchdog.start()

    def allow(self, seconds: float) -> None:
        """Start a new stretch: the requests from here on share so many seconds."""
        self._allowance = [seconds]

    def ask(self, request: wire.Request, kind: type[T]) -> T:
        """Send a request and return its reply. After a StoppedError the child is of no more use."""
        self._waiting = True
        try:
            wire.send(self.requests, _encode(request))
            reply = wire.receive(self.replies, wire.MAX_LONG_REPLY)
            if reply == wire.OUT_OF_MEMORY or self._is_out_of_memory():
                raise StoppedError(_OUT_OF_MEMORY)
            if reply == wire.TOO_LARGE:
                raise StoppedError("gave a result that is too large to grade")
            return wire.read_reply(reply, kind)
        except (EOFError, OSError, ValueError) as error:
            raise self._stopped or CrashError(_CRASHED) from error
        finally:
            self._waiting = False
            if self._engine_ended.is_set():  # then a child's death is not the student's fault
                raise StatgradeError(ENDED)

    def _is_out_of_memory(self) -> bool:
        return self._memory is not None and self._memory.is_used_up()

    def _watch(self) -> None:
        stretch, stopwatch, before = None, None, 0.0
        with suppress(psutil.Error):
            while not self._closed.wait(_TICK):
                if overflows(self.scratch, sum(self._supplied), len(self._supplied)):
                    return self._stop(StoppedError("wrote more files than grading allows"))
                if self._is_out_of_memory():
                    return self._stop(StoppedError(_OUT_OF_MEMORY))
                if not self._waiting or self._allowance is None:
                    continue
                if stretch is not self._allowance or stopwatch is None:
                    stretch, stopwatch = self._allowance, Stopwatch(self.process)
                    before = self.seconds + _TICK
                used = stopwatch.read()
                self.seconds = before + used
                if used > stretch[0]:
                    reason = f"did not finish within {stretch[0]:.3g} seconds"
                    return self._stop(StoppedError(reason, timed_out=True))

    def _stop(self, reason: StoppedError) -> None:
        self._stopped = reason
        self._kill()

    def _kill(self) -> None:
        with suppress(psutil.Error):
            self.process.kill()

    def close(self) -> None:
        if self._memory:
            self._memory.close()
        self._release()
        self._closed.set()
        self._kill()
        self._watchdog.join()
        for pipe in (self.requests, self.replies):
            with suppress(OSError):
                pipe.close()
        remove_folder(self.scratch)
