"""Slips in loops and simulations: accumulators, indentation, and how random numbers are drawn."""

import ast

from statgrade.catalogue.code import Code, Splice
from statgrade.catalogue.end_points import CONSTANT
from statgrade.catalogue.model import Slip
from statgrade.catalogue.roles import counts, unused_needs
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import called, is_call, keyword, number, stored_in

OVERWRITTEN = Slip(
    "overwritten_total",
    "Each pass of the loop overwrites the running result, so only the last pass counts.",
)
NOT_CARRIED = Slip(
    "not_updated",
    "Each pass of the loop starts again from the original value, so only the last pass counts.",
)
START = Slip("accumulator_start", "A running sum or product starts from the wrong value.")
PRINTED = Slip("printed_not_returned", "The result is printed, but it is not returned.", 0.5)
NOT_RETURNED = Slip("not_returned", "The result is worked out, but it is not returned.", 0.5)
REUSED = Slip(
    "reused_draw",
    "The same random draw is used again where a fresh, independent one is needed.",
)
ONE_DRAW = Slip(
    "single_draw", "A single random number is drawn where each repetition needs its own."
)
RESEEDED = Slip(
    "reseeded", "The generator is seeded again each time, so the same 'random' numbers repeat."
)
REPLACEMENT = Slip(
    "replacement",
    "Sampling with and without replacement are mixed up. Can the same item be drawn twice?",
)
GENERATOR = Slip("uniform_or_normal", "Uniform and normal random numbers are mixed up.")
WHOLE_NUMBERS = Slip(
    "integer_array",
    "An array that is made like an array of integers holds only integers, so fractions stored in "
    "it are truncated.",
    0.5,
)
_DRAWS = {"random", "rand", "randn", "uniform", "normal", "standard_normal", "poisson", "binomial"}
_DRAWS |= {"choice", "integers", "randint", "beta", "exponential", "rvs", "permutation", "sample"}
_GENERATORS = {"random": "standard_normal", "rand": "randn", "uniform": "normal"}
_GENERATORS |= {b: a for a, b in _GENERATORS.items()}
Loop = ast.For | ast.While


def is_draw(node: ast.AST) -> bool:
    return is_call(node, *_DRAWS) and not ast.unparse(node.func).endswith("stats.beta")


def _in_loop(node: ast.AST, code: Code) -> bool:
    return any(isinstance(above, ast.For | ast.While) for above in code.ancestors(node))


@finder(7, ast.FunctionDef)
def not_returned(function: ast.FunctionDef, code: Code) -> Changes:
    last = function.body[-1]
    if isinstance(last, ast.Expr) and is_call(last.value, "print"):
        for shown in last.value.args[-1:]:
            yield code.put(last, f"return {code.text(shown)}"), PRINTED, None
    elif isinstance(last, ast.Expr | ast.Assign):
        yield code.put(last, f"return {code.atom(last.value)}"), NOT_RETURNED, None


@finder(28, ast.Assign, ast.AugAssign)
def accumulator(node: ast.Assign | ast.AugAssign, code: Code) -> Changes:
    if isinstance(node, ast.AugAssign):
        yield code.operator(node, node.target, node.value, "="), _KEPT, OVERWRITTEN
    elif _in_loop(node, code) and isinstance(node.targets[-1], ast.Name | ast.Subscript):
        builds_up = code.text(node.targets[-1]) in map(ast.unparse, ast.walk(node.value))
        for symbol in () if builds_up else ("+=", "*="):
            yield code.operator(node, node.targets[-1], node.value, symbol), OVERWRITTEN, None
    if (
        isinstance(node, ast.Assign)
        and number(node.value) in (0, 1)
        and (code.function[node] or code.statement[node] < len(code.sources) - 1)
    ):
        name = called(node.targets[0])
        stores = [n for n in code.names if n.id == name and isinstance(n.ctx, ast.Store)]
        splices = code.put(node.value, str(int(number(node.value) == 0)))
        if len(stores) > 1:
            yield splices, START.saying(f"`{name}` starts from the wrong value."), START
        else:
            yield splices, CONSTANT, None


@finder(28, ast.For, ast.While)
def not_carried(loop: Loop, code: Code) -> Changes:
    """The loop assigns one variable, and keeps reading the one that it started from."""
    names = [node for node in ast.walk(loop) if isinstance(node, ast.Name) and node in code.parent]
    read = [name for name in names if isinstance(name.ctx, ast.Load)]
    assigned = {n.id for n in names if isinstance(code.parent[n], ast.Assign) and n not in read}
    function = code.function[loop]
    for target in sorted(assigned - {name.id for name in read}):
        for source in [argument.arg for argument in function.args.args] if function else ():
            if uses := [name for name in read if name.id == source]:
                start = code.span(loop)[0]
                first = Splice(start, start, f"{target} = {source}\n{' ' * loop.col_offset}", loop)
                renamed = [code.rename(use, target)[0] for use in uses]
                yield (*renamed, first), NOT_CARRIED, None


@finder(29, ast.For)
def previous_not_updated(loop: ast.For, code: Code) -> Changes:
    """A variable starts as the first entry, and should follow the loop one step behind."""
    names = (node for node in ast.walk(loop) if isinstance(node, ast.Name) and node in code.parent)
    first = {name.id for name in names if number(getattr(code.meaning(name), "slice", None)) == 0}
    last = loop.body[-1]
    end = code.span(last)[1]
    for name in sorted(first) if isinstance(loop.target, ast.Name) else ():
        update = f"\n{' ' * last.col_offset}{name} = {code.text(loop.target)}"
        slip = NOT_CARRIED.saying(f"`{name}` keeps its first value, as the loop never updates it.")
        yield (Splice(end, end, update, loop),), slip, None


@finder(29, ast.For)
def totals_not_reset(loop: ast.For, code: Code) -> Changes:
    """A second loop goes on adding to the totals of an earlier one."""
    names = (node for node in ast.walk(loop) if isinstance(node, ast.Name))
    totals = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    place = (code.statement[loop], code.span(loop)[0])
    starts = {
        called(node.targets[0]): code.text(node)
        for node in code.nodes
        if isinstance(node, ast.Assign) and called(node.targets[0]) in totals
        if code.function[node] is code.function[loop] and not _in_loop(node, code)
        if (code.statement[node], code.span(node)[0]) < place
    }
    if starts and not _in_loop(loop, code):
        again = "".join(f"{text}\n{' ' * loop.col_offset}" for text in starts.values())
        slip = NOT_RESET.saying(
            "This loop's running total is never reset, so it goes on from what came before it."
        )
        yield (Splice(place[1], place[1], again, loop),), slip, None


@finder(21, ast.BinOp)
def divided_by_a_running_total(node: ast.BinOp, code: Code) -> Changes:
    """The edit leaves the division to the function's end, when the total is complete."""
    function, total = code.function[node], code.meaning(node.right)
    loop = next((above for above in code.ancestors(node) if isinstance(above, ast.For)), None)
    if not (function and loop and isinstance(node.op, ast.Div)):
        return
    stored = stored_in(loop)
    is_running = total is node.right and code.text(total) in map(called, stored)
    last = function.body[-1]
    if (is_running or is_call(total, "sum")) and isinstance(last, ast.Return) and last.value:
        whole = f"{code.np}.asarray({code.text(last.value)}) / {code.atom(total)}"
        idea = f"{code.quoted(node.right)} is used inside the loop, while that total still changes."
        splices = code.put(node, code.atom(node.left)) + code.put(last.value, whole)
        yield splices, Slip("total_incomplete", idea), None


@finder(21, ast.Assign, ast.AugAssign)
def read_while_overwritten(step: ast.Assign | ast.AugAssign, code: Code) -> Changes:
    """The edit has the loop read from a copy."""
    target = step.target if isinstance(step, ast.AugAssign) else step.targets[0]
    loops = [above for above in code.ancestors(step) if isinstance(above, ast.For | ast.While)]
    name = next((n.id for n in ast.walk(target) if isinstance(n, ast.Name)), "")
    reads = [n for n in ast.walk(step.value) if isinstance(n, ast.Name) and n.id == name]
    if loops and reads and isinstance(target, ast.Subscript):
        start = code.span(loops[-1])[0]
        copy = f"_old = __import__('copy').deepcopy({name})\n{' ' * loops[-1].col_offset}"
        renamed = (code.rename(read, "_old")[0] for read in reads)
        idea = (
            f"The loop overwrites `{name}`, and later passes read the entries that it has changed."
        )
        yield (
            (*renamed, Splice(start, start, copy, loops[-1])),
            Slip("overwritten_input", idea),
            None,
        )


@finder(19, ast.Call)
def drawn_for_given(call: ast.Call, code: Code) -> Changes:
    if is_draw(call) and not code.function[call]:
        for name in (n for n in unused_needs(code)[:3] if code.scope.variables[n] == "array"):
            idea = f"{code.quoted(call)} draws new numbers, and the question is about `{name}`."
            yield code.put(call, name), Slip("wrong_data", idea, 0), None


@finder(11, ast.If)
def best_not_updated(branch: ast.If, code: Code) -> Changes:
    """A search compares each value with a best so far that it never changes."""
    match branch.test:
        case ast.Compare(value, [ast.Gt() | ast.GtE() | ast.Lt() | ast.LtE()], [ast.Name(best)]):
            loop, last = code.parent[branch], branch.body[-1]
            stored = stored_in(loop)
            if isinstance(last, ast.Assign) and best not in map(called, stored):
                end = code.span(last)[1]
                update = f"\n{' ' * last.col_offset}{best} = {code.text(value)}"
                start = code.span(branch)[0]
                splices = Splice(start, start, "", branch), Splice(end, end, update, last)
                idea = f"`{best}` is never updated, so each value is compared with its first one."
                yield splices, Slip("best_not_kept", idea), None


@finder(29, ast.AugAssign, ast.Assign)
def counter_and_alias(step: ast.AugAssign | ast.Assign, code: Code) -> Changes:
    if isinstance(step, ast.AugAssign):
        if isinstance(code.parent[step], ast.If) and isinstance(step.value, ast.Name):
            idea = f"{code.quoted(step.value)} itself is added, where its case should be counted."
            yield code.put(step.value, "1"), Slip("length_or_sum", idea), None
    elif len(step.targets) > 1 and number(step.value) is None:
        apart = "; ".join(f"{code.text(one)} = {code.text(step.value)}" for one in step.targets)
        idea = "These names stand for one and the same object, so a change to one changes all."
        yield code.put(step, apart), Slip("shared_object", idea), None


@finder(22, ast.Name)
def reused_draw(node: ast.Name, code: Code) -> Changes:
    draw = code.meaning(node)
    if (
        not isinstance(node.ctx, ast.Load)
        or not is_draw(draw)
        or called(code.parent[node]) == "sort"
    ):
        return
    uses = [n for n in code.names if isinstance(n.ctx, ast.Load) and code.meaning(n) is draw]
    is_repeated = any(isinstance(a, ast.ListComp | ast.GeneratorExp) for a in code.ancestors(node))
    if len(uses) > 1 or is_repeated:
        yield code.put(node, code.text(draw)), REUSED, None


@finder(22, ast.Call)
def how_itis_drawn(call: ast.Call, code: Code) -> Changes:
    name = called(call)
    if name == "seed" and isinstance(code.parent[call], ast.Expr):
        yield code.put(call, "None"), RESEEDED, None
    if name in ("default_rng", "RandomState") and call.args:
        yield code.recall(call, {}, []), RESEEDED, None
    if keyword(call, "random_state") and number(keyword(call, "random_state")) is not None:
        yield code.recall(call, {"random_state": None}), RESEEDED, None
    if name in ("choice", "sample"):
        is_given = getattr(keyword(call, "replace"), "value", name == "choice")
        yield code.recall(call, {"replace": not is_given}), REPLACEMENT, REPLACEMENT
    if name in ("zeros_like", "empty_like", "ones_like") and not keyword(call, "dtype"):
        yield code.recall(call, {"dtype": "float"}), WHOLE_NUMBERS, None


@finder(23, ast.Call)
def draw_unlike_the_others(call: ast.Call, code: Code) -> Changes:
    if not is_draw(call):
        return
    twins = [n for n in code.nodes if n is not call and is_call(n, called(call))]
    for twin in twins:
        size = keyword(twin, "size") or next(iter(twin.args[len(call.args) :]), None)
        if size and not keyword(call, "size"):
            yield code.recall(call, {"size": code.text(size)}), ONE_DRAW, None
        above = code.parent[twin]
        is_kept = isinstance(above, ast.Assign) and code.text(twin) == code.text(call)
        if is_kept and not isinstance(code.parent[call], ast.Assign):
            yield code.put(call, code.text(vars(above)["targets"][0])), _NOT_SHARED, None
    ends = [*call.args, *(k.value for k in call.keywords if k.arg in ("low", "high"))][:2]
    if is_call(call, "uniform") and len(ends) == 2:
        yield code.put(ends[0], "0") + code.put(ends[1], "1"), _PART_OF_THE_RANGE, None


@finder(49, ast.Call)
def whatis_drawn(call: ast.Call, code: Code) -> Changes:
    if not is_draw(call) or "stats" in code.text(call.func).split("."):
        return
    if called(call) in _GENERATORS:
        yield code.rename(call.func, _GENERATORS[called(call)]), GENERATOR, None
    if called(call) == "normal" and len(call.args) == 3:
        uniform = f"{code.text(call.func).removesuffix('normal')}random({code.text(call.args[2])})"
        yield code.put(call, uniform), GENERATOR, None
    if not keyword(call, "size"):
        for count in counts(call, code)[:3]:
            yield code.recall(call, {"size": count}), ONE_DRAW, None


_KEPT = Slip("accumulated", "A value builds up over the passes, where each should start afresh.")
NOT_RESET = Slip(
    "not_reset", "A running value is carried from one repetition into the next, and never reset."
)
_NOT_SHARED = Slip(
    "drawn_again", "A new number is drawn, where an earlier draw has to be used a second time."
)
_PART_OF_THE_RANGE = Slip(
    "uniform_range",
    "The uniform numbers do not cover the range of a probability, so the tails are cut off or "
    "overshot.",
)
