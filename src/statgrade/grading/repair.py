"""Finds the slip in a student's code, by editing it until it passes."""

import ast
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from enum import Enum
from functools import cache
from itertools import islice

import numpy as np

from statgrade.author.questions import AnyQuestion, bare_definition, parameters
from statgrade.catalogue import Edit, Scope, edits, nearest_first, typed_numbers, vague_edits
from statgrade.compare.equality import matches
from statgrade.grading.other_data import check_on_other_data
from statgrade.grading.own_code import OwnCode
from statgrade.key.answer_key import AnswerKey
from statgrade.kinds.rounded_steps import RoundedSteps
from statgrade.kinds.tested import Tested
from statgrade.sandbox.reading import ChildAnswers

MAX_EDITS = 500
_MAX_BY_CHANCE = 80  # for a count or a random value, which the less likely edits may hit by chance
_NEAR = 0.003
_SLOW = 0.025  # seconds for one try
_FOR_DRAWN, _FOR_VAGUE = 3.0, 0.2  # seconds
_Fit = Enum("_Fit", "WRONG NEAR EXACT")


def find_repair(
    key: AnswerKey,
    code: OwnCode,
    answers: ChildAnswers,
    scope: Scope,
    seconds: float,
    clock: Callable[[], float],
    likely: Collection[int] = (),
    may_be_vague: bool = False,
) -> tuple[Edit | None, bool]:
    """The likeliest edit that makes the answer right, and whether `seconds` ran out first.

    Edits of the statements at `likely` are tried first.
    """
    name, question, sources = code.name, key.questions[code.name], code.sources()
    kind, cases = question.kind, key.cases(question, {})
    if (kind.is_drawn or isinstance(kind, Tested)) and code.is_only_typed:
        return None, False  # many values pass, so an edit that reaches one shows no cause
    first, holds_elsewhere = cases.first_input(), check_on_other_data(key, question, code, answers)
    by_chance = kind.is_drawn or isinstance(cases.right, int) or kind.form.within
    passes, started = kind.edit_test(name, answers, cases), clock()

    def fit(edit: Edit | None, limit: float) -> _Fit:
        whole = edit.applied_to(sources) if edit else sources
        # Earlier cells that the edit leaves alone need not run again.
        edited = whole[code.settled :] if edit and min(edit.changed) >= code.settled else whole
        tried, found = answers.edited(edited, limit), _Fit.EXACT
        if kind.is_random or kind.is_drawn:
            return found if passes(edited, limit) else _Fit.WRONG
        # Most edits fail on the first input, and are spared the rest.
        for some in [first, cases] if first else [cases]:
            result = kind.observe(name, tried, some)
            if not any(kind.accepts(result, fair.expected, some) for fair in some.fair()):
                may_round = question.is_calculated and not by_chance
                if may_round and _is_rounded(key, name, result, answers.edited(whole, limit)):
                    return _Fit.EXACT
                if not (near and near.accepts(result, some.right, some)):
                    return _Fit.WRONG
                found = _Fit.NEAR
        return found

    # The student's own rounding may keep the mended code from being exact. Many numbers do not
    # all come near by chance, though one may.
    is_many = question.is_code or (isinstance(cases.right, np.ndarray) and cases.right.size > 5)
    near = None
    if is_many and not kind.is_random and kind.reads != "figure":
        near = replace(kind, form=replace(kind.form, tolerance=max(_NEAR, kind.form.tolerance)))
    if (unedited := fit(None, 5 * seconds)) is _Fit.EXACT:
        return None, False  # it is running these again, and no edit, that makes the difference
    one_try = clock() - started
    limit = 0.03 + 3 * max(1, len(cases.inputs)) * one_try
    if kind.is_drawn:  # each try is a whole simulation, and the usual time would allow hardly one
        seconds = max(seconds, min(_FOR_DRAWN, 30 * one_try))
    scope, started = _with_ingredients(scope, key, question), clock()  # slow code gets a try too
    provided = {place for place, step in enumerate(code.steps) if step.is_provided}
    scope = replace(scope, provided=provided)
    most = _MAX_BY_CHANCE if by_chance else MAX_EDITS
    found: Iterable[Edit] = islice(edits(sources, scope), most)
    if kind.reads == "figure" or (one_try > _SLOW and not kind.is_drawn):
        found = nearest_first(found, sources, scope)
    waiting = iter(sorted(found, key=lambda e: e.statement not in likely) if likely else found)
    best, places, cut_short = None, set(range(len(sources))), False
    while places and (edit := next((e for e in waiting if e.statement in places), None)):
        if cut_short := clock() - started > seconds:
            break
        result = fit(edit, limit)
        if result is _Fit.EXACT and holds_elsewhere(edit.applied_to(sources)):
            # If it only works round one of the student's variables, the slip is where that is set.
            best, unedited = edit, result
            if edit.mends.name == "misspelt":
                break
            places = _setting(edit.dropped_from(sources), edit, code).intersection(likely or places)
        elif result is _Fit.NEAR and unedited is _Fit.WRONG:
            best = best or edit
    if best is None and may_be_vague and not by_chance:
        started = clock()
        for edit in vague_edits(sources, scope, name):
            if clock() - started > _FOR_VAGUE:
                break
            if fit(edit, limit) is _Fit.EXACT:
                return edit, cut_short
    return best, cut_short


def _is_rounded(key: AnswerKey, name: str, found: object, edited: ChildAnswers) -> bool:
    """Whether the student's own rounding is all that keeps the edited value from being right."""
    question = key.questions[name]
    cases = key.cases(question, {})
    if not matches(found, cases.right, replace(question.kind.form, tolerance=_NEAR)):
        return False
    steps = RoundedSteps(name, edited, lambda other: [other.read(name)], cases.given)
    return steps.explain([found], [cases.right], question.kind.form)


def _setting(names: set[str], edit: Edit, code: OwnCode) -> set[int]:
    """The places of the statements before the edit that set these names, and not the new ones."""
    added = {*re.findall(r"\w+", edit.source)} - {
        *re.findall(r"\w+", code.sources()[edit.statement])
    }
    earlier = enumerate(step.statement.binds for step in code.steps[: edit.statement])
    return {at for at, binds in earlier if not names.isdisjoint(binds) and added.isdisjoint(binds)}


def _with_ingredients(scope: Scope, key: AnswerKey, question: AnyQuestion) -> Scope:
    """The scope, with what the reference works from: a wrong ingredient is likely one of those."""
    references = _definitions(question)
    numbers = typed_numbers(references[0]) if references else []
    needed = [] if question.is_code else question.ingredients or [*parameters(question.reference)]
    # A given that only the question's text shows has to be typed.
    told = (key.given.get(name) for name in needed if name not in scope.variables)
    typed = [str(value) for value in told if isinstance(value, int | float)]
    numbers += [*typed, f"[{', '.join(typed)}]"] if len(typed) > 1 else typed
    return replace(scope, needed=needed, numbers=numbers, references=references)


@cache
def _definitions(question: AnyQuestion) -> list[ast.FunctionDef]:
    try:
        return list(map(bare_definition, (question.reference, *question.alternatives)))
    except OSError:
        return []  # their source is not on disk
