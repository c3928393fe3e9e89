"""Collects what a cell prints, displays and draws, as a kernel would send it to a notebook."""

import base64
import io
from typing import Any

from statgrade.inspection.plain import clean_text
from statgrade.sandbox import protocol as wire

MAX_STREAM = 50_000
MAX_CELL = 2_500_000
_KEPT = (
    "text/plain",
    "text/html",
    "text/latex",
    "text/markdown",
    "image/png",
    "image/jpeg",
    "image/svg+xml",
)
_CUT = "\n... Output truncated ...\n"


class Outputs:
    """The outputs of one cell, cut short where they pass the limits above."""

    def __init__(self) -> None:
        self.items: list[wire.Output] = []
        self.room, self.printable = MAX_CELL, MAX_STREAM
        self.shown = 0  # with those since cleared, so that an animation is not drawn for ever
        self._stale = False

    def clear(self, wait: bool = False) -> None:
        """`clear_output`: at once, or with `wait` when there is something new to show."""
        self._stale = wait
        if not wait:
            self.items, self.printable = [], MAX_STREAM

    def _drop_stale(self) -> None:
        if self._stale:
            self.clear()

    def error(self, data: dict[str, str]) -> None:
        self._drop_stale()
        self.items.append(wire.Output("error", data))

    def print(self, name: Any, text: str) -> None:
        if text:
            self._drop_stale()
        # Anything on stderr decides a test, so a flood on stdout must not crowd it out.
        flooded = self.printable <= 0 and any(item.kind == name for item in self.items[:200])
        if not text or flooded or len(self.items) > 400:
            return
        kept = clean_text(text, max(self.printable, 200))
        self.printable -= len(text)
        if self.printable <= 0:
            kept += _CUT
        if self.items and self.items[-1].kind == name:
            self.items[-1].data["text"] += kept
        else:
            self.items.append(wire.Output(name, {"text": kept}))

    def show(self, kind: Any, data: dict[str, Any]) -> None:
        self._drop_stale()
        self.shown += 1
        kept = {}
        for mime in (mime for mime in _KEPT if mime in data):
            value = data[mime]
            text = base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
            size = len(text.encode(errors="replace"))
            if size <= self.room:
                kept[mime], self.room = clean_text(text, size), self.room - size
        if kind == "execute_result" or len(self.items) < 200:
            self.items.append(wire.Output(kind, {"text/plain": _CUT} | kept))


class Stream(io.TextIOBase):
    """Stands in for stdout or stderr, and writes to the `Outputs` that `current` returns."""

    encoding = "utf-8"

    def __init__(self, name: str, current: Any) -> None:
        self.name, self.current = name, current

    def write(self, text: str) -> int:
        self.current().print(self.name, text)
        return len(text)
