"""Writes the notebooks that a build produces."""

import hashlib
import json

from statgrade.collect.notebook_json import cell_json, notebook_json

_COLLAPSED = {"cellView": "form", "jupyter": {"source_hidden": True}}  # for Colab, and for Jupyter
_PYTHON = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def notebook_bytes(cells: list[tuple[bool, str]], hidden: str = "") -> bytes:
    """Write (is_code, text) cells as a notebook that is the same, byte for byte, on every build.

    Empty cells are left out, and a cell whose text is `hidden` is shown collapsed.
    """
    stored = []
    for is_code, text in cells:
        if text:
            metadata = _COLLAPSED if text == hidden else {}
            cell_type = "code" if is_code else "markdown"
            stored.append(cell_json(cell_type, text.splitlines(keepends=True), metadata))
    ids = [hashlib.sha256(b"%d" % number).hexdigest()[:8] for number in range(len(stored))]
    document = notebook_json(stored, _PYTHON, ids)
    return (json.dumps(document, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode()
