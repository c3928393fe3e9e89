"""Grades and feedback reach the right student in each LMS. The students are simulated."""

import shutil
import zipfile

import pytest
from support import ROOT, refusal, solved, statgrade, table, zipped
from test_ta_week import settle

from statgrade.collect.roster import read_roster
from statgrade.collect.sheets import Sheet, read_sheet
from statgrade.errors import StatgradeError
from statgrade.export.columns import read_points

CANVAS = "Student,ID,Section,Tiny (77)\n"
MOODLE = "Identifier,Full name,Group,Grade,Last modified (submission),Last modified (grade)\n"
BLACKBOARD = """\
"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Total [Total Pts: up to 38 Score] |1"\t\
"Tiny [Total Pts: 28 Score] |2"\t"Quiz [Total Pts: 10 Percentage] |3"
"Amés"\t"Ann"\t"a_ames"\t"007"\t""\t"Needs Grading"\t"80.00"
"Bell"\t"Bob"\t"bbell"\t""\t""\t"3.00"\t""
"Tay_PreviewUser"\t"Tam"\t"ttay_previewuser"\t""\t""\t""\t""
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Lab 1 Points Grade <Numeric MaxPoints:5 Weight:2>,\
Lab 10 Points Grade <Numeric MaxPoints:9>,End-of-Line Indicator
#007,#aames,Ames,Ann,,"2,5",#
#008,#bbell,Bell,Bob,4,,#
"""


@pytest.fixture
def course(tiny, tmp_path):
    course = shutil.copytree(tiny, tmp_path / "course")
    settle(course, 'waive = ["why"]')
    return course


def grade(course, names, roster, *options):
    work = names if isinstance(names, dict) else dict.fromkeys(names, solved(course).bytes())
    (course / "all.zip").write_bytes(zipped(work))
    if isinstance(roster, str):
        (course / "sheet.csv").write_text(roster, "utf-8")
        roster = course / "sheet.csv"
    statgrade(
        "grade", "tiny", "all.zip", "--out", "graded", "--roster", roster, *options, cwd=course
    )


def export(course, lms, sheet="sheet.csv"):
    """What the command says, and whose page each file in the zip is."""
    said = statgrade("export", "graded", f"--{lms}", sheet, cwd=course).stdout
    owners = {path.read_bytes(): path.stem for path in course.glob("graded/feedback/*")}
    with zipfile.ZipFile(course / f"graded/{lms}-feedback.zip") as archive:
        return said, {name: owners[archive.read(name)] for name in archive.namelist()}


def test_canvas_gets_one_page_for_each_grade_under_a_name_that_it_reads_rightly(course):
    work = solved(course).bytes()
    files = {
        "amesann_LATE_101_9001_hw_2_3.ipynb": work,
        "bell_102_bob_103_9003_hw.ipynb": work,  # Canvas would read 102 as the user
        "colecy_102_9004_notes.txt": b"notes",
        "colecy_102_9005_hw.ipynb": work,
        "diazdi_104_9006_hw.ipynb": b"unreadable",
        "eddyed_105_9007_hw.ipynb": work,
        "106.ipynb": work,
    }
    rows = ['"Ames, Ann",101,A1,', '"Cole, Cy",102,A1,', '"Bell 102, Bob",103,A1,']
    rows += ['"Diaz, Di",104,A1,', '"Eddy, Ed",105,A1,EX', '"Fox, Fi",106,A1,']
    grade(course, files, CANVAS + "\n".join(rows))
    expected = {
        "amesann_LATE_101_9001_feedback.html": "101",
        "colecy_102_9005_feedback.html": "102",
        "bell102bob_103_9003_feedback.html": "103",
    }
    said, pages = export(course, "canvas")
    assert pages == expected
    assert "106 (Fox, Fi): no Canvas file name" in said
    assert "104 (Diaz, Di): it needs attention" in said

    # A new seed regrades everyone from the folder's copies.
    settings = course / "pyproject.toml"
    settings.write_text(settings.read_text().replace("a-private", "another"))
    statgrade("export", "graded", cwd=course)
    assert not (course / "graded/canvas-feedback.zip").exists()
    assert export(course, "canvas")[1] == expected

    (course / "other.csv").write_text("ID,Name\n1,Ann\n")
    assert "not Canvas's" in refusal("export", "graded", "--canvas", "other.csv", cwd=course)
    assert not (course / "graded/canvas-feedback.zip").exists()


def test_a_canvas_group_gets_one_page_only_if_it_is_true_for_every_member(course):
    rows = ["Ann,101,A1,,Red", "Bob,102,A1,,Red", "Cy,103,A1,,Blue", "Di,104,A1,,Blue"]
    roster = CANVAS.replace("\n", ",Group\n") + "\n".join(rows)
    with (course / "pyproject.toml").open("a") as file:
        file.write("due = 2026-03-01T00:00:00\nlate_per_day = 0.1\n")
        file.write("submitted = { 104 = 2026-03-02T00:00:00 }\n")
    grade(course, ["red_102_9001_hw.ipynb", "blue_103_9002_hw.ipynb"], roster)
    said, pages = export(course, "canvas")
    assert pages == {"red_102_9001_feedback.html": "102"}
    assert "103 (Cy): the whole group would get one page" in said


def test_a_folder_of_the_released_version_gives_feedback(tmp_path):
    course = shutil.copytree(ROOT / "tests/released/course", tmp_path / "course")
    assert export(course, "canvas", "canvas.csv")[1] == {
        "onesimulated_101_9001_feedback.html": "101",
        "twosimulated_102_9002_feedback.html": "102",
        "threesimulated_LATE_103_9003_feedback.html": "103",
    }


def test_moodle_gets_no_page_for_an_attempt_that_has_been_replaced(course):
    sheet = MOODLE + "Participant 11,Ann_12_Ames,,,1 March 2026 9:00 PM,-\n"
    sheet += "Participant 12,Bob Bell,,,2 March 2026 9:00 PM,-\n"
    folders = ["Ann 12 Ames_11", "Bob Bell_12"]
    grade(course, [f"{name}_assignsubmission_file/hw.ipynb" for name in folders], sheet)
    ann, bob = (f"{name}_assignsubmission_file/feedback.html" for name in folders)
    assert export(course, "moodle")[1] == {ann: "11", bob: "12"}
    # A column that staff added does not stand in for Moodle's own number.
    added = "Identifier,ID,Full name,Grade\nParticipant 12,77,Bob Bell,\n"
    (course / "sheet.csv").write_text(added)
    assert export(course, "moodle")[1] == {bob: "12"}
    (course / "sheet.csv").write_text(sheet.replace("2 March", "5 March"))
    said, pages = export(course, "moodle")
    assert pages == {ann: "11"}
    assert "is not the one that was graded" in said


def test_no_moodle_number_could_be_both_a_groups_and_a_participants(course):
    members = {11: "Ann,Red", 12: "Bob,Red", 13: "Cy,Blue", 14: "Di,Blue"}
    sheet = MOODLE + "".join(f"Participant {n},{row},,-,-\n" for n, row in members.items())
    grade(course, [f"{g}_assignsubmission_file/hw.ipynb" for g in ("Red_5", "Blue_11")], sheet)
    said, pages = export(course, "moodle")
    folders = {name.split("_assign")[0]: owner for name, owner in pages.items()}
    assert folders == {"Red_5": "11", "Bob_12": "12", "Cy_13": "13", "Di_14": "14"}
    assert "13 (Cy): Moodle could take the group's number, 11" in said

    # This group's number is unknown, and could be any participant's.
    (course / "sheet.csv").write_text(sheet + "Participant 15,Ed,Green,,-,-\n")
    assert list(export(course, "moodle")[1]) == ["Red_5_assignsubmission_file/feedback.html"]


def test_groups_that_only_the_roster_has_get_a_moodle_page_each(course):
    sheet = MOODLE + "Participant 11,Ann,Red,,-,-\nParticipant 12,Bob,Red,,-,-\n"
    grade(course, ["Ann_11_assignsubmission_file/hw.ipynb"], sheet, "--groups")
    assert sorted(export(course, "moodle")[1].values()) == ["11", "12"]


def test_blackboards_download_is_the_roster_and_the_sheet(course):
    (course / "gc.xls").write_text(BLACKBOARD, "utf-16")
    assert [s.ids for s in read_roster([course / "gc.xls"])] == [["007", "a_ames"], ["bbell"]]
    grade(course, ["Tiny_a_ames_attempt_2026-03-01-12-00-00_hw.ipynb"], course / "gc.xls")
    command = ("export", "graded", "--blackboard", "gc.xls")
    assert "bbell (Bob Bell): no submission" in statgrade(*command, cwd=course).stdout
    assert (course / "graded/blackboard-import.csv").read_text("utf-8").splitlines() == [
        '"Last Name","First Name","Username","Student ID","Tiny [Total Pts: 28 Score] |2"',
        '"Amés","Ann","a_ames","007","28"',
    ]
    assert "Primary Display" in refusal(*command, "--column", "Quiz", cwd=course)
    assert "which column" in refusal(*command, "--column", "Total", cwd=course)
    assert "not Brightspace's" in refusal("export", "graded", "--brightspace", "gc.xls", cwd=course)


def test_brightspaces_export_is_the_roster_and_the_sheet(course):
    work = solved(course).answer(share_high="share_high = -1").bytes()
    grade(course, {"8-500 - Ann Ames - Oct 10, 2025 926 PM/hw.ipynb": work}, BRIGHTSPACE)
    final = float(table(course / "graded/grades.csv", "student")["8"]["final"])
    command = ("export", "graded", "--brightspace", "sheet.csv")
    assert "which column" in refusal(*command, cwd=course)
    statgrade(*command, "--column", "Lab 1", cwd=course)
    assert (course / "graded/brightspace-import.csv").read_text().splitlines() == [
        "OrgDefinedId,Username,Lab 1 Points Grade <Numeric MaxPoints:5 Weight:2>,"
        "End-of-Line Indicator",
        f'#007,#aames,"{final / 14 * 5:.2f}",#'.replace(".", ","),
    ]
    assert "with 14 points" in statgrade(*command, "--column", "New", cwd=course).stdout
    assert list(table(course / "graded/brightspace-import.csv", "New Points Grade")) == [
        f"{final:g}"
    ]


def test_points_are_read_in_any_locale_or_refused(tmp_path):
    sheet = Sheet(tmp_path, [], [])
    texts = ["10", "12,5", "100.00000", "1,000.00", "1.000,00", "1 000", "(read only)"]
    assert [read_points(sheet, text) for text in texts] == [10, 12.5, 100, 1000, 1000, 1000, None]
    for text in ("1,000", "1.000", "1-2"):
        with pytest.raises(StatgradeError, match="not clear"):
            read_points(sheet, text)


def test_a_real_xls_workbook_is_refused_by_name(tmp_path):
    (tmp_path / "old.xls").write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(100))
    with pytest.raises(StatgradeError, match="format that is not read"):
        read_sheet(tmp_path / "old.xls")
