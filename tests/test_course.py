"""The bundled course: its handouts are current, and its notebooks run in a real kernel."""

import json
import re
import shutil

import nbformat
import pytest
from kernels import execute, outputs, problems, shown
from support import ACTIVITIES, ROOT, Notebook, solved

from statgrade.student.files import read_checks


def sections_of(activity):
    return sorted(path.name for path in (ROOT / "assignments" / activity).iterdir())


HANDOUTS = [(activity, section) for activity in ACTIVITIES for section in sections_of(activity)]


def files(folder):
    paths = (path for path in folder.glob("*/*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in paths}


@pytest.mark.parametrize("activity", ACTIVITIES)
def test_the_committed_handouts_are_current(built, activity):
    folder = f"assignments/{activity}"
    fresh, committed = files(built / folder), files(ROOT / folder)
    stale = [str(name) for name in fresh | committed if fresh.get(name) != committed.get(name)]
    assert stale == [], "run `statgrade build`"
    for path in (ROOT / folder).glob("*/*.ipynb"):
        nbformat.validate(json.loads(path.read_bytes()))


# Each handout needs a new Jupyter kernel, so the quick suite tries only the first.
@pytest.mark.parametrize(
    ("activity", "section"),
    [HANDOUTS[0], *(pytest.param(*one, marks=pytest.mark.slow) for one in HANDOUTS[1:])],
)
def test_the_solved_handout_runs_cleanly_in_jupyter(built, activity, section, tmp_path):
    folder = shutil.copytree(built / "assignments" / activity / section, tmp_path / "work")
    notebook = solved(built, activity, section)
    notebook.write(folder / f"{activity}.ipynb")
    cells = execute(notebook, folder, tmp_path)
    assert problems(cells) == []
    assert not any(o.get("text", "").startswith("This cell") for o in outputs(cells))
    headings = set(re.findall(r"^\[([A-Z].*?)\]", shown(cells), re.MULTILINE))
    assert headings == {"Passed", "Form checked only", "Written answer"}


def test_a_source_notebook_runs_as_it_is_and_its_values_are_judged(tiny, tmp_path):
    source = Notebook.read(tiny / "solutions/tiny.ipynb").answer(mean="mean = 3.0")
    text = shown(execute(source, tiny / "solutions", tmp_path))
    assert "[Not right yet] mean" in text
    assert "[Passed] sd" in text


def test_the_syllabus_lists_each_activity_with_its_points():
    page = (ROOT / "docs/syllabus.md").read_text("utf-8")
    listed = dict(re.findall(r"^\| `(\w+)` .* (\d+) \|$", page, re.MULTILINE))
    checks = {name: read_checks(ROOT / "assignments" / name / "A1").items for name in ACTIVITIES}
    assert listed == {name: f"{sum(c.points for c in items):g}" for name, items in checks.items()}
