"""Takes from a child everything that grading does not need. Linux only."""

import ctypes
import os
import resource
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from landlockpy import AccessFS, Ruleset, Scope

import statgrade
from statgrade.sandbox import settings
from statgrade.sandbox.syscalls import build_filter

_NOBODY = 65534
_PR_SET_PDEATHSIG = 1
_READ = AccessFS.READ_FILE | AccessFS.READ_DIR
_SPECIAL = AccessFS.EXECUTE | AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK | AccessFS.MAKE_SOCK
_SYSTEM = """/lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /usr/share/zoneinfo /usr/share/fonts
    /etc/ld.so.cache /etc/localtime /etc/mime.types /dev/urandom /dev/random /dev/zero
    /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu"""
_prctl = ctypes.CDLL(None).prctl


def die_with_parent() -> None:
    parent = os.getppid()
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


class Confinement:
    """Prepared once in the warm parent, applied in each child."""

    def __init__(self, setup: settings.Setup) -> None:
        self.setup = setup
        self.parent = os.getpid()
        self.filter = build_filter() if setup.guard != "none" else None
        if setup.guard == "landlock":
            self.libraries = _library_roots()
            # Listing a library's folder file by file is slow, so that layer is built only once.
            self.without_secrets = Ruleset(handled_fs=AccessFS.READ_FILE | AccessFS.REFER)
            self.without_secrets.allow_path(setup.scratch, AccessFS.READ_FILE | AccessFS.REFER)
            private = _private(setup.private)
            for path in (Path(os.devnull), Path("/proc"), *self.libraries):
                for part in _without(path, private):
                    self.without_secrets.allow_path(part, AccessFS.READ_FILE)

    def apply(self, scratch: Path) -> Callable[[], bool]:
        """Confine this process. Returns a test of whether its memory is all but used up."""
        with suppress(OSError):  # if the machine runs out first, the child is the one to go
            Path("/proc/self/oom_score_adj").write_text("1000")
        full = _limit_resources(self.setup.memory)
        if self.setup.guard == "landlock":
            self._restrict_files(scratch)
        elif self.setup.guard == "user":
            _become_nobody(scratch)
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # after the change of user, which clears it
        if os.getppid() != self.parent:
            os._exit(1)
        if self.filter:
            self.filter.load()
        return full

    def _restrict_files(self, scratch: Path) -> None:
        with Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) as own:
            own.allow_path(scratch, own.handled_fs & ~_SPECIAL)
            own.allow_path(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE)
            own.allow_path("/proc/self", _READ)  # libraries look there for their threads and memory
            for path in self.libraries:
                own.allow_path(path, _READ if path.is_dir() else AccessFS.READ_FILE)
            own.restrict()
        with self.without_secrets:
            self.without_secrets.restrict()


def _library_roots() -> list[Path]:
    prefixes = [Path(p, part) for p in (sys.prefix, sys.base_prefix) for part in ("lib", "share")]
    paths = [*map(Path, (*_SYSTEM.split(), *sys.path)), *prefixes]
    return sorted({path.resolve() for path in paths if path.exists()})


def _private(named: list[str]) -> list[Path]:
    # Every installed statgrade holds the bundled graders. What a child needs is already imported.
    packages = [Path(statgrade.__file__).parent, *(Path(p, "statgrade") for p in sys.path)]
    packages += Path("/usr/local/lib").glob("python3*/*-packages/statgrade")
    # nbgrader's exchange, with a class's submissions, lies here by default.
    packages += (Path(prefix, "share/nbgrader") for prefix in (sys.prefix, sys.base_prefix))
    return [path.resolve() for path in (*map(Path, named), *packages) if path.exists()]


def _without(path: Path, private: list[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder that holds something private is allowed piecemeal.

    A library inside a private folder, such as the course's own virtual environment, is a root
    of its own and stays readable.
    """
    inside = [secret for secret in private if secret.is_relative_to(path)]
    if not inside:
        yield path
    elif path not in inside:
        for entry in path.iterdir():
            if entry.exists() and not (entry.is_symlink() and entry.is_dir()):
                yield from _without(entry, [s for s in inside if entry.name in s.parts])


def _limit_resources(memory: int) -> Callable[[], bool]:
    status = os.open("/proc/self/statm", os.O_RDONLY)
    page = resource.getpagesize()

    def size() -> int:
        return int(os.pread(status, 32, 0).split()[0]) * page

    ceiling = size() + memory
    for kind, limit in (
        (resource.RLIMIT_AS, ceiling),
        (resource.RLIMIT_FSIZE, settings.FILE_SIZE),
        (resource.RLIMIT_NOFILE, settings.OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
    ):
        hard = resource.getrlimit(kind)[1]
        limit = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
        resource.setrlimit(kind, (limit, limit))
    return lambda: size() > ceiling - memory // 8


def _become_nobody(scratch: Path) -> None:
    for path in (scratch, *scratch.rglob("*")):
        os.chown(path, _NOBODY, _NOBODY)
    os.setgroups([])
    os.setgid(_NOBODY)
    os.setuid(_NOBODY)
