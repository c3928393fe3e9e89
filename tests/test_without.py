"""`without`: an answer has to be worked out without calling a function."""

import ast
import shutil

import pytest
from support import Notebook, grade, lost, refusal, solved, statgrade

from statgrade.inspection.forbidden import find_use
from statgrade.student.checker import Checker
from statgrade.student.files import read_checks

GRADER = """
import numpy as np
from scipy import stats

from statgrade import Activity

activity = Activity("By hand")

@activity.given
def a(rng):
    return rng.normal(10, 2, 30).round(2)

@activity.given
def b(rng):
    return rng.normal(11, 2, 30).round(2)

@activity.function(points=1, inputs=lambda rng: (rng.normal(5, 2, 6).round(1),))
def spread(x):
    return float(np.std(x, ddof=1))

@activity.value(points=1)
def sd(a):
    return spread(a)

@activity.value(points=1)
def by_scipy(a, b):
    return float(stats.ttest_ind(a, b).statistic)

@activity.value(points=2)
def t(a, b, sd):
    return float((a.mean() - b.mean()) / np.sqrt((sd**2 + b.var(ddof=1)) / 30))

@activity.value(points=1)
def p(t):
    return float(2 * stats.t.sf(abs(t), 58))

spread.without("np.std")
sd.without("std")
t.without("ttest_ind", "ttest_ind_from_stats")
p.without("ttest_ind")
"""
BY_HAND = "(a.mean() - b.mean()) / np.sqrt((sd**2 + b.var(ddof=1)) / 30)"
SOURCE = f"""
--- text
# By hand
--- code
import numpy as np
from scipy import stats

from statgrade.preview import start

check, given = start("hand")
a, b = given.a, given.b
--- code
def spread(x):
    return np.sqrt(np.sum((x - np.mean(x)) ** 2) / (len(x) - 1))  # SOLUTION
--- code
sd = spread(a)  # SOLUTION
--- code
by_scipy = stats.ttest_ind(a, b).statistic  # SOLUTION
--- code
check("spread", "sd", "by_scipy")
--- code
t = {BY_HAND}  # SOLUTION
--- code
check("t")
--- code
p = 2 * stats.t.sf(abs(t), 58)  # SOLUTION
--- code
check("p")
"""
BREACHES = [
    "both = {'mine': x.var() ** 0.5, 'theirs': x.std()}\ny = both['theirs']",
    "both = {0: x.var() ** 0.5, 1: x.std()}\ny = both[1]",
    "def both():\n    return x.var() ** 0.5, x.std()\nmine, y = both()",
    "def both():\n    return 1, x.std()\nu, v = both()\nw, z = both()\ny = u + z",
    "y = np.std(x)",
    "y = (x\n  .dropna()\n  .std())",
    "from numpy import std as s\ny = s(x)",
    "from numpy import std as y\ny = y(x)",
    "from numpy import *\ny = std(x)",
    "from numpy import *\nstd = std(x)\ny = std",
    "f = np.std\ng = f\ny = g(x)",
    "f = x.std\ny = f()",
    "lib = np\ny = x.apply(lib.std)",
    "y = list(map(np.std, x))",
    "y = partial(np.std, ddof=1)(x)",
    "y = getattr(np, 'std')(x)",
    "y = getattr(np, 's' + 'td')(x)",
    "n = 'td'\ny = getattr(x, f's{n}')()",
    "y = [getattr(x, n)() for n in ('mean', 'std')]",
    "y = np.__dict__['std'](x)",
    "y = operator.methodcaller('std')(x)",
    "y = x.agg('std')",
    "wanted = ['mean', 'std']\ny = df.groupby('g').agg({'h': wanted})",
    "y = df.groupby('g').agg(sd=('h', 'std'))",
    "y = df.pivot_table('h', 'g', aggfunc='std')",
    "y = eval('np.std(x)')",
    "exec('y = x.std()')",
    "get_ipython().run_line_magic('time', 'y = np.std(x)')",
    "def f(v):\n    return g(v)\ndef g(v):\n    return v.std()\ny = f(x)",
    "def f(v):\n    return std(v)\nfrom numpy import std\nstd = f(x)\ny = std",
    "def y(v, f=np.std):\n    return f(v)",
    "def y(v):\n    from numpy import std as s\n    return s(v)",
    "def y(v):\n    def inner():\n        return v.std()\n    return inner()",
    "def y(v):\n    try:\n        return v.std()\n    except Exception:\n        return 0",
    "def std(v):\n    return np.std(v)\ny = std(x)",
    "def run():\n    global y\n    y = x.std()\nrun()",
    "def fill(d):\n    d['s'] = x.std()\nd = {}\nfill(d)\ny = d['s']",
    "y = lambda v: v.std()",
    "from numpy import std as y",
    "class S:\n    def std(self):\n        return self.x.std()\ny = S().std()",
    "y = []\nfor g in groups:\n    y.append(g.std())",
    "last = 0\nfor g in groups:\n    y = last\n    last = g.std()",
    "for g in x:\n    y = g.std()\n    if y:\n        break\n    y = 0",
    "if flag:\n    y = x.std()\nelse:\n    y = 0",
    "y = {}\ny['s'] = x.std()",
    "def f():\n    return df['s']\ndf['s'] = x.std()\ny = f() + df['h']",
    "df['s'] = x.std()\ny = df['s'].max()",
    "m, s = x.mean(), x.std()\ny = s",
    "print(y := x.std())",
]
FAIR = [
    "df['z'] = df.h / df.h.std()\ndf = df.dropna()\npart = df[df.g == 1]\ny = part.h.var()",
    "try:\n    y = x.var() ** 0.5\n    print(x.std())\nexcept Exception:\n    pass",
    "both = {'mine': x.var() ** 0.5, 'theirs': x.std()}\ny = both['mine']",
    "def both():\n    return x.var() ** 0.5, x.std()\ny, theirs = both()",
    "std = (((x - x.mean()) ** 2).mean()) ** 0.5\ny = std",
    "def std(v):\n    return v.var() ** 0.5\ny = std(x)",
    "def y(v):\n    return std(v)\nstd = lambda v: v.var() ** 0.5",
    "from numpy import std, sqrt\ny = sqrt(x.var())",
    "from numpy import std, sqrt\ndef std(v):\n    return sqrt(v.var())\ny = std(x)",
    "def y(mean, std):\n    return std / mean",
    "y = [std**2 for std in spreads]",
    "row = table.iloc[0]\ny = table['std'] + row.std",
    "y = df.agg({'std': 'mean'}) + df.agg(top=('std', 'max'))",
    "y = dict(std=1)  # not np.std(x)",
    "y = stats.zscore(x)",
    "y = getattr(x, 'var')() ** 0.5",
    "y, theirs = x.var() ** 0.5, x.std()",
    "def y(v):\n    s = v.var() ** 0.5\n    print(s, np.std(v))\n    return s",
    "def y(v):\n    s, r = v.var() ** 0.5, v.std()\n    assert s == r\n    return s",
    "def y(v):\n    s = f(v)\n    if s != v.std():\n        raise ValueError\n    return s",
    "y, z = [], []\nfor g in groups:\n    y.append(g.var())\n    z.append(g.std())",
    "s = x.std()\ny = []\nfor g in groups:\n    s = g.var() ** 0.5\n    y.append(s)",
    "df['theirs'] = df['h'].std()\ny = (df['h'] ** 2).sum() / len(df)",
    "class S:\n    def std(self):\n        return self.x.var() ** 0.5\ny = S().std()",
]


def use_in(code):
    sources = [ast.get_source_segment(code, statement) for statement in ast.parse(code).body]
    return find_use(sources, "y", ["std"])


@pytest.mark.parametrize("code", BREACHES)
def test_a_use_is_found_however_it_is_reached(code):
    use = use_in(code)
    assert use.function == "std"
    assert use.line in code


@pytest.mark.parametrize("code", FAIR)
def test_own_names_and_comparisons_are_no_use(code):
    assert use_in(code) is None


def test_code_that_cannot_be_followed_is_neither_passed_nor_failed():
    nested = "".join(f"{' ' * n}for i{n} in x:\n{' ' * n} v{n} = v{n + 1}\n" for n in range(19))
    for code in ("y = getattr(np, 'dts'[::-1])(x)", f"{nested}y = v0.std()"):
        assert use_in(code) is not None
    for code in ("y = eval(text)", "d = {}\nd['s'] = x.std()\ny = pd.Series(d)"):
        assert use_in(code).function == ""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hand")
    Notebook.from_text(SOURCE).write(folder / "solutions/hand.ipynb")
    (folder / "graders").mkdir()
    (folder / "graders/hand.py").write_text(GRADER)
    (folder / "pyproject.toml").write_text('[tool.statgrade]\nseed = "a-private-seed"\n')
    statgrade("build", cwd=folder)
    return folder


SCIPY = "stats.ttest_ind(a, b)"
STUDENTS = {
    "alias": ({"t": "from scipy.stats import ttest_ind as t\nt = t(a, b)[0]"}, ["t"]),
    "star": ({"sd": "from numpy import *\nsd = std(a, ddof=1)"}, ["sd"]),
    "both": ({"t": f"t, p = {SCIPY}", "p": "print(p)"}, ["t", "p"]),
    "earlier_answer": ({"t": "t = by_scipy"}, ["t"]),
    "wrong_as_well": ({"t": "t = stats.ttest_ind(a, b + 1)[0]"}, ["t"]),
    "magic": ({"t": f"%time t = {SCIPY}[0]"}, ["t"]),
    "through_global": ({"t": f"def run():\n    global t\n    t = {SCIPY}[0]\nrun()"}, ["t"]),
    "method": ({"spread": "def spread(x):\n    return x.std(ddof=1)"}, ["spread"]),
    "helper": (
        {"spread": "from numpy import std as s\nh = lambda x: s(x, ddof=1)\nspread = h"},
        ["spread"],
    ),
    "pandas": ({"sd": "import pandas as pd\nsd = pd.Series(a).agg('std')"}, ["sd"]),
    "compares": ({"t": f"t = {BY_HAND}\nprint(np.isclose(t, {SCIPY}[0]))"}, []),
    "tried_first": ({"t": f"t = {SCIPY}[0]\nt = {BY_HAND}"}, []),
    "failed_first": ({"t": f"t = stats.ttest_ind(a)\nt = {BY_HAND}"}, []),
    "own_function": ({"t": f"def ttest_ind(a, b):\n    return {BY_HAND}\nt = ttest_ind(a, b)"}, []),
    "own_variable": ({"sd": "std = np.sqrt(a.var(ddof=1))\nsd = std"}, []),
    "inside_a_library": ({"sd": "sd = stats.sem(a) * np.sqrt(30)"}, []),
    "overwrites_later": ({"p": f"p = 2 * stats.t.sf(abs(t), 58)\nt = {SCIPY}[0]"}, []),
}


UNTRACED = {
    "filled_by_helper": f"out = []\ndef go():\n    out.append({SCIPY}[0])\ngo()\nt = out[0]",
    "filled_as_alias": f"out = dict()\nsame = out\nsame[0] = {SCIPY}[0]\nt = out[0]",
}


@pytest.fixture(scope="module")
def results(course):
    notebooks = {n: solved(course, "hand").answer(**cells) for n, (cells, _) in STUDENTS.items()}
    notebooks["mended_by_scipy"] = solved(course, "hand").answer(t="t = a.mean() - b.mean()")
    notebooks["mended_by_scipy"].append(f"t = {SCIPY}[0]")
    notebooks["from_output"] = solved(course, "hand").answer(t="t = _[0]").before("t", SCIPY)
    notebooks["stub"] = solved(course, "hand").answer(by_scipy="by_scipy = 2.0", t="t = by_scipy")
    notebooks["wrong_sd"] = solved(course, "hand").answer(sd="sd = spread(a) + 1")
    notebooks |= {n: solved(course, "hand").answer(t=code) for n, code in UNTRACED.items()}
    return grade(course, course / "class", notebooks, activity="hand")


@pytest.mark.parametrize("student", STUDENTS)
def test_a_breach_costs_its_own_answer_and_no_other(results, student):
    breaches = STUDENTS[student][1]
    assert lost(results[student]) == dict.fromkeys(breaches, "mistake")
    for answer in map(results[student]["by_name"].get, breaches):
        assert answer["score"] == 0
        assert "without calling" in answer["message"]


def test_nothing_is_carried_from_an_answer_that_the_forbidden_call_gives(results):
    assert results["stub"]["by_name"]["t"]["score"] == 0
    assert results["wrong_sd"]["by_name"]["t"]["verdict"] == "carried"


def test_a_breach_is_quoted(results):
    assert "`t = t(a, b)[0]`" in results["alias"]["by_name"]["t"]["message"]
    assert "`return x.std(ddof=1)`" in results["method"]["by_name"]["spread"]["message"]


def test_a_later_call_does_not_mend_a_wrong_answer(results):
    assert list(lost(results["mended_by_scipy"])) == ["t"]


@pytest.mark.parametrize("student", ["from_output", *UNTRACED])
def test_an_answer_that_may_rest_on_a_call_elsewhere_is_held(results, student):
    assert results[student]["by_name"]["t"]["verdict"] == "held"


@pytest.mark.parametrize(
    ("code", "state"),
    [
        ("def spread(x):\n    return x.std(ddof=1)", "failed"),
        (
            "s = np.std\ndef h(x):\n    return s(x)\ndef spread(x):\n    return h(x)",
            "failed",
        ),
        ("from functools import partial\nspread = partial(np.std, ddof=1)", "failed"),
        ("def std(x):\n    return x.var(ddof=1) ** 0.5\nspread = lambda x: std(x)", "passed"),
    ],
)
def test_the_check_tells_a_functions_breach(course, tmp_path, code, state):
    (path := tmp_path / "cell.py").write_text(f"import numpy as np\n{code}\n")
    exec(compile(path.read_text(), str(path), "exec"), namespace := {"__name__": "__main__"})
    checker = Checker(read_checks(course / "assignments/hand/A1").items)
    finding = checker.examine("spread", namespace)
    assert finding.state == state
    assert ("without calling `std`" in finding.message) == (state == "failed")


@pytest.mark.slow
def test_the_build_refuses_a_solution_that_breaks_its_own_rule(course, tmp_path):
    copy = shutil.copytree(course, tmp_path / "course", ignore=shutil.ignore_patterns("class"))
    Notebook.from_text(SOURCE.replace(BY_HAND, "by_scipy")).write(copy / "solutions/hand.ipynb")
    assert "loses points at t: `t` rests on the line `by_scipy =" in refusal("build", cwd=copy)
