"""Whatever a TA does in whatever order, an exported grade is what a fresh run would give."""

import csv
import io
import shutil
import tempfile
from contextlib import ExitStack, nullcontext
from copy import deepcopy
from dataclasses import replace
from itertools import count, product
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from support import Notebook, solved, statgrade
from test_stale import RANGE_RULE, mend

from statgrade.collect.joining import collect
from statgrade.collect.roster import Student
from statgrade.collect.sheets import read_sheet
from statgrade.course import Course
from statgrade.desk.decisions import Decision, Seen, store_decision, version_shown
from statgrade.desk.opening import open_desk
from statgrade.export.canvas import for_canvas
from statgrade.grading import batch
from statgrade.results.desk_marks import mark_key
from statgrade.results.folder import ResultsFolder
from statgrade.results.notebook_copies import notebooks_in
from statgrade.sandbox.engine import best_guard

WORK = st.tuples(st.booleans(), st.sampled_from(["Errors", "Noises"]))  # the code, the essay
AUTHORS = ("ann", "cy")  # Bob hands in nothing, and has a grade only while he is in Ann's group
ROSTERS = [
    [Student("ann", group="Red"), Student("bob", group="Red"), Student("cy")],
    [Student("ann", group="Red"), Student("bob", group="Blue"), Student("cy")],
    [Student("ann"), Student("bob", group="Blue"), Student("cy", group="Blue"), Student("dee")],
    [Student("bob"), Student("cy")],
]
SHEET = "Student,ID,Section,Tiny (7)\n" + "".join(f",{s},,1\n" for s in ("ann", "bob", "cy", "dee"))


class RememberingGrader:
    """The real grader, asked once about each notebook."""

    def __init__(self, grader):
        self.grader, self.attention, self.known = grader, grader.attention, {}

    def grade(self, submission):
        (notebook,) = notebooks_in(submission)
        if notebook not in self.known:
            self.known[notebook] = self.grader.grade(submission)[0]
        result = deepcopy(self.known[notebook])
        result.student = submission.student
        return result, notebook


@pytest.fixture
def assignments(tiny, tmp_path, monkeypatch):
    """The activity, by whether its grader is mended and whether it has been built again."""
    monkeypatch.setattr(batch, "usable_jobs", lambda wanted: 1)
    rebuilt = shutil.copytree(tiny, tmp_path / "rebuilt")
    source = rebuilt / "solutions/tiny.ipynb"
    Notebook.read(source).replace("That is the end", "This is the end").write(source)
    statgrade("build", cwd=rebuilt)
    with ExitStack() as stack:
        found = {}
        for mended, again in product((False, True), repeat=2):
            root = shutil.copytree(rebuilt if again else tiny, tmp_path / f"{mended}-{again}")
            if mended:
                mend(root)
            real = batch.course_assignment(Course.find(root), "tiny", 60, best_guard(), [])
            grader = RememberingGrader(stack.enter_context(real.open([])))
            found[mended, again] = replace(real, open=lambda _, grader=grader: nullcontext(grader))
        yield found


@pytest.mark.slow
def test_an_exported_grade_is_what_a_fresh_run_gives(tiny, assignments, tmp_path):
    (tmp_path / "canvas.csv").write_text(SHEET)
    sheet, exports = read_sheet(tmp_path / "canvas.csv"), []

    class Week(RuleBasedStateMachine):
        @initialize(first=WORK, second=WORK)
        def start(self, first, second):
            self.root, self.serial = Path(tempfile.mkdtemp(dir=tmp_path)), count()
            self.folder = ResultsFolder(self.root / "graded")
            self.mended = self.rebuilt = False
            self.roster = ROSTERS[0]
            self.attempts = {"ann": [first], "cy": [second]}
            self.received = {}  # the latest attempt that `grade` has been given
            self.on_screen, self.decisions = {}, {}
            self.mark_everything()

        @property
        def assignment(self):
            return assignments[self.mended, self.rebuilt]

        def run_grade(self, numbers, folder):
            download = self.root / f"download-{next(self.serial)}"
            for student, number in numbers.items():
                absolute, word = self.attempts[student][number]
                notebook = solved(tiny).replace("Errors", word)
                if absolute:
                    notebook.answer(spread=RANGE_RULE)
                name = f"HW_{student}_attempt_2027-03-01-10-{number:02}-00_hw.ipynb"
                notebook.write(download / name)
            found = collect(download, "tiny", self.roster, True).submissions
            batch.grade_class(self.assignment, found, folder, 1, self.roster, True)

        def grade_attempts(self, numbers):
            self.run_grade(numbers, self.folder)
            for student, number in numbers.items():
                self.received[student] = max(number, self.received.get(student, 0))

        def work_of(self, author):
            absolute, word = self.attempts[author][self.received[author]]
            return {"spread": absolute, "why": word}

        @rule(student=st.sampled_from(AUTHORS), work=WORK, at_once=st.booleans())
        def resubmit(self, student, work, at_once):
            self.attempts[student].append(work)
            if at_once:
                self.grade({student}, False)

        @rule(students=st.sets(st.sampled_from(AUTHORS), min_size=1), oldest=st.booleans())
        def grade(self, students, oldest):
            self.grade_attempts({s: 0 if oldest else len(self.attempts[s]) - 1 for s in students})

        @rule()
        def mend_the_grader(self):
            self.mended = not self.mended

        @rule()
        def rebuild(self):
            self.rebuilt = True

        @rule(
            roster=st.sampled_from(ROSTERS), students=st.sets(st.sampled_from(AUTHORS), min_size=1)
        )
        def change_the_roster(self, roster, students):
            self.roster = roster
            self.grade(students, False)

        @precondition(lambda self: any(not result.withheld for result in self.folder))
        @rule()
        def open_marking(self):
            batch.refresh(self.folder, self.assignment, may_run=True)
            with open_desk(None, self.folder, False) as desk:
                for work in desk.submissions.works.values():
                    if work.answers:
                        shown = {q: version_shown(desk.submissions, work, q) for q in work.answers}
                        self.on_screen[work.key] = self.work_of(work.key), shown

        @rule(
            author=st.sampled_from(AUTHORS),
            answer=st.sampled_from(["why", "spread"]),
            score=st.sampled_from([0.5, 1.5]),
        )
        def mark(self, author, answer, score):
            handed_in, versions = self.on_screen[author]
            with open_desk(None, self.folder, False) as desk:
                submissions = desk.submissions
                for work in (w for w in submissions.works.values() if w.key == author):
                    revision = submissions.marks.log[mark_key(work.result, answer)].revision
                    seen = [Seen(work.alias, versions[answer], revision)]
                    request = f"request-{next(self.serial)}"
                    decision = Decision(request, answer, seen, score=str(score), comment="Why.")
                    store_decision(submissions, "TA", decision)
                    self.decisions[author, answer, handed_in[answer]] = score

        def fresh_grades(self):
            fresh, grades = ResultsFolder(self.root / f"fresh-{next(self.serial)}"), {}
            self.run_grade(self.received, fresh)
            for result in fresh:
                author = result.hand_in.lead or result.student
                work = self.work_of(author)
                scores = [
                    self.decisions.get((author, a.name, work.get(a.name)), a.score)
                    for a in result.answers
                ]
                if None not in scores:
                    grades[result.student] = sum(scores)
            return grades

        @rule(may_run=st.booleans())
        def export(self, may_run):
            batch.refresh(self.folder, self.assignment, may_run)
            text = for_canvas(sheet, self.folder.brief(), "Tiny").text
            rows = csv.DictReader(io.StringIO(text))
            exports.append({row["ID"]: float(row["Tiny (7)"]) for row in rows if row["ID"]})
            assert exports[-1].items() <= self.fresh_grades().items()

        @rule()
        def mark_everything(self):
            """Nothing stays withheld once the TA has done all that was asked."""
            self.grade(AUTHORS, False)
            self.open_marking()
            for result in self.folder:
                for answer in ("why", "spread"):
                    asked = any(f"`{answer}` changed" in flag for flag in result.staff_flags)
                    if asked or answer in result.waiting:
                        self.mark(result.hand_in.lead or result.student, answer, 1.5)
            self.export(True)
            assert exports[-1] == self.fresh_grades()

        def teardown(self):
            if hasattr(self, "folder"):
                self.export(True)

    run_state_machine_as_test(Week, settings=settings(max_examples=12, stateful_step_count=20))
    assert len({len(exported) for exported in exports}) > 2  # grades were both given and withheld
