import numpy as np
import pytest
from scipy import stats

NAME = "hypothesis_tests"


@pytest.fixture(scope="module")
def penguins(key):
    return key(NAME)


def test_dropping_every_incomplete_row_loses_most_birds(penguins):
    raw = penguins.given["raw"]
    assert raw.shape == (344, 8)
    assert (len(raw.dropna()), len(penguins.questions["tidy"](raw))) == (43, 333)


def test_males_are_heavier_in_every_species(penguins):
    birds = penguins.questions["tidy"](penguins.given["raw"])
    means = birds.pivot_table("mass", "species", "sex")
    assert (means["male"] > means["female"]).all()
    assert means["female"]["Chinstrap"] - means["female"]["Adelie"] == pytest.approx(160, abs=5)


def test_only_the_females_differ_significantly(penguins):
    assert penguins.expected("female_test")[:2] == pytest.approx((-2.7206, 0.0085), abs=1e-4)
    assert penguins.expected("male_test")[:2] == pytest.approx((1.4088, 0.1639), abs=1e-4)
    assert penguins.expected("male_verdict") == "c"


def test_every_nest_has_two_birds_and_one_clutch(penguins):
    raw = penguins.given["raw"]
    by_nest = raw.groupby(["season", "species", raw["bird"].str[:-2]])["full_clutch"]
    assert set(by_nest.size()) == {2}
    assert set(by_nest.nunique()) == {1}
    assert by_nest.ngroups == len(penguins.given["nests"]) == 172


def test_counting_each_nest_twice_makes_the_clutches_significant(penguins):
    nests, chi_square = penguins.given["nests"], penguins.questions["chi_square"]
    counts = nests.value_counts(["species", "full_clutch"]).unstack().to_numpy()
    assert counts[:, 0].sum() / counts.sum() == pytest.approx(0.1, abs=0.01)
    smallest, second = np.sort(stats.contingency.expected_freq(counts), axis=None)[:2]
    assert round(smallest, 1) == 3.6
    assert second > 5
    assert penguins.expected("clutch_test")[:2] == pytest.approx((chi_square(counts), 0.0858), 1e-3)
    assert penguins.expected("clutch_verdict") == "b"
    assert stats.chi2.sf(chi_square(2 * counts), 2) == pytest.approx(0.0074, abs=1e-4)


def test_the_males_are_like_two_groups_of_46(penguins):
    birds = penguins.questions["tidy"](penguins.given["raw"])
    males = birds.query("sex == 'male' and species != 'Gentoo'").groupby("species")["mass"]
    assert list(males.size()) == [73, 34]
    assert list(males.std()) == pytest.approx([350, 350], abs=15)
    assert round(stats.hmean(males.size())) == 46


@pytest.mark.parametrize(
    ("n", "gap", "share"),
    [(46, 0, 0.05), (46, 150, 0.53), (87, 150, 0.8), (100, 150, 0.85), (115, 150, 0.9)],
)
def test_the_power_of_a_study(penguins, n, gap, share):
    found = penguins.questions["power"](n, gap, 350, 20_000, np.random.default_rng(0))
    assert found == pytest.approx(share, abs=0.012)
