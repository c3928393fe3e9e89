"""Confinement for root where nothing can be mounted, as in Docker: `nobody`, in a new root folder.

That folder is filled with the libraries once for each run. No file's owner or permissions change.
"""

import os
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path

from statgrade.sandbox.confinements.nobody import NOBODY, Nobody
from statgrade.sandbox.confinements.readable import (
    LINUX,
    is_readable,
    library_roots,
    links_to_libraries,
    make_links,
    private_paths,
    reading_rules,
)
from statgrade.sandbox.settings import Setup, can_fork


class Chroot(Nobody):
    """The root folder is the one that holds the scratch folders, which no child can list."""

    @classmethod
    def is_usable(cls) -> bool:
        return can_fork() and os.geteuid() == 0

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.root = Path(setup.scratch)
        os.chown(self.root, 0, NOBODY)
        self.root.chmod(0o710)
        roots = [str(path) for path in library_roots(LINUX) if not path.is_relative_to("/sys")]
        self._skipped = {*roots, *map(str, private_paths([*setup.private, setup.scratch]))}
        rules = reading_rules(LINUX, setup)
        on_path = set(map(os.path.realpath, sys.path))
        umask = os.umask(0o022)
        for path in roots:
            if is_readable(Path(path), rules):
                # A `lib` folder is large, and Python's own parts of it are roots of their own.
                is_lib = os.path.basename(path) in ("lib", "lib64") and path not in on_path
                self._add(path, ".so" if is_lib else "")
        make_links(self.root, links_to_libraries(LINUX, rules) | {self.root: Path("/")})
        os.umask(umask)

    def restrict(self, scratch: Path) -> None:
        os.chroot(self.root)
        os.chdir(scratch)
        super().restrict(scratch.resolve())

    def _add(self, path: str, wanted: str) -> None:
        """Put `path` in the root folder, with those files in it whose names hold `wanted`."""
        place, status = f"{self.root}{path}", os.lstat(path)
        if stat.S_ISDIR(status.st_mode):
            for entry in list(os.scandir(path)):
                needed = wanted in entry.name or entry.is_dir()
                if needed and entry.path not in self._skipped:
                    self._add(entry.path, wanted)
            return
        os.makedirs(os.path.dirname(place), exist_ok=True)
        if stat.S_ISLNK(status.st_mode):
            os.symlink(os.readlink(path), place)
        elif stat.S_ISCHR(status.st_mode) and path.startswith("/dev/"):
            os.mknod(place, stat.S_IFCHR, status.st_rdev)
            os.chmod(place, 0o666)
        elif stat.S_ISREG(status.st_mode):
            _link_or_copy(path, place, status)


def _link_or_copy(path: str, place: str, status: os.stat_result) -> None:
    """A hard link shares the file's permissions, so it serves only if `nobody` can just read."""
    if status.st_mode & 0o006 == 0o004 and NOBODY not in (status.st_uid, status.st_gid):
        with suppress(OSError):  # it is on another disk
            return os.link(path, place)
    shutil.copyfile(path, place)
