"""What a student reads of a lost point, and when solutions join it. The work is simulated."""

import html
import json
import re
import shutil
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from desk import marking
from hypothesis import given
from hypothesis import strategies as st
from machines import browser_page
from support import Notebook, files, read_results, solved, statgrade, table, tiny_course
from test_stale import ESSAY, MOODLE, WORKSHEET, export, grade

from statgrade.build.variants import Compiler
from statgrade.compare.show import show
from statgrade.course import Course, GradescopeSettings, Policy
from statgrade.gradescope.results import results_of
from statgrade.results.folder import ResultsFolder
from statgrade.results.lateness import Deadlines
from statgrade.results.model import Result

ASKED = "### Question 7 ({{ points spread }})\n\nWrite $\\sqrt{v}$ as a *function*."
SLIP = "def spread(x):\n    squares = (x - x.mean()) ** 2\n    return np.mean(squares)"
PAST, FUTURE = "2020-03-01T23:59:00", "2999-03-01T23:59:00"
SHOW = f"show_solutions = true\ndue = {PAST}\n"


@pytest.fixture(scope="module")
def numbered(tmp_path_factory):
    course = tiny_course(tmp_path_factory.mktemp("numbered"))
    source = Notebook.read(course / "solutions/tiny.ipynb")
    source.insert(source.place_of("mean"), "### Question 8\n\nSum up the sample.", "markdown")
    source.insert(source.place_of("spread"), ASKED, "markdown")
    source.write(course / "solutions/tiny.ipynb")
    statgrade("build", cwd=course)
    return course


@pytest.fixture
def course(numbered, tmp_path):
    return shutil.copytree(numbered, tmp_path / "course")


def page_of(course, student):
    return (course / f"graded/feedback/{student}.html").read_text("utf-8")


def card(course, student, name):
    cards = page_of(course, student).split("<section")[1:]
    return next(one for one in cards if f"<code>{name}</code>" in one.partition("</h2>")[0])


def marked(text):
    return [html.unescape(line).strip() for line in re.findall("<mark>(.*?)</mark>", text)]


def set_policy(course, text):
    settings = course / "pyproject.toml"
    start = settings.read_text().partition("[tool.statgrade.activities")[0]
    settings.write_text(f"{start}[tool.statgrade.activities.tiny]\n{text}\n")


def mistaken(course, section="A1"):
    notebook = solved(course, section=section).replace(ESSAY, "It is <b>divided</b> by something.")
    return notebook.answer(spread=SLIP, mean="mean = 1.5", larger="larger = 'a'")


def test_only_a_line_that_was_shown_to_be_at_fault_is_marked(course):
    fails = "def spread(x):\n    n = len(x)\n    top = x[n] + x[2 * n]  # last\n    return top"
    twice = "def spread(x):\n    x = x[0]\n    x = x[0]\n    return x"
    cases = {
        "edit": ("spread", SLIP, ["return np.mean(squares)"]),
        "raises": ("spread", fails, ["top = x[n] + x[2 * n]  # last"]),
        "ambiguous": ("spread", twice, []),
        "unexplained": ("spread", "def spread(x):\n    return abs(x[0]) + 7", []),
        "statement": ("mean", "d = {'<i>': 1}\nmean = d[3]  # hm", ["mean = d[3]"]),
        "syntax": ("spread", "def spread(x):\n    v = 1 +* 2\n    return v", ["v = 1 +* 2"]),
        "draws": (
            "means",
            "def means(lam, n, reps, rng):\n    k = n\n    return k[0]",
            ["return k[0]"],
        ),
    }
    download = {f"{s}.ipynb": solved(course).answer(**{c[0]: c[1]}) for s, c in cases.items()}
    download["blank.ipynb"] = Notebook.read(course / "assignments/tiny/A1/tiny.ipynb")
    grade(course, download)
    for student, (name, source, lines) in cases.items():
        assert marked(page_of(course, student)) == lines, student
        assert source.split("\n")[0] in html.unescape(card(course, student, name)), student
    assert "<i>" not in page_of(course, "statement")
    assert "Your code" not in page_of(course, "blank")
    assert page_of(course, "blank").count("Sum up the sample.") == 1  # for all of its answers
    lost, right = card(course, "edit", "spread"), card(course, "edit", "mean")
    assert all(part in lost for part in ("Question 7", "<msqrt>", "<em>function</em>"))
    assert "Question 8" in right
    assert "<h3>" not in right


def test_every_output_names_the_question_and_what_staff_changed(course):
    printed = solved(course).answer(spread="def spread(x):\n    print(np.std(x))")
    said = grade(course, {MOODLE: printed}, roster=f"{WORKSHEET}Participant 11,Ann Ames,,,\n")
    assert "1  Question 7, spread: It prints its result but does not return it." in said
    assert "Question 7 · <code>spread</code>" in (course / "graded/report.html").read_text("utf-8")
    (result,) = ResultsFolder(course / "graded")
    first = results_of(result, GradescopeSettings(), 0)["tests"][0]
    assert (first["number"], first["name"]) == ("1", "spread")
    assert first["output"].startswith("<p><b>Question 7</b></p>")
    with marking(course) as marker:
        marker.give("11", "spread", 1.5, "Only the `return` is missing.")
        marker.give("11", "why", 1, "Say **how** much.")
    changed = card(course, "11", "spread")
    assert "The autograder gave 0. Staff gave 1.5." in changed
    assert "Only the <code>return</code> is missing." in changed
    assert "Say <strong>how</strong> much." in card(course, "11", "why")
    statgrade("export", "graded", "--moodle", "roster.csv", cwd=course)
    (row,) = table(course / "graded/moodle-import.csv", "Identifier").values()
    assert re.search(r"Question 7, spread \(1.5/2\):.*changed", row["Feedback comments"])


def test_solutions_come_after_the_last_deadline_and_go_with_the_setting(course):
    grade(course, {"ann.ipynb": mistaken(course), "bob.ipynb": mistaken(course, "B1")})
    plain = files(course / "graded/feedback")
    for policy, words in (
        ("show_solutions = true", "needs a `due` for every section"),
        (f"show_solutions = true\ndue_by_section = {{ A1 = {PAST} }}", "for every section"),
        (f"{SHOW}due_by_section = {{ B1 = {FUTURE} }}", "until the last deadline"),
        (f"{SHOW}extensions = {{ absent = {FUTURE} }}", "2999-03-01 23:59"),
        (f"{SHOW}grace_minutes = 1e8", "until the last deadline"),
    ):
        set_policy(course, policy)
        assert words in export(course)[0]
        assert files(course / "graded/feedback") == plain

    stored = files(course / "graded/results"), (course / "graded/grades.csv").read_bytes()
    set_policy(course, SHOW)
    assert "pages show solutions" in export(course)[0]
    assert stored == (files(course / "graded/results"), (course / "graded/grades.csv").read_bytes())
    for student, compiled in zip(
        ("ann", "bob"), Compiler(Course.find(course), "tiny").sections(), strict=True
    ):
        key, function = compiled.key, card(course, student, "spread")
        assert f">{show(key.expected('mean'))}<" in card(course, student, "mean")
        assert "return np.std(x)" in function
        assert "The right value" not in function
        assert "&#39;b&#39;" in card(course, student, "larger")
        assert ESSAY in card(course, student, "why")
        assert "solution" not in card(course, student, "share_high")  # it is right
        hidden = [show(x) for (x,) in key.inputs(key.questions["spread"], "hidden")]
        secrets = [*hidden, key.shared.seed, "SOLUTION"]
        assert [secret for secret in secrets if secret in page_of(course, student)] == []

    set_policy(course, f"due = {PAST}")
    assert "olutions" not in statgrade("export", "graded", cwd=course).stdout
    assert files(course / "graded/feedback") == plain
    assert not (course / "graded/canvas-feedback.zip").exists()


def test_an_earlier_edition_gets_its_own_value_and_no_later_questions_solution(course):
    old, right = mistaken(course), Compiler(Course.find(course), "tiny").sections()[0].key
    grader, path = course / "graders/tiny.py", course / "solutions/tiny.ipynb"
    grader.write_text(grader.read_text().replace('"centre": 20', '"centre": 50'))
    statgrade("build", cwd=course)
    Notebook.read(path).replace("as a *function*", "for next year").write(path)
    set_policy(course, SHOW)
    said = grade(course, {"ann.ipynb": old})
    assert "lack the worked solution of spread:" in said
    assert "worked solution" not in card(course, "ann", "spread")
    assert f">{show(right.expected('mean'))}<" in card(course, "ann", "mean")
    assert "np.mean(sample)" not in json.dumps(read_results(course / "graded"))

    path.unlink()
    assert "Solutions are left out of the feedback pages" in export(course)[0]
    assert "worked solution" not in page_of(course, "ann")


def test_a_personal_notebook_gets_the_value_for_its_own_data(course):
    (course / "roster.csv").write_text("ID,Name,Section\nann,Ann,A1\n")
    statgrade("build", "tiny", "--roster", "roster.csv", "--term", "spring", cwd=course)
    (own,) = Course.find(course).personal("tiny").values()
    set_policy(course, SHOW)
    grade(course, {"ann.ipynb": Notebook.read(course / "dist/personal/tiny/ann.ipynb")})
    assert f">{show(own.values['mean'])}<" in card(course, "ann", "mean")
    assert "mean = np.mean(sample)" in card(course, "ann", "mean")


ZONES = st.sampled_from([None, timezone.utc, ZoneInfo("Asia/Tokyo"), ZoneInfo("America/Denver")])
TIMES = st.datetimes(datetime(2027, 3, 1), datetime(2027, 3, 3), timezones=ZONES)


@given(TIMES, TIMES, TIMES, ZONES, st.integers(0, 600))
def test_nobody_is_still_on_time_after_the_last_deadline(due, section, extension, zone, grace):
    policy = Policy([], due, {"B1": section}, grace, extensions={"ann": extension})
    deadlines = Deadlines(policy, zone, ["A1", "B1"])
    for student in ("ann", "bob"):
        for variant in deadlines.sections:
            result = Result(activity="tiny", student=student, variant=variant, status="graded")
            result.hand_in.time = deadlines.last() + timedelta(seconds=1)
            deadlines.apply(result)
            assert result.days_late


def test_the_page_fits_a_phone(course):
    set_policy(course, SHOW)
    long = f"{SLIP} + 0 * len([{'1000, ' * 40}])"
    grade(course, {"ann.ipynb": mistaken(course).answer(spread=long)})
    with browser_page(viewport={"width": 375, "height": 700}, color_scheme="dark") as page:
        page.set_content(page_of(course, "ann"))
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        assert page.locator("pre", has_text="squares").bounding_box()["width"] < 375
