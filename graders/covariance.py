"""Covariance, correlation and the multivariate Gaussian, on two European stock indices."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from statgrade import Activity, Array, Curve, Generator, Histogram, Inputs, Plot, Probability

activity = Activity(
    "Two baskets, or one?",
    sections={"A1": {"first": "DAX", "second": "FTSE"}, "B1": {"first": "SMI", "second": "CAC"}},
)


@activity.given
def prices(data: Path, first: str, second: str) -> Array:
    return np.asarray(pd.read_csv(data / "european_indices.csv")[[first, second]])


# Given, although question 1 computes it, since every later answer stands on it.
@activity.given
def returns(prices: Array) -> Array:
    return 100 * np.diff(prices, axis=0) / prices[:-1]


@activity.given
def flipped(returns: Array, rng: Generator) -> Array:
    return np.column_stack([returns[:, 0], returns[:, 1] * rng.choice([-1, 1], len(returns))])


@activity.given
def shuffled(prices: Array, returns: Array, rng: Generator) -> Array:
    """The correlations of returns and of prices, once the second index's days are reordered."""
    orders = [rng.permutation(returns[:, 1]) for _ in range(500)]
    of_prices = [np.corrcoef(prices[1:, 0], np.cumprod(1 + r / 100))[0, 1] for r in orders]
    return np.column_stack([np.corrcoef(returns[:, 0], orders)[0, 1:], of_prices]).round(3)


def run_of_days(closes: Array, rng: Generator) -> Array:
    # The run reaches well into the boom of the last years, which makes the prices correlated.
    return closes[rng.integers(600) : len(closes) - rng.integers(200)]


activity.vary(prices=run_of_days)


# Part 1: prices and returns


def price_tables(rng: Generator) -> Inputs:
    # Moves this large separate simple returns from log returns.
    for n in (3, 4, 4, 5, 5, 6, 8, 12):
        yield ((rng.uniform(40, 160, 2) * rng.uniform(0.8, 1.25, (n, 2)).cumprod(axis=0)).round(1),)


@activity.function(points=2, inputs=price_tables)
def daily_returns(prices: Array) -> Array:
    return 100 * (prices[1:] / prices[:-1] - 1)


daily_returns.alternative(lambda prices: pd.DataFrame(prices).pct_change().dropna() * 100)
daily_returns.alternative(lambda prices: [(prices[t] - prices[t - 1]) / prices[t - 1] * 100 for t in range(1, len(prices))])
daily_returns.mistake("You divided by the new price. Where did the day start?", lambda p: 100 * np.diff(p, axis=0) / p[1:], 0.5)
daily_returns.mistake("Those are log returns. Use the formula in the question.", lambda p: 100 * np.diff(np.log(p), axis=0), 0.5)
daily_returns.mistake("Those are changes in index points, not relative to the price.", lambda p: np.diff(p, axis=0))
daily_returns.mistake("An unchanged price should give a return of 0, not 100.", lambda p: 100 * p[1:] / p[:-1], 0.25)
daily_returns.mistake("The first day has no return.", lambda p: np.vstack([[0, 0], 100 * (p[1:] / p[:-1] - 1)]), 0.5)


@activity.value(points=1)
def mu(returns: Array) -> Array:
    return returns.mean(axis=0)


# Part 2: covariance and correlation


def small_tables(rng: Generator) -> Inputs:
    # Never square, so that mixing up rows and columns changes the result's shape.
    for n, columns in ((3, 2), (4, 2), (5, 2), (4, 3), (6, 3), (8, 2), (12, 3), (20, 2)):
        yield (rng.normal(rng.uniform(1, 5, columns), 3, (n, columns)).round(1),)


@activity.function(points=3, inputs=small_tables)
def covariance_matrix(table: Array) -> Array:
    deviations = table - table.mean(axis=0)
    return deviations.T @ deviations / (len(table) - 1)


covariance_matrix.alternative(lambda table: np.cov(table, rowvar=False))
covariance_matrix.alternative(lambda table: np.array([[x @ (y - y.mean()) / (len(x) - 1) for y in table.T] for x in table.T]))
covariance_matrix.mistake(
    "Your variances divide by n, as `np.var` does by default, but your covariances by n - 1.",
    lambda x: np.cov(x.T) - np.diag(x.var(axis=0, ddof=1) - x.var(axis=0)),
    0.5,
)
covariance_matrix.mistake("You treated each row as a variable. Here each column is.", lambda x: np.cov(x), 0.25)
covariance_matrix.mistake("Each column has its own mean.", lambda x: (x - x.mean()).T @ (x - x.mean()) / (len(x) - 1), 0.25)
covariance_matrix.mistake("Those are sums of products. They still need dividing.", lambda x: np.cov(x.T) * (len(x) - 1), 0.25)
covariance_matrix.mistake("That is the correlation matrix. A covariance keeps its units.", lambda x: np.corrcoef(x.T))
covariance_matrix.mistake("You use only two columns, but a table may have more.", lambda x: np.cov(x[:, :2].T), 0.5)


@activity.value(points=1)
def cov_returns(returns: Array) -> Array:
    return covariance_matrix(returns)


cov_returns.mistake("That is the prices' covariance. Use the returns.", lambda prices: covariance_matrix(prices), 0.25)


def _matrix(sds: Array, r: float) -> Array:
    return np.asarray(np.outer(sds, sds) * [[1, r], [r, 1]]).round(2)


def covariance_matrices(rng: Generator) -> Inputs:
    for sign in (1, -1) * 3:
        yield (_matrix(rng.uniform([1.2, 2.5], [2, 4]), sign * rng.uniform(0.2, 0.9)),)
    for _ in range(3):
        yield (np.cov(rng.normal(0, [3, 2, 5], (8, 3)).T).round(2),)


@activity.function(points=2, inputs=covariance_matrices)
def correlation_matrix(cov: Array) -> Array:
    sds = np.sqrt(np.diag(cov))
    return cov / np.outer(sds, sds)


correlation_matrix.alternative(
    lambda cov: np.array([[c / (row[j] * cov[k][k]) ** 0.5 for k, c in enumerate(row)] for j, row in enumerate(cov)])
)
correlation_matrix.alternative(lambda cov: np.diag(np.diag(cov) ** -0.5) @ cov @ np.diag(np.diag(cov) ** -0.5))
correlation_matrix.mistake("You used the column's sd twice. The row has one too.", lambda cov: cov / np.diag(cov), 0.25)
correlation_matrix.mistake("`np.corrcoef` wants raw data, but `cov` is already a summary.", lambda cov: np.corrcoef(cov))
correlation_matrix.mistake("That is one correlation, not the matrix.", lambda c: c[0, 1] / np.sqrt(c[0, 0] * c[1, 1]), 0.5)
correlation_matrix.mistake("You handle only two variables.", lambda c: (c / np.outer(np.diag(c), np.diag(c)) ** 0.5)[:2, :2], 0.5)


WHOLE_MATRIX = "That is the whole matrix. Pick out the entry that links the two columns."
DIAGONAL = "That is a column's correlation with itself, or one between two days."
COVARIANCE = "That is a covariance. A correlation has been rescaled to lie between -1 and 1."


@activity.value(points=1)
def r_prices(prices: Array) -> float:
    return correlation_matrix(covariance_matrix(prices))[0, 1]


r_prices.mistake(WHOLE_MATRIX, lambda prices: np.corrcoef(prices.T), 0.5)
r_prices.mistake(COVARIANCE, lambda prices: np.cov(prices.T)[0, 1])


@activity.value(points=1)
def r_returns(cov_returns: Array) -> float:
    return correlation_matrix(cov_returns)[0, 1]


r_returns.alternative(lambda returns: correlation_matrix(covariance_matrix(returns))[0, 1])
r_returns.mistake(WHOLE_MATRIX, lambda returns: np.corrcoef(returns.T), 0.5)
r_returns.mistake(COVARIANCE, lambda cov_returns: cov_returns[0, 1])
r_prices.mistake(DIAGONAL, lambda: 1.0)
r_returns.mistake(DIAGONAL, lambda: 1.0)


@activity.choice(
    points=1,
    options={
        "a": "What are the units of a covariance? Try your functions on `returns / 100`.",
        "b": "Each term of a covariance multiplies two deviations. How many of them shrink?",
        "c": "",
        "d": "The standard deviations shrink too. Try your functions on `returns / 100`.",
    },
)
def new_units(returns: Array) -> str:
    shrinks = [np.ravel(f(returns.T) / f(returns.T / 100))[1] for f in (np.cov, np.corrcoef)]
    claims = {"a": (1, 1), "b": (100, 1), "c": (10_000, 1), "d": (10_000, 10_000)}
    return next(option for option, claim in claims.items() if np.allclose(claim, shrinks))


# Part 3: the multivariate Gaussian


@activity.plot(points=2)
def marginal_plot(returns: Array, mu: Array, cov_returns: Array) -> Plot:
    curve = Curve(lambda x: stats.norm.pdf(x, mu[1], np.sqrt(cov_returns[1, 1])), over=(-3, 3))
    return Plot(Histogram(returns[:, 1], density=True), curve, names=["real, observed, data", "Gaussian, normal, model"])


@marginal_plot.mistake("A normal curve's width is a standard deviation, not a variance.", credit=0.5)
def variance_as_scale(returns: Array, mu: Array, cov_returns: Array) -> Plot:
    curve = Curve(lambda x: stats.norm.pdf(x, mu[1], cov_returns[1, 1]), over=(-3, 3))
    return Plot(Histogram(returns[:, 1], density=True), curve)


@marginal_plot.mistake("That is the first index. The second is in column 1.", credit=0.5)
def other_index(returns: Array, mu: Array, cov_returns: Array) -> Plot:
    curve = Curve(lambda x: stats.norm.pdf(x, mu[0], np.sqrt(cov_returns[0, 0])), over=(-3, 3))
    return Plot(Histogram(returns[:, 0], density=True), curve)


def points_and_gaussians(rng: Generator) -> Inputs:
    for n, sign in zip((3, 3, 4, 4, 5, 5, 8, 12), (1, -1) * 4, strict=True):
        cov = _matrix(rng.permutation(rng.uniform([1.2, 2.5], [2, 4])), sign * rng.uniform(0.3, 0.8))
        yield rng.normal(0, 4, (n, 2)).round(1), rng.uniform([0.5, -3], [3, -0.5]).round(1), cov


@activity.function(points=3, inputs=points_and_gaussians)
def squared_distances(points: Array, mu: Array, cov: Array) -> Array:
    deviations = points - mu
    return np.sum(deviations @ np.linalg.inv(cov) * deviations, axis=1)


def from_origin(points: Array, cov: Array) -> Array:
    return np.sum(points @ np.linalg.inv(cov) * points, axis=1)


def products(deviations: Array, cov: Array) -> Array:
    """Every row with every other. The squared distances are on the diagonal."""
    return deviations @ np.linalg.inv(cov) @ deviations.T


squared_distances.alternative(lambda points, mu, cov: np.array([(x - mu) @ np.linalg.solve(cov, x - mu) for x in points]))
squared_distances.alternative(
    lambda points, mu, cov: np.sum(np.linalg.solve(np.linalg.cholesky(cov), (points - mu).T) ** 2, axis=0)
)
squared_distances.mistake("You measured from the origin, not from `mu`.", lambda x, mu, cov: from_origin(x, cov), 0.25)
squared_distances.mistake("You used the points' mean, not `mu`.", lambda x, mu, cov: from_origin(x - x.mean(axis=0), cov), 0.5)
squared_distances.mistake("You left out the covariance.", lambda x, mu, cov: np.sum((x - mu) ** 2 / np.diag(cov), axis=1), 0.25)
squared_distances.mistake("You paired every point with every other.", lambda x, mu, cov: products(x - mu, cov), 0.5)


@activity.value(points=1)
def share_outside(returns: Array, mu: Array, cov_returns: Array) -> Probability:
    return (squared_distances(returns, mu, cov_returns) > 9.21).mean()


# Part 4: simulating correlated pairs

# Multiplying two shares looks just like simulating unlinked columns, so the two share a hint.
INDEPENDENT = "You treat the columns as independent. Do you draw or count each one separately?"


def tilted_gaussians(rng: Generator) -> Inputs:
    # Strong correlations of both signs, and sds far from 1 and from each other.
    for sds, r in (([2.0, 3.0], 0.92), ([4.0, 0.5], -0.8)):
        cov = _matrix(np.array(sds) * rng.uniform(0.95, 1.05, 2), r)
        yield rng.uniform([2, -4], [4, -2]).round(1), cov, 60


@activity.simulation(points=4, inputs=tilted_gaussians)
def simulate_pairs(mu: Array, cov: Array, n: int, rng: Generator) -> Array:
    return mu + rng.standard_normal((n, 2)) @ np.linalg.cholesky(cov).T


simulate_pairs.equivalent(
    "mu + rng.standard_normal((n, 2)) @ np.linalg.cholesky(cov).T -> "
    "mu - rng.standard_normal((n, 2)) @ np.linalg.cholesky(cov).T",
    "A centred Gaussian and its negative have the same distribution.",
)


@simulate_pairs.alternative
def by_the_recipe(mu: Array, cov: Array, n: int, rng: Generator) -> Array:
    r = correlation_matrix(cov)[0, 1]
    z1, z2 = rng.normal(size=(2, n))
    mixed = np.column_stack([z1, r * z1 + np.sqrt(1 - r**2) * z2])
    return mu + np.sqrt(np.diag(cov)) * mixed


def draw(mu: Array, cov: Array, n: int, rng: Generator) -> Array:
    # A mistake is run a thousand times, and checking `cov` would take most of that time.
    return rng.multivariate_normal(mu, cov, n, check_valid="ignore")


simulate_pairs.alternative(lambda mu, cov, n, rng: rng.multivariate_normal(mu, cov, n))
simulate_pairs.mistake(INDEPENDENT, lambda mu, cov, n, rng: rng.normal(mu, np.sqrt(np.diag(cov)), (n, 2)), 0.25)
simulate_pairs.mistake("Your pairs centre on 0, not `mu`.", lambda mu, cov, n, rng: draw(0 * mu, cov, n, rng), 0.5)
simulate_pairs.mistake(
    "You scaled by the variances, not the standard deviations.",
    lambda mu, cov, n, rng: mu + draw(0 * mu, cov, n, rng) * np.sqrt(np.diag(cov)),
    0.5,
)
simulate_pairs.mistake(
    "Both columns have sd 1. Give each its own spread.",
    lambda mu, cov, n, rng: mu + draw(0 * mu, cov, n, rng) / np.sqrt(np.diag(cov)),
    0.5,
)


@simulate_pairs.mistake("Your second column varies too little. Check the root.", credit=0.5)
def root_left_out(mu: Array, cov: Array, n: int, rng: Generator) -> Array:
    sds, (z1, z2) = np.sqrt(np.diag(cov)), rng.normal(size=(2, n))
    r = cov[0, 1] / sds.prod()
    return mu + sds * np.column_stack([z1, r * z1 + (1 - r**2) * z2])


@simulate_pairs.mistake("Your second column varies too much. Weight both draws.", credit=0.5)
def noise_not_weighted(mu: Array, cov: Array, n: int, rng: Generator) -> Array:
    sds, (z1, z2) = np.sqrt(np.diag(cov)), rng.normal(size=(2, n))
    return mu + sds * np.column_stack([z1, cov[0, 1] / sds.prod() * z1 + z2])


simulate_pairs.mistake(
    "Your Cholesky factor is the wrong way round.",
    lambda mu, cov, n, rng: mu + rng.standard_normal((n, 2)) @ np.linalg.cholesky(cov),
    0.5,
)
simulate_pairs.mistake(
    "Multiplying by `cov` squares the spread.", lambda mu, cov, n, rng: mu + rng.normal(size=(n, 2)) @ cov, 0.25
)
simulate_pairs.mistake("Give one row for each pair, not two rows.", lambda mu, cov, n, rng: draw(mu, cov, n, rng).T, 0.5)


def common_falls(rng: Generator) -> Inputs:
    # Limits near the means make joint falls common, so that a few dozen days reveal a slip.
    for means, r in (([-1.5, -0.5], 0.85), ([-1.2, -2.6], -0.8)):
        centre = (means + rng.uniform(-0.1, 0.1, 2)).round(2)
        yield centre, _matrix(rng.uniform([1.4, 2.2], [1.6, 2.5]), r), round(means[0] - 0.1, 1), 40


@activity.simulation(points=3, inputs=common_falls, calls=50)
def both_fall(mu: Array, cov: Array, limit: float, n: int, rng: Generator) -> Probability:
    return (simulate_pairs(mu, cov, n, rng) < limit).all(axis=1).mean()


both_fall.alternative(
    lambda mu, cov, limit, n, rng: sum(1 for x, y in rng.multivariate_normal(mu, cov, n) if x < limit and y < limit) / n
)
both_fall.alternative(lambda mu, cov, limit, n, rng: np.mean(np.max(simulate_pairs(mu, cov, n, rng), axis=1) <= limit))
both_fall.mistake(
    "You count days when either index falls, not both.",
    lambda mu, cov, limit, n, rng: np.mean((draw(mu, cov, n, rng) < limit).any(axis=1)),
    0.5,
)
both_fall.mistake(INDEPENDENT, lambda mu, cov, limit, n, rng: np.prod(np.mean(draw(mu, cov, n, rng) < limit, axis=0)), 0.25)
both_fall.mistake(
    "You count single returns. Test the two of a day together.",
    lambda mu, cov, limit, n, rng: np.mean(draw(mu, cov, n, rng) < limit),
    0.25,
)
both_fall.mistake(
    "You count days when both are above `limit`, not below.",
    lambda mu, cov, limit, n, rng: np.mean((draw(mu, cov, n, rng) > limit).all(axis=1)),
    0.5,
)
both_fall.mistake(
    "`limit` already has its minus sign. Do not add another.",
    lambda mu, cov, limit, n, rng: np.mean((draw(mu, cov, n, rng) < -limit).all(axis=1)),
    0.5,
)
both_fall.mistake(
    "That is the number of days, not their share.",
    lambda mu, cov, limit, n, rng: np.sum((draw(mu, cov, n, rng) < limit).all(axis=1)),
    0.5,
)


@activity.value(points=1)
def p_both_data(returns: Array) -> Probability:
    return (returns < -2).all(axis=1).mean()


p_both_data.mistake("You count days when either index fell, not both.", lambda returns: np.mean((returns < -2).any(axis=1)), 0.5)
p_both_data.mistake("Multiplying two shares assumes independence.", lambda returns: np.prod(np.mean(returns < -2, axis=0)))
p_both_data.mistake(
    "The returns are in percent, so the limit is -2, not -0.02.", lambda returns: np.mean((returns < -0.02).all(axis=1)), 0.5
)


# Part 5: uncorrelated is not independent


@activity.value(points=1)
def r_flipped(flipped: Array) -> float:
    return correlation_matrix(covariance_matrix(flipped))[0, 1]


@activity.value(points=1)
def r_sizes(flipped: Array) -> float:
    return correlation_matrix(covariance_matrix(np.abs(flipped)))[0, 1]


r_sizes.mistake(
    "That is the plain correlation's size. Take absolute values of the data first.",
    lambda flipped: abs(np.corrcoef(flipped.T)[0, 1]),
)


@activity.choice(
    points=1,
    options={
        "a": "Could the sizes of two independent variables be correlated?",
        "b": "",
        "c": "Look at `r_flipped` again. Is it far from zero?",
        "d": "A Gaussian's contours are ellipses. Is that the shape of the cloud?",
    },
)
def flipped_verdict(r_flipped: float, r_sizes: float) -> str:
    return "c" if abs(r_flipped) > 0.2 else "b" if abs(r_sizes) > 0.2 else "a"


activity.written(
    "reply_to_analyst",
    points=3,
    rubric="""
    1 point: prices share a trend, so their correlation is high even for unrelated series; daily
    risk depends on the correlation of returns, which is quoted.
    1 point: that correlation is positive but well below 1, so holding both helps, though less than
    it would for independent markets.
    1 point: the Gaussian understates joint falls, with the modelled and counted shares (or the
    share of days outside the 99% ellipse) as evidence.
    """,
)
