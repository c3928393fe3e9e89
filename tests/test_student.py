"""Handouts in the places where students open them, none of which has statgrade."""

import os
import re
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from itertools import pairwise

import pytest
from kernels import execute, outputs, problems, shown
from machines import MACHINES, browser_page, free_port, screenshot
from support import (
    ACTIVITIES,
    ROOT,
    Notebook,
    cell,
    files,
    grade,
    lost,
    solved,
    unzipped_handout,
    zipped,
)

from statgrade.collect.notebook import read_notebook
from statgrade.student.versions import OLDEST_LIBRARIES, OLDEST_PYTHON

ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
BARE_MACHINE = """import importlib.util, locale, os, sys
assert importlib.util.find_spec("statgrade") is None or os.path.isdir("statgrade")
assert "utf" not in locale.getpreferredencoding().lower()
del os.fork
def no_network(event, arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo"), event
sys.addaudithook(no_network)
"""


def filled_in(course, activity, handout):
    """The handout as a student would finish it: the same cells, with the solutions typed in."""
    answers = iter(solved(course, activity).cells)
    cells = [c if "_unpack_statgrade" in c["source"] else next(answers) for c in handout.cells]
    setup = handout.find(f'start("{activity}"')
    cells[setup] = handout.cells[setup]
    return Notebook(cells)


def opened(course, activity, form, desk):
    """A finished handout, and the folder in which it is run."""
    if form == "zip":
        folder = unzipped_handout(course, activity, desk / "my fólder")
        handout = Notebook.read(folder / f"{activity}.ipynb")
    else:
        folder = desk / "empty"
        folder.mkdir()
        handout = Notebook.read(course / f"dist/students/{activity}-A1.ipynb")
    return filled_in(course, activity, handout), folder


def said(cell):
    """The lines that a cell printed, with those of any traceback."""
    texts = (o.get("text") or "\n".join(o.get("traceback", [])) for o in outputs([cell]))
    return [line for line in "\n".join(texts).split("\n") if line and "font cache" not in line]


def assert_all_is_well(cells):
    assert problems(cells) == []
    states = set(re.findall(r"^\[(.+?)\]", shown(cells), re.MULTILINE))
    assert states == {"Form checked only", "Written answer", "Passed"}, shown(cells)


# Each activity runs at both ends of the range, and some of them in between.
TRIALS = [
    *((activity, "oldest", "zip") for activity in ACTIVITIES),
    *((activity, "newest", "single file") for activity in ACTIVITIES),
    ("regression", "early 2024", "zip"),
    ("gaussian_poisson", "laptop", "zip"),
    ("clt_coverage", "colab", "single file"),
    ("hypothesis_tests", "colab", "single file"),
]


@pytest.mark.parametrize(("activity", "name", "form"), TRIALS)
def test_a_handout_needs_only_the_scientific_stack(built, machine, activity, name, form, tmp_path):
    notebook, folder = opened(built, activity, form, tmp_path)
    notebook.insert(0, BARE_MACHINE)
    if form == "zip":
        notebook.write(folder / f"{activity}.ipynb")  # the summary reads the saved file
    assert_all_is_well(execute(notebook, folder, tmp_path, machine(name), ASCII_LOCALE))


def test_wrong_answers_are_told_the_same_on_old_and_new_libraries(tiny, machine, tmp_path):
    notebook, folder = opened(tiny, "tiny", "zip", tmp_path)
    notebook.answer(
        spread="def spread(x):\n    return np.std(x, ddof=1)",
        standardise="import pandas as pd\nstandardise = lambda x: pd.Series(x, list('abc'))",
        means="def means(lam, n, reps, rng):\n    return np.zeros(reps)",
    )
    old, new = (
        shown(execute(notebook, folder, tmp_path, machine(n))) for n in ("oldest", "newest")
    )
    assert old == new
    assert "You divided by n - 1." in new
    assert "returned {'a': " in new


def test_the_docs_name_the_versions_that_are_tried():
    page = (ROOT / "docs/students.md").read_text("utf-8")
    (first, oldest), (last, newest) = MACHINES["oldest"], MACHINES["newest"]
    assert first == OLDEST_PYTHON
    assert f"| Python | {first} | {last} |" in page
    for library, series in OLDEST_LIBRARIES.items():
        assert f"{library}=={series}." in oldest
        latest = re.search(rf"{library}==(\d+\.\d+)", newest)[1]
        assert f"| {library} | {series} | {latest} |" in page


@pytest.mark.parametrize(
    ("name", "form", "needs", "has"),
    [
        ("Python 3.8", "single file", "Python 3.10 or newer", r"Python 3\.8\.\d+"),
        ("Python 3.9", "zip", "Python 3.10 or newer", r"Python 3\.9\.\d+"),
        (
            "old libraries",
            "zip",
            "pandas 2.1 or newer and matplotlib 3.7 or newer",
            "no pandas and matplotlib 3.6.3",
        ),
    ],
)
def test_the_first_cell_says_what_is_too_old(tiny, machine, name, form, needs, has, tmp_path):
    notebook, folder = opened(tiny, "tiny", form, tmp_path)
    first = execute(Notebook(notebook.cells[1:2]), folder, tmp_path, machine(name))[0]
    (line,) = said(first)
    assert re.match(f"This notebook needs {needs}, but it is running with {has}:", line)
    assert first.outputs[-1].output_type == "error"  # which ends Run All


def test_handouts_unzipped_into_one_folder_stay_apart(tiny, tmp_path):
    first = files(unzipped_handout(tiny, "tiny", tmp_path))
    second = files(unzipped_handout(tiny, "tiny", tmp_path, "B1"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["tiny-A1", "tiny-B1"]
    assert files(tmp_path / "tiny-A1") == first != second


def test_the_whole_folder_or_the_single_file_can_be_handed_in(tiny, tmp_path):
    work, folder = opened(tiny, "tiny", "zip", tmp_path)
    execute(Notebook(work.cells[:2]), folder, tmp_path)  # which leaves bytecode behind
    work.write(folder / "my work.ipynb")  # beside the blank handout
    everything = {str(name): content for name, content in files(folder.parent).items()}
    single, _ = opened(tiny, "tiny", "single file", tmp_path)
    results = grade(tiny, tmp_path, {"ada.zip": zipped(everything), "bo": single})
    assert [(lost(r), r["notes"]) for r in results.values()] == [({}, []), ({}, [])]


def test_every_form_of_the_set_up_cell_is_the_same_to_grading(tiny):
    """Handouts of release 0.1.0 have the bare import."""
    paths = (tiny / "assignments/tiny/A1/tiny.ipynb", tiny / "dist/students/tiny-A1.ipynb")
    zips, single = (read_notebook(path.read_bytes()).code for path in paths)
    assert zips == single[1:]
    assert "\nfrom statgrade.student import start\n" in zips[0]


@pytest.mark.parametrize("name", ["colab", "newest"])
def test_a_skipped_opening_cell_is_named(tiny, machine, name, tmp_path):
    notebook, folder = opened(tiny, "tiny", "single file", tmp_path)
    folded, setup = notebook.cells[1:3]
    of_zip = solved(tiny).cells[1]
    check, typo = cell("code", "check('mean')"), cell("code", "smaple")
    order = Notebook([of_zip, setup, folded, check, setup, typo])
    cells = execute(order, folder, tmp_path, machine(name))
    (without_files,), (not_unpacked,) = said(cells[0]), said(cells[1])
    assert "Unzip it, and open this notebook inside its folder" in without_files
    assert "Run the folded cell above this one first" in not_unpacked
    assert said(cells[3])[-1].startswith("Run the set-up cell first.")
    assert said(cells[2]) == said(cells[4]) == []
    assert "set-up cell" not in "".join(said(cells[5]))


def test_a_check_says_no_more_than_it_tested(tiny, tmp_path):
    notebook = solved(tiny).answer(
        spread="def spread(x):\n    return np.std(x, ddof=1)",
        mean="mean = 123.0",
        se="se = '<script>alert(1)</script>'",
        share_high="share_high = 25",
        means="def means(lam, n, reps, rng):\n    return rng.poisson(lam, reps)",
        share_heads="def share_heads(p, n, rng):\n    ...",
        larger="larger = 'c'",
    )
    notebook.append("check('meen')").append("check(mean)")
    cells = execute(notebook, tiny / "assignments/tiny/A1", tmp_path)
    text, html = shown(cells), shown(cells, "text/html")
    for expected in (
        "You divided by n - 1.",
        "[Form checked only] mean: 123 is the right kind of value. Whether it is right is checked",
        "[Form checked only] larger",
        "A probability or share lies between 0 and 1",
        "[Unanswered] share_heads",
        "[Not right yet] spread, se, share_high, means.",
        "[Waits for another answer] standardise.",
        "Did you mean `mean`?",
        "Put the name in quotes",
    ):
        assert expected in text
    assert 'class="chart"' in html
    assert "<script" not in html


def test_checking_does_not_disturb_the_students_own_random_numbers(tiny, tmp_path):
    notebook = solved(tiny).append(
        "np.random.seed(5); check.all(); after = np.random.random()\n"
        "np.random.seed(5); assert after == np.random.random()"
    )
    assert problems(execute(notebook, tiny / "assignments/tiny/A1", tmp_path)) == []


@pytest.fixture
def lab(built, tmp_path):
    """JupyterLab on loopback, serving an unzipped handout. The address has a gap for a file."""
    work = unzipped_handout(built, "clt_coverage", tmp_path)
    port, folders = free_port(), ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR")
    options = [
        *(
            "--no-browser",
            "--allow-root",
            "--ip=127.0.0.1",
            f"--port={port}",
            "--expose-app-in-browser",
        ),
        *(
            "--IdentityProvider.token=test",
            "--LabApp.news_url=",
            "--LabApp.extension_manager=readonly",
        ),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    environment = os.environ | dict.fromkeys(folders, str(tmp_path / "jupyter"))
    command = [sys.executable, "-m", "jupyterlab", *options]
    server = subprocess.Popen(command, cwd=work, env=environment, stderr=subprocess.DEVNULL)
    try:
        for _ in range(300):
            with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/api"):
                break
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/lab/tree/{{}}?token=test"
    finally:
        server.terminate()
        server.wait()


def change_theme(page, theme):
    page.evaluate(
        "theme => jupyterapp.commands.execute('apputils:change-theme', {theme})",
        f"JupyterLab {theme}",
    )
    page.locator(f"body[data-jp-theme-name='JupyterLab {theme}']").wait_for(state="attached")
    page.locator("#jupyterlab-splash").wait_for(state="detached")


def assert_is_drawn(chart):
    """It has bars of several heights, and numbers that stand apart in one row."""
    chart.scroll_into_view_if_needed()
    bars = [bar.bounding_box() for bar in chart.locator("[style*='#4c8fd6']").all()]
    assert len({bar["height"] for bar in bars}) >= 3
    ticks = [tick.bounding_box() for tick in chart.get_by_text(re.compile(r"^[\d.]+$")).all()]
    assert len(ticks) >= 2
    assert all(a["y"] == b["y"] and a["x"] + 40 < b["x"] for a, b in pairwise(ticks))


@pytest.mark.slow
def test_a_wrong_then_a_right_answer_in_jupyterlab(lab, built):
    handout = Notebook.read(built / "assignments/clt_coverage/A1/clt_coverage.ipynb")
    with browser_page(viewport={"width": 1200, "height": 800}) as page:

        def run(place, code=None):
            page.evaluate(
                "i => { jupyterapp.shell.currentWidget.content.activeCellIndex = i }", place
            )
            if code:
                page.locator(".jp-Cell.jp-mod-active .cm-content").click()
                page.keyboard.press("Control+a")
                page.keyboard.insert_text(code)
            page.evaluate("jupyterapp.commands.execute('notebook:run-cell')")

        page.goto(lab.format("clt_coverage.ipynb"))
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
        )
        run(handout.find("start("))
        place, start = (
            handout.place_of("sample_means"),
            "def sample_means(lam, n, reps, rng):\n    return ",
        )
        for body, verdict, theme in (
            ("rng.poisson(lam, (reps, n - 1)).mean(axis=1)", "Not right yet", "Light"),
            ("rng.poisson(lam, (reps, n)).mean(axis=1)", "Passed", "Dark"),
        ):
            change_theme(page, theme)
            run(place, start + body)
            run(place + 1)
            output = page.locator(".jp-OutputArea-output", has_text=verdict)
            assert_is_drawn(output.locator(".chart"))
            screenshot(page, f"jupyterlab-{theme}")


@pytest.mark.slow
def test_a_check_reads_the_same_in_a_notebook_that_is_not_trusted(lab, built, tmp_path):
    work, notebook = tmp_path / "clt_coverage-A1", solved(built, "clt_coverage")
    answer = "def sample_means(lam, n, reps, rng):\n    return rng.poisson(lam, (reps, 2)).mean(1)"
    notebook = Notebook([notebook.cells[notebook.find("start(")], cell("code", answer)])
    notebook.append("%%html\n<svg class='lost-if-untrusted'></svg>")
    notebook.append("check('sample_means')").append("check.all()")
    notebook.cells = execute(notebook, work, tmp_path)
    notebook.write(work / "saved.ipynb")
    with browser_page(viewport={"width": 1200, "height": 1100}) as page:
        page.goto(lab.format("saved.ipynb"))
        chart = page.locator(".jp-OutputArea-output .chart").first
        chart.wait_for()
        for theme in ("Light", "Dark"):
            change_theme(page, theme)
            assert_is_drawn(chart)
            screenshot(page, f"untrusted-{theme}")
        assert page.locator(".lost-if-untrusted").count() == 0
        # The sanitiser has kept every style.
        written = re.findall(r'style="([^"]*)"', shown(notebook.cells, "text/html"))
        kept = page.locator(".jp-RenderedHTML.jp-OutputArea-output [style]").evaluate_all(
            "all => all.map(one => one.getAttribute('style'))"
        )
        assert set(";".join(written).split(";")) - set(";".join(kept).split(";")) == set()
