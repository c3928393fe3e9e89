"""The law of large numbers, the central limit theorem, and what a 95% interval promises."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from statgrade import (
    Activity,
    Array,
    Count,
    Generator,
    Inputs,
    Interval,
    Plot,
    Points,
    Positive,
    Probabilities,
    Probability,
    nearby,
)

from _weather import days_between, describe_record, earlier_end, later_start, nearby_month

activity = Activity("What the theorems look like", sections={"A1": {"lam": 0.7, "month": 7}, "B1": {"lam": 1.3, "month": 1}})

# Of the half-width: admits a table's 1.64, 1.65, 1.96 and 2.58, but not 2 for 1.96.
TABLE = 0.004

describe_record(activity)  # gives station, month_name, first_year and last_year


@activity.given
def temps(data: Path, month: int, first_year: int, last_year: int) -> Array:
    days = days_between(data, first_year, last_year)
    return days["temp"][days["month"] == month].to_numpy()


@activity.given
def years(data: Path, month: int, first_year: int, last_year: int) -> Array:
    days = days_between(data, first_year, last_year)
    return days["year"][days["month"] == month].to_numpy()


@activity.given
def counts(lam: float, rng: Generator) -> Array:
    return rng.poisson(lam, 1000)


@activity.given
def samples(lam: float, rng: Generator) -> Array:
    return rng.poisson(lam, (100, 40))


activity.vary(lam=nearby(0.25, decimals=2), month=nearby_month, first_year=later_start, last_year=earlier_end)


# Part 1: the law of large numbers


def short_runs(rng: Generator) -> Inputs:
    for n in (3, 4, 5, 12):
        yield (rng.choice(np.arange(1, 20), n, replace=False),)
        yield (rng.normal(10, 4, n).round(1),)
    yield (rng.poisson(4, 250),)  # a moving window looks like a running mean until it is full


@activity.function(points=2, inputs=short_runs)
def running_mean(draws: Array) -> Array:
    return np.cumsum(draws) / np.arange(1, len(draws) + 1)


running_mean.alternative(lambda draws: [np.mean(draws[: i + 1]) for i in range(len(draws))])
running_mean.alternative(lambda draws: pd.Series(draws).expanding().mean().to_numpy())
running_mean.mistake("Those are running totals. Turn each total into a mean.", lambda x: np.cumsum(x), 0.25)
running_mean.mistake("You divided every total by the full length. How many draws are in each?", lambda x: np.cumsum(x) / len(x))
running_mean.mistake(
    "The last draw is left out: a slice stops before its end.", lambda x: [np.mean(x[:i]) for i in range(1, len(x))], 0.5
)
running_mean.mistake("That is only the overall mean. Give one mean after each draw.", lambda x: np.mean(x))
running_mean.mistake(
    "Each result is one draw over its position. Does your total build up?", lambda x: x / np.arange(1, len(x) + 1)
)
running_mean.mistake(
    "The means lose their fractions. Is it an array of integers, or `//`?",
    lambda x: (np.cumsum(x) / np.arange(1, len(x) + 1)).astype(x.dtype),
    0.5,
)


@activity.plot(points=2)
def settling_plot(counts: Array) -> Plot:
    return Plot(Points(np.arange(1, len(counts) + 1), running_mean(counts)))


settling_plot.mistake(
    "Those are the draws themselves. Plot their running mean.", lambda counts: Plot(Points(np.arange(1, len(counts) + 1), counts))
)


@activity.value(points=1)
def p_poll_leads() -> Probabilities:
    n = np.array([10, 100, 1000])
    return stats.binom.sf(n // 2, n, 0.51)


p_poll_leads.equivalent("n // 2 -> n / 2", "Every poll's size is even.")
p_poll_leads.mistake("You counted a tie as a lead.", lambda: stats.binom.sf([4, 49, 499], [10, 100, 1000], 0.51), 0.5)
p_poll_leads.mistake(
    "That is a normal approximation. Use the binomial itself.",
    lambda: stats.norm.sf(0.5, 0.51, np.sqrt(0.51 * 0.49 / np.array([10, 100, 1000]))),
    0.5,
)


# Part 2: the central limit theorem


def tiny_samples(rng: Generator) -> Inputs:
    # Means of so few draws lie on a coarse grid, which one draw more or fewer changes. The low
    # rate makes them skewed, unlike draws from the normal limit.
    yield round(rng.uniform(0.25, 0.45), 2), 2, 40
    yield round(rng.uniform(2.1, 3.9), 2), 3, 30


@activity.simulation(points=3, inputs=tiny_samples)
def sample_means(lam: float, n: int, reps: int, rng: Generator) -> Array:
    return rng.poisson(lam, (reps, n)).mean(axis=1)


sample_means.alternative(lambda lam, n, reps, rng: [np.mean(rng.poisson(lam, n)) for _ in range(reps)])
sample_means.alternative(lambda lam, n, reps, rng: stats.poisson.rvs(n * lam, size=reps, random_state=rng) / n)
sample_means.mistake(
    "You got `n` means, not `reps`. Which axis do you average along?",
    lambda lam, n, reps, rng: rng.poisson(lam, (reps, n)).mean(axis=0),
    0.5,
)
sample_means.mistake(
    "That is one overall mean. Give a mean for each sample.", lambda lam, n, reps, rng: rng.poisson(lam, (reps, n)).mean(), 0.25
)
sample_means.mistake("Those are the samples' sums, not their means.", lambda lam, n, reps, rng: rng.poisson(n * lam, reps), 0.5)
sample_means.mistake(
    "Each mean is of n - 1 draws. Check where your range starts.",
    lambda lam, n, reps, rng: rng.poisson(lam, (reps, n - 1)).mean(axis=1),
    0.5,
)
sample_means.mistake(
    "You add up n - 1 draws but divide by n. Check your range.",
    lambda lam, n, reps, rng: rng.poisson(lam, (reps, n - 1)).sum(axis=1) / n,
    0.5,
)
sample_means.mistake(
    "Each mean is of `reps` draws, but a sample's size is `n`.",
    lambda lam, n, reps, rng: rng.poisson(lam, (reps, reps)).mean(axis=1),
    0.25,
)
sample_means.mistake("Those are single draws, not means of `n` draws.", lambda lam, n, reps, rng: rng.poisson(lam, reps))
sample_means.mistake(
    "Drawing from a normal assumes the theorem. Test it with Poisson draws.",
    lambda lam, n, reps, rng: rng.normal(lam, np.sqrt(lam / n), reps),
)


@activity.value(points=1)
def sd_of_mean(lam: float) -> Positive:
    return math.sqrt(lam / 40)


sd_of_mean.mistake("A Poisson's rate is its variance, not its standard deviation.", lambda lam: lam / math.sqrt(40), 0.5)
sd_of_mean.mistake("That is the spread of a single draw. A mean of 40 varies less.", lambda lam: math.sqrt(lam))
sd_of_mean.mistake("That is the sd divided by n. It is the variance that shrinks that fast.", lambda lam: math.sqrt(lam) / 40)


# Part 3: intervals, and how often they are right


def small_samples(rng: Generator) -> Inputs:
    for n in (3, 4, 5, 6, 8, 12, 20, 40):
        yield (rng.normal(rng.uniform(8, 25), 4, n).round(1),)


@activity.function(points=2, inputs=small_samples)
def standard_error(x: Array) -> Positive:
    return np.std(x, ddof=1) / np.sqrt(len(x))


standard_error.alternative(lambda x: stats.sem(x))
standard_error.alternative(lambda x: math.sqrt(sum((x - sum(x) / len(x)) ** 2) / (len(x) - 1) / len(x)))
standard_error.mistake("That is the sd of single values, not the standard error of their mean.", lambda x: np.std(x))
standard_error.mistake("You used n - 1 twice. It belongs only inside s.", lambda x: np.std(x, ddof=1) / np.sqrt(len(x) - 1), 0.5)


def samples_and_levels(rng: Generator) -> Inputs:
    # Only levels that every printed table has.
    levels = (0.95, 0.9, 0.99, 0.9, 0.95, 0.99, 0.9, 0.95)
    for (x,), level in zip(small_samples(rng), levels, strict=True):
        yield x, level


@activity.function(points=3, inputs=samples_and_levels, tolerance=TABLE)
def confidence_interval(x: Array, level: float) -> Interval:
    half = stats.norm.ppf((1 + level) / 2) * standard_error(x)
    return x.mean() - half, x.mean() + half


def around(x: Array, half: float) -> Interval:
    return x.mean() - half, x.mean() + half


confidence_interval.alternative(lambda x, level: stats.norm.interval(level, np.mean(x), stats.sem(x)))
confidence_interval.alternative(lambda x, level: around(x, {0.9: 1.645, 0.95: 1.96, 0.99: 2.576}[level] * standard_error(x)))
confidence_interval.mistake(
    "You used the sd of single values, not the standard error.",
    lambda x, level: stats.norm.interval(level, x.mean(), x.std(ddof=1)),
)
confidence_interval.mistake(
    "The standard error is divided by root n a second time.",
    lambda x, level: stats.norm.interval(level, x.mean(), standard_error(x) / np.sqrt(len(x))),
    0.25,
)
confidence_interval.mistake("`level` is a probability, not a quantile.", lambda x, level: around(x, level * standard_error(x)))


def revealing_settings(rng: Generator) -> Inputs:
    # The sample (0, 1) gives an interval that ends at 1.48, so a rate just below that exposes
    # intervals that are too narrow, as well as a test of one end only. The high rate exposes
    # those that are too wide. Neither is whole, so < and <= agree, even at zero width.
    yield round(rng.uniform(1.41, 1.47), 3), 2, 25
    yield round(int(rng.integers(15, 30)) + rng.uniform(0.1, 0.9), 2), 3, 25


# The reference and the mistakes are vectorised, since each is run hundreds of times.
@activity.simulation(points=4, inputs=revealing_settings, calls=50)
def coverage(lam: float, n: int, reps: int, rng: Generator) -> Probability:
    x = rng.poisson(lam, (reps, n))
    half = stats.norm.ppf(0.975) * x.std(axis=1, ddof=1) / np.sqrt(n)
    return np.mean(np.abs(x.mean(axis=1) - lam) <= half)


@coverage.alternative
def counts_the_hits(lam: float, n: int, reps: int, rng: Generator) -> float:
    intervals = [confidence_interval(rng.poisson(lam, n), 0.95) for _ in range(reps)]
    return sum(low < lam < high for low, high in intervals) / reps


@coverage.alternative
def counts_the_misses(lam: float, n: int, reps: int, rng: Generator) -> float:
    rows = rng.poisson(lam, (reps, n))
    return 1 - np.mean([abs(x.mean() - lam) > 1.96 * standard_error(x) for x in rows])


def errors(lam: float, n: int, reps: int, rng: Generator, ddof: int = 1) -> Array:
    """How far each sample's mean is above `lam`, in its own standard errors."""
    x = rng.poisson(lam, (reps, n))
    with np.errstate(divide="ignore", invalid="ignore"):  # a sample may have no spread
        return (x.mean(axis=1) - lam) / (x.std(axis=1, ddof=ddof) / np.sqrt(n))


# Slips that cover about equally often cannot be told apart, so they share a hint and a credit.
ONE_END = "It looks as if you test only one end. An interval can miss on either side."
TOO_NARROW = "Your intervals are too narrow. Does s divide by n - 1, and is z the one for 95%?"
TOO_WIDE = "Your intervals are too wide. Do you use t for z, or the sd for the standard error?"
coverage.mistake(ONE_END, lambda lam, n, reps, rng: np.mean(errors(lam, n, reps, rng) <= 1.96), 0.5)
coverage.mistake(ONE_END, lambda lam, n, reps, rng: np.mean(errors(lam, n, reps, rng) >= -1.96), 0.5)
coverage.mistake(TOO_NARROW, lambda lam, n, reps, rng: np.mean(abs(errors(lam, n, reps, rng, ddof=0)) <= 1.96), 0.5)
coverage.mistake(TOO_WIDE, lambda lam, n, reps, rng: np.mean(abs(errors(lam, n, reps, rng)) <= stats.t.ppf(0.975, n - 1)), 0.5)
coverage.mistake(
    "You used the true sd. Each interval knows only its own sample.",
    lambda lam, n, reps, rng: np.mean(abs(rng.poisson(lam, (reps, n)).mean(axis=1) - lam) <= 1.96 * np.sqrt(lam / n)),
    0.5,
)
coverage.mistake(TOO_WIDE, lambda lam, n, reps, rng: np.mean(abs(errors(lam, n, reps, rng)) <= 1.96 * np.sqrt(n)), 0.5)
coverage.mistake(
    "Each sample has n - 1 draws. Check where your range starts.",
    lambda lam, n, reps, rng: np.mean(abs(errors(lam, n - 1, reps, rng)) <= 1.96),
    0.5,
)
coverage.mistake(
    "That is the number of intervals that hold `lam`, not their share.",
    lambda lam, n, reps, rng: float(np.sum(abs(errors(lam, n, reps, rng)) <= 1.96)),
    0.5,
)
coverage.mistake(
    "Every interval counts as a hit. Do you test `lam`, not the sample's mean, against both ends at once (`and`, not `or`)?",
    lambda lam, n, reps, rng: 1.0,
)
coverage.mistake(
    "The intervals all hit or all miss. Draw a new sample each time.",
    lambda lam, n, reps, rng: np.mean(abs(errors(lam, n, 1, rng)) <= 1.96),
    0.25,
)


@activity.choice(
    points=1,
    options={
        "a": "Look at your histograms of sample means. Where is each one centred?",
        "b": "More repetitions only measure the coverage more precisely. Try it.",
        "c": "",
        "d": "Each draw is made afresh, whatever the size of the sample.",
    },
)
def why_too_few() -> str:
    return "c"


# Part 4: back to the thermometer


def precision_targets(rng: Generator) -> Inputs:
    # The unrounded n stays clear of whole numbers, so 1.96 and the exact quantile agree. Its
    # fraction is by turns small and large, which tells rounding down from rounding to nearest.
    for fraction in (0.25, 0.75) * 4:
        while True:
            sigma, half_width = round(rng.uniform(1.5, 9), 1), round(rng.uniform(0.4, 1.6), 2)
            if abs((1.96 * sigma / half_width) ** 2 % 1 - fraction) < 0.15:
                yield sigma, half_width
                break


@activity.function(points=2, inputs=precision_targets)
def sample_size(sigma: float, half_width: float) -> Count:
    return math.ceil((stats.norm.ppf(0.975) * sigma / half_width) ** 2)


@sample_size.alternative
def counts_upwards(sigma: float, half_width: float) -> int:
    n = 1
    while 1.96 * sigma / math.sqrt(n) > half_width:
        n += 1
    return n


sample_size.alternative(lambda sigma, half_width: int(1.96**2 * sigma**2 / half_width**2) + 1)
sample_size.mistake("You solved for the square root of n, not for n.", lambda sd, half: math.ceil(1.96 * sd / half))
sample_size.mistake(
    "That n suits another width. Is `half_width` taken for the full width?",
    lambda sd, half: math.ceil((2 * stats.norm.ppf(0.975) * sd / half) ** 2),
    0.5,
)
sample_size.mistake("z = 2 is a rule of thumb, and gives too large an n.", lambda sd, half: math.ceil((2 * sd / half) ** 2), 0.5)
sample_size.mistake("You left out z: one standard error is too narrow.", lambda sd, half: math.ceil((sd / half) ** 2))
sample_size.mistake("That is not rounded to a whole number. Which way must it go?", lambda sd, half: (1.96 * sd / half) ** 2, 0.5)


@activity.choice(
    points=1,
    options={
        "a": "A narrower interval takes more data, not less.",
        "b": "Is the half-width proportional to 1 / n? Try `sample_size` on two targets.",
        "c": "That is more than you need. Try `sample_size` on two targets.",
        "d": "",
    },
)
def to_halve() -> str:
    factor = sample_size(8, 0.4) / sample_size(8, 0.8)
    return {0.5: "a", 2: "b", 8: "c", 4: "d"}[round(2 * factor) / 2]


@activity.value(points=1, tolerance=TABLE)
def daily_interval(temps: Array) -> Interval:
    return confidence_interval(temps, 0.95)


daily_interval.alternative(lambda temps: around(temps, 1.96 * standard_error(temps)))


@activity.value(points=1)
def share_inside(temps: Array, daily_interval: Interval) -> Probability:
    low, high = daily_interval
    return float(np.mean((low <= temps) & (temps <= high)))


share_inside.mistake("The 95% is about the mean, not about single days. Count them.", lambda: 0.95)


@activity.value(points=1)
def yearly_means(temps: Array, years: Array) -> Array:
    return np.array([temps[years == year].mean() for year in np.unique(years)])


yearly_means.mistake(
    "The last year is left out. Where does your range or loop end?",
    lambda temps, years: np.array([temps[years == year].mean() for year in np.unique(years)[:-1]]),
    0.5,
)


@activity.value(points=1, tolerance=TABLE)
def yearly_interval(yearly_means: Array) -> Interval:
    return confidence_interval(yearly_means, 0.95)


yearly_interval.alternative(lambda yearly_means: around(yearly_means, 1.96 * standard_error(yearly_means)))
yearly_interval.mistake("That is the daily interval again. Use one value a year.", lambda temps: confidence_interval(temps, 0.95))


activity.written(
    "which_interval",
    points=3,
    rubric="""
    1 point: reports the interval from yearly means, with its numbers and units.
    1 point: the daily interval assumes independent days, but hot days cluster, so the record holds
    less information than its length suggests and that interval covers less than 95% of the time.
    1 point: the 95% is how often the method captures the long-run mean; it is no range for one day.
    """,
)
