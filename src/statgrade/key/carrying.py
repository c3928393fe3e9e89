"""The results that an answer has if it makes a known mistake, or follows from a wrong answer.

Only typed numbers and choices follow in this way, through the reference. Code is run again instead,
by grading/experiment.py.
"""

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from itertools import combinations, islice, product, tee
from typing import TYPE_CHECKING, Any

from statgrade.author.questions import AnyQuestion, Code
from statgrade.catalogue import OF_WRITING
from statgrade.catalogue.distributions import FIXED_LEVEL
from statgrade.compare.draws import Draws
from statgrade.compare.equality import is_extreme, round_to
from statgrade.compare.marks import Expectation, Mark
from statgrade.inspection.editing import TimeLimit, time_limit
from statgrade.inspection.plain import to_plain
from statgrade.key.edited_references import slips_of
from statgrade.key.fresh_draws import with_fresh_histograms
from statgrade.key.inputs import Purpose
from statgrade.kinds.base import without_last_digits

if TYPE_CHECKING:
    from statgrade.key.answer_key import AnswerKey

# What takes the place of earlier answers: a value for a value, code for a function.
StandIns = Mapping[str, Any]
_Recipe = tuple[Expectation, Code, StandIns]
_MAX_SUBSETS, _MAX_INHERITED = 15, 25
_MISWRITTEN = "Compare it with the formula, step by step."
_SECONDS = 5.0  # for an edited reference, which may loop for ever


def carried_and_mistaken(
    key: "AnswerKey", question: AnyQuestion, marks: Mapping[str, Mark], purpose: Purpose
) -> Iterator[Expectation]:
    results = _results(key, question, _recipes(key, question, marks), purpose)
    if not (question.kind.reads == "figure" and key.graph.rests_on_chance(question.name)):
        yield from results
        return
    # The rest of a plot that is drawn afresh may still show the student's own earlier answers.
    right = [key.expected(question.name)]
    for one in results:
        yield one
        if not (one.mistake or one.carried_from):
            right.append(one.expected)
    yield from (Expectation(with_fresh_histograms(key, question, plot)) for plot in right)


def catalogue_slips(
    key: "AnswerKey", question: AnyQuestion, purpose: Purpose
) -> Iterator[Expectation]:
    """Slips in the reference, then in the earlier references that it uses, made afresh here."""
    if key.is_guessable(question.name) or not slips_of(question):
        return  # among few possibilities, something always fits
    if (question.name, purpose) not in key.slips:
        key.slips[question.name, purpose] = _Lazy(_catalogue_slips(key, question, purpose))
    yield from key.slips[question.name, purpose]


class _Lazy:
    """An iterator that can be gone through again, and computes each item only once."""

    def __init__(self, source: Iterator[Expectation]) -> None:
        self.start = tee(source, 1)[0]

    def __iter__(self) -> Iterator[Expectation]:
        return copy(self.start)


def _catalogue_slips(
    key: "AnswerKey", question: AnyQuestion, purpose: Purpose
) -> Iterator[Expectation]:
    used = key.graph.uses(question, question.reference) if purpose == "hidden" else set()
    seen = {_tag(key.expected(question.name, purpose))}
    if question.kind.is_drawn:  # each slip in an earlier plain answer would cost a simulation
        used = {name for name in used if key.questions[name].kind.is_drawn}
    for name in (question.name, *(name for name in key.questions if name in used)):
        for slip in slips_of(key.questions[name])[
            : None if name == question.name else _MAX_INHERITED
        ]:
            if slip.name == FIXED_LEVEL.name and not question.is_code:
                continue  # at one level, a typed 1.96 is only rounded
            try:
                with time_limit(_SECONDS):
                    if name == question.name:
                        result = key.run(question, slip.code, {}, purpose)
                    else:
                        stand_ins = {name: _stand_in(key, name, slip.code)}
                        result = key.run(question, question.reference, stand_ins, purpose)
                question.kind.validate(result)
            except (Exception, TimeLimit):
                continue
            if _tag(result) not in seen and not (question.is_calculated and is_extreme(result)):
                seen.add(_tag(result))
                credit = 0.0 if key.is_given(result) else slip.credit  # a stub earns nothing
                # It is shown of the result, and not of any line of the student's.
                idea = _MISWRITTEN if slip.name in OF_WRITING else slip.hint
                hint = f"The result points to a slip somewhere in the working. {idea}"
                yield Expectation(result, credit, hint, slip.name, made_in=name)


def _tag(result: Any) -> str:
    value = result.first if isinstance(result, Draws) else result
    return repr(without_last_digits(to_plain(value)))


def _results(
    key: "AnswerKey", question: AnyQuestion, recipes: Iterable[_Recipe], purpose: Purpose
) -> Iterator[Expectation]:
    for expectation, code, stand_ins in recipes:
        try:
            expectation.expected = key.run(question, code, stand_ins, purpose)
        except Exception:
            continue  # a student's value, or a mistake, may be no fit input for later code
        # Too many things lead to a 0 or a 1 for it to point at an earlier question's mistake.
        inherited = expectation.mistake and stand_ins and question.is_calculated
        if not (inherited and is_extreme(expectation.expected)):
            yield expectation


def _stand_in(key: "AnswerKey", name: str, code: Code) -> Any:
    earlier = key.questions[name]
    return code if earlier.is_code else key.example(earlier, code, {})


def _recipes(
    key: "AnswerKey", question: AnyQuestion, marks: Mapping[str, Mark]
) -> Iterator[_Recipe]:
    graph = key.graph
    needs = graph.needs(question.name)
    theirs = {n: marks[n].carry for n in needs if n in marks and marks[n].carry is not None}
    faulty = [name for name in theirs if marks[name].verdict != "correct"]
    right = {name: value for name, value in theirs.items() if name not in faulty}
    # The student may have built on any of their faulty answers and worked round the rest.
    subsets = (s for size in range(len(faulty), 0, -1) for s in combinations(faulty, size))
    for subset in [(), *islice(subsets, _MAX_SUBSETS)] if marks else ():
        base = right | {name: theirs[name] for name in subset}
        for code in graph.routes(question):
            if set(subset) <= graph.needs_of(question, code):
                sources = tuple(n for n in subset if n in graph.uses(question, code)) or subset
                for stand_ins in filter(None, _as_copied(key, question, code, base)):
                    yield Expectation(None, carried_from=sources), code, stand_ins
    for stand_ins in [{}, *filter(None, [theirs])]:
        for m in question.mistakes:
            if not stand_ins or graph.needs_of(question, m.code) & stand_ins.keys():
                yield Expectation(None, m.credit, m.hint, m.name), m.code, stand_ins
    yield from _inherited(key, question)


def _inherited(key: "AnswerKey", question: AnyQuestion) -> Iterator[_Recipe]:
    """An earlier question's known mistake, made afresh in this one."""
    if not (question.is_code or question.is_calculated):
        return
    routes = key.graph.routes(question)[: 1 if question.kind.is_random else None]
    for code, name in product(routes, key.graph.needs(question.name)):
        earlier = key.questions[name]
        for m in earlier.mistakes if name in key.graph.needs_of(question, code) else ():
            yield (
                Expectation(None, m.credit, m.hint, m.name, made_in=name),
                code,
                {name: _stand_in(key, name, m.code)},
            )


def _as_copied(
    key: "AnswerKey", question: AnyQuestion, code: Code, base: StandIns
) -> Iterator[StandIns]:
    """Earlier answers as they stand, then as a student may have rounded and retyped them."""
    yield base
    if not question.is_calculated or question.kind.is_drawn:  # chance hides such rounding
        return
    needs, used = key.graph.needs_of(question, code), key.graph.uses(question, code)
    values = [n for n, earlier in key.questions.items() if n in needs and earlier.is_calculated]
    values = [n for n in values if n in base or not key.questions[n].kind.is_drawn]
    direct = [name for name in values if name in used]
    for names in (direct, [name for name in values if name not in used]):
        if len(names) > 3:
            choices = [(figures,) * len(names) for figures in (3, 4, 5, 6)]
        else:
            choices = list(product((0, 3, 4, 5, 6), repeat=len(names)))[1:]
        kept = {n: value for n, value in base.items() if names is direct or n not in direct}
        for choice in choices:
            pairs = zip(names, choice, strict=True)
            yield kept | {n: round_to(base.get(n, key.expected(n)), f) for n, f in pairs if f}
