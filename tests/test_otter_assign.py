"""`grade-otter` on what the real `otter assign` writes, with manual questions and data files."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import Notebook, cell, read_results, refusal, statgrade, table

ESSAY = "_Type your answer here, replacing this text._"


def block(name, *cells, config=""):
    return [cell("raw", f"# BEGIN {name}\n{config}".strip()), *cells, cell("raw", f"# END {name}")]


def essay(name, prompt, points):
    solution = block("SOLUTION", cell("markdown", "A model answer."))
    config = f"name: {name}\nmanual: true\npoints: {points}"
    return block("QUESTION", cell("markdown", prompt), *solution, config=config)


def master(settings=""):
    config = f"name: hw\nfiles: [rows.txt, .key]\ngenerate: {{seed: 3}}\n{settings}"
    return [
        cell("raw", f"# ASSIGNMENT CONFIG\n{config}"),
        cell("code", "rows = open('rows.txt').read().split()\nkey = open('.key').read()"),
        *block(
            "QUESTION",
            cell("markdown", "Count the rows."),
            *block("SOLUTION", cell("code", "n = len(rows) # SOLUTION")),
            *block("TESTS", cell("code", "assert n > 0"), cell("code", "# HIDDEN\nassert n == 3")),
            config="name: q1\npoints: 8\nexport: true",
        ),
        *essay("why", "**Question 2.** Why so few?", 2),
        *essay("how", "**Question 3.** How would you get more?", 1.5),
    ]


def save(path, cells, **metadata):
    document = Notebook([]).document() | {"cells": cells}
    document["metadata"] |= metadata
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))


@pytest.fixture(scope="module")
def assigned(once):
    def fill(folder):
        save(folder / "hw.ipynb", master())
        (folder / "rows.txt").write_text("a b c")
        (folder / ".key").write_text("k")
        command = [Path(sys.executable).with_name("otter"), "assign", "hw.ipynb", "dist"]
        subprocess.run([*command, "--no-run-tests"], cwd=folder, check=True, capture_output=True)

    return once("otter-assign", fill)


def hand_in(assigned, path, *edits):
    text = (assigned / "dist/student/hw.ipynb").read_text()
    for old, new in (("n = ...", "n = len(rows)"), (ESSAY, "The sample is small."), *edits):
        assert old in text
        text = text.replace(old, new, 1)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def graded(folder, autograder):
    statgrade("grade-otter", autograder, "in", "--out", "out", cwd=folder)
    return read_results(folder / "out")


def manual(result):
    return {a["name"]: (a["max"], a.get("text", "")) for a in result["answers"][1:]}


@pytest.mark.parametrize("given", ["dist/autograder/*.zip", "dist/autograder", "dist"])
@pytest.mark.slow
def test_the_zip_and_the_folders_grade_alike_and_essays_wait(assigned, tmp_path, given):
    peek = "import os; n = 3 * (sorted(os.listdir()) == ['.key', 'hw.ipynb', 'rows.txt'])"
    hand_in(assigned, tmp_path / "in/a/renamed.ipynb")
    (tmp_path / "in/a/renamed.pdf").write_bytes(b"%PDF")
    (tmp_path / "in/a/Untitled1.ipynb").write_bytes(b"")
    Notebook([]).write(tmp_path / "in/a/Untitled.ipynb")
    Notebook([cell("code", "1 + 1")]).write(tmp_path / "in/a/scrap.ipynb")
    hand_in(assigned, tmp_path / "in/hidden/hw.ipynb", ("n = len(rows)", "n = 2"))
    hand_in(assigned, tmp_path / "in/lists/hw.ipynb", ("n = len(rows)", peek))
    hand_in(assigned, tmp_path / "in/bare/hw.ipynb", *[("<!-- BEGIN QUESTION -->", "")] * 3)
    results = graded(tmp_path, next(assigned.glob(given)))
    assert {n: r["score"] for n, r in results.items()} == {
        "a": 8,
        "hidden": 4,
        "lists": 8,
        "bare": 8,
    }
    for result in results.values():
        assert manual(result) == {"why": (2, "The sample is small."), "how": (1.5, "")}
        assert (result["total_max"], result["final"]) == (11.5, None)
        assert result["by_name"]["why"]["prompt"] == "**Question 2.** Why so few?"
        assert result["by_name"]["why"]["verdict"] == "manual"
    assert "model answer" not in "".join(p.read_text() for p in tmp_path.glob("out/*/*.*"))


@pytest.mark.slow
def test_with_only_the_zip_essays_are_found_in_the_class(assigned, tmp_path):
    zip_path = shutil.copy(next(assigned.glob("dist/autograder/*.zip")), tmp_path)
    shown = ("Why so few?", "Why so few?\\n\\n_Points:_ 2")
    hand_in(assigned, tmp_path / "in/a.ipynb", shown)
    hand_in(assigned, tmp_path / "in/b.ipynb", shown)
    Notebook([cell("code", "n = 3")]).write(tmp_path / "in/deleted.ipynb")
    results = graded(tmp_path, zip_path)
    assert manual(results["a"]) == {"manual_1": (2, "The sample is small."), "manual_2": (0, "")}
    for result in results.values():
        assert (result["score"], result["final"]) == (8, None)
        assert "do not say what `manual_2` is worth" in result["flags"][-1]
    assert table(tmp_path / "out/grades.csv", "student")["deleted"]["final"] == ""
    shutil.copy(assigned / "hw.ipynb", tmp_path)
    assert graded(tmp_path, zip_path)["a"]["total_max"] == 11.5


@pytest.mark.parametrize("fenced", [False, True])
def test_a_master_is_refused_whatever_its_metadata_holds(tmp_path, fenced):
    stale = {"q1": {"name": "q1", "suites": [{"cases": [{"code": ">>> n\n2"}]}]}}
    cells = [
        cell("markdown", f"```otter\n{c['source']}\n```")
        if fenced and c["cell_type"] == "raw"
        else c
        for c in master()
    ]
    save(tmp_path / "hw.ipynb", cells, otter={"OK_FORMAT": True, "tests": stale})
    Notebook([cell("code", "n = 2")]).write(tmp_path / "in/a.ipynb")
    line = refusal("grade-otter", "hw.ipynb", "in", "--out", "out", cwd=tmp_path)
    assert "otter assign hw.ipynb dist" in line
