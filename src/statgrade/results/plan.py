"""Compares a download with an output folder, to decide which submissions need grading."""

from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec.structs import replace

from statgrade.collect.submissions import HandIn, Submission
from statgrade.results.attempts import is_older, record_hand_in
from statgrade.results.folder import ResultsFolder
from statgrade.results.model import Provenance, Result
from statgrade.results.notebook_copies import has_copy, stored_submission
from statgrade.results.provenance import LEFT_GROUP, CurrentState


@dataclass
class GradingTask:
    """One submission that has to be graded."""

    submission: Submission
    every_file: bool = False  # whether files other than notebooks are part of the work
    from_folder: bool = False  # the text in notebooks/, in place of what was handed in

    def record_provenance(self, result: Result, old: Result | None, current: CurrentState) -> None:
        """Record in a new result which work, grader, settings and roster it comes from."""
        if old and self.from_folder:
            result.submission, result.hand_in, provenance = (
                old.submission,
                old.hand_in,
                old.provenance,
            )
        else:
            result.submission = self.submission.digest(self.every_file)
            result.hand_in, provenance = record_hand_in(
                self.submission, result.submission, old, current
            )
            provenance.copy = provenance.code = ""
        result.provenance = replace(
            provenance, inputs=current.inputs, files=current.files, timeout=current.timeout
        )


def regrade_task(
    folder: ResultsFolder, result: Result, current: CurrentState
) -> GradingTask | None:
    """Return a task that grades the folder's copy again, or None if that needs a download."""
    if current.roster_change(result) or not has_copy(folder, result):
        return None
    return GradingTask(stored_submission(folder, result), from_folder=True)


@dataclass
class GradingPlan:
    tasks: list[GradingTask] = field(default_factory=list)
    # Students whose work needs no grading, each with the details that this download gives.
    up_to_date: dict[str, tuple[HandIn, Provenance]] = field(default_factory=dict)
    earlier: list[str] = field(default_factory=list)  # results that the download does not bring
    older: list[str] = field(default_factory=list)  # results for a later attempt than it has


def plan_grading(
    folder: ResultsFolder,
    submissions: list[Submission],
    before: CurrentState,
    current: CurrentState,
    own: bool,
    intact: Callable[[str], bool],
) -> GradingPlan:
    """Sort a download's submissions, and the folder's other results, by what each needs.

    `before` has the roster that the folder had. With `own`, this is a statgrade activity, where
    only the notebook counts. `intact` says whether another tool still has a student's output.
    """

    def is_reusable(old: Result, submission: Submission, work: str) -> bool:
        if old.was_run and not intact(old.student):
            return False
        if old.was_run and own and not has_copy(folder, old):
            return False
        if old.was_run and not own and not folder.compared_path(old.student).exists():
            return False
        same = old.submission == work and old.provenance.doubt == submission.doubt
        return same and current.is_fresh(old)

    plan, accepted = GradingPlan(), {}
    for submission in submissions:
        if old := folder.read(submission.student):
            work = submission.digest(every_file=not own)
            if is_older(submission, work, old, current):
                plan.older.append(_named(old))
                continue
            if is_reusable(old, submission, work):
                plan.up_to_date[old.student] = record_hand_in(submission, work, old, current)
        accepted[submission.student] = submission.hand_in
        if submission.student not in plan.up_to_date:
            plan.tasks.append(GradingTask(submission, every_file=not own))
    downloaded = {submission.student for submission in submissions}
    _plan_other_results(plan, folder, accepted, downloaded, before, current)
    return plan


def _plan_other_results(
    plan: GradingPlan,
    folder: ResultsFolder,
    accepted: dict[str, HandIn],
    downloaded: set[str],
    before: CurrentState,
    current: CurrentState,
) -> None:
    """Note roster changes in the results that the download does not replace, and plan regrades."""
    # Students who join take nothing from the others. Once any leave, it may be another class.
    only_joined = {s.id for s in before.roster} <= {s.id for s in current.roster}
    groups = {hand_in.group for hand_in in accepted.values() if hand_in.group}
    for result in folder:
        if result.student in accepted:
            continue
        if result.student not in downloaded:
            plan.earlier.append(_named(result))
        hand_in, provenance = result.hand_in, replace(result.provenance)
        if only_joined and provenance.class_list == before.members:
            provenance.class_list = current.members
        regrouped = hand_in.group in groups or (hand_in.group and hand_in.lead in accepted)
        if regrouped and result.student not in downloaded:
            provenance.roster_row = LEFT_GROUP  # the group's work came again, without this member
        if provenance != result.provenance:
            result.provenance = provenance
            folder.write(result)
        if not current.is_fresh(result) and (task := regrade_task(folder, result, current)):
            plan.tasks.append(task)


def _named(result: Result) -> str:
    return f"{result.student} {result.hand_in.name}".strip()
