"""Beta posteriors for the two arms of a clinical trial, and when the evidence is enough to act."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from statgrade import Activity, Array, Curve, Distribution, Generator, Inputs, Interval, Plot, Probabilities, Probability, nearby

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
    return patients["pancreatitis"][patients["arm"] == arm].to_numpy()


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
    return stats.beta.sf(0.3, alpha0, beta0)


p_high_risk.mistake(SWAPPED, lambda alpha0, beta0: stats.beta.sf(0.3, beta0, alpha0), 0.25)


def small_grids(rng: Generator) -> Inputs:
    for size, n in ((3, 3), (3, 5), (4, 5), (4, 7), (5, 7), (5, 9), (8, 11), (12, 15)):
        risks = np.sort(rng.choice(np.arange(5, 90, 5), size, replace=False)) / 100
        weights = rng.choice(np.arange(1, 20), size, replace=False)
        prior = (1 + rng.multinomial(100 - size, weights / weights.sum())) / 100
        yield risks, prior, int(rng.integers(1, n)), n


def normalised(weights: Array) -> Array:
    return weights / weights.sum()


@activity.function(points=3, inputs=small_grids)
def grid_posterior(risks: Array, prior: Array, k: int, n: int) -> Probabilities:
    return normalised(prior * stats.binom.pmf(k, n, risks))


@grid_posterior.alternative
def patient_by_patient(risks: Array, prior: Array, k: int, n: int) -> Array:
    for patient in range(n):
        prior = normalised(prior * (risks if patient < k else 1 - risks))
    return prior


grid_posterior.alternative(lambda risks, prior, k, n: normalised(prior * risks**k * (1 - risks) ** (n - k)))
grid_posterior.mistake(
    "Your weights are not normalised to sum to 1.", lambda risks, prior, k, n: prior * risks**k * (1 - risks) ** (n - k), 0.5
)
grid_posterior.mistake("You left out the prior.", lambda risks, prior, k, n: normalised(stats.binom.pmf(k, n, risks)), 0.25)
grid_posterior.mistake(
    "You divided by the likelihoods' total. Is your sum 1?",
    lambda risks, prior, k, n: prior * stats.binom.pmf(k, n, risks) / np.sum(stats.binom.pmf(k, n, risks)),
    0.5,
)
grid_posterior.mistake("You ignore those who stayed well.", lambda risks, prior, k, n: normalised(prior * risks**k), 0.25)
grid_posterior.mistake(
    "`n` counts all, not only those who stayed well.",
    lambda risks, prior, k, n: normalised(prior * risks**k * (1 - risks) ** n),
    0.5,
)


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


update.alternative(lambda a, b, k, n: np.array([a, b]) + np.array([k, n - k]))
update.mistake("Your beta grows by all n patients. Did they all stay well?", lambda a, b, k, n: (a + k, b + n), 0.5)
update.mistake("The counts are swapped. Which parameter goes with cases?", lambda a, b, k, n: (a + n - k, b + k), 0.25)
update.mistake("Those are the data's counts alone. Where is the prior?", lambda a, b, k, n: (k, n - k), 0.25)
update.mistake("You start from the uniform prior, whatever prior is passed in.", lambda a, b, k, n: (1 + k, 1 + n - k), 0.25)
update.mistake("Those are the exponents, each 1 below its parameter.", lambda a, b, k, n: (a + k - 1, b + n - k - 1), 0.5)
update.mistake("Your beta never changes, but patients who stay well are evidence too.", lambda a, b, k, n: (a + k, b))


TOO_SOON = "That counts all the patients. At the first look, only the early ones are known."
WELL_FOR_N = "That is the update if `n` is only those who stayed well. It counts all of the arm's patients."
BOTH_ARMS = "`first_look` counts both arms together. How many patients are in this one?"


@activity.value(points=1)
def arm_a(alpha0: float, beta0: float, early_a: Array) -> Pair:
    return update(alpha0, beta0, early_a.sum(), len(early_a))


arm_a.mistake(TOO_SOON, lambda alpha0, beta0, all_a: update(alpha0, beta0, all_a.sum(), len(all_a)), 0.5)
arm_a.mistake(WELL_FOR_N, lambda alpha0, beta0, early_a: update(alpha0, beta0, sum(early_a), sum(early_a == 0)), 0.5)
arm_a.mistake(BOTH_ARMS, lambda alpha0, beta0, early_a, first_look: update(alpha0, beta0, early_a.sum(), first_look), 0.5)


@activity.value(points=1)
def arm_b(alpha0: float, beta0: float, early_b: Array) -> Pair:
    return update(alpha0, beta0, early_b.sum(), len(early_b))


arm_b.mistake(TOO_SOON, lambda alpha0, beta0, all_b: update(alpha0, beta0, all_b.sum(), len(all_b)), 0.5)
arm_b.mistake(WELL_FOR_N, lambda alpha0, beta0, early_b: update(alpha0, beta0, sum(early_b), sum(early_b == 0)), 0.5)
arm_b.mistake(BOTH_ARMS, lambda alpha0, beta0, early_b, first_look: update(alpha0, beta0, early_b.sum(), first_look), 0.5)


@activity.value(points=1)
def posterior_a(arm_a: Pair) -> Distribution:
    return stats.beta(*arm_a)


posterior_a.mistake(SWAPPED, lambda arm_a: stats.beta(*arm_a[::-1]))


@activity.value(points=1)
def posterior_b(arm_b: Pair) -> Distribution:
    return stats.beta(*arm_b)


posterior_b.mistake(SWAPPED, lambda arm_b: stats.beta(*arm_b[::-1]))
posterior_b.mistake("That is arm A's posterior again.", lambda arm_a: stats.beta(*arm_a))


@activity.plot(points=2)
def posterior_plot(posterior_a: Distribution, posterior_b: Distribution) -> Plot:
    return Plot(Curve(posterior_a.pdf, over=(0, 0.6)), Curve(posterior_b.pdf, over=(0, 0.6)), names=["A, placebo", "B, drug"])


posterior_plot.mistake(
    "Those are cumulative probabilities. Plot the densities.",
    lambda posterior_a, posterior_b: Plot(Curve(posterior_a.cdf, over=(0, 0.6)), Curve(posterior_b.cdf, over=(0, 0.6))),
    0.25,
)


# Part 2: what a posterior says


def betas_and_levels(rng: Generator) -> Inputs:
    for level in (0.9, 0.95, 0.8, 0.5, 0.99, 0.9, 0.95, 0.8):
        yield int(rng.integers(2, 9)), int(rng.integers(10, 40)), level


@activity.function(points=3, inputs=betas_and_levels)
def credible_interval(alpha: float, beta: float, level: float) -> Interval:
    tail = (1 - level) / 2
    return stats.beta.ppf(tail, alpha, beta), stats.beta.isf(tail, alpha, beta)


credible_interval.alternative(lambda a, b, level: stats.beta(a, b).interval(level))
credible_interval.alternative(lambda a, b, level: stats.beta.ppf([0.5 - level / 2, 0.5 + level / 2], a, b))
credible_interval.mistake(
    "You leave all of 1 - level in each tail.", lambda a, b, level: stats.beta.ppf([1 - level, level], a, b), 0.5
)
credible_interval.mistake("You give 90% whatever `level` is.", lambda a, b, level: stats.beta.ppf([0.05, 0.95], a, b), 0.5)
credible_interval.mistake("You give 95% whatever `level` is.", lambda a, b, level: stats.beta.ppf([0.025, 0.975], a, b), 0.5)
credible_interval.mistake(
    "That is a normal approximation, but a beta is skewed.",
    lambda a, b, level: stats.norm.interval(level, stats.beta.mean(a, b), stats.beta.std(a, b)),
    0.25,
)
credible_interval.mistake(
    "You need the inverse of `cdf`, the quantile.", lambda a, b, level: stats.beta.cdf([(1 - level) / 2, (1 + level) / 2], a, b)
)
credible_interval.mistake(SWAPPED, lambda a, b, level: stats.beta.interval(level, b, a), 0.25)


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
    return (outcomes.sum() + 1) / (len(outcomes) + 2)


@p_next_case.alternative
def mean_after_update(outcomes: Array) -> float:
    alpha, beta = update(1, 1, int(sum(outcomes)), len(outcomes))
    return alpha / (alpha + beta)


p_next_case.alternative(lambda x: np.mean([*x, 0, 1]))
p_next_case.mistake("That is the observed share, the posterior's peak. Give its mean.", lambda x: np.mean(x))
p_next_case.mistake("The uniform prior adds to both parameters, not only alpha.", lambda x: (sum(x) + 1) / (len(x) + 1), 0.5)
p_next_case.mistake("You used the trial's prior. This question uses the uniform.", lambda x: (sum(x) + 2) / (len(x) + 10), 0.5)
p_next_case.mistake("Your denominator counts the cases twice.", lambda x: (sum(x) + 1) / (sum(x) + len(x) + 2), 0.5)


# Part 3: from belief to decision


def close_races(rng: Generator) -> Inputs:
    # B leads in one and trails in the other. The posteriors overlap and differ in width, so a
    # slip in either arm, or in how the draws are paired, moves the result.
    for a, b, draws in (((3, 3.5), (7.5, 19), 50), ((4.5, 18), (2, 3.5), 40)):
        jittered = (np.array([a, b]) * rng.uniform(0.9, 1.1, (2, 2))).round(1).tolist()
        yield *map(tuple, jittered), draws


def gaps(a: Pair, b: Pair, draws: int, rng: Generator) -> Array:
    """Draws of the first arm's risk minus the second's."""
    return rng.beta(*a, draws) - rng.beta(*b, draws)


@activity.simulation(points=4, inputs=close_races, calls=50)
def p_b_beats_a(a: Pair, b: Pair, draws: int, rng: Generator) -> Probability:
    return (rng.beta(*b, draws) < rng.beta(*a, draws)).mean()


@p_b_beats_a.alternative
def sign_of_the_gap(a: Pair, b: Pair, draws: int, rng: Generator) -> float:
    risk_a, risk_b = (stats.beta.rvs(*arm, size=draws, random_state=rng) for arm in (a, b))
    return 1 - np.mean(risk_b - risk_a >= 0)


p_b_beats_a.alternative(lambda a, b, n, rng: sum(rng.beta(*a) > rng.beta(*b) for _ in range(n)) / n)
p_b_beats_a.mistake("That is A's chance. A lower risk is better.", lambda a, b, n, rng: np.mean(gaps(b, a, n, rng) > 0), 0.5)
p_b_beats_a.mistake("That is the number of wins, not their share.", lambda a, b, n, rng: np.sum(gaps(a, b, n, rng) > 0), 0.5)
p_b_beats_a.mistake("That is a percentage, not a share.", lambda a, b, n, rng: 100 * np.mean(gaps(a, b, n, rng) > 0), 0.5)
p_b_beats_a.mistake(
    "Comparing means ignores how uncertain each risk is.", lambda a, b, n, rng: float(b[0] / sum(b) < a[0] / sum(a))
)
p_b_beats_a.mistake("You compare a single pair, not `draws`.", lambda a, b, n, rng: np.mean(gaps(a, b, 1, rng) > 0), 0.25)
p_b_beats_a.mistake("You held A's risk at its mean.", lambda a, b, n, rng: np.mean(rng.beta(*b, n) < a[0] / sum(a)), 0.25)
p_b_beats_a.mistake("That is the average gap, not how often B's risk is lower.", lambda a, b, n, rng: gaps(a, b, n, rng).mean())


@activity.simulation(points=4, inputs=close_races, calls=50)
def expected_loss(chosen: Pair, other: Pair, draws: int, rng: Generator) -> float:
    return np.mean(np.maximum(rng.beta(*chosen, draws) - rng.beta(*other, draws), 0))


@expected_loss.alternative
def against_the_best(chosen: Pair, other: Pair, draws: int, rng: Generator) -> float:
    mine, theirs = (stats.beta.rvs(*arm, size=draws, random_state=rng) for arm in (chosen, other))
    return np.mean(mine) - np.mean(np.minimum(mine, theirs))


@expected_loss.mistake("You average only the draws with a loss. The zeros count too.", credit=0.5)
def drops_the_zeros(chosen: Pair, other: Pair, draws: int, rng: Generator) -> float:
    losses = gaps(chosen, other, draws, rng).clip(0)
    return losses.sum() / max(np.count_nonzero(losses), 1)


expected_loss.alternative(lambda a, b, n, rng: sum(max(rng.beta(*a) - rng.beta(*b), 0) for _ in range(n)) / n)
expected_loss.mistake("That is the other arm's loss.", lambda a, b, n, rng: gaps(b, a, n, rng).clip(0).mean(), 0.5)
expected_loss.mistake("Gains cancel your losses, but no loss is negative.", lambda a, b, n, rng: gaps(a, b, n, rng).mean(), 0.25)
expected_loss.mistake(
    "You cut off the average at 0, not each draw.", lambda a, b, n, rng: max(gaps(a, b, n, rng).mean(), 0), 0.25
)
expected_loss.mistake(
    "You count a loss even when the choice was right.", lambda a, b, n, rng: abs(gaps(a, b, n, rng)).mean(), 0.25
)
expected_loss.mistake(
    "That is how often the choice is wrong, not its cost.", lambda a, b, n, rng: np.mean(gaps(a, b, n, rng) > 0)
)
expected_loss.mistake("That is the total loss, not the average.", lambda a, b, n, rng: gaps(a, b, n, rng).clip(0).sum(), 0.5)
expected_loss.mistake("That is the largest gap, not the average loss.", lambda a, b, n, rng: gaps(a, b, n, rng).max(), 0.25)


@activity.choice(
    points=1,
    options={
        "a": "Compare the expected loss of choosing A, per 1,000 patients, with the limit.",
        "b": "Leading is not enough. Compare B's expected loss, per 1,000, with the limit.",
        "c": "Is either expected loss, per 1,000 patients, below the limit?",
    },
)
def early_decision(arm_a: Pair, arm_b: Pair, loss_limit: float) -> str:
    # The two losses that the notebook prints, so that the choice follows from the student's own.
    rng = np.random.default_rng(0)
    choices = {"a": (arm_a, arm_b), "b": (arm_b, arm_a)}
    losses = {option: expected_loss(*arms, 20_000, rng) for option, arms in choices.items()}
    best = min(losses, key=lambda option: losses[option])
    return best if 1000 * losses[best] < loss_limit else "c"


# Part 4: the rest of the patients


def mean_gap(a: Pair, b: Pair) -> float:
    return a[0] / (a[0] + a[1]) - b[0] / (b[0] + b[1])


def final_gap(alpha0: float, beta0: float, all_a: Array, all_b: Array) -> float:
    return mean_gap(*(update(alpha0, beta0, x.sum(), len(x)) for x in (all_a, all_b)))


@activity.value(points=2)
def cases_prevented(alpha0: float, beta0: float, all_a: Array, all_b: Array) -> float:
    return 1000 * final_gap(alpha0, beta0, all_a, all_b)


@cases_prevented.alternative
def from_the_first_look(arm_a: Pair, arm_b: Pair, trial: pd.DataFrame, first_look: int) -> float:
    rest = trial[first_look:].groupby("arm")["pancreatitis"].agg(["sum", "size"]).to_numpy()
    a, b = update(*arm_a, *rest[0]), update(*arm_b, *rest[1])
    return 1000 * mean_gap(a, b)


@cases_prevented.mistake("You counted the early patients twice. Start from the prior.", credit=0.5)
def counted_twice(arm_a: Pair, arm_b: Pair, all_a: Array, all_b: Array) -> float:
    return 1000 * mean_gap(update(*arm_a, all_a.sum(), len(all_a)), update(*arm_b, all_b.sum(), len(all_b)))


cases_prevented.also_accept(lambda alpha0, beta0, all_a, all_b: round(1000 * final_gap(alpha0, beta0, all_a, all_b)))
cases_prevented.mistake(
    "That is per patient, not per 1,000.", lambda alpha0, beta0, all_a, all_b: final_gap(alpha0, beta0, all_a, all_b), 0.5
)
cases_prevented.mistake(
    "You used the observed shares, which leave out the prior.", lambda all_a, all_b: 1000 * (all_a.mean() - all_b.mean()), 0.5
)
cases_prevented.mistake(
    "That is the first look's estimate. Use all the patients.", lambda arm_a, arm_b: 1000 * mean_gap(arm_a, arm_b)
)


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
