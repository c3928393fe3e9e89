"""Words to put before a command, so that it runs as on a Linux machine that offers less."""

import os
import subprocess
import sys

import pytest

LANDLOCK_CALLS = ["landlock_create_ruleset", "landlock_add_rule", "landlock_restrict_self"]


def refusing(calls, error):
    """Put before a command, it answers these system calls with an error, as a container may."""
    rules = "".join(f"rules.errno({call!r}, errno.{error})\n" for call in calls)
    script = f"import errno, os, sys, seccompy\nrules = seccompy.Filter()\n{rules}rules.load()\n"
    return [sys.executable, "-c", script + "os.execvp(sys.argv[1], sys.argv[1:])"]


WITHOUT_LANDLOCK = refusing(LANDLOCK_CALLS, "ENOSYS")
LANDLOCK_FORBIDDEN = refusing(LANDLOCK_CALLS, "EPERM")
AS_DOCKER = refusing([*LANDLOCK_CALLS, "unshare", "mount"], "EPERM")
# In the first, a namespace is granted and of no use, as on Ubuntu 24.04. In the second it seems
# usable, and no child starts. In neither can root change its root folder.
WITHOUT_ANY = [
    refusing([*LANDLOCK_CALLS, "mount", "chroot", "chown", "fchownat"], "EPERM"),
    refusing([*LANDLOCK_CALLS, "chroot"], "EPERM"),
]
# A user with no privileges, who owns this Python as a TA owns theirs.
AS_ORDINARY_USER = ["unshare", "--map-user=4321", "--map-group=4321"]

_TRIAL = "unshare --map-root-user --mount mount -t tmpfs tmpfs /dev"
needs_namespaces = pytest.mark.skipif(
    sys.platform != "linux" or subprocess.run(_TRIAL.split(), capture_output=True).returncode != 0,
    reason="this machine refuses user namespaces",
)
needs_root = pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="needs root")
