"""Runs code, and notes a digest of the numbers that each of its expressions comes to.

Two routes to an answer mostly pass through the same numbers, however they are written. All the
values of an expression in a loop count as one array, so a loop agrees with its vectorised form.
"""

import ast
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Place = tuple[int, ...]  # a statement's index, and an expression's span in it
PLACE, DIGEST = 5, 3  # the numbers in each
DECIDES_NOTHING = (-1, 0, 0)  # as a digest: a condition that is alike for all of an array
_NOTE = "_note_working"
_MOST_PASSES, _LARGE, _MOST_ITEMS = 3000, 50, 10**6
_NO_VALUE = (ast.Starred, ast.Slice, ast.Lambda, ast.GeneratorExp)
_NUMERIC = (int, float, np.number, np.ndarray, pd.Series, pd.DataFrame, list, tuple)


def place_of(node: ast.AST, statement: int) -> Place:
    at = vars(node)
    return statement, at["lineno"], at["col_offset"], at["end_lineno"], at["end_col_offset"]


class Notes:
    def __init__(self) -> None:
        self.small: dict[Place, list[Any]] = defaultdict(list)
        # Large arrays would fill the memory, so only the digest of the first is kept.
        self.large: dict[Place, tuple[float, ...]] = {}

    def __call__(self, place: Place, value: Any) -> Any:
        is_wanted = isinstance(value, _NUMERIC) and place not in self.large
        if is_wanted and len(self.small[place]) < _MOST_PASSES:
            with suppress(Exception):
                self._note(place, value)
        return value

    def _note(self, place: Place, value: Any) -> None:
        if isinstance(value, int | float):
            self.small[place].append(float(value))
        elif getattr(value, "size", 0) <= _MOST_ITEMS:
            numbers = np.array(value, float).ravel()
            if len(numbers) <= _LARGE:
                self.small[place].append(numbers)
            else:
                is_idle = np.asarray(value).dtype == bool and not np.ptp(numbers)
                self.large[place] = DECIDES_NOTHING if is_idle else _digest(numbers)

    def run(self, namespace: dict[str, Any], sources: Sequence[str]) -> None:
        namespace[_NOTE] = self
        for index, source in enumerate(sources):
            with suppress(Exception, SystemExit):
                tree = ast.fix_missing_locations(_Noting(index).visit(ast.parse(source)))
                exec(compile(tree, "<edited>", "exec"), namespace)

    def rows(self) -> NDArray[np.float64]:
        """A place and a digest in each. One is of all its values, and one of its last."""
        rows = [
            (*place, *_digest(np.hstack(part)))
            for place, seen in self.small.items()
            for part in (seen, seen[-1:])[: min(2, len(seen))]
        ]
        rows += [(*place, *digest) for place, digest in self.large.items()]
        return np.array(rows, float).reshape(-1, PLACE + DIGEST)


def _digest(values: NDArray[Any]) -> tuple[float, ...]:
    """Its size, and two sums in which the order matters."""
    weights = np.linspace(1, 2, len(values))
    with np.errstate(all="ignore"):
        return len(values), weights @ np.abs(values), weights @ values


class _Noting(ast.NodeTransformer):
    def __init__(self, statement: int) -> None:
        self.statement = statement

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.JoinedStr | ast.pattern):  # these hold no ordinary expressions
            return node
        self.generic_visit(node)
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        has_slice = any(isinstance(part, ast.Slice) for part in getattr(node, "elts", ()))
        if not (isinstance(node, ast.expr) and is_read) or isinstance(node, _NO_VALUE) or has_slice:
            return node
        place = ast.Constant(place_of(node, self.statement))  # type: ignore[arg-type]
        call = ast.Call(ast.Name(_NOTE, ast.Load()), [place, node], [])
        return ast.copy_location(call, node)


def noting(name: str, sources: Sequence[str], is_function: bool) -> str:
    """A statement that makes `name` the rows for these sources, or a function that returns them."""
    call = f"__import__({__name__!r}, fromlist=['*']).run_noting"
    return f"{name} = {call}(globals(), {name!r}, {list(sources)!r}, {is_function})"


def run_noting(
    namespace: dict[str, Any], name: str, sources: Sequence[str], is_function: bool
) -> Any:
    (notes := Notes()).run(namespace, sources)
    if not is_function:
        return notes.rows()
    function = namespace[name]

    @wraps(function)
    def call(*arguments: Any) -> Any:
        namespace[name] = function  # it may call itself
        with suppress(Exception):
            function(*arguments)
        return notes.rows()

    return call
