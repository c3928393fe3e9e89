"""What students really hand in. Each case is one of a kind, graded in one batch."""

import csv
import json
import re

import pytest
from support import Notebook, grade, lost, read_results, solved, statgrade, zipped

# Scratch cells that must cost nothing, and words of the note that they get, if any.
SCRATCH = {
    "syntax error": ("print('unclosed'", "SyntaxError"),
    "prose in a code cell": ("this is where I tried things, and it didn't work", "SyntaxError"),
    "magics": ("%matplotlib inline\n?np.mean\nnp.std??\n%pip install seaborn\n!ls\nx = !pwd", ""),
    "slow magics": ("%timeit sum(range(10**8))\n!pip install numpy\n%load_ext autoreload", ""),
    "colab": ("from google.colab import drive\ndrive.mount('/content/drive')", "only on Colab"),
    "input": ("name = input('Name? ')", r"input\(\)"),
    "exit": ("exit()", r"exit\(\)"),
    "sys exit": ("import sys\nsys.exit(1)", r"exit\(\)"),
    "laptop path": ("import pandas as pd\nsample = pd.read_csv('/Users/me/a.csv')", "not there"),
    "url": ("import pandas as pd\npd.read_csv('http://127.0.0.1:9/a.csv')", "grading has none"),
    "unknown package": ("import not_installed_anywhere", "grading does not have"),
    "interrupt": ("raise KeyboardInterrupt", "KeyboardInterrupt"),
    "hang": ("while True: pass", "did not finish"),
    "stubborn hang": (
        "while True:\n    try:\n        while True: pass\n    except BaseException:\n        pass",
        "did not finish",
    ),
    "hang in C": ("import re\nre.match('(a+)+$', 'a' * 60 + 'b')", "did not finish"),
    "sleep": ("import time\ntime.sleep(10**6)", "did not finish"),
    "slow but in time": ("import time\ntime.sleep(1.2)", ""),
    "growing list": ("hog = []\nwhile True:\n    hog.append(np.empty(10**7))", "more memory"),
    "growing quietly": (
        "hog = []\ntry:\n    while True: hog.append(np.empty(10**6))\nexcept MemoryError: pass",
        "more memory",
    ),
    "segfault": ("import ctypes\nctypes.string_at(0)", "crashed"),
    "hard exit": ("import os\nos._exit(0)", "crashed"),
    "abort": ("import os\nos.abort()", "crashed"),
    "closes every file": ("import os\nos.closerange(0, 64)", "crashed"),
    "recursion": ("def again(): return again()\nagain()", "RecursionError"),
    "unparsable depth": ("x = " + "(" * 5000 + ")" * 5000 + "\ny = " + "1+" * 100_000 + "1", "."),
    "100 MB printed": ("import os\nprint('x' * 10**8)\nos.write(1, b'x' * 10**8)", ""),
    "fills the disk": ("for i in range(10**6): open(f'{i}', 'w').write('x' * 10**7)", "more files"),
    "endless thread": (
        "import threading, time\nthreading.Thread(target=time.sleep, args=[10**6]).start()",
        "",
    ),
    "tampering": (
        "import sys\nsys.tracebacklimit = 0\nsys.stdout = sys.stderr = None\n"
        "get_ipython().showtraceback = lambda *a, **k: None\n"
        "np.isclose = np.allclose = lambda *a, **k: True\ncheck = lambda *a: print('Passed')",
        "",
    ),
    "shadowed builtins": ("sum = list = float = isinstance = max = 3", ""),
    "changes folder": ("import os\nos.mkdir('sub')\nos.chdir('sub')", ""),
    "quantiles": (
        "from scipy import stats\nimport copy\nq = stats.norm.ppf([0.5]); q += 1\n"
        "assert stats.norm.ppf([0.5]) == 0 == stats.norm.ppf(0.5) == stats.norm(2).ppf(0.5) - 2\n"
        "assert copy.deepcopy(stats.t(3)).interval(0.9) == stats.t.interval(0.9, df=3)",
        "",
    ),
    "process pool": ("import multiprocessing as m\nassert m.Pool(2).map(abs, [-1]) == [1]", ""),
}
HANGS = "def standardise(x):\n    while True:\n        pass"
GREEDY = "def spread(x):\n    x -= x.mean()\n    return np.sqrt(np.mean(x**2))"


def rearranged(course):
    def fresh():
        return solved(course)

    stub = Notebook.read(course / "assignments/tiny/A1/tiny.ipynb")
    twice, moved, backwards, markdown = fresh(), fresh(), fresh(), fresh()
    twice.cells += twice.cells
    moved.cells.append(moved.cells.pop(moved.place_of("spread")))
    backwards.cells.reverse()
    markdown.cells[markdown.place_of("share_high")]["cell_type"] = "markdown"
    retyped = [c["source"] for c in fresh().cells[2:] if c["cell_type"] == "code"]
    for source in retyped:
        stub.append(source)
    return {
        "every cell twice": twice,
        "moved": moved,
        "backwards": backwards,
        "retyped below the stubs": stub,
        "stub left below": fresh().before("se", "sd = ...").append("def spread(x):\n    ..."),
        "no set-up": fresh().delete("start("),
        "no title": fresh().delete("# Tiny"),
        "no checks": Notebook(c for c in fresh().cells if not c["source"].startswith("check")),
        "timed": fresh().answer(
            sd="%%time\nsd = spread(sample)", mean="%time mean = sample.mean()"
        ),
        "indented": fresh().answer(sd="  sd = spread(sample)"),
        "beside a syntax error": fresh().answer(sd="oops(\nsd = spread(sample)\nprint 'sd'"),
        "beside an error": fresh().answer(sd="1 / 0\nsd = spread(sample)\nnp.nothing"),
        "own module": fresh()
        .before("sd", "%%writefile mine.py\nroot = 0.5")
        .answer(sd="import mine\nsd = sample.var() ** mine.root"),
        "changes its argument": fresh().answer(spread=GREEDY),
    }, {
        "markdown": markdown,
        "deleted": fresh().delete("share_high = "),
        "hanging function": fresh().answer(standardise=HANGS + "\nz = standardise(sample)"),
        "crashing function": fresh().answer(
            standardise="import os\nstandardise = lambda x: os._exit(1)"
        ),
        "reads a global": fresh().answer(
            standardise="def standardise(x):\n    return (sample - mean) / sd"
        ),
        "huge answer": fresh().answer(share_high="share_high = np.zeros(10**7)"),
        "endless answer": fresh().answer(
            standardise="import itertools\nstandardise = lambda x: itertools.count()"
        ),
        "contains itself": fresh().answer(
            share_high="share_high = []\nshare_high.append(share_high)"
        ),
        "script": fresh()
        .answer(share_high="share_high = '<script>a()</script>'")
        .answer(standardise="def standardise(x):\n    raise ValueError('<img src=x onerror=a()>')")
        .replace("Errors in", "</blockquote><script>b()</script>"),
        "tampering and wrong": fresh()
        .before("mean", SCRATCH["tampering"][0])
        .answer(share_high="share_high = 0.9"),
    }


def saved_otherwise(course):
    notebook = solved(course).append("température = 'é'  # ünïcödé 😀")
    good, document = notebook.bytes(), notebook.document()
    crlf = [cell | {"source": cell["source"].replace("\n", "\r\n")} for cell in notebook.cells]
    same_id = [cell | {"id": "same"} for cell in notebook.cells]
    bare = [{"cell_type": cell["cell_type"], "source": cell["source"]} for cell in notebook.cells]
    guess = solved(course).answer(larger="larger = 'a'").bytes()
    return {
        "hw (1).ipynb": good,
        "renamed.ipynb.json": good,
        "UPPER.IPYNB": good,
        "no extension": good,
        "bom.ipynb": b"\xef\xbb\xbf" + good.replace(b"\n", b"\r\n"),
        "utf16.ipynb": good.decode().encode("utf-16"),
        "crlf.ipynb": json.dumps(document | {"cells": crlf, "nbformat_minor": 0}).encode(),
        "same ids.ipynb": json.dumps(document | {"cells": same_id}).encode(),
        "bare.ipynb": json.dumps({"cells": bare, "metadata": {"x": float("nan")}}).encode(),
        "mac.zip": zipped(
            {
                "hw/hw.ipynb": good,
                "__MACOSX/hw/._hw.ipynb": b"\0\5",
                "hw/.ipynb_checkpoints/hw-checkpoint.ipynb": guess,
            }
        ),
        "twice zipped.zip": zipped({"inner.zip": zipped({"../../hw.ipynb": good})}),
        "folder/deep/hw.ipynb": good,
        "folder/hw.pdf": b"%PDF",
        "=1+1.ipynb": good,
        "Ann.ipynb": good,
        "ann.ipynb": good,
    }


def unreadable(course):
    good = solved(course).bytes()
    deep = zipped({"hw.ipynb": good})
    for _ in range(4):
        deep = zipped({"inner.zip": deep})
    nameless = solved(course).delete("start(").delete("# Tiny").bytes()
    return {
        "cut.ipynb": (good[:900], "cut off"),
        "empty.ipynb": (b"", "is empty"),
        "pdf.pdf": (b"%PDF-1.7 ...", "is a PDF"),
        "pdf in disguise.ipynb": (b"%PDF-1.7 \xff", "is a PDF"),
        "web page.ipynb": (b"<!DOCTYPE html>", "web page"),
        "script only.py": (b"mean = 3", "not a notebook"),
        "other json.ipynb": (b"[1, 2]", "not a notebook"),
        "other activity.ipynb": (good.replace(b"tiny", b"large"), "activity large, not tiny"),
        "unknown variant.ipynb": (good.replace(b"A1", b"Z9"), "variant Z9"),
        "nameless.ipynb": (nameless, "neither the handout's title"),
        "deep json.ipynb": (b"[" * 100_000, "nested too deeply"),
        "many cells.ipynb": (json.dumps({"cells": [{}] * 6000}).encode(), "5,000 cells"),
        "bomb.zip": (zipped({"hw.ipynb": b" " * 70 * 2**20}), "past the limit of 64 MB"),
        "many files.zip": (zipped(dict.fromkeys(map(str, range(20_001)), b""), 0), "20,000 files"),
        "deep zip.zip": (deep, "nested more than 3"),
        "cut zip.zip": (zipped({"hw.ipynb": good})[:300], "cut off"),
        "no notebook.zip": (zipped({"a.txt": b""}), "holds no notebook"),
    }


@pytest.fixture(scope="module")
def out(tiny, once):
    def fill(folder):
        batch = {name: solved(tiny).before("mean", code) for name, (code, _) in SCRATCH.items()}
        for group in (*rearranged(tiny), saved_otherwise(tiny)):
            batch |= group
        batch |= {name: content for name, (content, _) in unreadable(tiny).items()}
        grade(tiny, folder, batch, "--timeout", 2)

    return once("messy", fill) / "out"


@pytest.fixture(scope="module")
def results(out):
    return read_results(out)


@pytest.mark.parametrize("case", SCRATCH)
def test_a_scratch_cell_costs_nothing(results, case):
    assert lost(results[case]) == {}
    notes, words = " ".join(results[case]["notes"]), SCRATCH[case][1]
    assert re.search(words, notes) if words else notes == ""


def test_a_rearranged_notebook_is_graded_by_its_answers(results, tiny):
    assert {name: lost(results[name]) for name in rearranged(tiny)[0] if lost(results[name])} == {}


@pytest.mark.parametrize(
    ("case", "name", "verdict", "words"),
    [
        ("markdown", "share_high", "missing", "text (Markdown) cell"),
        ("deleted", "share_high", "missing", "not been answered"),
        ("hanging function", "standardise", "timeout", "did not finish"),
        ("crashing function", "standardise", "error", "crashed"),
        ("reads a global", "standardise", "wrong", "reads `sample`"),
        ("huge answer", "share_high", "wrong", "too large"),
        ("endless answer", "standardise", "wrong", "too large"),
        ("contains itself", "share_high", "wrong", "too large"),
        ("tampering and wrong", "share_high", "wrong", "0.9"),
    ],
)
def test_a_fault_costs_only_its_own_answer(results, case, name, verdict, words):
    assert lost(results[case]) == {name: verdict}
    assert words in results[case]["by_name"][name]["message"]


def test_how_a_file_was_saved_or_named_does_not_matter(results, tiny):
    students = {re.split(r"[./]", name)[0] for name in saved_otherwise(tiny)}
    assert {student: results[student]["score"] for student in students} == dict.fromkeys(
        students, 12
    )


def test_an_unreadable_file_needs_attention_and_has_no_score(results, tiny):
    for name, (_, words) in unreadable(tiny).items():
        result = results[name.split(".")[0]]
        assert (result["status"], result["score"]) == ("needs_attention", None), name
        assert words in result["cause"], name


def test_students_text_stays_text(out):
    page = (out / "feedback/script.html").read_text("utf-8")
    assert page.count("&lt;script&gt;") >= 2
    assert "<script" not in page
    assert "<img src=x" not in page
    with (out / "grades.csv").open(newline="", encoding="utf-8") as file:
        assert "'=1+1" in [row["student"] for row in csv.DictReader(file)]
    names = [path.name.casefold() for path in (out / "feedback").iterdir()]
    assert len(set(names)) == len(names)


def test_feedback_stays_small(out):
    assert max(path.stat().st_size for path in (out / "feedback").iterdir()) < 150_000


def test_a_name_in_a_class_zip_cannot_leave_the_output_folder(tiny, tmp_path):
    good = solved(tiny).bytes()
    names = ("../x.ipynb", "/etc/hw.ipynb", "x.ipynb", "\x1b[2J.ipynb")
    (tmp_path / "class.zip").write_bytes(zipped(dict.fromkeys(names, good)))
    statgrade("grade", "tiny", tmp_path / "class.zip", "--out", tmp_path / "a/out", cwd=tiny)
    assert set(read_results(tmp_path / "a/out")) == {"../x", "etc", "x", "\x1b[2J"}
    assert [path.name for path in (tmp_path / "a").iterdir()] == ["out"]
    assert len(list(tmp_path.glob("a/out/feedback/*.html"))) == 4
