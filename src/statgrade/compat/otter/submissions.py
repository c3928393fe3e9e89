"""Picks the notebook or script to grade from a student's files."""

import json
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from statgrade.collect.uploads import is_notebook
from statgrade.compat.notebooks import Cells, nested_dict, readable_notebooks, stored_notebook
from statgrade.compat.otter.autograder import Autograder, is_assigned
from statgrade.errors import UnreadableError

if TYPE_CHECKING:
    pass


def find_notebook(
    autograder: Autograder, stored: dict[PurePosixPath, bytes]
) -> tuple[PurePosixPath, Cells]:
    """Return the name and cells of the one file to grade. A lone script counts as one cell."""
    names = [name for name in stored if is_notebook(name)]
    scripts = [
        n
        for n in stored
        if n.suffix == ".py" and n.name not in autograder.files and "tests" not in n.parts
    ]
    if not names and len(scripts) == 1:
        source = stored[scripts[0]].decode("utf-8-sig", "replace")
        return scripts[0], [{"cell_type": "code", "source": source, "metadata": {}, "ran": None}]
    documents, problems = readable_notebooks(stored, names)
    if problems:
        raise problems[0]
    if not documents:  # the only file is graded as blank, or its trouble is named
        documents = {n: stored_notebook(n, stored[n]) for n in (names or [*stored])[:1]}
    wanted = autograder.config.get("assignment_name")
    labels = {
        name: nested_dict(document, "metadata", "otter").get("assignment_name") or wanted
        for name, document in documents.items()
    }
    fitting = [name for name in documents if not wanted or labels[name] == wanted]
    if len(documents) == 1 and not fitting:
        other = str(*labels.values())[:80]
        raise UnreadableError(f"The notebook is for the assignment {other}, not {wanted}.")
    # Beside the assignment's own notebook, one that never uses Otter is scrap paper.
    fitting = [name for name in fitting if is_assigned(documents[name])] or fitting
    found = {json.dumps([c["source"] for c in documents[n]["cells"]]): n for n in fitting}
    if len(found) != 1:
        listed = ", ".join(f"`{name.name}`" for name in found.values()) or "none"
        raise UnreadableError(
            f"The submission needs exactly one notebook of this assignment, and has {listed}."
        )
    (name,) = found.values()
    return name, documents[name]["cells"]
