"""Carries a student's formula into references that work with sympy, which is no dependency."""

import ast
import operator
import sys
from typing import Any

import numpy as np

from statgrade.compare.formula_tokens import key_of
from statgrade.compare.formula_values import Domain

_OPERATIONS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
_NAMES = {"abs": "Abs", "comb": "binomial", "ceil": "ceiling", "min": "Min", "max": "Max", "e": "E"}


class SympyText(str):
    """A reference's sympy expression as text, with its own symbols and their assumptions."""

    symbols: dict[str, Any]

    @classmethod
    def of(cls, expression: Any) -> "SympyText":
        text = cls(expression)
        formula = getattr(expression, "rhs", expression)
        text.symbols = {str(symbol): symbol for symbol in formula.free_symbols}
        return text


def as_sympy(tree: ast.expr, like: SympyText, domain: Domain) -> Any:
    """The formula in the reference's symbols, or None if sympy cannot safely be given it."""
    sympy, symbols = sys.modules["sympy"], {key_of(n): s for n, s in like.symbols.items()}

    def built(node: ast.expr) -> Any:
        if not np.isfinite(domain.values(node)).any():
            raise OverflowError  # sympy would work out 9^9^9^9 to the end
        match node:
            case ast.Constant(value=number):
                return sympy.Float(number)
            case ast.Name(id=name):
                return symbols.get(key_of(name), sympy.Symbol(name))
            case ast.Attribute(attr=name):
                return getattr(sympy, _NAMES.get(name, name))
            case ast.UnaryOp(operand=operand):
                return -built(operand)
            case ast.BinOp(left=left, op=sign, right=right):
                return _OPERATIONS[type(sign)](built(left), built(right))
            case ast.Call(func=ast.Attribute(attr=name), args=arguments):
                return getattr(sympy, _NAMES.get(name, name))(*map(built, arguments))

    try:
        return built(tree)
    except (ArithmeticError, AttributeError, TypeError, ValueError):
        return None
