"""Slips about spread: the divisor, sd against variance, and what a scale parameter means."""

import ast
import re

from statgrade.catalogue.code import Code
from statgrade.catalogue.model import Slip
from statgrade.catalogue.roles import counts, is_result, summary_named, visible_variables
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import (
    DISTRIBUTION_METHODS,
    STATS,
    called,
    is_call,
    is_count,
    is_library,
    is_operation,
    keyword,
    number,
    shifted,
    subject,
)

DIVISOR = Slip(
    "ddof",
    "Dividing by n and dividing by n - 1 give different spreads, and libraries differ in their "
    "default (`ddof`). Check which divisor the question needs.",
    0.5,
)
BIAS = Slip(
    "bias_correction",
    "The small-sample correction for bias is not as the question defines it. Libraries differ in "
    "whether they apply one.",
    0.5,
)
COUNT = Slip(
    "count_off_by_one",
    "A count is slightly off, as with n against n - 1. Check how many values there are, and "
    "whether degrees of freedom are called for.",
    0.5,
)
FREEDOM = Slip(
    "degrees_of_freedom",
    "The degrees of freedom are off. Each parameter estimated from the data uses one up.",
    0.5,
)
VARIANCE_FOR_SD = Slip(
    "variance_for_sd",
    "A variance stands where a standard deviation is needed. A variance is in squared units.",
    0.5,
)
SD_FOR_VARIANCE = Slip(
    "sd_for_variance",
    "A standard deviation stands where a variance is needed. They have different units.",
    0.5,
)
SD_FOR_SE = Slip(
    "sd_for_standard_error",
    "The standard deviation is the spread of single values. A mean varies less: its standard "
    "error depends on the sample size.",
)
SE_FOR_SD = Slip(
    "standard_error_for_sd",
    "The spread is scaled down by the sample size once too often. A standard error describes a "
    "mean, and a standard deviation describes single values.",
)
RATE = Slip(
    "rate_for_scale",
    "A rate and a scale are mixed up. The scale of an exponential or a gamma is in the data's own "
    "units, like a mean, and a rate is per unit.",
    0.5,
)
LOCATION = Slip(
    "location_for_scale",
    "In scipy, the first parameter after any shapes is `loc`, which shifts the distribution and "
    "does not set its scale.",
    0.5,
)
WIDTH = Slip(
    "end_for_width",
    "scipy's uniform is described by `loc` and `scale`, and its scale is a width, not an end.",
    0.5,
)
STANDARD = Slip(
    "standard_normal",
    "The normal distribution's mean and standard deviation do not match the scale of the values. "
    "With none given, it is the standard normal.",
)
_SPREADS = ("std", "var", "cov", "sem", "nanstd", "nanvar", "zscore", "tstd", "tvar")
_BY_DIVISOR = {"stdev": "pstdev", "variance": "pvariance"}
_BY_DIVISOR |= {b: a for a, b in _BY_DIVISOR.items()}
_VARIANCES = {"std": "var", "nanstd": "nanvar", "stdev": "variance", "pstdev": "pvariance"}
_SDS = {b: a for a, b in _VARIANCES.items()}


@finder(10, ast.Call)
def divisor(call: ast.Call, code: Code) -> Changes:
    name = called(call)
    if name in _SPREADS:
        for ddof in (0, 1):  # libraries differ in their default, so one of these is no change
            if number(keyword(call, "ddof")) != ddof:
                yield code.recall(call, {"ddof": ddof}), DIVISOR, DIVISOR
    if name in _BY_DIVISOR:
        yield code.rename(call.func, _BY_DIVISOR[name]), DIVISOR, DIVISOR
    if name in ("skew", "kurtosis", "kurt") and (data := subject(call)):
        if call.args:
            yield code.recall(call, {"bias": None if keyword(call, "bias") else False}), BIAS, BIAS
        else:
            plain = "skew" if name == "skew" else "kurtosis"
            yield code.put(call, f"{STATS}.{plain}({code.text(data)})"), BIAS, None


@finder(9, ast.Assign)
def named_an_sd(node: ast.Assign, code: Code) -> Changes:
    """The student's own name for a variable says that it should hold a standard deviation."""
    is_sd = re.fullmatch(r"(?i)(sigma|sd|std|stdev|\u03c3)(_\w+)?", called(node.targets[0]))
    if is_sd and isinstance(node.value, ast.Name | ast.Attribute | ast.Subscript):
        yield code.put(node.value, f"{code.atom(node.value)} ** 0.5"), VARIANCE_FOR_SD, None


@finder(18, ast.Name, ast.Call, ast.Attribute, ast.Subscript)
def count_in_a_formula(node: ast.expr, code: Code) -> Changes:
    if not is_count(node) and not is_count(code.meaning(node)):
        return
    above = code.parent[node]
    if is_operation(above, ast.Sub) and node is above.left and number(above.right) is not None:
        node, above = above, code.parent[above]
    is_divisor = is_operation(above, ast.Div) and node is above.right
    if is_divisor or is_call(above, "sqrt") or is_operation(above, ast.Pow):
        has_squares = is_divisor and any(
            is_operation(n, ast.Pow, ast.MatMult) or is_call(n, "dot", "outer")
            for n in code.nodes
            if code.statement[n] == code.statement[node]
        )
        slip = DIVISOR if has_squares else COUNT
    elif isinstance(above, ast.Call | ast.keyword) and _family(code, node) in ("t", "chi2"):
        slip = FREEDOM
    else:
        return
    for step in (-1, 1, -2, 2):
        is_common = step == -1 or (step > 0 and isinstance(node, ast.BinOp))
        text = shifted(node, code.text(node), step)
        named = FREEDOM if abs(step) == 2 and slip is DIVISOR else slip
        yield code.put(node, text), named, named if is_common and step != 2 else None


def _family(code: Code, argument: ast.AST) -> str:
    call = code.parent[argument]
    call = code.parent[call] if isinstance(call, ast.keyword) else call
    return family(call) if isinstance(call, ast.Call) else ""


def family(call: ast.Call) -> str:
    """The distribution that a call is about, as `norm` in `stats.norm.cdf(x)`."""
    if isinstance(call.func, ast.Attribute) and called(call) in DISTRIBUTION_METHODS | {"rvs"}:
        return "" if isinstance(call.func.value, ast.Call) else called(call.func.value)
    return called(call)


@finder(11, ast.Call)
def sd_or_variance(call: ast.Call, code: Code) -> Changes:
    name = called(call)
    if name in _VARIANCES:
        yield code.rename(call.func, _VARIANCES[name]), SD_FOR_VARIANCE, VARIANCE_FOR_SD
    if name in _SDS:
        yield code.rename(call.func, _SDS[name]), VARIANCE_FOR_SD, SD_FOR_VARIANCE
        if number(keyword(call, "ddof")) is not None:
            both = code.rename(call.func, _SDS[name]) + code.recall(call, {"ddof": None})
            yield both, VARIANCE_FOR_SD, None


@finder(11, ast.Constant)
def spread_by_name(node: ast.Constant, code: Code) -> Changes:
    """A spread that pandas is given as text, as in `agg("var")`."""
    name = summary_named(node, code)
    for one, other, one_used, other_used in (
        ("std", "var", SD_FOR_VARIANCE, VARIANCE_FOR_SD),
        ("std", "sem", SD_FOR_SE, SE_FOR_SD),
    ):
        if name == one:
            yield code.put(node, repr(other)), one_used, other_used
        if name == other:
            yield code.put(node, repr(one)), other_used, one_used
    if name in ("std", "var", "sem"):
        yield code.put(node, f"lambda values: values.{name}(ddof=0)"), DIVISOR, None


@finder(29, ast.Call)
def other_measure(call: ast.Call, code: Code) -> Changes:
    data = subject(call)
    if is_call(call, "mean") and is_call(data, "abs", "fabs") and (errors := subject(data)):
        slip = _ABSOLUTE
    elif is_call(call, "std") and is_operation(data, ast.Sub):
        errors, slip = data, _RECENTRED
    else:
        return
    yield code.put(call, f"{code.np}.mean({code.atom(errors)} ** 2) ** 0.5"), slip, None


@finder(27, ast.Call)
def standard_error(call: ast.Call, code: Code) -> Changes:
    if called(call) in ("std", "tstd", "stdev") and (data := subject(call)):
        for count in dict.fromkeys([f"len({code.text(data)})", *counts(call, code)[:3]]):
            yield code.put(call, f"{code.text(call)} / {count} ** 0.5"), SD_FOR_SE, SE_FOR_SD


@finder(27, ast.Call, ast.BinOp)
def standard_error_by_hand(node: ast.expr, code: Code) -> Changes:
    if is_call(node, "sqrt") or (is_operation(node, ast.Pow) and number(node.right) == 0.5):
        for count in counts(node, code)[:2] if is_result(node, code) else ():
            splices = code.put(node, f"{code.atom(node)} / {count} ** 0.5")
            yield splices, not_divided_by_root_n(node, code), None


def not_divided_by_root_n(node: ast.expr, code: Code) -> Slip:
    """Only the root of a variance is a standard deviation. That of a plain total is not."""
    if _is_averaged(node, code):
        return SD_FOR_SE
    idea = (
        f"{code.quoted(node)} does not allow for the sample size: what is under the root is never "
        "divided by the number of values, as it is in a mean."
    )
    return Slip("sum_for_mean", idea, 0.5)


def _is_averaged(node: ast.expr, code: Code, depth: int = 6) -> bool:
    node = code.meaning(node)
    if is_operation(node, ast.Div) or is_call(node, "mean", *_SPREADS, *_BY_DIVISOR):
        return True
    inner = subject(node) if is_call(node, "sqrt", "float", "round") else None
    if is_operation(node, ast.Pow) and number(node.right) == 0.5:
        inner = node.left
    return inner is not None and depth > 0 and _is_averaged(inner, code, depth - 1)


@finder(17, ast.BinOp)
def root_of_the_count(node: ast.BinOp, code: Code) -> Changes:
    if not isinstance(node.op, ast.Div):
        return
    under = node.right
    if is_count(under) and is_call(code.meaning(node.left), "std", "sqrt", "stdev"):
        yield code.put(under, f"{code.atom(under)} ** 0.5"), _ROOT_N, None
    is_root = is_call(under, "sqrt") and is_count(under.args[0])
    if is_root or (is_operation(under, ast.Pow) and is_count(under.left)):
        yield code.put(node, code.text(node.left)), SE_FOR_SD, SD_FOR_SE
        count = under.args[0] if isinstance(under, ast.Call) else getattr(under, "left", under)
        yield code.put(under, code.text(count)), _ROOT_N, _ROOT_N


@finder(12, ast.Call)
def scale_parameter(call: ast.Call, code: Code) -> Changes:
    name = family(call)
    first = int(called(call) in DISTRIBUTION_METHODS)
    given, texts = call.args[first:], list(map(code.text, call.args))
    scale = keyword(call, "scale")
    if name in ("norm", "normal", "gauss", "NormalDist"):
        scale = scale or (given[1] if len(given) > 1 else None)
        if scale:
            plain = code.text(scale.args[0]) if is_call(scale, "sqrt") else None
            squared = plain or f"{code.atom(scale)} ** 2"
            yield code.put(scale, f"{code.atom(scale)} ** 0.5"), VARIANCE_FOR_SD, None
            yield code.put(scale, squared), _TOO_NARROW, VARIANCE_FOR_SD
        if scale and first:
            yield code.recall(call, {"loc": None, "scale": None}, texts[:1]), STANDARD, STANDARD
    if name == "expon" and len(given) == 1 and not scale:
        for value in (texts[-1], f"1 / {code.atom(given[0])}"):
            yield code.recall(call, {"scale": value}, texts[:-1]), LOCATION, None
    if name == "expon" and len(given) == 2:
        scale = given[1]
    if name == "exponential" and given:
        scale = given[0]
    if name in ("expon", "exponential", "gamma") and scale:
        yield code.put(scale, f"1 / {code.atom(scale)}"), RATE, RATE
        if name == "expon" and not given:
            moved = code.recall(call, {"scale": None}, [*texts, code.text(scale)])
            yield moved, LOCATION, LOCATION
    start = keyword(call, "loc") or (given[0] if given else None)
    scale = scale or (given[1] if len(given) > 1 else None)
    if name == "uniform" and start and scale and "rng" not in code.text(call.func):
        yield code.put(scale, f"{code.atom(scale)} - {code.atom(start)}"), WIDTH, None
        yield code.put(start, f"{code.atom(start)} - {code.atom(scale)} / 2"), _CENTRE, None
        if is_operation(scale, ast.Sub):
            yield code.put(scale, code.text(scale.left)), WIDTH, WIDTH


_CENTRE = Slip("centre_for_start", "scipy's uniform starts at `loc`, which is not its centre.", 0.5)
_TOO_NARROW = Slip(
    "root_of_sd",
    "A normal's scale is its standard deviation, and here a square root is taken once too often.",
    0.5,
)
_ROOT_N = Slip(
    "root_n",
    "The spread shrinks at the wrong rate as the sample size grows. Variances and standard "
    "deviations scale differently with n.",
)


@finder(29, ast.Call)
def standard_normal(call: ast.Call, code: Code) -> Changes:
    if called(call) not in DISTRIBUTION_METHODS or len(call.args) != 1 or call.keywords:
        return
    value = code.text(call.args[0])
    if family(call) == "norm":
        names = visible_variables(call, code, "number")
        for mean in [name for name in names if re.search("mu|mean|loc", name)][:3]:
            for sd in [name for name in names if re.search("sig|sd|std|scale", name)][:3]:
                yield code.recall(call, {}, [value, mean, sd]), STANDARD, None
    else:
        slip = _OTHER_FAMILY if is_library(call.func) and family(call) else _Z_AS_VALUE
        yield code.put(call, f"{STATS}.norm.{called(call)}({value})"), slip, None


_OTHER_FAMILY = Slip("wrong_distribution", "This is not the distribution that the question needs.")
_Z_AS_VALUE = Slip(
    "z_as_value",
    "A z-score is in standard deviations, and this distribution is in the data's own units.",
)
_ABSOLUTE = Slip(
    "absolute_for_squared",
    "The mean of the absolute deviations is another measure of spread than the one built from "
    "their squares.",
)
_RECENTRED = Slip(
    "sd_of_errors",
    "A standard deviation measures the errors around their own mean, so it misses any bias.",
)
