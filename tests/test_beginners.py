"""Unfinished and mistaken work in a real kernel: the student is told what to do next."""

import os
import random
import re
import shutil

import pytest
from kernels import execute, problems, shown
from support import ACTIVITIES, Notebook, grade, lost, solved

QUICK_STOP = "import statgrade.student.checker as c\nc.SECONDS = 2"


@pytest.fixture
def folder(tiny, tmp_path):
    """A handout's files, without its notebook."""
    unsaved = shutil.ignore_patterns("*.ipynb")
    return shutil.copytree(tiny / "assignments/tiny/A1", tmp_path / "work", ignore=unsaved)


def handout(course, activity="tiny"):
    return Notebook.read(course / f"assignments/{activity}/A1/{activity}.ipynb")


def said(cell):
    return "".join(o.get("text") or o.get("data", {}).get("text/plain", "") for o in cell.outputs)


def states(summary):
    """Each answer's heading in the summary."""
    lines = re.findall(r"^\[(?!Before)(.*?)\] (.*?)\. ", summary, re.MULTILINE)
    named = ((state, re.sub(r"Question \d+", "", names)) for state, names in lines)
    return {name: state for state, names in named for name in re.findall(r"\w+", names)}


def replies(tiny, folder, steps):
    """Runs the set-up and then these cells, and returns what each showed."""
    notebook = Notebook(handout(tiny).cells[:2])
    for step in steps:
        notebook.append(step)
    return [said(cell) for cell in execute(notebook, folder, folder.parent)[2:]]


@pytest.mark.parametrize(
    "activity",
    [pytest.param(a, marks=[pytest.mark.slow] * (a != "gaussian_poisson")) for a in ACTIVITIES],
)
def test_run_all_on_an_untouched_handout_reaches_the_summary(built, activity, tmp_path):
    folder = shutil.copytree(built / f"assignments/{activity}/A1", tmp_path / "work")
    cells = execute(handout(built, activity), folder, tmp_path, stop=True)
    assert problems(cells) == []
    assert set(states(said(cells[-1])).values()) == {"Unanswered"}
    assert said(cells[-1]).startswith("[Unanswered] Question 1 (")
    assert not any(
        "Ellipsis" in said(c) for c in cells if c.cell_type == "code" and "..." not in c.source
    )


def test_one_skipped_question_leaves_the_others_as_they_are(built, tmp_path):
    activity = "gaussian_poisson"
    folder = shutil.copytree(built / f"assignments/{activity}/A1", tmp_path / "work")
    notebook = solved(built, activity).answer(
        mu_hat="mu_hat, sigma_hat = ...",
        density_plot="density_plot, ax = plt.subplots()\n...\nplt.show()",
        expected_counts="expected_counts = [1, 2]",
    )
    notebook.write(folder / f"{activity}.ipynb")
    cells = execute(notebook, folder, tmp_path, stop=True)
    provided = cells[notebook.find("trial_mus")]
    assert [output.output_type for output in provided.outputs] == ["stream"]
    assert said(provided).startswith("This cell needs Question 2 (mu_hat). Finish that")
    assert "could not use your answer to Question 11" in said(cells[notebook.find("seen_bars")])
    unfinished = {n: s for n, s in states(said(cells[-1])).items() if s[0] in "UN" or s[:2] == "Wa"}
    assert unfinished == {
        **dict.fromkeys(("mu_hat", "sigma_hat", "density_plot"), "Unanswered"),
        **dict.fromkeys(("p_hot_model", "tail_verdict"), "Waits for another answer"),
        "expected_counts": "Not right yet",
    }


def test_each_kind_of_unfinished_work_gets_its_own_next_step(tiny, folder):
    steps = {
        "": "[Not run yet] spread: Nothing has set `spread` since the kernel started. Run the cell",
        "def spred(x):\n    return np.std(x)": "You have set `spred`. If that is your answer",
        "def spread(x):\n    gaps = x - ...\n    return gaps": "in the line `gaps = x - ...`",
        "def spread(x):\n    gaps = x - 1\n    ...": "Replace the `...` in its body",
        "def spread(x):\n    return np.std(x)": "[Passed] spread",
        "def spread(x)\n    return 1": "Its cell failed at the line `def spread(x)`: SyntaxError",
        "y = 1 / 0\ndef spread(x):\n    return np.std(x)": "at the line `y = 1 / 0`: ZeroDivision",
        "def spread(x):\n    return np.sqrt(np.sum((x - np.mean(x)) * 2) / len(x))": (
            "Look at the line `return np.sqrt("
        ),
        "def spread(x):\n    return float(f'{np.std(x):.3g}')": "[Passed] spread",
        "def standardise(x):\n    return (x - np.mean(x)) / spread(x)": "That costs nothing",
        "def spread(x):\n    return round(np.std(x), 3)": "[Passed] spread",
        "def standardise(x):\n    return (x - x.mean()) / spread(x)": "[Passed] standardise",
        "picture, ax = plt.subplots()\nax.hsit(sample)": "failed at the line `ax.hsit(sample)`",
        "mean = ...": "[Unanswered] mean: Replace the `...` with your answer.",
        "mean = (1.0, ...)": "The second number of `mean` is still blank.",
        "se = sd / 20": "[Waits for another answer] se: It builds on `sd`",
        "sd = 3.0": "Its cell ran before `sd` was finished.",
        "share_high = np.meen(sample)": "at the line `share_high = np.meen(sample)`: Attr",
    }
    cells = []
    for code in steps:
        name = re.search(r"(?m)^(?:def )?(sta\w+|picture|mean|share_high|(?<!.)se|sd)\b", code)
        name = {"sd": "se"}.get(name[1], name[1]) if name else "spread"
        cells += [code, f"check('{name}')"]
    checks = replies(tiny, folder, cells)[1::2]
    assert [
        (want, got) for want, got in zip(steps.values(), checks, strict=True) if want not in got
    ] == []


def test_a_check_sees_through_names_that_are_taken_and_cells_that_are_stale(tiny, folder):
    in_cell = "get_ipython().run_cell({!r}, cell_id={!r});".format
    steps = [
        ("def spread(x):\n    np.std(x)", ""),
        ("mean, sd = spread(sample)", ""),
        ("def spread(x):\n    return np.std(x)", ""),
        ("check('sd')", "Its cell ran before you changed `spread`. Run the cells"),
        ("check = 3", ""),
        ("check('spread')", "[Passed] spread"),
        ("print(check)", "3"),
        ("share_high == 0.2", "To set share_high, write one ="),
        ("larger = b", ""),
        ("check('larger')", "text without quotes"),
        (in_cell("se = 0.15", "mine"), ""),
        (in_cell("se = ...", "the handout's"), ""),
        ("check('se')", "[Form checked only] se"),
        (in_cell("se = ...", "mine"), ""),
        ("check('se')", "[Unanswered] se"),
        ("picture, ax = plt.subplots()\nax.hist(sample, bins=...)", "Replace the ..."),
        ("check('picture')", "in the line `ax.hist(sample, bins=...)`"),
        ("sample = sample[:9]\nmean = sample.mean()", ""),
        ("check.all()", "mean: It uses sample as your line sample = sample[:9] has changed it"),
        ("np = 5", ""),
        ("check('spread')", "has given that name another value"),
    ]
    told = replies(tiny, folder, [code for code, _ in steps])
    assert [(s, got) for s, got in zip(steps, told, strict=True) if s[1] not in got] == []


def test_a_check_stops_a_function_that_hangs(tiny, folder):
    endless = "def spread(x):\n  while True:\n    try: x = x + 1\n    except Exception: pass"
    steps = [
        QUICK_STOP,
        endless,
        "check('spread')",
        "sd = spread(sample) if 0 else 1",
        "check.all()",
    ]
    told = replies(tiny, folder, steps)
    assert "stopped after 2 seconds, at the line" in told[2]
    assert states(told[4])["spread"] == "Not right yet"


def test_the_summary_warns_of_what_will_differ_in_grading(tiny, folder, tmp_path):
    (folder / "mine.txt").write_text("0.3")
    os.utime(folder / "mine.txt", (0, 0))
    notebook = solved(tiny).replace("Errors in opposite directions cancel in an average.", "")
    notebook.answer(
        mean="import hypothesis, PIL, math\nmean = math.sqrt(400 * bool(PIL and hypothesis))",
        sd="address = 'https://example.org/a.csv'\nsd = spread(sample) + 0 * len(address)",
        se="np.savetxt('kept.txt', [20])\nse = 3 / np.loadtxt('kept.txt') + gone",
        share_high="share_high = float(open('mine.txt').read())",
    )
    saved = notebook.write(folder / "renamed.ipynb")
    os.utime(saved, (2**32, 2**32))
    summary = said(execute(notebook.before("se", "gone = 0"), folder, tmp_path)[-1])
    warnings = re.findall(r"\[Before you hand in\] (.*)", summary)
    assert [re.split(", |: its", warning.replace(", picture", ""))[0] for warning in warnings] == [
        "mean: It imports hypothesis",
        "sd: It reads https://example.org/a.csv",
        "se: This gone exists only in the running kernel",
        "share_high: It reads mine.txt",
    ]
    assert states(summary)["why"] == "Unanswered"

    os.utime(solved(tiny).write(saved), (0, 0))
    summary = said(execute(solved(tiny).answer(mean="mean = 20.1"), folder, tmp_path)[-1])
    assert summary.startswith("[Before you hand in] mean, picture: The saved file lacks your")
    assert states(summary)["why"] == "Written answer"


def test_the_summary_warns_of_a_plots_line_that_has_been_changed_since_it_ran(tiny, folder):
    saved = solved(tiny).replace('xlabel="measurement"', 'xlabel="x"').write(folder / "tiny.ipynb")
    os.utime(saved, (2**32, 2**32))
    summary = said(execute(solved(tiny), folder, folder.parent)[-1])
    assert "picture: This drawing exists only in the running kernel" in summary


def test_a_name_that_is_used_again_counts_as_it_stood_at_its_check(tiny, folder, tmp_path):
    notebook = solved(tiny).before("larger", "mean = 'a word'")
    notebook.before("spread", "import numpy as np\nsample = given.sample")
    notebook.write(folder / "tiny.ipynb")
    summary = said(execute(notebook, folder, tmp_path)[-1])
    assert (states(summary)["mean"], "Before you" in summary) == ("Form checked only", False)
    assert lost(grade(tiny, tmp_path, {"s": notebook})["s"]) == {}


WRONG = {
    "spread": ["def spread(x):\n    return np.var(x)", "def spread(x):\n    print(np.std(x))"],
    "mean": ["mean = np.median(sample)", "mean = sample", "meen = np.mean(sample)"],
    "sd": ["sd = -spread(sample)", "sd = spread(sampel)"],
    "se": ["se = sd / len(sample)", "se = (sd / 20"],
    "share_high": ["share_high = 100 * np.mean(sample > centre + 2.005)"],
    "standardise": ["def standardise(x):\n    return x / spread(x)"],
    "means": ["def means(lam, n, reps, rng):\n    return rng.poisson(lam, ...).mean(axis=1)"],
    "share_heads": ["def share_heads(p, n, rng):\n    return np.sum(rng.random(n) < p)"],
    "picture": ["picture, ax = plt.subplots()\nax.hist(sample, density=True)"],
    "larger": ["larger = 'a'", "larger = 'z'"],
}
# What each heading of the summary allows of the grade.
AGREES = {
    "Passed": {"correct"},
    "Form checked only": {"correct", "carried", "mistake", "wrong"},
    "Not right yet": {"mistake", "wrong", "error"},
    "Unanswered": {"missing", "error", "mistake"},
    "Waits for another answer": {"carried", "mistake", "wrong", "error", "missing"},
}


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2, 3))])
def test_the_summary_never_contradicts_the_grade(tiny, folder, tmp_path, seed):
    rng, blank, notebooks, is_right = random.Random(seed), handout(tiny), {}, {}
    for student in "abcd":
        ways = {name: rng.choices(["right", "wrong", "blank"], [3, 1, 1])[0] for name in WRONG}
        retyped = {
            name: rng.choice(WRONG[name])
            if way == "wrong"
            else blank.cells[blank.place_of(name)]["source"]
            for name, way in ways.items()
            if way != "right"
        }
        notebooks[student], is_right[student] = solved(tiny).answer(**retyped), ways
    for student, result in grade(tiny, tmp_path, notebooks).items():
        notebooks[student].write(folder / "tiny.ipynb")
        cells = execute(notebooks[student], folder, tmp_path)
        summary, ways = states(said(cells[-1])), is_right[student]
        assert "Before you hand in" not in said(cells[-1])
        for name, way in ways.items():
            answer, state = result["by_name"][name], summary[name]
            assert answer["verdict"] in AGREES[state], (name, state, answer, shown(cells))
            assert way != "blank" or state == "Unanswered"
            assert way != "right" or state not in ("Unanswered", "Not right yet")
            assert state != "Unanswered" or answer["score"] == 0
