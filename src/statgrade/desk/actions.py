"""The requests that change something. Each answers only once the change is on the disk."""

from typing import Any, TypeVar

import msgspec
from flask import Blueprint, abort, render_template, request

from statgrade.desk.context import desk, marker, question_at
from statgrade.desk.dealing import claim
from statgrade.desk.decisions import (
    Decision,
    RefusedError,
    RubricEdit,
    store_decision,
    store_rubric,
)
from statgrade.desk.history import describe_entry
from statgrade.desk.submissions import alias_of
from statgrade.results.change_log import AUTOMATIC, ConflictError

T = TypeVar("T")
routes = Blueprint("actions", __name__)


def _sent(kind: type[T]) -> T:
    try:
        return msgspec.json.decode(request.get_data(), type=kind)
    except msgspec.MsgspecError as error:
        abort(400, f"This cannot be read ({error}). Load the page again.")


def _saved(change: int | None, note: str = "") -> dict[str, Any]:
    assert change
    desk().update_grades_soon()
    (made,) = desk().submissions.marks.log.changes(before=change + 1, most=1)
    return {"change": change, "summary": made.summary, "note": note}


@routes.post("/mark")
def mark() -> dict[str, Any]:
    decision, submissions, note = _sent(Decision), desk().submissions, ""
    log = submissions.marks.log
    if not log.made_by(decision.request) and store_decision(submissions, marker().name, decision):
        note = "New work has been graded since you opened it. This mark is for the earlier answer."
    return _saved(log.made_by(decision.request), note)


@routes.post("/rubric")
def rubric() -> dict[str, Any]:
    edit, log = _sent(RubricEdit), desk().submissions.marks.log
    question_at(edit.question)
    if not log.made_by(edit.request):
        store_rubric(desk().submissions, marker().name, edit, desk().rubric_text(edit.question))
    stored, out_of = desk().submissions.marks.rubric(edit.question), question_at(edit.question).max
    most = stored.score([item.id for item in stored.items if item.points > 0], out_of)
    note = f"Saved, but the items give at most {most:g} of {out_of:g} points."
    return _saved(log.made_by(edit.request), note if stored.items and most < out_of else "")


@routes.post("/undo/<int:change>")
def undo(change: int) -> dict[str, Any]:
    log = desk().submissions.marks.log
    found = log.changes(before=min(change, log.latest) + 1, most=1)
    if not found or found[0].id != change or found[0].who == AUTOMATIC:
        raise RefusedError("This cannot be undone.")
    try:
        return _saved(log.undo(marker().name, found[0]))
    except ConflictError as error:
        who = log[error.keys[0]].who
        raise RefusedError(f"{who} has changed this since. Undo that change first.") from None


@routes.post("/claim/<question>/<alias>")
def renew(question: str, alias: str) -> dict[str, Any]:
    return {"claimed": bool(claim(desk().submissions.marks.log, marker(), question, [alias]))}


@routes.errorhandler(RefusedError)
def refused(error: RefusedError) -> tuple[dict[str, Any], int]:
    return {"error": str(error)}, 422


@routes.errorhandler(ConflictError)
def conflict(error: ConflictError) -> tuple[dict[str, Any], int]:
    """Shows what the others stored, with the revisions that it takes to replace it."""
    submissions = desk().submissions
    entries = {key: submissions.marks.log[key] for key in error.keys}
    theirs = [(e, describe_entry(submissions, key, e.value)) for key, e in entries.items()]
    revisions = {alias_of(key.split("/")[1]): entry.revision for key, entry in entries.items()}
    return {
        "conflict": render_template("conflict.html", theirs=theirs),
        "revisions": revisions,
    }, 409
