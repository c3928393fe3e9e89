"""Finds a written answer by the words around it, since cell metadata does not survive."""

import re

from statgrade.author.questions import Written
from statgrade.collect.notebook import Cell, Notebook
from statgrade.results.model import Answer

PLACEHOLDER = "*Type your answer here.*"
MAX_LENGTH = 20_000
_LABEL = re.compile(r"[*_]{0,2}Your answer[*_]{0,2} \(`?(\w+)`?\)[*_:]{0,3}")
_PLACEHOLDER = re.compile(r"[*_]?Type your answer here\.?[*_]?")
_PROSE = re.compile(r"(#+|['\"]+)?\s*([^\W\d][\w',.%-]* ){3}")


def label(name: str) -> str:
    return f"**Your answer** (`{name}`):"


def labelled(cell: Cell) -> list[str]:
    """The questions whose answers this cell is meant to hold."""
    return _LABEL.findall(cell.source)


def _lines(cell: Cell) -> list[str]:
    return [line.strip() for line in cell.source.split("\n")]


def _new_text(cell: Cell, known: set[str]) -> str:
    """What the student wrote in the cell. In a code cell, only what reads as sentences."""
    lines = [line for line in _lines(cell) if not line or line not in known]
    lines = [_PLACEHOLDER.sub("", _LABEL.sub("", line)).strip() for line in lines]
    if cell.is_code:
        lines = [line.lstrip("# ") for line in lines if _PROSE.match(line) and "=" not in line[:20]]
    return "\n".join(lines).strip()


def prompt_of(name: str, handout: Notebook) -> str:
    place = next((i for i, cell in enumerate(handout.cells) if name in labelled(cell)), 0)
    return handout.cells[place - 1].source


def find_written(name: str, notebook: Notebook, handout: Notebook) -> str:
    """All new text from the question's prompt or label up to the next cell of the handout."""
    known = {line for cell in handout.cells for line in _lines(cell) if line} - {PLACEHOLDER}
    prompt = max(prompt_of(name, handout).split("\n"), key=len).strip()
    parts: dict[str, None] = {}
    inside = anchored = False
    for cell in notebook.cells:
        if name in labelled(cell) or (not cell.is_code and prompt in cell.source):
            inside = anchored = True
        elif labelled(cell) or not known.isdisjoint(
            line for line in _lines(cell) if len(line) > 11
        ):
            inside = False
        if inside:
            parts[_new_text(cell, known)] = None
    if not anchored:  # prompt and label are gone, so show all text that belongs to no question
        parts = {
            _new_text(c, known): None for c in notebook.cells if not (c.is_code or labelled(c))
        }
    text = "\n\n".join(filter(None, parts))
    return text if len(text) <= MAX_LENGTH else f"{text[:MAX_LENGTH]} [cut: see the notebook]"


def written_answer(item: Written, notebook: Notebook, handout: Notebook) -> Answer:
    text = find_written(item.name, notebook, handout)
    message = "" if text else "No answer was found under this question."
    answer = Answer(item.name, None, item.points, "manual", message, None, "written", text=text)
    if item.completion:
        done = len(text.split()) >= item.min_words
        answer.score = answer.auto_score = item.points * done
        answer.verdict = "correct" if done else "missing"
        if text and not done:
            answer.message = f"This earns its points once it has {item.min_words} words or more."
    return answer
