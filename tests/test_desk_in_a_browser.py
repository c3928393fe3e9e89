"""The marking pages in a real browser. The class is simulated."""

import shutil
import signal
from contextlib import contextmanager

import pytest
from desk import alias, marking, start_marking
from machines import browser_page, screenshot
from playwright.sync_api import expect
from support import statgrade, table
from test_desk import LONG, NEEDS_PACKAGE, with_essay
from test_final_grades import PIXEL
from test_stale import RANGE_RULE, finals

pytestmark = pytest.mark.slow
expect.set_options(timeout=45_000)
LAPTOP = {"viewport": {"width": 1366, "height": 680}}
HOSTILE = "<script>window.hacked=1</script> <img src=x onerror='window.hacked=1'> [a](javascript:1)"
RICH = f"It is **smaller**: $\\sigma / \\sqrt{{n}}$.\n\n![sketch]({PIXEL})\n\n{HOSTILE}"
ROSTER = "ID,Name\nann,Ann Ames\nbob,Bob Bell\ncy,<b>Cy</b> Cole\ndee,Dee Diaz\npat,Pat Page\n"


@pytest.fixture(scope="module")
def graded(tiny, tmp_path_factory):
    course = shutil.copytree(tiny, tmp_path_factory.mktemp("browser") / "course")
    grader = course / "graders/tiny.py"
    items = '[(1, "Errors cancel"), (1, "Names the root of $n$")]'
    grader.write_text(grader.read_text().replace('"Says that averaging cancels noise."', items))
    statgrade("build", cwd=course)
    shows = f"from IPython.display import HTML\nprint('mine is', round(se, 3))\nHTML({HOSTILE!r})"
    download = {
        "ann": with_essay(course, LONG).answer(share_high=NEEDS_PACKAGE),
        "bob": with_essay(course, LONG.replace("far", "much")).answer(share_high=NEEDS_PACKAGE),
        "cy": with_essay(course, RICH).append(shows),
        "dee": with_essay(course, "A long answer.\n\n" * 40).answer(spread=RANGE_RULE),
    }
    for student, notebook in download.items():
        notebook.write(course / f"in/{student}.ipynb")
    (course / "in/pat.pdf").write_bytes(b"%PDF-1.4")
    (course / "roster.csv").write_text(ROSTER)
    statgrade("grade", "tiny", "in", "--out", "graded", "--roster", "roster.csv", cwd=course)
    return course


@pytest.fixture
def course(graded, tmp_path):
    return shutil.copytree(graded, tmp_path / "course")


def sign_in(page, address, name):
    page.goto(address)
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="For a person")).to_be_visible()
    return page


@contextmanager
def at_the_desk(course):
    with marking(course) as marker, browser_page(**LAPTOP) as page:
        errors, asked = [], []
        page.on("pageerror", errors.append)
        page.on("request", lambda request: asked.append(request.url))
        yield sign_in(page, marker.address, "First TA"), marker.address
        assert errors == []
        assert all(url.startswith(marker.address) for url in asked)


def open_answer(page, address, student, question="why"):
    page.goto(f"{address}question/{question}/answer/{alias(student)}")


def save(page, *keys):
    """Presses the keys and then Enter, and waits for the page that follows."""
    main = page.query_selector("main")
    for key in (*keys, "Enter"):
        page.keyboard.press(key)
    page.wait_for_function("main => !main.isConnected", arg=main)
    expect(page.get_by_role("status")).to_contain_text("Saved")


def test_an_answer_is_shown_rendered_and_inert_beside_the_students_outputs(course):
    with at_the_desk(course) as (page, address):
        open_answer(page, address, "cy")
        expect(page.locator(".prompt")).to_contain_text("Why is the standard error")
        answer = page.locator(".answer")
        expect(answer.locator("strong")).to_have_text("smaller")
        expect(answer.locator("math msqrt")).to_be_visible()
        expect(answer.locator(".prose")).to_contain_text(HOSTILE.split(" [")[0])
        expect(answer.get_by_role("link", name="<b>Cy</b> Cole")).to_be_visible()
        assert answer.locator("img").evaluate("image => image.naturalWidth") == 1
        expect(page.locator("aside .printed").filter(has_text="mine is 0.1")).to_be_visible()
        expect(page.locator("aside img")).to_have_count(2)
        assert page.evaluate("window.hacked") is None
        screenshot(page, "desk-answer")

        page.get_by_label("Hide names").check()
        expect(answer).not_to_contain_text("Cole")
        for path in ("", "students", "history", "question/why/", f"student/{alias('cy')}"):
            page.goto(address + path)
            assert not any(name in page.content() for name in ("Ames", "Cole", "Page", "pat.pdf"))

        open_answer(page, address, "dee")
        expect(page.get_by_text("The answer goes on")).to_be_visible()
        page.locator(".reading").evaluate("pane => pane.scrollTo(0, 1e6)")
        expect(page.get_by_text("The answer goes on")).to_be_hidden()


def test_two_keys_mark_an_answer_and_a_changed_item_reaches_everyone(course):
    with at_the_desk(course) as (page, address):
        open_answer(page, address, "ann")
        page.keyboard.press("c")
        page.keyboard.type("Name $\\sqrt n$.")
        page.keyboard.press("Escape")
        save(page, "1")
        open_answer(page, address, "bob")
        save(page, "1", "q")  # the comment again
        open_answer(page, address, "cy")
        save(page, "a")
        expect(page.locator(".answer")).to_contain_text("Dee Diaz")
        save(page, "2")
        page.keyboard.press("u")
        expect(page.get_by_role("status")).to_contain_text("Undid")
        expect(page.locator(".answer")).to_contain_text("to mark")
        save(page, "0")

        page.get_by_role("link", name="Rubric").click()
        page.get_by_label("Points").first.fill("0.5")
        page.get_by_role("button", name="Save the rubric").click()
        expect(page.get_by_role("status")).to_contain_text("at most 1.5 of 2 points")
    assert scores_of_essays(course) == {"ann": 0.5, "bob": 0.5, "cy": 1.5, "dee": 0}
    feedback = (course / "graded/feedback/bob.html").read_text("utf-8")
    assert all(text in feedback for text in ("Errors cancel", "<msqrt>"))


def scores_of_essays(course):
    rows = table(course / "graded/grades.csv", "student")
    return {student: float(row["why"]) for student, row in rows.items() if row["why"]}


def test_an_unclear_score_is_refused_where_it_was_typed(course):
    with at_the_desk(course) as (page, address):
        open_answer(page, address, "ann")
        box = page.locator("[name=score]")
        for typed, said in (("1/2", "is unclear"), ("15", "out of range"), ("", "Nothing is")):
            box.fill(typed)
            box.press("ArrowDown")
            box.press("Enter")
            expect(page.locator(".problem")).to_contain_text(said)
            expect(page.locator(".state")).to_have_text("Not saved")
        box.fill("0,5")
        save(page)
    assert scores_of_essays(course) == {"ann": 0.5}


def test_groups_an_override_and_a_file_that_cannot_be_read(course):
    with at_the_desk(course) as (page, address):
        open_answer(page, address, "ann", "share_high")
        page.keyboard.press("g")
        page.get_by_role("button", name="Accept all").click()
        expect(page.locator("main")).to_contain_text("decided")
        open_answer(page, address, "ann")
        page.keyboard.press("g")
        expect(page.locator(".members ins")).to_have_count(1)
        expect(page.locator(".members input:checked")).to_have_count(1)
        save(page, "x", "a")

        page.get_by_label("Find a student").fill("diaz")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="who match")).to_be_visible()
        page.get_by_role("link", name="Dee Diaz").click()
        page.locator("summary", has_text="spread").get_by_role("link", name="Change").click()
        page.locator("[name=score]").fill("1")
        page.keyboard.press("Enter")
        expect(page.locator(".problem")).to_contain_text("Give a reason")
        page.get_by_label("Comment").fill("The range rule is rough.")
        page.get_by_role("button", name="Save").click()
        expect(page.locator(".list")).to_contain_text("First TA")

        page.goto(address)
        page.get_by_role("link", name="Pat Page").click()
        page.get_by_label("Reason").fill("Marked from the PDF.")
        page.locator("[name=score]").fill("9")
        save(page)
    assert finals(course) == {"ann": 14, "bob": 14, "cy": None, "dee": None, "pat": 9}
    assert table(course / "graded/grades.csv", "student")["dee"]["spread"] == "1"


def test_two_markers_get_different_answers_and_see_a_conflict(course):
    with at_the_desk(course) as (first, address):
        second = sign_in(first.context.browser.new_page(**LAPTOP), address, "Second TA")
        for page in (first, second):
            page.goto(f"{address}question/why/next")
        assert first.url != second.url

        second.goto(first.url)
        expect(second.locator(".notice")).to_have_text("First TA has this answer open.")
        save(first, "a")
        second.keyboard.press("1")
        second.keyboard.press("Enter")
        expect(second.locator(".problem")).to_contain_text("First TA")
        expect(second.locator(".problem")).to_contain_text("2 of 2")
        screenshot(second, "desk-conflict")
        second.get_by_role("button", name="Replace with mine").click()
        expect(second.get_by_role("status")).to_contain_text("Saved. why: 1 of 2")
    assert list(scores_of_essays(course).values()) == [1]


def test_a_mark_outlasts_a_kill_and_one_typed_meanwhile_is_sent_after_the_restart(course):
    process, address = start_marking(course)
    with process, browser_page(**LAPTOP) as page:
        try:
            open_answer(sign_in(page, address, "TA"), address, "ann")
            save(page, "a")
            open_answer(page, address, "bob")
        finally:
            process.send_signal(signal.SIGKILL)
            process.wait()
        page.keyboard.press("1")
        page.keyboard.press("Enter")
        expect(page.locator(".problem")).to_contain_text("No connection")
        expect(page.locator(".state")).to_have_text("Not saved")
        screenshot(page, "desk-stopped")
        with marking(course) as marker:
            assert marker.address == address
            expect(page.get_by_role("status")).to_contain_text("Saved. why: 1 of 2")
    assert scores_of_essays(course) == {"ann": 2, "bob": 1}
