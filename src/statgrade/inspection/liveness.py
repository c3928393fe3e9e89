"""Cuts code down to the statements that bear on a result, inside functions and loops too."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterator
from copy import copy
from itertools import compress

from pandas import DataFrame

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
RUNS_TEXT = ("eval", "exec", "query", "run_line_magic", "run_cell_magic")
_SHOWS = re.compile(r"print|pprint|display|warn|check|assert_\w+|isclose|allclose")
_COLLECTS = ("append", "extend", "insert", "add", "update")
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_MAX_VISITS = 20_000  # each level of nested loops multiplies them


def callee(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def root_of(node: ast.AST) -> str:
    """The `a` of `a.b[0].c`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def bound_in(node: ast.AST) -> set[str]:
    """The parameters and variables that are set anywhere within it."""
    parts = list(ast.walk(node))
    stored = {p.id for p in parts if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Store)}
    return stored | {part.arg for part in parts if isinstance(part, ast.arg)}


def declared_global(node: ast.AST) -> set[str]:
    parts = (part for part in ast.walk(node) if isinstance(part, ast.Global | ast.Nonlocal))
    return {name for part in parts for name in part.names}


def changed_by(source: str) -> set[str]:
    """What a function may change outside itself. "*" stands for its arguments."""
    try:
        function = ast.parse(source).body[0]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return set()
    roots = set()
    for node in ast.walk(function):
        match node:
            case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                roots.add(root_of(node))
            case ast.Call(method) if callee(node) in _COLLECTS:
                roots.add(root_of(method))
    changed = (roots - bound_in(function)) | declared_global(function)
    parameters = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
    return changed | {"*"} if roots & parameters else changed


def own_names(node: ast.AST) -> set[str]:
    """The names that are local to a lambda or a comprehension."""
    if isinstance(node, _COMPREHENSIONS):
        return {name for loop in node.generators for name in bound_in(loop.target)}
    return bound_in(node.args) if isinstance(node, ast.Lambda) else set()


def _loads(node: ast.AST) -> set[str]:
    names = {name for child in ast.iter_child_nodes(node) for name in _loads(child)}
    match node:
        case ast.Name(name, ast.Load()) | ast.AugAssign(ast.Name(name)):
            names.add(name)
        case ast.Call(args=arguments) if callee(node) in RUNS_TEXT:
            names.update(re.findall(r"\w+", " ".join(map(ast.unparse, arguments))))
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            return (names - own_names(node)) | _loads(node.generators[0].iter)
    return names - own_names(node)


def _column(node: ast.AST) -> str:
    """The "a" of `table["a"]` or `table.loc[rows, "a"]`."""
    match node:
        case ast.Subscript(slice=ast.Constant(str(key)) | ast.Tuple([*_, ast.Constant(str(key))])):
            return key
    return ""


def _whole_uses(node: ast.AST, table: str, picked: bool = False) -> Iterator[bool]:
    """For each mention of the table, whether more than its size or named columns is read."""
    match node:
        case ast.Name(name) if name == table:
            yield not picked
        case ast.Call(ast.Name("len")) | ast.Subscript(slice=ast.List([ast.Constant(str()), *_])):
            picked = True
        case ast.Attribute(attr=name) if name == "shape" or not hasattr(DataFrame, name):
            picked = True
    for child in ast.iter_child_nodes(node):
        yield from _whole_uses(child, table, picked or bool(_column(node)))


class Pruner:
    """Works backwards. A name is live where a later statement that is kept may read it."""

    def __init__(self, code: list[ast.stmt], result: str) -> None:
        self.code, self.result, self.visits = code, result, 0
        self.reads: dict[str, set[str]] = {}  # what a function reads when it is called
        self.jumps: set[str] = set()  # live after a `break` or `continue`
        self.kept: list[ast.stmt] = []
        self.doubtful: set[int] = set()  # the lines that set a column which may never be read
        # Which of the results of a function are read, if it has one call: `mine, theirs = both()`.
        self.picked: dict[str, list[bool]] = {}
        self.returned: list[bool] = []  # the same, for the function that is being pruned
        nodes = [node for statement in code for node in ast.walk(statement)]
        self.mentions = Counter(node.id for node in nodes if isinstance(node, ast.Name))
        # A function may be called after any statement, wherever it is defined.
        functions = (node for node in nodes if isinstance(node, ast.FunctionDef | ast.Lambda))
        self.read_in_functions = {
            _column(part) or getattr(part, "attr", "")
            for function in functions
            for part in ast.walk(function)
            if isinstance(getattr(part, "ctx", None), ast.Load)
        }
        for node in nodes:
            match node:
                case ast.FunctionDef(name) | ast.ClassDef(name):
                    free = _loads(self._definition(node)) - bound_in(node)
                    self.reads.setdefault(name, set()).update(free)
                case ast.Assign([ast.Name(name)], ast.Lambda()):
                    self.reads.setdefault(name, set()).update(_loads(node))

    def pruned(self) -> list[ast.stmt]:
        """Raises RecursionError if the code is nested too deeply."""
        self.kept, self.doubtful = [], set()
        return self._block(self.code, self._reach({self.result}))[0]

    def _reach(self, names: Collection[str]) -> set[str]:
        reached, pending = set(names), list(names)
        while pending:
            pending += (new := self.reads.get(pending.pop(), set()) - reached)
            reached |= new
        return reached

    def _definition(self, node: ast.FunctionDef | ast.ClassDef) -> ast.stmt:
        node = copy(node)
        if isinstance(node, ast.ClassDef):
            node.body = [
                self._definition(s) if isinstance(s, ast.FunctionDef) else s for s in node.body
            ]
        else:  # what it changes outside itself may be read by anyone
            outside = (_loads(node) - bound_in(node)) | bound_in(node.args) | declared_global(node)
            around, self.returned = self.returned, self.picked.get(node.name, [])
            node.body = self._block(node.body, outside)[0]
            self.returned = around
        return node

    def _block(self, body: list[ast.stmt], live: set[str]) -> tuple[list[ast.stmt], set[str]]:
        kept = []
        for statement in reversed(body):
            self.visits += 1
            if self.visits > _MAX_VISITS:
                raise RecursionError
            needed, live = self._statement(statement, live)
            if needed:
                kept.append(needed)
                self.kept.append(needed)
        return kept[::-1], live

    def _statement(self, node: ast.stmt, live: set[str]) -> tuple[ast.stmt | None, set[str]]:
        match node:
            case ast.Assert() | ast.Raise() | ast.Pass():
                return None, live
            case ast.Expr(ast.Call() as call) if live.isdisjoint(bound_in(call)):
                is_spare = callee(call) in _COLLECTS and root_of(call.func) not in {"", *live}
                if is_spare or _SHOWS.fullmatch(callee(call)):
                    return None, live
            case ast.Break() | ast.Continue():
                return node, live | self.jumps
            case ast.FunctionDef(name) | ast.ClassDef(name):
                if live.isdisjoint({name, *declared_global(node)}):
                    return None, live
                kept = self._definition(node)
                return kept, (live - {name}) | self._reach(_loads(kept) - bound_in(node))
            case ast.Assign(targets):
                return self._assignment(node, targets, live)
            case ast.AugAssign(target) | ast.AnnAssign(target):
                return self._assignment(node, [target], live)
            case ast.If() | ast.For() | ast.While() | ast.With():
                return self._compound(node, live)
            case ast.Try(body, handlers, orelse, last):
                # It may be left at any line, so what follows could read any earlier value.
                parts = [body, *(handler.body for handler in handlers), orelse, last]
                body = []
                for part in reversed(parts):
                    statements, before = self._block(part, live)
                    body, live = statements + body, live | before
                return ast.Try(body, [], [], []) if body else None, live
            case ast.Return(ast.Tuple(values)) if len(values) == len(self.returned):
                node = ast.Return(ast.Tuple(list(compress(values, self.returned)), ast.Load()))
        return node, live | self._reach(_loads(node))

    def _assignment(
        self, node: ast.stmt, targets: list[ast.expr], live: set[str]
    ) -> tuple[ast.stmt | None, set[str]]:
        def is_read(target: ast.AST) -> bool:
            if isinstance(target, ast.Tuple | ast.List | ast.Starred):
                return any(map(is_read, ast.iter_child_nodes(target)))
            return root_of(target) in live and not self._is_spare(root_of(target), _column(target))

        if not any(map(is_read, targets)):
            return None, live
        match node:
            case ast.Assign([ast.Tuple(names)], ast.Tuple(values)) if len(names) == len(values):
                pairs = [pair for pair in zip(names, values, strict=True) if is_read(pair[0])]
                left = ast.Tuple([name for name, _ in pairs], ast.Store())
                right = ast.Tuple([value for _, value in pairs], ast.Load())
                node = ast.copy_location(ast.Assign([left], right), node)
            case ast.Assign([ast.Tuple(names)], ast.Call(ast.Name(function))):
                if self.mentions[function] == 1 and function != self.result:
                    self.picked[function] = list(map(is_read, names))
            case ast.Assign([target]) if _column(target) and root_of(target) != self.result:
                if not self._is_named(_column(target)):
                    self.doubtful.update(range(node.lineno, (node.end_lineno or 0) + 1))
            case ast.Assign([ast.Name(table)], ast.Dict(keys, values)):
                columns = (str(k.value) if isinstance(k, ast.Constant) else "" for k in keys)
                read = [not self._is_spare(table, column) for column in columns]
                entries = ast.Dict(list(compress(keys, read)), list(compress(values, read)))
                node = ast.copy_location(ast.Assign(targets, entries), node)
        written = {name for target in targets for name in bound_in(target)}
        return node, (live - written) | self._reach(_loads(node))

    def _is_spare(self, table: str, column: str, copies: tuple[str, ...] = ()) -> bool:
        """Whether later code only picks other entries from this table or dict, or from a copy."""
        if not column or table == self.result or self._is_named(column):
            return False

        def is_harmless(node: ast.stmt) -> bool:
            if table in _loads(node) and not any(_whole_uses(node, table)):
                return True
            match node:
                case ast.Assign([ast.Name(other)]) if table in _loads(node) and len(copies) < 4:
                    if other in (table, *copies):
                        return True
                    return self._is_spare(other, column, (table, *copies))
            return False

        later = [node for node in self.kept if table in self._reach(_loads(node))]
        return bool(later) and all(map(is_harmless, later))

    def _is_named(self, column: str) -> bool:
        parts = (part for node in self.kept for part in ast.walk(node))
        named = (column in (getattr(p, "attr", ""), getattr(p, "value", "")) for p in parts)
        return column in self.read_in_functions or any(named)

    def _compound(
        self, whole: ast.If | ast.For | ast.While | ast.With, live: set[str]
    ) -> tuple[ast.stmt | None, set[str]]:
        node, jumps = copy(whole), self.jumps
        heads = [part for part in ast.iter_child_nodes(node) if not isinstance(part, ast.stmt)]
        needs = self._reach({name for head in heads for name in _loads(head)})
        sets = {name for head in heads for name in bound_in(head)}
        after = live
        if not isinstance(node, ast.With):
            node.orelse, after = self._block(node.orelse, live)
        if isinstance(node, ast.For | ast.While):
            # A loop is taken to run at least once, and may feed its own next round.
            self.jumps, known = live | after | needs, -1
            while len(self.jumps) > known:
                known = len(self.jumps)
                node.body, before = self._block(whole.body, self.jumps)
                self.jumps = self.jumps | (before - sets)
            self.jumps = jumps
        else:
            node.body, before = self._block(node.body, live)
            before = before | after
        if not (node.body or getattr(node, "orelse", None) or sets & live):
            return None, live
        return node, (before - sets) | needs
