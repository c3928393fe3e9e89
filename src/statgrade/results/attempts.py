"""Tells a student's attempts apart: which is the later, and which one a roster's time is for."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from statgrade.collect.layouts import parse_time
from statgrade.collect.submissions import HandIn, Submission
from statgrade.results.model import Provenance, Result
from statgrade.results.provenance import CurrentState


def canvas_numbers(student: str, hand_in: HandIn, files: Iterable[str]) -> list[int]:
    """The upload numbers in Canvas's file names, where a later upload has a larger one."""
    pattern = re.compile(rf"(?:^|_){re.escape(hand_in.lead or student)}_(\d{{1,18}})_")
    return [int(found[1]) for file in files if (found := pattern.search(file))]


def _numbers(submission: Submission) -> list[int]:
    names = (upload.name.name for upload in submission.uploads)
    return canvas_numbers(submission.student, submission.hand_in, names)


def _roster_time(hand_in: HandIn, current: CurrentState) -> str:
    """The roster's time of submission if the hand-in took its time from there, or else ""."""
    student = current.student(hand_in)
    listed = student.submitted if student else ""
    return listed if listed and parse_time(listed) == hand_in.time else ""


def is_older(submission: Submission, work: str, old: Result, current: CurrentState) -> bool:
    """Whether this submission, whose digest is `work`, is older than the one behind `old`.

    Times decide if both have one, then Canvas's upload numbers, then whether this very work has
    been replaced before.
    """
    new, stored = submission.hand_in, old.hand_in
    if new.group != stored.group or (
        new.group and old.provenance.roster_row != current.row(stored)
    ):
        return False  # it is the work of other people
    if new.time and stored.time and new.time.timestamp() != stored.time.timestamp():
        corrected = work == old.submission and _roster_time(new, current)
        return not corrected and new.time.timestamp() < stored.time.timestamp()
    if work == old.submission:
        return False
    if (numbers := _numbers(submission)) and old.provenance.canvas_number:
        return max(numbers) < old.provenance.canvas_number
    return work in old.provenance.earlier_work


def record_hand_in(
    submission: Submission, work: str, old: Result | None, current: CurrentState
) -> tuple[HandIn, Provenance]:
    """Return the hand-in and provenance to store for a submission whose digest is `work`.

    The provenance's fields about the grader are copied from `old`. A time from the roster is tied
    to the work that it first came with. So if Ann hands in again but the roster still has her
    first time, the new work gets no time, and cannot pass as punctual.
    """
    hand_in, was = submission.hand_in, old.provenance if old else Provenance()
    provenance = replace(
        was, class_list=current.members, roster_row=current.row(hand_in), groups=current.groups
    )
    provenance.canvas_number, provenance.doubt = (
        min(_numbers(submission), default=0),
        submission.doubt,
    )
    changed = old is not None and old.submission != work
    if old and old.hand_in.group != hand_in.group:
        provenance.earlier_work = []
    elif old and changed and old.was_run:
        provenance.earlier_work = [
            one for one in (*was.earlier_work, old.submission) if one != work
        ]

    provenance.roster_time = _roster_time(hand_in, current)
    if not provenance.roster_time:
        provenance.roster_time_for = ""
    elif provenance.roster_time != was.roster_time:
        # A new time beside the same work may be that of an attempt that has yet to be downloaded.
        provenance.roster_time_for = "" if was.roster_time_for == work else work
    elif changed:
        provenance.roster_time_for = was.roster_time_for or work
    if provenance.roster_time and provenance.roster_time_for != work:
        if provenance.roster_time_for:
            flag = "The roster's time is that of an earlier attempt."
            hand_in = replace(hand_in, time=None)
        else:
            flag = "The roster's time changed, but the work did not. Is the download current?"
        hand_in = replace(hand_in, flags=[*hand_in.flags, flag])
    return hand_in, provenance
