"""How often a function or simulation gets full marks, over many trials of the judge's pass rule."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import cache

import numpy as np

from statgrade.author.questions import AnyQuestion, Code
from statgrade.compare.marks import Cases
from statgrade.inspection.answers import Arguments, Outcome
from statgrade.inspection.namespace import LocalAnswers
from statgrade.inspection.plain import normalise
from statgrade.key.answer_key import AnswerKey
from statgrade.key.inputs import derive_seed, hidden_inputs

_POOL = 4  # a mistake is sampled this many times as often as a student's code is called


def trial_seed(key: AnswerKey, number: int) -> str:
    """The first trial is on the course's own hidden inputs."""
    return f"{key.shared.seed}/{number}" if number else key.shared.seed


def function_passes(
    key: AnswerKey, question: AnyQuestion, codes: list[Code], trials: int
) -> Counter[Code]:
    """In how many trials each code would get full marks. Each trial has new hidden inputs."""
    passes: Counter[Code] = Counter()
    for number in range(trials):
        inputs = hidden_inputs(question, trial_seed(key, number))
        outcomes, cases = _outcomes_on(inputs), Cases(None, inputs)
        for code in codes:
            passes[code] += any(
                question.kind.accepts(outcomes(code), (o.value for o in outcomes(right)), cases)
                for right in (question.reference, *question.accepted)
            )
    return passes


def _outcomes_on(inputs: list[Arguments]) -> Callable[[Code], Iterator[Outcome]]:
    """Each is computed only if it is reached, since most mistakes fail on their first input."""

    @cache
    def outcome(code: Code, place: int) -> Outcome:
        try:
            return Outcome(normalise(code(*deepcopy(inputs[place]))))
        except Exception as error:
            return Outcome(np.nan, repr(error))

    return lambda code: (outcome(code, place) for place in range(len(inputs)))


class _Resampled(LocalAnswers):
    """A simulation whose results are drawn from one larger run of it."""

    def __init__(self, name: str, code: Code, rng: np.random.Generator) -> None:
        super().__init__({name: code})
        self.simulate, self.rng = code, rng
        self.pool: list[Outcome] = []

    def call(
        self, name: str, inputs: Sequence[Arguments], seed: int, repeat: int, secret: bool
    ) -> list[Outcome]:
        size = _POOL * repeat
        if not self.pool:
            calls = (arguments for arguments in inputs for _ in range(size))
            self.pool = [Outcome(normalise(self.simulate(*deepcopy(x), self.rng))) for x in calls]
        places = self.rng.integers(size, size=(len(inputs), repeat))
        return [self.pool[size * i + j] for i, row in enumerate(places.tolist()) for j in row]


def simulation_passes(key: AnswerKey, question: AnyQuestion, code: Code, trials: int) -> int:
    """In how many trials a simulation would get full marks, on this key's inputs."""
    rng = np.random.default_rng(derive_seed(key.shared.seed, code.__name__))
    answers, cases = _Resampled(question.name, code, rng), key.cases(question, {})
    return sum(question.kind.passes(question.name, answers, cases) for _ in range(trials))
