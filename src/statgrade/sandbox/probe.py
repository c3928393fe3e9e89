"""The test at start-up that a confinement holds. It is the same for every confinement."""

import os
from collections.abc import Callable
from pathlib import Path

from statgrade.errors import StatgradeError, StoppedError
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.process import ChildProcess


def cannot_confine(reason: object) -> StatgradeError:
    return StatgradeError(
        f"student code cannot be confined here ({reason}). Grade on Linux 5.13 or later with "
        "Landlock, in a virtual machine that has it, or on Gradescope; or pass --unconfined if "
        "you trust the code."
    )


def check_confinement(spawn: Callable[[], ChildProcess], secret: Path, outside: Path) -> None:
    """Raise unless a new child fails at all that is forbidden, and can still import libraries.

    `secret` is a file that it must not read, and `outside` one that it must not create.
    """
    forbidden = {
        "read the graders": f"open({str(secret)!r}).close()",
        "write outside its folder": f"open({str(outside)!r}, 'w').close()",
        "open a socket": "import socket; socket.socket().close()",
        "start a process": "import os; os.fork() or os._exit(0)",
        "signal the grader": f"import os; os.kill({os.getpid()}, 0)",
    }
    try:
        child = spawn()
    except StatgradeError as error:
        raise cannot_confine(error) from error
    try:
        for action, code in forbidden.items():
            if not _error_from(child, code):
                raise cannot_confine(f"a child could {action}")
        # The other way round, a library that a child cannot read would cost students points.
        if problem := _error_from(child, "import colorsys, numpy.ma"):
            raise StatgradeError(f"a confined child cannot read Python's own files: {problem}")
    except StoppedError as error:
        raise cannot_confine(f"a child {error}") from error
    finally:
        child.close()


def _error_from(child: ChildProcess, code: str) -> object:
    return child.ask(wire.Run(code, [], False), wire.Ran).error
