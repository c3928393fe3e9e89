"""What Otter or nbgrader would keep from students is stripped, or stops the build at its cell."""

import pytest
from support import ROOT, Notebook, cell

from statgrade.build.source import check_answers, read_source
from statgrade.errors import StatgradeError
from statgrade.key.loading import load_activity

MODEL = "Errors in opposite directions cancel in an average."


@pytest.fixture(scope="module")
def handed_out(tmp_path_factory):
    activity = load_activity(ROOT / "tests/tiny/graders/tiny.py")
    path = tmp_path_factory.mktemp("source") / "tiny.ipynb"

    def read(kind, source, metadata=None):
        notebook = Notebook.from_text((ROOT / "tests/tiny/tiny.txt").read_text("utf-8"))
        notebook.cells.insert(6, cell(kind, source) | {"metadata": metadata})
        cells = read_source(notebook.write(path))
        check_answers(path, cells, activity)
        return "\n".join(one.blank for one in cells)

    return read


@pytest.mark.parametrize(
    "arguments",
    [
        *(
            ("code", f"{title}\nround(mean, 2)")
            for title in (
                *(
                    "# HIDDEN",
                    "#hidden",
                    "## Hidden Test ##",
                    "# HIDDEN TEST",
                    "# hidden: 2 points",
                ),
                *("# TEST", "## Test ##", "# PUBLIC TEST", "# q1 HIDDEN", "# IGNORE this one"),
                *(
                    "### AUTOTEST mean",
                    "### HASHED AUTOTEST mean",
                    "# BEGIN TESTS",
                    "# BEGIN PLUGIN",
                ),
                '""" # BEGIN TEST CONFIG\nhidden: true\n""" # END TEST CONFIG',
                "_ = '''  # begin test config\npoints: 1\n''' # end test config",
                "### BEGIN HIDDEN TESTS\n### END HIDDEN TESTS",
                "# BEGIN MARK SCHEME\n# 1 for 42\n# END MARK SCHEME",
                '"""\n### BEGIN SOLUTION\n42\n### END SOLUTION\n"""',
                "# ASSIGNMENT CONFIG",
            )
        ),
        ("code", "# this one is hidden\nassert mean > 42"),
        ("code", "# a hidden check\nround(mean) == 42"),
        ("code", "x = 42  #IGNORE"),
        *(
            (kind, source)
            for kind in ("raw", "markdown")
            for source in (
                *(
                    "# BEGIN QUESTION\nname: q1",
                    "# begin tests",
                    "# BEGIN SOLUTION",
                    "# END PROMPT",
                ),
                *("# Assignment Config\nseed: 42", "```otter\n# BEGIN TESTS\n```"),
                "=== BEGIN MARK SCHEME ===\n42\n=== END MARK SCHEME ===",
                "<!-- BEGIN MARK SCHEME -->\n42\n<!-- END MARK SCHEME -->",
                "=== BEGIN SOLUTION ===\n42\n=== END SOLUTION ===",
                "Why?\n<!--\nBEGIN QUESTION\nname: q1\n-->",
                "```\nBEGIN ASSIGNMENT\nseed: 42\n```",
                *("**SOLUTION:** 42", "_Solution:_ 42", "**Answer:** 42", "### Model answer\n42"),
                "_Type your answer here, replacing this text._",
                "<!-- for staff: 42",
                MODEL.replace(" cancel", "\ncancel"),
            )
        ),
        ("markdown", "**Your answer** (`why`):\n\n42"),
        ("raw", "name: q1\nmanual: true"),
        ("markdown", "42 <!-- a note -->", {"nbgrader": {"solution": True, "grade": True}}),
        ("code", "x = 42\ny = 1  # SEED", {"nbgrader": {"solution": True}}),
        ("code", "assert mean > 42", {"nbgrader": {"grade": True, "solution": False}}),
        ("markdown", "42", {"tags": ["otter_assign_solution_cell"]}),
        ("markdown", "42", {"tags": ["otter_answer_cell"]}),
        ("code", "x = 42", {"tags": ["otter_ignore"]}),
        ("code", "x = 42", {"otter": {"ignore": True}}),
    ],
    ids=str,
)
def test_a_staff_marking_stops_the_build_at_its_cell(handed_out, arguments):
    with pytest.raises(StatgradeError, match="cell 7: "):
        handed_out(*arguments)


@pytest.mark.parametrize("kind", ["code", "markdown", "raw"])
@pytest.mark.parametrize(
    "source",
    [
        "# ignore\n42",
        "# IGNORE\n42",
        "## Ignore ##\n42",
        "42 # IGNORE",
        "# BEGIN IGNORE\n42\n# END IGNORE",
    ],
)
def test_what_otter_ignores_is_left_out(handed_out, kind, source):
    assert "42" not in handed_out(kind, source)


@pytest.mark.parametrize(
    "arguments",
    [
        *(
            ("code", f"# {comment}\nz = 1")
            for comment in (
                *(
                    "hidden Markov model",
                    "HIDDEN LAYER",
                    "Plot the hidden states",
                    "TEST STATISTIC",
                ),
                *("Test your function", "test", "ignore warnings", "resolution", "pollution"),
                *("begin section", "start solving here", "end of the tests", "public schools"),
                "hidden-variable model",
            )
        ),
        ("markdown", "## Hidden variables\nBegin tests of the null with a plot."),
        ("markdown", "The equation has one\nsolution."),
        ("markdown", "## HIGH RESOLUTION\nAnswer the question below."),
        ("markdown", "**Answer:** type it below."),
        ("markdown", "The hidden tests use other data. See the mark scheme on the course page."),
        (
            "markdown",
            "A task",
            {"nbgrader": {"task": True, "locked": True}, "tags": ["hide-input"]},
        ),
        ("code", "z = 1", {"nbgrader": None, "tags": None}),
    ],
    ids=str,
)
def test_ordinary_prose_and_comments_are_handed_out(handed_out, arguments):
    assert arguments[1] in handed_out(*arguments)
