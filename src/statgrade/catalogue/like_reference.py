"""Slips that show beside the reference: a function, setting or step that only one of them has.

No idea names what the reference does instead, but for a variable that the question itself gives.
"""

import ast
import re
from collections.abc import Iterable, Sequence

from statgrade.catalogue.code import Code
from statgrade.catalogue.libraries import other_function
from statgrade.catalogue.model import VAGUE, Edit, Scope, Slip
from statgrade.catalogue.roles import is_quantity, is_result, unused_needs
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import CASTS, PLOTS, called, is_call, is_library

_MAX_TRIED = 4
_SURE = 12  # an edit of a lower rank is seldom possible unless it is needed
_TOO_SHORT = 9  # characters, which the reference may hold by chance


def nearest_first(found: Iterable[Edit], sources: Sequence[str], scope: Scope) -> list[Edit]:
    """For slow code, where few get a try: first the edits that make it more like the reference."""
    right = _squeezed("".join(map(ast.unparse, scope.references)))
    lacking = set(scope.needed).difference(re.findall(r"\w+", " ".join(sources)))

    def distance(edit: Edit) -> int:
        before, _, after = _squeezed(edit.label).partition("->")
        is_in_it = after in right and len(after) > _TOO_SHORT
        if edit.rank < _SURE or is_in_it or not lacking.isdisjoint(re.findall(r"\w+", after)):
            return 0
        return 1 if edit.is_pattern else 3 if before in right else 2

    return sorted(found, key=distance)


def _squeezed(text: str) -> str:
    return "".join(text.replace('"', "'").split())


def _calls(code: Code) -> list[ast.Call]:
    nodes = (node for tree in code.scope.references for node in ast.walk(tree))
    return [node for node in nodes if isinstance(node, ast.Call) and called(node) not in CASTS]


def _never_called(code: Code) -> list[ast.Call]:
    """The reference's calls of functions that these statements have no call of."""
    own = {called(node) for node in code.nodes if isinstance(node, ast.Call)}
    return list({called(c): c for c in _calls(code) if called(c) not in own}.values())


@finder(11, ast.Name)
def drawn_as_it_is(node: ast.Name, code: Code) -> Changes:
    """The data are drawn, and not what an earlier answer makes of them. Drawing is slow."""
    is_plot = any(is_call(other, *PLOTS) for other in code.nodes)
    is_whole = is_quantity(node, code) and not is_call(code.parent[node], "len")
    if is_plot and is_whole and node.id in code.scope.needed:
        yield from _not_applied(node, code)


@finder(56, ast.Name, ast.Call, ast.Subscript)
def function_not_applied(node: ast.expr, code: Code) -> Changes:
    if is_quantity(node, code) or is_result(node, code):
        yield from _not_applied(node, code)


def _not_applied(node: ast.expr, code: Code) -> Changes:
    for call in _never_called(code):
        if code.scope.variables.get(called(call)) == "function" and len(call.args) == 1:
            idea = f"{code.quoted(node)} is used as it is, and `{called(call)}` is never applied."
            splices = code.put(node, f"{called(call)}({code.text(node)})")
            yield splices, Slip("missing_step", idea, 0), None


@finder(20, ast.Subscript, ast.Attribute)
def other_data(node: ast.Subscript | ast.Attribute, code: Code) -> Changes:
    """A column or a part of other data, where a variable that the reference uses is never read."""
    known, index = code.scope.variables, code.statement[node]
    if code.function[node] or known.get(called(node.value)) not in ("array", "table"):
        return
    same = [n for n in code.nodes if isinstance(n, type(node)) and code.text(n) == code.text(node)]
    idea = f"{code.quoted(node)} is not the data that this step needs."
    for name in [name for name in unused_needs(code) if known[name] == "array"][:2]:
        splices = tuple(code.put(n, name)[0] for n in same if code.statement[n] == index)
        yield splices, Slip("wrong_data", idea, 0), None


@finder(44, ast.Call)
def setting_left_out(call: ast.Call, code: Code) -> Changes:
    own = {each.arg for each in call.keywords}
    for like in (like for like in _calls(code) if called(like) == called(call)):
        for each in like.keywords:
            if each.arg and each.arg not in own and isinstance(each.value, ast.Constant):
                idea = f"`{called(call)}` keeps its default for `{each.arg}`, which does not suit."
                splices = code.recall(call, {each.arg: ast.unparse(each.value)})
                yield splices, Slip("wrong_option", idea), None


@finder(VAGUE, ast.Call)
def function_of_the_reference(call: ast.Call, code: Code) -> Changes:
    if is_call(call, *CASTS, *PLOTS, "print", "range", "append"):
        return
    alike = [like for like in _never_called(code) if len(like.args) == len(call.args)]
    for like in alike[:_MAX_TRIED]:
        if isinstance(like.func, ast.Name) or is_library(like.func):
            yield code.put(call.func, ast.unparse(like.func)), other_function(call), None
        elif isinstance(call.func, ast.Attribute):
            yield code.rename(call.func, called(like)), other_function(call), None
