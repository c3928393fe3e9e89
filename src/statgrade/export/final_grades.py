"""Matches results to the rows of a sheet from an LMS. Each LMS's module builds on this."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from statgrade.collect.layouts import parse_time
from statgrade.collect.names import name_key
from statgrade.collect.roster import Directory, Student, students_in
from statgrade.collect.sheets import Sheet
from statgrade.results.model import Result


@dataclass
class Export:
    """A CSV file to import, with whose grades are in it and what to tell the TA."""

    text: str = ""
    graded: list[tuple[Student, Result]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    @property
    def filled(self) -> int:
        return len(self.graded)


class FinalGrades:
    """Finds the final result for each row of a sheet, and notes in `export` why any has none."""

    def __init__(self, sheet: Sheet, results: Iterable[Result], export: Export) -> None:
        self.rows, self.export = list(students_in(sheet)), export
        directory = Directory(student for _, student in self.rows if student)
        self._named: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        for student in directory.students:
            self._named[student.id].add(name_key(student.name))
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
        if export.left_out and not self.by_row:
            export.remarks.append(f"No result fits. Grade again with --roster {sheet.path}.")

    def leave_out(self, student: Student, why: str) -> None:
        self.export.left_out.append(f"{who(student)}: {why}")

    def result_for(self, student: Student, timed: bool = False) -> Result | None:
        """Return the student's result, if there is exactly one and it has a final score.

        With `timed`, the row's time of submission also has to be the one that was graded.
        """
        results = standing(self.by_row[student.id])
        if len(self._named[student.id]) > 1:
            self.leave_out(student, "another row has the same id")
        elif len(results) != 1:
            self.leave_out(student, f"{len(results)} submissions" if results else "no submission")
        elif results[0].final is None:
            self.leave_out(student, results[0].waiting)
        elif timed and _handed_in_again(student, results[0]):
            self.leave_out(
                student,
                f"the worksheet's submission ({student.submitted}) is not the one that was "
                "graded. Grade a new download, with this worksheet as the --roster.",
            )
        else:
            self.export.graded.append((student, results[0]))
            return results[0]
        return None

    def grade(self, result: Result, out_of: float | None) -> float:
        """The final score, scaled to the points that the sheet gives the assignment."""
        assert result.final is not None
        ours = result.total_max
        if not ours or out_of == ours:
            return result.final
        remark = (
            f"Scaled from {ours:g} points to the sheet's {out_of:g}."
            if out_of
            else f"The sheet does not say what this is worth, so these grades are out of {ours:g}. "
            "If the LMS has another maximum, export again with its download, unedited."
        )
        if remark not in self.export.remarks:
            self.export.remarks.append(remark)
        return round(result.final * out_of / ours, 2) if out_of else result.final


def _handed_in_again(student: Student, result: Result) -> bool:
    listed, graded = parse_time(student.submitted), result.hand_in.time
    return bool(listed and graded and listed != graded)


def standing(results: list[Result]) -> list[Result]:
    """One student's results, less those that are withheld or unreadable if another is neither."""
    return [r for r in results if r.final is not None or (r.was_run and not r.withheld)] or results


def who(student: Student) -> str:
    return f"{student.id} ({student.name})" if student.name else student.id
