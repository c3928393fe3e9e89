import re
import shutil

import numpy as np
import pytest
from scipy import stats
from support import ROOT, Notebook, grade, lost, solved, statgrade

NAME = "regression"


def demand(variant):
    columns = (variant.given[f"juice_{name}"] for name in ("price", "ad", "sales"))
    return variant.questions["fit_demand"](*columns)


def test_the_price_of_a_square_foot_in_saratoga(key):
    assert len(key(NAME).given["area"]) == 1728
    assert key(NAME).expected("intercept") == pytest.approx(13439.394, abs=5e-4)
    assert key(NAME).expected("slope") == pytest.approx(113.1225, abs=5e-5)


def test_the_beta_of_general_electric(key):
    assert key(NAME).expected("beta") == pytest.approx(1.264, abs=5e-4)


def test_the_demand_for_orange_juice(key):
    assert demand(key(NAME)) == pytest.approx([9.659, -0.958, 1.714, -0.977], abs=5e-4)
    assert key(NAME).expected("elasticity") == pytest.approx(-1.601, abs=5e-4)
    assert key(NAME).expected("ad_elasticity") == pytest.approx(-1.936, abs=5e-4)


@pytest.mark.parametrize("section", ["A1", "B1"])
def test_large_houses_scatter_more(key, section):
    assert key(NAME, section).expected("scatter_ratio") > 1.4


@pytest.mark.parametrize("section", ["A1", "B1"])
def test_the_mansion_lies_far_beyond_the_data(key, section):
    assert key(NAME, section).given["area"].max() < 6000
    assert key(NAME, section).expected("mansion_verdict") == "c"


@pytest.mark.parametrize("section", ["A1", "B1"])
def test_alpha_could_be_luck(key, section):
    variant = key(NAME, section)
    market, stock = variant.given["market"], variant.given["stock"]
    fit = stats.linregress(market, stock)
    p = 2 * stats.t.sf(abs(fit.intercept / fit.intercept_stderr), len(market) - 2)
    assert variant.questions["alpha_p_value"](market, stock) == pytest.approx(p)
    assert variant.expected("alpha_verdict") == "d"


@pytest.mark.parametrize("section", ["A1", "B1"])
def test_ads_come_with_low_prices_and_sell_more_at_any_price(key, section):
    variant = key(NAME, section)
    price, ad = variant.given["juice_price"], variant.given["juice_ad"]
    _, _, lift, tilt = demand(variant)
    assert price[ad == 1].mean() < price[ad == 0].mean()
    assert (lift + tilt * np.log(price) > 0).all()
    assert variant.expected("ad_bias") == "a"


def test_each_brand_is_more_elastic_than_either_pooled_slope(key):
    within = key(NAME).expected("brand_elasticities")
    slopes = {"Dominicks": -2.774, "Minute Maid": -1.991, "Tropicana": -2.038}
    assert dict(within) == pytest.approx(slopes, abs=5e-4)
    assert within.max() < key(NAME).expected("elasticity") < demand(key(NAME))[1]


@pytest.mark.parametrize(("section", "nearer"), [("A1", "a"), ("B1", "b")])
def test_allowing_for_ads_alone_helps_only_within_one_brand(key, section, nearer):
    assert key(NAME, section).expected("nearer_slope") == nearer


@pytest.mark.parametrize("section", ["A1", "B1"])
def test_dearer_brands_sell_as_well_so_pooling_flattens_the_slope(key, section):
    variant = key(NAME, section)
    weeks = variant.given["shelf"].query("ad == 0")
    typical = weeks.groupby("brand")[["price", "sales"]].median()
    assert typical["price"].max() > 1.3 * typical["price"].min()
    assert typical["sales"].max() < 1.2 * typical["sales"].min()
    pooled = stats.linregress(np.log(weeks["price"]), np.log(weeks["sales"])).slope
    assert variant.expected("brand_elasticities").max() < pooled - 0.5


def test_the_sections_have_different_values(key):
    values = [name for name, q in key(NAME).questions.items() if q.kind.name == "value"]
    first, second = key(NAME).expected, key(NAME, "B1").expected
    assert [name for name in values if np.array_equal(first(name), second(name))] == []


BY_HAND = """
brand_elasticities = {}
for name in shelf["brand"].unique()[::-1]:
    rows = shelf[(shelf["brand"] == name) & (shelf["ad"] == WEEKS)]
    brand_elasticities[name] = round(fit_line(np.log(rows["price"]), np.log(rows["sales"]))[1], 3)
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """One grading of answers to Part 5, and of the handouts that came before it."""
    course = tmp_path_factory.mktemp(NAME)
    for folder in ("data", "graders", "solutions", "editions"):
        shutil.copytree(ROOT / folder, course / folder)
    shutil.copy(ROOT / "pyproject.toml", course)
    statgrade("build", NAME, cwd=course)

    def answered(section, weeks, letter):
        return solved(course, NAME, section).answer(
            brand_elasticities=BY_HAND.replace("WEEKS", weeks),
            nearer_slope=f"nearer_slope = {letter!r}",
        )

    notebooks = {
        "right-A1": answered("A1", "0", "a"),
        "right-B1": answered("B1", "0", "b"),
        "trusts-b1": answered("A1", "0", "b"),
        "ad-weeks": answered("B1", "1", "a"),
    }
    for section in ("A1", "B1"):
        (path,) = (course / "editions" / NAME / section).glob("*_5f560c/*.ipynb")
        earlier, today = Notebook.read(path), solved(course, NAME, section)
        for cell in earlier.cells:
            if cell["cell_type"] == "code" and "..." in cell["source"]:
                name = re.match(r"(?:def )?(\w+)", cell["source"])[1]
                cell["source"] = today.cells[today.place_of(name)]["source"]
        notebooks[f"earlier-{section}"] = earlier
    return grade(course, course, notebooks, activity=NAME)


@pytest.mark.parametrize("section", ["A1", "B1"])
def test_a_dictionary_of_rounded_slopes_is_right(results, section):
    assert lost(results[f"right-{section}"]) == {}


def test_a_mistake_about_brands_costs_once(results):
    assert list(lost(results["trusts-b1"])) == ["nearer_slope"]
    assert list(lost(results["ad-weeks"])) == ["brand_elasticities"]
    assert "weeks with an ad" in results["ad-weeks"]["by_name"]["brand_elasticities"]["message"]


@pytest.mark.parametrize("section", ["A1", "B1"])
def test_a_handout_without_brands_is_graded_on_its_own_questions(results, section):
    result = results[f"earlier-{section}"]
    assert lost(result) == {}
    assert sum(answer["max"] for answer in result["answers"]) == 36
