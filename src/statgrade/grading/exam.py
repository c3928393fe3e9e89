"""Puts an exam's checks back into a student's notebook, since grading reads answers at them.

Each goes just before the student's version of the cell that followed it in the source notebook.
So cells that a student adds belong to the question above them.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher

from statgrade.collect.notebook import Cell, Notebook
from statgrade.grading.handout import Handout
from statgrade.inspection.statements import assigned_names
from statgrade.sandbox.session import UNSEEN_CHECK


def with_checks(notebook: Notebook, handout: Handout) -> Sequence[Cell]:
    """The notebook's cells, as they are if the handout is no exam."""
    if not handout.exam:
        return notebook.cells
    places: dict[str, int] = handout.exam["places"]
    twins = _twins(handout.notebook.cells, notebook.cells, set(places))
    checks: dict[int, list[str]] = {}
    for name, place in places.items():
        later = (theirs for ours, theirs in twins.items() if ours >= place)
        checks.setdefault(min(later, default=len(notebook.cells)), []).append(repr(name))
    cells = list(notebook.cells)
    for place in sorted(checks, reverse=True):
        cells.insert(place, Cell(True, f"{UNSEEN_CHECK}({', '.join(checks[place])})"))
    return cells


def _twins(blank: Sequence[Cell], cells: Sequence[Cell], answers: set[str]) -> dict[int, int]:
    """The place in the notebook of each of the handout's cells that can be recognised."""
    twins: dict[int, int] = {}
    matcher = SequenceMatcher(None, blank, cells, autojunk=False)
    for change, start, end, first, last in matcher.get_opcodes():
        ours, theirs = range(start, end), range(first, last)
        if change != "equal":  # filled in, reworded, added or deleted
            twins |= _by_names(blank, ours, cells, theirs, answers)
        is_alike = [blank[i].is_code for i in ours] == [cells[i].is_code for i in theirs]
        pairs = dict(zip(ours, theirs, strict=False))
        if is_alike and all(twins.get(i, pairs[i]) == pairs[i] for i in ours):
            twins |= pairs
    return twins


def _by_names(
    blank: Sequence[Cell], ours: range, cells: Sequence[Cell], theirs: range, answers: set[str]
) -> dict[int, int]:
    """Pairs cells by the answers that they define, or text by how it opens, in their order."""

    def marks(cell: Cell) -> set[str]:
        if cell.is_code:
            return answers.intersection(assigned_names(cell.source))
        return {cell.source.partition("\n")[0]}

    twins, found = {}, {place: marks(cells[place]) for place in theirs}
    for place in ours:
        wanted = marks(blank[place])
        if (twin := next((i for i in theirs if found[i] & wanted), None)) is not None:
            twins[place], theirs = twin, range(twin + 1, theirs.stop)
    return twins
