"""Pairs the terms of two models, however each library names and orders them."""

import re
from collections.abc import Callable

import numpy as np

from statgrade.inspection.models import Parts

_CODING = re.compile(r"\bC\((\w+)[^\[]*\)|\b(?:np|numpy|math|T)\.|\b[IQ](?=\()")


def _spelling(name: str) -> list[str]:
    """The same for `C(site)[T.b]:x`, `x:site[T.b]` and `x:site_b`."""
    plain = _CODING.sub(lambda found: found[1] or "", "Intercept" if name == "const" else name)
    return sorted(re.sub(r"[\W_]", "", factor) for factor in plain.split(":"))


def paired_terms(ours: Parts, theirs: Parts) -> dict[int, int]:
    """For the place of each of our columns that they have too, its place among theirs."""

    def same_values(one: int, other: int) -> bool:
        if ours.design is None or theirs.design is None:
            return False
        a, b = ours.design[:, one], theirs.design[:, other]
        if len(a) == len(b):
            return np.allclose(a, b)
        return bool(np.ptp(a) == np.ptp(b) == 0)

    def same_name(one: int, other: int) -> bool:
        is_unnamed = re.fullmatch(r"x\d+", ours.names[one])
        return not is_unnamed and _spelling(ours.names[one]) == _spelling(theirs.names[other])

    def same_range(one: int, other: int) -> bool:
        """An unnamed measurement, of which one model has only some rows."""
        if ours.design is None or theirs.design is None:
            return False
        few, many = sorted((set(ours.design[:, one]), set(theirs.design[:, other])), key=len)
        return len(few) > 2 and few <= many

    pairs: dict[int, int] = {}
    tests: tuple[Callable[[int, int], bool], ...] = (same_values, same_name, same_range)
    for test in tests:
        for one in (place for place in range(len(ours.names)) if place not in pairs):
            free = (other for other in range(len(theirs.names)) if other not in pairs.values())
            if (other := next((other for other in free if test(one, other)), None)) is not None:
                pairs[one] = other
    return pairs
