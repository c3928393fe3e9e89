"""Fills in Moodle's grading worksheet, with a grade and a comment for each student."""

import re
from html import escape

from statgrade.collect.sheets import Sheet
from statgrade.errors import StatgradeError
from statgrade.export.columns import read_points
from statgrade.export.final_grades import Export, FinalGrades
from statgrade.report.tables import as_text, csv_text
from statgrade.results.model import Result, show_points

# Moodle strips the tags from a comment when the worksheet is downloaded again.
_OURS_OR_BLANK = re.compile(
    r"\s*(\Z|(<p>)?Points: -?[\d.]+ of [\d.]+(, less [\d.]+ for lateness)?\.(?!\d))"
)


def for_moodle(sheet: Sheet, results: list[Result]) -> Export:
    grade, comments = sheet.column("grade"), sheet.column("feedback comments")
    if grade is None or sheet.column("identifier") is None:
        raise StatgradeError(
            f"{sheet.path} is not Moodle's grading worksheet: it lacks Identifier or Grade"
        )
    export = Export()
    finals, rows = FinalGrades(sheet, results, export), [sheet.header]
    for row, student in finals.rows:
        # Moodle itself writes a lone dash for "never", and reads it back.
        rows.append([cell if cell == "-" else as_text(cell) for cell in row])
        if student and (result := finals.result_for(student, timed=True)):
            out_of = read_points(sheet, sheet.cell(row, "maximum grade"))
            points = max(0.0, finals.grade(result, out_of))
            if out_of and points > out_of:
                export.remarks.append(
                    f"{student.id}: Moodle takes no more than {out_of:g}, so that is given."
                )
            rows[-1][grade] = show_points(min(points, out_of or points))
            if comments is not None and _OURS_OR_BLANK.match(row[comments]):
                rows[-1][comments] = _comment(result)
    if untimed := sum(bool(s.submitted and not r.hand_in.time) for s, r in export.graded):
        export.remarks.append(
            f"No time is stored for {untimed} of them, so a later attempt would go unnoticed. "
            "To check, grade a new download with this worksheet as the --roster."
        )
    export.text = csv_text(rows)
    return export


def _comment(result: Result) -> str:
    """The total, then a list of the answers that explain it or have a comment, as HTML."""
    total = f"{show_points(result.total)} of {result.total_max:g}"
    if result.penalty:
        total += f", less {show_points(result.penalty)} for lateness"
    items = ""
    for answer in result.answers:
        if answer.comment or answer.bonus or (answer.score or 0) < answer.max:
            message = "" if answer.verdict == "correct" else answer.message
            points = f"{show_points(answer.score)}/{answer.max:g}{' bonus' if answer.bonus else ''}"
            if answer.overridden and answer.auto_score not in (None, answer.score):
                message += f" Staff changed the autograder's {show_points(answer.auto_score)}."
            line = f"{answer.title} ({points}): {message.strip()} {answer.comment}"
            items += f"<li>{escape(line.replace('`', '').strip())}</li>"
    summary = f"<p>Points: {total}.</p>"
    return f"{summary}<ul>{items}</ul>" if items else summary
