"""An author's rubric as text, in which the marking pages find its items."""

import inspect
from collections.abc import Sequence
from numbers import Real

from statgrade.errors import GraderError


def rubric_text(rubric: str | Sequence[tuple[float, str]], out_of: float, what: str) -> str:
    if isinstance(rubric, str):
        return inspect.cleandoc(rubric)
    if not (isinstance(rubric, list | tuple) and rubric and all(map(_is_item, rubric))):
        raise GraderError(f'{what} has to be a text, or a list such as [(1, "Names the unit")]')
    most = sum(max(points, 0) for points, _ in rubric)
    if 0 < most < out_of - 1e-9:
        raise GraderError(f"{what} gives at most {most:g} of the question's {out_of:g} points")
    return "\n".join(
        f"{points:.10g} point{'' if abs(points) == 1 else 's'}: {' '.join(text.split())}"
        for points, text in rubric
    )


def _is_item(item: object) -> bool:
    match item:
        case (Real(), str(text)):
            return bool(text.strip())
    return False
