"""Reads a notebook with its metadata, in which Otter and nbgrader describe each cell."""

from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any

from statgrade.collect.notebook import MAX_NOTEBOOK, Cell, load_json, saved_run, source_of
from statgrade.collect.submissions import encodable
from statgrade.errors import UnreadableError

Cells = list[dict[str, Any]]


def stored_notebook(name: PurePosixPath, data: bytes) -> dict[str, Any]:
    """Parse a notebook, giving each cell one string as its source and a dictionary as metadata.

    Outputs are dropped. A new key, `ran`, says how the cell ended for the student (see
    `saved_run`).
    """
    try:
        if len(data) > MAX_NOTEBOOK:
            raise UnreadableError(f"is past the limit of {MAX_NOTEBOOK >> 20} MB")
        document = load_json(data)
        for cell in document["cells"]:
            if not isinstance(cell, dict):
                raise UnreadableError("is damaged: a cell is not a JSON object")
            cell.update(source=source_of(cell), metadata=nested_dict(cell, "metadata"))
            cell.update(ran=saved_run(cell), outputs=[])
            cell["cell_type"] = (
                cell.get("cell_type") if cell.get("cell_type") in ("markdown", "raw") else "code"
            )
    except UnreadableError as error:
        raise UnreadableError(f"The file `{encodable(name.name)}` {error}.") from error
    return document


def readable_notebooks(
    stored: Mapping[PurePosixPath, bytes], names: Iterable[PurePosixPath]
) -> tuple[dict[PurePosixPath, dict[str, Any]], list[UnreadableError]]:
    """Parse the named files. Return the notebooks that are not blank, and an error for each file
    that starts like a notebook but cannot be read.
    """
    documents, problems = {}, []
    for name in names:
        try:
            document = stored_notebook(name, stored[name])
        except UnreadableError as error:
            if stored[name].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
                problems.append(error)
            continue
        if any(cell["source"].strip() for cell in document["cells"]):
            documents[name] = document
    return documents, problems


def plain_cells(cells: Iterable[dict[str, Any]]) -> list[Cell]:
    return [Cell(cell["cell_type"] == "code", cell["source"].rstrip()) for cell in cells]


def nested_dict(parent: Any, *keys: str) -> dict[str, Any]:
    """Follow `keys` through nested metadata. Return {} if they do not lead to a dictionary."""
    for key in keys:
        parent = parent.get(key) if isinstance(parent, dict) else None
    return parent if isinstance(parent, dict) else {}
