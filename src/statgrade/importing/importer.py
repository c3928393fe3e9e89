"""`statgrade import`: from another tool's notebook to the files of an activity."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from statgrade.build.notebooks import notebook_bytes
from statgrade.build.stripping import is_ignored
from statgrade.collect.notebook import load_json
from statgrade.collect.pictures import with_attachments
from statgrade.compat.notebooks import nested_dict, stored_notebook
from statgrade.compat.otter.master import is_master
from statgrade.course import Course
from statgrade.errors import StatgradeError, UnreadableError
from statgrade.files import write_file
from statgrade.importing.checks import add_checks
from statgrade.importing.draft import Cell, Draft
from statgrade.importing.from_nbgrader import is_nbgrader, read_nbgrader
from statgrade.importing.from_otter import read_otter
from statgrade.importing.solutions import refusal, solved, tidy
from statgrade.importing.support import embed_pictures, gather_data, inline_helpers, note_imports
from statgrade.importing.syntax import sets
from statgrade.results.model import in_points


def import_notebook(course: Course, path: Path, name: str) -> Iterator[str]:
    """Write the activity, and yield the lines of a report. The notebook's code is never run."""
    course.check_new_name(name)
    draft = _read(path)
    inline_helpers(draft, path.parent)
    tidy(draft)
    answers = add_checks(draft)
    if not any("SOLUTION" in c.text for c in draft.cells) and not any(
        question.model_answer for question in draft.questions
    ):
        raise StatgradeError(f"{path} marks no solutions. Import the staff's copy, which has them")
    embed_pictures(draft, path.parent)
    copies = gather_data(draft, path.parent, course.root / "data", name)
    note_imports(draft, path.parent)
    _note_obstacles(draft)
    if not answers:
        draft.note(0, 'Nothing is checked yet. Add `check("name")` after each answer.')
    elif not any(answer.points for answer in answers):
        draft.note(0, "No answer had points. Give each `check` its `points`.")
    cells = _framed(draft.all_cells(), name)
    for target, original in copies.items():
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, target)
            yield f"Copied {target.relative_to(course.root).as_posix()}"
    write_file(course.source(name), notebook_bytes([(c.is_code, _text(c)) for c in cells]))
    total = in_points(round(sum(answer.points for answer in answers), 2))
    count = f"{len(answers)} answer{'' if len(answers) == 1 else 's'}"
    yield f"Wrote solutions/{name}.ipynb: {count}, {total}."
    yield from _report(draft, cells, name)


def _read(path: Path) -> Draft:
    data = path.read_bytes()
    try:
        document = stored_notebook(PurePosixPath(path.name), data)
    except UnreadableError as error:
        raise StatgradeError(str(error)) from error
    language = nested_dict(document, "metadata", "kernelspec").get("language") or "python"
    if not str(language).lower().startswith("python"):
        raise StatgradeError(f"{path} is in {language}, which statgrade does not support")
    cells = document["cells"]
    for cell, original in zip(cells, load_json(data)["cells"], strict=True):
        cell["source"] = with_attachments(cell["source"], cell.get("attachments"))
        cell["shown"] = _shown(original)
    try:
        if is_master(cells):
            return read_otter(cells)
        if is_nbgrader(cells):
            return read_nbgrader(cells, path)
    except UnreadableError as error:
        raise StatgradeError(f"{path} {error}") from error
    raise StatgradeError(
        f"{path} is neither an Otter master nor an nbgrader source: it has no `# BEGIN QUESTION` "
        "cell and no nbgrader metadata"
    )


def _shown(cell: dict[str, Any]) -> str:
    """The value that a cell showed, which is what an Otter test expects."""
    outputs = cell.get("outputs")
    last = outputs[-1] if isinstance(outputs, list) and outputs else {}
    text = "".join(map(str, nested_dict(last, "data").get("text/plain") or ""))
    return re.sub(r"^np\.(True|False)_$", r"\1", text.strip())


def _note_obstacles(draft: Draft) -> None:
    for cell in (cell for cell in draft.all_cells() if not cell.is_staffs):
        is_check = re.search(r"(?m)^check\(", cell.text) and cell not in draft.cells
        if not is_check and not is_ignored(cell.text) and (reason := refusal(cell)):
            draft.note(cell.number, f"The build will refuse this: {reason}.")
        if cell.is_code and any("check" in sets(statement) for statement in solved(cell)):
            draft.note(cell.number, "Rename `check`, which is statgrade's name.")


def _framed(cells: list[Cell], name: str) -> list[Cell]:
    """The cells with a title, the set-up and a last check."""
    title = Cell(0, False, f"# {name.replace('_', ' ').capitalize()}")
    prose = (cell for cell in cells[:4] if not cell.is_code and not cell.is_staffs)
    for cell in prose:
        if cell is cells[0] and cell.text.startswith("# "):
            title = cells.pop(0)
            break
        if found := re.match(r"(?:<.*\n|\s*\n)*(# .*)", cell.text):
            title.text, cell.text = found[1], cell.text.replace(found[1], "", 1).strip()
            break
    setup = f'from statgrade.preview import start\n\ncheck, given = start("{name}")'
    kept = [cell for cell in cells if cell.text]
    return [title, Cell(0, True, setup), *kept, Cell(0, True, "check.all()")]


def _text(cell: Cell) -> str:
    is_unmarked = cell.is_staffs and not is_ignored(cell.text)
    return f"## Ignore ##\n{cell.text}" if is_unmarked else cell.text


def _report(draft: Draft, cells: list[Cell], name: str) -> Iterator[str]:
    """The notes, by the cells of the new notebook, which the build's messages count too."""
    if draft.notes:
        yield "\nFor you to look at:"
    places = [(cell.number, place) for place, cell in enumerate(cells, 1) if cell.number]
    for number, text in sorted(draft.notes, key=lambda note: note[0]):
        later = (place for origin, place in places if origin >= number)
        yield f"  cell {next(later, len(cells))}: {text}" if number else f"  {text}"
    yield f"\nNext: run `statgrade build {name}`, and read what it derives."
