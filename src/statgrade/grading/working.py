"""Sets the numbers in a student's working beside those in the reference's, to place a slip.

An edit can make an answer right by cancelling its slip on another line. A step that comes to one of
the reference's own numbers is most likely sound, and that tells the two lines apart.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from statgrade.catalogue import Edit, Scope, other_lines
from statgrade.compare.forms import Floats
from statgrade.grading.own_code import OwnCode
from statgrade.inspection.working import DECIDES_NOTHING, DIGEST, PLACE, Place, noting
from statgrade.key.answer_key import AnswerKey
from statgrade.key.workings import right_working
from statgrade.sandbox.reading import ChildAnswers

_NOISE = 1e-7
_MOST_ROWS = 5000


@dataclass
class _Run:
    sound: set[Place] = field(default_factory=set)  # where it comes to a number of the reference's
    reached: set[int] = field(default_factory=set)  # which of those numbers it comes to
    idle: int = 0  # how many of its conditions decide nothing


@dataclass
class Working:
    key: AnswerKey
    code: OwnCode
    answers: ChildAnswers
    scope: Scope
    seconds: float  # for one run
    _runs: dict[Edit | None, _Run] = field(default_factory=dict)

    def disables_a_condition(self, edit: Edit) -> bool:
        """Whether it makes one hold always or never, and so hits a single value by chance."""
        is_value = not self.key.questions[self.code.name].is_code
        return is_value and self._run(edit).idle > self._run(None).idle

    def undoes_a_step(self, edit: Edit) -> bool:
        """Whether the code no longer comes to one of the reference's numbers after it."""
        after = self._run(edit).reached
        return bool(after and self._run(None).reached - after)

    def is_nearer(self, edit: Edit, other: Edit) -> bool:
        """Whether it leads to more of the reference's numbers than the other does."""
        return len(self._run(edit).reached) > len(self._run(other).reached)

    def with_other_lines(self, edit: Edit) -> Edit | None:
        """None if the slip could be on too many lines to name."""
        sound = self._run(None).sound
        lines = edit.beside or other_lines(edit, self.code.sources(), self.scope, sound)
        return None if lines is None else replace(edit, beside=lines)

    def _run(self, edit: Edit | None) -> _Run:
        if edit not in self._runs:
            run = self._runs[edit] = _Run()
            rows = [row for row in self._rows(edit) if row[0] not in self.scope.provided]
            for place, digest in ((tuple(row[:PLACE]), row[PLACE:]) for row in rows):
                right = right_working(self.key, self.key.questions[self.code.name])
                with np.errstate(all="ignore"):
                    agrees = (np.abs(right - digest) <= _NOISE * right[:, 1:2]).all(axis=1)
                run.reached.update(np.flatnonzero(agrees))
                run.sound.update([place] if agrees.any() else [])
                run.idle += tuple(digest) == DECIDES_NOTHING
        return self._runs[edit]

    def _rows(self, edit: Edit | None) -> list[Floats]:
        name, question = self.code.name, self.key.questions[self.code.name]
        if question.kind.is_drawn:
            return []
        sources = edit.applied_to(self.code.sources()) if edit else self.code.sources()
        noted = self.answers.edited([noting(name, sources, question.is_code)], self.seconds)
        if question.is_code:
            inputs = self.key.inputs(question, "hidden")[-1:]
            rows = noted.call(name, inputs, 0, int(question.kind.is_random), True)[0].value
        else:
            rows = noted.read(name)
        # They come from the student's process.
        is_table = isinstance(rows, np.ndarray) and rows.shape[1:] == (PLACE + DIGEST,)
        return list(rows[:_MOST_ROWS]) if is_table and rows.dtype == float else []
