"""`statgrade import`, on small Otter masters and nbgrader sources."""

import json
import re
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from support import Notebook, cell, refusal, statgrade

from statgrade.build.source import read_source
from statgrade.course import Course
from statgrade.errors import StatgradeError
from statgrade.importing.importer import import_notebook

TREES = "height,girth\n" + "".join(f"{60 + 7 * n % 23},{8 + n * 0.37:.2f}\n" for n in range(30))


def raw(text):
    return cell("raw", text)


def code(text, shown=None, **nbgrader):
    outputs = [{"output_type": "execute_result", "data": {"text/plain": [shown]}}] if shown else []
    metadata = {"nbgrader": nbgrader} if nbgrader else {}
    return cell("code", text) | {"outputs": outputs, "metadata": metadata}


def prose(text, **nbgrader):
    return cell("markdown", text) | {"metadata": {"nbgrader": nbgrader} if nbgrader else {}}


def question(prompt, solution, *tests, settings="name: q1"):
    def block(name, cells):
        cells = [code(one) if isinstance(one, str) else one for one in cells]
        return [raw(f"# BEGIN {name}"), *cells, raw(f"# END {name}")] if cells else []

    opening = [raw(f"# BEGIN QUESTION\n{settings}"), prose(prompt)]
    return [*opening, *block("SOLUTION", [solution]), *block("TESTS", tests), raw("# END QUESTION")]


def worth(points, test):
    return f'""" # BEGIN TEST CONFIG\npoints: {points}\nhidden: true\n""" # END TEST CONFIG\n{test}'


class Import:
    """A course, and beside it a folder with the notebook to import."""

    def __init__(self, root):
        self.course, self.old = root / "course", root / "old"
        self.notebook, self.source = self.old / "lab.ipynb", self.course / "solutions/lab.ipynb"
        self.write("../course/pyproject.toml", '[tool.statgrade]\nseed = "a private seed"\n')

    def write(self, name, text):
        self.old.mkdir(exist_ok=True)
        (self.old / name).parent.mkdir(parents=True, exist_ok=True)
        (self.old / name).write_text(text, "utf-8")

    def save(self, cells, **metadata):
        self.write("lab.ipynb", json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4}))

    def run(self, cells, **metadata):
        self.save(cells, **metadata)
        self.report = "\n".join(import_notebook(Course.find(self.course), self.notebook, "lab"))
        self.text = "\n".join(one["source"] for one in Notebook.read(self.source).cells)
        self.handout = "\n".join(one.blank for one in read_source(self.source))
        return self

    def checks(self):
        """Each check's options, as the notebook would pass them."""
        found, names = {}, {}
        names["check"] = lambda name, **options: found.update({name: options})
        for one in read_source(self.source):
            if one.is_code and not re.search(r"start\(|check\.all", one.whole):
                exec(one.whole, names)
        return found

    def build(self):
        """Run both commands. Return all that students get, as text."""
        statgrade("import", self.notebook, "--name", "lab", cwd=self.course)
        self.built = statgrade("build", "lab", cwd=self.course).stdout
        given_out = [p for p in (self.course / "dist/students").rglob("*") if p.is_file()]
        parts = [path.read_bytes() for path in given_out if path.suffix != ".zip"]
        for archive in (zipfile.ZipFile(path) for path in given_out if path.suffix == ".zip"):
            parts += [name.encode() + archive.read(name) for name in archive.namelist()]
        return b"\n".join(parts).decode(errors="replace")


@pytest.fixture
def lab(tmp_path):
    return Import(tmp_path)


def test_an_otter_master_builds_and_leaks_nothing(lab):
    lab.write("trees.csv", TREES)
    lab.write("secret_rows.csv", "v\n3.25\n4.5\n9.75\n")
    lab.save(
        [
            raw("# ASSIGNMENT CONFIG\nfiles: [trees.csv]\nautograder_files: [secret_rows.csv]"),
            code("import otter\ngrader = otter.Notebook()"),
            prose("# Trees"),
            code(
                "import numpy as np, pandas as pd\ntrees = pd.read_csv('trees.csv')", "secret_out"
            ),
            *question(
                "Write `spread`.",
                "def spread(x):\n    return np.std(x, ddof=1) / np.mean(x)  # SOLUTION",
                "# HIDDEN\nsecret_v = pd.read_csv('secret_rows.csv')['v'].to_numpy()\n"
                "assert np.isclose(spread(secret_v), 0.5913)",
                settings="name: q1\npoints: 2",
            ),
            *question(
                "Find any `n` that is large enough.",
                "np.random.seed(31337)  # SEED\nn = 7391  # SOLUTION",
                "# HIDDEN\nassert n > 7211, 'secret_message'",
            ),
            *question(
                "Why?", prose("**SOLUTION:** secret_reason"), settings="name: q3\nmanual: true"
            ),
            code("grader.export()"),
        ],
        otter={"tests": "secret_metadata"},
    )
    handed_out = lab.build()
    assert "3 answers, 4 points" in lab.built
    assert "trees.csv" in handed_out
    assert not re.findall(
        r"secret_\w+|\b(?:31337|7391|7211|3\.25|9\.75)\b|ddof=1\) / np.mean|otter\.N", handed_out
    )
    assert (lab.course / "data/staff/secret_rows.csv").is_file()

    (handout,) = (lab.course / "assignments/lab").glob("*/lab.ipynb")
    work = lab.course / "work"
    work.mkdir()
    for name, n in (("ann", 9000), ("bo", 100)):
        answers = {"spread": "def spread(x):\n    return pd.Series(x).std() / np.mean(x)"}
        cells = Notebook.read(handout).answer(n=f"n = {n}", **answers).cells
        (work / f"{name}.ipynb").write_text(json.dumps({"cells": cells, "nbformat": 4}))
    statgrade("grade", "lab", work, "--out", "out", cwd=lab.course)
    results = [json.loads(p.read_text()) for p in sorted(lab.course.glob("out/results/*.json"))]
    assert [result["score"] for result in results] == [3, 2]


NBGRADER = [
    prose("Before the title."),
    code("import numpy as np, matplotlib.pyplot as plt\nx = np.array([1.5, 4.25, 9.0, 2.5])"),
    code("### BEGIN SOLUTION\nmid = np.median(x)  # secret_way\n### END SOLUTION", solution=True),
    code(
        "from nose.tools import assert_equal\nassert mid > 0\n### BEGIN HIDDEN TESTS\n"
        "assert_equal(mid, 3.375, 'secret_test')\n### END HIDDEN TESTS",
        grade=True,
        points=2,
    ),
    code(
        "y = np.random.normal(size=200)\nplt.hist(y)  # secret_plot",
        solution=True,
        grade=True,
        points=1,
        grade_id="curve",
    ),
    prose("secret_answer is long", solution=True, grade=True, points=3, grade_id="why not"),
    prose(
        "Discuss.\n=== BEGIN MARK SCHEME ===\nsecret_scheme\n=== END MARK SCHEME ===",
        task=True,
        points=1.5,
        grade_id="talk",
    ),
]


def test_an_nbgrader_source_keeps_its_points_and_mark_scheme(lab):
    checks = lab.run(NBGRADER).checks()
    points = {name: options["points"] for name, options in checks.items()}
    assert points == {"mid": 2, "y": 0, "curve_plot": 1, "why_not": 3, "talk": 1.5}
    assert checks["talk"]["rubric"] == "secret_scheme"
    assert "secret_answer" in checks["why_not"]["rubric"]
    assert "secret" not in lab.handout and "Discuss." in lab.handout
    assert "nose" not in lab.text and "nbgrader" not in lab.source.read_text()


@pytest.mark.slow
def test_an_nbgrader_source_builds_and_leaks_nothing(lab):
    lab.save(NBGRADER)
    assert not re.findall(r"secret_\w+|3\.375", lab.build())
    assert "5 answers, 7.5 points" in lab.built


def test_the_courses_own_delimiters_hide_things_too(lab):
    lab.write(
        "nbgrader_config.py",
        "c = get_config()\nc.ClearMarkScheme.begin_mark_scheme_delimeter = 'MARKS ON'\n"
        "c.ClearMarkScheme.end_mark_scheme_delimeter = 'MARKS OFF'",
    )
    task = prose("Discuss.\nMARKS ON\nsecret\nMARKS OFF\nBriefly.", task=True, points=1)
    lab.run([*NBGRADER[1:4], task])
    assert "secret" not in lab.handout and "Briefly." in lab.handout


def test_the_format_before_otter_4(lab):
    lab.run(
        [
            prose("```\nBEGIN ASSIGNMENT\nfiles: []\n```"),
            prose("Add them.\n```\nBEGIN QUESTION\nname: q1\npoints: [0, 3]\n```"),
            code("total = 17 + 25 # SOLUTION"),
            code("## Test ##\ntype(total)", "int"),
            code("## Hidden Test ##\ntotal", "42"),
            prose("Why?\n<!--\n```\nBEGIN QUESTION\nname: q2\nmanual: true\n```\n-->"),
            prose("**SOLUTION:** secret"),
            code("## Hidden Test ##\nsecret_stray == 1"),
            prose("Goodbye."),
            code("## Hidden Test ##\nsecret_late == 1"),
        ]
    )
    assert lab.checks()["total"] == {"points": 3}
    assert not re.search("secret|42|BEGIN", lab.handout) and "Goodbye." in lab.handout


LIST = "Which is true?\n\n1. One.\n2. Two.\n3. Three."


@pytest.mark.parametrize(
    ("prompt", "solution", "tests", "options"),
    [
        (LIST, "2", ["1 <= a <= 3", "# HIDDEN\na == 2"], {"options": ["1", "2", "3"]}),
        ("Say.", "'b'", ["a in ['a', 'b']", "# HIDDEN\na == 'b'"], {"options": ["a", "b"]}),
        (LIST, "[1, 3]", ["set(a) == {1, 3}"], {"options": ["1", "2", "3"], "several": True}),
        (LIST, "[3, 1]", ["a == [3, 1]"], {}),
        ("Compute it.", "sum([1.5, 2])", ["assert 3 < a < 4"], {}),
        ("Type the probability.", "0.25", ["assert 0 <= a <= 1"], {}),
        ("Type it.", "25", ["assert 20 < a < 30", "# HIDDEN\nassert a == 25"], {}),
    ],
)
def test_one_right_answer_is_a_value_or_a_choice(lab, prompt, solution, tests, options):
    lab.run(question(prompt, f"a = {solution} # SOLUTION", *tests))
    assert lab.checks() == {"a": {"points": 1, **options}}


@pytest.mark.parametrize(
    ("prompt", "solution", "tests", "right", "wrong"),
    [
        ("Read it off the plot.", "25", ["assert 20 < a < 30"], 21, 31),
        ("Read it off the plot.", "25", ["assert abs(a - 25) < 3"], 27, 29),
        (LIST, "2", ["a in [1, 2, 3]", "# HIDDEN\na in [2, 3]"], 3, 1),
        ("Find any such size.", "5 * 8", ["power = a / 40\nassert power > 0.8"], 90, 30),
        ("Choose two names.", "['x', 'y']", ["assert len(a) == 2"], ["u", "v"], ["u"]),
        ("Guess.", "25", ["def test_a(a):\n    assert a > 20\ntest_a(a) # IGNORE"], 90, 9),
    ],
)
def test_a_test_that_accepts_a_range_is_kept(lab, prompt, solution, tests, right, wrong):
    test = lab.run(question(prompt, f"a = {solution} # SOLUTION", *tests)).checks()["a"]["test"]
    assert test(right)
    with pytest.raises(AssertionError):
        assert test(wrong)
    assert "cell 4: Its tests accept many values of `a`" in lab.report


def test_tiers_of_a_kept_test_earn_their_shares(lab):
    tests = [worth(1, "assert a > 10"), worth(3, "assert a > 20")]
    test = lab.run(question("Guess.", "a = 25 # SOLUTION", *tests)).checks()["a"]["test"]
    assert [test(5), test(15), test(25)] == [0, 0.25, 1]


def test_a_models_score_becomes_held_back_rows(lab):
    fit = "m = str('a model') # SOLUTION"
    lab.run([code("X, y = 1, 2"), *question("Fit.", fit, "assert m.score(X, y) >= 0.8")])
    assert lab.checks()["m"] == {"points": 1, "held_back": (1, 2), "at_least": 0.8}


def test_points_go_to_the_answers_that_each_test_looks_at(lab):
    solution = "step = 2 # SOLUTION\na = step * 2 # SOLUTION\nb = step * 3 # SOLUTION"
    lab.run(question("Go.", solution, worth(1, "a == 4"), worth(3, "a == 4 and b == 6")))
    assert lab.checks() == {"a": {"points": 2.5}, "b": {"points": 1.5}}


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 7), st.integers(1, 9)), min_size=1, max_size=3))
def test_each_question_keeps_its_points(tmp_path_factory, questions):
    cells = []
    for place, (count, points) in enumerate(questions):
        names = [f"v{place}_{number}" for number in range(count)]
        solution = "\n".join(f"{name} = 1 + 1 # SOLUTION" for name in names)
        tests = (f"{name} == 2" for name in names)
        cells += question("Go.", solution, *tests, settings=f"name: q\npoints: {points}")
    checks = Import(tmp_path_factory.mktemp("points")).run(cells).checks()
    for place, (_, points) in enumerate(questions):
        own = (one["points"] for name, one in checks.items() if name.startswith(f"v{place}"))
        assert sum(own) == pytest.approx(points)


def test_the_calls_of_a_function_become_examples(lab):
    tests = [
        "assert f(1, scale=5) == 5",
        "for k in (7, 8):\n    size = k + 1\n    assert f(size) == size",
        "try:\n    f(None)\nexcept TypeError:\n    pass",
    ]
    lab.run(question("Go.", "def f(x, shift=0, scale=1):\n    return x * scale # SOLUTION", *tests))
    assert lab.checks()["f"]["examples"] == [(1, 0, 5), (8,), (9,)]
    assert "raise an error" in lab.report


def test_a_name_that_two_questions_use_is_checked_twice(lab):
    first, second = (question("Go.", f"a = {n} + 1 # SOLUTION", f"a == {n + 1}") for n in (1, 2))
    assert list(lab.run([*first, *second]).checks()) == ["a", "a_2"]


@pytest.mark.parametrize(
    "solution",
    [
        "a = max(1,\n        secret)  # SOLUTION",
        "a = {'k': secret}['k'] if secret == 1 else dict(k=secret)['k'] # SOLUTION",
        "if secret: # SOLUTION\n    a = secret # SOLUTION",
        "a = secret # SOLUTIONS",
        "a = secret",
        "### BEGIN SOLUTION\na = secret\n### END SOLUTION",
    ],
)
def test_a_solution_that_otter_would_show_is_hidden(lab, solution):
    assert "secret" not in lab.run(question("Go.", solution, "a == 1")).handout
    assert 'check("a"' in lab.text


def test_data_never_replaces_another_file(lab):
    lab.write("../course/data/trees.csv", "theirs")
    lab.write("trees.csv", "ours")
    lab.write("../shared/far.csv", "far")
    reading = "a = open('trees.csv').read() + open('../shared/far.csv').read() # SOLUTION"
    lab.run(question("Read trees.csv.", reading, "a == 'oursfar'"))
    found = {path.name: path.read_text() for path in (lab.course / "data").iterdir()}
    assert found == {"trees.csv": "theirs", "lab_trees.csv": "ours", "far.csv": "far"}
    assert "open('lab_trees.csv').read() + open('far.csv')" in lab.text
    assert "Read lab_trees.csv." in lab.handout


def test_files_that_students_never_had_are_staff_only(lab):
    for name in ("expected.csv", "key.csv"):
        lab.write(name, "1")
    asked = question(
        "Go.", "a = open('key.csv').read() # SOLUTION", "a == open('expected.csv').read()"
    )
    lab.run([raw("# ASSIGNMENT CONFIG\nautograder_files: [key.csv]"), *asked])
    found = sorted(p.relative_to(lab.course).as_posix() for p in lab.course.rglob("*.csv"))
    assert found == ["data/staff/expected.csv", "data/staff/key.csv"]


def test_pictures_and_helpers_come_along(lab):
    lab.write("utils.py", "def half(x):\n    return x / TWO\nTWO = 2\ndef secret():\n    pass")
    lab.write("tests.py", "secret = 1")
    Image.new("RGB", (2, 2)).save(lab.old / "a tree.png")
    asked = question("![](a%20tree.png) ![](gone.png)", "a = utils.half(8) # SOLUTION", "a == 4")
    lab.run([code("import utils\nimport tests, datascience"), *asked])
    assert "![](data:image/png;base64," in lab.handout and "TWO = 2" in lab.handout
    assert "secret" not in lab.text and "a = half(8)" in lab.text
    for remark in ("gone.png was not found", "`tests` is a module", "`datascience` has to be"):
        assert remark in lab.report


ASKED = question("Go.", "a = 1 # SOLUTION", "a == 1")


@pytest.mark.parametrize(
    ("cells", "metadata", "cause"),
    [
        ([code("a = 1")], {}, "neither an Otter master nor an nbgrader source"),
        (ASKED[:-1], {}, "`# BEGIN QUESTION` that is never ended"),
        ([*ASKED[:4], *ASKED[5:]], {}, "fault in cell 5"),
        (question("Go.", "a = 1", settings="name: [q"), {}, "fault in cell 1"),
        (question("Go.", "a = 1", settings="points: many"), {}, "faulty points in cell 1"),
        (ASKED, {"kernelspec": {"language": "R"}}, "is in R"),
        (
            [code("# YOUR CODE HERE\nraise NotImplementedError()", solution=True)],
            {},
            "marks no solutions",
        ),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(lab, cells, metadata, cause):
    with pytest.raises(StatgradeError, match=re.escape(cause)):
        lab.run(cells, **metadata)
    assert [path.name for path in lab.course.iterdir()] == ["pyproject.toml"]


def test_the_command_refuses_in_one_line(lab):
    before = lab.run(ASKED).source.read_bytes()
    assert "already exists" in refusal("import", lab.notebook, "--name", "lab", cwd=lab.course)
    lab.write("lab.ipynb", "{ not a notebook")
    assert "lab.ipynb" in refusal("import", lab.notebook, "--name", "new", cwd=lab.course)
    assert lab.source.read_bytes() == before
