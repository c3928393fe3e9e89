"""Slips in what goes into a step: a typed number, a stale variable, or the whole of a result."""

import ast
from itertools import combinations

from statgrade.catalogue.code import Code
from statgrade.catalogue.model import Slip
from statgrade.catalogue.roles import (
    is_final,
    is_result,
    local_variables,
    parameters,
    surroundings,
    unused_needs,
    unused_parameters,
)
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.spread import not_divided_by_root_n
from statgrade.catalogue.syntax import (
    CASTS,
    LIBRARIES,
    PLOTS,
    called,
    is_call,
    mentions,
    number,
    stored_in,
)
from statgrade.catalogue.transforms import UNITS

# Functions that return several things, and the parts of each that may be wanted.
_SEVERAL = {
    "lstsq": ("[0]",),
    "curve_fit": ("[0]",),
    "histogram": ("[0]",),
    "where": ("[0]",),
    "mode": ("[0]",),
    "corrcoef": ("[0, 1]",),
    "minimize": (".x", ".x[0]"),
    "minimize_scalar": (".x",),
    "root_scalar": (".root",),
    "binomtest": (".pvalue",),
}
_SEVERAL |= dict.fromkeys(("pearsonr", "spearmanr", "ttest_ind", "ttest_1samp"), ("[0]", "[1]"))


def typed_numbers(definition: ast.AST) -> list[str]:
    """The numbers, and lists of them, that a function passes on or calculates with."""
    found = [
        ast.unparse(child)
        for node in ast.walk(definition)
        if isinstance(node, ast.Call | ast.BinOp | ast.Compare | ast.keyword)
        for child in ast.iter_child_nodes(node)
        if _is_list_of_numbers(child) or number(child) not in (None, 0, 1)
    ]
    return list(dict.fromkeys(found))[:5]


def _is_list_of_numbers(node: ast.AST) -> bool:
    return isinstance(node, ast.List | ast.Tuple) and None not in map(number, node.elts)


def typed_wrongly(node: ast.expr, code: Code) -> Slip:
    idea = f"The typed {code.quoted(node)} is not the value that this step needs."
    return Slip("typed_for_variable", idea, 0)


def _retyped(node: ast.expr, text: str, code: Code) -> Slip:
    old, new = (typed.strip("[]()") for typed in (ast.unparse(node), text))
    same_digits = old.replace(".", "").strip("0") == new.replace(".", "").strip("0")
    return UNITS if same_digits else typed_wrongly(node, code)


def _is_ingredient(node: ast.expr, code: Code) -> bool:
    """Whether it goes into a step, and is neither a position nor a whole typed answer."""
    is_position = any(isinstance(a, ast.Subscript | ast.Slice) for a in code.ancestors(node)[:1])
    return not is_position and not is_final(node, code)


@finder(51, ast.Constant, ast.List, ast.Tuple)
def other_number(node: ast.expr, code: Code) -> Changes:
    is_list, above = _is_list_of_numbers(node), code.parent[node]
    if (not is_list and number(node) in (None, 0, 1)) or not _is_ingredient(node, code):
        return
    if is_list and all(is_final(entry, code) for entry in vars(node)["elts"]):
        return
    if isinstance(above, ast.BinOp) and isinstance(above.op, ast.Pow):
        return
    for text in code.scope.numbers:
        if text.startswith(("[", "(")) == is_list:
            yield code.put(node, text), _retyped(node, text, code), None
    missed = [name for name in unused_needs(code) if code.scope.variables[name] == "number"]
    if is_list and len(missed) == len(vars(node)["elts"]):
        yield code.put(node, f"[{', '.join(missed)}]"), typed_wrongly(node, code), None
    for name in unused_needs(code)[:4]:
        if code.scope.variables[name] == ("array" if is_list else "number"):
            yield code.put(node, name), typed_wrongly(node, code), None


@finder(46, ast.Constant)
def typed_size(node: ast.Constant, code: Code) -> Changes:
    """A size that suits the notebook's data, in a function that should take any."""
    if not isinstance(node.value, int) or node.value < 2 or not _is_ingredient(node, code):
        return
    above = code.parent[node]
    if node.value == 2 and not isinstance(above, ast.Call | ast.Tuple):
        return  # a square or a half
    idea = (
        f"The typed {code.quoted(node)} suits one case only. It stands for a size or a value that "
        "depends on the function's arguments."
    )
    for name in [name for name in parameters(node, code) if name != "rng"][:4]:
        for text in (f"len({name})", name, f"len({name}[0])"):
            yield code.put(node, text), Slip("typed_for_argument", idea, 0.5), None


@finder(24, ast.Call, ast.FunctionDef)
def argument_ignored(node: ast.Call | ast.FunctionDef, code: Code) -> Changes:
    """The function works out or types for itself what it is given."""
    if is_call(node, "mean", "std", "var", "cov", "median", "len"):
        for name in unused_parameters(node, code)[:2]:
            idea = f"{code.quoted(node)} stands for the argument `{name}`, which is never used."
            yield code.put(node, name), Slip("argument_ignored", idea), None
    elif isinstance(node, ast.FunctionDef):
        unused = unused_parameters(node.body[-1], code)
        typed = [n for n in surroundings(node.body[-1], code) if isinstance(n, ast.Constant)]
        typed = [n for n in typed if number(n) is not None][:4]
        for one, other in combinations(typed, 2) if len(unused) == 2 else ():
            idea = f"Typed numbers stand for `{unused[0]}` and `{unused[1]}`, which are never used."
            splices = code.put(one, unused[0]) + code.put(other, unused[1])
            yield splices, Slip("typed_for_argument", idea, 0.5), None


@finder(75, ast.expr)
def given_number_left_out(node: ast.expr, code: Code) -> Changes:
    if not is_final(node, code) or number(node) is not None:
        return
    text, lacks = code.atom(node), f"{code.quoted(node)} lacks"
    for typed in (typed for typed in code.scope.numbers if not typed.startswith(("[", "("))):
        factor = Slip("missing_factor", f"{lacks} a constant factor or divisor.", 0)
        yield code.put(node, f"{text} * {typed}"), factor, None
        yield code.put(node, f"{text} / {typed}"), factor, None
        if mentions(code.meaning(node), "sqrt", "std"):
            slip = not_divided_by_root_n(node, code) if float(typed) > 4 else factor
            yield code.put(node, f"{text} / {typed} ** 0.5"), slip, None


@finder(59, ast.Return)
def input_repeated(node: ast.Return, code: Code) -> Changes:
    """A reference that only hands back one of the notebook's variables."""
    given = [name for name in parameters(node, code) if code.scope.variables.get(name) == "other"]
    for name in given[:4] if node.value else ():
        idea = f"That is `{name}` itself, and the question asks for something that follows from it."
        yield code.put(node, f"return {name}"), _NEEDLESS, Slip("input_repeated", idea, 0)


_NEEDLESS = Slip("needless_step", "Something is worked out, where an argument is needed as it is.")


@finder(60, ast.Call)
def other_argument(call: ast.Call, code: Code) -> Changes:
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    if len(given) < 2 or called(call) in CASTS or code.function[call]:
        return
    numbers = [text for text in code.scope.numbers if not text.startswith(("[", "("))]
    for argument in given:
        if isinstance(argument, ast.Name | ast.BinOp | ast.Call | ast.Subscript):
            idea = f"{code.quoted(argument)} is not the value that `{called(call)}` needs there."
            for text in (*unused_needs(code)[:3], *numbers[:3]):
                yield code.put(argument, text), Slip("wrong_argument", idea, 0), None


@finder(30, ast.Call)
def typed_for_worked_out(call: ast.Call, code: Code) -> Changes:
    """Typed arguments, as from an example, beside variables that are worked out for them."""
    if len(call.args) > 1 and None not in map(number, call.args) and not code.function[call]:
        spare = [name for name in code.scope.spare if name in code.scope.variables]
        for given in [*([f"*{name}"] for name in spare[-2:]), spare[-len(call.args) :]]:
            idea = f"Typed numbers go into {code.quoted(call)}, and not the ones worked out for it."
            yield code.recall(call, {}, given), Slip("typed_for_variable", idea, 0), None


def _steps_through(loop: ast.For | ast.While, name: str) -> bool:
    header = loop.target if isinstance(loop, ast.For) else loop.test
    stored = stored_in(loop)
    return mentions(header, name) and name in map(called, stored)


@finder(6, ast.Name)
def left_over_from_a_loop(node: ast.Name, code: Code) -> Changes:
    repeating = ast.For | ast.While | ast.ListComp | ast.GeneratorExp
    if not isinstance(node.ctx, ast.Load) or any(
        isinstance(above, repeating) for above in code.ancestors(node)
    ):
        return
    loops = [
        loop
        for loop in surroundings(node, code)
        if isinstance(loop, ast.For | ast.While) and _steps_through(loop, node.id)
    ]
    if not loops:
        return
    idea = f"`{node.id}` is left over from an earlier loop, and holds only that loop's last value."
    kept = [
        target.id
        for step in ast.walk(loops[-1])
        if isinstance(step, ast.Assign) and called(step.value) == node.id
        for target in step.targets
        if isinstance(target, ast.Name)
    ]
    above = code.parent[node]
    is_scaled = isinstance(above, ast.BinOp) and number(above.right) is not None
    for name in (*unused_needs(code)[:3], *kept, *code.scope.needed[:3]):
        for place in (node, above) if is_scaled else (node,):
            yield code.put(place, name), Slip("left_over_variable", idea, 0.5), None


@finder(19, ast.Name)
def other_given(node: ast.Name, code: Code) -> Changes:
    """A variable that the reference does not use, where one that it uses is never read."""
    known = code.scope.variables
    if code.function[node] or not isinstance(node.ctx, ast.Load) or node.id in LIBRARIES:
        return
    is_own = any(n.id == node.id and isinstance(n.ctx, ast.Store) for n in code.names)
    if node.id not in code.scope.needed and not is_own and known.get(node.id) != "other":
        idea = f"`{node.id}` is not the {_NOUNS[known[node.id]]} that this step needs."
        uses = [n for n in code.names if n.id == node.id and _together(n, node, code)]
        for name in unused_needs(code)[:3] or code.scope.needed[:3]:
            if known.get(name) == known[node.id]:
                splices = tuple(code.rename(use, name)[0] for use in uses)
                yield splices, Slip("wrong_variable", idea, 0), None
        pair = [name for name in unused_needs(code) if known[name] == "number"][:2]
        if known[node.id] == "array" and len(pair) == 2:  # as a prior's two parameters
            splices = tuple(code.rename(use, f"({', '.join(pair)})")[0] for use in uses)
            yield splices, Slip("wrong_variable", idea, 0), None


@finder(19, ast.Attribute)
def other_field_of_given(node: ast.Attribute, code: Code) -> Changes:
    """The same, where the data is read as `given.costs`."""
    if called(node.value) == "given" and node.attr not in code.scope.needed:
        idea = f"{code.quoted(node)} is not the data that this step needs."
        for name in code.scope.needed[:4]:
            yield code.rename(node, name), Slip("wrong_variable", idea, 0), None


@finder(29, ast.Name)
def sibling_never_used(node: ast.Name, code: Code) -> Changes:
    """One of the student's own variables, where another is worked out and then forgotten."""
    known = code.scope.variables
    is_number = not code.function[node] and known.get(node.id) == "number"
    if not isinstance(node.ctx, ast.Load) or not (is_number or code.meaning(node) is not node):
        return
    read = {name.id for name in code.names if isinstance(name.ctx, ast.Load)}
    if code.function[node]:
        own = (n for n in local_variables(node, code) if n not in parameters(node, code))
        assigned = {n.id for n in code.names if isinstance(code.parent[n], ast.Assign)}
        spare = [name for name in own if name in assigned - read]
    else:
        earlier = (n for n in code.names if code.statement[n] < code.statement[node])
        unpacked = [n.id for n in earlier if isinstance(code.parent[n], ast.Tuple)]
        unread = [name for name in unpacked if name not in read and name not in code.scope.needed]
        spare = [n for n in (*unread, *code.scope.spare) if known.get(n) == known.get(node.id)]
    for name in spare[-2:]:
        idea = f"`{node.id}` is the wrong variable here. `{name}` is worked out, but never used."
        yield code.rename(node, name), Slip("wrong_variable", idea, 0), None


_NOUNS = {"number": "quantity", "array": "data", "table": "table", "function": "function"}


def _together(one: ast.AST, other: ast.AST, code: Code) -> bool:
    return code.statement[one] == code.statement[other]


@finder(12, ast.Call)
def other_data_plotted(call: ast.Call, code: Code) -> Changes:
    """Drawing is slow, so the few likeliest arrays are tried early: the newest unused ones."""
    if not is_call(call, *PLOTS) or code.function[call]:
        return
    used = {name.id for name in code.names if isinstance(name.ctx, ast.Load)}
    arrays = [n for n, kind in code.scope.variables.items() if kind == "array" and n not in used]
    own = [name.id for name in code.names if name.id in arrays]  # worked out, and then forgotten
    for name in [*own, *reversed(arrays)][:2]:
        for argument in reversed(call.args[:2]):
            if isinstance(argument, ast.Name):
                idea = f"`{argument.id}` is plotted, and the question asks for another quantity."
                yield code.put(argument, name), Slip("wrong_data_plotted", idea, 0), None


@finder(10, ast.Call)
def x_values_left_out(call: ast.Call, code: Code) -> Changes:
    data = [one for one in call.args if not isinstance(getattr(one, "value", None), str)]
    if not (is_call(call, "plot") and len(data) == 1):
        return
    idea = "It is given no x values, so it is drawn against the positions 0, 1, 2 and so on."
    own = dict.fromkeys(name.id for name in code.names if isinstance(name.ctx, ast.Store))
    for name in [name for name in own if code.scope.variables.get(name) == "array"][:3]:
        splices = code.put(data[0], f"{name}, {code.text(data[0])}")
        yield splices, Slip("plotted_by_position", idea, 0), None


@finder(20, ast.Call)
def whole_result(call: ast.Call, code: Code) -> Changes:
    above = code.parent[call]
    is_unpacked = isinstance(above, ast.Assign) and isinstance(above.targets[0], ast.Tuple)
    if is_unpacked or isinstance(above, ast.Subscript | ast.Attribute):
        return
    for part in _SEVERAL.get(called(call), ()):
        if called(call) != "where" or len(call.args) == 1:
            yield code.put(call, code.text(call) + part), _whole(call), None


@finder(62, ast.Call, ast.Name)
def whole_own_result(node: ast.expr, code: Code) -> Changes:
    call = code.meaning(node)
    is_own = isinstance(call, ast.Call) and code.scope.variables.get(called(call)) == "function"
    if is_own and (is_result(node, code) or isinstance(code.parent[node], ast.BinOp)):
        for place in (0, 1):
            yield code.put(node, f"{code.text(node)}[{place}]"), _whole(call), None


def _whole(call: ast.expr) -> Slip:
    idea = f"`{called(call)}` returns several things, and all are kept where only one is needed."
    return Slip("whole_result", idea, 0.5)
