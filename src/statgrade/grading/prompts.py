"""Finds how a handout asks for each answer: the question's number, and its text."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from statgrade.collect.notebook import Cell, Notebook

LABEL = re.compile(r"[*_]{0,2}Your answer[*_]{0,2} \(`?(\w+)`?\)[*_:]{0,3}")
_NUMBER = re.compile(
    r"^[#*_> \t]*((?:Question|Exercise|Problem|Task) \d+(?:\.\d+)*[a-z]?)\b", re.MULTILINE
)
_HEADING = re.compile(r"^#{1,3} ", re.MULTILINE)
_MAX_PROMPT = 6000


class Prompt(NamedTuple):
    question: str = ""  # such as "Question 7", if the handout numbers it
    text: str = ""  # in Markdown


def label(name: str) -> str:
    return f"**Your answer** (`{name}`):"


def labelled(cell: Cell) -> list[str]:
    """The questions whose answers this cell is meant to hold."""
    return LABEL.findall(cell.source)


def prompts_in(handout: Notebook, names: Iterable[str]) -> dict[str, Prompt]:
    return {name: _prompt(handout.cells[: _place(name, handout.cells)]) for name in names}


def _place(name: str, cells: tuple[Cell, ...]) -> int:
    """The cell that is left for the answer or, failing that, the one that checks it."""
    word = re.escape(name)
    defines = rf"^(def {word}\(|([\w ]+, *)*{word} *(,[\w ,]*)?=(?!=))"
    checks = rf"""^check\(.*["']{word}["']"""
    for pattern in (defines, checks):
        for place, cell in enumerate(cells):
            if name in labelled(cell) or (cell.is_code and re.search(pattern, cell.source, re.M)):
                return place
    return 0


def _prompt(before: tuple[Cell, ...]) -> Prompt:
    """The text since the last question's number, or else the nearest text."""
    texts = [cell.source for cell in before if not (cell.is_code or labelled(cell))]
    since = "\n\n".join(texts)
    if numbers := list(_NUMBER.finditer(since)):
        last = numbers[-1]
        if not _HEADING.search(since, last.end()):  # a heading would open another part
            return Prompt(last[1], since[last.start() :][:_MAX_PROMPT])
    return Prompt("", "".join(texts[-1:])[-_MAX_PROMPT:])
