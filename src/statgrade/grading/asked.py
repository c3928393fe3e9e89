"""Reads a handout's questions from its built files, and names its edition."""

import ast
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import astuple

import msgspec

from statgrade.grading.handout import Handout, short_digest
from statgrade.key.earlier_editions import Asked
from statgrade.student.files import Check, read_checks


def edition_of(data: bytes, asked: Mapping[str, Asked]) -> str:
    """Name an edition by digests of its data.json and its questions, both of which are public."""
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
    """Describe each question of a handout with these checks and code cells, in order."""

    def asked(check: Check) -> Asked:
        kind, inputs = check.kind, check.examples.inputs if check.examples else ()
        parameters = signature(check.name, cells) if kind.reads == "function" else ()
        several = kind.wants_several(check.outline, check.examples)
        arguments = len(inputs[0]) if inputs else check.outline.get("arguments", 0)
        return Asked(check.name, kind.name, parameters, arguments, kind.offered(), several)

    return {check.name: asked(check) for check in checks}


def asked_by(handout: Handout) -> dict[str, Asked]:
    if handout.exam:
        asked = msgspec.convert(handout.exam["asked"], list[Asked])
        return {one.name: one for one in asked}
    return asked_in(read_checks(handout.folder).items, handout.notebook.code)
