"""Puts a submitted notebook back in order against its source, as `nbgrader autograde` would."""

from dataclasses import dataclass, field
from typing import Any

from statgrade.compat.nbgrader.cells import NbgraderCell, grade_id, grade_ids, tags_of
from statgrade.compat.notebooks import Cells, nested_dict


@dataclass
class RestoredCell:
    """Pairs a cell that will be run with the source cell, `known`, that it corresponds to."""

    cell: dict[str, Any]
    known: NbgraderCell | None = None
    was_missing: bool = False
    tags: list[str] = field(default_factory=list)
    ran: str | None = None  # how this text ended for the student; see `saved_run`
    copy_of: str = ""  # for an ungraded duplicate, the id of the cell that it copies

    @property
    def public(self) -> str:
        """Return the cell's text without hidden tests or mark schemes."""
        if self.known and (self.was_missing or not self.known.solution):
            return self.known.public
        return str(self.cell["source"])


def restore(cells: Cells, source: list[NbgraderCell]) -> list[RestoredCell]:
    """Overwrite tests and locked cells from the source, and put back any that are missing.

    Suppose that the source has the cells `setup` (locked), `answer` and `test`. A student deletes
    `setup`, adds a cell of their own, and edits `test`:

        submitted:  answer, own cell, test (edited)
        restored:   setup, answer, own cell, test (the source's text, with its hidden part)

    The answer and the student's own cell keep their text.
    """
    places = _find_cells(cells, source)
    missing = _missing_cells(source, places, len(cells))
    known_at = {places[known.id]: known for known in source if known.id in places}
    restored = []
    for place in range(len(cells) + 1):
        for known in missing.get(place, []):
            cell = _cell_for(known, known.released)
            restored.append(RestoredCell(cell, known, was_missing=True, tags=known.tags))
        if place < len(cells):
            restored.append(_restore_cell(cells[place], known_at.get(place)))
    return restored


def _find_cells(cells: Cells, source: list[NbgraderCell]) -> dict[str, int]:
    """Find the index in the submitted notebook of each source cell that it still has, by id."""
    by_id = {known.id: known for known in source}
    stored_ids = list(map(grade_id, cells))
    places = {}
    # Of several cells with one id the last counts, as in nbgrader.
    for place, (numbered, stored) in enumerate(zip(grade_ids(cells), stored_ids, strict=True)):
        name = numbered if numbered in by_id else stored
        if name in by_id:
            places[name] = place
    # But a copy with an answer beats one with none, unless the source itself repeats the id.
    for place, name in enumerate(stored_ids):
        is_answer_cell = name in places and by_id[name].solution
        if is_answer_cell and f"{name}_2" not in by_id and by_id[name].is_answered(cells[place]):
            places[name] = place
    # A locked cell that lost its metadata is recognised by its text.
    for known in source:
        if known.locked and known.id not in places and (text := known.public.strip()):
            for place, cell in enumerate(cells):
                if cell["source"].strip() == text and place not in places.values():
                    places[known.id] = place
                    break
    return places


def _missing_cells(
    source: list[NbgraderCell], places: dict[str, int], end: int
) -> dict[int, list[NbgraderCell]]:
    """List the source cells to put back, by the index of the submitted cell that they precede."""
    missing: dict[int, list[NbgraderCell]] = {}
    for number, known in enumerate(source):
        if known.id in places or not (known.locked or known.grade or known.task):
            continue
        before = [places[k.id] + 1 for k in source[:number] if k.id in places]
        after = [places[k.id] for k in source[number:] if k.id in places]
        # Set-up goes as early as it can. A graded cell goes late, so that what it tests has run.
        place = max(before, default=0)
        if known.grade or known.task:
            place = max(place, min(after, default=end))
        missing.setdefault(place, []).append(known)
    return missing


def _restore_cell(submitted: dict[str, Any], known: NbgraderCell | None) -> RestoredCell:
    """Restore one submitted cell. `known` is None for a cell that nbgrader does not track."""
    if known is None:
        cell = {"cell_type": submitted["cell_type"], "source": submitted["source"], "metadata": {}}
        restored = RestoredCell(
            cell, tags=tags_of(submitted), ran=submitted["ran"], copy_of=grade_id(submitted)
        )
    else:
        cell = _cell_for(known, submitted["source"])
        # A test that is skipped passes, so a student's own tags must not count there.
        tags = tags_of(submitted) if known.solution else known.tags
        restored = RestoredCell(cell, known, tags=tags)
        # A test that passed for the student and fails here has found a mistake.
        if not known.is_test and cell["source"] == submitted["source"]:
            restored.ran = submitted["ran"]
    if cell["cell_type"] == "markdown" and nested_dict(submitted, "attachments"):
        cell["attachments"] = submitted["attachments"]
    return restored


def stray_answers(restored: list[RestoredCell], place: int, given: set[str]) -> list[str]:
    """Collect what the student wrote in copies of an answer cell, and in new cells next to it.

    `given` has the text of the staff's cells, each of which ends the search.
    """
    known = restored[place].known
    assert known
    near = {i for i, one in enumerate(restored) if one.copy_of == known.id}
    for step in (-1, 1):
        i = place + step
        while 0 <= i < len(restored) and not restored[i].known:
            text = restored[i].cell["source"].strip()
            if text and text in given:
                break
            if not restored[i].copy_of:
                near.add(i)
            i += step
    return [restored[i].cell["source"] for i in sorted(near) if known.is_answered(restored[i].cell)]


def _cell_for(known: NbgraderCell, typed: str) -> dict[str, Any]:
    """Rebuild a tracked cell. Only an answer cell keeps the text that the student typed."""
    source = typed if known.solution else known.source
    return {"cell_type": known.cell_type, "source": source, "metadata": known.metadata()}
