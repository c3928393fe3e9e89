"""Four distributions at an investment firm: lucky forecasters, value at risk and Black Monday."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from statgrade import (
    Activity,
    Array,
    Bars,
    Count,
    Distribution,
    Generator,
    Inputs,
    Plot,
    Positive,
    Probabilities,
    Probability,
    nearby,
)

SETTINGS: dict[str, tuple[float, float]] = {  # for A1, then B1
    "n_calls": (25, 30),
    "n_right": (19, 22),
    "n_forecasters": (100, 60),
    "height_mean": (70, 64.5),
    "height_sd": (3, 2.5),
    "earliest": (10, 15),
    "latest": (45, 55),
    "n_days": (2783, 2000),
    "z_drop": (-5.34, -4.62),
    "big_loss": (1.5, 1.25),
}
A1, B1 = ({name: pair[i] for name, pair in SETTINGS.items()} for i in (0, 1))
activity = Activity("Luck, risk and Black Monday", sections={"A1": A1, "B1": B1})


@activity.given
def returns(data: Path, n_days: int) -> Array:
    log_returns = pd.read_csv(data / "sp500_returns.csv")["log_return"].to_numpy(float)
    return np.asarray(100 * log_returns[-n_days:]).round(5)


@activity.given
def gaps(returns: Array, big_loss: float) -> Array:
    return np.diff(np.flatnonzero(returns < -big_loss))


def extra_calls(rng: Generator) -> int:
    return int(rng.integers(-4, 13))


# The star's score grows with the number of calls, so that it stays about as surprising. The days
# are the record's last, and always include Black Monday.
activity.vary(
    n_calls=lambda calls, rng: calls + extra_calls(rng),
    n_right=lambda right, rng: right + math.floor(0.6 * extra_calls(rng) + rng.random()),
    n_forecasters=lambda people, rng: round(nearby(20, decimals=0)(people, rng)),
    height_mean=nearby(1.5, decimals=1),
    height_sd=nearby(0.3, decimals=1),
    earliest=lambda minutes, rng: round(nearby(5, decimals=0)(minutes, rng)),
    latest=lambda minutes, rng: round(nearby(9, decimals=0)(minutes, rng)),
    n_days=lambda days, rng: round(nearby(300, decimals=0)(days - 300, rng)),
    z_drop=nearby(0.4, decimals=2),
    big_loss=nearby(0.2, decimals=2),
)


# Part 1: counting luck


def pairs_of_dice(rng: Generator) -> Inputs:
    for fewest in (2, 2, 3, 3, 4, 5, 6, 8):
        sides = fewest + int(rng.integers(3))
        pair = sides, sides + int(rng.integers(1, 6))
        yield pair if fewest % 2 else pair[::-1]


def rolls_by_total(a: int, b: int) -> Array:
    return np.convolve(np.ones(a), np.ones(b))


@activity.function(points=3, inputs=pairs_of_dice)
def dice_pmf(a: int, b: int) -> Probabilities:
    return rolls_by_total(a, b) / (a * b)


@dice_pmf.alternative
def lists_every_roll(a: int, b: int) -> list[float]:
    totals = [i + j for i in range(1, a + 1) for j in range(1, b + 1)]
    return [totals.count(total) / len(totals) for total in range(2, a + b + 1)]


dice_pmf.alternative(lambda a, b: [min(total - 1, a, b, a + b + 1 - total) / (a * b) for total in range(2, a + b + 1)])
dice_pmf.mistake("Those are counts of rolls. Probabilities add up to 1.", lambda a, b: rolls_by_total(a, b), 0.5)
dice_pmf.mistake("You divide by 36, but these dice need not have six sides.", lambda a, b: rolls_by_total(a, b) / 36, 0.5)
dice_pmf.mistake("You divide by the faces. How many rolls are there?", lambda a, b: rolls_by_total(a, b) / (a + b), 0.25)
dice_pmf.mistake("The rolls are equally likely, but the totals are not.", lambda a, b: np.full(a + b - 1, 1 / (a + b - 1)))
dice_pmf.mistake(
    "Your totals start at 0, which no roll gives.", lambda a, b: np.append([0, 0], rolls_by_total(a, b) / (a * b)), 0.5
)
dice_pmf.mistake(
    "No die shows its top face. Check your ranges.", lambda a, b: np.append(rolls_by_total(a - 1, b - 1), [0, 0]) / (a * b), 0.25
)


@activity.value(points=1)
def n_ways(n_calls: int, n_right: int) -> Count:
    return math.comb(n_calls, n_right)


n_ways.mistake("That counts every possible record, whatever its score.", lambda n_calls: 2**n_calls)


@activity.value(points=1)
def p_exact(n_calls: int, n_right: int) -> Probability:
    return stats.binom.pmf(n_right, n_calls, 0.5)


p_exact.alternative(lambda n_ways, n_calls: n_ways * 0.5**n_calls)
p_exact.mistake("That is the chance of one particular record. Many have this score.", lambda n_calls: 0.5**n_calls, 0.25)
p_exact.mistake("That is the share of right calls, not the score's chance.", lambda n_calls, n_right: n_right / n_calls)


@activity.plot(points=2)
def pmf_plot(n_calls: int) -> Plot:
    scores = range(n_calls + 1)
    return Plot(Bars(stats.binom.pmf(scores, n_calls, 0.5), labels=scores))


pmf_plot.mistake(
    "Those bars are the cdf. Show the chance of exactly each score.",
    lambda n_calls: Plot(Bars(stats.binom.cdf(range(n_calls + 1), n_calls, 0.5), labels=range(n_calls + 1))),
    0.25,
)


def scores_to_reach(rng: Generator) -> Inputs:
    for n in (3, 4, 5, 6, 8, 10, 14, 20, 25):
        p = round(0.5 + rng.choice([-1, 1]) * rng.uniform(0.05, 0.25), 2)
        yield int(np.clip(round(n * p) + rng.integers(3), 2, n - 1)), n, float(p)


@activity.function(points=3, inputs=scores_to_reach)
def at_least(k: int, n: int, p: float) -> Probability:
    return stats.binom.sf(k - 1, n, p)


at_least.alternative(lambda k, n, p: sum(math.comb(n, j) * p**j * (1 - p) ** (n - j) for j in range(k, n + 1)))
at_least.alternative(lambda k, n, p: stats.binom.cdf(n - k, n, 1 - p))
at_least.mistake("A perfect score is left out of your range.", lambda k, n, p: stats.binom.pmf(range(k, n), n, p).sum(), 0.5)
at_least.mistake("You assume a fair coin. Use the argument `p`.", lambda k, n, p: stats.binom.sf(k - 1, n, 0.5), 0.5)
at_least.mistake(
    "Each score has many orders. You count one.", lambda k, n, p: sum(p**j * (1 - p) ** (n - j) for j in range(k, n + 1)), 0.25
)


@activity.value(points=1)
def p_tail(n_calls: int, n_right: int) -> Probability:
    return at_least(n_right, n_calls, 0.5)


p_tail.mistake("You count low scores as well as high.", lambda n_calls, n_right: 2 * at_least(n_right, n_calls, 0.5), 0.5)
p_tail.mistake(
    "Your p is the star's hit rate, not a guesser's.", lambda n_calls, n_right: at_least(n_right, n_calls, n_right / n_calls)
)


def small_contests(rng: Generator) -> Inputs:
    # With two people, one too few or too many moves the best score a long way.
    yield 2, int(rng.integers(3, 7)), int(rng.integers(130, 170))
    yield int(rng.integers(3, 6)), int(rng.integers(7, 11)), int(rng.integers(60, 90))


@activity.simulation(points=4, inputs=small_contests)
def best_scores(people: int, n: int, reps: int, rng: Generator) -> Array:
    return rng.binomial(n, 0.5, (reps, people)).max(axis=1)


best_scores.alternative(lambda people, n, reps, rng: [max(rng.integers(2, size=(people, n)).sum(axis=1)) for _ in range(reps)])
best_scores.alternative(lambda people, n, reps, rng: stats.binom.ppf(rng.random(reps) ** (1 / people), n, 0.5))
best_scores.mistake(
    "Each result is one person's score. Who wins the contest?", lambda people, n, reps, rng: rng.binomial(n, 0.5, reps), 0.25
)
best_scores.mistake(
    "That is a contest's average, not its best.",
    lambda people, n, reps, rng: rng.binomial(n, 0.5, (reps, people)).mean(axis=1),
    0.25,
)
best_scores.mistake(
    "That is each person's best. Check the axis.",
    lambda people, n, reps, rng: rng.binomial(n, 0.5, (reps, people)).max(axis=0),
    0.5,
)
best_scores.mistake(
    "That is the winner's position, not their score.",
    lambda people, n, reps, rng: rng.binomial(n, 0.5, (reps, people)).argmax(axis=1),
    0.5,
)
best_scores.mistake(
    "People and calls have changed places.", lambda people, n, reps, rng: rng.binomial(people, 0.5, (reps, n)).max(axis=1), 0.5
)


@activity.value(points=1)
def p_any(p_tail: float, n_forecasters: int) -> Probability:
    return 1 - (1 - p_tail) ** n_forecasters


p_any.alternative(lambda p_tail, n_forecasters: at_least(1, n_forecasters, p_tail))
p_any.alternative(lambda n_calls, n_right, n_forecasters: 1 - (1 - at_least(n_right, n_calls, 0.5)) ** n_forecasters)
p_any.mistake(
    "That is exactly one star. More count too.", lambda p_tail, n_forecasters: stats.binom.pmf(1, n_forecasters, p_tail), 0.25
)
p_any.mistake(
    "That is for exactly the star's score. Higher ones count too.",
    lambda p_exact, n_forecasters: 1 - (1 - p_exact) ** n_forecasters,
    0.5,
)


# Part 2: areas under a density


def normal_ranges(rng: Generator) -> Inputs:
    for z in (-2.2, -1.6, -1.2, -0.8, -0.4, 0.1, 0.5, 1.0):
        mu, sigma = rng.uniform(5, 40), rng.uniform(1.5, 5)
        low = mu + sigma * (z + rng.uniform(0, 0.3))
        yield tuple(round(v, 1) for v in (low, low + sigma * rng.uniform(0.7, 2.5), mu, sigma))


@activity.function(points=3, inputs=normal_ranges)
def normal_between(low: float, high: float, mu: float, sigma: float) -> Probability:
    return stats.norm.cdf(high, mu, sigma) - stats.norm.cdf(low, mu, sigma)


normal_between.alternative(
    lambda low, high, mu, sigma: 1 - stats.norm.cdf((low - mu) / sigma) - stats.norm.sf((high - mu) / sigma)
)
normal_between.alternative(
    lambda low, high, mu, sigma: (math.erf((high - mu) / sigma / 2**0.5) - math.erf((low - mu) / sigma / 2**0.5)) / 2
)
normal_between.mistake("That includes all below `low`.", lambda low, high, mu, sigma: stats.norm.cdf(high, mu, sigma), 0.25)
normal_between.mistake(
    "Stepping back by 1 suits counts, not continuous values.",
    lambda low, high, mu, sigma: stats.norm.cdf(high, mu, sigma) - stats.norm.cdf(low - 1, mu, sigma),
    0.5,
)


@activity.value(points=1, within=0.016)  # admits a table's z of 1.64 or 1.65
def tall(height_mean: float, height_sd: float) -> Positive:
    return stats.norm.ppf(0.95, height_mean, height_sd)


tall.mistake(
    "Two sds roughly end the middle 95%, not the lowest.", lambda height_mean, height_sd: height_mean + 2 * height_sd, 0.25
)
tall.mistake("That is a z-score. Turn it into inches.", lambda: stats.norm.ppf(0.95), 0.25)


@activity.value(points=1)
def order_model(earliest: int, latest: int) -> Distribution:
    return stats.uniform(earliest, latest - earliest)


order_model.mistake("Your window opens at 0.", lambda earliest, latest: stats.uniform(0, latest - earliest), 0.5)


# Part 3: the market


@activity.value(points=1)
def return_model(returns: Array) -> Distribution:
    return stats.norm(returns.mean(), returns.std())


return_model.equivalent("returns.std() -> returns.std(ddof=1)", "Either divisor is allowed.")
return_model.also_accept(lambda returns: stats.norm(returns.mean(), returns.std(ddof=1)))
return_model.mistake("Your model is centred on 0. Use the mean of `returns`.", lambda returns: stats.norm(0, returns.std()), 0.5)


@activity.value(points=1)
def p_drop(z_drop: float) -> Probability:
    return stats.norm.cdf(z_drop)


p_drop.mistake("`z_drop` is a z-score, not a return.", lambda return_model, z_drop: return_model.cdf(z_drop), 0.25)


def risk_settings(rng: Generator) -> Inputs:
    for level in (0.95, 0.99, 0.9, 0.999, 0.975, 0.8, 0.995, 0.98):
        mu = float(rng.choice([-1, 1]) * rng.uniform(0.1, 0.6))
        yield round(mu, 2), round(rng.uniform(1.3, 4), 1), level


@activity.function(points=3, inputs=risk_settings)
def value_at_risk(mu: float, sigma: float, level: float) -> Positive:
    return -stats.norm.ppf(1 - level, mu, sigma)


value_at_risk.alternative(lambda mu, sigma, level: stats.norm.ppf(level) * sigma - mu)
value_at_risk.alternative(lambda mu, sigma, level: stats.norm(-mu, sigma).isf(1 - level))
value_at_risk.mistake(
    "That is a gain, not a loss. Check the tail, and the sign of `mu`.",
    lambda mu, sigma, level: stats.norm.ppf(level, mu, sigma),
    0.25,
)
value_at_risk.mistake(
    "You use two tails. Only losses count.", lambda mu, sigma, level: -stats.norm.ppf((1 - level) / 2, mu, sigma), 0.5
)
value_at_risk.mistake("You leave out the mean return `mu`.", lambda mu, sigma, level: stats.norm.ppf(level) * sigma, 0.5)


def returns_and_limits(rng: Generator) -> Inputs:
    for n in (4, 5, 6, 7, 9, 12, 25, 60):
        while True:
            # The limit lies off the returns' grid, so < and <= count the same days.
            x, limit = rng.normal(0, 2, n).round(1), round(int(rng.integers(5, 20)) / 10 + 0.05, 2)
            if 0 < np.sum(x < -limit) != np.sum(x > limit) > 0 and np.any(abs(x) < limit):
                break
        yield x, limit


@activity.function(points=3, inputs=returns_and_limits)
def breach_rate(x: Array, limit: float) -> Probability:
    return float(np.mean(x < -limit))


breach_rate.alternative(lambda x, limit: sum(1 for value in x if -value >= limit) / len(x))
breach_rate.alternative(lambda x, limit: int(np.searchsorted(np.sort(x), -limit)) / len(x))
breach_rate.mistake("You counted large gains. A loss is a negative return.", lambda x, limit: np.mean(x > limit), 0.25)
breach_rate.mistake("`limit` is a positive loss, but `x` holds returns. Mind the sign.", lambda x, limit: np.mean(x < limit))
breach_rate.mistake("You counted large gains as well as large losses.", lambda x, limit: np.mean(abs(x) > limit), 0.25)


@activity.value(points=1)
def gap_model(gaps: Array) -> Distribution:
    return stats.expon(scale=gaps.mean())


gap_model.mistake("scipy's first argument, loc, is a shift and no rate.", lambda gaps: stats.expon(1 / gaps.mean()), 0.25)
gap_model.mistake("Your curve starts at the shortest gap, not at 0.", lambda gaps: stats.expon(*stats.expon.fit(gaps)), 0.5)


@activity.value(points=1)
def p_soon(gap_model: Distribution) -> Probability:
    return gap_model.cdf(5)


p_soon.mistake("That is counted from the data. Here, ask your model.", lambda gaps: np.mean(gaps <= 5))


# Part 4: choosing


@activity.choice(
    points=1,
    options={
        "a": "Is a long silence as likely as a short one? Does the wait have an upper end?",
        "b": "A total of many small independent amounts clusters round its mean, on both sides.",
        "c": "A count of defaults is a whole number from 0 to 12, and here it is usually 0.",
        "d": "Ask of each quantity: is it a count, a wait, a sum, or anywhere in a range?",
    },
)
def best_match() -> str:
    return "d"


activity.written(
    "risk_memo",
    points=2,
    rubric="""
        1 point: uses the student's own breach rates to tell the levels at which the normal value
        at risk is adequate or cautious from the far tail, where it understates the risk.
        1 point: compares the predicted and counted short gaps, concludes that bad days cluster,
        and gives advice that follows from the evidence cited.
    """,
)
