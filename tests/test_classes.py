"""Grades the simulated classes that `simulated.py` reads.

A correct entry must lose nothing. A wrong one must lose points at the answers in `loses` and
nowhere else.
"""

import random
import re
import shutil
from functools import cache

import pytest
from simulated import leave_to_the_notebook, notebook_of, read_class
from support import ACTIVITIES, ROOT, grade, lost, statgrade

from statgrade.build.variants import Compiler
from statgrade.course import Course
from statgrade.demo.students import labelled, solve

STORED = sorted((ROOT / "tests/classes").glob("*.toml"))
# These got the right marks at their first grading, so they guard no mend, and each takes minutes.
# benchmarks/fairness.py grades them.
FOR_MEASURING = re.compile(r"-(twelfth|eighteenth|nineteenth|twent\w+)$")
FILES = [path for path in STORED if not FOR_MEASURING.search(path.stem)]
# In these, `cause` is a pattern that a message which names it would match. In the rest it is prose.
WITH_PATTERNS = [path for path in FILES if re.sub("-(blind|causes)", "", path.stem) in ACTIVITIES]
MIXTURES = [f"s{number}" for number in range(12)]
LONG_SIMULATIONS = {"clt_coverage"}  # its class takes as long to grade as six others


def activity_of(path):
    return path.stem.split("-")[0]


def cases(paths):
    def marks(path):
        is_quick = path in WITH_PATTERNS and activity_of(path) not in LONG_SIMULATIONS
        return [] if is_quick else [pytest.mark.slow]

    return [pytest.param(path, marks=marks(path), id=path.stem) for path in paths]


@pytest.fixture(scope="module")
def results_of(built, tmp_path_factory):
    """results_of(path): one grading of it, its activity's like files, and mixtures of solutions."""

    @cache
    def results(activity, paths):
        entries = [entry for path in paths for entry in read_class(path)]
        notebooks = {entry["name"]: notebook_of(built, activity, entry) for entry in entries}
        compiled, rng = Compiler(Course.find(built), activity).sections()[0], random.Random(1)
        notebooks |= {f"{name}.ipynb": labelled(solve(compiled, rng), name) for name in MIXTURES}
        return grade(built, tmp_path_factory.mktemp(activity), notebooks, activity=activity)

    def with_its_like(path):
        like = (other for other in FILES if (other in WITH_PATTERNS) == (path in WITH_PATTERNS))
        activity = activity_of(path)
        return results(activity, tuple(other for other in like if activity_of(other) == activity))

    return with_its_like


def wrong_entries(path):
    return [entry for entry in read_class(path) if "loses" in entry and "holds" not in entry]


def messages(result):
    return " ".join(result["by_name"][name]["message"] for name in lost(result))


@pytest.mark.parametrize("path", cases(FILES))
def test_no_correct_solution_loses_a_point(results_of, path):
    results = results_of(path)
    correct = [entry["name"] for entry in read_class(path) if "loses" not in entry]
    assert {name: messages(results[name]) for name in correct if lost(results[name])} == {}


@pytest.mark.parametrize("path", cases(FILES))
def test_a_wrong_solution_loses_points_at_its_mistake_only(results_of, path):
    entries, results = wrong_entries(path), results_of(path)
    losses = {entry["name"]: sorted(lost(results[entry["name"]])) for entry in entries}
    assert losses == {entry["name"]: sorted(entry["loses"]) for entry in entries}
    for entry in (entry for entry in read_class(path) if "holds" in entry):
        answers = results[entry["name"]]["answers"]
        assert [a["name"] for a in answers if a["verdict"] == "held"] == entry["holds"]
        charged = (a for a in answers if a["verdict"] not in ("held", "manual"))
        assert [a["name"] for a in charged if a["score"] < a["max"]] == entry["loses"]


@pytest.mark.parametrize("path", cases(WITH_PATTERNS))
def test_four_in_five_wrong_solutions_are_told_the_cause(results_of, path):
    entries, results = wrong_entries(path), results_of(path)
    untold = {
        entry["name"]: messages(results[entry["name"]])
        for entry in entries
        if not re.search(entry["cause"], messages(results[entry["name"]]), re.IGNORECASE)
    }
    assert len(untold) <= len(entries) / 5, untold


@pytest.mark.parametrize("path", cases(p for p in FILES if p.stem.endswith("-causes")))
def test_a_mistake_that_looks_like_another_is_not_taken_for_it(results_of, path):
    for entry in wrong_entries(path):
        said = messages(results_of(path)[entry["name"]])
        assert re.search(entry["cause"], said)
        assert "false" not in entry or not re.search(entry["false"], said)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("beta_ab_testing-fifth-pasted_early_a", "`early_a` is not the data"),
        ("bayes_tests-tenth-takes_healthy_row", "picks out the wrong entry"),
        ("resampling-first_b-boot_means_500", "asks for 5,000"),
        ("bayes_tests-twelfth-ratio_not_share", r"^(?!.*prior has dropped out).*45 / 47\.5"),
        ("covariance-fifth-same_column_twice", "the line `y = dax`"),
        ("covariance-seventh-mu_same_column", "`y` is worked out, but never used"),
        ("classification-seventh-fitted_log_odds", "log-odds"),
        ("football_poisson-seventh-sd_for_variance", r"print\(np.std.* A standard deviation"),
        ("football_poisson-sixth-forecast_from_example_rates", r"print\(outcome_probs"),
        ("covariance-sixth-rows_not_centred", r"\]\. The values are measured from zero"),
        ("football_poisson-sixth-visitor_home_defence", "`home_conceded` is used"),
        ("bayes_tests-eighteenth-true_over_false", r"^(?!.*prior has dropped out).*odds"),
        ("clt_coverage-eighteenth-zero_width_dropped", r"the line `res = res\[res"),
        ("football_poisson-eighteenth-markers_shifted", "set of markers.*one place to the side"),
        ("gaussian_poisson-eighteenth-label_slice_includes_three", "includes both of its ends"),
        ("beta_ab_testing-nineteenth-placebo_drawn_once", r"^(?!.*single pair).*used again"),
        ("classification-nineteenth-curve_without_x", "no x values"),
        ("metalog_beliefs-nineteenth-logit_ratio_inverted", r"\(upper - x\) / .* upside down"),
        ("metalog_beliefs-twentyfirst-own_percentiles", r"`p10, _, p90 = np.quantile"),
        ("classification-twentyfirst-blind_rule_calls_nothing", "^(?!.*swapped).*Look at"),
        ("beta_ab_testing-twentieth-counts_as_parameters", "`2` and `13` are not what `beta`"),
        ("football_poisson-twentyfourth-draw_point_host_only", r"changes `pts\[i\]` alone"),
        ("regression-twentythird-new_points_rescaled", r"np\.mean\(x_new\)"),
        ("regression-twentyfourth-one_brand_keeps_ads", "reads `shelf`, where the lines like it"),
        ("bayes_tests-fifteenth-plot_rates_swapped", "arguments are swapped"),
    ],
)
def test_the_cause_is_found_at_its_own_place(built, tmp_path, name, cause):
    path = next(path for path in STORED if name.startswith(f"{path.stem}-") and "-" in path.stem)
    (entry,) = (entry for entry in read_class(path) if entry["name"] == name[:58])
    notebook = notebook_of(built, activity_of(path), entry)
    result = grade(built, tmp_path, {"student": notebook}, activity=activity_of(path))["student"]
    assert re.search(cause, messages(result))


@pytest.mark.parametrize("path", cases(p for p in FILES if p.stem in ACTIVITIES))
def test_any_mixture_of_correct_solutions_gets_full_marks(results_of, path):
    results = results_of(path)
    assert {name: lost(results[name]) for name in MIXTURES if lost(results[name])} == {}


@pytest.mark.slow
@pytest.mark.parametrize("path", [p for p in FILES if p.stem.endswith("-eighth")], ids=activity_of)
def test_a_grader_that_is_derived_from_the_notebook_is_fair_too(built, path, tmp_path):
    activity, entries = activity_of(path), read_class(path)
    course = shutil.copytree(
        built, tmp_path / "course", ignore=shutil.ignore_patterns("dist", "assignments")
    )
    leave_to_the_notebook(course, activity)
    assert ": a function of (" in statgrade("build", activity, cwd=course).stdout
    notebooks = {entry["name"]: notebook_of(course, activity, entry) for entry in entries}
    results = grade(course, tmp_path, notebooks, activity=activity)
    extra = {e["name"]: lost(results[e["name"]]).keys() - e.get("loses", []) for e in entries}
    assert {name: answers for name, answers in extra.items() if answers} == {}
    # Without an author's inputs, a mistake that shows only at a tie or in a rare case may pass.
    assert sum(bool(e.get("loses")) and not lost(results[e["name"]]) for e in entries) <= 1
