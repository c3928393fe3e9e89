"""Slips in reasoning about events: what is conditioned on, which cases are kept, and ties."""

import ast
import re

from statgrade.catalogue.code import Code, Splice
from statgrade.catalogue.model import Slip
from statgrade.catalogue.roles import is_final, local_variables, parameters, surroundings
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import called, is_call, is_operation, mentions, number, subject

REVERSED = Slip(
    "reversed_conditional",
    "The conditional probability is the wrong way round. The chance of A given B is not the chance "
    "of B given A: check which cases it is a share of.",
)
JOINT = Slip(
    "joint_for_conditional",
    "This is a share of all cases, where the question is about a share among only some of them.",
)
FILTERED = Slip("cases_left_out", "A filter leaves out cases that should be counted.")
UNFILTERED = Slip("not_filtered", "All the cases are used, where only some of them should be.")
TIES = Slip(
    "ties", "Ties are not handled as the question asks: a tie is neither a win nor a loss.", 0.5
)
DIAGONAL = Slip(
    "diagonal", "The table's diagonal, where the two are tied, is counted on the wrong side.", 0.5
)
ADDED = Slip(
    "added_chances",
    "The chances of events that can happen together are added, which counts their overlap more "
    "than once.",
)
ODDS = Slip("odds_for_probability", "One part over the other is odds, not a probability.")
NO_EVIDENCE = Slip(
    "missing_denominator",
    "One possibility's weight is not compared with the total over all the possibilities.",
    0,
)
UNDERFLOW = Slip(
    "underflow", "A product of many small numbers underflows to zero before its log is taken.", 0.5
)
_LEFT_OUT = Slip(
    "missing_condition", "Only one end of the interval is checked, so the other side is ignored."
)


def _averaged(call: ast.Call, code: Code) -> ast.expr | None:
    data = subject(call) if is_call(call, "mean") else None
    return data and code.meaning(data)


@finder(26, ast.Call)
def reversed_conditional(call: ast.Call, code: Code) -> Changes:
    data = _averaged(call, code)
    if isinstance(data, ast.Subscript) and called(data.value) == "loc":  # table.loc[mask, column]
        table, (mask, name) = code.text(vars(data.value)["value"]), vars(data.slice)["elts"]
        yield code.put(data, f"{code.atom(mask)}[{table}[{code.text(name)}]]"), REVERSED, None
    if not isinstance(data, ast.Subscript) or isinstance(data.slice, ast.Slice | ast.Tuple):
        return
    rows = data.value
    yield code.put(data, f"{code.atom(data.slice)}[{code.text(rows)}]"), REVERSED, REVERSED
    joint = f"{code.atom(rows)} & {code.atom(data.slice)}"
    yield code.put(data, joint), _CONDITIONED, JOINT
    if isinstance(rows, ast.Subscript):  # table[mask][column]
        column = f"{code.text(rows.value)}[{code.text(data.slice)}]"
        yield code.put(data, f"{code.atom(rows.slice)}[{column}]"), REVERSED, REVERSED


@finder(26, ast.Call)
def joint_for_conditional(call: ast.Call, code: Code) -> Changes:
    if is_operation(data := _averaged(call, code), ast.BitAnd):
        for event, given in ((data.left, data.right), (data.right, data.left)):
            yield code.put(data, f"{code.atom(event)}[{code.text(given)}]"), JOINT, _CONDITIONED


@finder(23, ast.Subscript, ast.comprehension)
def filtered(node: ast.Subscript | ast.comprehension, code: Code) -> Changes:
    if isinstance(node, ast.comprehension):
        for condition in node.ifs:
            yield code.put(condition, "True"), FILTERED, UNFILTERED
    elif isinstance(code.meaning(node.slice), ast.Compare) and isinstance(node.ctx, ast.Load):
        yield code.put(node, code.text(node.value)), FILTERED, UNFILTERED


@finder(30, ast.Call)
def values_for_cases(call: ast.Call, code: Code) -> Changes:
    """The values that meet a condition are averaged, where its cases should be counted."""
    data = subject(call) if is_call(call, "mean", "sum") else None
    slip = Slip("length_or_sum", "The values themselves are used, where their cases should count.")
    if isinstance(data, ast.Subscript) and not isinstance(data.slice, ast.Slice | ast.Constant):
        yield code.put(data, code.text(data.slice)), slip, None
    if is_call(data, "where") and len(data.args) == 3:
        yield code.put(data.args[1], "1"), slip, None


@finder(68, ast.Name)
def all_rows(node: ast.Name, code: Code) -> Changes:
    """A whole table, where the question is about its first so many rows."""
    sorts = code.scope.variables
    if isinstance(node.ctx, ast.Load) and sorts.get(node.id) == "table":
        for name in [name for name, sort in sorts.items() if sort == "number"][:8]:
            yield code.put(node, f"{node.id}.iloc[:{name}]"), UNFILTERED, None


@finder(41, ast.Compare)
def ties_count_half(node: ast.Compare, code: Code) -> Changes:
    above = code.parent[node]
    is_counted = is_call(above, "mean", "sum") or isinstance(above, ast.Attribute | ast.AugAssign)
    if is_counted and len(node.ops) == 1:
        tie = f"0.5 * ({code.atom(node.left)} == {code.atom(node.comparators[0])})"
        sign = "+" if isinstance(node.ops[0], ast.Lt | ast.Gt) else "-"
        yield code.put(node, f"{code.atom(node)} {sign} {tie}"), TIES, None


@finder(27, ast.If, ast.IfExp)
def ties_in_a_branch(node: ast.If | ast.IfExp, code: Code) -> Changes:
    """A branch that scores 1 for a win, with no half for a tie."""
    test = node.test
    body = node.body[0] if isinstance(node, ast.If) else node.body
    ones = [inner for inner in ast.walk(body) if number(inner) == 1]
    if not isinstance(test, ast.Compare) or len(test.ops) != 1 or len(ones) != 1:
        return
    left, right = test.left, test.comparators[0]
    if isinstance(test.ops[0], ast.Gt | ast.GtE | ast.Lt | ast.LtE):
        symbol = ">=" if isinstance(test.ops[0], ast.Gt | ast.GtE) else "<="
        score = code.put(ones[0], f"1 - 0.5 * ({code.atom(left)} == {code.atom(right)})")
        yield code.operator(test, left, right, symbol) + score, TIES, None


@finder(46, ast.BinOp)
def share_of_other_cases(node: ast.BinOp, code: Code) -> Changes:
    """One of several unpacked counts, divided by a total that is not its own row or column."""
    if not isinstance(node.op, ast.Div) or not isinstance(part := node.left, ast.Name):
        return
    slip = Slip(
        "wrong_count",
        f"{code.quoted(part)} is divided by {code.quoted(node.right)}, which counts the wrong "
        "cases. Ask which cases it is a share of.",
    )
    few = Slip("missing_term", f"{code.quoted(part)} is only some of the cases that count.", 0)
    groups = [
        [called(entry) for entry in group.elts]
        for group in surroundings(node, code)
        if isinstance(group, ast.Tuple) and isinstance(group.ctx, ast.Store)
    ]
    for names in (*groups, parameters(node, code)):
        for other in names if part.id in names and len(names) in (3, 4) else ():
            if other != part.id:
                yield code.put(node.right, f"{part.id} + {other}"), slip, None
                yield code.put(part, f"{part.id} + {other}"), few, None


@finder(26, ast.Call)
def diagonal(call: ast.Call, code: Code) -> Changes:
    if is_call(call, "tril", "triu") and call.args:
        table = [code.text(call.args[0])]
        if len(call.args) > 1 or call.keywords:
            yield code.recall(call, {"k": None}, table), DIAGONAL, DIAGONAL
        else:
            yield code.recall(call, {"k": -1 if is_call(call, "tril") else 1}), DIAGONAL, DIAGONAL


@finder(35, ast.BinOp)
def added_chances(node: ast.BinOp, code: Code) -> Changes:
    if isinstance(node.op, ast.Mult) and is_final(node, code):
        for chance, times in ((node.left, node.right), (node.right, node.left)):
            text = f"1 - (1.0 - {code.atom(chance)}) ** {code.atom(times)}"
            yield code.put(node, text), ADDED, None
    if (
        number(node.left) == 1
        and is_operation(power := node.right, ast.Pow)
        and is_operation(power.left, ast.Sub)
    ):
        text = f"{code.atom(power.right)} * {code.atom(power.left.right)}"
        yield code.put(node, text), _EXCLUSIVE, ADDED


@finder(55, ast.BinOp, ast.Name)
def not_out_of_the_total(node: ast.expr, code: Code) -> Changes:
    if not is_final(node, code):
        return
    text = code.atom(node)
    if is_operation(code.meaning(node), ast.Div):
        yield code.put(node, f"{text} / (1 + {text})"), ODDS, None
    # Bayes' rule for two hypotheses: the other one's weight is a complement times a likelihood.
    names = local_variables(node, code)[:4]
    for prior in (name for name in names if mentions(code.meaning(node), name)):
        others = [name for name in names if name != prior]
        for chance in ("1", *others, *(f"(1 - {name})" for name in others)):
            total = f"({text} + (1 - {prior}) * {chance})"
            yield code.put(node, f"{text} / {total}"), NO_EVIDENCE, None


@finder(26, ast.Call)
def log_of_a_product(call: ast.Call, code: Code) -> Changes:
    inner = code.meaning(call.args[0]) if is_call(call, "log") and call.args else None
    if is_call(inner, "prod") and (data := subject(inner)):
        yield code.put(call, f"{code.np}.log({code.text(data)}).sum()"), UNDERFLOW, None


@finder(40, ast.Compare)
def one_end_only(node: ast.Compare, code: Code) -> Changes:
    if len(node.ops) == 2:
        first = ast.Compare(node.left, node.ops[:1], node.comparators[:1])
        second = ast.Compare(node.comparators[0], node.ops[1:], node.comparators[1:])
        for half in (first, second):
            yield code.put(node, ast.unparse(half)), _BOTH_ENDS, _LEFT_OUT
        return
    if not isinstance(node.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE):
        return
    is_less = isinstance(node.ops[0], ast.Lt | ast.LtE)
    sides = node.left, node.comparators[0]
    for (bound, value), is_lower in ((sides, is_less), (sides[::-1], not is_less)):
        for other in _other_ends(bound, code):
            inside = f"({code.atom(value)} {'<=' if is_lower else '>='} {other})"
            yield code.put(node, f"{code.atom(node)} & {inside}"), _LEFT_OUT, None
            outside = f"({code.atom(value)} {'<' if is_lower else '>'} {other})"
            yield code.put(node, f"{code.atom(node)} | {outside}"), _LEFT_OUT, None


def _other_ends(bound: ast.expr, code: Code) -> list[str]:
    """What the other end of an interval may be, if this is one end."""
    if is_operation(bound, ast.Add, ast.Sub):
        symbol = "-" if isinstance(bound.op, ast.Add) else "+"
        return [f"({code.atom(bound.left)} {symbol} {code.atom(bound.right)})"]
    if isinstance(bound, ast.Subscript) and number(bound.slice) is not None:
        return [f"{code.atom(bound.value)}[{-1 if number(bound.slice) == 0 else 0}]"]
    pairs = [
        [code.text(entry) for entry in node.elts]
        for node in code.nodes
        if isinstance(node, ast.Tuple) and isinstance(node.ctx, ast.Store) and len(node.elts) == 2
    ]
    name = code.text(bound)
    return [other for pair in pairs if name in pair for other in pair if other != name]


_CONDITIONED = Slip(
    "conditional_for_joint", "This is a share among only some cases, where all of them count."
)
_EXCLUSIVE = Slip("not_independent", "The events are treated as independent, and they are not.")
_BOTH_ENDS = Slip("extra_condition", "Both ends are checked, where the question sets only one.")


@finder(18, ast.Compare, ast.Call)
def scores_made_into_calls(node: ast.Compare | ast.Call, code: Code) -> Changes:
    """A threshold, where the scores themselves are needed."""
    if isinstance(node, ast.Call):
        if is_call(node, "predict") and _is_scored(node, code):
            proba = code.text(node).replace(".predict(", ".predict_proba(")
            yield code.put(node, f"{proba}[:, 1]"), _CALLS, None
        elif is_call(node, "round", "rint") and len(node.args) < 2 and _is_scored(node, code):
            yield code.put(node, code.text(subject(node) or node)), _CALLS, None
    elif isinstance(node.ops[0], ast.Gt | ast.GtE) and _is_scored(node, code):
        whole: ast.AST = node
        for above in code.ancestors(node)[:2]:
            if is_call(above, "astype", "int") or (
                is_call(above, "where") and len(above.args) == 3
            ):
                whole = above
        yield code.put(whole, code.text(node.left)), _CALLS, None


def _is_scored(node: ast.AST, code: Code) -> bool:
    """Whether it may work on scores, in code that ranks or scores predictions."""
    is_cut = not isinstance(node, ast.Compare) or number(node.comparators[0]) != 0
    return is_cut and any(_SCORING.search(source) for source in code.sources)


_SCORING = re.compile(rb"(?i)auc|(\b|_)roc|brier|log_loss|average_precision")
_CALLS = Slip(
    "calls_for_scores",
    "The probabilities are turned into yes or no first, and this step needs them as they are.",
)


@finder(30, ast.Assign)
def share_of_what_is_kept(step: ast.Assign, code: Code) -> Changes:
    """Some cases are filtered out, and a mean of the rest stands for a share of all."""
    if not (isinstance(step.value, ast.Subscript) and isinstance(step.value.slice, ast.Compare)):
        return
    start = code.span(step)[0]
    before = Splice(start, start, f"_all = len({code.text(step.value.value)}); ", step)
    idea = "This keeps only some cases, so the later mean is a share of those, and not of all."
    for mean in (n for n in surroundings(step, code) if is_call(n, "mean")):
        if code.is_before(step, mean) and (data := subject(mean)):
            splices = (before, *code.put(mean, f"{code.np}.sum({code.text(data)}) / _all"))
            yield splices, Slip("conditional_for_joint", idea), None
