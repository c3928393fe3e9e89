"""Marks follow the student's own code: what is carried, which rounding passes, and which slip."""

import re

import pytest
from kernels import execute, shown
from support import Notebook, grade, lost, read_results, solved

from statgrade.student.given import read_given

WRONG_SPREAD = "def spread(x):\n    return np.ptp(x) / 4"
OPTIMISED = """from scipy.optimize import minimize
def spread(x):
    cost = lambda p: len(x) * np.log(abs(p[1])) + np.sum((x - p[0]) ** 2) / (2 * p[1] ** 2)
    return abs(minimize(cost, [np.median(x), 1], method="Nelder-Mead").x[1])"""
# Each: the cells retyped, and the answers that lose points.
CARRIED = {
    "after an error": ({"spread": "def spread(x):\n    return np.sdt(x)"}, ["spread"]),
    "after a syntax error": ({"spread": "def spread(x)\n    return np.std(x)"}, ["spread"]),
    "after a blank function": ({"spread": "def spread(x):\n    ..."}, ["spread"]),
    "after a blank value": ({"sd": "sd = ..."}, ["sd"]),
    "after a hang": ({"spread": "def spread(x):\n    while True: pass"}, ["spread"]),
    "after a print": ({"spread": "def spread(x):\n    print(np.std(x))"}, ["spread"]),
    "by a route of its own": (
        {
            "mean": "mean = np.median(sample)",
            "se": "se = np.sqrt(np.sum((sample - mean) ** 2)) / 400",
        },
        ["mean"],
    ),
    "by other names and types": (
        {"spread": "def spread(values, tidy=True):\n    return np.ptp(values)"}
        | {"sd": "sd = spread(values=list(sample))"},
        ["spread"],
    ),
    "through a helper": (
        {
            "spread": WRONG_SPREAD,
            "se": "def error(x):\n    return spread(x) / 20\nse = error(sample)",
        },
        ["spread"],
    ),
    "with a slip of its own": (
        {"spread": WRONG_SPREAD, "se": "se = sd / len(sample)"},
        ["spread", "se"],
    ),
    "past a figure that draws from a shared generator": (
        {
            "mean": "mean = np.mean(sample)\nimport matplotlib.pyplot as plt\n"
            "g = np.random.default_rng(1)\nfig, ax = plt.subplots()\nax.hist(g.random(9))",
            "spread": WRONG_SPREAD,
            "se": "se = sd / 20 * (g.random() == np.random.default_rng(1).random(10)[9])",
        },
        ["spread"],
    ),
    "from the next answer of the same check": (
        {
            "mean": "sd = np.ptp(sample) / 4\nmean = (np.mean(sample**2) - sd**2) ** 0.5",
            "sd": "pass",
        },
        ["sd"],
    ),
    "made afresh": ({"spread": WRONG_SPREAD, "sd": "sd = np.ptp(sample) / 4"}, ["spread", "sd"]),
    "typed": ({"sd": "sd = 4.25", "se": "se = 0.2125"}, ["sd"]),
    "typed in code": ({"sd": "sd = 4.25", "se": "se = 4.25 / np.sqrt(400)"}, ["sd"]),
    "a choice": ({"se": "se = sd * 20", "larger": "larger = 'a'"}, ["se"]),
    "a shared step": (
        {"mean": "data = sample**2\nmean = data.mean()", "sd": "sd = spread(data)"},
        ["mean"],
    ),
    "a shared step that no edit mends": (
        {"mean": "data = np.cumsum(np.sort(sample))[::7]\nmean = data.mean()"}
        | {"sd": "sd = data.std()"},
        ["mean"],
    ),
    "a reused name that an error left undefined": (
        {
            "spread": "def spread(x):\n    return np.sdt(x)",
            "sd": "t = spread(sample)\nu = t\nsd = u",
            "standardise": "def standardise(x):\n    return (x - x.mean()) / spread(x)\nt = 1",
        },
        ["spread"],
    ),
    "through a pandas expression": (
        {
            "sd": "sd = 2.5",
            "se": "import pandas as pd\nse = pd.Series([20]).to_frame('n').eval('@sd / n')[0]",
        },
        ["sd"],
    ),
    "through a function that takes many samples": (
        {"spread": "def spread(x):\n    return np.ptp(x, axis=-1) / 3.7"}
        | {"sd": "sd = spread(np.array([sample, 2 * sample]))[0]"},
        ["spread"],
    ),
    "typed in a call": ({"sd": "sd = 4.0", "se": "se = np.divide(4, 20)"}, ["sd"]),
    "from a later answer": (
        {"mean": "mean = ...", "share_high": "share_high = ...\nmean = share_high"},
        ["mean", "share_high"],
    ),
}
ROUNDED = {
    "typed steps": ({"se": "se = {sd:.3g} / 20.0 * 1.41 / 2**0.5"}, []),
    "rounded steps": ({"se": "se = round(sd / 7, 2) * 7 / 20"}, []),
    "rounded by numpy": ({"se": "var = np.round(sample.var(), 1)\nse = np.sqrt(var / 400)"}, []),
    "a typed constant": ({"spread": "def spread(x):\n    return x.std() * 3.14 / np.pi"}, []),
    "an optimiser": ({"spread": OPTIMISED}, []),
    "a function that rounds": ({"spread": "def spread(x):\n    return round(x.std(), 3)"}, []),
    "a millionth, magnified": (
        {"sd": "sd = spread(sample) * (1 + 9e-7)", "se": "se = sd**3 / sample.var() / 20"},
        [],
    ),
    "a whole number": ({"se": "se = sd / 20 * 141 / (100 * 2**0.5)"}, []),
    "a count off by one": ({"se": "se = sd / 20 * 401 / len(sample)"}, ["se"]),
    "a coarse step": ({"se": "se = round(sd / 7, 1) * 7 / 20"}, ["se"]),
    "a coarse result": ({"se": "se = round(sd / 20, 2)"}, ["se"]),
    "n - 1 beside 1.96": ({"se": "se = 1.96 * sample.std(ddof=1) / 20 / 1.959964"}, ["se"]),
    "manufactured slack": ({"se": "se = sd / 20" + " * 1.01" * 7}, ["se"]),
}
# Each: the cell retyped, the line that the message quotes, and words for the idea.
SLIPS = {
    "lost root": ({"se": "n = len(sample)\nse = sd / n"}, "se = sd / n", "root"),
    "end point": ({"share_high": "share_high = np.mean(sample < centre + 2.005)"}, "<", "."),
    "bracket": (
        {"standardise": "def standardise(x):\n    return x - np.mean(x) / spread(x)"},
        "return x - np.mean(x) / spread(x)",
        "bracket",
    ),
    "root of a mean": (
        {"spread": "def spread(x):\n    e = x - x.mean()\n    return np.sqrt(np.mean(e) ** 2)"},
        "return np.sqrt(np.mean(e) ** 2)",
        "bracket|before|order",
    ),
    "axis": (
        {"means": "def means(lam, n, reps, rng):\n    return rng.poisson(lam, (reps, n)).mean(0)"},
        "mean(0)",
        "axis",
    ),
    "own and inherited": (
        {"spread": WRONG_SPREAD, "se": "se = sd / len(sample)"},
        "sd / len(sample)",
        "root",
    ),
}


@pytest.fixture(scope="module")
def results(tiny, once):
    sd = read_given(tiny / "assignments/tiny/B1")["sample"].std()
    notebooks = {
        name: solved(tiny, section="B1").answer(
            **{n: c.replace("{sd:.3g}", f"{sd:.3g}") for n, c in cells.items()}
        )
        for name, (cells, *_) in (CARRIED | ROUNDED | SLIPS).items()
    }
    telling = "se = sd\nraise ValueError(sd)"
    notebooks["tells"] = solved(tiny, section="B1").answer(
        sd="sd = 1.5", se=telling, mean="centre = 0\nmean = 1"
    )
    notebooks["unmended"] = solved(tiny, section="B1").answer(
        mean="both = np.percentile(np.tan(sample), [9, 70])\nmean = both[1]", sd="sd = both[0]"
    )
    folder = once("working", lambda f: grade(tiny, f, notebooks, "--timeout", 2))
    return read_results(folder / "out") | {"sd": sd}


@pytest.mark.parametrize("case", [*CARRIED, *ROUNDED])
def test_a_mistake_costs_once_and_rounding_nothing(results, case):
    assert list(lost(results[case])) == (CARRIED | ROUNDED)[case][1]


@pytest.mark.parametrize("case", SLIPS)
def test_a_slip_that_no_author_listed_is_named_at_its_line(results, case):
    cells, line, idea = SLIPS[case]
    message = results[case]["by_name"][list(cells)[-1]]["message"]
    assert line in re.search(r"Look at the line `(.*?)`", message)[1]
    assert re.search(idea, message.split("Look at the line")[1].split("`.", 1)[1] or message)


def test_an_answer_that_shares_a_step_which_cannot_be_mended_is_held(results):
    answers = results["unmended"]["by_name"]
    assert [answers[name]["verdict"] for name in ("mean", "sd")] == ["wrong", "held"]
    assert "only through the mistake in `mean`" in answers["sd"]["message"]


def test_a_run_with_right_answers_shows_nothing(results):
    assert f"{results['sd']:.4f}"[:-1] not in str(results["tells"])


def test_a_changed_given_is_blamed_only_where_it_is_used(results):
    answers = results["tells"]["by_name"]
    assert [name for name, a in answers.items() if "`centre`" in a["message"]] == ["share_high"]


def test_stubs_earn_nothing_and_code_that_uses_them_is_carried(built, tmp_path):
    course = built
    blank = Notebook.read(course / "assignments/bayes_tests/A1/bayes_tests.ipynb")
    for cell in (cell for cell in blank.cells if cell["cell_type"] == "code"):
        text = re.sub(r"(?s)^def (\w+)\(.*\.\.\.", r"def \1(*a):\n    return a[0]", cell["source"])
        text = re.sub(r"(?m)^(\w+) = \.\.\.$", r"\1 = prevalence", text)
        cell["source"] = re.sub(r"(?m)^\.\.\.$", "ax.plot([0, 1], [0, 1])", text)
    echo = "def posterior_positive(prior, sensitivity, specificity):\n    return prior"
    notebooks = {
        "stubs": blank,
        "echo": solved(course, "bayes_tests").answer(posterior_positive=echo),
    }
    found = grade(course, tmp_path, notebooks, activity="bayes_tests")
    assert found["stubs"]["score"] == 0
    assert list(lost(found["echo"])) == ["posterior_positive"]


def test_the_check_in_the_notebook_accepts_the_same_rounding(tiny, tmp_path):
    rounding = "def spread(x):\n    return round(x.std(), 3)"
    for spread in (OPTIMISED, rounding):
        cells = execute(solved(tiny).answer(spread=spread), tiny / "assignments/tiny/A1", tmp_path)
        assert "[Passed] spread" in shown(cells)
        assert "[Passed] standardise" in shown(cells)


def test_a_shared_fit_and_an_overwritten_array_do_not_cost_twice(built, tmp_path):
    fit = """from sklearn.linear_model import LogisticRegression
model = LogisticRegression(C=1e12).fit(spreads[:, None], won)
slope_hat = model.coef_[0, 0]"""
    overwrites = """def confusion(probs, won, threshold):
    probs[:] = probs >= threshold
    return [int(np.sum((probs == a) & (won == b))) for a, b in ((1, 1), (1, 0), (0, 1), (0, 0))]
confusion(fitted, won, 0.7)"""
    cells = {
        "fit": {"slope_hat": fit, "fitted": "fitted = model.predict_proba(spreads[:, None])[:, 1]"},
        "overwrites": {"confusion": overwrites},
    }
    notebooks = {n: solved(built, "classification").answer(**typed) for n, typed in cells.items()}
    found = grade(built, tmp_path, notebooks, activity="classification")
    assert [list(lost(found[name])) for name in cells] == [["slope_hat"], []]
