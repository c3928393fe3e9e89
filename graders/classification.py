"""Logistic regression on point spreads, and how to judge a classifier and act on it."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, stats
from statgrade import (
    Activity,
    Array,
    Count,
    Curve,
    Generator,
    Inputs,
    Plot,
    Points,
    Positive,
    Probabilities,
    Probability,
    some_rows,
)

activity = Activity(
    "How sure is a sure thing?",
    sections={
        "A1": {"venue": "any", "small": 4, "large": 8, "cost_fp": 500, "cost_fn": 10},
        "B1": {"venue": "away", "small": 5, "large": 12, "cost_fp": 200, "cost_fn": 30},
    },
)

SLOPES = (0.0, 0.5)  # the range that students search; far above it, 1 - p underflows to zero
# Students are asked for the slope to within 0.001. Twice that admits any optimiser's defaults and
# a grid in steps of 0.004, and is far below the gap between the sections' slopes.
SEARCH = 0.002

Counts = tuple[int, int, int, int]
Rates = tuple[float, ...]


def games(data: Path, venue: str) -> pd.DataFrame:
    table = pd.read_csv(data / "point_spreads.csv")
    return table if venue == "any" else table[table["favourite_home"] == 0]


@activity.given
def which_games(data: Path, venue: str) -> str:
    where = "" if venue == "any" else " in which the favourite was not at home"
    return f"{len(games(data, venue))} games{where}"


@activity.given
def spreads(data: Path, venue: str) -> Array:
    return np.asarray(games(data, venue)["spread"])


@activity.given
def won(data: Path, venue: str) -> Array:
    return np.asarray(games(data, venue)["favourite_won"])


@activity.given
def bands(spreads: Array, won: Array) -> pd.DataFrame:
    table = pd.DataFrame({"spread": spreads, "share_won": won})
    return table.groupby(np.digitize(spreads, [3, 6, 9, 14, 20])).mean()


@activity.given
def thresholds() -> Array:
    return np.linspace(0.5, 1, 51)


some_games = some_rows(0.7)


def recounted(description: str, rng: Generator) -> str:
    count, rest = description.split(" ", 1)
    return f"{len(some_games(np.arange(int(count)), rng))} {rest}"


activity.vary(which_games=recounted, spreads=some_games, won=some_games)


# Part 1: from a spread to a probability


def spreads_and_slopes(rng: Generator) -> Inputs:
    for n in (3, 3, 4, 4, 5, 6, 8, 12):
        yield rng.choice(np.arange(1.5, 20, 0.5), n, replace=False), round(rng.uniform(0.05, 0.35), 2)


@activity.function(points=2, inputs=spreads_and_slopes)
def win_probability(spreads: Array, slope: float) -> Probabilities:
    return 1 / (1 + np.exp(-slope * spreads))


win_probability.alternative(lambda spreads, slope: stats.logistic.cdf(slope * spreads))
win_probability.alternative(lambda spreads, slope: np.array([math.exp(slope * x) / (1 + math.exp(slope * x)) for x in spreads]))
win_probability.mistake("That is the underdog's chance. Check the exponent's sign.", lambda x, b: 1 / (1 + np.exp(b * x)), 0.5)
win_probability.mistake("Your results exceed 1. Is the whole denominator in brackets?", lambda x, b: 1 + np.exp(-b * x), 0.25)
win_probability.mistake("Your result does not depend on `slope`.", lambda x, b: 1 / (1 + np.exp(-x)), 0.25)
win_probability.mistake("Those are the log-odds. Turn them into probabilities.", lambda x, b: b * x)


def short_seasons(rng: Generator) -> Inputs:
    for x, slope in spreads_and_slopes(rng):
        yield slope, x, rng.permutation(np.arange(len(x)) % 3 != 1).astype(int)


@activity.function(points=3, inputs=short_seasons)
def log_likelihood(slope: float, spreads: Array, won: Array) -> float:
    p = np.asarray(win_probability(spreads, slope))
    return np.sum(won * np.log(p) + (1 - won) * np.log(1 - p))


def chances(slope: float, spreads: Array, won: Array) -> Array:
    """The probability that the model gave to each game's outcome."""
    return stats.bernoulli.pmf(won, win_probability(spreads, slope))


log_likelihood.alternative(lambda slope, x, y: stats.bernoulli.logpmf(y, win_probability(x, slope)).sum())
log_likelihood.alternative(lambda slope, x, y: np.sum(y * slope * x - np.logaddexp(0, slope * x)))
log_likelihood.mistake("That is the negative log-likelihood.", lambda b, x, y: -np.log(chances(b, x, y)).sum(), 0.5)
log_likelihood.mistake("You left out the upsets. They are evidence too.", lambda b, x, y: y @ np.log(chances(b, x, y)), 0.25)
log_likelihood.mistake("Wins and upsets have swapped probabilities.", lambda b, x, y: np.log(chances(b, x, 1 - y)).sum(), 0.5)
log_likelihood.mistake("You added up probabilities, not their logarithms.", lambda b, x, y: chances(b, x, y).sum())
log_likelihood.mistake("You used logarithms to base 10. Use natural ones.", lambda b, x, y: np.log10(chances(b, x, y)).sum(), 0.5)


@activity.value(points=2, within=SEARCH)
def slope_hat(spreads: Array, won: Array) -> Positive:
    return optimize.minimize_scalar(lambda b: -log_likelihood(b, spreads, won), bounds=SLOPES, options={"xatol": 1e-10}).x


slope_hat.equivalent("{'xatol': 1e-10} -> {'xatol': 9e-11}", "either stops far inside the tolerance")
slope_hat.alternative(lambda spreads, won: max(np.linspace(0, 0.5, 251), key=lambda b: log_likelihood(b, spreads, won)))


WRONG_WAY = "That is an end of the range. Did you minimise the log-likelihood, not its negative?"
slope_hat.mistake(WRONG_WAY, lambda: 0.5, 0.25)
slope_hat.mistake(WRONG_WAY, lambda: 0.0, 0.25)


@activity.value(points=1)
def fitted(spreads: Array, slope_hat: float) -> Probabilities:
    return win_probability(spreads, slope_hat)


@activity.value(points=1)
def p_examples(small: int, large: int, slope_hat: float) -> Probabilities:
    return win_probability(np.array([small, large]), slope_hat)


@activity.plot(points=2)
def fit_plot(bands: pd.DataFrame, slope_hat: float) -> Plot:
    curve = Curve(lambda x: win_probability(x, slope_hat), over=(0, 30))
    return Plot(curve, Points(bands["spread"], bands["share_won"]), names=["fitted, model", "observed, data"])


@activity.value(points=1)
def slope_se(spreads: Array, fitted: Array) -> Positive:
    return np.sum(spreads**2 * fitted * (1 - fitted)) ** -0.5


slope_se.mistake("That is the information, not the SE.", lambda spreads, fitted: spreads**2 @ (fitted * (1 - fitted)), 0.25)


# Part 2: from a probability to a call


def called_games(rng: Generator) -> Inputs:
    # The first is short enough to show whole. In the rest the four counts differ, so that any mix-up shows.
    for counts in [(1, 1, 2, 1), *rng.permuted([(1, 2, 3, 5)] * 4 + [(1, 2, 4, 8), (2, 3, 7, 13)] * 2, axis=1)]:
        cut = int(rng.choice([25, 35, 65, 75]))
        called, outcome = np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts)
        percent = rng.integers(np.where(called, cut + 1, 2), np.where(called, 99, cut))
        percent[0 if cut < 50 else -1] = (cut + 50) // 2  # a cut at 0.5 would treat this game differently
        percent[rng.integers(1, called.sum())] = cut  # and `>` would leave this one uncalled
        order = rng.permutation(len(called))
        yield percent[order] / 100, outcome[order], cut / 100


@activity.function(points=3, inputs=called_games)
def confusion(probs: Array, won: Array, threshold: float) -> Counts:
    called, passed = won[probs >= threshold], won[probs < threshold]
    tp, fn = int(np.sum(called)), int(np.sum(passed))
    return tp, len(called) - tp, fn, len(passed) - fn


def tally(called: Array, won: Array) -> Array:
    return np.bincount(2 * (called == 0) + (won == 0), minlength=4)


confusion.alternative(lambda probs, won, t: [sum(((probs >= t) == call) & (won == y)) for call in (1, 0) for y in (1, 0)])
confusion.alternative(lambda probs, won, t: np.bincount(2 * (probs < t) + (won == 0), minlength=4))
confusion.mistake("FP and FN are swapped. A false positive is a call that failed.", lambda p, y, t: tally(y, p >= t), 0.5)
confusion.mistake("Your order is TP, TN, FP, FN, not the one asked for.", lambda p, y, t: tally(p >= t, y)[[0, 3, 1, 2]], 0.5)
confusion.mistake("You call the games below the threshold, not those above it.", lambda p, y, t: tally(p < t, y), 0.25)
confusion.mistake("You always cut at 0.5. Use `threshold`.", lambda p, y, t: tally(p >= 0.5, y), 0.5)
confusion.mistake("A game exactly at the threshold is called too.", lambda p, y, t: tally(p > t, y), 0.5)


def season_counts(rng: Generator) -> Inputs:
    for top in (9, 9, 12, 20, 30, 50, 100, 200):
        yield tuple(int(count) for count in rng.choice(np.arange(1, top), 4, replace=False))


@activity.function(points=3, inputs=season_counts)
def metrics(tp: int, fp: int, fn: int, tn: int) -> Rates:
    return (tp + tn) / (tp + fp + fn + tn), tp / (tp + fp), tp / (tp + fn)


metrics.alternative(lambda tp, fp, fn, tn: 1 - np.divide([fp + fn, fp, fn], [tp + fp + fn + tn, tp + fp, tp + fn]))


@metrics.alternative
def from_the_matrix(tp: int, fp: int, fn: int, tn: int) -> Rates:
    table = np.array([[tp, fn], [fp, tn]])
    return np.trace(table) / table.sum(), tp / table[:, 0].sum(), tp / table[0].sum()


metrics.mistake(
    "Precision and recall are swapped. Which is a share of the calls?",
    lambda tp, fp, fn, tn: ((tp + tn) / (tp + fp + fn + tn), tp / (tp + fn), tp / (tp + fp)),
    0.5,
)
metrics.mistake(
    "Your accuracy leaves out the true negatives, which are right too.",
    lambda tp, fp, fn, tn: (tp / (tp + fp + fn + tn), tp / (tp + fp), tp / (tp + fn)),
    0.5,
)
metrics.mistake(
    "Precision and recall exceed 1. Are the denominators in brackets?",
    lambda tp, fp, fn, tn: ((tp + tn) / (tp + fp + fn + tn), tp / tp + fp, tp / tp + fn),
    0.25,
)


@activity.value(points=1)
def accuracy_blind(won: Array) -> Probability:
    return won.mean()


accuracy_blind.mistake("That is a coin toss. This rule always calls the favourite: count its wins.", lambda: 0.5)


@activity.choice(
    points=1,
    options={
        "a": "Count the games that the model gives to the underdog. How many can it gain there?",
        "b": "",
        "c": "Look at the confusion matrix at 0.5. Which games do the two rules disagree on?",
    },
)
def against_blind(fitted: Array, won: Array, accuracy_blind: float) -> str:
    gain = metrics(*confusion(fitted, won, 0.5))[0] - accuracy_blind
    return "b" if abs(gain) < 0.001 else "a" if gain > 0 else "c"  # 0.001 is more than rounding, and less than a game


# Part 3: every threshold at once


@activity.function(points=2, inputs=called_games)
def roc_point(probs: Array, won: Array, threshold: float) -> Rates:
    tp, fp, fn, tn = confusion(probs, won, threshold)
    return fp / (fp + tn), tp / (tp + fn)


roc_point.alternative(lambda probs, won, t: [np.mean(probs[won == outcome] >= t) for outcome in (0, 1)])
roc_point.alternative(lambda probs, won, t: (1 - np.mean(probs[won == 0] < t), metrics(*confusion(probs, won, t))[2]))
roc_point.mistake(
    "Your first rate is the specificity: the upsets not called.",
    lambda p, y, t: (np.mean(p[y == 0] < t), np.mean(p[y == 1] >= t)),
    0.5,
)
roc_point.mistake(
    "Your FPR is a share of the calls, not of the upsets.",
    lambda p, y, t: (np.mean(y[p >= t] == 0), np.mean(p[y == 1] >= t)),
    0.5,
)
roc_point.mistake(
    "Your TPR is the precision. It should be a share of the wins.",
    lambda p, y, t: (np.mean(p[y == 0] >= t), np.mean(y[p >= t])),
    0.5,
)
roc_point.mistake("Each rate has its own group, not all the games.", lambda p, y, t: tally(p >= t, y)[[1, 0]] / len(y), 0.25)


@activity.plot(points=2)
def roc_plot(fitted: Array, won: Array, thresholds: Array) -> Plot:
    return Plot(Points(*np.transpose([roc_point(fitted, won, t) for t in thresholds])))


@roc_plot.also_accept
def above_each_threshold(fitted: Array, won: Array, thresholds: Array) -> Plot:
    # Even games lie at 0.5, so `>` moves one point, but by too little for a reader to notice.
    return Plot(Points(*np.transpose([roc_point(fitted, won, t + 1e-12) for t in thresholds])))


def tied_games(rng: Generator) -> Inputs:
    # Real spreads tie often, so every input has a win and an upset with the same probability.
    for n in (4, 5, 5, 7, 8, 10, 14, 20):
        outcome = (np.arange(n) % 3 != 1).astype(int)
        percent = rng.choice(np.arange(30, 85), n, replace=False) + 10 * outcome
        percent[1] = percent[0]
        order = rng.permutation(n)
        yield percent[order] / 100, outcome[order]


@activity.function(points=3, inputs=tied_games)
def auc(probs: Array, won: Array) -> Probability:
    gaps = np.subtract.outer(probs[won == 1], probs[won == 0])
    return np.mean(np.sign(gaps) + 1) / 2


auc.alternative(lambda p, y: stats.mannwhitneyu(p[y == 1], p[y == 0]).statistic / (sum(y) * sum(1 - y)))


@auc.alternative
def by_trapezoids(probs: Array, won: Array) -> float:
    cuts = [2, *np.unique(probs)[::-1]]
    x, y = (np.array([np.mean(probs[won == k] >= cut) for cut in cuts]) for k in (0, 1))
    return np.sum(np.diff(x) * (y[1:] + y[:-1]) / 2)


auc.mistake("Tied pairs get nothing. Each counts as a half.", lambda p, y: np.mean(p[y == 1, None] > p[y == 0]), 0.5)
auc.mistake("Tied pairs get full marks. Each counts as a half.", lambda p, y: np.mean(p[y == 1, None] >= p[y == 0]), 0.5)


@activity.value(points=1)
def auc_model(fitted: Array, won: Array) -> Probability:
    return auc(fitted, won)


@activity.choice(
    points=1,
    options={
        "a": "Try it. Does any pair of games change order?",
        "b": "Try it. What did the plot against the slope show?",
        "c": "Try it. Which measure looks at the probabilities' sizes, and which at their order?",
        "d": "",
    },
)
def if_doubled(spreads: Array, won: Array, slope_hat: float) -> str:
    areas = {auc(np.asarray(win_probability(spreads, b)), won) for b in (slope_hat, 2 * slope_hat)}
    fits = {log_likelihood(b, spreads, won) for b in (slope_hat, 2 * slope_hat)}
    return {(2, 2): "a", (1, 1): "b", (2, 1): "c", (1, 2): "d"}[len(areas), len(fits)]


# Part 4: a threshold from costs


def unequal_costs(rng: Generator) -> Inputs:
    for _ in range(4):
        yield int(rng.integers(2, 10)), int(rng.integers(12, 90))
        yield int(rng.integers(60, 400)), int(rng.integers(12, 50))


@activity.function(points=2, inputs=unequal_costs)
def cost_threshold(cost_fp: float, cost_fn: float) -> Probability:
    return cost_fp / (cost_fp + cost_fn)


cost_threshold.alternative(lambda cost_fp, cost_fn: 1 / (1 + cost_fn / cost_fp))
cost_threshold.alternative(lambda cost_fp, cost_fn: np.interp(0, [-cost_fp, cost_fn], [0, 1]))
cost_threshold.mistake("The costs are swapped: dear false calls should raise the bar.", lambda fp, fn: fn / (fp + fn), 0.5)
cost_threshold.mistake("That is the break-even odds, not the probability.", lambda fp, fn: fp / fn, 0.5)
cost_threshold.mistake("A ratio of the costs is no probability. Solve the equation for p.", lambda fp, fn: fn / fp)


def costed_games(rng: Generator) -> Inputs:
    for season, costs in zip(called_games(rng), unequal_costs(rng), strict=False):
        yield *season, *costs


@activity.function(points=2, inputs=costed_games)
def total_cost(probs: Array, won: Array, threshold: float, cost_fp: int, cost_fn: int) -> Count:
    _, fp, fn, _ = confusion(probs, won, threshold)
    return cost_fp * fp + cost_fn * fn


total_cost.alternative(lambda p, y, t, cost_fp, cost_fn: np.where(p >= t, cost_fp * (1 - y), cost_fn * y).sum())
total_cost.alternative(lambda p, y, t, cost_fp, cost_fn: np.dot(confusion(p, y, t), [0, cost_fp, cost_fn, 0]))
total_cost.mistake("Each error is charged the other's cost.", lambda p, y, t, fp, fn: tally(p >= t, y) @ [0, fn, fp, 0], 0.5)
total_cost.mistake("That is the number of errors. Charge each its cost.", lambda p, y, t, fp, fn: np.sum((p >= t) != y), 0.25)


activity.written(
    "advice",
    points=3,
    rubric="""
    1 point: recommends the threshold from costs, quoting it and both rules' total costs.
    1 point: accuracy counts the two errors alike though their costs differ, and at 0.5 it is only
    the share of favourites who won, since the model then calls every game.
    1 point: a sound caution, such as that the model was fitted and judged on the same games, that
    few games clear the threshold, or that the slope is uncertain and from one season.
    """,
)
