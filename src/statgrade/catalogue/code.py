"""Parsed statements, and the splices of their text that edits are made of."""

import ast
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple
from warnings import catch_warnings, simplefilter

from statgrade.catalogue.model import Scope
from statgrade.catalogue.syntax import ATOMS, PLOTS, SYMBOLS, called, is_call, is_library

_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_STYLES = {"s", "alpha", "lw", "linewidth", "ms", "markersize", "zorder", "rot", "label", "ax"}
_DECORATIONS = {"grid", "legend", "tight_layout", "set_title", "set_xlabel", "set_ylabel", "set"}
_DECORATIONS |= {"title", "xlabel", "ylabel", "text", "annotate", "axhspan", "axvspan", "despine"}
_BINDING = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.BoolOp, ast.Attribute, ast.IfExp, ast.Starred)


class Splice(NamedTuple):
    start: int  # in bytes, as the parser counts
    end: int
    text: str
    node: ast.AST


Splices = tuple[Splice, ...]


def _is_atomic(text: str) -> bool:
    found = 1
    while found:
        text, found = _BRACKETS.subn("_", text)
    return text.replace(".", "_").replace("'", "_").isidentifier() or text.isdigit()


class Code:
    """The statements behind one answer. One that does not parse is left alone."""

    def __init__(self, sources: Sequence[str], scope: Scope) -> None:
        self.scope = scope
        self.sources = [source.encode(errors="replace") for source in sources]
        self.parent: dict[ast.AST, ast.AST] = {}
        self.statement: dict[ast.AST, int] = {}
        self.function: dict[ast.AST, ast.FunctionDef | None] = {}  # the innermost one around it
        self.nodes: list[ast.AST] = []
        self._by_kinds: dict[tuple[type, ...], list[ast.AST]] = {}
        self._starts = [[0, *accumulate(map(len, s.splitlines(True)))] for s in self.sources]
        with catch_warnings():
            simplefilter("ignore")
            own = [index for index in range(len(sources)) if index not in scope.provided]
            for index in reversed(own):  # the answer's own statement is last
                try:
                    self._index(ast.parse(self.sources[index].decode()), index, None)
                except (SyntaxError, ValueError, RecursionError, MemoryError):
                    continue
        self.names = [node for node in self.nodes if isinstance(node, ast.Name)]
        self._values: dict[tuple[ast.AST | None, str], list[ast.expr]] = defaultdict(list)
        for node in self.names:
            if isinstance(above := self.parent[node], ast.Assign) and node in above.targets:
                self._values[self.function[node], node.id].append(above.value)
        has_numpy = "np" in scope.variables or any(node.id == "np" for node in self.names)
        self.np = "np" if has_numpy else "__import__('numpy')"

    def _index(self, node: ast.AST, index: int, function: ast.FunctionDef | None) -> None:
        self.statement[node], self.function[node] = index, function
        inner = node if isinstance(node, ast.FunctionDef) else function
        for child in ast.iter_child_nodes(node):
            if _matters(child, node):
                self.parent[child] = node
                self.nodes.append(child)
                self._index(child, index, inner)

    # Reading

    def of_kinds(self, kinds: tuple[type, ...]) -> list[ast.AST]:
        if kinds not in self._by_kinds:
            self._by_kinds[kinds] = [node for node in self.nodes if isinstance(node, kinds)]
        return self._by_kinds[kinds]

    def span(self, node: ast.AST) -> tuple[int, int]:
        starts, at = self._starts[self.statement[node]], vars(node)
        return (
            starts[at["lineno"] - 1] + at["col_offset"],
            starts[at["end_lineno"] - 1] + at["end_col_offset"],
        )

    def text(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.sources[self.statement[node]][start:end].decode()

    def atom(self, node: ast.AST) -> str:
        """Its text, in brackets unless it is safe beside any operator."""
        return self.text(node) if isinstance(node, ATOMS) else f"({self.text(node)})"

    def quoted(self, node: ast.AST) -> str:
        """Its text for a message: on one line, short, and marked as code."""
        text = " ".join(self.text(node).replace("`", "'").split())
        return f"`{text}`" if len(text) <= 60 else f"`{text[:56]} ...`"

    def meaning(self, node: ast.expr) -> ast.expr:
        """What a variable was set to, if it was set once; otherwise the node itself."""
        if isinstance(node, ast.Name):
            values = self._values.get((self.function[node], node.id), [])
            if len(values) == 1:
                return values[0]
        return node

    def around(self, step: ast.stmt) -> tuple[list[ast.stmt], list[ast.stmt]]:
        """The statements before it in its block, and those after it."""
        above = self.parent[step]
        block: list[Any] = getattr(above, "body", [])
        if isinstance(above, ast.Module):
            tops = (n for n in self.of_kinds((ast.stmt,)) if isinstance(self.parent[n], ast.Module))
            block = sorted(tops, key=self.statement.__getitem__)
        elif step not in block:
            block = getattr(above, "orelse", [])
        return block[: block.index(step)], block[block.index(step) + 1 :]

    def is_before(self, one: ast.AST, other: ast.AST) -> bool:
        """Whether the first ends before the second does."""
        first, second = ((self.statement[n], self.span(n)[1]) for n in (one, other))
        return first < second

    def ancestors(self, node: ast.AST) -> list[ast.AST]:
        found = []
        while node in self.parent:
            node = self.parent[node]
            found.append(node)
        return found

    # Splicing

    def put(self, node: ast.AST, text: str) -> Splices:
        """Replace a node, with brackets where its neighbours would bind more tightly."""
        above = self.parent[node]
        is_tight = isinstance(above, _BINDING) or (
            isinstance(above, ast.Subscript) and node is above.value
        )
        if isinstance(node, ast.GeneratorExp) or (is_tight and not _is_atomic(text)):
            text = f"({text})"
        return (Splice(*self.span(node), text, node),)

    def swap(self, one: ast.AST, other: ast.AST) -> Splices:
        return self.put(one, self.text(other)) + self.put(other, self.text(one))

    def operator(self, node: ast.AST, left: ast.AST, right: ast.AST, symbol: str) -> Splices:
        """Retype the operator between two operands."""
        start, end = self.span(left)[1], self.span(right)[0]
        between = self.sources[self.statement[node]][start:end].decode()
        return (Splice(start, end, SYMBOLS.sub(symbol, between, count=1), node),)

    def rename(self, node: ast.AST, name: str) -> Splices:
        """Retype a name, or the last part of a dotted one."""
        end = self.span(node)[1]
        return (Splice(end - len(called(node).encode()), end, name, node),)

    def call_other(self, call: ast.Call, name: str) -> Splices:
        """Call another method, or numpy's function of that name, with the same arguments."""
        owner = call.func.value if isinstance(call.func, ast.Attribute) else None
        if owner and (isinstance(owner, ast.Attribute) or not is_library(owner)):
            return self.rename(call.func, name)
        if call.args and isinstance(call.args[0], ast.GeneratorExp):
            return self.put(call, f"{self.np}.{name}(list{self.text(call.args[0])})")
        return self.put(call.func, f"{self.np}.{name}")

    def recall(
        self,
        call: ast.Call,
        keywords: Mapping[str, object],
        arguments: Sequence[str] | None = None,
    ) -> Splices:
        """The call with these keywords set, or dropped where None, and maybe other arguments."""
        parts = list(map(self.text, call.args) if arguments is None else arguments)
        parts += [self.text(keyword) for keyword in call.keywords if keyword.arg not in keywords]
        parts += [f"{name}={value}" for name, value in keywords.items() if value is not None]
        start, end = self.span(call.func)[1], self.span(call)[1]
        start = self.sources[self.statement[call]].index(b"(", start)
        return (Splice(start, end, f"({', '.join(parts)})", call),)


def _matters(node: ast.AST, above: ast.AST) -> bool:
    """Whether an edit here could change a result, and the parser's positions can be trusted."""
    if isinstance(above, ast.JoinedStr | ast.arg | ast.Assert | ast.Raise):
        return False
    if isinstance(above, ast.FunctionDef) and node is above.returns:
        return False
    if isinstance(node, ast.keyword) and node.arg in ("strict", "rcond", "figsize", "color"):
        return False
    if isinstance(node, ast.keyword) and node.arg in _STYLES and is_call(above, *PLOTS):
        return False
    if isinstance(above, ast.Expr) and is_call(node, *_DECORATIONS):
        return False
    return not isinstance(node, ast.expr_context | ast.operator | ast.cmpop | ast.boolop)
