"""Finds Otter's manually graded questions, and each student's answers to them.

An autograder's zip does not list them. A master notebook has their names and points. The notebooks
made from it have each one between two HTML comments, and its points only if the master set
`show_question_points`.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from statgrade.collect.pictures import with_attachments
from statgrade.compat.answers import MAX_TEXT
from statgrade.compat.notebooks import Cells
from statgrade.compat.otter.master import (
    OtterQuestion,
    master_questions,
)
from statgrade.grading.written import take_pictures
from statgrade.results.model import Answer

_COMMENT = re.compile(r"<!--\s*(BEGIN|END) QUESTION\s*-->")
_POINTS = re.compile(r"^_Points:_ (\d+(?:\.\d+)?)\s*$", re.M)
_CHECK = re.compile(r"""^grader\.check\(["']([^"']+)["']\)$""", re.M)
_PLACEHOLDER = "_Type your answer here, replacing this text._"
UNKNOWN_POINTS = (
    "Otter's files do not say what {} is worth, so there is no final score. Put the master "
    "notebook, with the question's `points`, beside the autograder and run this again."
)


def _regions(cells: Cells) -> list[Cells]:
    """Group the cells, or parts of cells, from each BEGIN QUESTION comment to the next comment."""
    regions: list[Cells] = []
    is_open = False
    for cell in cells:
        is_text = cell["cell_type"] == "markdown"
        parts = _COMMENT.split(cell["source"]) if is_text else [cell["source"]]
        for comment, text in zip(["", *parts[1::2]], parts[::2], strict=True):
            if comment == "BEGIN":
                regions.append([])
            is_open = comment == "BEGIN" if comment else is_open
            if is_open and text.strip():
                regions[-1].append(cell | {"source": text.strip()})
    return regions


def _is_locked(cell: dict[str, Any]) -> bool:
    return cell["metadata"].get("editable") is False


def _commented_questions(cells: Cells, tests: Mapping[str, float]) -> list[OtterQuestion]:
    questions: list[OtterQuestion] = []
    for region in filter(None, _regions(cells)):
        checked = (name for cell in region for name in _CHECK.findall(cell["source"]))
        if any(tests.get(name) for name in checked):
            continue  # its tests give its points, and the comments only put it in the PDF
        asked = [region[0], *filter(_is_locked, region[1:])]
        prompt = "\n\n".join(cell["source"] for cell in asked if cell["cell_type"] == "markdown")
        # Otter shows 0 where the master gives no points.
        points = [float(p) for cell in region for p in _POINTS.findall(cell["source"]) if float(p)]
        questions.append(
            OtterQuestion(f"manual_{len(questions) + 1}", prompt, next(iter(points), None))
        )
    return questions


def manual_questions(
    master: Cells, notebooks: list[Cells], tests: Mapping[str, float]
) -> list[OtterQuestion]:
    """List the manual questions from the master, or else as most of the notebooks have them.

    `tests` gives the points of each automatic test.
    """
    if master:
        questions = [question for question in master_questions(master) if question.is_manual]
        for question in questions:
            if question.name in tests:  # Otter shares the question's points among its tests
                question.points = max(0.0, (question.points or 0) - tests[question.name])
                question.name += "_manual"
        return questions
    lists = list(filter(None, (_commented_questions(cells, tests) for cells in notebooks)))
    votes = Counter(map(repr, lists))
    return max(lists, key=lambda found: (votes[repr(found)], len(found)), default=[])


def _lines(text: str) -> list[str]:
    return [line.strip() for line in _COMMENT.sub("", text).strip().split("\n")]


@dataclass
class ManualQuestions:
    """Finds what a notebook says under each manual question."""

    questions: list[OtterQuestion] = field(default_factory=list)

    def answers(self, cells: Cells) -> list[Answer]:
        return [self._answer(question, cells) for question in self.questions]

    def findings(self) -> list[str]:
        unknown = [f"`{q.name}`" for q in self.questions if q.points is None]
        return [UNKNOWN_POINTS.format(" or ".join(unknown))] if unknown else []

    def _answer(self, question: OtterQuestion, cells: Cells) -> Answer:
        given = {*_lines(question.prompt), _PLACEHOLDER} - {""}
        parts = []
        for cell in self._place(question, cells):
            lines = _POINTS.sub("", _CHECK.sub("", cell["source"])).split("\n")
            text = "\n".join(line for line in lines if line.strip() not in given).strip()
            text = with_attachments(text, cell.get("attachments"), once=True)
            if text:
                parts.append(f"```python\n{text}\n```" if cell["cell_type"] == "code" else text)
        text, pictures = take_pictures("\n\n".join(parts))
        message = "" if text else "No answer was found under this question."
        score = 0.0 if question.points == 0 else None
        answer = Answer(question.name, score, question.points or 0.0, "manual", message, score)
        answer.kind, answer.text, answer.prompt = "written", text[:MAX_TEXT], question.prompt
        answer.pasted = pictures
        return answer

    def _place(self, question: OtterQuestion, cells: Cells) -> Cells:
        """Find the region most like the question's prompt, or else the one in its position."""
        others = {line for q in self.questions if q is not question for line in _lines(q.prompt)}
        telling = set(_lines(question.prompt)) - others - {""}

        def likeness(region: Cells) -> int:
            return len(telling & {line for cell in region for line in _lines(cell["source"])})

        regions = _regions(cells)
        if best := max(map(likeness, regions), default=0):
            return [cell for region in regions if likeness(region) == best for cell in region]
        for place, cell in enumerate(cells):
            if cell["cell_type"] == "markdown" and likeness([cell]):  # its comment was deleted
                reopened = cell | {
                    "source": f"<!-- BEGIN QUESTION -->{_COMMENT.sub('', cell['source'])}"
                }
                return _regions([reopened, *cells[place + 1 :]])[0]
        if len(regions) == len(self.questions):
            return regions[self.questions.index(question)]
        return []
