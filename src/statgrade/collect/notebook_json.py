"""Assembles the JSON of every notebook that statgrade writes, in Jupyter's format 4."""

from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]


def cell_json(
    cell_type: str,
    source: str | list[str],
    metadata: Json | None = None,
    *,
    execution_count: int | None = None,
    outputs: Iterable[Json] = (),
) -> Json:
    """Make one cell. Only a code cell gets the execution count and the outputs."""
    cell: Json = {"cell_type": cell_type}
    if cell_type == "code":
        cell |= {"execution_count": execution_count, "outputs": list(outputs)}
    return cell | {"metadata": metadata or {}, "source": source}


def error_json(name: str, value: str = "", traceback: Iterable[str] = ()) -> Json:
    """Make the output of a cell that raised an exception."""
    return {"output_type": "error", "ename": name, "evalue": value, "traceback": list(traceback)}


def notebook_json(
    cells: list[Json], metadata: Json | None = None, ids: list[str] | None = None
) -> Json:
    """Make a notebook. With an id for each cell it is in format 4.5, and otherwise in 4.4."""
    minor = 4
    if ids is not None:
        cells = [cell | {"id": name} for cell, name in zip(cells, ids, strict=True)]
        minor = 5
    return {"cells": cells, "metadata": metadata or {}, "nbformat": 4, "nbformat_minor": minor}
