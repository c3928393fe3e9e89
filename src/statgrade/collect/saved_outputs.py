"""Keeps the text and pictures that a notebook's cells showed, for a marker. They earn nothing."""

import re
from typing import Any, Literal

from msgspec import Struct

MAX_TEXT, MAX_PICTURE, MAX_ALL = 5000, 2 * 2**20, 16 * 2**20
_MAX_IN_A_CELL = 40
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Shown(Struct, frozen=True, array_like=True):
    kind: Literal["text", "error", "image/png", "image/jpeg"]
    content: str  # a picture is in base64


def _joined(value: Any) -> str:
    parts = value if isinstance(value, list) else [value]
    return "".join(part for part in parts if isinstance(part, str))


def _text(kind: Literal["text", "error"], value: Any) -> Shown:
    text = _joined(value)
    text = text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]} [cut]"
    return Shown(kind, _COLOUR.sub("", text).encode(errors="replace").decode().rstrip())


def shown_by(output: Any) -> Shown:
    """One output in Jupyter's format. HTML and scripts give way to their plain text."""
    if not isinstance(output, dict):
        return Shown("text", "")
    if output.get("output_type") == "error":
        return _text("error", f"{output.get('ename')}: {output.get('evalue')}")
    data = output["data"] if isinstance(output.get("data"), dict) else {}
    for kind in ("image/png", "image/jpeg"):
        if picture := _joined(data.get(kind)):
            fits = len(picture) <= MAX_PICTURE and picture.isascii()
            return Shown(kind, picture) if fits else Shown("text", "[a picture that is too large]")
    return _text("text", output.get("text") or data.get("text/plain"))


def shown_in(outputs: Any) -> tuple[Shown, ...]:
    some = outputs[:_MAX_IN_A_CELL] if isinstance(outputs, list) else []
    return tuple(shown for shown in map(shown_by, some) if shown.content)
