"""Things in the wrong order: arguments, entries, results and unpacked values."""

import ast
from itertools import combinations

from statgrade.catalogue.code import Code
from statgrade.catalogue.events import REVERSED
from statgrade.catalogue.model import Slip
from statgrade.catalogue.roles import (
    is_final,
)
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.summaries import AXIS
from statgrade.catalogue.syntax import (
    CASTS,
    called,
    is_call,
    is_count,
    keyword,
    mentions,
    number,
)

ARGUMENTS = Slip(
    "swapped_arguments",
    "Two arguments are swapped. Check the order in which the function takes them.",
)
AXES = Slip("swapped_axes", "The horizontal and the vertical axis are swapped.")
RESULTS = Slip(
    "swapped_results", "The right values are in the wrong order. Check which comes first.", 0.5
)
UNPACKED = Slip(
    "swapped_targets",
    "Two of the unpacked values are mixed up. Check which comes first, and where each is used.",
    0.5,
)
ENTRIES = Slip("swapped_entries", "Two entries are in the wrong order. Check what each one means.")
_TAKE_A_SHAPE = ("poisson", "binomial", "normal", "uniform", "random", "integers", "reshape")
_UNLABELLED = ("ravel", "flatten", "bincount", "diag", "diagonal", "value_counts", "pearsonr")
_SYMMETRIC = {"max", "min", "maximum", "minimum", "print", "range", "arange", "isinstance", "round"}


@finder(37, ast.Call)
def swapped_arguments(call: ast.Call, code: Code) -> Changes:
    given = [*call.args, *(k.value for k in call.keywords if k.arg in ("loc", "scale", "x", "y"))]
    if called(call) in _SYMMETRIC or any(isinstance(a, ast.Starred) for a in given):
        return
    slip = AXES if called(call) in ("plot", "scatter", "bar") else ARGUMENTS
    for (first, one), (second, other) in combinations(enumerate(given[:5]), 2):
        if _suits(call, first, one, code) and not _suits(call, second, one, code):
            continue  # out of its own place it could only pass by broadcasting
        # The order may be right, and the function or its options wrong.
        is_share = is_call(call, "recall_score", "precision_score") or keyword(call, "normalize")
        mends = REVERSED if is_share else _exchanged(one, other, code, slip)
        yield code.swap(one, other), mends, slip if second == first + 1 else None


def _suits(call: ast.Call, place: int, argument: ast.expr, code: Code) -> bool:
    """Whether it is known to be of the kind that a question's function takes there."""
    is_global = isinstance(argument, ast.Name) and not code.function[call]
    kind = code.scope.variables.get(called(argument)) if is_global else None
    kind = "number" if number(argument) is not None else kind
    return [kind] == code.scope.takes.get(called(call), [])[place : place + 1]


def _exchanged(one: ast.expr, other: ast.expr, code: Code, slip: Slip) -> Slip:
    return slip.saying(f"{slip.idea} Look at {code.quoted(one)} and {code.quoted(other)}.")


@finder(27, ast.Tuple, ast.List)
def swapped_entries(node: ast.Tuple | ast.List, code: Code) -> Changes:
    above = code.parent[node]
    while is_call(above, *CASTS):
        above = code.parent[above]
    slip = RESULTS if isinstance(above, ast.Return) else ENTRIES
    is_shape = getattr(above, "arg", "") in ("size", "shape") or is_call(above, *_TAKE_A_SHAPE)
    if isinstance(node.ctx, ast.Load) and len(node.elts) <= 5:
        for one, other in combinations(node.elts, 2):
            mends = _exchanged(one, other, code, slip)
            if is_shape and all(map(is_count, node.elts)):
                idea = f"The shape {code.quoted(node)} does not suit the axis that is then used."
                mends = AXIS.saying(f"{idea} Check what the rows and the columns stand for.")
            yield code.swap(one, other), mends, slip


@finder(26, ast.Assign)
def unpacked_in_a_guessed_order(node: ast.Assign, code: Code) -> Changes:
    """A library's result, whose order only its manual shows."""
    target = node.targets[0]
    if not isinstance(target, ast.Tuple) or not mentions(code.meaning(node.value), *_UNLABELLED):
        return
    if called(target.elts[0]).lower() not in ("tn", "r", "stat", "t"):  # these do come first
        yield from swapped_targets(target, code)


@finder(61, ast.Tuple)  # late, since it also undoes a wrong use of rightly unpacked names
def swapped_targets(node: ast.Tuple, code: Code) -> Changes:
    if isinstance(node.ctx, ast.Store) and len(node.elts) <= 5:
        for one, other in combinations(node.elts, 2):
            mends = UNPACKED.saying(
                f"{code.quoted(one)} and {code.quoted(other)} are swapped: either they are "
                "unpacked in the wrong order here, or each is then used in the other's place."
            )
            yield code.swap(one, other), mends, UNPACKED


@finder(22, ast.Call)
def powers_in_reverse(call: ast.Call, code: Code) -> Changes:
    if is_call(call, "polyval", "poly1d", "Polynomial") and call.args:
        idea = f"`{called(call)}` takes the coefficients in the opposite order of their powers."
        first = call.args[0]
        yield code.put(first, f"{code.atom(first)}[::-1]"), ENTRIES.saying(idea), None


@finder(53, ast.Call, ast.Name, ast.Subscript)
def reversed_result(node: ast.expr, code: Code) -> Changes:
    if is_final(node, code) or is_call(node, "polyfit"):
        yield code.put(node, f"{code.atom(node)}[::-1]"), RESULTS, None
    if isinstance(node, ast.Subscript) and code.text(node.slice) == "::-1":
        yield code.put(node, code.text(node.value)), RESULTS, RESULTS
