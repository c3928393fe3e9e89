"""A term's folders are joined in one table, and no total rests on a doubt. Students are made up."""

import csv
import io
import shutil
from itertools import combinations
from pathlib import Path

import pytest
import test_nbgrader
import test_otter
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, read_results, refusal, statgrade, table

from statgrade.collect.roster import Student
from statgrade.collect.submissions import HandIn
from statgrade.course import Category, Course, GradebookSettings
from statgrade.errors import StatgradeError
from statgrade.export.term import Graded, columns_of, term_table
from statgrade.export.weighting import Weighting
from statgrade.results.folder import Manifest
from statgrade.results.model import Result

ANN, BOB = (
    Student("1", "Ann Ames", ["ann@example.org"]),
    Student("2", "Bob Bell", ["bob@example.org"]),
)


def folder(activity, finals, roster=None, path=None):
    """`finals` pairs each student with their points out of 10."""
    results = []
    for student, final in finals:
        listed = student.id if student in (roster or []) else ""
        result = Result(activity=activity, student=student.id, status="graded", total_max=10)
        result.final, result.hand_in = final, HandIn(student.name, student.ids, listed)
        results.append(result)
    return Graded(Path(path or activity), Manifest(1, activity), roster or [], results, None)


def totals(*folders, roster=(), **settings):
    text = term_table(columns_of(list(folders)), list(roster), GradebookSettings(**settings)).text
    return {row["student"]: row["total"] for row in csv.DictReader(io.StringIO(text))}


def test_missing_work_is_zero_and_pending_work_leaves_no_total():
    first = folder("a", [(ANN, 8), (BOB, 6)], [ANN, BOB])
    second = folder("b", [(ANN, None)], [ANN, BOB])
    assert totals(first, second) == {"1": "", "2": "30"}
    assert totals(first, second, drop_lowest=1) == {"1": "", "2": "60"}
    assert totals(first, second, weights={"b": 0}) == {"1": "80", "2": "60"}
    assert totals(first, second, missing="excused") == {"1": "", "2": "60"}
    assert totals(first, second, missing="pending") == {"1": "", "2": ""}
    assert totals(first, second, excused={"ANN@example.org": ["b"]}) == {"1": "80", "2": "30"}
    assert totals(first, second, roster=[BOB]) == {"2": "30"}


def test_work_that_may_exist_is_not_zero():
    first = folder("a", [(ANN, 8), (BOB, 6)], [ANN, BOB])
    misnamed = folder("b", [(ANN, 8), (Student("final_v2"), 9)], [ANN, BOB])
    assert totals(first, misnamed) == {"1": "80", "2": "", "final_v2": ""}
    assert totals(first, folder("b", [(ANN, 8)], [ANN])) == {"1": "80", "2": ""}


def test_students_are_joined_by_a_lasting_id_when_their_numbers_change():
    ann, bob = Student("2", ANN.name, ANN.other_ids), Student("1", BOB.name, BOB.other_ids)
    folders = [
        folder("a", [(ANN, 10), (BOB, 2)], [ANN, BOB]),
        folder("b", [(ann, 8)], [ann], "b-monday"),
        folder("b", [(bob, 4)], [bob], "b-tuesday"),
    ]
    for order in (folders, folders[::-1]):
        assert totals(*order) == {"ann@example.org": "90", "bob@example.org": "30"}


@pytest.mark.parametrize(
    ("activity", "students", "words"),
    [
        ("b", [Student("1", "Cy Cole"), BOB], "but another name"),
        ("b", [Student("7", "Ames, Ann"), BOB], "may be one student"),
        ("b", [Student("7", "amesann"), BOB], "may be one student"),
        ("b", [Student("1", "", ["2"])], "could be"),
        ("b", [Student("aames")], "no student's id in common"),
        ("a", [ANN], "in another folder"),
    ],
)
def test_an_unclear_join_is_refused(activity, students, words):
    other = folder(activity, [(student, 5) for student in students], path="other")
    with pytest.raises(StatgradeError, match=words):
        totals(folder("a", [(ANN, 8), (BOB, 6)]), other)


def test_categories_have_their_own_weights_and_drops():
    folders = [folder(name, [(ANN, final)]) for name, final in {"a": 2, "b": 10, "exam": 5}.items()]
    categories = {"labs": Category(["a", "b", "later"], 40, 1), "exams": Category(["exam"], 60)}
    assert totals(*folders, categories=categories) == {"1": "70"}
    assert totals(*folders, drop_lowest=1, never_drop=["a"]) == {"1": "60"}
    with pytest.raises(StatgradeError, match="exam is in 0 of"):
        totals(*folders, categories={"labs": categories["labs"]})
    with pytest.raises(StatgradeError, match="cannot be dropped"):
        totals(*folders, drop_lowest=3)


@given(
    st.lists(st.tuples(st.integers(-2, 12), st.integers(1, 30)), min_size=1, max_size=7), st.data()
)
def test_no_other_choice_of_drops_gives_a_better_total(scores, data):
    drop = data.draw(st.integers(0, len(scores) - 1))
    weights = {str(i): weight for i, (_, weight) in enumerate(scores)}
    weighting = Weighting(GradebookSettings(weights, drop), list(weights))
    total = weighting.total({str(i): score / 10 for i, (score, _) in enumerate(scores)})
    choices = combinations(scores, len(scores) - drop)
    best = max(sum(s * w for s, w in kept) / sum(w for _, w in kept) for kept in choices)
    assert (total.share, len(total.dropped)) == (pytest.approx(best / 10), drop)


def test_the_command_updates_and_joins_released_and_otter_folders(tmp_path):
    course = shutil.copytree(ROOT / "tests/released/course", tmp_path / "course")
    work = dict.fromkeys(["s1", "s3", "s4"], test_otter.CLASS["right"])
    otter = test_otter.ours(course, test_otter.autograder(course / "lab.zip"), work)["s1"]
    settings = course / "pyproject.toml"
    text = settings.read_text().replace("late_per_day = 0.1", "late_per_day = 0.2")
    text += "[tool.statgrade.activities.tiny.extensions]\ns6 = 2999-01-01T00:00:00\n"
    text += "[tool.statgrade.gradebook]\nweights = { tiny = 3, typo = 1 }\n"
    settings.write_text(text + 'excused = { s5 = ["tiny"] }\n')
    assert b"s5" not in Course.find(course).packed("tiny")["settings.json"]

    command = ("gradebook", "graded", "out", "--out", "term.csv")
    said = statgrade(*command, cwd=course).stdout
    rows, lab = table(course / "term.csv", "name"), 100 * otter["final"] / otter["total_max"]
    found = {name.split(",")[0]: row["total"] and float(row["total"]) for name, row in rows.items()}
    assert found == {
        "One": pytest.approx((300 + lab) / 4, abs=0.01),
        "Two": pytest.approx(300 * 14.5 / 17 / 4, abs=0.01),
        "Three": pytest.approx((300 * 13.2 / 17 + lab) / 4, abs=0.01),
        "Four": "",
        "Five": 0,
        "Six": "",
    }
    assert rows["Four, Simulated"]["tiny"] == ""
    for words in ("14.85 -> 13.2", "tiny: not due yet", "why is not marked", "name typo"):
        assert words in said

    statgrade(*command, "--weight", "out=9", "--drop-lowest", "1", cwd=course)
    assert table(course / "term.csv", "name")["Two, Simulated"]["dropped"] == otter["activity"]
    assert "does not name" in refusal(*command, "--weight", "tinny=2", cwd=course)
    assert "is not like" in refusal(*command, "--weight", "tiny=nan", cwd=course)
    assert "given twice" in refusal(*command, "./out/", cwd=course)
    assert "would replace" in refusal(*command[:-1], "out/grades.csv", cwd=course)
    assert "not the output" in refusal(*command, "solutions", cwd=course)


@pytest.mark.slow
def test_an_nbgrader_folder_needs_no_course(tmp_path):
    course = tmp_path / "course"
    test_nbgrader.write_source(course)
    test_nbgrader.nbgrader(course, "generate_assignment", "ps")
    work = {name: test_nbgrader.filled(course, name, {}) for name in test_nbgrader.SOURCE}
    test_nbgrader.hand_in(course, "ann", work)
    test_nbgrader.ours(course)
    statgrade("gradebook", "out", "--out", "term.csv", cwd=tmp_path)
    row, result = (
        table(tmp_path / "term.csv", "student")["ann"],
        read_results(tmp_path / "out")["ann"],
    )
    assert (float(row["ps"]) if row["ps"] else None) == result["final"]
    assert bool(row["total"]) == (result["final"] is not None)
