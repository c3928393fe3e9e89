"""Puts an author's code before the real judge, as if a student had written it."""

from statgrade.author.questions import AnyQuestion, Code
from statgrade.compare.marks import Mark
from statgrade.key.answer_key import AnswerKey


def mark_of(key: AnswerKey, question: AnyQuestion, code: Code) -> Mark:
    name, kind = question.name, question.kind
    try:
        answers = kind.imitate(name, code, lambda: key.run(question, code, {}))
    except Exception as error:
        return Mark("error", repr(error))
    return kind.judge(name, answers, key.cases(question, {}))
