"""Sets a download against an output folder: what has to be graded, and what stands."""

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
    submission: Submission
    every_file: bool = False  # whether files other than notebooks are part of the work
    from_folder: bool = False  # the text in notebooks/, in place of what was handed in

    def stamp(self, result: Result, old: Result | None, current: CurrentState) -> None:
        """Record in a new result what it rests on."""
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
    """The job of grading a result again without its download, if that can be done."""
    if current.roster_change(result) or not has_copy(folder, result):
        return None
    return GradingTask(stored_submission(folder, result), from_folder=True)


@dataclass
class GradingPlan:
    folder: ResultsFolder
    submissions: list[Submission]
    before: CurrentState  # with the roster that the folder had
    current: CurrentState
    own: bool  # an activity of a statgrade course, of which only the notebook counts
    intact: Callable[[str], bool]  # whether another tool still has its output for a student
    earlier: list[str] = field(default_factory=list)  # results that the download does not bring
    older: list[str] = field(default_factory=list)  # results for a later attempt than it has
    _standing: dict[str, tuple[HandIn, Provenance]] = field(default_factory=dict)

    def jobs(self) -> list[GradingTask]:
        jobs, taken = [], {}
        for submission in self.submissions:
            if old := self.folder.read(submission.student):
                work = submission.digest(every_file=not self.own)
                if is_older(submission, work, old, self.current):
                    self.older.append(_named(old))
                    continue
                if self._stands(old, submission, work):
                    self._standing[old.student] = record_hand_in(
                        submission, work, old, self.current
                    )
            taken[submission.student] = submission.hand_in
            if submission.student not in self._standing:
                jobs.append(GradingTask(submission, every_file=not self.own))
        return jobs + self._review_others(taken)

    def _stands(self, old: Result, submission: Submission, work: str) -> bool:
        if old.was_run and not self.intact(old.student):
            return False
        if old.was_run and self.own and not has_copy(self.folder, old):
            return False
        same = old.submission == work and old.provenance.doubt == submission.doubt
        return same and self.current.is_fresh(old)

    def _review_others(self, taken: dict[str, HandIn]) -> list[GradingTask]:
        """Goes through the results that the download does not bring up to date."""
        before, current, jobs = self.before, self.current, []
        # Students who join take nothing from the others. Once any leave, it may be another class.
        only_joined = {s.id for s in before.roster} <= {s.id for s in current.roster}
        groups = {hand_in.group for hand_in in taken.values() if hand_in.group}
        downloaded = {submission.student for submission in self.submissions}
        for result in self.folder:
            if result.student in taken:
                continue
            if result.student not in downloaded:
                self.earlier.append(_named(result))
            hand_in, provenance = result.hand_in, replace(result.provenance)
            if only_joined and provenance.members == before.members:
                provenance.members = current.members
            regrouped = hand_in.group in groups or (hand_in.group and hand_in.lead in taken)
            if regrouped and result.student not in downloaded:
                provenance.row = LEFT_GROUP  # the group's work came again, without this member
            if provenance != result.provenance:
                result.provenance = provenance
                self.folder.write(result)
            if not current.is_fresh(result) and (job := regrade_task(self.folder, result, current)):
                jobs.append(job)
        return jobs

    def revise(self, result: Result) -> None:
        if result.student in self._standing:
            result.hand_in, result.provenance = self._standing[result.student]


def _named(result: Result) -> str:
    return f"{result.student} {result.hand_in.name}".strip()
