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
        yield (
            rng.choice(np.arange(1.5, 20, 0.5), n, replace=False),
            round(rng.uniform(0.05, 0.35), 2),
        )


@activity.function(points=2, inputs=spreads_and_slopes)
def win_probability(spreads: Array, slope: float) -> Probabilities:
    return np.asarray(1 / (1 + np.exp(-slope * spreads)))


@win_probability.alternative
def as_a_logistic_cdf(spreads: Array, slope: float) -> Array:
    return np.asarray(stats.logistic.cdf(slope * spreads))


@win_probability.alternative
def from_the_odds(spreads: Array, slope: float) -> list[float]:
    return [math.exp(slope * x) / (1 + math.exp(slope * x)) for x in spreads]


@win_probability.mistake("That is the underdog's chance. Check the exponent's sign.", credit=0.5)
def underdogs_chance(spreads: Array, slope: float) -> Array:
    return np.asarray(1 / (1 + np.exp(slope * spreads)))


@win_probability.mistake("Your results exceed 1. Is the whole denominator in brackets?", credit=0.25)
def no_brackets(spreads: Array, slope: float) -> Array:
    return np.asarray(1 / 1 + np.exp(-slope * spreads))


@win_probability.mistake("Your result does not depend on `slope`.", credit=0.25)
def ignores_slope(spreads: Array, slope: float) -> Array:
    return np.asarray(1 / (1 + np.exp(-spreads)))


@win_probability.mistake("Those are the log-odds. Turn them into probabilities.")
def log_odds(spreads: Array, slope: float) -> Array:
    return slope * spreads


def short_seasons(rng: Generator) -> Inputs:
    for x, slope in spreads_and_slopes(rng):
        yield slope, x, rng.permutation(np.arange(len(x)) % 3 != 1).astype(int)


@activity.function(points=3, inputs=short_seasons)
def log_likelihood(slope: float, spreads: Array, won: Array) -> float:
    p = np.asarray(win_probability(spreads, slope))
    return float(np.sum(won * np.log(p) + (1 - won) * np.log(1 - p)))


@log_likelihood.alternative
def as_bernoulli(slope: float, spreads: Array, won: Array) -> float:
    return float(np.sum(stats.bernoulli.logpmf(won, win_probability(spreads, slope))))


@log_likelihood.alternative
def from_log_odds(slope: float, spreads: Array, won: Array) -> float:
    pairs = zip(slope * spreads, won, strict=True)
    return float(sum(y * z - math.log(1 + math.exp(z)) for z, y in pairs))


@log_likelihood.mistake("That is the negative log-likelihood. Keep its own sign.", credit=0.5)
def negated(slope: float, spreads: Array, won: Array) -> float:
    return float(-np.sum(stats.bernoulli.logpmf(won, win_probability(spreads, slope))))


@log_likelihood.mistake("You averaged over the games. Their logs should add up.", credit=0.5)
def averaged(slope: float, spreads: Array, won: Array) -> float:
    return float(np.mean(stats.bernoulli.logpmf(won, win_probability(spreads, slope))))


@log_likelihood.mistake("You left out the upsets. They are evidence too.", credit=0.25)
def wins_only(slope: float, spreads: Array, won: Array) -> float:
    return float(np.sum(won * np.log(win_probability(spreads, slope))))


@log_likelihood.mistake("Wins and upsets have each other's probabilities.", credit=0.5)
def outcomes_swapped(slope: float, spreads: Array, won: Array) -> float:
    return float(np.sum(stats.bernoulli.logpmf(1 - won, win_probability(spreads, slope))))


@log_likelihood.mistake("You added up probabilities, not their logarithms.")
def no_logs(slope: float, spreads: Array, won: Array) -> float:
    return float(np.sum(stats.bernoulli.pmf(won, win_probability(spreads, slope))))


@log_likelihood.mistake("You used logarithms to base 10. Use natural ones.", credit=0.5)
def base_ten(slope: float, spreads: Array, won: Array) -> float:
    return float(np.log10(stats.bernoulli.pmf(won, win_probability(spreads, slope))).sum())


@activity.value(points=2, within=SEARCH)
def slope_hat(spreads: Array, won: Array) -> Positive:
    fit = optimize.minimize_scalar(lambda b: -log_likelihood(b, spreads, won), bounds=SLOPES)
    return float(fit.x)


@slope_hat.alternative
def on_a_grid(spreads: Array, won: Array) -> float:
    grid = np.linspace(0, 0.5, 251)
    return float(grid[np.argmax([log_likelihood(b, spreads, won) for b in grid])])


@slope_hat.alternative
def by_newton(spreads: Array, won: Array) -> float:
    slope = 0.0
    for _ in range(8):
        p = np.asarray(win_probability(spreads, slope))
        slope += np.sum(spreads * (won - p)) / np.sum(spreads**2 * p * (1 - p))
    return slope


WRONG_WAY = "That is an end of the range. Did you minimise the log-likelihood, not its negative?"


@slope_hat.mistake(WRONG_WAY, credit=0.25)
def slides_to_the_top() -> float:
    return 0.5


@slope_hat.mistake(WRONG_WAY, credit=0.25)
def slides_to_the_bottom() -> float:
    return 0.0


@slope_hat.mistake("That is the least value of what you minimised, not the slope that gives it.")
def least_loss(spreads: Array, won: Array) -> float:
    return min(-log_likelihood(b, spreads, won) for b in np.linspace(0.1, 0.2, 101))


@activity.value(points=1)
def fitted(spreads: Array, slope_hat: float) -> Probabilities:
    return win_probability(spreads, slope_hat)


@activity.value(points=1)
def p_examples(small: int, large: int, slope_hat: float) -> Probabilities:
    return win_probability(np.array([small, large]), slope_hat)


@activity.plot(points=2)
def fit_plot(bands: pd.DataFrame, slope_hat: float) -> Plot:
    curve = Curve(lambda x: win_probability(x, slope_hat), over=(0, 30))
    return Plot(curve, Points(bands["spread"], bands["share_won"]))


@activity.value(points=1)
def slope_se(spreads: Array, fitted: Array) -> Positive:
    return float(np.sum(spreads**2 * fitted * (1 - fitted)) ** -0.5)


@slope_se.alternative
def se_from_the_slope(spreads: Array, slope_hat: float) -> float:
    p = np.asarray(win_probability(spreads, slope_hat))
    return 1 / math.sqrt(np.sum(spreads**2 * p * (1 - p)))


@slope_se.mistake("You did not square the spreads.", credit=0.5)
def spreads_not_squared(spreads: Array, fitted: Array) -> float:
    return 1 / math.sqrt(np.sum(spreads * fitted * (1 - fitted)))


@slope_se.mistake("You averaged over the games, but information adds up.", credit=0.5)
def mean_information(spreads: Array, fitted: Array) -> float:
    return 1 / math.sqrt(np.mean(spreads**2 * fitted * (1 - fitted)))


@slope_se.mistake("That is the information. Turn it into a standard error.", credit=0.25)
def information(spreads: Array, fitted: Array) -> float:
    return float(np.sum(spreads**2 * fitted * (1 - fitted)))


# Part 2: from a probability to a call


def unequal_counts(rng: Generator) -> Inputs:
    # The four counts differ, so that any mix-up shows.
    for sizes in [(1, 2, 3, 5)] * 4 + [(1, 2, 4, 8)] * 2 + [(2, 3, 7, 13)] * 2:
        yield tuple(int(size) for size in rng.permutation(sizes))


def called_games(rng: Generator) -> Inputs:
    # No probability equals the threshold or 0.5, so > and >= agree. One lies between the two.
    for counts in [(1, 1, 2, 1), *unequal_counts(rng)]:
        cut = int(rng.choice([25, 35, 65, 75]))
        called, outcome = np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts)
        above, below = rng.integers(cut + 1, 99, len(called)), rng.integers(2, cut, len(called))
        percent = np.where(called, above, below)
        percent[0 if cut < 50 else -1] = (cut + 50) // 2
        percent[percent == 50] = 51
        order = rng.permutation(len(called))
        yield percent[order] / 100, outcome[order], cut / 100


@activity.function(points=3, inputs=called_games)
def confusion(probs: Array, won: Array, threshold: float) -> Counts:
    called, passed = won[probs >= threshold], won[probs < threshold]
    tp, fn = int(np.sum(called)), int(np.sum(passed))
    return tp, len(called) - tp, fn, len(passed) - fn


@confusion.alternative
def tallies_the_pairs(probs: Array, won: Array, threshold: float) -> list[int]:
    pairs = [(int(p > threshold), y) for p, y in zip(probs, won, strict=True)]
    return [pairs.count(cell) for cell in ((1, 1), (1, 0), (0, 1), (0, 0))]


@confusion.alternative
def with_bincount(probs: Array, won: Array, threshold: float) -> Array:
    return np.bincount(2 * (probs < threshold) + (won == 0), minlength=4)


@confusion.mistake("FP and FN are swapped. A false positive is a call that failed.", credit=0.5)
def errors_swapped(probs: Array, won: Array, threshold: float) -> Array:
    return np.bincount((probs < threshold) + 2 * (won == 0), minlength=4)


@confusion.mistake("FN and TN are swapped. Check the order that is asked for.", credit=0.5)
def negatives_swapped(probs: Array, won: Array, threshold: float) -> Array:
    return np.bincount(2 * (probs < threshold) + (won == 0), minlength=4)[[0, 1, 3, 2]]


@confusion.mistake("Your order is TP, TN, FP, FN. Check the one that is asked for.", credit=0.5)
def right_calls_first(probs: Array, won: Array, threshold: float) -> Array:
    return np.bincount(2 * (probs < threshold) + (won == 0), minlength=4)[[0, 3, 1, 2]]


@confusion.mistake("TP and TN are swapped. A positive is a call for the favourite.", credit=0.5)
def negatives_first(probs: Array, won: Array, threshold: float) -> Array:
    return np.bincount((probs >= threshold) + 2 * won, minlength=4)


@confusion.mistake("You call the games below the threshold, not those above it.", credit=0.25)
def calls_the_unlikely(probs: Array, won: Array, threshold: float) -> Array:
    return np.bincount(2 * (probs > threshold) + (won == 0), minlength=4)


@confusion.mistake("You always cut at 0.5. Use `threshold`.", credit=0.5)
def always_half(probs: Array, won: Array, threshold: float) -> Array:
    return np.bincount(2 * (probs < 0.5) + (won == 0), minlength=4)


def season_counts(rng: Generator) -> Inputs:
    for top in (9, 9, 12, 20, 30, 50, 100, 200):
        yield tuple(int(count) for count in rng.choice(np.arange(1, top), 4, replace=False))


@activity.function(points=3, inputs=season_counts)
def metrics(tp: int, fp: int, fn: int, tn: int) -> Rates:
    return (tp + tn) / (tp + fp + fn + tn), tp / (tp + fp), tp / (tp + fn)


@metrics.alternative
def from_the_errors(tp: int, fp: int, fn: int, tn: int) -> Rates:
    return 1 - (fp + fn) / (tp + fp + fn + tn), 1 - fp / (tp + fp), 1 - fn / (tp + fn)


@metrics.alternative
def from_the_matrix(tp: int, fp: int, fn: int, tn: int) -> Rates:
    table = np.array([[tp, fn], [fp, tn]])
    return np.trace(table) / table.sum(), tp / table[:, 0].sum(), tp / table[0].sum()


@metrics.mistake("Precision and recall are swapped. Which is a share of the calls?", credit=0.5)
def precision_for_recall(tp: int, fp: int, fn: int, tn: int) -> Rates:
    return (tp + tn) / (tp + fp + fn + tn), tp / (tp + fn), tp / (tp + fp)


@metrics.mistake("Your accuracy leaves out the true negatives, which are right too.", credit=0.5)
def accuracy_without_tn(tp: int, fp: int, fn: int, tn: int) -> Rates:
    return tp / (tp + fp + fn + tn), tp / (tp + fp), tp / (tp + fn)


@metrics.mistake("Your accuracy exceeds 1. Is its numerator in brackets?", credit=0.5)
def accuracy_unbracketed(tp: int, fp: int, fn: int, tn: int) -> Rates:
    return tp + tn / (tp + fp + fn + tn), tp / (tp + fp), tp / (tp + fn)


@metrics.mistake("Precision and recall exceed 1. Are the denominators in brackets?", credit=0.25)
def rates_unbracketed(tp: int, fp: int, fn: int, tn: int) -> Rates:
    return (tp + tn) / (tp + fp + fn + tn), tp / tp + fp, tp / tp + fn


@activity.value(points=1)
def accuracy_blind(won: Array) -> Probability:
    return float(np.mean(won))


@accuracy_blind.mistake("That is a coin toss. This rule always calls the favourite: count its wins.")
def coin_toss() -> float:
    return 0.5


@activity.choice(
    points=1,
    options={
        "a": "Count the games that the model gives to the underdog. How many can it gain there?",
        "b": "",
        "c": "Look at the confusion matrix at 0.5. Which games do the two rules disagree on?",
    },
)
def against_blind(fitted: Array, won: Array) -> str:
    gain = np.sum((fitted >= 0.5) == won) - np.sum(won)
    return {1: "a", 0: "b", -1: "c"}[int(np.sign(gain))]


# Part 3: every threshold at once


@activity.function(points=2, inputs=called_games)
def roc_point(probs: Array, won: Array, threshold: float) -> Rates:
    tp, fp, fn, tn = confusion(probs, won, threshold)
    return fp / (fp + tn), tp / (tp + fn)


@roc_point.alternative
def within_each_outcome(probs: Array, won: Array, threshold: float) -> Rates:
    return np.mean(probs[won == 0] > threshold), np.mean(probs[won == 1] > threshold)


@roc_point.alternative
def one_minus_specificity(probs: Array, won: Array, threshold: float) -> Rates:
    tp, fp, fn, tn = confusion(probs, won, threshold)
    return 1 - tn / (tn + fp), metrics(tp, fp, fn, tn)[2]


@roc_point.mistake("The false positive rate comes first.", credit=0.5)
def tpr_first(probs: Array, won: Array, threshold: float) -> Rates:
    tp, fp, fn, tn = confusion(probs, won, threshold)
    return tp / (tp + fn), fp / (fp + tn)


@roc_point.mistake("Your first rate is the specificity: the upsets not called.", credit=0.5)
def specificity_first(probs: Array, won: Array, threshold: float) -> Rates:
    tp, fp, fn, tn = confusion(probs, won, threshold)
    return tn / (fp + tn), tp / (tp + fn)


@roc_point.mistake("Your FPR is a share of the calls, not of the upsets.", credit=0.5)
def false_discoveries(probs: Array, won: Array, threshold: float) -> Rates:
    tp, fp, fn, _ = confusion(probs, won, threshold)
    return fp / (fp + tp), tp / (tp + fn)


@roc_point.mistake("Your TPR is the precision. It should be a share of the wins.", credit=0.5)
def precision_for_tpr(probs: Array, won: Array, threshold: float) -> Rates:
    tp, fp, _, tn = confusion(probs, won, threshold)
    return fp / (fp + tn), tp / (tp + fp)


@roc_point.mistake("You divided by all the games. Each rate has its own group.", credit=0.25)
def over_all_games(probs: Array, won: Array, threshold: float) -> Rates:
    tp, fp, _, _ = confusion(probs, won, threshold)
    return fp / len(won), tp / len(won)


@activity.plot(points=2)
def roc_plot(fitted: Array, won: Array, thresholds: Array) -> Plot:
    points = np.array([roc_point(fitted, won, t) for t in thresholds])
    return Plot(Points(*points.T))


@roc_plot.also_accept
def above_each_threshold(fitted: Array, won: Array, thresholds: Array) -> Plot:
    # `>` passes for `>=` in the functions, and moves one point here: even games lie at 0.5.
    points = np.array([roc_point(fitted, won, t + 1e-12) for t in thresholds])
    return Plot(Points(*points.T))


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
    return float(np.mean(np.sign(gaps) + 1) / 2)


@auc.alternative
def by_mann_whitney(probs: Array, won: Array) -> float:
    wins, upsets = probs[won == 1], probs[won == 0]
    return float(stats.mannwhitneyu(wins, upsets).statistic / (len(wins) * len(upsets)))


@auc.alternative
def by_trapezoids(probs: Array, won: Array) -> float:
    cuts = [2, *np.unique(probs)[::-1]]
    x, y = (np.array([np.mean(probs[won == k] >= cut) for cut in cuts]) for k in (0, 1))
    return float(np.sum(np.diff(x) * (y[1:] + y[:-1]) / 2))


@auc.mistake("Tied pairs get nothing from you. Each should count as a half.", credit=0.5)
def ties_lose(probs: Array, won: Array) -> float:
    return float(np.mean(probs[won == 1][:, None] > probs[won == 0]))


@auc.mistake("Tied pairs get full marks from you. Each should count as a half.", credit=0.5)
def ties_win(probs: Array, won: Array) -> float:
    return float(np.mean(probs[won == 1][:, None] >= probs[won == 0]))


@auc.mistake("That is the total score of the pairs. Turn it into a share.", credit=0.5)
def total_score(probs: Array, won: Array) -> float:
    return float(np.sum(np.sign(probs[won == 1][:, None] - probs[won == 0]) + 1) / 2)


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


@cost_threshold.alternative
def from_break_even_odds(cost_fp: float, cost_fn: float) -> float:
    odds = cost_fp / cost_fn
    return odds / (1 + odds)


@cost_threshold.alternative
def where_the_lines_cross(cost_fp: float, cost_fn: float) -> float:
    return float(np.interp(0, [-cost_fp, cost_fn], [0, 1]))


@cost_threshold.mistake("The costs are swapped: dear false calls should raise the bar.", credit=0.5)
def costs_swapped(cost_fp: float, cost_fn: float) -> float:
    return cost_fn / (cost_fp + cost_fn)


@cost_threshold.mistake("That is the break-even odds, not the probability.", credit=0.5)
def cost_ratio(cost_fp: float, cost_fn: float) -> float:
    return cost_fp / cost_fn


@cost_threshold.mistake("A ratio of the costs is no probability. Solve the equation for p.")
def inverse_ratio(cost_fp: float, cost_fn: float) -> float:
    return cost_fn / cost_fp


def costed_games(rng: Generator) -> Inputs:
    for season, costs in zip(called_games(rng), unequal_costs(rng), strict=False):
        yield *season, *costs


@activity.function(points=2, inputs=costed_games)
def total_cost(probs: Array, won: Array, threshold: float, cost_fp: int, cost_fn: int) -> Count:
    _, fp, fn, _ = confusion(probs, won, threshold)
    return cost_fp * fp + cost_fn * fn


@total_cost.alternative
def game_by_game(probs: Array, won: Array, threshold: float, cost_fp: int, cost_fn: int) -> int:
    return int(np.sum(np.where(probs > threshold, cost_fp * (1 - won), cost_fn * won)))


@total_cost.alternative
def dot_product(probs: Array, won: Array, threshold: float, cost_fp: int, cost_fn: int) -> int:
    return int(np.dot(confusion(probs, won, threshold), [0, cost_fp, cost_fn, 0]))


@total_cost.mistake("Each kind of error is charged the other's cost.", credit=0.5)
def charges_swapped(probs: Array, won: Array, threshold: float, cost_fp: int, cost_fn: int) -> int:
    return int(np.dot(confusion(probs, won, threshold), [0, cost_fn, cost_fp, 0]))


@total_cost.mistake("That is the number of errors. Charge each its cost.", credit=0.25)
def error_count(probs: Array, won: Array, threshold: float, cost_fp: int, cost_fn: int) -> int:
    return int(np.sum((probs > threshold) != won))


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
