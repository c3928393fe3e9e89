"""Statistics on a class's results, by student and by question."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from statgrade.collect.roster import Student
from statgrade.inspection.holds import Hold
from statgrade.report.class_list import StudentRow, missing_row, row_of
from statgrade.report.copy_check import Comparison
from statgrade.results.model import Result, titled
from statgrade.results.scoring import hold_of

_BINS = 12
_NAMED = 12  # students kept as examples of a group


@dataclass
class QuestionStatistics:
    name: str
    points: float
    bonus: bool = False
    number: str = ""  # such as "Question 7"
    shares: list[float] = field(default_factory=list)
    rests: list[float] = field(default_factory=list)  # each student's score on the other questions
    verdicts: Counter[str] = field(default_factory=Counter)

    @property
    def mean(self) -> float | None:
        return statistics.fmean(self.shares) if self.shares else None

    @property
    def discrimination(self) -> float | None:
        """The correlation of this score with the rest: do the stronger students get it?"""
        if len(self.shares) < 3 or len(set(self.shares)) < 2 or len(set(self.rests)) < 2:
            return None
        return statistics.correlation(self.shares, self.rests)


@dataclass
class MistakeGroup:
    """Students who gave one kind of wrong answer."""

    question: str
    label: str
    message: str
    number: str = ""  # such as "Question 7"
    size: int = 0
    examples: list[tuple[str, str]] = field(default_factory=list)  # (student, feedback file)

    @property
    def line(self) -> str:
        """With the hint, which says more than the mistake's name."""
        return f"{titled(self.number, self.question)}: {self.message or self.label}"


@dataclass
class StudentLine:
    """A line of the report about one student, with a link to their feedback."""

    student: str
    name: str
    file: str
    text: str


@dataclass
class HoldGroup:
    """Answers that are held for one cause."""

    hold: Hold
    remedy: str
    answers: int = 0
    students: dict[str, str] = field(default_factory=dict)  # each one's feedback file

    @property
    def line(self) -> str:
        noun = "answer" if self.answers == 1 else "answers"
        return f"{self.answers} {noun} {self.hold.reason(self.answers)}: {self.remedy}"


class Analysis:
    """Takes results one at a time and keeps only numbers and names, so a class of any size fits."""

    def __init__(self, roster: Iterable[Student] = (), files: str = "") -> None:
        """`files` says where staff put the copies that notebooks may read."""
        self._files = files
        self._held: dict[Hold, HoldGroup] = {}
        self.title = ""
        self.max = 0.0
        self.results = self.unmarked = self.late = 0
        self.scores: list[float] = []
        self.sections: dict[str, list[float]] = defaultdict(list)
        self.questions: dict[str, QuestionStatistics] = {}
        self.names: set[str] = set()  # of all answers, also in results that have no score
        self.attention: list[StudentLine] = []
        self.flagged: list[StudentLine] = []
        self.rows: dict[str, StudentRow] = {}
        self.copies = Comparison()
        self._absent = {student.id: student for student in roster}
        self._groups: dict[tuple[str, ...], MistakeGroup] = {}

    def add(self, result: Result, file: str) -> None:
        self.results += 1
        self.rows[result.student] = row_of(result, file)
        self.title = result.title or result.activity
        self._absent.pop(result.hand_in.roster_id, None)
        self.flagged += [
            StudentLine(result.student, result.hand_in.name, file, flag)
            for flag in result.staff_flags
        ]
        answers = [] if result.withheld else result.answers
        for hold in (hold_of(answer) for answer in answers if answer.is_held):
            held = self._held.setdefault(hold, HoldGroup(hold, hold.remedy(self._files)))
            held.answers += 1
            held.students[result.student] = file
        self.names.update(answer.name for answer in result.answers)
        if result.score is None:
            self.attention.append(
                StudentLine(result.student, result.hand_in.name, file, result.cause)
            )
            return
        if result.ungraded:  # staff scored it as a whole, so it says nothing of the questions
            return
        self.max = result.max
        self.scores.append(result.score)
        self.sections[result.section].append(result.score)
        self.unmarked += result.total is None
        self.late += result.days_late > 0
        for answer in result.answers:
            question = self.questions.setdefault(
                answer.name,
                QuestionStatistics(answer.name, answer.max, answer.bonus, answer.question),
            )
            question.verdicts[answer.verdict] += 1
            if answer.score is not None and answer.max:
                question.shares.append(answer.score / answer.max)
                rest = result.score if answer.is_manual else result.score - answer.score
                question.rests.append(round(rest, 4))
            if answer.mistake:
                label = answer.mistake.replace("_", " ")
                key, shown = ("named", answer.name, answer.mistake), (label, answer.hint)
            elif answer.verdict == "wrong" and answer.found:
                key, shown = ("unnamed", answer.name, answer.found), ("", answer.message)
            else:
                continue
            group = self._groups.setdefault(key, MistakeGroup(answer.name, *shown, answer.question))
            group.size += 1
            if group.size <= _NAMED:
                group.examples.append((result.student, file))

    @property
    def missing(self) -> list[Student]:
        return list(self._absent.values())

    @property
    def students(self) -> list[StudentRow]:
        rows = [*self.rows.values(), *map(missing_row, self.missing)]
        return sorted(rows, key=lambda row: row.urgency)

    @property
    def flagged_as_copies(self) -> dict[str, int]:
        """The number of each flagged student's set, from 1."""
        sets = enumerate(self.copies.sets, 1)
        return {student: number for number, found in sets for student in found.students}

    @property
    def held(self) -> list[HoldGroup]:
        return sorted(self._held.values(), key=lambda held: (-held.answers, held.hold))

    def _largest(self, kind: str, least: int) -> list[MistakeGroup]:
        groups = (g for key, g in self._groups.items() if key[0] == kind and g.size >= least)
        return sorted(groups, key=lambda group: -group.size)

    @property
    def mistakes(self) -> list[MistakeGroup]:
        return self._largest("named", 1)

    @property
    def alike(self) -> list[MistakeGroup]:
        """Identical wrong answers that match no known mistake. The grader may be at fault."""
        return self._largest("unnamed", 2)

    @property
    def histogram(self) -> list[tuple[float, float, int]]:
        """(from, to, students), in bins of a whole number of points with an edge at full marks."""
        width = max(1, -(-self.max // _BINS))
        counts = Counter(int((self.max - score) // width) for score in self.scores)
        places = range(int(self.max // width), min([0, *counts]) - 1, -1)
        return [
            (max(0, self.max - (i + 1) * width), self.max - i * width, counts[i]) for i in places
        ]

    def spread(self, scores: list[float]) -> dict[str, float]:
        ordered = sorted(scores)
        quartiles = (
            statistics.quantiles(ordered, method="inclusive") if len(scores) > 1 else ordered * 3
        )
        error = statistics.stdev(scores) / len(scores) ** 0.5 if len(scores) > 1 else 0.0
        names = ("low", "q1", "median", "q3", "high", "mean", "error")
        values = (ordered[0], *quartiles, ordered[-1], statistics.fmean(scores), error)
        return dict(zip(names, values, strict=True))
