"""What Gradescope shows at once, what a run costs, and how it says that an answer is held."""

import json
import re
import shutil
from pathlib import PurePosixPath

import pytest
from bundles import scores, seen_at_once
from hypothesis import given
from hypothesis import strategies as st
from support import Notebook, solved, statgrade

from statgrade.collect.submissions import Submission
from statgrade.collect.uploads import Upload
from statgrade.compare.marks import Mark
from statgrade.course import Course, GradescopeSettings
from statgrade.gradescope.attempts import read_metadata
from statgrade.gradescope.results import for_staff, no_grade, results_of, stopped
from statgrade.grading.explain import hold_answer
from statgrade.grading.startup import grade_safely, open_grader
from statgrade.inspection.holds import Hold
from statgrade.results.model import Answer, Result
from statgrade.results.scoring import Scorer
from statgrade.sandbox.engine import best_guard

MORE = """
@activity.value(points=1)
def month(sample: Array) -> int:
    return 9

@month.mistake("Months start at 1.")
def from_zero(sample: Array) -> int:
    return 8

@activity.value(points=1)
def days(month: int) -> float:
    return 30.5 * month

@activity.value(points=1, few=True)
def odds() -> Probability:
    return 0.25
"""
ANSWERS = {"month": 9, "days": "30.5 * month", "odds": 0.25}


@pytest.fixture(scope="module")
def hand_in(tiny, tmp_path_factory):
    course = shutil.copytree(tiny, tmp_path_factory.mktemp("secrecy") / "course")
    with (course / "graders/tiny.py").open("a") as file:
        file.write(MORE)
    source = Notebook.read(course / "solutions/tiny.ipynb")
    for name, value in ANSWERS.items():
        source.append(f"{name} = {value}  # SOLUTION").append(f'check("{name}")')
    source.write(course / "solutions/tiny.ipynb")
    statgrade("build", cwd=course)
    with open_grader(Course.find(course), "tiny", 10, best_guard(), [], False) as grader:
        grader.all_pictures = True

        def results(*edits, **settings):
            grader.platform = GradescopeSettings(**settings)
            paths = [e(solved(course)).write(course / f"{i}.ipynb") for i, e in enumerate(edits)]
            uploads = [Upload(PurePosixPath(path.name), path) for path in paths]
            result = grade_safely(grader, Submission("", uploads))[0]
            Scorer().finalise(result)
            return results_of(result, grader.platform, 0)

        yield results


def without_echo(results):
    return re.sub(r"(Your answer,|</code> is) [-\d.]+", r"\1 ?", seen_at_once(results))


WORK = {
    "computed": lambda nb: nb,
    "a failed line before it": lambda nb: nb.replace(
        "month = ", "t = []; t.append(1/0); month = len(t) + "
    ),
    "a failed line before what follows": lambda nb: nb.replace(
        "days = ", "t = []; t.append(1/0); days = len(t) + "
    ),
    "a missing package before it": lambda nb: nb.replace(
        "month = ", "t = []; import not_installed; t.append(not_installed.x); month = len(t) + "
    ),
    "a typed consequence": lambda nb: nb.answer(days="days = 274.5"),
    "a slip in what follows": lambda nb: nb.answer(days="days = 3050.0 * month"),
    "two readings": lambda nb: nb.append("days = 'later'"),
    "a changed given": lambda nb: nb.before("month", "sample[0] = 0"),
    "no set-up cell": lambda nb: nb.delete("start("),
    "other data": lambda nb: nb.replace(
        re.search(r"edition=\W+\w+", str(nb.cells))[0][:15], 'edition="000000'
    ),
}


@pytest.mark.parametrize("work", WORK)
def test_only_its_echo_shows_which_value_a_withheld_answer_has(hand_in, work):
    def guess(month):
        return lambda nb: WORK[work](nb.answer(month=f"month = {month}"))

    results = [hand_in(guess(month)) for month in (9, 8, 10, 3, 1, 0, -9)]
    assert len(set(map(without_echo, results))) == 1
    if work != "other data":
        assert [scores(one)["month"] for one in results[:4]] == [1, 0, 0, 0]


def test_a_slip_of_form_does_not_show_whether_it_is_a_slip_from_the_right_value(hand_in):
    results = [hand_in(lambda nb, v=v: nb.answer(odds=f"odds = {v}")) for v in (25, 30, 4)]
    assert len(set(map(without_echo, results))) == 1
    assert "probability" in seen_at_once(results[0])


def test_the_notebook_that_is_picked_does_not_depend_on_a_withheld_verdict(hand_in):
    def pair(month):
        return (
            lambda nb: nb.answer(month=f"month = {month}", days="days = 274.5", se="se = ..."),
            lambda nb: nb.answer(month=f"month = {month}", days="days = 0.0"),
        )

    assert len({without_echo(hand_in(*pair(month))) for month in (9, 3)}) == 1


def test_with_hints_withheld_no_verdict_shows_through_a_choice(hand_in):
    def guess(value):
        return lambda nb: nb.answer(sd=f"t = []; t.append(1/0); sd = {value} + len(t)")

    settings = {"hints": "after_due_date", "choices": "visible"}
    results = [hand_in(guess(value), **settings) for value in ("spread(sample)", 7.7, -1)]
    assert len({seen_at_once(one).replace("spread(sample)", "?") for one in results[1:]}) == 1
    assert (
        "ZeroDivisionError" in results[0]["output"] and "ZeroDivisionError" in results[1]["output"]
    )
    assert [scores(one)["sd"] for one in results] == [1, 0, 0]


def test_a_held_answer_has_0_for_now_and_everyone_is_told_why():
    hold_answer(mark := Mark("wrong"), Hold("package", "polars"))
    answers = [
        Answer("mean", 2, 2, "correct", "", 2, "value"),
        Answer("sd", None, 1, "held", mark.message, None, "value", hold=mark.hold),
    ]
    result = Result(activity="tiny", student="", status="graded", answers=answers)
    Scorer().finalise(result)
    results = results_of(result, GradescopeSettings(), 0)
    assert (results["score"], scores(results)) == (2, {"mean": 2, "sd": 0})
    assert seen_at_once(results).count("needs polars") == 1
    assert "only for now" in seen_at_once(results)
    assert "add it to `packages` in [tool.statgrade]" in for_staff(result, {})


def history(folder, runs):
    """The metadata after these runs, as Gradescope gives it: with the latest results only."""
    earlier, path = [], folder / "metadata.json"
    for day, run in enumerate([*runs, None], 1):
        path.write_text(json.dumps({"previous_submissions": earlier}))
        metadata = read_metadata(path)
        used = metadata.attempts_used()
        graded = {
            "score": day,
            "tests": [{"score": day}],
            "extra_data": {"attempts_used": used + 1},
        }
        results = {
            "graded": graded,
            "unreadable": no_grade("It is a PDF.", used),
            "killed": stopped(used),
            "never started": {"score": 0, "output": "The autograder stopped."},
            "timed out": {"score": 0},
        }.get(run)
        earlier = [one | {"results": None} for one in earlier]
        time, score = f"2026-02-{day:02}T10:00:00-08:00", results and results["score"]
        earlier.insert(0, {"submission_time": time, "score": score, "results": results})
    return metadata


RUNS = ["graded", "unreadable", "killed", "never started", "timed out", "no results"]


@given(st.lists(st.sampled_from(RUNS), max_size=8))
def test_only_a_graded_run_costs_an_attempt(tmp_path_factory, runs):
    assert history(tmp_path_factory.mktemp("runs"), runs).attempts_used() == runs.count("graded")


def test_past_the_limit_a_killed_run_loses_neither_the_score_nor_its_secrecy(tmp_path):
    metadata = history(tmp_path, ["graded", "graded", "timed out"])
    results = metadata.last_results(GradescopeSettings(attempts=2))
    assert results["score"] == 2
    assert [test["visibility"] for test in results["tests"]] == ["after_published"]
