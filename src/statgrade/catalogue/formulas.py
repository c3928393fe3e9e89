"""Slips in the well-known formulas, which are recognised by their shape."""

import ast
import re

from statgrade.catalogue.code import Code
from statgrade.catalogue.end_points import NEW_BASE
from statgrade.catalogue.model import Slip
from statgrade.catalogue.roles import (
    is_final,
    is_quantity,
    parameters,
    surroundings,
    visible_variables,
)
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import called, is_call, is_operation, mentions, number
from statgrade.catalogue.transforms import (
    LOG_CHANGE,
    NO_INVERSE,
    NO_ROOT,
    NO_SQUARE,
    NOT_CENTRED,
    SIGN,
)

NO_CONSTANT = Slip(
    "missing_constant", "The normal density's constant, the part with pi in it, is left out.", 0
)
_NO_FACTORIAL = Slip(
    "missing_constant", "The Poisson probability's factorial of the count is left out.", 0
)
_NO_FAILURES = Slip(
    "missing_factor",
    "The chance of the successes is there, but the factor for the failures is left out.",
    0,
)
_NO_WAYS = Slip(
    "missing_factor",
    "This is the chance of one particular order. The number of orders is left out.",
    0,
)
_ORDERS_COUNTED = Slip(
    "combinations_or_permutations",
    "The denominator lacks a factorial, so each combination is counted once for every order.",
)
_EXPONENT = SIGN.saying("The exponent has the wrong sign. Should the result rise or fall with it?")
_STANDARDISED = Slip(
    "left_standardised", "The result is left in standard units, where the data's own are needed."
)
_NOT_STANDARDISED = Slip(
    "not_standardised", "The deviations are in the data's units, where standard units are needed."
)
_ABSOLUTE_CHANGE = Slip(
    "absolute_change",
    "The change is in the data's own units, and not relative to where it started.",
)
_ONLY_SUCCESSES = Slip(
    "missing_term", "Only the cases where the event happened count. The others are evidence too.", 0
)
_OTHER_CONDITION = Slip(
    "complement_of_the_condition",
    "One minus a conditional probability keeps the same condition. The chance of A given not-B is "
    "not one minus the chance of A given B.",
)
_NOT_WEIGHTED = Slip(
    "missing_factor",
    "In the total, one likelihood is not weighted by the chance of its own case.",
    0,
)
_SPECIAL = "__import__('scipy.special').special"


@finder(28, ast.Call)
def sign_of_an_exponent(call: ast.Call, code: Code) -> Changes:
    if is_call(call, "exp", "expit") and call.args:
        yield code.put(call.args[0], f"-{code.atom(call.args[0])}"), _EXPONENT, None


@finder(17, ast.BinOp)
def change_over_the_new_value(node: ast.BinOp, code: Code) -> Changes:
    change = node.left
    if is_operation(change, ast.Mult):  # as a percentage
        change = change.right if number(change.left) else change.left
    change = code.meaning(change)
    is_change = isinstance(node.op, ast.Div) and is_operation(change, ast.Sub)
    if is_change and code.text(vars(change)["left"]) == code.text(node.right):
        yield code.put(node.right, code.text(vars(change)["right"])), NEW_BASE, None


@finder(33, ast.Call)
def change_not_relative(call: ast.Call, code: Code) -> Changes:
    if not is_call(call, "diff") or not call.args:
        return
    if is_call(code.meaning(call.args[0]), "log"):
        yield code.put(call, f"{code.np}.expm1({code.text(call)})"), LOG_CHANGE, None
    else:
        for scale in ("", "100 * "):
            text = f"{scale}{code.text(call)} / {code.atom(call.args[0])}[:-1]"
            yield code.put(call, text), _ABSOLUTE_CHANGE, None


@finder(33, ast.BinOp)
def likelihood_of_failures(node: ast.BinOp, code: Code) -> Changes:
    """`y * log(p)`, without the term for the cases where `y` is 0."""
    for outcome, log in ((node.left, node.right), (node.right, node.left)):
        if isinstance(node.op, ast.Mult | ast.MatMult) and is_call(log, "log"):
            symbol = "*" if isinstance(node.op, ast.Mult) else "@"
            other = f"{code.text(log.func)}(1 - {code.atom(log.args[0])})"
            text = f"{code.text(node)} + (1 - {code.atom(outcome)}) {symbol} {other}"
            yield code.put(node, text), _ONLY_SUCCESSES, None


@finder(33, ast.BinOp)
def complement_of_the_wrong_event(node: ast.BinOp, code: Code) -> Changes:
    """One minus an update from a prior and two likelihoods, for the update on the opposite news."""
    call = code.meaning(node.right)
    is_complement = isinstance(node.op, ast.Sub) and number(node.left) == 1
    if is_complement and isinstance(call, ast.Call) and len(call.args) == 3:
        prior, one, other = map(code.atom, call.args)
        text = f"{code.text(call.func)}({prior}, 1 - {one}, 1 - {other})"
        yield code.put(node, text), _OTHER_CONDITION, None


@finder(50, ast.BinOp, ast.Name)
def likelihood_not_weighted(node: ast.expr, code: Code) -> Changes:
    """A term of the total in Bayes' rule, without the prior of its own hypothesis."""
    total = code.parent[node]
    if not is_operation(total, ast.Add):
        return
    other = code.meaning(total.left if node is total.right else total.right)
    for prior in (other.left, other.right) if is_operation(other, ast.Mult) else ():
        if isinstance(prior, ast.Name) and any(
            is_operation(n, ast.Div) and code.meaning(n.right) is total for n in code.nodes
        ):
            yield code.put(node, f"{code.atom(node)} * (1 - {prior.id})"), _NOT_WEIGHTED, None


@finder(25, ast.BinOp)
def unexplained_share(node: ast.BinOp, code: Code) -> Changes:
    """`sqrt(1 - r ** 2)`, without its square or without its root."""
    if not isinstance(node.op, ast.Sub) or number(node.left) != 1:
        return
    above = code.parent[node]
    has_root = is_call(above, "sqrt") or is_operation(above, ast.Pow)
    if is_operation(node.right, ast.Pow) and number(node.right.right) == 2 and not has_root:
        yield code.put(node, f"{code.atom(node)} ** 0.5"), NO_ROOT, None
    if has_root and (is_call(above, "sqrt") or number(vars(above)["right"]) == 0.5):
        slip = NO_SQUARE.saying(f"{code.quoted(node.right)} is not squared under the root.")
        yield code.put(node.right, f"{code.atom(node.right)} ** 2"), slip, None


@finder(43, ast.BinOp)
def binomial_factor(node: ast.BinOp, code: Code) -> Changes:
    if not isinstance(node.op, ast.Pow) or number(node.right) in (2, 3, 0.5):
        return
    text, chance, count = code.atom(node), code.atom(node.left), code.atom(node.right)
    names = [name for name in visible_variables(node, code, "number") if name != count]
    sizes = [name for name in names if re.match("[nN](_|$)|total|trials", name)][:3]
    for size in sizes:
        yield code.put(node, f"{text} * (1 - {chance}) ** ({size} - {count})"), _NO_FAILURES, None
        yield code.put(node, f"{text} * {_SPECIAL}.comb({size}, {count})"), _NO_WAYS, None
        yield code.put(node, f"{text} * {_SPECIAL}.comb({count}, {size})"), _NO_WAYS, None
    if any(is_call(other, "exp") for other in surroundings(node, code)):
        yield code.put(node, f"{text} / {_SPECIAL}.factorial({count})"), _NO_FACTORIAL, None


@finder(33, ast.BinOp)
def one_factorial_short(node: ast.BinOp, code: Code) -> Changes:
    top, bottom = code.meaning(node.left), code.meaning(node.right)
    is_ratio = isinstance(node.op, ast.Div | ast.FloorDiv)
    if is_ratio and is_call(top, "factorial") and is_call(bottom, "factorial"):
        rest = f"{code.text(top.func)}({code.atom(top.args[0])} - {code.atom(bottom.args[0])})"
        yield code.put(node.right, f"{code.atom(node.right)} * {rest}"), _ORDERS_COUNTED, None


@finder(43, ast.expr)
def constant_of_a_density(node: ast.expr, code: Code) -> Changes:
    if not is_final(node, code):
        return
    words, text, np = set(map(called, surroundings(node, code))), code.atom(node), code.np
    if "exp" in words and "pi" not in words:
        yield code.put(node, f"{text} / (2 * {np}.pi) ** 0.5"), NO_CONSTANT, None
    for data in parameters(node, code)[:1] if "log" in words and "pi" not in words else ():
        yield code.put(node, f"{text} - len({data}) * {np}.log(2 * {np}.pi) / 2"), NO_CONSTANT, None
        factorials = f"{_SPECIAL}.gammaln({np}.add({data}, 1)).sum()"
        yield code.put(node, f"{text} - {factorials}"), _NO_FACTORIAL, None


@finder(46, ast.Name, ast.BinOp)
def raw_moment(node: ast.expr, code: Code) -> Changes:
    """A power of the values, or of their deviations, where that of their z-scores is needed."""
    above = code.parent[node]
    if not is_operation(above, ast.Pow) or node is not above.left or number(above.right) == 0.5:
        return
    text = code.atom(node)
    if isinstance(node, ast.Name):
        yield code.put(node, f"{text} - {code.np}.mean({text})"), NOT_CENTRED, None
    if number(above.right) in (3, 4):
        yield code.put(node, f"{text} / {code.np}.std({text})"), _NOT_STANDARDISED, None


@finder(46, ast.Name)
def covariance_not_inverted(node: ast.Name, code: Code) -> Changes:
    is_whole = is_quantity(node, code) and not mentions(code.parent[node], "inv", "solve", "len")
    if is_whole and re.search("(?i)cov", node.id):
        yield code.put(node, f"{code.np}.linalg.inv({node.id})"), NO_INVERSE, None


@finder(63, ast.expr)
def left_in_standard_units(node: ast.expr, code: Code) -> Changes:
    names = visible_variables(node, code, "number") if is_final(node, code) else []
    for mean in [name for name in names if re.search("mu|mean", name)][:2]:
        for sd in [name for name in names if re.search("sig|sd|std", name)][:2]:
            yield code.put(node, f"{mean} + {sd} * {code.atom(node)}"), _STANDARDISED, None
