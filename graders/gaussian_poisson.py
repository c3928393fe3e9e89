"""Fit a Gaussian to temperatures and a Poisson to horse kicks, then check both fits."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from statgrade import (
    Activity,
    Array,
    Count,
    Curve,
    Generator,
    Histogram,
    Inputs,
    Plot,
    Positive,
    Probability,
)

from _weather import (
    days_between,
    describe_record,
    earlier_end,
    later_start,
    nearby_month,
)

activity = Activity(
    "Fit, then check",
    sections={"A1": {"month": 7, "n_corps": 10}, "B1": {"month": 10, "n_corps": 14}},
)
Fit = tuple[float, float]

describe_record(activity)  # gives station, month_name, first_year and last_year


@activity.given
def all_temps(data: Path, first_year: int, last_year: int) -> Array:
    return days_between(data, first_year, last_year)["temp"].to_numpy()


@activity.given
def all_months(data: Path, first_year: int, last_year: int) -> Array:
    return days_between(data, first_year, last_year)["month"].to_numpy(int)


@activity.given
def temps(all_temps: Array, all_months: Array, month: int) -> Array:
    return np.asarray(all_temps[all_months == month])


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
    return np.asarray(counts.reshape(20, -1)[kept].ravel())


activity.vary(month=nearby_month, first_year=later_start, last_year=earlier_end, kicks=some_years)


# Part 1: fitting a Gaussian


def lopsided(rng: Generator, n: int) -> Array:
    """Skewed either way, so that mean and median differ and so do the two tails."""
    tail = rng.choice([-1, 1]) * rng.gamma(3, rng.uniform(1, 2), n)
    return np.asarray(rng.uniform(12, 24) + tail).round(1)


def samples(rng: Generator) -> Inputs:
    for n in (3, 4, 5, 6, 9, 14, 30, 80):
        x = lopsided(rng, n)
        while len(set(x)) < 3 or abs(float(stats.skew(x))) < 0.1:
            x = lopsided(rng, n)
        yield (x,)


@activity.function(points=3, inputs=samples)
def fit_gaussian(x: Array) -> Fit:
    return x.mean(), x.std()


@fit_gaussian.alternative
def with_scipy(x: Array) -> Fit:
    mu, sigma = stats.norm.fit(x)
    return mu, sigma


@fit_gaussian.alternative
def from_sums(x: Array) -> Fit:
    mu = sum(x) / len(x)
    return mu, math.sqrt(sum((value - mu) ** 2 for value in x) / len(x))


@fit_gaussian.mistake("Your sigma divides by n - 1. Which divisor maximises the likelihood?", credit=0.5)
def divides_by_n_minus_one(x: Array) -> Fit:
    return x.mean(), x.std(ddof=1)


@fit_gaussian.mistake("You have the variance, not sigma. Is a square root missing?", credit=0.5)
def returns_variance(x: Array) -> Fit:
    return x.mean(), x.var()


@fit_gaussian.mistake("You have a variance, not sigma, and it divides by n - 1.", credit=0.25)
def returns_sample_variance(x: Array) -> Fit:
    return x.mean(), x.var(ddof=1)


@fit_gaussian.mistake("Your sigma is the standard error of the mean, not the spread of the data.", credit=0.25)
def returns_standard_error(x: Array) -> Fit:
    return x.mean(), x.std() / np.sqrt(len(x))


@fit_gaussian.mistake("The squared distances are added up but never divided by n.", credit=0.25)
def never_divides(x: Array) -> Fit:
    return x.mean(), np.sqrt(np.sum((x - x.mean()) ** 2))


@fit_gaussian.mistake("You averaged absolute distances. Sigma comes from squared ones.", credit=0.25)
def mean_absolute_deviation(x: Array) -> Fit:
    return x.mean(), np.abs(x - x.mean()).mean()


@fit_gaussian.mistake("Your mu is the median, which does not maximise the likelihood.", credit=0.25)
def centres_on_median(x: Array) -> Fit:
    return float(np.median(x)), x.std()


@activity.value(points=1)
def mu_hat(temps: Array) -> float:
    return fit_gaussian(temps)[0]


@mu_hat.mistake("That is sigma. Check the order in which you unpack the pair.")
def takes_sigma(temps: Array) -> float:
    return float(temps.std())


@mu_hat.mistake("That is the mean of the whole year. Fit your own month, `temps`.")
def mean_of_the_year(all_temps: Array) -> float:
    return float(all_temps.mean())


@activity.value(points=1)
def sigma_hat(temps: Array) -> Positive:
    return fit_gaussian(temps)[1]


@sigma_hat.alternative
def around_mu_hat(temps: Array, mu_hat: float) -> float:
    return float(np.sqrt(np.mean((temps - mu_hat) ** 2)))


@sigma_hat.mistake("That is mu. Check the order in which you unpack the pair.")
def takes_mu(temps: Array) -> float:
    return float(temps.mean())


@sigma_hat.mistake("That is the spread of the whole year. Fit your own month, `temps`.")
def spread_of_the_year(all_temps: Array) -> float:
    return float(all_temps.std())


def samples_and_gaussians(rng: Generator) -> Inputs:
    # The longest sample makes a product of densities underflow, as `temps` does.
    for n in (3, 4, 5, 7, 10, 20, 50, 600):
        x = lopsided(rng, n)
        mu = x.mean() + rng.choice([-1, 1]) * rng.uniform(0.5, 2)
        yield x, round(float(mu), 1), round(rng.uniform(2.1, 4.5), 1)


@activity.function(points=3, inputs=samples_and_gaussians)
def log_likelihood(x: Array, mu: float, sigma: float) -> float:
    return float(stats.norm.logpdf(x, mu, sigma).sum())


@log_likelihood.alternative
def closed_form(x: Array, mu: float, sigma: float) -> float:
    return float(-len(x) / 2 * np.log(2 * np.pi * sigma**2) - sum((x - mu) ** 2) / (2 * sigma**2))


@log_likelihood.alternative
def logs_of_densities(x: Array, mu: float, sigma: float) -> float:
    return sum(map(math.log, stats.norm(mu, sigma).pdf(x)))


@log_likelihood.mistake("On a long sample the product underflows to 0. Take logs first.", credit=0.5)
def log_of_product(x: Array, mu: float, sigma: float) -> float:
    with np.errstate(divide="ignore"):
        return float(np.log(stats.norm.pdf(x, mu, sigma).prod()))


@log_likelihood.mistake("You averaged the log densities. Each day adds its own.", credit=0.5)
def averages_logs(x: Array, mu: float, sigma: float) -> float:
    return float(stats.norm.logpdf(x, mu, sigma).mean())


@log_likelihood.mistake("That is one term per value. Combine them into one number.", credit=0.25)
def never_sums(x: Array, mu: float, sigma: float) -> Array:
    return np.asarray(stats.norm.logpdf(x, mu, sigma))


@log_likelihood.mistake("You added the densities themselves. Where is the logarithm?")
def sums_densities(x: Array, mu: float, sigma: float) -> float:
    return float(stats.norm.pdf(x, mu, sigma).sum())


@log_likelihood.mistake("That is the log of a sum, which is not the sum of the logs.")
def log_of_sum(x: Array, mu: float, sigma: float) -> float:
    return float(np.log(stats.norm.pdf(x, mu, sigma).sum()))


@log_likelihood.mistake("You used base 10. Use the natural logarithm.", credit=0.5)
def base_ten(x: Array, mu: float, sigma: float) -> float:
    return float(np.log10(stats.norm.pdf(x, mu, sigma)).sum())


@log_likelihood.mistake("You passed the variance where scipy's scale is the sd.", credit=0.25)
def variance_as_scale(x: Array, mu: float, sigma: float) -> float:
    return float(stats.norm.logpdf(x, mu, sigma**2).sum())


@log_likelihood.mistake("You used sigma where the formula has its square, the variance.", credit=0.25)
def sigma_as_variance(x: Array, mu: float, sigma: float) -> float:
    return float(stats.norm.logpdf(x, mu, np.sqrt(sigma)).sum())


@log_likelihood.mistake("The constant with 2 pi is missing. Keep every term.", credit=0.5)
def drops_two_pi(x: Array, mu: float, sigma: float) -> float:
    return float(np.sum(-np.log(sigma) - (x - mu) ** 2 / (2 * sigma**2)))


@log_likelihood.mistake("The 1 / sigma in front of the density is missing.", credit=0.25)
def standard_density(x: Array, mu: float, sigma: float) -> float:
    return float(stats.norm.logpdf((x - mu) / sigma).sum())


@log_likelihood.mistake("The factor in front of the exponential is missing.", credit=0.25)
def exponent_only(x: Array, mu: float, sigma: float) -> float:
    return float(-np.sum((x - mu) ** 2) / (2 * sigma**2))


@log_likelihood.mistake("The constant is counted once, but every value brings one.", credit=0.5)
def constant_once(x: Array, mu: float, sigma: float) -> float:
    return float(-np.log(2 * np.pi * sigma**2) / 2 - np.sum((x - mu) ** 2) / (2 * sigma**2))


@log_likelihood.mistake("The 2 under the squared distance is missing.", credit=0.5)
def drops_the_half(x: Array, mu: float, sigma: float) -> float:
    return float(np.sum(-np.log(2 * np.pi * sigma**2) / 2 - (x - mu) ** 2 / sigma**2))


@log_likelihood.mistake("Check your brackets: you multiply by sigma squared.", credit=0.5)
def misses_brackets(x: Array, mu: float, sigma: float) -> float:
    return float(np.sum(-np.log(2 * np.pi * sigma**2) / 2 - (x - mu) ** 2 / 2 * sigma**2))


@activity.plot(points=2)
def density_plot(temps: Array, mu_hat: float, sigma_hat: float) -> Plot:
    # The span follows the data, so that a curve with a carried mistake is still in view.
    span = (temps.mean() - 2 * temps.std(), temps.mean() + 2 * temps.std())
    bell = Curve(lambda t: stats.norm.pdf(t, mu_hat, sigma_hat), over=span)
    return Plot(Histogram(temps, density=True), bell)


@density_plot.alternative
def refits_for_the_curve(temps: Array) -> Plot:
    return density_plot(temps, *fit_gaussian(temps))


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


@share_within.alternative
def counts_between_ends(x: Array, k: float) -> float:
    low, high = x.mean() - k * x.std(), x.mean() + k * x.std()
    return sum(1 for value in x if low < value < high) / len(x)


@share_within.alternative
def by_z_scores(x: Array, k: float) -> float:
    return float(np.mean(stats.zscore(x) ** 2 < k**2))


@share_within.mistake("That is a count. What share of the values is it?", credit=0.5)
def counts_within(x: Array, k: float) -> float:
    mu, sigma = fit_gaussian(x)
    return float(np.sum(np.abs(x - mu) <= k * sigma))


@share_within.mistake("You test only the upper end. A value can also be too low.", credit=0.25)
def upper_end_only(x: Array, k: float) -> float:
    mu, sigma = fit_gaussian(x)
    return float(np.mean(x <= mu + k * sigma))


@share_within.mistake("You test only the lower end. A value can also be too high.", credit=0.25)
def lower_end_only(x: Array, k: float) -> float:
    mu, sigma = fit_gaussian(x)
    return float(np.mean(x >= mu - k * sigma))


@share_within.mistake("Every value passes your test. Should it meet either end, or both?")
def either_end(x: Array, k: float) -> float:
    mu, sigma = fit_gaussian(x)
    return float(np.mean((x >= mu - k * sigma) | (x <= mu + k * sigma)))


@share_within.mistake("That is within k degrees. `k` counts sigmas.", credit=0.25)
def within_k_degrees(x: Array, k: float) -> float:
    return float(np.mean(np.abs(x - fit_gaussian(x)[0]) <= k))


@share_within.mistake("That is what the Gaussian predicts. Count the values in `x` instead.")
def predicted_share(x: Array, k: float) -> float:
    return float(stats.norm.cdf(k) - stats.norm.cdf(-k))


@activity.value(points=1)
def p_hot_model(mu_hat: float, sigma_hat: float, hot: float) -> Probability:
    return float(stats.norm.sf(hot, mu_hat, sigma_hat))


@p_hot_model.alternative
def refits_for_the_tail(temps: Array, hot: float) -> float:
    return float(1 - stats.norm.cdf(hot, *fit_gaussian(temps)))


@p_hot_model.mistake("That is the height of the density. A probability is an area under it.")
def density_at_hot(mu_hat: float, sigma_hat: float, hot: float) -> float:
    return float(stats.norm.pdf(hot, mu_hat, sigma_hat))


@p_hot_model.mistake("That is one minus the density's height. A probability is an area.")
def one_minus_density(mu_hat: float, sigma_hat: float, hot: float) -> float:
    return float(1 - stats.norm.pdf(hot, mu_hat, sigma_hat))


@p_hot_model.mistake("You passed the variance where scipy's scale is the sd.", credit=0.25)
def tail_with_variance(mu_hat: float, sigma_hat: float, hot: float) -> float:
    return float(stats.norm.sf(hot, mu_hat, sigma_hat**2))


@p_hot_model.mistake("That counts both tails. Only hot days are asked for.", credit=0.5)
def both_tails(mu_hat: float, sigma_hat: float, hot: float) -> float:
    return float(2 * stats.norm.sf(hot, mu_hat, sigma_hat))


@p_hot_model.mistake("That is the z-score. How much area lies beyond it?", credit=0.25)
def stops_at_z(mu_hat: float, sigma_hat: float, hot: float) -> float:
    return (hot - mu_hat) / sigma_hat


@p_hot_model.mistake("That is counted from the data. Here, ask the fitted Gaussian.")
def counts_hot_share(temps: Array, hot: float) -> float:
    return float(np.mean(temps > hot))


@activity.value(points=1)
def p_hot_data(temps: Array, hot: float) -> Probability:
    return float(np.mean(temps > hot))


@p_hot_data.mistake("That is a count of days. What share of all the days is it?", credit=0.5)
def counts_hot_days(temps: Array, hot: float) -> float:
    return float(np.sum(temps > hot))


@p_hot_data.mistake("That is the model's probability. Here, count days in `temps`.")
def asks_the_model(temps: Array, hot: float) -> float:
    return float(stats.norm.sf(hot, temps.mean(), temps.std()))


@p_hot_data.mistake("That is the average temperature of the hot days, not their share.")
def averages_hot_days(temps: Array, hot: float) -> float:
    return float(temps[temps > hot].mean())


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


@skewness.alternative
def scipy_skew(x: Array) -> float:
    return float(stats.skew(x))


@skewness.alternative
def from_moments(x: Array) -> float:
    return float(np.mean((x - x.mean()) ** 3) / x.var() ** 1.5)


@skewness.mistake("That has a small-sample correction, as in pandas. Follow the formula.", credit=0.5)
def corrected_skew(x: Array) -> float:
    return float(stats.skew(x, bias=False))


@skewness.mistake("You added the cubes but never divided by n.", credit=0.5)
def sums_cubes(x: Array) -> float:
    return float(np.sum(stats.zscore(x) ** 3))


@skewness.mistake("The distances are still in degrees. Measure them in sigmas.", credit=0.25)
def never_standardises(x: Array) -> float:
    return float(np.mean((x - x.mean()) ** 3))


@skewness.mistake("Check your brackets: sigma is not cubed along with the distance.", credit=0.25)
def sigma_not_cubed(x: Array) -> float:
    return float(np.mean((x - x.mean()) ** 3 / x.std()))


@activity.value(points=1, few=True)
def worst_month(all_temps: Array, all_months: Array) -> Count:
    skews = {int(m): abs(skewness(all_temps[all_months == m])) for m in np.unique(all_months)}
    return max(skews, key=skews.__getitem__)


@worst_month.mistake("That is a position counted from 0, but January is month 1.", credit=0.5)
def counts_from_zero(all_temps: Array, all_months: Array) -> int:
    return int(np.argmax([abs(skewness(all_temps[all_months == m])) for m in range(1, 13)]))


@worst_month.mistake("That is the largest skewness with its sign. A cold tail counts too.")
def keeps_the_sign(all_temps: Array, all_months: Array) -> int:
    return max(range(1, 13), key=lambda m: skewness(all_temps[all_months == m]))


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
    return float(counts.sum() / lam - len(counts))


@poisson_slope.alternative
def term_by_term(counts: Array, lam: float) -> float:
    return float(sum(k / lam - 1 for k in counts))


@poisson_slope.alternative
def from_the_mean(counts: Array, lam: float) -> float:
    return float(len(counts) * (np.mean(counts) - lam) / lam)


@poisson_slope.mistake("The -lambda is inside the sum. How many times does it appear?", credit=0.5)
def subtracts_one(counts: Array, lam: float) -> float:
    return float(counts.sum() / lam - 1)


@poisson_slope.mistake("That is the average slope of a term. The terms are added.", credit=0.5)
def averages_slopes(counts: Array, lam: float) -> float:
    return float(counts.mean() / lam - 1)


@poisson_slope.mistake("The -lambda term is missing. It has a derivative too.", credit=0.25)
def drops_lambda(counts: Array, lam: float) -> float:
    return float(counts.sum() / lam)


@poisson_slope.mistake("The -lambda term has not been differentiated.", credit=0.25)
def keeps_lambda(counts: Array, lam: float) -> float:
    return float(counts.sum() / lam - len(counts) * lam)


@poisson_slope.mistake("That is the log-likelihood itself. Its derivative is asked for.")
def never_differentiates(counts: Array, lam: float) -> float:
    return float(stats.poisson.logpmf(counts, lam).sum())


@activity.value(points=1, tolerance=3e-4)  # admits an optimiser, but not the variance
def lam_hat(kicks: Array) -> Positive:
    return float(kicks.mean())


@lam_hat.alternative
def where_the_slope_is_zero(kicks: Array) -> float:
    low, high = 0.0, 1000.0
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if poisson_slope(kicks, middle) > 0 else (low, middle)
    return middle


@lam_hat.mistake("That is the total of all deaths. The rate is per corps-year.", credit=0.25)
def total_deaths(kicks: Array) -> float:
    return float(kicks.sum())


@lam_hat.mistake("That is the variance: near the rate, but not where the slope is zero.")
def variance_as_rate(kicks: Array) -> float:
    return float(kicks.var())


@lam_hat.mistake("You left out the zeros. A year without a death is an observation too.")
def drops_zeros(kicks: Array) -> float:
    return float(kicks[kicks > 0].mean())


@lam_hat.mistake("That is the share of corps-years with a death, but some had several.")
def share_with_deaths(kicks: Array) -> float:
    return float(np.mean(kicks > 0))


@activity.value(points=2)
def expected_counts(kicks: Array, lam_hat: float) -> Array:
    return np.asarray(len(kicks) * stats.poisson.pmf(range(5), lam_hat))


@expected_counts.mistake("Those are probabilities. How many corps-years are there?", credit=0.5)
def stops_at_probabilities(lam_hat: float) -> Array:
    return np.asarray(stats.poisson.pmf(range(5), lam_hat))


@expected_counts.mistake("Those are the observed counts. What does the model predict?")
def observed_counts(kicks: Array) -> Array:
    return np.bincount(kicks, minlength=5)[:5]


@expected_counts.mistake("You scaled by the number of deaths, not of corps-years.", credit=0.5)
def scales_by_deaths(kicks: Array, lam_hat: float) -> Array:
    return np.asarray(kicks.sum() * stats.poisson.pmf(range(5), lam_hat))


@expected_counts.mistake("Those are for 1 to 5 deaths. Start at 0.", credit=0.5)
def starts_at_one(kicks: Array, lam_hat: float) -> Array:
    return np.asarray(len(kicks) * stats.poisson.pmf(range(1, 6), lam_hat))


@expected_counts.mistake("Those are cumulative: k deaths or fewer, not exactly k.", credit=0.25)
def cumulative(kicks: Array, lam_hat: float) -> Array:
    return np.asarray(len(kicks) * stats.poisson.cdf(range(5), lam_hat))


@expected_counts.mistake("The factorial is missing from the probabilities.", credit=0.25)
def no_factorial(kicks: Array, lam_hat: float) -> Array:
    return np.asarray(len(kicks) * np.exp(-lam_hat) * lam_hat ** np.arange(5))


@activity.value(points=1)
def p_three_plus(lam_hat: float) -> Probability:
    return float(stats.poisson.sf(2, lam_hat))


@p_three_plus.alternative
def from_expected_counts(kicks: Array, expected_counts: Array) -> float:
    return float(1 - sum(expected_counts[:3]) / len(kicks))


@p_three_plus.mistake("That is P(X > 3), which leaves out exactly 3 deaths.", credit=0.5)
def more_than_three(lam_hat: float) -> float:
    return float(stats.poisson.sf(3, lam_hat))


@p_three_plus.mistake("That is P(X >= 2), which includes exactly 2 deaths.", credit=0.25)
def two_or_more(lam_hat: float) -> float:
    return float(stats.poisson.sf(1, lam_hat))


@p_three_plus.mistake("That is exactly 3 deaths. Larger counts belong too.", credit=0.25)
def exactly_three(lam_hat: float) -> float:
    return float(stats.poisson.pmf(3, lam_hat))


@p_three_plus.mistake("That is P(X <= 3), the opposite tail.")
def at_most_three(lam_hat: float) -> float:
    return float(stats.poisson.cdf(3, lam_hat))


@p_three_plus.mistake("You stopped at 4, but the model allows 5 deaths and more.", credit=0.5)
def three_or_four(lam_hat: float) -> float:
    return float(np.sum(stats.poisson.pmf([3, 4], lam_hat)))


@p_three_plus.mistake("That is counted from the data. Here, ask the fitted Poisson.")
def counts_bad_years(kicks: Array) -> float:
    return float(np.mean(kicks >= 3))


def count_samples(rng: Generator) -> Inputs:
    for n in (3, 4, 5, 6, 8, 12, 25, 60):
        yield (some_counts(rng, n),)


@activity.function(points=2, inputs=count_samples)
def dispersion(counts: Array) -> Positive:
    mean, sd = fit_gaussian(counts)
    return sd**2 / mean


@dispersion.alternative
def with_numpy(counts: Array) -> float:
    return float(np.var(counts) / np.mean(counts))


@dispersion.alternative
def ratio_of_sums(counts: Array) -> float:
    return float(sum(counts**2) / sum(counts) - sum(counts) / len(counts))


@dispersion.mistake("Your variance divides by n - 1. The question divides by n.", credit=0.5)
def sample_variance_over_mean(counts: Array) -> float:
    return float(counts.var(ddof=1) / counts.mean())


@dispersion.mistake("You used the standard deviation in place of the variance.", credit=0.25)
def sd_over_mean(counts: Array) -> float:
    return float(counts.std() / counts.mean())


@dispersion.mistake("That is the variance alone. Compare it with the mean.", credit=0.25)
def variance_alone(counts: Array) -> float:
    return float(counts.var())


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
