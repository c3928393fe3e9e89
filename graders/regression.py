"""Least squares on house prices, stock returns and the demand for orange juice."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from statgrade import (
    Activity,
    Array,
    Generator,
    Inputs,
    Plot,
    Points,
    Positive,
    Probability,
    some_rows,
)

activity = Activity(
    "What a line can tell you",
    sections={
        "A1": {"min_bedrooms": 1, "company": "General Electric", "brand": "three brands, pooled"},
        "B1": {"min_bedrooms": 3, "company": "Mobil", "brand": "Minute Maid"},
    },
)
Line = tuple[float, float]


def houses(data: Path, min_bedrooms: int) -> pd.DataFrame:
    return pd.read_csv(data / "saratoga_houses.csv").query(f"bedrooms >= {min_bedrooms}")


@activity.given
def area(data: Path, min_bedrooms: int) -> Array:
    return houses(data, min_bedrooms)["area"].to_numpy(float)


@activity.given
def price(data: Path, min_bedrooms: int) -> Array:
    return houses(data, min_bedrooms)["price"].to_numpy(float)


@activity.given
def large(area: Array) -> int:
    # No house has exactly this area, so > and >= pick the same ones.
    return next(cut for cut in range(2000, 6000, 50) if cut not in area)


@activity.given
def market(data: Path) -> Array:
    return pd.read_csv(data / "stock_returns.csv")["market"].to_numpy()


@activity.given
def stock(data: Path, company: str) -> Array:
    column = {"General Electric": "ge", "IBM": "ibm", "Mobil": "mobil"}[company]
    return pd.read_csv(data / "stock_returns.csv")[column].to_numpy()


def juice(data: Path, brand: str) -> pd.DataFrame:
    table = pd.read_csv(data / "orange_juice.csv")
    return table if brand.endswith("pooled") else table[table["brand"] == brand]


@activity.given
def juice_price(data: Path, brand: str) -> Array:
    return juice(data, brand)["price"].to_numpy()


@activity.given
def juice_ad(data: Path, brand: str) -> Array:
    return juice(data, brand)["featured"].to_numpy(int)


@activity.given
def juice_sales(data: Path, brand: str) -> Array:
    return juice(data, brand)["sales"].to_numpy(int)


# No fit here depends on the order of its rows, so the days can be thinned like the rest.
activity.vary(
    **dict.fromkeys(["area", "price", "market", "stock"], some_rows(0.6)),
    **dict.fromkeys(["juice_price", "juice_ad", "juice_sales"], some_rows(0.25)),
)


# Part 1: a line through house prices


@activity.choice(
    points=1,
    options={
        "a": "Which of the two does the agent already know, and which is to be predicted?",
        "b": "",
        "c": "A house is one example, a row of the table. Features and labels are columns.",
    },
)
def roles() -> str:
    return "b"


def cloud(rng: Generator, n: int) -> tuple[Array, Array]:
    """Areas in thousands of square feet, well spread out, and prices in thousands of dollars."""
    x = rng.permutation(0.6 + (np.arange(n) + rng.uniform(0, 0.7, n)) * 3.4 / n).round(2)
    return x, (rng.uniform(60, 120) + rng.uniform(50, 110) * x + rng.normal(0, 20, n)).round(1)


def clouds(rng: Generator) -> Inputs:
    for n in (3, 4, 5, 6, 9, 14, 30, 60):
        yield cloud(rng, n)


@activity.function(points=3, inputs=clouds)
def fit_line(x: Array, y: Array) -> Line:
    b = np.cov(x, y)[0, 1] / x.var(ddof=1)
    return y.mean() - b * x.mean(), b


@fit_line.alternative
def with_linregress(x: Array, y: Array) -> Line:
    fit = stats.linregress(x, y)
    return fit.intercept, fit.slope


@fit_line.alternative
def from_sums(x: Array, y: Array) -> Line:
    b = sum((x - x.mean()) * (y - y.mean())) / sum((x - x.mean()) ** 2)
    return float(np.mean(y - b * x)), b


@fit_line.mistake("That line predicts x from y. Which one is the feature?", credit=0.25)
def x_on_y(x: Array, y: Array) -> Array:
    return np.polyfit(y, x, 1)[::-1]


@fit_line.mistake("Your covariance divides by n - 1 but your variance by n.", credit=0.5)
def mixes_divisors(x: Array, y: Array) -> Line:
    b = np.cov(x, y)[0, 1] / x.var()
    return y.mean() - b * x.mean(), b


@fit_line.mistake("Your slope is not centred: subtract the means first.", credit=0.25)
def never_centres(x: Array, y: Array) -> Line:
    return y.mean() - x @ y / (x @ x) * x.mean(), x @ y / (x @ x)


@fit_line.mistake("The slope is right. Check the sign in your intercept.", credit=0.5)
def adds_in_intercept(x: Array, y: Array) -> Line:
    return y.mean() + np.polyfit(x, y, 1)[0] * x.mean(), np.polyfit(x, y, 1)[0]


@activity.value(points=1)
def intercept(area: Array, price: Array) -> float:
    return fit_line(area, price)[0]


@intercept.mistake("That is the slope. Check the order in which you unpack the pair.")
def takes_slope(area: Array, price: Array) -> float:
    return fit_line(area, price)[1]


@activity.value(points=1)
def slope(area: Array, price: Array) -> float:
    return fit_line(area, price)[1]


@slope.mistake("That is the intercept. Check the order in which you unpack the pair.")
def takes_intercept(area: Array, price: Array) -> float:
    return fit_line(area, price)[0]


@activity.plot(points=2)
def residual_plot(area: Array, price: Array, intercept: float, slope: float) -> Plot:
    return Plot(Points(area, price - (intercept + slope * area)))


@residual_plot.alternative
def refits_for_the_plot(area: Array, price: Array) -> Plot:
    return residual_plot(area, price, *fit_line(area, price))


@residual_plot.mistake("It is upside down: a residual is actual minus predicted.", credit=0.5)
def predicted_minus_actual(area: Array, price: Array, intercept: float, slope: float) -> Plot:
    return Plot(Points(area, intercept + slope * area - price))


@residual_plot.mistake("Those are the prices themselves. Subtract the line's predictions.")
def plots_prices(area: Array, price: Array) -> Plot:
    return Plot(Points(area, price))


def predictions(rng: Generator) -> Inputs:
    for x, y in clouds(rng):
        yield y, (rng.uniform(40, 90) + 100 * x).round(1)


@activity.function(points=2, inputs=predictions)
def rmse(y: Array, predicted: Array) -> Positive:
    return float(np.sqrt(np.mean((y - predicted) ** 2)))


@rmse.alternative
def from_distance(y: Array, predicted: Array) -> float:
    return math.dist(y, predicted) / math.sqrt(len(y))


@rmse.alternative
def from_bias_and_variance(y: Array, predicted: Array) -> float:
    return math.sqrt(np.mean(y - predicted) ** 2 + np.var(y - predicted))


@rmse.mistake("That is the mean absolute error. Square, then average, then root.", credit=0.25)
def mean_absolute_error(y: Array, predicted: Array) -> float:
    return float(np.abs(y - predicted).mean())


@rmse.mistake("The squared errors are added up but never averaged.", credit=0.25)
def never_averages(y: Array, predicted: Array) -> float:
    return math.dist(y, predicted)


@rmse.mistake("A standard deviation removes the average error, which counts too.", credit=0.5)
def sd_of_errors(y: Array, predicted: Array) -> float:
    return float(np.std(y - predicted))


@activity.value(points=1)
def scatter_ratio(area: Array, price: Array, large: int, intercept: float, slope: float) -> float:
    big, line = area > large, intercept + slope * area
    return rmse(price[big], line[big]) / rmse(price[~big], line[~big])


scatter_ratio.equivalent("area > large -> area >= large", "no house has exactly that area")


@scatter_ratio.alternative
def refits_for_the_ratio(area: Array, price: Array, large: int) -> float:
    intercept, slope = fit_line(area, price)
    line = intercept + slope * area
    inside, outside = (rmse(price[part], line[part]) for part in (area > large, area <= large))
    return inside / outside


@scatter_ratio.mistake("You compared with all houses. Leave the large ones out.", credit=0.5)
def against_all(area: Array, price: Array, large: int, intercept: float, slope: float) -> float:
    big, line = area > large, intercept + slope * area
    return rmse(price[big], line[big]) / rmse(price, line)


# Part 2: bending the line


def tables(rng: Generator) -> Inputs:
    for n, k in ((3, 1), (4, 2), (5, 2), (6, 1), (8, 3), (12, 2), (25, 4), (50, 3)):
        features: Array = np.zeros((n, k))
        while np.linalg.svd(features - features.mean(axis=0))[1].min() < 1:
            features = rng.uniform(1, 9, (n, k)).round(1)
        yield features, (20 + features @ rng.uniform(-2, 4, k) + rng.normal(0, 3, n)).round(1)


@activity.function(points=3, inputs=tables)
def least_squares(features: Array, y: Array) -> Array:
    return np.asarray(np.linalg.lstsq(np.column_stack([np.ones(len(y)), features]), y)[0])


@least_squares.alternative
def normal_equations(features: Array, y: Array) -> Array:
    design = np.insert(features, 0, 1, axis=1)
    return np.asarray(np.linalg.inv(design.T @ design) @ design.T @ y)


@least_squares.alternative
def centres_first(features: Array, y: Array) -> Array:
    b = np.linalg.pinv(features - features.mean(axis=0)) @ y
    return np.append(np.mean(y - features @ b), b)


@least_squares.mistake("The intercept is missing. Which column stands for it?", credit=0.25)
def no_intercept(features: Array, y: Array) -> Array:
    return np.linalg.lstsq(features, y)[0]


@least_squares.mistake("Your intercept comes last. It should come first.", credit=0.5)
def intercept_last(features: Array, y: Array) -> Array:
    return np.asarray(np.linalg.lstsq(np.column_stack([features, np.ones(len(y))]), y)[0])


def curves(rng: Generator) -> Inputs:
    for n, degree in ((3, 1), (4, 2), (5, 2), (6, 3), (9, 1), (14, 2), (25, 3), (50, 2)):
        yield *cloud(rng, n), degree, rng.uniform(0.6, 5, 2 + n // 6).round(1)


@activity.function(points=3, inputs=curves)
def poly_predict(x: Array, y: Array, degree: int, x_new: Array) -> Array:
    b = least_squares(np.column_stack([x**k for k in range(1, degree + 1)]), y)
    return np.asarray(np.polyval(b[::-1], x_new))


@poly_predict.alternative
def with_polyfit(x: Array, y: Array, degree: int, x_new: Array) -> Array:
    return np.asarray(np.polyval(np.polyfit(x, y, degree), x_new))


@poly_predict.alternative
def with_vandermonde(x: Array, y: Array, degree: int, x_new: Array) -> Array:
    return np.asarray(np.vander(x_new, degree + 1) @ np.linalg.pinv(np.vander(x, degree + 1)) @ y)


@poly_predict.mistake("You predict at the points you fitted. Use `x_new`.", credit=0.25)
def predicts_at_x(x: Array, y: Array, degree: int, x_new: Array) -> Array:
    return np.asarray(np.polyval(np.polyfit(x, y, degree), x))


@poly_predict.mistake("The coefficients meet the wrong powers: check their order.", credit=0.5)
def powers_reversed(x: Array, y: Array, degree: int, x_new: Array) -> Array:
    return np.asarray(np.polyval(np.polyfit(x, y, degree)[::-1], x_new))


@poly_predict.mistake("The highest power is missing. Where does your range end?", credit=0.5)
def one_degree_short(x: Array, y: Array, degree: int, x_new: Array) -> Array:
    return np.asarray(np.polyval(np.polyfit(x, y, degree - 1), x_new))


@poly_predict.mistake("You use only the highest power. Keep the lower ones too.", credit=0.25)
def top_power_only(x: Array, y: Array, degree: int, x_new: Array) -> Array:
    return np.asarray(np.polyval(np.polyfit(x**degree, y, 1), x_new**degree))


@poly_predict.mistake("Your predictions leave out the intercept.", credit=0.5)
def drops_intercept(x: Array, y: Array, degree: int, x_new: Array) -> Array:
    return np.asarray(x_new * np.polyval(np.polyfit(x, y, degree)[:-1], x_new))


def splits(rng: Generator) -> Inputs:
    for x, y, degree, _ in curves(rng):
        yield x, y, *cloud(rng, 4 + len(x) // 3), degree


@activity.function(points=2, inputs=splits)
def holdout_rmse(x: Array, y: Array, x_test: Array, y_test: Array, degree: int) -> Positive:
    return rmse(y_test, poly_predict(x, y, degree, x_test))


@holdout_rmse.alternative
def own_fit(x: Array, y: Array, x_test: Array, y_test: Array, degree: int) -> float:
    return rmse(y_test, np.polynomial.Polynomial.fit(x, y, degree)(x_test))


@holdout_rmse.alternative
def own_score(x: Array, y: Array, x_test: Array, y_test: Array, degree: int) -> float:
    return math.dist(y_test, poly_predict(x, y, degree, x_test)) / math.sqrt(len(y_test))


@holdout_rmse.mistake("That is the error on the training set. Score the test set.", credit=0.25)
def training_error(x: Array, y: Array, x_test: Array, y_test: Array, degree: int) -> float:
    return rmse(y, poly_predict(x, y, degree, x))


@holdout_rmse.mistake("You fitted to the test set, which the fit must never see.", credit=0.25)
def fits_the_test(x: Array, y: Array, x_test: Array, y_test: Array, degree: int) -> float:
    return rmse(y_test, poly_predict(x_test, y_test, degree, x_test))


@holdout_rmse.mistake("You fitted to both sets. Keep the test set out of the fit.", credit=0.25)
def fits_both(x: Array, y: Array, x_test: Array, y_test: Array, degree: int) -> float:
    return rmse(y_test, poly_predict(np.append(x, x_test), np.append(y, y_test), degree, x_test))


@activity.value(points=1)
def mansion_price(area: Array, price: Array) -> float:
    return float(poly_predict(area / 1000, price, 2, np.array([10.0]))[0])


@mansion_price.mistake("Check your units: `size` counts thousands of square feet.", credit=0.5)
def mixes_units(area: Array, price: Array) -> float:
    return float(poly_predict(area / 1000, price, 2, np.array([10_000.0]))[0])


@activity.choice(
    points=1,
    options={
        "a": "The test error comes from houses of ordinary size. Were any like this one?",
        "b": "Flexibility helps only where there are data. What does the cubic predict?",
        "c": "",
    },
)
def mansion_verdict() -> str:
    return "c"  # even for a sample of houses on which the three curves happen to agree


# Part 3: a stock against the market


@activity.value(points=1)
def alpha(market: Array, stock: Array) -> float:
    return fit_line(market, stock)[0]


@alpha.mistake("That is the slope, beta. Check the order in which you unpack the pair.")
def takes_beta(market: Array, stock: Array) -> float:
    return fit_line(market, stock)[1]


@activity.value(points=1)
def beta(market: Array, stock: Array) -> float:
    return fit_line(market, stock)[1]


@beta.mistake("That is the intercept, alpha. Check the order in which you unpack the pair.")
def takes_alpha(market: Array, stock: Array) -> float:
    return fit_line(market, stock)[0]


def returns(rng: Generator) -> Inputs:
    # In percent. A mean of x away from 0 makes both terms of the standard error matter.
    for n, sign in zip((4, 5, 5, 6, 8, 12, 20, 40), (1, -1) * 4, strict=True):
        x = rng.permutation(np.linspace(-1, 3, n) + rng.uniform(-0.4, 0.4, n)).round(1)
        y = rng.uniform(0.5, 1.6) * x + rng.normal(0, 1, n)
        yield x, (y - np.polyfit(x, y, 1)[1] + sign * rng.uniform(0.5, 3) / np.sqrt(n)).round(2)


@activity.function(points=4, inputs=returns)
def alpha_p_value(x: Array, y: Array) -> Probability:
    n, (a, b) = len(x), fit_line(x, y)
    s = np.sqrt(np.sum((y - a - b * x) ** 2) / (n - 2))
    se = s * np.sqrt(1 / n + x.mean() ** 2 / np.sum((x - x.mean()) ** 2))
    return float(2 * stats.t.sf(abs(a / se), n - 2))


@alpha_p_value.alternative
def from_intercept_stderr(x: Array, y: Array) -> float:
    fit = stats.linregress(x, y)
    return float(2 * stats.t.cdf(-abs(fit.intercept / fit.intercept_stderr), len(x) - 2))


@alpha_p_value.alternative
def by_f_test(x: Array, y: Array) -> float:
    b, covariance = np.polyfit(x, y, 1, cov=True)
    return float(stats.f.sf(b[1] ** 2 / covariance[1, 1], 1, len(x) - 2))


@alpha_p_value.mistake("That p-value tests the slope. Alpha is the intercept.", credit=0.25)
def tests_the_slope(x: Array, y: Array) -> float:
    return float(stats.linregress(x, y).pvalue)


@alpha_p_value.mistake("That is one tail. Alpha could miss zero on either side.", credit=0.5)
def one_tail(x: Array, y: Array) -> float:
    b, covariance = np.polyfit(x, y, 1, cov=True)
    return float(stats.t.sf(abs(b[1]) / covariance[1, 1] ** 0.5, len(x) - 2))


@alpha_p_value.mistake("A negative alpha gives you a p-value above 1. Mind the sign.", credit=0.5)
def keeps_the_sign(x: Array, y: Array) -> float:
    b, covariance = np.polyfit(x, y, 1, cov=True)
    return float(2 * stats.t.sf(b[1] / covariance[1, 1] ** 0.5, len(x) - 2))


@alpha_p_value.mistake("You used the normal distribution. Small samples need t.", credit=0.5)
def normal_tails(x: Array, y: Array) -> float:
    b, covariance = np.polyfit(x, y, 1, cov=True)
    return float(2 * stats.norm.sf(abs(b[1]) / covariance[1, 1] ** 0.5))


@alpha_p_value.mistake("Check the degrees of freedom: a line fits two numbers.", credit=0.5)
def one_degree_more(x: Array, y: Array) -> float:
    b, covariance = np.polyfit(x, y, 1, cov=True)
    return float(2 * stats.t.sf(abs(b[1]) / covariance[1, 1] ** 0.5, len(x) - 1))


@alpha_p_value.mistake("Your s divides by n, as the RMSE does. Check its divisor.", credit=0.5)
def s_divides_by_n(x: Array, y: Array) -> float:
    n, (b, covariance) = len(x), np.polyfit(x, y, 1, cov=True)
    return float(2 * stats.t.sf(abs(b[1]) / (covariance[1, 1] * (n - 2) / n) ** 0.5, n - 2))


@alpha_p_value.mistake("You divided alpha by the slope's standard error.", credit=0.25)
def error_of_the_slope(x: Array, y: Array) -> float:
    fit = stats.linregress(x, y)
    return float(2 * stats.t.sf(abs(fit.intercept / fit.stderr), len(x) - 2))


@activity.choice(
    points=1,
    options={
        "a": "Compare the p-value with 0.05. Could luck easily give such an alpha?",
        "b": "No test can show that a number is exactly zero. Would a tiny alpha be detected?",
        "c": "A p-value assumes that alpha is zero, so it is no probability of that.",
        "d": "Compare the p-value with 0.05. Which side counts as evidence?",
    },
)
def alpha_verdict(market: Array, stock: Array) -> str:
    return "a" if alpha_p_value(market, stock) < 0.05 else "d"


# Part 4: the demand for orange juice


@activity.value(points=1)
def elasticity(juice_price: Array, juice_sales: Array) -> float:
    return fit_line(np.log(juice_price), np.log(juice_sales))[1]


@elasticity.mistake("That slope is in ounces per dollar. Take logarithms of both first.")
def no_logs(juice_price: Array, juice_sales: Array) -> float:
    return fit_line(juice_price, juice_sales)[1]


@elasticity.mistake("You took the logarithm of sales, but not of price.", credit=0.25)
def logs_sales_only(juice_price: Array, juice_sales: Array) -> float:
    return fit_line(juice_price, np.log(juice_sales))[1]


@elasticity.mistake("That is the intercept. The elasticity is the slope.")
def takes_the_level(juice_price: Array, juice_sales: Array) -> float:
    return fit_line(np.log(juice_price), np.log(juice_sales))[0]


@activity.choice(
    points=1,
    options={
        "a": "Are advertised weeks the cheap ones or the dear ones? See the table.",
        "b": "Ads lift sales in some weeks. At which end of the price axis do those lie?",
        "c": "More data shrinks noise, not bias. Do ads and prices move together?",
    },
)
def ad_bias(juice_price: Array, juice_ad: Array, juice_sales: Array) -> str:
    x, y = np.log(juice_price), np.log(juice_sales)
    adjusted = np.linalg.lstsq(np.column_stack([x, juice_ad, np.ones(len(x))]), y)[0][0]
    return "a" if np.polyfit(x, y, 1)[0] < adjusted else "b"


def weeks(rng: Generator) -> Inputs:
    for n in (5, 6, 7, 8, 10, 15, 30, 60):
        p = (1.2 + (np.arange(n) + rng.uniform(0, 0.7, n)) * 2.5 / n).round(2)
        ad = rng.permutation(np.arange(n) < 0.4 * n).astype(int)
        sales = rng.lognormal(7 + ad, 0.3) * p ** -(rng.uniform(1, 2) + 0.7 * ad)
        yield p, ad, np.ceil(sales).astype(int)


@activity.function(points=3, inputs=weeks)
def fit_demand(p: Array, ad: Array, sales: Array) -> Array:
    return least_squares(np.column_stack([np.log(p), ad, ad * np.log(p)]), np.log(sales))


@fit_demand.alternative
def two_lines(p: Array, ad: Array, sales: Array) -> Array:
    off, on = (fit_line(np.log(p[ad == k]), np.log(sales[ad == k])) for k in (0, 1))
    return np.append(off, np.subtract(on, off))


@fit_demand.alternative
def own_design(p: Array, ad: Array, sales: Array) -> Array:
    rows = [[1, math.log(v), k, k * math.log(v)] for v, k in zip(p, ad, strict=True)]
    return np.asarray(np.linalg.pinv(rows) @ np.log(sales))


@fit_demand.mistake("The interaction is missing: the model has four terms.", credit=0.25)
def no_interaction(p: Array, ad: Array, sales: Array) -> Array:
    return least_squares(np.column_stack([np.log(p), ad]), np.log(sales))


@fit_demand.mistake("Your interaction uses the price, not its logarithm.", credit=0.5)
def raw_interaction(p: Array, ad: Array, sales: Array) -> Array:
    return least_squares(np.column_stack([np.log(p), ad, ad * p]), np.log(sales))


@fit_demand.mistake("Your label is sales, not their logarithm.", credit=0.25)
def raw_sales(p: Array, ad: Array, sales: Array) -> Array:
    return least_squares(np.column_stack([np.log(p), ad, ad * np.log(p)]), sales)


@fit_demand.mistake("You used base 10. Use the natural logarithm.", credit=0.5)
def base_ten(p: Array, ad: Array, sales: Array) -> Array:
    return least_squares(np.column_stack([np.log10(p), ad, ad * np.log10(p)]), np.log10(sales))


@fit_demand.mistake("Two coefficients are swapped. Follow the formula's order.", credit=0.5)
def ad_first(p: Array, ad: Array, sales: Array) -> Array:
    return least_squares(np.column_stack([ad, np.log(p), ad * np.log(p)]), np.log(sales))


@activity.value(points=1)
def ad_elasticity(juice_price: Array, juice_ad: Array, juice_sales: Array) -> float:
    b = fit_demand(juice_price, juice_ad, juice_sales)
    return float(b[1] + b[3])


@ad_elasticity.alternative
def ad_weeks_alone(juice_price: Array, juice_ad: Array, juice_sales: Array) -> float:
    return fit_line(np.log(juice_price[juice_ad == 1]), np.log(juice_sales[juice_ad == 1]))[1]


@ad_elasticity.mistake("That is how much an ad changes the slope, not the slope.", credit=0.25)
def interaction_alone(juice_price: Array, juice_ad: Array, juice_sales: Array) -> float:
    return float(fit_demand(juice_price, juice_ad, juice_sales)[3])


@ad_elasticity.mistake("That is the elasticity without an ad. Set ad to 1.", credit=0.25)
def without_an_ad(juice_price: Array, juice_ad: Array, juice_sales: Array) -> float:
    return float(fit_demand(juice_price, juice_ad, juice_sales)[1])


activity.written(
    "advice",
    points=2,
    rubric="""
        1 point: quotes the student's own elasticities with and without an ad, reads them as
        percentage changes, and says which the manager should start from.
        1 point: names another confounder (brand where brands are pooled, neighbourhood, season,
        rivals' prices) that moves both price and sales, and proposes to adjust for it or to
        set prices at random.
    """,
)
