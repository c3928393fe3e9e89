"""The grader's source of confined children. It imports nothing heavy itself."""

import tempfile
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import TracebackType

from msgspec.structs import replace

from statgrade.errors import StatgradeError
from statgrade.sandbox.confinements import CONFINEMENTS
from statgrade.sandbox.launch import ENDED, ForkLauncher, ProgramLauncher
from statgrade.sandbox.probe import UnworkableError, cannot_confine, check_confinement
from statgrade.sandbox.process import ChildProcess
from statgrade.sandbox.scratch import new_folder, remove_folder
from statgrade.sandbox.settings import Guard, Setup, can_fork, child_memory

# In place of a confinement's name, for the staff's own code: the best that works, or else none.
IF_POSSIBLE: Guard = "if possible"


def best_guard(after: Guard | None = None) -> Guard:
    """Name the best confinement that this machine has, or the next best. It may be "none"."""
    names = list(CONFINEMENTS)
    start = names.index(after) + 1 if after else 0
    return next(name for name in names[start:] if CONFINEMENTS[name].is_usable())


def required_guard(unconfined: bool) -> Guard:
    """Name the confinement for students' code. Raises if there is none, unless that is wanted."""
    if unconfined:
        return "none"
    if (guard := best_guard()) == "none":
        raise cannot_confine("this system offers no confinement, or forbids its use")
    return guard


def _new_scratch() -> Path:
    return Path(tempfile.mkdtemp(prefix="statgrade-")).resolve()


class Engine:
    """Starts children that have imported `modules` and cannot read the `private` paths.

    Use it as a context manager: leaving it ends every child and removes their folders. Processes
    forked from its owner may all call `spawn`. `Setup` explains the other arguments.
    """

    def __init__(
        self,
        guard: Guard,
        modules: Iterable[str],
        private: Sequence[Path],
        rehearse: bool = True,
        render: bool = False,
    ) -> None:
        self._is_trusted = guard == IF_POSSIBLE
        self.private = [path.resolve() for path in private]
        self.scratch = _new_scratch()
        self.setup = Setup(
            best_guard() if self._is_trusted else guard,
            sorted(modules),
            list(map(str, self.private)),
            str(self.scratch),
            child_memory(),
            rehearse and can_fork(),
            render,
        )
        self._ended = threading.Event()
        self._start()

    def _start(self) -> None:
        self._launcher = ForkLauncher(self.setup) if can_fork() else ProgramLauncher(self.setup)

    def is_warming_up(self) -> bool:
        """Whether `spawn` would have to wait for the warm parent."""
        return self._launcher.is_warming_up()

    def spawn(self, files: Mapping[str, bytes]) -> ChildProcess:
        """Start a child whose scratch folder holds `files`."""
        if self._ended.is_set():
            raise StatgradeError(ENDED)
        folder = new_folder(self.scratch, files)
        return ChildProcess(self._launcher.launch(folder), folder, files, self._ended)

    def probe(self, secret: Path) -> None:
        """Raise unless the confinement holds. `secret` is a file that no child may read.

        If no notebook could run in it, the next one takes its place. So call this before `spawn`.
        """
        failures = []
        while (guard := self.setup.guard) != "none":
            try:
                return check_confinement(lambda: self.spawn({}), secret, self.scratch / "probe")
            except UnworkableError as error:
                failures.append(f"with {guard}, {error}")
            except StatgradeError:
                if not self._is_trusted:
                    raise
            if (guard := best_guard(after=guard)) == "none" and not self._is_trusted:
                raise cannot_confine("; ".join(failures))
            self._launcher.close()
            remove_folder(self.scratch)
            self.scratch = _new_scratch()
            self.setup = replace(self.setup, guard=guard, scratch=str(self.scratch))
            self._start()

    def __enter__(self) -> "Engine":
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._ended.set()
        self._launcher.close()
        remove_folder(self.scratch)
