"""What a marker does, without the browser."""

import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager

from support import COMMAND

_ROW = """id IN (
    SELECT {table}.id FROM {table}
    JOIN base_cell ON base_cell.id = cell_id AND base_cell.name = ?
    JOIN submitted_notebook ON submitted_notebook.id = {table}.notebook_id
    JOIN submitted_assignment ON submitted_assignment.id = submitted_notebook.assignment_id
    WHERE student_id = ?
)"""


@contextmanager
def marking(course, **options):
    """Runs `statgrade mark graded`, and yields its address."""
    command = [*COMMAND, "mark", "graded", "--no-browser"]
    with subprocess.Popen(
        command, cwd=course, stdout=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=60)
    assert process.returncode == 0


def give(gradebook, student, answer, score, comment=None):
    """Stores what formgrader does when a score is typed."""
    with closing(sqlite3.connect(gradebook)) as book, book:
        update = "UPDATE grade SET manual_score = ?, needs_manual_grade = 0 WHERE "
        done = book.execute(update + _ROW.format(table="grade"), [score, answer, student])
        assert done.rowcount == 1
        if comment:
            update = "UPDATE comment SET manual_comment = ? WHERE "
            book.execute(update + _ROW.format(table="comment"), [comment, answer, student])


def in_the_box(gradebook, student, answer):
    with closing(sqlite3.connect(gradebook)) as book:
        query = "SELECT manual_score FROM grade WHERE " + _ROW.format(table="grade")
        return book.execute(query, [answer, student]).fetchone()[0]
