"""A result in the form of Gradescope's results.json."""

import base64
from collections.abc import Iterator, Mapping
from html import escape
from typing import Any

from msgspec.structs import replace

from statgrade.compare.markup import message_html
from statgrade.course import GradescopeSettings
from statgrade.inspection.holds import Hold
from statgrade.results.model import Answer, Result, in_points, titled
from statgrade.results.scoring import hold_of
from statgrade.results.withheld import Withheld, latest

MAX_OUTPUT = 99_000  # Gradescope cuts the middle out of anything over 100,000 characters
_HELD = (
    "The fault may be the grader's, so its 0 is only for now. Please tell the course staff, who "
    "can see the cause and have it graded."
)
_WHEN = {
    "after_published": "once grades are published",
    "after_due_date": "after the due date",
    "hidden": "to staff only",
}


def _paragraphs(*messages: str) -> str:
    return "".join(f"<p>{message_html(text[:3000])}</p>" for text in messages[:15] if text)


def _results_json(score: float, used: int, *messages: str) -> dict[str, Any]:
    return {
        "score": round(score, 4),
        "output": _paragraphs(*messages)[:MAX_OUTPUT],
        "output_format": "html",
        "test_output_format": "html",
        "stdout_visibility": "hidden",
        "extra_data": {"attempts_used": used},
        "tests": [],
    }


def no_grade(cause: str, used: int) -> dict[str, Any]:
    advice = "This 0 is not your grade. Please submit again, or tell the course staff."
    return _results_json(0, used, "Your upload could not be graded.", cause, advice)


def stopped(used: int) -> dict[str, Any]:
    """The results to write before grading starts, so that a killed run keeps the attempt count."""
    return no_grade("The autograder stopped before it had finished.", used)


def over_limit(last: dict[str, Any], score: float, limit: int) -> dict[str, Any]:
    message = (
        f"You have used all {limit} attempts, so this upload was not graded. "
        "Your result is that of your last graded attempt."
    )
    return _results_json(last.get("score", score), limit, message) | {
        "tests": last.get("tests", [])
    }


def in_place_of_tests(score: float, settings: GradescopeSettings) -> dict[str, Any]:
    """Stand in for an attempt of which only the score is known, without revealing it early."""
    visibility = latest(settings.choices, settings.hints)
    test = {"number": "1", "name": "Your last graded attempt", "visibility": visibility}
    output = _paragraphs("Its details are in your submission history.")
    return {"tests": [test | {"status": "passed", "output": output}], "score": score}


def for_exam(settings: GradescopeSettings) -> GradescopeSettings:
    """The settings, with no verdict shown before grades are published."""
    time = latest(settings.hints, settings.choices, "after_published")
    return replace(settings, hints=time, choices=time)


def results_of(
    result: Result, settings: GradescopeSettings, used: int, is_exam: bool = False
) -> dict[str, Any]:
    if not result.answers:
        return no_grade(result.cause, used)
    whose = f" for {result.student}" if result.student else ""
    opening = f"Graded `{result.file}`, variant {result.variant}{whose}."
    if settings.attempts:
        opening += f" This was attempt {used + 1} of {settings.attempts}."
    if set(result.staff_flags) - set(result.grading_flags):
        opening += " It is not the notebook that was made for you, and staff can see that."
    tests = [
        test | {"output": _heading(answer) + test["output"]}
        for number, answer in enumerate(result.answers, 1)
        for test in _tests(str(number), answer, settings)
    ]
    score = sum(answer.score or 0 for answer in result.answers if not answer.is_manual)
    notes = result.student_notes
    if is_exam:
        if notes:
            last = {"number": str(len(result.answers) + 1), "name": "Also worth knowing"}
            tests.append(last | {"status": "passed", "output": _paragraphs(*notes)[:MAX_OUTPUT]})
        for test in tests:
            test["visibility"] = latest(test.get("visibility", "visible"), settings.hints)
        notes = [f"This is an exam, so its results are shown {_WHEN[settings.hints]}."]
    return _results_json(score, used + 1, opening, *notes) | {"tests": tests}


def _heading(answer: Answer) -> str:
    """It opens the output, since programs find a test by its name and number."""
    return f"<p><b>{escape(answer.question)}</b></p>" if answer.question else ""


def _tests(number: str, answer: Answer, settings: GradescopeSettings) -> Iterator[dict[str, Any]]:
    test: dict[str, Any] = {"number": number, "name": answer.label, "visibility": "visible"}
    if answer.is_manual and answer.score is None:
        status = "passed" if answer.text else "failed"
        yield test | {
            "name": f"{answer.label} (marked by staff)",
            "status": status,
            "output": _body(answer),
        }
        return
    scores: dict[str, Any] = {"score": answer.score or 0, "max_score": answer.counted_max}
    if answer.bonus:  # Gradescope would pass any score that reaches a maximum of 0
        scores["status"] = "passed" if (answer.score or 0) >= answer.max else "failed"
    if answer.waived:
        yield test | scores | {"output": _paragraphs("Waived: everyone gets full marks.")}
        return
    visibility = settings.hints if answer.kind == "written" else "visible"
    if isinstance(answer, Withheld):
        visibility = answer.until
        if answer.guessable or settings.hints == "visible":
            yield test | _form_only(answer)
    output = _body(answer, "Full marks." if answer.verdict == "correct" else "")
    yield test | scores | {"visibility": visibility, "output": output}


def _form_only(answer: Withheld) -> dict[str, Any]:
    """A visible test that tells the student only whether the answer has the right form."""
    messages = [answer.form]
    if answer.recorded:
        why = "" if answer.guessable else " So is that of an answer that it builds on."
        messages[0] += f" Whether it is right is shown {_WHEN[answer.until]}.{why}"
    elif answer.is_held and answer.form == answer.message:  # it has no value to be right or wrong
        messages.append(_HELD)
    return {
        "name": f"{answer.label} (form only)",
        "status": "passed" if answer.recorded else "failed",
        "output": _paragraphs(*messages),
    }


def _body(answer: Answer, message: str = "") -> str:
    output = _paragraphs(message or answer.message)
    if answer.is_held:  # its message gives the reason
        output += _paragraphs(_HELD)
    if answer.text:
        text = escape(answer.text[: MAX_OUTPUT // 7], quote=False).replace("\n", "<br>")
        cut = " [cut: see the notebook]" if len(answer.text) > MAX_OUTPUT // 7 else ""
        output += f"<blockquote>{text}{cut}</blockquote>"
    if answer.picture:
        data = base64.b64encode(answer.picture).decode()
        image = f'<img alt="Your plot" src="data:image/png;base64,{data}">'
        output += image if len(output) + len(image) <= MAX_OUTPUT else ""
    return output


def _remedy(hold: Hold, activity: str) -> str:
    again = "build, upload the new zip and regrade"
    if hold.cause == "package":
        return f"add it to `packages` in [tool.statgrade], {again}"
    if hold.cause in ("file", "network"):
        return f"put a copy in files/{activity}/, {again}"
    if hold.cause == "time":
        return f"raise `cell_seconds` in [tool.statgrade.gradescope], {again}"
    return "look at the notebook, and adjust the score by hand"


def for_staff(result: Result, guides: Mapping[str, tuple[str, str]]) -> str:
    """List holds and rubrics for standard output, which only staff see.

    They cannot be hidden tests, since Gradescope would then hide the student's total.
    """
    lines = [f"Needs attention: {result.cause}"] if not result.answers else []
    lines += [
        f"Held, with 0 for now: {answer.title} {hold_of(answer).reason()}. "
        f"To settle it, {_remedy(hold_of(answer), result.activity)}."
        for answer in result.answers
        if answer.is_held
    ]
    lines += [f"Worth a look: {flag}" for flag in result.staff_flags]
    for answer in filter(lambda answer: answer.is_manual, result.answers):
        title, rubric = titled(answer.question, answer.label), guides[answer.name][1]
        lines.append(f"Rubric for {title} ({in_points(answer.max)}):\n{rubric}\n")
    return "\n".join(lines)
