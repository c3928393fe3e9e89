"""Grades one submission of an nbgrader assignment, and writes its `autograded/` folder."""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import PurePosixPath

from statgrade.collect.submissions import Submission
from statgrade.collect.unpacking import all_files
from statgrade.compare.marks import Verdict
from statgrade.compat.answers import (
    MAX_TEXT,
    fault_notes,
    hold_answers,
    needs_attention,
    scored_answer,
)
from statgrade.compat.holding import Baseline, RunLog, cannot_run, find_baseline
from statgrade.compat.nbgrader.output import autograded_notebook, public_notebook
from statgrade.compat.nbgrader.restoring import RestoredCell, restore, stray_answers
from statgrade.compat.nbgrader.run import NbgraderOutcome, SubmissionRun
from statgrade.compat.nbgrader.source import SourceAssignment
from statgrade.compat.nbgrader.submissions import find_notebooks
from statgrade.compat.notebooks import Cells
from statgrade.compat.options import CompatOptions
from statgrade.compat.support_files import files_below
from statgrade.compat.warming import (
    sample_of,
)
from statgrade.errors import GraderError, UnreadableError
from statgrade.files import write_file
from statgrade.inspection.holds import Hold
from statgrade.results.model import Answer, Result, tidy
from statgrade.sandbox.engine import Engine
from statgrade.sandbox.runner import CellRun
from statgrade.sandbox.trace import Fault

# Where no program can start, `os.system` only returns a status. This way it raises an error.
_LOUD_SYSTEM = "\n__import__('os').system = __import__('subprocess').getoutput"
# A program whose status or output decides a test. Nothing can depend on a bare `!command`.
_DECIDES = re.compile(r"\A\s*%%|=\s*[!%]")


@dataclass
class NbgraderGrader:
    source: SourceAssignment
    engine: Engine
    options: CompatOptions
    baseline: Baseline = field(default_factory=Baseline)

    def attention(self, student: str, cause: str) -> Result:
        points = sum(
            c.points for cells in self.source.notebooks.values() for c in cells if c.is_test
        )
        return needs_attention(self.source.name, points, student, cause)

    def check_assignment(self, submissions: list[Submission]) -> None:
        """Run the source's solution. Stops if no student could pass one of the tests here."""
        self.baseline = find_baseline(self._baseline_runs(submissions))
        self.baseline.student_files = self.source.student_files

    def _baseline_runs(self, submissions: list[Submission]) -> Iterator[RunLog]:
        """Run the source's solution and then, for as long as more is asked, sample submissions."""
        source = self.source
        submission_run = self._prepare_run(source.solved, source.files | source.withheld)
        for one in chain.from_iterable(submission_run.notebooks.values()):
            one.ran = None if one.known and (one.known.is_test or one.known.solution) else "ok"
        submission_run.prelude += _LOUD_SYSTEM
        solved = submission_run.run(hidden=True)
        for name, restored in submission_run.notebooks.items():
            for one, run in zip(restored, solved.runs[name], strict=True):
                if (
                    one.known
                    and one.known.is_test
                    and run.skipped
                    and _DECIDES.search(one.known.source)
                ):
                    fault = Fault(
                        "", "It is a shell command.", hold=Hold("program", run.skipped[0])
                    )
                    raise cannot_run(source.label(name, one.known.id), fault)
        yield solved.log
        # What the source lacks may be a file that students hand in.
        for submission in sample_of(submissions):
            with suppress(UnreadableError, GraderError):
                yield self._open(submission)[0].run(hidden=True).log

    def _prepare_run(self, cells: Mapping[str, Cells], files: dict[str, bytes]) -> SubmissionRun:
        source = self.source
        notebooks = {
            n: restore(cells[n], known) for n, known in source.notebooks.items() if n in cells
        }
        # Code may open or `%run` any of them, so these copies hold no hidden test.
        readable = {**self.options.supplied, **files} | {
            f"{n}.ipynb": public_notebook(p, source.metadata[n]) for n, p in notebooks.items()
        }
        return SubmissionRun(source, self.engine, self.options, notebooks, readable)

    def _open(self, submission: Submission) -> tuple[SubmissionRun, dict[str, bytes], list[str]]:
        """Read a submission. Return its run, its support files and its notebooks' file names."""
        source, stored = self.source, all_files(submission.uploads)
        found = find_notebooks(source, stored)
        own = files_below(stored, PurePosixPath())
        files = {n: data for n, data in own.items() if source.course.is_copied(n)} | source.files
        cells = {name: document["cells"] for name, (_, document) in found.items()}
        return self._prepare_run(cells, files), files, [path.name for path, _ in found.values()]

    def grade(self, submission: Submission) -> tuple[Result, None]:
        source = self.source
        submission_run, files, names = self._open(submission)
        scored = shown = submission_run.run(hidden=True)
        failed = any(run.fault for runs in scored.runs.values() for run in runs)
        # A child that has run a hidden test could repeat it, so messages come from another one.
        if (failed or len(scored.log.passed) < len(scored.scores)) and submission_run.hides_code:
            shown = submission_run.run(hidden=False)
        result = Result(activity=source.name, student=submission.student, status="graded")
        result.file = ", ".join(names)
        for name in source.notebooks:
            if restored := submission_run.notebooks.get(name):
                self._add_answers(result, name, restored, scored, shown)
            else:
                self._add_missing(result, name)
        for name, restored in submission_run.notebooks.items():
            files[f"{name}.ipynb"] = autograded_notebook(
                restored, scored.runs[name], source.metadata[name], source.course
            )
        code = "\n".join(
            one.public for restored in submission_run.notebooks.values() for one in restored
        )
        hold_answers(result, self.baseline, scored.log, shown.log, code)
        result.max = tidy(sum(answer.max for answer in result.answers if not answer.is_manual))
        folder = source.course.folder("autograded", submission.student, source.name)
        # nbgrader's feedback gets all that is here, so nothing of an earlier run may stay.
        if folder.exists():
            shutil.rmtree(folder)
        for name, content in files.items():
            write_file(folder / name, content)
        return result, None

    def _add_missing(self, result: Result, name: str) -> None:
        message = f"{name}.ipynb was not handed in."
        for cell in self.source.notebooks[name]:
            if cell.grade or cell.task:
                label = self.source.label(name, cell.id)
                verdict: Verdict = "missing" if cell.is_test else "manual"
                result.answers.append(Answer(label, 0.0, cell.points, verdict, message, 0.0))

    def _add_answers(
        self,
        result: Result,
        name: str,
        restored: list[RestoredCell],
        scored: NbgraderOutcome,
        shown: NbgraderOutcome,
    ) -> None:
        for place, one in enumerate(restored):
            if (known := one.known) is None:
                continue
            label = self.source.label(name, known.id)
            is_written = known.solution and known.grade
            strays = stray_answers(restored, place, self.source.given) if is_written else []
            blank = known.solution and not one.was_missing and one.cell["source"] == known.released
            blank = blank and not strays
            if blank:
                result.blank_cells.append(label)
            if known.is_test:
                score, fault = scored.scores[label], scored.runs[name][place].fault
                is_right = score >= known.points and not fault
                message = "" if is_right else _message(shown.runs[name][place], score)
                faults = [fault] if fault else []
                result.answers.append(scored_answer(label, score, known.points, faults, message))
            elif known.grade or known.task:
                typed = [one.cell["source"]] if is_written and known.is_answered(one.cell) else []
                is_gone = one.was_missing and known.solution
                message = "Its cell was not found in the notebook." if is_gone else ""
                mark = 0.0 if blank else None
                answer = Answer(label, mark, known.points, "manual", message, mark, "written")
                answer.text = "\n\n".join(dict.fromkeys(typed + strays))[:MAX_TEXT]
                result.answers.append(answer)
        result.student_notes += fault_notes(
            run.fault
            for one, run in zip(restored, shown.runs[name], strict=True)
            if not (one.known.is_test if one.known else one.copy_of)
        )


def _message(public: CellRun, score: float) -> str:
    """Explain a failed test, using only what its public part did."""
    if public.fault:
        return str(public.fault)
    if complaint := "".join(o.data.get("text", "") for o in public.outputs if o.kind == "stderr"):
        printed = " ".join(complaint.split())[:300]
        return f"A test that prints a warning fails, and this one printed: {printed}"
    return (
        "The test gave partial credit."
        if score
        else "A hidden test failed, or the test gave no credit."
    )
