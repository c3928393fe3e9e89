"""Stops an author's code that spins or waits for too long, in any thread."""

import ctypes
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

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
