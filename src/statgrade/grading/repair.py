"""Finds the slip in a student's code, by editing it until it passes."""

import ast
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import cache
from itertools import islice, takewhile

from statgrade.author.questions import AnyQuestion, bare_definition, parameters
from statgrade.catalogue import Edit, Scope, edits, nearest_first, typed_numbers, vague_edits
from statgrade.grading.edit_choice import EditChoice
from statgrade.grading.edit_trial import EditTrial, Fit
from statgrade.grading.other_data import check_on_other_data
from statgrade.grading.own_code import OwnCode
from statgrade.grading.working import Working
from statgrade.inspection.variables import sort_of
from statgrade.key.answer_key import AnswerKey
from statgrade.kinds.tested import Tested
from statgrade.sandbox.reading import ChildAnswers

MAX_EDITS = 500
_MAX_BY_CHANCE = 80  # for a count or a random value, which the less likely edits may hit by chance
_SLOW = 0.025  # seconds for one try
_FOR_DRAWN, _FOR_VAGUE = 3.0, 0.3  # seconds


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
    question, sources = key.questions[code.name], code.sources()
    kind, trial, started = question.kind, EditTrial(key, code, answers), clock()
    if (kind.is_drawn or isinstance(kind, Tested)) and code.is_only_typed:
        return None, False  # many values pass, so an edit that reaches one shows no cause
    if (unedited := trial.fit(None, 5 * seconds)) is Fit.EXACT:
        return None, False  # it is running these again, and no edit, that makes the difference
    one_try = clock() - started
    limit = 0.015 + 3 * max(1, len(trial.cases.inputs)) * one_try
    if kind.is_drawn:  # each try is a whole simulation, and the usual time would allow hardly one
        seconds = max(seconds, min(_FOR_DRAWN, 30 * one_try))
    provided = {place for place, step in enumerate(code.steps) if step.is_provided}
    scope = replace(_with_ingredients(scope, key, question), provided=provided)
    holds_elsewhere = check_on_other_data(key, question, code, answers)
    started, most = clock(), _MAX_BY_CHANCE if trial.by_chance else MAX_EDITS
    found: Iterable[Edit] = islice(edits(sources, scope), most)
    if kind.reads == "figure" or (one_try > _SLOW and not kind.is_drawn):
        found = nearest_first(found, sources, scope)
    waiting = sorted(found, key=lambda e: e.statement not in likely) if likely else found
    working = Working(key, code, answers, scope, 10 * limit)
    choice, cut_short = EditChoice(code, working, likely, kind.is_random), False
    for edit in filter(choice.wants, takewhile(lambda _: choice.is_open, waiting)):
        if cut_short := clock() - started > seconds:
            break
        result = trial.fit(edit, limit)
        if result is Fit.EXACT and holds_elsewhere(edit.applied_to(sources)):
            choice.offer(edit)
        elif result is Fit.NEAR and unedited is Fit.WRONG:
            choice.best = choice.best or edit
    best = choice.best
    if best is None and may_be_vague and not trial.by_chance:
        end = clock() + _FOR_VAGUE
        in_time = takewhile(lambda _: clock() < end, vague_edits(sources, scope, code.name))
        passing = (edit for edit in in_time if trial.fit(edit, limit) is Fit.EXACT)
        best = next(filter(choice.is_in_place, passing), None)
    return best and working.with_other_lines(best), cut_short and not choice.doubtful


def _with_ingredients(scope: Scope, key: AnswerKey, question: AnyQuestion) -> Scope:
    """The scope, with what the reference works from: a wrong ingredient is likely one of those."""
    references = _definitions(question)
    numbers = typed_numbers(references[0]) if references else []
    needed = [] if question.is_code else question.ingredients or [*parameters(question.reference)]
    # A given that only the question's text shows has to be typed.
    unseen = {name: key.given.get(name) for name in needed if name not in scope.variables}
    told = {name: str(value) for name, value in unseen.items() if isinstance(value, int | float)}
    typed = list(told.values())
    numbers += [*typed, f"[{', '.join(typed)}]"] if len(typed) > 1 else typed
    inputs = {name: key.inputs(other, "hidden") for name, other in key.questions.items()}
    takes = {name: list(map(sort_of, calls[0])) for name, calls in inputs.items() if calls}
    return replace(
        scope, needed=needed, numbers=numbers, told=told, references=references, takes=takes
    )


@cache
def _definitions(question: AnyQuestion) -> list[ast.FunctionDef]:
    try:
        return list(map(bare_definition, (question.reference, *question.alternatives)))
    except OSError:
        return []  # their source is not on disk
