"""Fitted models as students write them, before the judge, in this process."""

import pickle
from copy import deepcopy
from itertools import islice

import cloudpickle
import numpy as np
import pytest

from statgrade.catalogue import Scope, edits
from statgrade.compare.forms import FormError
from statgrade.compare.marks import Cases
from statgrade.inspection.fits import fit_from_plain
from statgrade.inspection.fitting import watch_fits
from statgrade.inspection.namespace import LocalAnswers
from statgrade.kinds.base import Context
from statgrade.kinds.model import Model, Predicts, is_model
from statgrade.sandbox.model_stand_ins import model_like

pytestmark = pytest.mark.filterwarnings("ignore")
SETUP = """
import numpy as np, pandas as pd, statsmodels.api as sm, statsmodels.formula.api as smf
from scipy.stats import linregress
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeClassifier

def rows(seed, n):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"x": rng.uniform(1, 30, n), "z": rng.normal(60, 9, n)})
    d["junk"], d["g"], d["k"] = rng.random(n), rng.choice(list("abc"), n), rng.integers(1, 5, n)
    d["y"] = 20 + d.x + 0.2 * d.z + 3 * (d.g == "b") + rng.normal(0, 2, n)
    d["s"] = (rng.random(n) < 1 / (1 + np.exp(-0.3 * (d.x - 15)))).astype(int)
    d["c"], d["word"] = rng.poisson(np.exp(0.05 * d.x)), np.where(d.s, "ill", "well")
    return d

d, new = rows(1, 200), rows(2, 300)
xz = d[["x", "z"]]
dummies = pd.get_dummies(d[["x", "g"]], dtype=float)
def ols(formula, data=d):
    return smf.ols(formula, data).fit()
"""
GROUPS, LINE, LOGIT = "ols('y ~ x + g')", "ols('y ~ x')", "smf.logit('s ~ x + z', d).fit()"
PLAIN = "LogisticRegression().fit(xz, d.s)"
SCALED = "make_pipeline(StandardScaler(), {}).fit({})"
FAIR = [
    (GROUPS, "ols('y ~ C(g, Treatment(\"c\")) + x')"),
    (GROUPS, "ols('y ~ 0 + g + I(x - x.mean())', d.sample(frac=1))"),
    (GROUPS, "sm.OLS(d.y, sm.add_constant(dummies.drop(columns='g_b'))).fit()"),
    (GROUPS, "LinearRegression().fit(dummies.values, d[['y']])"),
    (GROUPS, "smf.glm('y ~ x + g', d).fit()"),
    (GROUPS, "smf.ols('y ~ x + g', d).fit(cov_type='HC3')"),
    (
        GROUPS,
        "make_pipeline(make_column_transformer((OneHotEncoder(), ['g']), "
        "(StandardScaler(), ['x'])), LinearRegression()).fit(d, d.y)",
    ),
    (LINE, "linregress(d.x, d.y)"),
    ("linregress(d.x, d.y)", "LinearRegression().fit(X=d[['x']], y=d.y)"),
    (
        "ols('y ~ x + I(x ** 2)')",
        "make_pipeline(PolynomialFeatures(2), LinearRegression()).fit(d[['x']], d.y)",
    ),
    (LOGIT, "LogisticRegression(penalty=None).fit(xz, d.s)"),
    (LOGIT, "LogisticRegression(C=1e6).fit(d[['z', 'x']], d.word)"),
    (LOGIT, "smf.glm('s ~ z + x', d, family=sm.families.Binomial()).fit()"),
    (LOGIT, "sm.Logit(d.s, sm.add_constant(xz)).fit(method='bfgs')"),
    (PLAIN, LOGIT),
    ("sm.tsa.ARIMA(d.y, order=(1, 0, 0)).fit()", "sm.tsa.ARIMA(d.y.values, order=(1, 0, 0)).fit()"),
    (
        "smf.mixedlm('y ~ x + z', d, groups='g').fit()",
        "smf.mixedlm('y ~ z + x', d, groups='g').fit()",
    ),
    ("ols('y ~ x + g', rows(3, 60_000))", "ols('y ~ g + x', rows(3, 60_000)[::-1])"),
    (PLAIN, "LogisticRegression(solver='newton-cg').fit(xz, d.s)"),
    ("smf.poisson('c ~ x', d).fit()", "PoissonRegressor(alpha=0).fit(d[['x']], d.c)"),
    ("smf.mnlogit('k ~ x', d).fit()", "LogisticRegression(penalty=None).fit(d[['x']], d.k)"),
    ("Ridge(5).fit(xz, d.y)", "GridSearchCV(Ridge(), {'alpha': [5]}).fit(d[['z', 'x']], d.y)"),
    ("KNeighborsClassifier(3).fit(xz, d.s)", "KNeighborsClassifier(3).fit(xz.values, d.word)"),
    (
        "KMeans(2, n_init=9, random_state=0).fit(d[['k']])",
        "KMeans(2, init=[[4], [1]]).fit(d[['k']])",
    ),
]
WRONG = [
    ("missing_intercept", LINE, "sm.OLS(d.y, d.x).fit()"),
    ("extra_intercept", "ols('y ~ x - 1')", "linregress(d.x, d.y)"),
    ("response_and_predictor", LINE, "linregress(d.y, d.x)"),
    ("response_and_predictor", LINE, "sm.OLS(d.x, sm.add_constant(d.y)).fit()"),
    ("missing_term", GROUPS, LINE),
    ("no_predictor", GROUPS, "ols('y ~ 1')"),
    ("no_predictor", LINE, "sm.OLS(d.y[1:], d.x[1:] * 0 + 1).fit()"),
    ("missing_term", "ols('y ~ x + I(x ** 2)')", "ols('y ~ x + x ** 2')"),
    ("extra_term", GROUPS, "ols('y ~ x + g + junk')"),
    ("extra_term", GROUPS, "ols('y ~ x * g')"),
    ("extra_term", LOGIT, "LogisticRegression(penalty=None).fit(d[['x', 'z', 'junk']], d.s)"),
    ("missing_interaction", "ols('y ~ x * g')", GROUPS),
    ("wrong_term", "ols('y ~ np.log(x)')", LINE),
    ("number_for_category", "ols('y ~ x + C(k)')", "ols('y ~ x + k')"),
    ("response_scale", "ols('np.log(y) ~ x')", LINE),
    ("wrong_response", LINE, "ols('z ~ x')"),
    (
        "model_settings",
        "sm.tsa.ARIMA(d.y, order=(1, 0, 0)).fit()",
        "sm.tsa.ARIMA(d.y, order=(2, 0, 0)).fit()",
    ),
    ("other_rows", LINE, "ols('y ~ x', d[1:])"),
    ("other_data", "ols('y ~ x', d[:100])", "ols('y ~ x', d[100:])"),
    ("regularised", LOGIT, PLAIN),
    ("regularised", "ols('y ~ x + z')", "Ridge().fit(xz, d.y)"),
    ("other_penalty", "LogisticRegression(C=0.1).fit(xz, d.s)", PLAIN),
    ("predictor_scaling", SCALED.format("Ridge()", "xz, d.y"), "Ridge().fit(xz, d.y)"),
    ("model_family", LOGIT, "smf.glm('s ~ x + z', d).fit()"),
    ("model_family", LOGIT, "smf.probit('s ~ x + z', d).fit()"),
    ("other_outcome", LOGIT, "smf.logit('I(1 - s) ~ x + z', d).fit()"),
    ("not_converged", LOGIT, "LogisticRegression(penalty=None, max_iter=3).fit(xz, d.s)"),
    ("standard_errors", "smf.ols('y ~ x', d).fit(cov_type='HC3')", LINE),
    ("model_settings", LINE, "smf.wls('y ~ x', d, weights=d.k).fit()"),
    (
        "model_settings",
        "KNeighborsClassifier(3).fit(xz, d.s)",
        "KNeighborsClassifier().fit(xz, d.s)",
    ),
    (
        "missing_term",
        "DecisionTreeClassifier(random_state=0).fit(xz, d.s)",
        "DecisionTreeClassifier().fit(d[['z']], d.s)",
    ),
]
HELD = "new[['x', 'z', 'junk', 'g']]"
CLASSES = f"Predicts({PLAIN}, {HELD}, new.s, at_least=0.75)"
WORDS = f"Predicts(LogisticRegression().fit(xz, d.word), {HELD}, new.word, at_least=0.75)"
NUMBERS = f"Predicts({GROUPS}, {HELD}, new.y, at_least=0.8)"
ERROR = f"Predicts({GROUPS}, {HELD}, new.y, at_most=4)"
PREDICTING = [
    ("correct", CLASSES, LOGIT),
    ("correct", CLASSES, "sm.Logit(d.s, sm.add_constant(xz.values)).fit()"),
    ("correct", CLASSES, SCALED.format("KNeighborsClassifier(15)", "xz, d.s")),
    ("correct", CLASSES, "LogisticRegression().fit(dummies, d.s)"),
    ("correct", CLASSES, "LogisticRegression().fit(d[['z', 'x']].values[:150], d.s[:150])"),
    (
        "correct",
        CLASSES,
        "LogisticRegression().fit((t := StandardScaler()).fit_transform(xz), d.s)",
    ),
    ("correct", CLASSES, "lambda rows: rows['x'] > 15"),
    ("correct", CLASSES, "lambda z, x: 1 if x > 15 else 0"),
    ("correct", CLASSES, "LogisticRegression().fit(((xz - xz.mean()) / xz.std())[50:], d.s[50:])"),
    ("correct", CLASSES, "LogisticRegression().fit(xz.assign(lx=np.log(d.x), p=d.x * d.z), d.s)"),
    ("correct", NUMBERS, "Ridge().fit(np.column_stack([d.x / 10, d.g == 'b', d.z**2]), d.y)"),
    ("correct", WORDS, LOGIT),
    ("correct", WORDS, "lambda row: 'ill' if row.x > 15 else 'well'"),
    ("correct", NUMBERS, "linregress(d.x, d.y)"),
    ("correct", ERROR, "LinearRegression().fit(xz, d[['y']])"),
    ("wrong", CLASSES, "lambda rows: rows['x'] < 15"),
    ("wrong", CLASSES, "lambda rows: [1, 0]"),
    ("wrong", CLASSES, "DecisionTreeClassifier().fit(d[['junk']], d.s)"),
    ("wrong", NUMBERS, "ols('y ~ z')"),
    ("wrong", ERROR, "lambda rows: rows.x * np.nan"),
    ("mistake", CLASSES.replace("0.75", "0.1"), "lambda rows: np.ones(len(rows))"),
    ("mistake", ERROR.replace("=4", "=400"), "ols('y ~ 1')"),
    ("held", CLASSES.replace("'g'", "'c'"), "Ridge().fit(d[['z']].assign(big=d.x > 15), d.s)"),
    ("held", CLASSES, "LogisticRegression().fit(np.sin(xz.values), d.s)"),
]


@pytest.fixture(scope="module")
def notebook():
    names = {"Predicts": Predicts}
    exec(SETUP, names)
    watch_fits(names)
    return names


def expected(notebook, right):
    context = Context([], [], lambda: np.random.default_rng(0), None)
    found = Model().expect(eval(f"lambda: {right}", dict(notebook)), context)
    Model().validate(found)
    return found


def mark(notebook, right, answer, **options):
    names = dict(notebook)
    exec(f"m = {answer}", names)
    return Model().judge("m", LocalAnswers(names), Cases(expected(notebook, right), **options))


@pytest.mark.parametrize(("right", "answer"), FAIR)
def test_the_same_estimates_pass_from_any_library(notebook, right, answer):
    found = mark(notebook, right, answer)
    assert found.verdict == "correct", found.message


@pytest.mark.parametrize(("slip", "right", "answer"), WRONG)
def test_the_difference_is_named(notebook, slip, right, answer):
    found = mark(notebook, right, answer)
    assert (found.mistake, found.credit < 1) == (slip, True), found.message


@pytest.mark.parametrize(
    "answer",
    ["smf.ols('y ~ x', d)", "smf.ols('y ~ x', d).fit", "make_pipeline(StandardScaler(), Ridge())"],
)
def test_a_model_that_is_only_set_up_is_not_fitted(notebook, answer):
    found = mark(notebook, LINE, answer)
    assert (found.credit, "has not been fitted" in found.message) == (0, True)


def test_nothing_follows_from_the_coefficients_of_another_coding(notebook):
    assert mark(notebook, GROUPS, "ols('y ~ x + C(g, Treatment(2))')").carry is None
    free = "LogisticRegression(penalty=None)"
    assert mark(notebook, LOGIT, SCALED.format(free, "xz, d.s")).carry is None
    assert mark(notebook, LOGIT, f"{free}.fit(xz, d.s)").carry is not None


@pytest.mark.parametrize(("verdict", "right", "answer"), PREDICTING)
def test_held_back_rows(notebook, verdict, right, answer):
    found = mark(notebook, right, answer)
    assert (found.verdict, found.credit) == (verdict, verdict == "correct"), found.message


@pytest.mark.parametrize(
    ("right", "said"),
    [
        ("3.0", "no fitted model"),
        (CLASSES.replace("0.75", "0.99"), "has to reach the target"),
        (CLASSES.replace(HELD, "new"), "'s' is the label"),
        (CLASSES.replace(", at_least=0.75", ""), "either at_least or at_most"),
        (CLASSES.replace("new.s", "d.s"), "300 held-back rows, but 200 labels"),
        (CLASSES.replace(HELD, "new[['x']]"), "cannot predict"),
    ],
)
def test_an_author_is_told_of_an_unfair_reference(notebook, right, said):
    with pytest.raises(FormError, match=said):
        expected(notebook, right)


def test_a_child_that_has_seen_right_answers_names_no_term(notebook):
    assert "junk" in mark(notebook, LINE, "ols('y ~ x + junk')").message
    assert "junk" not in mark(notebook, LINE, "ols('y ~ x + junk')", brief=True).message


def test_a_malformed_reply_is_a_model_that_cannot_be_read():
    assert fit_from_plain(["list", [1, 2]]).state == "unreadable"


def test_only_fitted_models_are_models(notebook):
    models = [LINE, PLAIN, "linregress(d.x, d.y)"]
    others = ["smf.ols('y ~ x', d)", "Ridge()", "Ridge", "StandardScaler().fit(xz)", "d", "np.log"]
    assert [text for text in models + others if is_model(eval(text, notebook))] == models
    assert len(eval("linregress(d.x, d.y)._asdict()", notebook)) == 6


def test_a_formula_with_transforms_survives_copying(notebook):
    source = "smf.ols('np.log(y) ~ half(x) + center(z) + C(g) + np.sqrt(junk)', d).fit()"
    code = eval(f"lambda: {source}", notebook | {"half": lambda x: x / 2})
    model, new = Model().example(code, Context([], [], None, None)), notebook["new"]
    for copy in (deepcopy(model), pickle.loads(cloudpickle.dumps(deepcopy(model)))):
        assert np.allclose(copy.predict(new), model.predict(new))


@pytest.mark.parametrize(
    ("theirs", "later", "wanted"),
    [
        ("LinearRegression().fit(d[['x']], d.y)", "m.coef_[0]", "right.params['x']"),
        ("LinearRegression()", "m.intercept_", "right.params['Intercept']"),
        ("sm.OLS(d.y, d[['z', 'x']]).fit()", "m.params['const']", "right.params['Intercept']"),
        ("sm.OLS(d.y.values, xz.values).fit()", "m.predict([3, 50])", "right.params @ [1, 3, 50]"),
        ("ols('y ~ I(x) + z + junk')", "m.bse['I(x)']", "right.bse['x']"),
        (
            SCALED.format("Ridge(90)", "d[['junk', 'z', 'x']], d.y"),
            "m.predict(new[['junk', 'z', 'x']])",
            "right.predict(new)",
        ),
    ],
)
def test_later_code_gets_the_right_model_in_its_own_terms(notebook, theirs, later, wanted):
    names = notebook | {"right": eval("ols('y ~ x + z')", notebook)}
    names["m"] = model_like(eval(theirs, names), names["right"])
    assert np.allclose(eval(later, names), eval(wanted, names))


@pytest.mark.parametrize(
    ("right", "theirs", "later", "own"),
    [
        (GROUPS, "linregress(d.x, d.y)", "m.params['x']", "m.slope"),
        (GROUPS, LINE, "m.conf_int().loc['x']", "m.conf_int().loc['x']"),
        (GROUPS, LINE, "m.predict(new)", "m.predict(new)"),
        (LINE, "LinearRegression().fit(xz.values, d.y)", "m.rsquared", "m.score(xz.values, d.y)"),
        ("linregress(d.x, d.y)", "ols('y ~ z + x')", "m.pvalue", "m.pvalues['x']"),
        (PLAIN, "smf.logit('s ~ x', d).fit()", "m.coef_[0, 0]", "m.params['x']"),
        (PLAIN, "smf.logit('s ~ x', d).fit()", "m.predict_proba(xz)[:, 1]", "m.predict(d)"),
    ],
)
def test_a_later_reference_reads_the_students_own_numbers(notebook, right, theirs, later, own):
    carried = eval(later, notebook | {"m": mark(notebook, right, theirs).carry})
    assert np.allclose(carried, eval(own, notebook | {"m": eval(theirs, notebook)}))


@pytest.mark.parametrize(
    ("slip", "typed", "right"),
    [
        ("response_and_predictor", "ols('x ~ y')", LINE),
        ("missing_term", LINE, GROUPS),
        ("extra_term", "ols('y ~ x + junk + g')", GROUPS),
        ("missing_term", "LinearRegression().fit(d[['x']], d.y)", "ols('y ~ x + z')"),
        ("extra_term", "LinearRegression().fit(d[['x', 'z']], d.y)", LINE),
        ("wrong_term", "ols('y ~ z + g')", GROUPS),
        ("wrong_response", "ols('z ~ x')", LINE),
        ("missing_interaction", GROUPS, "ols('y ~ x * g')"),
        ("extra_interaction", "ols('y ~ x*g')", GROUPS),
        ("missing_main_effects", "ols('y ~ x:z')", "ols('y ~ x * z')"),
        ("power_in_formula", "ols('y ~ x + x**2')", "ols('y ~ x + I(x ** 2)')"),
        ("number_for_category", "ols('y ~ k', d)", "ols('y ~ C(k)')"),
        ("category_for_number", "ols('y ~ C(k)')", "ols('y ~ k')"),
        ("transformed_term", LINE, "ols('np.log(y) ~ x')"),
        ("not_fitted", "smf.ols('y ~ x', d)", LINE),
        ("model_family", "smf.ols('s ~ x + z', d).fit()", LOGIT),
        ("model_family", "smf.glm('s ~ x + z', d).fit()", LOGIT),
    ],
)
def test_the_first_edit_that_mends_a_model_names_its_slip(notebook, slip, typed, right):
    cases, answers = Cases(expected(notebook, right)), LocalAnswers(dict(notebook))
    scope = Scope({"np": "other"}, ["x", "z", "g", "y"])
    mending = (
        edit.mends.name
        for edit in islice(edits([f"m = {typed}"], scope), 60)
        if Model().accepts(answers.edited([edit.source]).model("m"), cases.right, cases)
    )
    assert next(mending, None) == slip
