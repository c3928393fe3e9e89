"""Reads a notebook's text. Saved outputs tell whether a cell ran, and are shown to a marker."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from statgrade.collect.notebook_json import cell_json, error_json, notebook_json
from statgrade.collect.pictures import ADDRESS, with_attachments
from statgrade.collect.saved_outputs import Shown, shown_in
from statgrade.collect.setup_cell import without_guard
from statgrade.errors import UnreadableError

MAX_NOTEBOOK = 64 * 2**20
MAX_CELLS = 5000
MAX_SOURCE = 8 * 2**20
_MAX_BRACKETS, _MAX_COMMAS = 2_000_000, 6_000_000
_KINDS = {
    b"%PDF": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"<": "a web page",
    b"PK": "an office document or a damaged zip",
    b"Rar!": "a RAR archive",
    b"7z": "a 7z archive",
    b"\x1f\x8b": "a gzip archive",
}
_START = re.compile(
    r"""\bstart\(\s*['"](\w+)['"]\s*,\s*['"]([\w-]+)['"](?:\s*,\s*edition\s*=\s*['"](\w+))?"""
)
_TITLE = re.compile(r"Activity\W{1,5}(\w+)\W{1,9}Variant\W{1,5}(\w+(?:-\w+)?)")


@dataclass(frozen=True)
class Cell:
    is_code: bool
    source: str
    ran: str | None = field(default=None, compare=False)  # see `saved_run`
    shown: tuple[Shown, ...] = field(default=(), compare=False, repr=False)

    def document(self) -> dict[str, Any]:
        """Return the cell's JSON. Of its outputs, only an error's name is kept."""
        if not self.is_code:
            return cell_json("markdown", self.source)
        if self.ran is None:
            return cell_json("code", self.source)
        outputs = [] if self.ran == "ok" else [error_json(self.ran)]
        return cell_json("code", self.source, execution_count=1, outputs=outputs)


@dataclass(frozen=True)
class Identity:
    """Names the activity, variant and edition that a handout was built for."""

    activity: str
    variant: str
    edition: str = ""


@dataclass(frozen=True)
class Notebook:
    cells: tuple[Cell, ...]

    @property
    def code(self) -> list[str]:
        return [cell.source for cell in self.cells if cell.is_code]

    @property
    def prose(self) -> list[str]:
        return [cell.source for cell in self.cells if not cell.is_code]

    def document(self) -> dict[str, Any]:
        """Return JSON that `read_notebook` reads back as this notebook."""
        return notebook_json([cell.document() for cell in self.cells])

    def identity(self) -> Identity | None:
        """Find which handout this is. The set-up cell decides, since it loaded the data."""
        for pattern, texts in ((_START, self.code), (_TITLE, self.prose), (_START, self.prose)):
            for text in texts:
                if found := pattern.search(text):
                    return Identity(*(part or "" for part in found.groups()))
        return None


def load_json(data: bytes) -> dict[str, Any]:
    """Parse a notebook's JSON. The message of an UnreadableError completes "The file ..."."""
    if not data.strip():
        raise UnreadableError("is empty")
    if data.count(b"[") + data.count(b"{") > _MAX_BRACKETS or data.count(b",") > _MAX_COMMAS:
        raise UnreadableError("holds too much saved output. Clear the outputs and save it again")
    try:
        document = json.loads(data)
    except RecursionError:
        raise UnreadableError("is nested too deeply to be a notebook") from None
    except ValueError as error:
        raise UnreadableError(_why_not_json(data, error)) from None
    if isinstance(document, dict) and "worksheets" in document:
        raise UnreadableError("is in notebook format 3. Open it in Jupyter and save it again")
    if not isinstance(document, dict) or not isinstance(document.get("cells"), list):
        raise UnreadableError("is JSON, but not a notebook")
    if len(document["cells"]) > MAX_CELLS:
        raise UnreadableError(f"has more than {MAX_CELLS:,} cells")
    return document


def _why_not_json(data: bytes, error: ValueError) -> str:
    start = data[:200].lstrip(b"\xef\xbb\xbf \r\n\t")
    for magic, kind in _KINDS.items():
        if start.startswith(magic):
            return f"is {kind}, not a notebook (.ipynb)"
    if not start.startswith(b"{"):
        return "is not a notebook (.ipynb)"
    if isinstance(error, UnicodeDecodeError):
        return "is not valid UTF-8: another program has saved it in a different encoding"
    if b"\n<<<<<<< " in data:
        return "holds an unresolved merge conflict"
    return f"is cut off or damaged ({error})"


def source_of(cell: dict[str, Any]) -> str:
    source = cell.get("source") or ""
    parts = source if isinstance(source, list) else [source]
    if not all(isinstance(part, str) for part in parts):
        raise UnreadableError("is damaged: a cell's source is not text")
    text = "".join(parts).encode(errors="replace").decode()
    return text.replace("\r\n", "\n").replace("\r", "\n")


def saved_run(cell: dict[str, Any]) -> str | None:
    """Tell how a cell ended for the student: "ok", its error's name, or None if it never ran."""
    outputs = cell["outputs"] if isinstance(cell.get("outputs"), list) else []
    for output in outputs:
        if isinstance(output, dict) and output.get("output_type") == "error":
            return ascii(str(output.get("ename"))[:100])[1:-1]
    return "ok" if outputs or cell.get("execution_count") else None


def _read_cell(stored: dict[str, Any]) -> Cell:
    source = with_attachments(source_of(stored).rstrip(), stored.get("attachments"), once=True)
    is_code = stored.get("cell_type", "code") == "code"
    if not is_code:
        return Cell(False, source)
    return Cell(True, without_guard(source), saved_run(stored), shown_in(stored.get("outputs")))


def read_notebook(data: bytes) -> Notebook:
    stored = load_json(data)["cells"]
    if not all(isinstance(cell, dict) for cell in stored):
        raise UnreadableError("is damaged: a cell is not a JSON object")
    cells = [_read_cell(cell) for cell in stored]
    if sum(len(ADDRESS.sub("", cell.source)) for cell in cells) > MAX_SOURCE:
        raise UnreadableError(f"has more than {MAX_SOURCE >> 20} MB of text in its cells")
    return Notebook(tuple(cell for cell in cells if cell.source))
