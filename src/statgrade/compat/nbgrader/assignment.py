"""`statgrade grade-nbgrader`: presents an nbgrader assignment to the batch grader."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from statgrade.collect.notebook import Cell
from statgrade.collect.submissions import Submission
from statgrade.compat.nbgrader.course import NbgraderCourse
from statgrade.compat.nbgrader.gradebook import record_grades
from statgrade.compat.nbgrader.grader import NbgraderGrader
from statgrade.compat.nbgrader.recording import GradebookEntry
from statgrade.compat.nbgrader.source import SourceAssignment, read_source
from statgrade.compat.nbgrader.submissions import submissions_of
from statgrade.compat.notebooks import nested_dict, plain_cells
from statgrade.compat.options import CompatOptions, file_inputs
from statgrade.compat.warming import (
    class_files,
    class_imports,
    warm_engine,
    written_files,
)
from statgrade.grading.batch import Assignment
from statgrade.grading.handout import imported_modules
from statgrade.report.copy_check import StaffWork
from statgrade.results.model import Result
from statgrade.results.scoring import Scorer


def nbgrader_assignment(
    root: Path, name: str, options: CompatOptions
) -> tuple[Assignment, list[Submission]]:
    source = read_source(NbgraderCourse(root), name)
    course, submissions = source.course, submissions_of(source)

    @contextmanager
    def open_grader(pending: list[Submission]) -> Iterator[NbgraderGrader]:
        local = [
            *source.files,
            *source.withheld,
            *options.supplied,
            *written_files(source.code),
            *class_files(pending),
        ]
        modules = imported_modules(source.code, top_level=True) | class_imports(pending)
        with warm_engine(options, modules, local, render=True) as engine:
            engine.probe(
                course.folder("source", ".", name) / f"{next(iter(source.notebooks))}.ipynb"
            )
            grader = NbgraderGrader(source, engine, options)
            grader.check_assignment(pending)
            yield grader

    def record(results: Iterator[Result]) -> None:
        times = {submission.student: submission.hand_in.time for submission in submissions}
        cells = {
            source.label(n, cell.id): (n, cell.id)
            for n, known in source.notebooks.items()
            for cell in known
        }
        entries = [
            GradebookEntry(
                result.student,
                "",
                times[result.student],
                {cells[a.name]: a.auto_score for a in result.answers},
                {cells[label] for label in result.blank_cells},
            )
            for result in results
            if result.was_run and result.student in times
        ]
        record_grades(
            course,
            name,
            {n: list(map(vars, known)) for n, known in source.notebooks.items()},
            entries,
        )

    inputs = [repr((source.notebooks, options.timeout, course.settings())).encode()]
    inputs += file_inputs(source.files)
    assignment = Assignment(name, lambda: inputs, Scorer(), open_grader, own=False, record=record)
    assignment.gradebook = course.sqlite_file()
    assignment.intact = lambda student: course.folder("autograded", student, name).is_dir()
    assignment.staff_work = _staff_work(source)
    return assignment, submissions


def _staff_work(source: SourceAssignment) -> StaffWork:
    solved = [cell for cells in source.solved.values() for cell in cells]
    given = [c for c in solved if not nested_dict(c, "metadata", "nbgrader").get("solution")]
    tracked = [cell for cells in source.notebooks.values() for cell in cells]
    released = [Cell(cell.cell_type == "code", cell.public) for cell in tracked]
    return StaffWork(lambda: plain_cells(solved), lambda _: [*plain_cells(given), *released])
