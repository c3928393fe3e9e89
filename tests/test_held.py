"""An answer is held where the fault may be the grader's, and never for a typo or a blank."""

import os
import shutil
import subprocess

import pytest
from machines import lacking
from support import COMMAND, grade, lost, read_results, solved, statgrade

from statgrade.student.given import read_given

SHARE = "share_high = np.mean({} > centre + 2.005)"
PLOT = "import plotnine_absent as p\npicture, ax = plt.subplots()\np.hist(sample, ax=ax)"
# Each: the cells retyped, how the saved notebook shows them ending, and what is held.
HELD = {
    "package": ("import absent_pkg as ap\n" + SHARE.format("ap.Series(sample)"), None, "package"),
    "star": ("from absent_pkg import *\n" + SHARE.format("Series(sample)"), None, "package"),
    "optional package": (
        "import pandas as pd\ntext = pd.Series(sample).to_markdown()\nshare_high = len(text)",
        None,
        "package",
    ),
    "engine": ("import pandas as pd\nshare_high = pd.read_parquet('a.parquet')", None, "package"),
    "arrow": ("import pandas as pd\nshare_high = pd.array([1], 'int8[pyarrow]')", None, "package"),
    "installs it": (
        "import subprocess\ntry:\n    import absent_pkg\nexcept ImportError:\n"
        "    subprocess.run(['pip', 'install', 'absent_pkg'])\nshare_high = absent_pkg.share",
        None,
        "package",
    ),
    "old name": (SHARE.format("np.asfarray(sample)"), None, "version"),
    "new name": (
        "import pandas as pd\npd.col('a')\n" + SHARE.format("pd.col('a')"),
        None,
        "version",
    ),
    "laptop": (SHARE.format(r"np.loadtxt('C:\\Users\\me\\mine.txt')"), None, "file"),
    "drive": (
        SHARE.format("np.array(open('/content/drive/mine.txt').readlines(), float)"),
        "ok",
        "file",
    ),
    "url": (
        "import pandas as pd\n" + SHARE.format("pd.read_csv('http://127.0.0.1:9/mine.txt').values"),
        None,
        "network",
    ),
    "program": ("lines = !Rscript share.R\nshare_high = float(lines[0])", None, "program"),
    "lost step": (
        "import absent_pkg\nkept = sample + 1\nkept = absent_pkg.clean(kept)\n"
        + SHARE.format("kept"),
        None,
        "package",
    ),
    "failed there later": (
        "import absent_pkg\nshare_high = absent_pkg.share(sample)\nprint(shrae_high)",
        "NameError",
        "package",
    ),
    "system": ("import os\nshare_high = os.system('Rscript share.R') + 2", None, "program"),
    "ran there": ("share_high = float(input())", "ok", "differs"),
    "slow here": ("import time\nshare_high = time.sleep(100)", "ok", "time"),
}
GRADED = {
    "misspelt package": ("import nunpy\n" + SHARE.format("nunpy.array(sample)"), None),
    "misspelt file": ("share_high = len(open('dta.json').read())", None),
    "alias": ("import pd\n" + SHARE.format("pd.Series(sample)"), None),
    "misspelt part": ("from scipy import stat\nshare_high = stat.norm.sf(1)", None),
    "misspelt function": ("share_high = np.maen(sample)", None),
    "edited after its run": ("share_high = np.maen(sample)", "ok"),
    "misspelt name": (SHARE.format("sampel"), "ok"),
    "syntax": ("share_high = np.mean(sample > ", "ok"),
    "failed there too": (
        "import absent_pkg\nshare_high = absent_pkg.share(sample)",
        "ModuleNotFoundError",
    ),
    "never run": ("share_high = 1 / 0", None),
    "blank": ("import absent_pkg\nshare_high = ...", None),
    "wrong beside it": ("import absent_pkg\nshare_high = 0.9", "ok"),
    "endless": ("while True:\n    share_high = 2", "KeyboardInterrupt"),
}


def saved(course, source, ran):
    notebook = solved(course)
    edited = notebook.cells[notebook.place_of("share_high")]
    edited["source"], edited["execution_count"] = source, None if ran is None else 7
    if ran not in (None, "ok"):
        edited["outputs"] = [{"output_type": "error", "ename": ran, "evalue": "", "traceback": []}]
    return notebook


def held(result):
    return {a["name"]: a["hold"] for a in result["answers"] if a["verdict"] == "held"}


@pytest.fixture(scope="module")
def results(tiny, once):
    notebooks = {name: saved(tiny, *case[:2]) for name, case in (HELD | GRADED).items()}
    inside = "def standardise(x):\n    import absent_pkg\n    return absent_pkg.zscore(x)"
    telling = "def standardise(x):\n    open(f'/nowhere/{x[0]}')"
    colab = "import pandas as pd\nfrom scipy.optimize import minimize\n"
    notebooks |= {
        "in a function": solved(tiny).answer(standardise=inside),
        "telling": solved(tiny).answer(standardise=telling),
        "in a plot": solved(tiny).answer(picture=PLOT),
        "unused": solved(tiny).before("mean", "import absent_pkg\nabsent_pkg.show(sample)"),
        "as on Colab": solved(tiny).answer(
            mean=colab + "mean = pd.DataFrame({'a': sample}).mean()[0] * np.trapz([1, 1])",
            se="se = float(minimize(lambda s: (s[0] - sd / 20) ** 2, [sd / 20]).x)",
        ),
    }
    return read_results(once("held", lambda f: grade(tiny, f, notebooks, "--timeout", 2)) / "out")


@pytest.mark.parametrize("case", HELD)
def test_an_answer_that_needs_what_grading_lacks_is_held(results, case):
    result = results[case]
    assert {name: hold["cause"] for name, hold in held(result).items()} == {
        "share_high": HELD[case][2]
    }
    assert (result["status"], result["score"]) == ("needs_attention", None)
    assert result["by_name"]["share_high"]["score"] is None
    assert result["by_name"]["mean"]["score"] == 1


@pytest.mark.parametrize("case", GRADED)
def test_a_typo_a_blank_and_wrong_work_are_graded(results, case):
    assert list(lost(results[case])) == ["share_high"]


def test_functions_and_plots_are_held_too(results):
    hold = {"cause": "package", "subject": "absent_pkg"}
    assert held(results["in a function"]) == {"standardise": hold}
    assert list(held(results["in a plot"])) == ["picture"]


def test_a_hold_cannot_spell_out_a_hidden_input(results, tiny):
    subject = held(results["telling"])["standardise"]["subject"]
    assert f"[{subject}," in (tiny / "assignments/tiny/A1/checks.json").read_text()


@pytest.mark.parametrize("case", ["unused", "as on Colab"])
def test_nothing_is_held_or_lost_without_need(results, case):
    assert lost(results[case]) == {}


def test_a_supplied_copy_settles_the_answers_that_need_it(tiny, tmp_path):
    course = shutil.copytree(tiny, tmp_path / "course")
    notebooks = {name: saved(tiny, *HELD[name][:2]) for name in ("laptop", "url", "drive")}
    notebooks["url"].replace("mine.txt')", "mine.txt', header=None)")
    assert all(map(held, grade(course, tmp_path, notebooks).values()))
    (course / "files/tiny").mkdir(parents=True)
    sample = read_given(course / "assignments/tiny/A1")["sample"]
    (course / "files/tiny/mine.txt").write_text("\n".join(map(str, sample)))
    assert [lost(result) for result in grade(course, tmp_path, {}).values()] == [{}] * 3


def test_a_full_scratch_disk_is_no_grade_and_is_tried_again(tiny, tmp_path):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        lacking("way to mount a small disk")
    code = "np.savetxt('a.csv', np.tile(sample, 500))\nmean = np.loadtxt('a.csv').mean()"
    solved(tiny).answer(mean=code).write(tmp_path / "in/a.ipynb")
    (tmp_path / "small").mkdir()
    arguments = ["grade", "tiny", tmp_path / "in", "--out", tmp_path / "out"]
    mounted = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=1m x "$TMPDIR" && exec "$@"']
    environment = os.environ | {"TMPDIR": str(tmp_path / "small")}
    subprocess.run([*mounted, "-", *COMMAND, *arguments], cwd=tiny, env=environment, check=True)
    result = read_results(tmp_path / "out")["a"]
    assert (result["status"], result["score"]) == ("needs_attention", None)
    assert "disk" in result["cause"]
    statgrade(*arguments, cwd=tiny)
    assert lost(read_results(tmp_path / "out")["a"]) == {}
