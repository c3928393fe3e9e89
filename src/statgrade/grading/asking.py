"""What a handout asks, read from the handout itself, and the name of its edition."""

import ast
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import astuple

from statgrade.author.earlier import Asked
from statgrade.grading.handout import Handout, short_digest
from statgrade.student.files import Check, read_checks


def edition_of(data: bytes, asked: Mapping[str, Asked]) -> str:
    """A short name for a variant's data.json and for what it asks, both of which are public."""
    questions = json.dumps([astuple(asked[name]) for name in sorted(asked)])
    return f"{short_digest(data)}_{short_digest(questions.encode())}"


def signature(name: str, cells: list[str]) -> tuple[str, ...]:
    """The parameters in the first `def` line of this name."""
    line = re.compile(rf"^def {name}\(.*?\)[^()\n]*:", re.MULTILINE | re.DOTALL)
    for found in filter(None, map(line.search, cells)):
        with suppress(SyntaxError, ValueError):
            tree = ast.parse(f"{found[0]} ...")
            return tuple(node.arg for node in ast.walk(tree) if isinstance(node, ast.arg))
    return ()


def asked_in(checks: list[Check], cells: list[str]) -> dict[str, Asked]:
    """What a handout with these checks and code cells asks, in order."""

    def asked(check: Check) -> Asked:
        if not check.inputs:
            several = check.several or not _is_single(check.shape)
            return Asked(check.name, check.kind, (), 0, tuple(sorted(check.options)), several)
        several = check.kind == "function" and not _is_single(check.ways[0].expected[0])
        parameters, arguments = signature(check.name, cells), len(check.inputs[0])
        return Asked(check.name, check.kind, parameters, arguments, (), several)

    return {check.name: asked(check) for check in checks}


def _is_single(value: object) -> bool:
    return value is None or isinstance(value, str | int | float)


def asked_by(handout: Handout) -> dict[str, Asked]:
    return asked_in(read_checks(handout.folder).items, handout.notebook.code)
