"""The grader's source of confined children. It imports nothing heavy itself."""

import tempfile
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import TracebackType

from statgrade.errors import StatgradeError
from statgrade.sandbox.confinements import CONFINEMENTS
from statgrade.sandbox.launch import ENDED, ForkLauncher, ProgramLauncher
from statgrade.sandbox.probe import cannot_confine, check_confinement
from statgrade.sandbox.process import ChildProcess
from statgrade.sandbox.scratch import new_folder, remove_folder
from statgrade.sandbox.settings import Guard, Setup, can_fork, child_memory


def best_guard() -> Guard:
    """Name the best confinement that this machine has, which may be "none"."""
    return next(name for name, confinement in CONFINEMENTS.items() if confinement.is_usable())


def required_guard(unconfined: bool) -> Guard:
    """Name the confinement for students' code. Raises if there is none, unless that is wanted."""
    if unconfined:
        return "none"
    if (guard := best_guard()) == "none":
        raise cannot_confine("this system has no Landlock, or forbids it")
    return guard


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
        self._ended = threading.Event()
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
        """Raise unless the confinement holds. `secret` is a file that no child may read."""
        if self.setup.guard != "none":
            check_confinement(lambda: self.spawn({}), secret, self.scratch / "probe")

    def __enter__(self) -> "Engine":
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._ended.set()
        self._launcher.close()
        remove_folder(self.scratch)
