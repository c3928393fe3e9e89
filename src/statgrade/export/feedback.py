"""Names each feedback page so that Canvas or Moodle gives it to the right student.

A page goes out only with its grade, so it has passed every check in `FinalGrades`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from statgrade.collect.roster import Student, students_in
from statgrade.collect.sheets import Sheet, heading
from statgrade.export.final_grades import Export, who
from statgrade.results.attempts import canvas_numbers
from statgrade.results.model import Result

_DIFFER = "the whole group would get one page, but its members' results differ"


@dataclass
class Feedback:
    """What goes in a zip, and who has a grade but no page."""

    pages: dict[str, Result] = field(default_factory=dict)  # by the name in the zip
    remarks: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    def leave_out(self, students: Iterable[Student], why: str) -> None:
        self.left_out += [f"{who(student)}: {why}" for student in students]


def _alike(results: Iterable[Result]) -> bool:
    """Whether one student's page is true for all of these, and tells nothing that is not theirs."""
    said = {(r.final, *((a.score, a.comment) for a in r.answers)) for r in results}
    return len(said) == 1


def _by_number(
    number: Callable[[Result], int], results: list[Result], export: Export
) -> tuple[dict[int, list[Result]], dict[int, list[tuple[Student, Result]]]]:
    """Sort all results, and those that were exported, by the number that a group shares."""
    sharing, graded = defaultdict(list), defaultdict(list)
    for result in results:
        sharing[number(result)].append(result)
    for student, result in export.graded:
        graded[number(result)].append((student, result))
    return sharing, graded


def canvas_feedback(sheet: Sheet, results: list[Result], export: Export) -> Feedback:
    """Canvas goes by the user's and the upload's numbers, and copies a page to the user's group.

    It ignores a page whose upload is not in that user's current attempt. Members of a group share
    their uploads, even when each is graded alone.
    """
    feedback = Feedback()
    sharing, graded = _by_number(_upload, results, export)
    feedback.leave_out(
        (student for student, _ in graded.pop(0, [])),
        "no Canvas file name is known for the work. Grade Canvas's download as it is",
    )
    for upload, members in graded.items():
        students = [student for student, _ in members]
        named = [r for student, r in members if student.id == (r.hand_in.lead or r.student)]
        if not _alike(sharing[upload]):
            feedback.leave_out(students, _DIFFER)
        elif not named:
            feedback.leave_out(students, "the file's name has the id of someone with no grade here")
        else:
            feedback.pages[_canvas_name(named[0], upload)] = named[0]
            if members[1:]:
                feedback.remarks.append(
                    f"{', '.join(student.id for student in students)} share one page, which "
                    "reaches them all if Canvas has them as a group."
                )
    if feedback.pages:
        feedback.remarks.append(
            "Canvas gives each page the name of the student's own file. Tell students to rename "
            "it to feedback.html."
        )
    return feedback


def _upload(result: Result) -> int:
    """The number of the file that was graded, or else of another in that attempt. 0 if unknown."""
    first = result.provenance.canvas_number
    own = canvas_numbers(result.student, result.hand_in, [result.file])
    return first and (own[0] if own else first)


def _canvas_name(result: Result, upload: int) -> str:
    user = result.hand_in.lead or result.student
    name, found, _ = result.file.partition(f"_{user}_{upload}_")
    name = heading(name.removesuffix("LATE") if found else result.hand_in.name)
    # Canvas would take a name of digits for the user's number, and "anon" for a hidden name.
    name = name[:60] if re.search(r"\D", name[:60]) and name != "anon" else "student"
    return f"{name}{'_LATE' if result.hand_in.marked_late else ''}_{user}_{upload}_feedback.html"


def moodle_feedback(sheet: Sheet, results: list[Result], export: Export) -> Feedback:
    """Moodle goes by the number in a folder's name.

    If students hand in as groups, newer versions read it as a group's number and older ones as a
    participant's. So both get a folder, but never with a number that could be read both ways.
    """
    feedback, listed, participants = Feedback(), [], {}
    for row, student in students_in(sheet):
        if student:
            listed.append(student)
            digits = re.fullmatch(r"\D*(\d{1,18})(\.0+)?", sheet.cell(row, "identifier"))
            participants[student.id] = int(digits[1]) if digits else 0

    def add_own_page(student: Student, result: Result) -> None:
        if number := participants[student.id]:
            feedback.pages[_moodle_name(student.name, number)] = result
        else:
            feedback.leave_out([student], "the row has no participant's number")

    if not _handed_in_as_groups(listed, results):
        for student, result in export.graded:
            add_own_page(student, result)
        return feedback
    sharing, graded = _by_number(_group_number, results, export)
    known = {heading(r.hand_in.group) for r in results if _group_number(r)}
    # A group that handed in nothing has a number that we cannot know.
    if all(heading(student.group) in known for student in listed):
        for student, result in export.graded:
            if participants[student.id] not in sharing:
                add_own_page(student, result)
    for number, members in graded.items():
        students, result = [student for student, _ in members], members[0][1]
        if not number:
            why = "Moodle needs the group's number, which only its own download gives"
        elif number in participants.values():
            why = f"Moodle could take the group's number, {number}, for that participant's"
        elif len(members) < len(sharing[number]) or not _alike(sharing[number]):
            why = _DIFFER
        else:
            feedback.pages[_moodle_name(result.hand_in.group, number)] = result
            continue
        feedback.leave_out(students, why)
    feedback.remarks.append("Moodle takes the folders of either groups or students, by version.")
    return feedback


def _handed_in_as_groups(listed: list[Student], results: list[Result]) -> bool:
    """Whether Moodle itself has the groups, as opposed to only a roster and --groups."""
    downloaded = [result for result in results if result.hand_in.lms == "Moodle"]
    if not downloaded:
        return any(student.group for student in listed)
    uploaders = {
        r.student for r in downloaded if r.provenance.groups and r.hand_in.lead == r.student
    }
    return any(r.hand_in.group and r.hand_in.lead not in uploaders for r in downloaded)


def _group_number(result: Result) -> int:
    """Moodle's number for the group that handed in the work. 0 if unknown."""
    hand_in = result.hand_in
    return int(hand_in.lead) if hand_in.lms == "Moodle" and hand_in.lead.isdecimal() else 0


def _moodle_name(name: str, number: int) -> str:
    # Moodle reads the number after the first underscore, so the name must have none.
    name = " ".join(re.findall(r"(?:[^\W_]|['-])+", name))[:60] or "Participant"
    return f"{name}_{number}_assignsubmission_file/feedback.html"
