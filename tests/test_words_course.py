"""Tested answers, formulas and short text, through the real commands."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from bundles import container, seen_at_once, upload
from support import Notebook, grade, lost, refusal, solved, statgrade

from statgrade.student.checker import Checker
from statgrade.student.files import read_checks

GRADER = """
import numpy as np
from scipy.stats import norm

from statgrade import Activity, Formula, Meets, Tested, Text

activity = Activity("Planning", sections={"A1": {"gain": 2.1, "sigma": 5.3}})


def power(effect, n):
    return norm.cdf(effect * np.sqrt(n / 2) - 1.96)


@activity.value(points=1)
def effect(gain, sigma):
    return gain / sigma


@activity.question(Tested(), points=2)
def size(effect):
    def enough(n):
        assert n > 0 and power(effect, n) > 0.8, "The power is too low."
        if n == 4321:
            raise RuntimeError("a fault of the author's")
        return n < 1000 or (0.5, "That is far more than is needed.")

    return Meets(int(np.ceil(2 * (2.81 / effect) ** 2)), enough)


size.mistake("Each group needs that many.", lambda effect: int(np.ceil((2.81 / effect) ** 2)), 0.25)


@activity.value(points=1)
def margin(size, sigma):
    return 1.96 * sigma * np.sqrt(2 / size)


@activity.question(Formula(symbols={"p": (0, 1), "n": range(2, 50)}), points=2)
def se():
    return "sqrt(p*(1-p)/n)"


se.mistake("That is for a count.", lambda: "sqrt(n*p*(1-p))")


@activity.question(Formula(symbols=["p", "n"]), points=1)
def width(se):
    return f"2 * 1.96 * ({se})"


@activity.question(Text(), points=1)
def strength(effect):
    return ["moderate", "medium"] if effect > 0.3 else ["small", "weak"]


@activity.question(Text(), points=1)
def error():
    return ["type II error", "false negative"]


error.mistake("That is rejecting a true null.", lambda: ["type I error", "false positive"])


@activity.choice(points=1, options=["alpha", "beta"])
def rate(error):
    return {"type II error": "beta", "type I error": "alpha"}[error]
"""
SOLUTION = {
    "effect": "gain / sigma",
    "size": "int(np.ceil(2 * (2.81 / effect) ** 2))",
    "margin": "1.96 * sigma * np.sqrt(2 / size)",
    "se": '"sqrt(p*(1-p)/n)"',
    "width": '"3.92 * sqrt(p*(1-p)/n)"',
    "strength": '"moderate" if effect > 0.3 else "small"',
    "error": '"type II error"',
    "rate": '"beta"',
}
SET_UP = """--- text
# Planning
--- code
import numpy as np

from statgrade.preview import start

check, given = start("plan")
gain, sigma = given.gain, given.sigma
"""
# What each student types, and the verdicts other than "correct".
STUDENTS = {
    "own_ways": (
        {"size": "150.0", "se": "'SE = √(p(1−p)/n)'", "error": "'A false negative.'"},
        {},
    ),
    "typed_on": ({"size": "150", "margin": "1.1995"}, {}),
    "too_few": ({"size": "60"}, {"size": "wrong", "margin": "carried"}),
    "too_many": ({"size": "5000"}, {"size": "wrong", "margin": "carried"}),
    "far_off": ({"size": "10100"}, {"size": "wrong", "margin": "carried"}),
    "one_group": (
        {"size": "np.ceil((2.81 / effect) ** 2)"},
        {"size": "mistake", "margin": "carried"},
    ),
    "no_square": (
        {"size": "int(np.ceil(2 * (2.81 / effect)))"},
        {"size": "wrong", "margin": "carried"},
    ),
    "fraction": ({"size": "2 * (2.81 / effect) ** 2"}, {"size": "wrong", "margin": "carried"}),
    "breaks_test": ({"size": "4321"}, {"size": "held", "margin": "carried"}),
    "large_effect": (
        {"effect": "sigma / gain"},
        {"effect": "mistake", "size": "carried", "margin": "carried"},
    ),
    "typed_after_slip": (
        {"effect": "gain / sigma**0.5", "size": "25"},
        {"effect": "mistake", "size": "carried", "margin": "carried"},
    ),
    "small_effect": (
        {"effect": "gain / sigma**2", "size": "150", "strength": "'Weak'"},
        {"effect": "mistake", "strength": "carried"},
    ),
    "no_root": (
        {"se": "'p(1-p)/n'", "width": "'3.92p(1-p)/n'"},
        {"se": "mistake", "width": "carried"},
    ),
    "count": ({"se": "'√(np(1-p))'"}, {"se": "mistake"}),
    "other_error": (
        {"error": "'False positives'", "rate": "'alpha'"},
        {"error": "mistake", "rate": "carried"},
    ),
    "unforeseen": (
        {"error": "'it is a type 2 error'", "se": "'root of p(1-p)/n'"},
        {"error": "held", "se": "held"},
    ),
}


def write_course(folder, grader=GRADER):
    (folder / "graders").mkdir()
    (folder / "graders/plan.py").write_text(grader)
    (folder / "pyproject.toml").write_text('[tool.statgrade]\nseed = "a-private-seed-for-tests"\n')
    source = Notebook.from_text(SET_UP)
    for name, code in SOLUTION.items():
        source.append(f"{name} = {code}  # SOLUTION").append(f'check("{name}")')
    source.write(folder / "solutions/plan.ipynb")
    return folder


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = write_course(tmp_path_factory.mktemp("plan"))
    statgrade("build", cwd=folder)
    return folder


def notebook(course, student):
    typed = {name: f"{name} = {code}" for name, code in STUDENTS[student][0].items()}
    return solved(course, "plan").answer(**typed)


@pytest.fixture(scope="module")
def results(course):
    notebooks = {student: notebook(course, student) for student in STUDENTS}
    return grade(course, course, notebooks, activity="plan")


@pytest.mark.parametrize("student", STUDENTS)
def test_verdicts_and_carried_marks(results, student):
    verdicts = {a["name"]: a["verdict"] for a in results[student]["answers"]}
    assert {n: v for n, v in verdicts.items() if v != "correct"} == STUDENTS[student][1]


def test_messages_and_credit(results):
    def answer(student, name):
        return results[student]["by_name"][name]

    assert lost(results["own_ways"]) == {}
    assert answer("too_few", "size")["message"] == "`size` is 60. The power is too low."
    assert answer("too_many", "size")["score"] == 1
    assert answer("one_group", "size")["score"] == 0.5
    # Many sizes pass, so an edit that reaches one would show no cause.
    assert answer("no_square", "size")["message"] == "`size` is 15. The power is too low."
    assert "whole number" in answer("fraction", "size")["message"]
    assert answer("breaks_test", "size")["score"] is None
    assert "for a count" in answer("count", "se")["message"]
    assert answer("unforeseen", "error")["guessable"]


def test_the_check_tells_the_form_and_holds_no_answer(course, tmp_path):
    shutil.unpack_archive(course / "dist/students/plan-A1.zip", tmp_path)
    (path,) = tmp_path.rglob("checks.json")
    stored = json.dumps(json.loads(path.read_text()))
    assert not [secret for secret in ("101", "power", "sqrt", "negative") if secret in stored]
    checker = Checker(read_checks(path.parent).items)

    def told(**answer):
        finding = checker.examine(*answer, answer)
        return finding.state, finding.message

    assert told(size=3)[0] == told(size=101)[0] == told(error="bias")[0] == "form"
    assert "whole number" in told(size=100.5)[1]
    assert told(se="2p/n")[1].startswith("It is read as `2 * p / n`.")
    assert "uses `s`" in told(se="s/√n")[1]
    assert "cannot be read" in told(se="p ± n")[1]


@pytest.mark.slow
def test_gradescope_gives_the_same_scores_and_withholds_text(course, results, tmp_path):
    root = container(course / "dist/staff/plan-gradescope.zip", tmp_path / "root", Path(sys.prefix))
    for student in ("too_many", "unforeseen", "other_error"):
        shown = upload(root, {"hw.ipynb": notebook(course, student).bytes()})
        assert shown["score"] == sum(a["score"] or 0 for a in results[student]["answers"])
        assert "foreseen" not in seen_at_once(shown) and "true null" not in seen_at_once(shown)
    assert "is recorded" in seen_at_once(shown)


@pytest.mark.slow
def test_the_audit_passes(course):
    report = statgrade("audit", "--trials", 20, cwd=course).stdout
    assert "plan passes" in report
    assert "chance decides" not in report


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("> 0.8,", "> 0.9,", "does not meet its own test: The power is too low"),
        pytest.param(
            "Tested(), points=2",
            "Tested(), points=2, practice=True",
            "practice",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_the_build_refuses(tmp_path, old, new, told):
    assert told in refusal("build", cwd=write_course(tmp_path, GRADER.replace(old, new)))
