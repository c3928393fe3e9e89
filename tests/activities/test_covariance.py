import numpy as np
import pytest
from scipy import stats

NAME = "covariance"


@pytest.mark.parametrize(
    ("section", "prices", "returns"), [("A1", 0.975, 0.638), ("B1", 0.947, 0.615)]
)
def test_prices_are_more_correlated_than_returns(key, section, prices, returns):
    pair = key(NAME, section)
    assert pair.expected("r_prices") == pytest.approx(prices, abs=5e-4)
    assert pair.expected("r_returns") == pytest.approx(returns, abs=5e-4)


def test_the_gaussian_of_dax_and_ftse(key):
    pair = key(NAME)
    assert (pair.given["first"], pair.given["second"]) == ("DAX", "FTSE")
    assert pair.given["prices"].shape == (1860, 2)
    assert pair.expected("mu") == pytest.approx([0.0705, 0.0464], abs=5e-5)
    matrix = np.array([[1.057, 0.522], [0.522, 0.634]])
    assert pair.expected("cov_returns") == pytest.approx(matrix, abs=5e-4)


@pytest.mark.parametrize("section", ["A1", "B1"])
class TestEachSection:
    def test_the_given_returns_are_those_of_question_1(self, key, section):
        pair = key(NAME, section)
        computed = pair.questions["daily_returns"](pair.given["prices"])
        assert computed == pytest.approx(pair.given["returns"])

    def test_the_exact_99_percent_ellipse_leaves_out_the_same_days(self, key, section):
        pair = key(NAME, section)
        fit = pair.expected("mu"), pair.expected("cov_returns")
        distances = pair.questions["squared_distances"](pair.given["returns"], *fit)
        assert np.mean(distances > stats.chi2.ppf(0.99, 2)) == pair.expected("share_outside") > 0.02

    def test_the_gaussian_understates_joint_falls(self, key, section):
        pair = key(NAME, section)
        fit = pair.expected("mu"), pair.expected("cov_returns")
        exact = stats.multivariate_normal(*fit).cdf([-2, -2])
        simulated = pair.questions["both_fall"](*fit, -2, 1_000_000, np.random.default_rng(0))
        assert simulated == pytest.approx(exact, rel=0.1)
        assert pair.expected("p_both_data") > 1.5 * exact

    def test_uncorrelated_is_not_independent(self, key, section):
        pair = key(NAME, section)
        assert abs(pair.expected("r_flipped")) < 0.1
        assert pair.expected("r_sizes") > 0.4
        assert pair.expected("flipped_verdict") == "b"

    def test_units_change_the_covariance_only(self, key, section):
        assert key(NAME, section).expected("new_units") == "c"


@pytest.mark.parametrize("section", ["A1", "B1"])
def test_a_mix_varies_a_tenth_less_than_one_basket_and_as_much_as_the_steadier_index(key, section):
    returns = key("covariance", section).given["returns"]
    alone, mixed = returns.std(axis=0), returns.mean(axis=1).std()
    assert mixed / alone.mean() == pytest.approx(0.9, abs=0.01)
    assert mixed / alone.min() == pytest.approx(1, abs=0.05)
