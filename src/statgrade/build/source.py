"""Reads a source notebook, checks it against its grader, and fills it in for a variant."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from statgrade.author.activity import Activity
from statgrade.author.questions import WrittenQuestion, where
from statgrade.build.points import worth
from statgrade.build.staff_content import staff_metadata
from statgrade.build.stripping import (
    MarkerError,
    as_solved,
    is_ignored,
    model_answers,
    refuse,
    strip_code,
    strip_prose,
)
from statgrade.collect.notebook import Cell, load_json, source_of
from statgrade.collect.pictures import with_attachments
from statgrade.collect.setup_cell import SETUP_MARK, with_guard
from statgrade.derive.cells import StrippedCell
from statgrade.derive.options import declarations, without_options
from statgrade.errors import StatgradeError, UnreadableError
from statgrade.grading.prompts import label, labelled
from statgrade.inspection.statements import split_cell

_PREVIEW = "from statgrade.preview import start"
_UNZIP = "The handout's files are not here. Unzip it, and open this notebook inside its folder."
_FIELD = re.compile(r"\{\{ +(points(?: +\w+)*|\w+)(?::(\S+))? +\}\}")
_SHORTEST_COPY = 30  # a shorter answer may be one of the choices that its question offers
_OWN_DATA = (
    "\n\n*This notebook is yours alone. Its data is a part of the record that the text describes, "
    "or its numbers are a little different, so your answers will not be those of a friend.*"
)


def read_source(path: Path) -> list[StrippedCell]:
    """Read and check the cells. No output or metadata is taken, so none can reach a handout."""
    if not path.is_file():
        raise StatgradeError(f"{path} is missing: each grader needs a source notebook")
    try:
        stored = load_json(path.read_bytes())["cells"]
        cells = [_read_cell(f"{path}: cell {n}", cell) for n, cell in enumerate(stored, 1)]
    except UnreadableError as error:
        raise StatgradeError(f"{path} {error}") from error
    kept = [cell for cell in cells if cell and (cell.solved or cell.whole)]
    _check_copies(kept)
    _check_frame(path, [cell for cell in kept if cell.solved])
    return kept


def _read_cell(place: str, stored: Any) -> StrippedCell | None:
    if not isinstance(stored, dict):
        raise UnreadableError("is damaged: a cell is not a JSON object")
    text, is_code = source_of(stored).strip("\n"), stored.get("cell_type") == "code"
    if is_ignored(text):
        return StrippedCell(place, True, "", "", whole=text, is_staffs=True) if is_code else None
    calls = declarations(text, place) if is_code else []
    whole, text = text, without_options(text, calls)
    is_raw = stored.get("cell_type") == "raw"
    try:
        blank, solved = strip_code(text) if is_code else strip_prose(text, is_raw)
        whole = as_solved(whole) if calls else solved
        refuse(
            staff_metadata(stored.get("metadata"), blank, "SOLUTION" in text and blank != solved)
        )
    except MarkerError as error:
        raise StatgradeError(f"{place}: {error}") from error
    # A pasted picture is stored beside the text, and only the text is handed out.
    blank, solved = (with_attachments(t, stored.get("attachments")) for t in (blank, solved))
    declared = tuple(one for _, one in calls)
    return StrippedCell(place, is_code, blank, solved, tuple(model_answers(text)), whole, declared)


def _check_copies(cells: list[StrippedCell]) -> None:
    """Refuse a model answer that also appears outside its markers."""
    answers = [" ".join(answer.split()) for cell in cells for answer in cell.model_answers]
    for cell in cells:
        text = " ".join(cell.blank.split())
        if any(len(answer) >= _SHORTEST_COPY and answer in text for answer in answers):
            raise StatgradeError(f"{cell.place}: it repeats a model answer, outside the markers")


def _start_call(name: str) -> re.Pattern[str]:
    return re.compile(rf"""\bstart\(['"]{name}['"]\)""")


def _check_frame(path: Path, cells: list[StrippedCell]) -> None:
    if not cells or cells[0].is_code or not cells[0].blank.startswith("# "):
        raise StatgradeError(f"{path}: the first cell must be Markdown that opens with a # title")
    setup = next((cell.blank for cell in cells if cell.is_code), "")
    if _PREVIEW not in setup or not _start_call(path.stem).search(setup):
        raise StatgradeError(
            f"{path}: the first code cell must hold `{_PREVIEW}` and "
            f'`check, given = start("{path.stem}")`'
        )


def check_answers(path: Path, cells: list[StrippedCell], activity: Activity) -> None:
    """Refuse a notebook that does not ask for just what its grader does."""
    bound: set[str] = set()
    checked: set[str] = set()
    asked: set[str] = set()
    for cell in cells:
        if cell.is_code:
            statements = split_cell(cell.solved)
            bound.update(name for statement in statements for name in statement.binds)
            names = [name for statement in statements for name in statement.checks]
            checked.update(names)
        else:
            names = labelled(Cell(False, cell.blank))
            if names and not cell.model_answers:
                raise StatgradeError(
                    f"{cell.place}: the model answer to {names[0]} has to stand in this cell, "
                    "between `<!-- BEGIN SOLUTION -->` and `<!-- END SOLUTION -->`"
                )
            asked.update(names)
        for name in names:
            if name not in activity.items:
                raise StatgradeError(f"{cell.place}: the grader has no question called {name!r}")
    for name, item in activity.items.items():
        if isinstance(item, WrittenQuestion):
            if name not in asked:
                raise StatgradeError(
                    f"{item.where}: {path.name} has no Markdown cell with `{label(name)}` "
                    "and a model answer between solution markers"
                )
        elif name not in bound and item.kind.reads != "figure":
            raise StatgradeError(f"{where(item.reference)}: {path.name} never defines {name}")
        elif name not in checked:
            raise StatgradeError(
                f'{where(item.reference)}: {path.name} never calls check("{name}")'
            )


def fill_in(
    cells: list[StrippedCell], activity: Activity, variant: str, given: dict[str, Any], edition: str
) -> list[StrippedCell]:
    """Name the variant in the title and the set-up cell, and fill in each {{ field }}."""

    def fill(cell: StrippedCell, text: str) -> str:
        if cell.is_code:
            call = f'start("{activity.name}", "{variant}", edition="{edition}")'
            text = _start_call(activity.name).sub(call, text).replace(_PREVIEW, SETUP_MARK)
            return with_guard(text, _UNZIP)
        text = _FIELD.sub(lambda found: _field(found, cell.place, activity, given), text)
        if cell is not cells[0]:
            return text
        title, _, rest = text.partition("\n")
        own = "" if variant in activity.sections else _OWN_DATA
        return f"{title}\n\nActivity `{activity.name}` · Variant `{variant}`{own}\n{rest}".rstrip()

    return [replace(c, blank=fill(c, c.blank), solved=fill(c, c.solved)) for c in cells]


def _field(found: re.Match[str], place: str, activity: Activity, given: dict[str, Any]) -> str:
    name, *questions = found[1].split()
    try:
        if name != "points":
            return format(given[name], found[2] or "")
        return worth([activity.items[question] for question in questions or activity.items])
    except (KeyError, ValueError, TypeError) as error:
        raise StatgradeError(f"{place}: {found[0]} cannot be filled in ({error!r})") from error
