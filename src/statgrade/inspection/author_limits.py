"""Stops an author's code that spins, waits or takes too much memory on a student's value."""

import ctypes
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from statgrade.inspection.editing import TimeLimit, time_limit

_BY_THE_CLOCK = 3  # times the processor time, which leaves room for a busy machine


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """Raises TimeoutError after so much processor time, or three times as long by the clock."""
    thread = threading.get_ident()
    has_signals = hasattr(signal, "setitimer") and thread == threading.main_thread().ident

    def interrupt() -> None:
        if has_signals:  # only a signal ends a sleep
            signal.pthread_kill(thread, signal.SIGPROF)
        else:
            stop = ctypes.pythonapi.PyThreadState_SetAsyncExc
            stop(ctypes.c_ulong(thread), ctypes.py_object(TimeLimit))

    timer = threading.Timer(_BY_THE_CLOCK * seconds, interrupt)
    timer.daemon = True
    try:
        with time_limit(seconds):
            timer.start()
            try:
                yield
            finally:
                timer.cancel()
                timer.join()
    except TimeLimit:
        raise TimeoutError(f"it did not finish in {seconds:g} s") from None


@contextmanager
def memory_limit(size: int) -> Iterator[None]:
    """On Linux, asking for more than so many further bytes raises MemoryError."""
    if sys.platform != "linux" or threading.current_thread() is not threading.main_thread():
        yield
        return
    import resource

    before = resource.getrlimit(resource.RLIMIT_AS)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    most = min([used + size, *(limit for limit in before if limit != resource.RLIM_INFINITY)])
    resource.setrlimit(resource.RLIMIT_AS, (most, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
