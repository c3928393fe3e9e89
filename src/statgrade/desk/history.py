"""Puts the stored changes into words."""

from dataclasses import dataclass

import msgspec

from statgrade.desk.submissions import Submissions, Work, alias_of
from statgrade.results.change_log import AUTOMATIC, Change
from statgrade.results.desk_marks import Given
from statgrade.results.model import show_points
from statgrade.results.rubrics import Rubric


@dataclass
class Described:
    work: Work | None
    question: str
    text: str


@dataclass
class HistoryLine:
    change: Change
    parts: list[Described]
    can_undo: bool


def describe_entry(submissions: Submissions, key: str, value: str | None) -> Described:
    kind, *owner, question = key.split("/")
    if kind == "rubric":
        items = msgspec.json.decode(value, type=Rubric).items if value else []
        return Described(None, question, "; ".join(f"{i.points:+g} {i.text}" for i in items))
    work, text = submissions.works.get(alias_of(owner[0])), "no mark"
    for given in msgspec.json.decode(value, type=list[Given])[-1:] if value else []:
        mark = submissions.marks.as_mark(given, question)
        out_of = f" of {given.version.out_of:g}" if given.version.out_of is not None else ""
        score = "no score" if mark.score is None else show_points(mark.score) + out_of
        applied = "; ".join(line.text for line in mark.rubric if line.applied)
        parts = [score, applied and f"({applied})", mark.comment and f"“{mark.comment}”"]
        text = " ".join(filter(None, parts))
    return Described(work, question, text)


def history(submissions: Submissions, keys: str = "*", before: int = 2**62) -> list[HistoryLine]:
    log, lines = submissions.marks.log, []
    for change in log.changes(keys, before):
        own = (k for k in change.values if k.startswith(("mark/", "rubric/")))
        shown = [key for key in own if key.startswith(keys.rstrip("*"))]
        parts = [describe_entry(submissions, key, change.values[key]) for key in shown]
        can_undo = change.who != AUTOMATIC and not log.in_the_way(change)
        lines.append(HistoryLine(change, parts, can_undo))
    return lines
