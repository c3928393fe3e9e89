"""Slips in code that is written twice: a copy that is not adapted, or a draw that is not kept."""

import ast
from collections import defaultdict
from itertools import chain

from statgrade.catalogue.code import Code, Splices
from statgrade.catalogue.loops import is_draw
from statgrade.catalogue.model import Slip
from statgrade.catalogue.roles import parameters
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import is_call, number

REDRAWN = Slip(
    "drawn_again",
    "Each comparison draws again, so the cases are decided on different random numbers. One "
    "trial's numbers should decide them all.",
)
SAME_ENTRY = Slip("same_entry", "Every pass of the loop takes the same entry, and not its own.")
_MAX_COPIES = 4


@finder(6, ast.FunctionDef, ast.For, ast.While)
def drawn_again(block: ast.stmt, code: Code) -> Changes:
    """The same draws in several comparisons, as in an `if` and its `elif`."""
    alike: dict[tuple[str, ...], list[list[ast.AST]]] = defaultdict(list)
    for test in code.nodes:
        if isinstance(test, ast.Compare) and block in code.ancestors(test):
            draws = sorted(filter(is_draw, ast.walk(test)), key=code.text)
            alike[tuple(map(code.text, draws))].append(draws)
    for first, *later in alike.values():
        splices: Splices = ()
        for place, draw in enumerate(first if later else ()):
            splices += code.put(draw, f"(kept_{place} := {code.text(draw)})")
            splices += tuple(code.put(draws[place], f"kept_{place}")[0] for draws in later)
        if splices:
            yield splices[1:] + splices[:1], REDRAWN, None  # the line shown is the second draw's


@finder(37, ast.Subscript)
def same_entry_in_each_pass(node: ast.Subscript, code: Code) -> Changes:
    index = node.slice.elts[0] if isinstance(node.slice, ast.Tuple) else node.slice
    for above in code.ancestors(node) if number(index) in (0, 1) else ():
        for loop in getattr(above, "generators", [above] if isinstance(above, ast.For) else []):
            if isinstance(loop.target, ast.Name):
                place = index if is_call(loop.iter, "range") else node
                yield code.put(place, loop.target.id), SAME_ENTRY, None


@finder(42, ast.FunctionDef)
def copy_not_adapted(function: ast.FunctionDef, code: Code) -> Changes:
    """One argument stands in both of two like pieces, where the second needs another."""
    copies, seen = list[ast.AST](), set[tuple[str, ast.AST]]()
    for node in code.nodes:
        if code.function[node] is function and isinstance(node, ast.expr):
            # A bare name is a copy only beside itself, as in `a * a`.
            is_piece = isinstance(node, ast.Call | ast.BinOp | ast.ListComp)
            place = (code.text(node), function if is_piece else code.parent[node])
            if place in seen and not any(above in copies for above in code.ancestors(node)):
                copies.append(node)
            seen.add(place)
    given = [name for name in parameters(function.body[0], code) if name != "rng"]
    for used in given:
        uses = [[n for n in ast.walk(copy) if getattr(n, "id", "") == used] for copy in copies]
        groups = [group for group in uses if group][:_MAX_COPIES]
        idea = f"`{used}` is used for both of two like things, and each has its own."
        for group in [[*chain(*groups)], *groups]:
            # A single use is tried among the wrong variables.
            for other in (name for name in given if name != used and len(group) > 1):
                splices = tuple(code.rename(use, other)[0] for use in group)
                yield splices, Slip("wrong_variable", idea, 0), None
