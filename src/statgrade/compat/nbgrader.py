"""`statgrade grade-nbgrader`: grades into an nbgrader course's own gradebook and folders."""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any

from statgrade.collect.belongings import all_files, inside
from statgrade.collect.submissions import Submission
from statgrade.collect.uploads import is_notebook
from statgrade.compare.marks import Verdict
from statgrade.compat import common
from statgrade.compat.common import Cells, Options
from statgrade.compat.holding import Attempt, Trial, cannot_run, try_out
from statgrade.compat.nbgrader_cells import Placed, grade_ids, restore, stray_answers
from statgrade.compat.nbgrader_course import NbgraderCourse
from statgrade.compat.nbgrader_output import autograded_notebook, public_notebook
from statgrade.compat.nbgrader_run import NotebookRun, Pass
from statgrade.compat.nbgrader_source import Source, read_source, submissions_of
from statgrade.desk.gradebook import Entry
from statgrade.errors import GraderError, UnreadableError
from statgrade.files import write_file
from statgrade.grading.batch import Assignment
from statgrade.grading.handout import imported_modules
from statgrade.inspection.holds import Hold
from statgrade.results.model import Answer, Result, tidy
from statgrade.results.scoring import Scorer
from statgrade.sandbox.engine import Engine
from statgrade.sandbox.runner import CellRun
from statgrade.sandbox.trace import Fault

# Where no program can start, `os.system` only returns a status. This way it raises an error.
_LOUD_SYSTEM = "\n__import__('os').system = __import__('subprocess').getoutput"
# A program whose status or output decides a test. Nothing can depend on a bare `!command`.
_DECIDES = re.compile(r"\A\s*%%|=\s*[!%]")


@dataclass
class NbgraderMarker:
    source: Source
    engine: Engine
    options: Options
    trial: Trial = field(default_factory=Trial)

    def attention(self, student: str, cause: str) -> Result:
        points = sum(
            c.points for cells in self.source.notebooks.values() for c in cells if c.is_test
        )
        return common.needs_attention(self.source.name, points, student, cause)

    def try_assignment(self, submissions: list[Submission]) -> None:
        """Run the source's solution. Stops if no student could pass one of the tests here."""
        self.trial = try_out(self._attempts(submissions))
        self.trial.own_files = self.source.own_files

    def _attempts(self, submissions: list[Submission]) -> Iterator[Attempt]:
        source = self.source
        sitting = self._sitting(source.solved, source.files | source.withheld)
        for one in chain.from_iterable(sitting.notebooks.values()):
            one.ran = None if one.known and (one.known.is_test or one.known.solution) else "ok"
        sitting.prelude += _LOUD_SYSTEM
        solved = sitting.run(hidden=True)
        for name, placed in sitting.notebooks.items():
            for one, run in zip(placed, solved.runs[name], strict=True):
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
        yield solved.attempt
        # What the source lacks may be a file that students hand in.
        for submission in common.sample_of(submissions):
            with suppress(UnreadableError, GraderError):
                yield self._open(submission)[0].run(hidden=True).attempt

    def _sitting(self, cells: Mapping[str, Cells], files: dict[str, bytes]) -> NotebookRun:
        source = self.source
        notebooks = {
            n: restore(cells[n], known) for n, known in source.notebooks.items() if n in cells
        }
        # Code may open or `%run` any of them, so these copies hold no hidden test.
        readable = {**self.options.supplied, **files} | {
            f"{n}.ipynb": public_notebook(p, source.metadata[n]) for n, p in notebooks.items()
        }
        return NotebookRun(source, self.engine, self.options, notebooks, readable)

    def _open(self, submission: Submission) -> tuple[NotebookRun, dict[str, bytes], list[str]]:
        """Also gives the files that nbgrader would put beside the notebooks, and their names."""
        source, stored = self.source, all_files(submission.uploads)
        found = self._notebooks(stored)
        own = inside(stored, PurePosixPath())
        files = {n: data for n, data in own.items() if source.course.is_copied(n)} | source.files
        cells = {name: document["cells"] for name, (_, document) in found.items()}
        return self._sitting(cells, files), files, [path.name for path, _ in found.values()]

    def grade(self, submission: Submission) -> tuple[Result, None]:
        source = self.source
        sitting, files, names = self._open(submission)
        scored = shown = sitting.run(hidden=True)
        failed = any(run.fault for runs in scored.runs.values() for run in runs)
        # A child that has run a hidden test could repeat it, so messages come from another one.
        if (failed or len(scored.attempt.passed) < len(scored.scores)) and sitting.hides_code:
            shown = sitting.run(hidden=False)
        result = Result(activity=source.name, student=submission.student, status="graded")
        result.file = ", ".join(names)
        for name in source.notebooks:
            if placed := sitting.notebooks.get(name):
                self._add_answers(result, name, placed, scored, shown)
            else:
                self._add_missing(result, name)
        for name, placed in sitting.notebooks.items():
            files[f"{name}.ipynb"] = autograded_notebook(
                placed, scored.runs[name], source.metadata[name], source.course
            )
        code = "\n".join(one.public for placed in sitting.notebooks.values() for one in placed)
        common.hold_answers(result, self.trial, scored.attempt, shown.attempt, code)
        result.max = tidy(sum(answer.max for answer in result.answers if not answer.is_manual))
        folder = source.course.folder("autograded", submission.student, source.name)
        # nbgrader's feedback gets all that is here, so nothing of an earlier run may stay.
        if folder.exists():
            shutil.rmtree(folder)
        for name, content in files.items():
            write_file(folder / name, content)
        return result, None

    def _notebooks(
        self, stored: dict[PurePosixPath, bytes]
    ) -> dict[str, tuple[PurePosixPath, dict[str, Any]]]:
        """Each source notebook's counterpart: by name or, if it was renamed, by its cells' ids."""
        paths = {name: PurePosixPath(f"{name}.ipynb") for name in self.source.notebooks}
        found = {
            n: (p, common.stored_notebook(p, stored[p])) for n, p in paths.items() if p in stored
        }
        if len(found) == len(paths):
            return found
        others = [p for p in stored if is_notebook(p) and p not in paths.values()]
        documents, problems = common.readable_notebooks(stored, others)
        for name in (name for name in paths if name not in found):
            ids = {cell.id for cell in self.source.notebooks[name]}
            fits = [
                p
                for p, d in documents.items()
                if 2 * len(ids.intersection(grade_ids(d["cells"]))) > len(ids)
            ]
            if not fits and len(paths) == len(documents) == 1 and not problems:
                fits = [p for p, d in documents.items() if not any(grade_ids(d["cells"]))]
            if len(fits) > 1:
                raise UnreadableError(f"Several files could be {name}.ipynb. Keep only one.")
            if fits:
                found[name] = fits[0], documents.pop(fits[0])
        if problems and len(found) < len(paths):
            raise problems[0]
        if not found:
            raise UnreadableError(
                f"The submission does not hold {' or '.join(map(str, paths.values()))}."
            )
        return found

    def _add_missing(self, result: Result, name: str) -> None:
        message = f"{name}.ipynb was not handed in."
        for cell in self.source.notebooks[name]:
            if cell.grade or cell.task:
                label = self.source.label(name, cell.id)
                verdict: Verdict = "missing" if cell.is_test else "manual"
                result.answers.append(Answer(label, 0.0, cell.points, verdict, message, 0.0))

    def _add_answers(
        self, result: Result, name: str, placed: list[Placed], scored: Pass, shown: Pass
    ) -> None:
        for place, one in enumerate(placed):
            if (known := one.known) is None:
                continue
            label = self.source.label(name, known.id)
            is_written = known.solution and known.grade
            strays = stray_answers(placed, place, self.source.given) if is_written else []
            blank = known.solution and not one.restored and one.cell["source"] == known.released
            blank = blank and not strays
            if blank:
                result.blank_cells.append(label)
            if known.is_test:
                score, fault = scored.scores[label], scored.runs[name][place].fault
                is_right = score >= known.points and not fault
                message = "" if is_right else _message(shown.runs[name][place], score)
                faults = [fault] if fault else []
                result.answers.append(common.tested(label, score, known.points, faults, message))
            elif known.grade or known.task:
                typed = [one.cell["source"]] if is_written and known.is_answered(one.cell) else []
                is_gone = one.restored and known.solution
                message = "Its cell was not found in the notebook." if is_gone else ""
                mark = 0.0 if blank else None
                answer = Answer(label, mark, known.points, "manual", message, mark, "written")
                answer.text = "\n\n".join(dict.fromkeys(typed + strays))[: common.MAX_TEXT]
                result.answers.append(answer)
        result.student_notes += common.fault_notes(
            run.fault
            for one, run in zip(placed, shown.runs[name], strict=True)
            if not (one.known.is_test if one.known else one.copy_of)
        )


def _message(public: CellRun, score: float) -> str:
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


def nbgrader_assignment(
    root: Path, name: str, options: Options
) -> tuple[Assignment, list[Submission]]:
    source = read_source(NbgraderCourse(root), name)
    course, submissions = source.course, submissions_of(source)

    @contextmanager
    def open_marker(pending: list[Submission]) -> Iterator[NbgraderMarker]:
        local = [
            *source.files,
            *source.withheld,
            *options.supplied,
            *common.written_files(source.code),
            *common.class_files(pending),
        ]
        modules = imported_modules(source.code, top_level=True) | common.class_imports(pending)
        with common.warm_engine(options, modules, local, render=True) as engine:
            engine.probe(
                course.folder("source", ".", name) / f"{next(iter(source.notebooks))}.ipynb"
            )
            marker = NbgraderMarker(source, engine, options)
            marker.try_assignment(pending)
            yield marker

    def record(results: Iterator[Result]) -> None:
        times = {submission.student: submission.hand_in.time for submission in submissions}
        cells = {
            source.label(n, cell.id): (n, cell.id)
            for n, known in source.notebooks.items()
            for cell in known
        }
        entries = [
            Entry(
                result.student,
                "",
                times[result.student],
                {cells[a.name]: a.auto_score for a in result.answers},
                {cells[label] for label in result.blank_cells},
            )
            for result in results
            if result.was_run and result.student in times
        ]
        course.record(
            name, {n: list(map(vars, known)) for n, known in source.notebooks.items()}, entries
        )

    inputs = [repr((source.notebooks, options.timeout, course.settings())).encode()]
    inputs += common.file_inputs(source.files)
    assignment = Assignment(name, lambda: inputs, Scorer(), open_marker, own=False, record=record)
    assignment.gradebook = course.sqlite_file()
    assignment.intact = lambda student: course.folder("autograded", student, name).is_dir()
    return assignment, submissions
