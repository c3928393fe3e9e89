"""From a download of a simulated class to the file that the LMS imports."""

import shutil

import pytest
from bundles import container, upload
from desk import marking
from support import (
    Notebook,
    grade,
    lost,
    read_results,
    refusal,
    solved,
    statgrade,
    table,
    zipped,
)

from statgrade.collect.notebook import read_notebook
from statgrade.course import Course
from statgrade.grading.written import find_written

GRADEBOOK = """Student,ID,SIS User ID,SIS Login ID,Section,Tiny (77),Quiz (78),Current Score
    Points Possible,,,,,14.00,5.00,(read only)
"One, Student",101,0001,s1,STAT 1 A1,,4.00,80
"Two, Student",102,0002,s2,STAT 1 A1,,5.00,100
"Three, Student",103,0003,s3,STAT 1 B1,,,
"Four, Student",104,0004,s4,STAT 1 B1,,,
"Five, Student",105,0005,s5,STAT 1 A1,,,
"Six, Student",106,0006,s6,STAT 1 A1,,,
"Seven, Student",107,0007,s7,STAT 1 A1,,,
"Student, Test",199,,x,STAT 1 A1,,,
"""


@pytest.fixture
def course(tiny, tmp_path):
    return shutil.copytree(tiny, tmp_path / "course")


def settle(course, policy):
    with (course / "pyproject.toml").open("a") as file:
        file.write(f"[tool.statgrade.activities.tiny]\n{policy}\n")


@pytest.mark.slow
def test_from_a_canvas_download_to_its_import_file(course):
    by_range = "def spread(x):\n    return np.ptp(x) / 3.7"
    unlabelled = solved(course).replace("**Your answer** (`why`):", "")
    download = {
        "onestudent_101_9001_tiny.ipynb": solved(course),
        "twostudent_102_9002_tiny-1.ipynb": unlabelled.answer(share_high="share_high = 0.9"),
        "threestudent_LATE_103_9003_hw.ipynb": solved(course, section="B1").answer(spread=by_range),
        "fourstudent_104_9004_tiny.ipynb": solved(course).answer(
            spread=by_range, larger="larger = 'c'"
        ),
        "fivestudent_105_9005_tiny.ipynb": solved(course),
    }
    files = {name: notebook.bytes() for name, notebook in download.items()}
    (course / "download.zip").write_bytes(zipped(files | {"sixstudent_106_9006_tiny.pdf": b"%PDF"}))
    (course / "canvas.csv").write_text(GRADEBOOK)
    grading = ("grade", "tiny", "download.zip", "--out", "graded")

    said = statgrade(*grading, "--roster", "canvas.csv", cwd=course).stdout
    assert "as a Canvas download" in said
    assert "104: This is the handout of A1, but the roster says B1." in said
    assert "Missing (1):\n  107 Seven, Student" in said
    report = (course / "graded/report.html").read_text("utf-8")
    assert "<code>spread</code>" in report.split("Identical wrong answers")[1].split("<h2>")[0]

    with marking(course) as marker:
        for student, score in {"101": 2, "103": 1.5, "104": 0}.items():
            marker.give(student, "why", score)
        marker.give("102", "why", 1, "Say <b>why</b>.")
        marker.give("102", "share_high", 0.5)
    assert "Say &lt;b&gt;why&lt;/b&gt;." in (course / "graded/feedback/102.html").read_text("utf-8")

    with (course / "graders/tiny.py").open("a") as grader:
        grader.write(f"\n\n@spread.also_accept\n{by_range.replace('spread', 'range_rule')}\n")
    settle(course, 'waive = ["larger"]\ndue = 2026-03-01T23:59:00-05:00\nlate_per_day = 0.1')
    said = statgrade(*grading, cwd=course).stdout
    assert "Scores that moved (2):" in said
    assert "103: 10 -> 12 (regraded; spread 0 (wrong) -> 2 (correct))" in said
    assert "larger 0 (wrong) -> 1 (waived)" in said
    assert "Graded 0" in statgrade(*grading, cwd=course).stdout

    def exported():
        said = statgrade("export", "graded", "--canvas", "canvas.csv", cwd=course).stdout
        rows = table(course / "graded/canvas-import.csv", "ID")
        assert list(rows["102"]) == [
            "Student",
            "ID",
            "SIS User ID",
            "SIS Login ID",
            "Section",
            "Tiny (77)",
        ]
        assert rows["102"]["SIS User ID"] == "0002"
        return said, {student: row["Tiny (77)"] for student, row in rows.items() if student}

    said, grades = exported()
    assert grades == {"101": "14", "102": "12.5", "104": "12"}
    for reason in (
        "late by an unknown time",
        "why is not marked",
        "needs attention",
        "no submission",
    ):
        assert reason in said
    with (course / "pyproject.toml").open("a") as file:
        file.write("submitted = { s3 = 2026-03-03T08:00:00-05:00 }\n")
    assert exported()[1]["103"] == "10.8"
    row = table(course / "graded/grades.csv", "student")["103"]
    assert [row[column] for column in ("score", "why", "total", "days_late", "final")] == [
        "12",
        "1.5",
        "13.5",
        "2",
        "10.8",
    ]

    # Marking again shows the same marks, and a new upload does not quietly inherit them.
    with marking(course):
        pass
    files["onestudent_101_9001_tiny.ipynb"] = solved(course).replace("Errors", "Noises").bytes()
    (course / "download.zip").write_bytes(zipped(files))
    assert "101: `why` changed after it was marked" in statgrade(*grading, cwd=course).stdout
    assert exported()[1] == {"102": "12.5", "103": "10.8", "104": "12"}


def test_lateness_and_moodles_worksheet(course):
    settle(
        course,
        'waive = ["why"]\ndue = 2026-03-01T23:59:00\ngrace_minutes = 5\nlate_per_day = 0.25\n'
        'late_max = 0.5\nextensions = { "4@example.org" = 2026-03-04T12:00:00, nobody = '
        "2026-03-04T12:00:00 }",
    )
    times = [
        "1 March 2026, 11:00 PM",
        "2 March 2026, 12:03 AM",
        "2 March 2026, 1:00 AM",
        "4 March 2026, 9:00 AM",
        "9 March 2026, 9:00 AM",
    ]
    rows = [
        f'Participant {n},=Name {n},{n}@example.org,,100.00,"{t}",-,'
        for n, t in enumerate([*times, "-"], 1)
    ]
    header = "\ufeffIdentifier,Full name,Email address,Grade,Maximum Grade,"
    header += "Last modified (submission),Last modified (grade),Feedback comments"
    (course / "sheet.csv").write_text("\n".join([header, *rows]), "utf-8")
    wrong = solved(course).answer(share_high="share_high = '<i>'").bytes()
    files = {f"=Name {n}_{n}_assignsubmission_file/hw.ipynb": wrong for n in range(1, 6)}
    (course / "all.zip").write_bytes(zipped(files))
    said = statgrade(
        "grade", "tiny", "all.zip", "--out", "graded", "--roster", "sheet.csv", cwd=course
    ).stdout
    assert "The settings name nobody" in said
    results = read_results(course / "graded")
    assert [results[str(n)]["final"] for n in range(1, 6)] == [13, 13, 9.75, 13, 6.5]
    assert results["3"]["score"] == 11
    assert "costs 3.25" in (course / "graded/feedback/3.html").read_text("utf-8")

    assert (
        "Scaled from 14"
        in statgrade("export", "graded", "--moodle", "sheet.csv", cwd=course).stdout
    )
    filled = list(table(course / "graded/moodle-import.csv", "Identifier").values())
    assert [row["Grade"] for row in filled] == ["92.86", "92.86", "69.64", "92.86", "46.43", ""]
    assert (filled[0]["Full name"], filled[0]["Last modified (grade)"]) == ("'=Name 1", "-")
    assert "&lt;i&gt;" in filled[0]["Feedback comments"]
    assert "not Canvas's" in refusal("export", "graded", "--canvas", "sheet.csv", cwd=course)
    assert "not the output" in refusal("export", "graders", cwd=course)


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda nb: nb.replace("**Your answer** (`why`):\n\nErrors", "Errors"),
        lambda nb: nb.delete("Why is the standard error"),
        lambda nb: nb.delete("Your answer").replace(
            "deviation?", "deviation?\nErrors in opposite directions cancel in an average."
        ),
        lambda nb: nb.replace(
            "Errors in opposite directions cancel in an average.", "*Type your answer here.*"
        ).insert(-2, "# Errors in opposite directions cancel in an average."),
        lambda nb: nb.delete("Why is the standard error").replace("**Your answer** (`why`):", ""),
    ],
)
def test_a_written_answer_is_found_by_its_surroundings(tiny, rewrite):

    handout = read_notebook((tiny / "assignments/tiny/A1/tiny.ipynb").read_bytes())
    found = find_written("why", read_notebook(rewrite(solved(tiny)).bytes()), handout)
    assert found == "Errors in opposite directions cancel in an average."


def test_each_student_can_have_data_of_their_own(course, image, tmp_path):
    (course / "roster.csv").write_text(
        "SID,Email,Section\n01,1@example.org,A1\n02,2@example.org,A1\n03,,B1\n"
    )

    def build(term):
        statgrade("build", "tiny", "--roster", "roster.csv", "--term", term, cwd=course)
        return {p.stem: Notebook.read(p) for p in sorted(course.glob("dist/personal/tiny/*.ipynb"))}

    def setup(notebook):
        return notebook.cells[notebook.find('start("tiny"')]["source"]

    def finished(handout):
        return solved(course).replace(setup(solved(course)), setup(handout))

    last_term, handouts = build("2026-autumn"), build("2027-spring")
    assert len({setup(notebook) for notebook in (*last_term.values(), *handouts.values())}) == 6
    assert '"B1-' in setup(handouts["03"])
    assert setup(build("2027-spring")["01"]) == setup(handouts["01"])

    (friends,) = (
        p.values
        for p in Course.find(course).personal("tiny").values()
        if p.ids[0] == "01" and p.term == "2027-spring"
    )
    copied = finished(handouts["02"]).answer(
        **{name: f"{name} = {value}" for name, value in friends.items()}
    )
    batch = {"01": finished(handouts["01"]), "02": copied, "03": finished(handouts["01"])}
    results = grade(course, tmp_path, batch, "--roster", "roster.csv")
    assert (lost(results["01"]), results["01"]["flags"]) == ({}, [])
    assert set(friends) <= set(lost(results["02"]))
    assert all(results["02"]["by_name"][name]["score"] == 0 for name in friends)
    assert "the variant of 01" in results["02"]["flags"][0]
    assert results["03"]["flags"] == ["This notebook was made for 01."]

    statgrade("build", cwd=course)
    root = container(course / "dist/staff/tiny-gradescope.zip", tmp_path / "autograder", image)
    for email, flagged in (("1@example.org", False), ("2@example.org", True)):
        done = upload(root, {"hw.ipynb": batch["01"].bytes()}, {"users": [{"email": email}]})
        assert (done["score"], "was made for 01" in done["stdout"]) == (12, flagged)
