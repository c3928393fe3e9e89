"""A small activity with every kind of answer, for testing the framework."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from statgrade import (
    Activity,
    Array,
    Curve,
    Generator,
    Histogram,
    Inputs,
    Plot,
    Positive,
    Probability,
    some_rows,
)

activity = Activity("Tiny", sections={"A1": {"centre": 20}, "B1": {"centre": 35}})


@activity.given
def sample(centre: int, rng: Generator) -> Array:
    return rng.normal(centre, 3, 400).round(2)


activity.vary(sample=some_rows(0.5))


def small_samples(rng: Generator) -> Inputs:
    for n in (3, 4, 6, 20):
        yield (rng.normal(10, 4, n).round(1),)


@activity.function(points=2, inputs=small_samples)
def spread(x: Array) -> Positive:
    return float(x.std())


@spread.mistake("You divided by n - 1.", credit=0.5)
def divides_by_n_minus_one(x: Array) -> float:
    return float(x.std(ddof=1))


@spread.alternative
def by_definition(x: Array) -> float:
    return float(np.sqrt(np.mean((x - np.mean(x)) ** 2)))


@activity.value(points=1)
def mean(sample: Array) -> float:
    return float(sample.mean())


@activity.value(points=1)
def sd(sample: Array) -> Positive:
    return spread(sample)


@activity.value(points=1)
def se(sd: float, sample: Array) -> Positive:
    return float(sd / np.sqrt(len(sample)))


@activity.value(points=1)
def share_high(sample: Array, centre: int) -> Probability:
    return float(np.mean(sample > centre + 2.005))


@activity.function(points=1, inputs=small_samples)
def standardise(x: Array) -> Array:
    return (x - float(x.mean())) / spread(x)


def settings(rng: Generator) -> Inputs:
    for n in (2, 3):
        yield round(rng.uniform(1, 4), 2), n, 120


@activity.simulation(points=2, inputs=settings)
def means(lam: float, n: int, reps: int, rng: Generator) -> Array:
    return np.asarray(rng.poisson(lam, (reps, n)).mean(axis=1))


@means.mistake("Those are sums. Divide by n.", credit=0.5)
def sums(lam: float, n: int, reps: int, rng: Generator) -> Array:
    return np.asarray(rng.poisson(lam, (reps, n)).sum(axis=1))


@activity.simulation(points=1, inputs=lambda rng: (round(rng.uniform(0.1, 0.35), 3), 40))
def share_heads(p: float, n: int, rng: Generator) -> Probability:
    return float(np.mean(rng.random(n) < p))


@activity.plot(points=1)
def picture(sample: Array, mean: float, sd: float) -> Plot:
    bell = Curve(
        lambda t: np.exp(-(((t - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi)),
        over=(mean - 2 * sd, mean + 2 * sd),
    )
    return Plot(Histogram(sample, density=True), bell)


@activity.choice(points=1, options={"a": "Compare the two again.", "b": "", "c": ""})
def larger(sd: float, se: float) -> str:
    return "b" if sd > se else "a"


activity.written("why", points=2, rubric="Says that averaging cancels noise.")


@activity.given
def plants(rng: Generator) -> pd.DataFrame:
    beds = rng.choice(["north", "south", "west"], 30)
    return pd.DataFrame({"bed": beds, "height": rng.normal(40, 6, 30).round(1)})


@activity.value(points=1)
def bed_means(plants: pd.DataFrame) -> pd.Series:
    return plants.groupby("bed")["height"].mean()


@activity.value(points=1)
def model(mean: float, sd: float) -> Any:
    return stats.norm(mean, sd)


activity.written("reflection", points=1, rubric="Any honest try.", completion=True, min_words=5)
