"""Slips in how lines are laid out: indentation, and a formula that is broken over two lines."""

import ast
import textwrap
from copy import deepcopy
from typing import cast

from statgrade.catalogue.code import Code, Splice, Splices
from statgrade.catalogue.loops import NOT_RESET, REUSED, Loop, is_draw
from statgrade.catalogue.model import Slip
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import called, is_call, number

EARLY_RETURN = Slip(
    "return_in_loop", "The `return` is inside the loop, so the function stops after one pass.", 0.5
)
INSIDE = Slip(
    "inside_loop", "A step that should happen once is inside the loop, so every pass repeats it."
)
OUTSIDE = Slip(
    "outside_loop", "A step that every pass needs is outside the loop, so it happens only once."
)
_UNDER_IF = Slip("inside_branch", "This is indented under a condition, and every case needs it.")
_AFTER_IF = Slip(
    "outside_branch", "This is not indented under the condition before it, so it ignores that."
)
_ELSE = Slip(
    "else_indented_wrongly", "By its indentation, an `else` belongs to the wrong `if` or `for`."
)
_DETACHED = Slip(
    "line_not_continued",
    "This line is a statement of its own, so it is never added to the one before. A formula goes "
    "on over two lines only inside brackets.",
    0.5,
)
_BREAK = Slip(
    "break_or_continue", "`break` leaves the whole loop, and `continue` skips only one pass."
)
_MAX_EARLIER = 4


def _moved(node: ast.stmt, beside: ast.stmt, code: Code, *, after: bool) -> Splices:
    """The statement put next to another one, at that one's indentation."""
    return (*code.put(node, "pass"), _inserted(ast.unparse(node), beside, code, after=after))


def _inserted(lines: str, beside: ast.stmt, code: Code, *, after: bool) -> Splice:
    indent = " " * beside.col_offset
    start, end = code.span(beside)
    source = code.sources[code.statement[beside]]
    if (typed := source[start - beside.col_offset : start].decode()).isspace():
        indent = typed
    text = textwrap.indent(lines, indent)
    place, text = (end, f"\n{text}") if after else (start, f"{text.lstrip()}\n{indent}")
    return Splice(place, place, text, beside)


def _is_start(step: ast.stmt) -> bool:
    """Whether it starts a total or a list."""
    value = getattr(step, "value", None)
    is_empty = isinstance(value, ast.List) and not value.elts
    return isinstance(step, ast.Assign) and (is_empty or number(value) in (0, 1))


def _loops_within(loop: Loop) -> list[Loop]:
    return [node for node in ast.walk(loop) if isinstance(node, ast.For | ast.While)]


@finder(9, ast.Return)
def return_in_loop(node: ast.Return, code: Code) -> Changes:
    for loop in code.ancestors(node):
        if isinstance(loop, ast.For | ast.While):
            yield _moved(node, loop, code, after=True), EARLY_RETURN, None


@finder(10, ast.For, ast.While)
def not_reset(loop: Loop, code: Code) -> Changes:
    """A total is started outside a loop that both builds it up in an inner loop and uses it."""
    for start in filter(_is_start, code.around(loop)[0][-_MAX_EARLIER:]):
        name = called(vars(start)["targets"][0])
        for inner in _loops_within(loop):
            uses = [step for step in inner.body if name in map(called, ast.walk(step))]
            if len(uses) > 1 and isinstance(uses[0], ast.For | ast.While):
                idea = f"`{name}` is started only once, and so builds up over all the repetitions."
                splices = _moved(start, inner.body[0], code, after=False)
                yield splices, NOT_RESET.saying(idea), None


@finder(10, ast.Expr)
def append_after_the_loop(step: ast.Expr, code: Code) -> Changes:
    earlier, appends = code.around(step)[0], list[ast.stmt]([step])
    while earlier and is_call(getattr(earlier[-1], "value", None), "append"):
        appends.insert(0, earlier.pop())
    loop = earlier[-1] if earlier else None
    if is_call(step.value, "append") and isinstance(loop, ast.For | ast.While):
        text = "\n".join(map(ast.unparse, appends))
        removed = tuple(code.put(one, "pass")[0] for one in appends)
        yield (*removed, _inserted(text, loop.body[-1], code, after=True)), OUTSIDE, None


@finder(47, ast.For, ast.While)
def indentation(loop: Loop, code: Code) -> Changes:
    first, last = loop.body[0], loop.body[-1]
    if len(loop.body) > 1:
        yield _moved(first, loop, code, after=False), INSIDE, None
        yield _moved(last, loop, code, after=True), INSIDE, None
    before, after = code.around(loop)
    for earlier in before[-3:]:
        if isinstance(earlier, ast.Assign):
            slip = REUSED if any(map(is_draw, ast.walk(earlier))) else OUTSIDE
            yield _moved(earlier, first, code, after=False), slip, None
            if isinstance(earlier.value, ast.Tuple) and isinstance(earlier.targets[0], ast.Tuple):
                for pair in zip(earlier.targets[0].elts, earlier.value.elts, strict=False):
                    reset = " = ".join(map(code.text, pair))
                    yield (_inserted(reset, first, code, after=False),), NOT_RESET, None
    for later in after[:1]:
        is_return = isinstance(later, ast.Return)
        yield _moved(later, last, code, after=True), OUTSIDE, EARLY_RETURN if is_return else None


@finder(47, ast.If)
def indentation_of_a_branch(branch: ast.If, code: Code) -> Changes:
    last = (branch.orelse or branch.body)[-1]
    if not isinstance(last, ast.If) or not branch.orelse:
        yield _moved(last, branch, code, after=True), _UNDER_IF, None
    for later in code.around(branch)[1][:1]:
        yield _moved(later, branch.body[-1], code, after=True), _AFTER_IF, None


@finder(10, ast.For, ast.If)
def else_of_another(outer: ast.For | ast.If, code: Code) -> Changes:
    inner = outer.body[-1]
    if not isinstance(inner, ast.If) or bool(inner.orelse) == bool(outer.orelse):
        return
    if isinstance(outer, ast.For) and inner.orelse:
        return
    edited = deepcopy(outer)
    moved = cast(ast.If, edited.body[-1])
    edited.orelse, moved.orelse = moved.orelse, edited.orelse
    text = textwrap.indent(ast.unparse(edited), " " * outer.col_offset).lstrip()
    # The line that is shown is the first of the `else` block.
    shown = (outer.orelse or inner.orelse)[0]
    end = code.span(outer)[1]
    marker = Splice(code.span(shown)[0], end, "", shown)
    yield (marker, Splice(code.span(outer)[0], marker.start, text, outer)), _ELSE, None


@finder(5, ast.Expr)
def line_not_continued(step: ast.Expr, code: Code) -> Changes:
    earlier = code.around(step)[0]
    if code.text(step).startswith(("+", "-")) and (start := getattr(earlier[-1], "value", None)):
        joined = code.put(start, f"{code.text(start)} {code.text(step)}")
        yield code.put(step, "pass") + joined, _DETACHED, None


@finder(11, ast.Break, ast.Continue)
def break_or_continue(step: ast.stmt, code: Code) -> Changes:
    yield code.put(step, "continue" if isinstance(step, ast.Break) else "break"), _BREAK, None
