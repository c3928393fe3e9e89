"""Slips with probabilities: which function of a distribution, which tail, and complements."""

import ast

from statgrade.catalogue.code import Code
from statgrade.catalogue.model import Slip
from statgrade.catalogue.roles import is_final, is_quantity, surroundings, unused_parameters
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.spread import family
from statgrade.catalogue.syntax import (
    STATS,
    called,
    is_call,
    is_count,
    is_operation,
    mentions,
    number,
    shifted,
)

TAIL = Slip(
    "wrong_tail",
    "This is the other tail of the distribution. Check whether the question is about values above "
    "or below the cut-off.",
    0.5,
)
END = Slip(
    "wrong_end",
    "This quantile is at the other end of the distribution. Check whether the level is the share "
    "below it or the tail above it.",
    0.5,
)
DENSITY = Slip(
    "density_for_probability",
    "A density is the height of the curve at one point, not a probability. A probability is an "
    "area under it.",
)
CUMULATIVE = Slip(
    "cumulative_for_point",
    "A cumulative probability covers a whole tail, where the density or the probability of exactly "
    "one value is needed.",
)
POINT = Slip(
    "point_for_cumulative",
    "The probability of exactly one value stands where that of a whole tail of values is needed.",
)
INVERSE = Slip(
    "probability_or_quantile",
    "A cdf turns a value into a probability, and a quantile function turns a probability into a "
    "value. Here they are mixed up.",
)
DISCRETE = Slip(
    "pdf_or_pmf",
    "A discrete distribution has a probability for each value, and a continuous one has a density. "
    "scipy names them differently.",
    0.5,
)
LOG_SCALE = Slip("log_or_plain", "A probability or density is mixed up with its logarithm.")
COMPLEMENT = Slip(
    "complement",
    "A probability is mixed up with its complement: the chance that something happens, with the "
    "chance that it does not.",
    0.5,
)
ONE_TAIL = Slip(
    "one_tail_for_two",
    "Only one tail is allowed for, in a question that is two-sided: both tails count.",
    0.5,
)
TWO_TAILS = Slip(
    "two_tails_for_one", "Both tails are allowed for, in a question that is one-sided.", 0.5
)
INCLUDED = Slip(
    "discrete_end_point",
    "The boundary value is on the wrong side. For counts, 'at least' and 'more than' differ by "
    "one value, and a cdf includes the value that it is given.",
    0.5,
)
T_OR_NORMAL = Slip(
    "t_or_normal",
    "Student's t and the normal distribution are mixed up. Check which the question asks for.",
    0.5,
)
FIXED_LEVEL = Slip(
    "fixed_level",
    "A typed critical value suits one confidence level only, so the level argument is ignored.",
    0.5,
)
_PAIRS = [
    ("cdf", "sf", TAIL, TAIL),
    ("ppf", "isf", END, END),
    ("pdf", "cdf", DENSITY, CUMULATIVE),
    ("pdf", "sf", DENSITY, CUMULATIVE),
    ("pmf", "cdf", POINT, CUMULATIVE),
    ("pmf", "sf", POINT, CUMULATIVE),
    ("cdf", "ppf", INVERSE, INVERSE),
    ("pdf", "pmf", DISCRETE, DISCRETE),
    ("logpdf", "logpmf", DISCRETE, DISCRETE),
    ("pdf", "logpdf", LOG_SCALE, LOG_SCALE),
    ("pmf", "logpmf", LOG_SCALE, LOG_SCALE),
]
_CONTINUOUS = {"norm", "t", "beta", "expon", "gamma", "chi2", "uniform", "f", "lognorm"}
_ONE_SIDED = {1.96: 1.645, 2.576: 2.326, 2.58: 2.33, 0.975: 0.95, 0.025: 0.05, 0.995: 0.99}
_ONE_SIDED |= {0.005: 0.01, 0.95: 0.9, 0.05: 0.1, 97.5: 95, 2.5: 5}


@finder(15, ast.Attribute)
def other_function(node: ast.Attribute, code: Code) -> Changes:
    for one, other, one_used, other_used in _PAIRS:
        if node.attr == one:
            yield code.rename(node, other), one_used, other_used
        if node.attr == other:
            yield code.rename(node, one), other_used, one_used


@finder(16, ast.Call)
def discrete_end_point(call: ast.Call, code: Code) -> Changes:
    if called(call) not in ("cdf", "sf", "pmf") or not call.args or family(call) in _CONTINUOUS:
        return
    value = call.args[0]
    if called(call) == "pmf":
        at_least = code.put(value, shifted(value, code.atom(value), -1))
        yield code.rename(call.func, "sf") + at_least, POINT, None
        return
    for step in (-1, 1):
        yield code.put(value, shifted(value, code.atom(value), step)), INCLUDED, INCLUDED
    # Whoever takes the wrong function also takes the question's own number.
    step, other = (1, "cdf") if called(call) == "sf" else (-1, "sf")
    moved = code.put(value, shifted(value, code.atom(value), step))
    yield code.rename(call.func, other) + moved, TAIL, TAIL
    if called(call) == "sf":
        yield code.rename(call.func, "pmf") + moved, CUMULATIVE, POINT


@finder(19, ast.BinOp)
def complement_taken(node: ast.BinOp, code: Code) -> Changes:
    if isinstance(node.op, ast.Sub) and number(node.left) == 1:
        slip = TAIL if is_call(node.right, "cdf", "sf") else COMPLEMENT
        if is_call(code.parent[node], "ppf", "isf"):
            slip = END
        above = code.parent[node]
        # In odds it would cancel, and give the result of quite another slip.
        cancels = is_operation(above, ast.Div) and code.text(above.left) == code.text(node.right)
        mends = _its_complement(node, code) if slip is COMPLEMENT else slip
        yield code.put(node, code.text(node.right)), mends, None if cancels else slip


def _its_complement(node: ast.expr, code: Code) -> Slip:
    return COMPLEMENT.saying(
        f"{code.quoted(node)} is the complement of what is needed there: the chance that something "
        "happens is mixed up with the chance that it does not."
    )


def _complement(node: ast.expr, code: Code) -> Changes:
    above, text = code.parent[node], f"1 - {code.atom(node)}"
    slip = END if is_call(above, "ppf", "isf", "quantile") else COMPLEMENT
    # Beside its own complement it would cancel, and give the result of quite another slip.
    cancels = text.encode() in code.sources[code.statement[node]]
    is_common = not cancels and (isinstance(above, ast.Call) or is_operation(above, ast.Mult))
    mends = slip if slip is END else _its_complement(node, code)
    if number(node) in (0.01, 0.05, 0.1, 0.9, 0.95, 0.99) and slip is COMPLEMENT:
        mends = slip.saying(
            f"{code.quoted(node)} is at the wrong end: the share below a point is mixed up with "
            "its complement, the share above it."
        )
    yield code.put(node, text), mends, slip if is_common or number(node) else None


@finder(41, ast.Constant)
def complement_of_a_number(node: ast.Constant, code: Code) -> Changes:
    if 0 < (number(node) or 0) < 1:
        yield from _complement(node, code)


@finder(42, ast.Name, ast.Subscript)
def complement_of_a_variable(node: ast.expr, code: Code) -> Changes:
    is_whole = isinstance(code.parent[node], ast.Attribute) or is_count(node)
    if is_quantity(node, code) and not is_whole:
        yield from _complement(node, code)


@finder(61, ast.Call)
def complement_of_a_term(call: ast.Call, code: Code) -> Changes:
    if is_operation(code.parent[call], ast.Add) and not code.function[call]:
        yield code.put(call, f"1 - {code.text(call)}"), _its_complement(call, code), None


@finder(59, ast.expr)
def complement_of_the_result(node: ast.expr, code: Code) -> Changes:
    if is_final(node, code):
        yield code.put(node, f"1 - {code.atom(node)}"), COMPLEMENT, COMPLEMENT


@finder(40, ast.Call)
def gain_for_loss(call: ast.Call, code: Code) -> Changes:
    if is_call(call, "ppf") and isinstance(call.func, ast.Attribute):
        given = code.text(call).removeprefix(code.text(call.func))
        above = code.parent[call]
        if isinstance(above, ast.UnaryOp):
            yield code.put(above, f"{code.atom(call.func.value)}.isf{given}"), END, END
        else:
            yield code.put(call, f"-{code.atom(call.func.value)}.isf{given}"), END, None


@finder(40, ast.Call)
def one_bound_only(call: ast.Call, code: Code) -> Changes:
    if is_call(call, "cdf") and call.args:
        for name in unused_parameters(call, code):
            other = code.text(call).replace(f"({code.text(call.args[0])}", f"({name}", 1)
            yield code.put(call, f"{code.text(call)} - {other}"), _ONE_BOUND, None


@finder(20, ast.Call)
def tails_of_a_probability(call: ast.Call, code: Code) -> Changes:
    if called(call) not in ("cdf", "sf"):
        return
    tail: ast.AST = call
    if is_operation(above := code.parent[call], ast.Sub) and number(above.left) == 1:
        tail = above
    above = code.parent[tail]
    if is_operation(above, ast.Mult) and 2 in (number(above.left), number(above.right)):
        yield code.put(above, code.text(tail)), TWO_TAILS, ONE_TAIL
    else:
        yield code.put(tail, f"2 * {code.atom(tail)}"), ONE_TAIL, TWO_TAILS


@finder(21, ast.Call)
def tails_of_a_quantile(call: ast.Call, code: Code) -> Changes:
    if called(call) not in ("ppf", "isf", "quantile", "percentile") or not call.args:
        return
    given = call.args[-1 if called(call) in ("quantile", "percentile") else 0]
    levels = given.elts if isinstance(given, ast.List | ast.Tuple) else [given]
    for level in (level for level in levels if number(level) is None):
        text = code.atom(level)
        is_low = is_operation(level, ast.Sub) or "alpha" in text
        forms = [
            (f"{text} / 2", f"2 * {text}"),
            (f"(1 + {text}) / 2", f"2 * {text} - 1"),
        ]
        is_halved = "2" in code.text(code.meaning(level))
        if is_halved:
            is_low = text.replace(" ", "").startswith("((1-") or text.startswith("(alpha")
        for two_sided, one_sided in forms if is_low else reversed(forms):
            is_first = (two_sided == forms[0][0]) == is_low
            if is_halved:
                yield code.put(level, one_sided), TWO_TAILS, ONE_TAIL if is_first else None
            else:
                yield code.put(level, two_sided), ONE_TAIL, TWO_TAILS if is_first else None


@finder(21, ast.BinOp)
def tail_not_shared(node: ast.BinOp, code: Code) -> Changes:
    """`1 - level`, worked out a step before the quantile that uses it."""
    is_rest = isinstance(node.op, ast.Sub) and number(node.left) == 1
    if is_rest and not is_operation(code.parent[node], ast.Div):
        quantiles = ("ppf", "isf", "quantile", "percentile", "inv_cdf")
        if any(is_call(other, *quantiles) for other in surroundings(node, code)):
            yield code.put(node, f"{code.atom(node)} / 2"), _NOT_SHARED, None


@finder(22, ast.Constant)
def typed_level(node: ast.Constant, code: Code) -> Changes:
    value = number(node)
    above = code.ancestors(node)[:2]
    is_level = any(is_call(a, "ppf", "isf", "quantile", "percentile") for a in above)
    is_level = is_level or value in (0.975, 0.025, 0.995, 0.005)
    is_critical = value in (1.96, 1.645, 2.576, 2.58, 2.326, 2.33)
    # A wrong level gives the same number as a wrong count of tails.
    idea = (
        "leaves {} as much in the tail as it should. Check the level, and whether the question is "
        "one-sided or two-sided: one tail, or both tails."
    )
    too_little = TWO_TAILS.saying(f"{code.quoted(node)} {idea.format('half')}")
    too_much = ONE_TAIL.saying(f"{code.quoted(node)} {idea.format('twice')}")
    for two_sided, one_sided in _ONE_SIDED.items() if is_level or is_critical else ():
        if value == two_sided:
            yield code.put(node, str(one_sided)), too_little, ONE_TAIL
        if value == one_sided:
            yield code.put(node, str(two_sided)), too_much, TWO_TAILS
    if value == 1.96:
        yield code.put(node, f"{STATS}.norm.ppf(0.95)"), too_little, None
        yield code.put(node, "2"), _NOT_FIXED, _NOT_FIXED
    if value == 2 and is_operation(code.parent[node], ast.Mult):
        for share in (0.975, 0.95):
            yield code.put(node, f"{STATS}.norm.ppf({share})"), _NOT_FIXED, None
    if value == 1.645:
        yield code.put(node, f"{STATS}.norm.ppf(0.975)"), too_much, None
    for name in unused_parameters(node, code) if is_critical or is_level else ():
        level = f"(1 + {name}) / 2" if value and value > 0.5 else f"(1 - {name}) / 2"
        yield (
            code.put(node, f"{STATS}.norm.ppf({level})" if is_critical else level),
            FIXED_LEVEL,
            None,
        )


@finder(23, ast.Call)
def t_or_normal(call: ast.Call, code: Code) -> Changes:
    if not isinstance(call.func, ast.Attribute) or not call.args:
        return
    name, texts = family(call), list(map(code.text, call.args))
    if name == "t":
        rest = texts[:1] + texts[2:]
        normal = code.rename(call.func.value, "norm") + code.recall(call, {"df": None}, rest)
        yield normal, T_OR_NORMAL, T_OR_NORMAL
    function = code.function[call]
    if name == "norm" and len(texts) == 1 and function and called(call) != "norm":
        for lost in (1, 2):
            freedom = f"len({function.args.args[0].arg}) - {lost}"
            t = code.rename(call.func.value, "t") + code.recall(call, {}, [*texts, freedom])
            yield t, T_OR_NORMAL, T_OR_NORMAL if lost == 1 else None
    if called(call) == "ppf" and len(texts) == 1 and function and mentions(call, "level"):
        yield code.put(call, "1.96"), _NOT_FIXED, FIXED_LEVEL


_NOT_SHARED = ONE_TAIL.saying(
    "All that the level leaves out is put in each tail, where the two tails should share it."
)
_NOT_FIXED = Slip("wrong_critical_value", "The critical value is not the one that is asked for.")
_ONE_BOUND = Slip(
    "one_bound_only", "A cdf covers everything below one bound, and the interval has two bounds."
)
