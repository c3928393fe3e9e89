"""Reads and writes the marks and comments in nbgrader's gradebook.

This uses plain SQL, since importing nbgrader would take longer than a whole regrade.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from statgrade.errors import StatgradeError
from statgrade.results.marks import Place, StaffMark, cell_id, gradebook_id

PENALTY = "(late penalty)"  # not an answer: what an nbgrader course's own plugin took off
_QUERY = """
    SELECT submitted_assignment.student_id, notebook.name, {columns}
    FROM submitted_notebook
    JOIN notebook ON notebook.id = submitted_notebook.notebook_id
    JOIN assignment ON assignment.id = notebook.assignment_id AND assignment.name = ?
    JOIN submitted_assignment ON submitted_assignment.id = submitted_notebook.assignment_id
"""
_OF_CELLS = """
    JOIN {table} ON {table}.notebook_id = submitted_notebook.id
    JOIN base_cell ON base_cell.id = {table}.cell_id
"""
_NOTEBOOKS = """
    SELECT count(*) FROM notebook JOIN assignment ON assignment.id = notebook.assignment_id
    WHERE assignment.name = ?
"""


@dataclass
class Gradebook:
    path: Path
    assignment: str
    ours: bool  # kept by version 0.1.0. An nbgrader course's has the plain ids

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                yield database
        except sqlite3.Error as error:  # going on would drop every mark from the totals
            raise StatgradeError(f"the marks in {self.path} cannot be read: {error}") from error

    def _rows(
        self, database: sqlite3.Connection, table: str, columns: str, where: str = "1"
    ) -> Iterator[tuple[Place, list[Any]]]:
        several = database.execute(_NOTEBOOKS, [self.assignment]).fetchone()[0] > 1
        query = _QUERY.format(columns=f"base_cell.name, {columns}") + _OF_CELLS.format(table=table)
        found = database.execute(f"{query} WHERE {where}", [self.assignment]).fetchall()
        for student, notebook, cell, *values in found:
            name = cell_id(f"{notebook}/{cell}" if several else cell)
            yield (self._who(student), name), values

    def _who(self, student: str) -> str:
        return student if self.ours else gradebook_id(student)

    def read(self) -> dict[Place, StaffMark]:
        marks: dict[Place, StaffMark] = defaultdict(StaffMark)
        if not self.path.exists():
            return {}
        with self._opened() as database:
            columns = "manual_score, extra_credit, needs_manual_grade"
            scored = "manual_score IS NOT NULL OR extra_credit != 0"
            for place, (score, extra, reopened) in self._rows(database, "grade", columns, scored):
                marks[place] = StaffMark(score, extra or 0.0, reopened=bool(reopened))
            comments = self._rows(database, "comment", "manual_comment", "manual_comment != ''")
            for place, (comment,) in comments:
                marks[place].comment = comment
            query = _QUERY.format(columns="late_submission_penalty")
            for student, _, penalty in database.execute(query, [self.assignment]):
                if penalty:
                    marks[self._who(student), PENALTY].extra += penalty
        return dict(marks)

    def write(self, marks: Mapping[Place, StaffMark]) -> None:
        if not marks or not self.path.exists():
            return
        with self._opened() as database:
            for place, (row,) in self._rows(database, "grade", "grade.id"):
                if mark := marks.get(place):
                    database.execute(
                        "UPDATE grade SET manual_score = ?, extra_credit = ?, "
                        "needs_manual_grade = ? WHERE id = ?",
                        [mark.score, mark.extra or None, mark.reopened, row],
                    )
            for place, (row,) in self._rows(database, "comment", "comment.id"):
                if mark := marks.get(place):
                    update = "UPDATE comment SET manual_comment = ? WHERE id = ?"
                    database.execute(update, [mark.comment or None, row])
