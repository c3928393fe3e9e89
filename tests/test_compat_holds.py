"""For Otter and nbgrader alike: what is held, what stops the grading, and what is just wrong."""

import json

import pytest
from support import Notebook, cell, files, read_results, refusal, statgrade, zipped
from test_nbgrader import answer, check, gradebook, hand_in, marked, ours, write_source
from test_otter import hidden, ok

HIDDEN = "### BEGIN HIDDEN TESTS\nassert f('TOPSECRET') == 9\n### END HIDDEN TESTS"
RIGHT = "def f(text):\n    return len(text)"
SAVES = "open('made.txt', 'w').write('1')"
# Each student's code for `f`, whether the notebook shows that it ran, and what becomes of its test.
CLASS = {
    "a right": (RIGHT, None, "correct"),
    "package": (f"import absent_package\n{RIGHT}", None, ("package", "absent_package")),
    "inside": (
        "def f(text):\n    import absent_package\n    return len(text)",
        None,
        ("package", "absent_package"),
    ),
    "file": (f"open('/nowhere/mine.csv')\n{RIGHT}", None, ("file", "mine.csv")),
    "differs": (f"import os\nos.environ['MINE']\n{RIGHT}", 1, ("differs", "")),
    "tells": (
        "def f(text):\n    return 2 if text == 'ab' else open(text)",
        None,
        ("file", "that a hidden test asks for"),
    ),
    "typo": (f"import nunpy\n{RIGHT}", None, "wrong"),
    "wrong": ("def f(text):\n    return 2", 1, "wrong"),
    "unrelated": ("def f(text):\n    return 0\nimport absent_package", None, "wrong"),
    "blank": ("raise NotImplementedError()", None, "wrong"),
}


def outcome(one):
    if one["verdict"] != "held":
        return one["verdict"]
    assert one["score"] is None
    return one["hold"]["cause"], one["hold"].get("subject", "")


def check_class(results, out):
    assert {n: outcome(r["by_name"]["t"]) for n, r in results.items()} == {
        name: expected for name, (_, _, expected) in CLASS.items()
    }
    assert (results["package"]["status"], results["package"]["score"]) == ("needs_attention", None)
    assert results["package"]["by_name"]["other"]["score"] == 1
    # A file that the student's code had to write is theirs to lack, unless that code was held.
    made = {name: outcome(results[name]["by_name"]["made"]) for name in ("blank", "package")}
    assert made == {"blank": "wrong", "package": ("package", "absent_package")}
    assert "TOPSECRET" not in "".join(p.read_text("utf-8") for p in out.glob("feedback/*"))
    assert "TOPSECRET" in results["tells"]["flags"][0]


def test_nbgrader_holds_only_what_may_be_gradings_fault(tmp_path):
    def notebooks(code, count=None):
        mine = answer("f", "") | {"source": f"{code}\n{SAVES}", "execution_count": count}
        tests = [check("t", f"assert f('ab') == 2\n{HIDDEN}", 2), check("other", "assert 1", 1)]
        return {"one": [mine, *tests, check("made", "assert open('made.txt').read()", 1)]}

    course = tmp_path / "course"
    write_source(course, notebooks(f"### BEGIN SOLUTION\n{RIGHT}\n### END SOLUTION"))
    for student, (code, count, _) in CLASS.items():
        hand_in(course, student, notebooks(code, count))
    check_class(ours(course), tmp_path / "out")
    assert gradebook(course)["package", "one"][0]["t"] == (None, True)


def otter_zip(folder, tests):
    (folder / "a.zip").write_bytes(zipped({f"tests/{n}.py": text for n, text in tests.items()}))


def otter_student(folder, name, *cells):
    (folder / "in").mkdir(exist_ok=True)
    document = Notebook([]).document() | {"cells": cells}
    (folder / f"in/{name}.ipynb").write_text(json.dumps(document))


FUNCTIONS = """
from otter.test_files import test_case
OK_FORMAT, name, points = False, "t", 2
@test_case()
def public(f):
    assert f("ab") == 2
@test_case(hidden=True)
def secret(env):
    assert env["f"]("TOPSECRET") == 9
"""


@pytest.mark.parametrize(
    "test", [FUNCTIONS, ok("t", ">>> f('ab')\n2", hidden(">>> f('TOPSECRET')\n9"), points=2)]
)
def test_otter_holds_only_what_may_be_gradings_fault(tmp_path, test):
    made = ok("made", ">>> open('made.txt').read()\n'1'")
    otter_zip(tmp_path, {"t": test, "other": ok("other", ">>> 1\n1"), "made": made})
    for student, (code, count, _) in CLASS.items():
        mine = cell("code", f"{code}\n{SAVES}") | {"execution_count": count}
        otter_student(tmp_path, student, mine)
    statgrade("grade-otter", "a.zip", "in", "--out", "out", cwd=tmp_path)
    check_class(read_results(tmp_path / "out"), tmp_path / "out")


def test_a_staff_cell_that_fails_for_everyone_stops_before_any_score_changes(tmp_path):
    course, load = tmp_path / "course", "import pandas as pd\nt = pd.read_csv('{}')"

    def notebooks(setup):
        setup = marked("setup", setup, locked=True)
        return {"one": [setup, answer("n", "n = len(t)"), check("t", "assert n == 1", 1)]}

    write_source(course, notebooks("t = [1]"))
    hand_in(course, "a", notebooks("t = [1]"))
    assert ours(course)["a"]["score"] == 1
    before = gradebook(course), files(tmp_path / "out/results"), files(course / "autograded")
    (course / "shared.csv").write_text("a\n1\n")
    for setup, words in (
        (load.format("../../shared.csv"), "needs the file shared.csv: put a copy in"),
        ("t = {}['renamed']", "KeyError"),
        (load.format("http://127.0.0.1:9/web.csv"), "downloads web.csv: put a copy in"),
    ):
        write_source(course, notebooks(setup))
        assert words in refusal("grade-nbgrader", course, "ps", "--out", "out", cwd=tmp_path)
    after = gradebook(course), files(tmp_path / "out/results"), files(course / "autograded")
    assert after == before
    (tmp_path / "copies").mkdir()
    for name in ("web.csv", "shared.csv"):
        (tmp_path / "copies" / name).write_text("a\n1\n")
    write_source(course, notebooks(f"{setup}\n{load.format('../../shared.csv')}"))
    assert ours(course, "--files", "copies")["a"]["score"] == 1


def test_a_cell_that_the_whole_otter_class_was_given_stops_it_too(tmp_path):
    otter_zip(tmp_path, {"q": ok("q", ">>> n\n1")})
    load = cell("code", "import pathlib\nt = pathlib.Path('../t.txt').read_text()")
    for name, code in (("0 blank", "..."), ("a", "n = len(t)"), ("b", "n = t.count('x')")):
        otter_student(tmp_path, name, load, cell("code", code))
    line = refusal("grade-otter", "a.zip", "in", "--out", "out", cwd=tmp_path)
    assert "needs the file t.txt: put a copy in a folder given as --files" in line
    assert not (tmp_path / "out").exists()
    (tmp_path / "copies").mkdir()
    (tmp_path / "copies/t.txt").write_text("x")
    statgrade("grade-otter", "a.zip", "in", "--out", "out", "--files", "copies", cwd=tmp_path)
    assert sorted(result["score"] for result in read_results(tmp_path / "out").values()) == [
        0,
        1,
        1,
    ]


HARMLESS = """'''
import absent_package
!ls
'''
import subprocess  # for os.system
if False:
    import another_absent_package
assert x == 1"""


def test_an_assignment_that_runs_is_graded_whatever_its_text_mentions(tmp_path):
    cells = [
        cell("code", "import absent_and_unused"),
        cell("code", "!pip install something"),
        cell("code", "from handed_in import x"),
        check("t", HARMLESS, 1),
        check("timed", "!date\n%timeit x + 1", 1),
    ]
    course = tmp_path / "course"
    write_source(course, {"one": cells})
    hand_in(course, "a", {"one": cells})
    (course / "handed_in/a/ps/handed_in.py").write_text("x = 1")
    assert ours(course)["a"]["score"] == 2
    test = f'OK_FORMAT, name = False, "q"\nx = 1\n{HARMLESS}\n' + FUNCTIONS.replace('"t"', '"q"')
    otter_zip(tmp_path, {"q": test})
    otter_student(tmp_path, "a", cells[0], cell("code", RIGHT))
    statgrade("grade-otter", "a.zip", "in", "--out", "otter", cwd=tmp_path)
    assert read_results(tmp_path / "otter")["a"]["score"] == 2


def test_notebooks_share_a_folder_but_nothing_that_hidden_tests_left(tmp_path):
    logs = "def f(text):\n    print(text, file=open('seen.txt', 'a'))\n    return len(text)"
    notebooks = {
        "1": [answer("f", logs), check("t", f"assert f('ab') == 2\n{HIDDEN}", 1)],
        "2": [
            check("shared", "assert 'ab' in open('seen.txt').read()", 1),
            cell("code", "raise ValueError(open('seen.txt').read())"),
        ],
    }
    course = tmp_path / "course"
    write_source(course, notebooks)
    hand_in(course, "a", notebooks)
    result = ours(course)["a"]
    assert result["score"] == 2
    assert result["notes"][0].endswith("ValueError: ab.")
