"""A solved notebook is a whole activity: its references, inputs and data files are derived."""

import random
import shutil
import zipfile

import pytest
from kernels import execute, problems, shown
from notebook_course import TREES, course_of
from support import Notebook, grade, lost, read_results, refusal, solved, statgrade

AWKWARD = """import matplotlib.pyplot as plt
from scipy import optimize, stats
%matplotlib inline
data = pd.read_csv("data/trees.csv")
data = data.dropna()
np.random.seed(4)
noise = np.random.normal(size=30)
level = 0.9
--- code
max = data["girth"].max()  # SOLUTION
check("max")
--- code
data["ratio"] = data["height"] / data["girth"]
data = data[data["girth"] < max]
--- code
# BEGIN SOLUTION
ratios = list(data["ratio"])
ratios.append(1.0)
# END SOLUTION
typical = np.median(ratios)  # SOLUTION
check("typical", mistakes={"That is the mean.": lambda: np.mean(ratios)})
--- code
margin = round(1.96 * noise.std(ddof=1) / 30**0.5, 2)  # SOLUTION
check("margin")
--- code
def mean_of(kind):
    return data.loc[data["kind"] == kind, "height"].mean()  # SOLUTION
check("mean_of", examples=["elm"])
--- code
oaks = mean_of("oak")  # SOLUTION
check("oaks")
--- code
def reach(x):
    return stats.norm.ppf((1 + level) / 2) * np.std(x)  # SOLUTION
check("reach", also=[lambda x: stats.norm.ppf(0.95) * np.std(x, ddof=1)])
print(reach(noise))
--- code
def one_mean():
    return np.random.choice(noise, len(noise)).mean()  # SOLUTION
check("one_mean")
--- code
means = np.array([one_mean() for _ in range(400)])  # SOLUTION
check("means")
--- code
centre = optimize.minimize_scalar(lambda m: ((noise - m) ** 4).sum()).x  # SOLUTION
check("centre")
--- code
plt.hist(data["height"])  # SOLUTION
--- code
check("heights")
--- code
by_girth = data.sort_values("girth")  # SOLUTION
check("by_girth")
--- code
verdict = "a" if oaks > 70 else "b"  # SOLUTION
check("verdict", options={"a": "", "b": "Compare it with 70."})
--- code
## Ignore ##
later = pd.read_csv("staff/later.csv")
never_run = 1 / 0
--- code
limit = 90  # SOLUTION
check("limit", test=lambda v: (later["height"] < v).all() or "A secret tree is taller.")
--- text
Why?
--- text
**Your answer** (`why`):

<!-- BEGIN SOLUTION -->
Because.
<!-- END SOLUTION -->
--- code
check("why", points=3, rubric="A private rubric.")
"""
LOOP = """def spread(v):
    m = sum(v) / len(v)
    return (sum((a - m) ** 2 for a in v) / (len(v) - 1)) ** 0.5 / m"""
# Each: the activity, the cells retyped, and the answers that lose points.
STUDENTS = {
    "solved": ("trees", {}, []),
    "own ways": (
        "trees",
        {"clean": "clean = raw[raw.height > 0].reset_index()", "spread": LOOP},
        [],
    ),
    "own copy": ("trees", {"clean": "clean = pd.read_csv('C:/me/trees.csv').dropna()"}, []),
    "uncleaned": ("trees", {"clean": "clean = raw.fillna(0)"}, ["clean"]),
    "divisor": ("trees", {"spread": "def spread(x):\n    return x.std() / x.mean()"}, ["spread"]),
    "stubs": (
        "trees",
        {"clean": "clean = raw", "spread": "spread = len", "cv": "cv = 0"},
        ["clean", "spread", "cv"],
    ),
    "as solved": ("awkward", {}, []),
    "other ways": (
        "awkward",
        {
            "margin": "margin = stats.norm.ppf(0.975) * stats.sem(noise)",
            "mean_of": "def mean_of(k):\n    return data.groupby('kind').height.mean()[k]",
            "reach": "def reach(x):\n    return 1.6449 * pd.Series(x).std()",
            "one_mean": "one_mean = lambda: pd.Series(noise).sample(30, replace=True).mean()",
            "centre": "centre = optimize.brentq(lambda m: ((noise - m) ** 3).sum(), -2, 2)",
            "limit": "limit = 1000",
        },
        [],
    ),
    "unsorted": ("awkward", {"by_girth": "by_girth = data"}, ["by_girth"]),
    "early slip": ("awkward", {"max": "max = data['girth'].mean()"}, ["max"]),
    "other column": (
        "awkward",
        {"mean_of": "mean_of = lambda k: data[data.kind == k].girth.mean()"},
        ["mean_of"],
    ),
    "half a sample": (
        "awkward",
        {"one_mean": "one_mean = lambda: np.random.choice(noise, 3).mean()"},
        ["one_mean"],
    ),
    "explained": (
        "awkward",
        {"typical": "typical = np.mean([*data.ratio, 1])", "limit": "limit = 9"},
        ["typical", "limit"],
    ),
}


@pytest.fixture(scope="module")
def course(once):
    def fill(folder):
        said = statgrade("build", cwd=course_of(folder, trees=TREES, awkward=AWKWARD)).stdout
        (folder / "said.txt").write_text(said)

    return once("notebooks-alone", fill)


@pytest.fixture(scope="module")
def results(course, once):
    def fill(folder):
        for activity in ("trees", "awkward"):
            own = {n: cells for n, (of, cells, _) in STUDENTS.items() if of == activity}
            notebooks = {n: solved(course, activity).answer(**cells) for n, cells in own.items()}
            grade(course, folder / activity, notebooks, activity=activity)

    folder = once("notebooks-alone-graded", fill)
    return read_results(folder / "trees/out") | read_results(folder / "awkward/out")


def test_the_build_says_what_it_derived(course):
    said = (course / "said.txt").read_text()
    for line in (
        "trees: 3 answers, 5 points, built for A1",
        "  cv: a single number; from clean, spread",
        "  one_mean: a simulation of ()",
        "  means: 400 numbers, drawn at random",
        "  heights: a plot",
        "  Only the grader gets staff/later.csv.",
    ):
        assert line in said


@pytest.mark.parametrize("name", STUDENTS)
def test_any_right_answer_passes_and_a_mistake_costs_once(results, name):
    assert list(lost(results[name])) == STUDENTS[name][2]
    assert (results[name]["score"] == 0) == (name == "stubs")


def test_mistakes_are_named(results):
    assert "ddof" in results["divisor"]["by_name"]["spread"]["message"]
    assert "That is the mean." in results["explained"]["by_name"]["typical"]["message"]
    assert "A secret tree" in results["explained"]["by_name"]["limit"]["message"]


def test_students_get_the_data_and_no_option_or_staff_file(course):
    with zipfile.ZipFile(course / "dist/students/awkward-A1.zip") as handout:
        own = [name for name in handout.namelist() if "/statgrade/" not in name]
        text = b"".join(map(handout.read, own)).decode()
    names = ["awkward.ipynb", "checks.json", "data.json", "data/trees.csv"]
    assert sorted(own) == [f"awkward-A1/{name}" for name in names]
    for secret in ("later", "secret tree", "private rubric", "That is the mean", "Compare it"):
        assert secret not in text


def test_the_bundle_grades_with_its_own_copies_of_the_files(course, tmp_path):
    notebook = solved(course, "awkward").write(tmp_path / "hw.ipynb")
    bundle = shutil.copy(course / "dist/staff/awkward-gradescope.zip", tmp_path)
    said = statgrade("gradescope", "try", bundle, notebook, cwd=tmp_path).stdout
    assert "Autograder score: 13" in said


@pytest.mark.slow
def test_the_source_and_the_single_file_read_the_data_in_jupyter(course, tmp_path):
    source = execute(
        Notebook.read(course / "solutions/trees.ipynb"), course / "solutions", tmp_path
    )
    assert problems(source) == []
    assert "clean is a table of 58 rows" in str(source)
    single = Notebook.read(course / "dist/students/trees-A1.ipynb")
    single.answer(clean="clean = raw.dropna()", spread=LOOP, cv="cv = 0.1")
    (tmp_path / "colab").mkdir()
    cells = execute(single, tmp_path / "colab", tmp_path)
    assert problems(cells) == []
    assert "[Passed] spread" in shown(cells)


@pytest.mark.slow
def test_the_audit_passes_and_builds_are_reproducible(course, tmp_path):
    assert "trees passes" in statgrade("audit", "trees", "--trials", 100, cwd=course).stdout
    copy = shutil.copytree(course, tmp_path / "copy")
    statgrade("build", cwd=copy)
    assert not (copy / "editions").exists()
    for path in ("derived/awkward.py", "assignments/awkward/A1/checks.json"):
        assert (copy / path).read_bytes() == (course / path).read_bytes()


@pytest.mark.slow
def test_each_handout_is_graded_on_the_data_and_code_that_it_came_with(course, tmp_path):
    copy = shutil.copytree(course, tmp_path / "copy")
    batch, source = {"first": solved(copy, "trees")}, copy / "solutions/trees.ipynb"
    changes = {
        "file": lambda: (copy / "data/trees.csv").write_text(
            (copy / "data/trees.csv").read_text() + "9.9,oak,99.9\n"
        ),
        "code": lambda: Notebook.read(source).replace('.csv")', '.csv")[5:]').write(source),
        "name": lambda: Notebook.read(source).replace("cv", "ratio").write(source),
    }
    for name, change in changes.items():
        change()
        statgrade("build", "trees", cwd=copy)
        batch[name] = solved(copy, "trees")
    results = grade(copy, tmp_path, batch, activity="trees")
    assert {name: result["score"] for name, result in results.items()} == dict.fromkeys(batch, 5)
    assert (
        len({result["answers"][-1]["message"].split(" is ")[1] for result in results.values()}) == 3
    )


@pytest.mark.slow
def test_a_handout_with_other_given_code_is_never_graded_by_todays_solutions(course, tmp_path):
    copy = shutil.copytree(course, tmp_path / "copy")
    old, source = solved(copy, "trees"), copy / "solutions/trees.ipynb"
    Notebook.read(source).replace('.csv")', '.csv")[5:]').write(source)
    statgrade("build", "trees", cwd=copy)
    next(copy.glob("editions/trees/*/*/trees.py")).unlink()
    result = grade(copy, tmp_path, {"old": old}, activity="trees")["old"]
    assert result["status"] == "needs_attention"
    assert "given code differs" in result["cause"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ('def f(x):\n    return x  # SOLUTION\ncheck("f")', "`f` is never called"),
        ('x = 1 / 0  # SOLUTION\ncheck("x")', "failed: ZeroDivisionError"),
        ('x = 2.5  # SOLUTION\ncheck("x", point=2)', "Did you mean `points`?"),
        ('x = 2.5  # SOLUTION\ncheck("x", several=True)', "`several` does not apply"),
        ('x = 2.5  # SOLUTION\nif x:\n    check("x", points=2)', "a statement of its own"),
        ('x = np.nan  # SOLUTION\ncheck("x")', "x returns NaN"),
        ('x = pd.read_csv("staff/later.csv")  # SOLUTION\ncheck("x")', "never handed out"),
        ('x = pd.read_csv("unused.csv")  # SOLUTION\ncheck("x")', "the handout never names it"),
        ('x = str(np.random.rand())  # SOLUTION\ncheck("x")', "rests on the random draw"),
    ],
)
def test_what_cannot_be_derived_is_told_at_its_cell(tmp_path, cell, words):
    said = refusal("build", cwd=course_of(tmp_path, bad=f"--- code\n{cell}"))
    assert "bad.ipynb: cell 3: " in said
    assert words in said
    assert not (tmp_path / "derived").exists()


def tangled(rng):
    """Cells that set, change, rename and reuse a few variables, some given and some solved."""
    names, cells = ["a", "b", "c"], ["a, b, c = np.arange(1.5, 13).reshape(3, 4).copy()"]
    cells.append("a, b, c = a.copy(), b.copy(), c.copy()")
    for number in range(40):
        x, y, z = (rng.choice(names) for _ in range(3))
        step = rng.choice(
            [
                f"{x} = {y} + {z} / 3",
                f"{x}[1] = {y}[0] + 0.37",
                f"{x} *= 1.1",
                f"{x}.sort()",
                f"np.add({x}, 0.5, out={x})",
                f"for i in range(2):\n    t = {y}[i]\n    {x}[i + 1] = t / 2",
                f"def f(v):\n    return v + {y}[2]\n{x} = f({z})",
                f"{x}, {y} = {y} + 1, {z} - 0.2",
            ]
        )
        is_solution = rng.random() < 0.5
        cells.append(f"# BEGIN SOLUTION\n{step}\n# END SOLUTION" if is_solution else step)
        if number % 3 == 2:
            names.append(f"v{number}")
            cells.append(f'v{number} = {x} - {y} / 7  # SOLUTION\ncheck("v{number}")')
    return "".join(f"--- code\n{cell}\n" for cell in cells)


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 6))]
)
def test_references_give_what_the_notebook_gave_however_it_is_tangled(tmp_path, seed):
    # The build refuses unless the solved notebook meets every reference.
    course = course_of(tmp_path, tangle=tangled(random.Random(seed)))
    assert "13 answers" in statgrade("build", cwd=course).stdout
