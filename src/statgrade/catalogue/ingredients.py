"""Slips in what goes into a step: a typed number, a stale variable, or the whole of a result."""

import ast

from statgrade.catalogue.code import Code
from statgrade.catalogue.model import Slip
from statgrade.catalogue.roles import is_final, is_result, parameters, unused_needs
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import CASTS, LIBRARIES, PLOTS, called, is_call, number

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
    idea = f"The typed {code.quoted(node)} is not the value that the problem gives for this step."
    return Slip("typed_for_variable", idea, 0)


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
            yield code.put(node, text), typed_wrongly(node, code), None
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


@finder(6, ast.Name)
def left_over_from_a_loop(node: ast.Name, code: Code) -> Changes:
    loops = [
        loop
        for loop in code.nodes
        if isinstance(loop, ast.For) and called(loop.target) == node.id
        if code.function[loop] is code.function[node]
    ]
    around = code.ancestors(node)
    is_bound = any(isinstance(a, ast.For | ast.ListComp | ast.GeneratorExp) for a in around)
    if not loops or is_bound or not isinstance(node.ctx, ast.Load):
        return
    idea = f"`{node.id}` is left over from an earlier loop, and holds only that loop's last value."
    kept = [
        target.id
        for step in ast.walk(loops[-1])
        if isinstance(step, ast.Assign) and called(step.value) == node.id
        for target in step.targets
        if isinstance(target, ast.Name)
    ]
    for name in (*unused_needs(code)[:3], *kept, *code.scope.needed[:3]):
        yield code.rename(node, name), Slip("left_over_variable", idea, 0.5), None


@finder(31, ast.Name)
def other_given(node: ast.Name, code: Code) -> Changes:
    """A variable that the reference does not use, where one that it uses is never read."""
    known = code.scope.variables
    if code.function[node] or not isinstance(node.ctx, ast.Load) or node.id in LIBRARIES:
        return
    is_own = any(n.id == node.id and isinstance(n.ctx, ast.Store) for n in code.names)
    if node.id not in code.scope.needed and not is_own and known.get(node.id) != "other":
        idea = f"`{node.id}` is not the {_NOUNS[known[node.id]]} that this step needs."
        uses = [n for n in code.names if n.id == node.id and _together(n, node, code)]
        for name in unused_needs(code)[:3]:
            if known[name] == known[node.id]:
                splices = tuple(code.rename(use, name)[0] for use in uses)
                yield splices, Slip("wrong_variable", idea, 0), None


_NOUNS = {"number": "quantity", "array": "data", "table": "table", "function": "function"}


def _together(one: ast.AST, other: ast.AST, code: Code) -> bool:
    return code.statement[one] == code.statement[other]


@finder(12, ast.Call)
def other_data_plotted(call: ast.Call, code: Code) -> Changes:
    """Drawing is slow, so the few likeliest arrays are tried early: the newest unused ones."""
    if not is_call(call, *PLOTS) or code.function[call]:
        return
    used = {name.id for name in code.names}
    arrays = [n for n, kind in code.scope.variables.items() if kind == "array" and n not in used]
    for name in arrays[:-3:-1]:
        for argument in reversed(call.args[:2]):
            if isinstance(argument, ast.Name):
                idea = f"`{argument.id}` is plotted, and the question asks for another quantity."
                yield code.put(argument, name), Slip("wrong_data_plotted", idea, 0), None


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
