"""Questions about a single node that several families of slips ask."""

import ast
import re
from typing import TypeGuard

ATOMS = (ast.Name, ast.Call, ast.Attribute, ast.Subscript, ast.List, ast.ListComp)
SYMBOLS = re.compile(r"[-+*/@%^&|<>=!]+|\b(?:and|or|is not|is)\b")
LIBRARIES = {"np", "numpy", "math", "stats", "scipy", "statistics", "pd", "pandas", "plt", "sns"}
LIBRARIES |= {"sp", "st", "ss", "sm", "smf", "optimize", "special", "linalg"}
STATS = "__import__('scipy.stats').stats"  # the notebook may not have imported it
CASTS = {"float", "array", "asarray", "list", "tuple", "bool", "Series"}
PLOTS = {"plot", "scatter", "bar", "barh", "step", "stem", "hist", "hlines", "axhline", "axvline"}
PLOTS |= {"lineplot", "scatterplot", "barplot", "histplot"}
DISTRIBUTION_METHODS = {"cdf", "sf", "pdf", "pmf", "ppf", "isf", "logpdf", "logpmf", "interval"}
_COUNT_NAME = re.compile(r"[nN]|[nN]_\w+|num_?\w*|\w*(count|size|reps|trials|draws|sims)|df|dof")


def called(node: ast.AST | None) -> str:
    """The last part of a name, or of the name that a call calls."""
    if isinstance(node, ast.Call):
        node = node.func
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def is_call(node: ast.AST | None, *names: str) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and called(node) in names


def is_operation(node: ast.AST | None, *operators: type) -> TypeGuard[ast.BinOp]:
    return isinstance(node, ast.BinOp) and isinstance(node.op, operators)


def is_library(node: ast.AST) -> bool:
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name) and node.id in LIBRARIES


def subject(call: ast.Call) -> ast.expr | None:
    """What a call works on: `x` in both `x.sum()` and `np.sum(x)`."""
    if isinstance(call.func, ast.Attribute) and not is_library(call.func.value):
        return call.func.value
    return call.args[0] if call.args else None


def keyword(call: ast.Call, name: str) -> ast.expr | None:
    return next((found.value for found in call.keywords if found.arg == name), None)


def number(node: ast.AST | None) -> float | None:
    """The value of a typed number."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        value = number(node.operand)
        return None if value is None else -value
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        return None if isinstance(node.value, bool) else node.value
    return None


def is_count(node: ast.AST) -> bool:
    """Whether it reads as a number of observations."""
    if isinstance(node, ast.Subscript):
        return called(node.value) == "shape"
    if isinstance(node, ast.Name):
        return bool(_COUNT_NAME.fullmatch(node.id))
    return called(node) in ("len", "size", "count")


def mentions(node: ast.AST, *names: str) -> bool:
    return any(called(inner) in names for inner in ast.walk(node))


def stored_in(node: ast.AST) -> list[ast.AST]:
    """The names, entries and fields that are assigned to anywhere in it."""
    return [n for n in ast.walk(node) if isinstance(getattr(n, "ctx", None), ast.Store)]


def shifted(node: ast.AST, text: str, step: int) -> str:
    """The text of an operand, plus a whole number."""
    if (value := number(node)) is not None:
        return repr(value + step)
    if (
        is_operation(node, ast.Add, ast.Sub)
        and number(node.right) == abs(step)
        and isinstance(node.op, ast.Sub) == (step > 0)
    ):
        return ast.unparse(node.left)
    return f"{text} + {step}" if step > 0 else f"{text} - {-step}"
