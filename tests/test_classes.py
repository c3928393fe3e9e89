"""Grades the simulated, model-labelled submissions in tests/classes/<activity>*.toml.

Each entry retypes some cells of the solved notebook. A `correct` entry must lose nothing. A `wrong`
one must lose points at the answers in `loses` and nowhere else; `cause` is a pattern that a
message which names the cause would match.
"""

import random
import re
from functools import cache

import pytest
import tomli
from support import ACTIVITIES, ROOT, grade, lost, solved

from statgrade.build.variants import Compiler
from statgrade.course import Course
from statgrade.demo.students import labelled, solve

FILES = sorted((ROOT / "tests/classes").glob("*.toml"))
MIXTURES = [f"s{number}" for number in range(12)]
LONG_SIMULATIONS = {"clt_coverage"}  # its class takes as long to grade as six others


def activity_of(path):
    return path.stem.split("-")[0]


def case(value, activity):
    return pytest.param(value, marks=[pytest.mark.slow] if activity in LONG_SIMULATIONS else [])


def read_class(path):
    """The file's entries, under names that no other file's can have."""
    entries = tomli.loads(path.read_text("utf-8"))
    for entry in entries["correct"] + entries["wrong"]:
        entry["name"] = f"{path.stem}-{entry['name']}"
    return entries


@pytest.fixture(scope="module")
def results_of(built, tmp_path_factory):
    """results_of(activity): one grading of all its files, and of mixtures of correct solutions."""

    @cache
    def results(activity):
        classes = [read_class(path) for path in FILES if activity_of(path) == activity]
        entries = [entry for one in classes for entry in one["correct"] + one["wrong"]]
        notebooks = {
            e["name"]: solved(built, activity, e.get("section", "A1")).answer(**e["cells"])
            for e in entries
        }
        assert len(notebooks) == len(entries), "a name is repeated"
        compiled, rng = Compiler(Course.find(built), activity).sections()[0], random.Random(1)
        notebooks |= {f"{name}.ipynb": labelled(solve(compiled, rng), name) for name in MIXTURES}
        return grade(built, tmp_path_factory.mktemp(activity), notebooks, activity=activity)

    return results


@pytest.fixture(
    params=[case(path, activity_of(path)) for path in FILES], ids=lambda path: path.stem
)
def graded(request, results_of):
    return read_class(request.param), results_of(activity_of(request.param))


def messages(result):
    return " ".join(result["by_name"][name]["message"] for name in lost(result))


def test_no_correct_solution_loses_a_point(graded):
    entries, results = graded
    losses = {e["name"]: messages(results[e["name"]]) for e in entries["correct"]}
    assert {name: message for name, message in losses.items() if message} == {}


def test_a_wrong_solution_loses_points_at_its_mistake_only(graded):
    entries, results = graded
    losses = {entry["name"]: sorted(lost(results[entry["name"]])) for entry in entries["wrong"]}
    assert losses == {entry["name"]: sorted(entry["loses"]) for entry in entries["wrong"]}


def test_four_in_five_wrong_solutions_are_told_the_cause(graded):
    entries, results = graded
    untold = {
        entry["name"]: messages(results[entry["name"]])
        for entry in entries["wrong"]
        if not re.search(entry["cause"], messages(results[entry["name"]]), re.IGNORECASE)
    }
    assert len(untold) <= len(entries["wrong"]) / 5, untold


@pytest.mark.parametrize("activity", [case(name, name) for name in ACTIVITIES])
def test_any_mixture_of_correct_solutions_gets_full_marks(results_of, activity):
    results = results_of(activity)
    assert {name: lost(results[name]) for name in MIXTURES if lost(results[name])} == {}
