"""Records an assignment's cells and automatic scores in an nbgrader course's own gradebook."""

import json
from collections.abc import Mapping
from typing import Any

from nbgrader import api
from nbgrader.preprocessors import (
    AssignLatePenalties,
)

from statgrade.compat.nbgrader.course import NbgraderCourse
from statgrade.compat.nbgrader.recording import GradebookEntry, record

REMOVED_MARKS = "removed_marks.jsonl"


def record_grades(
    course: NbgraderCourse,
    assignment: str,
    notebooks: Mapping[str, list[dict[str, Any]]],
    entries: list[GradebookEntry],
) -> None:
    """Bring the gradebook's cells up to date, then store the scores and late penalties."""
    with course.gradebook() as book:
        _remove_old_cells(course, book, book.update_or_create_assignment(assignment), notebooks)
        for notebook, cells in notebooks.items():
            book.update_or_create_notebook(notebook, assignment)
            for cell in cells:
                _declare_cell(course, book, (cell["id"], notebook, assignment), cell)
        record(book, assignment, entries)
        _apply_late_policy(course, book, assignment, {entry.student for entry in entries})


def _remove_old_cells(
    course: NbgraderCourse,
    book: Any,
    assignment: Any,
    notebooks: Mapping[str, list[dict[str, Any]]],
) -> None:
    """Remove what the source no longer has. Marks that people gave there go to a file."""
    for notebook in list(assignment.notebooks):
        cells = notebooks.get(notebook.name, [])
        for stored, role in (
            (notebook.grade_cells, "grade"),
            (notebook.task_cells, "task"),
            (notebook.solution_cells, "solution"),
            (notebook.source_cells, "id"),
        ):
            wanted = {cell["id"] for cell in cells if cell[role]}
            for cell in [cell for cell in stored if cell.name not in wanted]:
                for table in (api.Grade, api.Comment):
                    for row in book.db.query(table).filter_by(cell_id=cell.id).all():
                        _save_removed_mark(course, row.to_dict())
                        book.db.delete(row)
                book.db.delete(cell)
        book.db.commit()
        if notebook.name not in notebooks:
            book.remove_notebook(notebook.name, assignment.name)


def _save_removed_mark(course: NbgraderCourse, row: dict[str, Any]) -> None:
    if any(row.get(key) is not None for key in ("manual_score", "extra_credit", "manual_comment")):
        with (course.root / REMOVED_MARKS).open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")


def _declare_cell(
    course: NbgraderCourse, book: Any, place: tuple[str, str, str], cell: dict[str, Any]
) -> None:
    scored = {"max_score": cell["points"], "cell_type": cell["cell_type"]}
    if cell["grade"]:
        book.update_or_create_grade_cell(*place, **scored)
    if cell["task"]:
        book.update_or_create_task_cell(*place, **scored)
    if cell["solution"]:
        book.update_or_create_solution_cell(*place)
    source = cell["released"] if cell["solution"] else cell["source"]
    flags = {name: cell[name] for name in ("grade", "solution", "locked", "points")} | {
        "grade_id": cell["id"]
    }
    checksum = course.checksum(
        {"cell_type": cell["cell_type"], "source": source, "metadata": {"nbgrader": flags}}
    )
    book.update_or_create_source_cell(
        *place,
        cell_type=cell["cell_type"],
        locked=cell["locked"],
        source=source,
        checksum=checksum,
    )


def _apply_late_policy(
    course: NbgraderCourse, book: Any, assignment: str, students: set[str]
) -> None:
    """Set these students' late penalties with the course's own plugin."""
    assigner = AssignLatePenalties(config=course.config)
    assigner.init_plugin()
    for submission in book.assignment_submissions(assignment):
        late = submission.total_seconds_late
        for notebook in submission.notebooks if submission.student_id in students else ():
            penalty = (
                assigner.plugin_inst.late_submission_penalty(
                    submission.student_id, notebook.score, late
                )
                if late > 0
                else None
            )
            notebook.late_submission_penalty = min(max(penalty or 0, 0), notebook.score) or None
    book.db.commit()
