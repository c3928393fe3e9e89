"""Decides when, in a second run of a notebook, each answer is asked for and each is made right."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from statgrade.grading.own_code import OwnCode


class Event(NamedTuple):
    """They sort into the order in which they happen."""

    position: int  # the step before which it happens
    order: int  # of the question
    action: Literal["ask", "edit", "give"]
    name: str
    reading: int = 0


def when_finished(code: OwnCode, is_function: bool) -> int:
    """The step before which the answer is complete, and nothing has yet been computed from it."""
    trace = code.trace
    if code.is_plot:
        return trace.at_check[code.name][0].number if code.at_check else len(trace.steps)
    last = max(step.number for step in code.roots)
    return _first_use(code, last) if is_function else last + 1


def when_given(code: OwnCode, users: Iterable[int]) -> Iterator[int]:
    """The steps before which the right answer has to be in place, for those asked at `users`."""
    users, name = list(users), code.name
    writes = (s for s in code.roots if name in (*s.statement.binds, *s.statement.changes))
    last = max((step.number for step in writes), default=-1)
    own = {step.statement.source for step in code.roots}
    # A cell that stands twice, or a second `def`, would undo it.
    again = [
        step.number
        for step in code.trace.steps[last + 1 :]
        if name in step.statement.binds and (step.statement.defines or step.statement.source in own)
    ]
    for written in (last, *again):
        # A value is replaced at once, so that other names for it are too before they are read.
        at_once = written >= 0 and not code.trace.steps[written].statement.defines
        first = written + 1 if at_once else _first_use(code, written)
        position = min([first, *(user for user in users if user > written)])
        if position <= max(users, default=-1):
            yield position


def _first_use(code: OwnCode, after: int) -> int:
    """The first step after this one that checks the answer, or computes with it."""
    for step in code.trace.steps[after + 1 :]:
        uses = code.name in step.reads and not step.statement.defines
        if uses or code.name in step.statement.checks:
            return step.number
    return len(code.trace.steps)
