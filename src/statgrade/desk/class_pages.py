"""The pages about the whole class: what is left to do, the students, and the history."""

import getpass
from contextlib import suppress

from flask import Blueprint, render_template, request

from statgrade.desk.answer_pages import seen
from statgrade.desk.context import desk, work_at
from statgrade.desk.decisions import version_shown
from statgrade.desk.history import history
from statgrade.desk.submissions import searchable
from statgrade.results.desk_marks import WHOLE

routes = Blueprint("class", __name__)


@routes.get("/")
def overview() -> str:
    submissions, rows = desk().submissions, []
    for question, example in submissions.questions.items():
        works = submissions.with_answer(question)
        answers = [work.answers[question] for work in works]
        waiting = sum(question in work.waiting for work in works)
        rows.append(
            {
                "question": question,
                "example": example,
                "is_written": any(answer.is_manual for answer in answers),
                "waiting": waiting,
                "marked": sum(a.overridden for a in answers),
                "lost": sum(a.score is not None and a.score < a.max for a in answers),
            }
        )
    unscored = [w for w in submissions.works.values() if w.is_ungraded or w.result.withheld]
    return render_template("overview.html", rows=rows, unscored=unscored, all=submissions)


@routes.get("/who")
def who() -> str:
    user = ""
    with suppress(OSError, KeyError):  # the system may have no name for this user
        user = getpass.getuser()
    return render_template("who.html", user=user)


@routes.get("/students")
def students() -> str:
    query, submissions = request.args.get("q", ""), desk().submissions
    words = searchable(query).replace(",", " ").split()
    missing = [
        student
        for student in submissions.missing
        if all(word in searchable(" ".join([student.name, *student.ids])) for word in words)
    ]
    return render_template(
        "students.html", query=query, works=submissions.named(query), missing=missing
    )


@routes.get("/student/<alias>")
def student(alias: str) -> str:
    work, submissions = work_at(alias), desk().submissions
    return render_template(
        "student.html",
        work=work,
        question=WHOLE,
        prompt=desk().prompt,
        given=submissions.marks.whole_given(work.result),
        out_of=version_shown(submissions, work, WHOLE).out_of if work.is_ungraded else 0,
        seen=seen,
        lines=history(submissions, f"mark/{work.key}/*"),
    )


@routes.get("/history")
def changes() -> str:
    before = min(request.args.get("before", 2**62, type=int), 2**62)
    return render_template("history.html", lines=history(desk().submissions, before=max(before, 0)))
