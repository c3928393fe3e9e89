"""Takes the checks out of an exam's handout, and records where they stood."""

import ast
import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace

from statgrade.derive.cells import StrippedCell
from statgrade.errors import StatgradeError
from statgrade.inspection.statements import split_cell
from statgrade.key.earlier_editions import Asked
from statgrade.student.files import Checks, dump_checks
from statgrade.student.layout import Layout


def without_outlines(asked: Mapping[str, Asked]) -> dict[str, Asked]:
    """What an exam asks, without saying whether an answer is one value or several."""
    return {name: replace(one, several=None) for name, one in asked.items()}


def without_checks(cells: list[StrippedCell]) -> tuple[list[StrippedCell], dict[str, int]]:
    """Also returns how many of the handout's cells stood before each answer's check."""
    kept: list[StrippedCell] = []
    places: dict[str, int] = {}
    for cell in cells:
        checked = []
        if cell.is_code:
            checked = [name for statement in split_cell(cell.solved) for name in statement.checks]
            blank, solved = (_unchecked(text, cell.place) for text in (cell.blank, cell.solved))
            cell = replace(cell, blank=blank, solved=solved)
        kept.append(cell)
        places |= dict.fromkeys(checked, sum(1 for one in kept if one.blank))
    return kept, places


def dump_exam(checks: Checks, asked: Mapping[str, Asked], places: dict[str, int]) -> str:
    """The text of a checks.json that holds no check."""
    exam = {"asked": list(map(asdict, asked.values())), "places": places}
    layout = Layout(checks.layout.questions, checks.layout.provided)
    stored = json.loads(dump_checks(replace(checks, items=[], layout=layout)))
    return json.dumps(stored | {"exam": exam}) + "\n"


def _calls_of_check(source: str) -> Iterator[ast.Call]:
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(ast.Name("check") | ast.Attribute(ast.Name("check"), "all")):
                yield node


def _unchecked(text: str, place: str) -> str:
    """The cell without its checks. One that had nothing else but comments is left empty."""
    statements = split_cell(text)
    checks = [s.source for s in statements if "check" in s.loads and any(_calls_of_check(s.source))]
    if checks and len(checks) == len(statements) and all(s.startswith("check") for s in checks):
        return ""
    for source in checks:
        before, found, after = f"\n{text}".partition(f"\n{source}")
        rest, _, after = after.partition("\n")
        if not (found and source.startswith("check")) or rest.partition("#")[0].strip("; "):
            raise StatgradeError(
                f"{place}: an exam's handout has no checks, so each needs a line of its own, "
                "outside any loop or function"
            )
        text = f"{before}\n{after}".strip("\n")
    return text
