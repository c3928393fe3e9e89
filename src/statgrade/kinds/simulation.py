"""A simulation, judged by the distribution of what it returns, never by its seed."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar

import numpy as np

from statgrade.compare.forms import Floats, FormError
from statgrade.compare.marks import CALL_IT, Cases, Chart, Expectation, Mark, mark_for
from statgrade.compare.samples import (
    Sample,
    columns_of,
    p_values,
    repeats_few_values,
    shares_of,
    stack,
    summarise,
)
from statgrade.compare.show import count, show, show_call
from statgrade.compare.two_sample import Binned
from statgrade.inspection.answers import Answers, Outcome, Reads
from statgrade.inspection.namespace import LocalAnswers
from statgrade.kinds.base import Code, Context, EditTest, Kind
from statgrade.kinds.function import about_code, no_result, not_a_function

Batches = list[list[Outcome]]  # the calls on each input
_FIRST_CALLS = (1, 4, 16)  # on each input, when edits are screened
_EDIT_FIT, _MAX_SECONDS = 0.002, 10.0
_HINT_FIT = 1e-4  # a hint is a claim about the student's code, so it needs a better fit than a pass
_SLIP_FIT = 0.01  # and one that no author foresaw needs a better fit still
_MANY_VALUES = 8
# Guesses at a cause, which give way to one that is shown.
_NOT_RANDOM = "Is it a constant or a formula, or does it count something that is always the same?"
_NOT_FINITE = "Does it divide by zero, or take the logarithm or root of a negative number?"
_NOT_FRESH = "Each repetition needs new draws. Is a seed set, or a sample reused, in the loop?"
_FROM_A_LIST = Expectation(
    None,
    0.5,
    "The results repeat a few hundred values at most. Draw from the whole continuous range, and "
    "not from a list or a grid.",
    "drawn_from_a_list",
)
_SLIPS: list[tuple[str, Callable[[Floats], Floats], float, str]] = [
    ("percent", lambda x: x / 100, 0.5, "Those are percentages. Give a proportion, from 0 to 1."),
    ("complement", lambda x: 1 - x, 0.0, "That is the share of the opposite event."),
]


@dataclass
class Simulation(Kind):
    name: ClassVar[str] = "simulation"
    reads: ClassVar[Reads] = "function"
    is_random: ClassVar[bool] = True
    calls: int = 0  # per input; 0 leaves it to `calls_for`
    independent: bool = True  # the rows of a returned array are independent draws

    def calls_for(self, pooled: bool, shape: Sequence[int]) -> int:
        return self.calls or (min(100, max(16, 480 // shape[0])) if pooled else 100)

    def expect(self, code: Code, context: Context) -> list[Sample]:
        rng, samples = context.rng(), []
        for arguments in context.inputs:
            first = code(*deepcopy(arguments), rng)
            # If the reference's entries each have a meaning, so have those of a mistake's array.
            like = context.reference(*deepcopy(arguments), rng) if context.reference else first
            has_rows = isinstance(like, np.ndarray | list) and np.size(first) > 1
            pooled = self.independent and has_rows
            size = max(500, 10 * self.calls_for(pooled, np.shape(first)))
            protect = deepcopy if any(map(np.ndim, arguments)) else tuple
            values = np.array([code(*protect(arguments), rng) for _ in range(size)], float)
            if not np.isfinite(values).all():
                raise FormError("NaN or infinity at some draws; choose inputs where it cannot")
            samples.append(summarise(values, pooled))
        return samples

    def observe(self, name: str, answers: Answers, cases: Cases) -> Batches:
        calls = self.calls_for(cases.right[0].pooled, cases.right[0].shape)
        outcomes = answers.call(name, cases.inputs, cases.seed, calls, cases.secret)
        return [outcomes[start : start + calls] for start in range(0, len(outcomes), calls)]

    def accepts(self, found: Batches, expected: list[Sample], cases: Cases) -> bool:
        return not found[-1][-1].error and _fit(found, expected, cases) > cases.false_failure

    def edit_test(self, name: str, answers: Answers, cases: Cases) -> EditTest:
        """A few calls rule out an edit that fails, misses by far, or acts as an earlier one did.

        Of hundreds of edits, some come near by chance. So one has to fit better than an answer.
        """
        strict = replace(cases, false_failure=_EDIT_FIT)
        usual = self.calls_for(cases.right[0].pooled, cases.right[0].shape)
        thorough = replace(self, calls=3 * usual)
        tried: set[bytes] = set()

        def passes(sources: Sequence[str], seconds: float) -> bool:
            for calls in _FIRST_CALLS:
                edited = answers.edited(sources, min(_MAX_SECONDS, calls * seconds))
                outcomes = edited.call(name, cases.inputs, cases.seed, calls, cases.secret)
                if outcomes[-1].error:
                    return False
                batches = [outcomes[start:][:calls] for start in range(0, len(outcomes), calls)]
                if not any(_is_near(batches, fair.expected) for fair in cases.fair()):
                    return False
                pairs = zip(batches, cases.right, strict=True)
                results = b"".join(stack(batch, one).tobytes() for batch, one in pairs)
                if calls > 1 and results in tried:
                    return False
                tried.add(results)
            edited = answers.edited(sources, min(_MAX_SECONDS, thorough.calls * seconds))
            return self.passes(name, edited, strict) and thorough.passes(name, edited, strict)

        return passes

    def judge(self, name: str, answers: Answers, cases: Cases) -> Mark:
        definition = answers.definition(name)
        if definition is None:
            return not_a_function(name, answers)
        batches = self.observe(name, answers, cases)
        if mark := no_result(name, [outcome for batch in batches for outcome in batch]):
            return mark
        error = batches[-1][-1].error
        matched = None if error else self.match(batches, cases)
        if matched and not matched.mistake:
            if _is_from_a_list(name, answers, batches, matched.expected):
                return replace(mark_for(_FROM_A_LIST, "", ""), carry=CALL_IT)
            right = f"Distributed as it should be at {count(len(batches), 'setting')}."
            mark = mark_for(matched, "", right)
            if not cases.secret:
                mark.chart = _describe(name, cases.inputs[0], batches[0], matched.expected[0])[1]
            mark.exact = matched.expected is cases.right
            return mark
        varies = not error and len({show(outcome.value, 12) for outcome in batches[0]}) > 1
        seen, chart = "", None
        if not cases.brief:
            shown = cases.shown()
            batches = self.observe(name, answers, shown) if cases.secret else batches
            with np.errstate(all="ignore"):
                seen, chart = _worst_example(name, shown, batches)
        if matched:
            mark = mark_for(matched, _without_guess(seen), "")
        else:
            if not seen:
                failure = "raises an error" if error else "has the wrong distribution"
                seen = f"`{name}` looks right on the public examples, but {failure} on others."
                seen = f"`{name}` {failure} on the grader's inputs." if cases.brief else seen
            message = f"{seen} {about_code(name, definition)}".strip()
            mark = Mark("error" if error else "wrong", message, seen=_without_guess(seen))
        mark.line = "" if cases.brief else batches[-1][-1].line
        mark.chart, mark.carry = chart, CALL_IT if varies else None
        return mark

    def match(self, batches: Batches, cases: Cases) -> Expectation | None:
        """The first fair method that fits or, failing that, the mistake that fits best."""
        fits: list[tuple[float, Expectation]] = []
        for one in cases.expectations():
            if not one.mistake and self.accepts(batches, one.expected, cases):
                return one
            if one.mistake and not _is_finer(batches, one.expected):
                fits.append((_fit(batches, one.expected), one))
                if fits[-1][0] > 1:
                    return one
        if self.form.meaning == "probability" and all(fit <= _HINT_FIT for fit, _ in fits):
            for name, undo, credit, hint in _SLIPS:
                fit = _fit(batches, cases.right, change=undo)
                if fit > _SLIP_FIT and _shows_slip(batches, cases.right, undo):
                    fits.append((fit, Expectation(None, credit, hint, name)))
        fit, best = max(fits, key=lambda pair: pair[0], default=(0.0, None))
        return best if fit > _HINT_FIT else None

    def describe_pass(self, mark: Mark, cases: Cases) -> str:
        settings = count(len(cases.inputs), "public setting")
        return f"Its results are distributed as expected at {settings}. Grading uses others."

    def dump(self, expected: list[Sample]) -> Any:
        return [asdict(sample) for sample in expected]

    def load(self, stored: Any) -> list[Sample]:
        return [
            Sample(**one | {"columns": [Binned(**c) for c in one["columns"]]}) for one in stored
        ]

    def imitate(self, name: str, code: Code, result: Callable[[], Any]) -> Answers:
        return LocalAnswers({name: code})


def _without_guess(seen: str) -> str:
    for guess in (_NOT_RANDOM, _NOT_FINITE, _NOT_FRESH):
        seen = seen.removesuffix(f" {guess}")
    return seen


def _fit(
    batches: Batches,
    samples: list[Sample],
    cases: Cases | None = None,
    change: Callable[[Floats], Floats] = np.asarray,
) -> float:
    """One p-value for all inputs and columns together, by Bonferroni's bound.

    With `cases`, it stops as soon as the result is sure to fail them.
    """
    smallest, tests = 1.0, sum(len(sample.columns) for sample in samples)
    for outcomes, sample in zip(batches, samples, strict=True):
        with np.errstate(all="ignore"):
            try:
                outputs = change(stack(outcomes, sample))
            except FormError:
                return 0.0
            if not np.isfinite(outputs).all():
                return 0.0
            smallest = min(smallest, *p_values(outputs, sample))
        if cases and smallest * tests <= cases.false_failure:
            break
    return smallest * tests


def _is_near(batches: Batches, samples: list[Sample]) -> bool:
    """Whether, on each input, the first column's mean is within five standard errors."""
    for outcomes, sample in zip(batches, samples, strict=True):
        try:
            draws = columns_of(stack(outcomes, sample), sample.pooled)[0]
        except FormError:
            return False
        reach = 5 * sample.sd / len(draws) ** 0.5 + 0.2 * sample.sd + 1e-3 * abs(sample.mean)
        with np.errstate(all="ignore"):
            if not abs(draws.mean() - sample.mean) <= reach:
                return False
    return True


def _is_finer(batches: Batches, samples: list[Sample]) -> bool:
    """Whether the results take many values, and the samples only two.

    The test of fit has a bin for each of those, and cannot tell 0 or 1 from 0.1 or 0.9.
    """
    if any(np.count_nonzero(sample.shares) > 2 for sample in samples):
        return False
    with suppress(FormError):
        draws = columns_of(stack(batches[0], samples[0]), samples[0].pooled)[0]
        return len(np.unique(draws.round(9))) > _MANY_VALUES
    return False


def _is_from_a_list(name: str, answers: Answers, batches: Batches, right: list[Sample]) -> bool:
    """The test of fit sees only bins, and a grid fills them as well as a continuous draw does."""
    pairs = zip(batches, right, strict=True)
    repeats = all(repeats_few_values(stack(batch, one), one) for batch, one in pairs)
    return repeats and "round" not in " ".join(answers.code(name))


def _shows_slip(batches: Batches, right: list[Sample], undo: Callable[[Floats], Floats]) -> bool:
    """Whether undoing a slip leaves probabilities that vary, and have the right mean and spread.

    The test of fit sees only bins, and for a rare event a constant falls in the right one.
    """
    varies = False
    for outcomes, expected in zip(batches, right, strict=True):
        outputs = undo(stack(outcomes, expected))
        draws = columns_of(outputs, expected.pooled)[0]
        margin = 5 * expected.sd / np.sqrt(len(draws)) + 1e-3 * expected.mean
        if np.abs(outputs - 0.5).max() > 0.5 + 1e-9 or abs(draws.mean() - expected.mean) > margin:
            return False
        varies = varies or draws.std() > expected.sd / 3
    return varies


def _worst_example(name: str, cases: Cases, batches: Batches) -> tuple[str, Chart | None]:
    if error := batches[-1][-1].error:
        return f"{show_call(name, cases.inputs[len(batches) - 1], True)} failed: {error}.", None
    right = cases.right
    fits = [_fit([batch], [one]) for batch, one in zip(batches, right, strict=True)]
    worst = int(np.argmin(fits))
    if fits[worst] > 1e-3:
        return "", None
    return _describe(name, cases.inputs[worst], batches[worst], right[worst])


def _describe(
    name: str, arguments: Sequence[Any], outcomes: list[Outcome], expected: Sample
) -> tuple[str, Chart | None]:
    """How the outputs on one input differ from the expected ones, in words and as a picture."""
    call = show_call(name, arguments, True)
    try:
        outputs = stack(outcomes, expected)
    except FormError as error:
        return f"{call} returned {error}.", None
    if not np.isfinite(outputs).all():
        return f"{call} returned NaN or infinity. {_NOT_FINITE}", None
    draws = columns_of(outputs, expected.pooled)[0]
    caption = f"{len(draws):,} results of {call}"
    chart = Chart(expected.edges, shares_of(draws, expected.edges), expected.shares, caption)
    if (outputs == outputs[0]).all():
        return f"{call} returned the same result on all {len(outputs)} calls. {_NOT_RANDOM}", chart
    if expected.pooled and (outputs == outputs[:, :1]).all():
        return f"{call} returned one value over and over. {_NOT_FRESH}", chart
    fits = p_values(outputs, expected)
    if fits[0] > 1e-3 and len(fits) > 1:
        if expected.pooled and np.argmin(fits) == len(fits) - 1:
            return f"The results within one call of {call} are not independent draws.", chart
        return f"The first number from {call} behaves well, but the others do not.", chart
    mine = f"mean {draws.mean():.3g} and sd {draws.std():.2g}"
    right = f"mean {expected.mean:.3g} and sd {expected.sd:.2g}"
    alike = np.allclose(
        [draws.mean(), draws.std()], [expected.mean, expected.sd], 0, expected.sd / 8
    )
    if alike:
        return f"The results of {call} have the right mean and sd, but the wrong shape.", chart
    return f"The results of {call} have {mine}; they should have about {right}.", chart
