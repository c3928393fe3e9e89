"""Confinement for Linux without Landlock: in a user namespace, a child builds its own root folder.

That folder holds the libraries, read-only, and the child's scratch folder. Nothing else exists.
"""

import ctypes
import os
from pathlib import Path

import psutil

from statgrade.sandbox.confinements.base import Confinement
from statgrade.sandbox.confinements.readable import (
    LINUX,
    inside,
    is_readable,
    links_to_libraries,
    make_links,
    reading_rules,
)
from statgrade.sandbox.settings import Setup, can_fork

_libc = ctypes.CDLL(None, use_errno=True)
_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_MS_RDONLY, _MS_REMOUNT, _MS_BIND, _MS_REC, _MS_PRIVATE = 1, 32, 4096, 16384, 1 << 18
_MS_NOSUID, _MS_NODEV, _MS_NOEXEC = 2, 4, 8
_CAPABILITY_VERSION_3 = 0x20080522
# Not all of /proc/self, because its links `exe` and `fd` lead out of the new root.
_ABOUT_ITSELF = ("cmdline", "maps", "stat", "statm", "status")


class Namespaces(Confinement):
    """Mounts hide the files. A seccomp filter refuses everything else, and any further mount."""

    @classmethod
    def is_usable(cls) -> bool:
        # Docker refuses the namespace. Ubuntu 24.04 grants it, and refuses what is done in it.
        if not can_fork():
            return False
        if (pid := os.fork()) == 0:
            try:
                _enter_namespaces()
                _mount_empty(Path("/dev"))
                os._exit(0)
            finally:
                os._exit(1)
        return os.waitpid(pid, 0)[1] == 0

    def __init__(self, setup: Setup) -> None:
        from statgrade.sandbox.confinements.syscalls import build_filter

        super().__init__(setup)
        self.filter = build_filter()
        self.rules = reading_rules(LINUX, setup)
        self.links = links_to_libraries(LINUX, self.rules)
        # A disk that is mounted inside a library's folder has to be made read-only by itself.
        mounts = {Path(disk.mountpoint) for disk in psutil.disk_partitions(all=True)}
        mounts = {path for path in mounts if is_readable(path, self.rules) and os.path.exists(path)}
        self.read_only = mounts | {path for path, readable in self.rules if readable}
        self.root = Path(setup.scratch, ".root")
        self.root.mkdir()

    def restrict(self, scratch: Path) -> None:
        _enter_namespaces()
        # A write outside the scratch folder then raises PermissionError, as it does with Landlock.
        umask = os.umask(0o222)
        self._build_root(scratch)
        os.umask(umask)
        os.chroot(self.root)
        os.chdir(scratch)
        _call("capset", (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3), (ctypes.c_uint32 * 6)())
        self.filter.load()

    def _build_root(self, scratch: Path) -> None:
        _mount_empty(self.root)
        (closed := self.root / ".closed").touch(0)
        for path, readable in self.rules:
            place = inside(self.root, path)
            if readable:
                _bind(path, place)
            elif place.is_dir():
                _mount_empty(place)
            elif place.exists():
                _bind(closed, place)
        for path in self.read_only:
            _make_read_only(inside(self.root, path))
        for name in _ABOUT_ITSELF:
            _bind(Path("/proc/self", name), self.root / "proc/self" / name)
        make_links(self.root, self.links | {Path(f"/proc/{os.getpid()}"): Path("self")})
        _bind(scratch, inside(self.root, scratch))


def _enter_namespaces() -> None:
    """Become free to mount, unseen by any other process, and stay the same user."""
    user, group = os.geteuid(), os.getegid()
    _call("unshare", _CLONE_NEWUSER | _CLONE_NEWNS)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    _mount(None, Path("/"), _MS_REC | _MS_PRIVATE)


def _mount_empty(place: Path) -> None:
    _call("mount", b"tmpfs", bytes(place), b"tmpfs", ctypes.c_ulong(0), b"mode=555")


def _bind(source: Path, place: Path) -> None:
    if not place.exists():
        place.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            place.mkdir()
        else:
            place.touch()
    _mount(bytes(source), place, _MS_BIND | _MS_REC)


def _make_read_only(place: Path) -> None:
    # Linux refuses to drop these flags here. `statvfs` and `mount` number them alike.
    kept = os.statvfs(place).f_flag & (_MS_NOSUID | _MS_NODEV | _MS_NOEXEC)
    _mount(None, place, _MS_REMOUNT | _MS_BIND | _MS_RDONLY | kept)


def _mount(source: bytes | None, place: Path, flags: int) -> None:
    _call("mount", source, bytes(place), None, ctypes.c_ulong(flags), None)


def _call(name: str, *arguments: object) -> None:
    if getattr(_libc, name)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
