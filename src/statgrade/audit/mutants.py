"""Small automatic changes to a reference. A grader that passes one is blind to that slip."""

import ast
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from itertools import count
from types import FunctionType
from typing import Any

import numpy as np

from statgrade.author.questions import Code, bare_definition
from statgrade.catalogue import edits
from statgrade.inspection.functions import globals_used

# The slips that nearly always change a result. Others, such as swapping two arguments, are too
# often harmless for an author to be asked to explain each one.
_AUDITED = """and_or ddof degrees_of_freedom floor_division matrix_product
    mean_for_sum min_or_max plus_or_minus power_or_product reversed_comparison rounding_direction
    sd_for_variance strict_or_inclusive sum_for_mean times_or_divide variance_for_sd wrong_axis
    wrong_constant wrong_power wrong_sign wrong_tail wrong_option wrong_index range_end
    discrete_end_point log_base missing_root missing_square one_tail_for_two two_tails_for_one
    any_or_all rate_for_scale"""
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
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


def _tidy(side: str) -> str:
    """One side of a label, without needless brackets."""
    try:
        return ast.unparse(ast.parse(side))
    except SyntaxError:
        return side


def _nudged(reference: Code) -> Iterator[Mutant]:
    """Each fractional constant, a little smaller. That is no slip, so the catalogue lacks it."""
    module = ast.Module(list(_family(reference)), [])
    for shown in ast.walk(module):
        for node in ast.iter_child_nodes(shown):
            if (
                isinstance(node, ast.Constant)
                and isinstance(value := node.value, float)
                and value % 1
            ):
                before = ast.unparse(shown)
                node.value = float(f"{value * 0.9:.6g}")
                label, changed = f"{before} -> {ast.unparse(shown)}", deepcopy(module)
                node.value = value
                yield Mutant(label, _compile(changed, reference))


def mutants_of(reference: Code) -> Iterator[Mutant]:
    sources = [ast.unparse(definition) for definition in _family(reference)]
    audited, seen = _AUDITED.split(), {ast.dump(ast.parse("\n".join(sources)))}
    for edit in edits(sources, repeated=False):
        if edit.makes is None or edit.makes.name not in audited:
            continue
        try:
            module = ast.parse("\n".join(edit.applied_to(sources)))
        except SyntaxError:
            continue
        if (tree := ast.dump(module)) in seen:
            continue
        seen.add(tree)
        before, _, after = map(_tidy, edit.label.partition(" -> "))
        boundary = before if edit.makes.name == "strict_or_inclusive" else ""
        yield Mutant(f"{before} -> {after}", _compile(module, reference), boundary)
    yield from _nudged(reference)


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
        if isinstance(node, ast.Compare) and any(isinstance(op, _ORDERINGS) for op in node.ops):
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
