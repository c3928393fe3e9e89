"""Tells a student about the slip that an edit of their code has shown."""

import re

from statgrade.catalogue import OF_STRUCTURE, Edit
from statgrade.compare.marks import Mark


def name_the_slip(mark: Mark, edit: Edit) -> None:
    lines = list(filter(None, (edit.line, *edit.beside))) if edit.line else []
    *first, last = [*map(quoted_line, lines)] or [""]
    quoted = f"{', '.join(first)} and {last}" if first else last
    line = f" Look at the line{'s' * (len(lines) > 1)} {quoted}." if lines else ""
    is_another = edit.is_pattern and edit.mends.name != mark.same_slip
    tells_better = edit.mends.name in OF_STRUCTURE or (mark.inherited and is_another)
    if mark.hint and not (mark.provisional or tells_better):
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
