"""Reads the cells of an Excel workbook as the text that they show."""

import re
import warnings
import zipfile
from itertools import islice
from pathlib import Path
from typing import Any

from statgrade.errors import StatgradeError

Rows = list[tuple[int, list[str]]]  # each with its line in the file
_MAX_UNPACKED = 256 * 2**20
_MAX_COLUMNS = 2000


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    if type(value) is int and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # an id's leading zeros
    return "" if value is None else str(value)


def _rows(tab: Any) -> Rows:
    tab.reset_dimensions()  # other programs write sizes that are wrong
    rows = ([_text(cell) for cell in islice(row, _MAX_COLUMNS)] for row in tab.iter_rows())
    return [(line, row) for line, row in enumerate(rows, 1) if any(map(str.strip, row))]


def read_workbook(path: Path) -> list[Rows]:
    """The rows that are not empty, of each visible tab."""
    from openpyxl import load_workbook

    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles, which do not matter here
        try:
            if sum(entry.file_size for entry in zipfile.ZipFile(file).filelist) > _MAX_UNPACKED:
                raise ValueError(f"it unpacks to more than {_MAX_UNPACKED >> 20} MB")
            book = load_workbook(file, read_only=True, data_only=True)
            return [_rows(tab) for tab in book.worksheets if tab.sheet_state == "visible"]
        except Exception as error:  # zipfile, the XML parser and openpyxl each have their own
            raise StatgradeError(
                f"{path} cannot be read as a workbook ({error}). Save it again with no password, "
                'as .xlsx or "CSV UTF-8".'
            ) from error
