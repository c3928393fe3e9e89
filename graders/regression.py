"""Least squares on house prices, stock returns and the demand for orange juice."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from statgrade import Activity, Array, Generator, Inputs, Plot, Points, Positive, Probability, some_rows

activity = Activity(
    "What a line can tell you",
    sections={
        "A1": {"min_bedrooms": 1, "company": "General Electric", "brand": "three brands, pooled", "own_brand": "Dominicks"},
        "B1": {"min_bedrooms": 3, "company": "Mobil", "brand": "Minute Maid", "own_brand": "Minute Maid"},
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


@activity.given
def shelf(data: Path, own_brand: str) -> pd.DataFrame:
    """The manager's brand and every dearer one, so that each section has brands to compare."""
    table = pd.read_csv(data / "orange_juice.csv").rename(columns={"featured": "ad"})
    usual_price = table.groupby("brand")["price"].mean()
    kept = table["brand"].map(usual_price) >= usual_price[own_brand]
    return table.loc[kept, ["brand", "price", "ad", "sales"]].reset_index(drop=True)


# No fit here depends on the order of its rows, so the days can be thinned like the rest.
activity.vary(
    **dict.fromkeys(["area", "price", "market", "stock"], some_rows(0.6)),
    **dict.fromkeys(["juice_price", "juice_ad", "juice_sales", "shelf"], some_rows(0.25)),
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


fit_line.alternative(lambda x, y: (stats.linregress(x, y).intercept, stats.linregress(x, y).slope))


@fit_line.alternative
def from_sums(x: Array, y: Array) -> Line:
    b = sum((x - x.mean()) * (y - y.mean())) / sum((x - x.mean()) ** 2)
    return float(np.mean(y - b * x)), b


fit_line.mistake("That line predicts x from y. Which one is the feature?", lambda x, y: np.polyfit(y, x, 1)[::-1], 0.25)
fit_line.mistake(
    "Your slope is not centred: subtract the means first.", lambda x, y: (np.mean(y - x @ y / (x @ x) * x), x @ y / (x @ x)), 0.25
)


@activity.value(points=1)
def intercept(area: Array, price: Array) -> float:
    return fit_line(area, price)[0]


@activity.value(points=1)
def slope(area: Array, price: Array) -> float:
    return fit_line(area, price)[1]


@activity.plot(points=2)
def residual_plot(area: Array, price: Array, intercept: float, slope: float) -> Plot:
    return Plot(Points(area, price - (intercept + slope * area)))


@residual_plot.mistake("It is upside down: a residual is actual minus predicted.", credit=0.5)
def predicted_minus_actual(area: Array, price: Array, intercept: float, slope: float) -> Plot:
    return Plot(Points(area, intercept + slope * area - price))


residual_plot.mistake("Those are the prices. Subtract the line's predictions.", lambda area, price: Plot(Points(area, price)))


def predictions(rng: Generator) -> Inputs:
    for x, y in clouds(rng):
        yield y, (rng.uniform(40, 90) + 100 * x).round(1)


@activity.function(points=2, inputs=predictions)
def rmse(y: Array, predicted: Array) -> Positive:
    return np.sqrt(np.mean((y - predicted) ** 2))


rmse.alternative(lambda y, predicted: math.dist(y, predicted) / math.sqrt(len(y)))
rmse.alternative(lambda y, predicted: math.sqrt(np.mean(y - predicted) ** 2 + np.var(y - predicted)))
rmse.mistake("That is the mean absolute error. Square, then average, then root.", lambda y, fit: np.abs(y - fit).mean(), 0.25)
rmse.mistake("A standard deviation removes the average error, which counts too.", lambda y, fit: np.std(y - fit), 0.5)


@activity.value(points=1)
def scatter_ratio(area: Array, price: Array, large: int, intercept: float, slope: float) -> float:
    big, line = area > large, intercept + slope * area
    return rmse(price[big], line[big]) / rmse(price[~big], line[~big])


scatter_ratio.equivalent("area > large -> area >= large", "no house has exactly that area")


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
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), features]), y)[0]


@least_squares.alternative
def normal_equations(features: Array, y: Array) -> Array:
    design = np.insert(features, 0, 1, axis=1)
    return np.linalg.inv(design.T @ design) @ design.T @ y


@least_squares.alternative
def centres_first(features: Array, y: Array) -> Array:
    b = np.linalg.pinv(features - features.mean(axis=0)) @ y
    return np.append(np.mean(y - features @ b), b)


least_squares.mistake("The intercept is missing. Which column stands for it?", lambda x, y: np.linalg.lstsq(x, y)[0], 0.25)
least_squares.mistake("Your intercept comes last, not first.", lambda x, y: np.linalg.lstsq(np.c_[x, np.ones(len(y))], y)[0], 0.5)


def curves(rng: Generator) -> Inputs:
    for n, degree in ((3, 1), (4, 2), (5, 2), (6, 3), (9, 1), (14, 2), (25, 3), (50, 2)):
        yield *cloud(rng, n), degree, rng.uniform(0.6, 5, 2 + n // 6).round(1)


@activity.function(points=3, inputs=curves)
def poly_predict(x: Array, y: Array, degree: int, x_new: Array) -> Array:
    b = least_squares(np.column_stack([x**k for k in range(1, degree + 1)]), y)
    return np.polyval(b[::-1], x_new)


def curve(x: Array, y: Array, degree: int) -> np.poly1d:
    return np.poly1d(np.polyfit(x, y, degree))


poly_predict.alternative(lambda x, y, degree, x_new: np.polynomial.Polynomial.fit(x, y, degree)(x_new))
poly_predict.alternative(lambda x, y, d, x_new: np.vander(x_new, d + 1) @ np.linalg.pinv(np.vander(x, d + 1)) @ y)
poly_predict.mistake("You predict at the points you fitted. Use `x_new`.", lambda x, y, d, new: curve(x, y, d)(x), 0.25)
poly_predict.mistake("The highest power is missing. Check your range.", lambda x, y, d, new: curve(x, y, d - 1)(new), 0.5)
poly_predict.mistake("You use only the highest power. Keep the others.", lambda x, y, d, new: curve(x**d, y, 1)(new**d), 0.25)
poly_predict.mistake("You leave out the intercept.", lambda x, y, d, new: curve(x, y, d)(new) - curve(x, y, d)(0), 0.5)


def splits(rng: Generator) -> Inputs:
    for x, y, degree, _ in curves(rng):
        yield x, y, *cloud(rng, 4 + len(x) // 3), degree


@activity.function(points=2, inputs=splits)
def holdout_rmse(x: Array, y: Array, x_test: Array, y_test: Array, degree: int) -> Positive:
    return rmse(y_test, poly_predict(x, y, degree, x_test))


holdout_rmse.alternative(lambda x, y, x_test, y_test, d: rmse(y_test, np.polyval(np.polyfit(x, y, d), x_test)))
holdout_rmse.alternative(lambda x, y, x_test, y_test, d: math.dist(y_test, poly_predict(x, y, d, x_test)) / len(y_test) ** 0.5)
holdout_rmse.mistake("You scored the training set.", lambda x, y, x2, y2, d: rmse(y, curve(x, y, d)(x)), 0.25)
holdout_rmse.mistake("You fitted to the test set. Keep it unseen.", lambda x, y, x2, y2, d: rmse(y2, curve(x2, y2, d)(x2)), 0.25)
holdout_rmse.mistake("You fitted to both sets.", lambda x, y, x2, y2, d: rmse(y2, curve(np.r_[x, x2], np.r_[y, y2], d)(x2)), 0.25)


@activity.value(points=1)
def mansion_price(area: Array, price: Array) -> float:
    return poly_predict(area / 1000, price, 2, np.array([10.0]))[0]


mansion_price.mistake(
    "Check your units: `size` counts thousands of square feet.",
    lambda area, price: poly_predict(area / 1000, price, 2, np.array([10_000.0]))[0],
    0.5,
)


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


@activity.value(points=1)
def beta(market: Array, stock: Array) -> float:
    return fit_line(market, stock)[1]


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
    return 2 * stats.t.sf(abs(a / se), n - 2)


@alpha_p_value.alternative
def from_intercept_stderr(x: Array, y: Array) -> float:
    fit = stats.linregress(x, y)
    return 2 * stats.t.cdf(-abs(fit.intercept / fit.intercept_stderr), len(x) - 2)


@alpha_p_value.alternative
def by_f_test(x: Array, y: Array) -> float:
    b, covariance = np.polyfit(x, y, 1, cov=True)
    return stats.f.sf(b[1] ** 2 / covariance[1, 1], 1, len(x) - 2)


alpha_p_value.mistake("That p-value tests the slope. Alpha is the intercept.", lambda x, y: stats.linregress(x, y).pvalue, 0.25)


@alpha_p_value.mistake("Your s divides by n, as the RMSE does. Check its divisor.", credit=0.5)
def s_divides_by_n(x: Array, y: Array) -> float:
    n, (b, covariance) = len(x), np.polyfit(x, y, 1, cov=True)
    return 2 * stats.t.sf(abs(b[1]) / (covariance[1, 1] * (n - 2) / n) ** 0.5, n - 2)


@alpha_p_value.mistake("You divided alpha by the slope's standard error.", credit=0.25)
def error_of_the_slope(x: Array, y: Array) -> float:
    fit = stats.linregress(x, y)
    return 2 * stats.t.sf(abs(fit.intercept / fit.stderr), len(x) - 2)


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


elasticity.mistake(
    "That slope is in ounces per dollar. Take logarithms of both first.",
    lambda juice_price, juice_sales: fit_line(juice_price, juice_sales)[1],
)


@activity.choice(
    points=1,
    options={
        "a": "Are advertised weeks the cheap ones or the dear ones? See the table.",
        "b": "Ads lift sales in some weeks. At which end of the price axis do those lie?",
        "c": "More data shrinks noise, not bias. Do ads and prices move together?",
    },
)
def ad_bias(elasticity: float, juice_price: Array, juice_ad: Array, juice_sales: Array) -> str:
    adjusted = least_squares(np.column_stack([np.log(juice_price), juice_ad]), np.log(juice_sales))[1]
    return "c" if math.isclose(elasticity, adjusted, rel_tol=0.01) else "a" if abs(elasticity) > abs(adjusted) else "b"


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
    return np.linalg.pinv(rows) @ np.log(sales)


fit_demand.mistake(
    "The interaction is missing: the model has four terms.",
    lambda p, ad, sales: least_squares(np.column_stack([np.log(p), ad]), np.log(sales)),
    0.25,
)
fit_demand.mistake(
    "You used base 10. Use the natural logarithm.",
    lambda p, ad, sales: least_squares(np.column_stack([np.log10(p), ad, ad * np.log10(p)]), np.log10(sales)),
    0.5,
)


@activity.value(points=1)
def ad_elasticity(juice_price: Array, juice_ad: Array, juice_sales: Array) -> float:
    b = fit_demand(juice_price, juice_ad, juice_sales)
    return b[1] + b[3]


ad_elasticity.alternative(
    lambda juice_price, juice_ad, juice_sales: fit_line(np.log(juice_price[juice_ad == 1]), np.log(juice_sales[juice_ad == 1]))[1]
)
ad_elasticity.mistake(
    "That is how much an ad changes the slope, not the slope.",
    lambda juice_price, juice_ad, juice_sales: fit_demand(juice_price, juice_ad, juice_sales)[3],
    0.25,
)
ad_elasticity.mistake(
    "That is the elasticity without an ad. Set ad to 1.",
    lambda juice_price, juice_ad, juice_sales: fit_demand(juice_price, juice_ad, juice_sales)[1],
    0.25,
)


# Part 5: one brand at a time


def slopes_by_brand(records: pd.DataFrame) -> pd.Series:
    return pd.Series(
        {name: fit_line(*np.log(rows[["price", "sales"]].to_numpy()).T)[1] for name, rows in records.groupby("brand")}
    )


@activity.value(points=2)
def brand_elasticities(shelf: pd.DataFrame) -> pd.Series:
    return slopes_by_brand(shelf[shelf["ad"] == 0])


@brand_elasticities.alternative
def from_each_demand_curve(shelf: pd.DataFrame) -> dict[str, float]:
    return {str(name): fit_demand(*rows[["price", "ad", "sales"]].to_numpy().T)[1] for name, rows in shelf.groupby("brand")}


for base in ("2", "10"):
    brand_elasticities.equivalent(
        f"np.log(rows[['price', 'sales']].to_numpy()) -> np.log{base}(rows[['price', 'sales']].to_numpy())",
        "a slope between two logarithms is the same in any base",
    )
brand_elasticities.mistake("Those slopes mix weeks with and without an ad.", lambda shelf: slopes_by_brand(shelf), 0.5)
brand_elasticities.mistake(
    "Those slopes are for the weeks with an ad.", lambda shelf: slopes_by_brand(shelf[shelf["ad"] == 1]), 0.5
)


@activity.choice(
    points=1,
    options={
        "a": "Your records in Part 4 were of one brand. Which slope, like the new one, leaves out the ads?",
        "b": "Allowing for a confounder need not bring a slope nearer. Compare the three numbers.",
        "c": "Subtract each slope from the brand's own elasticity, and compare the gaps.",
    },
)
def nearer_slope(
    brand_elasticities: pd.Series,
    own_brand: str,
    elasticity: float,
    juice_price: Array,
    juice_ad: Array,
    juice_sales: Array,
) -> str:
    own, b1 = brand_elasticities[own_brand], fit_demand(juice_price, juice_ad, juice_sales)[1]
    gap = abs(elasticity - own) - abs(b1 - own)
    return "c" if abs(gap) < 0.005 else "a" if gap < 0 else "b"


activity.written(
    "advice",
    points=2,
    rubric="""
        1 point: forecasts a percentage change from the student's own elasticity for the manager's
        brand in weeks with no ad, and says what `elasticity` mixes in: ads, and brands if pooled.
        1 point: names a further confounder (neighbourhood, season, rivals' prices) that moves both
        price and sales, and proposes to adjust for it or to set prices at random.
        If the handout has no Part 5, the student had no brands: accept a forecast from the no-ad
        slope b1, or a reasoned doubt of it, and accept brand as the further confounder.
    """,
)
