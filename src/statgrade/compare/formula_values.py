"""Compares formulas by their values at random points."""

import ast
import re
from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import reduce
from typing import Any

import numpy as np

from statgrade.compare.closeness import MIN_FIGURES
from statgrade.compare.forms import Floats, FormError
from statgrade.compare.formula_parser import readings
from statgrade.compare.formula_tokens import key_of

# JSON: None for the usual range, [low, high, whether it is whole], or a formula of other symbols.
Range = list[Any] | str | None
Points = Mapping[str, Floats]
_DRAWN, _KEPT, MIN_POINTS = 2000, 60, 12
_NOISE = 1e-8
_SHARE = re.compile(r"(p|q|pi|alpha|rho|r)(hat|bar|tilde)?(\d*|[a-dA-D])|(prob|prev|sens|spec).*")
_COUNT = re.compile(r"[nNmk](\d*|[a-dA-Dxy])|df|dof")
_OPERATIONS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
}
_IN_NUMPY = "sqrt exp abs ceil floor log2 log10 square sin cos tan tanh arcsin arctan arctanh"
_IN_SCIPY = {"gamma": "gamma", "cdf": "ndtr", "ppf": "ndtri", "logit": "logit", "expit": "expit"}


def _apply(function: str, first: Any, *rest: Any) -> Any:
    if function in _IN_NUMPY.split() and not rest:
        return getattr(np, function)(first)
    if function == "log":
        return np.log(first) / np.log(rest[0]) if rest else np.log(first)
    if function in ("min", "max"):
        return reduce(np.minimum if function == "min" else np.maximum, rest, first)
    from scipy import special

    if function == "factorial":
        return np.where(first >= 0, special.gamma(first + 1), np.nan)
    if function == "comb":
        return np.where((rest[0] >= 0) & (rest[0] <= first), special.binom(first, rest[0]), np.nan)
    return getattr(special, _IN_SCIPY[function])(first)


def _value(node: ast.expr, points: Points) -> Any:
    match node:
        case ast.Constant(value=int() | float() as number):
            return np.float64(float(str(number)))  # a huge whole number becomes infinity
        case ast.Name(id=name):
            return points[name]
        case ast.Attribute(attr="pi" | "e" as name):
            return getattr(np, name)
        case ast.UnaryOp(op=sign, operand=operand):
            return _OPERATIONS[type(sign)](_value(operand, points))
        case ast.BinOp(left=left, op=operator, right=right):
            return _OPERATIONS[type(operator)](_value(left, points), _value(right, points))
        case ast.Call(func=ast.Attribute(attr=function), args=[_, *_], keywords=[]):
            return _apply(function, *(_value(argument, points) for argument in node.args))
    raise KeyError(type(node))


def values_of(tree: ast.expr, points: Points) -> Floats:
    """In floats only, so that no power or factorial takes long. Raises KeyError for other code."""
    with np.errstate(all="ignore"):
        return np.broadcast_to(_value(tree, points), points[""].shape)


def _drawn(name: str, limits: list[Any] | None, rng: np.random.Generator) -> Floats:
    if limits is None and _SHARE.fullmatch(key_of(name)):
        limits = [0.02, 0.98, False]
    elif limits is None and _COUNT.fullmatch(key_of(name)):
        limits = [2, 40, True]
    elif limits is None:
        return np.exp(rng.uniform(np.log(0.2), np.log(20), _DRAWN))
    low, high, is_whole = limits
    drawn = rng.uniform(low, high + 1 if is_whole else high, _DRAWN)
    return np.floor(drawn) if is_whole else drawn


class Domain:
    """Points at which a formula is defined. They are the same in every run."""

    def __init__(self, ranges: Mapping[str, Range], tree: ast.expr) -> None:
        self.free = [name for name, limits in ranges.items() if not isinstance(limits, str)]
        self.defined = {
            name: readings(text, self.free)[0]
            for name, text in ranges.items()
            if isinstance(text, str)
        }
        rng = np.random.default_rng(0)
        drawn: dict[str, Floats] = {"": np.zeros(_DRAWN)}  # the size, if there are no symbols
        for name, limits in sorted(ranges.items()):
            if not isinstance(limits, str):
                drawn[name] = _drawn(name, limits, rng)
        sizes = np.abs(values_of(tree, self._completed(drawn)))
        # Near the limits of floats, two routes to one number part ways. A zero may be underflow.
        is_tiny = (sizes > 0) & (sizes < 1e-100)
        kept = np.flatnonzero((sizes < 1e100) & (sizes >= (1e-100 if is_tiny.any() else 0)))
        if len(kept) < MIN_POINTS:
            raise FormError("it is undefined nearly everywhere. Give its symbols ranges")
        self.points = self._completed({name: x[kept[:_KEPT]] for name, x in drawn.items()})
        self.is_declared = None not in ranges.values()

    def _completed(self, points: dict[str, Floats]) -> dict[str, Floats]:
        return points | {name: values_of(tree, points) for name, tree in self.defined.items()}

    def values(self, tree: ast.expr) -> Floats:
        return values_of(tree, self.points)

    def agree(self, found: Floats, right: Floats) -> bool:
        """Where a range is only our guess, a formula need not be defined all over it."""
        usable = np.isfinite(right) & (np.isfinite(found) | self.is_declared)
        if usable.sum() < MIN_POINTS:
            return False
        with np.errstate(all="ignore"):
            return bool(np.all(np.abs(found - right)[usable] <= _scale(right[usable]) * _NOISE))

    def depends_on(self, tree: ast.expr, name: str) -> bool:
        moved = self._completed(self.points | {name: np.roll(self.points[name], 1)})
        before, after = self.values(tree), values_of(tree, moved)
        usable = np.isfinite(before) & np.isfinite(after)
        return not np.allclose(before[usable], after[usable], _NOISE, 0)

    def is_same(self, found: ast.expr, right: ast.expr) -> bool:
        """Whether they agree, as they stand or but for the rounding of the constants in one."""
        mine, wanted = self.values(found), self.values(right)
        return (
            self.agree(mine, wanted)
            or self._rounds(found, wanted, 1)
            or self._rounds(right, mine, MIN_FIGURES)
        )

    def _rounds(self, tree: ast.expr, target: Floats, figures: int) -> bool:
        """Whether the gap closes if decimals of so many figures move by half a last digit."""
        with np.errstate(all="ignore"):
            usable = np.isfinite(self.values(tree) - target)
            tree = deepcopy(tree)
            nodes = [node for node in _decimals(tree) if _figures(node.value) >= figures][:8]
            if not nodes or usable.sum() < MIN_POINTS:
                return False
            typed = np.array([node.value for node in nodes], float)
            digits = np.array([max(MIN_FIGURES, _figures(number)) for number in typed.tolist()])
            reach = 0.5001 * 10.0 ** (np.floor(np.log10(typed)) - digits + 1)

            def gap(moves: Floats) -> Floats:
                for node, number in zip(nodes, (typed + moves * reach).tolist(), strict=True):
                    node.value = number
                return np.asarray((self.values(tree) - target)[usable] / _scale(target[usable]))

            moves: Floats = np.zeros(len(nodes))
            for _ in range(4):  # Gauss-Newton steps, on a problem that is all but linear
                now = gap(moves)
                slopes = np.array([gap(moves + step) - now for step in np.eye(len(nodes)) / 100])
                if not np.isfinite(slopes).all():
                    return False
                moves = np.clip(moves - np.linalg.lstsq(100 * slopes.T, now, 1e-6)[0], -1, 1)
            gap(moves)
        return self.agree(self.values(tree), target)


def _scale(values: Floats) -> Floats:
    """What each value's error is measured against. A zero leaves room for cancellation."""
    sizes = np.abs(values)
    return np.asarray(sizes + 1e-5 * (np.median(sizes) or 1.0))


def _decimals(node: ast.AST) -> list[ast.Constant]:
    """The constants that may be rounded. The level of a quantile is exact."""
    if isinstance(node, ast.Constant):
        return [node] if isinstance(node.value, float) and 0 < node.value < np.inf else []
    if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "ppf":
        return []
    return [found for child in ast.iter_child_nodes(node) for found in _decimals(child)]


def _figures(number: Any) -> int:
    return len(f"{number:.14e}".split("e")[0].replace(".", "").rstrip("0"))
