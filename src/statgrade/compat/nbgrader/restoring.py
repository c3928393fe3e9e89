"""Puts a submitted notebook back in order against its source, as `nbgrader autograde` would."""

from dataclasses import dataclass, field
from typing import Any

from statgrade.compat.nbgrader.cells import NbgraderCell, grade_ids, tags_of
from statgrade.compat.notebooks import nested_dict


@dataclass
class RestoredCell:
    """A cell of the notebook that is run, and the source cell that it stands for."""

    cell: dict[str, Any]
    known: NbgraderCell | None = None
    was_missing: bool = False
    tags: list[str] = field(default_factory=list)
    ran: str | None = None  # whether this very text ran to its end for the student
    copy_of: str = ""  # of a cell that counts for nothing: the id that its metadata gives

    @property
    def public(self) -> str:
        """Its text without anything that was kept from students."""
        if self.known and (self.was_missing or not self.known.solution):
            return self.known.public
        return str(self.cell["source"])


def restore(cells: list[dict[str, Any]], source: list[NbgraderCell]) -> list[RestoredCell]:
    """Overwrite tests and locked cells from the source, and put back any that are missing."""
    by_id = {known.id: known for known in source}
    raw = [str(nested_dict(cell, "metadata", "nbgrader").get("grade_id") or "") for cell in cells]
    # Of several cells with one id the last counts, as in nbgrader.
    places = {
        (name if name in by_id else plain): i
        for i, (name, plain) in enumerate(zip(grade_ids(cells), raw, strict=True))
    }
    places = {name: place for name, place in places.items() if name in by_id}
    for place, name in enumerate(raw):  # but a copy with an answer beats one with none
        if name in places and by_id[name].solution and by_id[name].is_answered(cells[place]):
            places[name] = place if f"{name}_2" not in by_id else places[name]
    for known in source:  # a locked cell that lost its metadata is recognised by its text
        if known.locked and known.id not in places and known.public.strip():
            same = (
                i for i, cell in enumerate(cells) if cell["source"].strip() == known.public.strip()
            )
            if (free := next((i for i in same if i not in places.values()), None)) is not None:
                places[known.id] = free
    owners = {place: by_id[name] for name, place in places.items()}
    # A missing cell goes as late as it can, so that the answer which it tests has run.
    missing: dict[int, list[NbgraderCell]] = {}
    for number, known in enumerate(source):
        if known.id not in places and (known.locked or known.grade or known.task):
            sets_up = not (known.grade or known.task)
            before = [places[k.id] + 1 for k in source[:number] if k.id in places]
            after = [places[k.id] for k in source[number:] if k.id in places]
            place = (
                max(before, default=0)
                if sets_up
                else max([*before, min(after, default=len(cells))])
            )
            missing.setdefault(place, []).append(known)
    placed = []
    for place in range(len(cells) + 1):
        placed += [
            RestoredCell(_cell_for(known, known.released), known, True, known.tags)
            for known in missing.get(place, [])
        ]
        if place in owners:
            owner = owners[place]
            # A test that is skipped passes, so a student's own tags must not count there.
            tags = tags_of(cells[place]) if owner.solution else owner.tags
            placed.append(RestoredCell(_cell_for(owner, cells[place]["source"]), owner, tags=tags))
            # A test that passed for the student and fails here has found a mistake.
            if not owner.is_test and placed[-1].cell["source"] == cells[place]["source"]:
                placed[-1].ran = cells[place]["ran"]
        elif place < len(cells):
            placed.append(
                RestoredCell(
                    {
                        "cell_type": cells[place]["cell_type"],
                        "source": cells[place]["source"],
                        "metadata": {},
                    },
                    tags=tags_of(cells[place]),
                    ran=cells[place]["ran"],
                    copy_of=raw[place],
                )
            )
        if (
            place < len(cells)
            and placed[-1].cell["cell_type"] == "markdown"
            and nested_dict(cells[place], "attachments")
        ):
            placed[-1].cell["attachments"] = cells[place]["attachments"]
    return placed


def stray_answers(placed: list[RestoredCell], place: int, given: set[str]) -> list[str]:
    """What the student wrote in copies of an answer cell, and in new cells next to it."""
    known = placed[place].known
    assert known
    near = {i for i, one in enumerate(placed) if one.copy_of == known.id}
    for step in (-1, 1):
        i = place + step
        while 0 <= i < len(placed) and not placed[i].known:
            text = placed[i].cell["source"].strip()
            if text and text in given:
                break
            if not placed[i].copy_of:
                near.add(i)
            i += step
    return [placed[i].cell["source"] for i in sorted(near) if known.is_answered(placed[i].cell)]


def _cell_for(known: NbgraderCell, typed: str) -> dict[str, Any]:
    source = typed if known.solution else known.source
    return {"cell_type": known.cell_type, "source": source, "metadata": known.metadata()}
