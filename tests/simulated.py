"""Reads the simulated, model-labelled submissions in tests/classes/<activity>*.toml.

Each entry retypes some cells of the solved notebook, after those of its `base` entry if it has one.
A `wrong` entry has `loses`, the answers that should lose points, and a `cause`. It may have
`holds`, those that should wait for a person.
"""

import json
import re

import tomli
from support import solved

from statgrade.key.loading import load_activity

_ONLY_CHOICES = """

for _name, _question in activity.questions.items():
    if _question.kind.name != "choice":
        del activity.items[_name]
        activity.order.remove(_name)
"""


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


def leave_to_the_notebook(course, activity):
    """Cut a grader down to its givens, choices and written answers, and move the points over."""
    grader, source = course / f"graders/{activity}.py", course / f"solutions/{activity}.ipynb"
    if not grader.exists():
        return
    questions = load_activity(grader).questions

    def with_points(call):
        names = re.findall(r'"(\w+)"', call[0])
        points = {
            n: f", points={q.points}" for n, q in questions.items() if q.kind.name != "choice"
        }
        return "\n".join(f'check("{name}"{points.get(name, "")})' for name in names)

    notebook = json.loads(source.read_bytes())
    for cell in notebook["cells"]:
        cell["source"] = re.sub(r'(?m)^check\(".*\)$', with_points, "".join(cell["source"]))
    source.write_text(json.dumps(notebook), "utf-8")
    grader.write_text(grader.read_text("utf-8") + _ONLY_CHOICES, "utf-8")
