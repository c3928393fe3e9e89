"""A grade reaches the right student's row and column, or none. The students are made up."""

import shutil

import pytest
from desk import marking
from support import read_results, refusal, solved, statgrade, table, zipped
from test_ta_week import settle

WORKSHEET = "Identifier,Full name,Email address,Grade,Last modified (submission)\n"
ANN = "Participant 11,Ann Ames,ann@example.org,,1 March 2027 9:00 PM\n"
BOB = "Participant 12,Bob Bell,bob@example.org,,-\n"
FOLDERS = [f"{who}_assignsubmission_file/hw.ipynb" for who in ("Ann Ames_11", "Bob Bell_12")]


@pytest.fixture
def course(tiny, tmp_path):
    return shutil.copytree(tiny, tmp_path / "course")


def grade(course, names, *options, rosters=()):
    (course / "all.zip").write_bytes(zipped(dict.fromkeys(names, solved(course).bytes())))
    for number, text in enumerate(rosters):
        (course / f"{number}.csv").write_text(text)
        options += ("--roster", f"{number}.csv")
    said = statgrade("grade", "tiny", "all.zip", "--out", "graded", *options, cwd=course).stdout
    return said, read_results(course / "graded")


def export(course, lms, sheet, *options):
    (course / "sheet.csv").write_text(sheet)
    said = statgrade("export", "graded", f"--{lms}", "sheet.csv", *options, cwd=course).stdout
    key = "ID" if lms == "canvas" else "Identifier"
    return said, table(course / f"graded/{lms}-import.csv", key)


def owners(results):
    return {student: result["hand_in"].get("roster_id") for student, result in results.items()}


def test_an_export_checks_the_column_the_name_and_the_other_ids(course):
    settle(course, 'waive = ["why"]')
    grade(course, FOLDERS, rosters=[WORKSHEET + ANN + BOB])
    # Canvas's numbers are not Moodle's.
    sheet = (
        'Student,ID,SIS Login ID,Section,HW 10 (77)\n"Cole, Cy",11,cy,A1,9\n'
        '"Bell, Di",12,di,A1,8\n"Ames, Ann",500,ann@example.org,A1,7\n'
    )
    said, rows = export(course, "canvas", sheet, "--column", "HW 1")
    assert 'make "HW 1" a new assignment' in said
    assert "the work is by Bob Bell, but the sheet has that id for Bell, Di" in said
    assert {id: row["HW 1"] for id, row in rows.items() if id} == {"500": "14"}
    assert 'column "HW 10 (77)"' in export(course, "canvas", sheet, "--column", "HW 10")[0]

    said, _ = export(course, "moodle", "Identifier,Email,Grade\n11,,\n5,ann@example.org,\n")
    assert "11: 2 rows of the sheet fit" in said

    shutil.rmtree(course / "graded/results")
    assert "no result" in refusal("export", "graded", "--canvas", "sheet.csv", cwd=course)


def test_moodle_work_waits_for_its_time_and_is_not_exported_once_replaced(course):
    settle(course, 'waive = ["why"]\ndue = 2027-03-01T23:59:00\nlate_per_day = 0.1')
    said, results = grade(course, FOLDERS, rosters=[WORKSHEET + ANN + BOB])
    assert (results["11"]["final"], results["12"]["final"]) == (14, None)
    assert "12: It may be late" in said
    said, rows = export(course, "moodle", WORKSHEET + ANN.replace("1 March", "5 March") + BOB)
    assert "is not the one that was graded" in said
    assert [row["Grade"] for row in rows.values()] == ["", ""]


@pytest.mark.slow
def test_a_groups_marks_outlast_changes_to_the_roster(course):
    team = ["Team X_11_assignsubmission_file/hw.ipynb"]  # the number is also Ann's
    people = WORKSHEET + ANN + BOB + "Participant 13,Cy Cole,cy@example.org,,-\n"
    assert owners(grade(course, team, rosters=[people])[1]) == {"11": None}
    _, results = grade(course, team, rosters=[people, "ID,Group\n13,Team X\n"])
    assert owners(results) == {"13": "13"}
    assert not (course / "graded/feedback/11.html").exists()

    with marking(course) as marker:
        assert marker.enter(marker.page("question/why/next"), "why", score="1")[0] == 200
    _, results = grade(course, team, rosters=[people, "ID,Group\n12,Team X\n13,Team X\n"])
    assert {student: result["final"] for student, result in results.items()} == {"12": 13, "13": 13}
    assert "Kept from earlier runs (2):\n  12 Bob Bell" in grade(course, ["ann.ipynb"])[0]


def test_group_work_is_remembered_and_shares_an_extension(course):
    settle(
        course,
        'waive = ["why"]\ndue = 2027-03-01T23:59:00\nlate_per_day = 0.1\n'
        "extensions = { Red = 2027-03-09T12:00:00 }",
    )
    names = ["HW_ann_attempt_2027-03-06-10-00-00_hw.ipynb"]
    grade(course, names, "--groups", rosters=["Username,Group\nann,Red\nbob,Red\n"])
    said, results = grade(course, names)
    assert "2 were up to date" in said
    assert [result["final"] for result in results.values()] == [14, 14]
    assert "Kept from earlier runs (1)" in grade(course, names, "--no-groups")[0]


@pytest.mark.parametrize(
    ("names", "rosters", "expected"),
    [
        (
            [f"HW_{user}_attempt_2027-03-01-10-00-00_hw.ipynb" for user in ("lee", "j_lee")],
            ["Username\nlee\n"],
            {"lee": "lee", "j_lee": None},
        ),
        (
            ["12-500001 - Ann Ames - Mar 1, 2027 926 PM/hw.ipynb"],
            [WORKSHEET + ANN + BOB],
            {"12": "11"},
        ),
        (
            ["jlee@b.example.ipynb", "jlee@c.example.ipynb"],
            ["Email,Name\njlee@a.example,Jo Lee\n", "Email,Name\njlee@b.example,Jim Lee\n"],
            {"jlee@b.example": "jlee@b.example", "jlee@c.example": None},
        ),
        (
            ["Jim Lee.ipynb"],
            ["Email,Name\njlee@a.example,Jo Lee\n", "Username,Name\njlee,Jim Lee\n"],
            {"Jim Lee": "jlee"},
        ),
        ([FOLDERS[1], FOLDERS[1].replace("hw", "draft")], [], {"12": None}),
        (
            ["bellbob_102_9001_hw.ipynb", *(f"bellbob_102_900{n}_plot.png" for n in (2, 3, 4))],
            [],
            {"102": None},
        ),
    ],
    ids=["blackboard", "brightspace", "addresses", "namesakes", "one-in-moodle", "one-in-canvas"],
)
def test_whose_work_it_is(course, names, rosters, expected):
    assert owners(grade(course, names, rosters=rosters)[1]) == expected
