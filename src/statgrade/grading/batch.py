"""Grades a class into an output folder, doing only what is not already there."""

import glob
import hashlib
import json
import site
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

import statgrade
from statgrade.collect.roster import Student
from statgrade.collect.submissions import Submission
from statgrade.course import Course
from statgrade.files import write_file
from statgrade.grading.handout import built_handouts
from statgrade.grading.opening import Marker, grade_safely, open_grader
from statgrade.grading.pool import usable_jobs, working
from statgrade.report.console import progress
from statgrade.report.publishing import Published, movement, publish, store
from statgrade.results.folder import Manifest, ResultsFolder
from statgrade.results.ledger import Ledger, course_ledger
from statgrade.results.model import FORMAT, Result
from statgrade.results.superseded import retire_superseded
from statgrade.run.settings import Guard

_AFTER_MARKING = "The submission changed after it was marked, so look at its marks again."


@dataclass
class Assignment:
    """What a batch needs to know. `open` does the slow part, and only if there is work."""

    name: str
    inputs: Callable[[], Iterable[bytes]]  # grades may change when any of these does
    ledger: Ledger
    open: Callable[[list[Submission]], AbstractContextManager[Marker]]
    own: bool = True  # an activity of a statgrade course, not another tool's assignment
    remote_jobs: Callable[[], int] | None = None  # if set, grading happens on other machines
    # For a tool that keeps results of its own:
    gradebook: Path | None = None
    record: Callable[[Iterator[Result]], None] = lambda results: None
    intact: Callable[[str], bool] = lambda student: True

    def digest(self) -> str:
        installed = [
            name
            for folder in site.getsitepackages()
            for name in glob.glob("*.dist-info", root_dir=folder)
        ]
        digest = hashlib.sha256(f"{sorted(installed)} {framework_digest()}".encode())
        for part in self.inputs():
            digest.update(hashlib.sha256(part).digest())
        return digest.hexdigest()[:32]


def framework_digest() -> str:
    root = Path(statgrade.__file__).parent
    code = sorted(
        p for p in (*root.glob("*.py"), *root.glob("*/*.py"), *root.glob("report/templates/*"))
    )
    return hashlib.sha256(b"".join(map(Path.read_bytes, code))).hexdigest()


def course_assignment(
    course: Course, name: str, timeout: float, guard: Guard, private: list[Path]
) -> Assignment:
    folders = [handout.folder for handout in built_handouts(course, name).values()]
    built = [folder / file for folder in folders for file in ("data.json", f"{name}.ipynb")]
    settings = f"{course.settings.seed} {timeout:g}".encode()
    return Assignment(
        name,
        lambda: chain([settings], map(Path.read_bytes, (*course.grader_files(name), *built))),
        course_ledger(course, name),
        lambda pending: open_grader(course, name, timeout, guard, private, many=True),
    )


def grade_class(
    assignment: Assignment,
    submissions: list[Submission],
    folder: ResultsFolder,
    jobs: int | None = None,
    roster: list[Student] | None = None,
    groups: bool = False,
) -> tuple[int, Published]:
    """Returns how many submissions had to be graded, and what the folder now holds."""
    folder.check(assignment.name)
    basis, ledger = assignment.digest(), assignment.ledger

    def is_current(submission: Submission) -> bool:
        result = folder.read(submission.student)
        if result is None or not folder.feedback_path(submission.student).exists():
            return False
        if result.has_holds or (result.was_run and not assignment.intact(submission.student)):
            return False
        return result.grader == basis and result.submission == submission.digest(
            every_file=not assignment.own
        )

    def grade(submission: Submission) -> list[str]:
        old, digest = (
            folder.read(submission.student),
            submission.digest(every_file=not assignment.own),
        )
        result, notebook, final = grade_safely(marker, submission)
        result.grader, result.submission = basis if final else "", digest
        result.hand_in = submission.hand_in
        resubmitted = old is not None and old.submission != digest
        if old and ledger.marks_of(result) and (resubmitted or _AFTER_MARKING in old.findings):
            result.findings.append(_AFTER_MARKING)
        ledger.settle(result)
        if notebook:
            write_file(folder.notebook_path(result.student), json.dumps(notebook.document()))
        store(folder, result)
        return movement(old, result, "new submission" if resubmitted else "regraded")

    manifest = Manifest(
        FORMAT, assignment.name, assignment.own, str(assignment.gradebook or ""), groups
    )
    with ExitStack() as stack:
        open_marker = cache(lambda: stack.enter_context(assignment.open(submissions)))
        if not folder.root.exists():
            open_marker()  # a broken grader should not leave even a folder behind
        stack.enter_context(folder.locked(manifest))
        folder.name_files(submission.student for submission in submissions)
        retire_superseded(folder, submissions)
        ledger.marks = folder.staff_marks()
        pending = [submission for submission in submissions if not is_current(submission)]
        moves = []
        if pending:
            marker = open_marker()
            remote = assignment.remote_jobs
            jobs = min((jobs or remote()) if remote else usable_jobs(jobs), len(pending))
            with (
                working(grade, pending, jobs, fork=not remote) as done,
                progress("Grading", len(pending)) as advance,
            ):
                for moved in done:
                    moves += moved
                    advance()
        assignment.record(iter(folder))
        ledger.marks = folder.staff_marks()  # people may have gone on marking meanwhile
        if roster:
            folder.keep_roster(roster)
        published = publish(folder, ledger, {s.student: s.hand_in for s in submissions})
    published.moves = sorted(moves + published.moves)
    return len(pending), published
