"""Looks for the slip of a typed answer in the printed expression that it was copied from."""

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from statgrade.catalogue import Edit, Scope
from statgrade.compare.equality import matches
from statgrade.compare.forms import FormError, numbers
from statgrade.compare.marks import Form
from statgrade.grading.own_code import OwnCode
from statgrade.grading.repair import find_repair
from statgrade.inspection.statements import Statement
from statgrade.key.answer_key import AnswerKey
from statgrade.sandbox.reading import ChildAnswers
from statgrade.sandbox.trace import Step

_MAX_TRIES = 4


@dataclass(frozen=True)
class Printed:
    line: str
    code: OwnCode  # as if the printed expression were the answer
    edit: Edit | None  # what makes the printed expression right


def find_printed(
    key: AnswerKey,
    code: OwnCode,
    answers: ChildAnswers,
    scope: Scope,
    seconds: float,
    clock: Callable[[], float],
) -> Printed | None:
    """The line of its cell that shows the typed numbers, if the answer is nothing but those."""
    if not key.questions[code.name].is_calculated or len(code.steps) != 1 or not code.is_typed:
        return None
    if not code.names <= {"np", "float", "tuple"}:
        return None
    for step, expression in list(_shown(code))[-_MAX_TRIES:]:
        line, computed = step.statement.source, _as_answer(code, step, expression)
        sources = computed.sources()
        if sources and _is_copy(answers.read(code.name), answers.edited(sources).read(code.name)):
            edit, _ = find_repair(key, computed, answers, replace(scope, spare=[]), seconds, clock)
            if edit and edit.statement == len(sources) - 1:
                edit = replace(edit, line=line)
            if edit:  # the last statement is ours, and stands for the student's `print`
                beside = (line if one in sources[-1] else one for one in edit.beside)
                edit = replace(edit, beside=tuple(one for one in beside if one != edit.line))
            return Printed(line, computed, edit)
    return None


def _shown(code: OwnCode) -> Iterator[tuple[Step, str]]:
    """The expressions that the answer's cell prints before it."""
    for step in code.trace.steps[: code.steps[0].number]:
        source = step.statement.source
        if step.cell == code.cell and source.startswith("print(") and not step.fault:
            with suppress(SyntaxError, ValueError, RecursionError):
                for shown in getattr(ast.parse(source, mode="eval").body, "args", ()):
                    if not isinstance(shown, ast.Constant | ast.JoinedStr | ast.Starred):
                        yield step, ast.get_source_segment(source, shown) or ""


def _as_answer(code: OwnCode, step: Step, expression: str) -> OwnCode:
    """The code that the answer would have, had the expression been assigned to it."""
    statement = Statement(f"{code.name} = {expression}", binds=[code.name])
    computed, reads = replace(code), [name for name in step.reads if name != "print"]
    computed.roots = [replace(step, statement=statement, reads=reads)]
    return computed


def _is_copy(typed: object, printed: object) -> bool:
    try:
        copy, original = numbers(typed).ravel(), numbers(printed).ravel()
    except FormError:
        return False
    return copy.shape == original.shape and matches(copy, original, Form())
