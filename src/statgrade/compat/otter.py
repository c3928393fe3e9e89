"""`statgrade grade-otter`: an Otter autograder's tests, by Otter's rules."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from statgrade.collect.belongings import all_files, inside
from statgrade.collect.submissions import Submission, encodable
from statgrade.collect.uploads import is_notebook
from statgrade.compat import common
from statgrade.compat.common import Cells, Options, section
from statgrade.compat.holding import Attempt, Trial, hold_of_test, try_out
from statgrade.compat.otter_autograder import Autograder, is_assigned, load_tests, read_autograder
from statgrade.compat.otter_manual import Essays, manual_questions
from statgrade.errors import UnreadableError
from statgrade.grading.batch import Assignment
from statgrade.grading.handout import imported_modules
from statgrade.inspection.holds import Hold
from statgrade.results.model import Answer, Result, tidy
from statgrade.results.scoring import Scorer
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.budget import Budget
from statgrade.sandbox.engine import Engine
from statgrade.sandbox.runner import Runner, run_notebook
from statgrade.sandbox.trace import Fault

if TYPE_CHECKING:
    from statgrade.compat.otter_tests import Test


@dataclass
class _Pass:
    """The latest result of each test's cases, and what went wrong in the cells."""

    cases: dict[str, dict[int, Fault | None]] = field(default_factory=dict)
    faults: list[Fault | None] = field(default_factory=list)
    attempt: Attempt = field(default_factory=Attempt)


@dataclass
class OtterMarker:
    autograder: Autograder
    tests: dict[str, "Test"]
    engine: Engine
    options: Options
    essays: Essays = field(default_factory=Essays)
    trial: Trial = field(default_factory=Trial)
    given: set[str] = field(default_factory=set)  # the text of the cells that staff wrote

    def attention(self, student: str, cause: str) -> Result:
        points = self.autograder.config.get("points_possible") or sum(
            t.points for t in self.tests.values()
        )
        return common.needs_attention(self.autograder.name, points, student, cause)

    def _open(self, submission: Submission) -> tuple[PurePosixPath, Cells, dict[str, bytes]]:
        stored = all_files(submission.uploads)
        file, cells = self._notebook(stored)
        own = {
            n: data for n, data in inside(stored, file.parent).items() if not n.startswith("tests/")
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
        result.student_notes = common.fault_notes(shown.faults)
        result.answers += self.essays.answers(cells)
        result.grading_flags = self.essays.findings()
        code = "\n".join(cell["source"] for cell in cells)
        common.hold_answers(result, self.trial, scored.attempt, shown.attempt, code)
        return result, None

    def try_assignment(self, submissions: list[Submission]) -> None:
        """Find the manual questions, and stop if no student could pass one of the tests here.

        A zip holds no notebook, so then a sample of the class stands in for the staff's.
        """
        solution, sample = self.autograder.solution, []
        for submission in common.sample_of(submissions):
            with suppress(UnreadableError):
                sample.append((submission, self._open(submission)[1]))
        notebooks = [solution] if solution else [cells for _, cells in sample]
        points = {key: test.points for key, test in self.tests.items()}
        self.essays = Essays(manual_questions(self.autograder.master, notebooks, points))
        if solution or len(notebooks) > 1:
            self.given = set.intersection(*map(_provided, notebooks))
        self.trial = try_out(self._attempts([submission for submission, _ in sample]))

    def _attempts(self, sample: list[Submission]) -> Iterator[Attempt]:
        solution = self.autograder.solution
        if solution:
            cells = [c | {"ran": "ok" if c["source"] in self.given else None} for c in solution]
            files = {**self.options.supplied, **self.autograder.files}
            yield self._run(cells, files, Budget(self.options.timeout), hidden=True).attempt
        for submission in sample:
            _, cells, files = self._open(submission)
            attempt = self._run(cells, files, Budget(self.options.timeout), hidden=True).attempt
            # One student's work may be what breaks a provided cell, or fails to write a file.
            unsure = {"differs", "time"} if len(sample) > 1 else {"differs", "time", "file"}
            attempt.of_staff = {h: f for h, f in attempt.of_staff.items() if h.cause not in unsure}
            yield attempt

    def _notebook(self, stored: dict[PurePosixPath, bytes]) -> tuple[PurePosixPath, Cells]:
        names = [name for name in stored if is_notebook(name)]
        scripts = [
            n
            for n in stored
            if n.suffix == ".py" and n.name not in self.autograder.files and "tests" not in n.parts
        ]
        if not names and len(scripts) == 1:
            source = stored[scripts[0]].decode("utf-8-sig", "replace")
            return scripts[0], [
                {"cell_type": "code", "source": source, "metadata": {}, "ran": None}
            ]
        documents, problems = common.readable_notebooks(stored, names)
        if problems:
            raise problems[0]
        if not documents:  # the only file is graded as blank, or its trouble is named
            documents = {n: common.stored_notebook(n, stored[n]) for n in (names or [*stored])[:1]}
        wanted = self.autograder.config.get("assignment_name")
        labels = {
            name: section(document, "metadata", "otter").get("assignment_name") or wanted
            for name, document in documents.items()
        }
        fitting = [name for name in documents if not wanted or labels[name] == wanted]
        if len(documents) == 1 and not fitting:
            other = str(*labels.values())[:80]
            raise UnreadableError(f"The notebook is for the assignment {other}, not {wanted}.")
        # Beside the assignment's own notebook, one that never uses Otter is scrap paper.
        fitting = [name for name in fitting if is_assigned(documents[name])] or fitting
        found = {json.dumps([c["source"] for c in documents[n]["cells"]]): n for n in fitting}
        if len(found) != 1:
            listed = ", ".join(f"`{name.name}`" for name in found.values()) or "none"
            raise UnreadableError(
                f"The submission needs exactly one notebook of this assignment, and has {listed}."
            )
        (name,) = found.values()
        return name, documents[name]["cells"]

    def _run(
        self, cells: list[dict[str, Any]], files: dict[str, bytes], budget: Budget, hidden: bool
    ) -> _Pass:
        config = self.autograder.config
        seed, variable = config.get("seed"), config.get("seed_variable")
        seeding = f"__import__('numpy').random.seed({seed}), __import__('random').seed({seed});"
        seeding = "" if seed is None else f"{variable} = {seed}" if variable else seeding

        def work(script: Runner) -> _Pass:
            done = _Pass()

            def check(key: str) -> bool:
                if test := self.tests.get(key):
                    done.cases[key] = _run_test(script, test, hidden, done.attempt)
                return key in self.tests

            script.on_check = check
            for cell in cells:
                metadata, own = cell["metadata"], section(cell["metadata"], "otter")
                if "otter_ignore" in str(metadata.get("tags")) or own.get("ignore"):
                    continue
                listed = own["tests"] if isinstance(own.get("tests"), list) else []
                checks = "\n".join(
                    f"__import__('otter').Notebook().check({str(key)!r})" for key in listed
                )
                code = cell["source"] if cell["cell_type"] == "code" else ""
                for source, ran in ((code, cell["ran"]), (checks, None)):
                    if not source:
                        continue
                    if seeding and not source.startswith("%%"):
                        script.run_cell(seeding, counted=False)
                    fault = script.run_cell(source, ran).fault
                    done.faults.append(fault)
                    done.attempt.note(
                        fault, source in self.given or metadata.get("editable") is False
                    )
            for key in self.tests:
                if key not in done.cases:
                    check(key)
            return done

        start = wire.Start(
            False, "statgrade.compat.otter_tests", supplied=list(self.options.supplied)
        )
        return run_notebook(self.engine, files, budget, start, work)


def _provided(cells: Cells) -> set[str]:
    """The text of the code cells that are not marked as places for an answer."""
    return {
        cell["source"]
        for cell in cells
        if cell["cell_type"] == "code"
        and not re.search(r"otter_(answer|assign_solution)_cell", str(cell["metadata"].get("tags")))
        and not re.search(r"#\s*(BEGIN )?SOLUTION", cell["source"], re.I)
    }


def _run_test(
    script: Runner, test: "Test", hidden: bool, attempt: Attempt
) -> dict[int, Fault | None]:
    faults: dict[int, Fault | None] = {}
    hold: Hold | None = None
    for place, case in enumerate(test.cases):
        if hidden or not case.hidden:
            faults[place] = fault = script.run_case(test.request(place), place)
            attempt.note(fault, is_staffs=True)
            if fault and not hold:
                hold = hold_of_test(script, test.code(place), fault)
    score = test.score([not faults.get(place) for place in range(len(test.cases))])
    attempt.settle(test.name, tidy(score) < tidy(test.points), hold)
    return faults


def _answer(
    test: "Test", scored: dict[int, Fault | None], shown: dict[int, Fault | None]
) -> Answer:
    faults = {place: fault for place, fault in scored.items() if fault}
    public = [place for place in faults if not test.cases[place].hidden]
    parts = []
    for place in public[:3]:
        fault, hint = shown.get(place), test.cases[place].failure_message or ""
        parts.append(f"{hint} {fault.reason if fault else 'A public test failed.'}".strip())
    if unseen := len(faults) - len(public):
        parts.append(f"{unseen} hidden test{'s' * (unseen > 1)} failed.")
    score = test.score([place not in faults for place in range(len(test.cases))])
    answer = common.tested(test.name, score, test.points, list(faults.values()), " ".join(parts))
    answer.found = " ".join(map(str, faults))  # students who fail the same cases are shown together
    return answer


def otter_assignment(path: Path, options: Options) -> Assignment:
    autograder = read_autograder(path, options.private)

    @contextmanager
    def open_marker(submissions: list[Submission]) -> Iterator[OtterMarker]:
        code = [
            re.sub(r"(?m)^\s*(>>>|\.\.\.) ", "", text)
            for text in map(str, autograder.tests.values())
        ]
        modules = {
            "statgrade.compat.otter_tests",
            *imported_modules(code),
            *common.class_imports(submissions),
        }
        handed_in = common.class_files(submissions)
        with common.warm_engine(
            options, modules, [*autograder.files, *options.supplied, *handed_in]
        ) as engine:
            tests = load_tests(autograder)
            engine.probe(
                path if path.is_file() else next(p for p in path.rglob("*") if p.is_file())
            )
            marker = OtterMarker(autograder, tests, engine, options)
            marker.try_assignment(submissions)
            yield marker

    texts = [cell["source"] for cell in (*autograder.master, *autograder.solution)]
    inputs = [repr((autograder.config, autograder.tests, texts, options.timeout)).encode()]
    inputs += common.file_inputs(autograder.files)
    return Assignment(autograder.name, lambda: inputs, Scorer(), open_marker, own=False)
