"""Runs edited statements in a notebook's namespace, and leaves the notebook as it was."""

import _thread
import re
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

_MUTABLE = (list, dict, set, np.ndarray, pd.Series, pd.DataFrame, np.random.Generator)


class TimeLimit(KeyboardInterrupt):
    """Code took too long. Like Ctrl-C, it gets past `except Exception`."""


@contextmanager
def clock_limit(seconds: float) -> Iterator[None]:
    """Counts time on the clock. It works on every system, and may be nested."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    ended, is_late, previous = threading.Event(), False, signal.getsignal(signal.SIGINT)

    def ring() -> None:
        nonlocal is_late
        while not ended.wait(0.02 if is_late else seconds):  # again and again, for a bare `except`
            is_late = True
            _thread.interrupt_main()

    def stop(number: int, frame: Any) -> None:
        if is_late and not ended.is_set():
            raise TimeLimit
        if not is_late and callable(previous):
            previous(number, frame)

    signal.signal(signal.SIGINT, stop)
    (alarm := threading.Thread(target=ring, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        alarm.join()
        signal.signal(signal.SIGINT, previous or signal.SIG_DFL)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Counts processor time, so a busy machine changes nothing. Windows has no such timer."""
    is_main = threading.current_thread() is threading.main_thread()
    if not (is_main and hasattr(signal, "setitimer")):
        with clock_limit(seconds):
            yield
        return
    is_open = True

    def stop(*args: object) -> None:
        if is_open:
            raise TimeLimit

    previous = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds, 0.02)  # again and again, for a bare `except`
    try:
        yield
    finally:
        is_open = False
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous or signal.SIG_DFL)


def run_statements(namespace: dict[str, Any], sources: Sequence[str]) -> None:
    """They work on copies of the data that they name. One that fails costs only itself."""
    for name in namespace.keys() & set(re.findall(r"\w+", " ".join(sources))):
        if isinstance(namespace[name], _MUTABLE):
            with suppress(Exception):
                namespace[name] = deepcopy(namespace[name])
    for source in sources:
        with suppress(Exception, SystemExit):
            exec(compile(source, "<edited>", "exec"), namespace)


@contextmanager
def restored(namespace: dict[str, Any]) -> Iterator[None]:
    """Whatever is bound or deleted meanwhile is put back."""
    before = dict(namespace)
    try:
        yield
    finally:
        for name in namespace.keys() - before.keys():
            del namespace[name]
        namespace.update(before)
