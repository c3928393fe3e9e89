"""Splits a cell into statements, so that one that fails need not take the others with it."""

import ast
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field

from IPython.core.inputtransformer2 import TransformerManager

UNPACKER = "_unpack_statgrade"  # how a single-file notebook gets its checker; never run in grading
_TRANSPARENT = re.compile(r"\A(\s*#.*\n)*\s*%%(time\b.*|prun\b.*|capture(\s+-\S+)*\s*)\n")
_IN_PLACE = {"append", "extend", "insert", "update", "sort", "pop", "remove", "add", "fill", "fit"}
_CONTINUES = re.compile(r"[\s#)\]}]|(else|elif|except|finally)\b|$")
_ASSIGNED = re.compile(r"^(?:def|class)\s+(\w+)|^\(?(\w+(?:\s*,\s*\w+)*)\)?\s*=(?!=)", re.MULTILINE)
_FAULTS = (SyntaxError, ValueError, RecursionError, MemoryError)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_magics = TransformerManager()


@dataclass(frozen=True)
class Statement:
    """One top-level statement of a cell, and what can be told about it without running it."""

    source: str
    binds: list[str] = field(default_factory=list)  # names that it may assign
    overwrites: list[str] = field(default_factory=list)  # those that it is sure to assign
    changes: list[str] = field(default_factory=list)  # names whose objects it may change
    loads: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)  # answers that it passes to `check`
    defines: bool = False  # whether what it loads is looked up later, as in a function's body
    blank: bool = False  # an unanswered `...`
    broken: str = ""  # its syntax error
    quiet: bool = False  # a semicolon keeps its value from being shown


def split_cell(source: str, whole: bool = False) -> list[Statement]:
    """With `whole`, a cell with a syntax error is one broken statement, as it is to a kernel."""
    if not whole:
        source = _TRANSPARENT.sub("", source)
    try:
        return _parse(source)
    except _FAULTS as error:
        return [_broken(source, error)] if whole else list(_salvage(source))


def _broken(text: str, error: BaseException | None) -> Statement:
    reason = getattr(error, "msg", "it cannot be parsed")
    reason = re.sub(r" \(.*line \d+\)| on line \d+", "", reason)
    line = (getattr(error, "text", "") or text).strip()[:300]
    kind = "IndentationError" if isinstance(error, IndentationError) else "SyntaxError"
    return Statement(line, assigned_names(text), broken=f"{kind}: {reason}"[:200])


def _parse(source: str) -> list[Statement]:
    try:
        tree = ast.parse(source)
    except SyntaxError:
        try:
            source = _magics.transform_cell(source)
        except Exception as error:
            raise SyntaxError("it is not valid Python") from error
        tree = ast.parse(source)
    lines = [line.encode() for line in source.split("\n")]  # offsets count bytes
    statements = (_describe(node, lines) for node in tree.body)
    return [s for s in statements if not s.source.startswith(UNPACKER)]


def _text(node: ast.stmt, lines: list[bytes]) -> str:
    first = min(n.lineno for n in (node, *getattr(node, "decorator_list", ())))
    part = lines[first - 1 : node.end_lineno]
    part[-1] = part[-1][: node.end_col_offset]
    part[0] = part[0][node.col_offset :]
    return b"\n".join(part).decode()


def _salvage(source: str) -> Iterator[Statement]:
    """Take a cell with a syntax error block by block, keeping the blocks that parse."""
    blocks: list[str] = []
    for line in textwrap.dedent(source).split("\n"):
        if blocks and _is_stray(line, blocks[-1]):
            blocks.append(line.lstrip())
        elif blocks and _CONTINUES.match(line):
            blocks[-1] += "\n" + line
        else:
            blocks.append(line)
    start = 0
    while start < len(blocks):
        first_error = None
        # A decorator, a long string or an open bracket can run on over several blocks.
        for end in range(start + 1, min(start + 12, len(blocks)) + 1):
            try:
                yield from _parse("\n".join(blocks[start:end]))
                start = end
                break
            except _FAULTS as error:
                first_error = first_error or error
        else:
            yield _broken(blocks[start], first_error)
            start += 1


def _is_stray(line: str, before: str) -> bool:
    """Whether a line is indented under one that is complete and opens no block."""
    if not re.match(r"\s+[^\W\d]", line) or len(before) > 2000:
        return False
    try:
        return not any(hasattr(node, "body") for node in ast.parse(before).body)
    except _FAULTS:
        return False


def assigned_names(text: str) -> list[str]:
    """The names that text which may not even parse seems to define."""
    found = (match[1] or match[2] for match in _ASSIGNED.finditer(text))
    return [name.strip()[:200] for names in found for name in names.split(",")][:100]


def _describe(node: ast.stmt, lines: list[bytes]) -> Statement:
    names = _Names()
    names.visit(node)
    rest = lines[(node.end_lineno or 1) - 1][node.end_col_offset :]
    return Statement(
        _text(node, lines),
        binds=sorted(names.binds),
        overwrites=_sure_to_bind(node, names.binds),
        changes=sorted(names.changes),
        loads=sorted(names.loads),
        checks=names.checks,
        defines=isinstance(node, _SCOPES) or isinstance(getattr(node, "value", None), ast.Lambda),
        blank=_is_blank(node),
        quiet=rest.lstrip().startswith(b";"),
    )


def _sure_to_bind(node: ast.stmt, binds: set[str]) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom):
        return sorted(binds - {"*"})
    sure: list[ast.expr] = node.targets if isinstance(node, ast.Assign) else []
    targets = [t for target in sure for t in getattr(target, "elts", [target])]
    return [target.id for target in targets if isinstance(target, ast.Name)]


def _is_dots(node: ast.AST | None) -> bool:
    if isinstance(node, ast.Tuple):
        return bool(node.elts) and all(map(_is_dots, node.elts))
    return isinstance(node, ast.Constant) and node.value is ...


def _is_blank(node: ast.stmt) -> bool:
    """Whether it is a handout's stub, with nothing of the student's in it."""
    if not isinstance(node, ast.FunctionDef):
        return isinstance(node, ast.Assign | ast.AnnAssign) and _is_dots(node.value)
    values = [getattr(step, "value", None) for step in node.body]
    idle = all(isinstance(value, ast.Constant | ast.Name | ast.Tuple) for value in values)
    working = any(isinstance(part, ast.Call | ast.BinOp) for s in node.body for part in ast.walk(s))
    return any(map(_is_dots, values)) and idle and not working


def _root(node: ast.AST) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


class _Names(ast.NodeVisitor):
    """The notebook variables that a statement reads and writes."""

    def __init__(self) -> None:
        self.binds: set[str] = set()
        self.changes: set[str] = set()
        self.loads: set[str] = set()
        self.checks: list[str] = []

    def visit(self, node: ast.AST) -> None:
        if isinstance(node, ast.Name):
            (self.loads if isinstance(node.ctx, ast.Load) else self.binds).add(node.id)
        elif isinstance(
            node, (*_SCOPES, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
        ):
            self._visit_scope(node)
        elif isinstance(node, ast.For):
            before = set(self.loads)
            self.generic_visit(node)
            self.loads -= {n.id for n in ast.walk(node.target) if isinstance(n, ast.Name)} - before
        elif not isinstance(node, ast.Constant):
            self._note(node)
            self.generic_visit(node)

    def _visit_scope(self, node: ast.AST) -> None:
        inner = _Names()
        inner.generic_visit(node)
        self.loads |= inner.loads - inner.binds
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            self.binds.add(node.name)

    def _note(self, node: ast.AST) -> None:
        if isinstance(node, ast.arg):
            self.binds.add(node.arg)
        elif isinstance(node, ast.alias):
            self.binds.add((node.asname or node.name).split(".")[0])
        elif isinstance(node, ast.AugAssign):
            self.loads.add(_root(node.target))
        elif isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            self.changes.add(_root(node))
        elif isinstance(node, ast.Call):
            self._note_call(node)

    def _note_call(self, node: ast.Call) -> None:
        texts = [
            a.value for a in node.args if isinstance(a, ast.Constant) and isinstance(a.value, str)
        ]
        method = getattr(node.func, "attr", "")
        if isinstance(node.func, ast.Name) and node.func.id == "check":
            self.checks += [text[:200] for text in texts]
        elif method in ("run_line_magic", "run_cell_magic"):
            self.loads.update(re.findall(r"\b[^\W\d]\w{0,99}", " ".join(texts)))
            self.binds.update(assigned_names("\n".join(texts)))
        elif method in ("eval", "query"):  # pandas reads `@name` from the notebook
            self.loads.update(re.findall(r"@([^\W\d]\w{0,99})", " ".join(texts)))
        if method in _IN_PLACE or any(keyword.arg == "inplace" for keyword in node.keywords):
            self.changes.add(_root(node.func))
