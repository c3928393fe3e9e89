"""Confinement for macOS: a child puts itself under a Seatbelt profile, once it has warmed up."""

import ctypes
import os
import sys
from pathlib import Path

from statgrade.sandbox.confinements.base import Confinement
from statgrade.sandbox.confinements.readable import (
    Rule,
    library_roots,
    ordered_rules,
    private_paths,
)

# Not all of /System, because /System/Volumes/Data is the user's disk. Accelerate is among the
# system's frameworks. Homebrew's and MacPorts' Pythons load SQLite, xz and OpenSSL from other
# packages; those of python.org, conda and uv keep such libraries in their own `lib`.
MACOS = """/System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes
    /Library/Apple/System/Library /Library/Fonts /usr/lib /private/var/db/dyld
    /usr/share/icu /usr/share/locale /usr/share/zoneinfo /usr/share/zoneinfo.default
    /private/var/db/timezone /private/etc/localtime /dev/null /dev/random /dev/urandom /dev/zero
    /opt/homebrew/Cellar /opt/homebrew/lib /usr/local/Cellar /usr/local/lib /opt/local/lib"""
# By name, because other values of `sysctl` give away the environment of the user's processes.
_SYSCTL_PREFIXES = "hw. machdep.cpu. kern.os"
_SYSCTL_NAMES = """kern.argmax kern.hostname kern.hv_vmm_present kern.maxfilesperproc kern.maxproc
    kern.secure_kernel kern.sysv.semmns kern.usrstack64 kern.version sysctl.proc_cputype
    sysctl.proc_translated vm.loadavg"""
# A rule for a single operation outranks one for `file-read*`, whatever their order. So the rules
# that allow and those that deny name the same operations, and then the last match wins.
_READ = "file-read-data file-read-xattr file-map-executable"
# `deny default` covers the network, new processes and the system's services, but not process-info.
# Nor does it cover fcntl's commands 80 and 110, which change a file that is open only for reading.
_START = """(version 1)
(deny default)
(deny process-info*)
(deny file-link file-clone)
(when (defined? 'system-fcntl) (deny system-fcntl (fcntl-command 80 110)))
(allow process-info* (target self))
(allow signal (target self))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read-metadata)
(allow file-read-data (literal "/"))
(allow file-write-data (literal "/dev/null"))"""
_END = """(allow file-read-data file-read-xattr (subpath (param "SCRATCH")))
(allow file-write* (subpath (param "SCRATCH")))
(deny file-write-create (vnode-type SYMLINK))"""
_F_GETPATH, _MAXPATHLEN = 50, 1024


class Seatbelt(Confinement):
    """Uses the call behind `sandbox-exec`, which lets the child import statgrade beforehand."""

    @classmethod
    def is_usable(cls) -> bool:
        return sys.platform == "darwin"

    def restrict(self, scratch: Path) -> None:
        # The scratch folder is on Python's path by now, but has rules of its own.
        libraries = [path for path in library_roots(MACOS) if path != scratch]
        private = private_paths([*self.setup.private, self.setup.scratch])
        rules = ordered_rules(list(map(_true_name, libraries)), list(map(_true_name, private)))
        apply_profile(*profile(rules, _true_name(scratch)))


def profile(rules: list[Rule], scratch: Path) -> tuple[str, dict[str, Path]]:
    """Return the profile and its parameters. No path is in its text, so none needs quoting."""
    lines, parameters = [_START], {"SCRATCH": scratch}
    lines += (f'(allow sysctl-read (sysctl-name-prefix "{p}"))' for p in _SYSCTL_PREFIXES.split())
    lines += (f'(allow sysctl-read (sysctl-name "{name}"))' for name in _SYSCTL_NAMES.split())
    for number, (path, readable) in enumerate(rules):
        parameters[name := f"PATH_{number}"] = path
        lines.append(f'({"allow" if readable else "deny"} {_READ} (subpath (param "{name}")))')
    return "\n".join([*lines, _END]), parameters


def apply_profile(text: str, parameters: dict[str, Path]) -> None:
    words = [os.fsencode(word) for pair in parameters.items() for word in pair]
    array, error = (ctypes.c_char_p * (len(words) + 1))(*words, None), ctypes.c_char_p()
    start = ctypes.CDLL(None).sandbox_init_with_parameters
    if start(text.encode(), ctypes.c_uint64(0), array, ctypes.byref(error)) != 0:
        raise OSError(f"Seatbelt refused the profile: {os.fsdecode(error.value or b'')}")


def _true_name(path: Path) -> Path:
    """The path as Seatbelt sees it. `resolve` leaves case, accents and firmlinks as typed."""
    import fcntl  # not on Windows

    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            name = fcntl.fcntl(descriptor, _F_GETPATH, bytes(_MAXPATHLEN))
        finally:
            os.close(descriptor)
    except OSError:  # such as an output folder that is yet to be made
        return _true_name(path.parent) / path.name
    return Path(os.fsdecode(name.partition(b"\0")[0]))
