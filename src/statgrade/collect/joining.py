"""Finds a class's submissions and joins them to its roster. Nobody is dropped or merged."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from statgrade.collect.layouts import ANONYMOUS, NBGRADER, sort_uploads
from statgrade.collect.listing import list_uploads, unwrap
from statgrade.collect.names import same_person
from statgrade.collect.roster import Directory, Student
from statgrade.collect.sheets import heading
from statgrade.collect.submissions import Submission
from statgrade.collect.times import parse_time
from statgrade.errors import StatgradeError


@dataclass
class Collection:
    layout: str  # empty for plain files and folders
    submissions: list[Submission]


def collect(
    path: Path,
    assignment: str,
    roster: list[Student] | None = None,
    group_work: bool = False,
    skip: Path | None = None,
) -> Collection:
    """Read a folder or zip of submissions, and match them to the roster.

    With `group_work`, one member's submission counts for their whole group.
    """
    if not path.exists():
        raise StatgradeError(f"{path} does not exist")
    directory, uploads = Directory(roster or []), list_uploads(path, skip)
    layout, submissions = sort_uploads(uploads, assignment, directory)
    # A lone subfolder is one student's, unless it is a whole download or a zip's wrapping.
    # nbgrader's layout goes by depth alone, so a wrapping can pass for it.
    if layout in ("", NBGRADER) and (inner := unwrap(uploads)) is not uploads:
        unwrapped = sort_uploads(inner, assignment, directory)
        if unwrapped[0] or not path.is_dir():
            layout, submissions = unwrapped
    if not submissions:
        raise StatgradeError(f"{path} holds no submission")
    return Collection(layout, join(submissions, roster or [], group_work))


def join(
    submissions: list[Submission], roster: list[Student], group_work: bool
) -> list[Submission]:
    """Match submissions to the roster's students, and give group members their group's work.

    Suppose that the roster has Ana (id 1), and Ben (2) and Cy (3) in the group "Team A":

        Submitted as    Outcome
        1               Ana's, found by her id
        Ana             Ana's, found by her name; beside `1`, both need attention
        Team A          a copy each for Ben and Cy, unless they handed in their own
        2               Ben's; with `group_work`, Cy gets a copy
        9               graded, and flagged "Not on the roster."
    """
    if not roster:
        return submissions
    directory = Directory(roster)
    joined, of_groups = [], defaultdict(list)
    for submission in submissions:
        members = directory.group(submission.hand_in.name or submission.student)
        if not members:
            joined.append(submission)
            student = _identify(submission, directory)
            members = directory.group(student.group) if student and group_work else []
            if members:
                submission.hand_in.group = members[0].group
                submission.hand_in.lead = submission.hand_in.lead or submission.student
        if members:
            of_groups[members[0].group].append(submission)
    owners: dict[str, list[Submission]] = defaultdict(list)
    for submission in joined:
        owners[submission.hand_in.roster_id].append(submission)
    for duplicates in (same for owner, same in owners.items() if owner and len(same) > 1):
        for submission in duplicates:
            listed = " and ".join(duplicate.student for duplicate in duplicates)
            submission.doubt = f"The submissions {listed} are by one student. Keep only one."
    taken = {submission.student for submission in joined}
    for group, handed_in in of_groups.items():
        members = [member for member in directory.group(group) if member.id not in owners]
        joined += _copies_for_members(group, handed_in, members, taken)
    return sorted(joined, key=lambda submission: submission.student)


def _identify(submission: Submission, directory: Directory) -> Student | None:
    """Find a submission's student by id or else by name, and flag it if that is unclear."""
    hand_in = submission.hand_in
    found = directory.by_id(hand_in.ids)
    if not found and ANONYMOUS in hand_in.flags:
        return None
    if len(found) == 1 and not same_person(hand_in.name, found[0].name):
        hand_in.flags.append(
            f"The download calls this {hand_in.name}, and the roster {found[0].name}. If it is "
            "a group's work, add a roster with a Group column."
        )
        # Brightspace's ids are in no roster, and a Moodle group's number is no participant's.
        if hand_in.lms or not directory.by_id(hand_in.ids, exactly=True):
            found = directory.by_name(hand_in.name)
            if len(found) != 1:
                return None
            hand_in.ids = []  # they are someone else's
            hand_in.flags.pop()
    elif len(found) != 1:
        by_name = directory.by_name(hand_in.name or submission.student)
        if found or len(by_name) != 1:
            fits = " and ".join(f"{student.name} ({student.id})" for student in found or by_name)
            hand_in.flags.append(f"It could be by {fits}." if fits else "Not on the roster.")
            return None
        found = by_name
    _copy_from_roster(submission, found[0])
    return found[0]


def _copy_from_roster(submission: Submission, student: Student) -> None:
    """Fill in a submission's name, ids, section and time from its student's row."""
    hand_in = submission.hand_in
    hand_in.name, hand_in.roster_id = student.name or hand_in.name, student.id
    hand_in.ids, hand_in.section = list(dict.fromkeys(student.ids + hand_in.ids)), student.section
    if student.submitted and not hand_in.time:
        hand_in.time = parse_time(student.submitted)
        if hand_in.time is None:
            hand_in.flags.append(f"The roster's time, {student.submitted}, is not clear.")


def _copies_for_members(
    group: str, handed_in: list[Submission], members: list[Student], taken: set[str]
) -> list[Submission]:
    """Copy the group's submission for each member who has none of their own."""
    source, shared = handed_in[0], []
    under_own_name = heading(source.hand_in.name or source.student) != heading(group)
    for member in members:
        student = member.id if member.id not in taken else f"{member.id} ({group})"
        hand_in = replace(source.hand_in, name="", ids=[], flags=[], group=group)
        hand_in.lead = source.hand_in.lead or source.student
        shared.append(Submission(student, source.uploads, hand_in, source.doubt))
        _copy_from_roster(shared[-1], member)
        if len(handed_in) > 1:
            listed = " and ".join(submission.student for submission in handed_in)
            shared[-1].doubt = f"The group {group} has several submissions ({listed})."
    if not members and not under_own_name:
        source.hand_in.flags.append("Every member of this group also handed in alone.")
        return handed_in
    return shared
