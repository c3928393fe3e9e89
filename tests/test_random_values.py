"""Values that were drawn at random, through the real commands."""

import json
import time
from functools import partial

import pytest
from resampling_course import resampling_course
from support import grade, lost, solved, statgrade

from statgrade.key.common_draws import CommonDraws

LOOP = """
{seed}
boot = []
for i in range({reps}):
    {draw}
    boot.append(np.mean(resample))
"""
SHUFFLE = """
both, null = np.concatenate([x, y]), []
for _ in range({reps}):
    {shuffle}
    null.append(s[:40].mean() - s[40:].mean())
null = np.array(null)
p = {p}
"""
TWO_SIDED = "np.mean(np.abs(null) >= abs(observed))"
MEDIANS = "medians = np.median(rng.choice(x, ({}, 40)), axis=1)\n"


def loop(draw="resample = rng.choice(x, len(x))", reps=2000, seed=""):
    return {"boot": LOOP.format(draw=draw, reps=reps, seed=seed)}


def shuffle(p=TWO_SIDED, reps=2000, shuffle="s = rng.permutation(both)"):
    return {"p": SHUFFLE.format(p=p, reps=reps, shuffle=shuffle)}


RIGHT = {
    "seeded_fewer": loop("resample = np.random.choice(x, 40)", 500, "np.random.seed(1)")
    | shuffle("(1 + sum(abs(null) >= abs(observed))) / 1000", 999),
    "pandas_more": {"boot": "boot = pd.Series(rng.choice(x, (9999, 40)).mean(axis=1))"}
    | {"ci": "ci = boot.quantile([0.025, 0.975])", "se": "se = round(boot.std(), 2)"},
    "standard_library": loop("resample = random.choices(list(x), k=40)", 1000, "import random")
    | {"ci": "ci = sorted(boot)[25], sorted(boot)[974]", "se": "se = np.std(boot)"},
    "typed": {
        "ci": "ci = (9.22, 12.57)",
        "se": "se = 0.853",
        "p": "p = 0.0415",
        "reject": "reject = False",
    },
    "typed_output": {"se": "print(np.std(boot))\nse = 0.85"}
    | shuffle(f"{TWO_SIDED}\nprint(p)\np = 0.04"),
    "scipy": {
        "ci": "from scipy import stats\n"
        "ci = stats.bootstrap((x,), np.mean, method='percentile', n_resamples=1000, rng=1)"
        ".confidence_interval",
    }
    | shuffle("2 * min(np.mean(null >= observed), np.mean(null <= observed))"),
    "afresh": {
        "picture": "picture, ax = plt.subplots()\nax.hist(rng.choice(x, (1000, 40)).mean(axis=1))",
        "median_ci": MEDIANS.format(300) + "median_ci = np.quantile(medians, [0.025, 0.975])",
    },
    "basic": {
        "median_ci": MEDIANS.format(2000)
        + "median_ci = 2 * np.median(x) - np.percentile(medians, [97.5, 2.5])"
    },
}
# The student's cells, the one answer that loses marks, and its slip or words of its message.
WRONG = {
    "level": ({"ci": "ci = np.percentile(boot, [5, 95])"}, "ci", "interval_level"),
    "of_the_data": ({"ci": "ci = np.quantile(x, [0.025, 0.975])"}, "ci", "of_the_data"),
    "no_replacement": (loop("resample = rng.choice(x, 40, replace=False)"), "boot", "replacement"),
    "size": (loop("resample = rng.choice(x, 30)"), "boot", "resample_size"),
    "reseeded": (loop("np.random.seed(1); resample = np.random.choice(x, 40)"), "boot", "reseeded"),
    "too_few": (loop(reps=50), "boot", "too few"),
    "sd_of_data": ({"se": "se = np.std(x, ddof=1)"}, "se", "sd_for_standard_error"),
    "divided": ({"se": "se = np.std(boot) / np.sqrt(len(boot))"}, "se", "divided_again"),
    "one_tail": (shuffle("np.mean(null >= observed)"), "p", "one_tail_counted"),
    "within_groups": (
        shuffle(shuffle="s = np.concatenate([rng.permutation(x), rng.permutation(y)])"),
        "p",
        "shuffled_apart",
    ),
    "observed": ({"observed": "observed = x.mean() - np.median(y) + 1"}, "observed", ""),
    "stub": ({"p": "p = 0.5"}, "p", "too high"),
    "guess": ({"p": "np.random.seed(1)\np = 0.04"}, "p", "Show your simulation"),
    "guess_in_steps": ({"se": "s = 0.85\nse = float(s)"}, "se", "Show your simulation"),
    "verdict": ({"verdict": "verdict = 'real'"}, "verdict", ""),
    "reversed": ({"reject": "reject = p > 0.01"}, "reject", ""),
    "data_plotted": ({"picture": "picture, ax = plt.subplots()\nax.hist(x)"}, "picture", ""),
    "blank": ({"boot": "boot = ..."}, "boot", "not been answered"),
}
DOUBTFUL = {"typed_level": {"ci": "ci = (9.5, 12.15)"}}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = resampling_course(tmp_path_factory.mktemp("resampling"))
    statgrade("build", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def results(course, tmp_path_factory):
    cells = RIGHT | DOUBTFUL | {name: case[0] for name, case in WRONG.items()}
    notebooks = {name: solved(course, "resampling").answer(**c) for name, c in cells.items()}
    return grade(course, tmp_path_factory.mktemp("class"), notebooks, activity="resampling")


@pytest.mark.parametrize("student", RIGHT)
def test_a_right_answer_is_correct_however_it_was_drawn(results, student):
    assert {answer["verdict"] for answer in results[student]["answers"]} == {"correct"}


@pytest.mark.parametrize("student", WRONG)
def test_a_mistake_costs_once_and_is_named(results, student):
    _, name, said = WRONG[student]
    answer = results[student]["by_name"][name]
    assert list(lost(results[student])) == [name]
    assert said == answer.get("mistake") or said in answer["message"]


def test_a_typed_value_that_fewer_repetitions_could_give_is_held(results):
    verdicts = {a["name"]: a["verdict"] for a in results["typed_level"]["answers"]}
    assert verdicts.pop("ci") == "held"
    assert set(verdicts.values()) == {"correct"}


def test_a_guess_earns_nothing_and_is_told_no_slip(results):
    answer = results["guess"]["by_name"]["p"]
    assert (answer["score"], answer["verdict"]) == (0, "wrong")


def test_the_line_of_a_slip_is_quoted(results):
    assert "`resample = rng.choice(x, 30)`" in results["size"]["by_name"]["boot"]["message"]


def test_the_handout_holds_no_draw(course):
    checks = json.loads((course / "assignments/resampling/A1/checks.json").read_bytes())["checks"]
    by_name = {check["name"]: check for check in checks}
    assert not any("ways" in check for check in checks)
    assert by_name["boot"]["width"] == 1
    assert by_name["ci"]["shape"] == ["array", "f", [2], [0, 0]]


def test_the_audit_passes_and_catches_the_known_mistake(course):
    report = statgrade("audit", "-v", cwd=course).stdout
    assert "of_the_data in A1: caught 1/1, own hint 1/1" in report
    assert "Warning" not in report


def test_workers_that_share_their_draws_give_the_marks_that_one_gives(course, tmp_path):
    names = ("seeded_fewer", "pandas_more", "scipy", "afresh")
    notebooks = {name: solved(course, "resampling").answer(**RIGHT[name]) for name in names}
    notebooks["one_tail"] = solved(course, "resampling").answer(
        **shuffle("np.mean(null >= observed)")
    )
    alone, together = (
        grade(course, tmp_path / jobs, notebooks, "--jobs", jobs, activity="resampling")
        for jobs in "13"
    )
    assert lost(together["one_tail"]) == {"p": "mistake"}
    assert all(alone[name]["answers"] == together[name]["answers"] for name in notebooks)


def test_a_slow_draw_is_made_once_and_a_large_one_is_not_stored(tmp_path):
    common, made = CommonDraws(tmp_path), []

    def draw(size):
        made.append(size)
        end = time.process_time() + 0.02
        while time.process_time() < end:
            pass
        return bytes(size)

    for size in (10, 10, 2**21, 2**21):
        assert common.get(str(size), partial(draw, size)) == bytes(size)
    assert made == [10, 2**21, 2**21]
