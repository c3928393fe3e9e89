"""Starts and ends the processes that run notebooks: by fork if that is safe, or else afresh."""

import os
import select
import signal
import socket
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

import msgspec
import psutil

from statgrade.errors import StatgradeError
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.scratch import new_folder, remove_folder
from statgrade.sandbox.settings import HOME_VARIABLES, MB, Setup

# Imports make little garbage, so collecting waits until `parent.warm_up` is through.
_START = (
    "import gc, sys; gc.disable(); sys.path[:] = sys.argv[2:]; "
    "from statgrade.sandbox.parent import main; main()"
)
# Huge pages make a fork cheaper. The thresholds are the highest that glibc would reach by itself,
# and spare each child the page faults of mapping every large array anew.
_MALLOC = (
    "glibc.malloc.hugetlb=1:"
    f"glibc.malloc.mmap_threshold={32 * MB}:glibc.malloc.trim_threshold={64 * MB}"
)
_MOST_SPARES = 6  # each holds about 150 MB
ENDED = "the process that runs notebooks has ended"


class Connection(NamedTuple):
    """The pipes to a new child, and what to call when it is no longer needed."""

    requests: IO[bytes]
    replies: IO[bytes]
    release: Callable[[], None] = lambda: None
    memory: int | None = None  # what it may allocate, if it cannot hold itself to that


class ForkLauncher:
    """Starts the warm parent, and asks it to fork each child."""

    def __init__(self, setup: Setup) -> None:
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            setup.control = theirs.fileno()
            self._parent = _start(setup, Path(setup.scratch), subprocess.DEVNULL, [setup.control])

    def is_warming_up(self) -> bool:
        return not select.select([self._control], [], [], 0)[0]

    def launch(self, folder: Path) -> Connection:
        (their_requests, requests), (replies, their_replies) = os.pipe(), os.pipe()
        try:
            socket.send_fds(self._control, [os.fsencode(folder)], [their_requests, their_replies])
        except OSError as error:
            raise StatgradeError(ENDED) from error
        finally:
            os.close(their_requests)
            os.close(their_replies)
        return Connection(open(requests, "wb"), open(replies, "rb"))

    def close(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._parent.communicate(timeout=5)  # on this it ends its children, then itself
        self._parent.kill()
        self._parent.wait()
        self._control.close()


class _Program(NamedTuple):
    process: "subprocess.Popen[bytes]"
    home: Path  # empty, and its own until it is told its scratch folder

    def end(self) -> None:
        _end_with_descendants(self.process)
        remove_folder(self.home)


class ProgramLauncher:
    """Starts each child as a new Python program, which serves once. Any thread may call it.

    Imports take most of a child's life. So spare programs do theirs ahead of need, on the cores
    that no worker uses, and then wait to be told a scratch folder.
    """

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._spares: deque[_Program] = deque()
        self._in_use: dict[_Program, int] = {}  # each with the thread that asked for it
        self._launched = 0
        self._lock = threading.Lock()
        self._closed = False
        self._start_spares()

    def is_warming_up(self) -> bool:
        return False

    def launch(self, folder: Path) -> Connection:
        with self._lock:
            if self._closed:
                raise StatgradeError(ENDED)
            program = self._spares.popleft() if self._spares else self._new_program()
            self._in_use[program] = threading.get_ident()
            self._launched += 1
            self._start_spares()
        requests, replies = program.process.stdin, program.process.stdout
        assert requests and replies
        with suppress(OSError):  # if it has ended, its silence says so
            wire.send(requests, os.fsencode(folder))
        return Connection(requests, replies, lambda: self._end(program), self._setup.memory)

    def _start_spares(self) -> None:
        """Their number grows with use, so that a short job starts few in vain."""
        idle_cores = (os.cpu_count() or 1) - len(set(self._in_use.values()))
        while len(self._spares) < max(1, min(idle_cores, self._launched, _MOST_SPARES)):
            self._spares.append(self._new_program())

    def _new_program(self) -> _Program:
        home = new_folder(Path(self._setup.scratch), {})
        return _Program(_start(self._setup, home, subprocess.PIPE, []), home)

    def _end(self, program: _Program) -> None:
        with self._lock:
            program.end()
            self._in_use.pop(program, None)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for program in self._in_use:
                program.end()
            while self._spares:
                (spare := self._spares.pop()).end()
                spare.process.communicate()  # closes its pipes


def _start(setup: Setup, folder: Path, output: int, keep: list[int]) -> "subprocess.Popen[bytes]":
    """Run `parent.main` in a new Python, which inherits only the file descriptors in `keep`."""
    # The working folder is on the path of `python -m`, and must not become readable.
    here = Path.cwd().resolve()
    path = [
        p for p in sys.path if p and (Path(p).resolve() != here or (here / "statgrade").is_dir())
    ]
    return subprocess.Popen(
        [sys.executable, "-c", _START, msgspec.json.encode(setup).decode(), *path],
        cwd=folder,
        env=_environment(str(folder)),
        stdin=subprocess.PIPE,
        stdout=output,
        pass_fds=keep,
        start_new_session=True,  # Ctrl-C is for the grader, which then ends the rest
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same on Windows
    )


def _environment(home: str) -> dict[str, str]:
    """A bare environment. Of the user's variables it has only those that Python needs."""
    needed = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    single = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "MALLOC_ARENA_MAX")
    return {
        **{name: os.environ[name] for name in needed if name in os.environ},
        **dict.fromkeys(single, "1"),
        **dict.fromkeys(HOME_VARIABLES, home),
        "PATH": os.defpath,
        "GLIBC_TUNABLES": _MALLOC,
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "TZ": "UTC",
        "JOBLIB_MULTIPROCESSING": "0",
        "MPLBACKEND": "agg",
        # Kept between runs for the font list, and apart from the user's own styles.
        "MPLCONFIGDIR": str(Path.home() / ".cache" / "statgrade" / "matplotlib"),
    }


def _end_with_descendants(process: "subprocess.Popen[bytes]") -> None:
    """Kill the process, and any that its unconfined code has started."""
    if process.returncode is not None:
        return
    with suppress(psutil.Error):
        for descendant in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.Error):
                descendant.kill()
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
