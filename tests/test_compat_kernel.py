"""Work that is right in Jupyter is right in a confined child, which has no kernel."""

import sqlite3
import sys
from contextlib import closing

import pandas as pd
import pytest
from support import Notebook, cell, statgrade, zipped
from test_nbgrader import check, gradebook, nbgrader, save
from test_otter import ok, ours, scores, theirs

HEADER = "from otter.test_files import test_case\nOK_FORMAT = False\n"
FACTORY = """name = "factory"
def above(limit):
    def test(x):
        assert x > limit
    return test
low = test_case(points=1)(above(0))
high = test_case(points=2, hidden=True)(above(5))
for n in (-1, 9):
    globals()[f"test_{n}"] = test_case(points=4)(above(n))
"""
CALLING = """name = "calling"
@test_case(points=1)
def test_first(x):
    assert x == 1
@test_case(points=1)
def test_second(x):
    test_first.test_func(x)
@test_case(points=1, hidden=True)
def test_third(x):
    test_second.test_func(x)
"""
WORK = """--- code
import otter, sqlite3, sys, warnings
import pandas as pd
grader = otter.Notebook()
x = 1
--- code
stored = int(pd.read_sql("select a from t", sqlite3.connect("given.db")).a[0])
for mode in ("delete", "wal"):
    made = sqlite3.connect(f"{mode}.db")
    made.executescript(f"pragma journal_mode = {mode}; create table t as select 2 a")
    stored += sqlite3.connect(f"{mode}.db").execute("select a from t").fetchone()[0]
--- code
%cd data
from nearby import moved
%cd -
moved += len(open("data/nearby.py").read())
--- code
wide = pd.DataFrame({f"column_{i}": [i] for i in range(12)})
printed = repr(wide)
pd.reset_option("display.max_columns")
--- code
checked = grader.check("calling").passed_all, grader.check("factory").passed_all
--- code
with warnings.catch_warnings(record=True) as caught:
    warnings.warn("careful")
encoding = sys.stdout.encoding.lower()
--- code
%pylab inline
plot([1, 2])
show()
root = float(sqrt(4))
"""


@pytest.mark.slow
def test_an_otter_notebook_meets_what_it_would_in_jupyter(tmp_path):
    with pd.option_context("display.max_columns", 20):
        wide = repr(pd.DataFrame({f"column_{i}": [i] for i in range(12)}))
    expected = {
        "stored": "12",
        "moved": "10",
        "printed": repr(wide),
        "wide": wide.replace("\n\n", "\n<BLANKLINE>\n"),
        "checked": "(True, False)",
        "len(caught)": "1",
        "encoding": "'utf-8'",
        "root": "2.0",
    }
    tests = {
        f"q{i}": ok(f"q{i}", f">>> {code}\n{shown}")
        for i, (code, shown) in enumerate(expected.items())
    } | {"factory": HEADER + FACTORY, "calling": HEADER + CALLING}
    with closing(sqlite3.connect(tmp_path / "given.db")) as given:
        given.execute("create table t as select 8 a")
    files = {f"tests/{name}.py": text for name, text in tests.items()} | {
        "files/given.db": (tmp_path / "given.db").read_bytes(),
        "files/data/nearby.py": "moved = 1",
        "otter_config.json": "{}",
    }
    zip_path = tmp_path / "a.zip"
    zip_path.write_bytes(zipped(files))
    found = scores(ours(tmp_path, zip_path, {"a": Notebook.from_text(WORK)})["a"])
    assert {name: pair for name, pair in found.items() if pair[0] < pair[1]} == {"factory": (5, 11)}
    real = [test for test in theirs(tmp_path, zip_path, "a")["tests"] if "score" in test]
    assert found == {test["name"]: (test["score"], test["max_score"]) for test in real}


SECRETS = """name = "q"
def equal(value):
    def test(x):
        assert x == value
    return test
def plain(x):
    assert x == "TOPSECRET"
made = test_case(hidden=True)(equal("TOPSECRET"))
wrapped = test_case(hidden=True)(plain)
@test_case(hidden=True)
def peek(x):
    assert x == "TOPSECRET"
@test_case()
def test_public(peek):
    peek()
"""
LOOKING = """--- code
import sys
def peek():
    frame = sys._getframe()
    while "request" not in frame.f_locals:
        frame = frame.f_back
    body = frame.f_locals["request"].body
    raise ValueError(f"public {'test_public' in body}, hidden {'TOPSECRET' in body}")
"""


def test_a_public_case_brings_no_hidden_one_with_it(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"tests/q.py": HEADER + SECRETS}))
    result = ours(tmp_path, "a.zip", {"a": Notebook.from_text(LOOKING)})["a"]
    assert "public True, hidden False" in result["by_name"]["q"]["message"]


LOCKING = """--- code
import fcntl, os
file = open("mine", "w")
fcntl.lockf(file, fcntl.LOCK_EX)
held = "lock:" in open(f"/proc/self/fdinfo/{file.fileno()}").read()
--- code
refused = 0
for command, value in (fcntl.F_SETOWN, os.getpid()), (fcntl.F_SETLEASE, fcntl.F_WRLCK):
    try:
        fcntl.fcntl(file, command, value)
    except OSError:
        refused += 1
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux confines a child")
def test_a_child_holds_no_lock_that_another_process_could_meet(tmp_path):
    test = ok("q", ">>> held, refused\n(False, 2)")
    (tmp_path / "a.zip").write_bytes(zipped({"tests/q.py": test}))
    assert ours(tmp_path, "a.zip", {"a": Notebook.from_text(LOCKING)})["a"]["score"] == 1


@pytest.mark.slow
def test_history_and_cleared_output_count_as_in_nbgrader(tmp_path):
    noise = "print('careful', file=sys.stderr)\n"
    cells = [
        cell("code", "import sys\nfrom IPython.display import clear_output"),
        cell("code", ""),
        cell("code", "3 + 4"),
        check("history", "assert In[2] == '3 + 4' and Out == {2: 7} and _2 == 7", 1),
        check("cleared", noise + "clear_output()", 1),
        check("replaced", noise + "clear_output(wait=True)\nprint('done')", 1),
        check("waiting", noise + "clear_output(wait=True)", 1),
        check("after", "clear_output()\n" + noise, 1),
    ]
    (tmp_path / "nbgrader_config.py").write_text("get_config().CourseDirectory.course_id = 'stats'")
    for folder in ("source", "submitted/a"):
        save(tmp_path / folder / "ps/one.ipynb", cells)
    nbgrader(tmp_path, "generate_assignment", "ps")
    statgrade("grade-nbgrader", ".", "ps", "--out", "out", cwd=tmp_path)
    found = gradebook(tmp_path)
    earned = {name: grade[0] for name, grade in found["a", "one"][0].items()}
    assert earned == {"history": 1, "cleared": 1, "replaced": 1, "waiting": 0, "after": 0}
    nbgrader(tmp_path, "autograde", "ps", "--force")
    assert gradebook(tmp_path) == found
