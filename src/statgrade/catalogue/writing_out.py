"""Writes an expression out in terms of the data, with no variable of its author's own."""

import ast
from collections.abc import Iterator, Mapping
from copy import deepcopy

from statgrade.catalogue.code import Code
from statgrade.catalogue.loops import is_draw
from statgrade.catalogue.model import Scope
from statgrade.catalogue.syntax import CASTS, is_call

_MAX_NODES = 150  # of an expression, once its variables are written out
_PIECES = (ast.BinOp, ast.Call, ast.Subscript, ast.Compare)


class _WriteOut(ast.NodeTransformer):
    def __init__(self, values: Mapping[str, ast.expr]) -> None:
        self.values = values

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.values.get(node.id, node) if isinstance(node.ctx, ast.Load) else node


def _note(step: ast.AST, values: dict[str, ast.expr]) -> None:
    """Keep what an assignment gives each variable, in terms of what the code started from."""
    if not isinstance(step, ast.Assign):
        return
    target, value = step.targets[0], _WriteOut(values).visit(deepcopy(step.value))
    if isinstance(target, ast.Name):
        found = [(target, value)]
    elif isinstance(value, ast.Tuple):
        found = list(zip(getattr(target, "elts", ()), value.elts, strict=False))
    else:
        entries = enumerate(getattr(target, "elts", ()))
        found = [(entry, ast.Subscript(value, ast.Constant(i))) for i, entry in entries]
    for entry, meaning in found:
        if isinstance(entry, ast.Name) and len(list(ast.walk(meaning))) < _MAX_NODES:
            values[entry.id] = meaning


def written_out(node: ast.AST, code: Code) -> str:
    """The expression with no variable of the student's own. It is empty if it draws at random."""
    values: dict[str, ast.expr] = {}
    for step in sorted(code.of_kinds((ast.Assign,)), key=code.statement.__getitem__):
        if code.function[step] is code.function[node] and code.is_before(step, node):
            _note(step, values)
    whole = _WriteOut(values).visit(deepcopy(node))
    return "" if any(map(is_draw, ast.walk(whole))) else ast.unparse(whole)


def right_steps(
    reference: ast.FunctionDef, given: list[str], scope: Scope
) -> Iterator[tuple[ast.expr, bool]]:
    """Its expressions in the student's names, each with whether it is the whole result."""
    names = (argument.arg for argument in reference.args.args)
    values: dict[str, ast.expr] = {a: ast.Name(b) for a, b in zip(names, given, strict=False)}
    values |= {name: ast.parse(text, mode="eval").body for name, text in scope.told.items()}
    result = getattr(reference.body[-1], "value", None)
    while is_call(result, *CASTS) and result.args:
        result = result.args[0]
    for step in reference.body:
        for node in ast.walk(step) if isinstance(step, ast.Assign | ast.Return) else ():
            if node is result or isinstance(node, _PIECES):
                yield _WriteOut(values).visit(deepcopy(node)), node is result
        _note(step, values)


def can_run(piece: ast.AST, given: list[str], scope: Scope) -> bool:
    read = {node.id for node in ast.walk(piece) if isinstance(node, ast.Name)}
    at_hand = {*given, *scope.variables, "len", "sum", "abs", "min", "max", "range"}
    return read <= at_hand and not any(map(is_draw, ast.walk(piece)))
