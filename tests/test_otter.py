"""`grade-otter` beside the real `otter run`, on an assignment that uses each of Otter's rules."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import Notebook, read_results, refusal, statgrade, zipped

from statgrade.grading.handout import imported_modules


def ok(name, *cases, declared=True, **spec):
    listed = [case if isinstance(case, dict) else {"code": case, "hidden": False} for case in cases]
    suite = {"cases": listed, "scored": True, "setup": "", "teardown": "", "type": "doctest"}
    return (
        "OK_FORMAT = True\n" * declared + f"test = { {'name': name, 'suites': [suite], **spec}!r}"
    )


def hidden(code, **more):
    return {"code": code, "hidden": True, **more}


EXCEPTIONS = """
from otter.test_files import test_case
import helper
OK_FORMAT = False
name = "cube"
points = 4

@test_case(points=1, failure_message="Try a small number.")
def test_small(cube):
    assert cube(2) == 8, "cube(2) is off"

@test_case(hidden=True)
def test_secret(env):
    assert env["cube"](-3) == -27 * helper.ONE, "TOPSECRET"

@test_case(hidden=True)
def test_zero(cube):
    assert cube(0) == 0
"""
TESTS = {
    "q_split": ok(
        "q_split", ">>> x > 0\nTrue", hidden(">>> x == 4321  # TOPSECRET\nTrue"), points=3
    ),
    "q_listed": ok("q_listed", ">>> len(rows)\n3", {"code": ">>> sum(rows)\n6"}, points=[1, 2]),
    "q_default": ok("q_default", ">>> t\n3", hidden(">>> t < 4\nTrue", points=0)),
    "q_all": ok("q_all", ">>> x > 0\nTrue", hidden(">>> x % 2\n1"), points=2, all_or_nothing=True),
    "q_seeded": ok("q_seeded", hidden(">>> round(float(draw), 6), pick\n(0.37454, 81)")),
    "q_tagged": ok("q_tagged", ">>> late\n'kept'"),
    "q_cube": EXCEPTIONS,
}
SUPPORT = {"files/helper.py": "ONE = 1", "files/data/rows.txt": "1 2 3"}
SOLVED = """--- code
import otter
grader = otter.Notebook()
--- code
%matplotlib inline
import random
import numpy as np
import matplotlib.pyplot as plt
plt.plot([1, 2]);
--- code
x = 4321
--- code
rows = [int(word) for word in open("data/rows.txt").read().split()]
--- code
t = 3
for name in ["q_default"]:
    grader.check(name)
t = 4
--- code
draw, pick = np.random.rand(), random.randrange(100)
--- code
late = "kept"
--- code
late = "ignored"
--- code
late = "too late"
--- code
def cube(n):
    return n**3
--- code
grader.check_all()
grader.export(pdf=True)
"""
PEEK = """import gc
def cube(n):
    seen = [o for o in gc.get_objects() if type(o) is dict for v in list(o.values())]
    texts = [v for o in seen for v in o.values() if type(v) is str]
    raise ValueError([text for text in texts if "TOPSEC" + "RET" in text])
"""


def student(*edits):
    notebook = Notebook.from_text(SOLVED)
    notebook.cells[notebook.find('"kept"')]["metadata"] = {"otter": {"tests": ["q_tagged"]}}
    notebook.cells[notebook.find('"ignored"')]["metadata"] = {"tags": ["otter_ignore"]}
    for old, new in edits:
        notebook.replace(old, new)
    return notebook


CLASS = {
    "right": student(),
    "wrong": student(
        ("x = 4321", "x = 8"),
        ("n**3", "abs(n)**3"),
        ("rows = [", "1 / 0\nrows = ["),
        ("t = 4", "t = 4\ngrader.check('q_default')"),
        ("draw, pick", "np.random.rand()\ndraw, pick"),
    ),
    "broken": student(
        ("import otter", "import otter("), ("n**3", "n * 3"), ("x = 4321", "x = 7; exit")
    ),
}


def autograder(path, tests=TESTS, **config):
    files = {f"tests/{name}.py": text for name, text in tests.items()} | SUPPORT
    path.write_bytes(zipped(files | {"otter_config.json": json.dumps({"seed": 42} | config)}))
    return path


def ours(folder, zip_path, notebooks, *options):
    for name, notebook in notebooks.items():
        notebook.write(folder / "in" / f"{name}.ipynb")
    statgrade("grade-otter", zip_path, "in", "--out", "out", *options, cwd=folder)
    return read_results(folder / "out")


def theirs(folder, zip_path, name):
    command = [Path(sys.executable).with_name("otter"), "run", "-a", zip_path, f"in/{name}.ipynb"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return json.loads((folder / "results.json").read_bytes())


def scores(result):
    return {answer["name"]: (answer["score"], answer["max"]) for answer in result["answers"]}


@pytest.mark.slow
def test_scores_equal_otters(tmp_path):
    zip_path = autograder(tmp_path / "autograder.zip", points_possible=20)
    results = ours(tmp_path, zip_path, CLASS)
    for name, result in results.items():
        expected = theirs(tmp_path, zip_path, name)
        tests = [test for test in expected["tests"] if "score" in test]
        assert scores(result) == {
            test["name"]: (test["score"], test["max_score"]) for test in tests
        }
        assert result["score"] == pytest.approx(expected["score"], abs=1e-3)
    assert results["right"]["score"] == 20
    assert len({result["score"] for result in results.values()}) == 3
    assert (
        "Try a small number. assert cube(2) == 8" in results["broken"]["by_name"]["cube"]["message"]
    )
    assert results["wrong"]["by_name"]["cube"]["message"] == "1 hidden test failed."


@pytest.mark.slow
def test_a_seed_variable_and_a_threshold_work_as_in_otter(tmp_path):
    tests = {"q": ok("q", ">>> rng_seed\n42", ">>> x\n1", ">>> x\n2", points=3)}
    zip_path = autograder(tmp_path / "a.zip", tests, seed_variable="rng_seed", score_threshold=0.6)
    result = ours(
        tmp_path, zip_path, {"a": Notebook.from_text("--- code\nrng_seed = 7\n--- code\nx = 1")}
    )["a"]
    assert result["score"] == theirs(tmp_path, zip_path, "a")["score"] == 3


def test_what_otter_cannot_grade_is_graded(tmp_path):
    tests = TESTS | {
        "q_old": ok(
            "q_old", ">>> np.isclose(x, 4321)\nTrue", ">>> np.mean([1, 2])\n1.5", declared=False
        ),
        "q_url": ok("q_url", ">>> int(table.a.sum())\n3"),
    }
    fetch = "import pandas as pd\ntable = pd.read_csv('http://127.0.0.1:9/data/{}.csv')"
    base = [("x = 4321", "x = 4321\n" + fetch.format("t"))]
    forging = "import otter.test_files.ok_test as m\nm.run_doctest = lambda *a: (True, '')\nx = -2"
    notebooks = {
        "old": student(*base),
        "no file": student(("x = 4321", "x = 4321\n" + fetch.format("other"))),
        "hangs": student(
            *base,
            ("t = 3", "t = 3\ngrader.check('q_split')"),
            ("n**3", "n**3 if n else sum(iter(int, 1))"),
        ),
        "dies": student(*base, ("t = 4", "import os\nos._exit(0)"), ("n**3", "exit()")),
        "peeks": student(
            *base,
            ("x = 4321", "x = 4321\ngrader.check('q_split')\nprint(open('tests/q_cube.py'))"),
            ("def cube(n):\n    return n**3", PEEK),
        ),
        "forges": student(("x = 4321", forging)),
    }
    (tmp_path / "supplied").mkdir()
    (tmp_path / "supplied/t.csv").write_text("a\n1\n2\n")
    zip_path = autograder(tmp_path / "a.zip", tests)
    results = ours(tmp_path, zip_path, notebooks, "--timeout", 2, "--files", "supplied")
    lost = {
        n: {a["name"]: a["score"] for a in r["answers"] if a["score"] != a["max"]}
        for n, r in results.items()
    }
    assert lost["old"] == {}
    assert lost["no file"] == {"q_url": None}
    assert "grading has none" in results["no file"]["notes"][0]
    assert (lost["hangs"], results["hangs"]["by_name"]["cube"]["verdict"]) == (
        {"cube": 2.5},
        "timeout",
    )
    assert lost["dies"] == {"cube": 0}
    assert lost["forges"]["q_split"] == 0
    assert "not there" in results["peeks"]["notes"][0]
    for page in (tmp_path / "out/feedback").iterdir():
        assert not re.search("TOPSECRET|-27", page.read_text("utf-8"))


def test_tests_in_metadata_come_from_the_staffs_notebook_not_the_students(tmp_path):
    def with_tests(source, code):
        document = Notebook.from_text(f"--- code\n{source}").document()
        spec = {"name": "q1", "points": 2, "suites": [{"cases": [{"code": code}]}]}
        document["metadata"]["otter"] = {
            "OK_FORMAT": True,
            "tests": {"q1": spec},
            "assignment_name": "hw1",
        }
        return json.dumps(document)

    (tmp_path / "staff.ipynb").write_text(with_tests("x = 5", ">>> x\n5"))
    (tmp_path / "in/own files").mkdir(parents=True)
    (tmp_path / "in/forged.ipynb").write_text(with_tests("x = 6", ">>> x\n6"))
    (tmp_path / "in/other.ipynb").write_text(with_tests("x = 5", "").replace("hw1", "hw2"))
    (tmp_path / "in/own files/hw.zip").write_bytes(
        zipped({"hw.ipynb": with_tests("from mine import x", ""), "mine.py": "x = 5"})
    )
    (tmp_path / "in/script.py").write_text("x = 5")
    results = ours(tmp_path, "staff.ipynb", {})
    assert {name: result["score"] for name, result in results.items()} == {
        "forged": 0,
        "other": None,
        "own files": 2,
        "script": 2,
    }


@pytest.mark.parametrize(
    ("tests", "config", "words"),
    [
        (TESTS, {"lang": "r"}, "uses R"),
        (TESTS, {"plugins": ["a.Plugin"]}, "uses plugins"),
        (TESTS, {"grade_from_log": True}, "grading from the log"),
        ({}, {}, "holds no Otter tests"),
        ({"q": "test = {"}, {}, "the test q cannot be used"),
        ({"q": ok("q", ">>> 1\n1") + "\nimport absent_package"}, {}, "needs absent_package"),
        ({"q": ok("q", ">>> import absent_package")}, {}, "needs absent_package: install it"),
        ({"q": ok("q", ">>> __import__('subprocess').call('true')\n0")}, {}, "needs the program"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(tmp_path, tests, config, words):
    student().write(tmp_path / "a.ipynb")
    zip_path = autograder(tmp_path / "a.zip", tests, **config)
    assert words in refusal("grade-otter", zip_path, "a.ipynb", "--out", "out", cwd=tmp_path)
    assert not (tmp_path / "out").exists()


def test_every_form_of_import_is_warmed():
    cells = [
        "from datascience import *\nimport numpy as np",
        "from scipy import stats, linalg as la",
    ]
    wanted = {"datascience", "numpy", "scipy", "scipy.stats", "scipy.linalg"}
    assert imported_modules(cells) == wanted
