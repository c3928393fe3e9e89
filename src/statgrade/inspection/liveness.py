"""Cuts code down to the statements that bear on a result, inside functions and loops too."""

import ast
import re
from collections.abc import Collection, Iterator
from copy import copy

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


class Pruner:
    """Works backwards. A name is live where a later statement that is kept may read it."""

    def __init__(self, code: list[ast.stmt], result: str) -> None:
        self.code, self.result, self.visits = code, result, 0
        self.reads: dict[str, set[str]] = {}  # what a function reads when it is called
        self.jumps: set[str] = set()  # live after a `break` or `continue`
        self.kept: list[ast.stmt] = []
        for node in (node for statement in code for node in ast.walk(statement)):
            match node:
                case ast.FunctionDef(name) | ast.ClassDef(name):
                    free = _loads(self._definition(node)) - bound_in(node)
                    self.reads.setdefault(name, set()).update(free)
                case ast.Assign([ast.Name(name)], ast.Lambda()):
                    self.reads.setdefault(name, set()).update(_loads(node))

    def pruned(self) -> list[ast.stmt]:
        """Raises RecursionError if the code is nested too deeply."""
        self.kept = []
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
            node.body = self._block(node.body, outside)[0]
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
            case ast.If() | ast.For() | ast.While() | ast.With() | ast.Try():
                return self._compound(node, live)
        return node, live | self._reach(_loads(node))

    def _assignment(
        self, node: ast.stmt, targets: list[ast.expr], live: set[str]
    ) -> tuple[ast.stmt | None, set[str]]:
        def is_read(target: ast.AST) -> bool:
            if isinstance(target, ast.Tuple | ast.List | ast.Starred):
                return any(map(is_read, ast.iter_child_nodes(target)))
            return root_of(target) in live and not self._is_spare_column(target)

        if not any(map(is_read, targets)):
            return None, live
        match node:
            case ast.Assign([ast.Tuple(names)], ast.Tuple(values)) if len(names) == len(values):
                pairs = [pair for pair in zip(names, values, strict=True) if is_read(pair[0])]
                left = ast.Tuple([name for name, _ in pairs], ast.Store())
                right = ast.Tuple([value for _, value in pairs], ast.Load())
                node = ast.copy_location(ast.Assign([left], right), node)
        written = {name for target in targets for name in bound_in(target)}
        return node, (live - written) | self._reach(_loads(node))

    def _is_spare_column(self, target: ast.AST) -> bool:
        """Whether later code only picks other columns from the table that this one is put in."""
        table, column = root_of(target), _column(target)
        if not column or table == self.result:
            return False

        def may_read(node: ast.AST, picked: bool) -> Iterator[bool]:
            match node:
                case ast.Constant(str(text)) | ast.Attribute(attr=text) if text == column:
                    yield True
                case ast.Name(name) if name == table:
                    yield not picked
                case ast.Call(ast.Name("len")) | ast.Attribute(attr="shape"):
                    picked = True
            for child in ast.iter_child_nodes(node):
                yield from may_read(child, picked or bool(_column(node)))

        later = [node for node in self.kept if table in _loads(node)]
        return bool(later) and not any(any(may_read(node, False)) for node in later)

    def _compound(
        self, whole: ast.If | ast.For | ast.While | ast.With | ast.Try, live: set[str]
    ) -> tuple[ast.stmt | None, set[str]]:
        node, jumps = copy(whole), self.jumps
        if isinstance(node, ast.Try):  # it may be left at any line, so all its parts are kept
            return node, live | self._reach(_loads(node))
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
