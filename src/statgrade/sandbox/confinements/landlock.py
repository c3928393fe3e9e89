"""Confinement for Linux 5.13 and later: Landlock for files, and a seccomp filter for the rest."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from landlockpy import AccessFS, Ruleset, Scope, supported

from statgrade.sandbox.confinements.base import Confinement
from statgrade.sandbox.confinements.readable import LINUX, library_roots, private_paths
from statgrade.sandbox.settings import Setup, can_fork

_READ = AccessFS.READ_FILE | AccessFS.READ_DIR
_SPECIAL = AccessFS.EXECUTE | AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK | AccessFS.MAKE_SOCK


class Landlock(Confinement):
    """Applies two sets of rules, and a child may do only what both allow.

    The first lets it read the libraries and write in its own folder. The second takes out the
    private files that lie among the libraries, such as the graders in an installed statgrade.
    """

    @classmethod
    def is_usable(cls) -> bool:
        # A container may refuse any of Landlock's calls, so all are tried, in a spare thread.
        with suppress(OSError), ThreadPoolExecutor(1) as thread:
            if can_fork() and supported():
                thread.submit(_restrict_this_thread).result()
                return True
        return False

    def __init__(self, setup: Setup) -> None:
        from statgrade.sandbox.confinements.syscalls import build_filter

        super().__init__(setup)
        self.filter = build_filter()
        self.libraries = library_roots(LINUX)
        # Listing a library's folder file by file is slow, so these rules are built only once.
        self.without_secrets = Ruleset(handled_fs=AccessFS.READ_FILE | AccessFS.REFER)
        self.without_secrets.allow_path(setup.scratch, AccessFS.READ_FILE | AccessFS.REFER)
        private = private_paths(setup.private)
        for path in (Path("/proc"), *self.libraries):
            for part in _public_parts(path, private):
                self.without_secrets.allow_path(part, AccessFS.READ_FILE)

    def restrict(self, scratch: Path) -> None:
        with Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) as own:
            own.allow_path(scratch, own.handled_fs & ~_SPECIAL)
            own.allow_path(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE)
            own.allow_path("/proc/self", _READ)  # libraries look there for their threads and memory
            for path in self.libraries:
                own.allow_path(path, _READ if path.is_dir() else AccessFS.READ_FILE)
            own.restrict()
        with self.without_secrets:
            self.without_secrets.restrict()
        self.filter.load()


def _restrict_this_thread() -> None:
    with Ruleset() as rules:
        rules.allow_path(os.devnull, AccessFS.READ_FILE)
        rules.restrict()


def _public_parts(path: Path, private: list[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder that holds something private is allowed piecemeal.

    With `lib/site/statgrade` private, the parts of `lib` are each of its entries but `site`, and
    each entry of `site` but `statgrade`.

    A library inside a private folder, such as the course's own virtual environment, is a root
    of its own and stays readable.
    """
    inside = [secret for secret in private if secret.is_relative_to(path)]
    if not inside:
        yield path
    elif path not in inside:
        for entry in path.iterdir():
            if entry.exists() and not (entry.is_symlink() and entry.is_dir()):
                yield from _public_parts(entry, [s for s in inside if entry.name in s.parts])
