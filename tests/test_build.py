"""`statgrade build` on source notebooks as authors really save them."""

import json
import shutil

import pytest
from support import Notebook, refusal, statgrade

from statgrade.build.stripping import MarkerError, strip_code, strip_prose


@pytest.fixture
def course(tiny, tmp_path):
    return shutil.copytree(tiny, tmp_path / "course")


def built_files(course):
    paths = [*course.glob("assignments/**/*.*"), *course.glob("dist/**/*.*")]
    return {path.relative_to(course): path.read_bytes() for path in paths}


@pytest.mark.parametrize(
    "source",
    [
        "x = 42  # solution",
        "x = 42  # Solution.",
        "x = 42  # SOLUTON",
        "x = 42  # SOLUTIONS",
        "x = 42  #  SOLUTION",
        "x = 42  # soln",
        "x = 42  # SOLUTION: the answer",
        "#BEGIN SOLUTION\nx = 42\n#END SOLUTION",
        "### BEGIN SOLUTION\nx = 42\n### END SOLUTION",
        "# BEGIN_SOLUTION\nx = 42\n# END_SOLUTION",
        "# start solution\nx = 42\n# end solution",
        "# BEGIN SOLUTION\nx = 42",
        "x = 42\n# END SOLUTION",
        "x = 42  # BEGIN SOLUTION\n# END SOLUTION",
        "x = max(42,\n        1)  # SOLUTION",
        "x = max(42,  # SOLUTION\n        1)",
        "x = 42 + \\\n    1  # SOLUTION",
        "for k in range(3):  # SOLUTION\n    x = 42",
        "t['x'] = t['k'] == 42  # SOLUTION",
        "x == 42  # SOLUTION",
        "# SOLUTION\nx = 42",
        "# BEGIN HIDDEN TESTS\nassert x == 42\n# END HIDDEN TESTS",
    ],
)
def test_a_marker_that_would_leak_is_refused(source):
    with pytest.raises(MarkerError):
        strip_code(source)


@pytest.mark.parametrize(
    ("source", "blank", "solved"),
    [
        ("a, b = f(42)  # SOLUTION", "a, b = ...", "a, b = f(42)"),
        ("def f():\n    return 42  # SOLUTION", "def f():\n    ...", "def f():\n    return 42"),
        ("x = 1\ny = 42  # SOLUTION NO PROMPT", "x = 1", "x = 1\ny = 42"),
        ("%%time\n# BEGIN SOLUTION\nx = 42\n# END SOLUTION", "%%time\n...", "%%time\nx = 42"),
        ("x = 1\nprint(42)  # IGNORE", "x = 1", "x = 1"),
        (
            'x = 42  # SOLUTION NO PROMPT\n""" # BEGIN PROMPT\nx = f(...)\n"""; # END PROMPT',
            "x = f(...)",
            "x = 42",
        ),
        ("x = 1  # one solution of the equation",) * 3,
        ("x = 1  # grid resolution",) * 3,
    ],
)
def test_otters_markers_are_stripped(source, blank, solved):
    assert strip_code(source) == (blank, solved)


@pytest.mark.parametrize(
    "source",
    [
        "<!-- BEGIN SOLUTION -->\n42",
        "<!-- begin solution -->\n42\n<!-- end solution -->",
        "# BEGIN SOLUTION\n42\n# END SOLUTION",
        "**Solution:** 42",
        "# BEGIN QUESTION\nname: q1",
    ],
)
def test_a_model_answer_that_would_leak_is_refused(source):
    with pytest.raises(MarkerError):
        strip_prose(source)


def test_outputs_and_metadata_change_nothing_that_is_built(course, tiny):
    path = course / "solutions/tiny.ipynb"
    document = json.loads(path.read_bytes())
    document["metadata"] |= {"widgets": {"state": "leak"}, "colab": {"name": "leak"}}
    for cell in document["cells"]:
        cell["metadata"] = {"outputId": "leak"}
        cell["source"] = cell["source"].replace("\n", "\r\n")
        if cell["cell_type"] == "code":
            cell["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "leak"}]
    path.write_text(json.dumps(document), "utf-8-sig")
    shutil.rmtree(course / "assignments")
    shutil.rmtree(course / "dist")
    statgrade("build", cwd=course)
    assert built_files(course) == built_files(tiny)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("(sample)  # SOLUTION", "(sample)  # solution", "tiny.ipynb: cell 6: line 1"),
        ("mean = np.mean(sample)  # SOLUTION", "mean = np.mean(sample)", "already answers mean"),
        ("centre + 2.005", "22.005", "section B1: the solved notebook loses points at share_high"),
        ('larger = "b"', 'bigger = "b"', "tiny.ipynb never defines larger"),
        ('check("larger")', 'check("lager")', "cell 19: `lager` is neither set nor drawn"),
    ],
)
def test_a_build_that_fails_names_the_cause_and_keeps_the_handouts(course, old, new, words):
    path, before = course / "solutions/tiny.ipynb", built_files(course)
    Notebook.read(path).replace("Measurements", "Readings").replace(old, new).write(path)
    assert words in refusal("build", cwd=course)
    assert built_files(course) == before


def test_a_solution_that_would_be_held_is_refused_until_its_file_is_supplied(course):
    path = course / "solutions/tiny.ipynb"
    reading = "import pandas as pd\nzero = pd.read_csv('/Users/teacher/zero.txt').x[0]\n"
    mean = "mean = np.mean(sample)"
    Notebook.read(path).replace(mean, f"{reading}{mean} + zero").write(path)
    assert "would be held for every student" in refusal("build", cwd=course)
    (course / "files/tiny").mkdir(parents=True)
    (course / "files/tiny/zero.txt").write_text("x\n0\n")
    statgrade("build", cwd=course)
