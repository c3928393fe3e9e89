"""The bundle's real setup.sh and run_autograder, on Python 3.10."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from bundles import container, scores, seen_at_once, set_up, upload
from support import Notebook, grade, refusal, solved, statgrade

from statgrade.gradescope.rehearsal import student_view

BUNDLE = "dist/staff/tiny-gradescope.zip"
MISTAKEN = {
    "spread": "def spread(x):\n    return np.std(x, ddof=1)",
    "means": "def means(lam, n, reps, rng):\n    return rng.poisson(lam * n, reps)",
    "larger": "larger = 'a'",
}


@pytest.fixture
def root(tiny, image, tmp_path):
    return container(tiny / BUNDLE, tmp_path / "autograder", image)


def with_settings(tiny, image, tmp_path, settings):
    course = shutil.copytree(tiny, tmp_path / "course")
    with (course / "pyproject.toml").open("a") as file:
        file.write(f"[tool.statgrade.gradescope]\n{settings}\n")
    statgrade("build", cwd=course)
    return container(course / BUNDLE, tmp_path / "autograder", image)


def test_the_image_holds_only_what_grading_needs(tiny, image):
    installed = {path.name.split("-")[0] for path in image.glob("lib/python3.10/*/*.dist-info")}
    assert "numpy" in installed
    assert not installed & {"otter_grader", "nbgrader", "jupyter_core", "ipykernel", "nbformat"}
    with zipfile.ZipFile(tiny / BUNDLE) as bundle:
        assert {"setup.sh", "run_autograder"} <= set(bundle.namelist())
        lines = bundle.read("requirements.txt").decode().splitlines()
    pinned = {line.split("==")[0].replace("-", "_") for line in lines if "==" in line}
    assert {name.lower() for name in installed} - {"pip", "setuptools"} == pinned


def test_a_bad_image_fails_while_it_is_built(root):
    grader = root / "source/course/graders/tiny.py"
    grader.write_text(grader.read_text().replace("sample.mean()", "sample.max()"))
    command = [root / "statgrade-env/bin/python", "-m", "statgrade.gradescope.run", "--prove", root]
    done = subprocess.run(command, cwd=root / "source", capture_output=True, text=True)
    assert done.returncode == 1
    assert "the solution for A1 fails" in done.stderr


def test_setup_stops_at_the_first_step_that_fails(tiny, tmp_path):
    # A Python with no venv module, on a machine whose package manager is broken.
    (tmp_path / "bin").mkdir()
    for name, script in (
        ("python3", '[[ "$*" != *venv* ]]'),
        ("apt-get", 'echo "apt $*"; exit 100'),
    ):
        (tmp_path / "bin" / name).write_text(f"#!/bin/bash\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    done = set_up(tiny / BUNDLE, tmp_path, tmp_path / "bin/python3")
    assert (done.returncode, done.stdout) == (100, "apt update\n")


@pytest.mark.parametrize("section", ["A1", "B1"])
def test_scores_equal_those_of_the_batch(tiny, root, tmp_path, section):
    assert_scores_equal_the_batch(tiny, root, tmp_path, section)


def test_scores_equal_those_of_the_batch_without_an_image(tiny, tmp_path):
    root = container(tiny / BUNDLE, tmp_path / "autograder", Path(sys.prefix))
    assert_scores_equal_the_batch(tiny, root, tmp_path, "A1")


def assert_scores_equal_the_batch(tiny, root, tmp_path, section):
    notebook = solved(tiny, section=section).answer(**MISTAKEN)
    batch = grade(tiny, tmp_path, {"a": notebook})["a"]
    group = [{"id": 1, "name": "First <b>", "email": "1@example.org"}, {"id": 2, "name": "Second"}]
    results = upload(root, {"deep/er/hw (1).ipynb": notebook.bytes()}, {"users": group})
    assert results["score"] == batch["score"] == 9
    assert scores(results) == {
        a["name"]: a["score"] for a in batch["answers"] if a["score"] is not None
    }
    assert "First &lt;b&gt;, Second" in results["output"]
    assert "You divided by n - 1" in seen_at_once(results)
    assert "data:image/png;base64," in seen_at_once(results)
    assert "Errors in opposite directions" in seen_at_once(results)
    assert "averaging cancels noise" in results.pop("stdout")
    assert "averaging cancels noise" not in json.dumps(results)


def test_a_guess_looks_the_same_whether_or_not_it_is_right(tiny, root):
    views = set()
    for guess in "ab":
        notebook = solved(tiny).answer(larger=f"larger = '{guess}'")
        results = upload(root, {"hw.ipynb": notebook.bytes()})
        views.add(seen_at_once(results).replace(f"&quot;{guess}&quot;", "?"))
        assert scores(results)["larger"] == (guess == "b")
        assert "not shown while tests are hidden" in student_view(results)
    assert len(views) == 1


def test_whatever_is_uploaded_gets_valid_results(tiny, root):
    good = solved(tiny).bytes()
    blank = (tiny / "assignments/tiny/A1/tiny.ipynb").read_bytes()
    guess = solved(tiny).answer(larger="larger = 'a'").bytes()
    long = solved(tiny).replace("Errors in", "<&> " * 200_000).bytes()
    for files, score, words in (
        ({}, 0, "holds no file"),
        ({"hw.pdf": b"%PDF-1.4"}, 0, "is a PDF"),
        ({"a.ipynb": blank, "b/hw.ipynb": good, "b/.ipynb_checkpoints/hw.ipynb": guess}, 12, "hw"),
        ({"a.ipynb": good, "b.ipynb": guess}, 0, "Several notebooks"),
        ({"hw.ipynb": long}, 12, "Graded"),
    ):
        results = upload(root, files)
        assert (results["score"], words in results["output"]) == (score, True), results["output"]
        assert ("tell the course staff" in results["output"]) == (score == 0)
    (root / "source/course/graders/tiny.py").write_text("1 / 0")
    assert "not your grade" in upload(root, {"hw.ipynb": good})["output"]
    (root / "statgrade-env").unlink()
    assert "not your grade" in upload(root, {"hw.ipynb": good})["output"]


def test_a_hang_and_a_memory_hog_cost_only_their_own_points(tiny, image, tmp_path):
    root = with_settings(tiny, image, tmp_path, "cell_seconds = 3")
    notebook = solved(tiny).answer(share_high="while True:\n    share_high = 0")
    notebook.before("mean", "hog = []\nwhile True:\n    hog.append(np.empty(10**7))")
    results = upload(root, {"hw.ipynb": notebook.bytes()})
    assert results["score"] == 11
    assert "did not finish within 3 seconds" in seen_at_once(results)
    assert "more memory" in results["output"]


def test_attempts_can_be_limited_and_choices_shown(tiny, image, tmp_path):
    root = with_settings(tiny, image, tmp_path, 'attempts = 2\nchoices = "visible"')
    history, outputs = [], []
    files = [
        solved(tiny).answer(**MISTAKEN),
        Notebook([]),
        solved(tiny).answer(larger="larger = 'a'"),
    ]
    for day, notebook in enumerate([*files, solved(tiny), solved(tiny)], 1):
        results = upload(root, {"hw.ipynb": notebook.bytes()}, {"previous_submissions": history})
        outputs.append(results)
        for earlier in history:
            earlier.pop("results", None)
        time = f"2026-02-{day:02}T10:00:00.000000-08:00"
        history.insert(
            0, {"submission_time": time, "score": str(results["score"]), "results": results}
        )
    assert [results["score"] for results in outputs] == [9, 0, 11, 11, 11]
    assert "attempt 2 of 2" in outputs[2]["output"]
    assert "used all 2 attempts" in outputs[4]["output"]
    assert "Compare the two again" in seen_at_once(outputs[4])


@pytest.mark.slow
def test_try_shows_what_the_student_would_see(tiny, tmp_path):
    notebook = solved(tiny).answer(**MISTAKEN).write(tmp_path / "hw.ipynb")
    said = statgrade("gradescope", "try", BUNDLE, notebook, cwd=tiny).stdout
    student, staff = said.split("For staff only")
    assert "spread: 1 / 2" in student
    assert "Those are sums" in student
    assert "Compare the two again" not in student
    assert "Autograder score: 9" in staff
    assert "not a bundle" in refusal("gradescope", "try", notebook, notebook, cwd=tiny)
