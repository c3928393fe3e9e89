"""Reads an nbgrader assignment from the course's `source/` folder."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from statgrade.compat.nbgrader.cells import NbgraderCell, grade_ids, source_cells, tags_of
from statgrade.compat.nbgrader.course import NbgraderCourse
from statgrade.compat.notebooks import Cells, nested_dict, stored_notebook
from statgrade.compat.support_files import staff_files
from statgrade.errors import GraderError, StatgradeError, UnreadableError


@dataclass
class SourceAssignment:
    """Holds an assignment's source notebooks and the files beside them."""

    course: NbgraderCourse
    name: str
    notebooks: dict[str, list[NbgraderCell]]
    metadata: dict[str, dict[str, Any]]
    files: dict[str, bytes]  # those that each student's folder gets
    code: list[str]
    solved: dict[str, Cells] = field(default_factory=dict)  # the notebooks, as staff wrote them
    withheld: dict[str, bytes] = field(default_factory=dict)  # staff's copies of students' files
    given: set[str] = field(default_factory=set)  # the text of each cell that staff wrote

    @property
    def student_files(self) -> set[str]:
        """List each name by which code may open or import a file that students hand in."""
        paths = map(PurePosixPath, self.course.not_overwritten(self.name))
        return {name for path in paths for name in (*path.parts, path.stem)}

    def label(self, notebook: str, cell: str) -> str:
        """Name an answer by its cell's id, prefixed with its notebook if there are several."""
        return cell if len(self.notebooks) == 1 else f"{notebook}/{cell}"


def read_source(course: NbgraderCourse, name: str) -> SourceAssignment:
    folder = course.folder("source", ".", name)
    stored = staff_files(folder)
    source = SourceAssignment(course, name, {}, {}, {}, [])
    theirs = course.not_overwritten(name)
    for path, data in stored.items():
        if course.is_copied(str(path)):
            (source.withheld if str(path) in theirs else source.files)[str(path)] = data
        elif path.suffix == ".ipynb" and len(path.parts) == 1 and not path.name.startswith("."):
            try:
                document = stored_notebook(path, data)
                source.notebooks[path.stem] = source_cells(document["cells"])
            except (UnreadableError, ValueError) as error:
                raise GraderError(f"{folder}: {error}") from error
            kernel = nested_dict(document, "metadata", "kernelspec")
            if (language := str(kernel.get("language", "python"))).lower() != "python":
                raise StatgradeError(
                    f"{folder / path} is in {language}, which statgrade does not support"
                )
            source.solved[path.stem] = document["cells"]
            source.given.update(cell["source"].strip() for cell in document["cells"])
            source.metadata[path.stem] = {"kernelspec": kernel} if kernel else {}
            source.code += [
                c["source"]
                for c in document["cells"]
                if c["cell_type"] == "code" and course.skip_tag not in tags_of(c)
            ]
            _add_generated_cells(source, path.stem, folder / path)
            _set_public(source, path.stem)
    if not source.notebooks:
        raise StatgradeError(f"{folder} holds no notebook")
    return source


def _add_generated_cells(source: SourceAssignment, notebook: str, path: Path) -> None:
    """Add what only `generate_assignment` knows: blank answers, generated tests, header cells."""
    generated = {
        cell["id"]: NbgraderCell(**cell)
        for cell in source.course.generated_cells(source.name, notebook)
    }
    cells = source.notebooks[notebook]
    for cell in cells:
        stored = generated.pop(cell.id, None)
        if cell.solution:
            cell.released = (
                stored.source if stored else source.course.blank(cell.cell_type, cell.source)
            )
        if cell.is_test and re.search(r"^\s*###\s*(HASHED )?AUTOTEST", cell.source, re.M):
            if stored is None:
                raise StatgradeError(
                    f"{path} uses AUTOTEST. Run `nbgrader generate_assignment` first."
                )
            cell.source = stored.source
    # Any other cell that only the gradebook has was deleted from the source.
    included = _header_ids(source.course) if generated else set()
    for cell in generated.values():
        if cell.id in included:
            cell.released = cell.source
            cells.insert(len(cells) if cell.grade else 0, cell)


def _header_ids(course: NbgraderCourse) -> set[str]:
    ids: set[str] = set()
    for path in course.headers():
        with suppress(UnreadableError):
            document = stored_notebook(PurePosixPath(path.name), path.read_bytes())
            ids.update(grade_ids(document["cells"]))
    return ids


def _set_public(source: SourceAssignment, notebook: str) -> None:
    """Decide what feedback may quote of each cell."""
    handed_out = _released_cells(source.course.folder("release", ".", source.name), notebook)
    source.given.update(cell["source"].strip() for cell in handed_out)
    released = dict(zip(grade_ids(handed_out), (c["source"] for c in handed_out), strict=True))
    for cell in source.notebooks[notebook]:
        cell.public = source.course.without_hidden(cell.released if cell.solution else cell.source)
        # Lines can be kept back in ways that the configuration does not show.
        if (
            cell.is_test
            and (shown := released.get(cell.id)) is not None
            and not set(cell.public.splitlines()) <= set(shown.splitlines())
        ):
            cell.public = source.course.without_hidden(shown)


def _released_cells(folder: Path, notebook: str) -> Cells:
    path = folder / f"{notebook}.ipynb"
    if not path.is_file():
        return []
    try:
        return list(stored_notebook(PurePosixPath(path.name), path.read_bytes())["cells"])
    except UnreadableError as error:
        raise GraderError(f"{folder}: {error}") from error
