"""Sets the numbers in a student's working beside those in the reference's, to place a slip.

An edit can make an answer right by cancelling its slip on another line. A step that comes to one of
the reference's own numbers is most likely sound, and that tells the two lines apart.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from statgrade.catalogue import Edit, Scope, other_lines
from statgrade.grading.own_code import OwnCode
from statgrade.inspection.working import DIGEST, PLACE, Place, noting
from statgrade.key.answer_key import AnswerKey
from statgrade.key.workings import right_working
from statgrade.sandbox.reading import ChildAnswers

Agreement = dict[Place, set[int]]  # for each expression, the reference's numbers that it comes to
_NOISE = 1e-7
_MOST_ROWS = 5000


@dataclass
class Working:
    key: AnswerKey
    code: OwnCode
    answers: ChildAnswers
    scope: Scope
    seconds: float  # for one run
    _edited: dict[Edit, set[int]] = field(default_factory=dict)

    def undoes_a_step(self, edit: Edit) -> bool:
        """Whether the code no longer comes to one of the reference's numbers after it."""
        before = _numbers(self._unedited)
        return bool(before and (after := self._after(edit)) and before - after)

    def is_nearer(self, edit: Edit, other: Edit) -> bool:
        """Whether it leads to more of the reference's numbers than the other does."""
        return len(self._after(edit)) > len(self._after(other))

    def with_other_lines(self, edit: Edit) -> Edit:
        def is_sound(place: Place) -> bool:
            return bool(self._unedited.get(place))

        sources = self.code.sources()
        return replace(edit, beside=edit.beside or other_lines(edit, sources, self.scope, is_sound))

    def _after(self, edit: Edit) -> set[int]:
        if edit not in self._edited:
            self._edited[edit] = _numbers(self._agreement(edit.applied_to(self.code.sources())))
        return self._edited[edit]

    @cached_property
    def _unedited(self) -> Agreement:
        return self._agreement(self.code.sources())

    def _agreement(self, sources: Sequence[str]) -> Agreement:
        name, question = self.code.name, self.key.questions[self.code.name]
        if question.kind.is_drawn:
            return {}
        noted = self.answers.edited([noting(name, sources, question.is_code)], self.seconds)
        if question.is_code:
            inputs = self.key.inputs(question, "hidden")[-1:]
            rows = noted.call(name, inputs, 0, int(question.kind.is_random), True)[0].value
        else:
            rows = noted.read(name)
        # They come from the student's process.
        if not isinstance(rows, np.ndarray) or rows.shape[1:] != (PLACE + DIGEST,):
            return {}
        right, found = right_working(self.key, question), Agreement()
        for row in rows[:_MOST_ROWS] if rows.dtype == float else ():
            if row[0] in self.scope.provided:
                continue
            with np.errstate(all="ignore"):
                agrees = (np.abs(right - row[PLACE:]) <= _NOISE * right[:, 1:2]).all(axis=1)
            found.setdefault(tuple(row[:PLACE]), set()).update(np.flatnonzero(agrees))
        return found


def _numbers(agreement: Agreement) -> set[int]:
    return set().union(*agreement.values())
