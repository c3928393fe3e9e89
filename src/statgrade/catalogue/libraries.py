"""A library's function, option or type that does something else than the student expects."""

import ast

from statgrade.catalogue.code import Code, Splices
from statgrade.catalogue.distributions import INVERSE
from statgrade.catalogue.end_points import DIRECTION, EQUALITY, STRICTNESS
from statgrade.catalogue.events import ODDS, REVERSED
from statgrade.catalogue.loops import is_draw
from statgrade.catalogue.model import VAGUE, Slip
from statgrade.catalogue.models import PENALISED
from statgrade.catalogue.preparation import ZEROS_DROPPED
from statgrade.catalogue.roles import unused_needs, unused_parameters
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import (
    CASTS,
    DISTRIBUTION_METHODS,
    PLOTS,
    called,
    is_call,
    is_count,
    keyword,
    mentions,
    number,
    subject,
)

_PAIRS = Slip(
    "wrong_pairs",
    "The wrong pairs are gone through. Check whether each pair counts once or in both orders, and "
    "whether an item pairs with itself.",
)
_RANKS = Slip(
    "argsort_for_rank",
    "`argsort` gives the positions that would sort the values, and those are not their ranks.",
)
_AXIS_ARGUMENT = Slip(
    "max_for_maximum",
    "This takes the extreme of a whole array, and its second argument is an axis. It does not "
    "compare entry by entry.",
)
_MASK = Slip(
    "integers_for_mask",
    "An array of 0s and 1s is read as positions, and `~` turns it into negative numbers. Only True "
    "and False work as a mask.",
    0.5,
)
_TRUNCATED = Slip(
    "integer_array", "The values are integers, and here that makes the result lose its fraction."
)
_FREE_LOCATION = Slip(
    "free_location",
    "scipy's `fit` estimates a location too unless it is fixed, so the distribution is shifted and "
    "does not start at zero.",
    0.5,
)
_ZIPPED = _PAIRS.saying("`zip` pairs each entry with only one other, and every pair is needed.")
_DEFAULT_BINS = Slip(
    "default_bins", "The default bins do not give each whole number a bar of its own, of width one."
)
_BOTH_ENDS = Slip(
    "range_end",
    "`linspace` counts both ends among its points, so its step is not a whole one.",
    0.5,
)
_STEP = Slip("step_for_count", "The third argument of `arange` is a step, not a number of points.")
_RESHAPED = Slip(
    "reshape_for_transpose", "`reshape` keeps the entries in their order, and is no transpose.", 0.5
)
_RESCALED = Slip(
    "rescaled_polynomial", "`Polynomial.fit` gives coefficients for a rescaled x, not for x itself."
)
_REPEATED_INDEX = Slip(
    "repeated_index", "With an array of positions, `+=` counts each repeated position only once."
)
_FAMILIES = ["norm", "expon", "poisson", "geom", "uniform", "binom", "nbinom", "gamma", "beta"]
# Functions that take the same arguments, and are taken for each other.
_ALIKE = [
    "recall_score precision_score accuracy_score f1_score",
    "mean_squared_error root_mean_squared_error mean_absolute_error r2_score",
    "dot outer multiply",
    "cumsum cumprod",
    "log log1p",
    "exp expm1",
    "expit logit",
    "zeros ones",
    "diff pct_change",
    "count nunique",
    "sort argsort",
    "hstack vstack column_stack",
    "convolve correlate",
    "trace diag det",
    "skew kurtosis",
    "predict decision_function",
    "nlargest nsmallest",
    "add subtract",
    "sub div",
]
_COMPARISONS = {"gt": ("ge", "lt"), "ge": ("gt", "le"), "lt": ("le", "gt"), "le": ("lt", "ge")}
_NUMPY_COMPARISONS = {"gt": "greater", "ge": "greater_equal", "lt": "less", "le": "less_equal"}


def other_function(call: ast.Call) -> Slip:
    idea = f"`{called(call)}` is not the function that this step needs. Check what it returns."
    return Slip("wrong_function", idea, 0)


def _sibling(call: ast.Call, name: str, code: Code) -> Splices:
    """Call that function of the same module, which the notebook may not have imported."""
    if isinstance(call.func, ast.Attribute):
        return code.rename(call.func, name)
    return code.put(call.func, f"__import__('sys').modules[{called(call)}.__module__].{name}")


@finder(34, ast.Call)
def alike_function(call: ast.Call, code: Code) -> Changes:
    name = called(call)
    for group in (group.split() for group in _ALIKE if name in group.split()):
        for other in (other for other in group if other != name):
            is_reversed = {name, other} == {"recall_score", "precision_score"}
            slip = REVERSED if is_reversed else other_function(call)
            yield _sibling(call, other, code), slip, None
    for other in ("cdf", "sf") if name in ("ppf", "isf") else ():
        idea = f"`{name}` turns a probability into a value, and here the reverse is needed."
        yield code.rename(call.func, other), INVERSE.saying(idea), None
    for other in ("ppf", "isf") if name in ("sf", "cdf", "pdf") else ():
        idea = f"`{name}` takes a value, and here one is needed from a probability: a quantile."
        yield code.rename(call.func, other), INVERSE.saying(idea), None


@finder(57, ast.Attribute)
def other_family(node: ast.Attribute, code: Code) -> Changes:
    slip = Slip("wrong_distribution", f"`{node.attr}` is not the distribution that is needed.", 0)
    if node.attr in _FAMILIES and called(node.value) in ("stats", "st"):
        yield from ((code.rename(node, other), slip, None) for other in _FAMILIES)


@finder(24, ast.Call)
def comparison_by_name(call: ast.Call, code: Code) -> Changes:
    for spelt in ({name: name for name in _COMPARISONS}, _NUMPY_COMPARISONS):
        for name, (strictness, direction) in _COMPARISONS.items():
            if called(call) == spelt[name]:
                yield code.rename(call.func, spelt[strictness]), STRICTNESS, None
                yield code.rename(call.func, spelt[direction]), DIRECTION, None
    for other in {"eq": ("ge", "le"), "ge": ("eq",), "le": ("eq",)}.get(called(call), ()):
        yield code.rename(call.func, other), EQUALITY, None
    for ends in ("both", "neither", "left", "right") if is_call(call, "between") else ():
        yield code.recall(call, {"inclusive": repr(ends)}), STRICTNESS, None


@finder(12, ast.Call)
def misread_function(call: ast.Call, code: Code) -> Changes:
    name, data = called(call), subject(call)
    if name in ("max", "min") and len(call.args) == 2 and isinstance(call.func, ast.Attribute):
        yield code.rename(call.func, f"{name}imum"), _AXIS_ARGUMENT, None
    if name == "argsort":
        yield code.put(call, f"{code.np}.argsort({code.text(call)})"), _RANKS, None
    if name in ("combinations", "permutations", "combinations_with_replacement", "product"):
        for other in ("combinations", "permutations") if data else ():
            pairs = f"__import__('itertools').{other}({code.text(call.args[0])}, 2)"
            yield code.put(call, pairs), _PAIRS, None
    if name == "fit" and called(getattr(call.func, "value", None)) in _FAMILIES:
        yield code.recall(call, {"floc": 0}), _FREE_LOCATION, None
    if name == "zip" and len(call.args) == 2:
        yield code.put(call.func, "__import__('itertools').product"), _ZIPPED, None
    if name == "hist" and data and not keyword(call, "bins") and len(call.args) < 2:
        values = code.text(call.args[0] if call.args else data)
        whole = f"{code.np}.arange({code.np}.min({values}) - 0.5, {code.np}.max({values}) + 1)"
        yield code.recall(call, {"bins": whole}), _DEFAULT_BINS, None
    if (
        name == "linspace"
        and len(call.args) == 3
        and code.text(call.args[1]) == code.text(last := call.args[2])
    ):
        yield code.put(last, f"{code.atom(last)} + 1"), _BOTH_ENDS, None
    if name == "arange" and len(call.args) == 3 and (number(call.args[2]) or 0) >= 10:
        yield code.rename(call.func, "linspace"), _STEP, None
    if name == "exp" and call.args and mentions(call, "logit", "log"):
        yield code.put(call.func, "__import__('scipy.special').special.expit"), ODDS, None
    if name in ("where", "mask") and len(call.args) == 1 and data is not call.args[0]:
        yield code.put(call, f"{code.text(call)}.fillna(0)"), ZEROS_DROPPED, None


@finder(21, ast.Call)
def argument_in_another_place(call: ast.Call, code: Code) -> Changes:
    last, texts = call.args[-1], list(map(code.text, call.args))
    if is_draw(call) and is_count(last):
        idea = f"In that place {code.quoted(last)} is a parameter of the distribution, not a size."
        size = {} if keyword(call, "size") else {"size": texts[-1]}
        yield code.recall(call, size, texts[:-1]), Slip("size_as_parameter", idea), None
    if is_call(call, "reshape") and len(shape := getattr(last, "elts", call.args)) == 2:
        turned = f"{code.text(call.func)}({code.text(shape[1])}, {code.text(shape[0])}).T"
        yield code.put(call, turned), _RESHAPED, None


@finder(46, ast.Call)
def parameter_left_out(call: ast.Call, code: Code) -> Changes:
    unused = unused_parameters(call, code) if code.function[call] else unused_needs(code)
    for name in unused[:2] if called(call) in DISTRIBUTION_METHODS | {*_FAMILIES} else ():
        slip = Slip(
            "default_parameter", f"`{name}` is not passed, so scipy's default stands for it."
        )
        yield code.recall(call, {}, [*map(code.text, call.args), name]), slip, None
        yield code.recall(call, {"scale": name}), slip, None


@finder(12, ast.Call)
def needless_penalty(call: ast.Call, code: Code) -> Changes:
    if is_call(call, "Ridge", "Lasso", "ElasticNet"):
        yield code.recall(call, {"alpha": 0}, []), PENALISED, None
    if code.text(call.func).endswith("Polynomial.fit"):
        yield code.put(call, f"{code.text(call)}.convert()"), _RESCALED, None


@finder(29, ast.keyword)
def opposite_keyword(node: ast.keyword, code: Code) -> Changes:
    for one, other in (("upper", "lower"), ("lower", "upper"), ("max", "min"), ("min", "max")):
        if node.arg == one:
            idea = f"`{one}` limits the values at the other end from the one that is meant."
            text = f"{other}={code.text(node.value)}"
            yield code.put(node, text), Slip("wrong_keyword", idea), None


@finder(27, ast.AugAssign)
def repeated_index(step: ast.AugAssign, code: Code) -> Changes:
    is_looped = any(isinstance(above, ast.For) for above in code.ancestors(step))
    if isinstance(target := step.target, ast.Subscript) and not is_looped:
        parts = ", ".join(map(code.text, (target.value, target.slice, step.value)))
        yield code.put(step, f"{code.np}.add.at({parts})"), _REPEATED_INDEX, None


@finder(24, ast.Compare)
def pairs_of_indices(node: ast.Compare, code: Code) -> Changes:
    """`i < j` in two loops takes each pair once."""
    loops = {called(a.target) for a in code.ancestors(node) if isinstance(a, ast.For)}
    left, right = node.left, node.comparators[0]
    if isinstance(left, ast.Name) and isinstance(right, ast.Name) and {left.id, right.id} <= loops:
        for symbol in ("!=", "<"):
            yield code.operator(node, left, right, symbol), _PAIRS, None


@finder(36, ast.Subscript, ast.UnaryOp)
def integers_for_mask(node: ast.Subscript | ast.UnaryOp, code: Code) -> Changes:
    mask = node.slice if isinstance(node, ast.Subscript) else node.operand
    is_used_so = isinstance(node, ast.Subscript) or isinstance(node.op, ast.Invert)
    is_array = code.scope.variables.get(called(mask)) == "array" or code.function[node]
    is_index = isinstance(mask, ast.Name) and len(mask.id) == 1 and code.meaning(mask) is mask
    if is_used_so and is_array and isinstance(mask, ast.Name) and not is_index:
        yield code.put(mask, f"{mask.id} != 0"), _MASK, None


@finder(36, ast.Call)
def integer_type(call: ast.Call, code: Code) -> Changes:
    if called(keyword(call, "dtype")).startswith("int"):
        yield code.recall(call, {"dtype": "float"}), _TRUNCATED, None
    if is_call(call, "astype") and called(call.args[0]) == "int":
        yield code.put(call.args[0], "float"), _TRUNCATED, None
    if is_call(call, "variance", "pvariance", "mean") and "statistics" in code.text(call.func):
        floats = f"map(float, {code.text(call.args[0])})"
        yield code.put(call.args[0], floats), _TRUNCATED, None
    is_filled = any(
        isinstance(n, ast.Subscript) and isinstance(n.ctx, ast.Store) for n in code.nodes
    )
    if is_filled and is_call(call, "array", "copy", "full", "full_like", "arange"):
        yield code.put(call, f"{code.text(call)}.astype(float)"), _TRUNCATED, None


@finder(VAGUE, ast.Call)
def needless_setting(call: ast.Call, code: Code) -> Changes:
    for name in (each.arg for each in call.keywords if each.arg and each in code.parent):
        if name not in ("size", "random_state", "x", "y", "data"):
            idea = f"The setting `{name}` is not as the question needs it."
            yield code.recall(call, {name: None}), Slip("wrong_option", idea), None


@finder(VAGUE, ast.Call)
def needless_step(call: ast.Call, code: Code) -> Changes:
    data = subject(call)
    if data and not is_call(call, *CASTS, *PLOTS, "print", "len", "range", "append"):
        idea = (
            f"The step `{called(call)}` does not belong there: it changes what is needed as it is."
        )
        if not isinstance(data, ast.GeneratorExp) and number(data) is None:
            yield code.put(call, code.text(data)), Slip("extra_step", idea), None
