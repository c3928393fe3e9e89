"""Starts the warm parent, and gets children from it. It imports nothing heavy itself."""

import errno
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import IO, Any

import msgspec
import psutil

from statgrade.errors import StatgradeError, StoppedError
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.process import ChildProcess
from statgrade.sandbox.scratch import remove_folder
from statgrade.sandbox.settings import Guard, Setup, child_memory

_START = "import sys; sys.path[:] = sys.argv[2:]; from statgrade.sandbox.parent import main; main()"
_NO_CONFINEMENT = (
    "student code cannot be confined here ({}). Grade on Linux 5.13 or later with Landlock, in a "
    "virtual machine that has it, or on Gradescope; or pass --unconfined if you trust the code."
)
_ENDED = "the process that runs notebooks has ended"
# A student's file may stand where one of the staff's folders does, or have an impossible name.
_NO_SUCH_PLACE = (errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENAMETOOLONG)


def can_fork() -> bool:
    # macOS has fork, but its system libraries are not safe to use after one.
    return sys.platform == "linux" and hasattr(os, "fork")


def _try_landlock() -> None:
    from landlockpy import AccessFS, Ruleset

    with Ruleset() as rules:
        rules.allow_path(os.devnull, AccessFS.READ_FILE)
        rules.restrict()


def best_guard() -> Guard:
    if not can_fork():
        return "none"
    import landlockpy

    # A container may refuse any of Landlock's calls, so all are tried. They bind only one thread.
    with suppress(OSError), ThreadPoolExecutor(1) as thread:
        if landlockpy.supported():
            thread.submit(_try_landlock).result()
            return "landlock"
    return "none"


def required_guard(unconfined: bool) -> Guard:
    """The guard for other people's code."""
    if not unconfined and best_guard() == "none":
        raise StatgradeError(_NO_CONFINEMENT.format("this system has no Landlock, or forbids it"))
    return "none" if unconfined else "landlock"


def _environment(home: str) -> dict[str, str]:
    """None of the user's variables, apart from those that Python needs to start and compute."""
    needed = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    single = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "MALLOC_ARENA_MAX")
    return {
        **{name: os.environ[name] for name in needed if name in os.environ},
        **dict.fromkeys(single, "1"),
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), home),
        "PATH": os.defpath,
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "TZ": "UTC",
        "JOBLIB_MULTIPROCESSING": "0",
        "MPLBACKEND": "agg",
        # Kept between runs for the font list, and apart from the user's own styles.
        "MPLCONFIGDIR": str(Path.home() / ".cache" / "statgrade" / "matplotlib"),
    }


def _end_with_descendants(process: "subprocess.Popen[bytes]") -> None:
    """Unconfined code can start processes of its own."""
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


class _Child(ChildProcess):
    """A child whose end is not held against the student if the engine brought it about."""

    def __init__(
        self,
        engine: "Engine",
        pipes: tuple[IO[bytes], IO[bytes]],
        folder: Path,
        files: Mapping[str, bytes],
        program: "subprocess.Popen[bytes] | None" = None,
    ) -> None:
        self._engine, self._program = engine, program
        super().__init__(*pipes, folder, files)

    def ask(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().ask(*arguments, **options)
        finally:
            if self._engine.ended:
                raise StatgradeError(_ENDED)

    def close(self) -> None:
        if self._program:
            self._engine.end_program(self._program)
        super().close()


class Engine:
    """Use as a context manager. Processes forked from its owner may all call `spawn`."""

    def __init__(
        self,
        guard: Guard,
        modules: Iterable[str],
        private: Sequence[Path],
        rehearse: bool = True,
        render: bool = False,
    ) -> None:
        self.private = [path.resolve() for path in private]
        self.scratch = Path(tempfile.mkdtemp(prefix="statgrade-")).resolve()
        self.setup = Setup(
            guard,
            sorted(modules),
            list(map(str, self.private)),
            str(self.scratch),
            child_memory(),
            rehearse and can_fork(),
            render,
        )
        self._parent = None
        self.ended = False
        # Where there is no fork, each child is a program of its own, started from any thread.
        self._programs: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        if guard == "user":
            self.scratch.chmod(0o711)
        if can_fork():
            self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            with theirs:
                self.setup.control = theirs.fileno()
                self._parent = self._start(self.scratch, subprocess.DEVNULL, [theirs.fileno()])

    def _start(self, folder: Path, output: int, keep: list[int]) -> "subprocess.Popen[bytes]":
        # The working folder is on the path of `python -m`, and must not become readable.
        here = Path.cwd().resolve()
        path = [
            p
            for p in sys.path
            if p and (Path(p).resolve() != here or (here / "statgrade").is_dir())
        ]
        return subprocess.Popen(
            [sys.executable, "-c", _START, msgspec.json.encode(self.setup).decode(), *path],
            cwd=folder,
            env=_environment(str(folder)),
            stdin=subprocess.PIPE,
            stdout=output,
            pass_fds=keep,
            start_new_session=True,  # Ctrl-C is for the grader, which then ends the rest
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same on Windows
        )

    def _new_folder(self, files: Mapping[str, bytes]) -> Path:
        """Raises OSError unless every file is whole, since a grade could rest on any of them."""
        folder = None
        try:
            folder = Path(tempfile.mkdtemp(dir=self.scratch))
            for name, content in reversed(list(files.items())):
                try:
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / name).write_bytes(content)
                except OSError as error:
                    if error.errno not in _NO_SUCH_PLACE:
                        raise
        except OSError as error:
            if folder:
                remove_folder(folder)
            advice = "Free some space there, or set TMPDIR, and run the same command to go on."
            raise OSError(
                error.errno, f"{error.strerror}. {advice}", str(self.scratch.parent)
            ) from error
        return folder

    def _spawn_program(self, files: Mapping[str, bytes]) -> ChildProcess:
        with self._lock:
            if self.ended:
                raise StatgradeError(_ENDED)
            folder = self._new_folder(files)
            program = self._start(folder, subprocess.PIPE, [])
            self._programs.add(program)
        assert program.stdin and program.stdout
        return _Child(self, (program.stdin, program.stdout), folder, files, program)

    def end_program(self, program: "subprocess.Popen[bytes]") -> None:
        with self._lock:
            _end_with_descendants(program)
            self._programs.discard(program)

    def spawn(self, files: Mapping[str, bytes]) -> ChildProcess:
        """A new child, whose scratch folder holds `files`."""
        if self._parent is None:
            return self._spawn_program(files)
        folder = self._new_folder(files)
        (their_requests, requests), (replies, their_replies) = os.pipe(), os.pipe()
        try:
            socket.send_fds(self._control, [os.fsencode(folder)], [their_requests, their_replies])
        except OSError as error:
            raise StatgradeError(_ENDED) from error
        finally:
            os.close(their_requests)
            os.close(their_replies)
        return _Child(self, (open(requests, "wb"), open(replies, "rb")), folder, files)

    def probe(self, secret: Path) -> None:
        """Make sure that the guard holds: a child must fail at each of these."""
        if self.setup.guard == "none":
            return
        attempts = {
            "read the graders": f"open({str(secret)!r}).close()",
            "write outside its folder": f"open({str(self.scratch / 'probe')!r}, 'w').close()",
            "open a socket": "import socket; socket.socket().close()",
            "start a process": "import os; os.fork() or os._exit(0)",
            "signal the grader": f"import os; os.kill({os.getpid()}, 0)",
        }
        try:
            child = self.spawn({})
        except StatgradeError as error:
            raise StatgradeError(_NO_CONFINEMENT.format(error)) from error
        try:
            for deed, code in attempts.items():
                if not child.ask(wire.Run(code, [], False), wire.Ran).error:
                    raise StatgradeError(_NO_CONFINEMENT.format(f"a child could {deed}"))
            # The other way round, a library that a child cannot read would cost students points.
            if error_text := child.ask(
                wire.Run("import colorsys, numpy.ma", [], False), wire.Ran
            ).error:
                raise StatgradeError(
                    f"a confined child cannot read Python's own files: {error_text}"
                )
        except StoppedError as error:
            raise StatgradeError(_NO_CONFINEMENT.format(f"a child {error}")) from error
        finally:
            child.close()

    def __enter__(self) -> "Engine":
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.ended = True
        with self._lock:
            for program in self._programs:
                _end_with_descendants(program)
        if self._parent is not None:
            with suppress(subprocess.TimeoutExpired):
                self._parent.communicate(timeout=5)  # on this it ends its children, then itself
            self._parent.kill()
            self._parent.wait()
            self._control.close()
        remove_folder(self.scratch)
