"""`statgrade grade-otter`: an Otter autograder's tests, by Otter's rules."""

import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from statgrade.collect.belongings import all_files, inside
from statgrade.collect.submissions import Submission, encodable
from statgrade.collect.uploads import is_notebook
from statgrade.errors import GraderError, UnreadableError
from statgrade.existing import common
from statgrade.existing.common import Cells, Options, section
from statgrade.existing.otter_autograder import Autograder, is_assigned, read_autograder
from statgrade.existing.otter_manual import Essays, manual_questions
from statgrade.files import write_file
from statgrade.grading.batch import Assignment
from statgrade.grading.handout import imported_modules
from statgrade.results.ledger import Ledger
from statgrade.results.model import Answer, Result, tidy
from statgrade.run import protocol as wire
from statgrade.run.budget import Budget
from statgrade.run.engine import Engine
from statgrade.run.script import Script, run_script
from statgrade.run.trace import Fault

if TYPE_CHECKING:
    from statgrade.run.otter_tests import Test


def _load_tests(autograder: Autograder) -> dict[str, "Test"]:
    """A test file may import or read a support file as it loads, so those are laid out for it."""
    from statgrade.run.otter_tests import load_test

    tests, before = {}, Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        for name, content in autograder.files.items():
            write_file(Path(folder, name), content)
        os.chdir(folder)
        sys.path.append(folder)
        try:
            for key, stored in autograder.tests.items():
                if re.search(r"\bsubprocess\b|\bos\.system\b", str(stored)):
                    raise ValueError("it starts another program, which a confined notebook may not")
                tests[key] = load_test(stored, f"tests/{key}.py")
        except Exception as error:
            raise GraderError(
                f"{autograder.path}: the test {key} cannot be used: {error}"
            ) from error
        finally:
            sys.path.remove(folder)
            os.chdir(before)
    return tests


@dataclass
class _Pass:
    """The latest result of each test's cases, and what went wrong in the cells."""

    cases: dict[str, dict[int, Fault | None]] = field(default_factory=dict)
    faults: list[Fault | None] = field(default_factory=list)


@dataclass
class OtterMarker:
    autograder: Autograder
    tests: dict[str, "Test"]
    engine: Engine
    options: Options
    essays: Essays = field(default_factory=Essays)

    def attention(self, student: str, cause: str) -> Result:
        points = self.autograder.config.get("points_possible") or sum(
            t.points for t in self.tests.values()
        )
        return common.needs_attention(self.autograder.name, points, student, cause)

    def grade(self, submission: Submission) -> tuple[Result, None]:
        stored = all_files(submission.uploads)
        file, cells = self._notebook(stored)
        own = {
            n: data for n, data in inside(stored, file.parent).items() if not n.startswith("tests/")
        }
        files = {**self.options.supplied, **own, **self.autograder.files}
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
        result.notes = common.fault_notes(shown.faults)
        result.answers += self.essays.answers(cells)
        result.findings = common.missing_packages(shown.faults) * failed + self.essays.findings()
        return result, None

    def find_essays(self, submissions: list[Submission]) -> None:
        notebooks = []
        for submission in [] if self.autograder.solution else common.sample_of(submissions):
            with suppress(UnreadableError):
                notebooks.append(self._notebook(all_files(submission.uploads))[1])
        points = {key: test.points for key, test in self.tests.items()}
        self.essays = Essays(
            manual_questions(
                self.autograder.master, notebooks or [self.autograder.solution], points
            )
        )

    def _notebook(self, stored: dict[PurePosixPath, bytes]) -> tuple[PurePosixPath, Cells]:
        names = [name for name in stored if is_notebook(name)]
        scripts = [
            n
            for n in stored
            if n.suffix == ".py" and n.name not in self.autograder.files and "tests" not in n.parts
        ]
        if not names and len(scripts) == 1:
            source = stored[scripts[0]].decode("utf-8-sig", "replace")
            return scripts[0], [{"cell_type": "code", "source": source, "metadata": {}}]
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

        def work(script: Script) -> _Pass:
            done = _Pass()

            def check(key: str) -> bool:
                if test := self.tests.get(key):
                    places = (i for i, case in enumerate(test.cases) if hidden or not case.hidden)
                    done.cases[key] = {i: script.run_case(test.request(i), i) for i in places}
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
                for source in filter(
                    None, (cell["source"] * (cell["cell_type"] == "code"), checks)
                ):
                    if seeding and not source.startswith("%%"):
                        script.run_cell(seeding, counted=False)
                    done.faults.append(script.run_cell(source).fault)
            for key in self.tests:
                if key not in done.cases:
                    check(key)
            return done

        return run_script(self.engine, files, budget, wire.StartCells(False, True), work)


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
            "statgrade.run.otter_tests",
            *imported_modules(code),
            *common.class_imports(submissions),
        }
        handed_in = common.class_files(submissions)
        with common.warm_engine(
            options, modules, [*autograder.files, *options.supplied, *handed_in]
        ) as engine:
            tests = _load_tests(autograder)
            engine.probe(
                path if path.is_file() else next(p for p in path.rglob("*") if p.is_file())
            )
            marker = OtterMarker(autograder, tests, engine, options)
            marker.find_essays(submissions)
            yield marker

    texts = [cell["source"] for cell in (*autograder.master, *autograder.solution)]
    inputs = [repr((autograder.config, autograder.tests, texts, options.timeout)).encode()]
    inputs += common.file_inputs(autograder.files)
    return Assignment(autograder.name, lambda: inputs, Ledger(), open_marker, own=False)
