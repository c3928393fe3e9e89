"""The report's row for each student, and the order in which a TA should see them."""

from dataclasses import dataclass, field

from statgrade.collect.roster import Student
from statgrade.results.model import Result

STRUGGLING = 0.6  # below this share of the points


@dataclass
class StudentRow:
    student: str
    name: str
    section: str = ""
    file: str = ""  # of the feedback; empty if nothing was handed in
    score: float | None = None
    final: float | None = None
    share: float | None = None  # before lateness, and with written answers once all are marked
    lost: list[str] = field(default_factory=list)  # the answers that lost points, costliest first
    notes: list[str] = field(default_factory=list)

    @property
    def is_struggling(self) -> bool:
        return self.share is not None and self.share < STRUGGLING

    @property
    def urgency(self) -> tuple[int, float, str]:
        """The lowest scores, then no submission, then no score, then the rest from the lowest."""
        rank = 0 if self.is_struggling else 1 if not self.file else 2 if self.share is None else 3
        return rank, self.share or 0.0, self.name.casefold()


def row_of(result: Result, file: str) -> StudentRow:
    hand_in = result.hand_in
    row = StudentRow(result.student, hand_in.name or result.student, file=file)
    row.section, row.score, row.final = (
        hand_in.section or result.section,
        result.score,
        result.final,
    )
    if result.total is not None and result.total_max:
        row.share = result.total / result.total_max
    elif result.score is not None and result.max:
        row.share = result.score / result.max
    losses = {a.name: a.counted_max - a.score for a in result.answers if a.score is not None}
    row.lost = sorted((name for name in losses if losses[name] > 0), key=lambda n: -losses[n])
    is_held = any(answer.is_held for answer in result.answers) and not result.withheld
    days = "1 day" if result.days_late == 1 else f"{result.days_late} days"
    notes = {
        "struggling": row.is_struggling,
        "held" if is_held else "no score": result.score is None,
        "to mark": result.score is not None and result.total is None,
        f"{days} late": result.days_late,
        "worth a look": result.staff_flags,
    }
    row.notes = [note for note, applies in notes.items() if applies]
    return row


def missing_row(student: Student) -> StudentRow:
    name = student.name or student.id
    return StudentRow(student.id, name, student.section, notes=["no submission"])
