"""Fit a Gaussian to temperatures and a Poisson to horse kicks, then check both fits."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, stats
from statgrade import Activity, Array, Count, Curve, Generator, Histogram, Inputs, Plot, Positive, Probability

from _weather import days_between, describe_record, earlier_end, later_start, nearby_month

activity = Activity("Fit, then check", sections={"A1": {"month": 7, "n_corps": 10}, "B1": {"month": 10, "n_corps": 14}})
describe_record(activity)  # gives station, month_name, first_year and last_year


@activity.given
def all_temps(data: Path, first_year: int, last_year: int) -> Array:
    return days_between(data, first_year, last_year)["temp"].to_numpy()


@activity.given
def all_months(data: Path, first_year: int, last_year: int) -> Array:
    return days_between(data, first_year, last_year)["month"].to_numpy(int)


@activity.given
def temps(all_temps: Array, all_months: Array, month: int) -> Array:
    return all_temps[all_months == month]


@activity.given
def hot(temps: Array) -> float:
    # Daily means are multiples of 0.05. Off that grid, > and >= count the same days.
    return round(round(float(np.quantile(temps, 0.99)), 1) + 0.02, 2)


@activity.given
def kicks(data: Path, n_corps: int) -> Array:
    table = pd.read_csv(data / "horse_kicks.csv")
    chosen = {10: table[table["fisher"] == "yes"], 14: table}[n_corps]
    return chosen["deaths"].to_numpy(int)


@activity.given
def n_years(kicks: Array, n_corps: int) -> int:
    return len(kicks) // n_corps


def some_years(counts: Array, rng: Generator) -> Array:
    """All the corps' counts for 12 to 16 of the 20 years. The table is in order of year."""
    kept = rng.permutation(20) < rng.integers(12, 17)
    return counts.reshape(20, -1)[kept].ravel()


activity.vary(month=nearby_month, first_year=later_start, last_year=earlier_end, kicks=some_years)


# Part 1: fitting a Gaussian


def lopsided(rng: Generator, n: int) -> Array:
    """Skewed either way, so that mean and median differ and so do the two tails."""
    tail = rng.choice([-1, 1]) * rng.gamma(3, rng.uniform(1, 2), n)
    return (rng.uniform(12, 24) + tail).round(1)


def samples(rng: Generator) -> Inputs:
    for n in (3, 4, 5, 6, 9, 14, 30, 80):
        x = lopsided(rng, n)
        while len(set(x)) < 3 or abs(stats.skew(x)) < 0.1:
            x = lopsided(rng, n)
        yield (x,)


@activity.function(points=3, inputs=samples)
def fit_gaussian(x: Array) -> tuple[float, float]:
    return x.mean(), x.std()


fit_gaussian.alternative(lambda x: stats.norm.fit(x))
fit_gaussian.alternative(lambda x: (sum(x) / len(x), math.sqrt(sum(x**2) / len(x) - (sum(x) / len(x)) ** 2)))
fit_gaussian.mistake(
    "Your sigma divides by n - 1. Which divisor maximises the likelihood?", lambda x: (x.mean(), x.std(ddof=1)), 0.5
)
fit_gaussian.mistake("You have a variance, not sigma, and it divides by n - 1.", lambda x: (x.mean(), x.var(ddof=1)), 0.25)
fit_gaussian.mistake("The squared distances are never divided by n.", lambda x: (x.mean(), x.std() * np.sqrt(len(x))), 0.25)
fit_gaussian.mistake("You averaged absolute distances, not squared ones.", lambda x: (x.mean(), abs(x - x.mean()).mean()), 0.25)


@activity.value(points=1)
def mu_hat(temps: Array) -> float:
    return fit_gaussian(temps)[0]


mu_hat.mistake("That is sigma. Check the order of the pair, and which you take.", lambda temps: temps.std())
mu_hat.mistake("That is the mean of the whole year. Fit your own month, `temps`.", lambda all_temps: all_temps.mean())


@activity.value(points=1)
def sigma_hat(temps: Array) -> Positive:
    return fit_gaussian(temps)[1]


sigma_hat.alternative(lambda temps, mu_hat: np.sqrt(np.mean((temps - mu_hat) ** 2)))
sigma_hat.mistake("That is mu. Check the order of the pair, and which you take.", lambda temps: temps.mean())
sigma_hat.mistake("That is the spread of the whole year. Fit your own month, `temps`.", lambda all_temps: all_temps.std())


def samples_and_gaussians(rng: Generator) -> Inputs:
    # The longest sample makes a product of densities underflow, as `temps` does.
    for n in (3, 4, 5, 7, 10, 20, 50, 600):
        x = lopsided(rng, n)
        mu = x.mean() + rng.choice([-1, 1]) * rng.uniform(0.5, 2)
        yield x, round(float(mu), 1), round(rng.uniform(2.1, 4.5), 1)


@activity.function(points=3, inputs=samples_and_gaussians)
def log_likelihood(x: Array, mu: float, sigma: float) -> float:
    return stats.norm.logpdf(x, mu, sigma).sum()


def exponent(x: Array, mu: float, sd: float) -> float:
    return -np.sum((x - mu) ** 2) / (2 * sd**2)


def constant(sd: float) -> float:
    return -np.log(2 * np.pi * sd**2) / 2


log_likelihood.alternative(lambda x, mu, sd: len(x) * constant(sd) + exponent(x, mu, sd))
log_likelihood.alternative(lambda x, mu, sd: sum(map(math.log, stats.norm(mu, sd).pdf(x))))
log_likelihood.mistake(
    "On a long sample the product underflows to 0. Take logs first.",
    lambda x, mu, sd: np.log(stats.norm.pdf(x, mu, sd).prod()),
    0.5,
)
log_likelihood.mistake(
    "That is one term per value. Combine them into one number.", lambda x, mu, sd: stats.norm.logpdf(x, mu, sd), 0.25
)
log_likelihood.mistake("That is a log of a sum, not a sum of logs.", lambda x, mu, sd: np.log(stats.norm.pdf(x, mu, sd).sum()))
log_likelihood.mistake("You used base 10, not the natural log.", lambda x, mu, sd: np.log10(stats.norm.pdf(x, mu, sd)).sum(), 0.5)
log_likelihood.mistake(
    "You used sigma where the formula has its square, the variance.",
    lambda x, mu, sd: stats.norm.logpdf(x, mu, np.sqrt(sd)).sum(),
    0.25,
)
log_likelihood.mistake("The constant with 2 pi is missing.", lambda x, mu, sd: exponent(x, mu, sd) - len(x) * np.log(sd), 0.5)
log_likelihood.mistake(
    "The 1 / sigma in front of the density is missing.", lambda x, mu, sd: stats.norm.logpdf((x - mu) / sd).sum(), 0.25
)
log_likelihood.mistake("The factor in front of the exponential is missing.", lambda x, mu, sd: exponent(x, mu, sd), 0.25)
log_likelihood.mistake(
    "The constant is counted once, but every value brings one.", lambda x, mu, sd: constant(sd) + exponent(x, mu, sd), 0.5
)
log_likelihood.mistake(
    "The 2 under the squared distance is missing.", lambda x, mu, sd: len(x) * constant(sd) + 2 * exponent(x, mu, sd), 0.5
)
log_likelihood.mistake(
    "You multiply by sigma squared. Check your brackets.", lambda x, mu, sd: np.sum(constant(sd) - (x - mu) ** 2 / 2 * sd**2), 0.5
)


@activity.plot(points=2)
def density_plot(temps: Array, mu_hat: float, sigma_hat: float) -> Plot:
    # The span follows the data, so that a curve with a carried mistake is still in view.
    span = (temps.mean() - 2 * temps.std(), temps.mean() + 2 * temps.std())
    bell = Curve(lambda t: stats.norm.pdf(t, mu_hat, sigma_hat), over=span)
    return Plot(Histogram(temps, density=True), bell, names=["observed, data", "Gaussian, normal, model"])


# Part 2: checking it


def samples_and_widths(rng: Generator) -> Inputs:
    for n, k in ((4, 1), (5, 1), (7, 1.5), (9, 0.5), (12, 2), (20, 1), (40, 2), (90, 2.5)):
        while True:
            x = lopsided(rng, n)
            z = np.abs(x - x.mean()) / max(x.std(), 0.1)
            # No value sits on the boundary, and dividing by n - 1 would move one across it.
            if np.abs(z - k).min() > 0.005 and ((z > k) & (z < k * np.sqrt(n / (n - 1)))).any():
                break
        yield x, k


@activity.function(points=3, inputs=samples_and_widths)
def share_within(x: Array, k: float) -> Probability:
    mu, sigma = fit_gaussian(x)
    return float(np.mean(np.abs(x - mu) <= k * sigma))


share_within.alternative(lambda x, k: sum(x.mean() - k * x.std() < value < x.mean() + k * x.std() for value in x) / len(x))
share_within.alternative(lambda x, k: np.mean(stats.zscore(x) ** 2 < k**2))
share_within.mistake("You test only the upper end. A value can be too low.", lambda x, k: np.mean(stats.zscore(x) <= k), 0.25)
share_within.mistake("You test only the lower end. A value can be too high.", lambda x, k: np.mean(stats.zscore(x) >= -k), 0.25)
share_within.mistake("Every value passes your test. Should it meet either end, or both?", lambda x, k: 1.0)
share_within.mistake("That is within k degrees. `k` counts sigmas.", lambda x, k: np.mean(abs(x - x.mean()) <= k), 0.25)
share_within.mistake("That is what the Gaussian predicts. Count the values in `x`.", lambda x, k: 2 * stats.norm.cdf(k) - 1)


@activity.value(points=1)
def p_hot_model(mu_hat: float, sigma_hat: float, hot: float) -> Probability:
    return stats.norm.sf(hot, mu_hat, sigma_hat)


p_hot_model.alternative(lambda temps, hot: 1 - stats.norm.cdf(hot, *fit_gaussian(temps)))
p_hot_model.mistake(
    "That is one minus the density's height. A probability is an area.",
    lambda mu_hat, sigma_hat, hot: 1 - stats.norm.pdf(hot, mu_hat, sigma_hat),
)
p_hot_model.mistake(
    "That is the z-score. How much area lies beyond it?", lambda mu_hat, sigma_hat, hot: (hot - mu_hat) / sigma_hat, 0.25
)
p_hot_model.mistake("That is counted from the data. Here, ask the fitted Gaussian.", lambda temps, hot: np.mean(temps > hot))


@activity.value(points=1)
def p_hot_data(temps: Array, hot: float) -> Probability:
    return float(np.mean(temps > hot))


p_hot_data.mistake(
    "That is the model's probability. Here, count days in `temps`.",
    lambda temps, hot: stats.norm.sf(hot, temps.mean(), temps.std()),
)
p_hot_data.mistake("That is the hot days' average temperature, not their share.", lambda temps, hot: temps[temps > hot].mean())


@activity.choice(
    points=1,
    options={
        "a": "Small probabilities always differ by little. Look at their ratio.",
        "b": "Which of the two numbers is the prediction, and what is their ratio?",
        "c": "Divide the prediction by the count. Is the result far above 1?",
    },
)
def tail_verdict(p_hot_model: float, p_hot_data: float) -> str:
    if p_hot_model > 1.1 * p_hot_data:
        return "c"
    return "b" if p_hot_model < 0.9 * p_hot_data else "a"


@activity.function(points=2, inputs=samples)
def skewness(x: Array) -> float:
    mu, sigma = fit_gaussian(x)
    return float(np.mean(((x - mu) / sigma) ** 3))


skewness.alternative(lambda x: stats.skew(x))
skewness.alternative(lambda x: np.mean((x - x.mean()) ** 3) / x.var() ** 1.5)
skewness.mistake("That has a small-sample correction, as in pandas.", lambda x: stats.skew(x, bias=False), 0.5)
skewness.mistake("The distances are still in degrees. Measure them in sigmas.", lambda x: np.mean((x - x.mean()) ** 3), 0.25)
skewness.mistake("Sigma is not cubed with the distance. Check your brackets.", lambda x: stats.moment(x, 3) / x.std(), 0.25)


@activity.value(points=1, few=True)
def worst_month(all_temps: Array, all_months: Array) -> Count:
    skews = {int(m): abs(skewness(all_temps[all_months == m])) for m in np.unique(all_months)}
    return max(skews, key=skews.__getitem__)


worst_month.mistake(
    "That is a position counted from 0, but January is month 1.",
    lambda all_temps, all_months: np.argmax([abs(skewness(all_temps[all_months == m])) for m in range(1, 13)]),
    0.5,
)
worst_month.mistake(
    "That is the largest skewness with its sign. A cold tail counts too.",
    lambda all_temps, all_months: 1 + np.argmax([skewness(all_temps[all_months == m]) for m in range(1, 13)]),
)


# Part 3: a Poisson for rare events


def some_counts(rng: Generator, n: int) -> Array:
    """Counts whose variance is neither zero nor their mean."""
    while True:
        counts = rng.poisson(rng.uniform(1, 5), n)
        if counts.var() > 0 and abs(counts.var() - counts.mean()) > 0.1:
            return counts


def counts_and_rates(rng: Generator) -> Inputs:
    for n in (3, 4, 5, 6, 8, 12, 25, 60):
        counts = some_counts(rng, n)
        yield counts, round(float(counts.mean() * rng.choice([0.6, 1.3]) * rng.uniform(1, 1.3)), 2)


@activity.function(points=3, inputs=counts_and_rates)
def poisson_slope(counts: Array, lam: float) -> float:
    return counts.sum() / lam - len(counts)


poisson_slope.alternative(lambda counts, lam: sum(k / lam - 1 for k in counts))
poisson_slope.alternative(lambda counts, lam: len(counts) * (np.mean(counts) - lam) / lam)
poisson_slope.mistake("The -lambda is inside the sum. How many times does it appear?", lambda x, lam: x.sum() / lam - 1, 0.5)
poisson_slope.mistake("That is the average slope of a term. The terms are added.", lambda x, lam: x.mean() / lam - 1, 0.5)
poisson_slope.mistake("The -lambda term is missing. It has a derivative too.", lambda x, lam: x.sum() / lam, 0.25)
poisson_slope.mistake("The -lambda term has not been differentiated.", lambda x, lam: x.sum() / lam - len(x) * lam, 0.25)
poisson_slope.mistake("That is the log-likelihood, not its derivative.", lambda x, lam: stats.poisson.logpmf(x, lam).sum())


@activity.value(points=1, tolerance=3e-4)  # admits an optimiser, but not the variance
def lam_hat(kicks: Array) -> Positive:
    return kicks.mean()


lam_hat.alternative(lambda kicks: optimize.brentq(lambda lam: poisson_slope(kicks, lam), 0.001, 1000))
lam_hat.mistake("That is the total of all deaths. The rate is per corps-year.", lambda kicks: kicks.sum(), 0.25)
lam_hat.mistake("That is the variance: near the rate, but not where the slope is zero.", lambda kicks: kicks.var())
lam_hat.mistake("You left out the zeros. A year without a death is an observation too.", lambda kicks: kicks[kicks > 0].mean())
lam_hat.mistake("That is the share of corps-years with a death, but some had several.", lambda kicks: np.mean(kicks > 0))


@activity.value(points=2)
def expected_counts(kicks: Array, lam_hat: float) -> Array:
    return len(kicks) * stats.poisson.pmf(range(5), lam_hat)


expected_counts.mistake(
    "Those are the observed counts. What does the model predict?", lambda kicks: np.bincount(kicks, minlength=5)[:5]
)
expected_counts.mistake(
    "That is scaled by the number of deaths, not of corps-years.",
    lambda kicks, lam_hat: kicks.sum() * stats.poisson.pmf(range(5), lam_hat),
    0.5,
)
expected_counts.mistake(
    "The factorial is missing from the probabilities.",
    lambda kicks, lam_hat: len(kicks) * np.exp(-lam_hat) * lam_hat ** np.arange(5),
    0.25,
)


@activity.value(points=1)
def p_three_plus(lam_hat: float) -> Probability:
    return stats.poisson.sf(2, lam_hat)


p_three_plus.alternative(lambda kicks, expected_counts: 1 - sum(expected_counts[:3]) / len(kicks))
p_three_plus.mistake("That has stopped at 4, but 5 can happen.", lambda lam_hat: stats.poisson.pmf([3, 4], lam_hat).sum(), 0.5)
p_three_plus.mistake("That is counted from the data. Here, ask the fitted Poisson.", lambda kicks: np.mean(kicks >= 3))


def count_samples(rng: Generator) -> Inputs:
    for n in (3, 4, 5, 6, 8, 12, 25, 60):
        yield (some_counts(rng, n),)


@activity.function(points=2, inputs=count_samples)
def dispersion(counts: Array) -> Positive:
    mean, sd = fit_gaussian(counts)
    return sd**2 / mean


dispersion.alternative(lambda counts: np.var(counts) / np.mean(counts))
dispersion.alternative(lambda counts: sum(counts**2) / sum(counts) - sum(counts) / len(counts))
dispersion.mistake("Your variance divides by n - 1. The question divides by n.", lambda x: x.var(ddof=1) / x.mean(), 0.5)
dispersion.mistake("You used the standard deviation in place of the variance.", lambda x: x.std() / x.mean(), 0.25)
dispersion.mistake("That is the variance alone. Compare it with the mean.", lambda x: x.var(), 0.25)


activity.written(
    "advice",
    points=2,
    rubric="""
        1 point: judges the Gaussian by the student's own numbers, telling its middle (the shares
        within k sigmas) from its tail (predicted against counted hot days, or the skewness).
        1 point: judges the Poisson by predicted against observed counts, or by the dispersion
        against what chance gives. Any verdict that follows from the evidence cited is fine.
    """,
)
