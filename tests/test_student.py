"""Handouts in the places where students open them, none of which has statgrade."""

import os
import shutil
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress

import pytest
from kernels import execute, problems, shown
from machines import browser_page, find_python, free_port, make_environment, screenshot
from support import Notebook, grade, lost, solved

STACK = ["numpy", "pandas", "matplotlib", "scipy", "ipykernel"]
COLAB = """numpy==2.1.3 pandas==2.2.3 scipy==1.16.3 matplotlib==3.10.0 ipython==7.34.0
    ipykernel==6.17.1 setuptools"""
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
BARE_MACHINE = """import importlib.util, locale, os, sys
assert importlib.util.find_spec("statgrade") is None or os.path.isdir("statgrade")
assert "utf" not in locale.getpreferredencoding().lower()
del os.fork
def no_network(event, arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo"), event
sys.addaudithook(no_network)
"""


@pytest.fixture(scope="session")
def laptop(once):
    return once("laptop", lambda f: make_environment(f, sys.executable, STACK)) / "bin/python"


@pytest.fixture(scope="session")
def colab(once):
    python = find_python("3.13")
    return once("colab", lambda f: make_environment(f, python, COLAB.split())) / "bin/python"


def filled_in(course, activity, handout):
    """The handout as a student would finish it: the same cells, with the solutions typed in."""
    answers = iter(solved(course, activity).cells)
    cells = [c if "_unpack_statgrade" in c["source"] else next(answers) for c in handout.cells]
    return Notebook(cells)


def assert_all_is_well(cells):
    assert problems(cells) == []
    summary = shown(cells[-1:])
    assert [line.split("]")[0] for line in summary.split("\n")] == [
        "[Form checked only",
        "[Written answer",
        "[Passed",
    ]


def test_the_zip_needs_only_the_scientific_stack(built, laptop, tmp_path):
    course, folder = built, tmp_path / "my fólder"
    shutil.unpack_archive(course / "dist/students/gaussian_poisson-A1.zip", folder)
    handout = Notebook.read(folder / "gaussian_poisson.ipynb")
    (folder / "gaussian_poisson.ipynb").unlink()
    notebook = filled_in(course, "gaussian_poisson", handout).insert(0, BARE_MACHINE)
    assert_all_is_well(execute(notebook, folder, tmp_path, laptop, ASCII_LOCALE))


@pytest.mark.parametrize(
    ("machine", "activity"),
    [("laptop", "bayes_tests"), ("colab", "clt_coverage"), ("colab", "gaussian_poisson")],
)
@pytest.mark.slow
def test_the_single_file_works_alone(built, machine, activity, tmp_path, request):
    course, empty = built, tmp_path / "empty"
    empty.mkdir()
    handout = Notebook.read(course / f"dist/students/{activity}-A1.ipynb")
    notebook = filled_in(course, activity, handout)
    results = grade(course, tmp_path, {"colab": notebook}, activity=activity)
    assert (lost(results["colab"]), results["colab"]["notes"]) == ({}, [])
    python = request.getfixturevalue(machine)
    notebook.insert(0, BARE_MACHINE)
    assert_all_is_well(execute(notebook, empty, tmp_path, python, ASCII_LOCALE))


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
        "[Not right yet] spread, se, share_high, standardise, means.",
        "Did you mean `mean`?",
        "Put the name in quotes",
    ):
        assert expected in text
    assert "<svg" in html
    assert "<script" not in html


def test_checking_does_not_disturb_the_students_own_random_numbers(tiny, tmp_path):
    notebook = solved(tiny).append(
        "np.random.seed(5); check.all(); after = np.random.random()\n"
        "np.random.seed(5); assert after == np.random.random()"
    )
    assert problems(execute(notebook, tiny / "assignments/tiny/A1", tmp_path)) == []


@pytest.fixture
def lab(built, tmp_path):
    """JupyterLab on loopback, serving an unzipped handout."""
    shutil.unpack_archive(built / "dist/students/clt_coverage-A1.zip", tmp_path / "work")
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
    server = subprocess.Popen(
        command, cwd=tmp_path / "work", env=environment, stderr=subprocess.DEVNULL
    )
    try:
        for _ in range(300):
            with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/api"):
                break
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/lab/tree/clt_coverage.ipynb?token=test"
    finally:
        server.terminate()
        server.wait()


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

        page.goto(lab)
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
            page.evaluate(
                "theme => jupyterapp.commands.execute('apputils:change-theme', {theme})",
                f"JupyterLab {theme}",
            )
            page.locator("#jupyterlab-splash").wait_for(state="detached")
            run(place, start + body)
            run(place + 1)
            output = page.locator(".jp-OutputArea-output", has_text=verdict)
            output.locator("svg").scroll_into_view_if_needed()
            assert output.locator("svg rect").count() >= 3
            screenshot(page, f"jupyterlab-{theme}")
