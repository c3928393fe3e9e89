"""`statgrade grade-nbgrader`: grades into an nbgrader course's own gradebook and folders."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from statgrade.collect.belongings import all_files, inside
from statgrade.collect.submissions import Submission
from statgrade.collect.uploads import is_notebook
from statgrade.errors import GraderError, UnreadableError
from statgrade.existing import common
from statgrade.existing.common import Options
from statgrade.existing.nbgrader_cells import Placed, SourceCell, grade_ids, restore, stray_answers
from statgrade.existing.nbgrader_course import NbgraderCourse
from statgrade.existing.nbgrader_output import autograded_notebook, public_notebook, stored_output
from statgrade.existing.nbgrader_source import Source, read_source, submissions_of
from statgrade.files import write_file
from statgrade.grading.batch import Assignment
from statgrade.grading.handout import imported_modules
from statgrade.marking.gradebook import Entry
from statgrade.results.ledger import Ledger
from statgrade.results.model import Answer, Result, tidy
from statgrade.run import protocol as wire
from statgrade.run.budget import Budget
from statgrade.run.engine import Engine
from statgrade.run.script import CellRun, Script, run_script

_MAX_OUTPUTS = 40 * 2**20
_ENVIRONMENT = "__import__('os').environ['NBGRADER_EXECUTION'] = 'autograde'"


@dataclass
class NbgraderMarker:
    source: Source
    engine: Engine
    options: Options

    def attention(self, student: str, cause: str) -> Result:
        points = sum(
            c.points for cells in self.source.notebooks.values() for c in cells if c.is_test
        )
        return common.needs_attention(self.source.name, points, student, cause)

    def grade(self, submission: Submission) -> tuple[Result, None]:
        source, stored = self.source, all_files(submission.uploads)
        found = self._notebooks(stored)
        own = inside(stored, PurePosixPath())
        files = {n: data for n, data in own.items() if source.course.is_copied(n)} | source.files
        notebooks = {n: restore(d["cells"], source.notebooks[n]) for n, (_, d) in found.items()}
        # Code may open or `%run` any of them, so these copies hold no hidden test.
        readable = {**self.options.supplied, **files} | {
            f"{n}.ipynb": public_notebook(p, source.metadata[n]) for n, p in notebooks.items()
        }
        result = Result(activity=source.name, student=submission.student, status="graded")
        result.file = ", ".join(path.name for path, _ in found.values())
        for name, cells in source.notebooks.items():
            if name not in found:
                graded = (cell for cell in cells if cell.grade or cell.task)
                message = f"{name}.ipynb was not handed in."
                result.answers += [
                    Answer(
                        source.label(name, c.id),
                        0.0,
                        c.points,
                        "missing" if c.is_test else "manual",
                        message,
                        0.0,
                    )
                    for c in graded
                ]
                continue
            placed = notebooks[name]
            runs = self._grade_notebook(name, placed, readable, result)
            files[f"{name}.ipynb"] = autograded_notebook(
                placed, runs, source.metadata[name], source.course
            )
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

    def _grade_notebook(
        self, name: str, placed: list[Placed], files: dict[str, bytes], result: Result
    ) -> list[CellRun]:
        budget = Budget(self.options.timeout)
        runs = shown = self._run(placed, files, budget, hidden=True)
        scores = {
            p.known.id: self._score(p.known, run)
            for p, run in zip(placed, runs, strict=True)
            if p.known and p.known.is_test
        }
        lost = any(
            p.known and p.known.is_test and scores[p.known.id] < p.known.points for p in placed
        )
        # A child that has run a hidden test could repeat it, so messages come from another one.
        if (lost or any(run.fault for run in runs)) and any(
            self._is_run(p) and p.public.rstrip("\n") != p.cell["source"].rstrip("\n")
            for p in placed
        ):
            shown = self._run(placed, files, budget, hidden=False)
        for place, (one, run, public) in enumerate(zip(placed, runs, shown, strict=True)):
            if (known := one.known) is None:
                continue
            label = self.source.label(name, known.id)
            blank = known.solution and not one.restored and one.cell["source"] == known.released
            is_written = known.solution and known.grade
            strays = stray_answers(placed, place, self.source.given) if is_written else []
            blank = blank and not strays
            if blank:
                result.blank_cells.append(label)
            if known.is_test:
                faults = [run.fault] if run.fault else []
                message = (
                    ""
                    if scores[known.id] >= known.points and not faults
                    else _message(public, scores[known.id])
                )
                result.answers.append(
                    common.tested(label, scores[known.id], known.points, faults, message)
                )
            elif known.grade or known.task:
                typed = [one.cell["source"]] if is_written and known.is_answered(one.cell) else []
                text = "\n\n".join(dict.fromkeys(typed + strays))[: common.MAX_TEXT]
                is_gone = one.restored and known.solution
                message = "Its cell was not found in the notebook." if is_gone else ""
                score = 0.0 if blank else None
                result.answers.append(
                    Answer(
                        label, score, known.points, "manual", message, score, "written", text=text
                    )
                )
        plain = [
            run.fault
            for one, run in zip(placed, shown, strict=True)
            if not (one.known.is_test if one.known else one.copy_of)
        ]
        result.notes += common.fault_notes(plain)
        result.findings += common.missing_packages(run.fault for run in shown) * lost
        return runs

    def _is_run(self, one: Placed) -> bool:
        return one.cell["cell_type"] == "code" and self.source.course.skip_tag not in one.tags

    def _run(
        self, placed: list[Placed], files: dict[str, bytes], budget: Budget, hidden: bool
    ) -> list[CellRun]:
        def work(script: Script) -> list[CellRun]:
            script.run_cell(_ENVIRONMENT, counted=False)
            runs, room = [], _MAX_OUTPUTS
            for one in placed:
                source = one.cell["source"] if hidden else one.public
                runs.append(script.run_cell(source) if self._is_run(one) else CellRun())
                room -= sum(
                    len(text) for output in runs[-1].outputs for text in output.data.values()
                )
                if room < 0:
                    runs[-1].outputs = [
                        wire.Output(
                            o.kind,
                            {
                                k: v[:200]
                                for k, v in o.data.items()
                                if "/" not in k or k == "text/plain"
                            },
                        )
                        for o in runs[-1].outputs
                    ]
            return runs

        if not hidden:  # the statements differ, so what was fatal before is not in the same place
            budget = Budget(
                budget.cell, timeouts=budget.timeouts, finished=budget.finished, spent=budget.spent
            )
        return run_script(self.engine, files, budget, wire.StartCells(True, False), work)

    def _score(self, test: SourceCell, run: CellRun) -> float:
        if run.fault:
            return 0.0
        cell = {
            "cell_type": "code",
            "source": "",
            "metadata": test.metadata(),
            "outputs": [stored_output(o, 0) for o in run.outputs],
        }
        try:
            return self.source.course.score(cell)
        except ValueError as error:
            raise GraderError(f"the test {test.id}: {error}") from error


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
            yield NbgraderMarker(source, engine, options)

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
    assignment = Assignment(name, lambda: inputs, Ledger(), open_marker, own=False, record=record)
    assignment.gradebook = course.sqlite_file()
    assignment.intact = lambda student: course.folder("autograded", student, name).is_dir()
    return assignment, submissions
