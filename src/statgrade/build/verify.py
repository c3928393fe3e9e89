"""Grades a variant's solved copy and its blank handout, as a student's would be graded."""

import tempfile
from pathlib import Path

from statgrade.build.notebooks import notebook_bytes
from statgrade.build.variants import Compiled
from statgrade.collect.notebook import read_notebook
from statgrade.errors import UnreadableError
from statgrade.grading.grader import Grader
from statgrade.results.model import Result
from statgrade.sandbox.engine import Engine
from statgrade.sandbox.settings import CELL_SECONDS


def faults(compiled: Compiled, engine: Engine) -> list[str]:
    """List the reasons why this variant must not be handed out, if there are any."""
    with tempfile.TemporaryDirectory() as folder:
        handout = compiled.stage(Path(folder) / compiled.variant)
        grader = Grader(compiled.key.shared, {compiled.variant: handout}, engine, CELL_SECONDS)
        grader.supplied = compiled.supplied

        def grade(cells: list[tuple[bool, str]]) -> Result:
            return grader.grade_notebook("", "", read_notebook(notebook_bytes(cells)))

        try:
            solved, blank = grade(compiled.solved), grade(compiled.blank)
        except UnreadableError as error:
            return [str(error)]
    found = [
        f"the solved notebook's {answer.name} {answer.hold.reason()}, so it would be held for "
        f"every student. {answer.message}"
        if answer.hold
        else f"the solved notebook loses points at {answer.name}: {answer.message}"
        for answer in solved.answers
        if answer.verdict not in ("correct", "manual") or (answer.is_manual and not answer.text)
    ]
    found += [f"the solved notebook has a fault. {note}" for note in solved.student_notes]
    return found + [
        f"the blank handout already answers {answer.name}. Is its solution marked?"
        for answer in blank.answers
        if answer.score or answer.text
    ]
