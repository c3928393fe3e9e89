"""Reads an Otter master: the format with raw cells, and the one before Otter 4."""

import re
from typing import Any

import nbformat
import yaml
from otter.assign.blocks import extract_all_fenced_otter_cells
from otter.assign.utils import AssignNotebookFormatException, is_ignore_cell
from otter.test_files.abstract_test import TestCase, TestFile

from statgrade.compat.notebooks import Cells, nested_dict
from statgrade.compat.otter.master import BOUNDARY
from statgrade.errors import UnreadableError
from statgrade.importing.draft import Draft, Question, Test

_ASSIGNMENT = re.compile(r"\s*#\s+ASSIGNMENT\s+CONFIG", re.I)
_OLD_SETTINGS = re.compile(r"^```\s*\nBEGIN (QUESTION|ASSIGNMENT)\b(.*?)^```[ \t]*$", re.M | re.S)
_OLD_TEST = re.compile(r"\s*(#+\s*(hidden\s*)?test\b|\W*#\s*BEGIN TEST CONFIG)", re.I)
_OLD_SOLUTION = re.compile(r"(<strong>|\*\*)solution:?(</strong>|\*\*)", re.I)
_TEST_CONFIG = re.compile(r"\A.*BEGIN\s*TEST\s*CONFIG.*\n((?s:.*?))^.*END\s*TEST\s*CONFIG.*", re.M)
_PLACEHOLDER = re.compile(r"[\W_]*(Type|Write) your answer here, replacing this text[\W_]*")


def read_otter(cells: Cells) -> Draft:
    reader = _Reader()
    for number, stored in enumerate(cells, 1):
        try:
            for cell in extract_all_fenced_otter_cells([nbformat.from_dict(stored)]):
                reader.read(number, cell)
        except (AssignNotebookFormatException, yaml.YAMLError, ValueError, TypeError) as error:
            raise UnreadableError(f"has a fault in cell {number}: {error}") from error
    if reader.blocks:
        raise UnreadableError(f"has a `# BEGIN {reader.blocks[-1]}` that is never ended")
    for question, points in reader.points.items():
        try:
            _share_points(question, points, reader.test_points)
        except (ValueError, TypeError, AssertionError) as error:
            raise UnreadableError(
                f"has faulty points in cell {question.number}: {error}"
            ) from error
    reader.give_students_seed()
    return reader.draft


def _share_points(question: Question, points: Any, stated: dict[Test, Any]) -> None:
    if isinstance(points, dict):
        points = points.get("each", 1) * len(question.tests)
    if not question.tests:
        question.points = float(1 if points is None else points)
        return
    cases = [TestCase("", "", test.is_hidden, stated[test], None, None) for test in question.tests]
    for test, case in zip(
        question.tests, TestFile.resolve_test_file_points(points, cases), strict=True
    ):
        test.points = float(case.points)


class _Reader:
    def __init__(self) -> None:
        self.draft, self.blocks = Draft(), list[str]()
        self.question: Question | None = None
        self.points: dict[Question, Any] = {}
        self.test_points: dict[Test, Any] = {}
        self.seed: dict[str, Any] = {}
        self.is_answered = False  # in the older format, the cell after a question answers it

    def read(self, number: int, cell: Any) -> None:
        kind, text = cell["cell_type"], cell["source"]
        if is_ignore_cell(cell):
            if kind == "code" and not re.fullmatch(r"(\s*(#.*|[\w.]*seed\(.*))*\s*", text):
                self.draft.append(number, True, text, is_staffs=True)
        elif kind == "raw" and _ASSIGNMENT.match(text):
            self._configure(text)
        elif kind == "raw" and (boundary := BOUNDARY.match(text)):
            self._cross(number, boundary[1].upper(), boundary[2].upper(), text)
        elif kind != "code" and (old := _OLD_SETTINGS.search(text)):
            rest = re.sub(r"<!--\s*-->", "", _OLD_SETTINGS.sub("", text))
            if old[1] == "QUESTION":
                self._open(number, old[2])
            else:
                self._configure(old[2])
            self._keep(number, False, rest)
        elif self.question and self.blocks:
            self._in_blocks(self.question, number, cell)
        else:
            self._outside_blocks(number, cell)

    def _configure(self, text: str) -> None:
        settings = nested_dict(yaml.safe_load(text))
        self.draft.listed_files += map(str, settings.get("files") or ())
        self.draft.staff_files += map(str, settings.get("autograder_files") or ())
        self.seed = nested_dict(settings, "seed")

    def give_students_seed(self) -> None:
        """Otter swaps the autograder's seed for another in the handout."""
        if self.seed.get("variable"):
            pattern = rf"(?m)^([ \t]*{re.escape(str(self.seed['variable']))}\s*=)(?!=).*"
            for cell in (cell for cell in self.draft.cells if cell.is_code):
                cell.text = re.sub(pattern, rf"\1 {self.seed.get('student_value')}", cell.text)

    def _open(self, number: int, text: str) -> None:
        settings = nested_dict(yaml.safe_load(text))
        name, end = str(settings.get("name", "question")), self.draft.append(number, False, "")
        self.question = Question(name, number, end, is_manual=bool(settings.get("manual")))
        self.draft.questions.append(self.question)
        self.points[self.question], self.is_answered = settings.get("points"), False
        if settings.get("all_or_nothing"):
            self.draft.note(number, f"{name} was all or nothing. Each answer now earns its share.")

    def _cross(self, number: int, edge: str, block: str, text: str) -> None:
        if edge == "END":
            if self.blocks[-1:] != [block]:
                raise ValueError(f"`# END {block}` does not end the block that is open")
            self.blocks.pop()
            self.question = self.question if self.blocks else None
            return
        if self.blocks != ([] if block == "QUESTION" else ["QUESTION"]):
            raise ValueError(f"`# BEGIN {block}` is out of place")
        self.blocks.append(block)
        if block == "QUESTION":
            self._open(number, text)

    def _keep(self, number: int, is_code: bool, text: str) -> None:
        cell = self.draft.append(number, is_code, "" if _PLACEHOLDER.fullmatch(text) else text)
        if self.question:
            self.question.end = cell
            if is_code:
                self.question.code.append(cell)
            else:
                self.question.prompt += f"\n{text}"

    def _in_blocks(self, question: Question, number: int, cell: Any) -> None:
        is_code, block = cell["cell_type"] == "code", self.blocks[-1]
        is_included = "otter_include" in cell["metadata"].get("tags", ())
        if block == "TESTS":
            if is_code:
                self._test(question, number, cell)
        elif block == "SOLUTION" and not is_code and not is_included:
            question.model_answer += f"\n\n{cell['source']}"
        else:
            self._keep(number, is_code, cell["source"])

    def _outside_blocks(self, number: int, cell: Any) -> None:
        is_code, text, question = cell["cell_type"] == "code", cell["source"], self.question
        is_solution = not is_code and _OLD_SOLUTION.search(text)
        if is_code and _OLD_TEST.match(text) and question:
            self._test(question, number, cell)
        elif is_code and _OLD_TEST.match(text) and re.search("TEST|(?i:hidden)|Test ##", text):
            self.draft.note(number, "A test outside any question was removed.")
        elif is_solution and question:
            question.model_answer += f"\n\n{text}"
        elif is_solution:
            self.draft.append(number, False, text, is_staffs=True)
            self.draft.note(number, "This model answer is in no question. It is now staff-only.")
        else:
            if self.is_answered and not (is_code and "SOLUTION" in text and _is_open(question)):
                self.question = None
            self._keep(number, is_code, text)
        self.is_answered = True

    def _test(self, question: Question, number: int, cell: Any) -> None:
        text = cell["source"]
        config = _TEST_CONFIG.match(text)
        settings = nested_dict(yaml.safe_load(config[1])) if config else {}
        is_hidden = settings.get("hidden", re.match(r"\s*#.*\bhidden\b", text, re.I))
        test = Test(number, _TEST_CONFIG.sub("", text), 0, bool(is_hidden), cell.get("shown", ""))
        question.tests.append(test)
        self.test_points[test] = settings.get("points")


def _is_open(question: Question | None) -> bool:
    return question is not None and not question.tests and not question.model_answer
