"""What a marker does, with a browser or without."""

import html
import json
import re
import signal
import sqlite3
import subprocess
import urllib.error
import urllib.request
import uuid
from contextlib import closing, contextmanager

from support import COMMAND

from statgrade.desk.submissions import alias_of
from statgrade.results.marks import gradebook_id

_ROW = """id IN (
    SELECT {table}.id FROM {table}
    JOIN base_cell ON base_cell.id = cell_id AND base_cell.name = ?
    JOIN submitted_notebook ON submitted_notebook.id = {table}.notebook_id
    JOIN submitted_assignment ON submitted_assignment.id = submitted_notebook.assignment_id
    WHERE student_id = ?
)"""


def start_marking(course, *arguments, **options):
    """Starts `statgrade mark graded`. Returns the process and its address."""
    command = [*COMMAND, "mark", "graded", "--no-browser", *arguments]
    process = subprocess.Popen(command, cwd=course, stdout=subprocess.PIPE, text=True, **options)
    return process, process.stdout.readline().split()[-1]


@contextmanager
def marking(course, **options):
    """Runs `statgrade mark graded`, and yields a marker at it."""
    process, address = start_marking(course, **options)
    with process:
        try:
            yield Marker(address)
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=60)
    assert process.returncode == 0


def alias(student):
    return alias_of(gradebook_id(student))


def seen_on(page):
    found = re.findall(r'name="seen" value="(.*?)"', page)
    return [json.loads(html.unescape(text)) for text in found]


class Marker:
    """Sends the requests that the pages' script would."""

    def __init__(self, address, name="TA"):
        self.address, self.name = address, name

    def send(self, path, body=None):
        headers = {"Cookie": f"statgrade_marker={self.name}; statgrade_browser={self.name}"}
        data = None if body is None else json.dumps(body).encode()
        try:
            reply = urllib.request.urlopen(
                urllib.request.Request(self.address + path, data, headers)
            )
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            return reply.status, reply.read().decode()

    def page(self, path=""):
        status, text = self.send(path)
        assert status == 200, text
        return text

    def open(self, student, question):
        return self.page(f"question/{question}/answer/{alias(student)}")

    def post(self, path, **fields):
        status, text = self.send(path, {"request": uuid.uuid4().hex, **fields})
        return status, json.loads(text)

    def enter(self, page, question, **fields):
        """Fill in a page that was opened earlier."""
        is_group = "data-group" in page
        return self.post(
            "mark", question=question, seen=seen_on(page), for_group=is_group, **fields
        )

    def give(self, student, question, score, comment="As I read it."):
        page = self.open(student, question)
        status, reply = self.enter(page, question, score=str(score), comment=comment)
        assert status == 200, reply
        return reply


def give_in_formgrader(gradebook, student, answer, score):
    """Stores what formgrader does when a score is typed."""
    with closing(sqlite3.connect(gradebook)) as book, book:
        update = "UPDATE grade SET manual_score = ?, needs_manual_grade = 0 WHERE "
        done = book.execute(update + _ROW.format(table="grade"), [score, answer, student])
        assert done.rowcount == 1


def in_the_box(gradebook, student, answer):
    with closing(sqlite3.connect(gradebook)) as book:
        query = "SELECT manual_score FROM grade WHERE " + _ROW.format(table="grade")
        return book.execute(query, [answer, student]).fetchone()[0]
