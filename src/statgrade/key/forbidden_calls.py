"""Which earlier answers bear on a question's `without`, by what their references call."""

import ast
import inspect
from functools import cache
from itertools import takewhile

from statgrade.author.questions import Code, Question, bare_definition
from statgrade.inspection.forbidden import find_use, lines_that_define
from statgrade.inspection.functions import function_sources, globals_used
from statgrade.key.answer_key import AnswerKey


def exempt_answers(key: AnswerKey, name: str) -> list[str]:
    """The earlier answers whose code does not count against this one.

    They are those that it is meant to build on, and those that answer for the same rule themselves.
    """
    names, forbidden = list(key.questions), set(key.questions[name].forbidden)
    earlier = names[: names.index(name)]
    alike = [other for other in earlier if forbidden <= set(key.questions[other].forbidden)]
    return list(dict.fromkeys([*key.graph.needs(name), *alike]))


def barred_answers(key: AnswerKey, name: str) -> set[str]:
    """The earlier answers from which it is never carried: the forbidden call gives their values."""
    forbidden, barred = tuple(key.questions[name].forbidden), set[str]()
    if not forbidden:
        return barred
    exempt = exempt_answers(key, name)
    for other in takewhile(name.__ne__, key.graph.questions):
        question = key.graph.questions[other]
        if other not in exempt and (
            _calls(question.reference, forbidden)
            or barred & key.graph.uses(question, question.reference)
        ):
            barred.add(other)
    return barred


@cache
def _calls(reference: Code, forbidden: tuple[str, ...]) -> bool:
    reference = inspect.unwrap(reference)
    namespace = reference.__globals__
    used = {n: v for n, v in globals_used(reference).items() if not isinstance(v, Question)}
    lines = lines_that_define(used, namespace)
    lines += (source for name in used for source in function_sources(namespace, name))
    try:
        definition = bare_definition(reference)
    except OSError:
        return True  # its source is not on disk
    return bool(find_use([*lines, ast.unparse(definition)], definition.name, forbidden))
