"""Judges a simulation by the distribution of what it returns, never by its seed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from statgrade.answers.source import Answers, Outcome
from statgrade.judge.distributions import Binned, bin_reference, p_value
from statgrade.judge.forms import Floats, FormError, conform, numbers
from statgrade.judge.functions import THEIR_CODE, about_code, no_result, not_a_function
from statgrade.judge.marks import Chart, Form, Mark, Trial, Way, mark_for
from statgrade.judge.show import count, show, show_call

FALSE_FAILURE = 1e-6  # for a correct submission, over all of its simulations together
_HINT_FIT = 1e-4  # a hint is a claim about the student's code, so it needs a better fit than a pass
_SLIP_FIT = 0.01  # and one that no author foresaw needs a better fit still
_BARS = 24
_NOT_RANDOM = "A simulation draws at random, so a constant or a formula is not one."
_SLIPS: list[tuple[str, Callable[[Floats], Floats], float, str]] = [
    ("percent", lambda x: x / 100, 0.5, "Those are percentages. Give a proportion, from 0 to 1."),
    ("complement", lambda x: 1 - x, 0.0, "That is the share of the opposite event."),
]


@dataclass
class Sampling:
    calls: int  # per input
    alpha: float  # the false-failure rate that this question may spend


@dataclass
class Expected:
    """How a simulation's output is distributed on one input."""

    shape: list[int]  # of one call's output
    pooled: bool  # whether each row of an output is an independent draw
    columns: list[Binned]
    # For messages and pictures, about the first column:
    mean: float
    sd: float
    edges: list[float]
    shares: list[float]


def _columns(outputs: Floats, pooled: bool) -> list[Floats]:
    """The quantities to test. Within each, the entries are independent and alike."""
    rows = outputs.reshape(len(outputs) * outputs.shape[1] if pooled else len(outputs), -1)
    columns = list(rows.T)
    if len(columns) > 1:  # differences show how the columns move together
        columns += list(np.diff(rows[:, :4], axis=1).T)
    if pooled:  # a fixed list of typical values has the right histogram, but its mean never moves
        columns.append(outputs.reshape(len(outputs), -1).mean(axis=1))
    return columns


def summarise(outputs: Floats, pooled: bool) -> Expected:
    """Describe a reference's outputs, one per call. The first fifth only chooses the bins."""
    pilot, rest = (_columns(part, pooled) for part in np.split(outputs, [len(outputs) // 5]))
    draws = rest[0]
    edges = _edges(draws)
    return Expected(
        shape=list(outputs.shape[1:]),
        pooled=pooled,
        columns=list(map(bin_reference, pilot, rest)),
        mean=float(f"{draws.mean():.4g}"),
        sd=float(f"{draws.std():.3g}"),
        edges=edges,
        shares=_shares(draws, edges),
    )


def _edges(draws: Floats) -> list[float]:
    """Bins for a picture. Values on a grid get whole steps, or the bars would look ragged."""
    low, high = np.quantile(draws, [0.001, 0.999], method="nearest")
    values = np.unique(np.round(draws, 9))
    step = np.diff(values).min() if len(values) > 1 else abs(low) / 10 or 1.0
    width = step * np.ceil(max(high - low, step) / step / _BARS - 1e-6)
    bars = int((high - low) / width + 1e-6) + 1
    edges = low - step / 2 + width * np.arange(-2, bars + 3)
    return [float(f"{edge:.6g}") for edge in edges]


def _shares(draws: Floats, edges: list[float]) -> list[float]:
    counts = np.histogram(np.clip(draws, edges[0], edges[-1]), edges)[0]
    return [round(float(share), 4) for share in counts / len(draws)]


def _stack(outcomes: Sequence[Outcome], expected: Expected) -> Floats:
    template = np.zeros(expected.shape)
    values = [outcome.value for outcome in outcomes]
    if not expected.shape and all(type(value) is float for value in values):
        return np.array(values)
    return np.array([numbers(conform(value, template)) for value in values])


def p_values(outputs: Floats, expected: Expected) -> list[float]:
    """One for each column of the outputs on one input."""
    return list(map(p_value, expected.columns, _columns(outputs, expected.pooled)))


def _fit(
    batches: list[list[Outcome]], way: Way, change: Callable[[Floats], Floats] = np.asarray
) -> float:
    """One p-value for all inputs and columns together, by Bonferroni's bound."""
    found: list[float] = []
    for outcomes, expected in zip(batches, way.expected, strict=True):
        try:
            outputs = change(_stack(outcomes, expected))
        except FormError:
            return 0.0
        if not np.isfinite(outputs).all():
            return 0.0
        found += p_values(outputs, expected)
    return min(found) * len(found)


def _run(name: str, answers: Answers, trial: Trial, calls: int) -> list[list[Outcome]]:
    outcomes = answers.call(name, trial.inputs, trial.seed, calls, trial.secret)
    return [outcomes[start : start + calls] for start in range(0, len(outcomes), calls)]


def judge_simulation(
    name: str,
    answers: Answers,
    trial: Trial,
    examples: Callable[[], Trial],
    form: Form,
    sampling: Sampling,
) -> Mark:
    """Score on `trial`. Only inputs from `examples` are ever shown."""
    definition = answers.definition(name)
    if definition is None:
        return not_a_function(name, answers)
    batches = _run(name, answers, trial, sampling.calls)
    if mark := no_result(name, [outcome for batch in batches for outcome in batch]):
        return mark
    error = batches[-1][-1].error
    with np.errstate(all="ignore"):
        way = None if error else _best_way(batches, trial, form, sampling.alpha)
        if way and not way.mistake:
            right = f"Distributed as it should be at {count(len(batches), 'setting')}."
            mark = mark_for(way, "", right)
            if not trial.secret and not way.carried_from:
                mark.chart = _describe(name, trial.inputs[0], batches[0], way.expected[0])[1]
            mark.own = way.code if way.carried_from else None
            return mark
        varies = not error and len({show(outcome.value, 12) for outcome in batches[0]}) > 1
        shown = examples()
        if trial.secret:
            batches = _run(name, answers, shown, sampling.calls)
        seen, chart = _worst_example(name, shown, batches)
    if way:
        mark = mark_for(way, seen.removesuffix(_NOT_RANDOM).strip(), "")
    else:
        if not seen:
            failure = "raises an error" if error else "has the wrong distribution"
            seen = f"`{name}` looks right on the public examples, but {failure} at other settings."
        message = f"{seen} {about_code(name, definition)}".strip()
        mark = Mark("error" if error else "wrong", message)
    mark.chart = chart
    if varies:
        mark.own = (way and way.code) or THEIR_CODE
    return mark


def _best_way(batches: list[list[Outcome]], trial: Trial, form: Form, alpha: float) -> Way | None:
    """The first fair way that fits or, failing that, the mistake that fits best."""
    fits: list[tuple[float, Way]] = []
    right = None
    for way in trial.ways:
        right = right or way
        fit = _fit(batches, way)
        if fit > alpha and (not way.mistake or fit > 1):
            return way
        fits.append((fit, way))
    if right and form.meaning == "probability" and max(fit for fit, _ in fits) <= _HINT_FIT:
        for name, undo, credit, hint in _SLIPS:
            fit = _fit(batches, right, undo)
            if fit > _SLIP_FIT and _shows_slip(batches, right, undo):
                fits.append((fit, Way(None, credit, hint, name)))
    fit, way = max(fits, key=lambda pair: pair[0])
    return way if fit > _HINT_FIT else None


def _shows_slip(batches: list[list[Outcome]], right: Way, undo: Callable[[Floats], Floats]) -> bool:
    """Whether undoing a slip leaves probabilities that vary, and have the right mean and spread.

    The test of fit sees only bins, and for a rare event a constant falls in the right one.
    """
    varies = False
    for outcomes, expected in zip(batches, right.expected, strict=True):
        outputs = undo(_stack(outcomes, expected))
        draws = _columns(outputs, expected.pooled)[0]
        margin = 5 * expected.sd / np.sqrt(len(draws)) + 1e-3 * expected.mean
        if np.abs(outputs - 0.5).max() > 0.5 + 1e-9 or abs(draws.mean() - expected.mean) > margin:
            return False
        varies = varies or draws.std() > expected.sd / 3
    return varies


def _worst_example(
    name: str, trial: Trial, batches: list[list[Outcome]]
) -> tuple[str, Chart | None]:
    if error := batches[-1][-1].error:
        return f"{show_call(name, trial.inputs[len(batches) - 1], True)} failed: {error}.", None
    right = next(iter(trial.ways)).expected
    fits = [_fit([batch], Way([one])) for batch, one in zip(batches, right, strict=True)]
    worst = int(np.argmin(fits))
    if fits[worst] > 1e-3:
        return "", None
    return _describe(name, trial.inputs[worst], batches[worst], right[worst])


def _describe(
    name: str, arguments: Sequence[Any], outcomes: list[Outcome], expected: Expected
) -> tuple[str, Chart | None]:
    """How the outputs on one input differ from the expected ones, in words and as a picture."""
    call = show_call(name, arguments, True)
    try:
        outputs = _stack(outcomes, expected)
    except FormError as error:
        return f"{call} returned {error}.", None
    if not np.isfinite(outputs).all():
        return f"{call} returned NaN or infinity. Does it divide by zero?", None
    draws = _columns(outputs, expected.pooled)[0]
    caption = f"{len(draws):,} results of {call}"
    chart = Chart(expected.edges, _shares(draws, expected.edges), expected.shares, caption)
    if (outputs == outputs[0]).all():
        return f"{call} returned the same result on all {len(outputs)} calls. {_NOT_RANDOM}", chart
    if expected.pooled and (outputs == outputs[:, :1]).all():
        advice = "Each repetition needs new draws: do not set a seed or reuse a sample in the loop."
        return f"{call} returned one value over and over. {advice}", chart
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
