"""Fills in Blackboard's downloaded Grade Center, for Blackboard to upload again."""

import re

from statgrade.collect.sheets import Sheet
from statgrade.errors import StatgradeError
from statgrade.export.columns import assignment_column, decimal_mark, read_points, write_points
from statgrade.export.final_grades import Export, FinalGrades
from statgrade.report.tables import as_text, csv_text
from statgrade.results.model import Result

# As in `HW 1 [Total Pts: 10 Score] |4821`. A calculated column has "up to" before its number.
_COLUMN = re.compile(r"(.*?)\s*\[[^][:]*:\s*(\d(?:[\d.,\s]*\d)?)\s*([^][]*)\]\s*\|\s*\d+")
_NOT_POINTS = re.compile(r"Percentage|Letter|Text|Complete", re.IGNORECASE)


def for_blackboard(sheet: Sheet, results: list[Result], column: str | None) -> Export:
    """Write only the student columns and this assignment's, so that no other grade changes."""
    username = sheet.column("username")
    if username is None or sheet.column("end-of-line indicator") is not None:
        raise StatgradeError(
            f"{sheet.path} is not Blackboard's grade download, which has a Username column and "
            "no End-of-Line Indicator"
        )
    parts = {i: match for i, name in enumerate(sheet.header) if (match := _COLUMN.fullmatch(name))}
    titles = {place: match[1] for place, match in parts.items()}
    # Blackboard would make a new column one of text, which counts in no total.
    place = assignment_column(sheet, titles, results[0], column, may_be_new=False)
    assert place is not None
    if _NOT_POINTS.match(shown_as := parts[place][3]):
        raise StatgradeError(
            f'"{titles[place]}" in {sheet.path} holds {shown_as} grades, not points. Set its '
            "Primary Display to Score in Blackboard, and download the file again."
        )
    export = Export(remarks=[f'They are in the column "{sheet.header[place]}".'])
    finals = FinalGrades(sheet, results, export)
    out_of, mark = read_points(sheet, parts[place][2]), decimal_mark(sheet, titles)
    names = map(sheet.column, ("last name", "first name", "username", "student id"))
    kept = sorted(i for i in names if i is not None)
    rows = [[sheet.header[i] for i in (*kept, place)]]
    for row, student in finals.rows:
        if student and not row[username].strip():
            finals.leave_out(student, "the row has no Username")
        elif student and row[place].strip().casefold() in ("exempt", "exempted"):
            finals.leave_out(student, f"Blackboard says {row[place]}")
        elif student and (result := finals.result_for(student)):
            points = write_points(finals.grade(result, out_of), mark)
            rows.append([*(as_text(row[i].strip()) for i in kept), points])
    export.text = csv_text(rows, quote_all=True)  # Blackboard asks for the quotes
    return export
