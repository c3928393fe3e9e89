"""Spreads work over the cores, with only a few pieces in flight at a time."""

import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

import psutil

from statgrade.errors import StatgradeError
from statgrade.sandbox.settings import can_fork, children_that_fit

T = TypeVar("T")
R = TypeVar("R")
_work: Callable[[Any], Any]


def usable_jobs(wanted: int | None) -> int:
    """All cores by default, but no more children than memory can hold at their limit."""
    cores = len(os.sched_getaffinity(0)) if can_fork() else os.cpu_count() or 1
    return min(wanted or cores, children_that_fit(psutil.virtual_memory().total))


def _enter_worker(work: Callable[[Any], Any]) -> None:
    from statgrade.sandbox.limits import die_with_parent

    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    die_with_parent()


def _run_in_worker(item: Any) -> Any:
    return _work(item)


@contextmanager
def in_parallel(
    work: Callable[[T], R], items: Iterable[T], jobs: int, fork: bool = True
) -> Iterator[Iterator[R]]:
    """Yields the results as they finish. Workers are forked, so `work` need not be picklable."""
    # On Windows, Ctrl-C interrupts neither a read from a pipe nor a wait without a time limit.
    if jobs == 1 and os.name != "nt":
        yield map(work, items)
        return
    pool: Executor = ThreadPoolExecutor(jobs)
    fork = fork and can_fork()
    if fork:
        gc.freeze()  # or a worker's first full collection would copy every page that it shares
        context = multiprocessing.get_context("fork")
        pool, work = ProcessPoolExecutor(jobs, context, _enter_worker, (work,)), _run_in_worker
    waiting = iter(items)
    # Submitting forks the workers, which has to happen before the caller starts any thread.
    running = {pool.submit(work, item) for item in islice(waiting, 2 * jobs)}

    def results(running: set[Future[R]]) -> Iterator[R]:
        while running:
            done, running = wait(running, timeout=0.5, return_when=FIRST_COMPLETED)
            running |= {pool.submit(work, item) for item in islice(waiting, len(done))}
            yield from (future.result() for future in done)

    try:
        yield results(running)
    except BrokenExecutor as error:
        raise StatgradeError(
            "a grading process was killed. Run the same command to go on."
        ) from error
    finally:
        for worker in multiprocessing.active_children():
            worker.kill()
        pool.shutdown(wait=fork, cancel_futures=True)
