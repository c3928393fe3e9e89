"""A term, factor, divisor or condition of a formula that is lost or extra."""

import ast

from statgrade.catalogue.code import Code
from statgrade.catalogue.events import TIES
from statgrade.catalogue.formulas import NO_CONSTANT
from statgrade.catalogue.model import Slip
from statgrade.catalogue.roles import (
    is_final,
    is_quantity,
    is_result,
    parameters,
    unused_needs,
    unused_parameters,
    visible_variables,
)
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import called, is_call, is_count, is_operation, mentions, number
from statgrade.catalogue.transforms import NOT_CENTRED

# What is left without a part may be a bare input, as in a stub, so these earn nothing.
NO_TERM = Slip("missing_term", "A term of the formula is left out.", 0)
EXTRA_TERM = Slip("extra_term", "A term is added or subtracted that does not belong there.")
NO_FACTOR = Slip("missing_factor", "A factor of the formula is left out.", 0)
EXTRA_FACTOR = Slip("extra_factor", "There is a factor that does not belong in the formula.")
NO_DIVISOR = Slip("missing_denominator", "A division is left out: a denominator is missing.", 0)
EXTRA_DIVISOR = Slip("extra_denominator", "There is a division that does not belong there.")
NO_CONDITION = Slip(
    "missing_condition", "Only one of the conditions is checked, so one side is ignored."
)
EXTRA_CONDITION = Slip("extra_condition", "There is a condition that the question does not set.")


@finder(39, ast.BinOp, ast.BoolOp)
def extra_part(node: ast.expr, code: Code) -> Changes:
    if isinstance(node, ast.BoolOp):
        for kept in node.values:
            yield code.put(node, code.text(kept)), EXTRA_CONDITION, NO_CONDITION
    if not isinstance(node, ast.BinOp):
        return
    left, right = code.put(node, code.text(node.left)), code.put(node, code.text(node.right))
    if isinstance(node.op, ast.Sub):
        is_centring = is_call(code.meaning(node.right), "mean")
        mends, makes = _dropped(node.right, "term", code)
        yield left, mends, NOT_CENTRED if is_centring else makes
        yield code.put(node, f"-{code.atom(node.right)}"), *_dropped(node.left, "term", code)
    if isinstance(node.op, ast.Div):
        yield left, *_dropped(node.right, "divisor", code)
    if isinstance(node.op, ast.Add | ast.Mult):
        noun = "term" if isinstance(node.op, ast.Add) else "factor"
        yield left, *_dropped(node.right, noun, code)
        if noun == "factor" and (number(node.left) or 0) < 0:
            right = code.put(node, f"-{code.atom(node.right)}")
        yield right, *_dropped(node.left, noun, code)
    if isinstance(node.op, ast.BitAnd | ast.BitOr):
        yield left, EXTRA_CONDITION, NO_CONDITION
        yield right, EXTRA_CONDITION, NO_CONDITION


@finder(40, ast.Call, ast.Tuple)
def extra_term_of_each(node: ast.Call | ast.Tuple, code: Code) -> Changes:
    """As a prior that is added once more to both of a distribution's parameters."""
    pair = node.args if isinstance(node, ast.Call) else node.elts
    sums = [one for one in pair if is_operation(one, ast.Add)]
    for kept, dropped in (("left", "right"), ("right", "left")) if len(sums) == 2 else ():
        terms = " and ".join(code.quoted(getattr(one, dropped)) for one in sums)
        splices = tuple(code.put(one, code.text(getattr(one, kept)))[0] for one in sums)
        yield splices, EXTRA_TERM.saying(f"The terms {terms} do not belong there."), None


_PARTS = {
    "term": (EXTRA_TERM, NO_TERM),
    "factor": (EXTRA_FACTOR, NO_FACTOR),
    "divisor": (EXTRA_DIVISOR, NO_DIVISOR),
}


def _dropped(part: ast.expr, noun: str, code: Code) -> tuple[Slip, Slip]:
    """What dropping this part mends and makes. A reference's part is told only by its inputs."""
    extra, lost = _PARTS[noun]
    extra = extra.saying(f"The {noun} {code.quoted(part)} does not belong in the formula.")
    twins = (n for n in code.names if n is not part and n.id == code.text(part))
    if any(
        vars(n)["lineno"] == part.lineno and code.statement[n] == code.statement[part]
        for n in twins
    ):
        extra = extra.saying(
            f"The {noun} {code.quoted(part)} comes in once too often, or nothing cancels it."
        )
    inside = list(ast.walk(code.meaning(part)))
    names = [n.id for n in inside if isinstance(n, ast.Name) and n.id in code.scope.variables]
    if noun == "term" and any(isinstance(n, ast.Eq) for n in inside):
        return extra, TIES
    if any(called(n) == "pi" for n in inside):
        return extra, NO_CONSTANT
    if names:
        listed = " and ".join(f"`{name}`" for name in list(dict.fromkeys(names))[:2])
        return extra, lost.saying(f"That is the result if a {noun} with {listed} is left out.")
    if noun == "term" and number(part) == 1:
        return extra, lost.saying("That is the result if a count or a term is off by one.")
    if number(part) is not None:
        return extra, lost.saying(f"That is the result if a constant {noun} is left out.")
    return extra, lost


def _with_a_part(node: ast.expr, part: str, code: Code) -> Changes:
    # Any other name comes from the running notebook, where it could spell out a hidden input.
    is_known = part in code.scope.needed or any(name.id == part for name in code.names)
    for symbol, noun in (("*", "factor"), ("/", "divisor"), ("+", "term"), ("-", "term")):
        idea = f"{code.quoted(node)} lacks a {noun}"
        if not is_known:
            idea += "."
        elif mentions(code.meaning(node), part):
            idea += f" with `{part}`."
        else:
            idea += f": it leaves `{part}` out of account."
        slip = _PARTS[noun][1].saying(idea)
        yield code.put(node, f"{code.atom(node)} {symbol} {part}"), slip, None


@finder(47, ast.expr)
def unused_given(node: ast.expr, code: Code) -> Changes:
    if not code.function[node] and is_result(node, code) and number(node) is None:
        for name in unused_needs(code)[:3]:
            if code.scope.variables.get(name) == "number":
                yield from _with_a_part(node, name, code)
                slip = NO_FACTOR.saying(f"{code.quoted(node)} lacks a factor with `{name}`.")
                yield code.put(node, f"{code.atom(node)} * (1 - {name})"), slip, None


@finder(30, ast.BinOp)
def spare_term(node: ast.BinOp, code: Code) -> Changes:
    if isinstance(node.op, ast.Add | ast.Sub) and not code.function[node]:
        for name in code.scope.spare[-2:]:
            slip = NO_TERM.saying(f"`{name}` is worked out, but never used. It is missing here.")
            for sign in "-+":
                yield code.put(node, f"{code.text(node)} {sign} {name}"), slip, None


@finder(63, ast.BinOp)
def given_left_out_of_a_sum(node: ast.BinOp, code: Code) -> Changes:
    if isinstance(node.op, ast.Add | ast.Sub) and not code.function[node]:
        for name in [n for n in code.scope.needed if code.scope.variables.get(n) == "number"][:4]:
            yield from (c for c in _with_a_part(node, name, code) if c[1].name == NO_TERM.name)


@finder(40, ast.Tuple, ast.List)
def term_of_each_entry(node: ast.Tuple | ast.List, code: Code) -> Changes:
    """Each entry of a pair lacks its own argument, as a posterior that forgets its prior."""
    unused = unused_parameters(node, code)
    if len(node.elts) == len(unused) == 2:
        pairs = zip(node.elts, unused, strict=True)
        splices = sum((code.put(entry, f"{code.atom(entry)} + {n}") for entry, n in pairs), ())
        idea = f"`{unused[0]}` and `{unused[1]}` are never used, and the result depends on them."
        yield splices, NO_TERM.saying(idea), None


@finder(64, ast.expr)
def unused_argument(node: ast.expr, code: Code) -> Changes:
    if code.function[node] and (is_quantity(node, code) or is_result(node, code)):
        for name in unused_parameters(node, code)[:2]:
            idea = f"The argument `{name}` is never used, and the result depends on it."
            for splices, slip, _ in _with_a_part(node, name, code):
                yield splices, Slip(slip.name, idea, 0), None


@finder(62, ast.BinOp)
def term_not_doubled(node: ast.BinOp, code: Code) -> Changes:
    """As the cross term of a square or of a variance."""
    if isinstance(node.op, ast.Mult) and is_operation(code.parent[node], ast.Add, ast.Sub):
        slip = NO_FACTOR.saying(f"The term {code.quoted(node)} lacks a constant factor.")
        yield code.put(node, f"2 * {code.atom(node)}"), slip, None


@finder(38, ast.Name)
def not_shifted_like_the_rest(node: ast.Name, code: Code) -> Changes:
    """A bare `y` as a factor, where other terms have `y - 0.5`."""
    above = code.parent[node]
    is_term = isinstance(above, ast.List | ast.Tuple) and isinstance(above.ctx, ast.Load)
    if is_term or is_operation(above, ast.Mult, ast.Div):
        differences = (n for n in code.nodes if is_operation(n, ast.Sub))
        shifts = (n for n in differences if isinstance(n.right, ast.Constant | ast.Name))
        for text in dict.fromkeys(code.text(n) for n in shifts if code.text(n.left) == node.id):
            idea = f"`{node.id}` is used as it is, where other terms have `{text}`."
            yield code.put(node, text), NOT_CENTRED.saying(idea), None


@finder(29, ast.Call)
def density_of_z(call: ast.Call, code: Code) -> Changes:
    """A standardised value has another density than the value itself."""
    parts = (
        n for a in call.args[:1] for n in ast.walk(code.meaning(a)) if is_call(call, "exp", "pdf")
    )
    for part in parts:
        if is_operation(part, ast.Div) and is_operation(part.left, ast.Sub):
            unit = code.quoted(part.right)
            idea = f"That is the density of the z-score. It lacks a factor with {unit}."
            splices = code.put(call, f"{code.text(call)} / {code.atom(part.right)}")
            yield splices, NO_DIVISOR.saying(idea), None


@finder(42, ast.Call)
def exponent_not_halved(call: ast.Call, code: Code) -> Changes:
    for exponent in call.args[:1] if is_call(call, "exp") else ():
        lacks = NO_FACTOR.saying(f"The exponent {code.quoted(exponent)} lacks a constant factor.")
        if any(is_operation(node, ast.Pow) for node in ast.walk(exponent)):
            yield code.put(exponent, f"{code.atom(exponent)} / 2"), lacks, None


@finder(41, ast.BinOp)
def the_other_count(node: ast.BinOp, code: Code) -> Changes:
    if isinstance(node.op, ast.Sub) and is_count(node.left) and number(node.right) is None:
        idea = f"{code.quoted(node)} counts the other cases than those that this step needs."
        yield code.put(node, code.text(node.right)), Slip("wrong_count", idea, 0), None


@finder(28, ast.Call)
def erf_not_scaled(call: ast.Call, code: Code) -> Changes:
    if is_call(call, "erf", "erfc") and call.args:
        slip = NO_DIVISOR.saying("The error function is not on the scale of a standard normal.")
        yield code.put(call.args[0], f"{code.atom(call.args[0])} / 2**0.5"), slip, None


@finder(65, ast.expr)
def missing_argument_term(node: ast.expr, code: Code) -> Changes:
    for name in parameters(node, code)[:4] if is_result(node, code) else ():
        yield from (c for c in _with_a_part(node, name, code) if c[1].name == NO_TERM.name)


@finder(76, ast.expr)
def missing_part(node: ast.expr, code: Code) -> Changes:
    if not is_result(node, code) or number(node) is not None:
        return
    for name in visible_variables(node, code, "number")[:16]:
        yield from _with_a_part(node, name, code)
        yield code.put(node, f"{code.atom(node)} * (1 - {name})"), NO_FACTOR, None


@finder(41, ast.Subscript)
def one_entry_of_two(node: ast.Subscript, code: Code) -> Changes:
    if number(node.slice) is not None and is_final(node, code):
        for place in range(4):
            text = f"{code.text(node)} + {code.atom(node.value)}[{place}]"
            if place != number(node.slice):
                yield code.put(node, text), NO_TERM, None


@finder(77, ast.expr)
def missing_statistic(node: ast.expr, code: Code) -> Changes:
    for name in parameters(node, code)[:1] if is_final(node, code) else ():
        for statistic in ("mean", "std", "var"):
            yield from _with_a_part(node, f"{code.np}.{statistic}({name})", code)
        for power in (3, 4):
            text = f"{code.atom(node)} / {code.np}.std({name}) ** {power}"
            yield code.put(node, text), NO_DIVISOR, None


@finder(90, ast.Name, ast.BinOp, ast.Call)
def missing_inner_part(node: ast.expr, code: Code) -> Changes:
    if is_quantity(node, code) and code.function[node]:
        for name in visible_variables(node, code)[:6]:
            yield from _with_a_part(node, name, code)


@finder(29, ast.Call)
def standardised_twice(call: ast.Call, code: Code) -> Changes:
    """A z-score, with a mean and an sd as the last two arguments."""
    scores = [one for one in call.args[:-2] if called(one).lower().partition("_")[0] == "z"]
    if scores and isinstance(scores[0], ast.Name):
        idea = f"{code.quoted(scores[0])} is a z-score, so it is already standardised."
        splices = code.put(call.args[-2], "0") + code.put(call.args[-1], "1")
        yield splices, Slip("standardised_twice", idea), None
