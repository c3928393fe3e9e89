import numpy as np
import pytest
from pytest import approx

from statgrade.key.inputs import draw


@pytest.fixture
def a1(key):
    return key("bayes_tests")


def test_a_positive_result_is_right_about_half_the_time(a1):
    assert [a1.given[n] for n in ("prevalence", "sensitivity", "specificity")] == [0.05, 0.9, 0.95]
    assert a1.expected("true_positives") == approx(45)
    assert a1.expected("false_positives") == approx(47.5)
    assert a1.expected("ppv") == approx(0.4865, abs=5e-5)


def test_most_intrusion_alarms_are_false(a1):
    assert a1.expected("p_attack") == approx(0.279, abs=5e-4)


def test_one_head_hardly_shakes_belief_in_a_fair_coin(a1):
    assert a1.questions["p_fair_coin"](0.9, 1) == approx(0.818, abs=5e-4)


def test_the_simulation_agrees_with_the_formula(a1):
    share = a1.questions["simulate_ppv"](0.05, 0.9, 0.95, 10**6, np.random.default_rng(0))
    assert share == approx(a1.expected("ppv"), abs=0.01)


def test_a_simulated_crowd_all_but_surely_has_a_positive(a1):
    for seed in range(500):
        for prior, sensitivity, specificity, n in draw(a1.questions["simulate_ppv"], seed):
            assert (prior * (1 - sensitivity) + (1 - prior) * specificity) ** n < 1e-12


def test_the_emails_are_those_of_spambase(a1):
    emails = a1.given["emails"]
    assert (len(emails), emails["spam"].sum()) == (4601, 1813)
    rates = a1.questions["measure_test"](emails["dollar"].to_numpy(), emails["spam"].to_numpy())
    assert rates == approx([0.6117, 0.8956], abs=5e-5)


@pytest.mark.parametrize("section", ["A1", "B1"])
def test_the_story_holds_in_each_section(key, section):
    variant = key("bayes_tests", section)
    test = [variant.given[name] for name in ("prevalence", "sensitivity", "specificity")]
    assert variant.expected("ppv") < 0.5
    assert variant.questions["posterior_after"](*test, [True, True]) > 0.9
    assert variant.expected("p_missed") > variant.given["prevalence"]
    assert variant.expected("inbox_precision") < 0.5 < variant.expected("precision")
    assert variant.expected("carries_over") == "c"
