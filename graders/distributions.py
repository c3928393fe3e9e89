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


@activity.function(points=3, inputs=pairs_of_dice)
def dice_pmf(a: int, b: int) -> Probabilities:
    return np.convolve(np.ones(a), np.ones(b)) / (a * b)


@dice_pmf.alternative
def lists_every_roll(a: int, b: int) -> list[float]:
    totals = [i + j for i in range(1, a + 1) for j in range(1, b + 1)]
    return [totals.count(total) / len(totals) for total in range(2, a + b + 1)]


@dice_pmf.alternative
def from_the_shape(a: int, b: int) -> list[float]:
    return [min(total - 1, a, b, a + b + 1 - total) / (a * b) for total in range(2, a + b + 1)]


@dice_pmf.mistake("Those are counts of rolls. Probabilities add up to 1.", credit=0.5)
def counts_rolls(a: int, b: int) -> Array:
    return np.convolve(np.ones(a), np.ones(b))


@dice_pmf.mistake("You divide by 36, but these dice need not have six sides.", credit=0.5)
def divides_by_36(a: int, b: int) -> Array:
    return np.convolve(np.ones(a), np.ones(b)) / 36


@dice_pmf.mistake("You divide by the number of faces. How many rolls are there?", credit=0.25)
def divides_by_faces(a: int, b: int) -> Array:
    return np.convolve(np.ones(a), np.ones(b)) / (a + b)


@dice_pmf.mistake("The rolls are equally likely, but the totals are not.")
def equal_totals(a: int, b: int) -> Array:
    return np.full(a + b - 1, 1 / (a + b - 1))


@dice_pmf.mistake("Your totals start at 0. What is the smallest possible one?", credit=0.5)
def totals_from_zero(a: int, b: int) -> Array:
    return np.append([0, 0], np.convolve(np.ones(a), np.ones(b)) / (a * b))


@dice_pmf.mistake("No die shows its top face. Check where your ranges end.", credit=0.25)
def misses_top_faces(a: int, b: int) -> list[float]:
    totals = [i + j for i in range(1, a) for j in range(1, b)]
    return [totals.count(total) / (a * b) for total in range(2, a + b + 1)]


@activity.value(points=1)
def n_ways(n_calls: int, n_right: int) -> Count:
    return math.comb(n_calls, n_right)


@n_ways.mistake("That also counts the orders in which the same weeks can be listed.")
def ordered_ways(n_calls: int, n_right: int) -> float:
    return float(math.perm(n_calls, n_right))


@n_ways.mistake("That counts every possible record, whatever its score.")
def all_records(n_calls: int) -> int:
    return int(2**n_calls)


@activity.value(points=1)
def p_exact(n_calls: int, n_right: int) -> Probability:
    return float(stats.binom.pmf(n_right, n_calls, 0.5))


@p_exact.alternative
def from_the_ways(n_ways: int, n_calls: int) -> float:
    return n_ways * 0.5**n_calls


@p_exact.mistake("That is the chance of one particular record. Many have this score.", credit=0.25)
def one_record(n_calls: int) -> float:
    return 0.5**n_calls


@p_exact.mistake("That is the share of calls that were right, not the chance of that score.")
def hit_rate(n_calls: int, n_right: int) -> float:
    return n_right / n_calls


@p_exact.mistake("That is the cdf, for this score or less. Exactly this score is asked for.")
def score_or_less(n_calls: int, n_right: int) -> float:
    return float(stats.binom.cdf(n_right, n_calls, 0.5))


@activity.plot(points=2)
def pmf_plot(n_calls: int) -> Plot:
    scores = range(n_calls + 1)
    return Plot(Bars(stats.binom.pmf(scores, n_calls, 0.5), labels=scores))


@pmf_plot.mistake("Those bars are the cdf. Show the chance of exactly each score.", credit=0.25)
def plots_the_cdf(n_calls: int) -> Plot:
    scores = range(n_calls + 1)
    return Plot(Bars(stats.binom.cdf(scores, n_calls, 0.5), labels=scores))


def scores_to_reach(rng: Generator) -> Inputs:
    for n in (3, 4, 5, 6, 8, 10, 14, 20, 25):
        p = round(0.5 + rng.choice([-1, 1]) * rng.uniform(0.05, 0.25), 2)
        yield int(np.clip(round(n * p) + rng.integers(3), 2, n - 1)), n, float(p)


@activity.function(points=3, inputs=scores_to_reach)
def at_least(k: int, n: int, p: float) -> Probability:
    return float(stats.binom.sf(k - 1, n, p))


@at_least.alternative
def adds_the_terms(k: int, n: int, p: float) -> float:
    return sum(math.comb(n, j) * p**j * (1 - p) ** (n - j) for j in range(k, n + 1))


@at_least.alternative
def counts_failures(k: int, n: int, p: float) -> float:
    return float(stats.binom.cdf(n - k, n, 1 - p))


@at_least.mistake("That is P(X > k), which leaves out exactly k successes.", credit=0.5)
def more_than_k(k: int, n: int, p: float) -> float:
    return float(stats.binom.sf(k, n, p))


@at_least.mistake("That is exactly k successes. Higher scores count too.", credit=0.25)
def exactly_k(k: int, n: int, p: float) -> float:
    return float(stats.binom.pmf(k, n, p))


@at_least.mistake("That is P(X <= k), the lower tail.")
def at_most_k(k: int, n: int, p: float) -> float:
    return float(stats.binom.cdf(k, n, p))


@at_least.mistake("A perfect score is left out. Check where your range ends.", credit=0.5)
def misses_perfect_score(k: int, n: int, p: float) -> float:
    return float(np.sum(stats.binom.pmf(range(k, n), n, p)))


@at_least.mistake("You assume a fair coin. Use the argument `p`.", credit=0.5)
def always_fair(k: int, n: int, p: float) -> float:
    return float(stats.binom.sf(k - 1, n, 0.5))


@at_least.mistake("Each score can come about in many orders, and you count only one.", credit=0.25)
def no_coefficient(k: int, n: int, p: float) -> float:
    return sum(p**j * (1 - p) ** (n - j) for j in range(k, n + 1))


@activity.value(points=1)
def p_tail(n_calls: int, n_right: int) -> Probability:
    return at_least(n_right, n_calls, 0.5)


@p_tail.mistake("That counts both tails. Only high scores are asked for.", credit=0.5)
def both_score_tails(n_calls: int, n_right: int) -> float:
    return 2 * at_least(n_right, n_calls, 0.5)


@p_tail.mistake("You used the star's own hit rate as p. How often is a guesser right?")
def uses_hit_rate(n_calls: int, n_right: int) -> float:
    return at_least(n_right, n_calls, n_right / n_calls)


def small_contests(rng: Generator) -> Inputs:
    # With two people, one too few or too many moves the best score a long way.
    yield 2, int(rng.integers(3, 7)), int(rng.integers(130, 170))
    yield int(rng.integers(3, 6)), int(rng.integers(7, 11)), int(rng.integers(60, 90))


@activity.simulation(points=4, inputs=small_contests)
def best_scores(people: int, n: int, reps: int, rng: Generator) -> Array:
    return np.asarray(rng.binomial(n, 0.5, (reps, people)).max(axis=1))


@best_scores.alternative
def tosses_every_coin(people: int, n: int, reps: int, rng: Generator) -> list[int]:
    return [max(rng.integers(2, size=(people, n)).sum(axis=1)) for _ in range(reps)]


@best_scores.alternative
def inverts_the_cdf(people: int, n: int, reps: int, rng: Generator) -> Array:
    return np.asarray(stats.binom.ppf(rng.random(reps) ** (1 / people), n, 0.5))


@best_scores.mistake("Each result is one person's score. Who wins the contest?", credit=0.25)
def one_person(people: int, n: int, reps: int, rng: Generator) -> Array:
    return rng.binomial(n, 0.5, reps)


@best_scores.mistake("That is each contest's average score, not its best.", credit=0.25)
def average_scores(people: int, n: int, reps: int, rng: Generator) -> Array:
    return np.asarray(rng.binomial(n, 0.5, (reps, people)).mean(axis=1))


@best_scores.mistake("That is each person's best over all contests. Check the axis.", credit=0.5)
def wrong_axis(people: int, n: int, reps: int, rng: Generator) -> Array:
    return np.asarray(rng.binomial(n, 0.5, (reps, people)).max(axis=0))


@best_scores.mistake("That is the winner's position in the list, not their score.", credit=0.5)
def winners_position(people: int, n: int, reps: int, rng: Generator) -> Array:
    return np.asarray(rng.binomial(n, 0.5, (reps, people)).argmax(axis=1))


@best_scores.mistake("The numbers of people and of calls have changed places.", credit=0.5)
def swaps_people_and_calls(people: int, n: int, reps: int, rng: Generator) -> Array:
    return np.asarray(rng.binomial(people, 0.5, (reps, n)).max(axis=1))


@activity.value(points=1)
def p_any(p_tail: float, n_forecasters: int) -> Probability:
    return 1 - (1 - p_tail) ** n_forecasters


@p_any.alternative
def at_least_one_star(p_tail: float, n_forecasters: int) -> float:
    return at_least(1, n_forecasters, p_tail)


@p_any.alternative
def from_the_start(n_calls: int, n_right: int, n_forecasters: int) -> float:
    return 1 - (1 - at_least(n_right, n_calls, 0.5)) ** n_forecasters


@p_any.mistake("That is the expected number of stars. Some contests have several.", credit=0.25)
def adds_chances(p_tail: float, n_forecasters: int) -> float:
    return n_forecasters * p_tail


@p_any.mistake("That is exactly one star. Two or more count too.", credit=0.25)
def exactly_one_star(p_tail: float, n_forecasters: int) -> float:
    return float(stats.binom.pmf(1, n_forecasters, p_tail))


@p_any.mistake("That is for exactly the star's score. Higher scores count too.", credit=0.5)
def any_exact_score(p_exact: float, n_forecasters: int) -> float:
    return 1 - (1 - p_exact) ** n_forecasters


# Part 2: areas under a density


def normal_ranges(rng: Generator) -> Inputs:
    for z in (-2.2, -1.6, -1.2, -0.8, -0.4, 0.1, 0.5, 1.0):
        mu, sigma = rng.uniform(5, 40), rng.uniform(1.5, 5)
        low = mu + sigma * (z + rng.uniform(0, 0.3))
        yield tuple(round(v, 1) for v in (low, low + sigma * rng.uniform(0.7, 2.5), mu, sigma))


@activity.function(points=3, inputs=normal_ranges)
def normal_between(low: float, high: float, mu: float, sigma: float) -> Probability:
    return float(stats.norm.cdf(high, mu, sigma) - stats.norm.cdf(low, mu, sigma))


@normal_between.alternative
def removes_both_tails(low: float, high: float, mu: float, sigma: float) -> float:
    return float(1 - stats.norm.cdf((low - mu) / sigma) - stats.norm.sf((high - mu) / sigma))


@normal_between.alternative
def by_error_function(low: float, high: float, mu: float, sigma: float) -> float:
    unit = sigma * math.sqrt(2)
    return (math.erf((high - mu) / unit) - math.erf((low - mu) / unit)) / 2


@normal_between.mistake("You subtracted heights of the density. A probability is an area.")
def subtracts_densities(low: float, high: float, mu: float, sigma: float) -> float:
    return float(stats.norm.pdf(high, mu, sigma) - stats.norm.pdf(low, mu, sigma))


@normal_between.mistake("That includes everything below `low`.", credit=0.25)
def ignores_low(low: float, high: float, mu: float, sigma: float) -> float:
    return float(stats.norm.cdf(high, mu, sigma))


@normal_between.mistake("You passed the variance where scipy's scale is the sd.", credit=0.5)
def variance_as_scale(low: float, high: float, mu: float, sigma: float) -> float:
    return float(stats.norm.cdf(high, mu, sigma**2) - stats.norm.cdf(low, mu, sigma**2))


@normal_between.mistake("That is for the standard normal. Use `mu` and `sigma`.", credit=0.25)
def standard_normal(low: float, high: float, mu: float, sigma: float) -> float:
    return float(stats.norm.cdf(high) - stats.norm.cdf(low))


@normal_between.mistake("Stepping back by 1 suits counts, not continuous values.", credit=0.5)
def steps_back(low: float, high: float, mu: float, sigma: float) -> float:
    return float(stats.norm.cdf(high, mu, sigma) - stats.norm.cdf(low - 1, mu, sigma))


@activity.value(points=1, within=0.016)  # admits a table's z of 1.64 or 1.65
def tall(height_mean: float, height_sd: float) -> Positive:
    return float(stats.norm.ppf(0.95, height_mean, height_sd))


@tall.mistake("That ends the middle 95%, so only 2.5% are taller.", credit=0.5)
def middle_95(height_mean: float, height_sd: float) -> float:
    return float(stats.norm.ppf(0.975, height_mean, height_sd))


@tall.mistake("Two sds above the mean roughly ends the middle 95%, not the lowest.", credit=0.25)
def two_sds(height_mean: float, height_sd: float) -> float:
    return height_mean + 2 * height_sd


@tall.mistake("That is the 5th percentile: 95% are taller than that.", credit=0.25)
def fifth_percentile(height_mean: float, height_sd: float) -> float:
    return float(stats.norm.ppf(0.05, height_mean, height_sd))


@tall.mistake("That is a z-score. Turn it into inches.", credit=0.25)
def stops_at_z() -> float:
    return float(stats.norm.ppf(0.95))


@activity.value(points=1)
def order_model(earliest: int, latest: int) -> Distribution:
    return stats.uniform(earliest, latest - earliest)


@order_model.mistake("scipy's second argument is the width, not the upper end.", credit=0.5)
def end_as_scale(earliest: int, latest: int) -> Distribution:
    return stats.uniform(earliest, latest)


@order_model.mistake("The width is right, but your window opens at 0.", credit=0.5)
def opens_at_zero(earliest: int, latest: int) -> Distribution:
    return stats.uniform(0, latest - earliest)


# Part 3: the market


@activity.value(points=1)
def return_model(returns: Array) -> Distribution:
    return stats.norm(returns.mean(), returns.std())


return_model.equivalent("returns.std() -> returns.std(ddof=1)", "Either divisor is allowed.")


@return_model.also_accept
def with_sample_sd(returns: Array) -> Distribution:
    return stats.norm(returns.mean(), returns.std(ddof=1))


@return_model.mistake("You passed the variance where scipy's scale is the sd.", credit=0.5)
def fits_the_variance(returns: Array) -> Distribution:
    return stats.norm(returns.mean(), returns.var())


@return_model.mistake("Your model is centred on 0. Use the mean of `returns`.", credit=0.5)
def centred_on_zero(returns: Array) -> Distribution:
    return stats.norm(0, returns.std())


@activity.value(points=1)
def p_drop(z_drop: float) -> Probability:
    return float(stats.norm.cdf(z_drop))


@p_drop.mistake("That is the height of the density. A probability is an area under it.")
def density_at_drop(z_drop: float) -> float:
    return float(stats.norm.pdf(z_drop))


@p_drop.mistake("That counts both tails. Only falls are asked for.", credit=0.5)
def falls_and_rises(z_drop: float) -> float:
    return float(2 * stats.norm.cdf(z_drop))


@p_drop.mistake("You took `z_drop` for a return, but it counts sds from the mean.", credit=0.25)
def z_as_return(return_model: Distribution, z_drop: float) -> float:
    return float(return_model.cdf(z_drop))


def risk_settings(rng: Generator) -> Inputs:
    for level in (0.95, 0.99, 0.9, 0.999, 0.975, 0.8, 0.995, 0.98):
        mu = float(rng.choice([-1, 1]) * rng.uniform(0.1, 0.6))
        yield round(mu, 2), round(rng.uniform(1.3, 4), 1), level


@activity.function(points=3, inputs=risk_settings)
def value_at_risk(mu: float, sigma: float, level: float) -> Positive:
    return float(-stats.norm.ppf(1 - level, mu, sigma))


@value_at_risk.alternative
def from_the_z_score(mu: float, sigma: float, level: float) -> float:
    return float(stats.norm.ppf(level) * sigma - mu)


@value_at_risk.alternative
def models_the_loss(mu: float, sigma: float, level: float) -> float:
    return float(stats.norm(-mu, sigma).isf(1 - level))


@value_at_risk.mistake("That is the return on that day. Report it as a loss.", credit=0.5)
def leaves_it_negative(mu: float, sigma: float, level: float) -> float:
    return float(stats.norm.ppf(1 - level, mu, sigma))


@value_at_risk.mistake("That is a gain, from the upper tail. Where are the losses?", credit=0.25)
def upper_tail(mu: float, sigma: float, level: float) -> float:
    return float(stats.norm.ppf(level, mu, sigma))


@value_at_risk.mistake("You split the risk between two tails. Only losses count.", credit=0.5)
def two_sided(mu: float, sigma: float, level: float) -> float:
    return float(-stats.norm.ppf((1 - level) / 2, mu, sigma))


@value_at_risk.mistake("The mean return `mu` plays no part in your answer.", credit=0.5)
def ignores_the_mean(mu: float, sigma: float, level: float) -> float:
    return float(stats.norm.ppf(level) * sigma)


@value_at_risk.mistake("The cdf turns a return into a probability. You need the other direction.")
def cdf_for_ppf(mu: float, sigma: float, level: float) -> float:
    return float(-stats.norm.cdf(1 - level, mu, sigma))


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


@breach_rate.alternative
def counts_losses(x: Array, limit: float) -> float:
    return sum(1 for value in x if -value >= limit) / len(x)


@breach_rate.alternative
def by_sorting(x: Array, limit: float) -> float:
    return int(np.searchsorted(np.sort(x), -limit)) / len(x)


@breach_rate.mistake("That is a count. What share of the days is it?", credit=0.5)
def counts_breaches(x: Array, limit: float) -> float:
    return float(np.sum(x < -limit))


@breach_rate.mistake("You counted large gains. A loss is a negative return.", credit=0.25)
def counts_gains(x: Array, limit: float) -> float:
    return float(np.mean(x > limit))


@breach_rate.mistake("`limit` is a positive loss, but `x` holds returns. Mind the sign.")
def below_the_limit(x: Array, limit: float) -> float:
    return float(np.mean(x < limit))


@breach_rate.mistake("You counted large gains as well as large losses.", credit=0.25)
def counts_both_ways(x: Array, limit: float) -> float:
    return float(np.mean(abs(x) > limit))


@activity.value(points=1)
def gap_model(gaps: Array) -> Distribution:
    return stats.expon(scale=gaps.mean())


@gap_model.mistake("You passed the rate, but scipy's scale is the mean wait.", credit=0.5)
def rate_as_scale(gaps: Array) -> Distribution:
    return stats.expon(scale=1 / gaps.mean())


@gap_model.mistake("scipy's first argument, loc, shifts the curve. Set the scale.", credit=0.5)
def mean_as_shift(gaps: Array) -> Distribution:
    return stats.expon(gaps.mean())


@gap_model.mistake("scipy's first argument, loc, shifts the curve. It is no rate.", credit=0.25)
def rate_as_shift(gaps: Array) -> Distribution:
    return stats.expon(1 / gaps.mean())


@gap_model.mistake("You matched the median gap, not the mean.", credit=0.5)
def median_as_scale(gaps: Array) -> Distribution:
    return stats.expon(scale=np.median(gaps))


@gap_model.mistake("Your curve starts at the shortest gap. It should start at 0.", credit=0.5)
def fits_a_shift_too(gaps: Array) -> Distribution:
    return stats.expon(*stats.expon.fit(gaps))


@activity.value(points=1)
def p_soon(gap_model: Distribution) -> Probability:
    return float(gap_model.cdf(5))


@p_soon.mistake("That is the height of the density at 5 days. A probability is an area.")
def density_at_five(gap_model: Distribution) -> float:
    return float(gap_model.pdf(5))


@p_soon.mistake("That is counted from the data. Here, ask your model.")
def counts_short_gaps(gaps: Array) -> float:
    return float(np.mean(gaps <= 5))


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
