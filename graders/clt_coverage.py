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

from _weather import (
    days_between,
    describe_record,
    earlier_end,
    later_start,
    nearby_month,
)

activity = Activity(
    "What the theorems look like",
    sections={"A1": {"lam": 0.7, "month": 7}, "B1": {"lam": 1.3, "month": 1}},
)

# Of the half-width: admits a table's 1.64, 1.65, 1.96 and 2.58, but not 2 for 1.96.
TABLE = 0.004

describe_record(activity)  # gives station, month_name, first_year and last_year


@activity.given
def temps(data: Path, month: int, first_year: int, last_year: int) -> Array:
    days = days_between(data, first_year, last_year)
    return np.asarray(days["temp"][days["month"] == month])


@activity.given
def years(data: Path, month: int, first_year: int, last_year: int) -> Array:
    days = days_between(data, first_year, last_year)
    return np.asarray(days["year"][days["month"] == month])


@activity.given
def counts(lam: float, rng: Generator) -> Array:
    return np.asarray(rng.poisson(lam, 1000))


@activity.given
def samples(lam: float, rng: Generator) -> Array:
    return np.asarray(rng.poisson(lam, (100, 40)))


activity.vary(lam=nearby(0.25, decimals=2), month=nearby_month, first_year=later_start, last_year=earlier_end)


# Part 1: the law of large numbers


def short_runs(rng: Generator) -> Inputs:
    for n in (3, 4, 5, 12):
        yield (rng.choice(np.arange(1, 20), n, replace=False),)
        yield (rng.normal(10, 4, n).round(1),)


@activity.function(points=2, inputs=short_runs)
def running_mean(draws: Array) -> Array:
    return np.asarray(np.cumsum(draws) / np.arange(1, len(draws) + 1))


@running_mean.alternative
def mean_of_each_slice(draws: Array) -> list[float]:
    return [float(np.mean(draws[: i + 1])) for i in range(len(draws))]


@running_mean.alternative
def expanding_window(draws: Array) -> Array:
    return np.asarray(pd.Series(draws).expanding().mean())


@running_mean.mistake("Those are running totals. Turn each total into a mean.", credit=0.25)
def running_totals(draws: Array) -> Array:
    return np.cumsum(draws)


@running_mean.mistake("You divided every total by the full length. How many draws are in each?")
def divides_by_full_length(draws: Array) -> Array:
    return np.asarray(np.cumsum(draws) / len(draws))


@running_mean.mistake("Your divisors start at 0, but the first total holds one draw.", credit=0.5)
def counts_from_zero(draws: Array) -> Array:
    return np.asarray(np.cumsum(draws) / np.arange(len(draws)))


@running_mean.mistake("The last draw is left out: a slice stops before its end.", credit=0.5)
def stops_early(draws: Array) -> list[float]:
    return [float(np.mean(draws[:i])) for i in range(1, len(draws))]


@running_mean.mistake("That is only the overall mean. Give one mean after each draw.")
def overall_mean(draws: Array) -> float:
    return float(np.mean(draws))


@running_mean.mistake("You divided each draw, rather than the total so far, by its position.")
def no_totals(draws: Array) -> Array:
    return np.asarray(draws / np.arange(1, len(draws) + 1))


@running_mean.mistake("An array of integers drops the fractions of means put in it.", credit=0.5)
def stored_as_integers(draws: Array) -> Array:
    means = np.zeros_like(draws)
    means[:] = np.cumsum(draws) / np.arange(1, len(draws) + 1)
    return means


@activity.plot(points=2)
def settling_plot(counts: Array) -> Plot:
    return Plot(Points(np.arange(1, len(counts) + 1), running_mean(counts)))


@settling_plot.mistake("Those are the draws themselves. Plot their running mean.")
def plots_the_draws(counts: Array) -> Plot:
    return Plot(Points(np.arange(1, len(counts) + 1), counts))


@activity.value(points=1)
def p_poll_leads() -> Probabilities:
    n = np.array([10, 100, 1000])
    return np.asarray(stats.binom.sf(n // 2, n, 0.51))


p_poll_leads.equivalent("n // 2 -> n / 2", "Every poll's size is even.")


@p_poll_leads.mistake("You counted a tie as a lead. She needs more than half.", credit=0.5)
def ties_lead() -> Array:
    n = np.array([10, 100, 1000])
    return np.asarray(stats.binom.sf(n // 2 - 1, n, 0.51))


@p_poll_leads.mistake("You left out a lead of the smallest size: `sf(k)` is P(X > k).", credit=0.5)
def narrowest_lead_left_out() -> Array:
    n = np.array([10, 100, 1000])
    return np.asarray(stats.binom.sf(n // 2 + 1, n, 0.51))


@p_poll_leads.mistake("That is a normal approximation. Use the binomial itself.", credit=0.5)
def normal_polls() -> Array:
    return np.asarray(stats.norm.sf(0.5, 0.51, np.sqrt(0.51 * 0.49 / np.array([10, 100, 1000]))))


# Part 2: the central limit theorem


def tiny_samples(rng: Generator) -> Inputs:
    # Means of so few draws lie on a coarse grid, which one draw more or fewer changes. The low
    # rate makes them skewed, unlike draws from the normal limit.
    yield round(rng.uniform(0.25, 0.45), 2), 2, 40
    yield round(rng.uniform(2.1, 3.9), 2), 3, 30


@activity.simulation(points=3, inputs=tiny_samples)
def sample_means(lam: float, n: int, reps: int, rng: Generator) -> Array:
    return np.asarray(rng.poisson(lam, (reps, n)).mean(axis=1))


@sample_means.alternative
def one_sample_at_a_time(lam: float, n: int, reps: int, rng: Generator) -> list[float]:
    return [float(np.mean(rng.poisson(lam, n))) for _ in range(reps)]


@sample_means.alternative
def totals_are_poisson(lam: float, n: int, reps: int, rng: Generator) -> Array:
    return np.asarray(stats.poisson.rvs(n * lam, size=reps, random_state=rng) / n)


@sample_means.mistake("You got `n` means, not `reps`. Which axis do you average along?", credit=0.5)
def wrong_axis(lam: float, n: int, reps: int, rng: Generator) -> Array:
    return np.asarray(rng.poisson(lam, (reps, n)).mean(axis=0))


@sample_means.mistake("That is one overall mean. Give a mean for each sample.", credit=0.25)
def grand_mean(lam: float, n: int, reps: int, rng: Generator) -> float:
    return float(np.mean(rng.poisson(lam, (reps, n))))


@sample_means.mistake("Those are the samples' sums, not their means.", credit=0.5)
def sample_sums(lam: float, n: int, reps: int, rng: Generator) -> Array:
    return np.asarray(rng.poisson(lam, (reps, n)).sum(axis=1))


@sample_means.mistake("Each mean is of n - 1 draws. Check where your range starts.", credit=0.5)
def one_draw_short(lam: float, n: int, reps: int, rng: Generator) -> Array:
    return np.asarray(rng.poisson(lam, (reps, n - 1)).mean(axis=1))


@sample_means.mistake("You add up n - 1 draws but divide by n. Check your range.", credit=0.5)
def total_one_draw_short(lam: float, n: int, reps: int, rng: Generator) -> Array:
    return np.asarray(rng.poisson(lam, (reps, n - 1)).sum(axis=1) / n)


@sample_means.mistake("Each mean is of `reps` draws, but a sample's size is `n`.", credit=0.25)
def samples_of_size_reps(lam: float, n: int, reps: int, rng: Generator) -> Array:
    return np.asarray(rng.poisson(lam, (reps, reps)).mean(axis=1))


@sample_means.mistake("Those are single draws. Each result should be the mean of `n` draws.")
def single_draws(lam: float, n: int, reps: int, rng: Generator) -> Array:
    return np.asarray(rng.poisson(lam, reps))


@sample_means.mistake("Drawing from a normal assumes the theorem. Test it with Poisson draws.")
def assumes_the_theorem(lam: float, n: int, reps: int, rng: Generator) -> Array:
    return np.asarray(rng.normal(lam, np.sqrt(lam / n), reps))


@activity.value(points=1)
def sd_of_mean(lam: float) -> Positive:
    return math.sqrt(lam / 40)


@sd_of_mean.mistake("A Poisson's rate is its variance, not its standard deviation.", credit=0.5)
def rate_as_sd(lam: float) -> float:
    return lam / math.sqrt(40)


@sd_of_mean.mistake("That is the spread of a single draw. A mean of 40 varies less.")
def sd_of_one_draw(lam: float) -> float:
    return math.sqrt(lam)


@sd_of_mean.mistake("You divided the sd by n. It is the variance that shrinks that fast.")
def shrinks_too_fast(lam: float) -> float:
    return math.sqrt(lam) / 40


# Part 3: intervals, and how often they are right


def small_samples(rng: Generator) -> Inputs:
    for n in (3, 4, 5, 6, 8, 12, 20, 40):
        yield (rng.normal(rng.uniform(8, 25), 4, n).round(1),)


@activity.function(points=2, inputs=small_samples)
def standard_error(x: Array) -> Positive:
    return float(np.std(x, ddof=1) / np.sqrt(len(x)))


@standard_error.alternative
def with_sem(x: Array) -> float:
    return float(stats.sem(x))


@standard_error.alternative
def from_squares(x: Array) -> float:
    n, mean = len(x), sum(x) / len(x)
    return math.sqrt(sum((value - mean) ** 2 for value in x) / (n - 1) / n)


@standard_error.mistake("Your s divides by n, as `np.std` does by default, not n - 1.", credit=0.5)
def s_divides_by_n(x: Array) -> float:
    return float(np.std(x) / np.sqrt(len(x)))


@standard_error.mistake("That is the sd of single values, not the standard error of their mean.")
def just_s(x: Array) -> float:
    return float(np.std(x, ddof=1))


@standard_error.mistake("That is the sd of single values, and it divides by n rather than n - 1.")
def just_numpy_sd(x: Array) -> float:
    return float(np.std(x))


@standard_error.mistake("You divided s by n itself. Is a square root missing?", credit=0.25)
def s_over_n(x: Array) -> float:
    return float(np.std(x, ddof=1) / len(x))


@standard_error.mistake("You used n - 1 twice. It belongs only inside s.", credit=0.5)
def corrects_twice(x: Array) -> float:
    return float(np.std(x, ddof=1) / np.sqrt(len(x) - 1))


@standard_error.mistake("You used the variance in place of the standard deviation.", credit=0.25)
def variance_for_s(x: Array) -> float:
    return float(np.var(x, ddof=1) / np.sqrt(len(x)))


def samples_and_levels(rng: Generator) -> Inputs:
    # Only levels that every printed table has.
    levels = (0.95, 0.9, 0.99, 0.9, 0.95, 0.99, 0.9, 0.95)
    for (x,), level in zip(small_samples(rng), levels, strict=True):
        yield x, level


@activity.function(points=3, inputs=samples_and_levels, tolerance=TABLE)
def confidence_interval(x: Array, level: float) -> Interval:
    half = stats.norm.ppf((1 + level) / 2) * standard_error(x)
    return x.mean() - half, x.mean() + half


@confidence_interval.alternative
def with_scipy(x: Array, level: float) -> Interval:
    low, high = stats.norm.interval(level, np.mean(x), stats.sem(x))
    return low, high


@confidence_interval.alternative
def from_a_table(x: Array, level: float) -> Interval:
    half = {0.9: 1.645, 0.95: 1.96, 0.99: 2.576}[level] * standard_error(x)
    return x.mean() - half, x.mean() + half


@confidence_interval.mistake("You use 1.96 at every level. z must follow `level`.", credit=0.5)
def always_95(x: Array, level: float) -> Interval:
    half = 1.96 * standard_error(x)
    return x.mean() - half, x.mean() + half


@confidence_interval.mistake("Your z leaves all of 1 - level in one tail, not two.", credit=0.5)
def one_tail(x: Array, level: float) -> Interval:
    half = stats.norm.ppf(level) * standard_error(x)
    return np.mean(x) - half, np.mean(x) + half


@confidence_interval.mistake("That is the t interval. Use the normal quantile here.", credit=0.5)
def t_interval(x: Array, level: float) -> Interval:
    half = stats.t.ppf((1 + level) / 2, len(x) - 1) * standard_error(x)
    return np.mean(x) - half, np.mean(x) + half


@confidence_interval.mistake("You used the sd of single values, not the standard error.")
def range_of_values(x: Array, level: float) -> Interval:
    half = stats.norm.ppf((1 + level) / 2) * np.std(x, ddof=1)
    return np.mean(x) - half, np.mean(x) + half


@confidence_interval.mistake("The standard error is divided by root n a second time.", credit=0.25)
def root_n_twice(x: Array, level: float) -> Interval:
    half = stats.norm.ppf((1 + level) / 2) * standard_error(x) / np.sqrt(len(x))
    return np.mean(x) - half, np.mean(x) + half


@confidence_interval.mistake("`cdf` turns a z into a probability. You need its inverse.")
def cdf_for_quantile(x: Array, level: float) -> Interval:
    half = stats.norm.cdf((1 + level) / 2) * standard_error(x)
    return np.mean(x) - half, np.mean(x) + half


@confidence_interval.mistake("`level` is a probability. Turn it into a normal quantile first.")
def level_as_z(x: Array, level: float) -> Interval:
    half = level * standard_error(x)
    return x.mean() - half, x.mean() + half


def revealing_settings(rng: Generator) -> Inputs:
    # The sample (0, 1) gives an interval that ends at 1.48, so a rate just below that exposes
    # intervals that are too narrow, as well as a test of one end only. The high rate exposes
    # those that are too wide. Neither is whole, so < and <= agree, even at zero width.
    yield round(rng.uniform(1.41, 1.47), 3), 2, 25
    yield round(int(rng.integers(15, 30)) + rng.uniform(0.1, 0.9), 2), 3, 25


# Slips that cover about equally often cannot be told apart, so they share a hint and a credit.
ONE_END = "It looks as if you test only one end. An interval can miss on either side."
TOO_NARROW = "Your intervals are too narrow. Does s divide by n - 1, and is z the one for 95%?"
TOO_WIDE = "Your intervals are too wide. Do you use t for z, or the sd for the standard error?"


# The reference and the mistakes are vectorised, since each is run hundreds of times. The
# alternatives are the routes by which a mistake in an earlier function is carried.
@activity.simulation(points=4, inputs=revealing_settings, calls=50)
def coverage(lam: float, n: int, reps: int, rng: Generator) -> Probability:
    x = rng.poisson(lam, (reps, n))
    half = stats.norm.ppf(0.975) * x.std(axis=1, ddof=1) / np.sqrt(n)
    return float(np.mean(np.abs(x.mean(axis=1) - lam) <= half))


@coverage.alternative
def counts_the_hits(lam: float, n: int, reps: int, rng: Generator) -> float:
    intervals = [confidence_interval(rng.poisson(lam, n), 0.95) for _ in range(reps)]
    return sum(low < lam < high for low, high in intervals) / reps


@coverage.alternative
def counts_the_misses(lam: float, n: int, reps: int, rng: Generator) -> float:
    rows = rng.poisson(lam, (reps, n))
    return float(1 - np.mean([abs(x.mean() - lam) > 1.96 * standard_error(x) for x in rows]))


@coverage.mistake(ONE_END, credit=0.5)
def lower_end_only(lam: float, n: int, reps: int, rng: Generator) -> float:
    x = rng.poisson(lam, (reps, n))
    return float(np.mean(x.mean(axis=1) - 1.96 * x.std(axis=1, ddof=1) / np.sqrt(n) <= lam))


@coverage.mistake(ONE_END, credit=0.5)
def upper_end_only(lam: float, n: int, reps: int, rng: Generator) -> float:
    x = rng.poisson(lam, (reps, n))
    return float(np.mean(x.mean(axis=1) + 1.96 * x.std(axis=1, ddof=1) / np.sqrt(n) >= lam))


@coverage.mistake(TOO_NARROW, credit=0.5)
def narrow_by_ddof(lam: float, n: int, reps: int, rng: Generator) -> float:
    x = rng.poisson(lam, (reps, n))
    return float(np.mean(np.abs(x.mean(axis=1) - lam) <= 1.96 * x.std(axis=1) / np.sqrt(n)))


@coverage.mistake(TOO_WIDE, credit=0.5)
def t_coverage(lam: float, n: int, reps: int, rng: Generator) -> float:
    x = rng.poisson(lam, (reps, n))
    half = stats.t.ppf(0.975, n - 1) * x.std(axis=1, ddof=1) / np.sqrt(n)
    return float(np.mean(np.abs(x.mean(axis=1) - lam) <= half))


@coverage.mistake("You used the true sd. Each interval knows only its own sample.", credit=0.5)
def true_sd(lam: float, n: int, reps: int, rng: Generator) -> float:
    means = rng.poisson(lam, (reps, n)).mean(axis=1)
    return float(np.mean(np.abs(means - lam) <= 1.96 * np.sqrt(lam / n)))


@coverage.mistake(TOO_WIDE, credit=0.5)
def sd_coverage(lam: float, n: int, reps: int, rng: Generator) -> float:
    x = rng.poisson(lam, (reps, n))
    return float(np.mean(np.abs(x.mean(axis=1) - lam) <= 1.96 * x.std(axis=1, ddof=1)))


@coverage.mistake("Each sample has n - 1 draws. Check where your range starts.", credit=0.5)
def samples_one_short(lam: float, n: int, reps: int, rng: Generator) -> float:
    x = rng.poisson(lam, (reps, n - 1))
    half = 1.96 * x.std(axis=1, ddof=1) / np.sqrt(n - 1)
    return float(np.mean(np.abs(x.mean(axis=1) - lam) <= half))


@coverage.mistake("That is the number of intervals that hold `lam`, not their share.", credit=0.5)
def number_of_hits(lam: float, n: int, reps: int, rng: Generator) -> float:
    x = rng.poisson(lam, (reps, n))
    return float(np.sum(np.abs(x.mean(axis=1) - lam) <= 1.96 * x.std(axis=1, ddof=1) / np.sqrt(n)))


@coverage.mistake(
    "Every interval counts as a hit. Do you test `lam`, not the sample's mean, against both ends at once (`and`, not `or`)?"
)
def always_a_hit(lam: float, n: int, reps: int, rng: Generator) -> float:
    return 1.0


@coverage.mistake("The intervals all hit or all miss. Draw a new sample each time.", credit=0.25)
def one_sample_reused(lam: float, n: int, reps: int, rng: Generator) -> float:
    x = rng.poisson(lam, n)
    return float(abs(np.mean(x) - lam) <= 1.96 * np.std(x, ddof=1) / np.sqrt(n))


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
    return math.ceil(float((stats.norm.ppf(0.975) * sigma / half_width) ** 2))


@sample_size.alternative
def counts_upwards(sigma: float, half_width: float) -> int:
    n = 1
    while 1.96 * sigma / math.sqrt(n) > half_width:
        n += 1
    return n


@sample_size.alternative
def next_whole_number(sigma: float, half_width: float) -> int:
    return int(1.96**2 * sigma**2 / half_width**2) + 1


@sample_size.mistake("You rounded down, which leaves the interval too wide.", credit=0.5)
def rounds_down(sigma: float, half_width: float) -> int:
    return int((1.96 * sigma / half_width) ** 2)


@sample_size.mistake("Rounding to the nearest n can leave the interval too wide.", credit=0.5)
def rounds_to_nearest(sigma: float, half_width: float) -> int:
    return round((1.96 * sigma / half_width) ** 2)


@sample_size.mistake("A sample size is a whole number. Which way must you round?", credit=0.5)
def not_rounded(sigma: float, half_width: float) -> float:
    return (1.96 * sigma / half_width) ** 2


@sample_size.mistake("That is not rounded to a whole number. Which way must it go?", credit=0.5)
def exact_z_not_rounded(sigma: float, half_width: float) -> float:
    return float((stats.norm.ppf(0.975) * sigma / half_width) ** 2)


@sample_size.mistake("You solved for the square root of n, not for n.")
def not_squared(sigma: float, half_width: float) -> int:
    return math.ceil(1.96 * sigma / half_width)


@sample_size.mistake("You took `half_width` for the full width of the interval.", credit=0.5)
def full_width(sigma: float, half_width: float) -> int:
    return math.ceil(float((2 * stats.norm.ppf(0.975) * sigma / half_width) ** 2))


@sample_size.mistake("Your z leaves 5% in one tail, not in the two together.", credit=0.5)
def one_tailed_size(sigma: float, half_width: float) -> int:
    return math.ceil(float((stats.norm.ppf(0.95) * sigma / half_width) ** 2))


@sample_size.mistake("z = 2 is a rule of thumb, and gives more than the smallest n.", credit=0.5)
def z_of_two(sigma: float, half_width: float) -> int:
    return math.ceil((2 * sigma / half_width) ** 2)


@sample_size.mistake("You left out z: the half-width is more than one standard error.")
def no_z(sigma: float, half_width: float) -> int:
    return math.ceil((sigma / half_width) ** 2)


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
    factors = {"a": 0.5, "b": 2, "c": 8, "d": 4}
    return min(factors, key=lambda option: abs(factors[option] ** -0.5 - 1 / 2))


@activity.value(points=1, tolerance=TABLE)
def daily_interval(temps: Array) -> Interval:
    return confidence_interval(temps, 0.95)


@daily_interval.alternative
def daily_from_standard_error(temps: Array) -> Interval:
    half = 1.96 * standard_error(temps)
    return temps.mean() - half, temps.mean() + half


@activity.value(points=1)
def share_inside(temps: Array, daily_interval: Interval) -> Probability:
    low, high = daily_interval
    return float(np.mean((low <= temps) & (temps <= high)))


@share_inside.mistake("That is the number of days, not their share.", credit=0.5)
def days_inside(temps: Array, daily_interval: Interval) -> int:
    return int(np.sum((daily_interval[0] <= temps) & (temps <= daily_interval[1])))


@share_inside.mistake("You test only one end of the interval, the lower.")
def days_above_low(temps: Array, daily_interval: Interval) -> float:
    return float(np.mean(daily_interval[0] <= temps))


@share_inside.mistake("You test only one end of the interval, the upper.")
def days_below_high(temps: Array, daily_interval: Interval) -> float:
    return float(np.mean(temps <= daily_interval[1]))


@share_inside.mistake("The 95% is about the mean, not about single days. Count them.")
def takes_the_level() -> float:
    return 0.95


@activity.value(points=1)
def yearly_means(temps: Array, years: Array) -> Array:
    return np.array([temps[years == year].mean() for year in np.unique(years)])


@yearly_means.mistake("Those are each year's totals, not its means.", credit=0.25)
def yearly_totals(temps: Array, years: Array) -> Array:
    return np.array([temps[years == year].sum() for year in np.unique(years)])


@yearly_means.mistake("The last year is left out: a range stops before its end.", credit=0.5)
def last_year_dropped(temps: Array, years: Array) -> Array:
    return np.array([temps[years == year].mean() for year in np.unique(years)[:-1]])


@activity.value(points=1, tolerance=TABLE)
def yearly_interval(yearly_means: Array) -> Interval:
    return confidence_interval(yearly_means, 0.95)


@yearly_interval.alternative
def yearly_from_standard_error(yearly_means: Array) -> Interval:
    half = 1.96 * standard_error(yearly_means)
    return yearly_means.mean() - half, yearly_means.mean() + half


@yearly_interval.mistake("That is the interval from single days again. Use one value a year.")
def days_again(temps: Array) -> Interval:
    return confidence_interval(temps, 0.95)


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
