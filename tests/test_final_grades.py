"""Held answers, and marks on Otter's and nbgrader's assignments, up to a final grade."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
from desk import give_in_formgrader, in_the_box, marking
from nbgrader.api import Gradebook
from support import ROOT, Notebook, cell, read_results, solved, statgrade, zipped
from test_nbgrader import answer, check, marked, save
from test_stale import finals, grade
from test_ta_week import settle

NO_BIN = os.environ | {"PATH": os.defpath}
PIXEL = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgG"
    "AWjR9awAAAABJRU5ErkJggg=="
)


@pytest.fixture
def course(tiny, tmp_path):
    return shutil.copytree(tiny, tmp_path / "course")


@pytest.mark.slow
def test_staff_settle_held_answers_that_are_grouped_by_cause(course):
    settle(course, 'waive = ["why"]')
    needs = solved(course).answer(share_high="import rainfall\nshare_high = rainfall.share(sample)")
    reads = solved(course).answer(share_high="share_high = float(open('share.txt').read())")
    pastes = solved(course).replace("an average.", f"an average. ![sketch]({PIXEL})")
    download = {"ann.ipynb": needs, "bob.ipynb": needs, "cy.ipynb": reads, "dee.ipynb": pastes}
    said = grade(course, download)
    line = "2 answers need rainfall: install it and run this again"
    assert line in said
    assert "1 answer needs the file share.txt: put a copy in files/tiny/" in said
    assert line in (course / "graded/report.html").read_text("utf-8")
    assert "This is not a zero" in (course / "graded/feedback/ann.html").read_text("utf-8")
    assert PIXEL in (course / "graded/feedback/dee.html").read_text("utf-8")
    ann = read_results(course / "graded")["ann"]
    assert (ann["status"], ann["score"], len(ann["answers"])) == ("needs_attention", None, 11)

    with marking(course) as marker:
        assert PIXEL in marker.open("dee", "why")
        marker.give("ann", "share_high", 0.5)
    assert finals(course) == {"ann": 13.5, "bob": None, "cy": None, "dee": 14}

    (course / "files/tiny").mkdir(parents=True)
    (course / "files/tiny/share.txt").write_text("0.9")
    assert "1 were up to date" in grade(course, download)
    assert finals(course)["cy"] == 13

    (course / "files/tiny/share.txt").unlink()
    settings = course / "pyproject.toml"
    settings.write_text(settings.read_text().replace('"why"', '"why", "share_high"'))
    grade(course, download)
    assert read_results(course / "graded")["cy"]["by_name"]["share_high"]["verdict"] == "held"
    assert set(finals(course).values()) == {14}


def test_installing_a_package_regrades_only_those_who_import_it(course, tmp_path):
    """In an environment of its own, which also sees the packages of this one."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    packages = next(tmp_path.glob("env/lib/*/site-packages"))
    (packages / "shared.pth").write_text(f"{sysconfig.get_path('purelib')}\n{ROOT / 'src'}\n")
    solved(course).write(course / "in/ann.ipynb")
    uses = "import rainfall\nmean = rainfall.mean(sample)"
    solved(course).answer(mean=uses).write(course / "in/bob.ipynb")

    def run():
        command = [tmp_path / "env/bin/python", "-m", "statgrade", "grade", "tiny", "in"]
        done = subprocess.run([*command, "--out", "graded"], cwd=course, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(), read_results(course / "graded")["bob"]["score"]

    assert run()[1] is None
    (packages / "rainfall.py").write_text("def mean(x):\n    return x.mean()\n")
    (record := packages / "rainfall-1.dist-info").mkdir()
    (record / "top_level.txt").write_text("rainfall\n")
    for version in (1, 2):
        (record / "METADATA").write_text(f"Name: rainfall\nVersion: {version}\n")
        said, score = run()
        assert ("1 were up to date" in said, score) == (True, 12)


def test_otter_scales_its_tests_alone_and_its_essays_are_marked_here(tmp_path):
    def autograder(right):
        suite = {"cases": [{"code": f">>> x\n{right}", "hidden": False}], "type": "doctest"}
        test = f"OK_FORMAT = True\ntest = { {'name': 'q 1.2', 'points': 8, 'suites': [suite]}!r}"
        files = {"tests/q1.py": test, "otter_config.json": '{"points_possible": 4}'}
        (tmp_path / "Home work.zip").write_bytes(zipped(files))

    prompt = cell("markdown", "<!-- BEGIN QUESTION -->\n\nWhy so few?\n\n_Points:_ 2")
    rest = [cell("markdown", "The sample is small."), cell("markdown", "<!-- END QUESTION -->")]
    for student, x in (("ann", 1), ("bob", 2)):
        Notebook([cell("code", f"x = {x}"), prompt, *rest]).write(tmp_path / f"in/{student}.ipynb")
    grading = ("grade-otter", "Home work.zip", "--out", "graded")
    autograder(1)
    statgrade(*grading, "in", cwd=tmp_path)
    ann = read_results(tmp_path / "graded")["ann"]
    assert (ann["score"], ann["max"], ann["total_max"], ann["final"]) == (4, 4, 6, None)
    with marking(tmp_path, env=NO_BIN) as marker:
        page = marker.open("ann", "manual_1")
        assert all(text in page for text in ("Why so few", "sample is small."))
        for student in ("ann", "bob"):
            marker.give(student, "manual_1", 1.5)
    assert finals(tmp_path) == {"ann": 5.5, "bob": 1.5}

    autograder(2)
    statgrade("export", "graded", cwd=tmp_path)
    assert finals(tmp_path) == {"ann": None, "bob": None}
    statgrade(*grading, "in/bob.ipynb", cwd=tmp_path)
    assert finals(tmp_path) == {"ann": None, "bob": 5.5}


def test_a_mark_in_nbgraders_gradebook_waits_for_the_new_answer_to_be_seen(tmp_path):
    def notebook(essay):
        written = marked("essay", essay, "markdown", 2, grade=True, solution=True)
        return [answer("x", "x = 1"), check("test_x", "assert x == 1", 1), written]

    def run(essay):
        save(tmp_path / "ps/submitted/ann/ps/one.ipynb", notebook(essay))
        statgrade("grade-nbgrader", "ps", "ps", "--out", "graded", cwd=tmp_path, env=NO_BIN)
        return finals(tmp_path)["ann"]

    save(tmp_path / "ps/source/ps/one.ipynb", notebook("A model answer."))
    book = tmp_path / "ps/gradebook.db"
    assert run("My first thought.") is None
    give_in_formgrader(book, "ann", "essay", 2)
    assert [run("My second thought.") for _ in range(2)] == [None, None]
    assert in_the_box(book, "ann", "essay") == 2
    with Gradebook(f"sqlite:///{book}") as opened:
        assert opened.find_grade("essay", "one", "ps", "ann").needs_manual_grade
    give_in_formgrader(book, "ann", "essay", 2)
    statgrade("export", "graded", cwd=tmp_path)
    assert finals(tmp_path) == {"ann": 3}
