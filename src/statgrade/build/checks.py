"""Decides what the in-notebook check may know about each question."""

from statgrade.author.questions import AnyQuestion, Question, where
from statgrade.errors import GraderError
from statgrade.key.answer_key import AnswerKey
from statgrade.key.forbidden_calls import exempt_answers
from statgrade.student.files import Check


def public_checks(key: AnswerKey, open_all: bool = False) -> list[Check]:
    """With `open_all`, values and choices are judged too, as an author's preview wants."""
    return [
        _check(key, item, open_all or item.practice)
        if isinstance(item, Question)
        else Check(name, item.kind, item.points, bonus=item.bonus)
        for name, item in key.activity.items.items()
    ]


def _check(key: AnswerKey, question: AnyQuestion, is_open: bool) -> Check:
    name, kind = question.name, question.kind
    check = Check(name, kind, question.points, kind.outline(key.expected(name)))
    check.bonus, check.forbidden = question.bonus, question.forbidden
    if question.is_code:
        check.exempt = exempt_answers(key, name) if question.forbidden else []
        if name in key.activity.private:
            check.outline = {"arguments": len(key.inputs(question, "hidden")[0])}
            return check
        if not key.inputs(question, "public"):
            raise GraderError(
                f"{where(question.reference)}: every input of {name} consists of given numbers, "
                "so an example would show an answer. Draw them from rng"
            )
        check.examples = key.cases(question, {}, "public")
        check.uses = [n for n in key.graph.needs(name) if key.questions[n].is_code]
    elif is_open and kind.reads == "value":
        check.examples = key.cases(question, {})
    return check
