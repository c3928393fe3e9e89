"""A person's mark, and the version of the answer that it belongs to."""

import hashlib
import re
from typing import Protocol

from msgspec import Struct

from statgrade.results.model import Answer, Result, RubricLine
from statgrade.results.provenance import digest_of

Place = tuple[str, str]  # a `marked_as` and a `cell_id`


class StaffMark(Struct, omit_defaults=True):
    score: float | None = None
    extra: float = 0.0
    comment: str = ""
    reopened: bool = False  # nbgrader lists it as needing a mark, which entering one undoes
    rubric: list[RubricLine] = []
    doubt: str = ""  # why staff should look at it again, though it counts

    @property
    def is_scored(self) -> bool:
        return self.score is not None or bool(self.extra)


class AnswerVersion(Struct, omit_defaults=True):
    """Identifies one version of a student's answer."""

    work: str  # a digest of the submission
    content: str = ""  # a digest of a written answer or, for any other, of the notebook's code
    out_of: float | None = None

    def fits(self, now: "AnswerVersion") -> bool:
        """Whether a mark for this version also holds for `now`."""
        same = self.work == now.work or (bool(self.content) and self.content == now.content)
        return same and self.out_of in (None, now.out_of)


class Marks(Protocol):
    """What staff have entered: at statgrade's desk, or in an nbgrader course's gradebook."""

    def mark_for(self, result: Result, answer: Answer) -> tuple[StaffMark, StaffMark | None]:
        """Return the mark that counts, and any that is withheld because the answer changed."""

    def whole_mark(self, result: Result) -> tuple[StaffMark, float] | None:
        """A score for work that could not be graded, and what it is out of."""

    def penalty(self, result: Result) -> float:
        """The points that another tool took off for lateness."""


def version_of(result: Result, answer: Answer) -> AnswerVersion:
    if answer.text or answer.pasted:
        content = digest_of([answer.text, *answer.pasted])
    else:  # where no written answer was found, the marker may have looked anywhere
        content = "" if answer.is_manual else result.provenance.code
    return AnswerVersion(result.submission, content, answer.max)


def marked_as(result: Result) -> str:
    """The id under which this result's marks are stored. A group's members share one."""
    return gradebook_id(result.hand_in.lead or result.student)


def cell_id(name: str) -> str:
    """An answer's name, in a form that is safe in an address."""
    return name if re.fullmatch(r"[\w-]+", name) else gradebook_id(name).replace(".", "-")


def gradebook_id(student: str) -> str:
    """A student's id, in a form that is safe in a path and an address."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,60}", student):
        return student
    tag = hashlib.sha256(student.encode()).hexdigest()[:8]
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', student).strip('_')[:40]}.{tag}".lstrip(".")
