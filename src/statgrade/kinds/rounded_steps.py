"""Decides from the student's own statements whether rounding explains a small gap.

Take `sd_of_mean = 0.837 / 6.32`, which gives 0.13244 where 0.13229 is right. The statement is run
again with each typed number moved by half its last digit, to 0.8375 and to 6.325. The result moves
by 0.00008 and 0.00010, and together these cover the gap of 0.00015. So the answer is right.
A sigma that divides by n - 1 has no typed number to move, and stays wrong.
"""

import ast
import math
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from statistics import NormalDist
from typing import Any

import numpy as np

from statgrade.compare.closeness import MIN_FIGURES, NOISE
from statgrade.compare.equality import matches, measurements
from statgrade.compare.forms import Floats, FormError
from statgrade.compare.marks import Form
from statgrade.inspection.answers import Answers

MAX_GAP = 0.05  # so that slack cannot be manufactured
_MAX_TYPED = 30
_LEVELS = (0.75, 0.8, 0.9, 0.95, 0.975, 0.99, 0.995, 0.999, 0.9995)
# A typed 1.96 stands for one of these, and brings no slack beyond it.
_CONSTANTS = [math.pi, 2 * math.pi, math.e, math.sqrt(2), math.log(2), math.log(2 * math.pi)]
_CONSTANTS += [math.sqrt(2 * math.pi), 1 / math.sqrt(2 * math.pi), math.log(2 * math.pi) / 2]
_CONSTANTS += map(NormalDist().inv_cdf, _LEVELS)
_EXACT = {*_LEVELS, 0.125, 0.375, 0.625, 0.875, 1.0, 2.0, 10.0, 100.0, 1000.0, 365.25}
ITERATIVE = re.compile(
    r"\b(minimize\w*|fmin\w*|brent\w*|bisect|newton|fsolve|root(_scalar)?|curve_fit|least_squares"
    r"|\w*quad|trap(z|ezoid)|simpson|LogisticRegression|PoissonRegressor|stats\.(\w+\.)?fit)\("
    r"|\b(Logit|Probit|GLM|Poisson)\b|\b(logit|probit|glm|poisson)\((formula=)?['\"]"
    r"|\bwhile\b.*(abs\(|\de-\d|tol)"
)
# Replaces a call that rounds. It keeps only rounding that is too coarse to be fair.
_UNROUND = """
def _unround(value, rounded):
    import numpy as np
    try:
        exact, kept = np.asarray(value, float), np.asarray(rounded, float)
    except (TypeError, ValueError):
        return rounded
    size, gap = np.nanmax(np.abs(exact)), np.nanmax(np.abs(exact - kept))
    return value if gap <= 0.005 * size or (gap <= 0.0050001 and size >= 0.1) else rounded
"""
Results = list[Any]  # a value alone, or a function's result for each input


class RoundedSteps:
    """`results` takes the answer from a notebook, or gives None if it fails there."""

    def __init__(
        self,
        name: str,
        answers: Answers,
        results: Callable[[Answers], Results | None],
        exact: Collection[float] = (),
    ) -> None:
        self.name, self.answers, self.results = name, answers, results
        self.exact = {*_EXACT, *exact}
        self._sources: list[str] | None = None
        self._unrounded: Results | None = None
        self._moved: list[Results] = []

    def explain(self, found: Results, expected: Results, form: Form) -> bool:
        capped = replace(form, tolerance=max(form.tolerance, MAX_GAP))
        if not _all_match(found, expected, capped):
            return False
        if _all_match(found, expected, form, figures=1):
            return False  # the result itself is rounded too far
        if self._sources is None:
            self._experiment(found)
        if self._unrounded is None:
            return False
        return _all_match(self._unrounded, expected, form) or self._covers(expected, form)

    def _experiment(self, found: Results) -> None:
        sources = self._sources = self.answers.code(self.name)
        trees = list(filter(None, map(_parse, sources)))
        typed = [
            one for tree in trees for one in _typed_numbers(tree) if one[0].value not in self.exact
        ]
        # One whole number may be a rounded one: half a step cannot hide a count that is off by one.
        if len({node.value for node, _ in typed if _may_be_count(node.value)}) > 1:
            typed = [one for one in typed if not _may_be_count(one[0].value)]
        has_rounding = any(_rounded_part(node) for tree in trees for node in ast.walk(tree))
        if not (typed or has_rounding or self._is_iterative()):
            return
        again = self.results(self.answers.edited(sources))
        if again is None or not _all_match(again, found, Form(), figures=0):
            return  # it is random, or rests on more than these statements
        unknown = []
        for node, half in typed[:_MAX_TYPED]:
            constant = next((c for c in _CONSTANTS if abs(c - node.value) <= half), None)
            if constant is None:
                unknown.append((node, half))
            else:
                node.value = constant
        trees = [_Unround().visit(tree) for tree in trees]

        def run() -> Results | None:
            return self.results(self.answers.edited([_UNROUND, *map(ast.unparse, trees)]))

        self._unrounded = run()
        for node, half in unknown:
            value, node.value = node.value, node.value + half
            self._moved += filter(None, [run()])
            node.value = value

    def _is_iterative(self) -> bool:
        return any(map(ITERATIVE.search, self._sources or ()))

    def _covers(self, expected: Results, form: Form) -> bool:
        try:
            mine, right = _flat(self._unrounded or [], expected), _flat(expected, expected)
            moves = [np.abs(_flat(moved, expected) - mine) for moved in self._moved]
        except FormError:
            return False
        # A move that is itself large has crossed a threshold, and is no rounding error.
        slack = sum(np.where(move <= 2 * MAX_GAP * np.abs(right), move, 0) for move in moves)
        slack = 1.05 * slack + max(form.tolerance, NOISE) * np.abs(right) + form.within + 1e-12
        if self._is_iterative():  # optimisers stop, by default, within about this of the optimum
            slack = slack + 1e-3 * np.abs(right) + 2e-4
        return bool((np.abs(mine - right) <= slack).all())


def _all_match(found: Results, expected: Results, form: Form, figures: int = MIN_FIGURES) -> bool:
    return all(matches(f, e, form, figures) for f, e in zip(found, expected, strict=True))


def _flat(found: Sequence[Any], expected: Sequence[Any]) -> Floats:
    return np.concatenate([measurements(*pair) for pair in zip(found, expected, strict=True)])


def _parse(source: str) -> ast.Module | None:
    """Each float remembers how it was typed, since 0.610 has three figures and 0.61 has two."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None
    lines = [line.encode() for line in source.split("\n")]
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and type(node.value) is float:
            text = lines[node.lineno - 1][node.col_offset : node.end_col_offset]
            vars(node)["typed"] = text.decode(errors="replace")
    return tree


def _typed_numbers(tree: ast.AST) -> Iterator[tuple[Any, float]]:
    """Each number that may be another one rounded, with half of its last digit."""
    for node in ast.walk(tree):
        text = getattr(node, "typed", "")
        if isinstance(node, ast.Constant) and type(node.value) is int and node.value % 100:
            text = str(node.value)
        if re.fullmatch(r"\d*\.?\d*([eE][-+]?\d+)?", text) and re.match(r"\.?\d", text):
            _, digits, exponent = Decimal(text).as_tuple()
            if MIN_FIGURES <= len(digits) <= 8:
                yield node, 0.5 * 10.0 ** int(exponent)


def _may_be_count(value: object) -> bool:
    return isinstance(value, int) and value < 10_000


def _rounded_part(node: ast.AST) -> ast.expr | None:
    """What this call rounds, if it is `round(x, 2)`, `np.round(x, 2)` or `x.round(2)`."""
    if not isinstance(node, ast.Call):
        return None
    function = node.func
    if isinstance(function, ast.Attribute) and function.attr in ("round", "around"):
        if ast.unparse(function.value) not in ("np", "numpy"):
            return function.value
    elif getattr(function, "id", "") != "round":
        return None
    return node.args[0] if node.args else None


class _Unround(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        part = _rounded_part(node)
        if part is None:
            return node
        return ast.Call(ast.Name("_unround", ast.Load()), [part, node], [])
