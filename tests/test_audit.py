"""`statgrade audit` passes the bundled graders, and finds what is wrong with spoiled ones."""

import re
import shutil

import pytest
from support import ACTIVITIES, ROOT, Notebook, refusal, statgrade, tiny_course

FLAWS = """

@spread.alternative
def not_quite(x):
    return float(np.abs(x - x.mean()).mean())


@means.mistake("A hair too many.")
def barely_different(lam, n, reps, rng):
    return rng.poisson(lam * 1.001, (reps, n)).mean(axis=1)


@means.mistake("Another hint for the same slip.")
def sums_again(lam, n, reps, rng):
    return rng.poisson(lam * n, reps)


@mean.mistake("You left out the last value.")
def all_but_one(sample):
    return sample[:-1].mean()


@se.mistake("This is no mistake.")
def harmless(sd):
    return sd / 20
"""


@pytest.mark.parametrize(
    "activity",
    [pytest.param(a, marks=[] if a == "bayes_tests" else [pytest.mark.slow]) for a in ACTIVITIES],
)
def test_each_bundled_grader_passes(activity):
    said = statgrade("audit", activity, "--trials", 20, cwd=ROOT).stdout
    caught, total = map(int, re.search(r"Mutants: (\d+) of (\d+)", said).groups())
    assert caught >= 0.95 * total
    assert "unnoticed" not in said
    assert "fewer than two alternatives" not in said


def test_an_unfair_or_weak_grader_fails_with_advice(tmp_path):
    course = tiny_course(tmp_path)
    grader = course / "graders/tiny.py"
    text = grader.read_text().replace("centre + 2.005", "sample[0]").replace("n, 120", "n, 3000")
    # With data centred on zero, nothing shows whether the mean is subtracted or added.
    centred = "inputs=lambda rng: (np.array([-1, 0, 1]) * rng.uniform(1, 5),))\ndef standardise"
    grader.write_text(text.replace("inputs=small_samples)\ndef standardise", centred) + FLAWS)
    source = course / "solutions/tiny.ipynb"
    Notebook.read(source).replace("centre + 2.005", "sample[0]").write(source)
    said = statgrade("audit", "tiny", "--trials", 5, cwd=course, status=1).stdout
    for pattern in (
        r"FAILURE: graders/tiny.py:\d+: the correct solution not_quite fails",
        r"FAILURE: .* barely_different is caught in only 0 of 5 trials. Choose inputs",
        r"FAILURE: .* sums_again gets its own hint in only 0 of 1 gradings, and is taken for sums",
        r"FAILURE: .* in A1, the mistake harmless gets full marks",
        r"Warning: mean: in A1, all_but_one rounds to the right value",
        r"Warning: share_high: in A1, the threshold in `sample > sample\[0\]` sits on a data value",
        r"Warning: means: a plain loop would take about \d+ s",
        r"Warning: standardise: this change goes unnoticed: x - float\(x.mean\(\)\) -> x \+",
    ):
        assert re.search(pattern, said), said


def test_rows_that_are_not_independent_are_noticed(tmp_path):
    course = tiny_course(tmp_path)
    walk = "np.cumsum(rng.normal(0, lam, reps))"
    for path in (course / "graders/tiny.py", course / "solutions/tiny.ipynb"):
        path.write_text(path.read_text().replace("rng.poisson(lam, (reps, n)).mean(axis=1)", walk))
    assert "independent=False" in statgrade("audit", "--trials", 600, cwd=course, status=1).stdout


def python_blocks(page, heading):
    section = (ROOT / page).read_text("utf-8").split(f"## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"```python\n(.*?)```", section, re.DOTALL)


def test_a_new_activity_builds_and_passes_and_the_docs_refine_it(tiny, tmp_path):
    course = shutil.copytree(tiny, tmp_path / "course")
    statgrade("new", "bus_waits", cwd=course)
    assert not (course / "graders/bus_waits.py").exists()
    assert "already exists" in refusal("new", "bus_waits", cwd=course)
    assert "cannot name" in refusal("new", "../Bus", cwd=course)
    assert "Warning" not in statgrade("audit", "bus_waits", "--trials", 200, cwd=course).stdout

    module, setup = python_blocks("docs/graders.md", "Give each section its own data")
    addition, answer, check = python_blocks("docs/graders.md", "Write a reference")
    (hint,) = python_blocks("docs/graders.md", "Add to a derived answer")
    (course / "graders/bus_waits.py").write_text("\n\n".join([module, addition, hint]))
    source = course / "solutions/bus_waits.ipynb"
    notebook = Notebook.read(source).insert(-1, answer).insert(-1, check)
    notebook.replace("waits = np.random.default_rng(1).exponential(4, 200).round(1)\n", setup)
    notebook.write(source)
    assert (
        "4 answers, 7 points, built for A1, B1"
        in statgrade("build", "bus_waits", cwd=course).stdout
    )
    said = statgrade("audit", "bus_waits", "--trials", 200, cwd=course).stdout
    assert "Known mistakes: 3" in said
    assert "Warning" not in said
