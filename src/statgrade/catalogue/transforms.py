"""A root, square, absolute value, logarithm, sign, percentage or rounding, lost or extra."""

import ast

from statgrade.catalogue.code import Code
from statgrade.catalogue.model import Slip
from statgrade.catalogue.roles import is_final, is_quantity, is_result
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import (
    DISTRIBUTION_METHODS,
    called,
    is_call,
    is_count,
    is_operation,
    mentions,
    number,
    subject,
)

NO_ROOT = Slip(
    "missing_root",
    "A quantity is left on a squared scale, as a variance is: a square root is missing.",
    0.5,
)
EXTRA_ROOT = Slip("extra_root", "A square root is taken of something that needs none.", 0.5)
NO_SQUARE = Slip("missing_square", "A quantity that the formula squares is not squared.")
EXTRA_SQUARE = Slip("extra_square", "A quantity is squared that should not be.")
NO_ABS = Slip(
    "missing_abs",
    "A sign is kept where only the absolute size matters, so the negative side is treated "
    "differently from the positive one.",
)
EXTRA_ABS = Slip("extra_abs", "An absolute value throws away a sign that matters here.")
NO_LOG = Slip("missing_log", "A quantity is on its original scale where the log scale is needed.")
ON_LOG_SCALE = Slip(
    "left_on_log_scale", "A quantity is on the log scale where its original scale is needed."
)
LOG_BASE = Slip(
    "log_base",
    "The logarithm has the wrong base. Natural, base-ten and base-two logs differ by a factor.",
    0.5,
)
SIGN = Slip("wrong_sign", "A quantity has the wrong sign. Check which direction is positive.", 0.5)
UPSIDE_DOWN = Slip("upside_down", "A ratio is upside down: it is the reciprocal of what is needed.")
NO_INVERSE = Slip(
    "matrix_inverse",
    "A matrix is not inverted as the formula needs. The inverse of a matrix is not the matrix "
    "itself, nor the reciprocal of each entry.",
)
EXTRA_INVERSE = Slip("extra_inverse", "A matrix is inverted that should not be.")
PERCENT = Slip(
    "percent_for_fraction", "A percentage stands where a fraction of one is needed.", 0.5
)
FRACTION = Slip(
    "fraction_for_percent", "A fraction of one stands where a percentage is needed.", 0.5
)
FACTOR = Slip(
    "constant_factor", "A quantity is off by a constant factor. Check each constant in the formula."
)
UNITS = Slip("units", "A quantity is off by a power of ten. Check its units.", 0.5)
ROUNDING = Slip(
    "rounding_direction",
    "The rounding to a whole number is not what the question needs. Rounding up, down and to the "
    "nearest can each give a different answer.",
    0.5,
)
ROUNDED = Slip("rounded_too_much", "Rounding or truncating throws away digits that matter.", 0.5)
NOT_CENTRED = Slip(
    "not_centred", "The values are measured from zero, where deviations from the mean are needed."
)
ORDER = Slip(
    "order_of_steps",
    "The steps happen in the wrong order. Check what belongs inside each function's brackets, and "
    "what is applied afterwards.",
)
_STEPS = {"sqrt": "square root", "abs": "absolute value", "log": "logarithm", "exp": "exponential"}
_REMOVED = {
    "sqrt": (EXTRA_ROOT, NO_ROOT),
    "square": (EXTRA_SQUARE, NO_SQUARE),
    "abs": (EXTRA_ABS, NO_ABS),
    "fabs": (EXTRA_ABS, NO_ABS),
    "absolute": (EXTRA_ABS, NO_ABS),
    "log": (ON_LOG_SCALE, NO_LOG),
    "exp": (NO_LOG, ON_LOG_SCALE),
    "inv": (EXTRA_INVERSE, NO_INVERSE),
    "ceil": (ROUNDED, ROUNDING),
    "floor": (ROUNDED, ROUNDING),
    "round": (ROUNDED, None),
    "int": (ROUNDED, None),
}
_TWICE = FACTOR.saying("A quantity is off by a factor of two.")
# Each form, what its absence is, and what it is to apply it to a right result.
_ADDED = [
    ("-{}", SIGN, SIGN),
    ("{} ** 0.5", NO_ROOT, EXTRA_ROOT),
    ("{} ** 2", NO_SQUARE, NO_ROOT),
    ("abs({})", NO_ABS, EXTRA_ABS),
    ("1 / {}", UPSIDE_DOWN, UPSIDE_DOWN),
    ("{np}.log({})", NO_LOG, None),
    ("{np}.exp({})", ON_LOG_SCALE, None),
    ("2 * {}", FACTOR, _TWICE),
    ("{} / 2", FACTOR, _TWICE),
]


def misplaced(function: str) -> Slip:
    step = f"The {_STEPS[function]}" if function in _STEPS else f"`{function}`"
    return ORDER.saying(
        f"{step} is applied to the wrong part of the formula. Check what belongs inside its "
        "brackets, and what comes afterwards."
    )


@finder(30, ast.Call)
def extra_function(call: ast.Call, code: Code) -> Changes:
    if called(call) in _REMOVED and (inner := subject(call)):
        mends, makes = _REMOVED[called(call)]
        if called(call) == "exp":
            mends = mends.saying("An exponential is taken of something that needs none.")
        yield code.put(call, code.text(inner)), mends, makes
    if is_call(call, "pow", "power") and number(call.args[-1]) == 2 and (base := subject(call)):
        yield code.put(call, code.text(base)), EXTRA_SQUARE, None


@finder(30, ast.BinOp, ast.UnaryOp)
def extra_operation(node: ast.BinOp | ast.UnaryOp, code: Code) -> Changes:
    if isinstance(node, ast.UnaryOp):
        if isinstance(node.op, ast.USub) and not isinstance(
            code.parent[node], ast.Slice | ast.Subscript
        ):
            yield code.put(node, code.text(node.operand)), SIGN, SIGN
        return
    left, right = number(node.left), number(node.right)
    if isinstance(node.op, ast.Pow) and right in (2, 0.5):
        slips = (EXTRA_SQUARE, NO_SQUARE) if right == 2 else (EXTRA_ROOT, NO_ROOT)
        yield code.put(node, code.text(node.left)), *slips
    if isinstance(node.op, ast.Pow) and right == -0.5:
        yield code.put(node.right, "-1"), EXTRA_ROOT, NO_ROOT
    if isinstance(node.op, ast.Mult) and 100 in (left, right):
        yield code.put(node, code.text(node.right if left == 100 else node.left)), PERCENT, FRACTION
    if isinstance(node.op, ast.Div) and right == 100:
        yield code.put(node, code.text(node.left)), FRACTION, PERCENT
    if isinstance(node.op, ast.Div | ast.Mult) and right in (1000, 1_000_000):
        yield code.put(node, code.text(node.left)), UNITS, UNITS
    if isinstance(node.op, ast.Div) and left == 1:
        yield code.put(node, code.text(node.right)), UPSIDE_DOWN, UPSIDE_DOWN


@finder(13, ast.Call)
def log_base(call: ast.Call, code: Code) -> Changes:
    bases = ("log", "log10", "log2")
    for base in bases if called(call) in bases else ():
        if base != called(call):
            yield code.rename(call.func, base), LOG_BASE, LOG_BASE
    if called(call) == "log" and len(call.args) == 2:  # math's takes a base
        yield code.put(call.args[1], f"{code.np}.e"), LOG_BASE, None


@finder(13, ast.BinOp)
def base_of_a_power(node: ast.BinOp, code: Code) -> Changes:
    if isinstance(node.op, ast.Pow) and number(node.left) == 10:
        slip = Slip("log_base", "A power of ten stands where the exponential function is needed.")
        yield code.put(node.left, f"{code.np}.e"), slip, None


@finder(25, ast.Call)
def rounding(call: ast.Call, code: Code) -> Changes:
    if called(call) in ("ceil", "floor", "round", "int", "rint") and len(call.args) == 1:
        for name in ("ceil", "floor", "round"):
            if name != called(call):
                text = f"{code.np}.{name}({code.text(call.args[0])})"
                is_whole = not code.text(call.func).startswith("np.")
                makes = None if called(call) == "int" else ROUNDING
                yield code.put(call, f"int({text})" if is_whole else text), ROUNDING, makes


@finder(31, ast.expr)
def matrix_inverse(node: ast.expr, code: Code) -> Changes:
    above, inverse = code.parent[node], f"{code.np}.linalg.inv"
    if is_call(node, "inv"):
        yield code.put(node, f"1 / {code.atom(node.args[0])}"), EXTRA_INVERSE, NO_INVERSE
    elif is_operation(above, ast.MatMult) or (is_call(above, "dot") and node in above.args):
        matrix = code.meaning(node)
        if is_operation(matrix, ast.Div) and number(matrix.left) == 1:
            yield code.put(matrix, f"{inverse}({code.text(matrix.right)})"), NO_INVERSE, None
        elif is_operation(matrix, ast.Pow) and number(matrix.right) == -1:
            yield code.put(matrix, f"{inverse}({code.text(matrix.left)})"), NO_INVERSE, None
        elif isinstance(node, ast.Name):
            yield code.put(node, f"{inverse}({node.id})"), NO_INVERSE, None


def _added(node: ast.expr, code: Code) -> Changes:
    text = code.atom(node)
    is_last = is_final(node, code)
    for form, mends, makes in _ADDED:
        is_common = is_last or (mends is NO_ABS and is_operation(node, ast.Sub))
        if makes is NO_ROOT and not mentions(node, "sqrt", "std"):
            is_common = False  # squaring is then not the loss of a root
        slip = _in_context(mends, node, code)
        yield code.put(node, form.format(text, np=code.np)), slip, makes if is_common else None


def _in_context(slip: Slip, node: ast.expr, code: Code) -> Slip:
    """What it shows about this very expression that one of the added forms mends it."""
    function = {NO_ABS: "abs", NO_ROOT: "sqrt"}.get(slip)
    if function and any(is_call(above, function) for above in code.ancestors(node)):
        return misplaced(function)  # it is not missing
    if slip is NO_ROOT and (is_count(node) or is_count(code.meaning(node))):
        return slip.saying(
            f"The count {code.quoted(node)} lacks a square root, so the result changes at the "
            "wrong rate as the sample size grows."
        )
    if slip is NO_SQUARE and is_call(code.meaning(node), "pmf", "exp"):
        return slip.saying(
            f"{code.quoted(node)} is not squared. Is it the chance of one event, where that of two "
            "together is needed?"
        )
    ideas = {
        SIGN: "has the wrong sign. Check which direction is positive.",
        NO_SQUARE: "is not squared, and the formula needs its square.",
        UPSIDE_DOWN: "is upside down: it is the reciprocal of what is needed.",
        FACTOR: "is off by a factor of two.",
        PERCENT: "is 100 times too large, as a percentage is where a fraction of one is needed.",
        FRACTION: "is 100 times too small, as a fraction of one is where a percentage is needed.",
    }
    return slip.saying(f"{code.quoted(node)} {ideas[slip]}") if slip in ideas else slip


@finder(51, ast.expr)  # before a division by a count, which may happen to be 100
def left_as_a_percentage(node: ast.expr, code: Code) -> Changes:
    if is_final(node, code):
        yield code.put(node, f"{code.atom(node)} / 100"), _in_context(PERCENT, node, code), None


@finder(54, ast.expr)
def lost_from_a_result(node: ast.expr, code: Code) -> Changes:
    if not is_final(node, code):
        return
    text = code.atom(node)
    makes = PERCENT if mentions(node, "mean") else None
    yield code.put(node, f"100 * {text}"), _in_context(FRACTION, node, code), makes
    yield from _added(node, code)
    if number(node) is None:
        yield code.put(node, f"{code.np}.ceil({text})"), ROUNDING, None


@finder(44, ast.BinOp, ast.Name)
def one_side_only(node: ast.expr, code: Code) -> Changes:
    above = code.parent[node]
    is_tested = is_call(above, "sf", "cdf") and above.args[:1] == [node]
    is_gap = is_operation(node, ast.Sub, ast.Div) or isinstance(node, ast.Name)
    if is_tested or (is_gap and isinstance(above, ast.Compare) and node is above.left):
        yield code.put(node, f"abs({code.text(node)})"), NO_ABS, None


@finder(70, ast.expr)
def lost_from_a_step(node: ast.expr, code: Code) -> Changes:
    if is_quantity(node, code) or is_result(node, code):
        yield from _added(node, code)


@finder(67, ast.Call)
def both_arguments(call: ast.Call, code: Code) -> Changes:
    pair = call.args[:2]
    if len(pair) == 2 and all(isinstance(each, ast.Name) for each in pair):
        one, other = (code.put(each, f"{code.np}.log({code.text(each)})") for each in pair)
        yield one + other, NO_LOG, None
    if len(pair) == 2 and is_call(call, "corrcoef", "pearsonr", "cov"):
        one, other = (code.put(each, f"{code.np}.abs({code.text(each)})") for each in pair)
        yield one + other, _in_context(NO_ABS, call, code), None


@finder(67, ast.Call, ast.BinOp)
def not_transformed_back(node: ast.expr, code: Code) -> Changes:
    """Undoes `log(x - bound)`, which takes two steps."""
    for log in code.nodes if is_final(node, code) else ():
        if is_call(log, "log") and log.args and is_operation(gap := log.args[0], ast.Sub):
            text = f"{code.np}.exp({code.text(node)}) + {code.atom(gap.right)}"
            yield code.put(node, text), ON_LOG_SCALE, None


@finder(64, ast.Constant)
def repeated_number_in_other_units(node: ast.Constant, code: Code) -> Changes:
    """A number that stands twice is likelier to be at fault than the one that it is set against."""
    if sum(number(other) == number(node) for other in code.of_kinds((ast.Constant,))) > 1:
        yield from typed_units(node, code)


@finder(65, ast.Constant)
def typed_units(node: ast.Constant, code: Code) -> Changes:
    if number(node) not in (None, 0, 1, 2) and not is_call(code.parent[node], "range", "arange"):
        slip = UNITS.saying(f"The typed {code.quoted(node)} is off by a power of ten.")
        if is_operation(above := code.parent[node], ast.Mult, ast.Div):  # either side would mend it
            slip = UNITS.saying(f"A number in {code.quoted(above)} is off by a power of ten.")
        if is_call(above, "quad", *DISTRIBUTION_METHODS):  # a limit may only have to be far off
            slip = Slip("typed_for_variable", f"The typed {code.quoted(node)} does not suit.", 0)
        same = [n for n in code.nodes if number(n) == number(node) and isinstance(n, ast.Constant)]
        for factor in ("* 100", "/ 100", "* 1000", "/ 1000", "* 10", "/ 10"):
            text = f"{code.text(node)} {factor}"
            yield tuple(code.put(one, text)[0] for one in same), slip, None
            yield code.put(node, text), slip, None


@finder(50, ast.Constant)
def typed_share_and_its_rest(node: ast.Constant, code: Code) -> Changes:
    """A share is typed ten times too large or small, and its complement is worked out from that."""
    share = number(node) or 0
    typed = [n for n in code.nodes if code.statement[n] == code.statement[node] and number(n)]
    same = [n for n in typed if number(n) == share]
    rest = [n for n in typed if abs((number(n) or 0) + share - 1) < 1e-9 and n not in same]
    slip = UNITS.saying(f"The typed {code.quoted(node)} is off by a power of ten.")
    for right in (share / 10, share * 10, share / 100) if 0 < share < 1 and rest else ():
        texts = [(n, repr(right)) for n in same] + [(n, repr(1 - right)) for n in rest]
        yield tuple(code.put(*pair)[0] for pair in texts), slip, None


@finder(74, ast.expr)
def units(node: ast.expr, code: Code) -> Changes:
    text = code.atom(node)
    if is_final(node, code):
        for factor in ("* 1000", "/ 1000"):
            yield code.put(node, f"{text} {factor}"), UNITS, None
    if isinstance(node, ast.Name | ast.Subscript) and is_quantity(node, code):
        yield code.put(node, f"{text} * 100"), _in_context(FRACTION, node, code), None
        yield code.put(node, f"{text} / 100"), _in_context(PERCENT, node, code), None


@finder(40, ast.Call, ast.BinOp)
def relative_change(node: ast.expr, code: Code) -> Changes:
    if is_call(node, "log") and node.args and is_operation(node.args[0], ast.Div):
        yield code.put(node, f"{code.text(node.args[0])} - 1"), LOG_CHANGE, None
    if is_operation(node, ast.Div) and code.text(node.right).endswith(":-1]"):
        # As typed, since `100 * new / old` is the ratio scaled by its first factor.
        scale = code.text(node.left.left) if is_operation(node.left, ast.Mult) else "1"
        yield code.put(node, f"{code.text(node)} - {scale}"), _RATIO, None


@finder(40, ast.Call)
def minimised(call: ast.Call, code: Code) -> Changes:
    if is_call(call, "minimize", "minimize_scalar", "fmin") and call.args:
        negated = f"lambda *given: -{code.atom(call.args[0])}(*given)"
        yield code.put(call.args[0], negated), _MINIMISED, _MINIMISED


@finder(62, ast.FunctionDef)
def not_centred(function: ast.FunctionDef, code: Code) -> Changes:
    for argument in function.args.args:
        uses = [n for n in code.names if n.id == argument.arg and code.function[n] is function]
        if uses and all(isinstance(use.ctx, ast.Load) for use in uses):
            centred = f"{argument.arg} - {code.np}.mean({argument.arg}, axis=0)"
            yield sum((code.put(use, centred) for use in uses), ()), NOT_CENTRED, None


LOG_CHANGE = Slip(
    "log_change", "A change in the logarithm is close to the relative change, but not equal.", 0.5
)
_RATIO = Slip("ratio_for_change", "The ratio of new to old is not yet the relative change.", 0.5)
_MINIMISED = Slip(
    "minimised_for_maximised",
    "The optimiser looks for a minimum, so it finds the worst value and not the best.",
)
