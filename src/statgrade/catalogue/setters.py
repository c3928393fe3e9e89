"""Finds the lines that set the variables which an edit works round."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from statgrade.catalogue.code import Code
from statgrade.catalogue.model import Edit, Scope
from statgrade.inspection.working import Place, place_of


class Setter(NamedTuple):
    use: Place  # where the variable is read
    line: str  # that last set it
    is_copy: bool  # it only gave a new name to a number


def setters(edit: Edit, sources: Sequence[str], scope: Scope) -> Iterator[Setter]:
    code = Code(sources, scope)
    steps = code.of_kinds((ast.Assign, ast.AugAssign))
    for use in code.names:
        wholes = _around(use, code) if edit.is_vague else _standing_for(use, code)
        if {place_of(node, code.statement[use]) for node in wholes}.isdisjoint(edit.rewrites):
            continue
        before = [s for s in steps if code.is_before(s, use) and _sets(s, use, code)]
        if before:
            step = max(before, key=lambda one: place_of(one, code.statement[one]))
            is_copy = isinstance(vars(step)["value"], ast.Name | ast.Constant)
            line = code.text(step).splitlines()[0]
            yield Setter(place_of(use, code.statement[use]), line, is_copy)


def _around(use: ast.Name, code: Code) -> list[ast.AST]:
    return [node for node in (use, *code.ancestors(use)) if isinstance(node, ast.expr)]


def _standing_for(use: ast.Name, code: Code) -> list[ast.AST]:
    """The variable itself, and a call of one of its methods."""
    above = code.ancestors(use)[:2]
    is_asked = isinstance(above[0], ast.Attribute) and getattr(above[1], "func", None) is above[0]
    return [use, above[1]] if is_asked else [use]


def _sets(step: ast.AST, use: ast.Name, code: Code) -> bool:
    stored = (n for n in ast.walk(step) if isinstance(getattr(n, "ctx", None), ast.Store))
    is_in_scope = code.function[step] is code.function[use]
    return is_in_scope and any(getattr(node, "id", "") == use.id for node in stored)
