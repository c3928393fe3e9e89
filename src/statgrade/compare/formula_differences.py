"""Says how a wrong formula differs from the right one, without giving the right one away."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from itertools import chain, islice, permutations

import numpy as np

from statgrade.catalogue import Scope, Slip, edits
from statgrade.catalogue.arithmetic import BRACKETS
from statgrade.catalogue.transforms import EXTRA_ROOT, NO_ROOT, SIGN, UPSIDE_DOWN
from statgrade.compare.forms import Floats
from statgrade.compare.formula_values import MIN_POINTS, Domain, values_of
from statgrade.compare.marks import listed

_MAX_EDITS, _MAX_EDITED = 250, 150  # edits, and the nodes of a formula in which they are tried
_NO_ROOT = NO_ROOT.saying("A square root is missing: this is the square of what is wanted.")
_FACTOR = Slip("constant_factor", "It is off by a constant factor.", 0)
_SHIFT = Slip("constant_term", "It is off by a constant that is added or subtracted.", 0)
_UNDEFINED = Slip(
    "undefined", "It is undefined, as a division by zero or the root of a negative number is.", 0
)


def difference(found: ast.expr, right: ast.expr, domain: Domain, brief: bool) -> Slip | None:
    """The likeliest slip that leads from the right formula to this one.

    With `brief`, the catalogue is left out. Its ideas quote the formula, which in an experiment
    may have been made from right answers.
    """
    if np.isfinite(domain.values(found)).sum() < MIN_POINTS:
        return _UNDEFINED
    one, two = ast.Constant(1), ast.Constant(2)
    for slip, changed in (
        (_NO_ROOT, ast.BinOp(right, ast.Pow(), two)),
        (EXTRA_ROOT, ast.BinOp(right, ast.Pow(), ast.BinOp(one, ast.Div(), two))),
        (SIGN, ast.UnaryOp(ast.USub(), right)),
        (UPSIDE_DOWN, ast.BinOp(one, ast.Div(), right)),
    ):
        if domain.is_same(found, changed):
            return slip
    edit = _half_power(found, right, domain)
    if not (edit or brief):
        edit = _from_catalogue(found, right, domain)
    if edit and edit.name == BRACKETS.name:  # lost brackets may also cancel a symbol
        return edit
    plain = (find(found, right, domain) for find in (_dependence, _constant, _swapped))
    vague = (find(found, right, domain) for find in (_one_symbol, _one_side))
    return next(filter(None, chain(plain, [edit], vague)), None)


def _half_power(found: ast.expr, right: ast.expr, domain: Domain) -> Slip | None:
    """`x^1/2` for `x^(1/2)`."""
    for node in ast.walk(edited := deepcopy(found)):
        match node:
            case ast.BinOp(ast.BinOp(base, ast.Pow(), ast.Constant(1)), ast.Div(), ast.Constant(2)):
                node.left, node.op, node.right = base, ast.Pow(), ast.Constant(0.5)
                if domain.is_same(edited, right):
                    return replace(BRACKETS, credit=0)
    return None


def _dependence(found: ast.expr, right: ast.expr, domain: Domain) -> Slip | None:
    mine, wanted = ([n for n in domain.free if domain.depends_on(t, n)] for t in (found, right))
    if missing := [name for name in wanted if name not in mine]:
        if not mine:
            return Slip("no_symbols", "It is a constant, where a formula is wanted.", 0)
        return Slip("missing_symbol", f"It does not depend on `{missing[0]}`, and it should.", 0)
    if extra := [name for name in mine if name not in wanted]:
        return Slip("extra_symbol", f"It depends on {listed(extra)}, and it should not.", 0)
    return None


def _is_constant(values: Floats) -> bool:
    usable = values[np.isfinite(values)]
    return len(usable) >= MIN_POINTS and np.allclose(usable, usable[0], 1e-7, 0)


def _constant(found: ast.expr, right: ast.expr, domain: Domain) -> Slip | None:
    mine, wanted = domain.values(found), domain.values(right)
    if _is_constant(wanted):
        return None
    with np.errstate(all="ignore"):
        if _is_constant(mine / wanted):
            if abs(np.nanmedian(mine / wanted) - 1) < 0.03:
                return _FACTOR.saying(
                    "It is off by a constant factor near 1. Check each constant, and give it to "
                    "three figures or more."
                )
            return _FACTOR
        return _SHIFT if _is_constant(mine - wanted) else None


def _swapped(found: ast.expr, right: ast.expr, domain: Domain) -> Slip | None:
    points = domain.points
    for one, other in permutations(domain.free[:8], 2):
        swapped = values_of(found, points | {one: points[other], other: points[one]})
        if domain.agree(swapped, domain.values(right)):
            return Slip("swapped_symbols", f"{listed([one, other])} have changed places.", 0)
    return None


def _from_catalogue(found: ast.expr, right: ast.expr, domain: Domain) -> Slip | None:
    wanted = domain.values(right)
    for slip, values in _edited(found, domain):
        if domain.agree(values, wanted):
            return replace(slip, credit=0)
    return None


def _edited(tree: ast.expr, domain: Domain) -> Iterator[tuple[Slip, Floats]]:
    """The catalogue's edits of a formula. They are parsed and worked out, and never run."""
    nodes = list(ast.walk(tree := deepcopy(tree)))
    if len(nodes) > _MAX_EDITED:
        return
    points = {_identifier(name): values for name, values in domain.points.items()}
    for node in nodes:
        if isinstance(node, ast.Name) and node.id in domain.points:
            node.id = _identifier(node.id)
    scope = Scope(dict.fromkeys(filter(None, points), "number"))
    for edit in islice(edits([f"formula = {ast.unparse(tree)}"], scope), _MAX_EDITS):
        with suppress(LookupError, SyntaxError, TypeError):  # it is code, but no formula
            edited = ast.parse(edit.source.removeprefix("formula = "), mode="eval").body
            yield edit.mends, values_of(edited, points)


def _identifier(name: str) -> str:
    return "lam" if name == "lambda" else name


def _one_symbol(found: ast.expr, right: ast.expr, domain: Domain) -> Slip | None:
    """If the two differ by a factor that holds only one of several symbols, that one."""
    ratio = ast.BinOp(found, ast.Div(), right)
    at_fault = [name for name in domain.free if domain.depends_on(ratio, name)]
    if len(at_fault) == 1 and sum(domain.depends_on(right, name) for name in domain.free) > 1:
        return Slip("wrong_dependence", f"It depends on `{at_fault[0]}` in the wrong way.", 0)
    return None


def _one_side(found: ast.expr, right: ast.expr, domain: Domain) -> Slip | None:
    """If both are fractions, perhaps under a root, and one of their two sides agrees, the other."""
    match found, right:
        case ast.Call(func=one, args=[mine]), ast.Call(func=other, args=[wanted]):
            return _one_side(mine, wanted, domain) if ast.dump(one) == ast.dump(other) else None
        case ast.BinOp(top, ast.Div(), bottom), ast.BinOp(above, ast.Div(), below):
            for side, others in (("denominator", (top, above)), ("numerator", (bottom, below))):
                if domain.is_same(*others):
                    return Slip(f"wrong_{side}", f"The difference lies in the {side}.", 0)
    return None
