"""Sets a download against an output folder: what has to be graded, and what stands."""

from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec.structs import replace

from statgrade.collect.submissions import HandIn, Submission
from statgrade.results.attempts import is_older, receive
from statgrade.results.basis import LEFT_GROUP, Present
from statgrade.results.folder import ResultsFolder
from statgrade.results.kept import is_kept, kept_submission
from statgrade.results.model import Basis, Result


@dataclass
class Job:
    submission: Submission
    every_file: bool = False  # whether files other than notebooks are part of the work
    from_folder: bool = False  # the text in notebooks/, in place of what was handed in

    def stamp(self, result: Result, old: Result | None, present: Present) -> None:
        """Record in a new result what it rests on."""
        if old and self.from_folder:
            result.submission, result.hand_in, basis = old.submission, old.hand_in, old.basis
        else:
            result.submission = self.submission.digest(self.every_file)
            result.hand_in, basis = receive(self.submission, result.submission, old, present)
            basis.kept = basis.code = ""
        result.basis = replace(
            basis, inputs=present.inputs, files=present.files, timeout=present.timeout
        )


def redoing(folder: ResultsFolder, result: Result, present: Present) -> Job | None:
    """The job of grading a result again without its download, if that can be done."""
    if present.roster_change(result) or not is_kept(folder, result):
        return None
    return Job(kept_submission(folder, result), from_folder=True)


@dataclass
class Intake:
    folder: ResultsFolder
    submissions: list[Submission]
    before: Present  # with the roster that the folder had
    present: Present
    own: bool  # an activity of a statgrade course, of which only the notebook counts
    intact: Callable[[str], bool]  # whether another tool still has its output for a student
    earlier: list[str] = field(default_factory=list)  # results that the download does not bring
    older: list[str] = field(default_factory=list)  # results for a later attempt than it has
    _standing: dict[str, tuple[HandIn, Basis]] = field(default_factory=dict)

    def jobs(self) -> list[Job]:
        jobs, taken = [], {}
        for submission in self.submissions:
            if old := self.folder.read(submission.student):
                work = submission.digest(every_file=not self.own)
                if is_older(submission, work, old, self.present):
                    self.older.append(_named(old))
                    continue
                if self._stands(old, submission, work):
                    self._standing[old.student] = receive(submission, work, old, self.present)
            taken[submission.student] = submission.hand_in
            if submission.student not in self._standing:
                jobs.append(Job(submission, every_file=not self.own))
        return jobs + self._review_others(taken)

    def _stands(self, old: Result, submission: Submission, work: str) -> bool:
        if old.was_run and not self.intact(old.student):
            return False
        if old.was_run and self.own and not is_kept(self.folder, old):
            return False
        same = old.submission == work and old.basis.doubt == submission.doubt
        return same and self.present.is_fresh(old)

    def _review_others(self, taken: dict[str, HandIn]) -> list[Job]:
        """Goes through the results that the download does not bring up to date."""
        before, present, jobs = self.before, self.present, []
        # Students who join take nothing from the others. Once any leave, it may be another class.
        only_joined = {s.id for s in before.roster} <= {s.id for s in present.roster}
        groups = {hand_in.group for hand_in in taken.values() if hand_in.group}
        downloaded = {submission.student for submission in self.submissions}
        for result in self.folder:
            if result.student in taken:
                continue
            if result.student not in downloaded:
                self.earlier.append(_named(result))
            hand_in, basis = result.hand_in, replace(result.basis)
            if only_joined and basis.members == before.members:
                basis.members = present.members
            regrouped = hand_in.group in groups or (hand_in.group and hand_in.lead in taken)
            if regrouped and result.student not in downloaded:
                basis.row = LEFT_GROUP  # the group's work came again, without this member
            if basis != result.basis:
                result.basis = basis
                self.folder.write(result)
            if not present.is_fresh(result) and (job := redoing(self.folder, result, present)):
                jobs.append(job)
        return jobs

    def revise(self, result: Result) -> None:
        if result.student in self._standing:
            result.hand_in, result.basis = self._standing[result.student]


def _named(result: Result) -> str:
    return f"{result.student} {result.hand_in.name}".strip()
