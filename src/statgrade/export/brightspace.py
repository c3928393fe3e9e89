"""Fills in Brightspace's grade export, for Brightspace to import again."""

import re

from statgrade.collect.sheets import Sheet
from statgrade.errors import StatgradeError
from statgrade.export.columns import assignment_column, decimal_mark, read_points, write_points
from statgrade.export.final_grades import Export, FinalGrades
from statgrade.report.tables import as_text, csv_text
from statgrade.results.model import Result, show_points

# As in `HW 1 Points Grade <Numeric MaxPoints:10 Weight:5>`. A hand-made file stops at `Grade`.
_COLUMN = re.compile(
    r"(.+?)\s+Points Grade(?:\s*<Numeric\s+MaxPoints:\s*([\d.,]+).*>)?", re.IGNORECASE
)
_END = "End-of-Line Indicator"


def for_brightspace(sheet: Sheet, results: list[Result], column: str | None) -> Export:
    """Write only the ids and this assignment's column. Brightspace imports no names."""
    keys = [i for i in map(sheet.column, ("org defined id", "username")) if i is not None]
    if not keys or sheet.column(_END) is None:
        raise StatgradeError(
            f"{sheet.path} is not Brightspace's grade export: it needs OrgDefinedId or Username, "
            f"and {_END}"
        )
    parts = {i: match for i, name in enumerate(sheet.header) if (match := _COLUMN.fullmatch(name))}
    titles = {place: match[1] for place, match in parts.items()}
    place, export = assignment_column(sheet, titles, results[0], column), Export()
    out_of: float | None = max(result.total_max for result in results)
    if place is None:
        title = as_text(f"{column} Points Grade")
        export.remarks.append(
            f'Brightspace will offer to make "{column}" a new grade item. Make it Numeric, with '
            f"{show_points(out_of)} points."
        )
    else:
        title, out_of = sheet.header[place], read_points(sheet, parts[place][2] or "")
        export.remarks.append(f'They are in the column "{title}".')
    finals, mark = FinalGrades(sheet, results, export), decimal_mark(sheet, titles)
    rows = [[*(sheet.header[i] for i in keys), title, _END]]
    for row, student in finals.rows:
        if student and place is not None and row[place].strip().casefold() == "exempt":
            finals.leave_out(student, f"Brightspace says {row[place]}")
        elif student and (result := finals.result_for(student)):
            points = finals.grade(result, out_of)
            if out_of and points > out_of:
                export.remarks.append(
                    f"{student.id}: Brightspace caps it at {out_of:g}, unless Can Exceed is on."
                )
            rows.append([*(as_text(row[i].strip()) for i in keys), write_points(points, mark), "#"])
    export.text = csv_text(rows)
    return export
