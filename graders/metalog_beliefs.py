"""Turn assessed quantiles into a metalog distribution, then hold the belief against the record.

Terms are in the order of Keelin, "The Metalog Distributions", Decision Analysis 13(4), 2016.
"""

import math
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from statgrade import (
    Activity,
    Array,
    Curve,
    Generator,
    Inputs,
    Plot,
    Points,
    Positive,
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
    "From belief to distribution",
    sections={
        "A1": {"month": 5, "cost_low": 2.5, "cost_mid": 4.0, "cost_high": 17.0},
        "B1": {"month": 9, "cost_low": 3.5, "cost_mid": 5.5, "cost_high": 26.0},
    },
)
LEVELS = np.linspace(0.002, 0.998, 499).round(3)

describe_record(activity)  # gives station, month_name, first_year and last_year


@activity.given
def temps(data: Path, month: int, first_year: int, last_year: int) -> Array:
    days = days_between(data, first_year, last_year)
    return np.asarray(days.loc[days["month"] == month, "temp"])


@activity.given
def probs() -> Array:
    return np.array([0.1, 0.5, 0.9])


@activity.given
def assessed(temps: Array) -> Array:
    # Made up, but scaled to the record, so that the story holds at any station.
    # Daily means are multiples of 0.05. Off that grid, no day ties with a percentile.
    scaled = np.asarray(np.median(temps) + temps.std() * np.array([-0.7, 0.25, 0.85]))
    return np.asarray(scaled.round(1) + 0.02).round(2)


@activity.given
def costs(cost_low: float, cost_mid: float, cost_high: float) -> Array:
    return np.array([cost_low, cost_mid, cost_high])


@activity.given
def cold(temps: Array) -> float:
    # Daily means are multiples of 0.05. Off that grid, < and <= count the same days.
    return round(round(float(np.quantile(temps, 0.08)), 1) + 0.02, 2)


@activity.given
def levels() -> Array:
    return LEVELS


# Within these limits the costs' plain fit stays infeasible, and their log fit feasible.
activity.vary(
    month=nearby_month,
    first_year=later_start,
    last_year=earlier_end,
    cost_low=nearby(0.2, decimals=1),
    cost_mid=nearby(0.2, decimals=1),
    cost_high=nearby(2, decimals=1),
)


# Part 1: from three numbers to a curve


@activity.choice(
    points=1,
    options={
        "a": "That would make the two bets equally attractive. Were they?",
        "b": "The preferred bet seems more likely to win. How likely, then, is a day below 12?",
        "c": "",
    },
)
def wheel_verdict() -> str:
    return "c"


def some_levels(rng: Generator, n: int) -> Array:
    """Rising, well spread and not symmetric about 0.5."""
    edges = np.linspace(0.02, 0.98, n + 1)
    while True:
        y = rng.uniform(edges[:-1] + 0.02, edges[1:] - 0.02).round(2)
        if 0.5 not in y and abs(y[0] + y[-1] - 1) > 0.015:
            return y


def levels_and_terms(rng: Generator) -> Inputs:
    for n, k in ((2, 3), (3, 4), (3, 2), (4, 3), (3, 3), (5, 4), (4, 4), (7, 3)):
        yield some_levels(rng, n), k


@activity.function(points=3, inputs=levels_and_terms)
def basis(y: Array, k: int) -> Array:
    logit = np.log(y / (1 - y))
    return np.column_stack([np.ones_like(y), logit, (y - 0.5) * logit, y - 0.5])[:, np.arange(k)]


@basis.alternative
def row_by_row(y: Array, k: int) -> list[list[float]]:
    logits = [math.log(p) - math.log(1 - p) for p in y]
    return [[1, g, (p - 0.5) * g, p - 0.5][:k] for p, g in zip(y, logits, strict=True)]


@basis.alternative
def as_a_table(y: Array, k: int) -> Array:
    table = pd.DataFrame({"one": 1.0, "logit": stats.logistic.ppf(y), "shift": y - 0.5})
    table.insert(2, "skew", table["logit"] * table["shift"])
    return table.iloc[:, :k].to_numpy()


@basis.mistake("Your third and fourth terms have changed places.", credit=0.5)
def swaps_terms(y: Array, k: int) -> Array:
    logit = np.log(y / (1 - y))
    return np.column_stack([np.ones_like(y), logit, y - 0.5, (y - 0.5) * logit][:k])


@basis.mistake("You always return four columns. How many does `k` ask for?", credit=0.5)
def ignores_k(y: Array, k: int) -> Array:
    logit = np.log(y / (1 - y))
    return np.column_stack([np.ones_like(y), logit, (y - 0.5) * logit, y - 0.5])


@basis.mistake("The last two terms are not centred. What are they at the median?", credit=0.25)
def never_centres(y: Array, k: int) -> Array:
    logit = np.log(y / (1 - y))
    return np.column_stack([np.ones_like(y), logit, y * logit, y][:k])


@basis.mistake("You used base 10. Use the natural logarithm.", credit=0.5)
def base_ten(y: Array, k: int) -> Array:
    logit = np.log10(y / (1 - y))
    return np.column_stack([np.ones_like(y), logit, (y - 0.5) * logit, y - 0.5][:k])


@basis.mistake("The odds inside your logarithm are upside down.", credit=0.5)
def inverts_odds(y: Array, k: int) -> Array:
    logit = np.log((1 - y) / y)
    return np.column_stack([np.ones_like(y), logit, (y - 0.5) * logit, y - 0.5][:k])


@basis.mistake("Check the brackets in your third term.", credit=0.5)
def misses_brackets(y: Array, k: int) -> Array:
    logit = np.log(y / (1 - y))
    return np.column_stack([np.ones_like(y), logit, y - 0.5 * logit, y - 0.5][:k])


def some_metalog(rng: Generator, k: int) -> Array:
    """Feasible coefficients, with every term large enough to matter."""
    scale = rng.uniform(1.3, 3)
    skew = rng.choice([-1, 1]) * rng.uniform(0.5, 1.1) * scale
    return np.array([rng.uniform(8, 25), scale, skew, rng.uniform(3.5, 7)][:k]).round(1)


def assessments(rng: Generator) -> Inputs:
    for n, k in ((3, 3), (3, 2), (4, 3), (4, 4), (5, 3), (5, 4), (7, 4), (9, 3)):
        x = rng.uniform(5, 15) + np.cumsum(rng.uniform(0.5, 5, n))
        yield x.round(1), some_levels(rng, n), k


@activity.function(points=3, inputs=assessments)
def fit_metalog(x: Array, y: Array, k: int) -> Array:
    return np.asarray(np.linalg.pinv(basis(y, k)) @ x)


@fit_metalog.alternative
def least_squares(x: Array, y: Array, k: int) -> Array:
    return np.asarray(np.linalg.lstsq(basis(y, k), x)[0])


@fit_metalog.alternative
def normal_equations(x: Array, y: Array, k: int) -> Array:
    logit = stats.logistic.ppf(y)
    terms = np.array([y**0, logit, (y - 0.5) * logit, y - 0.5][:k])
    return np.linalg.solve(terms @ terms.T, terms @ x)


@fit_metalog.mistake("You always fit three terms. Use `k`.", credit=0.5)
def always_three(x: Array, y: Array, k: int) -> Array:
    return np.asarray(np.linalg.lstsq(basis(y, 3), x)[0])


@fit_metalog.mistake("You fitted the probabilities. What should M(y) come close to?")
def fits_probabilities(x: Array, y: Array, k: int) -> Array:
    return np.asarray(np.linalg.lstsq(basis(y, k), y)[0])


@fit_metalog.mistake("Those are the fitted values. Return the coefficients.", credit=0.5)
def fitted_values(x: Array, y: Array, k: int) -> Array:
    return np.asarray(basis(y, k) @ np.linalg.lstsq(basis(y, k), x)[0])


@activity.value(points=1)
def a_belief(assessed: Array, probs: Array) -> Array:
    return fit_metalog(assessed, probs, 3)


@a_belief.alternative
def solves_exactly(assessed: Array, probs: Array) -> Array:
    return np.linalg.solve(basis(probs, 3), assessed)


@a_belief.mistake("Three points cannot settle four coefficients. Fit three terms.", credit=0.25)
def four_terms(assessed: Array, probs: Array) -> Array:
    return fit_metalog(assessed, probs, 4)


def metalogs_and_levels(rng: Generator) -> Inputs:
    for n, k in ((2, 3), (3, 4), (3, 2), (4, 3), (3, 3), (5, 4), (4, 4), (7, 3)):
        yield some_metalog(rng, k), some_levels(rng, n)


@activity.function(points=2, inputs=metalogs_and_levels)
def metalog_quantile(a: Array, y: Array) -> Array:
    return np.asarray(basis(y, len(a)) @ a)


@metalog_quantile.alternative
def written_out(a: Array, y: Array) -> Array:
    a1, a2, a3, a4 = [*a, 0, 0][:4]
    return np.asarray(a1 + (a2 + a3 * (y - 0.5)) * np.log(y / (1 - y)) + a4 * (y - 0.5))


@metalog_quantile.alternative
def column_by_column(a: Array, y: Array) -> Array:
    return np.asarray(sum(c * np.asarray(basis(y, 4))[:, j] for j, c in enumerate(a)))


@metalog_quantile.mistake("The terms are weighted but never added up.", credit=0.25)
def never_adds(a: Array, y: Array) -> Array:
    return np.asarray(basis(y, len(a)) * a)


@metalog_quantile.mistake("You added along the wrong axis. Each y needs a sum.", credit=0.25)
def adds_columns(a: Array, y: Array) -> Array:
    return np.asarray(np.sum(basis(y, len(a)) * a, axis=0))


@metalog_quantile.mistake("A fourth coefficient is ignored.", credit=0.5)
def drops_fourth(a: Array, y: Array) -> Array:
    return np.asarray(basis(y, len(a[:3])) @ a[:3])


@activity.function(points=3, inputs=metalogs_and_levels, tolerance=1e-3)  # numerical slopes pass
def metalog_density(a: Array, y: Array) -> Array:
    odds_slope = 1 / (y * (1 - y))
    slopes = [odds_slope, (y - 0.5) * odds_slope + np.log(y / (1 - y)), np.ones_like(y)]
    return np.asarray(1 / np.dot(a[1:], slopes[: len(a) - 1]))


@metalog_density.alternative
def numerical_slope(a: Array, y: Array) -> Array:
    return np.asarray(2e-6 / (metalog_quantile(a, y + 1e-6) - metalog_quantile(a, y - 1e-6)))


@metalog_density.alternative
def over_one_denominator(a: Array, y: Array) -> Array:
    _, a2, a3, a4 = [*a, 0, 0][:4]
    w = y * (1 - y)
    return np.asarray(w / (a2 + a3 * (y - 0.5) + w * (a3 * stats.logistic.ppf(y) + a4)))


@metalog_density.mistake("The third term is a product: its slope has two parts.", credit=0.5)
def forgets_product_rule(a: Array, y: Array) -> Array:
    _, a2, a3, a4 = [*a, 0, 0][:4]
    return np.asarray(1 / ((a2 + a3 * (y - 0.5)) / (y * (1 - y)) + a4))


@metalog_density.mistake("In the third term, the logarithm has a slope too.", credit=0.5)
def holds_logit_fixed(a: Array, y: Array) -> Array:
    _, a2, a3, a4 = [*a, 0, 0][:4]
    return np.asarray(1 / (a2 / (y * (1 - y)) + a3 * np.log(y / (1 - y)) + a4))


@metalog_density.mistake("The fourth term's slope is missing.", credit=0.5)
def no_fourth_slope(a: Array, y: Array) -> Array:
    _, a2, a3 = [*a, 0][:3]
    return np.asarray(1 / ((a2 + a3 * (y - 0.5)) / (y * (1 - y)) + a3 * np.log(y / (1 - y))))


@metalog_density.mistake("The first term is a constant. What is its slope?", credit=0.5)
def keeps_constant(a: Array, y: Array) -> Array:
    a1, a2, a3, a4 = [*a, 0, 0][:4]
    slope = (a2 + a3 * (y - 0.5)) / (y * (1 - y)) + a3 * np.log(y / (1 - y)) + a4
    return np.asarray(1 / (a1 + slope))


@activity.plot(points=2)
def belief_plot(a_belief: Array, levels: Array) -> Plot:
    return Plot(Points(metalog_quantile(a_belief, levels), metalog_density(a_belief, levels)))


@belief_plot.also_accept
def on_another_grid(a_belief: Array) -> Plot:
    y = stats.logistic.cdf(np.linspace(-10, 10, 801))
    x, height = metalog_quantile(a_belief, y), metalog_density(a_belief, y)
    low, high = np.interp([0.05, 0.95], y, x)
    return Plot(Curve(lambda t: np.interp(t, x, height), over=(low, high)))


@belief_plot.mistake("The x axis shows probabilities. It should show temperatures.", credit=0.5)
def against_levels(a_belief: Array, levels: Array) -> Plot:
    return Plot(Points(levels, metalog_density(a_belief, levels)))


# Part 2: feasibility and bounds


def sound_and_unsound(rng: Generator) -> Inputs:
    # Shapes as ratios to a2, far enough from the boundary for any fair grid to agree.
    rising = [(), (0.6,), (-1.3,), (0.4, -2), (-1.75, 8)]
    falling = [(2.6,), (-2.6,), (1.9,), (0.3, -5), (1.4, -3)]
    for shape in rising + falling:
        scale = rng.uniform(2, 5)
        yield (np.array([rng.uniform(-5, 20), scale, *np.multiply(shape, scale)]).round(1),)
    for rest in ([0.4], [0.4, 12]):  # a negative a2: falling everywhere, then only in the tails
        yield (np.array([rng.uniform(15, 25), -rng.uniform(1, 2), *rest]).round(1),)


@activity.function(points=2, inputs=sound_and_unsound)
def is_feasible(a: Array) -> bool:
    return bool(np.all(np.diff(metalog_quantile(a, LEVELS)) > 0))


@is_feasible.alternative
def density_is_positive(a: Array) -> bool:
    return bool(min(metalog_density(a, np.linspace(0.002, 0.998, 499))) > 0)


@is_feasible.alternative
def already_sorted(a: Array) -> bool:
    x = list(metalog_quantile(a, np.linspace(0.01, 0.99, 99)))
    return x == sorted(x)


@is_feasible.mistake("Rising somewhere is not enough. It must rise at every step.", credit=0.25)
def rises_somewhere(a: Array) -> bool:
    return bool(np.any(np.diff(metalog_quantile(a, np.linspace(0.002, 0.998, 499))) > 0))


@is_feasible.mistake("You test whether M is positive. Should it be positive, or rising?")
def quantiles_positive(a: Array) -> bool:
    return bool(np.all(metalog_quantile(a, np.linspace(0.002, 0.998, 499)) > 0))


@is_feasible.mistake("That rule is for three terms. A fourth changes the limit.", credit=0.5)
def three_term_rule(a: Array) -> bool:
    return bool(abs([*a, 0][2]) < 1.66711 * a[1])


@is_feasible.mistake("A positive a2 is not enough: other terms can turn M back.", credit=0.25)
def scale_positive(a: Array) -> bool:
    return bool(a[1] > 0)


def bounded_assessments(rng: Generator) -> Inputs:
    for n in (2, 3, 2, 4, 3, 2, 5, 3):
        lower, upper = round(rng.uniform(2, 9), 1), round(rng.uniform(40, 90))
        x = lower + (upper - lower) * rng.uniform([0.1, 0.3, 0.6], [0.2, 0.45, 0.85])
        y = rng.uniform([0.05, 0.4, 0.8], [0.2, 0.6, 0.95])
        yield x.round(1), y.round(2), lower, upper, some_levels(rng, n)


def floored_assessments(rng: Generator) -> Inputs:
    return ((x, y, lower, p) for x, y, lower, _, p in bounded_assessments(rng))


@activity.function(points=3, inputs=floored_assessments)
def log_metalog(x: Array, y: Array, lower: float, p: Array) -> Array:
    return np.asarray(lower + np.exp(metalog_quantile(fit_metalog(np.log(x - lower), y, 3), p)))


@log_metalog.alternative
def straight_from_basis(x: Array, y: Array, lower: float, p: Array) -> Array:
    return np.asarray(lower + np.exp(basis(p, 3) @ np.linalg.solve(basis(y, 3), np.log(x - lower))))


@log_metalog.alternative
def in_powers_of_ten(x: Array, y: Array, lower: float, p: Array) -> Array:
    return np.asarray(lower + 10 ** (basis(p, 3) @ fit_metalog(np.log10(x - lower), y, 3)))


@log_metalog.mistake("Those are still on the log scale. Transform them back.", credit=0.25)
def stays_in_logs(x: Array, y: Array, lower: float, p: Array) -> Array:
    return metalog_quantile(fit_metalog(np.log(x - lower), y, 3), p)


@log_metalog.mistake("You took the bound off, and never put it back.", credit=0.5)
def never_adds_bound(x: Array, y: Array, lower: float, p: Array) -> Array:
    return np.asarray(np.exp(metalog_quantile(fit_metalog(np.log(x - lower), y, 3), p)))


@log_metalog.mistake("You add the bound at the end, but never took it off.", credit=0.5)
def never_subtracts_bound(x: Array, y: Array, lower: float, p: Array) -> Array:
    return np.asarray(lower + np.exp(metalog_quantile(fit_metalog(np.log(x), y, 3), p)))


@log_metalog.mistake("Your bound is always 0. Use `lower`.", credit=0.5)
def bound_at_zero(x: Array, y: Array, lower: float, p: Array) -> Array:
    return np.asarray(np.exp(metalog_quantile(fit_metalog(np.log(x), y, 3), p)))


@log_metalog.mistake("You evaluate the fit at `y`. The quantiles are wanted at `p`.", credit=0.5)
def evaluates_at_y(x: Array, y: Array, lower: float, p: Array) -> Array:
    return np.asarray(lower + np.exp(metalog_quantile(fit_metalog(np.log(x - lower), y, 3), y)))


@activity.value(points=1)
def reserve(costs: Array, probs: Array) -> Positive:
    return float(log_metalog(costs, probs, 0, np.array([0.95]))[0])


@reserve.alternative
def step_by_step(costs: Array, probs: Array) -> float:
    return math.exp(metalog_quantile(fit_metalog(np.log(costs), probs, 3), np.array([0.95]))[0])


@reserve.mistake("The bill would exceed that 95% of the time. Which tail?", credit=0.25)
def wrong_tail(costs: Array, probs: Array) -> float:
    return float(log_metalog(costs, probs, 0, np.array([0.05]))[0])


@reserve.mistake("That leaves 2.5% above it. All of the 5% belongs in one tail.", credit=0.5)
def two_sided(costs: Array, probs: Array) -> float:
    return float(log_metalog(costs, probs, 0, np.array([0.975]))[0])


@reserve.mistake("That comes from the unbounded fit. Use the log metalog.", credit=0.25)
def unbounded_reserve(costs: Array, probs: Array) -> float:
    return float(metalog_quantile(fit_metalog(costs, probs, 3), np.array([0.95]))[0])


@activity.function(points=3, inputs=bounded_assessments)
def logit_metalog(x: Array, y: Array, lower: float, upper: float, p: Array) -> Array:
    odds = np.exp(metalog_quantile(fit_metalog(np.log((x - lower) / (upper - x)), y, 3), p))
    return np.asarray((lower + upper * odds) / (1 + odds))


@logit_metalog.alternative
def rescales(x: Array, y: Array, lower: float, upper: float, p: Array) -> Array:
    a = np.linalg.solve(basis(y, 3), stats.logistic.ppf((x - lower) / (upper - lower)))
    return np.asarray(lower + (upper - lower) * stats.logistic.cdf(basis(p, 3) @ a))


@logit_metalog.alternative
def log_metalog_of_odds(x: Array, y: Array, lower: float, upper: float, p: Array) -> Array:
    odds = log_metalog((x - lower) / (upper - x), y, 0, p)
    return np.asarray(upper - (upper - lower) / (1 + odds))


@logit_metalog.mistake("Those are still on the logit scale. Transform them back.", credit=0.25)
def stays_in_logits(x: Array, y: Array, lower: float, upper: float, p: Array) -> Array:
    return metalog_quantile(fit_metalog(np.log((x - lower) / (upper - x)), y, 3), p)


@logit_metalog.mistake("Your results run from 0 to 1, not between the bounds.", credit=0.5)
def unit_interval(x: Array, y: Array, lower: float, upper: float, p: Array) -> Array:
    odds = np.exp(metalog_quantile(fit_metalog(np.log((x - lower) / (upper - x)), y, 3), p))
    return np.asarray(odds / (1 + odds))


@logit_metalog.mistake("A large M takes your result past `upper`. Check brackets.", credit=0.5)
def overshoots(x: Array, y: Array, lower: float, upper: float, p: Array) -> Array:
    odds = np.exp(metalog_quantile(fit_metalog(np.log((x - lower) / (upper - x)), y, 3), p))
    return np.asarray(lower + upper * odds / (1 + odds))


# Part 3: sampling


def metalogs_and_sizes(rng: Generator) -> Inputs:
    for k in (3, 4):
        yield some_metalog(rng, k), int(rng.integers(120, 160))


@activity.simulation(points=4, inputs=metalogs_and_sizes)
def sample_metalog(a: Array, n: int, rng: Generator) -> Array:
    return metalog_quantile(a, rng.random(n))


@sample_metalog.alternative
def from_logistic_draws(a: Array, n: int, rng: Generator) -> Array:
    a1, a2, a3, a4 = [*a, 0, 0][:4]
    logit = rng.logistic(size=n)
    return np.asarray(a1 + a2 * logit + (a3 * logit + a4) * np.tanh(logit / 2) / 2)


@sample_metalog.alternative
def through_the_basis(a: Array, n: int, rng: Generator) -> Array:
    return np.asarray(basis(np.asarray(stats.uniform.rvs(size=n, random_state=rng)), len(a)) @ a)


@sample_metalog.mistake("Those are the uniform draws. Turn them into quantiles.")
def only_uniforms(a: Array, n: int, rng: Generator) -> Array:
    return rng.random(n)


@sample_metalog.mistake("Those are heights of the density, not values of the quantity.")
def draws_densities(a: Array, n: int, rng: Generator) -> Array:
    return metalog_density(a, rng.random(n))


@sample_metalog.mistake("Your draws have no tails. Which probabilities can occur?", credit=0.25)
def cuts_tails(a: Array, n: int, rng: Generator) -> Array:
    return metalog_quantile(a, rng.uniform(0.1, 0.9, n))


# Part 4: the record


@activity.value(points=1)
def surprise_share(temps: Array, assessed: Array) -> Probability:
    return float(np.mean((temps < assessed[0]) | (temps > assessed[2])))


@surprise_share.also_accept
def ends_are_surprises(temps: Array, assessed: Array) -> float:
    return float(np.mean((temps <= assessed[0]) | (temps >= assessed[2])))


@surprise_share.mistake("You count only the cold surprises. There are warm ones too.", credit=0.25)
def cold_side_only(temps: Array, assessed: Array) -> float:
    return float(np.mean(temps < assessed[0]))


@surprise_share.mistake("You count only the warm surprises. There are cold ones too.", credit=0.25)
def warm_side_only(temps: Array, assessed: Array) -> float:
    return float(np.mean(temps > assessed[2]))


@surprise_share.mistake("That is a count of days. What share of all the days is it?", credit=0.5)
def counts_surprises(temps: Array, assessed: Array) -> float:
    return float(np.sum((temps < assessed[0]) | (temps > assessed[2])))


def unsorted_samples(rng: Generator) -> Inputs:
    for n, k in ((3, 2), (4, 3), (5, 3), (5, 4), (8, 4), (12, 3), (20, 2), (60, 4)):
        x: Array = np.zeros(n)
        while len(set(x)) < n or np.all(np.diff(x) > 0) or np.all(np.diff(x) < 0):
            x = (5 + rng.gamma(3, 4, n)).round(1 if n < 20 else 2)
        yield x, k


@activity.function(points=3, inputs=unsorted_samples)
def fit_data(x: Array, k: int) -> Array:
    return fit_metalog(np.sort(x), (np.arange(len(x)) + 0.5) / len(x), k)


@fit_data.alternative
def from_ranks(x: Array, k: int) -> Array:
    return fit_metalog(x, (stats.rankdata(x, "ordinal") - 0.5) / len(x), k)


@fit_data.alternative
def midpoints_of_slices(x: Array, k: int) -> Array:
    edges = np.linspace(0, 1, len(x) + 1)
    return np.asarray(np.linalg.pinv(basis((edges[:-1] + edges[1:]) / 2, k)) @ sorted(x))


@fit_data.mistake("The data are not sorted, so they meet the wrong probabilities.", credit=0.25)
def never_sorts(x: Array, k: int) -> Array:
    return fit_metalog(x, (np.arange(len(x)) + 0.5) / len(x), k)


@fit_data.mistake("You used i / (n + 1). The question asks for another convention.", credit=0.5)
def over_n_plus_one(x: Array, k: int) -> Array:
    return fit_metalog(np.sort(x), np.arange(1, len(x) + 1) / (len(x) + 1), k)


@activity.value(points=1)
def a_record(temps: Array) -> Array:
    return fit_data(temps, 4)


@a_record.also_accept
def ties_share_a_rank(temps: Array) -> Array:
    return fit_metalog(temps, (stats.rankdata(temps) - 0.5) / len(temps), 4)


@a_record.mistake("That fit has three terms. Four are asked for.", credit=0.5)
def three_terms(temps: Array) -> Array:
    return fit_data(temps, 3)


activity.written(
    "advice",
    points=2,
    rubric="""
        1 point: compares the belief with the record by the student's own numbers (the share of
        surprises against 20%, or the chances of a cold day), and says which to plan by.
        1 point: sees that a fit through the assessed points, or a feasible one, is no evidence
        that the belief is good, and draws a lesson for the reserve, which no record has checked.
    """,
)
