"""Slips in which cases code deals with: a branch or a case that is lost, or one too many."""

import ast

from statgrade.catalogue.code import Code, Splice
from statgrade.catalogue.events import TIES
from statgrade.catalogue.loops import NOT_CARRIED
from statgrade.catalogue.model import VAGUE, Slip
from statgrade.catalogue.preparation import ZEROS_DROPPED
from statgrade.catalogue.roles import parameters, surroundings
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import (
    LIBRARIES,
    PLOTS,
    called,
    is_call,
    keyword,
    mentions,
    number,
    subject,
)

_ITSELF = Slip(
    "paired_with_itself",
    "The table's diagonal is counted too, where an item is paired with itself.",
)
_ELIF = Slip(
    "elif_for_if", "An `elif` is skipped whenever the branch before it runs, and here both apply."
)
_SECOND_IF = Slip(
    "if_for_elif",
    "A second `if` is tested even after the first has run, so one case takes two branches.",
)
_NO_ELSE = Slip(
    "missing_branch", "Nothing is done where the condition is false, and those cases count too."
)
_ALWAYS = Slip("extra_condition", "This condition leaves out cases that should be counted.")
_BOTH_SIDES = Slip(
    "extra_abs", "The absolute value counts both directions, and the question is about one only."
)
_EACH_ROW = Slip(
    "entries_for_rows",
    "Single entries are counted, where the question is about rows: check whether all of a row's "
    "entries must meet the condition, or any.",
)


def _after(statement: ast.stmt, text: str, code: Code) -> tuple[Splice]:
    end = code.span(statement)[1]
    return (Splice(end, end, f"\n{' ' * statement.col_offset}{text}", statement),)


def _last_branch(branch: ast.If) -> ast.If:
    return _last_branch(branch.orelse[0]) if _has_elif(branch) else branch  # type: ignore[arg-type]


def _has_elif(branch: ast.If) -> bool:
    other = branch.orelse[0] if branch.orelse else None
    return isinstance(other, ast.If) and other.col_offset == branch.col_offset


@finder(11, ast.If)
def elif_for_if(branch: ast.If, code: Code) -> Changes:
    if _has_elif(branch):
        start = code.span(branch.orelse[0])[0]
        yield (Splice(start, start + 2, "", branch.orelse[0]),), _ELIF, None


@finder(11, ast.If)
def if_for_elif(branch: ast.If, code: Code) -> Changes:
    earlier = code.around(branch)[0] if not isinstance(code.parent[branch], ast.Module) else []
    if earlier and isinstance(earlier[-1], ast.If) and not _last_branch(earlier[-1]).orelse:
        start = code.span(branch)[0]
        yield (Splice(start, start, "el", branch),), _SECOND_IF, None


@finder(38, ast.If)
def missing_else(branch: ast.If, code: Code) -> Changes:
    last = _last_branch(branch)
    if last.orelse or branch in getattr(code.parent[branch], "orelse", ()):
        return
    step = last.body[-1]
    call = getattr(step, "value", None)
    if is_call(call, "append"):
        yield _after(branch, f"else: {code.text(call.func)}(0)", code), ZEROS_DROPPED, None
    elif isinstance(step, ast.Assign) and isinstance(call, ast.Call):
        known = code.scope.variables
        functions = [name for name in known if known[name] == "function" and name != called(call)]
        for other in functions[:8] if called(call) in known else ():
            text = ast.unparse(step).replace(f"{called(call)}(", f"{other}(", 1)
            yield _after(branch, f"else: {text}", code), _NO_ELSE, None


@finder(12, ast.If)
def cases_passed_over(branch: ast.If, code: Code) -> Changes:
    last = _last_branch(branch)
    if last.orelse:
        return
    if isinstance(branch.body[-1], ast.Continue):
        yield code.put(branch.test, "False"), _ALWAYS, None
    for step in branch.body if last is not branch else ():
        if isinstance(step, ast.AugAssign) and code.text(step) in map(code.text, last.body):
            start = code.span(step)[0]
            other = _after(branch, f"else: {code.text(step)}", code)
            idea = f"`{called(step.target)}` leaves out the cases that take none of the branches."
            yield (Splice(start, start, "", step), *other), Slip("missing_branch", idea), None


@finder(55, ast.If, ast.IfExp)
def needless_condition(branch: ast.If | ast.IfExp, code: Code) -> Changes:
    if not branch.orelse or isinstance(branch, ast.IfExp):
        yield code.put(branch.test, "True"), _ALWAYS, None


@finder(27, ast.Constant)
def tie_scores_half(node: ast.Constant, code: Code) -> Changes:
    above = code.ancestors(node)
    tests = (a.test for a in above[:3] if isinstance(a, ast.If | ast.IfExp))
    is_tie = any(isinstance(getattr(test, "ops", [None])[0], ast.Eq) for test in tests)
    is_score = not isinstance(above[0], ast.Compare | ast.Subscript)
    if number(node) in (0, 1) and is_score and (is_tie or is_call(above[0], "heaviside")):
        yield code.put(node, "0.5"), TIES, None


@finder(27, ast.For, ast.FunctionDef)
def paired_with_itself(block: ast.For | ast.FunctionDef, code: Code) -> Changes:
    if isinstance(block, ast.For):
        outer, first = code.parent[block], block.body[0]
        if isinstance(outer, ast.For) and code.text(outer.iter) == code.text(block.iter):
            skip = f"if {code.text(outer.target)} == {code.text(block.target)}: continue"
            start = code.span(first)[0]
            yield (Splice(start, start, f"{skip}\n{' ' * first.col_offset}", block),), _ITSELF, None
        return
    sums = [node for node in surroundings(block.body[0], code) if is_call(node, "sum")]
    along = [
        subject(call)
        for call in sums
        if keyword(call, "axis") or any(number(given) is not None for given in call.args)
    ]
    off = f"(lambda table: table * (1 - {code.np}.eye(len(table))))"
    splices = [code.put(table, f"{off}({code.text(table)})")[0] for table in along if table]
    if splices:
        yield tuple(splices), _ITSELF, None


@finder(31, ast.Call)
def both_directions(call: ast.Call, code: Code) -> Changes:
    if is_call(call, "abs", "fabs", "absolute") and (inner := subject(call)):
        yield code.put(call, f"-{code.atom(inner)}"), _BOTH_SIDES, None


@finder(45, ast.Call)
def entries_for_rows(call: ast.Call, code: Code) -> Changes:
    data = subject(call) if is_call(call, "mean", "sum", "count_nonzero") else None
    if data is None or call.keywords:
        return
    parts = ast.walk(code.meaning(data))
    is_test = any(isinstance(p, ast.Compare) or is_call(p, "lt", "gt", "le", "ge") for p in parts)
    for name in ("all", "any") if is_test else ():
        yield code.put(data, f"{code.np}.{name}({code.text(data)}, axis=1)"), _EACH_ROW, None


@finder(28, ast.For)
def history_not_used(loop: ast.For, code: Code) -> Changes:
    """Each pass adds to a list, but works from an argument and not from the list's last entry."""
    inside = [node for node in ast.walk(loop) if node in code.parent]
    lists = {called(subject(node)) for node in inside if is_call(node, "append")}
    for name in parameters(loop, code) if len(lists) == 1 else ():
        uses = [node for node in inside if isinstance(node, ast.Name) and node.id == name]
        if splices := tuple(code.put(use, f"{min(lists)}[-1]")[0] for use in uses):
            yield splices, NOT_CARRIED, None


@finder(21, ast.Assign)
def earlier_step_lost(step: ast.Assign, code: Code) -> Changes:
    """A variable is set twice from the same data, as by two filters."""
    name = called(step.targets[0])
    if not isinstance(step.targets[0], ast.Name) or mentions(step.value, name):
        return
    steps = (n for n in surroundings(step, code) if isinstance(n, ast.Assign))
    earlier = [n for n in steps if called(n.targets[0]) == name and code.is_before(n, step)]
    idea = f"This starts from the original data again, so the earlier step for `{name}` is lost."
    read = [node for node in ast.walk(step.value) if isinstance(node, ast.Name)]
    for source in list(dict.fromkeys(n.id for n in read if n.id not in LIBRARIES))[:2]:
        if any(mentions(other.value, source) for other in earlier):
            splices = tuple(code.rename(use, name)[0] for use in read if use.id == source)
            yield splices, Slip("overwritten_variable", idea), None


@finder(13, ast.Expr)
def result_not_kept(step: ast.Expr, code: Code) -> Changes:
    """A call stands alone, so a later line still reads the variable's earlier value."""
    if isinstance(step.value, ast.Call) and not is_call(step.value, *PLOTS):
        kept = [
            n
            for n in code.around(step)[0]
            if is_call(getattr(n, "value", None), called(step.value))
        ]
        for earlier in (n for n in kept[-1:] if isinstance(n, ast.Assign)):
            target = code.text(earlier.targets[0])
            idea = f"The result is not assigned, so `{target}` keeps its earlier value."
            yield (
                code.put(step, f"{target} = {code.text(step)}"),
                Slip("result_discarded", idea),
                None,
            )


@finder(12, ast.Expr)
def never_called(step: ast.Expr, code: Code) -> Changes:
    if isinstance(step.value, ast.Attribute) and code.function[step]:
        idea = f"{code.quoted(step.value)} has no brackets, so it is never called."
        yield code.put(step, f"{code.text(step)}()"), Slip("not_called", idea, 0.5), None


@finder(VAGUE, ast.Assign, ast.AugAssign)
def needless_line(step: ast.Assign | ast.AugAssign, code: Code) -> Changes:
    target = called(step.target if isinstance(step, ast.AugAssign) else step.targets[0])
    stores = [n for n in code.names if n.id == target and isinstance(n.ctx, ast.Store)]
    if target and (len(stores) > 1 or target in parameters(step, code)):
        idea = f"What this line does to `{target}` is not what the question needs."
        yield code.put(step, "pass"), Slip("overwritten_variable", idea), None


@finder(12, ast.Assign, ast.AugAssign)
def one_side_of_two(step: ast.Assign | ast.AugAssign, code: Code) -> Changes:
    """A branch adds to one entry, as a draw's point for the host, and not to its partner."""
    target = step.target if isinstance(step, ast.AugAssign) else step.targets[0]
    branch = code.parent[step]
    if not (isinstance(target, ast.Subscript) and isinstance(branch, ast.If)):
        return
    stored = (
        n for n in code.nodes if isinstance(n, ast.Subscript) and isinstance(n.ctx, ast.Store)
    )
    entries = [code.text(n) for n in stored if code.text(n.value) == code.text(target.value)]
    own = code.text(target)
    if len(set(entries)) == 2 and entries.count(own) > 1:
        (other,) = set(entries) - {own}
        idea = f"This case changes `{own}` alone, though it concerns `{other}` too."
        both = f"{code.text(step)}; {code.text(step).replace(own, other)}"
        yield code.put(step, both), Slip("one_side_only", idea), None
