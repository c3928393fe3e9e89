"""Runs edited statements in a notebook's namespace, and leaves the notebook as it was."""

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
def time_limit(seconds: float) -> Iterator[None]:
    """Counts processor time, so a busy machine changes nothing. Windows has no such timer."""
    if (
        not hasattr(signal, "setitimer")
        or threading.current_thread() is not threading.main_thread()
    ):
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
