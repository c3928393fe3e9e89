import numpy as np
import pytest
from scipy import stats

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


def test_the_sections_have_different_values(key):
    values = [name for name, q in key(NAME).questions.items() if q.kind.name == "value"]
    same = [name for name in values if key(NAME).expected(name) == key(NAME, "B1").expected(name)]
    assert same == []
