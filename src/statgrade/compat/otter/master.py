"""Reads the questions of an Otter master notebook, from which `otter assign` makes the rest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from statgrade.compat.notebooks import Cells, nested_dict
from statgrade.errors import UnreadableError

_FENCED = re.compile(r"^[ \t]*```otter[ \t]*\n(.*?)^[ \t]*```[ \t]*$", re.M | re.S)
BOUNDARY = re.compile(r"\s*#\s+(BEGIN|END)\s+(QUESTION|PROMPT|SOLUTION|TESTS)\b", re.I)
_BEFORE_OTTER_4 = re.compile(r"^```\s*\nBEGIN (QUESTION|ASSIGNMENT)\b", re.M)


@dataclass
class OtterQuestion:
    """Describes one question. Its `points` are None where Otter's files do not give them."""

    name: str
    prompt: str = ""
    points: float | None = None
    is_manual: bool = True
    has_tests: bool = False


def _unfenced(cells: Cells) -> Iterator[tuple[str, str]]:
    """Yield each cell's type and text. An `otter` block in Markdown counts as a raw cell."""
    for cell in cells:
        if cell["cell_type"] != "markdown":
            yield cell["cell_type"], cell["source"]
            continue
        for place, part in enumerate(_FENCED.split(cell["source"])):
            yield "raw" if place % 2 else "markdown", part


def is_master(cells: Cells) -> bool:
    return any(
        (kind == "raw" and BOUNDARY.match(text))
        or (kind == "markdown" and _BEFORE_OTTER_4.search(_without_comments(text)))
        for kind, text in _unfenced(cells)
    )


def _without_comments(text: str) -> str:
    return re.sub(r"<!--.*?-->", "", text, flags=re.S)


def master_questions(cells: Cells) -> list[OtterQuestion]:
    questions: list[OtterQuestion] = []
    in_prompt = False
    for kind, text in _unfenced(cells):
        if kind == "raw" and (boundary := BOUNDARY.match(text)):
            boundary_name = f"{boundary[1]} {boundary[2]}".upper()
            in_prompt = boundary_name == "BEGIN QUESTION"
            if in_prompt:
                questions.append(_question_from_yaml(text))
            elif boundary_name == "BEGIN TESTS" and questions:
                questions[-1].has_tests = True
        elif in_prompt and kind == "markdown":
            questions[-1].prompt = f"{questions[-1].prompt}\n\n{text}".strip()
    return questions


def _question_from_yaml(text: str) -> OtterQuestion:
    try:
        config = nested_dict(yaml.safe_load(text))
    except yaml.YAMLError as error:
        raise UnreadableError(f"has a question whose settings are not YAML: {error}") from error
    points = config.get("points")
    return OtterQuestion(
        str(config.get("name")),
        points=float(points) if isinstance(points, int | float) else None,
        is_manual=bool(config.get("manual")),
    )
