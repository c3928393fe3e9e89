"""The limits that every forked child runs under, whatever its confinement. Linux only."""

import ctypes
import os
import resource
import signal
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from statgrade.sandbox import settings

_PR_SET_PDEATHSIG = 1
_prctl = ctypes.CDLL(None).prctl


def die_with_parent(parent: int | None = None) -> None:
    """Have Linux kill this process when its parent ends, and exit now if `parent` already has."""
    parent = parent or os.getppid()
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


def limit_resources(memory: int) -> Callable[[], bool]:
    """Allow this process `memory` more bytes, and limit its files.

    Returns a function that tells whether the memory is all but used up.
    """
    with suppress(OSError):  # if the machine runs out first, the child is the one to go
        Path("/proc/self/oom_score_adj").write_text("1000")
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
