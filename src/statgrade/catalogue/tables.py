"""Slips in cleaning, filtering, joining and grouping a table."""

import ast

from statgrade.catalogue.code import Code
from statgrade.catalogue.model import Slip
from statgrade.catalogue.preparation import DUPLICATES, MISSING, NORMALISED, NOT_NORMALISED
from statgrade.catalogue.roles import is_final
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import called, is_call, keyword, subject

WHICH_MISSING = Slip(
    "dropna_subset", "Rows are dropped for missing values in other columns than the question's."
)
ANY_OR_ALL = Slip(
    "dropna_how", "Rows with any missing value and rows with only missing values are mixed up."
)
FILLED = Slip("filled_missing", "Missing values are filled in, where the question does not ask it.")
NOT_FILLED = Slip("dropped_for_filled", "Missing values are dropped, where they should be filled.")
FILL_VALUE = Slip("fill_value", "Missing values are filled with something else than is asked.")
WHICH_DUPLICATES = Slip(
    "which_duplicates", "Which rows count as repeats, or which of them stays, is not as asked."
)
JOIN = Slip("merge_how", "The kind of join keeps or loses other unmatched rows than is asked.")
GROUP_KEY = Slip("group_key", "The rows are grouped by something else than the question asks.")
AGGREGATE = Slip("wrong_aggregate", "Each group is summarised in another way than is asked.")
SIZE = Slip("count_or_size", "`count` leaves out missing values, and `size` counts every row.", 0.5)
MISSING_GROUP = Slip(
    "missing_as_a_group", "Whether missing values form a group of their own is not as asked.", 0.5
)
SHARES = Slip(
    "shares_of_what", "The shares are of the wrong total: each row's, each column's or all.", 0.5
)
SPACES = Slip("spaces_left", "Spaces are left around some text, so equal labels look different.")
CASE = Slip("case_left", "Capitals are not treated as asked, so labels differ by their case.")
DISCARDED = Slip(
    "result_discarded", "This makes a changed copy, which is lost because it is not assigned."
)
_SUMMARIES = ("mean", "median", "sum", "count", "std", "min", "max", "nunique")
_CASES = ("lower", "upper", "title", "capitalize")
_COPYING: tuple[str, ...] = (
    "dropna",
    "fillna",
    "drop_duplicates",
    "drop",
    "rename",
    "sort_values",
    "replace",
)
_COPYING += ("astype", "strip", "reset_index", *_CASES)
_MAX_COLUMNS = 12


def _setting(call: ast.Call, name: str, default: object) -> object:
    return getattr(keyword(call, name), "value", default)


def _is_grouped(node: ast.AST | None, code: Code) -> bool:
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return isinstance(node, ast.expr) and is_call(code.meaning(node), "groupby", "resample")


@finder(9, ast.Call)
def which_rows_are_dropped(call: ast.Call, code: Code) -> Changes:
    if not is_call(call, "dropna", "drop_duplicates"):
        return
    slip = WHICH_MISSING if called(call) == "dropna" else WHICH_DUPLICATES
    if slip is WHICH_MISSING:
        how = None if _setting(call, "how", "any") == "all" else "'all'"
        yield code.recall(call, {"how": how}), ANY_OR_ALL, ANY_OR_ALL
    else:
        for keep in ("first", "last", False):
            if keep != _setting(call, "keep", "first"):
                yield code.recall(call, {"keep": repr(keep)}), slip, slip
    if keyword(call, "subset") or call.args:
        yield code.recall(call, {"subset": None}, []), slip, slip
    columns = code.scope.columns[:_MAX_COLUMNS]
    given = keyword(call, "subset")
    named = [n.value for n in ast.walk(given) if isinstance(n, ast.Constant)] if given else []
    for column in dict.fromkeys((*named, *columns)):
        changed = (
            [name for name in named if name != column] if column in named else [*named, column]
        )
        for subset in filter(None, (changed, [column])):
            yield code.recall(call, {"subset": subset}, []), slip, None


@finder(58, ast.Call)
def two_columns_to_check(call: ast.Call, code: Code) -> Changes:
    columns = code.scope.columns[:_MAX_COLUMNS]
    for place, first in enumerate(columns if is_call(call, "dropna") else ()):
        for second in columns[:place]:
            yield code.recall(call, {"subset": [first, second]}, []), WHICH_MISSING, None


@finder(14, ast.Call)
def filling(call: ast.Call, code: Code) -> Changes:
    if not (is_call(call, "fillna", "dropna") and (data := subject(call))):
        return
    text = code.atom(data)
    fills = ("0", f"{text}.mean(numeric_only=True)", f"{text}.median(numeric_only=True)")
    if called(call) == "dropna":
        for fill in fills:
            yield code.put(call, f"{text}.fillna({fill})"), NOT_FILLED, None
        return
    yield code.put(call, text), FILLED, MISSING
    yield code.put(call, f"{text}.dropna()"), FILLED, NOT_FILLED
    for fill in fills:
        yield code.recall(call, {"value": None}, [fill]), FILL_VALUE, FILL_VALUE


@finder(14, ast.Call)
def kind_of_join(call: ast.Call, code: Code) -> Changes:
    if is_call(call, "merge") or (is_call(call, "join") and call.keywords):
        current = _setting(call, "how", "inner" if called(call) == "merge" else "left")
        for how in ("inner", "left", "outer", "right"):
            if how != current:
                yield code.recall(call, {"how": repr(how)}), JOIN, JOIN


@finder(14, ast.Call)
def groups(call: ast.Call, code: Code) -> Changes:
    if is_call(call, "groupby", "value_counts"):
        dropna = False if _setting(call, "dropna", True) else None
        yield code.recall(call, {"dropna": dropna}), MISSING_GROUP, MISSING_GROUP
    if is_call(call, "crosstab"):
        current = _setting(call, "normalize", False)
        for total in (False, "index", "columns", "all"):
            if total != current:
                slips = (SHARES, SHARES) if current else (NOT_NORMALISED, NORMALISED)
                slips = slips if total else (NORMALISED, NOT_NORMALISED)
                yield code.recall(call, {"normalize": repr(total)}), *slips


@finder(28, ast.Call)
def group_key(call: ast.Call, code: Code) -> Changes:
    if is_call(call, "groupby") and (key := keyword(call, "by") or next(iter(call.args), None)):
        keys = [code.text(one) for one in getattr(key, "elts", [key])]
        for other in (*keys, *map(repr, code.scope.columns[:_MAX_COLUMNS])):
            yield code.put(key, other), GROUP_KEY, None
            yield code.put(key, f"[{', '.join([*keys, other])}]"), GROUP_KEY, None


@finder(28, ast.Call)
def aggregate(call: ast.Call, code: Code) -> Changes:
    is_grouped = _is_grouped(subject(call), code)
    if is_grouped and is_call(call, "size", *_SUMMARIES):
        for other in ("size", *_SUMMARIES):
            slip = SIZE if {other, called(call)} == {"size", "count"} else AGGREGATE
            yield code.rename(call.func, other), slip, slip if other in _SUMMARIES[:4] else None
    if is_call(call, "pivot_table") or (is_grouped and is_call(call, "agg", "transform")):
        for node in ast.walk(call):
            if isinstance(node, ast.Constant) and node.value in ("size", *_SUMMARIES):
                for other in ("size", *_SUMMARIES):
                    slip = SIZE if {other, node.value} == {"size", "count"} else AGGREGATE
                    yield code.put(node, repr(other)), slip, None
    if is_call(call, "pivot_table") and not keyword(call, "aggfunc"):
        for other in _SUMMARIES[1:4]:
            yield code.recall(call, {"aggfunc": repr(other)}), AGGREGATE, None


@finder(14, ast.Call)
def tidying_text(call: ast.Call, code: Code) -> Changes:
    accessor = subject(call)
    if not (isinstance(accessor, ast.Attribute) and accessor.attr == "str"):
        return
    text = code.text(call)
    if is_call(call, "strip", *_CASES):
        slip = SPACES if called(call) == "strip" else CASE
        yield code.put(call, code.text(accessor.value)), slip, slip
    if is_call(call, *_CASES):
        yield code.put(accessor.value, f"{code.atom(accessor.value)}.str.strip()"), SPACES, None
    for case in _CASES if is_call(call, "strip", *_CASES) else ():
        yield code.put(call, f"{text}.str.{case}()"), CASE, None


@finder(56, ast.Subscript)
def untidied_text(node: ast.Subscript, code: Code) -> Changes:
    above = code.parent[node]
    is_used_as_label = isinstance(above, ast.Compare) or called(above) in ("value_counts", "isin")
    if is_used_as_label and getattr(node.slice, "value", None) in code.scope.columns:
        text = code.text(node)
        yield code.put(node, f"{text}.str.strip()"), SPACES, None
        yield code.put(node, f"{text}.str.lower()"), CASE, None
        yield code.put(node, f"{text}.str.strip().str.lower()"), CASE, None


@finder(14, ast.Call)
def discarded_copy(call: ast.Call, code: Code) -> Changes:
    if isinstance(code.parent[call], ast.Expr) and is_call(call, *_COPYING):
        data = subject(call)
        while isinstance(data, ast.Call) or called(data) == "str":
            data = subject(data) if isinstance(data, ast.Call) else getattr(data, "value", None)
        if data and not keyword(call, "inplace"):
            yield code.put(call, f"{code.text(data)} = {code.text(call)}"), DISCARDED, None


@finder(27, ast.Call)
def step_left_out(call: ast.Call, code: Code) -> Changes:
    """One step of cleaning is there, and the next is not."""
    if is_call(call, "dropna", "drop_duplicates", "fillna") or (
        is_call(call, "copy", "reset_index") and is_final(call, code)
    ):
        yield code.put(call, f"{code.text(call)}.drop_duplicates()"), DUPLICATES, None
        yield code.put(call, f"{code.text(call)}.dropna()"), MISSING, None
