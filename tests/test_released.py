"""What staff and students stored with version 0.1.0 still opens, with nothing lost."""

import html
import shutil

import pytest
from desk import alias, marking
from kernels import execute, problems, shown
from support import ROOT, Notebook, files, read_results, statgrade, table

RELEASED = ROOT / "tests/released"
STORED = RELEASED / "course/graded"
GRADE = ("grade", "tiny", "submissions", "--out", "graded")
COMMENTS = {
    "101": ["Clear, and short."],
    "102": ["Say <b>why</b> they cancel: σ/√n.", "Half for the idea."],
    "104": ["A comment with no score."],
}


def copy_course(folder):
    return shutil.copytree(RELEASED / "course", folder, dirs_exist_ok=True)


@pytest.fixture
def course(tmp_path):
    return copy_course(tmp_path / "course")


@pytest.fixture(scope="session")
def rebuilt(once):
    return once("released", lambda folder: statgrade("build", cwd=copy_course(folder)))


def verdicts(out):
    """What the grader itself made of each answer, leaving out the one that staff overrode."""
    return {
        (student, answer["name"]): (answer["verdict"], answer["score"])
        for student, result in read_results(out).items()
        for answer in result["answers"]
        if answer["verdict"] != "manual" and (student, answer["name"]) != ("102", "share_high")
    }


def assert_nothing_is_lost(course):
    (course / "graded/canvas-import.csv").unlink()
    statgrade("export", "graded", "--canvas", "canvas.csv", cwd=course)
    rows = table(course / "graded/canvas-import.csv", "ID")
    exported = {id: row["Tiny (77)"] for id, row in rows.items() if id and row["Tiny (77)"]}
    assert exported == {"101": "17", "102": "14.5", "103": "14.85"}
    grades = table(course / "graded/grades.csv", "student")
    for student, stored in table(STORED / "grades.csv", "student").items():
        del stored["note"]
        assert {column: grades[student][column] for column in stored} == stored
    for student, comments in COMMENTS.items():
        page = (course / f"graded/feedback/{student}.html").read_text("utf-8")
        for comment in comments:
            assert html.escape(comment) in page


def open_and_close_marking(course):
    with marking(course) as marker:
        assert "tiny" in marker.page().lower()
        for student, comments in COMMENTS.items():
            page = marker.page(f"student/{alias(student)}")
            assert all(html.escape(comment, quote=False) in page for comment in comments)


def test_an_output_folder_is_exported_and_marked_as_it_stands(course):
    assert_nothing_is_lost(course)
    open_and_close_marking(course)
    assert_nothing_is_lost(course)


def test_marks_survive_a_regrade(course):
    statgrade(*GRADE, cwd=course)
    assert_nothing_is_lost(course)


@pytest.mark.slow
def test_marks_survive_a_rebuild_a_regrade_and_more_marking(rebuilt, tmp_path):
    course = shutil.copytree(rebuilt, tmp_path / "course")
    statgrade(*GRADE, cwd=course)
    open_and_close_marking(course)
    assert_nothing_is_lost(course)


def test_the_course_builds_and_its_old_notebooks_get_the_same_verdicts(rebuilt, tmp_path):
    assert (rebuilt / "dist/staff/tiny-gradescope.zip").is_file()
    assert files(RELEASED / "course/variants").items() <= files(rebuilt / "variants").items()
    statgrade(*GRADE[:-1], tmp_path, "--roster", "canvas.csv", cwd=rebuilt)
    assert verdicts(tmp_path) == verdicts(STORED)
    results = read_results(tmp_path)
    assert results["102"]["by_name"]["share_high"]["score"] == 0
    assert results["103"]["variant"] == read_results(STORED)["103"]["variant"]
    assert results["105"]["status"] == "needs_attention"


@pytest.mark.parametrize(
    ("handout", "student"), [("tiny-A1.zip", 101), ("tiny-A1.ipynb", 102), ("103.ipynb", 103)]
)
def test_a_handout_runs_with_its_own_checker(handout, student, tmp_path):
    folder = tmp_path / "desk"
    folder.mkdir()
    notebook = Notebook.read(next(RELEASED.glob(f"course/submissions/*_{student}_*")))
    if handout.endswith(".zip"):
        shutil.unpack_archive(RELEASED / "handouts" / handout, folder)
    else:
        assert notebook.cells[1] == Notebook.read(RELEASED / "handouts" / handout).cells[1]
    notebook.append("import statgrade\nprint(statgrade.__file__)")
    cells = execute(notebook, folder, tmp_path, environment={"TMPDIR": str(folder)})
    assert problems(cells) == []
    assert cells[-1].outputs[0].text.startswith(str(folder))
    assert "[Passed" in shown(cells)
    assert ("You divided by n - 1." in shown(cells)) == (student == 102)
