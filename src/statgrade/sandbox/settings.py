"""How children are set up, and the limits that they run under."""

import os
import sys
from pathlib import Path

from msgspec import Struct

MB = 2**20
MEMORY = 2048 * MB
FILE_SIZE = 64 * MB
OPEN_FILES = 64
SCRATCH_SIZE = 256 * MB
SCRATCH_FILES = 2000
CELL_SECONDS = 60.0
# In a child, each of these names its scratch folder.
HOME_VARIABLES = ("HOME", "USERPROFILE", "TMPDIR", "TEMP")
# What the grader and the warm parent need beside the children.
_OWN_MEMORY = 380 * MB

# The name of a confinement in `confinements.CONFINEMENTS`, such as "landlock" or "none".
Guard = str


class Setup(Struct):
    """All that the warm parent is told. A child can read it, so it holds no secret."""

    guard: Guard
    modules: list[str]  # imported before any child starts
    private: list[str]  # paths that no child may read
    scratch: str  # the folder that holds every child's own folder
    memory: int  # the bytes that a child may allocate
    rehearse: bool  # whether to draw a figure beforehand, which makes a child's first one quick
    render: bool  # whether to turn that figure into a picture too
    control: int | None = None  # the socket on which children are requested, if they are forked


def can_fork() -> bool:
    # macOS has fork, but its system libraries are not safe to use after one.
    return sys.platform == "linux" and hasattr(os, "fork")


def skip_slow_imports() -> None:
    """nbformat's validator spends 0.7 s on an optional grammar of IRIs, which nothing here uses."""
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def container_memory() -> int | None:
    """The memory limit of the container that this runs in, if it has one."""
    limits = []
    for line in _read(Path("/proc/self/cgroup")).splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers in ("", "memory"):
            file = "memory.limit_in_bytes" if controllers else "memory.max"
            for level in (Path(group), *Path(group).parents):
                limits.append(_read(Path("/sys/fs/cgroup", controllers, *level.parts[1:], file)))
    return min((int(limit) for limit in limits if limit.strip().isdigit()), default=None)


def _read(path: Path) -> str:
    return path.read_text() if path.is_file() else ""


def child_memory() -> int:
    """What one child may allocate: it has to fail before the container does."""
    return max(128 * MB, min(MEMORY, (container_memory() or 2**60) - _OWN_MEMORY))


def children_that_fit(total: int) -> int:
    """How many children can use their full allowance at once, on a machine with `total` bytes."""
    return max(1, (min(total, container_memory() or total) - _OWN_MEMORY) // child_memory())
