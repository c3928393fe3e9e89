"""Fills in the sheet that a TA downloaded. A grade that is not final is left as the LMS had it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape

from statgrade.collect.layouts import parse_time
from statgrade.collect.roster import Directory, Student, students_in
from statgrade.collect.sheets import Sheet, heading
from statgrade.errors import StatgradeError
from statgrade.report.tables import as_text, csv_text
from statgrade.results.model import Result, show_points

_IGNORED_BY_CANVAS = re.compile(r"(Current|Final|Override) (Score|Grade|Points)")


@dataclass
class Export:
    text: str = ""
    filled: int = 0
    remarks: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


class _Finals:
    """Each row's result, where there is exactly one and it is final."""

    def __init__(self, sheet: Sheet, results: Iterable[Result], export: Export) -> None:
        self.rows, self.export = list(students_in(sheet)), export
        directory = Directory(student for _, student in self.rows if student)
        self.by_row: dict[str, list[Result]] = defaultdict(list)
        for result in results:
            ids = [result.hand_in.roster_id, *result.ids]
            found = directory.matching(ids, result.hand_in.name)
            if len(found) == 1:
                self.by_row[found[0].id].append(result)
                continue
            why = f"{len(found) or 'no'} rows of the sheet fit"
            if not found and (others := directory.by_id(ids)):
                ours = result.hand_in.name or ", ".join(result.ids)
                theirs = others[0].name or ", ".join(others[0].ids)
                why = f"the work is by {ours}, but the sheet has that id for {theirs}"
            export.left_out.append(f"{result.student}: {why}")

    def of(self, student: Student, timed: bool = False) -> Result | None:
        """With `timed`, the row's time of submission has to be the one that was graded."""
        results, who = self.by_row[student.id], f"{student.id} ({student.name})"
        results = [r for r in results if r.was_run and not r.withheld] or results
        if len(results) != 1:
            self.export.left_out.append(
                f"{who}: {len(results) or 'no'} submission{'s' * bool(results)}"
            )
        elif results[0].final is None:
            self.export.left_out.append(f"{who}: {results[0].waiting}")
        elif timed and _handed_in_again(student, results[0]):
            self.export.left_out.append(
                f"{who}: the worksheet's submission ({student.submitted}) is not the one that was "
                "graded. Grade a new download, with this worksheet as the --roster."
            )
        else:
            self.export.filled += 1
            return results[0]
        return None

    def grade(self, result: Result, out_of: float | None) -> float:
        assert result.final is not None
        if not out_of or not result.total_max or out_of == result.total_max:
            return result.final
        remark = f"Scaled from {result.total_max:g} points to the sheet's {out_of:g}."
        self.export.remarks += [remark] * (remark not in self.export.remarks)
        return round(result.final * out_of / result.total_max, 2)


def _handed_in_again(student: Student, result: Result) -> bool:
    listed, graded = parse_time(student.submitted), result.hand_in.time
    return bool(listed and graded and listed != graded)


def _number(text: str) -> float | None:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None


def _canvas_column(sheet: Sheet, first: int, names: list[str], wanted: str | None) -> int | None:
    titles = {i: re.sub(r"\s*\(\d+\)$", "", h) for i, h in enumerate(sheet.header) if i >= first}
    titles = {i: title for i, title in titles.items() if not _IGNORED_BY_CANVAS.search(title)}
    if wanted:
        found = [i for i, title in titles.items() if wanted.strip() in (title, sheet.header[i])]
    else:
        keys = [heading(name) for name in names if heading(name)]
        found = [i for i, title in titles.items() if heading(title) in keys] or [
            i
            for i, title in titles.items()
            if any(re.search(rf"{key}(?!\d)", heading(title)) for key in keys)  # hw1 is not HW 10
        ]
    if len(found) == 1:
        return found[0]
    if wanted and not found and not _IGNORED_BY_CANVAS.search(wanted):
        return None
    listed = ", ".join(f'"{sheet.header[i]}"' for i in found or titles) or "none"
    raise StatgradeError(
        f"which column of {sheet.path} is this assignment? Name it, or a new one, with --column. "
        f"Candidates: {listed}"
    )


def for_canvas(sheet: Sheet, results: list[Result], column: str | None) -> Export:
    """Only the student columns and this assignment's, so that the import changes nothing else."""
    section = sheet.column("section")
    if section is None or sheet.column("id") is None:
        raise StatgradeError(
            f"{sheet.path} is not Canvas's gradebook export: it lacks ID or Section"
        )
    export, width = Export(), section + 1
    place = _canvas_column(sheet, width, [results[0].title, results[0].activity], column)
    finals = _Finals(sheet, results, export)
    out_of: float | None = max(result.total_max for result in results)
    if place is None:
        export.remarks.append(f'Canvas will offer to make "{column}" a new assignment.')
    else:
        export.remarks.append(f'They are in the column "{sheet.header[place]}".')
        points = (row for row, student in finals.rows if heading(row[0]) == "pointspossible")
        out_of = next((_number(row[place]) for row in points), None)
    rows = [
        [*sheet.header[:width], as_text(column or "") if place is None else sheet.header[place]]
    ]
    rows += [["    Points Possible", *[""] * section, show_points(out_of)]] * bool(out_of)
    for row, student in finals.rows:
        # Canvas would take any other row as a change, and erase a grade entered since.
        if student and place is not None and row[place].strip() in ("EX", "N/A"):
            export.left_out.append(f"{student.id} ({student.name}): Canvas says {row[place]}")
        elif student and (result := finals.of(student)):
            rows.append([*map(as_text, row[:width]), show_points(finals.grade(result, out_of))])
    export.text = csv_text(rows)
    return export


def for_moodle(sheet: Sheet, results: list[Result]) -> Export:
    grade, comments = sheet.column("grade"), sheet.column("feedback comments")
    if grade is None or sheet.column("identifier") is None:
        raise StatgradeError(
            f"{sheet.path} is not Moodle's grading worksheet: it lacks Identifier or Grade"
        )
    export = Export()
    finals, rows = _Finals(sheet, results, export), [sheet.header]
    for row, student in finals.rows:
        # Moodle itself writes a lone dash for "never", and reads it back.
        rows.append([cell if cell == "-" else as_text(cell) for cell in row])
        if student and (result := finals.of(student, timed=True)):
            out_of = _number(sheet.cell(row, "maximum grade"))
            points = max(0.0, finals.grade(result, out_of))
            if out_of and points > out_of:
                export.remarks.append(
                    f"{student.id}: Moodle takes no more than {out_of:g}, so that is given."
                )
            rows[-1][grade] = show_points(min(points, out_of or points))
            if comments is not None and _OURS_OR_BLANK.match(row[comments]):
                rows[-1][comments] = _comment(result)
    export.text = csv_text(rows)
    return export


# Moodle strips the tags from a comment when the worksheet is downloaded again.
_OURS_OR_BLANK = re.compile(
    r"\s*(\Z|(<p>)?Points: -?[\d.]+ of [\d.]+(, less [\d.]+ for lateness)?\.(?!\d))"
)


def _comment(result: Result) -> str:
    late = f", less {show_points(result.penalty)} for lateness" * bool(result.penalty)
    lines = [
        f"{a.name} ({show_points(a.score)}/{a.max:g}): {a.message * (a.verdict != 'correct')} "
        f"{a.comment}"
        for a in result.answers
        if a.comment or (a.score or 0) < a.max
    ]
    items = "".join(f"<li>{escape(line.replace('`', '').strip())}</li>" for line in lines)
    total = f"{show_points(result.total)} of {result.total_max:g}{late}"
    return f"<p>Points: {total}.</p>" + f"<ul>{items}</ul>" * bool(items)
