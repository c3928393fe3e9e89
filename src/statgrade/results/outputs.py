"""The folder's record of what each graded notebook showed, which a marker sees beside an answer."""

from collections.abc import Iterable
from contextlib import suppress

import msgspec

from statgrade.collect.notebook import Cell
from statgrade.collect.saved_outputs import MAX_ALL, Shown
from statgrade.files import write_file
from statgrade.results.folder import ResultsFolder
from statgrade.results.model import Result


class Outputs(msgspec.Struct):
    work: str  # a digest of the submission
    saved: bool  # by the student; otherwise they come from running the notebook here
    cells: list[tuple[Shown, ...]]  # for each code cell


def store_outputs(
    folder: ResultsFolder, result: Result, cells: Iterable[Cell], saved: bool
) -> Outputs:
    outputs, room = Outputs(result.submission, saved, []), MAX_ALL
    for cell in (cell for cell in cells if cell.is_code):
        room -= sum(len(shown.content) for shown in cell.shown)
        outputs.cells.append(cell.shown if room >= 0 else (Shown("text", "[no room]"),))
    if saved and not any(outputs.cells):
        folder.outputs_path(result.student).unlink(missing_ok=True)
    else:
        write_file(folder.outputs_path(result.student), msgspec.json.encode(outputs))
    return outputs


def stored_outputs(folder: ResultsFolder, result: Result) -> Outputs | None:
    with suppress(FileNotFoundError, msgspec.MsgspecError):
        data = folder.outputs_path(result.student).read_bytes()
        outputs = msgspec.json.decode(data, type=Outputs)
        return outputs if outputs.work == result.submission else None
    return None
