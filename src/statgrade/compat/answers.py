"""Turns the outcomes of Otter's and nbgrader's tests into statgrade's answers and results."""

from collections.abc import Iterable

from statgrade.collect.submissions import encodable
from statgrade.compare.marks import Verdict
from statgrade.compat.holding import Baseline, RunLog, without_hidden_names
from statgrade.results.model import Answer, Result, tidy
from statgrade.sandbox.trace import Fault

MAX_TEXT = 20_000  # of a written answer


def scored_answer(
    name: str, score: float, points: float, faults: list[Fault], message: str
) -> Answer:
    """Make the answer for one test, which is correct only with full points and no fault."""
    verdict: Verdict = "correct" if score >= points and not faults else "wrong"
    if verdict == "wrong" and any(fault.timed_out for fault in faults):
        verdict = "timeout"
    return Answer(name, tidy(score), tidy(points), verdict, message, tidy(score), "test")


def fault_notes(faults: Iterable[Fault | None]) -> list[str]:
    """Describe the first few distinct faults, for the student to read."""
    return list(dict.fromkeys(str(fault) for fault in faults if fault))[:8]


def hold_answers(
    result: Result, baseline: Baseline, scored: RunLog, shown: RunLog, own_code: str
) -> None:
    """Hold each test that lost points because this machine lacks something.

    `scored` is the run with hidden tests, and `shown` the run without them.
    """
    for answer in result.answers:
        if hold := baseline.hold(scored, answer.name):
            answer.hold = without_hidden_names(hold, shown, own_code)
            answer.verdict, answer.score, answer.auto_score = "held", None, None
            answer.message = f"This {answer.hold.reason()}, so a person will look at it."
            if answer.hold != hold:
                result.grading_flags.append(
                    f"In its hidden tests, `{answer.name}` {hold.reason()}."
                )


def needs_attention(name: str, points: float, student: str, cause: str) -> Result:
    """Make the result of a submission that could not be graded."""
    return Result(
        activity=name,
        student=student,
        status="needs_attention",
        max=tidy(points),
        cause=encodable(cause),
    )
