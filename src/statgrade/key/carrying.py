"""The results that an answer has if it builds on a wrong one, or makes a known mistake."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import combinations, islice, product
from typing import TYPE_CHECKING, Any

from statgrade.author.questions import AnyQuestion, Code
from statgrade.compare.equality import is_extreme, round_to
from statgrade.compare.marks import Expectation, Mark
from statgrade.inspection.plain import normalise
from statgrade.key.inputs import Purpose

if TYPE_CHECKING:
    from statgrade.key.answer_key import AnswerKey

# What takes the place of earlier answers: a value for a value, code for a function.
StandIns = Mapping[str, Any]
_Recipe = tuple[Expectation, Code, StandIns]
_MAX_SUBSETS = 15


def carried_and_mistaken(
    key: "AnswerKey", question: AnyQuestion, marks: Mapping[str, Mark], purpose: Purpose
) -> Iterator[Expectation]:
    for expectation, code, stand_ins in _recipes(key, question, marks):
        try:
            expectation.expected = key.run(question, code, stand_ins, purpose)
        except Exception:
            continue  # a student's value, or a mistake, may be no fit input for later code
        # Too many things lead to a 0 or a 1 for it to point at an earlier question's mistake.
        inherited = expectation.mistake and stand_ins and question.is_calculated
        if not (inherited and is_extreme(expectation.expected)):
            yield expectation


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
    for subset in [(), *islice(subsets, _MAX_SUBSETS)]:
        base = right | {name: theirs[name] for name in subset}
        for code in graph.routes(question):
            if set(subset) <= graph.needs_of(question, code):
                sources = tuple(n for n in subset if n in graph.uses(question, code)) or subset
                for stand_ins in filter(None, _as_copied(key, question, code, base)):
                    yield Expectation(None, carried_from=sources, code=code), code, stand_ins
    for stand_ins in [{}, *filter(None, [theirs])]:
        for m in question.mistakes:
            if not stand_ins or graph.needs_of(question, m.code) & stand_ins.keys():
                yield Expectation(None, m.credit, m.hint, m.name, code=m.code), m.code, stand_ins
    yield from _inherited(key, question)


def _inherited(key: "AnswerKey", question: AnyQuestion) -> Iterator[_Recipe]:
    """An earlier question's known mistake, made afresh in this one."""
    if not question.kind.is_computed:
        return
    routes = key.graph.routes(question)[: 1 if question.kind.is_random else None]
    for code, name in product(routes, key.graph.needs(question.name)):
        earlier = key.questions[name]
        for m in earlier.mistakes if name in key.graph.needs_of(question, code) else ():
            stand_in = m.code if earlier.is_code else key.run(earlier, m.code, {})
            yield Expectation(None, m.credit, m.hint, m.name), code, {name: stand_in}


def _as_copied(
    key: "AnswerKey", question: AnyQuestion, code: Code, base: StandIns
) -> Iterator[StandIns]:
    """Earlier answers as they stand, then as a student may have rounded and retyped them."""
    yield base
    if not question.is_calculated:
        return
    needs, used = key.graph.needs_of(question, code), key.graph.uses(question, code)
    values = [n for n, earlier in key.questions.items() if n in needs and earlier.is_calculated]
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
    # An optimiser or an argmax over rounded results would land somewhere else altogether.
    form = question.kind.form
    exact = not (form.tolerance or form.within or key.is_guessable(question.name))
    if exact and isinstance(key.expected(question.name), float | tuple):
        for name, figures in product(sorted(used & key.questions.keys()), (3, 4, 5)):
            earlier = key.questions[name]
            if earlier.is_code and not earlier.kind.is_random:
                yield {**base, name: _rounding(base.get(name, earlier.reference), figures)}


@lru_cache(maxsize=500)
def _rounding(code: Code, figures: int) -> Code:
    return lambda *arguments: round_to(normalise(code(*arguments)), figures)
