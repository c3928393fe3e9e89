"""The class report's list of students, and its flags for near-copies."""

import random
import shutil
import subprocess
import sys

import pytest
from disguises import DISGUISES, disguised
from machines import browser_page
from simulated import notebook_of, read_class
from support import ROOT, Notebook, cell, grade, solved, statgrade, table
from test_compat_holds import otter_student, otter_zip
from test_nbgrader import answer, check, hand_in, ours, write_source
from test_otter import ok

from statgrade.collect.notebook import Cell, read_notebook
from statgrade.collect.notebook import Notebook as Read
from statgrade.collect.roster import Student
from statgrade.collect.submissions import HandIn
from statgrade.report.analysis import Analysis
from statgrade.report.copy_check import CopyCheck, StaffWork, keep_for_comparing
from statgrade.report.pages import report_page
from statgrade.report.passages import Given
from statgrade.results.folder import ResultsFolder
from statgrade.results.model import Result
from statgrade.results.provenance import CurrentState

ACTIVITY = "covariance"
ENTRIES = [e for e in read_class(ROOT / "tests/classes/covariance-ninth.toml") if "loses" not in e]
BLANK = ROOT / f"assignments/{ACTIVITY}/A1/{ACTIVITY}.ipynb"


def cells_of(notebook):
    return list(read_notebook(notebook.bytes()).cells)


HANDOUT = cells_of(Notebook.read(BLANK))
CLASS = {
    f"s{i}": cells_of(Notebook.read(BLANK).answer(**e["cells"])) for i, e in enumerate(ENTRIES)
}


def copy_of(cells, disguise="padded", seed=0):
    rng = random.Random(seed)
    return disguised(cells, HANDOUT, disguise, rng, lambda i: rng.choice([*CLASS.values()])[i])


def compared(folder, notebooks, handout=HANDOUT, solution=(), groups=None):
    folder, groups = ResultsFolder(folder), groups or {}
    roster = [Student(name, group=groups.get(name, "")) for name in notebooks]
    staff = StaffWork(lambda: list(solution), handout and (lambda _: handout))
    check = CopyCheck(folder, CurrentState(roster=roster), staff)
    for name, cells in notebooks.items():
        keep_for_comparing(folder, name, [Read(tuple(cells))])
        result = Result(
            activity="a", student=name, status="graded", submission=str(hash((*cells,)))
        )
        result.hand_in.roster_id = name
        check.add(result)
    return check.outcome()


def sets(*arguments, **options):
    return [set(found.students) for found in compared(*arguments, **options).sets]


@pytest.mark.parametrize("handout", [HANDOUT, None], ids=["handout", "no handout"])
@pytest.mark.parametrize("disguise", DISGUISES[:3])
def test_a_disguised_copy_is_flagged_and_nobody_else(tmp_path, disguise, handout):
    blanks = {"blank": HANDOUT, "blank too": HANDOUT}
    notebooks = CLASS | blanks | {"copy": copy_of(CLASS["s1"], disguise)}
    assert sets(tmp_path, notebooks, handout) == [{"s1", "copy"}]


def test_many_who_share_a_source_are_one_set(tmp_path):
    ring = {f"r{i}": copy_of(CLASS["s1"], DISGUISES[i % 3], i) for i in range(60)}
    (found,) = compared(tmp_path, CLASS | ring).sets
    assert set(found.students) == {"s1", *ring}
    assert len(found.matches) <= 61
    assert {name for m in found.matches for name in (m.student, m.other)} == {"s1", *ring}


def test_a_group_is_flagged_only_against_outsiders(tmp_path):
    team = {f"m{i}": CLASS["s1"] for i in range(4)}
    groups = dict.fromkeys(["s1", *team], "owls")
    assert sets(tmp_path, CLASS | team, groups=groups) == []
    (found,) = compared(tmp_path, CLASS | team | {"copy": CLASS["s1"]}, groups=groups).sets
    assert all("copy" in (match.student, match.other) for match in found.matches)


def test_short_answers_and_filled_in_blanks_are_no_evidence(tmp_path):
    lines = [
        f"m{i} = table.groupby('k').column{i}.agg(...).sort_values().head({i})" for i in range(30)
    ]
    short = [f"a{i} = np.f{i}(x)" for i in range(30)]
    work = [Cell(True, line.replace("...", "'mean'")) for line in (*lines, *short)]
    outcome = compared(tmp_path, {"a": work, "b": work}, [Cell(True, line) for line in lines], work)
    assert (outcome.sets, outcome.too_short) == ([], 2)


def test_copied_text_is_flagged_though_it_is_wrapped_anew(tmp_path):
    rng = random.Random(0)
    words = [f"word{i}" for i in range(14)] + ["the"]
    a, b = (". ".join(" ".join(rng.sample(words, 12)) for _ in range(9)) for _ in range(2))
    texts = {"a": a, "b": b, "copy": a.upper().replace(" THE ", "\nthe ")}
    assert sets(tmp_path, {n: [Cell(False, text)] for n, text in texts.items()}) == [{"a", "copy"}]


def test_layout_names_and_comments_leave_a_passage_the_same():
    one = "if n > 1: total = np.sum(t['x'] * .5, axis=0) / n  # mine"
    other = 'if k>1:\n    s = (np.sum(\n  d["x"]*0.50,  # half\n axis = 0,\n) \\\n / k)'
    forms = [set(Given().own_work([Cell(True, code)])) for code in (one, other)]
    assert forms[0] == forms[1] != set()


def test_any_text_can_be_cut_into_passages():
    rng = random.Random(1)
    parts = [*"()[]{}'\"\\\n;:#.=² ", '"""', "1e", "x", "if ", "r'", "\0", "1_"]
    for _ in range(300):
        text = "".join(rng.choices(parts, k=60))
        cells = [Cell(True, text), Cell(False, text)]
        assert all(passage.size > 0 for passage in Given().own_work(cells).values())
        assert Given(cells).own_work(cells) == {}


def test_a_changed_submission_is_compared_again(tmp_path):
    assert sets(tmp_path, CLASS | {"late": CLASS["s1"]}) == [{"s1", "late"}]
    assert sets(tmp_path, CLASS | {"late": HANDOUT}) == []


@pytest.mark.slow
def test_flags_reach_the_report_and_nothing_else(tmp_path):
    course = tmp_path / "course"
    statgrade("init", course, cwd=ROOT)
    shutil.copy(ROOT / "pyproject.toml", course)
    statgrade("build", ACTIVITY, cwd=course)
    notebooks = {f"s{i}": notebook_of(course, ACTIVITY, e) for i, e in enumerate(ENTRIES[:3])}
    copy = disguised(cells_of(notebooks["s0"]), HANDOUT, "verbatim", random.Random(0), None)
    notebooks["twin"] = Notebook(cell("code" if c.is_code else "markdown", c.source) for c in copy)
    notebooks["leak"] = solved(course, ACTIVITY)
    results = grade(course, tmp_path, notebooks, activity=ACTIVITY)
    out = tmp_path / "out"
    report = (out / "report.html").read_text("utf-8")
    assert "twin and s0: 100% alike" in report.replace("s0 and twin", "twin and s0")
    assert "leak and the solution: 100% alike" in report
    assert report.count(">near-copy</a>") == 3
    assert results["twin"]["score"] == results["s0"]["score"]
    assert table(out / "grades.csv", "student")["twin"]["note"] == ""
    for path in (*out.glob("feedback/*"), *out.glob("results/*")):
        assert "near-cop" not in path.read_text("utf-8").lower()


def as_one_function(cells):
    """Work that takes no time to run."""
    lines = "\n".join(c.source for c in cells if c not in HANDOUT).split("\n")
    return "def work():\n    " + "\n    ".join(lines)


def test_nbgraders_submissions_are_compared_with_its_source(tmp_path):
    def notebooks(code):
        return {"one": [answer("work", "") | {"source": code}, check("t", "assert 1", 1)]}

    course, code = tmp_path / "course", as_one_function(CLASS["s1"])
    write_source(course, notebooks(f"### BEGIN SOLUTION\n{code}\n### END SOLUTION"))
    hand_in(course, "leak", notebooks(as_one_function(copy_of(CLASS["s1"]))))
    hand_in(course, "own", notebooks(as_one_function(CLASS["s2"])))
    ours(course)
    report = (tmp_path / "out/report.html").read_text("utf-8")
    assert "leak and the solution" in report
    assert report.count(">near-copy</a>") == 1


def test_otters_submissions_are_compared_even_after_their_text_is_deleted(tmp_path):
    otter_zip(tmp_path, {"t": ok("t", ">>> 1\n1")})
    for name, cells in [*list(CLASS.items())[:5], ("copy", copy_of(CLASS["s1"]))]:
        given = cell("code", as_one_function(CLASS["s7"]))
        otter_student(tmp_path, name, given, cell("code", as_one_function(cells)))
    for _ in range(2):
        done = statgrade("grade-otter", "a.zip", "in", "--out", "out", cwd=tmp_path)
        assert "Near-copies: 2." in done.stdout
        shutil.rmtree(tmp_path / "out/notebooks")
    assert "The solution is not at hand" in (tmp_path / "out/report.html").read_text("utf-8")


def test_the_report_imports_no_numpy():
    code = "import sys, statgrade.report.updating; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.slow
def test_the_list_sorts_and_filters_in_a_browser(tmp_path):
    hostile = "<script>document.title='run'</script>"
    analysis = Analysis([Student("77", "Absent Abe")])
    scores = {"Zoë Low": 2, "Ann Top": 10, hostile: 9, "No File": None}
    scores |= {f"Middle {i}": 9.5 for i in range(2995)}
    for i, (name, score) in enumerate(scores.items()):
        result = Result(activity="a", student=f"u{i}", status="graded", score=score, max=10)
        result.hand_in = HandIn(name=name)
        analysis.add(result, f"u{i}.html")
    path = tmp_path / "report.html"
    injected = report_page(analysis).replace("</body>", f"{hostile}</body>")
    path.write_text(injected, "utf-8")
    with browser_page() as page:
        page.goto(path.as_uri())
        names = page.locator("#students tbody td:first-child")
        assert page.title() != "run"
        assert names.all_inner_texts()[:4] == ["Zoë Low", "Absent Abe", "No File", hostile]
        assert names.first.locator("a").get_attribute("href") == "feedback/u0.html"
        for first in ("Zoë Low", "Ann Top"):
            page.get_by_role("button", name="Score").click()
            assert names.first.inner_text() == first
        page.get_by_role("button", name="Name").click()
        assert names.all_inner_texts()[3:6] == ["Middle 0", "Middle 1", "Middle 2"]
        page.click("#more")
        assert names.count() == 3000
        page.fill("#filter", "low, ZOE")
        assert names.all_inner_texts() == ["Zoë Low"]
