"""Each LMS's download, and rosters as spreadsheets save them. The students are made up."""

import shutil
from datetime import datetime, timezone

import openpyxl
import pytest
from support import solved, statgrade, table, zipped

from statgrade.collect.joining import collect
from statgrade.collect.roster import read_roster
from statgrade.collect.sheets import read_sheet
from statgrade.collect.times import parse_time
from statgrade.errors import StatgradeError

ROSTER = """ID,Name,Username,Email,Section,Group
00101,"Alpha, Änn",a_alpha,ann@example.org,A1,Team 1
102,"Beta, Bo",bbeta,bo@example.org,A1,Team 1
103,"Gamma, Cy",cgamma,cy@example.org,B1,Team 2
"""
EXPORT = """---
submission_1:
  :submitters:
  - :name: Änn Alpha
    :sid: '00101'
  - :name: Bo Beta
    :sid:
    :email: bo@example.org
  :created_at: 2026-03-01 21:03:57.297916000 Z
...
submission_2:
  :submitters:
  - :name: Cy Gamma
    :sid: 103
  :created_at: 2026-03-02 01:00:00.000000000 -05:00
"""


@pytest.fixture
def read(tmp_path):
    def read(names, roster=ROSTER, as_zip=True, **options):
        files = names if isinstance(names, dict) else dict.fromkeys(names, "{}")
        path = tmp_path / (f"{len(list(tmp_path.iterdir()))}.zip" if as_zip else "submitted")
        if as_zip:
            path.write_bytes(zipped(files))
        for name, text in () if as_zip else files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_text(text)
        (tmp_path / "roster.csv").write_text(roster or "", "utf-8")
        students = read_roster([tmp_path / "roster.csv"]) if roster else None
        return {s.student: s for s in collect(path, "hw", students, **options).submissions}

    return read


def owners(found):
    return {student: submission.hand_in.roster_id for student, submission in found.items()}


def test_canvas(read):
    names = [
        "alphaänn_101_90001_hw-1.ipynb",
        "alphaänn_101_90002_notes.pdf",
        "betabo_LATE_102_90003_2026_01_hw (1).ipynb",
        "gamma_2_103_90004_hw.ipynb",
        "stranger_999_text.html",
    ]
    found = read(names)
    assert owners(found) == {"101": "00101", "102": "102", "103": "103", "999": ""}
    assert [len(s.uploads) for s in found.values()] == [2, 1, 1, 1]
    assert [s.hand_in.marked_late for s in found.values()] == [False, True, False, False]
    assert found["999"].hand_in.flags == ["Not on the roster."]
    assert list(read(names, roster=None)) == list(found)
    assert list(read(["anon_x7Kq2_90001_hw.ipynb", "LATE_anon_b3Zz9_90002_hw.ipynb"], None)) == [
        "anon_b3Zz9",
        "anon_x7Kq2",
    ]


def test_canvas_with_names_hidden_is_joined_or_says_why_not(read):
    (flag,) = read(["anon_x7Kq2_90001_hw.ipynb"])["anon_x7Kq2"].hand_in.flags
    assert "Anonymous Grading" in flag
    found = read(["102_90001_hw.ipynb", "LATE_103_90002_hw.ipynb"])
    assert owners(found) == {"102": "102", "103": "103"}


def test_a_canvas_quiz(read):
    names = ["alpha_nn101", "beta_bo2102", "gammacy_103", "stranger_sam9103"]
    names = [f"{name}_question_55_9000{n}_hw_2_3_.ipynb" for n, name in enumerate(names)]
    found = read(names, ROSTER.replace("00101", "101").replace("Bo", "Bo2"))
    assert owners(found) == {"101": "101", "102": "102", "103": "103", "9103": ""}
    assert [bool(s.hand_in.flags) for s in found.values()] == [False, False, False, True]


def test_numbers_in_plain_names_are_not_taken_for_canvas_ids(read):
    names = ["ann_2026_3_hw.ipynb", "bo_2026_3_hw.ipynb"]
    assert list(read(names, roster=None)) == ["ann_2026_3_hw", "bo_2026_3_hw"]


def test_a_canvas_group_credits_every_member(read):
    found = read(["team1_102_90001_hw.ipynb", "gammacy_103_90002_hw.ipynb"])
    assert owners(found) == {"00101": "00101", "102": "102", "103": "103"}
    assert found["00101"].uploads == found["102"].uploads
    assert found["00101"].hand_in.lead == found["102"].hand_in.lead


def test_a_group_is_credited_with_one_members_work_only_on_request(read):
    assert list(read(["bbeta.ipynb"])) == ["bbeta"]
    assert owners(read(["bbeta.ipynb"], group_work=True)) == {"00101": "00101", "bbeta": "102"}


def test_a_group_that_the_roster_does_not_know_is_flagged(read):
    (submission,) = read(["dreamteam_102_90001_hw.ipynb"]).values()
    assert "Group column" in submission.hand_in.flags[0]


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle(read, joint):
    worksheet = (
        "\ufeffIdentifier,Full name,Group,Grade,Last modified (submission)\n"
        'Participant 7,Änn Alpha,,,"Sunday, 1 March 2026, 9:26 PM"\n'
        "Participant 8,Bo Beta,Team 2,,-\nParticipant 9,Cy Gamma,Team 2,,-\n"
    )
    # The group's number is also Änn's.
    found = read([f"Änn Alpha_7_assignsubmission_file{joint}hw.ipynb"], worksheet)
    assert found["7"].hand_in.time == datetime(2026, 3, 1, 21, 26)
    assert owners(read([f"Team 2_7_assignsubmission_file{joint}a_b.ipynb"], worksheet)) == {
        "8": "8",
        "9": "9",
    }


@pytest.mark.parametrize(
    ("header", "participant", "time"),
    [
        (
            "ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,Bewertung kann "
            "geändert werden,Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Feedback als "
            "Kommentar",
            "Teilnehmer/in",
            "Sonntag, 1. März 2026, 21:26",
        ),
        (
            "Identifiant,Nom complet,Adresse de courriel,Statut,Note,Note maximale,La note peut "
            "être modifiée,Dernière modification (travail remis),Dernière modification (note),"
            "Feedback par commentaires",
            "Participant",
            "dimanche 1 mars 2026, 21:26",
        ),
        # Headings in a language of which nothing is known.
        ("a,b,c,d,e,f,g,h,i,j", "Osallistuja ", "sunnuntai, 1. maaliskuuta 2026, 21.26"),
        ("ID,b,c,d,e,f,g,h,i,j", "参加者", "2026年 03月 1日(日曜日) 21:26"),
    ],
)
def test_a_moodle_worksheet_in_another_language(read, tmp_path, header, participant, time):
    worksheet = (
        f'{header}\n{participant}501,Änn Alpha,ann@example.org,x,,"20,00",y,"{time}",-,\n'
        f'{participant}502,Bo Beta,bo@example.org,x,"3,00","20,00",y,-,"{time}",Good\nTotal\n'
    )
    for names in (["Änn Alpha", "Bo Beta"], [participant.replace("/", "").strip()] * 2):
        files = [f"{name}_{n}_assignsubmission_file/hw.ipynb" for n, name in enumerate(names, 501)]
        found = read(files, worksheet)
        assert owners(found) == {"501": "501", "502": "502"}
        ann = found["501"].hand_in
        assert (ann.name, ann.ids, ann.flags) == ("Änn Alpha", ["501", "ann@example.org"], [])
        assert ann.time == datetime(2026, 3, 1, 21, 26)
    sheet = read_sheet(tmp_path / "roster.csv")
    wanted = ("identifier", "grade", "maximum grade", "feedback comments")
    assert [sheet.column(name) for name in wanted] == [0, 4, 5, 9]


def test_a_german_worksheet_is_graded_and_filled_in(tiny, tmp_path):
    course = shutil.copytree(tiny, tmp_path / "course")
    (course / "blatt.csv").write_text(
        "ID,Vollständiger Name,Status,Bewertung,Bestwertung,Zuletzt geändert (Abgabe),"
        "Zuletzt geändert (Bewertung),Feedback als Kommentar\n"
        'Teilnehmer/in501,Änn Alpha,Abgegeben,,"28,00","Sonntag, 1. März 2026, 21:26",-,\n',
        "utf-8",
    )
    with (course / "pyproject.toml").open("a") as settings:
        settings.write('[tool.statgrade.activities.tiny]\nwaive = ["why"]\n')
    solved(course).write(course / "in/Änn Alpha_501_assignsubmission_file/hw.ipynb")
    statgrade("grade", "tiny", "in", "--roster", "blatt.csv", "--out", "out", cwd=course)
    statgrade("export", "out", "--moodle", "blatt.csv", cwd=course)
    row = table(course / "out/moodle-import.csv", "ID")["Teilnehmer/in501"]
    assert row["Bewertung"] == "28"
    assert "14 of 14" in row["Feedback als Kommentar"]


@pytest.mark.parametrize(
    "text",
    [
        *("martes, 17 de noviembre de 2026, 9:26 p. m.", "mar. 17 nov. 2026, 21:26"),
        *("wtorek, 17 listopada 2026, 21:26", "вторник, 17 ноября 2026, 21:26"),
        *("17.11.2026 21:26", "11/17/2026 9:26 PM", "17-11-26 21:26", "2026年11月17日 下午9:26"),
    ],
)
def test_a_time_is_read_in_any_language(text):
    assert parse_time(text) == datetime(2026, 11, 17, 21, 26)


@pytest.mark.parametrize(
    "text", ["01/02/2026 9:26", "01-02-2026 9:26", "17 listopada 2026 9:26", "March 2026", "5", ""]
)
def test_a_time_that_could_be_two_days_is_not_guessed(text):
    assert parse_time(text) is None


@pytest.mark.parametrize(
    "stamp",
    [
        *(
            "29 March, 2018 105 PM",
            "29 Mar 2018 1305",
            "Mar. 29, 2018 1_05 p.m.",
            "2018-03-29 1305",
        ),
        *(
            "29 mars 2018 13 h 05",
            "29 de marzo de 2018 1305",
            "Thursday, March 29, 2018 105\u202fPM",
        ),
    ],
)
@pytest.mark.parametrize("rest", ["/hw.ipynb", " - hw 2018.ipynb"])
def test_brightspaces_dates(read, stamp, rest):
    found = read([f"13394-80551 - Änn Alpha - {stamp}{rest}", "index.html"])
    assert owners(found) == {"13394": "00101"}
    assert found["13394"].hand_in.time == datetime(2018, 3, 29, 13, 5)


def test_brightspace_with_flat_files_or_an_unclear_date(read):
    found = read(["102_Bo Beta_Mar 1, 2026 926 PM_hw.ipynb"])
    assert found["102"].hand_in.time == datetime(2026, 3, 1, 21, 26)
    found = read(["7-80551 - Bo Beta - 01-02-2026 926 PM/hw.ipynb"])
    assert owners(found) == {"7": "102"}
    assert "is not clear" in found["7"].hand_in.flags[0]


def test_blackboard(read):
    names = [
        "Lab_1_a_alpha_attempt_2026-03-01-10-00-00_hw.ipynb",
        "Lab_1_a_alpha_attempt_2026-03-01-10-00-00.txt",
        "Lab_1_a_alpha_attempt_2026-03-02-11-30-00_hw.ipynb",
        "Lab_1_bbeta_attempt_2026-03-01-09-00-00_my_hw.ipynb",
    ]
    found = read(names)
    assert owners(found) == {"a_alpha": "00101", "bbeta": "102"}
    assert [str(upload.name) for upload in found["a_alpha"].uploads] == [names[2]]
    assert found["a_alpha"].hand_in.time == datetime(2026, 3, 2, 11, 30)
    assert list(read(names, roster=None)) == list(found)


def test_brightspace(read):
    found = read(
        [
            "7001-500001 - Änn Alpha - Mar 1, 2026 926 PM/hw.ipynb",
            "7001-500001 - Änn Alpha - Mar 1, 2026 1105 AM/hw.ipynb",
            "7002-500001 - Di Delta-Echo - Oct 10, 2026 1201 AM/hw.ipynb",
            "index.html",
        ]
    )
    assert owners(found) == {"7001": "00101", "7002": ""}
    assert found["7001"].hand_in.time == datetime(2026, 3, 1, 21, 26)
    assert found["7002"].hand_in.time == datetime(2026, 10, 10, 0, 1)


def test_gradescope(read):
    top = "assignment_5_export/"
    files = {f"{top}submission_{n}/hw.ipynb": "{}" for n in (1, 2, 3)}
    found = read(files | {f"{top}submission_metadata.yml": EXPORT})
    assert owners(found) == {
        "00101": "00101",
        "103": "103",
        "bo@example.org": "102",
        "submission_3": "",
    }
    assert found["00101"].uploads == found["bo@example.org"].uploads
    assert found["103"].hand_in.time == datetime(2026, 3, 2, 6, tzinfo=timezone.utc)


def test_nbgraders_submitted_folder(read):
    files = {
        "bbeta/hw/hw.ipynb": "{}",
        "bbeta/hw/timestamp.txt": "2026-03-01 14:58:23.948203 America/Los_Angeles",
        "bbeta/other/other.ipynb": "{}",
        "cgamma/other/other.ipynb": "{}",
    }
    found = read(files, as_zip=False)
    assert owners(found) == {"bbeta": "102"}
    assert len(found["bbeta"].uploads) == 2
    assert found["bbeta"].hand_in.time.hour == 22


def test_two_submissions_by_one_student_are_not_merged_or_chosen_between(read):
    found = read(["102.ipynb", "bo@example.org.ipynb", "Cy Gamma.ipynb"])
    assert [bool(submission.doubt) for submission in found.values()] == [True, False, True]
    assert found["Cy Gamma"].hand_in.roster_id == "103"


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace("; ", ", "),
        lambda text: "sep=;\n" + text.replace(",", ";").replace("; ", ", "),
        lambda text: text.replace(",", "\t").replace("\t ", ", "),
        lambda text: "Statistics, spring,,,,\n,,,,,\n" + text + ",,,,,\n\n",
        lambda text: text.replace("ID,Name,Username,Email", " id ,NAME,User_Name,E-mail"),
        lambda text: text + "Total,,,,,\n-----\n",
        lambda text: "Statistics\nEmail,x@example.org\n" + text,
        lambda text: "Name,Dr X,Email,x@example.org,Section,A1\nID,STAT 101,,,,\n" + text,
        lambda text: text.replace("00101", '="00101"').replace("102,", "102.0,"),
    ],
)
def test_a_roster_saved_by_a_spreadsheet_reads_as_the_clean_one(tmp_path, change):
    (tmp_path / "clean.csv").write_text(ROSTER, "utf-8")
    (tmp_path / "saved.csv").write_bytes(change(ROSTER).encode())
    clean = read_roster([tmp_path / "clean.csv"])
    assert clean[0].id == "00101"
    assert read_roster([tmp_path / "saved.csv"]) == clean


def test_a_workbook_reads_as_the_csv_does(tmp_path):
    (tmp_path / "clean.csv").write_text(ROSTER, "utf-8")
    clean = read_sheet(tmp_path / "clean.csv")
    book = openpyxl.Workbook()
    book.active.append(["Email", "x@example.org"])
    for rows in (clean.rows[:2], clean.rows[2:]):
        tab = book.create_sheet()
        for row in (["Spring"], [], clean.header, *([float(r[0]), *r[1:]] for _, r in rows)):
            tab.append(row)
    book.worksheets[1]["A4"].number_format = "00000"
    book.worksheets[1]["J4"] = "a note"
    book.save(tmp_path / "roster.xlsx")
    assert read_roster([tmp_path / "roster.xlsx"]) == read_roster([tmp_path / "clean.csv"])
    (tmp_path / "roster.xlsx").write_bytes((tmp_path / "roster.xlsx").read_bytes()[:-40])
    with pytest.raises(StatgradeError, match="cannot be read as a workbook"):
        read_roster([tmp_path / "roster.xlsx"])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (ROSTER.encode("cp1252"), "CSV UTF-8"),
        (b"Name,Section\nAnn,A1\n", "no column of ids"),
        (b"ID,Name\n1.23E+08,Ann\n", "line 2: a spreadsheet has rounded"),
        (b"ID,Name\n1,Ann\n1,Bo\n", "share the id 1"),
        (b"ID,Name\n1,Ann\n,Bo\n", "line 3: Bo has no id"),
        (b"ID,Name\n1,Alpha, Ann\n", "line 2: more cells"),
    ],
)
def test_an_unclear_roster_is_refused_with_the_cause(tmp_path, content, words):
    (tmp_path / "roster.csv").write_bytes(content)
    with pytest.raises(StatgradeError, match=words):
        read_roster([tmp_path / "roster.csv"])
