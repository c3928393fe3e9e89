"""Finds the other lines where a slip may be, if an edit only makes up for it.

Squaring a variable where it is used mends the same code as squaring it where it is set.
"""

import ast
from collections.abc import Collection, Iterable, Iterator, Sequence

from statgrade.catalogue.code import Code
from statgrade.catalogue.model import Edit, Scope
from statgrade.catalogue.syntax import is_call, stored_in, subject
from statgrade.inspection.working import Place, place_of

_MOST = 2


def other_lines(
    edit: Edit, sources: Sequence[str], scope: Scope, sound: Collection[Place]
) -> tuple[str, ...] | None:
    """The expressions at the places in `sound` are known to have right values.

    It is None for a vague edit that passes by so many steps that it does not show the place.
    """
    code = Code(sources, scope)
    edited = [n for n in code.of_kinds((ast.expr,)) if _place(n, code) in edit.places]
    if edit.is_vague:
        setters = _all_setters(edited, code, sound)
    else:
        uses = (use for use in code.names if not set(_standing_for(use, code)).isdisjoint(edited))
        setters = set() if edit.is_renaming else _setters(uses, code, sound)
    for nodes in (setters, _only_use(edited, edit, code), _twin(edited, edit, code)):
        in_order = sorted(nodes, key=lambda node: _place(node, code))
        lines = dict.fromkeys(_line(node, code) for node in in_order)
        lines.pop(edit.line, None)
        if 0 < len(lines) <= _MOST:
            return tuple(lines)
        if lines and edit.is_vague and nodes is setters:
            return None
    return ()


def _setters(uses: Iterable[ast.Name], code: Code, sound: Collection[Place]) -> set[ast.AST]:
    """The steps that last set these variables, but for those that are known to be sound."""
    found, steps = set(), code.of_kinds((ast.Assign, ast.AugAssign, ast.Expr))
    for use in uses:
        before = (s for s in steps if code.is_before(s, use) and _sets(s, use, code))
        step = max(before, key=lambda one: _place(one, code), default=None)
        # A new name for a right number may still be the wrong name for it.
        is_copy = isinstance(getattr(step, "value", None), ast.Name | ast.Constant)
        if step and (is_copy or _place(use, code) not in sound):
            found.add(step)
    return found


def _all_setters(nodes: Collection[ast.AST], code: Code, sound: Collection[Place]) -> set[ast.AST]:
    """A piece of the reference passes by every step behind the expression that it replaces."""
    found: set[ast.AST] = set()
    while nodes:
        doubtful = (node for node in nodes if _place(node, code) not in sound)
        inside = (n for node in doubtful for n in ast.walk(node) if n in code.parent)
        uses = (n for n in inside if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load))
        nodes = _setters(uses, code, sound) - found
        found.update(nodes)
    return found


def _standing_for(use: ast.Name, code: Code) -> list[ast.AST]:
    """The variable itself, and a call of one of its methods."""
    above = code.ancestors(use)[:2]
    is_asked = isinstance(above[0], ast.Attribute) and getattr(above[1], "func", None) is above[0]
    return [use, above[1]] if is_asked else [use]


def _sets(step: ast.AST, use: ast.Name, code: Code) -> bool:
    stored = stored_in(step)
    value = vars(step)["value"]
    changed = [subject(value)] if is_call(value, "append") else stored
    is_in_scope = code.function[step] is code.function[use]
    return is_in_scope and any(getattr(node, "id", "") == use.id for node in changed)


def _only_use(edited: list[ast.AST], edit: Edit, code: Code) -> Iterator[ast.AST]:
    """If the edit changes the whole value of a variable: the one step that works on that."""
    for use in code.names if len(edited) == 1 and (edit.is_outer or edit.is_renaming) else ():
        if isinstance(use.ctx, ast.Load) and _value_of(use, code) is edited[0]:
            uses = [n for n in code.names if n.id == use.id and isinstance(n.ctx, ast.Load)]
            if len(uses) == 1 and not isinstance(code.parent[use], ast.Return | ast.Tuple):
                yield use


def _value_of(use: ast.Name, code: Code) -> ast.AST:
    """As `code.meaning`, but through `a, b = x, y` too."""
    for step in code.of_kinds((ast.Assign,)):
        sides = (
            getattr(side, "elts", ()) for side in (vars(step)["targets"][0], vars(step)["value"])
        )
        for target, value in zip(*sides, strict=False):
            if getattr(target, "id", "") == use.id and code.function[step] is code.function[use]:
                return value  # type: ignore[no-any-return]
    return code.meaning(use)


def _twin(edited: list[ast.AST], edit: Edit, code: Code) -> Iterator[ast.AST]:
    """Of two loops over one range either may be the copy, and of two calls either the odd one."""
    around = (above for node in edited[:1] for above in (node, *code.ancestors(node)))
    ranges = {code.text(n) for n in around if n is getattr(code.parent.get(n), "iter", None)}
    yield from (n for n in code.of_kinds((ast.For,)) if code.text(vars(n)["iter"]) in ranges)
    made = edit.label.partition(" -> ")[2] if edit.is_renaming else ""
    yield from (call for call in code.of_kinds((ast.Call,)) if code.text(call) == made)


def _place(node: ast.AST, code: Code) -> Place:
    return place_of(node, code.statement[node])


def _line(node: ast.AST, code: Code) -> str:
    lines = code.sources[code.statement[node]].splitlines()
    return lines[_place(node, code)[1] - 1].decode().strip()
