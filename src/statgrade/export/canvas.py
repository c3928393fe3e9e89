"""Fills in Canvas's gradebook export, for Canvas to import again."""

import re

from statgrade.collect.sheets import Sheet, heading
from statgrade.errors import StatgradeError
from statgrade.export.columns import assignment_column, read_points
from statgrade.export.final_grades import Export, FinalGrades
from statgrade.report.tables import as_text, csv_text
from statgrade.results.model import Result, show_points

_IGNORED_BY_CANVAS = re.compile(r"(Current|Final|Override) (Score|Grade|Points)")


def for_canvas(sheet: Sheet, results: list[Result], column: str | None) -> Export:
    """Write only the student columns and this assignment's, so that no other grade changes."""
    section = sheet.column("section")
    if section is None or sheet.column("id") is None:
        raise StatgradeError(
            f"{sheet.path} is not Canvas's gradebook export: it lacks ID or Section"
        )
    export, width = Export(), section + 1
    place = _canvas_column(sheet, width, results[0], column)
    finals = FinalGrades(sheet, results, export)
    out_of: float | None = max(result.total_max for result in results)
    if place is None:
        export.remarks.append(f'Canvas will offer to make "{column}" a new assignment.')
    else:
        export.remarks.append(f'They are in the column "{sheet.header[place]}".')
        points = (row for row, student in finals.rows if heading(row[0]) == "pointspossible")
        out_of = next((read_points(sheet, row[place]) for row in points), None)
    rows = [
        [*sheet.header[:width], as_text(column or "") if place is None else sheet.header[place]]
    ]
    if out_of:
        rows.append(["    Points Possible", *[""] * section, show_points(out_of)])
    for row, student in finals.rows:
        # Canvas would take any other row as a change, and erase a grade entered since.
        if student and place is not None and row[place].strip() in ("EX", "N/A"):
            finals.leave_out(student, f"Canvas says {row[place]}")
        elif student and (result := finals.result_for(student)):
            rows.append([*map(as_text, row[:width]), show_points(finals.grade(result, out_of))])
    export.text = csv_text(rows)
    return export


def _canvas_column(sheet: Sheet, first: int, result: Result, wanted: str | None) -> int | None:
    """Find the assignment's column, from `first` on. None means that `wanted` is a new one."""
    titles = {i: re.sub(r"\s*\(\d+\)$", "", h) for i, h in enumerate(sheet.header) if i >= first}
    titles = {i: title for i, title in titles.items() if not _IGNORED_BY_CANVAS.search(title)}
    may_be_new = not _IGNORED_BY_CANVAS.search(wanted or "")
    return assignment_column(sheet, titles, result, wanted, may_be_new)
