"""Writes to an nbgrader gradebook. It sets only automatic scores, never a person's marks."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from nbgrader import api, dbutil
from sqlalchemy.orm import selectinload


@dataclass
class GradebookEntry:
    """Holds a student's automatic scores, by notebook and cell. None is for a person to mark."""

    student: str
    name: str
    time: datetime | None
    scores: Mapping[tuple[str, str], float | None]
    blank: Collection[tuple[str, str]] = ()  # the answer cells that were left as they came


@contextmanager
def open_gradebook(url: str, course_id: str = "default_course") -> Iterator[Any]:
    # nbgrader would ask the `alembic` program, which is on PATH only in an activated environment.
    api.get_alembic_version = _schema_version
    with api.Gradebook(url, course_id) as book:
        yield book


def _schema_version() -> str:
    from alembic.script import ScriptDirectory

    return str(ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head())


def record(book: Any, assignment: str, entries: Iterable[GradebookEntry]) -> None:
    """Store all the scores in one transaction. nbgrader's own calls commit once per grade."""
    parent = book.find_assignment(assignment)
    notebooks = selectinload(api.SubmittedAssignment.notebooks)
    loading = [
        notebooks.selectinload(rows)
        for rows in (api.SubmittedNotebook.grades, api.SubmittedNotebook.comments)
    ]
    stored = (
        book.db.query(api.SubmittedAssignment).filter_by(assignment_id=parent.id).options(*loading)
    )
    submissions = {submission.student_id: submission for submission in stored}
    students = {student.id: student for student in book.students}
    layout = [
        (n, [*n.grade_cells, *n.task_cells], [*n.solution_cells, *n.task_cells])
        for n in parent.notebooks
    ]
    with book.db.no_autoflush:
        for entry in entries:
            student = students.get(entry.student) or api.Student(id=entry.student)
            # formgrader puts names into its pages as they are.
            student.last_name = student.last_name or re.sub(r"[^\w ,.-]", "", entry.name) or None
            submission = submissions.get(entry.student) or api.SubmittedAssignment(
                assignment=parent, student=student
            )
            book.db.add(submission)
            if time := entry.time:
                submission.timestamp = (
                    time.astimezone(timezone.utc) if time.tzinfo else time
                ).replace(tzinfo=None)
            for notebook, graded, commented in layout:
                _record_notebook(book, submission, notebook, graded, commented, entry)
    book.db.commit()


def _record_notebook(
    book: Any,
    submission: Any,
    notebook: Any,
    graded: list[Any],
    commented: list[Any],
    entry: GradebookEntry,
) -> None:
    mine = next((n for n in submission.notebooks if n.notebook_id == notebook.id), None)
    mine = mine or api.SubmittedNotebook(notebook_id=notebook.id, assignment=submission)
    grades = {grade.cell_id: grade for grade in mine.grades}
    for cell in graded:
        grade = grades.get(cell.id) or api.Grade(cell_id=cell.id, notebook=mine)
        grade.auto_score = entry.scores.get((notebook.name, cell.name), 0.0)
        if grade.manual_score is None and not grade.extra_credit:  # a reopened mark stays so
            grade.needs_manual_grade = grade.auto_score is None
    comments = {comment.cell_id: comment for comment in mine.comments}
    for cell in commented:
        comment = comments.get(cell.id) or api.Comment(cell_id=cell.id, notebook=mine)
        comment.auto_comment = "No response." if (notebook.name, cell.name) in entry.blank else None
    book.db.add_all([mine, *mine.grades, *mine.comments])


def sqlite_url(path: Path) -> str:
    return f"sqlite:///{path.resolve()}"
