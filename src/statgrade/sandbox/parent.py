"""The warm parent: imports the scientific stack once, then forks a child on each request.

It is started as a program of its own, with a bare environment, and never learns a reference, the
course's seed or any student's work. So there is none in the memory that a child inherits.
"""

import gc
import importlib
import os
import select
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import msgspec

from statgrade.inspection.drawings import watch_figures
from statgrade.inspection.statements import split_cell
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.confinements import CONFINEMENTS
from statgrade.sandbox.confinements.base import Confinement
from statgrade.sandbox.pictures import picture
from statgrade.sandbox.scratch import remove_folder
from statgrade.sandbox.server import Server
from statgrade.sandbox.settings import HOME_VARIABLES, Setup, skip_slow_imports
from statgrade.sandbox.shell import create_shell, skip_rendering


def warm_up(setup: Setup) -> Any:
    """Import and prepare what every child needs, and return the IPython shell."""
    shell = create_shell()
    skip_slow_imports()
    for module in setup.modules:
        with suppress(Exception):  # then the notebook's own import fails, and says why
            importlib.import_module(module)
    watch_figures()
    skip_rendering()
    if setup.rehearse:
        _rehearse(setup.render)
    gc.freeze()  # a collection in a forked child would otherwise copy every page
    gc.enable()
    return shell


def _rehearse(render: bool) -> None:
    """Do once what libraries put off until first use, or every child would pay for it."""
    import matplotlib.pyplot as plt

    split_cell("%matplotlib inline\nx = 1")
    for _ in range(3):
        figure, axes = plt.subplots()
        axes.hist([1.0, 2.0, 2.5], density=True, label="a")
        axes.plot([1, 2], [3, 4], "o-", label="b")
        axes.scatter([1], [2])
        axes.axhline(1)
        axes.set(xlabel="x", ylabel="y", title="t")
        axes.legend()
        if render:
            axes.set_xlabel(r"$\mu$")
            picture(figure)
        plt.close("all")


def fork_children(setup: Setup, control: socket.socket) -> None:
    """Fork a child for each request on `control`, until the grader ends."""
    shell = warm_up(setup)
    try:
        confinement = CONFINEMENTS[setup.guard](setup)
    except OSError:
        return  # the probe then finds no child, and tries the next confinement or says what to do
    parent = os.getpid()
    children: set[int] = set()
    gc.freeze()
    with suppress(OSError):  # the grader may have ended already
        control.send(b"warm")
    # Standard input closes when the grader ends, however it ends.
    while sys.stdin not in select.select([control, sys.stdin], [], [])[0]:
        scratch, pipes, _, _ = socket.recv_fds(control, 4096, 2)
        if not pipes:
            break
        children = {pid for pid in children if os.waitpid(pid, os.WNOHANG)[0] == 0}
        if (pid := os.fork()) == 0:
            control.close()
            _become_child(shell, confinement, parent, Path(os.fsdecode(scratch)), pipes)
        children.add(pid)
        for pipe in pipes:
            os.close(pipe)
    for pid in children:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


def _become_child(
    shell: Any, confinement: Confinement, parent: int, scratch: Path, pipes: list[int]
) -> NoReturn:
    try:
        from statgrade.sandbox.limits import die_with_parent, limit_resources  # Linux only

        _enter(scratch)
        _detach_streams()
        full = limit_resources(confinement.setup.memory)
        die_with_parent(parent)
        confinement.restrict(scratch)
        Server(shell, open(pipes[0], "rb"), open(pipes[1], "wb"), full).serve()  # noqa: SIM115
    finally:
        os._exit(0)


def _serve_once(setup: Setup) -> None:
    """Warm up, then wait for a scratch folder. No import here can meet a student's file."""
    requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    grader = os.getppid()
    _detach_streams()
    shell = warm_up(setup)
    confinement = CONFINEMENTS[setup.guard](setup)
    scratch = Path(os.fsdecode(wire.receive(requests)))
    _enter(scratch)
    confinement.restrict(scratch)
    if sys.platform != "win32":  # there a Job Object does it
        threading.Thread(target=_end_after, args=[grader], daemon=True).start()
    Server(shell, requests, replies, lambda: False).serve()


def _end_after(grader: int) -> NoReturn:
    """If the grader is killed, or its terminal is closed, an endless loop must not go on."""
    while os.getppid() == grader:
        time.sleep(0.5)
    with suppress(OSError):  # a confined child may send no signal, but has started nothing
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def _enter(scratch: Path) -> None:
    """Make `scratch` the working, home and temporary folder."""
    os.chdir(scratch)
    os.environ.update(dict.fromkeys(HOME_VARIABLES, str(scratch)))
    sys.modules["tempfile"].tempdir = str(scratch)  # type: ignore[attr-defined]
    sys.path.append(str(scratch))


def _detach_streams() -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)


def main() -> None:
    setup = msgspec.json.decode(sys.argv[1], type=Setup)
    if setup.control is None:  # no fork here: this process is the child
        _serve_once(setup)
    else:
        try:
            fork_children(setup, socket.socket(fileno=setup.control))
        finally:
            remove_folder(Path(setup.scratch))
        os._exit(0)  # unloading the libraries would only keep the user waiting
