"""Reads a typed formula into a syntax tree. The text is never run."""

import ast
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Literal

from statgrade.compare.forms import FormError
from statgrade.compare.formula_tokens import NotationError, Token, in_ascii, tokens

# When a product without a sign, as in `1/2n`, is worked out before the division beside it.
Binding = Literal["unspaced", "never", "always"]
_BINDINGS: tuple[Binding, ...] = ("unspaced", "never", "always")
_CLOSING = {"(": ")", "[": "]", "{": "}", "|": "|"}
_OPERATORS = {"+": ast.Add, "-": ast.Sub, "*": ast.Mult, "/": ast.Div, "^": ast.Pow}
_ARGUMENTS = {"comb": (2,), "power": (2,), "log": (1, 2), "min": (2, 3, 4), "max": (2, 3, 4)}
_MAX_DEPTH, _MAX_HEIGHT = 40, 50  # of brackets, and of the tree


def readings(text: str, symbols: Collection[str]) -> list[ast.expr]:
    """The usual reading, then any other that is fair. Raises FormError if there is none."""
    side = right_side(text)
    try:
        return _readings(side, symbols)
    except FormError:
        first = in_ascii(text).split("=")[0]
        if re.fullmatch(r"\w+", side) and re.search(r"[-+*/]|sqrt|frac", first):  # `... = SE`
            return _readings(first, symbols)
        raise


def right_side(text: str) -> str:
    """The formula in `SE = ...`, or in `SE = ... = 0.05`."""
    sides = [side.strip() for side in re.split("=+", in_ascii(text))]
    return next((side for side in sides[:0:-1] if re.search("[a-zA-Z]", side)), sides[-1])


def _readings(text: str, symbols: Collection[str]) -> list[ast.expr]:
    cut = tokens(text, symbols)
    trees = [_Parser(cut, binding).formula() for binding in _BINDINGS]
    level: list[ast.AST] = list(trees)
    for _ in range(_MAX_HEIGHT):  # all that walks a tree does so by recursion
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise NotationError("it is too long")
    return list({ast.dump(tree): tree for tree in trees}.values())


def _operation(left: ast.expr, sign: str, right: ast.expr) -> ast.expr:
    return ast.BinOp(left, _OPERATORS[sign](), right)


def _call(function: str, *arguments: ast.expr) -> ast.expr:
    """Written as the catalogue of slips expects it."""
    if function in ("frac", "power"):
        return _operation(arguments[0], "/" if function == "frac" else "^", arguments[1])
    return ast.Call(ast.Attribute(ast.Name("np"), function), list(arguments), [])


class _Parser:
    def __init__(self, cut: list[Token], binding: Binding) -> None:
        self.waiting, self.binding = [Token("end", ""), *reversed(cut)], binding
        self.open: list[str] = []  # brackets
        self.depth = 0

    @property
    def next(self) -> Token:
        return self.waiting[-1]

    def take(self, *signs: str) -> str:
        is_there = self.next.sort == "sign" and self.next.text in signs
        return self.waiting.pop().text if is_there else ""

    def unexpected(self) -> FormError:
        if self.next.sort == "end":
            return FormError("a bracket is not closed" if self.open else "it ends too soon")
        if self.next.text in (")", "]", "}") and not self.open:
            return FormError(f"it has a `{self.next.text}` too many")
        error = NotationError if self.next.text == "," else FormError
        return error(f"`{self.next.text}` is out of place")

    def formula(self) -> ast.expr:
        tree = self.sum()
        if self.next.sort != "end":
            raise self.unexpected()
        return tree

    def sum(self) -> ast.expr:
        tree = self.product()
        while sign := self.take("+", "-"):
            tree = _operation(tree, sign, self.product())
        return tree

    def product(self) -> ast.expr:
        tree = self.run()
        while (sign := self.take("*", "/")) or self.starts_factor():
            tree = _operation(tree, sign or "*", self.run())
        return tree

    def starts_factor(self) -> bool:
        if self.next.text == "|":
            return self.open[-1:] != ["|"]
        return self.next.text in _CLOSING if self.next.sort == "sign" else self.next.sort != "end"

    def is_bound(self) -> bool:
        is_close = self.binding == "unspaced" and not self.next.is_spaced
        return self.starts_factor() and (is_close or self.binding == "always")

    def run(self, with_functions: bool = True) -> ast.expr:
        """Factors that stand side by side."""
        tree = self.power()
        while self.is_bound() and (with_functions or self.next.sort != "function"):
            tree = _operation(tree, "*", self.power())
        return tree

    @contextmanager
    def deeper(self) -> Iterator[None]:
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            raise NotationError("it is nested too deeply")
        yield
        self.depth -= 1

    def power(self) -> ast.expr:
        with self.deeper():
            return self.signed_power()

    def signed_power(self) -> ast.expr:
        if sign := self.take("+", "-"):
            tree = ast.UnaryOp(ast.USub(), self.power()) if sign == "-" else self.power()
        else:
            tree = self.atom()
            while sign := self.take("!", "%"):
                percent = _operation(tree, "/", ast.Constant(100))
                tree = _call("factorial", tree) if sign == "!" else percent
            if self.take("^"):
                is_e = isinstance(tree, ast.Attribute) and tree.attr == "e"
                is_open = is_e and self.next.text not in _CLOSING  # as in `e^-λx`
                tree = _operation(tree, "^", self.run() if is_open else self.power())
        return tree

    def atom(self) -> ast.expr:
        if self.next.text in _CLOSING:
            is_absolute = self.next.text == "|"
            inner, *others = self.bracketed()
            if others:
                raise NotationError("`,` is out of place")
            return _call("abs", inner) if is_absolute else inner
        if self.next.sort in ("sign", "end"):
            raise self.unexpected()
        token = self.waiting.pop()
        if token.sort == "number":
            return ast.Constant(int(token.text) if token.text.isdigit() else float(token.text))
        if token.sort == "constant":
            return ast.Attribute(ast.Name("np"), token.text)
        if token.sort == "symbol":
            return ast.Name(token.text)
        with self.deeper():
            return self.application(token.text)

    def bracketed(self) -> list[ast.expr]:
        self.open.append(self.waiting.pop().text)
        parts = [self.sum()]
        while self.take(","):
            parts.append(self.sum())
        if not self.take(_CLOSING[self.open[-1]]):
            raise self.unexpected()
        self.open.pop()
        return parts

    def application(self, function: str) -> ast.expr:
        if function == "frac" or (function == "comb" and self.next.text == "{"):
            return _call(function, self.atom(), self.atom())
        if self.next.text in ("(", "[", "{"):
            is_degree = function == "sqrt" and self.next.text == "["
            arguments = self.bracketed()
            if is_degree and self.next.text == "{":
                root = _operation(ast.Constant(1), "/", arguments[0])
                return _operation(self.atom(), "^", root)
        elif self.next.text == "^":
            raise NotationError(f"`{function}` has a power before its argument")
        else:
            arguments = [self.run(with_functions=False)]
        if len(arguments) not in _ARGUMENTS.get(function, (1,)):
            raise FormError(f"`{function}` has the wrong number of arguments")
        return _call(function, *arguments)
