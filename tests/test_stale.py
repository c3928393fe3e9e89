"""A grade that no longer stands is redone or withheld. The submissions are simulated."""

import json
import os
import re
import shutil

import pytest
from desk import marking
from support import ROOT, read_results, refusal, solved, statgrade, table, zipped
from test_ta_week import settle

RANGE_RULE = "def spread(x):\n    return np.ptp(x) / 3.7"
ESSAY = "Errors in opposite directions cancel in an average."
DEADLINE = 'waive = ["why"]\ndue = 2027-03-01T23:59:00\nlate_per_day = 0.1'
WORKSHEET = "Identifier,Full name,Grade,Last modified (submission),Feedback comments\n"
MOODLE = "Ann Ames_11_assignsubmission_file/hw.ipynb"


@pytest.fixture
def course(tiny, tmp_path):
    return shutil.copytree(tiny, tmp_path / "course")


def grade(course, download, *options, roster=None):
    (course / "all.zip").write_bytes(zipped({name: nb.bytes() for name, nb in download.items()}))
    if roster:
        (course / "roster.csv").write_text(roster)
        options += ("--roster", "roster.csv")
    return statgrade("grade", "tiny", "all.zip", "--out", "graded", *options, cwd=course).stdout


def export(course, students=("ann", "bob", "cy")):
    """What is said, and the rows for Canvas, which has an earlier grade for everyone."""
    rows = "".join(f",{student},,1\n" for student in students)
    (course / "canvas.csv").write_text(f"Student,ID,Section,Tiny (7)\n{rows}")
    arguments = ("graded", "--canvas", "canvas.csv", "--column", "Tiny")
    said = statgrade("export", *arguments, cwd=course).stdout
    rows = table(course / "graded/canvas-import.csv", "ID")
    return said, {student: row["Tiny (7)"] for student, row in rows.items() if student}


def finals(course):
    return {student: result["final"] for student, result in read_results(course / "graded").items()}


def mend(course):
    with (course / "graders/tiny.py").open("a") as grader:
        grader.write(f"\n\n@spread.also_accept\n{RANGE_RULE.replace('spread', 'other')}\n")


def wrong(course):
    return solved(course).answer(share_high="share_high = 0.9")


def test_a_mark_is_withheld_until_the_new_answer_is_seen(course):
    first = {"ann.ipynb": solved(course), "bob.ipynb": wrong(course), "cy.ipynb": wrong(course)}
    second = {
        "ann.ipynb": solved(course).replace(ESSAY, ""),
        "bob.ipynb": solved(course),
        "cy.ipynb": solved(course),  # the essay is the same, and no score was overridden
    }
    grade(course, first)
    with marking(course, env=os.environ | {"PATH": os.defpath}) as marker:
        marker.give("bob", "why", 2)
        marker.give("bob", "share_high", 0.5)
        marker.give("cy", "why", 1)
        first_essay = marker.open("ann", "why")
        grade(course, second)
        _, reply = marker.enter(first_essay, "why", score="2", comment="Well put.")
        assert "This mark is for the earlier answer" in reply["note"]
    said, rows = export(course)
    assert rows == {"cy": "13"}
    assert "ann: `why` changed after it was marked. Its score of 2 is withheld" in said
    assert "bob: share_high changed after it was marked" in said
    assert "Well put." not in (course / "graded/feedback/ann.html").read_text("utf-8")

    with marking(course) as marker:
        assert "The earlier one had 2, and the comment “Well put.”" in marker.open("ann", "why")
        assert "The earlier one had 0.5" in marker.open("bob", "share_high")
        marker.give("ann", "why", 2, "Well put.")
    said, rows = export(course)
    assert rows == {"ann": "14", "cy": "13"}
    assert read_results(course / "graded")["ann"]["flags"] == []
    assert "Well put." in (course / "graded/feedback/ann.html").read_text("utf-8")

    (course / "graded/results/bob.json").unlink()
    grade(course, first)
    assert finals(course)["bob"] == 13.5  # the override was never lost


@pytest.mark.slow
def test_a_mark_out_of_other_points_is_withheld(course):
    grade(course, {"ann.ipynb": solved(course)})
    with marking(course) as marker:
        marker.give("ann", "why", 2)
    grader = course / "graders/tiny.py"
    grader.write_text(grader.read_text().replace('"why", points=2', '"why", points=5'))
    assert export(course)[1] == {}


def test_earlier_work_is_graded_again_when_the_grader_is_mended(course):
    settle(course, 'waive = ["why"]')
    other = solved(course).answer(spread=RANGE_RULE)
    grade(
        course,
        {
            "ann.ipynb": other,
            "bob.ipynb": other,
            "dee/1.ipynb": other,
            "dee/2.ipynb": wrong(course),
        },
    )
    assert finals(course) == {"ann": 12, "bob": 12, "dee": 13}
    original = (course / "graders/tiny.py").read_text()
    mend(course)
    (course / "graded/notebooks/bob.ipynb").unlink()
    said = grade(course, {"cy.ipynb": other})
    assert "bob: The grader or a setting has changed" in said
    assert finals(course) == {"ann": 14, "bob": None, "cy": 14, "dee": 14}
    assert table(course / "graded/grades.csv", "student")["bob"]["score"] == ""

    (course / "graders/tiny.py").write_text(original + "(")
    said, rows = export(course)
    assert rows == {}
    assert "never closed" in said
    (course / "graders/tiny.py").write_text(original)
    assert export(course)[1] == {"ann": "12", "bob": "12", "cy": "12"}


def test_a_result_rests_on_the_roster_and_its_groups(course):
    settle(course, 'waive = ["why"]')
    ann, cy = {"ann.ipynb": solved(course)}, {"cy.ipynb": solved(course)}
    grade(course, ann | cy, "--groups", roster="ID,Group\nann,Red\nbob,Red\ncy,\n")
    grade(course, ann, roster="ID,Group\nann,Red\nbob,Blue\ncy,\ndee,\n")
    said, rows = export(course)
    assert rows == {"ann": "14", "cy": "14"}  # that Dee has joined takes nothing from Cy
    assert "bob: The student's group has changed" in said

    next_term = "ID,Group\ncy,\neve,Red\n"  # Cy takes the course again, and hands in nothing
    said = grade(course, {"eve.ipynb": solved(course)}, roster=next_term)
    assert "cy: This was handed in under an earlier roster" in said
    assert export(course, ["cy", "eve"])[1] == {"eve": "14"}


@pytest.mark.parametrize(
    ("earlier", "later", "seen"),
    [
        (*(f"HW_101_attempt_2027-03-0{day}-10-00-00_hw.ipynb" for day in (1, 2)), False),
        ("amesann_101_9001_hw.ipynb", "amesann_101_9002_hw.ipynb", False),
        ("101.ipynb", "101.ipynb", True),
    ],
    ids=["times", "canvas", "plain"],
)
def test_an_older_download_leaves_the_later_attempt_standing(course, earlier, later, seen):
    if seen:
        grade(course, {earlier: wrong(course)})
    grade(course, {later: solved(course)})
    assert "Older than the attempt already graded" in grade(course, {earlier: wrong(course)})
    assert read_results(course / "graded")["101"]["score"] == 12


def test_one_of_an_attempts_files_is_not_an_older_attempt(course):
    first = {"amesann_101_9001_hw.ipynb": solved(course)}
    grade(
        course, first | {"amesann_101_9002_b.ipynb": solved(course).answer(larger="larger = 'a'")}
    )
    assert read_results(course / "graded")["101"]["score"] is None
    grade(course, first)
    assert read_results(course / "graded")["101"]["score"] == 12


def test_the_timeout_is_remembered(course):
    download = {"ann.ipynb": solved(course)}
    grade(course, download, "--timeout", "120")
    assert "1 were up to date" in grade(course, download)
    assert "Graded 1" in grade(course, download, "--timeout", "60")


def test_the_later_deadline_counts_and_a_missing_time_is_said(course):
    extension = "extensions = { ann = 2027-02-20T12:00:00 }"
    settle(course, f"{DEADLINE}\n{extension}\nsubmitted = {{ ann = 2027-02-28T12:00:00 }}")
    said = grade(course, {"ann.ipynb": solved(course), "bob.ipynb": solved(course)})
    assert finals(course) == {"ann": 14, "bob": None}
    assert "bob: It may be late" in said
    settings = course / "pyproject.toml"
    settings.write_text(settings.read_text().replace("late_per_day = 0.1", ""))
    said, rows = export(course)
    assert rows == {"ann": "14", "bob": "14"}
    assert "There is a deadline, but no time for 1 of the results." in said


def test_moodles_worksheet_has_to_be_current_and_our_comment_is_replaced(course):
    settle(course, DEADLINE)
    on_time = WORKSHEET + "Participant 11,Ann Ames,,1 March 2027 9:00 PM,\n"

    def comment(old):
        (course / "sheet.csv").write_text(on_time.replace("1 March", "2 March")[:-1] + f'"{old}"')
        statgrade("export", "graded", "--moodle", "sheet.csv", cwd=course)
        (row,) = table(course / "graded/moodle-import.csv", "Identifier").values()
        return row["Feedback comments"]

    grade(course, {MOODLE: wrong(course)}, roster=on_time)
    assert finals(course) == {"11": 13}
    for _ in range(2):
        assert "time is that of an earlier attempt" in grade(course, {MOODLE: solved(course)})
        assert finals(course) == {"11": None}
    grade(course, {MOODLE: solved(course)}, roster=on_time.replace("1 March", "2 March"))
    assert finals(course) == {"11": 12.6}
    new = comment("Points: 13 of 14.share_high (0/1): Not right.")
    assert new == "<p>Points: 14 of 14, less 1.4 for lateness.</p>"
    assert comment(re.sub("<.*?>", "", new)) == new
    assert comment("Points: well made.") == "Points: well made."


@pytest.mark.slow
def test_a_damaged_folder_is_mended_or_named_and_keeps_its_marks(course):
    out, roster = course / "graded", "ID\nann\nbob\n"
    download = {"ann.ipynb": solved(course), "bob.ipynb": solved(course)}
    whole = {"ann": "13", "bob": "13"}
    grade(course, download, "--timeout", "90", roster=roster)
    shutil.rmtree(out / "notebooks")
    with marking(course) as marker:
        for student in whole:
            marker.give(student, "why", 1)
    (out / "statgrade.json").unlink()
    (out / "results/bob.json").write_text('{"format": 1, "act')
    said, rows = export(course)
    assert rows == {"ann": "13"}
    assert "bob: it needs attention. `results/bob.json` is damaged" in said
    assert "Missing" not in said

    (out / "statgrade-roster.json").write_text("[{")
    assert "again with --roster" in refusal("export", "graded", cwd=course)
    (out / "statgrade.json").write_text("{")
    grade(course, download, roster=roster)
    assert export(course)[1] == whole
    assert (out / "notebooks/ann.ipynb").exists()
    assert json.loads((out / "statgrade.json").read_bytes())["timeout"] == 90


def test_a_mark_from_version_0_1_belongs_to_the_answer_that_it_was_given_to(tmp_path):
    course = shutil.copytree(ROOT / "tests/released/course", tmp_path / "course")
    path = next(course.glob("submissions/*_101_*"))
    path.write_text(path.read_text("utf-8").replace("Errors in", "Nothing in"), "utf-8")
    said = statgrade("grade", "tiny", "submissions", "--out", "graded", cwd=course).stdout
    assert "101: `why` changed after it was marked" in said
    assert (finals(course)["101"], finals(course)["102"]) == (None, 14.5)
