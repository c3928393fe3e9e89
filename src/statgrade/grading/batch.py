"""Grades a class into an output folder, doing only what is not already there.

`grade_class` asks `plan_grading` which submissions need grading, runs `_grade_task` on each of
those in a worker, and then calls `update_folder` for the other results and the class's reports.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path

from statgrade.collect.roster import Student
from statgrade.collect.submissions import Submission
from statgrade.course import Course
from statgrade.errors import StatgradeError
from statgrade.grading.handout import built_handouts, imported_modules
from statgrade.grading.pool import in_parallel, usable_jobs
from statgrade.grading.startup import SubmissionGrader, grade_safely, open_grader
from statgrade.report.console import progress
from statgrade.report.copy_check import StaffWork, course_work, keep_for_comparing
from statgrade.report.updating import FolderSummary, describe_change, store_result, update_folder
from statgrade.results.folder import Manifest, ResultsFolder
from statgrade.results.model import FORMAT, Result
from statgrade.results.notebook_copies import notebooks_in, save_copy
from statgrade.results.plan import GradingTask, plan_grading, regrade_task
from statgrade.results.provenance import CurrentState, digest_of, software
from statgrade.results.scoring import Scorer, course_scorer
from statgrade.results.solutions import Solutions
from statgrade.results.superseded import retire_superseded
from statgrade.results.upgrade import upgrade
from statgrade.sandbox.settings import CELL_SECONDS, Guard


@dataclass
class Assignment:
    """An activity, or an Otter or nbgrader assignment, as `grade_class` needs it.

    `open` starts its grader. That is slow, so it is called only if there is something to grade.
    """

    name: str
    inputs: Callable[[], Iterable[bytes]]  # grades may change when any of these does
    scorer: Scorer
    open: Callable[[list[Submission]], AbstractContextManager[SubmissionGrader]]
    own: bool = True  # an activity of a statgrade course, not another tool's assignment
    remote_jobs: Callable[[], int] | None = None  # if set, grading happens on other machines
    # For a tool that keeps results of its own: its gradebook, a function that enters results
    # there, and one that says whether the tool still has its output for a student.
    gradebook: Path | None = None
    record: Callable[[Iterator[Result]], None] = lambda results: None
    intact: Callable[[str], bool] = lambda student: True
    # Adding one of these changes only held answers, so they are not among the `inputs`.
    supplied: Mapping[str, bytes] = field(default_factory=dict)
    staff_work: StaffWork = field(default_factory=StaffWork)  # to find near-copies
    solutions: Callable[[], Solutions] | None = None  # called only if pages are to show them
    # What the output folder remembers; see `Manifest`.
    timeout: float = CELL_SECONDS
    tool: str = ""
    source: str = ""
    files: str = ""

    def current(self, roster: list[Student], groups: bool) -> CurrentState:
        files = {name: digest_of([data]) for name, data in self.supplied.items()}
        return CurrentState(digest_of(self.inputs()), files, roster, groups, self.timeout)

    def manifest(self, groups: bool, has_roster: bool) -> Manifest:
        """The settings that the output folder remembers for later commands."""
        return Manifest(
            format=FORMAT,
            activity=self.name,
            own=self.own,
            gradebook=str(self.gradebook or ""),
            groups=groups,
            timeout=self.timeout,
            has_roster=has_roster,
            tool=self.tool,
            source=self.source,
            files=self.files,
        )


def course_assignment(
    course: Course, name: str, timeout: float, guard: Guard, private: list[Path]
) -> Assignment:
    """An activity of a statgrade course. Student code may not read the `private` paths."""
    built_handouts(course, name)  # refuses an activity that is not built
    settings = f"{course.settings.seed} {timeout:g}".encode()
    return Assignment(
        name,
        lambda: chain([settings], map(Path.read_bytes, course.graded_on(name))),
        course_scorer(course, name),
        partial(open_grader, course, name, timeout, guard, private, True),
        supplied={path.name: path.read_bytes() for path in course.supplied(name)},
        staff_work=course_work(course, name),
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
    """Grade the submissions whose results are missing or out of date, and update the reports.

    Returns how many of `submissions` had to be graded, and what the folder now holds.
    """
    folder.check(assignment.name)
    current = assignment.current(roster or [], groups)
    manifest = assignment.manifest(groups, has_roster=bool(roster))
    before = replace(current, groups=(folder.remembered() or manifest).groups)
    with suppress(StatgradeError):  # if the stored roster is damaged, the given one mends it
        before.roster = folder.roster()
    with ExitStack() as stack:
        grader = None
        if not folder.root.exists():  # a broken grader should not leave even a folder behind
            grader = stack.enter_context(assignment.open(submissions))
        stack.enter_context(folder.locked(manifest))
        folder.name_files(submission.student for submission in submissions)
        assignment.scorer.marks = upgrade(folder, before)
        if roster:
            folder.save_roster(roster)
        retire_superseded(folder, submissions)
        plan = plan_grading(folder, submissions, before, current, assignment.own, assignment.intact)
        graded = {}
        if plan.tasks:
            grader = grader or stack.enter_context(assignment.open(submissions))
            graded = _grade_tasks(assignment, grader, folder, current, plan.tasks, jobs)
        assignment.record(iter(folder))
        outcome = update_folder(
            folder,
            assignment.scorer,
            current,
            graded,
            plan.up_to_date,
            assignment.staff_work,
            assignment.solutions,
        )
    outcome.earlier, outcome.older = plan.earlier, plan.older
    return sum(not task.from_folder for task in plan.tasks), outcome


def refresh(folder: ResultsFolder, assignment: Assignment | None, may_run: bool) -> FolderSummary:
    """Bring a folder up to date without a download, as `mark` and `export` do first.

    The latest marks and settings are applied. A result whose grader has changed is graded again
    from the folder's copy of the notebook if `may_run`, and is withheld otherwise. `assignment`
    is None when an Otter or nbgrader assignment's own files are no longer at hand.
    """
    manifest, graded, warnings = folder.manifest(), {}, []
    scorer = assignment.scorer if assignment else Scorer()
    with folder.locked(manifest), ExitStack() as stack:
        current = CurrentState(roster=folder.roster(), groups=manifest.groups)
        if assignment:
            current = assignment.current(current.roster, manifest.groups)
        scorer.marks = upgrade(folder, current)
        if assignment and may_run:
            stale = (result for result in folder if current.grader_change(result))
            tasks = [task for result in stale if (task := regrade_task(folder, result, current))]
            try:
                if tasks:
                    grader = stack.enter_context(assignment.open([t.submission for t in tasks]))
                    graded = _grade_tasks(assignment, grader, folder, current, tasks)
            except StatgradeError as error:
                warnings.append(f"What has changed could not be graded again: {error}")
        staff_work = assignment.staff_work if assignment else StaffWork()
        solutions = assignment.solutions if assignment else None
        outcome = update_folder(folder, scorer, current, graded, {}, staff_work, solutions)
    outcome.warnings += warnings
    return outcome


def _grade_tasks(
    assignment: Assignment,
    grader: SubmissionGrader,
    folder: ResultsFolder,
    current: CurrentState,
    tasks: list[GradingTask],
    jobs: int | None = None,
) -> dict[str, str]:
    """Run the tasks in parallel. Maps each student to a line on how their score changed, or ""."""
    software([])  # looked up once, before the workers fork
    remote = assignment.remote_jobs
    jobs = min((jobs or remote()) if remote else usable_jobs(jobs), len(tasks))
    work = partial(_grade_task, grader, assignment.scorer, folder, current)
    graded = {}
    with (
        in_parallel(work, tasks, jobs, fork=not remote) as done,
        progress("Grading", len(tasks)) as advance,
    ):
        for student, change in done:
            graded[student] = change
            advance()
    return graded


def _grade_task(
    grader: SubmissionGrader,
    scorer: Scorer,
    folder: ResultsFolder,
    current: CurrentState,
    task: GradingTask,
) -> tuple[str, str]:
    """Grade one submission and store its final result, which an interruption then cannot lose."""
    submission, old = task.submission, folder.read(task.submission.student)
    result, notebook, repeatable = grade_safely(grader, submission)
    task.record_provenance(result, old, current)
    result.grader = current.inputs if repeatable else ""
    notebooks = [notebook] if notebook else notebooks_in(submission)
    result.provenance.software = software(imported_modules([c for n in notebooks for c in n.code]))
    if notebook and not task.from_folder:
        save_copy(folder, result, notebook, submission)
    if not notebook and result.was_run:
        keep_for_comparing(folder, result.student, notebooks)
    scorer.finalise(result)
    store_result(folder, result)
    why = "new submission" if old and old.submission != result.submission else "regraded"
    return submission.student, describe_change(old, result, why)
