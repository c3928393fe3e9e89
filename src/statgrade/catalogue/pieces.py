"""Finds where code goes wrong when no slip fits, by putting pieces of the reference into it.

If `rmse(price, fitted)` is replaced by the reference's denominator and the answer is then right,
that expression is at fault. What the two are made from often tells why.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import chain, combinations

from statgrade.catalogue.code import Code
from statgrade.catalogue.ingredients import typed_wrongly
from statgrade.catalogue.model import VAGUE, Edit, Scope, Slip
from statgrade.catalogue.roles import is_quantity, is_result, parameters
from statgrade.catalogue.search import Changes, as_edit, as_far_as_possible, vague_changes
from statgrade.catalogue.syntax import CASTS, called, is_operation, number
from statgrade.catalogue.writing_out import can_run, right_steps, written_out

_MOST, _MOST_DIVISORS, _SHORT = 60, 6, 9
_DRAWN_BY = {
    "Points": ("plot", "scatter", "lineplot", "scatterplot"),
    "Bars": ("bar", "stem", "plot"),
    "Histogram": ("hist", "histplot"),
}


def vague_edits(sources: Sequence[str], scope: Scope, name: str) -> Iterator[Edit]:
    """The last edits to try on the code for the answer `name`."""
    code = Code(sources, scope)
    finders = (_denominators, _limits, _replaced_arguments, _replaced_pieces)
    replaced = (as_far_as_possible(find(code, name)) for find in finders)
    for change in chain(vague_changes(code), *replaced):
        yield as_edit(change, code, VAGUE)


def _setting(code: Code, name: str) -> tuple[ast.AST | None, list[str], set[str]]:
    """The answer's function if it is one, its parameters, and the names of the ingredients."""
    scope = code.scope
    function = next((n for n in code.nodes if getattr(n, "name", "") == name), None)
    given = parameters(function.body[0], code) if isinstance(function, ast.FunctionDef) else []
    data = [name for name, kind in scope.variables.items() if kind not in ("function", "other")]
    return function, given, {*(given or data), *scope.columns}


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _replaced_pieces(code: Code, name: str) -> Changes:
    """Of the likeliest, the smallest come first."""
    scope, (function, given, known) = code.scope, _setting(code, name)
    pieces = dict.fromkeys(p for tree in scope.references for p in _pieces(tree, given, scope))
    pairs = []
    for node in code.nodes:
        is_copied = (number(node) or 0) % 1 and not code.function[node]
        is_step = is_copied or is_quantity(node, code) or is_result(node, code)
        if is_step and code.function[node] is function and (own := written_out(node, code)):
            # A condition in the place of a number may bring the whole answer with it.
            for piece in (
                p for p in pieces if p != own and not (is_copied and re.search("[<>]", p))
            ):
                likeness = SequenceMatcher(None, _tokens(own), _tokens(piece), False).ratio()
                pairs.append((1 if is_copied and "(" not in piece else likeness, node, own, piece))
    likeliest = sorted(pairs, key=lambda pair: -pair[0])[:_MOST]
    likeliest.sort(key=lambda pair: (len(_tokens(pair[2])), isinstance(pair[1], ast.Name)))
    for _, node, own, piece in likeliest:
        mine, right = (_words(text) & known for text in (own, piece))
        idea = f"{code.quoted(node)} is not the quantity that is needed there"
        slip = Slip("wrong_step", idea + _difference(mine, right, own, code), 0)
        slip = typed_wrongly(node, code) if isinstance(node, ast.Constant) else slip
        yield code.put(node, piece), slip, None


def _difference(mine: set[str], right: set[str], own: str, code: Code) -> str:
    """Other routes have other ingredients, so only one too few or too many shows a cause."""
    unread = right.difference(
        _words(" ".join(map(code.text, code.names))), mine, code.scope.columns
    )
    if len(unread) == 1 or (len(right) == len(mine) + 1 and right > mine):
        return f": it leaves `{min(unread or right - mine)}` out of account."
    if len(mine - right) == 1 >= len(right - mine) and len(_tokens(own)) <= _SHORT:
        return f": it is worked out from `{min(mine - right)}`, and should not be."
    return "."


def _tokens(text: str) -> list[str]:
    return re.findall(r"[\w.]+?\b|[-+*/@<>=~&|]+", text.replace("np.", ""))


def _pieces(reference: ast.FunctionDef, given: list[str], scope: Scope) -> Iterator[str]:
    """Its expressions that can run in the notebook. The whole result would show nothing."""
    steps = list(right_steps(reference, given, scope))
    whole = next((ast.unparse(piece) for piece, is_whole in steps if is_whole), "")
    for piece, _ in steps:
        if can_run(piece, given, scope) and whole not in (text := ast.unparse(piece)):
            yield text


def _denominators(code: Code, name: str) -> Changes:
    function, given, _ = _setting(code, name)
    steps = (s for tree in code.scope.references for s, _ in right_steps(tree, given, code.scope))
    divisors = (step.right for step in steps if is_operation(step, ast.Div))
    right = dict.fromkeys(ast.unparse(d) for d in divisors if can_run(d, given, code.scope))
    for node in code.nodes:
        if is_operation(node, ast.Div) and code.function[node] is function:
            idea = (
                f"{code.quoted(node.left)} is divided by {code.quoted(node.right)}, which is the "
                "wrong denominator."
            )
            for text in list(right)[:_MOST_DIVISORS] if number(node.left) is None else ():
                yield code.put(node.right, text), Slip("wrong_denominator", idea, 0), None


def _limits(code: Code, name: str) -> Changes:
    """What the code compares with gives way to what the reference does, in the same order."""
    function, given, known = _setting(code, name)
    own = [n for n in code.nodes if isinstance(n, ast.Compare) and code.function[n] is function]
    limits = sorted(
        (n.comparators[-1] for n in own), key=lambda n: (code.statement[n], code.span(n))
    )
    for tree in code.scope.references if limits else ():
        steps = (step for step, _ in right_steps(tree, given, code.scope))
        right = [s.comparators[-1] for s in steps if isinstance(s, ast.Compare)]
        texts = list(dict.fromkeys(ast.unparse(r) for r in right if can_run(r, given, code.scope)))
        if len(texts) == len(limits) <= 2:
            pairs = list(zip(limits, texts, strict=True))
            splices = tuple(code.put(one, text)[0] for one, text in pairs)
            yield splices, _not_needed(pairs, "the comparison", known, code), None


def _replaced_arguments(code: Code, name: str) -> Changes:
    """Where the reference calls the same function, its arguments go in, as few as will do."""
    function, given, known = _setting(code, name)
    steps = (
        step for tree in code.scope.references for step in right_steps(tree, given, code.scope)
    )
    right_calls = [piece for piece, _ in steps if isinstance(piece, ast.Call)]
    for call in code.nodes:
        if not isinstance(call, ast.Call) or code.function[call] is not function:
            continue
        own = [*call.args, *(keyword.value for keyword in call.keywords if keyword in code.parent)]
        for right in (_arguments_for(call, like) for like in right_calls):
            pairs = [
                (one, ast.unparse(other))
                for one, other in zip(own, right, strict=False)
                if other
                and can_run(other, given, code.scope)
                and written_out(one, code) not in ("", ast.unparse(other))
            ]
            for size in (1, 2, 3):
                for some in combinations(pairs[:4], size):
                    splices = tuple(code.put(one, text)[0] for one, text in some)
                    yield splices, _not_needed(some, f"`{called(call)}`", known, code), None


def _arguments_for(call: ast.Call, like: ast.Call) -> Sequence[ast.expr | None]:
    """What the reference's call has in each place, if the student's does the same job."""
    if called(call) in _DRAWN_BY.get(called(like), ()):
        return [None, *like.args[:1]] if called(like) == "Bars" else like.args[:2]
    if called(call) != called(like) or called(call) in CASTS:
        return []
    if like.args and isinstance(whole := like.args[0], ast.Starred):
        return [ast.Subscript(whole.value, ast.Constant(place)) for place in range(4)]
    return like.args


def _not_needed(
    pairs: Sequence[tuple[ast.expr, str]], user: str, known: set[str], code: Code
) -> Slip:
    own = " ".join(written_out(one, code) for one, _ in pairs)
    mine, right = (_words(text) & known for text in (own, " ".join(text for _, text in pairs)))
    quoted = " and ".join(code.quoted(one) for one, _ in pairs)
    idea = f"{quoted} {'are' if pairs[1:] else 'is'} not what {user} needs there"
    return Slip("wrong_argument", idea + _difference(mine, right, own, code), 0)
