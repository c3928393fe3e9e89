"""Adds provenance and mark history to a folder that statgrade 0.1.0 wrote without them."""

import json
from contextlib import suppress

from statgrade.collect.layouts import parse_time
from statgrade.collect.sheets import heading
from statgrade.errors import UnreadableError
from statgrade.results.attempts import canvas_numbers
from statgrade.results.folder import ResultsFolder
from statgrade.results.mark_history import (
    AnswerVersion,
    MarkHistory,
    MarkRecord,
    answer_versions,
    marked_as,
    read_marks,
)
from statgrade.results.model import Result
from statgrade.results.notebook_copies import copy_digest, stored_notebook
from statgrade.results.provenance import LEFT_GROUP, CurrentState, digest_of

# In a result without a provenance, this flag says that its marks are for other work.
_AFTER_MARKING = "The submission changed after it was marked, so look at its marks again."


def upgrade(folder: ResultsFolder, stored: CurrentState) -> MarkHistory:
    """Fill in what the folder does not record, and return its marks.

    `stored` has the folder's own roster. A result that names no grader is assumed to come from the
    current one.
    """
    marks, unrecorded = read_marks(folder), []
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
        if who in shown and shown[who] in ("", result.submission):
            marks.records |= {
                p: MarkRecord(version) for p, version in answer_versions(result) if p in places
            }
    for place in places - marks.records.keys():
        if work := shown[place[0]]:
            marks.records[place] = MarkRecord(AnswerVersion(work))
    if places:
        marks.save(folder)
    for result in filter(None, map(folder.read, unrecorded)):  # only now that the marks are safe
        _add_provenance(folder, result, stored)
        result.grading_flags = [
            finding for finding in result.grading_flags if finding != _AFTER_MARKING
        ]
        folder.write(result)
    return marks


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
