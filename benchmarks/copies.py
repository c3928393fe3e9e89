"""Counts false flags among independently written simulated notebooks, and missed copies.

    python benchmarks/copies.py ACTIVITY...

Nothing is graded: each entry's cells are put into the handout, and compared as the report does.
"""

import random
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from disguises import DISGUISES, disguised
from simulated import read_class
from support import ROOT, Notebook

from statgrade.collect.notebook import Cell
from statgrade.course import Course
from statgrade.report.copy_check import course_work
from statgrade.report.near_copies import Author, near_copies
from statgrade.report.passages import Given


def independent_class(activity):
    """The handout's cells, the solution's, and those of each entry that retypes 80% of them."""
    handout = Notebook.read(ROOT / f"assignments/{activity}/A1/{activity}.ipynb")
    cells = [Cell(c["cell_type"] == "code", c["source"].rstrip()) for c in handout.cells]
    paths = sorted(ROOT.glob(f"tests/classes/{activity}*.toml"))
    entries = [entry for path in paths for entry in read_class(path) if "loses" not in entry]
    most = max(len(entry["cells"]) for entry in entries)
    source = Notebook.read(ROOT / f"solutions/{activity}.ipynb")
    names = {name for entry in entries for name in entry["cells"]}
    solved = {name: source.cells[source.place_of(name)]["source"] for name in names}
    entries.append({"name": "solution", "cells": solved})
    notebooks = {}
    for entry in (entry for entry in entries if len(entry["cells"]) >= 0.8 * most):
        own = notebooks[entry["name"]] = list(cells)
        for name, code in entry["cells"].items():
            own[handout.place_of(name)] = Cell(True, code)
    return cells, notebooks


def measure(activity, counts, totals):
    rng, staff = random.Random(activity), course_work(Course.find(ROOT), activity)
    handout, notebooks = independent_class(activity)
    given, solution = Given(staff.handout("A1")), staff.solution()
    solved = notebooks.pop("solution")
    works = {name: given.own_work(cells) for name, cells in notebooks.items()}
    staff_work, names = given.own_work(solution), list(works)

    def sets(members):
        return near_copies(
            [Author("", "", staff_work), *(Author(n, n, w) for n, w in members.items())]
        )

    def copy_of(cells, disguise):
        def redo(place):
            return notebooks[rng.choice(names)][place]

        return given.own_work(disguised(cells, handout, disguise, rng, redo))

    def count(label, hits, trials):
        counts[label] += hits
        totals[label] += trials

    found = sets(works)
    count("false flags, whole class", sum(len(s.students) for s in found), len(works))
    print(f"{activity}: {len(works)} notebooks")
    for match in (match for one in found for match in one.matches):
        print(f"  {match.share:.2f} {match.student} and {match.other or 'the solution'}")
    for path in sorted(ROOT.glob(f"tests/classes/{activity}*.toml")):
        some = {e["name"]: works[e["name"]] for e in read_class(path) if e["name"] in works}
        flagged = sum(len(s.students) for s in sets(some))
        count("false flags, each file as a class", flagged, len(some))
        for name in list(some)[::2]:
            some[name] = given.own_work(notebooks[name][: len(handout) // 2])
        flagged = sum(len(s.students) for s in sets(some))
        count("false flags, each file as a class, half of it unfinished", flagged, len(some))
    for size in (30, 5):
        for _ in range(20):
            some = {name: works[name] for name in rng.sample(names, min(size, len(names)))}
            count(
                f"false flags, classes of {size}",
                sum(len(s.students) for s in sets(some)),
                len(some),
            )
    for disguise in DISGUISES:
        sources = rng.sample(names, min(10, len(names)))
        copies = {f"copy of {name}": copy_of(notebooks[name], disguise) for name in sources}
        found = sets(works | copies)
        hits = sum(any({n, f"copy of {n}"} <= {*s.students} for s in found) for n in sources)
        count(f"copies of a classmate found, {disguise}", hits, len(sources))
        for _ in range(3):
            found = sets(works | {"copy": copy_of(solved, disguise)})
            hit = any(s.has_solution and "copy" in s.students for s in found)
            count(f"copies of the solution found, {disguise}", hit, 1)
    shared = notebooks[rng.choice(names)]
    ring = {f"ring {i}": copy_of(shared, DISGUISES[i % 4]) for i in range(100)}
    largest = max((len(ring.keys() & s.students) for s in sets(works | ring)), default=0)
    count("of 100 who share a source, in one set", largest, 100)


if __name__ == "__main__":
    counts, totals = Counter(), Counter()
    for activity in sys.argv[1:]:
        measure(activity, counts, totals)
    for label, total in totals.items():
        print(f"{counts[label]:>6} of {total:<6} {label}")
