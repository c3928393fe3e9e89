"""`statgrade demo`: a new course, built, handed in by a simulated class, and graded."""

from collections.abc import Callable
from pathlib import Path

from statgrade.build.builder import build
from statgrade.collect.joining import collect
from statgrade.course import Course, bundled_course, create_course
from statgrade.errors import StatgradeError
from statgrade.files import write_file
from statgrade.grading.batch import course_assignment, grade_class
from statgrade.report.console import summary
from statgrade.results.folder import ResultsFolder
from statgrade.sandbox.engine import IF_POSSIBLE
from statgrade.sandbox.settings import CELL_SECONDS

CLASS_SIZE = 24
_NOTICE = "Made by `statgrade demo`. Every submission here is simulated.\n"


def _vacant(out: Path) -> Path:
    """An earlier demo may have been worked in since, so a new one goes beside it."""
    notice = out / "README.txt"
    if notice.is_file() and notice.read_text("utf-8") == _NOTICE:
        siblings = (out.resolve().with_name(f"{out.resolve().name}-{n}") for n in range(2, 10_000))
        return next(folder for folder in siblings if not folder.exists())
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise StatgradeError(f"{out} is not empty. Give --out a new folder.")
    return out


def run_demo(out: Path, say: Callable[[str], None]) -> None:
    out = _vacant(out)
    course = create_course(out, "the-demo-is-not-private")
    write_file(out / "README.txt", _NOTICE)
    say(f"Building the course in {out}")
    build(course, None, lambda line: say(f"  {line}"))

    from statgrade.build.variants import Compiler
    from statgrade.demo.students import simulate_class

    for name in Course.find(bundled_course()).settings.demo:
        handed_in, folder = out / "submissions" / name, ResultsFolder(out / "graded" / name)
        for file, content in simulate_class(Compiler(course, name).sections(), CLASS_SIZE):
            write_file(handed_in / file, content)
        say(f"\nGrading {CLASS_SIZE} simulated submissions of {name}")
        assignment = course_assignment(course, name, CELL_SECONDS, IF_POSSIBLE, [])
        _, published = grade_class(assignment, collect(handed_in, name).submissions, folder)
        say("\n".join(f"  {line}" for line in summary(published.analysis, [])))
    say("\nWhere to look:")
    for what, path in (
        ("the class report", folder.root / "report.html"),
        ("feedback on mistakes", min(folder.root.glob("feedback/*mistaken.html"))),
        ("the grades", folder.root / "grades.csv"),
        ("a handout", min((out / "assignments" / name).glob("*/*.ipynb"))),
        ("its grader", out / "graders" / f"{name}.py"),
    ):
        say(f"  {what:<22}{path}")
