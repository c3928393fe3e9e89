"""Brings a folder of statgrade 0.1.0 up to date: adds provenance, and copies its marks over."""

import json
from contextlib import suppress

from statgrade.collect.layouts import parse_time
from statgrade.collect.sheets import heading
from statgrade.errors import UnreadableError
from statgrade.results.attempts import canvas_numbers
from statgrade.results.change_log import AUTOMATIC, ChangeLog
from statgrade.results.desk_marks import Given, desk_marks, encoded
from statgrade.results.folder import ResultsFolder
from statgrade.results.mark_history import (
    MarkHistory,
    MarkRecord,
    answer_versions,
    read_marks,
)
from statgrade.results.marks import AnswerVersion, Marks, Place, cell_id, marked_as
from statgrade.results.model import Result
from statgrade.results.notebook_copies import copy_digest, stored_notebook
from statgrade.results.provenance import LEFT_GROUP, CurrentState, digest_of

# In a result without a provenance, this flag says that its marks are for other work.
_AFTER_MARKING = "The submission changed after it was marked, so look at its marks again."


def upgrade(folder: ResultsFolder, stored: CurrentState) -> Marks:
    """Fill in what the folder does not record, and return its marks.

    `stored` has the folder's own roster. A result that names no grader is assumed to come from the
    current one.
    """
    is_ours = folder.manifest().marked_here
    is_copied = is_ours and folder.marks_path.exists()
    marks, unrecorded = MarkHistory() if is_copied else read_marks(folder), []
    automatic: dict[Place, float | None] = {}
    places = marks.entered.keys() - marks.records.keys()
    shown = {who: _work_shown(folder, who) for who in {who for who, _ in places}}
    for result in folder:
        if result.submission and (
            not result.provenance.roster_row or (stored.inputs and not result.provenance.inputs)
        ):
            unrecorded.append(result.student)
            _add_provenance(folder, result, stored)
        if (who := marked_as(result)) in shown and _AFTER_MARKING in result.grading_flags:
            shown[who] = "unknown"
        if marks.entered or marks.records:
            automatic |= {(who, cell_id(a.name)): a.auto_score for a in result.answers}
        if who in shown and shown[who] in ("", result.submission):
            marks.records |= {
                p: MarkRecord(version) for p, version in answer_versions(result) if p in places
            }
    for place in places - marks.records.keys():
        if (work := shown[place[0]]) or is_ours:
            marks.records[place] = MarkRecord(AnswerVersion(work or "unknown"))
    if is_ours and marks.records:
        _copy_marks(folder, marks, automatic)
    elif places:
        marks.save(folder)
    for result in filter(None, map(folder.read, unrecorded)):  # only now that the marks are safe
        _add_provenance(folder, result, stored)
        result.grading_flags = [
            finding for finding in result.grading_flags if finding != _AFTER_MARKING
        ]
        folder.write(result)
    return desk_marks(folder) if is_ours else marks


def _copy_marks(
    folder: ResultsFolder, marks: MarkHistory, automatic: dict[Place, float | None]
) -> None:
    """Copy the marks from formgrader's gradebook, which stays as it is."""
    values = {}
    for place in marks.records:
        all_given = [
            Given(g.version, g.mark.score, None, g.mark.extra, g.mark.comment, automatic.get(place))
            for g in marks.all_given(place)
        ]
        if all_given:
            values["/".join(("mark", *place))] = encoded(all_given)
    ChangeLog(folder.marks_path).create(AUTOMATIC, "Copied the marks from formgrader", values)


def _work_shown(folder: ResultsFolder, who: str) -> str:
    """The digest of the submission on a marking sheet. Empty if there is no sheet."""
    for path in (folder.gradebook.parent / "autograded" / who).glob("*/*.ipynb"):
        with suppress(ValueError, LookupError):
            return str(json.loads(path.read_bytes())["metadata"]["statgrade"].split(" ")[1])
    return ""


def _add_provenance(folder: ResultsFolder, result: Result, stored: CurrentState) -> None:
    provenance, hand_in = result.provenance, result.hand_in
    provenance.inputs = stored.inputs
    if provenance.roster_row:
        return
    provenance.class_list, provenance.roster_row, provenance.groups = (
        stored.members,
        stored.row(hand_in),
        stored.groups,
    )
    provenance.canvas_number = min(
        canvas_numbers(result.student, hand_in, [result.file]), default=0
    )
    student = stored.student(hand_in)
    left = hand_in.group and (student is None or heading(student.group) != heading(hand_in.group))
    if left and stored.directory.group(hand_in.group):
        provenance.roster_row = LEFT_GROUP
    if student and student.submitted and parse_time(student.submitted) == hand_in.time:
        provenance.roster_time, provenance.roster_time_for = student.submitted, result.submission
    if result.was_run and folder.notebook_path(result.student).is_file():
        provenance.copy = copy_digest(folder, result.student)
        try:
            notebook = stored_notebook(folder, result)
            provenance.code = digest_of(notebook.code) if notebook else ""
        except UnreadableError:
            provenance.copy = ""
