"""Values are judged on their own scale at every magnitude, and generic hints are true."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from statgrade import kinds
from statgrade.compare.equality import matches, round_to
from statgrade.compare.generic_mistakes import find_generic_mistake, pattern
from statgrade.compare.marks import Cases, Form
from statgrade.compare.samples import summarise
from statgrade.inspection.answers import Outcome
from statgrade.inspection.namespace import LocalAnswers
from statgrade.inspection.plain import from_plain, normalise
from statgrade.key.noise import rounding_noise

sizes = st.builds(lambda m, e: float(f"{m}e{e}"), st.floats(1, 9.99), st.integers(-300, 300))
# An undeclared number within reach of float noise may be taken for zero.
measured = sizes.filter(lambda x: not 1e-19 <= x <= 1e-8)
FORMS = {
    "tuple": lambda a, b: (a, b),
    "list": lambda a, b: [a, b],
    "dict": lambda a, b: {"t": a, "p": b},
    "series": lambda a, b: pd.Series({"t": a, "p": b}),
    "table": lambda a, b: pd.DataFrame({"t": [a, a], "p": [b, b]}),
    "parts": lambda a, b: (np.array([a, a]), b),
    "named parts": lambda a, b: {"t": np.array([a, a]), "p": np.array([b, b])},
}
forms = st.sampled_from(list(FORMS.values()))
errors = st.sampled_from([0.0, -1.0, 0.5, 0.99, 1.01, 2.0, 1e6])


def same(found, expected, meaning="number"):
    return matches(normalise(found), normalise(expected), Form(meaning))


def mark(found, expected, meaning="number"):
    return kinds.Value(Form(meaning)).judge(
        "x", LocalAnswers({"x": normalise(found)}), Cases(normalise(expected))
    )


@given(sizes, errors, st.integers(3, 15), st.sampled_from(["positive", "probability"]))
def test_a_declared_number_is_judged_relatively_at_every_magnitude(x, factor, figures, meaning):
    assert same(float(f"{x:.{figures}g}"), x, meaning)
    assert same(x * (1 + 1e-9), x, meaning)
    assert not same(x * factor, x, meaning)


@given(measured, measured, errors, forms)
def test_each_quantity_has_its_own_scale(a, b, factor, form):
    assume(abs(a + b - 1) > 1e-6)
    expected = form(a, b)
    assert same(form(a * (1 + 1e-13), b * (1 - 1e-13)), expected)
    assert same(round_to(expected, 3), expected)
    assert not same(form(a, b * factor), expected)
    assert not same(form(a * factor, b), expected)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_p_value_beside_a_statistic(form):
    assert same(form(3.16, 0.00213), form(3.16228, 0.0021349))
    for p in (0.0021, 4.1234567e-13, 3e-20):
        assert mark(form(3.16, 0.0), form(3.16, p)).credit == 0


@given(measured)
def test_an_array_of_like_numbers_shares_its_largest_figures(x):
    unit = 10.0 ** np.floor(np.log10(x))
    right = np.array([3.16228, 0.0021349, 0.0]) * unit
    assert same(np.array([3.16, 0, 1e-15]) * unit, right)
    assert not same(np.array([3.16, 0.01, 0]) * unit, right)


@given(st.integers(1, 10**15), st.sampled_from([1, -1]), forms)
def test_a_count_beside_a_fraction_is_exact(n, step, form):
    assert same(form(float(n), 0.123), form(n, 0.12345))
    assert not same(form(n + step, 0.12345), form(n, 0.12345))
    assert same(form(float(f"{n:.3g}"), 0.12345), form(n, 0.12345)) == (float(f"{n:.3g}") == n)


@given(st.integers(0, 2**32), st.integers(5, 2000), st.sampled_from([1.0, 30.0, 1e3, 1e5]))
def test_what_cancels_to_zero_accepts_another_route(seed, n, scale):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    y = scale * (3 + x + rng.normal(size=n))
    residuals = y - np.polyval(np.polyfit(x, y, 1), x)
    line = stats.linregress(x, y)
    other = np.mean(y - line.intercept - line.slope * x)
    for found in (other, 0):
        assert same(found, residuals.mean())
        assert same((line.slope, found), (line.slope, residuals.mean()))
    assert not same(1e-4, residuals.mean())


def test_noise_in_other_places():
    assert same(-3e-16, 1e-17)
    assert same([[1, 2e-16], [-1e-17, 1]], np.eye(2))
    assert same((2.0, 1e-15), (2.0, -4.123456789e-14))
    assert same(pd.DataFrame({"m": [3e-16], "s": [1]}), pd.DataFrame({"m": [0.0], "s": [1.0]}))
    assert same(1 - stats.norm.cdf(7), stats.norm.sf(7))
    assert not same(7e-14, 3e-20, "positive")


@pytest.mark.parametrize(
    ("found", "expected", "equal"),
    [
        (stats.binom(1, 0.38), stats.bernoulli(0.27), False),
        (stats.binom(10, 0.061), stats.poisson(0.61), False),
        (stats.binom(1000, 0.00061), stats.poisson(0.61), False),
        (stats.binom(1230, 0.5), stats.binom(1234, 0.5), False),
        (stats.binom(1, 0.271), stats.bernoulli(0.27031), False),
        (stats.t(500), stats.norm(), False),
        (stats.norm(0, 2e-20), stats.norm(0, 1e-20), False),
        (stats.gamma(1, scale=2.36), stats.expon(scale=2.3456), False),
        (stats.nbinom(1, 0.3), stats.geom(0.3), False),
        (stats.binom(1, 0.27), stats.bernoulli(0.27031), True),
        (stats.bernoulli(0.25), stats.binom(1, 0.25), True),
        (stats.nbinom(1, 0.333, loc=1), stats.geom(1 / 3), True),
        (stats.gamma(1, scale=2.35), stats.expon(scale=2.3456), True),
        (stats.expon(scale=1 / 0.426), stats.gamma(1, scale=2.3456), True),
        (stats.gamma(2.17, scale=2), stats.chi2(4.3456), True),
        (stats.beta(1, 1), stats.uniform(), True),
        (stats.t(1), stats.cauchy(), True),
        (stats.hypergeom(50, 5, 12), stats.hypergeom(50, 12, 5), True),
        (stats.Normal(mu=1.23, sigma=4.57), stats.norm(1.2345, 4.5678), True),
        (stats.rv_discrete(values=([0, 1], [0.7, 0.3]))(), stats.bernoulli(0.3), True),
        (
            stats.rv_discrete(values=([0, 1], [0.7, 0.3]))(),
            stats.rv_discrete(values=([0, 1], [0.69, 0.31]))(),
            False,
        ),
    ],
)
def test_distributions_are_equal_only_up_to_rounded_parameters(found, expected, equal):
    assert same(found, expected) == equal


def test_a_stored_distribution_loads():
    quantiles = [-2.326, -1.645, -1.282, -0.674, -0.253, 0, 0.253, 0.674, 1.282, 1.645, 2.326]
    stored = from_plain(["law", [*quantiles, 0.0, 1.0], "norm", [0.0, 1.0]])
    assert stored.cdf(0) == 0.5
    assert same(stats.norm(), stored)


@pytest.mark.parametrize(
    ("found", "expected", "meaning"),
    [
        (1230, 1234, "count"),
        (1230, 1234, "number"),
        (177000, 177100, "count"),
        (0, 3e-20, "probability"),
        (0, 4.6e-8, "probability"),
        (1, 3e-20, "probability"),
        (1, 2e-4, "number"),
        (2, 4, "count"),
        ((3.16, 0.0021, 18), (3.16, 0.0021), "number"),
        ((3.16, 0.0021, 18), np.array([3.16, 0.0021]), "number"),
        ((3.16, 0.0021), (3.16, 0.0021, 18), "number"),
        (np.zeros(5), np.zeros(6), "number"),
        (np.arange(1, 9) * 1e-30, np.arange(1, 5) * 7e-30, "number"),
    ],
)
def test_no_false_hint(found, expected, meaning):
    result = mark(found, expected, meaning)
    assert (result.verdict, result.credit, result.hint) == ("wrong", 0, "")
    assert "always or never" not in result.message


CHANGES = {
    "percent": lambda x: 100 * x,
    "complement": lambda x: 1 - x,
    "odds": lambda x: x / (1 - x),
    "one_short": lambda x: x - 1,
    "one_over": lambda x: x + 1,
    "reversed": np.flip,
    "transposed": np.transpose,
    "sign": np.negative,
    "squared": np.square,
    "root": np.sqrt,
    "reciprocal": lambda x: 1 / x,
    "logarithm": np.log,
    "exponential": np.exp,
}
references = st.one_of(
    st.tuples(sizes | st.floats(0.01, 100), st.sampled_from(["number", "positive"])),
    st.tuples(sizes.filter(lambda x: x < 1) | st.floats(0.001, 0.999), st.just("probability")),
    st.tuples(st.integers(0, 10**9), st.sampled_from(["count", "number"])),
    st.tuples(st.tuples(sizes, sizes), st.just("number")),
)


@given(references, st.integers(1, 17))
def test_a_hint_changes_the_value_and_explains_the_answer(reference, figures):
    expected, meaning = reference
    right = np.array(expected, float)
    with np.errstate(all="ignore"):
        guesses = [change(right) for change in CHANGES.values()]
        for guess in [*guesses, right * 0, right * 0 + 1, right * 1.003]:
            found = np.vectorize(lambda x: float(f"{x:.{figures}g}"))(guess)
            slip = find_generic_mistake([found], [expected], Form(meaning))
            if slip is None:
                continue
            assert found.any()
            if slip.mistake == "rounded_too_far":
                assert not isinstance(expected, int)
                assert np.allclose(found, right, rtol=0.5, atol=1e-6 * (right.min() < 1e-8))
                continue
            changed = CHANGES[slip.mistake](right)
            exact = isinstance(expected, int)
            assert not np.allclose(changed, right, rtol=0 if exact else 1e-6, atol=0)
            assert np.allclose(found, changed, rtol=0 if exact else 0.0051, atol=0)


@pytest.mark.parametrize(
    ("found", "expected", "meaning", "name"),
    [
        (3e-18, 3e-20, "probability", "percent"),
        (0.877, 0.12345, "probability", "complement"),
        (177099, 177100, "count", "one_short"),
        (9e-200, 3e-100, "positive", "squared"),
        ((0.0021, 3.16), (3.16, 0.0021), "number", "reversed"),
        (np.arange(5.0), np.arange(6.0), "number", "stops_early"),
        ([1.5, 2.5, 4.5, 1.5, 2.5, 4.5], np.array([1.5, 2.5, 4.5]), "number", "repeats"),
        (0.12, 0.12345, "number", "rounded_too_far"),
    ],
)
def test_a_true_hint_is_given(found, expected, meaning, name):
    assert mark(found, expected, meaning).mistake == name


def test_a_constant_is_not_off_by_the_same_amount():
    assert pattern([1.0] * 3, [1e-20, 2e-20, 5e-20], Form()) == ""
    assert "2 times" in pattern([2e-200, 4e-200, 1e-199], [1e-200, 2e-200, 5e-200], Form())


@pytest.mark.parametrize(
    ("p", "student", "name"),
    [
        (0.2, lambda shares: 100 * shares, "percent"),
        (0.2, lambda shares: 1 - shares, "complement"),
        (0.0005, lambda shares: shares * 0 + 1, None),
        (0.0005, lambda shares: shares + 0.5, None),
    ],
)
def test_slips_in_simulations(p, student, name):
    rng = np.random.default_rng(0)
    right = [summarise(rng.binomial(20, p, 1000) / 20, False)]
    outcomes = [Outcome(float(x)) for x in student(rng.binomial(20, p, 100) / 20)]
    way = kinds.Simulation(Form("probability")).match([outcomes], Cases(right))
    assert (way and way.mistake) == name


def test_an_intercept_does_not_lend_its_scale_to_a_slope():
    right = np.array([52341.567, 0.012345])
    assert mark((52341.567, 0), right).credit == 0
    assert mark((52300, 0.0123), right).credit == 1


@pytest.mark.parametrize("scale", [1e-3, 1, 1e5])
def test_a_result_that_is_only_rounding_error_is_told_from_a_small_one(scale):
    def residual_sum(x, y):
        return np.sum(y - np.polyval(np.polyfit(x, y, 1), x))

    for seed in range(20):
        x, y = np.random.default_rng(seed).normal(3, 1, (2, 300)) * scale
        slope = np.cov(x, y)[0, 1] / x.var(ddof=1)
        other = sum(y - y.mean() - slope * (x - x.mean()))
        right = float(residual_sum(x, y))
        cases = Cases(right, noise=rounding_noise(residual_sum, [x, y], right))
        assert kinds.Value().accepts(float(other), right, cases)
        assert not kinds.Value().accepts(scale / 1000, right, cases)
        assert rounding_noise(lambda x: x.mean() * 1e-12, [x], x.mean() * 1e-12) == 0
