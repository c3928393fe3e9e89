"""Finds where code goes wrong when no slip fits, by putting pieces of the reference into it.

If `rmse(price, fitted)` is replaced by the reference's denominator and the answer is then right,
that expression is at fault. What the two are made from often tells why.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from difflib import SequenceMatcher
from itertools import chain

from statgrade.catalogue.code import Code
from statgrade.catalogue.ingredients import typed_wrongly
from statgrade.catalogue.loops import is_draw
from statgrade.catalogue.model import VAGUE, Edit, Scope, Slip
from statgrade.catalogue.roles import is_quantity, is_result, parameters
from statgrade.catalogue.search import Changes, as_edit, vague_changes
from statgrade.catalogue.syntax import CASTS, is_call, number

_MOST, _SHORT = 60, 9
_MAX_NODES = 150  # of an expression, once its variables are written out
_PIECES = (ast.BinOp, ast.Call, ast.Subscript, ast.Compare)


def vague_edits(sources: Sequence[str], scope: Scope, name: str) -> Iterator[Edit]:
    """The last edits to try on the code for the answer `name`."""
    code = Code(sources, scope)
    for change in chain(vague_changes(code), _replaced_pieces(code, name)):
        yield as_edit(change, code, VAGUE)


def _replaced_pieces(code: Code, name: str) -> Changes:
    """Of the likeliest, the smallest come first."""
    scope = code.scope
    function = next((n for n in code.nodes if getattr(n, "name", "") == name), None)
    given = parameters(function.body[0], code) if isinstance(function, ast.FunctionDef) else []
    data = [name for name, kind in scope.variables.items() if kind not in ("function", "other")]
    known = {*(given or data), *scope.columns}
    pieces = dict.fromkeys(p for tree in scope.references for p in _pieces(tree, given, scope))
    pairs = []
    for node in code.nodes:
        is_copied = (number(node) or 0) % 1 and not code.function[node]
        is_step = is_copied or is_quantity(node, code) or is_result(node, code)
        if is_step and code.function[node] is function and (own := _written_out(node, code)):
            for piece in (piece for piece in pieces if piece != own):
                likeness = SequenceMatcher(None, _tokens(own), _tokens(piece), False).ratio()
                pairs.append((1 if is_copied and "(" not in piece else likeness, node, own, piece))
    likeliest = sorted(pairs, key=lambda pair: -pair[0])[:_MOST]
    likeliest.sort(key=lambda pair: (len(_tokens(pair[2])), isinstance(pair[1], ast.Name)))
    for _, node, own, piece in likeliest:
        mine, right = ({*re.findall(r"\w+", text)} & known for text in (own, piece))
        slip = Slip("wrong_step", f"{code.quoted(node)} {_difference(mine, right, own)}", 0)
        slip = typed_wrongly(node, code) if isinstance(node, ast.Constant) else slip
        yield code.put(node, piece), slip, None


def _difference(mine: set[str], right: set[str], own: str) -> str:
    """Other routes have other ingredients, so only one too few or too many shows a cause."""
    wrong = "is not the quantity that is needed there"
    if len(right) == len(mine) + 1 and right > mine:
        return f"{wrong}: it leaves `{min(right - mine)}` out of account."
    if len(mine - right) == 1 >= len(right - mine) and len(_tokens(own)) <= _SHORT:
        return f"{wrong}: it is worked out from `{min(mine - right)}`, and should not be."
    return f"{wrong}."


def _tokens(text: str) -> list[str]:
    return re.findall(r"[\w.]+?\b|[-+*/@<>=~&|]+", text.replace("np.", ""))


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


def _written_out(node: ast.AST, code: Code) -> str:
    """The expression with no variable of the student's own. It is empty if it draws at random."""

    values: dict[str, ast.expr] = {}
    for step in sorted(code.of_kinds((ast.Assign,)), key=code.statement.__getitem__):
        if code.function[step] is code.function[node] and code.is_before(step, node):
            _note(step, values)
    whole = _WriteOut(values).visit(deepcopy(node))
    return "" if any(map(is_draw, ast.walk(whole))) else ast.unparse(whole)


def _pieces(reference: ast.FunctionDef, given: list[str], scope: Scope) -> Iterator[str]:
    """Its expressions that can run in the notebook. The whole result would show nothing."""
    names = (argument.arg for argument in reference.args.args)
    values: dict[str, ast.expr] = {a: ast.Name(b) for a, b in zip(names, given, strict=False)}
    result = getattr(reference.body[-1], "value", None)
    while is_call(result, *CASTS) and result.args:
        result = result.args[0]
    found, whole = [], ""
    for step in reference.body:
        for node in ast.walk(step) if isinstance(step, ast.Assign | ast.Return) else ():
            if node is result:
                whole = ast.unparse(_WriteOut(values).visit(deepcopy(node)))
            elif isinstance(node, _PIECES):
                found.append(_WriteOut(values).visit(deepcopy(node)))
        _note(step, values)
    for piece in found:
        read = {node.id for node in ast.walk(piece) if isinstance(node, ast.Name)}
        can_run = read <= {*given, *scope.variables, "len", "sum", "abs", "min", "max", "range"}
        if can_run and whole not in (text := ast.unparse(piece)):
            yield from [] if any(map(is_draw, ast.walk(piece))) else [text]
