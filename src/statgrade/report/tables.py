"""Results as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence

from statgrade.collect.roster import Student
from statgrade.results.model import Result, show_points

_BEFORE = ["student", "variant", "status", "score", "max"]
_AFTER = ["total", "total_max", "days_late", "penalty", "final", "name", "note"]


def as_text(cell: str) -> str:
    """Escape a cell, so that a spreadsheet does not run a student's text as a formula."""
    return f"'{cell}" if cell.lstrip()[:1] in set("=+-@") or cell[:1] in set("\t\r") else cell


def csv_text(rows: Iterable[Sequence[str]], quote_all: bool = False) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL).writerows(rows)
    return text.getvalue()


class GradesTable:
    """One row per student, one column per answer. A score that does not exist is left empty."""

    def __init__(self) -> None:
        self._answers: dict[str, int] = {}
        self._rows: list[tuple[list[str], dict[int, float | None], list[str]]] = []

    def add(self, result: Result) -> None:
        places = self._answers
        scores = {places.setdefault(a.name, len(places)): a.score for a in result.answers}
        before = [as_text(result.student), result.variant or "", result.status]
        before += map(show_points, (result.score, result.max))
        numbers = (
            result.total,
            result.total_max if result.answers or result.total is not None else None,
            result.days_late,
            result.penalty,
            result.final,
        )
        note = " ".join(filter(None, [result.cause, *result.staff_flags])).replace("`", "")
        after = [*map(show_points, numbers), as_text(result.hand_in.name), as_text(note)]
        self._rows.append((before, scores, after))

    def add_missing(self, student: Student) -> None:
        after = [*[""] * 5, as_text(student.name), "On the roster, with no submission."]
        self._rows.append(([as_text(student.id), "", "missing", "", ""], {}, after))

    def text(self) -> str:
        names = [f"{n} (answer)" if n in _BEFORE + _AFTER else as_text(n) for n in self._answers]
        places = self._answers.values()
        body = (
            [*b, *(show_points(scores.get(i)) for i in places), *a] for b, scores, a in self._rows
        )
        return csv_text([[*_BEFORE, *names, *_AFTER], *body])
