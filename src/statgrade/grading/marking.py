"""Marks each question from readings of a student's answers, carrying earlier mistakes forward."""

import pickle
from collections.abc import Mapping, Sequence
from copy import deepcopy
from hashlib import blake2b
from typing import Any, TypeVar

import numpy as np

from statgrade.author.questions import AnyQuestion, Code
from statgrade.compare.forms import conform_loosely
from statgrade.compare.marks import Mark
from statgrade.errors import StoppedError
from statgrade.inspection.answers import Answers, Definition
from statgrade.key.answer_key import AnswerKey
from statgrade.kinds.function import STUDENT_CODE

A = TypeVar("A", bound=Answers)


def best_mark(
    key: AnswerKey, question: AnyQuestion, readings: Sequence[A], marks: Mapping[str, Mark]
) -> tuple[Mark, A]:
    """The better of the readings. Of equals, the first that holds an answer at all."""
    tried: list[tuple[Mark, A]] = []
    seen = set()
    for reading in readings:
        try:
            definition = reading.definition(question.name) if question.is_code else None
            if definition and definition.identity in seen:
                continue
            seen.add(definition and definition.identity)
            idle = definition is not None and _ignores_its_inputs(key, question, definition)
            mark = mark_reading(key, question, reading, {} if idle else marks)
            if idle and mark.verdict == "wrong":
                mark.carry = None
        except StoppedError as error:
            subject = "On the grader's inputs, " if question.is_code else ""
            mark = Mark(
                "timeout" if error.timed_out else "error", f"{subject}`{question.name}` {error}."
            )
        tried.append((mark, reading))
        if mark.credit == 1:
            break
    return max(
        tried,
        key=lambda pair: (pair[0].credit, pair[0].carry is not None, pair[0].verdict != "missing"),
    )


def _ignores_its_inputs(key: AnswerKey, question: AnyQuestion, definition: Definition) -> bool:
    """Whether it leaves most of them unused, as a placeholder does."""
    unused = set(definition.unused) - {"rng"}
    return 2 * len(unused) > len(key.inputs(question, "hidden")[0])


def mark_reading(
    key: AnswerKey, question: AnyQuestion, answers: Answers, marks: Mapping[str, Mark]
) -> Mark:
    mark = question.kind.judge(question.name, answers, key.cases(question, marks))
    if mark.carry is STUDENT_CODE:
        mark.carry = StudentFunction(question, answers)
    elif mark.carry is question.reference:
        mark.carry = None  # it was carried, and the reference reaches the first mistake by itself
    return mark


class StudentFunction:
    """A student's function, for a later reference to call in place of the right one."""

    def __init__(self, question: AnyQuestion, answers: Answers) -> None:
        self.question, self.answers = question, answers
        self.failed = False
        self._known: dict[bytes, Any] = {}

    def __call__(self, *arguments: Any) -> Any:
        if self.question.kind.is_random:
            return self._ask(arguments)
        # A simulation of small samples asks about the same ones again and again.
        label = blake2b(pickle.dumps(arguments)).digest()
        if label not in self._known:
            self._known[label] = self._ask(arguments)
        return deepcopy(self._known[label])

    def _ask(self, arguments: tuple[Any, ...]) -> Any:
        if self.failed:
            raise ValueError("it has already hung or crashed")
        reference: Code = self.question.reference
        right = reference(*arguments)
        seed, repeat = 0, int(self.question.kind.is_random)
        if repeat:
            *others, rng = arguments
            arguments, seed = tuple(others), int(rng.integers(2**32))
        self.failed = True
        (outcome,) = self.answers.call(self.question.name, [arguments], seed, repeat, True)
        self.failed = False
        if outcome.error:
            raise ValueError(outcome.error)
        return conform_loosely(
            outcome.value, right.item() if isinstance(right, np.generic) else right
        )
