"""Writes a restored notebook, in full for nbgrader's tools or without hidden tests."""

import json
from typing import Any

from statgrade.collect.notebook_json import cell_json, error_json, notebook_json
from statgrade.compat.nbgrader.course import NbgraderCourse
from statgrade.compat.nbgrader.restoring import RestoredCell
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.runner import CellRun


def stored_output(output: wire.Output, count: int) -> dict[str, Any]:
    """Convert a cell's output from the sandbox's form to a notebook file's."""
    data = output.data
    if output.kind in ("stdout", "stderr"):
        return {"output_type": "stream", "name": output.kind, "text": data.get("text", "")}
    if output.kind == "error":
        lines = data.get("traceback", "").split("\n")
        return error_json(data.get("name", ""), data.get("value", ""), lines)
    numbered = {"execution_count": count} if output.kind == "execute_result" else {}
    return {
        "output_type": output.kind,
        "data": {"text/plain": ""} | data,
        "metadata": {},
        **numbered,
    }


def autograded_notebook(
    restored: list[RestoredCell],
    runs: list[CellRun],
    metadata: dict[str, Any],
    course: NbgraderCourse,
) -> bytes:
    """Write the notebook with its outputs and checksums, as `nbgrader autograde` would."""
    cells, count = [], 0
    for one, run in zip(restored, runs, strict=True):
        cell = one.cell
        if one.known:
            original = one.known.released if one.known.solution else one.known.source
            cell["metadata"]["nbgrader"] |= {
                "checksum": course.checksum(cell | {"source": original}),
                "cell_type": one.known.cell_type,
            }
        if cell["cell_type"] == "code":
            count += 1
        outputs = [stored_output(output, count) for output in run.outputs]
        stored = cell_json(
            cell["cell_type"],
            cell["source"],
            cell["metadata"],
            execution_count=count,
            outputs=outputs,
        )
        cells.append(cell | stored)  # `cell` may also hold attachments
    return _document(cells, metadata)


def public_notebook(restored: list[RestoredCell], metadata: dict[str, Any]) -> bytes:
    """Write a copy that a student's code may read, with no hidden tests and no outputs."""
    cells = [
        one.cell | cell_json(one.cell["cell_type"], one.public, one.cell["metadata"])
        for one in restored
    ]
    return _document(cells, metadata)


def _document(cells: list[dict[str, Any]], metadata: dict[str, Any]) -> bytes:
    metadata = metadata | {"language_info": {"name": "python", "pygments_lexer": "ipython3"}}
    ids = [f"cell-{number}" for number in range(len(cells))]
    return json.dumps(notebook_json(cells, metadata, ids)).encode()
