"""Confinement for root on Linux without Landlock: each child becomes the user `nobody`."""

import os
from pathlib import Path

from statgrade.sandbox.confinements.base import Confinement
from statgrade.sandbox.limits import die_with_parent
from statgrade.sandbox.settings import Setup

NOBODY = 65534


class Nobody(Confinement):
    """File permissions protect the files, and a seccomp filter refuses everything else."""

    @classmethod
    def is_usable(cls) -> bool:
        # `nobody` can read whatever everyone can. So this is used only when asked for by name, as
        # Gradescope's runner does once it has closed its folders to other users.
        return False

    def __init__(self, setup: Setup) -> None:
        from statgrade.sandbox.confinements.syscalls import build_filter

        super().__init__(setup)
        self.filter = build_filter()
        os.chmod(setup.scratch, 0o711)  # a child can reach its own folder, but not list the others

    def restrict(self, scratch: Path) -> None:
        parent = os.getppid()
        for path in (scratch, *scratch.rglob("*")):
            os.chown(path, NOBODY, NOBODY)
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
        die_with_parent(parent)  # again, because Linux forgets it when the user changes
        self.filter.load()
