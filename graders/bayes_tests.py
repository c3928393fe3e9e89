"""What a test result means: Bayes' rule for a clinic, a network, an inbox and a coin."""

from pathlib import Path

import numpy as np
import pandas as pd
from statgrade import (
    Activity,
    Array,
    Curve,
    Generator,
    Inputs,
    Plot,
    Positive,
    Probabilities,
    Probability,
    nearby,
    some_rows,
)

activity = Activity(
    "What a test result means",
    sections={
        "A1": {
            "prevalence": 0.05,
            "sensitivity": 0.90,
            "specificity": 0.95,
            "symptom_prior": 0.6,
            "attack_rate": 0.02,
            "detection_rate": 0.95,
            "false_alarm_rate": 0.05,
            "clue": "dollar",
            "inbox_spam_rate": 0.08,
        },
        "B1": {
            "prevalence": 0.02,
            "sensitivity": 0.85,
            "specificity": 0.97,
            "symptom_prior": 0.7,
            "attack_rate": 0.01,
            "detection_rate": 0.92,
            "false_alarm_rate": 0.04,
            "clue": "exclamation",
            "inbox_spam_rate": 0.12,
        },
    },
)

FALSE_ALARMS = "Specificity is how often a healthy person tests negative. How often positive?"
SWAPPED = "Sensitivity and specificity are swapped. Which describes people with the condition?"
NO_PRIOR = "The prior has dropped out, as if both possibilities were equally likely beforehand."
JOINT = "That is the joint probability, only the top of Bayes' rule. What is it divided by?"
REVERSED = "That is P(evidence given hypothesis). The question reverses that conditional."
UNWEIGHTED = "In the denominator, each way of getting the evidence needs its prior as a weight."
BRACKETS = "Check your brackets: the whole sum belongs in the denominator."


@activity.given
def emails(data: Path, rng: Generator) -> pd.DataFrame:
    counts = pd.read_csv(data / "spam_clues.csv")
    rows = rng.permutation(np.repeat(counts.index, counts["messages"]))
    return counts.drop(columns="messages").iloc[rows].astype(bool).reset_index(drop=True)


def between(rng: Generator, low: float, high: float) -> float:
    return round(rng.uniform(low, high), 2)


def screenings(rng: Generator) -> Inputs:
    # The two rates never coincide, and either may be the larger.
    for low in (0.05, 0.12, 0.25, 0.35, 0.6):
        rates = between(rng, 0.62, 0.78), between(rng, 0.81, 0.94)
        yield between(rng, low, low + 0.1), *rates
        yield between(rng, low, low + 0.1), *rates[::-1]


# Prevalence and specificity only fall, so that false positives still outnumber true ones. Rates
# that the notebook shows as whole percentages keep two decimals.
activity.vary(
    prevalence=lambda rate, rng: nearby(0.2 * rate, decimals=3)(0.8 * rate, rng),
    sensitivity=nearby(0.03, decimals=2),
    specificity=lambda rate, rng: nearby(0.006, decimals=3)(rate - 0.006, rng),
    symptom_prior=nearby(0.08, decimals=2),
    attack_rate=lambda rate, rng: nearby(0.012, decimals=2)(rate + 0.01, rng),
    detection_rate=nearby(0.03, decimals=2),
    false_alarm_rate=lambda rate, rng: nearby(0.022, decimals=2)(rate + 0.02, rng),
    inbox_spam_rate=nearby(0.03, decimals=2),
    emails=some_rows(0.5),
)


# Part 1: a positive result


@activity.value(points=0.5)
def true_positives(prevalence: float, sensitivity: float) -> Positive:
    return 1000 * prevalence * sensitivity


@true_positives.mistake("That is everyone who has the condition. The test misses some of them.")
def everyone_ill(prevalence: float) -> float:
    return 1000 * prevalence


@true_positives.mistake("Sensitivity applies only to those with the condition, not to all 1,000.")
def all_are_ill(sensitivity: float) -> float:
    return 1000 * sensitivity


@true_positives.mistake("That is a share. Give a number of people out of 1,000.", credit=0.5)
def share_of_true(prevalence: float, sensitivity: float) -> float:
    return prevalence * sensitivity


@activity.value(points=0.5)
def false_positives(prevalence: float, specificity: float) -> Positive:
    return 1000 * (1 - prevalence) * (1 - specificity)


@false_positives.mistake(FALSE_ALARMS)
def true_negatives(prevalence: float, specificity: float) -> float:
    return 1000 * (1 - prevalence) * specificity


@false_positives.mistake("Only healthy people can be false positives, and not all 1,000 are.")
def all_are_healthy(specificity: float) -> float:
    return 1000 * (1 - specificity)


@false_positives.mistake("Those are the false negatives: people whose condition the test misses.")
def false_negatives(prevalence: float, sensitivity: float) -> float:
    return 1000 * prevalence * (1 - sensitivity)


@false_positives.mistake("That is a share. Give a number of people out of 1,000.", credit=0.5)
def share_of_false(prevalence: float, specificity: float) -> float:
    return (1 - prevalence) * (1 - specificity)


@activity.function(points=3, inputs=screenings)
def posterior_positive(prior: float, sensitivity: float, specificity: float) -> Probability:
    ill, healthy = prior * sensitivity, (1 - prior) * (1 - specificity)
    return ill / (ill + healthy)


@posterior_positive.alternative
def by_odds(prior: float, sens: float, spec: float) -> float:
    odds = prior / (1 - prior) * sens / (1 - spec)
    return odds / (1 + odds)


@posterior_positive.alternative
def by_bayes_table(prior: float, sens: float, spec: float) -> float:
    joint = np.array([prior, 1 - prior]) * [sens, 1 - spec]
    return float(joint[0] / joint.sum())


@posterior_positive.mistake(FALSE_ALARMS, credit=0.25)
def specificity_as_false_alarms(prior: float, sens: float, spec: float) -> float:
    return prior * sens / (prior * sens + (1 - prior) * spec)


@posterior_positive.mistake(SWAPPED, credit=0.25)
def rates_swapped(prior: float, sens: float, spec: float) -> float:
    return prior * spec / (prior * spec + (1 - prior) * (1 - sens))


@posterior_positive.mistake(
    "False positives come from healthy people. Does sensitivity describe them, or specificity?",
    credit=0.25,
)
def sensitivity_for_both(prior: float, sens: float, spec: float) -> float:
    return prior * sens / (prior * sens + (1 - prior) * (1 - sens))


@posterior_positive.mistake(UNWEIGHTED, credit=0.25)
def false_alarms_unweighted(prior: float, sens: float, spec: float) -> float:
    return prior * sens / (prior * sens + 1 - spec)


@posterior_positive.mistake(BRACKETS, credit=0.25)
def no_brackets(prior: float, sens: float, spec: float) -> float:
    return prior * sens / prior * sens + (1 - prior) * (1 - spec)


@posterior_positive.mistake(NO_PRIOR)
def base_rate_neglected(prior: float, sens: float, spec: float) -> float:
    return sens / (sens + 1 - spec)


@posterior_positive.mistake(JOINT)
def joint_positive(prior: float, sens: float, spec: float) -> float:
    return prior * sens


@posterior_positive.mistake("That is the chance of a positive result: only the denominator.")
def chance_of_positive(prior: float, sens: float, spec: float) -> float:
    return prior * sens + (1 - prior) * (1 - spec)


@posterior_positive.mistake(REVERSED)
def sensitivity_itself(prior: float, sens: float, spec: float) -> float:
    return sens


@activity.value(points=1)
def ppv(prevalence: float, sensitivity: float, specificity: float) -> Probability:
    return posterior_positive(prevalence, sensitivity, specificity)


@ppv.alternative
def from_the_counts(true_positives: float, false_positives: float) -> float:
    return true_positives / (true_positives + false_positives)


def crowds(rng: Generator) -> Inputs:
    # Over 37% test positive, so a call finds no positive with probability below 1e-16.
    # In the first crowd the spread comes mostly from how many are ill, which exposes a fixed count.
    yield between(rng, 0.06, 0.09), between(rng, 0.94, 0.98), between(rng, 0.55, 0.62), 100
    yield int(rng.integers(11, 15)) / 20, between(rng, 0.6, 0.7), between(rng, 0.82, 0.9), 80


@activity.simulation(points=4, inputs=crowds)
def simulate_ppv(prior: float, sensitivity: float, specificity: float, n: int, rng: Generator) -> Probability:
    ill = rng.random(n) < prior
    positive = rng.random(n) < np.where(ill, sensitivity, 1 - specificity)
    return float(ill[positive].mean())


@simulate_ppv.alternative
def person_by_person(prior: float, sens: float, spec: float, n: int, rng: Generator) -> float:
    true, false = 0, 0
    for _ in range(n):
        if rng.random() < prior:
            true += rng.random() < sens
        else:
            false += rng.random() > spec
    return true / (true + false)


@simulate_ppv.alternative
def by_binomials(prior: float, sens: float, spec: float, n: int, rng: Generator) -> float:
    ill = rng.binomial(n, prior)
    true = rng.binomial(ill, sens)
    return true / (true + rng.binomial(n - ill, 1 - spec))


@simulate_ppv.mistake("You divided by all n people. Whom is the share taken among?", credit=0.25)
def among_everyone(prior: float, sens: float, spec: float, n: int, rng: Generator) -> float:
    return float(np.mean((rng.random(n) < prior) & (rng.random(n) < sens)))


@simulate_ppv.mistake("That is the share of the ill who test positive: the conditional is reversed.", credit=0.25)
def among_the_ill(prior: float, sens: float, spec: float, n: int, rng: Generator) -> float:
    ill = max(rng.binomial(n, prior), 1)
    return rng.binomial(ill, sens) / ill


@simulate_ppv.mistake("That is the share who test positive. How many of those have the condition?")
def share_positive(prior: float, sens: float, spec: float, n: int, rng: Generator) -> float:
    return float(np.mean(rng.random(n) < np.where(rng.random(n) < prior, sens, 1 - spec)))


@simulate_ppv.mistake(FALSE_ALARMS, credit=0.25)
def flags_the_healthy(prior: float, sens: float, spec: float, n: int, rng: Generator) -> float:
    ill = rng.random(n) < prior
    return float(ill[rng.random(n) < np.where(ill, sens, spec)].mean())


@simulate_ppv.mistake(SWAPPED, credit=0.25)
def draws_swapped(prior: float, sens: float, spec: float, n: int, rng: Generator) -> float:
    ill = rng.random(n) < prior
    positive = rng.random(n) < np.where(ill, spec, 1 - sens)
    return float(np.sum(ill & positive) / max(positive.sum(), 1))


@simulate_ppv.mistake(
    "One random number seems to decide both the condition and the result. Each needs its own draw.",
    credit=0.25,
)
def one_draw_for_both(prior: float, sens: float, spec: float, n: int, rng: Generator) -> float:
    u = rng.random(n)
    return float(np.mean((u < prior)[u < np.where(u < prior, sens, 1 - spec)]))


@simulate_ppv.mistake(
    "The number who have the condition is fixed in your crowd. It should be left to chance too.",
    credit=0.5,
)
def fixed_number_ill(prior: float, sens: float, spec: float, n: int, rng: Generator) -> float:
    ill = round(n * prior)
    true = rng.binomial(ill, sens)
    return true / (true + rng.binomial(n - ill, 1 - spec))


# Part 2: the prior matters


@activity.plot(points=2)
def prior_plot(sensitivity: float, specificity: float) -> Plot:
    def posteriors(priors: Array) -> list[float]:
        return [posterior_positive(p, sensitivity, specificity) for p in priors]

    return Plot(Curve(posteriors, over=(0.01, 0.99)))


@prior_plot.mistake("Prior and posterior are on swapped axes.", credit=0.5)
def axes_swapped(sensitivity: float, specificity: float) -> Plot:
    ratio = sensitivity / (1 - specificity)
    return Plot(Curve(lambda p: p / (p + (1 - p) * ratio), over=(0.2, 0.95)))


@activity.function(points=3, inputs=screenings)
def posterior_negative(prior: float, sensitivity: float, specificity: float) -> Probability:
    ill, healthy = prior * (1 - sensitivity), (1 - prior) * specificity
    return ill / (ill + healthy)


@posterior_negative.alternative
def as_the_opposite_test(prior: float, sens: float, spec: float) -> float:
    return posterior_positive(prior, 1 - sens, 1 - spec)


@posterior_negative.alternative
def by_negative_odds(prior: float, sens: float, spec: float) -> float:
    return 1 / (1 + (1 - prior) / prior * spec / (1 - sens))


@posterior_negative.mistake(
    "That is the chance of being healthy after a negative, the opposite of what is asked.",
    credit=0.5,
)
def negative_predictive_value(prior: float, sens: float, spec: float) -> float:
    return (1 - prior) * spec / ((1 - prior) * spec + prior * (1 - sens))


@posterior_negative.mistake("One minus the posterior after a positive is still about people who tested positive.")
def one_minus_positive(prior: float, sens: float, spec: float) -> float:
    return 1 - prior * sens / (prior * sens + (1 - prior) * (1 - spec))


@posterior_negative.mistake("How often does a healthy person test negative? Check how you use the specificity.", credit=0.25)
def keeps_false_alarms(prior: float, sens: float, spec: float) -> float:
    return prior * (1 - sens) / (prior * (1 - sens) + (1 - prior) * (1 - spec))


@posterior_negative.mistake("How often does an ill person test negative? Check how you use the sensitivity.", credit=0.25)
def keeps_sensitivity(prior: float, sens: float, spec: float) -> float:
    return prior * sens / (prior * sens + (1 - prior) * spec)


@posterior_negative.mistake("Your denominator is the chance of a positive result. What was seen?", credit=0.25)
def over_the_positives(prior: float, sens: float, spec: float) -> float:
    return prior * (1 - sens) / (prior * sens + (1 - prior) * (1 - spec))


@posterior_negative.mistake(SWAPPED, credit=0.25)
def negative_swapped(prior: float, sens: float, spec: float) -> float:
    return prior * (1 - spec) / (prior * (1 - spec) + (1 - prior) * sens)


@posterior_negative.mistake(JOINT)
def joint_negative(prior: float, sens: float, spec: float) -> float:
    return prior * (1 - sens)


@posterior_negative.mistake(REVERSED)
def miss_rate(prior: float, sens: float, spec: float) -> float:
    return 1 - sens


@activity.value(points=1)
def p_missed(symptom_prior: float, sensitivity: float, specificity: float) -> Probability:
    return posterior_negative(symptom_prior, sensitivity, specificity)


@p_missed.mistake("You started from the prevalence, but her symptoms have raised the prior.")
def ignores_symptoms(prevalence: float, sensitivity: float, specificity: float) -> float:
    return posterior_negative(prevalence, sensitivity, specificity)


@p_missed.mistake("That is the posterior after a positive result. Hers was negative.")
def as_if_positive(symptom_prior: float, sensitivity: float, specificity: float) -> float:
    return posterior_positive(symptom_prior, sensitivity, specificity)


def histories(rng: Generator) -> Inputs:
    counts = [(1, 0), (0, 1), (2, 0), (0, 2), (1, 1), (2, 1), (1, 2), (3, 1), (2, 2), (2, 3)]
    for test, (positives, negatives) in zip(screenings(rng), counts, strict=True):
        yield *test, rng.permutation([True] * positives + [False] * negatives).tolist()


@activity.function(points=3, inputs=histories)
def posterior_after(prior: float, sensitivity: float, specificity: float, results: list[bool]) -> Probability:
    for positive in results:
        update = posterior_positive if positive else posterior_negative
        prior = update(prior, sensitivity, specificity)
    return prior


@posterior_after.alternative
def all_at_once(prior: float, sens: float, spec: float, results: list[bool]) -> float:
    ill = prior * np.prod(np.where(results, sens, 1 - sens))
    return float(ill / (ill + (1 - prior) * np.prod(np.where(results, 1 - spec, spec))))


@posterior_after.alternative
def by_counting(prior: float, sens: float, spec: float, results: list[bool]) -> float:
    k, n = sum(results), len(results)
    ill = prior * sens**k * (1 - sens) ** (n - k)
    return ill / (ill + (1 - prior) * (1 - spec) ** k * spec ** (n - k))


@posterior_after.mistake("Only the last result counts. Does each update start from the one before?", credit=0.25)
def last_result_only(prior: float, sens: float, spec: float, results: list[bool]) -> float:
    return (posterior_positive if results[-1] else posterior_negative)(prior, sens, spec)


@posterior_after.mistake("Only the first result counts. Is `return` inside your loop?", credit=0.25)
def first_result_only(prior: float, sens: float, spec: float, results: list[bool]) -> float:
    return (posterior_positive if results[0] else posterior_negative)(prior, sens, spec)


@posterior_after.mistake("Negative results are skipped, but they are evidence too.", credit=0.25)
def skips_negatives(prior: float, sens: float, spec: float, results: list[bool]) -> float:
    for _ in range(sum(results)):
        prior = posterior_positive(prior, sens, spec)
    return prior


@posterior_after.mistake("Every result is treated as a positive, even one that is False.")
def all_positive(prior: float, sens: float, spec: float, results: list[bool]) -> float:
    for _ in results:
        prior = posterior_positive(prior, sens, spec)
    return prior


@posterior_after.mistake("Positives are treated as negatives and the reverse.", credit=0.25)
def results_flipped(prior: float, sens: float, spec: float, results: list[bool]) -> float:
    for positive in results:
        prior = (posterior_negative if positive else posterior_positive)(prior, sens, spec)
    return prior


@posterior_after.mistake("You multiplied separate posteriors, which counts the prior again for every result.")
def product_of_posteriors(prior: float, sens: float, spec: float, results: list[bool]) -> float:
    up, down = posterior_positive(prior, sens, spec), posterior_negative(prior, sens, spec)
    return float(np.prod(np.where(results, up, down)))


# Part 3: alarms and spam


@activity.value(points=1)
def p_attack(attack_rate: float, detection_rate: float, false_alarm_rate: float) -> Probability:
    return posterior_positive(attack_rate, detection_rate, 1 - false_alarm_rate)


@p_attack.mistake("The false alarm rate is not the specificity. How are they related?", credit=0.25)
def alarm_rate_as_specificity(attack_rate: float, detection_rate: float, false_alarm_rate: float) -> float:
    return posterior_positive(attack_rate, detection_rate, false_alarm_rate)


def records(rng: Generator) -> Inputs:
    # Four different counts, so that no wrong pair of cells gives the right share.
    for most in (4, 4, 5, 6, 8, 10, 12, 15):
        counts = rng.choice(most, 4, replace=False) + 1
        cells = rng.permutation(np.repeat([0, 1, 2, 3], counts))
        yield cells % 2 == 1, cells >= 2


@activity.function(points=2, inputs=records)
def measure_test(positive: Array, condition: Array) -> Probabilities:
    return np.array([positive[condition].mean(), 1 - positive[~condition].mean()])


@measure_test.alternative
def by_agreement(positive: Array, condition: Array) -> tuple[float, float]:
    right = pd.Series(positive == condition)
    return right[condition].mean(), right[~condition].mean()


@measure_test.alternative
def by_cells(positive: Array, condition: Array) -> tuple[float, float]:
    tn, fp, fn, tp = np.bincount(2 * condition + positive, minlength=4)
    return tp / (tp + fn), tn / (tn + fp)


@measure_test.mistake("The second number is the false positive rate, not the specificity.", credit=0.5)
def false_positive_rate(positive: Array, condition: Array) -> tuple[float, float]:
    return positive[condition].mean(), positive[~condition].mean()


@measure_test.mistake("The conditionals are reversed. Group the cases by the truth, not by the test's result.")
def predictive_values(positive: Array, condition: Array) -> tuple[float, float]:
    return condition[positive].mean(), 1 - condition[~positive].mean()


@measure_test.mistake("You divided by all the cases. Which group is each share taken among?")
def joint_shares(positive: Array, condition: Array) -> tuple[float, float]:
    return (positive & condition).mean(), (~positive & ~condition).mean()


@measure_test.mistake("Those are counts. Each should be a share of its group.")
def bare_counts(positive: Array, condition: Array) -> tuple[float, float]:
    return (positive & condition).sum(), (~positive & ~condition).sum()


@activity.value(points=1)
def precision(emails: pd.DataFrame, clue: str) -> Probability:
    return float(emails["spam"][emails[clue]].mean())


@precision.alternative
def by_bayes_rule(emails: pd.DataFrame, clue: str) -> float:
    sens, spec = measure_test(emails[clue].to_numpy(), emails["spam"].to_numpy())
    return posterior_positive(float(emails["spam"].mean()), sens, spec)


@precision.mistake("That is the share of spam that has the clue: the conditional is reversed.")
def recall(emails: pd.DataFrame, clue: str) -> float:
    return float(emails[clue][emails["spam"]].mean())


@precision.mistake("You divided by all the messages. Only those with the clue should count.")
def spam_and_clue(emails: pd.DataFrame, clue: str) -> float:
    return float((emails[clue] & emails["spam"]).mean())


@precision.mistake("That is the accuracy, over all messages. Only those with the clue count.")
def accuracy(emails: pd.DataFrame, clue: str) -> float:
    return float((emails[clue] == emails["spam"]).mean())


@activity.choice(
    points=1,
    options={
        "a": "Precision compares flagged spam with flagged real mail. Does their balance change?",
        "b": "Accuracy averages over spam and real mail. Do the two keep their weights?",
        "c": "",
        "d": "Spam is flagged more often than real mail. What happens when there is less of it?",
    },
)
def carries_over(emails: pd.DataFrame, clue: str) -> str:
    def summaries(mail: pd.DataFrame) -> Array:
        flag, spam = mail[clue], mail["spam"]
        rates = flag[spam].mean() + flag[~spam].mean()
        return np.array([spam[flag].mean(), (flag == spam).mean(), rates, flag.mean()])

    diluted = pd.concat([emails, emails[~emails["spam"]]], ignore_index=True)
    return "abcd"[int(np.argmin(abs(summaries(diluted) - summaries(emails))))]


@activity.value(points=1)
def inbox_precision(emails: pd.DataFrame, clue: str, inbox_spam_rate: float) -> Probability:
    sens, spec = measure_test(emails[clue].to_numpy(), emails["spam"].to_numpy())
    return posterior_positive(inbox_spam_rate, sens, spec)


@inbox_precision.mistake("That is the precision in the collection. Your inbox has another base rate.")
def same_precision(precision: float) -> float:
    return precision


@inbox_precision.mistake("Those rates belong to the medical test. Measure the clue's own.")
def clinic_rates(inbox_spam_rate: float, sensitivity: float, specificity: float) -> float:
    return posterior_positive(inbox_spam_rate, sensitivity, specificity)


def messages(rng: Generator) -> Inputs:
    for n in (2, 2, 3, 3, 3, 4, 4, 5):
        sens, spec = rng.uniform([[0.45], [0.7]], [[0.85], [0.92]], (2, n)).round(2)
        yield between(rng, 0.1, 0.4), sens, spec, rng.permutation(n) < rng.integers(1, n)


@activity.function(points=3, inputs=messages)
def naive_bayes(prior: float, sensitivities: Array, specificities: Array, present: Array) -> Probability:
    for sens, spec, seen in zip(sensitivities, specificities, present, strict=True):
        prior = (posterior_positive if seen else posterior_negative)(prior, sens, spec)
    return float(prior)


@naive_bayes.alternative
def clue_by_clue(prior: float, sens: Array, spec: Array, present: Array) -> float:
    for i in range(len(present)):
        prior = posterior_after(prior, sens[i], spec[i], [bool(present[i])])
    return prior


@naive_bayes.alternative
def by_log_odds(prior: float, sens: Array, spec: Array, present: Array) -> float:
    weights = np.log(np.where(present, sens / (1 - spec), (1 - sens) / spec))
    return float(1 / (1 + (1 - prior) / prior * np.exp(-weights.sum())))


@naive_bayes.mistake("Absent clues are skipped, but an absence is evidence too.", credit=0.5)
def skips_absent(prior: float, sens: Array, spec: Array, present: Array) -> float:
    for i in np.flatnonzero(present):
        prior = posterior_positive(prior, sens[i], spec[i])
    return prior


@naive_bayes.mistake("Every clue is treated as present, even one that is False.")
def all_present(prior: float, sens: Array, spec: Array, present: Array) -> float:
    for i in range(len(present)):
        prior = posterior_positive(prior, sens[i], spec[i])
    return prior


@naive_bayes.mistake("Only the last clue counts. Does each update start from the one before?", credit=0.25)
def last_clue_only(prior: float, sens: Array, spec: Array, present: Array) -> float:
    return (posterior_positive if present[-1] else posterior_negative)(prior, sens[-1], spec[-1])


@naive_bayes.mistake("Only the first clue counts. Is `return` inside your loop?", credit=0.25)
def first_clue_only(prior: float, sens: Array, spec: Array, present: Array) -> float:
    return (posterior_positive if present[0] else posterior_negative)(prior, sens[0], spec[0])


@naive_bayes.mistake(NO_PRIOR, credit=0.25)
def even_prior(prior: float, sens: Array, spec: Array, present: Array) -> float:
    return float(1 / (1 + np.prod(np.where(present, (1 - spec) / sens, spec / (1 - sens)))))


@naive_bayes.mistake(JOINT, credit=0.25)
def joint_spam(prior: float, sens: Array, spec: Array, present: Array) -> float:
    return float(prior * np.prod(np.where(present, sens, 1 - sens)))


# Part 4: probability as information


def tosses(rng: Generator) -> Inputs:
    for heads in (1, 1, 2, 3, 3, 4, 5, 7):
        yield between(rng, 0.55, 0.97), heads


@activity.function(points=2, inputs=tosses)
def p_fair_coin(prior_fair: float, heads: int) -> Probability:
    fair = prior_fair * 0.5**heads
    return fair / (fair + 1 - prior_fair)


@p_fair_coin.alternative
def as_one_test(prior_fair: float, heads: int) -> float:
    return posterior_positive(prior_fair, 0.5**heads, 0)


@p_fair_coin.alternative
def as_repeated_tests(prior_fair: float, heads: int) -> float:
    return posterior_after(prior_fair, 0.5, 0, [True] * heads)


@p_fair_coin.mistake("You update for one head only, however many there were.", credit=0.25)
def one_head(prior_fair: float, heads: int) -> float:
    return prior_fair * 0.5 / (prior_fair * 0.5 + 1 - prior_fair)


@p_fair_coin.mistake(
    "You multiplied one half by the number of heads. How do independent tosses combine?",
    credit=0.25,
)
def half_times_heads(prior_fair: float, heads: int) -> float:
    return prior_fair * 0.5 * heads / (prior_fair * 0.5 * heads + 1 - prior_fair)


@p_fair_coin.mistake(UNWEIGHTED, credit=0.25)
def trick_coin_unweighted(prior_fair: float, heads: int) -> float:
    return prior_fair * 0.5**heads / (prior_fair * 0.5**heads + 1)


@p_fair_coin.mistake(JOINT)
def joint_fair(prior_fair: float, heads: int) -> float:
    return prior_fair * 0.5**heads


@p_fair_coin.mistake(REVERSED)
def chance_of_heads(prior_fair: float, heads: int) -> float:
    return 0.5**heads


@p_fair_coin.mistake(NO_PRIOR)
def even_coins(prior_fair: float, heads: int) -> float:
    return 0.5**heads / (0.5**heads + 1)


@activity.choice(
    points=0.5,
    options={
        "a": "The coin is the same for both of you. Is the evidence?",
        "b": "",
        "c": "A patient also either has the condition or does not. Was the posterior meaningless?",
    },
)
def who_is_right() -> str:
    return "b"


@activity.choice(
    points=0.5,
    options={
        "a": "Could two people see the same tosses and disagree about what counts as a lot?",
        "b": "How long is soon? Two people could settle that bet differently.",
        "c": "Suspicious to whom? Two people could settle that bet differently.",
        "d": "",
    },
)
def clear_event() -> str:
    return "d"


activity.written(
    "advice",
    points=3,
    rubric="""
    1 point: gives the chance of the condition after a positive, and tells it apart from the
    sensitivity, which conditions the other way.
    1 point: explains it by the base rate, best in natural frequencies: the healthy are so many that
    their false positives rival or outnumber the true ones.
    1 point: says that a second positive would raise the probability a lot, provided that the two
    tests' errors are independent.
    """,
)
