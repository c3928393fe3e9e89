"""The test at start-up that a confinement holds. It is the same for every confinement."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from statgrade.errors import StatgradeError, StoppedError
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.process import ChildProcess

_ELSEWHERE = "Or grade on Gradescope, or pass --unconfined if you trust the code."
_ADVICE = {
    "linux": "It takes Landlock, user namespaces or root. In Docker, run as root. On Ubuntu 24.04, "
    "AppArmor limits user namespaces, so have Landlock turned on. Keep Python's environment and "
    "TMPDIR off shared folders, such as WSL2's /mnt/c and Docker Desktop's mounts.",
    "darwin": "Seatbelt cannot start inside another sandbox, so run this in Terminal. If you did, "
    "use a Linux virtual machine.",
}
# What a child cannot do of these would cost students points.
_NEEDED = {
    "read Python's own files": "import colorsys, numpy.ma, os\n"
    "for path in (colorsys.__file__, numpy.__file__, os.devnull): open(path, 'rb').close()",
    "use its own folder": "import os; open('a', 'w').close(); open('a').close(); os.remove('a')",
}


class UnworkableError(Exception):
    """A confinement let nothing through, but no notebook could run in it. Another one may do."""


def cannot_confine(reason: object) -> StatgradeError:
    advice = _ADVICE.get(sys.platform, "Use WSL2 or a Linux virtual machine.")
    return StatgradeError(f"student code cannot be confined here ({reason}). {advice} {_ELSEWHERE}")


def check_confinement(spawn: Callable[[], ChildProcess], secret: Path, outside: Path) -> None:
    """Raise unless a new child fails at all that is forbidden, and can still import libraries.

    `secret` is a file that it must not read, and `outside` one that it must not create.
    """
    # macOS lets any process make a socket, and refuses its use.
    use = "bind(('127.0.0.1', 0))" if sys.platform == "darwin" else "close()"
    forbidden = {
        "read the graders": f"open({str(secret)!r}).close()",
        "write outside its folder": f"open({str(outside)!r}, 'w').close()",
        "open a socket": f"import socket; socket.socket().{use}",
        "start a process": "import os; os.fork() or os._exit(0)",
        "signal the grader": f"import os, signal; os.kill({os.getpid()}, signal.SIGURG)",  # ignored
    }
    try:
        child = spawn()
    except StatgradeError as error:
        raise UnworkableError(error) from error
    except FileNotFoundError as error:  # the warm parent has ended, and taken its folder with it
        raise UnworkableError("it could not be set up") from error
    try:
        for action, code in forbidden.items():
            if not _error_from(child, code):
                raise cannot_confine(f"a child could {action}")
        for action, code in _NEEDED.items():
            if problem := _error_from(child, code):
                raise UnworkableError(f"a child cannot {action}: {problem}")
    except StoppedError as error:
        raise UnworkableError(f"a child {error}") from error
    finally:
        child.close()


def _error_from(child: ChildProcess, code: str) -> object:
    return child.ask(wire.Run(code, [], False), wire.Ran).error
