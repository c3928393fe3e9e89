"""Finds where the code behind an answer uses a function that its question forbids.

It reads the code and runs none of it, so what a library calls inside itself never counts.
"""

import ast
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, product
from types import FunctionType
from typing import Any

from statgrade.inspection.functions import function_sources, globals_used
from statgrade.inspection.liveness import (
    FUNCTIONS,
    RUNS_TEXT,
    Pruner,
    bound_in,
    callee,
    declared_global,
    own_names,
)

_LOOKS_UP = ("getattr", "methodcaller", "attrgetter", "__getattribute__")
_TAKES_NAMES = ("agg", "aggregate", "apply", "transform", "NamedAgg")  # as pandas does
_MAX_TEXTS = 50


@dataclass(frozen=True)
class Use:
    """A line that uses a forbidden function. With no `function`, it may or may not."""

    line: str
    function: str = ""

    @property
    def rule(self) -> str:
        return f"It has to be worked out without calling `{self.function}`."

    def message(self, name: str) -> str:
        line = self.line[:160].replace("`", "'")
        return f"`{name}` rests on the line `{line}`, which uses `{self.function}`. {self.rule}"


@dataclass(frozen=True)
class _Meaning:
    """What a name stands for. All fields are empty for a plain value of the student's."""

    imported: str = ""  # its name in the library
    code: ast.AST | None = None  # a definition, which is read when it is used
    texts: tuple[str, ...] | None = None  # the strings that it is or holds, if they are known


Names = dict[str, _Meaning]


def find_use(sources: Sequence[str], name: str, forbidden: Collection[str]) -> Use | None:
    """The first use that bears on `name`, given the statements behind it in their order."""
    text = "\n".join(sources)
    lines = text.split("\n")
    try:
        pruner = Pruner(ast.parse(text).body, name)
        found = list(_Reader(pruner.pruned(), forbidden).uses(name))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Use(name) if any(function in text for function in forbidden) else None
    uses = [Use(lines[n - 1].strip(), "" if n in pruner.doubtful else used) for n, used in found]
    return min(uses, key=lambda use: not use.function, default=None)


def use_in_function(
    namespace: dict[str, Any], name: str, forbidden: Collection[str], exempt: Collection[str]
) -> Use | None:
    """The same for a function in a running notebook. The answers in `exempt` are not read."""
    function = namespace.get(name)
    if not callable(function):
        return None
    is_own = isinstance(function, FunctionType) and function.__globals__ is namespace
    used = globals_used(function) if is_own else {name: function}
    lines = lines_that_define(used, namespace) + function_sources(namespace, name)
    lines += (f"{other} = None" for other in exempt)
    return find_use(lines, name, forbidden)


def lines_that_define(used: dict[str, Any], namespace: dict[str, Any]) -> list[str]:
    """For each of these globals, a statement that says whether it is a library's, and which."""
    lines = []
    for alias, value in used.items():
        value = getattr(value, "func", value)  # of a `functools.partial`
        module = str(getattr(value, "__module__", None) or "library")
        real = str(getattr(value, "__name__", "")).rpartition(".")[2]
        if real.isidentifier() and module != namespace.get("__name__"):
            lines.append(f"from {module.partition('.')[0]} import {real} as {alias}")
        else:
            lines.append(f"{alias} = {value if isinstance(value, str) else None!r}")
    return lines


class _Reader:
    """Follows what each name stands for. Yields line numbers, each with the function used there."""

    def __init__(self, code: list[ast.stmt], forbidden: Collection[str]) -> None:
        self.code, self.forbidden = code, forbidden
        self.globals: Names = {}
        self.seen: set[ast.AST] = set()
        nodes = [node for statement in code for node in ast.walk(statement)]
        self.called = {node.func for node in nodes if isinstance(node, ast.Call)}
        self.called_names = {node.id for node in self.called if isinstance(node, ast.Name)}
        classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
        self.methods = {m.name: m for c in classes for m in c.body if isinstance(m, FUNCTIONS)}
        self.origins: dict[str, int] = {}  # the line of each import

    def uses(self, name: str) -> Iterator[tuple[int, str]]:
        for statement in self.code:
            yield from self._read(statement, self.globals)
        if name in self.globals:
            yield from self._name(name, self.origins.get(name, 1), self.globals)

    def _read(self, node: ast.AST, names: Names) -> Iterator[tuple[int, str]]:
        match node:
            case ast.Import(aliases) | ast.ImportFrom(_, aliases):
                for alias in aliases:
                    bound = alias.asname or alias.name.partition(".")[0]
                    names[bound], self.origins[bound] = _Meaning(alias.name), node.lineno
            case ast.FunctionDef(name) | ast.ClassDef(name):
                names[name] = _Meaning(code=node)
                if declared_global(node):
                    yield from self._definition(node, names)
            case ast.Assign([ast.Name(name)], ast.Lambda() as function):
                names[name] = _Meaning(code=function)
            case ast.Assign(targets, value):
                yield from self._assignment(targets, value, names)
            case ast.For(target, values, body, orelse):
                yield from self._assignment([target], values, names)
                for statement in (*body, *orelse):
                    yield from self._read(statement, names)
            case ast.Name(name, ast.Load()):
                yield from self._name(name, node.lineno, names)
            case ast.Name(name):
                names[name] = _Meaning()
            case _:
                yield from self._expression(node, names)

    def _expression(self, node: ast.AST, names: Names) -> Iterator[tuple[int, str]]:
        if local := own_names(node):
            outer, names = names, names | dict.fromkeys(local, _Meaning())
            for loop in getattr(node, "generators", ()):
                if isinstance(loop.target, ast.Name):
                    names[loop.target.id] = _Meaning(texts=self._texts(loop.iter, outer))
        match node:
            case ast.Attribute(_, name, ast.Load()) if name in self.forbidden:
                if self._imported(node, names) or (node in self.called and not self._is_own(node)):
                    yield node.end_lineno or node.lineno, name
            case ast.Call():
                yield from self._call(node, names)
            case ast.Subscript(
                ast.Attribute(attr="__dict__") | ast.Call(ast.Name("vars" | "globals")), key
            ):
                yield from self._named(key, names, must_be_known=True)
        for child in ast.iter_child_nodes(node):
            if not (isinstance(node, ast.comprehension) and child is node.target):
                yield from self._read(child, names)

    def _assignment(
        self, targets: list[ast.expr], value: ast.expr, names: Names
    ) -> Iterator[tuple[int, str]]:
        bound = {name for target in targets for name in bound_in(target)}
        if bound & self.called_names:  # as in `f = x.std`, and then `f()`
            self.called.update(getattr(value, "elts", [value]))
        yield from self._read(value, names)
        meaning = _Meaning(self._imported(value, names), texts=self._texts(value, names))
        for target in targets:
            yield from self._read(target, names)
        names.update(dict.fromkeys(bound, meaning))

    def _name(self, name: str, line: int, names: Names) -> Iterator[tuple[int, str]]:
        # A name that the notebook never sets is built in, or came with `import *`.
        meaning = names.get(name, _Meaning(name))
        if meaning.imported in self.forbidden:
            yield line, meaning.imported
        elif meaning.code:
            is_global = self.globals.get(name) is meaning
            yield from self._definition(meaning.code, self.globals if is_global else names)

    def _definition(self, node: ast.AST, names: Names) -> Iterator[tuple[int, str]]:
        if node in self.seen:
            return
        self.seen.add(node)
        inner = dict(names)
        if isinstance(node, ast.ClassDef):
            for part in ast.iter_child_nodes(node):
                read = self._definition if isinstance(part, FUNCTIONS) else self._read
                yield from read(part, inner)
            return
        assert isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
        yield from self._read(node.args, inner)  # the defaults
        inner |= dict.fromkeys(bound_in(node.args), _Meaning())
        for part in ast.iter_child_nodes(node):
            if part is not node.args:
                yield from self._read(part, inner)

    def _imported(self, node: ast.AST, names: Names) -> str:
        """The last part of a dotted name that starts at something imported."""
        if isinstance(node, ast.Attribute):
            return node.attr if self._imported(node.value, names) else ""
        return names.get(node.id, _Meaning(node.id)).imported if isinstance(node, ast.Name) else ""

    def _is_own(self, node: ast.Attribute) -> bool:
        """Whether it is a method of the student's class, called from outside that method."""
        method = self.methods.get(node.attr)
        return method is not None and node not in ast.walk(method)

    def _call(self, call: ast.Call, names: Names) -> Iterator[tuple[int, str]]:
        function = self._imported(call.func, names) or callee(call)
        options = {option.arg: option.value for option in call.keywords}
        if function in _LOOKS_UP:
            for argument in call.args[function == "getattr" :][:1]:
                yield from self._named(argument, names, must_be_known=True)
        elif function in _TAKES_NAMES:
            options.pop("column", None)
            for argument in (*call.args[-1:], *options.values()):
                # In `sd=("height", "std")` the first is a column.
                is_pair = isinstance(argument, ast.Tuple) and argument not in call.args
                parts = getattr(argument, "elts", [])[-1:] if is_pair else [argument]
                for part in parts:
                    yield from self._named(part, names)
        elif "aggfunc" in options:
            yield from self._named(options["aggfunc"], names)
        elif function in RUNS_TEXT:
            for argument in call.args if function.endswith("magic") else call.args[:1]:
                texts = self._texts(argument, names)
                if texts is None and isinstance(call.func, ast.Name):
                    yield call.lineno, ""
                for text in texts or ():
                    yield from ((call.lineno, used) for _, used in self._in_text(text, names))

    def _in_text(self, text: str, names: Names) -> Iterator[tuple[int, str]]:
        with suppress(SyntaxError):
            tree = ast.parse(text.replace("@", "").strip())
            self.called.update(n.func for n in ast.walk(tree) if isinstance(n, ast.Call))
            # A bare word may be a column, or the name of a magic.
            words = (n for n in ast.walk(tree) if isinstance(n, ast.Name) and n not in self.called)
            yield from self._read(tree, dict.fromkeys((n.id for n in words), _Meaning()) | names)

    def _named(
        self, node: ast.expr, names: Names, must_be_known: bool = False
    ) -> Iterator[tuple[int, str]]:
        texts = self._texts(node, names)
        if texts is None and must_be_known:
            yield node.lineno, ""
        yield from ((node.lineno, text) for text in texts or () if text in self.forbidden)

    def _texts(self, node: ast.AST, names: Names) -> tuple[str, ...] | None:
        """The strings that an expression may be or hold. None if that cannot be told."""
        match node:
            case ast.Constant(str(text)):
                return (text,)
            case ast.Name(name):
                return names.get(name, _Meaning()).texts
            case ast.FormattedValue(value):
                return self._texts(value, names)
            case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts) | ast.Dict(_, parts):
                held = [text for part in parts for text in self._texts(part, names) or ()]
                return tuple(dict.fromkeys(held))[:_MAX_TEXTS] or None
            case ast.JoinedStr(parts):
                return self._joined(parts, names)
            case ast.BinOp(left, ast.Add(), right):
                return self._joined([left, right], names)
        return None

    def _joined(self, parts: Sequence[ast.expr], names: Names) -> tuple[str, ...] | None:
        ways = product(*(self._texts(part, names) or () for part in parts))
        return tuple("".join(way)[:1000] for way in islice(ways, _MAX_TEXTS)) or None
