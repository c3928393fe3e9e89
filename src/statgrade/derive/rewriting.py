"""The few changes that a notebook's statement needs to run as part of a reference."""

import ast
import math
from statistics import NormalDist

from statgrade.catalogue.syntax import called

_READERS = ("open", "load", "loadtxt", "genfromtxt", "Path", "glob", "ExcelFile", "connect")
_SEED_KEYWORDS = ("random_state", "seed", "rng")
_EXACT = [math.pi, math.e, *map(NormalDist().inv_cdf, (0.95, 0.975, 0.99, 0.995))]


def reads_file(node: ast.AST) -> bool:
    is_reader = called(node).startswith("read_") or called(node) in _READERS
    return isinstance(node, ast.Call) and is_reader


def _expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


class FindingFiles(ast.NodeTransformer):
    """A reference runs in any folder, so it asks where each data file is."""

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if reads_file(node) and node.args:
            node.args[0] = ast.Call(ast.Name("data_files", ast.Load()), [node.args[0]], [])
        return node


class WithoutSeeds(ast.NodeTransformer):
    """Every draw comes from the reference's own `rng`, so that it differs from run to run."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        return ast.Pass() if called(node.value) == "seed" else self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        return ast.Pass() if ast.unparse(node) == "rng = rng" else node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if called(node) == "default_rng":
            return _expression("rng")
        if called(node) == "RandomState":
            node.args, node.keywords = [_expression("sg.next_seed(rng)")], []
        for keyword in node.keywords:
            if keyword.arg in _SEED_KEYWORDS and isinstance(keyword.value, ast.Constant):
                keyword.value = _expression("sg.next_seed(rng)")
        return node


class Unrounded(ast.NodeTransformer):
    """The solution without its own rounding, which a student need not copy."""

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if called(node) not in ("round", "around"):
            return node
        owner = getattr(node.func, "value", None)
        parts = (
            node.args if owner is None or called(owner) in ("np", "numpy") else [owner, *node.args]
        )
        return parts[0] if len(parts) + len(node.keywords) == 2 else node

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        decimals = len(repr(node.value).partition(".")[2])
        if type(node.value) is not float or not 2 <= decimals <= 6:
            return node
        return ast.Constant(
            next((c for c in _EXACT if round(c, decimals) == node.value), node.value)
        )
