"""A new kind of answer is one file and its registration. docs/architecture.md shows this one."""

import os
import re
import shutil

from kernels import execute, shown
from support import ROOT, Notebook, grade, lost, solved, statgrade, tiny_course

GRADER = """
from statgrade.kinds.ranking import Ranking


@activity.question(Ranking(), points=2)
def largest_first(mean: float, sd: float, se: float) -> list[str]:
    sizes = {"mean": mean, "sd": sd, "se": se}
    return sorted(sizes, key=sizes.get, reverse=True)


@largest_first.mistake("That is smallest first.", credit=0.5)
def smallest_first(mean: float, sd: float, se: float) -> list[str]:
    return largest_first(mean, sd, se)[::-1]
"""


def test_a_new_kind_is_built_checked_graded_and_audited(tmp_path, monkeypatch):
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    package = shutil.copytree(ROOT / "src/statgrade", tmp_path / "src/statgrade")
    module = re.search(r"```python\n(# kinds/ranking\.py\n.*?)```", page, re.DOTALL)[1]
    (package / "kinds/ranking.py").write_text(module)
    with (package / "kinds/__init__.py").open("a") as registry:
        registry.write("from statgrade.kinds.ranking import Ranking\nKINDS['ranking'] = Ranking\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "src"), prepend=os.pathsep)
    course = tiny_course(tmp_path / "course")
    with (course / "graders/tiny.py").open("a") as grader:
        grader.write(GRADER)
    source = Notebook.read(course / "solutions/tiny.ipynb")
    source.insert(-1, 'largest_first = ["mean", "sd", "se"]  # SOLUTION')
    source.insert(-1, 'check("largest_first")').write(course / "solutions/tiny.ipynb")
    statgrade("build", cwd=course)

    typed = {"loosely": "'Mean', 'SD', 'se'", "mistaken": "'se', 'sd', 'mean'", "short": "['mean']"}
    notebooks = {
        name: solved(course).answer(largest_first=f"largest_first = {text}")
        for name, text in typed.items()
    }
    results = grade(course, tmp_path, notebooks)
    assert lost(results["loosely"]) == {}
    assert results["mistaken"]["by_name"]["largest_first"]["score"] == 1
    assert "Rank 3 things" in results["short"]["by_name"]["largest_first"]["message"]
    assert "tiny passes" in statgrade("audit", "--trials", 20, cwd=course).stdout

    monkeypatch.delenv("PYTHONPATH")
    shutil.unpack_archive(course / "dist/students/tiny-A1.zip", tmp_path / "student")
    cells = execute(notebooks["short"], tmp_path / "student/tiny-A1", tmp_path)
    assert "[Not right yet] largest_first: Rank 3 things" in shown(cells)
