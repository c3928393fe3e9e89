"""The package, installed away from the checkout, runs the demo and grades a class."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest
from bundles import container, scores, upload
from libraries import library_class
from machines import make_environment
from support import ROOT, lost, read_results, tiny_course

pytestmark = pytest.mark.slow


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(what, folder):
    """Into a new environment, which borrows this one's dependencies to save the download."""
    venv.create(folder)
    (site,) = folder.glob("lib/python*/site-packages")
    pip = (sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation")
    run(*pip, "--no-compile", "--target", site, what)
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    package = site / "statgrade"
    return {p.relative_to(package): p.read_bytes() for p in package.rglob("*") if p.is_file()}


def fresh_copy(clone):
    clutter = shutil.ignore_patterns("__pycache__", ".ipynb_checkpoints")
    for part in ("src", "data", "graders", "solutions"):
        shutil.copytree(ROOT / part, clone / part, ignore=clutter)
    for part in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / part, clone)
    return clone


def test_the_demo_runs_from_a_wheel_and_from_a_git_url(tmp_path):
    clone = fresh_copy(tmp_path / "clone")
    git = ("git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.org")
    for step in (["init"], ["add", "."], ["commit", "-m", "test"]):
        run(*git, *step)
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=clone)
    from_wheel = install(next(clone.glob("dist/*.whl")), tmp_path / "wheel")
    assert install(f"git+{clone.as_uri()}", tmp_path / "git") == from_wheel
    shutil.rmtree(clone)

    said = run(tmp_path / "git/bin/python", "-m", "statgrade", "demo", cwd=tmp_path)
    for line in said.split("Where to look:\n")[1].splitlines():
        assert (tmp_path / line.split()[-1]).is_file()
    folders = list((tmp_path / "statgrade-demo/graded").iterdir())
    assert folders
    for results in map(read_results, folders):
        for student, result in results.items():
            kind = student.split("-")[-1]
            assert student.startswith("simulated")
            assert (result["status"] == "needs_attention") == (kind == "damaged")
            assert (result["score"] == result["max"]) == (kind in ("right", "messy")), student


def test_a_plain_install_and_its_bundle_grade_the_libraries_that_students_use(image, tmp_path):
    make_environment(tmp_path / "plain", sys.executable, [fresh_copy(tmp_path / "clone")])
    shutil.rmtree(tmp_path / "clone")
    course = tiny_course(tmp_path / "course")
    command = (tmp_path / "plain/bin/python", "-m", "statgrade")
    bare = {"cwd": course, "env": {"PATH": os.defpath, "HOME": os.environ["HOME"]}}
    run(*command, "build", **bare)
    notebooks = library_class(course)
    notebooks["mistaken"] = library_class(course)["statsmodels"].replace("ddof=0", "ddof=1")
    for student, notebook in notebooks.items():
        notebook.write(course / f"in/{student}.ipynb")
    run(*command, "grade", "tiny", "in", "--out", "out", **bare)

    results = read_results(course / "out")
    marked_down = {student: lost(result) for student, result in results.items() if lost(result)}
    assert results.keys() == notebooks.keys()
    assert list(marked_down) == ["mistaken"], marked_down
    root = container(course / "dist/staff/tiny-gradescope.zip", tmp_path / "autograder", image)
    for student, notebook in notebooks.items():
        answers = [a for a in results[student]["answers"] if a["verdict"] != "manual"]
        there = upload(root, {"hw.ipynb": notebook.bytes()})
        assert scores(there) == {a["name"]: a["score"] for a in answers}, student
