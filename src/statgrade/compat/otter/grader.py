"""Grades one submission with an Otter autograder's tests, by Otter's rules."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from statgrade.collect.submissions import Submission, encodable
from statgrade.collect.unpacking import all_files
from statgrade.compat.answers import fault_notes, hold_answers, needs_attention, scored_answer
from statgrade.compat.holding import Baseline, RunLog, find_baseline
from statgrade.compat.notebooks import Cells
from statgrade.compat.options import CompatOptions
from statgrade.compat.otter.autograder import Autograder
from statgrade.compat.otter.manual import ManualQuestions, manual_questions
from statgrade.compat.otter.run import OtterOutcome, run_otter_notebook
from statgrade.compat.otter.submissions import find_notebook
from statgrade.compat.support_files import files_below
from statgrade.compat.warming import sample_of
from statgrade.errors import UnreadableError
from statgrade.results.model import Answer, Result, tidy
from statgrade.sandbox.budget import Budget
from statgrade.sandbox.engine import Engine
from statgrade.sandbox.trace import Fault

if TYPE_CHECKING:
    from statgrade.compat.otter.tests import OtterTest


@dataclass
class OtterGrader:
    autograder: Autograder
    tests: dict[str, "OtterTest"]
    engine: Engine
    options: CompatOptions
    manual: ManualQuestions = field(default_factory=ManualQuestions)
    baseline: Baseline = field(default_factory=Baseline)
    given: set[str] = field(default_factory=set)  # the text of the cells that staff wrote

    def attention(self, student: str, cause: str) -> Result:
        points = self.autograder.config.get("points_possible") or sum(
            t.points for t in self.tests.values()
        )
        return needs_attention(self.autograder.name, points, student, cause)

    def _open(self, submission: Submission) -> tuple[PurePosixPath, Cells, dict[str, bytes]]:
        stored = all_files(submission.uploads)
        file, cells = find_notebook(self.autograder, stored)
        own = {
            n: data
            for n, data in files_below(stored, file.parent).items()
            if not n.startswith("tests/")
        }
        return file, cells, {**self.options.supplied, **own, **self.autograder.files}

    def grade(self, submission: Submission) -> tuple[Result, None]:
        file, cells, files = self._open(submission)
        budget = Budget(self.options.timeout)
        scored = shown = self._run(cells, files, budget, hidden=True)
        failed = any(fault for cases in scored.cases.values() for fault in cases.values())
        # A child that has run a hidden test could repeat it, so messages come from another one.
        if failed or any(scored.faults):
            any_hidden = any(case.hidden for test in self.tests.values() for case in test.cases)
            shown = self._run(cells, files, budget, hidden=False) if any_hidden else scored
        config = self.autograder.config
        result = Result(activity=self.autograder.name, student=submission.student, status="graded")
        # Otter keeps one result per test's name.
        answers = {
            t.name: _answer(t, scored.cases[key], shown.cases[key]) for key, t in self.tests.items()
        }
        result.answers, result.file = list(answers.values()), encodable(file.name)
        result.out_of, result.threshold = (
            config.get("points_possible"),
            config.get("score_threshold"),
        )
        result.max = tidy(result.out_of or sum(answer.max for answer in result.answers))
        result.student_notes = fault_notes(shown.faults)
        result.answers += self.manual.answers(cells)
        result.grading_flags = self.manual.findings()
        code = "\n".join(cell["source"] for cell in cells)
        hold_answers(result, self.baseline, scored.log, shown.log, code)
        return result, None

    def check_assignment(self, submissions: list[Submission]) -> None:
        """Find the manual questions, and stop if no student could pass one of the tests here.

        A zip holds no notebook, so then a sample of the class stands in for the staff's.
        """
        solution, sample = self.autograder.solution, []
        for submission in sample_of(submissions):
            with suppress(UnreadableError):
                sample.append((submission, self._open(submission)[1]))
        notebooks = [solution] if solution else [cells for _, cells in sample]
        points = {key: test.points for key, test in self.tests.items()}
        self.manual = ManualQuestions(manual_questions(self.autograder.master, notebooks, points))
        if solution or len(notebooks) > 1:
            self.given = set.intersection(*map(_provided_code, notebooks))
        self.baseline = find_baseline(self._baseline_runs([submission for submission, _ in sample]))

    def _baseline_runs(self, sample: list[Submission]) -> Iterator[RunLog]:
        """Run the staff's solution and then, for as long as more is asked, sample submissions."""
        solution = self.autograder.solution
        if solution:
            cells = [c | {"ran": "ok" if c["source"] in self.given else None} for c in solution]
            files = {**self.options.supplied, **self.autograder.files}
            yield self._run(cells, files, Budget(self.options.timeout), hidden=True).log
        for submission in sample:
            _, cells, files = self._open(submission)
            log = self._run(cells, files, Budget(self.options.timeout), hidden=True).log
            # One student's work may be what breaks a provided cell, or fails to write a file.
            unsure = {"differs", "time"} if len(sample) > 1 else {"differs", "time", "file"}
            log.staff_faults = {h: f for h, f in log.staff_faults.items() if h.cause not in unsure}
            yield log

    def _run(
        self, cells: Cells, files: dict[str, bytes], budget: Budget, hidden: bool
    ) -> OtterOutcome:
        return run_otter_notebook(
            self.engine,
            self.autograder.config,
            self.tests,
            cells,
            files,
            supplied=list(self.options.supplied),
            given=self.given,
            budget=budget,
            hidden=hidden,
        )


def _provided_code(cells: Cells) -> set[str]:
    """Collect the text of the code cells that are not marked as places for an answer."""
    return {
        cell["source"]
        for cell in cells
        if cell["cell_type"] == "code"
        and not re.search(r"otter_(answer|assign_solution)_cell", str(cell["metadata"].get("tags")))
        and not re.search(r"#\s*(BEGIN )?SOLUTION", cell["source"], re.I)
    }


def _sentence(text: str) -> str:
    """End the text with a full stop, so that it does not run into what follows."""
    text = text.strip()
    return text if text.endswith((".", "!", "?", ":")) else f"{text}."


def _answer(
    test: "OtterTest", scored: dict[int, Fault | None], shown: dict[int, Fault | None]
) -> Answer:
    """Score a test from the run with hidden cases, and explain it from the run without them."""
    faults = {place: fault for place, fault in scored.items() if fault}
    public = [place for place in faults if not test.cases[place].hidden]
    parts = []
    for place in public[:3]:
        fault, hint = shown.get(place), test.cases[place].failure_message or ""
        if hint.strip():
            parts.append(_sentence(hint))
        parts.append(_sentence(fault.reason) if fault else "A public test failed.")
    if unseen := len(faults) - len(public):
        parts.append("1 hidden test failed." if unseen == 1 else f"{unseen} hidden tests failed.")
    score = test.score([place not in faults for place in range(len(test.cases))])
    answer = scored_answer(test.name, score, test.points, list(faults.values()), " ".join(parts))
    answer.found = " ".join(map(str, faults))  # students who fail the same cases are shown together
    return answer
