"""`grade-nbgrader` beside the real `nbgrader autograde`, on a course that uses its rules."""

import copy
import json
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbgrader.api import Gradebook
from support import Notebook, cell, read_results, refusal, statgrade, table

CONFIG = """c = get_config()
c.CourseDirectory.course_id = "stats"
c.CourseDirectory.submitted_directory = "handed_in"
c.LateSubmissionPlugin.penalty_method = "zero"
c.Exchange.root = "exchange"
"""


def marked(name, source, kind="code", points=None, **flags):
    meta = dict.fromkeys(("grade", "solution", "locked", "task"), False) | flags
    meta |= {"grade_id": name, "schema_version": 3} | ({} if points is None else {"points": points})
    return cell(kind, source) | {"metadata": {"nbgrader": meta}}


def answer(name, code):
    return marked(name, f"### BEGIN SOLUTION\n{code}\n### END SOLUTION", solution=True)


def check(name, code, points):
    return marked(name, code, points=points, grade=True, locked=True)


HIDDEN = "### BEGIN HIDDEN TESTS\nassert square(-3) == 9, 'TOPSECRET'\n### END HIDDEN TESTS"
SOURCE = {
    "one": [
        marked(
            "setup",
            "%matplotlib inline\nimport matplotlib.pyplot as plt\nimport pandas as pd\nlimit = "
            "int(open('limit.txt').read())",
            locked=True,
        ),
        answer("square", "def square(n):\n    return n * n"),
        check("test_square", f"assert square(2) == 4\n{HIDDEN}", 2),
        answer("guess", "guess = limit"),
        check("test_partial", "3.0 if guess == 10 else 1.5 if guess > 0 else 0.0", 3),
        cell("code", "plt.plot([1, 2])\nplt.title('a plot')\npd.DataFrame({'a': [1]})"),
        marked("essay", "A model answer.", "markdown", 2, grade=True, solution=True),
        marked("task", "Tidy your code.", "markdown", 1, task=True, locked=True),
    ],
    "two": [
        answer("total", "total = 6"),
        check(
            "test_total",
            "import os\nassert os.environ['NBGRADER_EXECUTION']\nassert total == 6\nprint(total)",
            1,
        ),
    ],
}
RIGHT = {
    "square": "def square(n):\n    return n * n",
    "guess": "guess = 10",
    "essay": "Mine.",
    "total": "total = 6",
}
CLASS = {
    "right": RIGHT,
    "late": RIGHT,
    "blank": {},
    "partly": RIGHT
    | {"square": "def square(n):\n    return n * abs(n)", "guess": "guess = 4\n1 / 0\nguess = 10"},
    "tampers": RIGHT
    | {
        "setup": "limit = 4",
        "guess": "guess = limit",
        "test_square": "pass",
        "square": "square = abs",
    },
    "warns": RIGHT
    | {"square": "import warnings\ndef square(n):\n    warnings.warn('careful')\n    return n * n"},
}


def nbgrader(course, *arguments):
    command = [Path(sys.executable).with_name("nbgrader"), *arguments]
    done = subprocess.run(command, cwd=course, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def save(path, cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(Notebook([]).document() | {"cells": cells}))


def write_source(course, notebooks=SOURCE):
    for name, cells in notebooks.items():
        save(course / f"source/ps/{name}.ipynb", cells)
    (course / "source/ps/limit.txt").write_text("10")
    (course / "nbgrader_config.py").write_text(CONFIG)


def filled(course, name, typed):
    cells = json.loads((course / f"release/ps/{name}.ipynb").read_bytes())["cells"]
    for one in cells:
        one.pop("id", None)
        one["source"] = typed.get(
            one["metadata"].get("nbgrader", {}).get("grade_id"), one["source"]
        )
    return cells


def hand_in(course, student, notebooks, day=1):
    for name, cells in notebooks.items():
        save(course / f"handed_in/{student}/ps/{name}.ipynb", cells)
    (course / f"handed_in/{student}/ps/limit.txt").write_text("99")
    (course / f"handed_in/{student}/ps/timestamp.txt").write_text(
        f"2026-03-0{day} 10:00:00.000000 UTC"
    )


@pytest.fixture(scope="module")
def released(once):
    def fill(course):
        write_source(course)
        nbgrader(course, "generate_assignment", "ps")
        with Gradebook(f"sqlite:///{course}/gradebook.db", "stats") as book:
            book.update_or_create_assignment("ps", duedate="2026-03-02 00:00:00 UTC")

    return once("nbgrader", fill)


@pytest.fixture
def course(released, tmp_path):
    return shutil.copytree(released, tmp_path / "course")


def gradebook(course):
    with Gradebook(f"sqlite:///{course}/gradebook.db", "stats") as book:
        return {
            (submission.student_id, notebook.name): (
                {
                    grade.name: (grade.auto_score, grade.needs_manual_grade)
                    for grade in notebook.grades
                },
                {comment.name: comment.auto_comment for comment in notebook.comments},
                (notebook.score, notebook.late_submission_penalty, submission.timestamp),
            )
            for submission in book.assignment_submissions("ps")
            for notebook in submission.notebooks
        }


def ours(course, *options):
    statgrade(
        "grade-nbgrader", course, "ps", "--out", course.parent / "out", *options, cwd=course.parent
    )
    return read_results(course.parent / "out")


@pytest.mark.slow
def test_the_gradebook_equals_nbgraders_and_its_tools_go_on_working(course, tmp_path):
    for student, typed in CLASS.items():
        names = ["one", "two"][: 2 if student in ("right", "blank") else 1]
        hand_in(
            course,
            student,
            {n: filled(course, n, typed) for n in names},
            3 if student == "late" else 1,
        )
    twin = shutil.copytree(course, tmp_path / "twin")
    nbgrader(twin, "autograde", "ps")
    results = ours(course)
    assert gradebook(course) == gradebook(twin)
    assert {name: result["score"] for name, result in results.items()} == {
        "right": 6,
        "late": 5,
        "blank": 0,
        "partly": 1.5,
        "tampers": 3,
        "warns": 3,
    }
    assert "TOPSECRET" not in "".join(p.read_text("utf-8") for p in tmp_path.glob("out/feedback/*"))
    assert "assert square(2) == 4" not in results["partly"]["by_name"]["one/test_square"]["message"]

    autograded = nbformat.read(course / "autograded/right/ps/one.ipynb", 4)
    nbformat.validate(autograded)
    assert {kind for output in autograded.cells[5].outputs for kind in output.data} == {
        "text/plain",
        "text/html",
        "image/png",
    }

    with Gradebook(f"sqlite:///{course}/gradebook.db", "stats") as book:
        for name, score in (("essay", 1.5), ("task", 1)):
            book.find_grade(name, "one", "ps", "right").manual_score = score
        book.find_comment("essay", "one", "ps", "right").manual_comment = "Nicely put."
        book.db.commit()
    assert ours(course, "--timeout", 30)["right"]["final"] == 8.5
    nbgrader(course, "generate_feedback", "ps", "--student", "right")
    assert "Nicely put." in (course / "feedback/right/ps/one.html").read_text("utf-8")
    nbgrader(course, "export")
    assert table(course / "grades.csv", "student_id")["right"]["score"] == "8.5"


def test_what_nbgrader_cannot_grade_is_graded(course):
    good = filled(course, "one", RIGHT)
    old, bare = copy.deepcopy(good), [cell(c["cell_type"], c["source"]) for c in good]
    for meta in (c["metadata"]["nbgrader"] for c in old if "nbgrader" in c["metadata"]):
        del meta["schema_version"], meta["task"]
    cases = {
        "old metadata": old,
        "duplicated": [*good[:3], *good[1:]],
        "no metadata": bare,
        "tests deleted": [c for c in good if not c["metadata"].get("nbgrader", {}).get("locked")],
        "hangs": filled(course, "one", RIGHT | {"guess": "guess = 10\nwhile True: pass"}),
        "dies": filled(
            course, "one", RIGHT | {"square": "import os\nsquare = lambda n: os._exit(0)"}
        ),
        "exits": filled(course, "one", RIGHT | {"square": "square = exit"}),
        "silences": filled(
            course,
            "one",
            RIGHT | {"square": "get_ipython().showtraceback = lambda *a, **k: None\nsquare = abs"},
        ),
    }
    for student, cells in cases.items():
        hand_in(course, student, {"one (1)" if student == "duplicated" else "one": cells})
    hand_in(course, "damaged", {"one": good})
    (course / "handed_in/damaged/ps/one.ipynb").write_text("{")
    results = ours(course, "--timeout", 2)
    expected = dict.fromkeys(cases, 5) | {"dies": 3, "exits": 3, "silences": 3, "damaged": None}
    assert {name: result["score"] for name, result in results.items()} == expected
    assert ("damaged", "one") not in gradebook(course)
    for path in course.glob("autograded/*/ps/*.ipynb"):
        nbformat.validate(nbformat.read(path, 4))


def test_a_course_from_before_schema_3_with_no_gradebook_is_graded(tmp_path):
    course, cells = (
        tmp_path / "course",
        [answer("x", "x = 1"), check("t", "import numpy as np\nnp.float64(x / 2)", 2)],
    )
    for meta in (c["metadata"]["nbgrader"] for c in cells):
        meta["schema_version"] = 1
        del meta["task"]
    write_source(course, {"one": cells})
    hand_in(course, "a", {"one": cells})
    assert ours(course)["a"]["score"] == 0.5
    assert gradebook(course)["a", "one"][0] == {"t": (0.5, False)}


def test_feedback_and_files_show_only_what_students_were_given(tmp_path):
    course = tmp_path / "course"
    secret = "assert x\n### {}\nassert x == 2, 'TOPSECRET'\n### {}"
    clean = "assert 'TOP' + 'SECRET' not in open('{}.ipynb').read()"
    notebooks = {
        "one": [
            answer("x", "x = 1"),
            check("custom", secret.format("HIDE", "SHOW"), 1),
            check("cut", "assert x\nassert x == 3, 'TOPSECRET'", 1),
            marked(
                "task", "BEGIN MARK SCHEME\nTOPSECRET\nEND MARK SCHEME", "markdown", 1, task=True
            ),
            check("own", clean.format("one"), 1),
        ],
        "two": [
            cell("code", "%run one.ipynb"),
            check("other", f"assert x == 1\n{clean.format('one')}", 1),
            check("quoted", "assert x == 4", 1),
        ],
    }
    write_source(course, notebooks)
    (course / "nbgrader_config.py").write_text(
        f"{CONFIG}c.ClearHiddenTests.begin_test_delimeter = 'HIDE'\n"
        "c.GenerateAssignment.ClearHiddenTests.end_test_delimeter = 'SHOW'\n"
    )
    save(course / "release/ps/one.ipynb", [check("cut", "assert x", 1)])
    hand_in(course, "a", notebooks)
    answers = ours(course)["a"]["by_name"]
    assert {name for name, one in answers.items() if one["score"]} == {"one/own", "two/other"}
    assert "assert x == 4" in answers["two/quoted"]["message"]
    assert "TOPSECRET" not in "".join(p.read_text("utf-8") for p in tmp_path.glob("out/feedback/*"))
    assert "TOPSECRET" in (course / "autograded/a/ps/one.ipynb").read_text("utf-8")


def test_local_modules_skipped_cells_and_last_values_are_graded_as_in_nbgrader(tmp_path):
    def skipped(one):
        return one | {"metadata": one["metadata"] | {"tags": ["skip-execution"]}}

    course, failing = tmp_path / "course", check("failing", "assert x == 2", 1)
    cells = [
        cell("code", "%%writefile written.py\nx = 1"),
        cell("code", "import sys\nsys.path.append('src')\nfrom nested import y"),
        cell("code", "import numpy as np\nfrom written import x"),
        skipped(cell("code", "x = 5")),
        skipped(marked("locked", "y = 5", locked=True)),
        check("modules", "assert x == y == 1", 1),
        check("continued", "assert (x\n    != 2)", 1),
        check("large", "np.mean([3, 4])", 1),
    ]
    write_source(course, {"one": [*cells, failing]})
    (course / "source/ps/src").mkdir()
    (course / "source/ps/src/nested.py").write_text("y = 1")
    for student, last in (("a", failing), ("skips", skipped(failing))):
        hand_in(course, student, {"one": [*cells, last]})
    for result in ours(course).values():
        scores = {name: one["score"] for name, one in result["by_name"].items()}
        assert scores == {"modules": 1, "continued": 1, "large": 1, "failing": 0}


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("%%bash\ntest -f x", "shell command"),
        ("import subprocess\nsubprocess.run(['true'])", "needs the program"),
        ("import os\nassert os.system('true') == 0", "needs the program"),
        ("### AUTOTEST x", "AUTOTEST"),
        ("import absent_package", "absent_package"),
    ],
)
def test_a_test_that_could_not_really_run_is_refused_by_name(tmp_path, code, words):
    write_source(tmp_path, {"one": [check("t", code, 1)]})
    hand_in(tmp_path, "a", {"one": []})
    assert words in refusal("grade-nbgrader", ".", "ps", "--out", "out", cwd=tmp_path)


def test_an_unknown_assignment_is_refused(tmp_path):
    write_source(tmp_path)
    hand_in(tmp_path, "a", {"one": []})
    assert "does not exist" in refusal("grade-nbgrader", ".", "ps2", "--out", "out", cwd=tmp_path)
