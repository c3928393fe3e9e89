"""`statgrade grade --cluster`: the same confined engine on each worker of a Dask cluster.

Workers share no disk with us. Each gets the course once, then one submission per task.
"""

import asyncio
import io
import ipaddress
import logging
import tempfile
import threading
import time
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from distributed import Client, Future, KilledWorker, WorkerPlugin, get_worker

from statgrade.collect.notebook import Notebook
from statgrade.collect.submissions import Submission
from statgrade.collect.uploads import portable
from statgrade.course import Course
from statgrade.errors import StatgradeError
from statgrade.files import zip_bytes
from statgrade.grading.batch import Assignment
from statgrade.grading.startup import SubmissionGrader, open_grader
from statgrade.results.model import Result
from statgrade.results.provenance import framework_digest
from statgrade.sandbox.engine import required_guard

_WAIT = 30
_GRACE = 10  # seconds without any worker; long enough for Dask to restart one
_NO_SCHEDULER = "its scheduler has stopped answering"
_LIBRARIES = "numpy scipy pandas matplotlib seaborn statsmodels scikit-learn"


def _versions() -> dict[str, str]:
    """The versions that must match on each worker, or its grades could differ from ours."""
    libraries = {name: version(name) for name in _LIBRARIES.split()}
    return libraries | {"statgrade": framework_digest()[:12]}


class _GradingPlugin(WorkerPlugin):  # type: ignore[misc]
    """Opens the grader on each worker, including those that join later."""

    def __init__(self, packed: bytes, activity: str, timeout: float, unconfined: bool) -> None:
        self.packed, self.activity, self.timeout = packed, activity, timeout
        self.unconfined, self.versions = unconfined, _versions()

    def setup(self, worker: Any) -> None:
        self.lock, self.stack = threading.Lock(), ExitStack()
        self.opened: SubmissionGrader | None = None

    def teardown(self, worker: Any) -> None:
        self.stack.close()

    def grader(self) -> SubmissionGrader:
        with self.lock:
            if self.opened is None:
                worker = get_worker()
                for name, found in _versions().items():
                    if found != self.versions[name]:
                        raise StatgradeError(
                            f"the worker {worker.address} has {name} {found}, but this machine has "
                            f"{self.versions[name]}. Install the same on both."
                        )
                guard, spill = required_guard(self.unconfined), Path(worker.local_directory)
                folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory(dir=spill)))
                zipfile.ZipFile(io.BytesIO(self.packed)).extractall(folder)
                grader = open_grader(
                    Course.unpacked(folder), self.activity, self.timeout, guard, [spill], True
                )
                self.opened = self.stack.enter_context(grader)
            return self.opened


def _on_worker(plugin: str, method: str, *arguments: Any) -> Any:
    grading = get_worker().plugins[plugin]
    assert isinstance(grading, _GradingPlugin)
    return getattr(grading.grader(), method)(*arguments) if method else bool(grading.grader())


async def _fetch(future: Future) -> Any:
    return await future


class _ClusterGrader:
    """Grades on the cluster. Its calls block, so a batch makes many at once from threads."""

    def __init__(self, client: Client, plugin: str) -> None:
        self.client, self.plugin = client, plugin
        self.failure = ""
        self._lock = threading.Lock()
        self._last_look = self._last_worker = time.monotonic()

    def call(self, method: str, *arguments: Any) -> Any:
        try:
            # Dask runs the task again elsewhere if its worker dies.
            future = self.client.submit(_on_worker, self.plugin, method, *arguments, pure=False)
            while not self.failure:
                with suppress(TimeoutError, asyncio.TimeoutError):
                    value, error = self._outcome(future)
                    break
                self._look_for_workers()
        except KilledWorker:
            self.failure = self.failure or "its workers keep dying"
        except (Exception, asyncio.CancelledError):  # Dask has many ways to say it
            self.failure = self.failure or _NO_SCHEDULER
        if self.failure:
            raise StatgradeError(
                f"the cluster failed: {self.failure}. Nothing is lost: when it is back, or "
                "without --cluster, run the same command to go on."
            )
        if error:
            raise error
        return value

    @staticmethod
    def _outcome(future: Future) -> tuple[Any, BaseException | None]:
        """Return the task's value or its exception. A failure of the cluster itself is raised."""
        error = future.exception(timeout=1)
        if error and not isinstance(error, KilledWorker):
            return None, error
        # The value is fetched from its worker, which may have died since.
        return future.client.sync(_fetch, future, callback_timeout=_WAIT), None

    def _look_for_workers(self) -> None:
        """Record a failure if no worker is left, since Dask itself would wait for ever."""
        with self._lock:
            if self.failure or (now := time.monotonic()) < self._last_look + 1:
                return
            workers = self.client.nthreads(callback_timeout=_WAIT)
            # After a long gap between looks, nothing is known of the time in between.
            if workers or now > self._last_look + _GRACE:
                self._last_worker = now
            self._last_look = now
            if now > self._last_worker + _GRACE:
                self.failure = f"it has had no worker for {_GRACE} seconds"

    def close(self) -> None:
        reachable = self.client.status == "running" and self.failure != _NO_SCHEDULER
        self.failure = self.failure or "the run was stopped"
        if reachable:
            with suppress(Exception):  # the scheduler may be what has failed
                self.client.unregister_worker_plugin(self.plugin)

    def grade(self, submission: Submission) -> tuple[Result, Notebook | None]:
        carried = Submission(submission.student, portable(submission.uploads))
        graded: tuple[Result, Notebook | None] = self.call("grade", carried)
        return graded

    def attention(self, student: str, cause: str) -> Result:
        result: Result = self.call("attention", student, cause)
        return result


def _check_address(address: str) -> None:
    parts = urlsplit(address if "://" in address else f"tcp://{address}")
    with suppress(ValueError):
        if parts.scheme == "tls" or parts.hostname == "localhost":
            return
        if ipaddress.ip_address(parts.hostname or "").is_loopback:
            return
    raise StatgradeError(
        f"{address} would get the graders and the students' work unencrypted. Use a tls:// "
        "address, or a tunnel to 127.0.0.1."
    )


def on_cluster(
    assignment: Assignment, course: Course, address: str, timeout: float, unconfined: bool
) -> Assignment:
    _check_address(address)
    threads: list[int] = []
    # Dask logs a traceback for each lost connection. The one line that we give says it all.
    for library in ("distributed", "distributed.client", "tornado", "asyncio"):
        logging.getLogger(library).setLevel(logging.CRITICAL + 1)

    @contextmanager
    def connect(submissions: list[Submission]) -> Iterator[SubmissionGrader]:
        name = f"statgrade-{uuid.uuid4().hex}"
        plugin = _GradingPlugin(
            zip_bytes(course.packed(assignment.name)), assignment.name, timeout, unconfined
        )
        with ExitStack() as stack:
            try:
                client = stack.enter_context(Client(address, timeout=_WAIT, set_as_default=False))
                client.wait_for_workers(1, timeout=_WAIT)
                client.register_plugin(plugin, name=name)
            except Exception as error:
                raise StatgradeError(f"the cluster at {address} cannot be used: {error}") from error
            grader = _ClusterGrader(client, name)
            stack.callback(grader.close)
            grader.call("")  # a broken grader stops the run here, before any result is written
            threads[:] = client.nthreads().values()
            yield grader

    # Twice the cluster's threads, so that no worker waits for its next submission.
    return replace(assignment, open=connect, remote_jobs=lambda: 2 * sum(threads))
