"""`statgrade build`, which replaces no file until every variant of every activity has passed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from statgrade.build.writing import Outputs, write_outputs
from statgrade.collect.notebook import read_notebook
from statgrade.course import Course
from statgrade.environment import require_packages
from statgrade.errors import UnreadableError
from statgrade.grading.handout import imported_modules
from statgrade.grading.pool import in_parallel, usable_jobs
from statgrade.sandbox.engine import IF_POSSIBLE, Engine
from statgrade.sandbox.settings import can_fork


@contextmanager
def course_engine(course: Course, names: list[str]) -> Iterator[Engine]:
    """An engine for the course's own code, which runs with or without confinement."""
    require_packages(course.settings)
    modules: set[str] = set()
    # Without fork, every child would pay for the imports of every activity.
    for name in names if can_fork() else []:
        try:
            modules |= imported_modules(read_notebook(course.source(name).read_bytes()).code)
        except (OSError, UnreadableError):
            continue  # compiling it will say what is wrong
    modules = {module for module in modules if not module.startswith("statgrade")}
    with Engine(IF_POSSIBLE, modules, course.private_folders()) as engine:
        import_module("statgrade.build.outputs")  # while the warm parent does its own imports
        engine.probe(Path(__file__))
        yield engine


def build(course: Course, only: str | None, say: Callable[[str], None]) -> None:
    names = course.activities(only)
    with course_engine(course, names) as engine:
        from statgrade.build.outputs import build_activity

        def compile_one(name: str) -> tuple[str, Outputs]:
            return build_activity(course, name, engine)

        with in_parallel(compile_one, names, min(usable_jobs(None), len(names))) as done:
            built = sorted(done, key=lambda pair: pair[0])
    for line, files in built:
        write_outputs(files)
        say(line)
