"""The student's own code behind an answer, as a person reads it, and its line at fault."""

import re
from collections.abc import Iterable
from typing import cast

from statgrade.grading.own_code import OwnCode
from statgrade.sandbox.trace import Step

_MAX_SHOWN = 6000
_QUOTED = 100  # an error quotes no more of its line


def listing(code: OwnCode) -> str:
    """Empty if the student has added nothing to the handout's stub."""
    if all(step.is_provided for step in code.steps):
        return ""
    text = "\n".join(_lines(code.steps))
    return text if len(text) <= _MAX_SHOWN else f"[cut]\n{text[-_MAX_SHOWN:]}"


def line_number(code: OwnCode, line: str) -> int:
    """Where that line stands in the listing, from 1. It is 0 unless it can be no other line."""
    if not (wanted := _plain(line)):
        return 0
    places = [n for n, one in enumerate(listing(code).split("\n"), 1) if _plain(one) == wanted]
    elsewhere = _lines([step for step in code.behind if step not in code.steps])
    return places[0] if len(places) == 1 and wanted not in map(_plain, elsewhere) else 0


def _lines(steps: list[Step]) -> Iterable[str]:
    """A statement that does not parse has no clear bounds, so its whole cell is given."""
    broken = {step.cell for step in steps if step.statement.broken}
    parts = {
        step.cell if step.cell in broken else step: (
            cast(tuple[str, int], step.cell)[0] if step.cell in broken else step.statement.source
        )
        for step in steps
    }
    return (line for part in parts.values() for line in part.rstrip().split("\n"))


def _plain(line: str) -> str:
    """A statement's text ends before a comment on its last line, and a quoted line does not."""
    return re.sub(r"""#[^'"]*$""", "", line.strip()[:_QUOTED]).rstrip()
