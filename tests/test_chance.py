"""How often a random value passes, with the judge and the student's code in one process."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from statgrade import Activity, RandomValue
from statgrade.catalogue import Scope, edits
from statgrade.compare.chance import _most_crossings
from statgrade.inspection.namespace import LocalAnswers
from statgrade.key.answer_key import AnswerKey, SharedKey

DATA = np.random.default_rng(1)
GIVEN = {"x": DATA.gamma(3, 4, 40).round(1)}
GIVEN["table"] = pd.DataFrame({"g": DATA.choice(list("abc"), 200), "v": DATA.lognormal(0, 2, 200)})
activity = Activity("Chance")


@activity.question(RandomValue(), points=1)
def ci(x, rng):
    return np.percentile(rng.choice(x, (2000, len(x))).mean(axis=1), [2.5, 97.5])


@activity.question(RandomValue(), points=1)
def median_ci(x, rng):
    return np.percentile(np.median(rng.choice(x, (1000, len(x))), axis=1), [2.5, 97.5])


@activity.question(RandomValue(), points=1)
def p(rng):
    return np.mean(abs(rng.normal(size=2000)) >= 2)


@activity.question(RandomValue(), points=1)
def tiny_p(rng):
    return np.mean(abs(rng.normal(size=2000)) >= 4.5)


@activity.question(RandomValue(), points=1)
def rows(table, rng):
    return table.sample(50, random_state=rng)


@activity.question(RandomValue(), points=1)
def labels(table, rng):
    return rng.permutation(table["g"])


class WithCode(LocalAnswers):
    def __init__(self, source, seed):
        super().__init__({**GIVEN, "np": np, "rng": np.random.default_rng(seed)})
        self.source = source
        exec(source, self.namespace)

    def code(self, name):
        return [self.source]


KEY = AnswerKey(SharedKey(activity, "a seed"), GIVEN)


def verdicts(source, trials, repetitions=(2000,), typed=False):
    name, found = source.split(" = ")[0], Counter()
    question = KEY.questions[name]
    for trial in range(trials):
        answers = WithCode(source.format(n=repetitions[trial % len(repetitions)]), trial)
        if typed:
            answers = WithCode(f"{name} = {np.round(answers.namespace[name], 3).tolist()}", 0)
        cases = KEY.cases(question, {})
        cases.seed += 100 * trial
        found[question.kind.judge(name, answers, cases).verdict] += 1
    return found


NUMBERS = [
    "ci = np.quantile(x[rng.integers(40, size=({n}, 40))].mean(axis=1), [0.025, 0.975])",
    "median_ci = np.percentile(np.median(rng.choice(x, ({n}, 40)), axis=1), [2.5, 97.5])",
    "p = (1 + np.sum(abs(rng.normal(size={n})) >= 2)) / ({n} + 1)",
    "p = round(2 * np.mean(rng.normal(size={n}) >= 2), 3)",
    "tiny_p = (1 + np.sum(abs(rng.normal(size={n})) >= 4.5)) / ({n} + 1)",
    "tiny_p = np.mean(abs(rng.normal(size={n})) >= 4.5)",
]
ROWS = [
    "rows = table.sample(n=50, random_state={n})[['v', 'g']]",
    "labels = table['g'].sample(frac=1, random_state={n})",
]


@pytest.mark.parametrize("source", NUMBERS + ROWS)
def test_right_code_passes_with_any_fair_number_of_repetitions(source):
    assert verdicts(source, 16, (200, 499, 1000, 4000)) == {"correct": 16}


@pytest.mark.parametrize("source", NUMBERS)
def test_a_right_typed_value_passes_and_is_at_worst_held_with_few_repetitions(source):
    assert verdicts(source, 30, typed=True) == {"correct": 30}
    assert verdicts(source, 30, (200, 499), typed=True).keys() <= {"correct", "held"}


@pytest.mark.parametrize(
    "source",
    [
        "ci = np.percentile(rng.choice(x, (2000, 40)).mean(axis=1), [5, 95])",
        "ci = np.percentile(rng.choice(x, (2000, 30)).mean(axis=1), [2.5, 97.5])",
        "ci = x.mean() + np.array([-1.96, 1.96]) * x.std()",
        "p = np.mean(rng.normal(size=2000) >= 2)",
        "tiny_p = 0.05",
        "rows = table.head(50)",
        "rows = table.sample(60, random_state=1)",
        "rows = table.sample(50, replace=True, random_state=rng)",
        "labels = table['g']",
        "labels = rng.choice(table['g'], 200)",
    ],
)
def test_a_mistake_loses_marks(source):
    assert verdicts(source, 4).keys() <= {"wrong", "mistake"}


def test_the_rank_test_has_its_exact_level():
    def chance(crossings):
        mine = np.arange(8.0) - 100
        mine[-1] = crossings - 0.5
        return stats.mannwhitneyu(mine, np.arange(32), alternative="less", method="exact").pvalue

    most = _most_crossings(8, 32, 1e-6)
    assert chance(most) <= 1e-6 < chance(most + 1)


@pytest.mark.parametrize(
    ("wrong", "mended", "slip"),
    [
        ("np.mean(abs(null) >= abs(obs))", "np.mean(null >= obs)", "two_tails_counted"),
        ("np.percentile(x, [2.5, 97.5])", "np.percentile(boot, [2.5, 97.5])", "data_for_resamples"),
        ("t.sample(30, replace=True)", "t.sample(len(t), replace=True)", "resample_size"),
        ("bootstrap(d, f)", "bootstrap(d, f, confidence_level=0.9)", "interval_level"),
    ],
)
def test_the_catalogue_mends_a_resampling_slip(wrong, mended, slip):
    found = edits([wrong], Scope(needed=["boot"]))
    assert next(edit.mends.name for edit in found if edit.source == mended) == slip
