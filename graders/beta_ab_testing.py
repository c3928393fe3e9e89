"""Beta posteriors for the two arms of a clinical trial, and when the evidence is enough to act."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from statgrade import (
    Activity,
    Array,
    Curve,
    Distribution,
    Generator,
    Inputs,
    Interval,
    Plot,
    Probabilities,
    Probability,
    nearby,
)

# The prior, and the expected loss (in extra cases per 1,000 patients) at which one may stop.
SHARED = {"alpha0": 2, "beta0": 8, "loss_limit": 2}

activity = Activity(
    "Enough evidence to act?",
    sections={
        "A1": {"site": "Michigan", "first_look": 25, **SHARED},
        "B1": {"site": "Indiana", "first_look": 60, **SHARED},
    },
)

Pair = tuple[float, float]  # a beta distribution's (alpha, beta)


@activity.given
def trial(data: Path, site: str) -> pd.DataFrame:
    patients = pd.read_csv(data / "indomethacin_trial.csv").sort_values("id")
    patients["arm"] = patients["treatment"].map({"placebo": "A", "indomethacin": "B"})
    return patients.loc[patients["site"] == site, ["arm", "pancreatitis"]].reset_index(drop=True)


def outcomes_in(patients: pd.DataFrame, arm: str) -> Array:
    return np.asarray(patients["pancreatitis"][patients["arm"] == arm])


@activity.given
def early_a(trial: pd.DataFrame, first_look: int) -> Array:
    return outcomes_in(trial.head(first_look), "A")


@activity.given
def early_b(trial: pd.DataFrame, first_look: int) -> Array:
    return outcomes_in(trial.head(first_look), "B")


@activity.given
def all_a(trial: pd.DataFrame) -> Array:
    return outcomes_in(trial, "A")


@activity.given
def all_b(trial: pd.DataFrame) -> Array:
    return outcomes_in(trial, "B")


# The trial is replayed whole, so the prior and the pause vary instead.
activity.vary(
    alpha0=nearby(0.5, decimals=1),
    beta0=nearby(1.5, decimals=1),
    first_look=lambda patients, rng: patients + int(rng.integers(-3, 4)),
)


# Part 1: prior, likelihood, posterior

SWAPPED = "The two parameters are swapped: alpha goes with cases, and beta with those who stay well."


@activity.value(points=1)
def p_high_risk(alpha0: float, beta0: float) -> Probability:
    return float(stats.beta.sf(0.3, alpha0, beta0))


@p_high_risk.mistake("That is the density's height at 0.3. A probability is an area under it.")
def height_for_area(alpha0: float, beta0: float) -> float:
    return float(stats.beta.pdf(0.3, alpha0, beta0))


@p_high_risk.mistake(SWAPPED, credit=0.25)
def mirrored_prior(alpha0: float, beta0: float) -> float:
    return float(stats.beta.sf(0.3, beta0, alpha0))


def small_grids(rng: Generator) -> Inputs:
    for size, n in ((3, 3), (3, 5), (4, 5), (4, 7), (5, 7), (5, 9), (8, 11), (12, 15)):
        risks = np.sort(rng.choice(np.arange(5, 90, 5), size, replace=False)) / 100
        weights = rng.choice(np.arange(1, 20), size, replace=False)
        prior = (1 + rng.multinomial(100 - size, weights / weights.sum())) / 100
        yield risks, prior, int(rng.integers(1, n)), n


@activity.function(points=3, inputs=small_grids)
def grid_posterior(risks: Array, prior: Array, k: int, n: int) -> Probabilities:
    weights = prior * stats.binom.pmf(k, n, risks)
    return np.asarray(weights / weights.sum())


@grid_posterior.alternative
def without_the_coefficient(risks: Array, prior: Array, k: int, n: int) -> list[float]:
    weights = [w * p**k * (1 - p) ** (n - k) for p, w in zip(risks, prior, strict=True)]
    return [w / sum(weights) for w in weights]


@grid_posterior.alternative
def patient_by_patient(risks: Array, prior: Array, k: int, n: int) -> Array:
    for patient in range(n):
        prior = prior * (risks if patient < k else 1 - risks)
        prior = prior / np.sum(prior)
    return prior


@grid_posterior.mistake("Your result is not normalised: it must add up to 1.", credit=0.5)
def not_normalised(risks: Array, prior: Array, k: int, n: int) -> Array:
    return np.asarray(prior * stats.binom.pmf(k, n, risks))


@grid_posterior.mistake("Your weights are not normalised: they must add up to 1.", credit=0.5)
def kernel_not_normalised(risks: Array, prior: Array, k: int, n: int) -> Array:
    return np.asarray(prior * risks**k * (1 - risks) ** (n - k))


@grid_posterior.mistake("You left out the prior: that is a scaled likelihood.", credit=0.25)
def likelihood_only(risks: Array, prior: Array, k: int, n: int) -> Array:
    return np.asarray(stats.binom.pmf(k, n, risks) / np.sum(stats.binom.pmf(k, n, risks)))


@grid_posterior.mistake("You divided by the likelihoods' total. Is your sum 1?", credit=0.5)
def wrong_total(risks: Array, prior: Array, k: int, n: int) -> Array:
    return np.asarray(prior * stats.binom.pmf(k, n, risks) / np.sum(stats.binom.pmf(k, n, risks)))


@grid_posterior.mistake("Your likelihood ignores the patients who stayed well.", credit=0.25)
def cases_only(risks: Array, prior: Array, k: int, n: int) -> Array:
    return np.asarray(prior * risks**k / np.sum(prior * risks**k))


@grid_posterior.mistake("`n` counts all patients, not only those who stayed well.", credit=0.5)
def n_stayed_well(risks: Array, prior: Array, k: int, n: int) -> Array:
    weights = prior * risks**k * (1 - risks) ** n
    return np.asarray(weights / weights.sum())


@grid_posterior.mistake("`cdf` is the chance of at most k cases, not exactly k.", credit=0.25)
def at_most_k(risks: Array, prior: Array, k: int, n: int) -> Array:
    weights = prior * stats.binom.cdf(k, n, risks)
    return np.asarray(weights / weights.sum())


def priors_and_counts(rng: Generator) -> Inputs:
    for n in (3, 5, 7, 9, 15, 25, 41, 75):
        alpha, beta = rng.choice(np.arange(2, 13), 2, replace=False).tolist()
        yield alpha + 0.5 * (n in (7, 25)), beta, int(rng.integers(1, n)), n


@activity.function(points=2, inputs=priors_and_counts)
def update(alpha: float, beta: float, k: int, n: int) -> Pair:
    return alpha + k, beta + n - k


@update.alternative
def one_at_a_time(alpha: float, beta: float, k: int, n: int) -> list[float]:
    for case in [1] * k + [0] * (n - k):
        alpha, beta = alpha + case, beta + 1 - case
    return [alpha, beta]


@update.alternative
def adds_the_tallies(alpha: float, beta: float, k: int, n: int) -> Array:
    return np.asarray(np.array([alpha, beta]) + np.array([k, n - k]))


@update.mistake("Your beta grows by all n patients. Did they all stay well?", credit=0.5)
def adds_everyone(alpha: float, beta: float, k: int, n: int) -> Pair:
    return alpha + k, beta + n


@update.mistake("The counts are swapped. Which parameter goes with cases?", credit=0.25)
def counts_swapped(alpha: float, beta: float, k: int, n: int) -> Pair:
    return alpha + n - k, beta + k


@update.mistake("Those are the data's counts alone. Where is the prior?", credit=0.25)
def forgets_the_prior(alpha: float, beta: float, k: int, n: int) -> Pair:
    return k, n - k


@update.mistake("You start from the uniform prior, whatever prior is passed in.", credit=0.25)
def always_uniform(alpha: float, beta: float, k: int, n: int) -> Pair:
    return 1 + k, 1 + n - k


@update.mistake("Those are the exponents, each 1 below its parameter.", credit=0.5)
def exponents(alpha: float, beta: float, k: int, n: int) -> Pair:
    return alpha + k - 1, beta + n - k - 1


@update.mistake("Your beta never changes, but patients who stay well are evidence too.")
def beta_unchanged(alpha: float, beta: float, k: int, n: int) -> Pair:
    return alpha + k, beta


TOO_SOON = "You used all the patients. At the first look, only the early ones are known."
WELL_FOR_N = "You passed the number who stayed well as `n`, which counts all of the arm's patients."
BOTH_ARMS = "`first_look` counts both arms together. How many patients are in this one?"


@activity.value(points=1)
def arm_a(alpha0: float, beta0: float, early_a: Array) -> Pair:
    return update(alpha0, beta0, int(early_a.sum()), len(early_a))


@arm_a.mistake(TOO_SOON, credit=0.5)
def all_of_a(alpha0: float, beta0: float, all_a: Array) -> Pair:
    return update(alpha0, beta0, int(all_a.sum()), len(all_a))


@arm_a.mistake(WELL_FOR_N, credit=0.5)
def well_in_a(alpha0: float, beta0: float, early_a: Array) -> Pair:
    return update(alpha0, beta0, int(early_a.sum()), int(np.sum(early_a == 0)))


@arm_a.mistake(BOTH_ARMS, credit=0.5)
def everyone_in_a(alpha0: float, beta0: float, early_a: Array, first_look: int) -> Pair:
    return update(alpha0, beta0, int(early_a.sum()), first_look)


@activity.value(points=1)
def arm_b(alpha0: float, beta0: float, early_b: Array) -> Pair:
    return update(alpha0, beta0, int(early_b.sum()), len(early_b))


@arm_b.mistake(TOO_SOON, credit=0.5)
def all_of_b(alpha0: float, beta0: float, all_b: Array) -> Pair:
    return update(alpha0, beta0, int(all_b.sum()), len(all_b))


@arm_b.mistake(WELL_FOR_N, credit=0.5)
def well_in_b(alpha0: float, beta0: float, early_b: Array) -> Pair:
    return update(alpha0, beta0, int(early_b.sum()), int(np.sum(early_b == 0)))


@arm_b.mistake(BOTH_ARMS, credit=0.5)
def everyone_in_b(alpha0: float, beta0: float, early_b: Array, first_look: int) -> Pair:
    return update(alpha0, beta0, int(early_b.sum()), first_look)


@activity.value(points=1)
def posterior_a(arm_a: Pair) -> Distribution:
    return stats.beta(*arm_a)


@posterior_a.mistake(SWAPPED)
def mirrored_a(arm_a: Pair) -> Distribution:
    return stats.beta(*arm_a[::-1])


@activity.value(points=1)
def posterior_b(arm_b: Pair) -> Distribution:
    return stats.beta(*arm_b)


@posterior_b.mistake(SWAPPED)
def mirrored_b(arm_b: Pair) -> Distribution:
    return stats.beta(*arm_b[::-1])


@posterior_b.mistake("That is arm A's posterior again.")
def a_again(arm_a: Pair) -> Distribution:
    return stats.beta(*arm_a)


@activity.plot(points=2)
def posterior_plot(posterior_a: Distribution, posterior_b: Distribution) -> Plot:
    return Plot(Curve(posterior_a.pdf, over=(0, 0.6)), Curve(posterior_b.pdf, over=(0, 0.6)))


@posterior_plot.alternative
def drawn_from_the_pairs(arm_a: Pair, arm_b: Pair) -> Plot:
    return Plot(*(Curve(stats.beta(*arm).pdf, over=(0, 0.6)) for arm in (arm_a, arm_b)))


@posterior_plot.mistake("Those are cumulative probabilities. Plot the densities.", credit=0.25)
def plots_cdfs(posterior_a: Distribution, posterior_b: Distribution) -> Plot:
    return Plot(Curve(posterior_a.cdf, over=(0, 0.6)), Curve(posterior_b.cdf, over=(0, 0.6)))


# Part 2: what a posterior says


def betas_and_levels(rng: Generator) -> Inputs:
    for level in (0.9, 0.95, 0.8, 0.5, 0.99, 0.9, 0.95, 0.8):
        yield int(rng.integers(2, 9)), int(rng.integers(10, 40)), level


@activity.function(points=3, inputs=betas_and_levels)
def credible_interval(alpha: float, beta: float, level: float) -> Interval:
    tail = (1 - level) / 2
    return stats.beta.ppf(tail, alpha, beta), stats.beta.isf(tail, alpha, beta)


@credible_interval.alternative
def with_scipy(alpha: float, beta: float, level: float) -> Interval:
    low, high = stats.beta(alpha, beta).interval(level)
    return low, high


@credible_interval.alternative
def either_side_of_the_median(alpha: float, beta: float, level: float) -> Array:
    return np.asarray(stats.beta.ppf([0.5 - level / 2, 0.5 + level / 2], alpha, beta))


@credible_interval.mistake("You leave 1 - level in each tail, not in both together.", credit=0.5)
def tails_not_halved(alpha: float, beta: float, level: float) -> Array:
    return np.asarray(stats.beta.ppf([1 - level, level], alpha, beta))


@credible_interval.mistake("You give a 90% interval whatever `level` is.", credit=0.5)
def always_90(alpha: float, beta: float, level: float) -> Array:
    return np.asarray(stats.beta.ppf([0.05, 0.95], alpha, beta))


@credible_interval.mistake("You give a 95% interval whatever `level` is.", credit=0.5)
def always_95(alpha: float, beta: float, level: float) -> Array:
    return np.asarray(stats.beta.ppf([0.025, 0.975], alpha, beta))


@credible_interval.mistake("That is a normal approximation, but a beta is skewed.", credit=0.25)
def normal_interval(alpha: float, beta: float, level: float) -> Array:
    belief = stats.beta(alpha, beta)
    return np.asarray(stats.norm.interval(level, belief.mean(), belief.std()))


@credible_interval.mistake("`cdf` turns a risk into a probability. You need its inverse.")
def cdf_for_quantile(alpha: float, beta: float, level: float) -> Array:
    return np.asarray(stats.beta.cdf([(1 - level) / 2, (1 + level) / 2], alpha, beta))


@credible_interval.mistake(SWAPPED, credit=0.25)
def mirrored_interval(alpha: float, beta: float, level: float) -> Array:
    return np.asarray(stats.beta.interval(level, beta, alpha))


@activity.choice(
    points=1,
    options={
        "a": "A patient either falls ill or does not. What is on the posterior's horizontal axis?",
        "b": "",
        "c": "A new trial's share has sampling noise of its own, which this interval leaves out.",
        "d": "This interval was computed from one arm alone, so it cannot compare the two.",
    },
)
def interval_meaning() -> str:
    return "b"


def short_records(rng: Generator) -> Inputs:
    yield (np.zeros(rng.integers(3, 30), int),)
    for n in (3, 5, 5, 7, 9, 13, 21):
        yield (rng.permutation(np.arange(n) < rng.integers(1, n)).astype(int),)


@activity.function(points=2, inputs=short_records)
def p_next_case(outcomes: Array) -> Probability:
    return float((outcomes.sum() + 1) / (len(outcomes) + 2))


@p_next_case.alternative
def mean_after_update(outcomes: Array) -> float:
    alpha, beta = update(1, 1, int(sum(outcomes)), len(outcomes))
    return alpha / (alpha + beta)


@p_next_case.alternative
def two_imaginary_patients(outcomes: Array) -> float:
    return float(np.mean([*outcomes, 0, 1]))


@p_next_case.mistake("That is the observed share, the posterior's peak. Give its mean.")
def observed_share(outcomes: Array) -> float:
    return float(np.mean(outcomes))


@p_next_case.mistake("The uniform prior adds to both parameters, not only alpha.", credit=0.5)
def one_imaginary_case(outcomes: Array) -> float:
    return float((sum(outcomes) + 1) / (len(outcomes) + 1))


@p_next_case.mistake("You used the trial's prior. This question uses the uniform.", credit=0.5)
def informed_prior(outcomes: Array) -> float:
    return float((sum(outcomes) + 2) / (len(outcomes) + 10))


@p_next_case.mistake("Your denominator counts the cases twice.", credit=0.5)
def cases_twice(outcomes: Array) -> float:
    return float((sum(outcomes) + 1) / (sum(outcomes) + len(outcomes) + 2))


# Part 3: from belief to decision


def close_races(rng: Generator) -> Inputs:
    # B leads in one and trails in the other. The posteriors overlap and differ in width, so a
    # slip in either arm, or in how the draws are paired, moves the result.
    for a, b, draws in (((3, 3.5), (7.5, 19), 50), ((4.5, 18), (2, 3.5), 40)):
        jittered = (np.array([a, b]) * rng.uniform(0.9, 1.1, (2, 2))).round(1).tolist()
        yield *map(tuple, jittered), draws


@activity.simulation(points=4, inputs=close_races, calls=50)
def p_b_beats_a(a: Pair, b: Pair, draws: int, rng: Generator) -> Probability:
    return float(np.mean(rng.beta(*b, draws) < rng.beta(*a, draws)))


@p_b_beats_a.alternative
def counts_the_wins(a: Pair, b: Pair, draws: int, rng: Generator) -> float:
    return sum(rng.beta(a[0], a[1]) > rng.beta(b[0], b[1]) for _ in range(draws)) / draws


@p_b_beats_a.alternative
def sign_of_the_gap(a: Pair, b: Pair, draws: int, rng: Generator) -> float:
    risk_a, risk_b = (stats.beta.rvs(*arm, size=draws, random_state=rng) for arm in (a, b))
    return float(1 - np.mean(risk_b - risk_a >= 0))


@p_b_beats_a.mistake("That is the chance that A wins. The lower risk is better.", credit=0.5)
def higher_wins(a: Pair, b: Pair, draws: int, rng: Generator) -> float:
    return float(np.mean(rng.beta(*b, draws) > rng.beta(*a, draws)))


@p_b_beats_a.mistake("That is the number of wins, not their share.", credit=0.5)
def number_of_wins(a: Pair, b: Pair, draws: int, rng: Generator) -> float:
    return float(np.sum(rng.beta(*b, draws) < rng.beta(*a, draws)))


@p_b_beats_a.mistake("That is a percentage. Give a share, from 0 to 1.", credit=0.5)
def percent_of_wins(a: Pair, b: Pair, draws: int, rng: Generator) -> float:
    return float(100 * np.mean(rng.beta(*b, draws) < rng.beta(*a, draws)))


@p_b_beats_a.mistake("You compared the two means, which ignores how uncertain each risk is.")
def compares_means(a: Pair, b: Pair, draws: int, rng: Generator) -> float:
    return float(b[0] / sum(b) < a[0] / sum(a))


@p_b_beats_a.mistake("You compare a single pair. Draw new risks `draws` times.", credit=0.25)
def one_contest(a: Pair, b: Pair, draws: int, rng: Generator) -> float:
    return float(rng.beta(*b) < rng.beta(*a))


@p_b_beats_a.mistake("You held A's risk at its mean. It is uncertain too.", credit=0.25)
def a_held_fixed(a: Pair, b: Pair, draws: int, rng: Generator) -> float:
    return float(np.mean(rng.beta(*b, draws) < a[0] / sum(a)))


@p_b_beats_a.mistake("That is the average gap between the risks, not how often B's is lower.")
def average_gap(a: Pair, b: Pair, draws: int, rng: Generator) -> float:
    return float(np.mean(rng.beta(*a, draws) - rng.beta(*b, draws)))


@activity.simulation(points=4, inputs=close_races, calls=50)
def expected_loss(chosen: Pair, other: Pair, draws: int, rng: Generator) -> float:
    return float(np.mean(np.maximum(rng.beta(*chosen, draws) - rng.beta(*other, draws), 0)))


@expected_loss.alternative
def adds_up_the_regrets(chosen: Pair, other: Pair, draws: int, rng: Generator) -> float:
    gaps = [rng.beta(*chosen) - rng.beta(*other) for _ in range(draws)]
    return sum(gap for gap in gaps if gap > 0) / draws


@expected_loss.alternative
def against_the_best(chosen: Pair, other: Pair, draws: int, rng: Generator) -> float:
    mine, theirs = (stats.beta.rvs(*arm, size=draws, random_state=rng) for arm in (chosen, other))
    return float(np.mean(mine) - np.mean(np.minimum(mine, theirs)))


@expected_loss.mistake("That is the other arm's loss. A higher risk is worse.", credit=0.5)
def loss_of_the_other(chosen: Pair, other: Pair, draws: int, rng: Generator) -> float:
    return float(np.mean(np.maximum(rng.beta(*other, draws) - rng.beta(*chosen, draws), 0)))


@expected_loss.mistake("Gains cancel your losses, but a loss is never negative.", credit=0.25)
def gains_cancel(chosen: Pair, other: Pair, draws: int, rng: Generator) -> float:
    return float(np.mean(rng.beta(*chosen, draws) - rng.beta(*other, draws)))


@expected_loss.mistake("You cut off at zero after averaging, not draw by draw.", credit=0.25)
def clips_the_mean(chosen: Pair, other: Pair, draws: int, rng: Generator) -> float:
    return max(float(np.mean(rng.beta(*chosen, draws) - rng.beta(*other, draws))), 0)


@expected_loss.mistake("You count a gap as a loss even when the choice was right.", credit=0.25)
def absolute_gap(chosen: Pair, other: Pair, draws: int, rng: Generator) -> float:
    return float(np.mean(np.abs(rng.beta(*chosen, draws) - rng.beta(*other, draws))))


@expected_loss.mistake("You average only the draws with a loss. The zeros count too.", credit=0.5)
def drops_the_zeros(chosen: Pair, other: Pair, draws: int, rng: Generator) -> float:
    gaps = rng.beta(*chosen, draws) - rng.beta(*other, draws)
    return float(np.sum(gaps[gaps > 0]) / max(len(gaps[gaps > 0]), 1))


@expected_loss.mistake("That is how often the choice is wrong, not how much it costs.")
def chance_of_a_loss(chosen: Pair, other: Pair, draws: int, rng: Generator) -> float:
    return float(np.mean(rng.beta(*chosen, draws) > rng.beta(*other, draws)))


@expected_loss.mistake("That is the total loss over the draws, not the average.", credit=0.5)
def total_loss(chosen: Pair, other: Pair, draws: int, rng: Generator) -> float:
    return float(np.sum(np.maximum(rng.beta(*chosen, draws) - rng.beta(*other, draws), 0)))


@expected_loss.mistake("You took the largest gap. `np.max` is not `np.maximum`.", credit=0.25)
def largest_gap(chosen: Pair, other: Pair, draws: int, rng: Generator) -> float:
    return float(np.max(rng.beta(*chosen, draws) - rng.beta(*other, draws), 0))


@activity.choice(
    points=1,
    options={
        "a": "Compare the expected loss of choosing A, per 1,000 patients, with the limit.",
        "b": "Leading is not enough. Compare B's expected loss, per 1,000, with the limit.",
        "c": "Is either expected loss, per 1,000 patients, below the limit?",
    },
)
def early_decision(arm_a: Pair, arm_b: Pair, loss_limit: float) -> str:
    # Simulated rather than integrated, so that a slip in `expected_loss` is carried.
    rng = np.random.default_rng(0)
    choices = {"a": (arm_a, arm_b), "b": (arm_b, arm_a)}
    losses = {option: expected_loss(*arms, 2000, rng) for option, arms in choices.items()}
    best = min(losses, key=lambda option: losses[option])
    return best if 1000 * losses[best] < loss_limit else "c"


# Part 4: the rest of the patients


@activity.value(points=2)
def cases_prevented(alpha0: float, beta0: float, all_a: Array, all_b: Array) -> float:
    a, b = (update(alpha0, beta0, int(x.sum()), len(x)) for x in (all_a, all_b))
    return 1000 * (a[0] / (a[0] + a[1]) - b[0] / (b[0] + b[1]))


@cases_prevented.alternative
def from_the_first_look(arm_a: Pair, arm_b: Pair, trial: pd.DataFrame, first_look: int) -> float:
    rest = trial[first_look:].groupby("arm")["pancreatitis"].agg(["sum", "size"]).to_numpy()
    a, b = update(*arm_a, *rest[0]), update(*arm_b, *rest[1])
    return float(1000 * (stats.beta.mean(*a) - stats.beta.mean(*b)))


@cases_prevented.also_accept
def whole_cases(alpha0: float, beta0: float, all_a: Array, all_b: Array) -> int:
    a, b = (update(alpha0, beta0, int(x.sum()), len(x)) for x in (all_a, all_b))
    return round(1000 * float(stats.beta.mean(*a) - stats.beta.mean(*b)))


@cases_prevented.mistake("That is per patient. Give it per 1,000 patients.", credit=0.5)
def per_patient(alpha0: float, beta0: float, all_a: Array, all_b: Array) -> float:
    a, b = ((alpha0 + x.sum()) / (alpha0 + beta0 + len(x)) for x in (all_a, all_b))
    return float(a - b)


@cases_prevented.mistake("You used the observed shares, which leave out the prior.", credit=0.5)
def raw_shares(all_a: Array, all_b: Array) -> float:
    return float(1000 * (all_a.mean() - all_b.mean()))


@cases_prevented.mistake("That is the estimate from the first look. Use all the patients.")
def early_estimate(arm_a: Pair, arm_b: Pair) -> float:
    return float(1000 * (stats.beta.mean(*arm_a) - stats.beta.mean(*arm_b)))


@cases_prevented.mistake("You counted the early patients twice. Start from the prior.", credit=0.5)
def counted_twice(arm_a: Pair, arm_b: Pair, all_a: Array, all_b: Array) -> float:
    a = update(*arm_a, int(all_a.sum()), len(all_a))
    b = update(*arm_b, int(all_b.sum()), len(all_b))
    return float(1000 * (stats.beta.mean(*a) - stats.beta.mean(*b)))


activity.written(
    "recommendation",
    points=3,
    rubric="""
    1 point: recommends the drug, citing the final probability that it is better or its expected
    loss, and the size of the benefit with its uncertainty.
    1 point: the probability says how likely the choice is to be right; the expected loss also
    weighs how much a wrong choice would cost.
    1 point: names a limit and why it matters, such as the prior, one hospital's patients, stopping
    on a good run, or a loss that leaves out side effects and price.
    """,
)
