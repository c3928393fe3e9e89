"""Checks what a marker has entered, and stores it as one change."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from statgrade.desk.submissions import Submissions, Work
from statgrade.errors import StatgradeError
from statgrade.results.change_log import AUTOMATIC
from statgrade.results.desk_marks import WHOLE, Given, alike_key, encoded, mark_key, rubric_key
from statgrade.results.marks import AnswerVersion, version_of
from statgrade.results.model import Answer, show_points
from statgrade.results.rubrics import Rubric, RubricItem, rubric_from

MAX_COMMENT, MAX_ITEMS = 10_000, 30
# With three digits after it, a comma may be one between thousands.
_NUMBER = re.compile(r"[+-]?(\d{1,6}\.?|\d{0,6}\.\d{1,4}|\d{0,6},\d{1,2})", re.ASCII)


class RefusedError(StatgradeError):
    """What was entered cannot be stored as it is."""


class Seen(Struct):
    """One answer, as the marker's page showed it."""

    alias: str
    version: AnswerVersion
    revision: int  # of its mark


class Decision(Struct):
    request: Annotated[str, Meta(min_length=8, max_length=64)]  # the same if it is sent again
    question: str
    seen: list[Seen]
    action: Literal["save", "accept", "remove"] = "save"
    score: str = ""
    items: list[int] | None = None
    comment: str = ""
    for_group: bool = False


class TypedItem(Struct):
    id: int  # 0 for a new one
    points: str
    text: str


class RubricEdit(Struct):
    request: Annotated[str, Meta(min_length=8, max_length=64)]
    question: str
    revision: int
    items: list[TypedItem]
    from_full: bool = False


def read_points(text: str, low: float, high: float) -> float:
    typed = text.strip().replace("−", "-")
    if not _NUMBER.fullmatch(typed):
        raise RefusedError(f"“{text.strip()[:30]}” is unclear. Type a number, such as 1 or 0.5.")
    points = float(typed.replace(",", ".")) + 0.0
    if not low <= points <= high:
        raise RefusedError(f"{typed} is out of range. Type a number from {low:g} to {high:g}.")
    return points


def version_shown(submissions: Submissions, work: Work, question: str) -> AnswerVersion:
    if question != WHOLE:
        return version_of(work.result, work.answers[question])
    # A result of version 0.1.0 that could not be graded does not say what all answers are worth.
    totals = (result.total_max for result in submissions.results() if result.was_run)
    out_of = work.result.total_max or max(totals, default=work.result.max)
    return AnswerVersion(work.result.submission, out_of=out_of)


def store_decision(submissions: Submissions, who: str, decision: Decision) -> list[Work]:
    """Returns the submissions whose answer has changed since the marker's page showed it."""
    marks, question = submissions.marks, decision.question
    values: dict[str, str | None] = {}
    revisions, outdated, given = {}, [], None
    if len(decision.comment) > MAX_COMMENT:
        raise RefusedError(f"A comment may have {MAX_COMMENT:,} characters at the most.")
    for seen in decision.seen:
        if (work := submissions.works.get(seen.alias)) is None:
            raise RefusedError("This submission is no longer in the folder.")
        answer, key = work.answers.get(question), mark_key(work.result, question)
        is_there = work.is_ungraded if question == WHOLE else answer is not None
        is_current = is_there and seen.version.fits(version_shown(submissions, work, question))
        all_given = marks.all_given(key)
        given = _given(submissions, decision, seen.version, answer if is_current else None)
        if decision.action == "save":  # extra credit cannot be entered here, so it is kept
            given.extra = sum(g.extra for g in all_given[-1:] if g.version.fits(seen.version))
        values[key] = encoded([*(g for g in all_given if not g.version.fits(seen.version)), given])
        revisions[key] = seen.revision
        if not is_current:
            outdated.append(work)
        elif decision.for_group and answer and (alike := alike_key(work.result, answer)):
            values[alike] = (
                None if decision.action == "remove" else encoded(replace(given, extra=0))
            )
    if given is None:
        raise RefusedError("Tick at least one answer.")
    # A rule for all answers like these would also reach any that the marker has left out.
    for work in submissions.with_answer(question) if decision.for_group else ():
        if mark_key(work.result, question) not in values and decision.action != "remove":
            values.pop(alike_key(work.result, work.answers[question]), None)
    summary = _summary(submissions, question, given)
    marks.log.write(who, summary, values, revisions, decision.request)
    return outdated


def _given(
    submissions: Submissions, decision: Decision, version: AnswerVersion, answer: Answer | None
) -> Given:
    given, out_of = Given(version, auto=answer.auto_score if answer else None), version.out_of or 0
    if decision.action == "remove":
        return given
    given.comment = decision.comment.strip()
    if decision.action == "accept":
        given.score, given.comment = out_of, given.comment or "Staff accept this answer."
        return given
    if decision.score.strip():
        given.score = read_points(decision.score, 0, out_of)
    if decision.items is not None:
        known = {item.id for item in submissions.marks.rubric(decision.question).items}
        if not known.issuperset(decision.items):
            raise RefusedError("An item has been deleted from the rubric. Load the page again.")
        given.items = sorted(set(decision.items))
    is_scored = given.score is not None or given.items is not None
    is_override = decision.question == WHOLE or (
        given.auto is not None and given.score != given.auto
    )
    if is_override and is_scored and not given.comment:
        raise RefusedError("Give a reason for this score. The student will read it.")
    if not (is_scored or given.comment):
        raise RefusedError("Nothing is entered. Give a score first.")
    return given


def _summary(submissions: Submissions, question: str, given: Given) -> str:
    score = submissions.marks.as_mark(given, question).score
    name = submissions.questions[question].name if question in submissions.questions else question
    name = "The whole submission" if question == WHOLE else name
    if score is None:
        return f"{name}: {'a comment, with no score' if given.comment else 'mark removed'}"
    return f"{name}: {show_points(score)} of {given.version.out_of:g}"


def store_rubric(submissions: Submissions, who: str, edit: RubricEdit, source: str) -> None:
    """`source` is the author's text as it is now."""
    old, answer = submissions.marks.rubric(edit.question), submissions.questions[edit.question]
    known, items, last = {item.id for item in old.items}, [], old.last_id
    for typed in (typed for typed in edit.items if typed.text.strip() or typed.points.strip()):
        if not 0 < len(typed.text.strip()) <= 1000:
            raise RefusedError("Each item needs a text, of 1,000 characters at the most.")
        points = read_points(typed.points, -answer.max, answer.max)
        number = typed.id if typed.id in known else (last := last + 1)
        known.discard(number)
        items.append(RubricItem(number, points, typed.text.strip()))
    if len(items) > MAX_ITEMS:
        raise RefusedError(f"A rubric may have {MAX_ITEMS} items at the most.")
    key, rubric = rubric_key(edit.question), Rubric(items, edit.from_full, last, source, True)
    summary = f"{answer.name}: rubric changed"
    submissions.marks.log.write(
        who, summary, {key: encoded(rubric)}, {key: edit.revision}, edit.request
    )


def start_rubric(submissions: Submissions, question: str, source: str) -> None:
    """Make the items from the author's text. They follow that text until staff use or edit them."""
    marks, key, answer = submissions.marks, rubric_key(question), submissions.questions[question]
    old, new = marks.rubric(question), rubric_from(source, answer.max)
    shape = [[(item.points, item.text) for item in rubric.items] for rubric in (old, new)]
    if marks.log[key].value and (old.edited or shape[0] == shape[1]):
        return
    marked = (k for k in marks.log.entries if k.startswith("mark/") and k.endswith(f"/{question}"))
    used = (given for k in marked for given in marks.all_given(k) if given.items is not None)
    if not any(given.version.out_of == answer.max for given in used):
        new.items = [replace(item, id=item.id + old.last_id) for item in new.items]
        new.last_id += old.last_id
        summary, seen = f"{answer.name}: rubric read from the grader", marks.log[key].revision
        marks.log.write(AUTOMATIC, summary, {key: encoded(new)}, {key: seen})
