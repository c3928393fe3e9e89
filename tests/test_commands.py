"""What the commands do with bad arguments, and what they cost to start."""

import shutil
import subprocess
import sys

import pytest
import tomli
from support import files, grade, lost, refusal, solved, statgrade


@pytest.fixture
def course(tiny, tmp_path):
    return shutil.copytree(tiny, tmp_path / "course")


@pytest.fixture(scope="module")
def graded(tiny, tmp_path_factory):
    """A folder with a course, one submission to it and the result."""
    folder = tmp_path_factory.mktemp("graded")
    grade(shutil.copytree(tiny, folder / "course"), folder, {"a": solved(tiny)})
    return folder


def test_help_loads_no_scientific_package(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "statgrade", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "pandas", "scipy", "matplotlib", "IPython", "otter", "nbgrader"}


def test_wrong_arguments_get_one_line_and_write_nothing(tiny, tmp_path):
    out, notebook = tmp_path / "out", tiny / "dist/staff/tiny-A1.ipynb"
    (tmp_path / "empty").mkdir()
    assert "does not exist" in refusal("grade", "tiny", "nowhere", "--out", out, cwd=tiny)
    assert "no submission" in refusal("grade", "tiny", tmp_path / "empty", "--out", out, cwd=tiny)
    assert "There are: tiny" in refusal("grade", "tinny", notebook, "--out", out, cwd=tiny)
    assert "There are: tiny" in refusal("build", "tinny", cwd=tiny)
    assert "not in a course" in refusal("build", cwd=tmp_path)
    assert "not empty" in refusal("init", tiny, cwd=tmp_path)
    assert "not empty" in refusal("demo", "--out", tiny, cwd=tmp_path)
    assert not out.exists()


def test_grading_does_not_overwrite_someone_elses_table(tiny, tmp_path):
    (tmp_path / "grades.csv").write_text("mine")
    notebook = tiny / "dist/staff/tiny-A1.ipynb"
    assert "grades.csv" in refusal("grade", "tiny", notebook, "--out", tmp_path, cwd=tiny)
    assert (tmp_path / "grades.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("return float(x.std())", "return float(x.std()", "never closed"),
        ("import numpy as np", "import numpie as np", "No module named 'numpie'"),
        ("return float(sample.mean())", "return sample.maen()", "mean raised AttributeError"),
        ("def se(sd: float,", "def se(ds: float,", "takes 'ds'"),
    ],
)
def test_a_broken_grader_is_named_and_changes_no_result(graded, tmp_path, old, new, words):
    course = shutil.copytree(graded, tmp_path, dirs_exist_ok=True) / "course"
    grader = course / "graders/tiny.py"
    grader.write_text(grader.read_text().replace(old, new))
    before = files(tmp_path)
    line = refusal("grade", "tiny", tmp_path / "in", "--out", tmp_path / "out", cwd=course)
    assert "tiny.py:" in line
    assert words in line
    assert files(tmp_path) == before


def test_a_notebook_from_a_build_with_other_data_is_not_marked_down(course, tmp_path):
    typed = solved(course).answer(share_high="share_high = 0.25")
    computed = solved(course)
    grader = course / "graders/tiny.py"
    grader.write_text(grader.read_text().replace("centre, 3, 400", "centre, 4, 400"))
    statgrade("build", cwd=course)
    shutil.rmtree(course / "editions")
    results = grade(course, tmp_path, {"typed": typed, "computed": computed})
    assert results["typed"]["score"] is None
    assert "other data" in results["typed"]["cause"]
    assert lost(results["computed"]) == {}


def test_each_new_course_has_its_own_seed(tmp_path):
    seeds = set()
    for name in ("one", "two"):
        statgrade("init", name, cwd=tmp_path)
        settings = tomli.loads((tmp_path / name / "pyproject.toml").read_text())
        seeds.add(settings["tool"]["statgrade"]["seed"])
    assert len(seeds) == 2


def test_the_courses_own_code_runs_without_fork(course, tmp_path):
    without_fork = (
        "import os, runpy; del os.fork; runpy.run_module('statgrade', run_name='__main__')"
    )

    def run(*arguments):
        command = [sys.executable, "-c", without_fork, *map(str, arguments)]
        return subprocess.run(command, cwd=course, capture_output=True, text=True)

    assert run("build").returncode == 0
    arguments = ("grade", "tiny", "dist/staff", "--out", tmp_path / "out")
    assert "--unconfined" in run(*arguments).stderr
    assert "with full marks" in run(*arguments, "--unconfined").stdout
