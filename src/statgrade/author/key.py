"""The answer key of one variant: every way in which each answer can come out."""

from collections import OrderedDict
from collections.abc import Iterator, Mapping
from copy import copy, deepcopy
from functools import lru_cache
from itertools import combinations, islice, product
from math import isfinite
from types import FunctionType
from typing import Any
from warnings import catch_warnings, simplefilter

import numpy as np

from statgrade.answers.laws import Law
from statgrade.answers.plain import normalise
from statgrade.answers.source import Arguments
from statgrade.author.activity import Activity
from statgrade.author.graph import Graph
from statgrade.author.inputs import derive_seed, hidden_inputs, public_inputs, tag
from statgrade.author.questions import AnyQuestion, Code, parameters, standing_in, where
from statgrade.errors import GraderError
from statgrade.judge.choices import selection
from statgrade.judge.compare import is_extreme, round_to
from statgrade.judge.forms import FormError, has_parts, is_text, numbers
from statgrade.judge.marks import Mark, Trial, Way
from statgrade.judge.plots import Plot
from statgrade.judge.simulations import FALSE_FAILURE, Expected, Sampling, summarise

# What stands in for earlier answers: a value for a value, code for a function.
Own = Mapping[str, Any]
_REMEMBERED = 4000
_MAX_SUBSETS = 15


class Trials:
    """What all variants share: the inputs of functions, and the results of running on them."""

    def __init__(self, activity: Activity, seed: str) -> None:
        self.activity, self.seed = activity, seed
        self.memo: OrderedDict[Any, Any] = OrderedDict()
        self._inputs: dict[tuple[str, str], list[Arguments]] = {}

    def inputs(self, question: AnyQuestion, purpose: str) -> list[Arguments]:
        """`hidden` ones are scored, `public` ones handed out, and `shown` ones put in feedback."""
        if (question.name, purpose) not in self._inputs:
            self._inputs[question.name, purpose] = self._draw(question, purpose)
        return self._inputs[question.name, purpose]

    def _draw(self, question: AnyQuestion, purpose: str) -> list[Arguments]:
        if purpose == "hidden":
            return hidden_inputs(question, self.seed)
        if purpose == "public" or question.kind == "simulation":
            return public_inputs(question)
        scored = set(map(tag, self.inputs(question, "hidden")))
        drawn = [x for batch in range(3) for x in public_inputs(question, batch)]
        return [arguments for arguments in drawn if tag(arguments) not in scored]


class Key:
    def __init__(self, trials: Trials, given: Mapping[str, Any]) -> None:
        self.trials, self.given = trials, given
        self.activity = trials.activity
        self.graph = Graph(self.activity, given)
        self.questions = {n: q for n, q in self.graph.questions.items() if n in self.graph.asked}
        self._scope = object()  # not the key itself, or the memo would keep all its data alive
        self._given_tags = set(map(tag, given.values()))
        self._inputs: dict[tuple[str, str], list[Arguments]] = {}
        self._expected: dict[str, Any] = {}

    def reseeded(self, seed: str) -> "Key":
        """The same variant in a course with another seed."""
        other = copy(self)
        other.trials, other._inputs, other._expected = Trials(self.activity, seed), {}, {}
        return self if seed == self.trials.seed else other

    def prepare(self) -> None:
        """Run every reference now, so that a broken one stops the run before any student's."""
        for name in self.questions:
            self.expected(name)

    def expected(self, name: str) -> Any:
        if name not in self._expected:
            question = self.questions[name]
            self._expected[name] = self.run_strictly(question, question.reference)
        return self._expected[name]

    def numbers(self) -> dict[str, float]:
        """The answers that are single numbers, other than counts."""
        values = {n: self.expected(n) for n, q in self.questions.items() if q.kind == "value"}
        return {
            n: value for n, value in values.items() if isinstance(value, float) and isfinite(value)
        }

    def run_strictly(self, question: AnyQuestion, code: Code, purpose: str = "hidden") -> Any:
        """What correct code gives. It is the author's fault if that is no fair answer."""
        try:
            result = self.run(question, code, {}, purpose)
            _validate(question, result)
        except GraderError:
            raise
        except Exception as error:
            reason = f"returns {error}" if isinstance(error, FormError) else f"raised {error!r}"
            raise GraderError(f"{where(code)}: {code.__name__} {reason}") from error
        return result

    def inputs(self, question: AnyQuestion, purpose: str) -> list[Arguments]:
        if (question.name, purpose) not in self._inputs:
            inputs = self.trials.inputs(question, purpose)
            if purpose != "hidden":  # an example at the variant's own numbers would be an answer
                inputs = [x for x in inputs if not set(map(tag, x)) <= self._given_tags]
            self._inputs[question.name, purpose] = inputs
        return self._inputs[question.name, purpose]

    def trial(self, question: AnyQuestion, marks: Mapping[str, Mark], purpose: str) -> Trial:
        secret = purpose == "hidden"
        seed = derive_seed(self.trials.seed if secret else "public", question.name, "calls")
        return Trial(
            self.inputs(question, purpose), self.ways(question, marks, purpose), seed, secret
        )

    def sampling(self, question: AnyQuestion) -> Sampling:
        simulations = sum(q.kind == "simulation" for q in self.questions.values())
        pooled = self.expected(question.name)[0].pooled
        return Sampling(_calls(question, pooled), FALSE_FAILURE / simulations)

    def ways(
        self, question: AnyQuestion, marks: Mapping[str, Mark], purpose: str = "hidden"
    ) -> Iterator[Way]:
        """Right ways first, then carried ones, then mistakes. Each is computed only if reached."""
        if purpose == "hidden":
            yield Way(self.expected(question.name), code=question.reference)
        else:
            yield Way(self.run_strictly(question, question.reference, purpose))
        for way, code, own in self._recipes(question, marks):
            try:
                way.expected = self.run(question, code, own, purpose)
            except Exception:
                continue  # a student's value, or a mistake, may be no fit input for later code
            # Too many things lead to a 0 or a 1 for it to point at an earlier question's mistake.
            vague = way.mistake and own and question.kind == "value" and is_extreme(way.expected)
            if not vague:
                yield way

    def _recipes(
        self, question: AnyQuestion, marks: Mapping[str, Mark]
    ) -> Iterator[tuple[Way, Code, Own]]:
        needs = self.graph.needs(question.name)
        theirs = {n: marks[n].own for n in needs if n in marks and marks[n].own is not None}
        faulty = [name for name in theirs if marks[name].verdict != "correct"]
        right = {name: own for name, own in theirs.items() if name not in faulty}
        for code in question.accepted:
            yield Way(None, code=code), code, {}
        # The student may have built on any of their faulty answers and worked round the rest.
        subsets = (s for size in range(len(faulty), 0, -1) for s in combinations(faulty, size))
        for subset in [(), *islice(subsets, _MAX_SUBSETS)]:
            base = right | {name: theirs[name] for name in subset}
            for code in self.graph.routes(question):
                if set(subset) <= self.graph.needs_of(question, code):
                    sources = [n for n in subset if n in self.graph.uses(question, code)]
                    for own in filter(None, self._as_copied(question, code, base)):
                        yield Way(None, carried_from=tuple(sources or subset), code=code), code, own
        for own in [{}, *filter(None, [theirs])]:
            for m in question.mistakes:
                if not own or self.graph.needs_of(question, m.code) & own.keys():
                    yield Way(None, m.credit, m.hint, m.name, code=m.code), m.code, own
        yield from self._inherited(question)

    def _inherited(self, question: AnyQuestion) -> Iterator[tuple[Way, Code, Own]]:
        """An earlier question's known mistake, made afresh in this one."""
        if question.kind == "choice":
            return
        routes = self.graph.routes(question)[: 1 if question.kind == "simulation" else None]
        for code, name in product(routes, self.graph.needs(question.name)):
            earlier = self.questions[name]
            for m in earlier.mistakes if name in self.graph.needs_of(question, code) else ():
                own = m.code if earlier.is_code else self.run(earlier, m.code, {})
                yield Way(None, m.credit, m.hint, m.name), code, {name: own}

    def _as_copied(self, question: AnyQuestion, code: Code, base: Own) -> Iterator[Own]:
        """Earlier answers as they stand, then as a student may have rounded and retyped them."""
        yield base
        if question.kind != "value":
            return
        needs = self.graph.needs_of(question, code)
        used = self.graph.uses(question, code)
        values = [n for n in self.questions if n in needs and self.questions[n].kind == "value"]
        direct = [name for name in values if name in used]
        for names in (direct, [name for name in values if name not in used]):
            if len(names) > 3:
                choices = [(figures,) * len(names) for figures in (3, 4, 5, 6)]
            else:
                choices = list(product((0, 3, 4, 5, 6), repeat=len(names)))[1:]
            for choice in choices:
                pairs = [
                    (name, figures) for name, figures in zip(names, choice, strict=True) if figures
                ]
                kept = {n: own for n, own in base.items() if names is direct or n not in direct}
                yield kept | {n: round_to(base.get(n, self.expected(n)), f) for n, f in pairs}
        # An optimiser or an argmax over rounded results would land somewhere else altogether.
        exact = not (question.form.tolerance or question.form.within or question.few)
        smooth = exact and isinstance(self.expected(question.name), float | tuple)
        for name, figures in product(sorted(used), (3, 4, 5) if smooth else ()):
            if name in self.questions and self.questions[name].kind == "function":
                yield {
                    **base,
                    name: _rounding(base.get(name, self.questions[name].reference), figures),
                }

    def run(self, question: AnyQuestion, code: Code, own: Own, purpose: str = "hidden") -> Any:
        """The result of `code` when `own` stands in for earlier answers."""
        if not all(isinstance(item, float | FunctionType) for item in own.values()):
            return self._compute(question, code, own, purpose)
        memo = self.trials.memo
        # Variants share their inputs, so one run of a function serves them all.
        scope = tuple(map(id, self.inputs(question, purpose))) if question.is_code else self._scope
        label = (question.name, code, scope, purpose, frozenset(own.items()))
        if (result := memo.get(label)) is None:
            result = memo[label] = self._compute(question, code, own, purpose)
            if len(memo) > _REMEMBERED:
                memo.popitem(last=False)
        return result

    def _compute(self, question: AnyQuestion, code: Code, own: Own, purpose: str) -> Any:
        stand_ins = {name: item for name, item in own.items() if self.questions[name].is_code}
        with standing_in(stand_ins), np.errstate(all="ignore"), catch_warnings():
            simplefilter("ignore")
            if question.kind == "function":
                return [normalise(code(*deepcopy(x))) for x in self.inputs(question, purpose)]
            if question.kind == "simulation":
                return self._sample(question, code, purpose, brief=bool(own))
            result = code(*self.arguments(code, own))
        if isinstance(result, Plot):
            return result.standing_on(lambda: standing_in(stand_ins))
        return normalise(result)

    def arguments(self, code: Code, own: Own) -> list[Any]:
        return [self._argument(name, own) for name in parameters(code)]

    def _argument(self, name: str, own: Own) -> Any:
        if name in self.given:
            return deepcopy(self.given[name])
        earlier = self.graph.questions[name]
        if earlier.is_code:
            return earlier
        if name in own:
            return deepcopy(own[name])
        relevant = {n: own[n] for n in self.graph.needs(name) if n in own}
        return deepcopy(self.run(earlier, earlier.reference, relevant))

    def _sample(
        self, question: AnyQuestion, code: Code, purpose: str, brief: bool
    ) -> list[Expected]:
        seed = self.trials.seed if purpose == "hidden" else "public"
        rng = np.random.default_rng(derive_seed(seed, question.name, "reference"))
        samples = []
        for arguments in self.inputs(question, purpose):
            first = code(*deepcopy(arguments), rng)
            pooled = (
                question.independent and isinstance(first, np.ndarray | list) and np.size(first) > 1
            )
            # The student's own function is slow to call, so a carried sample is smaller.
            size = max(500, 10 * _calls(question, pooled)) // (3 if brief else 1)
            protect = deepcopy if any(map(np.ndim, arguments)) else tuple
            outputs = [code(*protect(arguments), rng) for _ in range(size)]
            values = np.array(outputs, float)
            if not np.isfinite(values).all():
                raise FormError("NaN or infinity at some draws; choose inputs where it cannot")
            samples.append(summarise(values, pooled))
        return samples


@lru_cache(maxsize=500)
def _rounding(code: Code, figures: int) -> Code:
    return lambda *arguments: round_to(normalise(code(*arguments)), figures)


def _calls(question: AnyQuestion, pooled: bool) -> int:
    return question.calls or (16 if pooled else 100)


def _validate(question: AnyQuestion, result: Any) -> None:
    if question.kind == "plot" and not isinstance(result, Plot):
        raise FormError("something other than a Plot")
    if question.kind == "choice":
        picked = selection(result, question.options)
        if picked is None or (len(picked) > 1 and not question.several):
            raise FormError(f"{result!r}, which is not one of its options")
    if question.kind in ("value", "function"):
        for value in result if question.kind == "function" else [result]:
            _validate_value(value)


def _validate_value(value: Any) -> None:
    if has_parts(value):
        for part in value:
            _validate_value(part)
    elif not (is_text(value) or isinstance(value, Law)) and np.isnan(numbers(value)).any():
        raise FormError("NaN, which no answer can match")
