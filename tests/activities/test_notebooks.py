"""What every bundled source notebook keeps to: an honest time, and a use for each function."""

import ast
import math
import re

import nbformat
import pytest
from support import ROOT

NAMES = sorted(path.stem for path in (ROOT / "solutions").glob("*.ipynb"))
SOLVED = re.compile(r"BEGIN SOLUTION.*?\n(.*?)^[^\n]*END SOLUTION", re.DOTALL | re.MULTILINE)


def cells_of(name):
    return nbformat.read(ROOT / "solutions" / f"{name}.ipynb", 4).cells


def minutes(cell):
    """A beginner's time for one cell, by the method that docs/syllabus.md gives."""
    if cell.cell_type == "markdown":
        words = len(SOLVED.sub("", cell.source).split())
        return words / 100 + 10 * cell.source.count("**Your answer**")
    lines = [line for block in SOLVED.findall(cell.source) for line in block.splitlines()]
    lines += [line for line in cell.source.splitlines() if "# SOLUTION" in line]
    return 2.5 * sum(bool(re.search(r"\w", line)) for line in lines) + cell.source.count(".show()")


def stated_time(name):
    total = 15 * math.ceil(sum(map(minutes, cells_of(name))) / 15)
    return f"{total // 60} h {total % 60} min".removesuffix(" 0 min")


@pytest.mark.parametrize("name", NAMES)
def test_the_notebook_and_the_syllabus_give_the_counted_time(name):
    page = (ROOT / "docs/syllabus.md").read_text("utf-8")
    row = re.search(rf"^\| `{name}` .*", page, re.MULTILINE)[0]
    assert f"| {stated_time(name)} |" in row
    assert f"about {stated_time(name)}." in cells_of(name)[0].source


@pytest.mark.parametrize("name", NAMES)
def test_a_later_cell_calls_each_function_that_students_write(name):
    unused = set()
    for cell in cells_of(name):
        if cell.cell_type != "code":
            continue
        for statement in ast.parse(cell.source).body:
            if not isinstance(statement, ast.FunctionDef):
                calls = (node for node in ast.walk(statement) if isinstance(node, ast.Call))
                unused -= {ast.unparse(call.func) for call in calls}
            elif "SOLUTION" in cell.source:
                unused.add(statement.name)
    assert unused == set()
