import numpy as np
import pytest
from scipy import optimize

from statgrade.compare.equality import matches

NAME = "classification"
SECTIONS = pytest.mark.parametrize("section", ["A1", "B1"])


def test_the_fit_to_all_games(key):
    games = key(NAME)
    assert len(games.given["spreads"]) == len(games.given["won"]) == 553
    assert games.expected("slope_hat") == pytest.approx(0.156, abs=5e-4)
    assert games.expected("slope_se") == pytest.approx(0.0138, abs=5e-5)
    assert games.expected("p_examples") == pytest.approx([0.6511, 0.7769], abs=1e-4)
    assert games.expected("auc_model") == pytest.approx(0.737, abs=5e-4)


def test_the_sections_have_different_slopes(key):
    slopes = [key(NAME, section).expected("slope_hat") for section in ("A1", "B1")]
    assert not matches(*slopes, key(NAME).questions["slope_hat"].kind.form)


@pytest.mark.parametrize(("section", "base_rate"), [("A1", 0.763), ("B1", 0.680)])
def test_the_accuracy_is_only_the_base_rate(key, section, base_rate):
    games = key(NAME, section)
    counts = games.questions["confusion"](games.expected("fitted"), games.given["won"], 0.5)
    assert counts[2:] == (0, 0)
    assert games.questions["metrics"](*counts)[0] == pytest.approx(base_rate, abs=5e-4)
    assert games.expected("accuracy_blind") == pytest.approx(base_rate, abs=5e-4)
    assert games.expected("against_blind") == "b"


@SECTIONS
def test_any_reasonable_search_finds_the_slope(key, section):
    games = key(NAME, section)

    def loss(slope):
        return -games.questions["log_likelihood"](slope, games.given["spreads"], games.given["won"])

    methods = ("Nelder-Mead", "Powell", "L-BFGS-B", "TNC")
    found = [optimize.minimize(loss, 0.1, method=m, bounds=[(0, 0.5)]).x[0] for m in methods]
    found += [min(np.arange(0, 0.5, step), key=loss) for step in (0.001, 0.002, 0.004)]
    for slope in found:
        assert matches(
            float(slope), games.expected("slope_hat"), games.questions["slope_hat"].kind.form
        )


@SECTIONS
def test_doubling_the_slope_keeps_the_ranking(key, section):
    assert key(NAME, section).expected("if_doubled") == "d"


def test_the_threshold_from_costs_of_500_and_10(key):
    games = key(NAME)
    costs = games.given["cost_fp"], games.given["cost_fn"]
    assert games.questions["cost_threshold"](*costs) == pytest.approx(500 / 510)


@SECTIONS
def test_the_threshold_from_costs_beats_calling_all_or_none(key, section):
    games = key(NAME, section)
    costs = games.given["cost_fp"], games.given["cost_fn"]
    chosen, every_game, no_game = (
        games.questions["total_cost"](games.expected("fitted"), games.given["won"], cut, *costs)
        for cut in (games.questions["cost_threshold"](*costs), 0.5, 1)
    )
    assert chosen < no_game < every_game / 2
