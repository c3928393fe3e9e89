"""Slips in summarising data: which summary, along which axis, and out of how many."""

import ast
from itertools import product

from statgrade.catalogue.code import Code
from statgrade.catalogue.model import Slip
from statgrade.catalogue.roles import counts, is_final, is_quantity, is_result, summary_named
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import (
    called,
    is_call,
    is_count,
    is_operation,
    keyword,
    mentions,
    number,
    subject,
)

TOTAL = Slip(
    "sum_for_mean",
    "A total or a count stands where an average or a share is needed. A sum grows with the number "
    "of values.",
    0.5,
)
AVERAGE = Slip(
    "mean_for_sum",
    "An average or a share stands where a total or a count is needed. A mean does not grow with "
    "the number of values, as a sum does.",
    0.5,
)
CENTRE = Slip(
    "mean_or_median", "The mean and the median are different centres, and here they are mixed up."
)
EXTREME = Slip("min_or_max", "The smallest and the largest are mixed up.")
POSITION = Slip(
    "position_or_value", "The position of an extreme value is mixed up with the value itself."
)
QUANTIFIER = Slip(
    "any_or_all", "'At least one' (any) and 'every one' (all) are different conditions."
)
RUNNING = Slip("running_total", "A running total and a single total are mixed up.")
LENGTH = Slip(
    "length_or_sum",
    "Counting the entries is not the same as adding them up: a length counts every entry, "
    "whether true or false, zero or not.",
)
CORRELATION = Slip(
    "covariance_or_correlation",
    "Covariance and correlation are mixed up. One keeps the data's units, and the other has none.",
)
ORDERED = Slip(
    "combinations_or_permutations",
    "Combinations and permutations are mixed up. Does the order of the choices matter here?",
)
TRIANGLE = Slip(
    "wrong_triangle", "The two triangles of the table are swapped. Check what its rows stand for."
)
AXIS = Slip(
    "wrong_axis",
    "The calculation runs along the wrong axis. Check what the rows and the columns stand for, "
    "and which of them should be left.",
    0.5,
)
TRANSPOSED = Slip(
    "transposed", "Rows and columns are the wrong way round: a matrix is transposed.", 0.5
)
ROW_VARIABLES = Slip(
    "rows_as_variables",
    "Rows and columns are the wrong way round. numpy takes each row as a variable unless it is "
    "told otherwise.",
    0.5,
)
DENOMINATOR = Slip(
    "wrong_count",
    "The total is divided by the wrong count. Ask which cases it is a share or an average of.",
)
NOT_REDUCED = Slip(
    "not_summarised",
    "There is one result for each value, where they should be combined into one.",
    0,
)
REDUCED = Slip(
    "summarised_too_soon", "The values are combined into one number where each is still needed."
)
PER_CASE = Slip(
    "share_for_count",
    "A probability or an average stands where a count or a total is needed. The number of cases "
    "has to come into it.",
    0.5,
)
_PAIRS = [
    ("sum", "mean", TOTAL, AVERAGE),
    ("nansum", "nanmean", TOTAL, AVERAGE),
    ("mean", "median", CENTRE, CENTRE),
    ("min", "max", EXTREME, EXTREME),
    ("minimum", "maximum", EXTREME, EXTREME),
    ("argmin", "argmax", EXTREME, EXTREME),
    ("idxmin", "idxmax", EXTREME, EXTREME),
    ("argmax", "max", POSITION, POSITION),
    ("argmin", "min", POSITION, POSITION),
    ("idxmax", "max", POSITION, POSITION),
    ("idxmax", "argmax", POSITION, POSITION),
    ("any", "all", QUANTIFIER, QUANTIFIER),
    ("cumsum", "sum", RUNNING, RUNNING),
    ("cov", "corrcoef", CORRELATION, CORRELATION),
    ("comb", "perm", ORDERED, ORDERED),
    ("tril", "triu", TRIANGLE, TRIANGLE),
]
_SUMMARIES = {"sum": "total", "mean": "mean", "median": "median", "max": "maximum"}
_SUMMARIES |= {"min": "minimum", "std": "standard deviation", "var": "variance", "prod": "product"}
_SUMMARIES |= {"count": "count"}
_ALONG_AN_AXIS = {*_SUMMARIES, "any", "all", "argmax", "argmin", "cumsum", "diff", "sort", "sem"}


@finder(13, ast.Call)
def look_alike(call: ast.Call, code: Code) -> Changes:
    name = called(call)
    for one, other, one_used, other_used in _PAIRS:
        if name not in (one, other):
            continue
        new, mends, makes = (
            (other, one_used, other_used) if name == one else (one, other_used, one_used)
        )
        is_common = new not in ("cumsum", "idxmax")
        if mends is TOTAL and _is_divided_by_a_count(call, code):
            continue  # it is an average already, and whatever is wrong is something else
        if mends is TOTAL and _is_compared_with_a_count(call, code):
            continue  # a mean of 1 is only another way to say "all"
        if new in ("comb", "perm") or (new in ("min", "max") and name in ("min", "max")):
            yield code.rename(call.func, new), mends, makes
        elif new != "idxmax" or code.scope.columns:
            yield code.call_other(call, new), mends, makes if is_common else None
        if new == "median" and (data := subject(call)) and not call.args and not call.keywords:
            yield code.put(call, f"{code.np}.median({code.text(data)})"), mends, makes
    if name in ("cov", "corr") and code.scope.columns:
        yield code.rename(call.func, "corr" if name == "cov" else "cov"), CORRELATION, CORRELATION


def _is_compared_with_a_count(call: ast.Call, code: Code) -> bool:
    tests = (n for n in code.nodes if isinstance(n, ast.Compare) and code.meaning(n.left) is call)
    return any(isinstance(number(test.comparators[0]), int) for test in tests)


def _is_divided_by_a_count(call: ast.Call, code: Code) -> bool:
    above = code.parent[call]
    if is_operation(above, ast.Add, ast.Sub) and is_operation(above.right, ast.Div):
        return is_count(above.right.right)  # it lacks only the brackets
    is_numerator = is_operation(above, ast.Div) and call is above.left
    return is_numerator and any(map(is_count, ast.walk(vars(above)["right"])))


@finder(13, ast.Constant)
def summary_by_name(node: ast.Constant, code: Code) -> Changes:
    """A summary that pandas is given as text, as in `agg("sum")`."""
    if name := summary_named(node, code):
        for one, other, one_used, other_used in _PAIRS:
            if name == one:
                yield code.put(node, repr(other)), one_used, other_used
            if name == other:
                yield code.put(node, repr(one)), other_used, one_used


@finder(46, ast.Constant)
def other_summary_by_name(node: ast.Constant, code: Code) -> Changes:
    if (name := summary_named(node, code)) in _SUMMARIES:
        for other in (other for other in _SUMMARIES if other != name):
            slip = LENGTH if {name, other} == {"sum", "count"} else _summary(name)
            yield code.put(node, repr(other)), slip, None


@finder(17, ast.BinOp)
def total_over_a_typed_count(node: ast.BinOp, code: Code) -> Changes:
    if isinstance(node.op, ast.Div) and is_call(node.left, "sum") and (number(node.right) or 0) > 2:
        idea = f"The total is divided by a typed {code.quoted(node.right)}, which is not always"
        slip = DENOMINATOR.saying(f"{idea} the number of values in it.")
        yield code.call_other(node.left, "mean") + code.put(node.right, "1"), slip, None
    if isinstance(node.op, ast.Div) and is_call(node.left, "bincount") and number(node.right):
        yield code.put(node.right, f"len({code.text(node.left.args[0])})"), DENOMINATOR, None


@finder(47, ast.Call, ast.Attribute, ast.Subscript)
def other_count(node: ast.expr, code: Code) -> Changes:
    if is_count(node) and not is_call(code.parent[node], "range"):
        slip = Slip(
            "wrong_count", f"{code.quoted(node)} counts other things than are needed there."
        )
        rows = [f"len({code.text(node.value)})"] if isinstance(node, ast.Attribute) else []
        typed = [text for text in code.scope.numbers if text.isdigit()]
        for other in (*rows, *counts(node, code)[:5], *typed[:2]):
            yield code.put(node, other), slip, None


@finder(45, ast.BinOp)
def total_over_another_count(node: ast.BinOp, code: Code) -> Changes:
    total = code.meaning(node.left)
    if isinstance(node.op, ast.Div) and is_call(total, "sum") and (data := subject(total)):
        slip = DENOMINATOR.saying(
            f"The total is divided by {code.quoted(node.right)}, which is not the number of values "
            "in it. Ask which cases it is a share or an average of."
        )
        yield code.put(node.right, f"{code.np}.size({code.text(data)})"), slip, None


@finder(46, ast.Call)
def other_summary(call: ast.Call, code: Code) -> Changes:
    name, data = called(call), subject(call)
    if name in _SUMMARIES and not _is_compared_with_a_count(call, code):
        for other in _SUMMARIES:
            if other != name and (other != "count" or code.scope.columns):
                makes = _summary(other) if name in ("mean", "max") and other != "prod" else None
                yield code.call_other(call, other), _summary(name), makes
    if data and name in ("sum", "count", "len"):
        text = f"len({code.text(data)})" if name == "sum" else f"sum({code.text(data)})"
        yield code.put(call, text), LENGTH, LENGTH
    if data and name in ("sum", "mean", "max") and not isinstance(data, ast.GeneratorExp):
        yield code.put(call, code.text(data)), REDUCED, NOT_REDUCED


def _summary(name: str) -> Slip:
    idea = f"The {_SUMMARIES[name]} is not the summary of these values that the question needs."
    return Slip("wrong_summary", idea, 0)


@finder(14, ast.Call)
def axis(call: ast.Call, code: Code) -> Changes:
    name, given = called(call), keyword(call, "axis")
    place = int(bool(call.args) and subject(call) is call.args[0])
    if given is None and name in _ALONG_AN_AXIS and len(call.args) == place + 1:
        given = call.args[place]
    if given is not None and number(given) is not None:
        yield code.put(given, str(int(number(given) == 0))), AXIS, AXIS
        if keyword(call, "axis"):
            yield code.recall(call, {"axis": None}), AXIS, AXIS
    if name in ("cov", "corrcoef") and len(call.args) == 1:
        rowvar = None if keyword(call, "rowvar") else False
        yield code.recall(call, {"rowvar": rowvar}), ROW_VARIABLES, ROW_VARIABLES


@finder(40, ast.Call)
def no_axis(call: ast.Call, code: Code) -> Changes:
    if called(call) in _ALONG_AN_AXIS and isinstance(call.func, ast.Attribute):
        for along in () if keyword(call, "axis") else (0, 1):
            yield code.recall(call, {"axis": along}), AXIS, None


@finder(25, ast.expr)
def transposed(node: ast.expr, code: Code) -> Changes:
    above = code.parent[node]
    if isinstance(node, ast.Attribute) and node.attr == "T":
        yield code.put(node, code.text(node.value)), TRANSPOSED, TRANSPOSED
    elif is_quantity(node, code) and (
        isinstance(getattr(above, "op", None), ast.MatMult)
        or (is_call(above, "dot") and node in above.args)
    ):
        yield code.put(node, f"{code.atom(node)}.T"), TRANSPOSED, TRANSPOSED


@finder(28, ast.BinOp)
def divided_by_a_count(node: ast.BinOp, code: Code) -> Changes:
    if isinstance(node.op, ast.Mult):
        for count, rest in ((node.left, node.right), (node.right, node.left)):
            if is_count(count):
                yield code.put(node, code.text(rest)), _EXTRA_COUNT, PER_CASE
    if isinstance(node.op, ast.Div) and is_count(node.right):
        is_total = is_call(code.meaning(node.left), "sum", "cumsum", "bincount")
        if is_total:
            yield code.put(node, code.text(node.left)), AVERAGE, TOTAL
        for other in counts(node, code):
            yield code.put(node.right, other), DENOMINATOR, DENOMINATOR if is_total else None
        for name in ast.walk(node.left):  # a share among the cases that a mask picks
            if isinstance(name, ast.Name) and is_quantity(name, code):
                yield code.put(node.right, f"sum({name.id})"), DENOMINATOR, None
        if is_call(node.left, "cumsum"):
            running = f"{code.np}.arange(1, {code.text(node.right)} + 1)"
            yield code.put(node.right, running), DENOMINATOR, None


@finder(52, ast.expr)
def count_left_out(node: ast.expr, code: Code) -> Changes:
    if not is_final(node, code) or number(node) is not None:
        return
    text = (
        f"{code.np}.array({code.text(node)})" if isinstance(node, ast.ListComp) else code.atom(node)
    )
    for count in counts(node, code):
        yield code.put(node, f"{text} / {count}"), TOTAL, None
        yield code.put(node, f"{text} * {count}"), PER_CASE, None
    if is_call(node, "corrcoef", "cov"):
        yield code.put(node, f"{code.text(node)}[0, 1]"), _WHOLE_MATRIX, None
    if isinstance(node, ast.Subscript) and code.text(node.slice) in ("0, 1", "1, 0"):
        yield code.put(node, code.text(node.value)), _ONE_ENTRY, _WHOLE_MATRIX
    if is_call(node, "cumsum"):
        running = f"{code.np}.arange(1, len({code.text(node)}) + 1)"
        yield code.put(node, f"{code.text(node)} / {running}"), TOTAL, None


@finder(40, ast.Call)
def wrong_count_passed(call: ast.Call, code: Code) -> Changes:
    for argument in call.args[1:]:
        inner = argument.args[0] if is_call(argument, "int") and argument.args else argument
        if is_call(inner, "sum", "len") or code.scope.variables.get(called(inner)) == "number":
            for count in counts(call, code)[:2]:
                idea = (
                    f"{code.quoted(argument)} is not the number of cases that `{called(call)}` "
                    "needs there. Ask which cases should be counted."
                )
                yield code.put(argument, count), Slip("wrong_count", idea), None


@finder(56, ast.BinOp)
def term_counted_once(node: ast.BinOp, code: Code) -> Changes:
    if isinstance(node.op, ast.Add | ast.Sub):
        for total, term in ((node.left, node.right), (node.right, node.left)):
            if _is_total(total, code) and not _is_total(term, code):
                parts = (term.left, term.right) if is_operation(term, ast.Add, ast.Sub) else ()
                for part, count in product((term, *parts), counts(node, code)[:3]):
                    yield code.put(part, f"{count} * {code.atom(part)}"), _ONCE, None


@finder(27, ast.BinOp)
def groups_of_one_size(node: ast.BinOp, code: Code) -> Changes:
    totals = code.meaning(node.left)
    if isinstance(node.op, ast.Div) and is_call(totals, "bincount") and totals.args:
        idea = (
            f"Every total is divided by {code.quoted(node.right)}, but the groups differ in size."
        )
        sizes = f"{code.text(totals.func)}({code.text(totals.args[0])})"
        yield code.put(node.right, sizes), Slip("wrong_count", idea), None


def _is_total(node: ast.expr, code: Code) -> bool:
    """Whether a sum goes into it: there, through a variable, or from a loop."""
    names = [name for name in ast.walk(node) if isinstance(name, ast.Name) and name in code.parent]
    added = {called(step.target) for step in code.nodes if isinstance(step, ast.AugAssign)}
    parts = (node, *map(code.meaning, names))
    if any(is_operation(part, ast.MatMult) for part in ast.walk(node)):
        return True
    return mentions(node, *added) or any(mentions(part, "sum", "fsum", "dot") for part in parts)


@finder(66, ast.expr)
def left_unfinished(node: ast.expr, code: Code) -> Changes:
    if is_result(node, code) and number(node) is None:
        for name in ("sum", "mean"):
            yield code.put(node, f"{code.np}.{name}({code.text(node)})"), NOT_REDUCED, None
        yield code.put(node, f"{code.atom(node)}.T"), TRANSPOSED, None


_EXTRA_COUNT = Slip(
    "extra_count", "The result is multiplied by a count that does not belong there."
)
_WHOLE_MATRIX = Slip(
    "matrix_for_number", "This is a whole matrix, where one number is needed.", 0.5
)
_ONE_ENTRY = Slip("number_for_matrix", "This is one entry, where the whole matrix is needed.", 0.5)
_ONCE = Slip(
    "term_counted_once", "A term that belongs to every observation in the sum is counted only once."
)
