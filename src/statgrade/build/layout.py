"""Describes a handout to its own checker."""

import re
from collections.abc import Iterable
from pathlib import Path

from packaging.utils import canonicalize_name

from statgrade.collect.notebook import Cell, Notebook
from statgrade.course import Settings
from statgrade.derive.cells import StrippedCell
from statgrade.grading.prompts import labelled, prompts_in
from statgrade.student.layout import Layout, cell_digest


def layout_of(
    cells: list[StrippedCell], answers: Iterable[str], packages: list[str], files: Iterable[str]
) -> Layout:
    kept = [Cell(cell.is_code, cell.blank) for cell in cells if cell.blank.strip()]
    digests = [*(cell_digest(cell.source) for cell in kept), ""]
    prompts = prompts_in(Notebook(tuple(kept)), answers)
    return Layout(
        {name: prompt.question for name, prompt in prompts.items()},
        sorted({cell_digest(c.blank) for c in cells if c.is_code and c.blank == c.solved}),
        {n: digests[i - 1 : i + 2] for i, cell in enumerate(kept) for n in labelled(cell)},
        packages,
        sorted({name.rpartition("/")[2] for name in files}),
    )


def grading_packages(settings: Settings) -> list[str]:
    """The names of the standard ones, and of the course's own."""
    standard = (Path(__file__).parent / "scripts/requirements.txt").read_text("utf-8")
    lines = (*standard.splitlines(), *settings.packages, *settings.gradescope.packages)
    names = filter(None, (re.match(r"\w[\w.-]*", line) for line in lines))
    return sorted({canonicalize_name(name[0]) for name in names})
