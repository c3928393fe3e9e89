"""Tells a student about the slip that an edit of their code has shown."""

import re

from statgrade.catalogue import OF_STRUCTURE, OF_WRITING, Edit
from statgrade.compare.marks import Mark


def name_the_slip(mark: Mark, edit: Edit) -> None:
    lines = list(filter(None, (edit.line, *edit.beside))) if edit.line else []
    quoted = " and ".join(map(quoted_line, lines))
    line = f" Look at the line{'s' * (len(lines) > 1)} {quoted}." if lines else ""
    is_another = edit.is_pattern and edit.mends.name != mark.same_slip
    tells_better = edit.mends.name in OF_STRUCTURE or (mark.inherited and is_another)
    # A hint that fits the result says more than an edit that only shows the place.
    is_vaguer = edit.is_vague and mark.hint not in mark.seen and mark.mistake not in OF_WRITING
    if mark.hint and (is_vaguer or not mark.provisional) and not tells_better:
        # A line that only hands the result on may be editable, but is not where it went wrong.
        if not edit.beside and re.fullmatch(r"(return|\w+ ?=) ?\(?\w+\)?", edit.line):
            return
        mark.message += line
    elif mark.verdict == "error":
        mark.message += f"{'' if edit.line[:100] in mark.message else line} {edit.mends.idea}"
    else:
        mark.message = f"{mark.seen or mark.message}{line} {edit.mends.idea}"
        mark.verdict, mark.mistake, mark.hint = "mistake", edit.mends.name, edit.mends.idea
    mark.line = edit.line or mark.line


def quoted_line(line: str) -> str:
    return f"`{line[:160].replace('`', chr(39))}`"
