"""Slips in writing a formula: operators, brackets and the order of steps."""

import ast
from typing import TypeGuard

from statgrade.catalogue.code import Code, Splice, Splices
from statgrade.catalogue.model import Slip
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import called, is_call, is_count, is_operation, number, subject
from statgrade.catalogue.transforms import ORDER, UPSIDE_DOWN, misplaced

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


@finder(57, ast.BinOp)
def times_for_power(node: ast.BinOp, code: Code) -> Changes:
    """With an exponent that is no typed number. As a float, it cannot make a huge integer."""

    def raised(product: ast.BinOp) -> Splices:
        end = code.span(product.right)
        exponent = Splice(*end, f"(1.0 * ({code.text(product.right)}))", product)
        return (*code.operator(product, product.left, product.right, "**"), exponent)

    def may_be_power(product: ast.AST) -> TypeGuard[ast.BinOp]:
        return is_operation(product, ast.Mult) and (
            isinstance(product.right, ast.Name | ast.UnaryOp)
            or is_operation(product.right, ast.Sub, ast.Div)
        )

    if may_be_power(node):
        yield raised(node), POWER, None
        # Both factors of a likelihood, as in `p * k * (1 - p) * (n - k)`.
        if is_operation(node.left, ast.Mult) and may_be_power(first := node.left.left):
            yield raised(first) + raised(node), POWER, None


@finder(35, ast.BinOp)
def applied_to_each_side(node: ast.BinOp, code: Code) -> Changes:
    """`abs(a) - abs(b)` against `abs(a - b)`."""
    left, right, symbol = node.left, node.right, _SYMBOLS.get(type(node.op), "")
    if (
        symbol in ("+", "-")
        and is_call(left, "abs", "sqrt", "log")
        and is_call(right, called(left))
    ):
        inner = f" {symbol} ".join(code.atom(subject(side) or side) for side in (left, right))
        yield code.put(node, f"{code.np}.{called(left)}({inner})"), misplaced(called(left)), None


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


@finder(24, ast.Call)
def logic_by_name(call: ast.Call, code: Code) -> Changes:
    for one, other in (("logical_and", "logical_or"), ("logical_or", "logical_and")):
        if called(call) == one:
            yield code.rename(call.func, other), AND_OR, AND_OR


@finder(56, ast.If, ast.IfExp)
def branches_swapped(node: ast.If | ast.IfExp, code: Code) -> Changes:
    yield code.put(node.test, f"not {code.atom(node.test)}"), NEGATION, None


@finder(33, ast.BinOp)
def regrouped(node: ast.BinOp, code: Code) -> Changes:
    """`a op b op c` with the brackets around the other pair."""
    outer, left, right = _SYMBOLS.get(type(node.op)), node.left, node.right
    match node:  # the same, for a pair in the middle of a longer sum
        case ast.BinOp(ast.BinOp(first, ast.Add(), one), ast.Sub(), ast.BinOp(p, ast.Mult(), by)):
            pair = f"({code.atom(one)} - {code.atom(p)}) * {code.atom(by)}"
            yield code.put(node, f"{code.atom(first)} + {pair}"), BRACKETS, None
        case ast.BinOp(
            ast.BinOp(first, ast.Add() | ast.Sub() as sign, ast.BinOp(p, by, one)), _, end
        ):
            if outer in ("+", "-") and (scale := _SYMBOLS.get(type(by))) in ("*", "/"):
                pair = f"{code.atom(p)} {scale} ({code.atom(one)} {outer} {code.atom(end)})"
                text = f"{code.atom(first)} {_SYMBOLS[type(sign)]} {pair}"
                yield code.put(node, text), BRACKETS, None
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
        mends = BRACKETS
        if inner == "**" and outer in "*/":
            idea = f"The power does not cover {code.quoted(left)}, which needs it too."
            mends = _ROOT_OF_A_PART if number(right.right) == 0.5 else BRACKETS.saying(idea)
        yield (
            code.put(node, f"({a} {outer} {b}) {inner} {c}"),
            mends,
            (BRACKETS if is_lost else None),
        )


_SAME_EITHER_WAY = {("+", "+"), ("+", "-"), ("*", "*"), ("*", "/"), ("@", "@"), ("&", "&")}


@finder(32, ast.BinOp)
def factor_upside_down(node: ast.BinOp, code: Code) -> Changes:
    """`x * (n - 1) / n`, whose ratio is not an operand of its own."""
    if isinstance(node.op, ast.Div) and is_operation(node.left, ast.Mult):
        yield code.swap(node.left.right, node.right), UPSIDE_DOWN, None


@finder(33, ast.BinOp)
def whole_exponent(node: ast.BinOp, code: Code) -> Changes:
    """`x ** 1/2`, or `p ** n - k`. As a float, the exponent cannot make a huge integer."""
    power = node.left.right if is_operation(node.left, ast.Mult, ast.Div) else node.left
    if is_operation(power, ast.Pow) and (symbol := _SYMBOLS.get(type(node.op))) in ("/", "-", "+"):
        start, end = code.span(power.right)[0], code.span(node)[1]
        text = f"(1.0 * {code.atom(power.right)} {symbol} {code.atom(node.right)})"
        slip = BRACKETS.saying("The exponent lacks brackets, so only its first part is the power.")
        yield (Splice(start, end, text, node),), slip, None


@finder(12, ast.Compare)
def comparison_of_a_summary(node: ast.Compare, code: Code) -> Changes:
    if is_call(node.left, "all", "any") and node.left.args:
        end, last = code.span(node.left)[1], code.span(node)[1]
        closed = Splice(end - 1, end, "", node), Splice(last, last, ")", node)
        yield closed, misplaced(called(node.left)), None


@finder(10, ast.Compare)
def comparisons_without_brackets(node: ast.Compare, code: Code) -> Changes:
    """`a == 0 & b == 0`, in which `&` goes first."""
    if len(node.ops) == 2 and is_operation(middle := node.comparators[0], ast.BitAnd, ast.BitOr):
        first = ast.Compare(node.left, node.ops[:1], [middle.left])
        second = ast.Compare(middle.right, node.ops[1:], node.comparators[1:])
        slip = BRACKETS.saying("`&` and `|` go before a comparison, unless that is in brackets.")
        yield code.put(node, ast.unparse(ast.BinOp(first, middle.op, second))), slip, None


@finder(48, ast.BinOp)
def base_and_exponent(node: ast.BinOp, code: Code) -> Changes:
    if isinstance(node.op, ast.Pow) and number(node.right) != 0.5:
        text = f"(1.0 * {code.atom(node.right)}) ** {code.atom(node.left)}"
        yield (
            code.put(node, text),
            Slip("wrong_power", "The base and the exponent are swapped."),
            None,
        )


@finder(10, ast.BoolOp)
def one_comparison_for_two(node: ast.BoolOp, code: Code) -> Changes:
    first, last = node.values[0], node.values[-1]
    if isinstance(last, ast.Compare) and isinstance(
        first, ast.Name | ast.Subscript | ast.Attribute
    ):
        test = ast.unparse(ast.Compare(first, last.ops, last.comparators))
        idea = (
            f"Only the last value is compared. {code.quoted(first)} needs a comparison of its own."
        )
        yield code.put(first, test), Slip("one_comparison_for_two", idea), None


@finder(34, ast.BinOp)
def whole_denominator(node: ast.BinOp, code: Code) -> Changes:
    """Brackets around all that follows a division sign, put in or left out."""
    if not isinstance(node.op, ast.Div):
        return
    if isinstance(node.right, ast.BinOp):
        text = f"{code.atom(node.left)} / {code.text(node.right)}"
        yield code.put(node, text), BRACKETS, BRACKETS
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
        is_scaled = called(call) == "sqrt" and symbol == "/" and is_count(inner)
        mends = _ROOT_OF_A_PART if is_scaled and call is above.right else slip
        yield code.put(above, applied(call, inner, f" {symbol} ".join(sides))), mends, None
    if is_call(first := code.meaning(inner), *_MOVABLE) and (data := subject(first)):
        text = applied(first, data, applied(call, inner, code.text(data)))
        both = ORDER.saying(
            f"`{called(call)}` and `{called(first)}` are applied in the wrong order, and the "
            "order changes the result."
        )
        yield code.put(call, text), both, both


@finder(32, ast.BinOp)
def swapped_operands(node: ast.BinOp, code: Code) -> Changes:
    return iter(()) if _has_twin(node, code) else _swapped(node, code)


@finder(57, ast.BinOp)
def swapped_unlike_its_twin(node: ast.BinOp, code: Code) -> Changes:
    return _swapped(node, code) if _has_twin(node, code) else iter(())


def _has_twin(node: ast.BinOp, code: Code) -> bool:
    """As in `(x - mu[0], y - mu[1])`, where hardly one alone is the wrong way round."""

    def shape(of: ast.AST) -> list[type]:
        return list(map(type, ast.walk(of)))

    entries = getattr(code.parent[node], "elts", ())
    return any(other is not node and shape(other) == shape(node) for other in entries)


def _swapped(node: ast.BinOp, code: Code) -> Changes:
    slip = {ast.Sub: REVERSED, ast.Div: UPSIDE_DOWN}.get(type(node.op))
    if slip:
        yield code.swap(node.left, node.right), slip, slip if number(node.left) != 1 else None
