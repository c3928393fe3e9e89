"""Lays an output folder's results out as an nbgrader course, for formgrader to show."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from statgrade.course import Course
from statgrade.desk.marking_sheet import marking_sheet, sheet_stamp
from statgrade.errors import StatgradeError, UnreadableError
from statgrade.files import write_file
from statgrade.grading.pool import in_parallel, usable_jobs
from statgrade.grading.startup import open_grader
from statgrade.report.console import progress
from statgrade.results.folder import ResultsFolder
from statgrade.results.gradebook_sql import Place, cell_id
from statgrade.results.mark_history import AnswerVersion, answer_versions, marked_as, read_marks
from statgrade.results.model import Result
from statgrade.results.notebook_copies import has_copy, stored_notebook, stored_submission
from statgrade.sandbox.settings import CELL_SECONDS, Guard


def prepare(course: Course | None, folder: ResultsFolder, guard: Guard) -> int:
    """Write the marking sheets and the gradebook, and return the number of submissions.

    `course` is None for an Otter assignment.
    """
    name = folder.manifest().assignment
    results: dict[str, Result] = {}
    versions: dict[Place, AnswerVersion] = {}
    stale = []
    for result in folder:
        if result.was_run and not result.withheld and marked_as(result) not in results:
            versions.update(answer_versions(result))
            stamp = sheet_stamp(result, has_copy(folder, result))
            if _stored_stamp(_sheet_path(folder, name, result)) != stamp:
                stale.append(result)
            results[marked_as(result)] = result.brief()
    if not results:
        raise StatgradeError(f"{folder.root} holds no graded submission")
    marks = read_marks(folder)
    changed = any(
        not marks.records[p].shown.fits(versions[p]) for p in marks.records.keys() & versions
    )
    if changed and _is_being_marked(folder):  # a mark typed there would go to an unseen answer
        raise StatgradeError(
            f"another `statgrade mark` is showing earlier work from {folder.root}. End it first."
        )
    if stale:
        _write_sheets(course, folder, stale, guard)
    (folder.gradebook.parent / "source" / name).mkdir(parents=True, exist_ok=True)
    _write_gradebook(folder.gradebook, name, list(results.values()))
    read_marks(folder).show(folder, versions, clear=True)
    return len(results)


@contextmanager
def being_marked(folder: ResultsFolder) -> Iterator[None]:
    """Lets other commands know that someone has the pages open."""
    path = folder.gradebook.with_name(f".open-{uuid.uuid4().hex}")
    with FileLock(path):
        yield
    path.unlink(missing_ok=True)


def _is_being_marked(folder: ResultsFolder) -> bool:
    for path in folder.gradebook.parent.glob(".open-*"):
        try:
            with FileLock(path, timeout=0):
                pass
        except Timeout:
            return True
        path.unlink(missing_ok=True)  # left by a command that was killed
    return False


def _sheet_path(folder: ResultsFolder, name: str, result: Result) -> Path:
    return folder.gradebook.parent / "autograded" / marked_as(result) / name / f"{name}.ipynb"


def _stored_stamp(sheet: Path) -> str:
    with suppress(FileNotFoundError, ValueError, LookupError):
        return str(json.loads(sheet.read_bytes())["metadata"]["statgrade"])
    return ""


def _write_sheets(
    course: Course | None, folder: ResultsFolder, results: list[Result], guard: Guard
) -> None:
    manifest, grader = folder.manifest(), None

    def write_sheet(brief: Result) -> None:
        result = folder.read(brief.student) or brief
        notebook = stored_notebook(folder, result)
        guides: dict[str, tuple[str, str]] = {}
        pictures: dict[str, bytes] = {}
        if grader and notebook:
            # Grading renders only the plots that lost points, so the others are drawn now.
            with suppress(UnreadableError):
                guides = grader.guides(notebook)
                pictures = grader.pictures(notebook)
        sheet = marking_sheet(result, notebook, guides, pictures)
        write_file(_sheet_path(folder, manifest.assignment, result), json.dumps(sheet))

    with ExitStack() as stack:
        if course:
            timeout = manifest.timeout or CELL_SECONDS
            kept = [stored_submission(folder, r) for r in results if has_copy(folder, r)]
            grader = stack.enter_context(
                open_grader(course, manifest.activity, timeout, guard, [folder.root], True, kept)
            )
        done = stack.enter_context(in_parallel(write_sheet, results, usable_jobs(None)))
        advance = stack.enter_context(progress("Drawing plots", len(results)))
        for _ in done:
            advance()


def _write_gradebook(path: Path, name: str, results: list[Result]) -> None:
    from statgrade.desk import gradebook

    if not path.exists():  # made aside, so that an interruption leaves no half of one
        fresh = path.with_name("new.db")
        fresh.unlink(missing_ok=True)
        with gradebook.open_gradebook(gradebook.sqlite_url(fresh)):
            pass
        os.replace(fresh, path)
    answers = {cell_id(answer.name): answer for result in results for answer in result.answers}
    written = {cell for cell, answer in answers.items() if answer.is_manual}
    entries = (
        gradebook.GradebookEntry(
            marked_as(result),
            result.hand_in.group or result.hand_in.name,
            result.hand_in.time,
            {(name, cell_id(a.name)): a.max if a.waived else a.auto_score for a in result.answers},
        )
        for result in results
    )
    with gradebook.open_gradebook(gradebook.sqlite_url(path)) as book:
        gradebook.declare(
            book, name, name, {n: answer.max for n, answer in answers.items()}, written
        )
        gradebook.record(book, name, entries)
