"""What a test result means: Bayes' rule for a clinic, a network, an inbox and a coin."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from statgrade import Activity, Array, Curve, Generator, Inputs, Plot, Positive, Probabilities, Probability, nearby, some_rows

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


true_positives.mistake("That is everyone who has the condition. The test misses some.", lambda prevalence: 1000 * prevalence)
true_positives.mistake("Sensitivity applies only to those with the condition.", lambda sensitivity: 1000 * sensitivity)
true_positives.mistake("That is a share, not a number of people.", lambda prevalence, sensitivity: prevalence * sensitivity, 0.5)


@activity.value(points=0.5)
def false_positives(prevalence: float, specificity: float) -> Positive:
    return 1000 * (1 - prevalence) * (1 - specificity)


false_positives.mistake(FALSE_ALARMS, lambda prevalence, specificity: 1000 * (1 - prevalence) * specificity)
false_positives.mistake("Only healthy people can be false positives.", lambda specificity: 1000 * (1 - specificity))
false_positives.mistake("Those are the false negatives.", lambda prevalence, sensitivity: 1000 * prevalence * (1 - sensitivity))
false_positives.mistake(
    "That is a share, not a number of people.", lambda prevalence, specificity: (1 - prevalence) * (1 - specificity), 0.5
)


@activity.function(points=3, inputs=screenings)
def posterior_positive(prior: float, sensitivity: float, specificity: float) -> Probability:
    ill, healthy = prior * sensitivity, (1 - prior) * (1 - specificity)
    return ill / (ill + healthy)


def bayes(prior: float, if_true: float, if_false: float) -> float:
    """The posterior, from the chance of the evidence if the hypothesis is true and if it is false."""
    return prior * if_true / (prior * if_true + (1 - prior) * if_false)


posterior_positive.alternative(lambda p, sens, spec: 1 / (1 + (1 - p) / p * (1 - spec) / sens))
posterior_positive.alternative(lambda p, sens, spec: p * sens / np.dot([p, 1 - p], [sens, 1 - spec]))
posterior_positive.mistake(FALSE_ALARMS, lambda p, sens, spec: bayes(p, sens, spec), 0.25)
posterior_positive.mistake(SWAPPED, lambda p, sens, spec: bayes(p, spec, 1 - sens), 0.25)
posterior_positive.mistake(
    "False positives are healthy. Does sensitivity describe them?", lambda p, sens, spec: bayes(p, sens, 1 - sens), 0.25
)
posterior_positive.mistake(UNWEIGHTED, lambda p, sens, spec: p * sens / (p * sens + 1 - spec), 0.25)
posterior_positive.mistake(BRACKETS, lambda p, sens, spec: p * sens / p * sens + (1 - p) * (1 - spec), 0.25)
posterior_positive.mistake(NO_PRIOR, lambda p, sens, spec: sens / (sens + 1 - spec))
posterior_positive.mistake(JOINT, lambda p, sens, spec: p * sens)
posterior_positive.mistake("That is only the denominator.", lambda p, sens, spec: p * sens + (1 - p) * (1 - spec))
posterior_positive.mistake(REVERSED, lambda p, sens, spec: sens)


@activity.value(points=1)
def ppv(prevalence: float, sensitivity: float, specificity: float) -> Probability:
    return posterior_positive(prevalence, sensitivity, specificity)


ppv.alternative(lambda true_positives, false_positives: true_positives / (true_positives + false_positives))


def crowds(rng: Generator) -> Inputs:
    # Over 37% test positive, so a call finds no positive with probability below 1e-16.
    # In the first crowd the spread comes mostly from how many are ill, which exposes a fixed count.
    yield between(rng, 0.06, 0.09), between(rng, 0.94, 0.98), between(rng, 0.55, 0.62), 100
    yield int(rng.integers(11, 15)) / 20, between(rng, 0.6, 0.7), between(rng, 0.82, 0.9), 80


@activity.simulation(points=4, inputs=crowds)
def simulate_ppv(prior: float, sensitivity: float, specificity: float, n: int, rng: Generator) -> Probability:
    ill = rng.random(n) < prior
    positive = rng.random(n) < np.where(ill, sensitivity, 1 - specificity)
    return ill[positive].mean()


@simulate_ppv.alternative
def person_by_person(prior: float, sens: float, spec: float, n: int, rng: Generator) -> float:
    true, false = 0, 0
    for _ in range(n):
        if rng.random() < prior:
            true += rng.random() < sens
        else:
            false += rng.random() > spec
    return true / (true + false)


def among_positives(n_ill: int, n: int, if_ill: float, if_healthy: float, rng: Generator) -> float:
    true = rng.binomial(n_ill, if_ill)
    return true / max(true + rng.binomial(n - n_ill, if_healthy), 1)


simulate_ppv.alternative(lambda p, sens, spec, n, rng: among_positives(rng.binomial(n, p), n, sens, 1 - spec, rng))
simulate_ppv.mistake(
    "You divided by all n people. Among whom is the share?", lambda p, sens, spec, n, rng: rng.binomial(n, p * sens) / n, 0.25
)
simulate_ppv.mistake(
    "That is the share of the ill who test positive: the conditional is reversed.",
    lambda p, sens, spec, n, rng: np.mean(rng.random(max(rng.binomial(n, p), 1)) < sens),
    0.25,
)
simulate_ppv.mistake(
    "That is the share who test positive. How many of those have the condition?",
    lambda p, sens, spec, n, rng: rng.binomial(n, p * sens + (1 - p) * (1 - spec)) / n,
)
simulate_ppv.mistake(FALSE_ALARMS, lambda p, sens, spec, n, rng: among_positives(rng.binomial(n, p), n, sens, spec, rng), 0.25)
simulate_ppv.mistake(SWAPPED, lambda p, sens, spec, n, rng: among_positives(rng.binomial(n, p), n, spec, 1 - sens, rng), 0.25)


@simulate_ppv.mistake(
    "One random number seems to decide both the condition and the result. Each needs its own draw.", credit=0.25
)
def one_draw_for_both(p: float, sens: float, spec: float, n: int, rng: Generator) -> float:
    u = rng.random(n)
    return float(np.mean((u < p)[u < np.where(u < p, sens, 1 - spec)]))


simulate_ppv.mistake(
    "The number who have the condition is fixed in your crowd. It should be left to chance too.",
    lambda p, sens, spec, n, rng: among_positives(round(n * p), n, sens, 1 - spec, rng),
    0.5,
)


# Part 2: the prior matters


@activity.plot(points=2)
def prior_plot(sensitivity: float, specificity: float) -> Plot:
    return Plot(Curve(lambda priors: [posterior_positive(p, sensitivity, specificity) for p in priors], over=(0.01, 0.99)))


@prior_plot.mistake("Prior and posterior are on swapped axes.", credit=0.5)
def axes_swapped(sensitivity: float, specificity: float) -> Plot:
    ratio = sensitivity / (1 - specificity)
    return Plot(Curve(lambda p: p / (p + (1 - p) * ratio), over=(0.2, 0.95)))


@activity.function(points=3, inputs=screenings)
def posterior_negative(prior: float, sensitivity: float, specificity: float) -> Probability:
    ill, healthy = prior * (1 - sensitivity), (1 - prior) * specificity
    return ill / (ill + healthy)


posterior_negative.alternative(lambda p, sens, spec: posterior_positive(p, 1 - sens, 1 - spec))
posterior_negative.alternative(lambda p, sens, spec: 1 / (1 + (1 - p) / p * spec / (1 - sens)))
posterior_negative.mistake(
    "That is the opposite: the chance of being healthy.", lambda p, sens, spec: 1 - bayes(p, 1 - sens, spec), 0.5
)
posterior_negative.mistake(
    "One minus the posterior after a positive is still about people who tested positive.",
    lambda p, sens, spec: 1 - bayes(p, sens, 1 - spec),
)
posterior_negative.mistake(
    "How often do the healthy test negative? Check the specificity.", lambda p, sens, spec: bayes(p, 1 - sens, 1 - spec), 0.25
)
posterior_negative.mistake(
    "How often does an ill person test negative? Check the sensitivity.", lambda p, sens, spec: bayes(p, sens, spec), 0.25
)
posterior_negative.mistake(
    "Your denominator is the chance of a positive result. What was seen?",
    lambda p, sens, spec: p * (1 - sens) / (p * sens + (1 - p) * (1 - spec)),
    0.25,
)
posterior_negative.mistake(SWAPPED, lambda p, sens, spec: bayes(p, 1 - spec, sens), 0.25)
posterior_negative.mistake(JOINT, lambda p, sens, spec: p * (1 - sens))
posterior_negative.mistake(REVERSED, lambda p, sens, spec: 1 - sens)


@activity.value(points=1)
def p_missed(symptom_prior: float, sensitivity: float, specificity: float) -> Probability:
    return posterior_negative(symptom_prior, sensitivity, specificity)


p_missed.mistake(
    "You started from the prevalence, but her symptoms have raised the prior.",
    lambda prevalence, sensitivity, specificity: posterior_negative(prevalence, sensitivity, specificity),
)
p_missed.mistake(
    "That is the posterior after a positive result. Hers was negative.",
    lambda symptom_prior, sensitivity, specificity: posterior_positive(symptom_prior, sensitivity, specificity),
)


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


def after(prior: float, sens: float | Array, spec: float | Array, seen: list[bool] | Array) -> float:
    """Bayes' rule on all the results at once. The rates may differ from one result to the next."""
    return bayes(prior, np.where(seen, sens, 1 - sens).prod(), np.where(seen, 1 - spec, spec).prod())


posterior_after.alternative(lambda p, sens, spec, seen: after(p, sens, spec, seen))
posterior_after.alternative(lambda p, sens, spec, seen: bayes(p, *stats.binom.pmf(sum(seen), len(seen), [sens, 1 - spec])))
posterior_after.mistake(
    "Only the last result counts. Does each update start from the one before?",
    lambda p, sens, spec, seen: after(p, sens, spec, seen[-1:]),
    0.25,
)
posterior_after.mistake(
    "Negatives are skipped, but are evidence too.", lambda p, sens, spec, seen: after(p, sens, spec, [True] * sum(seen)), 0.25
)
posterior_after.mistake(
    "Every result is treated as a positive.", lambda p, sens, spec, seen: after(p, sens, spec, [True] * len(seen))
)
posterior_after.mistake(
    "Positives and negatives are swapped.", lambda p, sens, spec, seen: after(p, sens, spec, np.logical_not(seen)), 0.25
)
posterior_after.mistake(
    "You multiplied separate posteriors, which counts the prior again for every result.",
    lambda p, sens, spec, seen: np.prod([after(p, sens, spec, [result]) for result in seen]),
)


# Part 3: alarms and spam


@activity.value(points=1)
def p_attack(attack_rate: float, detection_rate: float, false_alarm_rate: float) -> Probability:
    return posterior_positive(attack_rate, detection_rate, 1 - false_alarm_rate)


p_attack.mistake(
    "The false alarm rate is not the specificity. How are they related?",
    lambda attack_rate, detection_rate, false_alarm_rate: posterior_positive(attack_rate, detection_rate, false_alarm_rate),
    0.25,
)


def records(rng: Generator) -> Inputs:
    # Four different counts, so that no wrong pair of cells gives the right share.
    for most in (4, 4, 5, 6, 8, 10, 12, 15):
        counts = rng.choice(most, 4, replace=False) + 1
        cells = rng.permutation(np.repeat([0, 1, 2, 3], counts))
        yield cells % 2 == 1, cells >= 2


@activity.function(points=2, inputs=records)
def measure_test(positive: Array, condition: Array) -> Probabilities:
    return np.array([positive[condition].mean(), 1 - positive[~condition].mean()])


measure_test.alternative(lambda flag, ill: (np.mean((flag == ill)[ill]), np.mean((flag == ill)[~ill])))


@measure_test.alternative
def by_cells(positive: Array, condition: Array) -> tuple[float, float]:
    tn, fp, fn, tp = np.bincount(2 * condition + positive, minlength=4)
    return tp / (tp + fn), tn / (tn + fp)


measure_test.mistake(
    "You give the false positive rate, not the specificity.", lambda flag, ill: (flag[ill].mean(), flag[~ill].mean()), 0.5
)
measure_test.mistake(
    "The conditionals are reversed. Group the cases by the truth, not by the test's result.",
    lambda flag, ill: (ill[flag].mean(), 1 - ill[~flag].mean()),
)
measure_test.mistake(
    "You divided by all the cases, not by each group.", lambda flag, ill: ((flag & ill).mean(), (~flag & ~ill).mean())
)
measure_test.mistake("Those are counts, not shares of a group.", lambda flag, ill: ((flag & ill).sum(), (~flag & ~ill).sum()))


@activity.value(points=1)
def precision(emails: pd.DataFrame, clue: str) -> Probability:
    return emails["spam"][emails[clue]].mean()


@precision.alternative
def by_bayes_rule(emails: pd.DataFrame, clue: str) -> float:
    sens, spec = measure_test(emails[clue].to_numpy(), emails["spam"].to_numpy())
    return posterior_positive(emails["spam"].mean(), sens, spec)


precision.mistake(
    "That is the share of spam that has the clue: the conditional is reversed.",
    lambda emails, clue: emails[clue][emails["spam"]].mean(),
)
precision.mistake("That is the accuracy, over all messages.", lambda emails, clue: (emails[clue] == emails["spam"]).mean())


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


inbox_precision.mistake("That is the collection's precision. Your inbox has another base rate.", lambda precision: precision)
inbox_precision.mistake(
    "Those rates belong to the medical test. Measure the clue's own.",
    lambda inbox_spam_rate, sensitivity, specificity: posterior_positive(inbox_spam_rate, sensitivity, specificity),
)


def messages(rng: Generator) -> Inputs:
    for n in (2, 2, 3, 3, 3, 4, 4, 5):
        sens, spec = rng.uniform([[0.45], [0.7]], [[0.85], [0.92]], (2, n)).round(2)
        yield between(rng, 0.1, 0.4), sens, spec, rng.permutation(n) < rng.integers(1, n)


@activity.function(points=3, inputs=messages)
def naive_bayes(prior: float, sensitivities: Array, specificities: Array, present: Array) -> Probability:
    for sens, spec, seen in zip(sensitivities, specificities, present, strict=True):
        prior = (posterior_positive if seen else posterior_negative)(prior, sens, spec)
    return prior


naive_bayes.alternative(lambda p, sens, spec, seen: after(p, sens, spec, seen))
naive_bayes.alternative(lambda p, sens, spec, seen: bayes(p, np.where(seen, sens / (1 - spec), (1 - sens) / spec).prod(), 1))
naive_bayes.mistake(
    "Absent clues are skipped, but an absence is evidence too.",
    lambda p, sens, spec, seen: after(p, sens[seen], spec[seen], seen[seen]),
    0.5,
)
naive_bayes.mistake("Every clue is treated as present.", lambda p, sens, spec, seen: after(p, sens, spec, [True] * len(seen)))
naive_bayes.mistake(
    "Only the last clue counts. Does each update start from the one before?",
    lambda p, sens, spec, seen: after(p, sens[-1], spec[-1], seen[-1:]),
    0.25,
)
naive_bayes.mistake(NO_PRIOR, lambda p, sens, spec, seen: after(0.5, sens, spec, seen), 0.25)
naive_bayes.mistake(JOINT, lambda p, sens, spec, seen: p * np.where(seen, sens, 1 - sens).prod(), 0.25)


# Part 4: probability as information


def tosses(rng: Generator) -> Inputs:
    for heads in (1, 1, 2, 3, 3, 4, 5, 7):
        yield between(rng, 0.55, 0.97), heads


@activity.function(points=2, inputs=tosses)
def p_fair_coin(prior_fair: float, heads: int) -> Probability:
    fair = prior_fair * 0.5**heads
    return fair / (fair + 1 - prior_fair)


p_fair_coin.alternative(lambda p, heads: posterior_positive(p, 0.5**heads, 0))
p_fair_coin.alternative(lambda p, heads: posterior_after(p, 0.5, 0, [True] * heads))
p_fair_coin.mistake("You update for one head only, however many there were.", lambda p, heads: bayes(p, 0.5, 1), 0.25)
p_fair_coin.mistake(UNWEIGHTED, lambda p, heads: p * 0.5**heads / (p * 0.5**heads + 1), 0.25)
p_fair_coin.mistake(JOINT, lambda p, heads: p * 0.5**heads)
p_fair_coin.mistake(REVERSED, lambda p, heads: 0.5**heads)
p_fair_coin.mistake(NO_PRIOR, lambda p, heads: bayes(0.5, 0.5**heads, 1))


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
