import numpy as np
import pandas as pd
import pytest
from support import ROOT

from statgrade.key.loading import load_activity

MEN = pd.read_csv(ROOT / "data/job_training.csv")
TRAINED, CONTROL, SURVEY = (
    MEN.loc[MEN["group"] == group, "earnings_1978"].to_numpy()
    for group in ("training", "control", "survey")
)


@pytest.fixture(scope="module")
def solved():
    return load_activity(ROOT / "derived/resampling.py").questions


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_both_groups_are_skewed_and_the_trained_earn_more(solved):
    assert (len(TRAINED), len(CONTROL), len(SURVEY)) == (297, 425, 2490)
    assert all(np.mean(group) > 1.3 * np.median(group) for group in (TRAINED, CONTROL))
    assert solved["observed_gap"](TRAINED, CONTROL) == pytest.approx(886.30, abs=0.01)


def test_a_resample_leaves_out_37_percent(solved, rng):
    kept = [len(set(solved["resample"](np.arange(297), rng))) for _ in range(200)]
    assert 1 - np.mean(kept) / 297 == pytest.approx(0.37, abs=0.01)


def test_the_bootstrap_agrees_with_the_formula(solved, rng):
    means = solved["bootstrap_means"](TRAINED, 5000, rng)
    assert solved["se_formula"](TRAINED) == pytest.approx(401.76, abs=0.01)
    assert np.std(means) == pytest.approx(401.76, rel=0.03)
    assert abs(pd.Series(means).skew()) < 0.3


def test_each_bootstrap_median_is_one_mans_earnings(solved, rng):
    assert np.isin(solved["bootstrap_medians"](TRAINED, 200, rng), TRAINED).all()


def test_the_experiment_suggests_a_gain_without_establishing_one(solved, rng):
    low, high = solved["gap_interval"](TRAINED, CONTROL, rng)
    assert (low, high) == pytest.approx((-40, 1850), abs=70)
    assert high > np.mean(CONTROL) / 3
    p_value = solved["p_value"](886.30, solved["null_gaps"](TRAINED, CONTROL, rng), rng)
    assert p_value == pytest.approx(0.063, abs=0.008)
    assert solved["verdict"](p_value) == "c"


@pytest.mark.parametrize(("size", "least", "most"), [(5, 0.75, 0.87), (100, 0.9, 0.97)])
def test_only_tiny_studies_miss_far_too_often(solved, rng, size, least, most):
    means = (rng.choice(x, (300, size)).mean(axis=1) for x in rng.choice(TRAINED, (600, size)))
    low, high = np.transpose([solved["percentile_interval"](one, 0.95) for one in means])
    assert least < np.mean((low <= np.mean(TRAINED)) & (np.mean(TRAINED) <= high)) < most


def test_the_survey_men_were_far_ahead_before_the_programme(solved, rng):
    before = MEN.groupby("group")["earnings_1975"].mean()
    assert before["survey"] / before["training"] == pytest.approx(6, abs=0.3)
    assert before["control"] == pytest.approx(before["training"], rel=0.02)
    assert solved["survey_interval"](TRAINED, SURVEY, rng)[1] < -14_000
