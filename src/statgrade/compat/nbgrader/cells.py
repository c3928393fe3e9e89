"""Reads the cells that nbgrader tracks by id: answers, tests, tasks and locked cells."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from statgrade.compat.notebooks import nested_dict


@dataclass
class NbgraderCell:
    """Describes one tracked cell of a source notebook, whatever its metadata's schema version."""

    id: str
    cell_type: str
    source: str
    grade: bool
    solution: bool
    locked: bool
    task: bool
    points: float
    released: str = ""  # for an answer cell, as the student got it
    public: str = ""  # what a student may be shown of it
    tags: list[str] = field(default_factory=list)

    @property
    def is_test(self) -> bool:
        return self.grade and not self.solution and self.cell_type == "code"

    def is_answered(self, cell: dict[str, Any]) -> bool:
        return cell["source"].strip() not in ("", self.released.strip())

    def metadata(self) -> dict[str, Any]:
        flags = {name: getattr(self, name) for name in ("grade", "solution", "locked", "task")}
        points = {"points": self.points} if self.grade or self.task else {}
        return {"nbgrader": {**flags, **points, "grade_id": self.id, "schema_version": 3}}


def grade_id(cell: dict[str, Any]) -> str:
    """Read the id that nbgrader gave a cell, which is empty if it has none."""
    return str(nested_dict(cell, "metadata", "nbgrader").get("grade_id") or "")


def grade_ids(cells: list[dict[str, Any]]) -> list[str]:
    """List each cell's id, or "". The second cell to use an id gets "_2" added, and so on."""
    seen: Counter[str] = Counter()
    ids = []
    for cell in cells:
        name = grade_id(cell)
        seen[name] += 1
        ids.append(f"{name}_{seen[name]}" if name and seen[name] > 1 else name)
    return ids


def tags_of(cell: dict[str, Any]) -> list[str]:
    tags = nested_dict(cell, "metadata").get("tags")
    return list(map(str, tags)) if isinstance(tags, list) else []


def source_cells(cells: list[dict[str, Any]]) -> list[NbgraderCell]:
    found = []
    for cell, name in zip(cells, grade_ids(cells), strict=True):
        meta = nested_dict(cell, "metadata", "nbgrader")
        grade, solution, task = (bool(meta.get(flag)) for flag in ("grade", "solution", "task"))
        locked = not solution and (grade or bool(meta.get("locked")))
        if name and (grade or solution or locked or task):
            points = max(0.0, float(meta.get("points") or 0))
            found.append(
                NbgraderCell(
                    name, cell["cell_type"], cell["source"], grade, solution, locked, task, points
                )
            )
            found[-1].tags = tags_of(cell)
    return found
