"""Draws a question's public and hidden inputs."""

import hashlib
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal

import numpy as np

from statgrade.author.questions import AnyQuestion, parameters, where
from statgrade.errors import GraderError
from statgrade.inspection.answers import Arguments
from statgrade.inspection.plain import normalise, to_plain

# Hidden inputs are scored, public ones handed out, and shown ones put in feedback.
Purpose = Literal["hidden", "public", "shown"]
_REDRAWS = 20


def derive_seed(*parts: object) -> int:
    """A one-way function of its parts, so a seed that a student sees reveals no other."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:6], "big")


def draw(question: AnyQuestion, seed: int) -> list[Arguments]:
    assert question.inputs is not None
    rng = np.random.default_rng(seed)
    first = question.inputs(rng)
    if isinstance(first, Iterator):
        drawn = list(first)
    else:
        more = 2 if question.kind.is_random else 11
        drawn = [first, *(question.inputs(rng) for _ in range(more))]
    inputs = [normalise(item if isinstance(item, tuple) else (item,)) for item in drawn]
    wanted = parameters(question.reference)[: -1 if question.kind.is_random else None]
    if not inputs or any(len(arguments) != len(wanted) for arguments in inputs):
        raise GraderError(
            f"{where(question.reference)}: each input of {question.name} must be a tuple "
            f"({', '.join(wanted)})"
        )
    return inputs


def tag(value: Any) -> str:
    return repr(to_plain(value))


def public_inputs(question: AnyQuestion, batch: int = 0) -> list[Arguments]:
    """The same in every course, so that handouts say nothing about a course's seed."""
    return draw(question, derive_seed("public", question.name, batch))


@cache
def _public_tags(question: AnyQuestion) -> set[str]:
    return set(map(tag, public_inputs(question)))


def hidden_inputs(question: AnyQuestion, seed: str) -> list[Arguments]:
    """Drawn from the course's seed. Any that is also public is drawn again."""
    public = _public_tags(question)
    inputs = draw(question, derive_seed(seed, question.name, 0))
    for attempt in range(1, _REDRAWS):
        clashes = [i for i, arguments in enumerate(inputs) if tag(arguments) in public]
        # Derived inputs may have few possibilities, and their author could do nothing about it.
        if not clashes or (attempt > 3 and hasattr(question.inputs, "is_derived")):
            return inputs
        spare = draw(question, derive_seed(seed, question.name, attempt))
        for i in clashes:
            inputs[i] = spare[i % len(spare)]
    raise GraderError(
        f"{where(question.reference)}: an input of {question.name} is the same every time, so the "
        "handout would show it. Draw part of each input from rng"
    )
