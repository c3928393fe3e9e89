"""Finds an assignment's column in an LMS's gradebook, and the points that it is out of."""

import re
from collections.abc import Mapping

from statgrade.collect.sheets import Sheet, heading
from statgrade.errors import StatgradeError
from statgrade.results.model import Result, show_points


def assignment_column(
    sheet: Sheet,
    titles: Mapping[int, str],
    result: Result,
    wanted: str | None,
    may_be_new: bool = True,
) -> int | None:
    """Pick among the columns that take grades. None means that `wanted` is a new one."""
    if wanted:
        found = [i for i, title in titles.items() if wanted.strip() in (title, sheet.header[i])]
    else:
        keys = [key for key in map(heading, (result.title, result.activity)) if key]
        found = [i for i, title in titles.items() if heading(title) in keys] or [
            i
            for i, title in titles.items()
            if any(re.search(rf"{key}(?!\d)", heading(title)) for key in keys)  # hw1 is not HW 10
        ]
    if len(found) == 1:
        return found[0]
    if wanted and not found and may_be_new:
        return None
    listed = ", ".join(f'"{sheet.header[i]}"' for i in found or titles) or "none"
    raise StatgradeError(
        f"which column of {sheet.path} is this assignment? Name it"
        f"{', or a new one,' if may_be_new else ''} with --column. Candidates: {listed}"
    )


def read_points(sheet: Sheet, text: str) -> float | None:
    """Read an assignment's points, in any locale. None if the sheet gives no number."""
    number = re.sub(r"[\s']", "", text)
    if not re.search(r"\d", number):
        return None
    parts = re.fullmatch(r"(\d+|\d{1,3}(?:[.,]\d{3})+(?=[.,]))(?:[.,](\d+))?", number)
    if not parts or re.fullmatch(r"[1-9]\d{0,2},\d{3}|[1-9]\.\d{3}", number):
        raise StatgradeError(
            f'{sheet.path}: the assignment is out of "{text.strip()}" points, which is not clear. '
            "Write that number as 1000 or 12.5."
        )
    return float(f"{re.sub('[.,]', '', parts[1])}.{parts[2] or 0}")


def decimal_mark(sheet: Sheet, places: Mapping[int, str]) -> str:
    """The mark that the sheet's own grades have, since the LMS reads a file as it writes one."""
    cells = (row[place].strip() for _, row in sheet.rows for place in places)
    return "," if any(re.fullmatch(r"\d+,(\d\d?|\d{4,})", cell) for cell in cells) else "."


def write_points(points: float, mark: str) -> str:
    return show_points(points).replace(".", mark)
