"""Finds the notebook that this kernel is running, as it would be handed in."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from statgrade.inspection.statements import split_cell
from statgrade.student.layout import cell_digest

_LARGEST = 64 * 2**20


@dataclass
class SavedNotebook:
    cells: list[tuple[bool, str]]  # whether it is code, and its text; empty cells are left out
    saved: float

    @cached_property
    def statements(self) -> set[str]:
        code = (source for is_code, source in self.cells if is_code)
        return {s.source for source in code for s in split_cell(source, whole=True)}

    def text_in(self, space: list[str]) -> str | None:
        """What stands in a written answer's cell. None if it may have been written elsewhere."""
        before, untouched, after = space
        digests = [*(cell_digest(source) for _, source in self.cells), ""]
        for place in range(1, len(self.cells)):
            if (digests[place - 1], digests[place + 1]) == (before, after):
                return "" if digests[place] == untouched else self.cells[place][1]
        return None


def _read(document: Any, saved: float) -> SavedNotebook:
    cells = ((cell["cell_type"] == "code", "".join(cell["source"])) for cell in document["cells"])
    return SavedNotebook([cell for cell in cells if cell[1].strip()], saved)


def _candidates(folder: Path, namespace: dict[str, Any]) -> Iterator[Path]:
    """VS Code and Jupyter say which file it was at the start. It may have been renamed since."""
    for told in (namespace.get("__vsc_ipynb_file__"), os.environ.get("JPY_SESSION_NAME")):
        if told:
            yield folder / Path(told).name
    yield from sorted(folder.glob("*.ipynb"), key=os.path.getmtime, reverse=True)


def find_saved(folder: Path, activity: str, namespace: dict[str, Any]) -> SavedNotebook | None:
    with suppress(Exception):  # nothing here may keep a student from the summary
        if colab := sys.modules.get("google.colab._message"):  # there, only the page has it
            return _read(colab.blocking_request("get_ipynb", timeout_sec=5)["ipynb"], time.time())
        for path in _candidates(folder, namespace):
            with suppress(OSError, ValueError, LookupError, TypeError):
                if path.stat().st_size <= _LARGEST:
                    found = _read(json.loads(path.read_bytes()), path.stat().st_mtime)
                    if any(f'start("{activity}"' in source for _, source in found.cells):
                        return found
    return None
