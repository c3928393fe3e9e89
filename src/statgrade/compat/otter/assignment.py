"""`statgrade grade-otter`: presents an Otter autograder to the batch grader."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from statgrade.collect.submissions import Submission
from statgrade.compat.notebooks import plain_cells
from statgrade.compat.options import CompatOptions, file_inputs
from statgrade.compat.otter.autograder import load_tests, read_autograder
from statgrade.compat.otter.grader import OtterGrader
from statgrade.compat.warming import class_files, class_imports, warm_engine
from statgrade.grading.batch import Assignment
from statgrade.grading.handout import imported_modules
from statgrade.report.copy_check import StaffWork
from statgrade.results.scoring import Scorer

if TYPE_CHECKING:
    pass


def otter_assignment(path: Path, options: CompatOptions) -> Assignment:
    autograder = read_autograder(path, options.private)

    @contextmanager
    def open_grader(submissions: list[Submission]) -> Iterator[OtterGrader]:
        code = [
            re.sub(r"(?m)^\s*(>>>|\.\.\.) ", "", text)
            for text in map(str, autograder.tests.values())
        ]
        modules = {
            "statgrade.compat.otter.cases",
            *imported_modules(code),
            *class_imports(submissions),
        }
        handed_in = class_files(submissions)
        with warm_engine(
            options, modules, [*autograder.files, *options.supplied, *handed_in]
        ) as engine:
            tests = load_tests(autograder)
            engine.probe(
                path if path.is_file() else next(p for p in path.rglob("*") if p.is_file())
            )
            grader = OtterGrader(autograder, tests, engine, options)
            grader.check_assignment(submissions)
            yield grader

    texts = [cell["source"] for cell in (*autograder.master, *autograder.solution)]
    inputs = [repr((autograder.config, autograder.tests, texts, options.timeout)).encode()]
    inputs += file_inputs(autograder.files)
    assignment = Assignment(autograder.name, lambda: inputs, Scorer(), open_grader, own=False)
    assignment.staff_work = StaffWork(lambda: plain_cells(autograder.solution))
    return assignment
