"""Tests an edit of a value's code on other data, since one number can come out right by chance."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from statgrade.author.questions import AnyQuestion, parameters
from statgrade.grading.own_code import OwnCode
from statgrade.inspection.answers import Answers
from statgrade.inspection.plain import normalise
from statgrade.key.answer_key import AnswerKey
from statgrade.sandbox.trace import is_import

_MANY = 20  # so many numbers are not all right by chance
# The last third of the rows stands twice, in the place of every third row. Sizes and types stay,
# and so does each group of a sorted table.
_CHANGE = """
_rows = [-1 - _at // 3 if _at % 3 == 0 else _at for _at in range(len({0}))]
{0} = {0}.iloc[_rows].set_axis({0}.index) if hasattr({0}, "iloc") else {0}[_rows]
"""


def check_on_other_data(
    key: AnswerKey, question: AnyQuestion, code: OwnCode, answers: Answers
) -> Callable[[Sequence[str]], bool]:
    """A test of edited statements. All pass if the student starts from other data than we do."""
    names = parameters(question.reference)
    read = {name for step in code.steps for name in step.reads} - {question.name}
    starts = read & {*key.given, *(n for n, q in key.questions.items() if not q.is_code)}
    data = [name for name in names if _has_rows(key.given.get(name))]
    if not question.is_calculated or question.kind.is_drawn or not data or starts != set(names):
        return lambda sources: True
    if isinstance(whole := key.expected(question.name), np.ndarray) and whole.size > _MANY:
        return lambda sources: True

    def holds(sources: Sequence[str]) -> bool:
        change = [_CHANGE.format(name) for name in data]
        arguments = dict(zip(names, key.arguments(question.reference, {}), strict=True))
        try:
            exec("".join(change), arguments)
            right = question.reference(*(arguments[name] for name in names))
        except Exception:
            return True
        # A variable that only the edit reads has to be worked out from the other data too.
        words = set(re.findall(r"\w+", " ".join(sources)))
        made = {*code.spare, *(name for step in code.steps for name in step.statement.binds)}
        writers = code.trace.writers(words - made - code.names - {*key.given, *key.questions})
        if not all(map(is_import, writers)):
            return True  # it is made elsewhere, and would still hold the first data
        steps = {s.number: s.statement.source for n, s in code.spare.items() if n in words}
        steps.update(zip((step.number for step in code.steps), sources, strict=True))
        found = answers.edited([*change, *(steps[n] for n in sorted(steps))]).read(question.name)
        cases = key.cases(question, {})
        # Rounded as the student rounds, it need only be near.
        near = replace(question.kind, form=replace(question.kind.form, tolerance=0.002))
        kinds = (question.kind, near)
        return found is None or any(k.accepts(found, normalise(right), cases) for k in kinds)

    return holds


def _has_rows(value: Any) -> bool:
    return (
        isinstance(value, np.ndarray | pd.Series | pd.DataFrame)
        and value.ndim > 0
        and len(value) > 20
    )
