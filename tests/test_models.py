"""Fitted models through the real commands: built, checked, graded, carried and audited."""

import json
import shutil
import zipfile

import pytest
from kernels import execute, shown
from support import Notebook, grade, lost, solved, statgrade

GRADER = """
import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy.stats import linregress
from sklearn.linear_model import LogisticRegression

from statgrade import Activity, Model, Predicts

activity = Activity("Trees")


def grown(rng, n):
    site, girth, rain = rng.choice(list("abc"), n), rng.uniform(5, 40, n), rng.normal(70, 9, n)
    height = 3 + 6 * np.log(girth) + 0.1 * rain + 2 * (site == "b") + rng.normal(0, 1, n)
    sick = (rng.random(n) < 1 / (1 + np.exp(0.25 * (girth - 22)))).astype(int)
    columns = {"site": site, "girth": girth, "rain": rain, "age": rng.uniform(9, 90, n)}
    return pd.DataFrame(columns | {"height": height, "sick": sick})


def per_ten(x):
    return x / 10


@activity.given
def trees(rng):
    return grown(rng, 150)


@activity.question(Model(), points=2)
def fit(trees):
    return smf.ols("height ~ np.log(girth) + per_ten(rain) + site", trees).fit()


@fit.alternative
def other_order(trees):
    return smf.ols("height ~ C(site, Treatment('c')) + rain + np.log(girth)", trees).fit()


@fit.mistake("Rain matters too.", credit=0.5)
def no_rain(trees):
    return smf.ols("height ~ np.log(girth) + site", trees).fit()


@activity.value(points=1)
def slope(fit):
    return fit.params["np.log(girth)"]


@activity.value(points=1)
def tall(fit):
    return fit.predict(pd.DataFrame({"girth": [30], "rain": [80], "site": ["b"]})).iloc[0]


@activity.choice(points=1, options=["under", "over"])
def steep(fit):
    return "over" if fit.params["np.log(girth)"] > 7 else "under"


@activity.value(points=1)
def logs(trees):
    return np.log(trees.girth)


@activity.question(Model(), points=1)
def line(logs, trees):
    return linregress(logs, trees.height)


@activity.question(Model(), points=2)
def screen(trees):
    held = grown(np.random.default_rng(5), 300)
    model = LogisticRegression().fit(trees[["girth", "rain"]], trees.sick)
    return Predicts(model, held.drop(columns="sick"), held.sick, at_least=0.75)


@activity.value(points=1)
def own_accuracy(screen, trees):
    return screen.score(trees[["girth", "rain"]], trees.sick)
"""
SOURCE = """
--- text
# Trees

For {{ points }}.
--- code
import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.linear_model import LinearRegression, LogisticRegression

from statgrade.preview import start

check, given = start("trees")
trees = given.trees
--- code
fit = smf.ols("height ~ np.log(girth) + rain + site", trees).fit()  # SOLUTION
--- code
check("fit")
--- code
slope = fit.params["np.log(girth)"]  # SOLUTION
--- code
tall = fit.predict({"girth": 30, "rain": 80, "site": "b"})[0]  # SOLUTION
--- code
steep = "under"  # SOLUTION
--- code
logs = np.log(trees.girth)  # SOLUTION
--- code
line = LinearRegression().fit(logs.to_frame(), trees.height)  # SOLUTION
--- code
screen = LogisticRegression().fit(trees[["girth", "rain"]], trees.sick)  # SOLUTION
--- code
check("slope", "tall", "steep", "logs", "line", "screen")
--- code
own_accuracy = screen.score(trees[["girth", "rain"]], trees.sick)  # SOLUTION
--- code
check("own_accuracy")
"""
COLUMNS = """X = pd.get_dummies(trees[["site", "rain"]], drop_first=True, dtype=float)
X["lg"] = np.log(trees.girth)
"""
SKLEARN = {
    "slope": "slope = fit.coef_[3]",
    "tall": "tall = fit.predict([[80, 1, 0, np.log(30)]])[0]",
}
ANSWERS = {
    "sklearn": {"fit": COLUMNS + "fit = LinearRegression().fit(X, trees.height)", **SKLEARN},
    "sklearn_some_rows": {
        "fit": COLUMNS + "fit = LinearRegression()\nfit.fit(X[:100], trees.height[:100])",
        **SKLEARN,
    },
    "no_constant": {
        "fit": COLUMNS + "fit = sm.OLS(trees.height, X).fit()",
        "slope": "slope = fit.params['lg']",
        "tall": "tall = fit.predict([80, 1, 0, np.log(30)])[0]",
        "steep": "steep = 'over' if slope > 7 else 'under'",
    },
    "extra": {
        "fit": "fit = smf.ols('height ~ np.log(girth) + age + rain + site', trees).fit()",
        "tall": "tall = fit.predict({'girth': 30, 'rain': 80, 'site': 'b', 'age': 1})[0]",
    },
    "lacking": {
        "fit": "fit = smf.ols('height ~ np.log(girth) + site', trees).fit()",
        "slope": "slope = fit.params['Intercept']",
        "tall": "tall = fit.predict({'girth': 30, 'site': 'b'})[0]",
    },
    "unfitted": {"fit": "fit = smf.ols('height ~ np.log(girth) + rain + site', trees)"},
    "typed": {
        "fit": "fit = smf.ols('height ~ np.log(girth) - 1', trees).fit()",
        "slope": "slope = SLOPE",
        "steep": "steep = 'over'",
    },
    "one_column": {
        "screen": "screen = LogisticRegression().fit(trees[['girth']].values, trees.sick)",
        "own_accuracy": "own_accuracy = screen.score(trees[['girth']].values, trees.sick)",
    },
    "rule": {
        "screen": "def screen(tree):\n    return 1 if tree.girth < 22 else 0",
        "own_accuracy": "own_accuracy = np.mean(trees.apply(screen, axis=1) == trees.sick)",
    },
    "wrong_logs": {"logs": "logs = np.log10(trees.girth + 1)"},
    "constant": {"screen": "screen = lambda rows: np.ones(len(rows))"},
    "poor": {
        "screen": "screen = LogisticRegression().fit(trees[['age']], trees.sick)",
        "own_accuracy": "own_accuracy = np.mean(screen.predict(trees[['age']]) == trees.sick)",
    },
    "quotes_rows": {"screen": "def screen(rows):\n    raise ValueError(f'SEEN {rows}')"},
    "wants_labels": {"screen": "screen = lambda rows: rows['sick']"},
    "refitted": {
        "own_accuracy": "own_accuracy = screen.score(trees[['girth', 'rain']], trees.sick)\n"
        "screen.fit(trees[['age']], trees.sick)"
    },
}
pytestmark = pytest.mark.xdist_group("models")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    (folder / "graders").mkdir()
    (folder / "graders/trees.py").write_text(GRADER)
    Notebook.from_text(SOURCE).write(folder / "solutions/trees.ipynb")
    (folder / "pyproject.toml").write_text('[tool.statgrade]\nseed = "a-private-seed-for-tests"\n')
    statgrade("build", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def results(course, tmp_path_factory):
    import numpy as np

    from statgrade.student.given import read_given

    (handout,) = (path.parent for path in course.glob("assignments/**/checks.json"))
    trees = read_given(handout)["trees"]
    slope = np.log(trees.girth) @ trees.height / np.sum(np.log(trees.girth) ** 2)
    notebooks = {
        name: solved(course, "trees").answer(
            **{answer: text.replace("SLOPE", f"{slope:.3f}") for answer, text in typed.items()}
        )
        for name, typed in ANSWERS.items()
    }
    return grade(course, tmp_path_factory.mktemp("class"), notebooks, activity="trees")


@pytest.mark.parametrize("student", ["sklearn", "one_column", "rule", "refitted"])
def test_any_fair_model_earns_everything(results, student):
    assert lost(results[student]) == {}


@pytest.mark.parametrize(
    ("student", "said"),
    [
        ("sklearn_some_rows", "fewer rows"),
        ("no_constant", "no intercept"),
        ("extra", "does not have `age`"),
        ("unfitted", "has not been fitted"),
        ("typed", "no intercept"),
    ],
)
def test_a_wrong_model_is_told_why_and_charged_once(results, student, said):
    assert lost(results[student]) == {"fit": "mistake"}
    assert said in results[student]["by_name"]["fit"]["message"]
    assert results[student]["by_name"]["slope"]["verdict"] == "carried"


def test_a_model_is_carried_from_wrong_data(results):
    assert lost(results["wrong_logs"]).keys() == {"logs"}
    assert results["wrong_logs"]["by_name"]["line"]["verdict"] == "carried"


def test_a_second_mistake_is_not_carried(results):
    answers = results["lacking"]["by_name"]
    assert lost(results["lacking"]).keys() == {"fit", "slope"}
    assert (answers["fit"]["score"], answers["tall"]["verdict"]) == (1, "carried")


def test_a_poor_or_constant_prediction_earns_nothing(results):
    assert lost(results["poor"]) == {"screen": "wrong"}
    constant = results["constant"]["by_name"]["screen"]
    assert (constant["score"], "the same for every row" in constant["message"]) == (0, True)


def test_nothing_of_the_held_back_rows_is_shown(results, course):
    for student in ("quotes_rows", "wants_labels"):
        answer = results[student]["by_name"]["screen"]
        assert answer["verdict"] == "held"
        assert "SEEN" not in answer["message"]
    with zipfile.ZipFile(course / "dist/students/trees-A1.zip") as handout:
        (checks,) = (handout.read(n) for n in handout.namelist() if n.endswith("checks.json"))
    (screen,) = (check for check in json.loads(checks)["checks"] if check["name"] == "screen")
    assert screen.keys() == {"name", "kind", "points", "uses", "form", "predicts"}


@pytest.mark.slow
def test_the_notebook_checks_only_the_form(course, tmp_path):
    shutil.unpack_archive(course / "dist/students/trees-A1.zip", tmp_path / "student")
    notebook = solved(course, "trees").answer(
        **ANSWERS["unfitted"], screen=ANSWERS["poor"]["screen"]
    )
    notebook.answer(slope="slope = 1", tall="tall = 1", own_accuracy="own_accuracy = 1")
    said = shown(execute(notebook, tmp_path / "student/trees-A1", tmp_path))
    assert "`fit` has not been fitted" in said
    assert "It is a fitted `LogisticRegression`. New rows come" in said


@pytest.mark.slow
def test_the_audit_passes(course):
    assert "trees passes" in statgrade("audit", "--trials", 20, cwd=course).stdout
