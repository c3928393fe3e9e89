"""Reads an nbgrader source notebook. A question is a run of answer cells and the tests after it."""

import re
import textwrap
from pathlib import Path

from statgrade.compat.nbgrader.cells import NbgraderCell, source_cells
from statgrade.compat.nbgrader.course import NbgraderCourse
from statgrade.compat.notebooks import Cells
from statgrade.errors import UnreadableError
from statgrade.importing.draft import Cell, Draft, Question, Test
from statgrade.importing.solutions import hidden

_STUB = re.compile(r"YOUR (CODE|ANSWER) HERE\s*(raise NotImplementedError\(\)\s*)?")
_AUTOTEST = re.compile(r"(?m)^([ \t]*)###\s*(?:HASHED )?AUTOTEST (.*)")


def is_nbgrader(cells: Cells) -> bool:
    return any(cell["metadata"].get("nbgrader") for cell in cells)


def read_nbgrader(cells: Cells, path: Path) -> Draft:
    roots = (p for p in path.resolve().parents[:4] if (p / "nbgrader_config.py").is_file())
    reader = _Reader(NbgraderCourse(next(roots, path.parent)))
    reader.draft.staff_files += reader.course.not_overwritten(path.resolve().parent.name)
    for number, cell in enumerate(cells, 1):
        # A source may lack ids, which nbgrader's own reader goes by.
        settings = cell["metadata"].get("nbgrader")
        named = {"grade_id": f"cell_{number}"} | (settings if isinstance(settings, dict) else {})
        named["grade_id"] = named["grade_id"] or f"cell_{number}"
        try:
            tracked = source_cells([cell | {"metadata": {"nbgrader": named}}])
        except (ValueError, TypeError) as error:
            raise UnreadableError(f"has faulty points in cell {number}: {error}") from error
        plain = NbgraderCell("", cell["cell_type"], cell["source"], False, False, False, False, 0)
        reader.read(number, tracked[0] if tracked else plain)
    reader.close()
    return reader.draft


def _inside(found: re.Match[str]) -> str:
    return found[found.lastindex or 0].strip("\n")


def _take(regions: re.Pattern[str], text: str) -> tuple[str, str]:
    """The text without these regions, and what they hold."""
    held = (textwrap.dedent(_inside(found)) for found in regions.finditer(text))
    return regions.sub("", text), "\n".join(held).strip()


class _Reader:
    def __init__(self, course: NbgraderCourse) -> None:
        self.course, self.draft, self.prompt = course, Draft(), ""
        self.open: Question | None = None  # the one that the next test belongs to
        self.parts: list[Question] = []  # one for each of its answer cells

    def read(self, number: int, cell: NbgraderCell) -> None:
        is_code = cell.cell_type == "code"
        text, scheme = _take(self.course.mark_schemes, cell.source)
        scheme = re.sub(r"(?m)^\s*#+ ?", "", scheme) if is_code else scheme
        text, tests = _take(self.course.hidden_tests, text)
        name = f"question_{number}" if re.match(r"cell[-_]|[0-9a-f]{16}", cell.id) else cell.id
        if cell.is_test and not cell.task:
            self._test(number, name, f"{text}\n{tests}", cell.points, bool(tests))
            return
        if is_code:
            kept, answer = self.draft.append(number, True, self._marked(text, cell.solution)), ""
        else:
            prompt, answer = _take(self.course.solutions, text)
            if cell.solution and not answer:
                prompt, answer = "", "" if _STUB.fullmatch(text.strip()) else text
            kept = self.draft.append(number, False, prompt)
            self.prompt += f"\n{prompt}"
        is_manual = cell.task or (cell.solution and (cell.grade or not is_code)) or bool(answer)
        if is_manual:
            points = cell.points if cell.grade or cell.task else 0
            question = Question(name, number, kept, points, True, self.prompt)
            question.model_answer, question.mark_scheme = answer, scheme
            question.code += [kept] if is_code else []
            self.draft.questions.append(question)
            self.prompt = self.prompt if is_code else ""
        elif scheme:
            self.draft.append(number, False, scheme, is_staffs=True)
            self.draft.note(number, "This mark scheme is in no marked cell. It is now staff-only.")
        if is_code and (cell.solution or kept.text != text):
            self._answer_cell(kept, name)
        if is_code and tests:
            self._test(number, name, tests, 0, True)

    def _marked(self, text: str, is_solution: bool) -> str:
        """The code with statgrade's markers. An answer cell without any is all solution."""
        if _STUB.search(text) and "NotImplementedError" in text and "SOLUTION" not in text:
            return re.sub(rf"# {_STUB.pattern}", "...\n", text)
        marked = self.course.solutions.sub(lambda found: f"{hidden(_inside(found))}\n", text)
        return hidden(text) if is_solution and marked == text and text.strip() else marked

    def _answer_cell(self, cell: Cell, name: str) -> None:
        if self.open and self.open.tests:
            self.close()
        self.open = self.open or Question(name, cell.number, cell)
        self.open.code.append(cell)
        self.parts.append(Question(name, cell.number, cell, prompt=self.prompt, code=[cell]))
        self.open.end, self.open.prompt, self.prompt = cell, self.prompt, ""

    def _test(self, number: int, name: str, text: str, points: float, is_hidden: bool) -> None:
        end = self.draft.append(number, True, "")
        self.open = self.open or Question(name, number, end)
        if not self.open.tests:
            self.open.end = end
        # An automatic test compares each of its expressions with the solution's value.
        text = _AUTOTEST.sub(lambda found: found[1] + found[2], text)
        self.open.tests.append(Test(number, text, points, is_hidden))

    def close(self) -> None:
        """End the open question. If no test follows its answer cells, each stands alone."""
        manual = [cell for question in self.draft.questions for cell in question.code]
        if self.open and self.open.tests:
            self.draft.questions.append(self.open)
        else:
            self.draft.questions += (one for one in self.parts if one.end not in manual)
        self.open, self.parts = None, []
