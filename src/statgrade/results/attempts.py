"""Tells a student's attempts apart: which is the later, and which one a roster's time is for."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from statgrade.collect.layouts import parse_time
from statgrade.collect.submissions import HandIn, Submission
from statgrade.results.model import Provenance, Result
from statgrade.results.provenance import CurrentState


def canvas_numbers(student: str, hand_in: HandIn, files: Iterable[str]) -> list[int]:
    """Canvas numbers uploads in order, after the user's id. Other files have no number."""
    pattern = re.compile(rf"(?:^|_){re.escape(hand_in.lead or student)}_(\d{{1,18}})_")
    return [int(found[1]) for file in files if (found := pattern.search(file))]


def _numbers(submission: Submission) -> list[int]:
    names = (upload.name.name for upload in submission.uploads)
    return canvas_numbers(submission.student, submission.hand_in, names)


def _listed(hand_in: HandIn, current: CurrentState) -> str:
    """The roster's time of submission, if that is where the hand-in has its time from."""
    student = current.student(hand_in)
    listed = student.submitted if student else ""
    return listed if listed and parse_time(listed) == hand_in.time else ""


def is_older(submission: Submission, work: str, old: Result, current: CurrentState) -> bool:
    """Whether the stored result is for a later attempt than this one."""
    new, stored = submission.hand_in, old.hand_in
    if new.group != stored.group or (new.group and old.provenance.row != current.row(stored)):
        return False  # it is the work of other people
    if new.time and stored.time and new.time.timestamp() != stored.time.timestamp():
        corrected = work == old.submission and _listed(new, current)
        return not corrected and new.time.timestamp() < stored.time.timestamp()
    if work == old.submission:
        return False
    if (numbers := _numbers(submission)) and old.provenance.upload:
        return max(numbers) < old.provenance.upload
    return work in old.provenance.replaced


def record_hand_in(
    submission: Submission, work: str, old: Result | None, current: CurrentState
) -> tuple[HandIn, Provenance]:
    """What to record of this hand-in. What the basis says about grading is left as it was."""
    hand_in, was = submission.hand_in, old.provenance if old else Provenance()
    provenance = replace(
        was, members=current.members, row=current.row(hand_in), groups=current.groups
    )
    provenance.upload, provenance.doubt = min(_numbers(submission), default=0), submission.doubt
    changed = old is not None and old.submission != work
    if old and old.hand_in.group != hand_in.group:
        provenance.replaced = []
    elif old and changed and old.was_run:
        provenance.replaced = [one for one in (*was.replaced, old.submission) if one != work]

    provenance.listed = _listed(hand_in, current)
    if not provenance.listed:
        provenance.listed_for = ""
    elif provenance.listed != was.listed:
        # A new time beside the same work may be that of an attempt that has yet to be downloaded.
        provenance.listed_for = "" if was.listed_for == work else work
    elif changed:
        provenance.listed_for = was.listed_for or work
    if provenance.listed and provenance.listed_for != work:
        if provenance.listed_for:
            flag = "The roster's time is that of an earlier attempt."
            hand_in = replace(hand_in, time=None)
        else:
            flag = "The roster's time changed, but the work did not. Is the download current?"
        hand_in = replace(hand_in, flags=[*hand_in.flags, flag])
    return hand_in, provenance
