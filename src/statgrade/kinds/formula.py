"""A formula, typed as text or made with sympy, and judged by what it is equal to."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any, ClassVar

from statgrade.compare.forms import FormError
from statgrade.compare.formula_differences import difference
from statgrade.compare.formula_parser import readings, right_side
from statgrade.compare.formula_sympy import SympyText, as_sympy
from statgrade.compare.formula_tokens import NotationError, key_of, symbols_in
from statgrade.compare.formula_values import Domain, Range
from statgrade.compare.marks import Cases, Expectation, Mark, mark_for
from statgrade.compare.show import quoted, show
from statgrade.inspection.answers import Answers
from statgrade.inspection.holds import Hold
from statgrade.inspection.plain import normalise
from statgrade.kinds.base import Code, Context, Kind, Outline, unanswered


@dataclass
class Formula(Kind):
    """`symbols` are those that an answer may use: by default, those of the reference.

    As a mapping, it gives each a range: `(low, high)`, a `range` of whole numbers, None for the
    usual one, or a formula of the others, as in `{"p": (0, 1), "q": "1 - p"}`.
    """

    name: ClassVar[str] = "formula"
    is_computed: ClassVar[bool] = False  # there is no number to round
    symbols: Sequence[str] | Mapping[str, Any] = ()

    def __post_init__(self) -> None:
        names = self.symbols
        if isinstance(names, str):
            names = names.replace(",", " ").split()
        given = names if isinstance(names, Mapping) else dict.fromkeys(names)
        self.symbols = {str(name): _as_range(name, limits) for name, limits in given.items()}

    def expect(self, code: Code, context: Context) -> Any:
        made = code(*context.arguments)
        expected = normalise(made)
        is_sympy = isinstance(expected, str) and hasattr(made, "free_symbols")
        return SympyText.of(made) if is_sympy else expected

    def _ranges(self, right: Any) -> dict[str, Range]:
        assert isinstance(self.symbols, dict)
        if self.symbols or isinstance(right, SympyText):
            return self.symbols or dict.fromkeys(sorted(right.symbols))
        return dict.fromkeys(symbols_in(right_side(_text(right))))

    def _prepared(self, expected: Any, right: Any) -> tuple[ast.expr, Domain]:
        ranges = self._ranges(right)
        tree = readings(_text(expected), ranges)[0]
        return tree, Domain(ranges, tree)

    def validate(self, expected: Any) -> None:
        try:
            ranges = self._ranges(expected)
            keys = [key_of(name) for name in ranges]
            for name, key in zip(ranges, keys, strict=True):
                if keys.count(key) > 1 or not re.fullmatch("[a-zA-Z][a-zA-Z0-9]*", key):
                    raise FormError(f"{name!r} is no name, or is another symbol's spelling")
            tree, domain = self._prepared(expected, expected)
            if not all(domain.is_same(other, tree) for other in readings(_text(expected), ranges)):
                raise FormError("it can be read in two ways. Add brackets")
        except FormError as error:
            raise FormError(f"{show(expected)}, which is no usable formula: {error}") from None

    def accepts(self, found: Any, expected: Any, cases: Cases) -> bool:
        return self._matching(found, expected, cases.right) is not None

    def _matching(self, found: Any, expected: Any, right: Any) -> ast.expr | None:
        """The reading of `found` that is equal to `expected`, if one is."""
        try:
            tree, domain = self._prepared(expected, right)
            trees = readings(_text(found), self._ranges(right))
        except FormError:
            return None
        return next((one for one in trees if domain.is_same(one, tree)), None)

    def judge(self, name: str, answers: Answers, cases: Cases) -> Mark:
        if mark := self.check_form(name, answers, self.outline(cases.right)):
            if mark.hold:
                mark.message += " Staff will look at it."
            return mark
        found = answers.read(name)
        for one in cases.expectations():
            if tree := self._matching(found, one.expected, cases.right):
                seen = _read_as(name, tree)
                mark = mark_for(one, seen, seen)
                mark.exact = one.expected is cases.right
                break
        else:
            tree = readings(_text(found), self._ranges(cases.right))[0]
            mark = self._diagnose(_read_as(name, tree), tree, cases)
        mark.seen, mark.found = _read_as(name, tree), _written(tree)
        mark.carry = None if mark.exact else self._carried(tree, cases.right)
        return mark

    def _carried(self, tree: ast.expr, right: Any) -> Any:
        """Our own rendering, so that the student's text reaches none of the author's code."""
        if not isinstance(right, SympyText):
            return _written(tree)
        return as_sympy(tree, right, self._prepared(right, right)[1])

    def _diagnose(self, seen: str, tree: ast.expr, cases: Cases) -> Mark:
        if slip := difference(tree, *self._prepared(cases.right, cases.right), cases.brief):
            return mark_for(Expectation(None, slip.credit, slip.idea, slip.name), seen, seen)
        return Mark("wrong", f"{seen} That is not equal to the formula that is asked for.")

    def outline(self, expected: Any) -> Outline:
        return {"names": list(self._ranges(expected))}

    def check_form(self, name: str, answers: Answers, outline: Outline) -> Mark | None:
        found = answers.read(name)
        if isinstance(found, str) and not found.strip(" .\n"):
            found = ...
        if mark := unanswered(name, found):
            return mark
        if isinstance(found, float) and outline["names"]:
            return Mark("wrong", f"`{name}` is a number. Write the formula itself, in quotes.")
        try:
            readings(_text(found), outline["names"])
        except NotationError as error:
            message = f"`{name}` is {quoted(found)}, which cannot be read: {error}."
            return Mark("held", message, hold=Hold("formula"))
        except FormError as error:
            return Mark("wrong", f"`{name}` is {show(found)}, but {error}.")
        return None

    def describe_form(self, name: str, answers: Answers, outline: Outline) -> str:
        usual = readings(_text(answers.read(name)), outline["names"])[0]
        return f"It is read as `{_written(usual)}`."


def _text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise FormError("a formula in quotes is wanted")
    return str(value)


def _written(tree: ast.expr) -> str:
    return ast.unparse(tree).replace("np.", "")


def _read_as(name: str, tree: ast.expr) -> str:
    return f"`{name}` is read as `{_written(tree)}`."


def _as_range(name: str, limits: Any) -> Range:
    if limits is None or isinstance(limits, str):
        return limits
    if isinstance(limits, range):
        limits = (limits.start, limits.stop - 1, True)
    low, high, *is_whole = limits
    if not (isfinite(low) and isfinite(high) and low < high):
        raise ValueError(f"the range of {name} must be (low, high), with both ends finite")
    return [float(low), float(high), any(is_whole)]
