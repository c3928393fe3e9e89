"""Notices numbers that belong to another variant, so that nothing is carried from them."""

from collections.abc import Mapping

from statgrade.compare.equality import matches
from statgrade.compare.marks import Form

_ENOUGH = 3  # an exact match counts 2 and a rounded one 1, so no single coincidence suffices


def copied_from(
    found: Mapping[str, float], others: Mapping[str, Mapping[str, float]]
) -> tuple[str, list[str]]:
    """The variant whose right answers these wrong ones are, and their names; or nothing."""
    best: tuple[int, str, list[str]] = (0, "", [])
    for variant, values in others.items() if len(found) > 1 else ():
        near = (
            n for n in found if n in values and abs(found[n] - values[n]) <= 0.006 * abs(values[n])
        )
        same = [name for name in near if matches(found[name], values[name], Form())]
        exact = sum(matches(found[name], values[name], Form(), figures=0) for name in same)
        best = max(best, (len(same) + exact, variant, same))
    return (best[1], best[2]) if best[0] >= _ENOUGH else ("", [])
