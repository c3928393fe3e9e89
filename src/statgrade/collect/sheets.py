"""Reads a table of students, as an LMS exports it or a spreadsheet saves it."""

import csv
import io
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from statgrade.collect.columns import ID_HEADINGS, KNOWN_HEADINGS, find_columns, heading
from statgrade.collect.workbooks import Rows, read_workbook
from statgrade.errors import StatgradeError

__all__ = ["ID_HEADINGS", "Sheet", "heading", "read_sheet"]

MAX_SHEET = 64 * 2**20
_TITLE_ROWS = 30
_SAMPLE_ROWS = 50
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


@dataclass
class Sheet:
    path: Path
    header: list[str]
    rows: Rows  # as wide as the header

    @cached_property
    def _places(self) -> dict[str, int]:
        return find_columns(self.header, [row for _, row in self.rows])

    def column(self, *names: str) -> int | None:
        """Return the index of the first of these columns that the sheet has, in any language."""
        return next((self._places[key] for key in map(heading, names) if key in self._places), None)

    def cell(self, row: list[str], *names: str) -> str:
        place = self.column(*names)
        return "" if place is None else " ".join(row[place].split())


def read_sheet(path: Path) -> Sheet:
    if path.stat().st_size > MAX_SHEET:
        raise StatgradeError(f"{path} is past the limit of {MAX_SHEET >> 20} MB")
    is_workbook = path.suffix.lower() in (".xlsx", ".xlsm")
    readings = read_workbook(path) if is_workbook else _split(path)
    sheets = [sheet for rows in readings if (sheet := _table(path, rows))]
    sheet = max(sheets, key=lambda sheet: _header_score(sheet.header), default=None)
    if sheet is None:
        raise StatgradeError(
            f"{path} has no column of ids, such as ID, Username or Email. A Moodle worksheet in "
            "another language needs its columns as they were downloaded."
        )
    if is_workbook:
        _add_other_tabs(sheet, sheets)
    width = len(sheet.header)
    for line, row in sheet.rows:
        # In a workbook no cell can have slipped, so this is a note beside the table.
        if not is_workbook and any(cell.strip() for cell in row[width:]):
            raise StatgradeError(
                f"{path}, line {line}: more cells than columns. Is a quote missing?"
            )
        row[:] = [*row, *[""] * width][:width]
    return sheet


def _split(path: Path) -> list[Rows]:
    """Parse a text table once with each possible delimiter, leaving out empty rows."""
    data = path.read_bytes()
    # The name .xls says little: Blackboard gives it to text, in UTF-16 with tabs.
    if path.suffix.lower() in (".ods", ".numbers") or data.startswith((_OLD_EXCEL, b"PK\x03\x04")):
        raise StatgradeError(
            f'{path} is in a format that is not read. Save it as .xlsx or "CSV UTF-8".'
        )
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise StatgradeError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from None
    readings = []
    for delimiter in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        try:
            readings.append([(reader.line_num, row) for row in reader if any(map(str.strip, row))])
        except csv.Error as error:
            raise StatgradeError(f"{path}, line {reader.line_num}: {error}") from error
    return readings


def _header_score(row: list[str]) -> tuple[bool, int, bool, int]:
    """Rank how much a row looks like a header, and not a title such as `Email,x@u.edu`."""
    names = [heading(cell) for cell in row if cell.strip()]
    return (
        not any("@" in cell and " " not in cell.strip() for cell in row),
        len(KNOWN_HEADINGS.intersection(names)),
        not any(map(str.isdigit, names)),
        len(names),
    )


def _table(path: Path, rows: Rows) -> Sheet | None:
    """Find the likeliest header that has a column of ids, and return the table below it."""
    headers = []
    for place, (_, header) in enumerate(rows[:_TITLE_ROWS]):
        sample = Sheet(path, header, rows[place + 1 : place + _SAMPLE_ROWS])
        named = not KNOWN_HEADINGS.isdisjoint(map(heading, header))
        is_student = any(map(str.isdigit, header[0]))  # a worksheet's rows all look alike
        if (named or not is_student) and sample.column(*ID_HEADINGS) is not None:
            headers.append(place)
    if not headers:
        return None
    place = max(headers, key=lambda place: _header_score(rows[place][1]))
    header = rows[place][1]
    body = [(line, row) for line, row in rows[place + 1 :] if row != header]
    return Sheet(path, [name.strip() for name in header], body)


def _add_other_tabs(sheet: Sheet, tabs: list[Sheet]) -> None:
    """Append the rows of tabs with the same known columns, as when each section has a tab."""
    known = KNOWN_HEADINGS.intersection(map(heading, sheet.header))
    rows: Rows = []
    for tab in tabs:
        if tab is sheet:
            rows += sheet.rows
        elif known == KNOWN_HEADINGS.intersection(map(heading, tab.header)):
            places = [tab.column(name) for name in sheet.header]
            for line, row in tab.rows:
                rows.append(
                    (line, [row[p] if p is not None and p < len(row) else "" for p in places])
                )
    sheet.rows = rows
