"""Opens a folder's assignment with the options that the folder remembers."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from statgrade.collect.submissions import Submission
    from statgrade.course import Course
    from statgrade.grading.batch import Assignment
    from statgrade.report.updating import FolderSummary
    from statgrade.results.folder import ResultsFolder
    from statgrade.results.solutions import Solutions
    from statgrade.sandbox.settings import Guard


def cell_timeout(given: float | None, out: Path) -> float:
    from statgrade.results.folder import ResultsFolder
    from statgrade.sandbox.settings import CELL_SECONDS

    last = ResultsFolder(out).remembered()
    return given or (last and last.timeout) or CELL_SECONDS


def own_assignment(
    course: "Course", name: str, timeout: float | None, guard: "Guard", out: Path, *private: Path
) -> "Assignment":
    """Open an activity of a statgrade course."""
    from statgrade.grading.batch import course_assignment

    def solutions() -> "Solutions":
        from statgrade.build.solutions import course_solutions  # which imports Otter, slowly

        return course_solutions(course, name)

    assignment = course_assignment(course, name, cell_timeout(timeout, out), guard, [*private, out])
    assignment.solutions = solutions
    return assignment


def existing_assignment(
    tool: str,
    source: Path,
    name: str,
    files: Path | None,
    timeout: float | None,
    guard: "Guard",
    out: Path,
    *private: Path,
) -> tuple["Assignment", list["Submission"]]:
    """Open an Otter or nbgrader assignment. Only nbgrader's comes with its submissions."""
    from statgrade.compat.options import CompatOptions
    from statgrade.compat.support_files import staff_files
    from statgrade.results.folder import ResultsFolder

    last = ResultsFolder(out).remembered()
    if not files and last and last.files and Path(last.files).exists():
        files = Path(last.files)
    supplied = {str(file): data for file, data in staff_files(files).items()} if files else {}
    options = CompatOptions(cell_timeout(timeout, out), guard, [source, *private, out], supplied)
    submissions: list[Submission] = []
    if tool == "otter":
        from statgrade.compat.otter.assignment import otter_assignment

        assignment = otter_assignment(source, options)
    else:
        from statgrade.compat.nbgrader.assignment import nbgrader_assignment

        assignment, submissions = nbgrader_assignment(source, name, options)
    assignment.supplied, assignment.timeout = supplied, options.timeout
    assignment.tool, assignment.source = tool, str(source.resolve())
    assignment.files = str(files.resolve()) if files else ""
    return assignment, submissions


def refresh_folder(folder: "ResultsFolder", unconfined: bool) -> "FolderSummary":
    """Open the folder's assignment as it is now, and bring the folder up to date with it."""
    from statgrade.course import Course
    from statgrade.grading.batch import refresh
    from statgrade.sandbox.engine import best_guard

    manifest, assignment, out = folder.manifest(), None, folder.root
    name, source, guard = manifest.activity, Path(manifest.source), best_guard()
    if unconfined:
        guard = "none"
    if manifest.own:
        assignment = own_assignment(Course.find(), name, None, guard, out)
    elif manifest.source and source.exists():
        assignment, _ = existing_assignment(manifest.tool, source, name, None, None, guard, out)
    return refresh(folder, assignment, may_run=unconfined or guard != "none")
