"""Describes what a simulation returns, and tests other results against that description."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from statgrade.compare.forms import Floats, conform, numbers
from statgrade.compare.two_sample import Binned, bin_reference, p_value
from statgrade.inspection.answers import Outcome

_BARS = 24
_FEW = 600  # a finer grid than this is a fair way to draw


@dataclass
class Sample:
    """How a simulation's output is distributed on one input."""

    shape: list[int]  # of one call's output
    pooled: bool  # whether each row of an output is an independent draw
    columns: list[Binned]
    # For messages and pictures, about the first column:
    mean: float
    sd: float
    edges: list[float]
    shares: list[float]
    continuous: bool = False  # no two of its draws were equal


def columns_of(outputs: Floats, pooled: bool) -> list[Floats]:
    """The quantities to test. Within each, the entries are independent and alike."""
    rows = outputs.reshape(len(outputs) * outputs.shape[1] if pooled else len(outputs), -1)
    columns = list(rows.T)
    if len(columns) > 1:  # differences show how the columns move together
        columns += list(np.diff(rows[:, :4], axis=1).T)
    if pooled:  # a fixed list of typical values has the right histogram, but its mean never moves
        columns.append(outputs.reshape(len(outputs), -1).mean(axis=1))
    elif len(columns) > 1:  # small shifts in every entry add up
        columns.append(rows.sum(axis=1))
    return columns


def summarise(outputs: Floats, pooled: bool) -> Sample:
    """Describe a reference's outputs, one per call. The first fifth only chooses the bins."""
    pilot, rest = (columns_of(part, pooled) for part in np.split(outputs, [len(outputs) // 5]))
    if not pooled and len(rest) > 1 and (outputs % 1).any():
        pilot.pop()  # only a total of counts is tested: rounding moves one of shares off 1
    draws = rest[0]
    edges = _edges(draws)
    return Sample(
        shape=list(outputs.shape[1:]),
        pooled=pooled,
        columns=list(map(bin_reference, pilot, rest)),
        mean=float(f"{draws.mean():.4g}"),
        sd=float(f"{draws.std():.3g}"),
        edges=edges,
        shares=shares_of(draws, edges),
        continuous=len(np.unique(draws)) == len(draws),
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


def shares_of(draws: Floats, edges: list[float]) -> list[float]:
    counts = np.histogram(np.clip(draws, edges[0], edges[-1]), edges)[0]
    return [round(float(share), 4) for share in counts / len(draws)]


def stack(outcomes: Sequence[Outcome], expected: Sample) -> Floats:
    template = np.zeros(expected.shape)
    values = [outcome.value for outcome in outcomes]
    if not expected.shape and all(type(value) is float for value in values):
        return np.array(values)
    return np.array([numbers(conform(value, template)) for value in values])


def p_values(outputs: Floats, expected: Sample) -> list[float]:
    """One for each column of the outputs on one input."""
    return list(map(p_value, expected.columns, columns_of(outputs, expected.pooled)))


def repeats_few_values(outputs: Floats, expected: Sample) -> bool:
    """Whether draws that should all differ come from a short list, and not through rounding."""
    draws = columns_of(outputs, expected.pooled)[0]
    values = np.unique(draws)
    if not expected.continuous or len(values) > min(_FEW, len(draws) / 3):
        return False
    return bool(np.mean([abs(float(f"{v:.6g}") - v) > 1e-12 * abs(v) for v in values]) > 0.5)
