"""Reads the simulated, model-labelled submissions in tests/classes/<activity>*.toml.

Each entry retypes some cells of the solved notebook, after those of its `base` entry if it has one.
A `wrong` entry has `loses`, the answers that should lose points, and a `cause`.
"""

import tomli
from support import solved


def read_class(path):
    """The file's entries, under names that no other file's can have."""
    stored = tomli.loads(path.read_text("utf-8"))
    correct = {entry["name"]: entry for entry in stored.get("correct", [])}
    entries = []
    for entry in [*correct.values(), *stored.get("wrong", [])]:
        base = correct[entry["base"]] if "base" in entry else entry
        own = {
            "name": f"{path.stem}-{entry['name']}"[:58],
            "edits": [base["cells"], entry["cells"]],
        }
        entries.append(entry | own | {"section": base.get("section", "A1")})
    assert len({entry["name"] for entry in entries}) == len(entries), "a name is repeated"
    return entries


def notebook_of(course, activity, entry):
    original, notebook = (solved(course, activity, entry["section"]) for _ in range(2))
    for cells in entry["edits"]:
        for name, source in cells.items():
            notebook.cells[original.place_of(name)]["source"] = source
    return notebook
