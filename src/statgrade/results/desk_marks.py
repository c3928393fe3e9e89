"""The marks in marking/marks.db, each tied to the version of the answer that the marker saw.

    1. A TA gives Ann's written answer 2 points.
    2. Ann hands in again with that text unchanged. The 2 still counts.
    3. Ann hands in a different text. The 2 is withheld, and the answer is to be marked again.
    4. Ann goes back to her first text. The 2 counts again.

An override of an autograded answer lasts as long as the notebook's code is unchanged. The keys are:

    mark/<student>/<answer>     a `Given` for each version of the answer that was marked
    alike/<answer>/<digest>     a `Given` for anyone who hands in just this answer later
    rubric/<answer>             a `Rubric`
"""

import re
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from statgrade.results.change_log import ChangeLog
from statgrade.results.folder import ResultsFolder
from statgrade.results.marks import AnswerVersion, StaffMark, cell_id, marked_as, version_of
from statgrade.results.model import Answer, Result, show_points
from statgrade.results.provenance import digest_of
from statgrade.results.rubrics import Rubric

T = TypeVar("T")
WHOLE = "whole-submission"  # in place of an answer's name, which has no dash


class Given(Struct, omit_defaults=True):
    """What a marker entered. With neither a score nor items, the autograder's score stands."""

    version: AnswerVersion
    score: float | None = None  # typed, in place of the items' sum
    items: list[int] | None = None  # of the rubric; an empty list says that none applies
    extra: float = 0.0  # from marks that were made in formgrader
    comment: str = ""
    auto: float | None = None  # what the autograder gave at the time


def mark_key(result: Result, name: str) -> str:
    return f"mark/{marked_as(result)}/{cell_id(name)}"


def rubric_key(name: str) -> str:
    return f"rubric/{cell_id(name)}"


def alike_key(result: Result, answer: Answer) -> str:
    """Equal for answers that no marker could tell apart. Empty if too little is known of it."""
    if not (answer.text or answer.pasted or answer.code):
        return ""
    # A number that is right for one variant's data is wrong for another's.
    is_general = answer.kind == "function" or not (answer.code or re.search(r"\d", answer.text))
    variant = "" if is_general and not answer.pasted else result.variant or ""
    code = "\n".join(line.rstrip() for line in answer.code.split("\n") if line.strip())
    parts = [variant, " ".join(answer.text.split()), *answer.pasted, code, answer.found]
    return f"alike/{cell_id(answer.name)}/{digest_of([*parts, f'{answer.max:g}'])}"


def encoded(value: Any) -> str:
    return msgspec.json.encode(value).decode()


@dataclass
class DeskMarks:
    log: ChangeLog

    def _read(self, key: str, kind: type[T]) -> T | None:
        value = self.log[key].value
        return None if value is None else msgspec.json.decode(value, type=kind)

    def all_given(self, key: str) -> list[Given]:
        return self._read(key, list[Given]) or []

    def rubric(self, name: str) -> Rubric:
        return self._read(rubric_key(name), Rubric) or Rubric([])

    def given_for(self, result: Result, answer: Answer) -> tuple[Given | None, Given | None]:
        """What was entered for the answer as it is now or, failing that, for an earlier one."""
        if not self.log.entries:
            return None, None
        all_given = self.all_given(mark_key(result, answer.name))
        now = version_of(result, answer) if all_given else None
        if fitting := [given for given in all_given if now and given.version.fits(now)]:
            return fitting[-1], None
        earlier = all_given[-1] if all_given else None
        if answer.auto_score is None or answer.auto_score < answer.max:
            alike = self._read(alike_key(result, answer), Given)
            if alike and (not earlier or _decision(earlier) == _decision(alike)):
                return alike, None
        return None, earlier

    def mark_for(self, result: Result, answer: Answer) -> tuple[StaffMark, StaffMark | None]:
        given, earlier = self.given_for(result, answer)
        withheld = earlier and self.as_mark(earlier, answer.name)
        mark = self.as_mark(given, answer.name) if given else StaffMark()
        auto = answer.auto_score or 0
        if given and auto != given.auto and mark.score is not None and auto > mark.score:
            mark.doubt = f"The autograder gives {show_points(auto)} now, which is more."
        return mark, withheld if withheld and (withheld.is_scored or withheld.comment) else None

    def as_mark(self, given: Given, name: str) -> StaffMark:
        mark = StaffMark(given.score, given.extra, given.comment)
        if given.items is not None:
            rubric = self.rubric(name)
            mark.rubric = rubric.lines(given.items)
            if mark.score is None:
                mark.score = rubric.score(given.items, given.version.out_of or 0)
        return mark

    def whole_given(self, result: Result) -> Given | None:
        all_given = self.all_given(mark_key(result, WHOLE)) if self.log.entries else []
        return next((g for g in reversed(all_given) if g.version.work == result.submission), None)

    def whole_mark(self, result: Result) -> tuple[StaffMark, float] | None:
        given = self.whole_given(result)
        if given is None or given.score is None:
            return None
        return self.as_mark(given, WHOLE), given.version.out_of or 0

    def penalty(self, result: Result) -> float:
        return 0.0


def desk_marks(folder: ResultsFolder) -> DeskMarks:
    log = ChangeLog(folder.marks_path)
    log.catch_up()
    return DeskMarks(log)


def _decision(given: Given) -> tuple[Any, ...]:
    return given.score, given.items, given.extra
