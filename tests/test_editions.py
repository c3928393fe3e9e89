"""An activity changes after it was handed out, and every handout still comes back."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from bundles import container, scores, upload
from support import ROOT, Notebook, files, grade, lost, solved, statgrade

WRONG_SPREAD = {"spread": "def spread(x):\n    return np.std(x, ddof=1)"}
GRADER, SOURCE = "graders/tiny.py", "solutions/tiny.ipynb"


@pytest.fixture
def course(tiny, tmp_path):
    return shutil.copytree(tiny, tmp_path / "course")


def change(course, file, old, new):
    text, count = re.subn(old, new, (course / file).read_text())
    assert count, old
    (course / file).write_text(text)


def rename(course, old, new):
    for file in (GRADER, SOURCE):
        change(course, file, rf"(\b|(?<=\\n)){old}\b", new)


def declare(course, lines):
    with (course / GRADER).open("a") as file:
        file.write(f"\n{lines}\n")


def build(course, *options):
    return statgrade("build", *options, cwd=course).stdout


def typed(notebook, **values):
    return notebook.answer(**{name: f"{name} = {value}" for name, value in values.items()})


def mean_of(folder):
    from statgrade.student.given import read_given

    return read_given(folder)["sample"].mean()


def test_corrected_data_leaves_both_editions_gradable_under_a_mended_grader(course, tmp_path):
    folder = course / "assignments/tiny/A1"
    before, first = files(folder), mean_of(folder)
    old, unnamed = (typed(solved(course), mean=first) for _ in range(2))
    change(course, GRADER, r"400\).round\(2\)", "400).round(2) + 1")
    assert "kept in editions/tiny/" in build(course)
    assert [files(kept) for kept in course.glob("editions/tiny/A1/*")] == [before]
    change(course, GRADER, r"points=2, inputs=small_samples", "points=5, inputs=small_samples")
    batch = {
        "old": old,
        "new": typed(solved(course), mean=mean_of(folder)),
        "mixed": typed(solved(course), mean=first),
        "unnamed": unnamed.delete("start("),
    }
    results = grade(course, tmp_path, batch)
    assert [(results[s]["score"], results[s]["flags"]) for s in ("old", "new")] == [(15, [])] * 2
    assert "mean" in lost(results["mixed"])
    assert "set-up cell" in results["unnamed"]["cause"]
    root = container(course / "dist/staff/tiny-gradescope.zip", tmp_path / "box", Path(sys.prefix))
    assert upload(root, {"hw.ipynb": old.bytes()})["score"] == 12


def test_rewording_and_mending_make_no_edition(course):
    change(course, SOURCE, "Measurements", "Readings")
    change(course, GRADER, "You divided", "You have divided")
    change(course, GRADER, r"points=2, inputs=small_samples", "points=5, inputs=small_samples")
    build(course)
    assert not (course / "editions").exists()


def test_renamed_questions_need_attention_until_the_grader_names_them(course, tmp_path):
    batch = {"old": solved(course), "slip": solved(course).answer(**WRONG_SPREAD)}
    names = {"sd": "sigma", "spread": "width", "why": "reason", "sample": "readings"}
    for old, new in names.items():
        rename(course, old, new)
    unbuilt = grade(course, tmp_path, batch)["old"]
    assert 'activity.renamed(spread="new_name")' in unbuilt["cause"]
    assert "will need attention" in build(course)
    batch["new"] = solved(course)
    results = grade(course, tmp_path, batch)
    assert (results["old"]["score"], lost(results["new"])) == (None, {})

    declare(course, f"activity.renamed(**{names})")
    results = grade(course, tmp_path, batch)
    assert (lost(results["old"]), lost(results["new"]), results["old"]["flags"]) == ({}, {}, [])
    assert results["old"]["by_name"]["why"]["text"].startswith("Errors in")
    assert lost(results["slip"]) == {"spread": "mistake"}
    build(course)
    root = container(course / "dist/staff/tiny-gradescope.zip", tmp_path / "box", Path(sys.prefix))
    assert scores(upload(root, {"hw.ipynb": batch["old"].bytes()}))["sd"] == 1


def test_added_and_dropped_questions_count_for_those_who_were_asked(course, tmp_path):
    batch = {"old": solved(course), "slip": solved(course).answer(**WRONG_SPREAD)}
    step = "def variance(sd: float) -> float:\n    return sd**2\n\n\n@activity.value(points=1)\n"
    change(course, GRADER, r"def se\(sd:", f"{step}def se(variance:")
    change(course, GRADER, r"float\(sd / np.sqrt\(len", "float(variance**0.5 / np.sqrt(len")
    declare(course, 'activity.retired("share_heads")')
    source = Notebook.read(course / SOURCE).delete("def share_heads").replace(', "share_heads"', "")
    source.append("variance = sd**2  # SOLUTION").append('check("variance")').write(course / SOURCE)
    assert "will need attention" not in build(course)
    change(course, GRADER, r"points=1\)\ndef variance", "points=3)\ndef variance")
    results = grade(course, tmp_path, batch | {"new": solved(course)})
    assert [(results[s]["score"], results[s]["max"]) for s in ("old", "new")] == [
        (12, 12),
        (14, 14),
    ]
    assert results["old"]["flags"] == ["Its handout had other questions: 14 points, not 16."]
    assert lost(results["slip"]) == {"spread": "mistake"}  # carried through the added step


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ([(r"share_heads\(p(: float)?, n(: int)?", "share_heads(n, p"),
          (r"\((round\(rng.uniform\(0.1, 0.35\), 3\)), 40\)", r"(40, \1)")], "takes (n, p, rng)"),
        ([(r'"c": ""', '"c": "", "d": ""')], "now has other options"),
        ([(r"activity.choice\(.*", "activity.value(points=1)")], "is now a value one"),
        ([(r"float\(np.mean\(sample > centre \+ 2.005\)\)", "np.array([0.2, 0.3])"),
          (r"np.mean\(sample > centre \+ 2.005\)", "[0.2, 0.3]")], "now gives several values"),
    ],
)  # fmt: skip
def test_a_question_that_changed_its_form_needs_attention(course, tmp_path, changes, words):
    old = solved(course)
    for path in (course / GRADER, course / SOURCE):
        for pattern, new in changes:
            path.write_text(re.sub(pattern, new, path.read_text()))
    assert words in build(course)
    result = grade(course, tmp_path, {"old": old})["old"]
    assert (result["status"], words in result["cause"]) == ("needs_attention", True)


def test_an_earlier_signature_is_graded_by_its_retired_reference(course, tmp_path):
    old = solved(course)
    kept = (course / GRADER).read_text().split("\n\n\n")
    (reference,) = (part for part in kept if "def standardise" in part)
    change(course, GRADER, r"small_samples\)\ndef standardise\(x: Array", (
        "lambda rng: (rng.normal(size=5), 2.0))\ndef standardise(x: Array, unused: float"
    ))  # fmt: skip
    change(course, SOURCE, r"standardise\(x\)", "standardise(x, unused)")
    declare(course, reference.replace("def standardise", "def old_standardise"))
    declare(course, 'activity.retired("old_standardise")')
    declare(course, 'activity.renamed(standardise="old_standardise")')
    build(course)
    results = grade(course, tmp_path, {"old": old, "new": solved(course)})
    assert [results[student]["score"] for student in ("old", "new")] == [12, 12]


def test_personal_notebooks_survive_a_second_build_for_the_term(course, tmp_path):
    (course / "roster.csv").write_text("SID,Section\n01,A1\n")

    def hand_out():
        build(course, "--roster", "roster.csv", "--term", "one")
        handout, work = Notebook.read(course / "dist/personal/tiny/01.ipynb"), solved(course)
        setup = handout.cells[handout.find('start("tiny"')]["source"]
        work.cells[work.find('start("tiny"')]["source"] = setup
        return typed(work, mean=mean_of(course / "variants/tiny" / re.search(r"A1-\w+", setup)[0]))

    old = hand_out()
    change(course, GRADER, r"400\).round\(2\)", "400).round(2) + 1")
    results = grade(course, tmp_path, {"old": old, "new": hand_out()})
    assert [results[student]["score"] for student in ("old", "new")] == [12, 12]


def test_a_handout_of_version_0_1_is_kept_and_recognised(tmp_path):
    course = shutil.copytree(ROOT / "tests/released/course", tmp_path / "course")
    before = files(course / "assignments/tiny/A1")
    old = Notebook.read(next(course.rglob("onesimulated_*.ipynb")))
    score = grade(course, tmp_path, {"old": old})["old"]["score"]
    rename(course, "se", "error")
    declare(course, 'activity.renamed(se="error")')
    build(course)
    assert [files(kept) for kept in course.glob("editions/tiny/A1/*")] == [before]
    assert grade(course, tmp_path, {"old": old})["old"]["score"] == score
    shutil.rmtree(course / "editions")
    cause = grade(course, tmp_path / "again", {"old": old})["old"]["cause"]
    assert "has `se` where the handout on record has `error`" in cause
