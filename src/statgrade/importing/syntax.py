"""Reads names and statements out of a notebook's code, without running it."""

import ast
import keyword
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from statgrade.inspection.statements import split_cell

NOT_LITERAL: Any = object()
_DRAW = re.compile(
    r"\b(random|rng)\.(?!seed|default_rng|RandomState)\w+\(|\.(sample|rvs)\(|sample_proportions\("
)


def parse(text: str) -> list[ast.stmt]:
    """A cell's statements at their own line numbers, or none if it is not Python."""
    try:
        return ast.parse(re.sub(r"(?m)^([ \t]*)(%%?[a-z]|[!?]|[\w.]+\?+$).*", r"\1pass", text)).body
    except (SyntaxError, ValueError):
        return []


def walk(nodes: Iterable[ast.AST]) -> list[ast.AST]:
    return [part for node in nodes for part in ast.walk(node)]


def loads(node: ast.AST) -> set[str]:
    return {name for statement in split_cell(ast.unparse(node)) for name in statement.loads}


def sets(node: ast.AST) -> list[str]:
    """The names that it binds, or whose objects it changes."""
    statements = split_cell(ast.unparse(node))
    return [name for one in statements for name in (*one.binds, *one.changes) if name]


def literal(node: ast.AST | None) -> Any:
    """The value that is typed out here, also inside `np.array(...)` and the like."""
    match node:
        case ast.Call(ast.Name("make_array"), items):
            node = ast.List(items)
        case ast.Call(ast.Name("set" | "list") | ast.Attribute(attr="array"), [inner]):
            node = inner
    try:
        return ast.literal_eval(node)  # type: ignore[arg-type]
    except (ValueError, TypeError):
        return NOT_LITERAL


def needed_by(names: Iterable[str], statements: Sequence[ast.stmt]) -> list[ast.stmt]:
    """Those of the statements that give these names their last values."""
    wanted, kept = set(names), list[ast.stmt]()
    for statement in reversed(statements):
        if not wanted.isdisjoint(sets(statement)):
            wanted -= {name for s in split_cell(ast.unparse(statement)) for name in s.overwrites}
            wanted |= loads(statement)
            kept.append(statement)
    return kept[::-1]


def random_draws(names: Iterable[str], statements: list[ast.stmt]) -> list[tuple[ast.stmt, str]]:
    """The variables behind these names that are drawn at random, each with its statement."""
    random_functions, found = set[str](), dict[str, ast.stmt]()
    for statement in needed_by(names, statements):
        is_random = _DRAW.search(ast.unparse(statement)) or random_functions & loads(statement)
        if is_random and isinstance(statement, ast.FunctionDef):
            random_functions.add(statement.name)
        elif is_random and isinstance(statement, ast.Assign):
            found |= dict.fromkeys(sets(statement), statement)
        elif is_random and isinstance(statement, ast.For | ast.While):
            found |= dict.fromkeys(loads(statement) & _filled_in(statement), statement)
    return [(statement, name) for name, statement in found.items()]


def _filled_in(loop: ast.stmt) -> set[str]:
    """The names that a loop changes, or sets from their own earlier values."""
    steps = (node for node in ast.walk(loop) if isinstance(node, ast.Assign | ast.Expr))
    return {name for step in steps for name in sets(step) if name in loads(step)}


def with_lines(text: str, edits: Iterable[tuple[ast.stmt, str]]) -> str:
    """The text with each of these statements' lines replaced."""
    lines = text.split("\n")
    for node, new in sorted(edits, key=lambda edit: -edit[0].lineno):
        lines[node.lineno - 1 : node.end_lineno] = new.split("\n") if new else []
    return "\n".join(lines)


def fresh_name(wish: str, taken: Collection[str]) -> str:
    """A Python name like `wish` that is not taken."""
    stem = re.sub(r"\W+", "_", wish, flags=re.ASCII).strip("_")
    if not stem.isidentifier() or keyword.iskeyword(stem):
        stem = f"q{stem}"
    numbered = (f"{stem}_{number}" for number in range(2, len(taken) + 3))
    return next(name for name in (stem, *numbered) if name not in taken)
