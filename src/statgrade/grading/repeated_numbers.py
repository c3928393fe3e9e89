"""Tells a stub, which only repeats a number, from a value that follows from earlier answers."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from statgrade.compare.equality import is_extreme, matches
from statgrade.compare.forms import FormError, numbers
from statgrade.compare.marks import Form, Mark
from statgrade.grading.own_code import OwnCode


def is_repeated(
    value: object, code: OwnCode, given: Mapping[str, Any], earlier: Mapping[str, Mark]
) -> bool:
    """Whether a value is merely a given, an earlier answer or a constant."""
    if code.has_data and _retypes_one(code, earlier.values()):
        return False  # it applies a copy of a wrong answer to the data, and so is no stub
    if any(not earlier[name].exact for name in code.read_beside & earlier.keys()):
        return False  # its cell works on a wrong answer, and it may be a copy of that output
    others = [*given.values(), *(mark.carry for mark in earlier.values())]
    single = (other for other in others if isinstance(other, int | float))
    return is_extreme(value) or any(matches(value, float(n), Form()) for n in single)


def _retypes_one(code: OwnCode, marks: Iterable[Mark]) -> bool:
    for mark in (mark for mark in marks if not mark.exact):
        with suppress(FormError):
            theirs = numbers(mark.carry).ravel()[:4].tolist()
            if any(matches(n, one, Form()) for n in code.typed_numbers for one in theirs):
                return True
    return False
