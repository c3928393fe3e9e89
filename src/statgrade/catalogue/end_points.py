"""Slips at the edges: comparisons, the ends of ranges and slices, positions and typed numbers."""

import ast

from statgrade.catalogue.code import Code
from statgrade.catalogue.model import Slip
from statgrade.catalogue.roles import counts, is_result
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import (
    called,
    is_call,
    is_count,
    is_operation,
    mentions,
    number,
    shifted,
)

STRICTNESS = Slip(
    "strict_or_inclusive",
    "A value exactly on the boundary, or a tie, is counted on the wrong side. 'More than' and 'at "
    "least' differ there.",
    0.5,
)
DIRECTION = Slip(
    "reversed_comparison", "A comparison points the wrong way, so it picks out the other cases."
)
EQUALITY = Slip(
    "exactly_or_at_least", "'Exactly' is mixed up with 'at least' or 'at most' in a comparison."
)
RANGE = Slip(
    "range_end",
    "A range starts or stops one step off, so it has a value too few or too many. Python includes "
    "the start and leaves out the stop.",
    0.5,
)
SHIFTED = Slip(
    "range_shifted", "The values are all shifted by one step. Check where the counting starts.", 0.5
)
SLICE = Slip(
    "slice_end",
    "A slice takes the wrong entries. Check which is its first and which its last: Python counts "
    "from zero and leaves out the stop.",
    0.5,
)
_BY_LABEL = SLICE.saying(
    "A slice takes the wrong entries. `.loc` goes by labels, and includes both of its ends."
)
NEIGHBOUR = Slip(
    "earlier_or_later",
    "The earlier and the later value of each pair are mixed up. Check which one the change is "
    "measured from.",
    0.5,
)
NEW_BASE = NEIGHBOUR.saying(
    "The change is divided by the later value. A relative change is measured against the value "
    "that it started from."
)
INDEX = Slip(
    "wrong_index",
    "The wrong entry is picked out. Check what each position holds, counting from zero.",
    0,
)
FROM_ZERO = Slip(
    "position_for_label",
    "A position, which counts from zero, is mixed up with the label that it stands for.",
    0.5,
)
CONSTANT = Slip("wrong_constant", "A typed number is not the one that the method calls for.", 0)
POWER = Slip("wrong_power", "A quantity is raised to the wrong power.")
OFF_BY_ONE = Slip("off_by_one", "A count is off by one.", 0.5)
OPTION = Slip("wrong_option", "A true-or-false setting is the wrong way round.")
_OPTIONS = {  # what each decides
    "margins": "whether the table gets a row and a column of totals",
    "normalize": "whether it holds counts or shares",
    "density": "whether it holds counts or densities",
    "ascending": "whether the smallest or the largest comes first",
    "reverse": "whether the smallest or the largest comes first",
    "dropna": "whether missing values are left out",
    "skipna": "whether missing values are left out",
    "drop_first": "whether one category is left out as the baseline",
}
_SYMBOLS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_STRICTNESS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_REVERSED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "!=", "!=": "=="}


def _option(name: str | None) -> Slip:
    if name is None:
        return OPTION
    decides = f" It decides {_OPTIONS[name]}." if name in _OPTIONS else ""
    return OPTION.saying(f"The setting `{name}` is not as the question needs it.{decides}")


def _comparisons(node: ast.Compare) -> list[tuple[ast.expr, str, ast.expr]]:
    operands = [node.left, *node.comparators]
    return [
        (operands[place], _SYMBOLS[type(op)], operands[place + 1])
        for place, op in enumerate(node.ops)
        if type(op) in _SYMBOLS
    ]


@finder(24, ast.Compare)
def comparison(node: ast.Compare, code: Code) -> Changes:
    for left, symbol, right in _comparisons(node):
        if symbol in _STRICTNESS:
            mends = _LOOP_END if isinstance(code.parent[node], ast.While) else STRICTNESS
            yield code.operator(node, left, right, _STRICTNESS[symbol]), mends, STRICTNESS
        yield code.operator(node, left, right, _REVERSED[symbol]), DIRECTION, DIRECTION


@finder(41, ast.Compare)
def other_comparison(node: ast.Compare, code: Code) -> Changes:
    for left, symbol, right in _comparisons(node):
        if symbol in _STRICTNESS:
            opposite = _STRICTNESS[_REVERSED[symbol]]
            yield code.operator(node, left, right, opposite), DIRECTION, None
        for other in {"==": (">=", "<="), ">=": ("==",), "<=": ("==",)}.get(symbol, ()):
            yield code.operator(node, left, right, other), EQUALITY, None


@finder(26, ast.Call)
def range_ends(call: ast.Call, code: Code) -> Changes:
    if called(call) not in ("range", "arange", "integers", "randint") or not call.args:
        return
    ends = call.args[:2]
    counters = [called(a.target) for a in code.ancestors(call)[1:] if isinstance(a, ast.For)]
    for count in counts(call, code)[:2] if mentions(ends[-1], *counters) else ():
        idea = "The inner loop stops at the outer one's position, and so leaves out some pairs."
        yield code.put(ends[-1], count), Slip("wrong_pairs", idea), None
    for start in "01" if len(ends) == 2 and mentions(ends[0], *counters) else ():
        idea = "The inner loop starts from the outer one's position, and so leaves out some pairs."
        yield code.put(ends[0], start), Slip("wrong_pairs", idea), None
    for step in (1, -1):
        moved = [shifted(end, code.atom(end), step) for end in ends]
        for end, text in zip(ends, moved, strict=True):
            yield code.put(end, text), RANGE, RANGE
        if len(ends) == 2:
            yield code.put(ends[0], moved[0]) + code.put(ends[1], moved[1]), SHIFTED, SHIFTED
        elif step == 1:
            yield code.recall(call, {}, ["1", code.text(ends[0])]), RANGE, RANGE
            yield code.recall(call, {}, ["1", moved[0]]), SHIFTED, SHIFTED


@finder(55, ast.Call)
def cut_short(call: ast.Call, code: Code) -> Changes:
    if (
        is_call(call, "range", "arange")
        and 0 < len(call.args) < 3
        and 2 < (number(call.args[-1]) or 0) < 30
    ):
        yield code.put(call.args[-1], "30"), _CUT_SHORT, None


@finder(33, ast.Call)
def coarse_grid(call: ast.Call, code: Code) -> Changes:
    if len(call.args) != 3 or not (step := number(call.args[2])):
        return
    if is_call(call, "arange") and 0.001 < step < 1:
        yield code.put(call.args[2], "0.001"), _COARSE, None
    if is_call(call, "linspace") and step < 200 and not code.function[call]:
        yield code.put(call.args[2], "1001"), _COARSE, None


@finder(29, ast.Slice)
def slice_ends(node: ast.Slice, code: Code) -> Changes:
    text = code.text(node).replace(" ", "")
    if text in ("1:", ":-1"):
        whole = code.parent[node]
        whole = code.parent[whole] if isinstance(whole, ast.Tuple) else whole
        above = code.parent[whole]
        is_base = text == "1:" and is_operation(above, ast.Div) and whole is above.right
        # In a sum of neighbours, as in the trapezium rule, it gives the result of another slip.
        makes = None if is_operation(above, ast.Add) else NEIGHBOUR
        splices = code.put(node, ":-1" if text == "1:" else "1:")
        mends = NEIGHBOUR if is_operation(above, ast.Sub, ast.Div) else SLICE
        yield splices, NEW_BASE if is_base else mends, makes
    owner = next(above for above in code.ancestors(node) if isinstance(above, ast.Subscript))
    slip = _BY_LABEL if getattr(owner.value, "attr", "") == "loc" else SLICE
    for end in filter(None, (node.lower, node.upper)):
        for step in (1, -1):
            yield code.put(end, shifted(end, code.atom(end), step)), slip, SLICE
    if node.upper and number(node.upper) == 1:
        yield code.put(node.upper, "-1"), SLICE, None
    if text not in (":", "::-1"):
        yield code.put(node, ":"), slip, None


@finder(38, ast.Subscript)
def index(node: ast.Subscript, code: Code) -> Changes:
    mends = INDEX.saying(
        f"{code.quoted(node)} picks out the wrong entry. Check what each position holds, counting "
        "from zero."
    )
    if code.text(node.slice) in ("0, 0", "1, 1"):  # another variable's variance
        yield code.put(node.slice, "1, 1" if "0" in code.text(node.slice) else "0, 0"), mends, None
    if code.text(node).endswith(("[0][0]", "[1][1]")):
        other = "[1][1]" if code.text(node).endswith("0]") else "[0][0]"
        yield code.put(node, code.text(node)[: -len(other)] + other), mends, None
    for part in node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]:
        value = number(part)
        if isinstance(value, int):
            for other in dict.fromkeys((value + 1, value - 1, 0, 1, -1, 2)):
                if other != value:
                    is_common = other >= 0 and abs(other - value) == 1
                    yield code.put(part, str(other)), mends, INDEX if is_common else None
        elif isinstance(part, ast.BinOp) or (
            isinstance(part, ast.Name) and len(part.id) == 1 and isinstance(node.ctx, ast.Load)
        ):
            for step in (-1, 1):
                yield code.put(part, shifted(part, code.atom(part), step)), mends, None


@finder(39, ast.Subscript)
def row_for_column(node: ast.Subscript, code: Code) -> Changes:
    if is_call(node.value, "predict_proba") and number(node.slice) is not None:
        slip = Slip(
            "row_for_column", "This picks one case's row, where a class's column is needed."
        )
        yield code.put(node.slice, f":, {code.text(node.slice)}"), slip, None
    is_array = code.function[node] or code.scope.variables.get(called(node.value)) == "array"
    if is_array and number(node.slice) is not None and isinstance(node.value, ast.Name):
        slip = Slip("row_for_column", f"{code.quoted(node)} is a row, where a column is needed.")
        same = [n for n in code.of_kinds((ast.Subscript,)) if number(vars(n)["slice"]) is not None]
        rows = [vars(n)["slice"] for n in same if called(vars(n)["value"]) == node.value.id]
        yield code.put(node.slice, f":, {code.text(node.slice)}"), slip, None
        yield tuple(code.put(row, f":, {code.text(row)}")[0] for row in rows), slip, None


@finder(26, ast.Call)
def position_for_label(call: ast.Call, code: Code) -> Changes:
    if called(call) in ("argmax", "argmin", "index"):
        above = code.parent[call]
        if is_operation(above, ast.Add) and 1 in (number(above.left), number(above.right)):
            yield code.put(above, code.text(call)), FROM_ZERO, FROM_ZERO
        else:
            yield code.put(call, f"{code.text(call)} + 1"), FROM_ZERO, None


@finder(50, ast.Constant)
def typed_number(node: ast.Constant, code: Code) -> Changes:
    above, value = code.parent[node], number(node)
    if isinstance(node.value, bool):
        slip = _option(getattr(above, "arg", None))
        yield code.put(node, str(not node.value)), slip, slip
    if value is None or getattr(above, "arg", "") in ("axis", "ddof"):
        return
    if is_result(node, code) and code.function[node] is None:
        return  # a typed answer that is near the right one shows no cause
    slip = POWER if is_operation(above, ast.Pow) and node is above.right else CONSTANT
    if value % 1 == 0:
        shown = code.parent[above] if isinstance(above, ast.UnaryOp) else above
        place = f" in {code.quoted(shown)}" if isinstance(shown, ast.expr | ast.keyword) else ""
        noun = "power" if slip is POWER else "number"
        # That the next number passes does not show that the student miscounted.
        mends = slip.saying(f"The {noun} {code.quoted(node)}{place} is not the one that is needed.")
        if is_call(above, "polyfit"):
            mends = slip.saying("The polynomial's degree is off by one.")
        yield code.put(node, repr(value + 1)), mends, slip
        if value == 1 and is_operation(above, ast.Add, ast.Sub) and node is above.right:
            verb = "added" if isinstance(above.op, ast.Add) else "subtracted"
            mends = slip.saying(f"The 1 that is {verb}{place} does not belong there.")
        yield code.put(node, repr(value - 1)), mends, None


@finder(72, ast.Name, ast.Call)
def count_argument(node: ast.expr, code: Code) -> Changes:
    above = code.parent[node]
    is_argument = isinstance(above, ast.Call) and node in above.args
    is_whole = is_count(node) or (isinstance(node, ast.Name) and code.function[node])
    if (
        is_whole
        and (is_argument or isinstance(above, ast.Tuple | ast.keyword))
        and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    ):
        for step in (1, -1):
            slip = OFF_BY_ONE.saying(
                f"{code.quoted(node)} is off by one from what is needed there."
            )
            yield code.put(node, shifted(node, code.text(node), step)), slip, None


_LOOP_END = RANGE.saying("The loop stops one step off, so it makes a pass too few or too many.")
_COARSE = Slip(
    "coarse_grid", "The grid's steps are too wide for the precision that is asked for.", 0.5
)
_CUT_SHORT = Slip(
    "range_too_short", "The range stops too soon, and leaves out values that still matter.", 0.5
)
