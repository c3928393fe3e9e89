"""Turn assessed quantiles into a metalog distribution, then hold the belief against the record.

Terms are in the order of Keelin, "The Metalog Distributions", Decision Analysis 13(4), 2016.
"""

import math
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special, stats
from statgrade import Activity, Array, Curve, Generator, Inputs, Plot, Points, Positive, Probability, nearby

from _weather import days_between, describe_record, earlier_end, later_start, nearby_month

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
    log_odds = np.log(y / (1 - y))
    return np.column_stack([np.ones_like(y), log_odds, (y - 0.5) * log_odds, y - 0.5])[:, np.arange(k)]


@basis.alternative
def row_by_row(y: Array, k: int) -> list[list[float]]:
    logits = [math.log(p) - math.log(1 - p) for p in y]
    return [[1, g, (p - 0.5) * g, p - 0.5][:k] for p, g in zip(y, logits, strict=True)]


@basis.alternative
def as_a_table(y: Array, k: int) -> Array:
    table = pd.DataFrame({"one": 1.0, "logit": special.logit(y), "shift": y - 0.5})
    table.insert(2, "skew", table["logit"] * table["shift"])
    return table.iloc[:, :k].to_numpy()


basis.mistake(
    "You return four columns, whatever `k` is.",
    lambda y, k: np.column_stack([y**0, special.logit(y), (y - 0.5) * special.logit(y), y - 0.5]),
    0.5,
)
basis.mistake(
    "The last two terms are not centred on the median.",
    lambda y, k: np.column_stack([y**0, special.logit(y), y * special.logit(y), y][:k]),
    0.25,
)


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
    return np.linalg.pinv(basis(y, k)) @ x


@fit_metalog.alternative
def normal_equations(x: Array, y: Array, k: int) -> Array:
    terms = np.array([y**0, special.logit(y), (y - 0.5) * special.logit(y), y - 0.5][:k])
    return np.linalg.solve(terms @ terms.T, terms @ x)


fit_metalog.alternative(lambda x, y, k: np.linalg.lstsq(basis(y, k), x)[0])
fit_metalog.mistake("You always fit three terms. Use `k`.", lambda x, y, k: np.linalg.pinv(basis(y, 3)) @ x, 0.5)
fit_metalog.mistake("You fitted the probabilities, not the values.", lambda x, y, k: np.linalg.lstsq(basis(y, k), y)[0])
fit_metalog.mistake(
    "Those are the fitted values. Return the coefficients.", lambda x, y, k: basis(y, k) @ np.linalg.lstsq(basis(y, k), x)[0], 0.5
)


@activity.value(points=1)
def a_belief(assessed: Array, probs: Array) -> Array:
    return fit_metalog(assessed, probs, 3)


a_belief.alternative(lambda assessed, probs: np.linalg.solve(basis(probs, 3), assessed))
a_belief.mistake("Three points cannot settle four terms.", lambda assessed, probs: fit_metalog(assessed, probs, 4), 0.25)


def metalogs_and_levels(rng: Generator) -> Inputs:
    for n, k in ((2, 3), (3, 4), (3, 2), (4, 3), (3, 3), (5, 4), (4, 4), (7, 3)):
        yield some_metalog(rng, k), some_levels(rng, n)[:: -1 if n == 5 else 1]  # they need not rise


@activity.function(points=2, inputs=metalogs_and_levels)
def metalog_quantile(a: Array, y: Array) -> Array:
    return basis(y, len(a)) @ a


@metalog_quantile.alternative
def written_out(a: Array, y: Array) -> Array:
    a1, a2, a3, a4 = [*a, 0, 0][:4]
    return a1 + (a2 + a3 * (y - 0.5)) * np.log(y / (1 - y)) + a4 * (y - 0.5)


metalog_quantile.alternative(lambda a, y: sum((c * np.asarray(basis(y, 4))[:, j] for j, c in enumerate(a))))
metalog_quantile.mistake("The terms are weighted but never added up.", lambda a, y: basis(y, len(a)) * a, 0.25)
metalog_quantile.mistake("You added along the wrong axis.", lambda a, y: np.sum(basis(y, len(a)) * a, axis=0), 0.25)
metalog_quantile.mistake("A fourth coefficient is ignored.", lambda a, y: basis(y, len(a[:3])) @ a[:3], 0.5)


@activity.function(points=3, inputs=metalogs_and_levels, tolerance=1e-3)  # numerical slopes pass
def metalog_density(a: Array, y: Array) -> Array:
    odds_slope = 1 / (y * (1 - y))
    slopes = [odds_slope, (y - 0.5) * odds_slope + np.log(y / (1 - y)), np.ones_like(y)]
    return 1 / np.dot(a[1:], slopes[: len(a) - 1])


@metalog_density.alternative
def over_one_denominator(a: Array, y: Array) -> Array:
    _, a2, a3, a4 = [*a, 0, 0][:4]
    w = y * (1 - y)
    return w / (a2 + a3 * (y - 0.5) + w * (a3 * special.logit(y) + a4))


def slope(a: Array, y: Array, without: str = "") -> Array:
    """The slope of M, perhaps with one of its parts left out."""
    _, a2, a3, a4 = [*a, 0, 0][:4]
    w = y * (1 - y)
    parts = {"second": a2 / w, "shift": a3 * special.logit(y), "logit": a3 * (y - 0.5) / w, "fourth": a4}
    return sum((part for name, part in parts.items() if name != without), np.zeros_like(y))


metalog_density.alternative(lambda a, y: 2e-6 / (metalog_quantile(a, y + 1e-6) - metalog_quantile(a, y - 1e-6)))
metalog_density.mistake("The third term is a product, so its slope has two parts.", lambda a, y: 1 / slope(a, y, "shift"), 0.5)
metalog_density.mistake("In the third term, the logarithm has a slope too.", lambda a, y: 1 / slope(a, y, "logit"), 0.5)
metalog_density.mistake("The fourth term's slope is missing.", lambda a, y: 1 / slope(a, y, "fourth"), 0.5)
metalog_density.mistake("The first term is a constant. What is its slope?", lambda a, y: 1 / (a[0] + slope(a, y)), 0.5)


@activity.plot(points=2)
def belief_plot(a_belief: Array, levels: Array) -> Plot:
    return Plot(Points(metalog_quantile(a_belief, levels), metalog_density(a_belief, levels)))


@belief_plot.also_accept
def on_another_grid(a_belief: Array) -> Plot:
    y = special.expit(np.linspace(-10, 10, 801))
    x, height = metalog_quantile(a_belief, y), metalog_density(a_belief, y)
    low, high = np.interp([0.05, 0.95], y, x)
    return Plot(Curve(lambda t: np.interp(t, x, height), over=(low, high)))


belief_plot.mistake(
    "Your x axis has probabilities, not temperatures.",
    lambda a_belief, levels: Plot(Points(levels, metalog_density(a_belief, levels))),
    0.5,
)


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


is_feasible.alternative(lambda a: min(metalog_density(a, LEVELS)) > 0)
is_feasible.alternative(lambda a: np.all(np.argsort(metalog_quantile(a, np.linspace(0.01, 0.99, 99))) == np.arange(99)))
is_feasible.mistake("You test whether M is positive, not whether it rises.", lambda a: np.all(metalog_quantile(a, LEVELS) > 0))
is_feasible.mistake("That rule is for three terms. A fourth changes the limit.", lambda a: abs([*a, 0][2]) < 1.66711 * a[1], 0.5)
is_feasible.mistake("A positive a2 is not enough: other terms can turn M back.", lambda a: a[1] > 0, 0.25)


def bounded_assessments(rng: Generator) -> Inputs:
    for n in (2, 3, 2, 4, 3, 2, 5, 3):
        lower, upper = round(rng.uniform(2, 9), 1), round(rng.uniform(40, 90))
        x = lower + (upper - lower) * rng.uniform([0.1, 0.3, 0.6], [0.2, 0.45, 0.85])
        y = rng.uniform([0.05, 0.4, 0.8], [0.2, 0.6, 0.95])
        yield x.round(1), y.round(2), lower, upper, some_levels(rng, n)


def floored_assessments(rng: Generator) -> Inputs:
    return ((x, y, lower, p) for x, y, lower, _, p in bounded_assessments(rng))


def refit(x: Array, y: Array, p: Array) -> Array:
    """The quantiles at p of the three-term metalog through x and y."""
    return metalog_quantile(fit_metalog(x, y, 3), p)


@activity.function(points=3, inputs=floored_assessments)
def log_metalog(x: Array, y: Array, lower: float, p: Array) -> Array:
    return lower + np.exp(refit(np.log(x - lower), y, p))


log_metalog.alternative(lambda x, y, lower, p: lower + np.exp(basis(p, 3) @ np.linalg.solve(basis(y, 3), np.log(x - lower))))
log_metalog.alternative(lambda x, y, lower, p: lower + 10 ** (basis(p, 3) @ fit_metalog(np.log10(x - lower), y, 3)))
log_metalog.mistake("Those are still on the log scale.", lambda x, y, lower, p: refit(np.log(x - lower), y, p), 0.25)
log_metalog.mistake("You never add `lower` back.", lambda x, y, lower, p: np.exp(refit(np.log(x - lower), y, p)), 0.5)
log_metalog.mistake(
    "You add a bound that you never took off.", lambda x, y, lower, p: lower + np.exp(refit(np.log(x), y, p)), 0.5
)
log_metalog.mistake("Your bound is always 0. Use `lower`.", lambda x, y, lower, p: np.exp(refit(np.log(x), y, p)), 0.5)


@activity.value(points=1)
def reserve(costs: Array, probs: Array) -> Positive:
    return log_metalog(costs, probs, 0, np.array([0.95]))[0]


reserve.alternative(lambda costs, probs: math.exp(refit(np.log(costs), probs, np.array([0.95]))[0]))
reserve.mistake(
    "The bill would exceed that 95% of the time. Which tail?",
    lambda costs, probs: log_metalog(costs, probs, 0, np.array([0.05]))[0],
    0.25,
)
reserve.mistake(
    "That leaves 2.5% above it. All 5% is in one tail.",
    lambda costs, probs: log_metalog(costs, probs, 0, np.array([0.975]))[0],
    0.5,
)
reserve.mistake("That comes from the unbounded fit.", lambda costs, probs: refit(costs, probs, np.array([0.95]))[0], 0.25)


@activity.function(points=3, inputs=bounded_assessments)
def logit_metalog(x: Array, y: Array, lower: float, upper: float, p: Array) -> Array:
    odds = np.exp(refit(np.log((x - lower) / (upper - x)), y, p))
    return (lower + upper * odds) / (1 + odds)


@logit_metalog.alternative
def rescales(x: Array, y: Array, lower: float, upper: float, p: Array) -> Array:
    a = np.linalg.solve(basis(y, 3), special.logit((x - lower) / (upper - lower)))
    return lower + (upper - lower) * special.expit(basis(p, 3) @ a)


logit_metalog.alternative(
    lambda x, y, lower, upper, p: upper - (upper - lower) / (1 + log_metalog((x - lower) / (upper - x), y, 0, p))
)
logit_metalog.mistake(
    "Those are still on the logit scale.", lambda x, y, lower, upper, p: refit(np.log((x - lower) / (upper - x)), y, p), 0.25
)
logit_metalog.mistake(
    "Your results run from 0 to 1, not between the bounds.",
    lambda x, y, lower, upper, p: special.expit(refit(np.log((x - lower) / (upper - x)), y, p)),
    0.5,
)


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
    z = rng.logistic(size=n)
    return a1 + a2 * z + (a3 * z + a4) * np.tanh(z / 2) / 2


sample_metalog.alternative(lambda a, n, rng: basis(np.asarray(stats.uniform.rvs(size=n, random_state=rng)), len(a)) @ a)
sample_metalog.mistake("Those are the uniform draws. Turn them into quantiles.", lambda a, n, rng: rng.random(n))
sample_metalog.mistake("Those are heights of the density, not values.", lambda a, n, rng: metalog_density(a, rng.random(n)))
sample_metalog.mistake("Your draws have no tails.", lambda a, n, rng: metalog_quantile(a, rng.uniform(0.1, 0.9, n)), 0.25)


# Part 4: the record


@activity.value(points=1)
def surprise_share(temps: Array, assessed: Array) -> Probability:
    return np.mean((temps < assessed[0]) | (temps > assessed[2]))


surprise_share.also_accept(lambda temps, assessed: np.mean((temps <= assessed[0]) | (temps >= assessed[2])))


def unsorted_samples(rng: Generator) -> Inputs:
    for n, k in ((3, 2), (4, 3), (5, 3), (5, 4), (8, 4), (12, 3), (20, 2), (60, 4)):
        x: Array = np.zeros(n)
        while len(set(x)) < n or np.all(np.diff(x) > 0) or np.all(np.diff(x) < 0):
            x = (5 + rng.gamma(3, 4, n)).round(1 if n < 20 else 2)
        yield x, k
    yield rng.permutation(np.repeat((5 + rng.gamma(3, 4, 4)).round(1), [1, 3, 1, 2])), 3  # ties


@activity.function(points=3, inputs=unsorted_samples)
def fit_data(x: Array, k: int) -> Array:
    return fit_metalog(np.sort(x), (np.arange(len(x)) + 0.5) / len(x), k)


fit_data.alternative(lambda x, k: fit_metalog(x, (stats.rankdata(x, "ordinal") - 0.5) / len(x), k))
fit_data.alternative(lambda x, k: np.linalg.pinv(basis(np.linspace(0, 1, 2 * len(x) + 1)[1::2], k)) @ sorted(x))
fit_data.also_accept(lambda x, k: fit_metalog(x, (stats.rankdata(x) - 0.5) / len(x), k))
fit_data.mistake(
    "You used i / (n + 1). The question asks for another convention.",
    lambda x, k: fit_metalog(np.sort(x), np.arange(1, len(x) + 1) / (len(x) + 1), k),
    0.5,
)


@activity.value(points=1)
def a_record(temps: Array) -> Array:
    return fit_data(temps, 4)


a_record.also_accept(lambda temps: fit_metalog(temps, (stats.rankdata(temps) - 0.5) / len(temps), 4))
a_record.mistake("That fit has three terms. Four are asked for.", lambda temps: fit_data(temps, 3), 0.5)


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
