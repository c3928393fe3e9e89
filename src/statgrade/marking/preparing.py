"""Lays an output folder's results out as an nbgrader course, for formgrader to show."""

import json
import os
from pathlib import Path

from statgrade.collect.notebook import read_notebook
from statgrade.course import Course
from statgrade.errors import StatgradeError, UnreadableError
from statgrade.files import write_file
from statgrade.grading.opening import open_grader
from statgrade.grading.pool import usable_jobs, working
from statgrade.marking.sheets import marking_sheet, sheet_stamp
from statgrade.report.console import progress
from statgrade.results.folder import ResultsFolder
from statgrade.results.model import Result
from statgrade.results.staff_marks import gradebook_id
from statgrade.run.settings import CELL_SECONDS, Guard


def prepare(course: Course, folder: ResultsFolder, guard: Guard) -> int:
    """Returns the number of submissions to look at."""
    name, root = folder.activity(), folder.gradebook.parent
    by_lead: dict[str, Result] = {}
    for result in folder.brief():
        if result.was_run:
            by_lead.setdefault(_marked_as(result), result)  # a group is marked once
    results = list(by_lead.values())
    if not results:
        raise StatgradeError(f"{folder.root} holds no graded submission")

    def path_of(result: Result) -> Path:
        return root / "autograded" / _marked_as(result) / name / f"{name}.ipynb"

    def is_current(result: Result) -> bool:
        stored = json.loads(path_of(result).read_bytes()) if path_of(result).exists() else {}
        return bool(stored.get("metadata", {}).get("statgrade") == sheet_stamp(result))

    if stale := [result for result in results if not is_current(result)]:
        # Grading renders only the plots that lost points, so the others are drawn now.
        with open_grader(course, name, CELL_SECONDS, guard, [folder.root], many=True) as grader:

            def write_sheet(result: Result) -> None:
                notebook = read_notebook(folder.notebook_path(result.student).read_bytes())
                try:
                    pictures = grader.pictures(notebook)
                except UnreadableError:
                    pictures = {}
                sheet = marking_sheet(
                    folder.read(result.student) or result,
                    notebook,
                    grader.guides(notebook),
                    pictures,
                )
                write_file(path_of(result), json.dumps(sheet))

            with (
                working(write_sheet, stale, usable_jobs(None)) as done,
                progress("Drawing plots", len(stale)) as advance,
            ):
                for _ in done:
                    advance()
    (root / "source" / name).mkdir(parents=True, exist_ok=True)
    _feed(folder.gradebook, name, results)
    return len(results)


def _marked_as(result: Result) -> str:
    return gradebook_id(result.hand_in.lead or result.student)


def _feed(path: Path, name: str, results: list[Result]) -> None:
    from statgrade.marking import gradebook

    if not path.exists():  # made aside, so that an interruption leaves no half of one
        fresh = path.with_name("new.db")
        fresh.unlink(missing_ok=True)
        with gradebook.open_gradebook(gradebook.sqlite_url(fresh)):
            pass
        os.replace(fresh, path)
    answers = {answer.name: answer for result in results for answer in result.answers}
    written = {answer.name for answer in answers.values() if answer.is_manual}
    entries = (
        gradebook.Entry(
            _marked_as(result),
            result.hand_in.group or result.hand_in.name,
            result.hand_in.time,
            {(name, a.name): a.max if a.waived else a.auto_score for a in result.answers},
        )
        for result in results
    )
    with gradebook.open_gradebook(gradebook.sqlite_url(path)) as book:
        gradebook.declare(
            book, name, name, {n: answer.max for n, answer in answers.items()}, written
        )
        gradebook.record(book, name, entries)
