"""The catalogue of slips: the first edit that mends some code has to name its true cause."""

import ast
import re
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import ROOT

from statgrade.catalogue import Scope, edits, typed_numbers, vague_edits

X = np.array([3.1, 0.4, 7.9, 2.2, 5.5, 1.3, 11.6])
NOTEBOOK = {
    "np": np,
    "stats": stats,
    "x": X,
    "y": np.array([2.0, 1.7, 9.4, 0.3, 4.1, 3.3, 8.2]),
    "m": np.column_stack([X, X**2 % 5, np.sqrt(X)]),
    "table": pd.DataFrame({"height": X, "weight": X[::-1] ** 2, "age": [*X[1:], np.nan]}),
    "p": 0.13,
    "level": 0.9,
    "sens": 0.83,
    "spec": 0.94,
}
KINDS = {float: "number", np.ndarray: "array", pd.DataFrame: "table"}
LOOP = "def f(v):\n    t = {}\n    for a in v:\n        t {} a\n{}    return t"
DRAWS = "def f(rng):\n    u = rng.random(9)\n    return (u + 2 * {}).sum()"

# The slip, the student's code, and the right code. The last statement is the answer.
SLIPS = [
    ("ddof", "np.std(x)", "np.std(x, ddof=1)"),
    ("ddof", "sum((x - x.mean()) ** 2) / len(x)", "np.var(x, ddof=1)"),
    ("power_or_product", "sens * p + 1", "sens**p + 1"),
    ("power_or_product", "k = 3\np * k * (1 - p) * (9 - k)", "p**3 * (1 - p) ** 6"),
    ("order_of_steps", "np.mean(abs(x) - abs(y))", "np.mean(abs(x - y))"),
    ("order_of_steps", "np.mean(abs(x) - y)", "np.mean(abs(x - y))"),
    ("same_entry", "[m[0].sum() for i in range(3)]", "m[:3].sum(1)"),
    ("same_entry", "[m[0].sum() for row in m]", "m.sum(1)"),
    ("wrong_index", "t = np.array([p, sens]) * [spec, level]\nt[1] / 3", "p * spec / 3"),
    ("term_counted_once", "s = np.sum(x**2)\nnp.log(p) - s", "np.sum(np.log(p) - x**2)"),
    ("rank_correlation", "stats.spearmanr(x, y)[0]", "np.corrcoef(x, y)[0, 1]"),
    ("rank_correlation", "table.corr(method='kendall').iloc[0, 1]", "table.corr().iloc[0, 1]"),
    ("slope_or_correlation", "stats.linregress(x, y).slope", "np.corrcoef(x, y)[0, 1]"),
    (
        "total_incomplete",
        "def f(v):\n t = 0\n r = []\n for a in v:\n  t = t + a\n  r += [a / t]\n return r\nf(x)",
        "x / x.sum()",
    ),
    ("order_of_steps", "a = np.sqrt(x**2)\nnp.mean(a)", "np.mean(x**2) ** 0.5"),
    ("wrong_count", "n, k = 9, 2\np ** (n - k)", "p**2"),
    ("wrong_variable", "a = x[0] * 2\nb = x[1] * 3\nc = y[2] * 4\na + b + c", "x[:3] @ [2, 3, 4]"),
    ("conditional_for_joint", "v = x\nv = v[v > 2]\nnp.mean(v < 6)", "np.mean((x > 2) & (x < 6))"),
    ("not_called", "def f(v):\n v = v.copy()\n v.sort\n return v[:3]\nf(x)", "np.sort(x)[:3]"),
    ("wrong_count", "np.bincount([0, 0, 1, 1, 1, 2, 2], x) / 3", "[1.75, 5.2, 6.45]"),
    ("not_centred", "a = (x - 0.5) * y\na + 3 * x", "(x - 0.5) * (y + 3)"),
    (
        "old_index",
        "s = table.height.sort_values()\ns.values @ s.index.values",
        "np.sort(x) @ range(7)",
    ),
    ("wrong_axis", "m.mean(1)", "m.mean(axis=0)"),
    ("rows_as_variables", "np.corrcoef(m)[0, 1]", "np.corrcoef(m.T)[0, 1]"),
    ("sum_for_mean", "sum(a > 3 for a in x)", "np.mean(x > 3)"),
    ("mean_or_median", "x.mean()", "np.median(x)"),
    ("variance_for_sd", "stats.norm.cdf(1, 4, x.var())", "stats.norm.cdf(1, 4, x.std())"),
    ("variance_for_sd", "sigma = p\nsigma / np.sqrt(40)", "np.sqrt(p / 40)"),
    ("swapped_entries", "np.polyval(x[:3], 2.0)", "np.polyval(x[2::-1], 2.0)"),
    ("brackets", "p * sens + 1 - p * spec", "p * sens + (1 - p) * spec"),
    ("rate_for_scale", "stats.expon(scale=p).cdf(1)", "stats.expon(scale=1 / p).cdf(1)"),
    ("wrong_tail", "stats.norm.cdf(1.2)", "stats.norm.sf(1.2)"),
    ("density_for_probability", "stats.norm.pdf(1.2)", "stats.norm.sf(1.2)"),
    ("discrete_end_point", "1 - stats.binom.cdf(3, 9, p)", "stats.binom.sf(2, 9, p)"),
    ("one_tail_for_two", "stats.norm.ppf(level)", "stats.norm.ppf(0.95)"),
    ("complement", "(1 - p) * spec", "(1 - p) * (1 - spec)"),
    ("strict_or_inclusive", "np.mean(x > 3.1)", "np.mean(x >= 3.1)"),
    ("range_end", "sum(p**k for k in range(4))", "sum(p**k for k in range(5))"),
    ("extra_abs", "np.mean(abs(x - y) ** 3)", "np.mean((x - y) ** 3)"),
    ("order_of_steps", "np.sqrt(np.mean(x - y) ** 2)", "np.sqrt(np.mean((x - y) ** 2))"),
    ("missing_root", "np.mean((x - y) ** 2)", "np.sqrt(np.mean((x - y) ** 2))"),
    ("brackets", "y - p + sens * x", "y - (p + sens * x)"),
    ("brackets", "p / p + sens * spec", "p / (p + sens * spec)"),
    ("log_base", "np.log10(p) + np.log10(x)", "np.log(p * x)"),
    ("caret_for_power", "3 * x^2 + y^2", "3 * x**2 + y**2"),
    ("and_or", "np.mean((x > 1) | (x < 6))", "np.mean((x > 1) & (x < 6))"),
    ("missing_condition", "y @ (x < 4 + 3 * sens)", "y @ (abs(x - 4) < 3 * sens)"),
    ("reversed_conditional", "(x > 3)[y > 4].mean()", "(y > 4)[x > 3].mean()"),
    ("swapped_arguments", "np.polyfit(y, x, 1)", "np.polyfit(x, y, 1)"),
    ("wrong_column", "table['weight'].mean()", "x.mean()"),
    ("percent_for_fraction", "100 * np.mean(x > 3)", "np.mean(x > 3)"),
    ("rounding_direction", "int(x.sum() * p)", "np.ceil(x.sum() * p)"),
    ("not_normalised", "x * y", "x * y / (x @ y)"),
    ("missing_values", "len(table)", "6"),
    ("absolute_change", "np.diff(x)", "x[1:] / x[:-1] - 1"),
    ("missing_term", "np.sum((x > 3) * np.log(p))", "stats.bernoulli.logpmf(x > 3, p).sum()"),
    ("brackets", "p / p + sens, spec / spec + level", "p / (p + sens), spec / (spec + level)"),
    ("missing_factor", "p * sens / (p * sens + spec)", "1 / (1 + spec * (1 - p) / p / sens)"),
    ("argument_ignored", "def f(v, mu):\n return v - v.mean()\nf(x, p)", "x - p"),
    ("whole_result", "np.linalg.lstsq(m, y)", "np.linalg.lstsq(m, y)[0]"),
    ("brackets", "1 / 1 + np.exp(-x)", "1 / (1 + np.exp(-x))"),
    ("wrong_sign", "1 / (1 + np.exp(p * x))", "1 / (1 + np.exp(-p * x))"),
    ("not_clipped", "np.mean(x - y)", "np.maximum(x - y, 0).mean()"),
    ("earlier_or_later", "(x[3] - x[2]) / x[3]", "x[3] / x[2] - 1"),
    ("sd_for_standard_error", "(sum((x - x.mean()) ** 2) / (len(x) - 1)) ** 0.5", "stats.sem(x)"),
    ("order_of_steps", "(table - 4).corr().abs().iloc[0, 1]", "abs(table - 4).corr().iloc[0, 1]"),
    ("missing_square", "x * np.sqrt(1 - p)", "x * np.sqrt(1 - p**2)"),
    ("mean_or_median", "table.agg('median')", "table.mean()"),
    ("variance_for_sd", "table.height.agg(sd='var')", "table.height.agg(sd='std')"),
    ("sd_for_standard_error", "table.agg({'age': ['std']})", "table.agg({'age': ['sem']})"),
    ("wrong_summary", "table.agg(a=('age', 'max'))", "table.agg(a=('age', 'mean'))"),
    ("ddof", "table.agg('std')", "table.std(ddof=0)"),
    ("wrong_count", "x.sum() / 20", "x.mean()"),
    ("wrong_count", "a, b, c = x[:3]\na / len(x)", "x[0] / (x[0] + x[2])"),
    ("missing_factor", "n, k = 9, 4\n126 * p**k", "stats.binom.pmf(4, 9, p)"),
    ("typed_for_argument", "def f(v):\n    return np.arange(3)\nf(x)", "np.arange(7)"),
    ("ties", "sum(1 if a > 3.1 else 0 for a in x)", "3.5"),
    (
        "left_over_variable",
        "for a in x:\n    if a < 1:\n        best = a\ny * a",
        "y * 0.4",
    ),
    (
        "training_or_test",
        "def f(x, y, x_test, y_test):\n return np.polyfit(x_test, y_test, 1)\nf(x, y, y**2, x**2)",
        "np.polyfit(x, y, 1)",
    ),
    ("and_or", "np.logical_or(x > 1, x < 6).mean()", "np.mean((x > 1) & (x < 6))"),
    ("missing_factor", "x * x - x * y + y * y", "(x - y) ** 2"),
    (
        "extra_intercept",
        "from statsmodels.formula.api import ols\nols('weight~height', table).fit().params.height",
        "x @ table.weight / (x @ x)",
    ),
    (
        "not_updated",
        "t = 0\nlast = x[0]\nfor a in x[1:]:\n    t += (a - last) ** 2\nt",
        "np.sum(np.diff(x) ** 2)",
    ),
    ("not_reset", "t = 2\nfor a in x:\n    t += a\nfor a in y:\n    t += a\nt", "2 + y.sum()"),
    ("wrong_field", "table.height.describe()['50%']", "x.mean()"),
    ("missing_denominator", "import math\n(1 + math.erf(p)) / 2", "stats.norm.cdf(p)"),
    ("missing_values", "table.height.pct_change().to_numpy()", "x[1:] / x[:-1] - 1"),
    (
        "not_reset",
        "def f(v):\n t = 0\n for a in v: t = t + a\n for a in v: t = t + a**2\n return t\nf(x)",
        "x @ x",
    ),
    ("sum_for_mean", "t = np.sum((x - y) ** 2)\nnp.sqrt(t)", "np.mean((x - y) ** 2) ** 0.5"),
    ("wrong_constant", "k = 0\nx.sum() + k", "x.sum() + 1"),
    ("swapped_targets", "a, b = np.diag(m)[:2].ravel()\na, b", "m[1, 1], m[0, 0]"),
    (
        "combinations_or_permutations",
        "from math import factorial\nfactorial(9) / factorial(6)",
        "84",
    ),
    (
        "reversed_conditional",
        "from sklearn.metrics import recall_score\nrecall_score([1, 1, 1, 0], [1, 0, 0, 1])",
        "0.5",
    ),
    ("probability_or_quantile", "stats.norm.isf(p)", "stats.norm.sf(p)"),
    ("strict_or_inclusive", "table.height.gt(3.1).mean()", "np.mean(x >= 3.1)"),
    ("max_for_maximum", "np.max(x - y, 0).mean()", "np.maximum(x - y, 0).mean()"),
    ("argsort_for_rank", "np.argsort(x) + 1", "stats.rankdata(x)"),
    ("wrong_pairs", "sum(a > b for a, b in zip(x, y))", "np.sum(x[:, None] > y)"),
    ("free_location", "stats.expon.fit(x)[1]", "x.mean()"),
    ("integers_for_mask", "def f(v):\n k1 = 1 * (v > 3)\n return v[k1].sum()\nf(x)", "28.1"),
    ("reshape_for_transpose", "np.array([x, y]).reshape(7, 2)", "np.c_[x, y]"),
    ("repeated_index", "t = np.zeros(2)\nt[[0, 0, 1]] += x[:3]\nt", "[3.5, 7.9]"),
    ("extra_abs", "np.mean(abs(x - 5) > 2)", "np.mean(x < 3)"),
    ("entries_for_rows", "np.sum(m > 2)", "np.sum((m > 2).all(axis=1))"),
    ("row_for_column", "m[0].mean(), m[1].mean()", "m.mean(0)[:2]"),
    ("brackets", "np.mean(x) ** 1/2", "np.mean(x) ** 0.5"),
    ("upside_down", "n = len(x)\nsens * (n - 1) / n", "sens * 7 / 6"),
    ("miscopied", "p * 0.468", "p * 0.486"),
    ("miscopied", "2.62 * p", "2.062 * p"),
    ("units", "sens * 0.8 / (sens * 0.8 + p * 0.2)", "sens * 0.08 / (sens * 0.08 + p * 0.92)"),
    ("one_comparison_for_two", "sum(a and b < 3 for a, b in zip(x, y))", "2"),
    ("line_not_continued", "def f(v):\n t = v.sum()\n + v.max()\n return t\nf(x)", "43.6"),
    ("outside_loop", "t = []\nfor a in x:\n    d = a**2\nt.append(d)\nsum(t)", "x @ x"),
    (
        "not_reset",
        "t = 0\nk = []\nfor row in m:\n    for a in row:\n        t += a\n    k.append(t)\nk",
        "m.sum(1)",
    ),
    (
        "else_indented_wrongly",
        "k = 0\nfor a in x:\n    if a > 3:\n        k += a\nelse:\n    k -= a\nk",
        "x[x > 3].sum() - x[x <= 3].sum()",
    ),
    (
        "if_for_elif",
        "k = 0\nfor a in x:\n if a > 5: k += a\n if a < 1: k -= a\n else: k += 100\nk",
        "324.6",
    ),
    (
        "best_not_kept",
        "top = 0\nfor i in range(7):\n    if y[i] > top:\n        at = i\nx[at]",
        "x[y.argmax()]",
    ),
    ("break_or_continue", "k = 0\nfor a in x:\n if a < 1: break\n k += a\nk", "31.6"),
    (
        "overwritten_variable",
        "kept = x[x > 1]\nkept = x[x < 7]\nkept.sum()",
        "x[(x > 1) & (x < 7)].sum()",
    ),
    ("misspelt", "np.meen(x)", "x.mean()"),
    ("misspelt", "np.std(x, dof=1)", "x.std(ddof=1)"),
    ("misspelt", "table['Height'].sum()", "x.sum()"),
    ("misspelt", "2 * levl", "2 * level"),
    ("global_for_argument", "def f(v):\n    return x.sum() / len(x)\nf(y)", "y.mean()"),
    ("overwritten_total", LOOP.format(0, "=", "") + "\nf(x)", "x.sum()"),
    ("accumulator_start", LOOP.format(0, "*=", "") + "\nf(x)", "x.prod()"),
    ("return_in_loop", LOOP.format(0, "+=", "    ") + "\nf(x)", "x.sum()"),
    (
        "reused_draw",
        DRAWS.format("u") + "\nf(np.random.default_rng(1))",
        DRAWS.format("rng.random(9)") + "\nf(np.random.default_rng(1))",
    ),
]


def statements(text):
    *steps, last = (ast.get_source_segment(text, node) for node in ast.parse(text).body)
    return [*steps, f"answer = {last}"]


def run(sources):
    """The answer, and the failure if there is one."""
    namespace = dict(NOTEBOOK)
    try:
        exec("\n".join(sources), namespace)
        return np.asarray(namespace["answer"], float), ""
    except Exception as error:
        return None, f"{type(error).__name__}: {error}"


def edits_giving(text, wanted):
    sources, right = statements(text), run(statements(wanted))[0]
    variables = {name: KINDS.get(type(value), "other") for name, value in NOTEBOOK.items()}
    scope = Scope(variables, list(NOTEBOOK["table"]), run(sources)[1])
    for edit in islice(edits(sources, scope), 400):
        found, _ = run(edit.applied_to(sources))
        if found is not None and found.shape == right.shape and np.allclose(found, right, 1e-9):
            yield edit


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("slip", "wrong", "right"), SLIPS)
def test_the_first_edit_that_mends_names_the_cause(slip, wrong, right):
    edit = next(edits_giving(wrong, right))
    assert edit.mends.name == slip, edit.label


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("slip", "right", "wrong"),
    [
        ("variance_for_sd", "x.std()", "np.var(x)"),
        ("missing_root", "np.sqrt(np.mean(x**2))", "x @ x / 7"),
        ("sum_for_mean", "np.mean(x > 3)", "4"),
        ("point_for_cumulative", "stats.poisson.sf(2, p)", "stats.poisson.pmf(3, p)"),
    ],
)
def test_an_edited_reference_names_the_slip_that_it_makes(slip, right, wrong):
    assert next(e.makes.name for e in edits_giving(right, wrong) if e.makes) == slip


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("said", "wrong", "right"),
    [
        ("count `np.size", "np.linalg.norm(x) / np.size(x)", "np.mean(x**2) ** 0.5"),
        ("`ascending`", "table.age.rank(ascending=False)[:4]", "table.age.rank()[:4]"),
        ("twice as much in the tail", "stats.norm.ppf(0.9)", "stats.norm.ppf(0.95)"),
        ("once too often", "(sens / p) * (spec / p)", "sens * spec / p"),
        ("`b` is worked out", "def f(v):\n a = v[0]\n b = v[4]\n return a\nf(x)", "x[4]"),
        (
            "are mixed up",
            "r = stats.linregress(x, y)\nnp.append(r.slope, r.intercept)",
            "np.polyfit(x, y, 1)[::-1]",
        ),
    ],
)
def test_the_idea_says_only_what_the_edit_shows(said, wrong, right):
    assert said in next(edits_giving(wrong, right)).mends.idea


def test_what_the_reference_works_from_is_tried_and_never_told():
    numbers = typed_numbers(ast.parse("def f(p): return g([5, 12], p) / 40"))
    scope = Scope({"p": "number", "q": "number"}, needed=["p"], numbers=numbers)
    found = {e.source: e.mends.idea for e in islice(edits(["a = g([4, 8], q) / 25"], scope), 400)}
    assert "`[4, 8]`" in found["a = g([5, 12], q) / 25"]
    assert "`25`" in found["a = g([4, 8], q) / 40"]
    assert "`q`" in found["a = g([4, 8], p) / 25"]
    assert not any(re.search("12|40", idea) for idea in found.values())


def test_an_edit_keeps_what_was_typed():
    source = "def f(é):\r\n\tσ = 'µ'; s = np.std( é )  # écart\r\n\treturn s"
    edit = next(edit for edit in edits(["a = 1", source]) if "ddof=1" in edit.label)
    assert edit.statement == 1
    assert edit.line == "σ = 'µ'; s = np.std( é )  # écart"
    assert edit.source == source.replace("( é )", "(é, ddof=1)")
    assert edit.label == "np.std( é ) -> np.std(é, ddof=1)"


@pytest.mark.parametrize(
    "source",
    ["", "%time x", "x = (", "\0", "x = " + "1 + " * 3000 + "1", "np.sqrt() / sum()", "x = 1e999"],
    ids=range(7),
)
def test_odd_code_costs_only_its_own_edits(source):
    assert any(edit.mends.name == "ddof" for edit in islice(edits([source, "y = x.std()"]), 2000))
    assert all(edit.source != source for edit in islice(edits([source]), 2000))


def test_edits_of_real_code_parse_and_differ():
    text = (ROOT / "graders/regression.py").read_text("utf-8")
    functions = [node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef)]
    for function in functions[::4]:
        function.decorator_list = []
        source = ast.unparse(function)
        found = list(islice(edits([source]), 400))
        assert len({source, *(edit.source for edit in found)}) == len(found) + 1
        for edit in found:
            ast.parse(edit.source)
            assert edit.line in source
            for slip in filter(None, (edit.mends, edit.makes)):
                assert re.fullmatch("[a-z_]+", slip.name)
                assert slip.credit in (0, 0.25, 0.5)


def test_a_plot_with_styles_for_keywords_gets_the_reference_s_data():
    scope = Scope({"x": "array", "y": "array"})
    scope.references = ast.parse("def answer(x, y):\n    return Plot(Points(x, y))").body
    found = vague_edits(["ax.plot(y, color='red', label='a')", "ax.plot(y, y)"], scope, "answer")
    assert "ax.plot(x, y)" in [edit.source for edit in found]


def test_a_piece_of_the_reference_shows_where_code_goes_wrong_and_is_not_quoted():
    reference = "def answer(x, y):\n    low = y < 3\n    return x[~low].std() - x[low].std()"
    variables = {"x": "array", "y": "array", "np": "other"}
    scope = Scope(variables, references=ast.parse(reference).body)
    sources = ["top = x[y >= 3].std()", "answer = top - x.std()"]
    right = X[NOTEBOOK["y"] >= 3].std() - X[NOTEBOOK["y"] < 3].std()
    found = vague_edits(sources, scope, "answer")
    edit = next(edit for edit in found if np.array_equal(run(edit.applied_to(sources))[0], right))
    assert edit.is_vague and edit.line == sources[1]
    assert re.search(r"`x(\.std\(\))?` is not .* leaves `y` out", edit.mends.idea)
    assert "3" not in edit.mends.idea
