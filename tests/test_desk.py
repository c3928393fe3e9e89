"""The rules of marking, through the requests that the pages send. The class is simulated."""

import re
import shutil
import signal
import stat
import urllib.error
import urllib.request

import pytest
from desk import Marker, alias, marking, seen_on, start_marking
from hypothesis import given
from hypothesis import strategies as st
from support import read_results, refusal, solved, statgrade, table
from test_stale import ESSAY, RANGE_RULE, finals, grade

from statgrade.author.rubrics import rubric_text
from statgrade.desk.decisions import RefusedError, read_points
from statgrade.errors import GraderError
from statgrade.report.rich_text import rich_text
from statgrade.results.rubrics import rubric_from

LONG = (
    "In an average of 400 values the errors in opposite directions cancel, so it varies far less."
)
NEEDS_PACKAGE = "import rainfall\nshare_high = rainfall.share(sample)"


def with_essay(course, text):
    return solved(course).replace(ESSAY, text)


@pytest.fixture(scope="module")
def graded(tiny, tmp_path_factory):
    course = shutil.copytree(tiny, tmp_path_factory.mktemp("desk") / "course")
    download = {
        "ann.ipynb": with_essay(course, LONG).answer(spread=RANGE_RULE),
        "bob.ipynb": with_essay(course, LONG.replace("far less", "much less")),
        "cy.ipynb": with_essay(course, LONG.replace("cancel", "never cancel")),
        "dee.ipynb": with_essay(course, "").answer(share_high=NEEDS_PACKAGE),
        "eve.ipynb": solved(course).answer(share_high=NEEDS_PACKAGE, spread=RANGE_RULE),
    }
    grade(course, download, roster="ID,Name\nann,Ann Ames\nbob,José Núñez\ncy,C\ndee,D\neve,E\n")
    return course


@pytest.fixture
def course(graded, tmp_path):
    return shutil.copytree(graded, tmp_path / "course")


def scores(course, question):
    results = read_results(course / "graded")
    return {student: result["by_name"][question]["score"] for student, result in results.items()}


def group_page(marker, student, question):
    return marker.page(f"question/{question}/group/{alias(student)}")


def test_an_unclear_score_or_one_without_a_reason_is_refused(course):
    with marking(course) as marker:
        page = marker.open("ann", "why")
        for typed in ("1/2", "15", "-1", "1,000", "nan", "1e0", "two", "1 2", "٢", ""):
            status, reply = marker.enter(page, "why", score=typed)
            assert status == 422, typed
            assert re.search("is unclear|out of range|Nothing is entered", reply["error"])
        assert marker.enter(page, "why", score=" 0,5 ")[0] == 200
        _, reply = marker.enter(marker.open("ann", "spread"), "spread", score="1")
        assert "Give a reason" in reply["error"]
    assert (scores(course, "why")["ann"], scores(course, "spread")["ann"]) == (0.5, 0)


def test_a_request_that_is_sent_twice_is_stored_once(course):
    with marking(course) as marker:
        page = marker.open("ann", "why")
        first, second = (marker.enter(page, "why", score="1", request="same-one") for _ in "12")
        assert first == second
        assert marker.page("history").count("why: 1 of 2") == 1


def test_a_group_is_decided_once_and_so_is_the_same_answer_in_later_work(course):
    with marking(course) as marker:
        essays = group_page(marker, "ann", "why")
        assert {seen["alias"] for seen in seen_on(essays)} == {alias("ann"), alias("bob")}
        assert marker.enter(essays, "why", score="1.5", comment="Say how much less.")[0] == 200
        assert (
            marker.enter(group_page(marker, "ann", "spread"), "spread", action="accept")[0] == 200
        )
        held = group_page(marker, "dee", "share_high")
        assert "needs rainfall" in held
        assert marker.enter(held, "share_high", score="0.5")[0] == 200
    assert scores(course, "why") == {"ann": 1.5, "bob": 1.5, "cy": None, "dee": None, "eve": None}
    assert set(scores(course, "spread").values()) == {2}

    late = with_essay(course, LONG).answer(spread=RANGE_RULE, share_high=NEEDS_PACKAGE)
    other = with_essay(course, "It is not.").answer(spread=RANGE_RULE.replace("3.7", "4"))
    download = {"ann.ipynb": late, "fay.ipynb": late, "gus.ipynb": other}
    grade(course, download, "--timeout", "70", roster="ID\nann\nfay\ngus\n")
    assert [finals(course)[student] for student in ("ann", "fay", "gus")] == [13, 13, None]
    assert scores(course, "spread")["gus"] == 0
    assert "Say how much less." in (course / "graded/feedback/fay.html").read_text("utf-8")


def test_an_answer_that_is_left_out_of_its_group_keeps_its_own_score(course):
    with marking(course) as marker:
        page = group_page(marker, "ann", "spread")
        (only,) = (seen for seen in seen_on(page) if seen["alias"] == alias("ann"))
        decision = {"question": "spread", "action": "accept", "for_group": True}
        assert marker.post("mark", seen=[only], **decision)[0] == 200
    assert [scores(course, "spread")[student] for student in ("ann", "eve")] == [2, 0]


def test_an_answer_at_the_notebooks_end_is_not_taken_for_a_blank(course):
    grade(course, {"dee.ipynb": with_essay(course, "").append(f"Last one: {LONG}", "markdown")})
    with marking(course) as marker:
        page = marker.open("dee", "why")
    assert all(text in page for text in (LONG, "This text is elsewhere in the notebook."))


def test_aligned_equations_are_set_in_rows():
    shown = rich_text(r"$$\begin{aligned}a&=b\\c&=d\end{aligned}$$")
    assert (shown.count("<mtr>"), "&amp;" in shown) == (2, False)


def test_a_change_is_recorded_and_undone_unless_another_rests_on_it(course):
    with marking(course) as marker:
        other = Marker(marker.address, "Other")
        first = marker.give("ann", "spread", 1, "The range rule is rough.")["change"]
        second = other.give("ann", "spread", 2)["change"]
        assert "Other has changed this since" in marker.post(f"undo/{first}")[1]["error"]
        assert marker.post(f"undo/{second}")[0] == 200
        page = marker.page(f"student/{alias('ann')}")
        assert all(text in page for text in ("Other", "Undid: spread: 2 of 2", "is rough."))
    assert scores(course, "spread")["ann"] == 1


def test_two_commands_on_one_folder_never_deal_the_same_answer(course):
    with marking(course) as first, marking(course) as second:
        markers = [Marker(desk.address, f"TA{n}") for n, desk in enumerate([first, second] * 3)]
        dealt = [seen_on(marker.page("question/why/next")) for marker in markers]
        assert len({seen["alias"] for page in dealt for seen in page}) == 5
        assert dealt[5] == []
        page = second.open("ann", "why")
        first.give("ann", "why", 2)
        assert second.enter(page, "why", score="0")[0] == 409
    assert scores(course, "why")["ann"] == 2


def test_a_student_is_found_however_the_name_is_typed(course):
    with marking(course) as marker:
        for query in ("jose", "NUNEZ,+jos", "bob"):
            page = marker.page(f"students?q={query}")
            assert ("José Núñez" in page, "Ann Ames" in page) == (True, False)


def test_the_pages_need_the_token_and_end_with_the_terminal(course):
    process, address = start_marking(course)
    with process:
        try:
            site = address.rsplit("/", 2)[0]
            assert site.startswith("http://127.0.0.1:")
            for path in ("/", "/students", "/wrong-token/students", "/static/desk.js"):
                with pytest.raises(urllib.error.HTTPError, match="403"):
                    urllib.request.urlopen(site + path)
            assert stat.S_IMODE((course / "graded/marking/.address").stat().st_mode) == 0o600
            Marker(address).give("bob", "why", 2)
        finally:
            process.send_signal(signal.SIGHUP)
            process.communicate(timeout=60)
    assert table(course / "graded/grades.csv", "student")["bob"]["final"] == "14"


def test_marks_that_cannot_be_read_stop_every_command(course):
    with marking(course) as marker:
        marker.give("bob", "why", 2)
    (course / "graded/marking/marks.db").write_bytes(b"not a database" * 100)
    for command in ("mark", "export"):
        assert "marks.db cannot be read" in refusal(command, "graded", cwd=course, timeout=60)
    assert finals(course)["bob"] == 14


def test_an_authors_list_of_items_becomes_the_rubric(course):
    grader = course / "graders/tiny.py"
    items = '[(1.5, "Errors cancel"), (0.5, "Names the root of $n$"), (-0.5, "Too long")]'
    grader.write_text(grader.read_text().replace('"Says that averaging cancels noise."', items))
    statgrade("build", cwd=course)
    with marking(course) as marker:
        page = marker.open("ann", "why")
        ids = [int(number) for number in re.findall(r'name="item" value="(\d+)"', page)]
        assert marker.enter(page, "why", items=[ids[0], ids[2]])[0] == 200
    assert scores(course, "why")["ann"] == 1
    assert "Too long" in (course / "graded/feedback/ann.html").read_text("utf-8")


@pytest.mark.parametrize("rubric", [[], [(1, "Only one")], [("Text first", 2)], {"a": 2}, None])
def test_a_list_that_is_no_rubric_is_refused(rubric):
    with pytest.raises(GraderError, match="the rubric"):
        rubric_text(rubric, 2, "the rubric")


@pytest.mark.parametrize(
    ("text", "points"),
    [
        ("One point each: names the unit; gives the rate.", [1, 1]),
        ("- 1.5 points: the idea\n- 0,5 pt for the unit", [1.5, 0.5]),
        ("1. The idea (1 point)\n2. The unit (1)", [1, 1]),
        ("-1 point: no unit\n-2 points: no idea", [-1, -2]),
        ("Says that 95% of 20 points fall inside.", [2, 1]),
        ("1 point: half of what is asked", [2, 1]),
    ],
)
def test_items_are_found_in_a_rubrics_text(text, points):
    assert [item.points for item in rubric_from(text, 2).items] == points


WORDS = st.text("abc (1) points: if-;*", min_size=1).map(lambda text: f"x{text}x")


@given(st.lists(st.tuples(st.integers(1, 40).map(lambda n: n / 4), WORDS), min_size=1, max_size=6))
def test_a_list_of_items_keeps_its_points_and_words(items):
    out_of = sum(points for points, _ in items)
    found = rubric_from(rubric_text(items, out_of, ""), out_of).items
    assert [(i.points, i.text) for i in found] == [(p, " ".join(t.split())) for p, t in items]


@given(st.text("0123456789.,-+ /e", max_size=6))
def test_a_typed_score_is_refused_or_is_the_number_that_it_looks_like(typed):
    try:
        points = read_points(typed, 0, 10)
    except RefusedError:
        return
    assert 0 <= points == float(typed.replace(",", ".")) <= 10


PIECES = ["<script>", "<img src=x onerror=a>", "[a](javascript:b)", "![a](//b/c)", "$", "$$", "\n"]
PIECES += [r"\href{javascript:a}{b}", r"\text{<b onclick=a>}", "`", "<", '"', "x", "|", "\\"]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_a_students_text_makes_no_active_markup(text):
    for tag in re.findall(r"<[^>]*>", rich_text(text)):
        assert not re.search(r"^<(script|img|a)\b| on\w+=|href=|src=", tag)
