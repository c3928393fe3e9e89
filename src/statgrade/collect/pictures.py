"""Reads pasted pictures, which Jupyter stores beside a cell's text and Colab inside it."""

import base64
import io
import re
import warnings
from typing import Any
from urllib.parse import unquote

ADDRESS = re.compile(r"data:[\w/.+-]{1,80}(?:;[\w=.-]{1,80}){0,3};base64,([A-Za-z0-9+/=]*)")
_REFERENCE = re.compile(r"attachment:([^\n\"<>]{1,300})")
_NAME_END = re.compile(r"[)'\s]|$")
_MAX_REFERENCES = 200
# A phone's camera writes MPO, which is a JPEG with further frames after it.
_TYPES = {"PNG": "image/png", "JPEG": "image/jpeg", "MPO": "image/jpeg", "GIF": "image/gif"}


def _address(bundle: Any) -> str:
    """The data: address of an attachment, which may be stored in several formats."""
    kinds = sorted(bundle, key=lambda kind: kind not in _TYPES.values())
    parts = bundle[kinds[0]] if isinstance(bundle[kinds[0]], list) else [bundle[kinds[0]]]
    address = f"data:{kinds[0]};base64,{''.join(''.join(map(str, parts)).split())}"
    return address if ADDRESS.fullmatch(address) else ""


def with_attachments(text: str, attachments: Any, *, once: bool = False) -> str:
    """The text, with a data: address in place of each reference to an attachment.

    With `once`, an attachment is put in only where it is first shown, which bounds the size.
    """
    if not isinstance(attachments, dict):
        return text
    addresses = {n: _address(b) for n, b in attachments.items() if isinstance(b, dict) and b}

    def fill(found: re.Match[str]) -> str:
        # A name may hold spaces and brackets, so the longest one that is stored counts.
        rest = found[1]
        for end in reversed([one.start() for one in _NAME_END.finditer(rest)]):
            for name in (rest[:end], unquote(rest[:end])):
                if address := addresses.get(name):
                    if once:
                        del addresses[name]
                    return address + rest[end:]
        return found[0]

    pieces = re.split(r"(?=attachment:)", text, maxsplit=_MAX_REFERENCES)
    return "".join(_REFERENCE.sub(fill, piece, count=1) for piece in pieces)


def checked_address(encoded: str) -> str | None:
    """A data: address for these base64 bytes, if they are a PNG, a JPEG or a GIF."""
    from PIL import Image

    try:
        data = base64.b64decode(encoded + "==")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "GIF"]) as picture:
                picture.verify()
                kind = _TYPES[str(picture.format)]
    except Exception:  # Pillow reports damage with many types of error
        return None
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"
