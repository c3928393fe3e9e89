"""Marks one question from the readings of a student's answer."""

import pickle
from collections.abc import Sequence
from copy import deepcopy
from hashlib import blake2b
from typing import Any

import numpy as np

from statgrade.author.questions import AnyQuestion, Code
from statgrade.compare.marks import CALL_IT, Cases, Mark
from statgrade.errors import StoppedError
from statgrade.inspection.answers import Answers
from statgrade.kinds.value import as_reference_has_it

_MOST_CALLS = 70_000  # each is a trip to the child, and a reference may resample in a loop


def best_mark(question: AnyQuestion, readings: Sequence[Answers], cases: Cases) -> tuple[Mark, int]:
    """The best mark and its reading's place. Of equals, the first that holds an answer at all."""
    tried: list[tuple[Mark, int]] = []
    seen = set()
    for place, reading in enumerate(readings):
        try:
            definition = reading.definition(question.name) if question.is_code else None
            if definition and definition.identity in seen:
                continue
            seen.add(definition and definition.identity)
            mark = question.kind.judge(question.name, reading, cases)
            if mark.carry is CALL_IT:
                mark.carry = StudentFunction(question, reading)
        except StoppedError as error:
            subject = "On the grader's inputs, " if question.is_code else ""
            message = f"{subject}`{question.name}` {error}."
            mark = Mark("timeout" if error.timed_out else "error", message)
        tried.append((mark, place))
        if mark.credit == 1:
            break
    return max(tried, key=lambda pair: (pair[0].credit, pair[0].verdict != "missing"))


class StudentFunction:
    """A student's function, for a later reference to call in place of the right one."""

    def __init__(self, question: AnyQuestion, answers: Answers) -> None:
        self.question, self.answers = question, answers
        self.failed, self.calls = False, 0
        self._known: dict[bytes, Any] = {}

    def __call__(self, *arguments: Any) -> Any:
        if self.question.kind.is_random:
            return self._ask(arguments)
        label = blake2b(pickle.dumps(arguments)).digest()
        if label not in self._known:
            self._known[label] = self._ask(arguments)
        return deepcopy(self._known[label])

    def _ask(self, arguments: tuple[Any, ...]) -> Any:
        if self.failed:
            raise ValueError("it has already hung or crashed")
        self.calls += 1
        if self.calls > _MOST_CALLS:
            raise ValueError("it has been called too often")
        reference: Code = self.question.reference
        right = reference(*arguments)
        seed, repeat = 0, int(self.question.kind.is_random)
        if repeat:
            arguments, seed = arguments[:-1], int(arguments[-1].integers(2**32))
        self.failed = True
        (outcome,) = self.answers.call(self.question.name, [arguments], seed, repeat, True)
        self.failed = False
        if outcome.error:
            raise ValueError(outcome.error)
        return as_reference_has_it(
            outcome.value, right.item() if isinstance(right, np.generic) else right
        )
