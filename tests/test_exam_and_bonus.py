"""An exam's handout gives nothing away and is graded fairly; bonus points are never the maximum."""

import base64
import io
import json
import re
import shutil
import subprocess
import sys
import zipfile

import msgspec
import pytest
from bundles import scores, seen_at_once
from support import (
    Notebook,
    files,
    grade,
    lost,
    solved,
    statgrade,
    table,
    tiny_course,
    unzipped_handout,
)

from statgrade.build.exam import without_checks
from statgrade.build.source import StrippedCell
from statgrade.collect.sheets import read_sheet
from statgrade.course import Course
from statgrade.errors import StatgradeError
from statgrade.export.canvas import for_canvas
from statgrade.export.moodle import for_moodle
from statgrade.gradescope.attempts import Metadata
from statgrade.gradescope.run import grade_upload, prove
from statgrade.report.analysis import Analysis
from statgrade.results.model import Result
from statgrade.student.display import Finding, Summary

SETTINGS = """
[tool.statgrade.activities.tiny]
waive = ["share_high"]
due = 2026-03-02T10:00:00
late_per_day = 0.1
submitted = { late = 2026-03-02T12:00:00 }
"""
HISTOGRAM = """
plt.hist(sample, bins=20, density=True)
t = np.linspace(sample.min(), sample.max(), 100)
plt.plot(t, np.exp(-(((t - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi)))
plt.xlabel("measurement")
plt.ylabel("density")
"""
REUSE = "mean, sd, spread, picture = 0, 1, 2, 3\nplt.close('all')"


@pytest.fixture(scope="module")
def exam(tmp_path_factory):
    """The tiny activity as an exam, with three bonus questions. `why` earns points if written."""
    course = tiny_course(tmp_path_factory.mktemp("exam"))
    grader = course / "graders/tiny.py"
    text = grader.read_text().replace(', "B1": {"centre": 35}})', "}, exam=True)")
    text = text.replace('noise.")', 'noise.", completion=True, min_words=3)')
    grader.write_text(f'{text}\nactivity.bonus("se", "share_high", "why")\n')
    with (course / "pyproject.toml").open("a") as settings:
        settings.write(SETTINGS)
    source = Notebook.read(course / "solutions/tiny.ipynb").delete('check("larger")')
    source.replace('larger = "b"  # SOLUTION', 'larger = "b"  # SOLUTION\ncheck("larger")  # go')
    source.replace("Which is larger", "For {{ points se }}: which is larger")
    source.write(course / "solutions/tiny.ipynb")
    assert "10 points and 4 bonus points, built" in statgrade("build", cwd=course).stdout
    return course


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name.removeprefix("tiny-A1/"): archive.read(name) for name in archive.namelist()}


def test_no_handout_holds_a_check_a_hint_or_an_example(exam):
    single = (exam / "dist/students/tiny-A1.ipynb").read_text()
    packed = re.search(r"[A-Za-z0-9+/=]{1000,}", single)[0]
    handouts = [
        unzipped((exam / "dist/students/tiny-A1.zip").read_bytes()),
        unzipped(base64.b64decode(packed)) | {"tiny.ipynb": single.replace(packed, "").encode()},
        {str(path): content for path, content in files(exam / "assignments/tiny/A1").items()},
    ]
    for handout in handouts:
        assert not [n for n in handout if re.search("catalogue|compare|kinds|checker", n)]
        assert not re.search(rb"check\(|check\.all", handout["tiny.ipynb"])
        assert not re.search(rb"You divided|Those are sums|Compare the", b"".join(handout.values()))
        stored = json.loads(handout["checks.json"])
        assert stored["checks"] == []
        assert not re.search(r"\d\.\d|true|false|positive|probability", json.dumps(stored))


def test_the_set_up_cell_works_from_the_zip_alone(exam, tmp_path):
    folder = unzipped_handout(exam, "tiny", tmp_path)
    setup = Notebook.read(folder / "tiny.ipynb").cells[1]["source"]
    more = "import statgrade.student as s; print(s.__file__, len(sample)); check('mean')"
    command = [sys.executable, "-c", f"{setup}\n{more}"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.stdout.startswith(str(tmp_path)), done.stderr
    assert "400\nThis is an exam" in done.stdout


def test_the_checks_summary_names_a_bonus_question():
    findings = [Finding("a", "missing", ""), Finding("b", "missing", "", bonus=True)]
    assert repr(Summary(findings)).startswith("[Unanswered] a, b (bonus). Go back to each")


def test_a_check_that_cannot_be_taken_out_is_refused():
    text = "for name in ('a', 'b'):\n    check(name)"
    with pytest.raises(StatgradeError, match=r"cell 3: .* a line of its own"):
        without_checks([StrippedCell("cell 3", True, text, text)])


@pytest.fixture(scope="module")
def results(exam):
    no_prose = solved(exam).before("larger", REUSE).delete("which is larger")
    no_prose.cells.insert(-1, no_prose.cells.pop(no_prose.find(REUSE)))
    notebooks = {
        "right": solved(exam),
        "late": solved(exam),
        "reuses": solved(exam).before("larger", REUSE),
        "no_prose": no_prose,
        "own_check": solved(exam).before("mean", "check = 3").append(REUSE),
        "unnamed_plot": solved(exam).answer(picture=HISTOGRAM).append("plt.plot([1, 2])"),
        "adds_a_cell": solved(exam)
        .answer(se="se = 0")
        .before("share_high", "se = sd / 20")
        .append("se = 1"),
        "carried_plot": solved(exam).answer(mean="mean = sample.max()", picture=HISTOGRAM),
        "no_bonus": solved(exam).answer(se="se = ...", share_high="").delete("Errors in opp"),
    }
    return grade(exam, exam / "class", notebooks)


@pytest.mark.parametrize(
    "student", ["right", "reuses", "no_prose", "own_check", "unnamed_plot", "adds_a_cell"]
)
def test_answers_are_read_where_their_checks_would_be(results, student):
    assert lost(results[student]) == {}
    assert results[student]["notes"] == []


def test_marks_are_carried_to_a_plot_in_an_exam(results):
    assert list(lost(results["carried_plot"])) == ["mean"]


def test_bonus_points_add_to_the_score_and_not_to_the_maximum(exam, results):
    rows = table(exam / "class/out/grades.csv", "student")
    columns = ("score", "max", "total_max", "total")
    assert [rows["right"][column] for column in columns] == ["14", "10", "10", "14"]
    assert [rows["no_bonus"][column] for column in columns] == ["11", "10", "10", "11"]  # a waiver
    assert rows["late"]["final"] == "12.6"
    assert results["late"]["flags"] == []
    page = (exam / "class/out/feedback/right.html").read_text("utf-8")
    assert "14 / 10" in page
    assert "2 / 2 bonus" in page
    handout = (exam / "assignments/tiny/A1/tiny.ipynb").read_text("utf-8")
    assert "for 10 points and 4 bonus points." in handout
    assert "For 1 bonus point:" in handout


def test_canvas_gets_the_bonus_and_moodle_gets_its_maximum(exam, results, tmp_path):
    late = msgspec.json.decode((exam / "class/out/results/late.json").read_bytes(), type=Result)
    sheets = {
        "canvas": "Student,ID,SIS User ID,Section,Tiny (1)\nPoints Possible,,,,20\nA B,1,late,A1,",
        "moodle": "Identifier,ID number,Grade,Maximum Grade,Feedback comments\nP 1,late,,10,",
    }
    for name, text in sheets.items():
        (tmp_path / f"{name}.csv").write_text(text)
    assert "A1,25.2" in for_canvas(read_sheet(tmp_path / "canvas.csv"), [late], None).text
    moodle = for_moodle(read_sheet(tmp_path / "moodle.csv"), [late])
    assert "late,10,10," in moodle.text
    assert "14 of 10" in moodle.text
    assert "no more than 10" in moodle.remarks[0]


def test_the_reports_histogram_goes_above_the_maximum():
    analysis = Analysis()
    for score in (10, 11.5):
        analysis.add(Result(activity="a", student="s", status="graded", score=score, max=10), "")
    assert analysis.histogram[-3:] == [(9, 10, 1), (10, 11, 0), (11, 12, 1)]


def test_gradescopes_set_up_counts_the_bonus_apart(exam, tmp_path, capsys):
    shutil.unpack_archive(exam / "dist/staff/tiny-gradescope.zip", tmp_path / "source")
    prove(tmp_path)
    assert "earns 10 of 10, and a bonus of 4." in capsys.readouterr().out


def test_gradescope_shows_the_same_for_any_work_until_grades_are_published(exam, tmp_path):
    shutil.unpack_archive(exam / "dist/staff/tiny-gradescope.zip", tmp_path / "source")

    def hand_in(notebook):
        notebook.write(tmp_path / "submission/tiny.ipynb")
        return grade_upload(tmp_path, Course.unpacked(tmp_path / "source/course"), Metadata())

    right = hand_in(solved(exam))
    wrong = hand_in(solved(exam).answer(se="se = [1, 2]", larger="1 / 0").delete("Errors in opp"))
    assert seen_at_once(right) == seen_at_once(wrong)
    assert {t["visibility"] for t in right["tests"] + wrong["tests"]} == {"after_published"}
    assert right["score"] == sum(scores(right).values()) == 14
    assert sum(test.get("max_score", 0) for test in right["tests"]) == 10
    bonus = [test for test in wrong["tests"] if test["name"] == "se (bonus)"]
    assert [test["status"] for test in bonus] == ["failed"]
