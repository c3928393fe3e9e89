"""Tries an edit of the code behind a wrong answer, and says how well it then fits."""

from dataclasses import replace
from enum import Enum

import numpy as np

from statgrade.catalogue import Edit
from statgrade.compare.equality import matches
from statgrade.grading.own_code import OwnCode
from statgrade.key.answer_key import AnswerKey
from statgrade.kinds.rounded_steps import RoundedSteps
from statgrade.sandbox.reading import ChildAnswers

Fit = Enum("Fit", "WRONG NEAR EXACT")
_NEAR = 0.003
_LARGE_COUNT = 10_000


class EditTrial:
    def __init__(self, key: AnswerKey, code: OwnCode, answers: ChildAnswers) -> None:
        self.question, self.code, self.answers = key.questions[code.name], code, answers
        self.cases, kind = key.cases(self.question, {}), self.question.kind
        right = self.cases.right
        is_small_count = isinstance(right, int) and abs(right) < _LARGE_COUNT
        self.by_chance = bool(kind.is_drawn or is_small_count or kind.form.within)
        self._passes = kind.edit_test(code.name, answers, self.cases)
        self._screen = kind.edit_screen(code.name, answers, self.cases)
        # Most edits fail on the first input, and are spared the rest.
        self._tests = list(filter(None, (self.cases.first_input(), self.cases)))
        # The student's own rounding may keep the mended code from being exact. Many numbers do not
        # all come near by chance, though one may.
        is_many = self.question.is_code or (isinstance(right, np.ndarray) and right.size > 5)
        loose = replace(kind.form, tolerance=max(_NEAR, kind.form.tolerance))
        self._near = replace(kind, form=loose) if is_many else None

    def fit(self, edit: Edit | None, seconds: float) -> Fit:
        kind, sources, settled = self.question.kind, self.code.sources(), self.code.settled
        whole = edit.applied_to(sources) if edit else sources
        # Earlier cells that the edit leaves alone need not run again.
        edited = whole[settled:] if edit and min(edit.changed) >= settled else whole
        if kind.is_random or kind.is_drawn:
            return Fit.EXACT if self._passes(edited, seconds) else Fit.WRONG
        if edit and self._screen and not self._screen(edited, seconds):
            return Fit.WRONG
        tried, found = self.answers.edited(edited, seconds), Fit.EXACT
        for some in self._tests:
            result = kind.observe(self.code.name, tried, some)
            if not any(kind.accepts(result, fair.expected, some) for fair in some.fair()):
                if self._is_rounded(result, self.answers.edited(whole, seconds)):
                    return Fit.EXACT
                if not (self._near and self._near.accepts(result, some.right, some)):
                    return Fit.WRONG
                found = Fit.NEAR
        return found

    def _is_rounded(self, found: object, edited: ChildAnswers) -> bool:
        """Whether the student's own rounding is all that keeps a value from being right."""
        name, form, right = self.code.name, self.question.kind.form, self.cases.right
        if self.by_chance or not self.question.is_calculated:
            return False
        if not matches(found, right, replace(form, tolerance=_NEAR)):
            return False
        steps = RoundedSteps(name, edited, lambda other: [other.read(name)], self.cases.given)
        return steps.explain([found], [right], form)
