"""Grades a class into an output folder, doing only what is not already there."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from pathlib import Path

from statgrade.collect.roster import Student
from statgrade.collect.submissions import Submission
from statgrade.course import Course
from statgrade.errors import StatgradeError
from statgrade.grading.handout import built_handouts, imported_modules
from statgrade.grading.pool import usable_jobs, working
from statgrade.grading.startup import SubmissionGrader, grade_safely, open_grader
from statgrade.report.console import progress
from statgrade.report.updating import FolderSummary, describe_change, store_result, update_folder
from statgrade.results.folder import Manifest, ResultsFolder
from statgrade.results.mark_history import MarkHistory, answer_versions, read_marks
from statgrade.results.model import FORMAT, Result
from statgrade.results.notebook_copies import notebooks_in, save_copy
from statgrade.results.plan import GradingPlan, GradingTask, regrade_task
from statgrade.results.provenance import CurrentState, digest_of, software
from statgrade.results.scoring import Scorer, course_scorer
from statgrade.results.superseded import retire_superseded
from statgrade.results.upgrade import upgrade
from statgrade.sandbox.settings import CELL_SECONDS, Guard


@dataclass
class Assignment:
    """What a batch needs to know. `open` does the slow part, and only if there is work."""

    name: str
    inputs: Callable[[], Iterable[bytes]]  # grades may change when any of these does
    scorer: Scorer
    open: Callable[[list[Submission]], AbstractContextManager[SubmissionGrader]]
    own: bool = True  # an activity of a statgrade course, not another tool's assignment
    remote_jobs: Callable[[], int] | None = None  # if set, grading happens on other machines
    # For a tool that keeps results of its own:
    gradebook: Path | None = None
    record: Callable[[Iterator[Result]], None] = lambda results: None
    intact: Callable[[str], bool] = lambda student: True
    # Adding one of these changes only held answers, so they are not among the `inputs`.
    supplied: Mapping[str, bytes] = field(default_factory=dict)
    # What the output folder remembers; see `Manifest`.
    timeout: float = CELL_SECONDS
    tool: str = ""
    source: str = ""
    files: str = ""

    def current(self, roster: list[Student], groups: bool) -> CurrentState:
        files = {name: digest_of([data]) for name, data in self.supplied.items()}
        return CurrentState(digest_of(self.inputs()), files, roster, groups, self.timeout)


def course_assignment(
    course: Course, name: str, timeout: float, guard: Guard, private: list[Path]
) -> Assignment:
    built_handouts(course, name)  # refuses an activity that is not built
    settings = f"{course.settings.seed} {timeout:g}".encode()
    return Assignment(
        name,
        lambda: chain([settings], map(Path.read_bytes, course.graded_on(name))),
        course_scorer(course, name),
        lambda pending: open_grader(course, name, timeout, guard, private, True, pending),
        supplied={path.name: path.read_bytes() for path in course.supplied(name)},
        timeout=timeout,
    )


def grade_class(
    assignment: Assignment,
    submissions: list[Submission],
    folder: ResultsFolder,
    jobs: int | None = None,
    roster: list[Student] | None = None,
    groups: bool = False,
) -> tuple[int, FolderSummary]:
    """Returns how many submissions had to be graded, and what the folder now holds."""
    folder.check(assignment.name)
    current, scorer = assignment.current(roster or [], groups), assignment.scorer
    manifest = Manifest(FORMAT, assignment.name, assignment.own, str(assignment.gradebook or ""))
    manifest.groups, manifest.timeout, manifest.has_roster = groups, current.timeout, bool(roster)
    manifest.tool, manifest.source = assignment.tool, assignment.source
    manifest.files = assignment.files
    before = replace(current, groups=(folder.remembered() or manifest).groups)
    with suppress(StatgradeError):  # if the stored roster is damaged, the given one mends it
        before.roster = folder.roster()
    with ExitStack() as stack:
        open_marker = cache(lambda: stack.enter_context(assignment.open(submissions)))
        if not folder.root.exists():
            open_marker()  # a broken grader should not leave even a folder behind
        stack.enter_context(folder.locked(manifest))
        folder.name_files(submission.student for submission in submissions)
        scorer.marks = upgrade(folder, before)
        if roster:
            folder.save_roster(roster)
        retire_superseded(folder, submissions)
        intake = GradingPlan(
            folder, submissions, before, current, assignment.own, assignment.intact
        )
        pending = intake.jobs()
        moves = _grade(assignment, open_marker, pending, folder, current, jobs)
        assignment.record(iter(folder))
        scorer.marks = _latest_marks(folder)
        outcome = update_folder(folder, scorer, current, intake.revise)
    outcome.moves = sorted(moves + outcome.moves)
    outcome.earlier, outcome.older = intake.earlier, intake.older
    return sum(not job.from_folder for job in pending), outcome


def refresh(folder: ResultsFolder, assignment: Assignment | None, may_run: bool) -> FolderSummary:
    """Bring in the latest marks and settings, and redo or withhold what no longer stands.

    `assignment` is None where another tool's grader is no longer at hand.
    """
    manifest, moves, warnings = folder.manifest(), [], []
    scorer = assignment.scorer if assignment else Scorer()
    with folder.locked(manifest), ExitStack() as stack:
        current = CurrentState(roster=folder.roster(), groups=manifest.groups)
        if assignment:
            current = assignment.current(current.roster, manifest.groups)
        scorer.marks = upgrade(folder, current)
        if assignment and may_run:
            stale = (result for result in folder if current.grader_change(result))
            pending = [job for result in stale if (job := regrade_task(folder, result, current))]
            opening = assignment.open([job.submission for job in pending])
            try:
                moves = _grade(
                    assignment, lambda: stack.enter_context(opening), pending, folder, current
                )
            except StatgradeError as error:
                warnings.append(f"What has changed could not be graded again: {error}")
        scorer.marks = _latest_marks(folder)
        outcome = update_folder(folder, scorer, current)
    outcome.moves = sorted(moves + outcome.moves)
    outcome.warnings += warnings
    return outcome


def _latest_marks(folder: ResultsFolder) -> MarkHistory:
    """Read after grading, since people may have gone on marking meanwhile."""
    marks = read_marks(folder)
    if not folder.manifest().marked_here:  # another tool's pages show whatever was graded last
        versions = {
            p: version for r in folder for p, version in answer_versions(r) if p in marks.records
        }
        marks.show(folder, versions, clear=False)
    return marks


def _grade(
    assignment: Assignment,
    open_marker: Callable[[], SubmissionGrader],
    pending: list[GradingTask],
    folder: ResultsFolder,
    current: CurrentState,
    jobs: int | None = None,
) -> list[str]:
    """Stores a result for each job, and returns a line for each score that moved."""
    if not pending:
        return []
    grader, remote, moves = open_marker(), assignment.remote_jobs, []
    software([])  # looked up once, before the workers fork

    def grade(job: GradingTask) -> list[str]:
        submission, old = job.submission, folder.read(job.submission.student)
        result, notebook, final = grade_safely(grader, submission)
        job.stamp(result, old, current)
        result.grader = current.inputs if final else ""
        notebooks = [notebook] if notebook else notebooks_in(submission)
        result.provenance.software = software(
            imported_modules([c for n in notebooks for c in n.code])
        )
        if notebook and not job.from_folder:
            save_copy(folder, result, notebook, submission)
        assignment.scorer.finalise(result)
        store_result(folder, result)
        resubmitted = old is not None and old.submission != result.submission
        return describe_change(old, result, "new submission" if resubmitted else "regraded")

    jobs = min((jobs or remote()) if remote else usable_jobs(jobs), len(pending))
    with (
        working(grade, pending, jobs, fork=not remote) as done,
        progress("Grading", len(pending)) as advance,
    ):
        for moved in done:
            moves += moved
            advance()
    return moves
