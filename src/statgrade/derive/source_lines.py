"""A source notebook as the statements that run, each marked as students see it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from statgrade.collect.notebook import Cell
from statgrade.derive.cells import StrippedCell
from statgrade.derive.facts import Line, Role
from statgrade.grading.prompts import labelled
from statgrade.inspection.statements import split_cell


@dataclass
class Source:
    title: str = ""
    handout: str = ""  # all of its text
    lines: list[Line] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)  # in the order that students meet them
    written: dict[str, str] = field(default_factory=dict)  # each one's model answer
    declared: dict[str, str] = field(default_factory=dict)  # the cell that gives each its options
    is_exam: bool = False
    code: list[str] = field(default_factory=list)  # its cells, as they are handed out
    prose: list[str] = field(default_factory=list)  # its paragraphs

    def prompt(self, answer: str) -> str:
        """The first paragraph that names the answer as code."""
        return next((text for text in self.prose if re.search(rf"`{answer}\b", text)), "")

    @property
    def checked(self) -> list[str]:
        return [name for name in self.answers if name not in self.written]


def read_lines(cells: Iterable[StrippedCell]) -> Source:
    source = Source()
    for cell in cells:
        source.handout += f"{cell.blank}\n"
        if cell.is_code:
            lines = _lines(cell)
            source.code.append(cell.blank)
            source.lines += lines
            source.answers += (n for line in lines if not cell.is_staffs for n in line.checks)
        else:
            source.title = source.title or cell.blank.partition("\n")[0].lstrip("# ")
            source.prose += cell.blank.split("\n\n")
            names = labelled(Cell(False, cell.blank))
            source.written |= dict.fromkeys(names, "\n\n".join(cell.model_answers))
            source.answers += names
        for one in cell.declarations:
            if one.function == "check":
                source.declared |= dict.fromkeys(one.names, cell.place)
            else:
                source.is_exam = bool(getattr(one.keywords["exam"], "value", True))
    source.answers = list(dict.fromkeys(source.answers))
    source.lines = _without_idle_staff_code(source.lines)
    return source


def _lines(cell: StrippedCell) -> list[Line]:
    handed_out = {statement.source for statement in split_cell(cell.blank)}
    lines = []
    for s in (statement for statement in split_cell(cell.whole) if not statement.broken):
        is_staffs = cell.is_staffs or bool(s.checks)
        is_provided = s.source in handed_out or "start" in s.loads
        role: Role = "staff" if is_staffs else "provided" if is_provided else "solution"
        checks = [] if cell.is_staffs else s.checks
        names = (s.binds, s.overwrites, s.changes, s.loads, checks)
        lines.append(Line(s.source, cell.place, role, *names, s.defines))
    return lines


def _without_idle_staff_code(lines: list[Line]) -> list[Line]:
    """A cell that is left out of the handout runs only as far as the options of checks need it."""
    needed: set[str] = set()
    kept = []
    for line in reversed(lines):
        if line.role != "staff":
            kept.append(line)
        elif line.checks or not needed.isdisjoint((*line.binds, *line.changes)):
            needed.update(line.loads)
            kept.append(line)
    return kept[::-1]
