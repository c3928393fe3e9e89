import numpy as np
import pytest
from pytest import approx

NAME = "football_poisson"


def rate_grids(season):
    teams, match_rates = season.expected("teams"), season.questions["match_rates"]
    rates = [[match_rates(teams, home, away) for away in teams.index] for home in teams.index]
    return np.moveaxis(rates, 2, 0)


def test_goals_in_england(key):
    england = key(NAME)
    assert england.expected("mean_goals") == approx(1.4)
    assert england.expected("var_goals") == approx(1.644796, abs=5e-7)
    assert england.expected("home_advantage") == approx(0.395, abs=5e-4)
    assert england.expected("goalless_seen") == 27
    assert england.expected("goalless_model") == approx(23.1, abs=0.05)


def test_arsenal_against_liverpool_by_both_recipes(key):
    england = key(NAME)
    assert england.expected("first_rate") == approx(1.851998, abs=5e-7)
    rates = england.questions["match_rates"](england.expected("teams"), "Arsenal", "Liverpool")
    assert rates[0] == approx(1.623, abs=5e-4)


def test_exact_and_simulated_outcomes_agree(key):
    questions = key(NAME).questions
    exact = questions["outcome_probs"](1.8, 1.5)
    assert exact == approx([0.4492, 0.2277, 0.3232], abs=5e-5)
    simulated = questions["simulate_outcomes"](1.8, 1.5, 200_000, np.random.default_rng(0))
    assert simulated == approx(exact, abs=0.005)


@pytest.mark.parametrize(
    ("section", "champion"), [("A1", ("Chelsea", 93)), ("B1", ("R. Madrid", 93))]
)
def test_the_season_is_complete(key, section, champion):
    given = key(NAME, section).given
    fixtures = given["matches"][["home_team", "away_team"]]
    assert len(fixtures) == len(fixtures.drop_duplicates()) == 20 * 19
    assert next(given["real_points"].items()) == champion


@pytest.mark.parametrize("section", ["A1", "B1"])
def test_goals_are_overdispersed_and_the_fitted_rates_overshoot(key, section):
    season = key(NAME, section)
    rates = rate_grids(season)[:, ~np.eye(20, dtype=bool)]
    mean, variance = season.expected("mean_goals"), season.expected("var_goals")
    assert 1.15 * mean < variance < season.questions["pooled_variance"](rates.ravel())
    assert rates.mean() == approx(mean, rel=0.01)


@pytest.mark.parametrize("section", ["A1", "B1"])
def test_simulated_points_average_to_the_exact_expectation(key, section):
    season = key(NAME, section)
    home_rates, away_rates = rate_grids(season)
    win, draw, loss = season.questions["outcome_probs"](home_rates, away_rates) * (1 - np.eye(20))
    expected = (3 * win + draw).sum(axis=1) + (3 * loss + draw).sum(axis=0)
    rng = np.random.default_rng(0)
    simulate = season.questions["simulate_season"]
    replays = [simulate(home_rates, away_rates, rng) for _ in range(1000)]
    assert np.mean(replays, axis=0) == approx(expected, abs=1)


@pytest.mark.parametrize("section", ["A1", "B1"])
def test_the_runner_up_had_the_best_goal_difference(key, section):
    given = key("football_poisson", section).given
    matches = given["matches"]
    margins = matches["home_goals"] - matches["away_goals"]
    home, away = (margins.groupby(matches[side]).sum() for side in ("home_team", "away_team"))
    assert (home - away).idxmax() == given["real_points"].index[1]
