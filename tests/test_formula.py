"""Formulas: what is read, what counts as equal, and what a wrong one is told."""

import ast
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from statgrade import Formula
from statgrade.compare.forms import FormError
from statgrade.compare.formula_parser import readings
from statgrade.compare.formula_values import values_of
from statgrade.compare.marks import Cases
from statgrade.inspection.namespace import LocalAnswers
from statgrade.kinds.base import Context

SE = "sqrt(p*(1-p)/n)"
MARGIN = "norm.ppf(0.975) * sigma / sqrt(n)"
BINOMIAL = "comb(n, k) * p**k * (1 - p)**(n - k)"
POISSON = "exp(-lam) * lam**k / factorial(k)"
DENSITY = "exp(-(x - mu)**2 / (2*sigma**2)) / (sigma*sqrt(2*pi))"
WELCH = "(xbar1 - xbar2) / sqrt(s1**2/n1 + s2**2/n2)"
EQUAL = {
    SE: [
        *("√(p(1-p)/n)", "SE = sqrt(p(1−p)/n)", "(p*(1-p)/n)^0.5", "np.sqrt((p - p²)/n)"),
        *(r"$\sqrt{\frac{p(1-p)}{n}}$", "\\sqrt{\frac{p\\left(1-p\right)}{n}}", "√[p·(1-p)÷N]"),
        *("sqrt(p(1-p))/√n", "math.sqrt(p*(1-p)/n) = SE", "SE(p) = (p(1-p)/n)**(1/2) = 0.05"),
        *("Sqrt(np(1-p))/n", "Eq(se, sqrt(p*(1 - p)/n))", r"n^{-1/2}\sqrt{p \times (1-p)}"),
        *("√p√(1-p)/√n", "(p(1-p)/n)^½", r"\sqrt{\frac1n p(1-p)}", "pow(p*(1-p)/n, .5);"),
    ],
    MARGIN: ["1.96σ/√n", "1.959964*sigma/n^.5", r"1.96\frac{\sigma}{\sqrt n}", "√(3.84σ²/n)"],
    "1.96*s/sqrt(n)": ["stats.norm.ppf(0.975)*s/np.sqrt(n)", "1.95996 s/√n", "qnorm(97.5%)s/√n"],
    "2*p*(1-p)": ["2p(1-p)", "2p - 2p^2", "1 - p² - (1-p)²", "p(1-p)2", "2 p (1 - p)"],
    "n*p*(1-p)": ["np(1-p)", "Var(X) = np - np^2"],
    "np(1-p)": ["n*p*(1-p)"],
    BINOMIAL: [
        *("n!/(k!(n-k)!) p^k (1-p)^(n-k)", r"\binom{n}{k}p^k(1-p)^{n-k}", "nCk p^k (1-p)^(n-k)"),
        *("C(n,k)p^k(1-p)^(n-k)", r"{n \choose k} p^k (1-p)^{n-k}", "(n choose k)pᵏ(1-p)^(n-k)"),
        "p**k*(1 - p)**(-k + n)*binomial(n, k)",
    ],
    POISSON: ["λ^k e^-λ / k!", r"\frac{\lambda^k e^{-\lambda}}{k!}", "E**(-lamda)*lamda**k/k!"],
    "lambda*exp(-lambda*x)": ["λe^(-λx)", "lam*np.exp(-lam*x)", "λe^-λx"],
    DENSITY: ["1/√(2πσ²) e^(-(x-μ)²/2σ²)", "0.3989/σ * exp(-0.5((x-µ)/σ)^2)"],
    WELCH: ["(x̄₁-x̄₂)/√(s₁²/n₁+s₂²/n₂)", r"\frac{\bar{x}_1-\bar x_2}{\sqrt{s_1^2/n_1+s_{2}^2/n_2}}"],
    "p_hat*(1-p_hat)/n": ["p̂(1-p̂)/n", r"\hat p(1-\hat{p})/n", "p-hat(1-phat)/n"],
    "n*(n-1)/2": ["nC2", "pairs: n(n-1)/2  # of people", r"{n(n-1) \over 2}"],
    "log(p/(1-p))": ["ln p - ln(1-p)", "logit(p)", "-np.log(1/p - 1)"],
    "abs(x - mu)/sigma": ["|x-μ|/σ", "sqrt((x-mu)^2)/sigma", r"\left|\frac{\mu-x}{\sigma}\right|"],
    "(b-a)**2/12": ["0.0833(b-a)^2", "1/12 (a-b)²", "1/12(a-b)²"],
    "s**2/(2*n)": ["s²/2n", "½s²/n"],
    "sqrt((N-n)/(N-1))": ["√(N-n)/√(N-1)"],
}
WRONG = [
    (SE, "p(1-p)/n", "square root is missing"),
    (SE, "sqrt(p(1-p))", "does not depend on `n`"),
    (SE, "sqrt(p(1-p))/n", "wrong rate"),
    (SE, "√p(1-p)/n", "read as `sqrt(p * (1 - p)) / n`"),
    (SE, "1.96 sqrt(p(1-p)/n)", "constant factor"),
    (SE, "sqrt(p(1-p)/(n-1))", "n against n - 1"),
    (SE, "(p(1-p)/n)^1/2", "brackets"),
    ("a/(a+b)", "a/a+b", "brackets"),
    (SE, "sqrt(p/n)", "`p` in the wrong way"),
    (SE, "sqrt(p(1+p)/n)", "wrong sign"),
    (SE, "sqrt(n/(p(1-p)))", "upside down"),
    (SE, "sqrt(n p(1-p))", "A total"),
    (SE, "sqrt(p(p-1)/n)", "undefined"),
    (SE, "sqrt(pq/n)", "it uses `pq`. Write it in terms of `n`, `p`"),
    (SE, "sqrt(p(1-p)/n", "bracket is not closed"),
    (SE, "sqrt(p(1-p)/n) +", "ends too soon"),
    (SE, "0.05", "constant"),
    (SE, 0.05, "in quotes"),
    (SE, [SE], "in quotes"),
    (MARGIN, "2σ/√n", "three figures"),
    (MARGIN, "1.95σ/√n", "constant factor"),
    (MARGIN, "1.645σ/√n", "constant factor"),
    ("1.96*s/sqrt(n)", "1.97s/√n", "constant factor"),
    ("(b-a)**2/12", "0.083(b-a)^2", "three figures"),
    ("(x - mu)/sigma", "(μ-x)/σ", "wrong sign"),
    ("(x - mu)/sigma", "x-μ/σ", "brackets"),
    ("(x - mu)/sigma", "|x-μ|/σ", "absolute"),
    ("1-(1-p)**n", "(1-p)^n", "complement"),
    (BINOMIAL, "p^k (1-p)^(n-k)", "number of"),
    (POISSON, "k^λ e^-k / λ!", "changed places"),
    (WELCH, "(xbar1 - xbar2)/(s1/√n1 + s2/√n2)", "denominator"),
    ("n*(n+1)/2", "n(n+1)/2 + 1", "added"),
    (DENSITY, "0", "constant"),
]


def judge(right, found, **options):
    kind = Formula(**options)
    kind.validate(right)
    return kind.judge("f", LocalAnswers({"f": found}), Cases(right))


@pytest.mark.parametrize(("right", "found"), [(r, f) for r in EQUAL for f in (r, *EQUAL[r])])
def test_any_usual_notation_passes(right, found):
    mark = judge(right, found)
    assert mark.verdict == "correct", mark.message
    assert judge(right, mark.found).verdict == "correct"


@pytest.mark.parametrize(("right", "found", "told"), WRONG)
def test_a_wrong_formula_is_told_the_difference(right, found, told):
    mark = judge(right, found)
    assert mark.verdict in ("wrong", "mistake") and mark.credit < 1
    assert told in mark.message
    assert right not in mark.message or right in str(found)


@pytest.mark.parametrize(
    "found",
    [r"\sum_i p/n", "square root of p(1-p)/n", "p ± n", r"p\n", "(p(1-p)/n)^0,5", "p+" * 400],
)
def test_notation_that_cannot_be_read_is_held(found):
    assert judge(SE, found).hold.cause == "formula"


def test_symbols_have_ranges():
    assert judge("x", "|x|").verdict == "correct"
    assert judge("x", "|x|", symbols={"x": (-3, 3)}).credit < 1
    assert judge("log(x^2)", "2 ln x", symbols={"x": (-3, 3)}).credit < 1
    assert judge("(-1)^j", "cos(pi j)", symbols={"j": range(9)}).verdict == "correct"
    assert judge("npq", "np(1-p)", symbols={"n": None, "p": None, "q": "1-p"}).credit == 1
    assert "should not" in judge("np", "np/k", symbols=["n", "p", "k"]).message


@pytest.mark.parametrize(
    ("right", "symbols", "told"),
    [("s/2n", (), "two ways"), (SE, ["p"], "uses `n`"), ("log(-x)", (), "ranges"), (None, (), "")],
)
def test_an_unusable_reference_is_refused(right, symbols, told):
    with pytest.raises(FormError, match=f"no usable formula.*{told}"):
        Formula(symbols=symbols).validate(right)


def test_text_is_never_run_and_costs_little(tmp_path):
    started = time.process_time()
    for found in (
        f"open({str(tmp_path / 'x')!r}, 'w')",
        *("9^9^9^9^9 p n", "9" * 400 + "!", "n" + "!" * 190, "(" * 200 + "p" + ")" * 200),
        *(
            "-" * 190 + "p",
            "√" * 190 + "p",
            "np" * 240,
            "np" * 95,
            "frac" * 120,
            "1.11p+n/" * 39 + "n",
        ),
    ):
        assert judge(SE, found).credit == 0
    assert time.process_time() - started < 5 and not list(tmp_path.iterdir())


PIECES = [*"pn12.()[]{}|+-*/^!,=_ √²%\\e", "sqrt", r"\frac", "log", "C", "1.96", "max", "1e999"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=8))
def test_any_text_gets_a_mark(found):
    assert judge(SE, found).message


PYTHON = st.recursive(
    st.sampled_from(["p", "n", "2", "0.5"]),
    lambda parts: (
        st.tuples(parts, st.sampled_from(["+", "-", "*", "/", "**", "*-"]), parts).map("".join)
        | parts.map("({})".format)
        | parts.map("np.sqrt({})".format)
    ),
    max_leaves=6,
)


@given(PYTHON)
def test_python_is_read_as_python_reads_it(text):
    (tree,) = readings(text, ["p", "n"])
    assert ast.dump(ast.parse(ast.unparse(tree))) == ast.dump(ast.parse(text))
    assert values_of(tree, dict.fromkeys(["", "p", "n"], np.ones(3))).shape == (3,)


def test_sympy_expressions_are_read_and_carried():
    sympy = pytest.importorskip("sympy")
    p, n = sympy.symbols("p n", positive=True)
    se = sympy.sqrt(p * (1 - p) / n)
    assert judge(SE, se).verdict == judge(SE, sympy.Eq(sympy.Symbol("se"), se)).verdict == "correct"
    right = Formula().expect(lambda: se, Context([], [], None, None))
    assert judge(right, "√(p(1-p)/n)").verdict == "correct"
    assert float(judge(right, "p(1-p)/n").carry.subs({p: 0.5, n: 5})) == pytest.approx(0.05)
    assert judge(right, "9^9^9^9 p").carry is None
