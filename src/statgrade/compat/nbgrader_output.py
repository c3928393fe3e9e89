"""Writes notebooks: the executed one for nbgrader's tools, and one for a student's code."""

import json
from typing import Any

from statgrade.compat.nbgrader_cells import Placed
from statgrade.compat.nbgrader_course import NbgraderCourse
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.runner import CellRun


def stored_output(output: wire.Output, count: int) -> dict[str, Any]:
    data = output.data
    if output.kind in ("stdout", "stderr"):
        return {"output_type": "stream", "name": output.kind, "text": data.get("text", "")}
    if output.kind == "error":
        lines = data.get("traceback", "").split("\n")
        return {
            "output_type": "error",
            "ename": data.get("name", ""),
            "evalue": data.get("value", ""),
            "traceback": lines,
        }
    numbered = {"execution_count": count} if output.kind == "execute_result" else {}
    return {
        "output_type": output.kind,
        "data": {"text/plain": ""} | data,
        "metadata": {},
        **numbered,
    }


def autograded_notebook(
    placed: list[Placed], runs: list[CellRun], metadata: dict[str, Any], course: NbgraderCourse
) -> bytes:
    cells, count = [], 0
    for number, (one, run) in enumerate(zip(placed, runs, strict=True)):
        cell: dict[str, Any] = one.cell | {"id": f"cell-{number}"}
        if one.known:
            original = one.known.released if one.known.solution else one.known.source
            cell["metadata"]["nbgrader"] |= {
                "checksum": course.checksum(cell | {"source": original}),
                "cell_type": one.known.cell_type,
            }
        if cell["cell_type"] == "code":
            count += 1
            cell |= {
                "execution_count": count,
                "outputs": [stored_output(output, count) for output in run.outputs],
            }
        cells.append(cell)
    return _document(cells, metadata)


def public_notebook(placed: list[Placed], metadata: dict[str, Any]) -> bytes:
    """With no hidden test, and no output that could repeat one."""
    cells: list[dict[str, Any]] = [
        one.cell
        | {"id": f"cell-{number}", "source": one.public}
        | ({"execution_count": None, "outputs": []} if one.cell["cell_type"] == "code" else {})
        for number, one in enumerate(placed)
    ]
    return _document(cells, metadata)


def _document(cells: list[dict[str, Any]], metadata: dict[str, Any]) -> bytes:
    metadata = metadata | {"language_info": {"name": "python", "pygments_lexer": "ipython3"}}
    return json.dumps(
        {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    ).encode()
