"""Hands each marker an answer that no other has open, also across several `statgrade mark`."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from statgrade.results.change_log import ChangeLog

# A page renews its claim three times a minute, or once a minute while its tab is in the background.
_CLAIM_SECONDS = 150


@dataclass(frozen=True)
class Marker:
    name: str
    browser: str  # tells apart two people who typed the same name


def claim(log: ChangeLog, marker: Marker, question: str, aliases: Iterable[str]) -> str | None:
    """Give the marker the first of these that is free, in place of the one that they had."""
    with log.opened(to_write=True) as database:
        now = time.time()
        database.execute("DELETE FROM claim WHERE browser = ? OR until < ?", [marker.browser, now])
        rows = database.execute("SELECT work FROM claim WHERE question = ?", [question])
        taken = {work for (work,) in rows}
        if alias := next((alias for alias in aliases if alias not in taken), None):
            row = [question, alias, marker.browser, marker.name, now + _CLAIM_SECONDS]
            database.execute("INSERT INTO claim VALUES (?, ?, ?, ?, ?)", row)
        return alias


def open_elsewhere(log: ChangeLog, marker: Marker, question: str) -> dict[str, str]:
    """Who else has an answer to this question open, by its alias."""
    query = "SELECT work, who FROM claim WHERE question = ? AND browser != ? AND until >= ?"
    with log.opened() as database:
        return dict(database.execute(query, [question, marker.browser, time.time()]))
