"""Which verdicts a platform keeps from students for now, and what it may tell them instead.

What is shown at once must be the same whether a withheld answer is right or wrong.
"""

from typing import Any

from msgspec.structs import asdict

from statgrade.author.questions import AnyQuestion
from statgrade.course import GradescopeSettings, Visibility
from statgrade.inspection.namespace import LocalAnswers
from statgrade.key.answer_key import AnswerKey
from statgrade.kinds.base import unanswered
from statgrade.results.model import Answer
from statgrade.results.withheld import Withheld, latest


def withheld(
    key: AnswerKey, guessable: list[str], settings: GradescopeSettings
) -> dict[str, Visibility]:
    """When each verdict is shown, if not at once. One that builds on another would betray it."""
    own = {n: settings.choices if n in guessable else settings.hints for n in key.questions}
    times: dict[str, Visibility] = {}
    for name in key.questions:
        sources = (times.get(other, own[other]) for other in key.graph.consults(name))
        times[name] = latest(own[name], *sources)
    return {name: time for name, time in times.items() if time != "visible"}


def withhold(answer: Answer, until: Visibility, key: AnswerKey, values: list[Any]) -> Withheld:
    """`values` are the readings of a value or choice. Which of them counted is not to be told."""
    name, question = answer.name, key.questions[answer.name]
    if question.kind.reads == "value":
        answered = [value for value in values if not unanswered(name, value)]
        forms = [_form(key, question, value) for value in answered]
        # A blank has no verdict to betray, and its message says why it is blank.
        recorded, form = max(forms, key=lambda pair: pair[0], default=(False, answer.message))
    else:  # even an error may depend on which of the hidden inputs were reached
        recorded = answer.verdict != "missing"
        form = "Your answer is recorded." if recorded else f"`{name}` has not been answered."
    return Withheld(**asdict(answer), until=until, recorded=recorded, form=form)


def _form(key: AnswerKey, question: AnyQuestion, value: Any) -> tuple[bool, str]:
    name, kind = question.name, question.kind
    fault = kind.check_form(name, LocalAnswers({name: value}), kind.outline(key.expected(name)))
    return (
        (False, fault.message)
        if fault
        else (True, f"Your answer, {kind.echo(value)}, is recorded.")
    )
