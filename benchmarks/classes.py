"""Simulated classes for the benchmarks, as notebooks by student."""

import random
import sys
from pathlib import Path

from statgrade.demo.students import labelled, solve

TESTS = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TESTS))

from simulated import notebook_of, read_class  # noqa: E402

_WHOLE = 10  # an entry with fewer cells of its own is mostly our solution


def _is_mistaken(number, share):
    return int((number + 1) * share) > int(number * share)


def varied_class(course, activity, size, mistaken):
    """Notebooks whose writers saw only the handout. A mistaken one's name ends in `x`.

    None is used twice: mistaken ones fill in for correct ones, and then the class is smaller.
    """
    entries = [
        entry
        for path in sorted(TESTS.glob(f"classes/{activity}-*.toml"))
        for entry in read_class(path)
        if entry["section"] == "A1" and len(entry["edits"][0]) >= _WHOLE
    ]
    random.Random(1).shuffle(entries)
    pools = [[e for e in entries if ("loses" in e) == is_wrong] for is_wrong in (False, True)]
    notebooks = {}
    for number in range(size):
        is_wrong = _is_mistaken(number, mistaken) or not pools[False]
        if not pools[is_wrong]:
            break
        notebook = notebook_of(course.root, activity, pools[is_wrong].pop())
        notebooks[f"s{number:04}{'x' * is_wrong}"] = notebook.bytes()
    return notebooks


def make_class(compiled, size, mistaken):
    """Each notebook mixes its own choice of correct solutions, and has a line of its own."""
    rng, notebooks = random.Random(1), {}
    for number in range(size):
        slips = 2 * _is_mistaken(number, mistaken)
        cells = [*solve(compiled, rng, slips), (True, f"scratch = {rng.random()}")]
        student = f"s{number:04}{'x' * bool(slips)}"
        notebooks[student] = labelled(cells, student)
    return notebooks
