"""Small automatic changes to a reference. A grader that passes one is blind to that slip."""

import ast
import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from types import FunctionType
from typing import Any

import numpy as np

from statgrade.author.questions import Code, bare_definition
from statgrade.inspection.functions import globals_used

_OPERATORS: dict[type, type] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Div,
    ast.Pow: ast.Mult,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.USub: ast.UAdd,
}
_REVERSED: dict[type, type] = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Eq: ast.NotEq}
_REVERSED |= {b: a for a, b in _REVERSED.items()}
_STRICTNESS: dict[type, type] = {ast.Lt: ast.LtE, ast.Gt: ast.GtE}
_STRICTNESS |= {b: a for a, b in _STRICTNESS.items()}
_TWINS = {"cdf": "sf", "min": "max", "argmin": "argmax", "ceil": "floor", "sum": "mean"}
_TWINS |= {b: a for a, b in _TWINS.items()}
_MAX_PASSES = 100_000


@dataclass
class Mutant:
    label: str
    code: Code
    boundary: str = ""  # the comparison whose strictness was changed, if that is the change


def _family(reference: Code) -> list[ast.FunctionDef]:
    """The reference, then the plain helpers of its module that it calls."""
    helpers: list[Code] = [
        value
        for value in globals_used(reference).values()
        if isinstance(value, FunctionType) and value.__globals__ is reference.__globals__
    ]
    return [bare_definition(f) for f in (reference, *helpers) if f.__name__ != "<lambda>"]


def _compile(module: ast.Module, reference: Code, **extra: Any) -> Code:
    passes = count()

    def one_more_pass() -> None:
        if next(passes) > _MAX_PASSES:
            raise TimeoutError("the mutant loops for ever")

    for node in ast.walk(module):
        if isinstance(node, ast.While):
            node.body.insert(0, ast.parse("_one_more_pass()").body[0])
    names = reference.__globals__ | extra | {"_one_more_pass": one_more_pass}
    exec(compile(ast.fix_missing_locations(module), "<mutant>", "exec"), names)
    mutated: Code = names[reference.__name__]
    return mutated


Change = Callable[[Any], object]


def _changes(node: ast.AST) -> Iterator[Change]:
    """Each way to alter this node, as a function that alters a copy of it."""
    if (operator := _OPERATORS.get(type(getattr(node, "op", None)))) is not None:
        yield lambda n: setattr(n, "op", operator())
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        value = node.value
        other = (
            not value if isinstance(value, bool) else value + 1 if value % 1 == 0 else value * 0.9
        )
        yield lambda n: setattr(
            n, "value", other if isinstance(other, int) else float(f"{other:.6g}")
        )
    if isinstance(node, ast.keyword) and node.arg == "axis":
        yield lambda n: setattr(n, "value", ast.Constant(int(ast.unparse(n.value) == "0")))
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        method = node.func.attr
        if method in _TWINS:
            yield lambda n: setattr(n.func, "attr", _TWINS[method])
        if method in ("std", "var", "cov", "sem"):
            for ddof in (0, 1):  # libraries differ in their default, so one of these is no change
                yield lambda n, ddof=ddof: _set_ddof(n, ddof)  # type: ignore[misc]
    if isinstance(node, ast.Compare):
        for place, comparison in enumerate(node.ops):
            for table in (_REVERSED, _STRICTNESS):
                if (other_kind := table.get(type(comparison))) is not None:
                    yield lambda n, i=place, kind=other_kind: n.ops.__setitem__(i, kind())  # type: ignore[misc]


def _set_ddof(call: ast.Call, ddof: int) -> None:
    kept = [keyword for keyword in call.keywords if keyword.arg != "ddof"]
    call.keywords = [*kept, ast.keyword("ddof", ast.Constant(ddof))]


def mutants_of(reference: Code) -> Iterator[Mutant]:
    original = ast.Module(list(_family(reference)), [])
    nodes = list(ast.walk(original))
    parents = {child: i for i, node in enumerate(nodes) for child in ast.iter_child_nodes(node)}
    seen = {ast.dump(original)}
    for place, node in enumerate(nodes):
        shown = place
        while isinstance(
            nodes[shown], ast.Constant | ast.keyword | ast.Tuple | ast.Slice | ast.UnaryOp
        ):
            shown = parents[nodes[shown]]
        if isinstance(node, ast.Constant) and getattr(nodes[parents[node]], "arg", "") in (
            "axis",
            "ddof",
        ):
            continue  # changed through their keyword
        if getattr(nodes[parents.get(node, 0)], "arg", "") == "strict":
            continue  # zip's guard is no part of the method
        for change in _changes(node):
            module = copy.deepcopy(original)
            copies = list(ast.walk(module))
            change(copies[place])
            if ast.dump(module) in seen:
                continue
            seen.add(ast.dump(module))
            before, after = (ast.unparse(tree[shown]).split("\n")[0] for tree in (nodes, copies))
            strictness = (
                isinstance(node, ast.Compare)
                and before.replace("=", "") == after.replace("=", "")
                and "!" not in before + after
            )
            yield Mutant(
                f"{before} -> {after}", _compile(module, reference), before if strictness else ""
            )


@dataclass
class Boundary:
    """What an ordering comparison in a reference met."""

    fractional: bool = False  # then < against <= is a matter of convention
    tied: bool = False


def watched(reference: Code) -> tuple[Code, dict[str, Boundary]]:
    """A copy of the reference that notes, as it runs, what each comparison is given."""
    module = ast.Module(list(_family(reference)), [])
    boundaries: dict[str, Boundary] = {}
    last: dict[str, Any] = {}

    def note(text: str, place: int, operand: Any) -> Any:
        if place:
            left, right = np.asarray(last[text]), np.asarray(operand)
            if {left.dtype.kind, right.dtype.kind} <= set("iuf") and (
                (left % 1).any() or (right % 1).any()
            ):
                boundaries[text].fractional = True
                boundaries[text].tied |= bool(np.isclose(left, right, 1e-9, 1e-12).any())
        last[text] = operand
        return operand

    for node in list(ast.walk(module)):
        if isinstance(node, ast.Compare) and any(type(op) in _STRICTNESS for op in node.ops):
            text = ast.unparse(node)
            boundaries[text] = Boundary()
            operands: list[ast.expr] = [
                ast.Call(
                    ast.Name("_note", ast.Load()),
                    [ast.Constant(text), ast.Constant(i), operand],
                    [],
                )
                for i, operand in enumerate((node.left, *node.comparators))
            ]
            node.left, *node.comparators = operands
    return _compile(module, reference, _note=note), boundaries
