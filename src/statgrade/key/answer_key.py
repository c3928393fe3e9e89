"""The answer key of one variant: the right result of each question, and the other known ones."""

import copyreg
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy, deepcopy
from functools import partial
from importlib import import_module
from itertools import takewhile
from math import isfinite
from types import FunctionType, ModuleType
from typing import Any
from warnings import catch_warnings, simplefilter

import numpy as np

from statgrade.author.activity import Activity
from statgrade.author.questions import AnyQuestion, Code, parameters, standing_in, where
from statgrade.compare.draws import Draws
from statgrade.compare.forms import FormError
from statgrade.compare.marks import FALSE_FAILURE, Cases, Expectation, Mark
from statgrade.errors import GraderError
from statgrade.inspection.answers import Arguments
from statgrade.inspection.plain import normalise
from statgrade.key.carrying import StandIns, carried_and_mistaken, catalogue_slips
from statgrade.key.common_draws import CommonDraws
from statgrade.key.dependencies import Graph, reads_rng
from statgrade.key.fresh_draws import other_choices
from statgrade.key.inputs import Purpose, derive_seed, draw, hidden_inputs, public_inputs, tag
from statgrade.key.loading import blaming
from statgrade.key.noise import rounding_noise
from statgrade.kinds.base import Context

How = Callable[[Code, Context], Any]
_REMEMBERED = 4000
# The result of scipy's t-test holds a module, and could otherwise not be copied for later code.
copyreg.pickle(ModuleType, lambda module: (import_module, (module.__name__,)))


class SharedKey:
    """What all variants share: the inputs of functions, and the results of running on them."""

    def __init__(self, activity: Activity, seed: str) -> None:
        self.activity, self.seed = activity, seed
        self.memo: OrderedDict[Any, Any] = OrderedDict()
        self._inputs: dict[tuple[str, Purpose], list[Arguments]] = {}

    def inputs(self, question: AnyQuestion, purpose: Purpose) -> list[Arguments]:
        if (question.name, purpose) not in self._inputs:
            self._inputs[question.name, purpose] = self._draw(question, purpose)
        return self._inputs[question.name, purpose]

    def _draw(self, question: AnyQuestion, purpose: Purpose) -> list[Arguments]:
        if question.name in self.activity.private:
            return (
                draw(question, derive_seed(self.seed, question.name)) if purpose == "hidden" else []
            )
        if purpose == "hidden":
            return hidden_inputs(question, self.seed)
        if purpose == "public" or question.kind.is_random:  # more settings would be slow
            return public_inputs(question)
        scored = set(map(tag, self.inputs(question, "hidden")))
        drawn = [x for batch in range(3) for x in public_inputs(question, batch)]
        return [arguments for arguments in drawn if tag(arguments) not in scored]


class AnswerKey:
    def __init__(self, shared: SharedKey, given: Mapping[str, Any]) -> None:
        if shared.activity.known:  # its functions read this variant's data, so none is shared
            shared = SharedKey(shared.activity.again(), shared.seed)
        self.shared, self.given = shared, given
        self.activity = shared.activity
        self.graph = Graph(self.activity, given)
        self.questions = {n: q for n, q in self.graph.questions.items() if n in self.graph.asked}
        self._scope = object()  # not the key itself, or the memo would keep all its data alive
        self._given_tags = set(map(tag, given.values()))
        self._inputs: dict[tuple[str, Purpose], list[Arguments]] = {}
        self._expected: dict[tuple[str, Purpose], Any] = {}
        self._noise: dict[str, float] = {}
        self._drawn: OrderedDict[Any, Any] = OrderedDict()  # the memo of what rests on chance
        self.slips: dict[tuple[str, Purpose], Iterable[Expectation]] = {}  # as far as computed
        self.common: CommonDraws | None = None  # set where forked workers share this key
        self.workings: dict[str, Any] = {}  # see key/workings.py
        self.packed: dict[str, bytes] = {}  # see key/packing.py
        for code, known in self.activity.known:
            with blaming(self.activity.path):
                known.update(code(*self.arguments(code, {})))

    def reseeded(self, seed: str) -> "AnswerKey":
        """The same variant in a course with another seed."""
        if seed == self.shared.seed:
            return self
        other = copy(self)
        other.shared, other._inputs, other._expected = SharedKey(self.activity, seed), {}, {}
        other.slips, other.workings, other._drawn, other.common = {}, {}, OrderedDict(), None
        return other

    def prepare(self) -> None:
        """Run every reference now, so that a broken one stops the run before any student's."""
        for name in self.questions:
            self.expected(name)

    def expected(self, name: str, purpose: Purpose = "hidden") -> Any:
        """What the reference gives. It is the author's fault if that is no fair answer."""
        if (name, purpose) not in self._expected:
            question = self.questions[name]
            code = question.reference
            try:
                result = self.run(question, code, {}, purpose)
                question.kind.validate(result)
            except GraderError:
                raise
            except Exception as error:
                reason = f"returns {error}" if isinstance(error, FormError) else f"raised {error!r}"
                raise GraderError(f"{where(code)}: {code.__name__} {reason}") from error
            self._expected[name, purpose] = result
        return self._expected[name, purpose]

    def is_guessable(self, name: str) -> bool:
        return self.questions[name].kind.is_guessable(self.expected(name))

    def drawn_again_with(self, name: str) -> list[str]:
        """The earlier answers whose code is run too, when a random value's is under a new seed."""
        earlier = takewhile(name.__ne__, self.graph.questions)
        drawn = [n for n in earlier if n in self.questions and self.questions[n].kind.is_drawn]
        return drawn if self.questions[name].kind.is_drawn else []

    def is_given(self, value: Any) -> bool:
        return not isinstance(value, Draws) and tag(value) in self._given_tags

    def numbers(self) -> dict[str, float]:
        """The answers that are single numbers, other than counts."""
        values = {name: self.expected(name) for name in self.questions}
        return {n: value for n, value in values.items() if type(value) is float and isfinite(value)}

    def inputs(self, question: AnyQuestion, purpose: Purpose) -> list[Arguments]:
        if not question.is_code:
            return []
        if (question.name, purpose) not in self._inputs:
            inputs = self.shared.inputs(question, purpose)
            if purpose != "hidden":  # an example at the variant's own numbers would be an answer
                inputs = [x for x in inputs if not set(map(tag, x)) <= self._given_tags]
            self._inputs[question.name, purpose] = inputs
        return self._inputs[question.name, purpose]

    def cases(
        self, question: AnyQuestion, marks: Mapping[str, Mark], purpose: Purpose = "hidden"
    ) -> Cases:
        """What an answer is judged against. It may follow from the earlier ones in `marks`."""

        def accepted() -> Iterator[Expectation]:
            for code in question.accepted:
                yield Expectation(self.run(question, code, {}, purpose))
            yield from other_choices(self, question)

        secret = purpose == "hidden" and question.is_code
        random = sum(q.kind.is_random or q.kind.is_drawn for q in self.questions.values())
        return Cases(
            self.expected(question.name, purpose),
            self.inputs(question, purpose),
            accepted,
            lambda: carried_and_mistaken(self, question, marks, purpose),
            lambda: catalogue_slips(self, question, purpose),
            (lambda: self.cases(question, {}, "shown")) if secret else None,
            derive_seed(self.shared.seed if secret else "public", question.name, "calls"),
            FALSE_FAILURE / max(1, random),
            self._noise_of(question),
            [value for value in self.given.values() if isinstance(value, int | float)],
            brief=question.name in self.activity.private,
        )

    def _noise_of(self, question: AnyQuestion) -> float:
        if question.name not in self._noise:
            code, value = question.reference, self.expected(question.name)
            plain = type(value) is float and question.kind.form.meaning == "number"
            noise = rounding_noise(code, self.arguments(code, {}), value) if plain else 0.0
            self._noise[question.name] = noise
        return self._noise[question.name]

    def run(
        self,
        question: AnyQuestion,
        code: Code,
        stand_ins: StandIns,
        purpose: Purpose = "hidden",
        draw: int = 0,
    ) -> Any:
        """What is expected of `code`, with `stand_ins` in the place of earlier answers.

        `draw` says which of their draws the other earlier answers take, if they are random.
        """
        return self._remembered(question.kind.expect, question, code, stand_ins, purpose, draw)

    def example(self, question: AnyQuestion, code: Code, stand_ins: StandIns, draw: int = 0) -> Any:
        """The object that `code` makes, such as a fitted model. Copy it before any use."""
        return self._remembered(question.kind.example, question, code, stand_ins, "hidden", draw)

    def _remembered(
        self,
        how: How,
        question: AnyQuestion,
        code: Code,
        stand_ins: StandIns,
        purpose: Purpose,
        draw: int,
    ) -> Any:
        by_chance = self.graph.rests_on_chance(question.name)
        draw = draw if by_chance else 0
        compute = partial(self._compute, how, question, code, stand_ins, purpose, draw)
        if not all(isinstance(item, float | FunctionType) for item in stand_ins.values()):
            return compute()
        if (
            self.common
            and draw
            and question.kind.is_drawn
            and code is question.reference
            and not stand_ins
        ):
            place = list(self.graph.questions).index(question.name)
            compute = partial(self.common.get, f"{how.__name__}-{place}-{draw}", compute)
        memo = self._drawn if by_chance else self.shared.memo
        # Variants share their inputs, so one run of a function serves them all.
        scope = tuple(map(id, self.inputs(question, purpose))) if question.is_code else self._scope
        items = frozenset(stand_ins.items())
        label = (how.__name__, question.name, code, scope, purpose, items, draw)
        if (result := memo.get(label)) is None:
            result = memo[label] = compute()
            if len(memo) > _REMEMBERED:
                memo.popitem(last=False)
        return result

    def _compute(
        self,
        how: How,
        question: AnyQuestion,
        code: Code,
        stand_ins: StandIns,
        purpose: Purpose,
        draw: int,
    ) -> Any:
        functions = {n: item for n, item in stand_ins.items() if self.graph.questions[n].is_code}
        seed = self.shared.seed if purpose == "hidden" else "public"
        with standing_in(functions), np.errstate(all="ignore"), catch_warnings():
            simplefilter("ignore")
            context = Context(
                [] if question.is_code else self.arguments(code, stand_ins, draw, question.name),
                self.inputs(question, purpose),
                lambda: np.random.default_rng(derive_seed(seed, question.name, "reference")),
                lambda: standing_in(functions),
                lambda: self._draws(question, code, stand_ins, context.arguments),
                None if code is question.reference else question.reference,
            )
            return how(code, context)

    def _draws(
        self, question: AnyQuestion, code: Code, stand_ins: StandIns, arguments: Sequence[Any]
    ) -> Draws:
        draws = Draws(
            lambda draw: normalise(self.example(question, code, stand_ins, draw)),
            reads_rng(code),
            self.graph.drawn_behind(question.name),
            {len(data) for data in arguments if getattr(data, "ndim", 0)},
        )
        draws.values(1)  # code that fails does so now, where its caller expects it
        return draws

    def arguments(
        self, code: Code, stand_ins: StandIns, draw: int = 0, asker: str = ""
    ) -> list[Any]:
        """A random value's `rng` is seeded for `asker`, its question, and for the `draw`."""
        return [
            np.random.default_rng(derive_seed(self.shared.seed, asker, "draw", draw))
            if name == "rng"
            else self._argument(name, stand_ins, draw)
            for name in parameters(code)
        ]

    def _argument(self, name: str, stand_ins: StandIns, draw: int) -> Any:
        if name in self.given:
            return deepcopy(self.given[name])
        earlier = self.graph.questions[name]
        if earlier.is_code:
            return earlier
        if name in stand_ins:
            value = stand_ins[name]
            return np.float64(value) if isinstance(value, float) else deepcopy(value)
        relevant = {n: stand_ins[n] for n in self.graph.needs(name) if n in stand_ins}
        return deepcopy(self.example(earlier, earlier.reference, relevant, draw))
