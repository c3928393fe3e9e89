"""Finds the slip in a student's code, by editing it until it passes."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from itertools import islice

from statgrade.author.questions import AnyQuestion, bare_definition, parameters
from statgrade.catalogue import Edit, Scope, edits, typed_numbers
from statgrade.grading.other_data import check_on_other_data
from statgrade.grading.own_code import OwnCode
from statgrade.key.answer_key import AnswerKey
from statgrade.sandbox.reading import ChildAnswers

MAX_EDITS = 500
_MAX_BY_CHANCE = 80  # for a count or a distribution, which the less likely edits may hit by chance


def find_repair(
    key: AnswerKey,
    code: OwnCode,
    answers: ChildAnswers,
    scope: Scope,
    seconds: float,
    clock: Callable[[], float],
    shared: Collection[int] = (),
) -> tuple[Edit | None, bool]:
    """The likeliest edit that makes the answer right, and whether `seconds` ran out first.

    The statements at `shared` are also behind later wrong answers, so the slip is likelier there.
    """
    name, question, sources = code.name, key.questions[code.name], code.sources()
    kind, cases = question.kind, key.cases(question, {})
    first, holds_elsewhere = cases.first_input(), check_on_other_data(key, question, code, answers)
    by_chance = kind.is_random or isinstance(cases.right, int) or kind.form.within
    started = clock()

    def passes(edited: Sequence[str], limit: float) -> bool:
        tried = answers.edited(edited, limit)
        # Most edits fail on the first input, and are spared the rest.
        return all(
            kind.passes(name, tried, some) for some in ([first, cases] if first else [cases])
        )

    if passes(sources, 5 * seconds):
        return None, False  # it is running these again, and no edit, that makes the difference
    limit = 0.03 + 3 * max(1, len(cases.inputs)) * (clock() - started)
    scope = _with_ingredients(scope, question)
    own = (edit for edit in edits(sources, scope) if not code.steps[edit.statement].is_provided)
    found: Iterable[Edit] = islice(own, _MAX_BY_CHANCE if by_chance else MAX_EDITS)
    for edit in sorted(found, key=lambda edit: edit.statement not in shared) if shared else found:
        if clock() - started > seconds:
            return None, True
        edited = [edit.source if i == edit.statement else s for i, s in enumerate(sources)]
        if passes(edited, limit) and holds_elsewhere(edited):
            return edit, False
    return None, False


def _with_ingredients(scope: Scope, question: AnyQuestion) -> Scope:
    """The scope, with what the reference works from: a wrong ingredient is likely one of those."""
    try:
        numbers = typed_numbers(bare_definition(question.reference))
    except OSError:
        numbers = []  # its source is not on disk
    needed = [] if question.is_code else list(parameters(question.reference))
    return replace(scope, needed=needed, numbers=numbers)
