"""What `grade-nbgrader` does as sources change, and with all else in a student's folder."""

import json

import pytest
from nbgrader.api import Gradebook
from support import cell
from test_nbgrader import (
    CONFIG,
    answer,
    check,
    filled,
    gradebook,
    hand_in,
    marked,
    nbgrader,
    ours,
    save,
    write_source,
)


def scores(result):
    return {name: one["score"] for name, one in result["by_name"].items()}


@pytest.mark.slow
def test_what_is_deleted_from_the_source_stops_counting(tmp_path):
    course, kept = tmp_path / "course", [answer("x", "x = 1"), check("kept", "assert x == h", 1)]
    notebooks = {"one": [*kept, check("gone", "assert x == 2", 2)], "two": [check("all", "1", 1)]}
    write_source(course, notebooks)
    save(course / "source/header.ipynb", [marked("header", "h = 1", locked=True)])
    nbgrader(
        course, "generate_assignment", "ps", "--IncludeHeaderFooter.header=source/header.ipynb"
    )
    hand_in(course, "a", {n: filled(course, n, {"x": "x = 1", "header": ""}) for n in notebooks})
    assert ours(course)["a"]["max"] == 4
    with Gradebook(f"sqlite:///{course}/gradebook.db", "stats") as book:
        book.find_grade("gone", "one", "ps", "a").manual_score = 1.5
        book.db.commit()
    save(course / "source/ps/one.ipynb", kept)
    (course / "source/ps/two.ipynb").unlink()
    result = ours(course)["a"]
    assert (scores(result), result["max"], result["final"]) == ({"kept": 1}, 1, 1)
    assert result["notes"] == []
    with Gradebook(f"sqlite:///{course}/gradebook.db", "stats") as book:
        submission = book.find_submission("ps", "a")
        assert (submission.score, submission.max_score) == (1, 1)
    removed = json.loads((course / "removed_marks.jsonl").read_bytes())
    assert (removed["student"], removed["name"], removed["manual_score"]) == ("a", "gone", 1.5)


def test_students_get_only_the_files_that_nbgrader_gives(tmp_path):
    course = tmp_path / "course"
    cells = [
        check("module", "from lib.mine import x\nassert x == 1", 1),
        check("key", "assert open('.key').read() == 'k'", 1),
        check("ignored", "import glob\nassert not glob.glob('**/*.secret', recursive=True)", 1),
    ]
    write_source(course, {"one": cells})
    (course / "nbgrader_config.py").write_text(
        f"{CONFIG}c.Autograde.exclude_overwriting.update({{'ps': ['lib/mine.py']}})\n"
        "c.CourseDirectory.ignore.extend(['*.secret', 'staff'])\n"
    )
    for student in ("has", "omits"):
        hand_in(course, student, {"one": cells})
    for name, text in {
        "source/ps/lib/mine.py": "x = 1  # the solution",
        "source/ps/.key": "k",
        "source/ps/a.secret": "",
        "source/ps/staff/notes.txt": "",
        "handed_in/has/ps/lib/mine.py": "x = 1",
        "autograded/omits/ps/lib/mine.py": "left by an earlier run",
    }.items():
        (course / name).parent.mkdir(parents=True, exist_ok=True)
        (course / name).write_text(text)
    (course / "handed_in/omits/ps/lib").symlink_to(course / "source/ps/lib")
    results = ours(course)
    assert scores(results["has"]) == {"module": 1, "key": 1, "ignored": 1}
    assert scores(results["omits"]) == {"module": 0, "key": 1, "ignored": 1}
    left = {path.name for path in course.glob("autograded/omits/ps/**/*")}
    assert left == {".key", "limit.txt", "one.ipynb", "timestamp.txt"}


def test_stray_answers_reach_a_person_and_stray_files_do_no_harm(tmp_path):
    course, prompt = tmp_path / "course", cell("markdown", "Explain.")
    essay = marked("essay", "A model answer.", "markdown", 2, grade=True, solution=True)
    test = check("t", "assert True", 1)
    write_source(course, {"one": [prompt, essay, test]})
    blank, mine = essay | {"source": "YOUR ANSWER HERE"}, essay | {"source": "Mine."}
    written = {
        "upper": [mine, blank],
        "lower": [blank, mine],
        "new cell": [blank, cell("markdown", "Mine.")],
        "blank": [blank, blank],
    }
    for student, cells in written.items():
        hand_in(course, student, {"one": [prompt, *cells, test]})
    hand_in(course, "renamed", {"mine": [prompt, mine, test], "Untitled": []})
    (course / "handed_in/renamed/ps/mine.ipynb.pdf").write_bytes(b"%PDF")
    (course / "handed_in/renamed/ps/Untitled1.ipynb").write_bytes(b"")
    results, book = ours(course), gradebook(course)
    for student in ("upper", "lower", "new cell", "renamed"):
        result = results[student]
        assert (result["score"], result["final"]) == (1, None)
        assert result["by_name"]["essay"]["text"] == "Mine."
        assert book[student, "one"][0]["essay"] == (None, True)
    assert results["blank"]["final"] == 1
