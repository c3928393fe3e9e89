"""The pages on which one question is marked: an answer, a group of answers, and the rubric."""

from typing import Any

import msgspec
from flask import Blueprint, abort, redirect, render_template, request, url_for

from statgrade.collect.notebook import Notebook
from statgrade.desk.context import desk, marker, question_at, work_at
from statgrade.desk.dealing import claim, open_elsewhere
from statgrade.desk.decisions import Seen, version_shown
from statgrade.desk.submissions import Work
from statgrade.grading.prompts import labelled
from statgrade.inspection.statements import UNPACKER
from statgrade.results.desk_marks import mark_key, rubric_key
from statgrade.results.model import Answer
from statgrade.results.notebook_copies import stored_notebook
from statgrade.results.outputs import Outputs

routes = Blueprint("answers", __name__, url_prefix="/question/<question>")


def seen(work: Work, question: str) -> str:
    """What a form sends back, so that its mark goes to the answer that it showed."""
    submissions = desk().submissions
    revision = submissions.marks.log[mark_key(work.result, question)].revision
    version = version_shown(submissions, work, question)
    return msgspec.json.encode(Seen(work.alias, version, revision)).decode()


def _pictures(work: Work, question: str) -> list[bytes]:
    """The plot that grading drew, if it lost points."""
    answer = work.answers[question]
    stored = desk().submissions.folder.read(work.result.student) if answer.kind == "plot" else None
    same = (a.picture for a in (stored or work.result).answers if a.name == answer.name)
    return list(filter(None, same))


def _page(template: str, question: str, **values: Any) -> str:
    example, submissions = question_at(question), desk().submissions
    works = submissions.with_answer(question)
    return render_template(
        template,
        question=question,
        example=example,
        works=works,
        left=sum(question in work.waiting for work in works),
        rubric=submissions.marks.rubric(question),
        advice=desk().rubric_text(question),
        seen=seen,
        pictures=_pictures,
        **values,
    )


@routes.get("/next")
def deal(question: str) -> Any:
    waiting = desk().to_mark(question, request.args.get("after", ""))
    aliases = (work.alias for work in waiting)
    if alias := claim(desk().submissions.marks.log, marker(), question, aliases):
        return redirect(url_for(".answer", question=question, alias=alias))
    return redirect(url_for(".all_answers", question=question))


@routes.get("/answer/<alias>")
def answer(question: str, alias: str) -> str:
    submissions, work = desk().submissions, work_at(alias)
    marks, shown = submissions.marks, work.answers.get(question)
    if shown is None:
        abort(404, work.result.withheld or "This submission has no such answer.")
    others = open_elsewhere(marks.log, marker(), question)
    claim(marks.log, marker(), question, [alias])
    given, earlier = marks.given_for(work.result, shown)
    aliases = [one.alias for one in submissions.with_answer(question)]
    place = aliases.index(alias)
    return _page(
        "answer.html",
        question,
        work=work,
        answer=shown,
        prompt=desk().prompt(work, question),
        given=given,
        earlier=earlier and marks.as_mark(earlier, question),
        entry=marks.log[mark_key(work.result, question)],
        also_open=others.get(alias),
        group=desk().group_of(work, question),
        comments=desk().comments(question),
        neighbours=(aliases[place - 1], aliases[(place + 1) % len(aliases)]),
    )


@routes.get("/group/<alias>")
def group(question: str, alias: str) -> str:
    work = work_at(alias)
    found = desk().group_of(work, question) or abort(404, "This answer is in no group now.")
    return _page(
        "group.html",
        question,
        group=found,
        work=found.works[0],
        answer=found.works[0].answers[question],
        prompt=desk().prompt(work, question),
        comments=desk().comments(question),
        others=open_elsewhere(desk().submissions.marks.log, marker(), question),
    )


@routes.get("/groups")
def groups(question: str) -> str:
    return _page("groups.html", question, groups=desk().groups(question))


@routes.get("/")
def all_answers(question: str) -> str:
    others = open_elsewhere(desk().submissions.marks.log, marker(), question)
    free = [work for work in desk().to_mark(question, "") if work.alias not in others]
    return _page("answers.html", question, others=others, free=free)


@routes.get("/rubric")
def rubric(question: str) -> str:
    marks, uses = desk().submissions.marks, list[int]()
    for work in desk().submissions.with_answer(question):
        given = marks.given_for(work.result, work.answers[question])[0]
        uses += given.items or [] if given else []
    revision = marks.log[rubric_key(question)].revision
    return _page("rubric.html", question, uses=uses, revision=revision)


@routes.get("/outputs/<alias>")
def outputs(question: str, alias: str) -> tuple[str, int]:
    """The part of a page with the student's outputs. The status 202 says to ask again."""
    work = work_at(alias)
    upcoming = [one.result for one in desk().to_mark(question, alias)[:3]]
    notebook = stored_notebook(desk().submissions.folder, work.result)
    found = (
        desk().outputs.get(work.result, upcoming) if notebook else "Its copy is not in notebooks/."
    )
    code = notebook.code if notebook else []
    shown = found.cells if isinstance(found, Outputs) else [()] * len(code)
    cells = [
        (number, source, printed)
        for number, (source, printed) in enumerate(zip(code, shown, strict=False))
        if not source.startswith(("check(", "check.all", "grader.check")) and UNPACKER not in source
    ]
    answer = work.answers.get(question)
    near = _nearest_cell(answer, notebook) if answer and notebook else -1
    page = render_template("outputs.html", found=found, cells=cells, near=near)
    return page, 200 if found else 202


def _nearest_cell(answer: Answer, notebook: Notebook) -> int:
    """The code cell that finishes the answer, or else the last one before it."""
    ending, number, found = answer.code.rpartition("\n")[2].strip(), -1, None
    for cell in notebook.cells:
        number += cell.is_code
        if answer.name in labelled(cell) or (cell.is_code and ending and ending in cell.source):
            found = number
    return number if found is None else found
