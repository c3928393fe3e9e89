"""Slips in writing a formula: operators, brackets, and terms that are lost or extra."""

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
from statgrade.catalogue.syntax import called, is_call, is_operation, number, subject
from statgrade.catalogue.transforms import NOT_CENTRED, ORDER, UPSIDE_DOWN, misplaced

CARET = Slip("caret_for_power", "In Python, `^` does not raise to a power.", 0.5)
PLUS_MINUS = Slip(
    "plus_or_minus", "A term has the wrong sign: adding and subtracting are mixed up."
)
TIMES_DIVIDE = Slip("times_or_divide", "Multiplying and dividing are mixed up.")
FLOOR = Slip(
    "floor_division", "Whole-number division (`//`) and ordinary division are mixed up.", 0.5
)
POWER = Slip("power_or_product", "Raising to a power and multiplying are mixed up.")
MATRIX = Slip(
    "matrix_product", "Multiplying entry by entry and multiplying as matrices are mixed up."
)
ADD_MULTIPLY = Slip("sum_or_product", "Adding and multiplying are mixed up.")
DIFFERENCE = Slip("difference_or_ratio", "A difference and a ratio are mixed up.")
AND_OR = Slip(
    "and_or", "'And' and 'or' are mixed up. Must both conditions hold, or is either one enough?"
)
ELEMENTWISE = Slip(
    "logic_on_arrays",
    "Python's `and`, `or` and chained comparisons want single values, and do not work entry by "
    "entry on arrays.",
    0.5,
)
NEGATION = Slip("negated_condition", "A condition is mixed up with its opposite.")
BRACKETS = Slip(
    "brackets",
    "The operations happen in the wrong order. Check the brackets: powers go first, then products "
    "and quotients, then sums.",
    0.5,
)
REVERSED = Slip(
    "reversed_difference", "A subtraction is the wrong way round, which flips its sign."
)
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
_SYMBOLS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_SYMBOLS |= {ast.MatMult: "@", ast.FloorDiv: "//", ast.BitAnd: "&", ast.BitOr: "|"}
_COMMON = {
    "+": ("-", PLUS_MINUS),
    "-": ("+", PLUS_MINUS),
    "*": ("/", TIMES_DIVIDE),
    "/": ("*", TIMES_DIVIDE),
    "//": ("/", FLOOR),
    "**": ("*", POWER),
    "@": ("*", MATRIX),
    "&": ("|", AND_OR),
    "|": ("&", AND_OR),
}
_RARE = {
    "*": [("@", MATRIX), ("+", ADD_MULTIPLY)],
    "+": [("*", ADD_MULTIPLY)],
    "/": [("-", DIFFERENCE), ("//", FLOOR)],
    "-": [("/", DIFFERENCE)],
}
_ROOT_OF_A_PART = ORDER.saying(
    "The square root covers only part of what it should, so the rest is left on a squared scale, "
    "as a variance is."
)
_MOVABLE = {"sqrt", "abs", "log", "exp", "mean", "sum", "max", "prod", "ceil", "square"}
_MOVABLE |= {"corr", "std", "var", "median"}


@finder(2, ast.BinOp)
def caret(node: ast.BinOp, code: Code) -> Changes:
    if isinstance(node.op, ast.BitXor):
        every = [
            code.operator(other, other.left, other.right, "**")[0]
            for other in code.nodes
            if is_operation(other, ast.BitXor) and code.statement[other] == code.statement[node]
        ]
        yield tuple(every), CARET, None


@finder(36, ast.BinOp, ast.AugAssign)
def operator(node: ast.BinOp | ast.AugAssign, code: Code) -> Changes:
    symbol = _SYMBOLS.get(type(node.op), "")
    if symbol in _COMMON:
        other, slip = _COMMON[symbol]
        if isinstance(node, ast.BinOp):
            yield code.operator(node, node.left, node.right, other), slip, slip
        else:
            yield code.operator(node, node.target, node.value, f"{other}="), slip, slip


@finder(48, ast.BinOp)
def rarer_operator(node: ast.BinOp, code: Code) -> Changes:
    for other, slip in _RARE.get(_SYMBOLS.get(type(node.op), ""), ()):
        yield code.operator(node, node.left, node.right, other), slip, None
    # Between two unknown integers, a power could take for ever.
    base = number(node.left.right if isinstance(node.left, ast.BinOp) else node.left)
    if isinstance(node.op, ast.Mult) and (number(node.right) in (2, 3, 0.5) or 0 < (base or 0) < 1):
        yield code.operator(node, node.left, node.right, "**"), POWER, None


@finder(24, ast.BoolOp, ast.Compare, ast.UnaryOp)
def logic(node: ast.expr, code: Code) -> Changes:
    if isinstance(node, ast.BoolOp):
        word, symbol = ("or", "&") if isinstance(node.op, ast.And) else ("and", "|")
        yield code.put(node, f" {word} ".join(map(code.atom, node.values))), AND_OR, AND_OR
        if "ambiguous" in code.scope.error:
            yield code.put(node, f" {symbol} ".join(map(code.atom, node.values))), ELEMENTWISE, None
    if isinstance(node, ast.Compare) and len(node.ops) == 2 and "ambiguous" in code.scope.error:
        middle = node.comparators[0]
        first = ast.Compare(node.left, node.ops[:1], [middle])
        second = ast.Compare(middle, node.ops[1:], node.comparators[1:])
        text = f"({ast.unparse(first)}) & ({ast.unparse(second)})"
        yield code.put(node, text), ELEMENTWISE, None
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not | ast.Invert):
        yield code.put(node, code.text(node.operand)), NEGATION, NEGATION


@finder(56, ast.If, ast.IfExp)
def branches_swapped(node: ast.If | ast.IfExp, code: Code) -> Changes:
    yield code.put(node.test, f"not {code.atom(node.test)}"), NEGATION, None


@finder(33, ast.BinOp)
def regrouped(node: ast.BinOp, code: Code) -> Changes:
    """`a op b op c` with the brackets around the other pair."""
    outer, left, right = _SYMBOLS.get(type(node.op)), node.left, node.right
    if (
        isinstance(left, ast.BinOp)
        and (inner := _SYMBOLS.get(type(left.op)))
        and outer
        and (inner, outer) not in _SAME_EITHER_WAY
        and inner != "**"
    ):
        a, b, c = map(code.atom, (left.left, left.right, right))
        is_lost = inner in "+-" and outer not in "+-"
        yield (
            code.put(node, f"{a} {inner} ({b} {outer} {c})"),
            BRACKETS,
            (BRACKETS if is_lost else None),
        )
    if (
        isinstance(right, ast.BinOp)
        and (inner := _SYMBOLS.get(type(right.op)))
        and outer
        and (outer, inner) not in _SAME_EITHER_WAY
        and outer != "**"
    ):
        a, b, c = map(code.atom, (left, right.left, right.right))
        is_lost = inner in "+-" or (outer == "/" and inner == "*")
        yield (
            code.put(node, f"({a} {outer} {b}) {inner} {c}"),
            BRACKETS,
            (BRACKETS if is_lost else None),
        )


_SAME_EITHER_WAY = {("+", "+"), ("+", "-"), ("*", "*"), ("*", "/"), ("@", "@"), ("&", "&")}


@finder(34, ast.BinOp)
def whole_denominator(node: ast.BinOp, code: Code) -> Changes:
    """Brackets around all that follows a division sign, put in or left out."""
    if not isinstance(node.op, ast.Div):
        return
    yield code.put(node, f"{code.atom(node.left)} / {code.text(node.right)}"), BRACKETS, BRACKETS
    start, inner = code.span(node.left)[1], code.span(node)[0]
    source = code.sources[code.statement[node]]
    for above in code.ancestors(node):
        if not isinstance(above, ast.BinOp) or code.span(above)[0] > inner:
            break
        first, last = code.span(above)
        top, _, bottom = source[start:last].decode().partition("/")
        if bottom.count("(") == bottom.count(")"):
            text = f"{source[first:start].decode()}{top}/ ({bottom.strip()})"
            yield code.put(above, text), BRACKETS, None


@finder(35, ast.Call)
def moved_bracket(call: ast.Call, code: Code) -> Changes:
    """A function applied one step earlier or later: `mean(e) ** 2` against `mean(e ** 2)`."""
    inner, above = subject(call), code.parent[call]
    if called(call) not in _MOVABLE or inner is None or isinstance(inner, ast.GeneratorExp):
        return

    def applied(outer: ast.Call, old: ast.expr, text: str) -> str:
        whole, start = code.text(outer).encode(), code.span(outer)[0]
        first, last = (place - start for place in code.span(old))
        return f"{whole[:first].decode()}({text}){whole[last:].decode()}"

    slip = misplaced(called(call))
    if isinstance(inner, ast.BinOp) and (symbol := _SYMBOLS.get(type(inner.op))):
        made = _ROOT_OF_A_PART if called(call) == "sqrt" and symbol in "*/" else slip
        left, right = code.atom(inner.left), code.atom(inner.right)
        if called(call) not in ("mean", "sum") or symbol in ("**", "+", "-"):
            yield code.put(call, f"{applied(call, inner, left)} {symbol} {right}"), slip, made
            if symbol != "**":
                yield code.put(call, f"{left} {symbol} {applied(call, inner, right)}"), slip, made
    if isinstance(above, ast.BinOp) and (symbol := _SYMBOLS.get(type(above.op))):
        sides = [code.atom(inner if side is call else side) for side in (above.left, above.right)]
        yield code.put(above, applied(call, inner, f" {symbol} ".join(sides))), slip, None
    if is_call(inner, *_MOVABLE) and (data := subject(inner)):
        text = applied(inner, data, applied(call, inner, code.text(data)))
        both = ORDER.saying(
            f"`{called(call)}` and `{called(inner)}` are applied in the wrong order, and the "
            "order changes the result."
        )
        yield code.put(call, text), both, both


@finder(32, ast.BinOp)
def swapped_operands(node: ast.BinOp, code: Code) -> Changes:
    slip = {ast.Sub: REVERSED, ast.Div: UPSIDE_DOWN}.get(type(node.op))
    if slip:
        yield code.swap(node.left, node.right), slip, slip if number(node.left) != 1 else None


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


_PARTS = {
    "term": (EXTRA_TERM, NO_TERM),
    "factor": (EXTRA_FACTOR, NO_FACTOR),
    "divisor": (EXTRA_DIVISOR, NO_DIVISOR),
}


def _dropped(part: ast.expr, noun: str, code: Code) -> tuple[Slip, Slip]:
    """What dropping this part mends and makes. A reference's part is told only by its inputs."""
    extra, lost = _PARTS[noun]
    extra = extra.saying(f"The {noun} {code.quoted(part)} does not belong in the formula.")
    inside = list(ast.walk(code.meaning(part)))
    names = [n.id for n in inside if isinstance(n, ast.Name) and n.id in code.scope.variables]
    if noun == "term" and any(isinstance(n, ast.Eq) for n in inside):
        return extra, TIES
    if any(called(n) == "pi" for n in inside):
        return extra, NO_CONSTANT
    if names:
        listed = " and ".join(f"`{name}`" for name in list(dict.fromkeys(names))[:2])
        return extra, lost.saying(f"The formula's {noun} that involves {listed} is left out.")
    if number(part) is not None:
        return extra, lost.saying(f"A constant {noun} of the formula is left out.")
    return extra, lost


def _with_a_part(node: ast.expr, part: str, code: Code) -> Changes:
    # Any other name comes from the running notebook, where it could spell out a hidden input.
    is_known = part in code.scope.needed or any(name.id == part for name in code.names)
    for symbol, noun in (("*", "factor"), ("/", "divisor"), ("+", "term"), ("-", "term")):
        idea = f"{code.quoted(node)} lacks a {noun}"
        idea += f": it leaves `{part}` out of account." if is_known else "."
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
