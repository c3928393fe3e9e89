"""A student's result, as it is stored in results/<student>.json."""

from typing import Literal

from msgspec import Struct, field

from statgrade.collect.submissions import HandIn
from statgrade.compare.marks import Chart, Verdict
from statgrade.inspection.holds import Hold

FORMAT = 1


class RubricLine(Struct, frozen=True):
    text: str
    points: float
    applied: bool


class Answer(Struct, omit_defaults=True):
    name: str
    score: float | None  # what counts; None until a person has marked a written answer
    max: float
    verdict: Verdict
    message: str
    auto_score: float | None  # before any override or waiver
    kind: str = ""
    mistake: str = ""  # the name of the known or generic mistake
    hint: str = ""
    found: str = ""  # equal for students who gave the same answer
    guessable: bool = False
    text: str = ""  # a written answer
    code: str = ""  # the student's own statements behind any other
    line: int = 0  # the line of `code` that is at fault, from 1; 0 if none was shown to be
    question: str = ""  # such as "Question 7", if the handout numbers it
    prompt: str = ""  # what was asked, in Markdown
    chart: Chart | None = None
    picture: bytes | None = None  # the student's plot, as a PNG
    pasted: list[str] = []  # the pictures in a written answer, as data: addresses
    hold: Hold | None = None  # why it is held; then it has no score until staff give one
    comment: str = ""  # in Markdown
    rubric: list[RubricLine] = []  # what the marker went by
    overridden: bool = False
    outdated: bool = False  # its score from staff was for an earlier answer, and is withheld
    waived: bool = False
    bonus: bool = False  # its `max` is no part of the result's

    @property
    def counted_max(self) -> float:
        """What it adds to the result's maximum."""
        return 0.0 if self.bonus else self.max

    @property
    def label(self) -> str:
        return f"{self.name} (bonus)" if self.bonus else self.name

    @property
    def title(self) -> str:
        return titled(self.question, self.name)

    @property
    def has_full_marks(self) -> bool:
        return self.score is not None and self.score >= self.max

    @property
    def is_manual(self) -> bool:
        return self.verdict == "manual"

    @property
    def is_held(self) -> bool:
        """Whether it is held, with neither a waiver nor a score from staff so far."""
        return self.verdict == "held" and self.score is None


class Provenance(Struct, omit_defaults=True):
    """What a result was computed from, besides the work itself. See provenance.py."""

    inputs: str = ""  # a digest of the grader, its handouts and its settings
    files: dict[str, str] = {}  # a digest of each supplied file
    software: dict[str, str] = {}  # the version of each module; a change is no reason to withhold
    timeout: float = 0.0
    groups: bool = False
    class_list: str = field(default="", name="members")  # a digest of the roster's ids
    roster_row: str = field(default="", name="row")  # a digest of the student's row and group
    doubt: str = ""  # why the work could not be taken as the student's
    copy: str = field(default="", name="kept")  # a digest of the copy in notebooks/
    code: str = ""  # a digest of the notebook's code
    earlier_work: list[str] = field(default_factory=list, name="replaced")  # as digests
    canvas_number: int = field(default=0, name="upload")  # of the attempt's first file
    roster_time: str = field(default="", name="listed")  # the time of submission that it gives
    roster_time_for: str = field(default="", name="listed_for")  # the work that came with it


class Result(Struct, kw_only=True):
    format: int = FORMAT
    activity: str
    student: str
    variant: str | None = None
    status: Literal["graded", "needs_attention"]
    score: float | None = None  # with `max`, over the autograded answers
    max: float = 0.0
    answers: list[Answer] = []
    title: str = ""
    file: str = ""
    cause: str = ""  # why it needs attention
    # For the student: lines that failed, and files that were passed over.
    student_notes: list[str] = field(default_factory=list, name="notes")
    # For staff: what running the notebook showed, such as numbers from another variant.
    grading_flags: list[str] = field(default_factory=list, name="findings")
    hand_in: HandIn = field(default_factory=HandIn)
    submission: str = ""  # a digest of the files
    grader: str = ""  # a digest of the grader; empty if the result is worth another try
    provenance: Provenance = field(default_factory=Provenance, name="basis")
    blank_cells: list[str] = []  # nbgrader's answer cells that were left as they came
    out_of: float | None = None  # Otter's points_possible, to which the score is scaled
    threshold: float | None = None  # Otter's score_threshold: all or nothing, from this share
    withheld: str = ""  # why the verdicts no longer stand
    # `Scorer.finalise` derives the rest.
    # All that staff should look at: the flags of the hand-in, of grading and of scoring.
    staff_flags: list[str] = field(default_factory=list, name="flags")
    total: float | None = None  # with the written answers, once all are marked
    total_max: float = 0.0
    days_late: int = 0
    penalty: float = 0.0
    final: float | None = None
    waiting: str = ""  # why there is no final score
    # If staff scored it as a whole: why it could not be graded, and their reason.
    ungraded: str = ""
    comment: str = ""

    @property
    def ids(self) -> list[str]:
        """The student's ids. `student` is a last resort, since it may be someone else's id."""
        return self.hand_in.ids or [self.student]

    @property
    def has_holds(self) -> bool:
        """Whether grading held any answer, even one that staff have scored since."""
        return any(answer.verdict == "held" for answer in self.answers)

    @property
    def was_run(self) -> bool:
        """Whether the work could be read and run, so that each answer has a verdict."""
        if self.ungraded:
            return False
        return self.status == "graded" or self.has_holds or bool(self.withheld)

    def brief(self) -> "Result":
        """Drop the pictures, text and code to save memory, and return this result."""
        for answer in self.answers:
            answer.picture, answer.chart, answer.text, answer.pasted = None, None, "", []
            answer.code = answer.prompt = ""
        return self

    @property
    def section(self) -> str:
        return (self.variant or "").split("-")[0]


def titled(question: str, name: str) -> str:
    """Such as "Question 7, ppv", since a question may have several answers."""
    return f"{question}, {name}" if question else name


def tidy(points: float) -> float:
    """Round away float noise, and turn -0.0 into 0.0."""
    return round(points, 4) + 0.0


def show_points(points: float | None) -> str:
    return "" if points is None else f"{points:.4f}".rstrip("0").rstrip(".")


def in_points(points: float) -> str:
    return "1 point" if points == 1 else f"{show_points(points)} points"
