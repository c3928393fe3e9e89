"""A message quotes the line that is at fault, though an edit of another line would mend it too."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import grade, lost, read_results, solved

from statgrade.inspection.working import PLACE, Notes

PICTURE = """picture, ax = plt.subplots()
ax.hist(sample, bins=20, density=True)
t = np.linspace(sample.min(), sample.max(), 100)
{}
ax.set(xlabel="measurement", ylabel="density")"""
BELL = "np.exp(-((v - mean) ** 2) / sd**2) / (sd * np.sqrt(2 * np.pi))"
# Each: the answer, its code, the lines that its message quotes, and a pattern for the idea.
CASES = {
    "set on an earlier line": (
        "standardise",
        "def standardise(x):\n    unit = np.ptp(x) / 4\n    return (x - np.mean(x)) / unit",
        ["unit = np.ptp(x) / 4"],
        "",
    ),
    "misused on a later line": (
        "spread",
        "def spread(x):\n    m2 = np.mean((x - x.mean()) ** 2)\n    return float(m2 * 1)",
        ["return float(m2 * 1)"],
        "root|variance",
    ),
    "a total that still changes": (
        "standardise",
        "def standardise(x):\n    z = x - np.mean(x)\n    for i in range(len(z)):\n"
        "        z[i] = z[i] / np.std(z)\n    return z",
        ["z[i] = z[i] / np.std(z)"],
        "overwrites `z`",
    ),
    "a condition in a denominator": (
        "share_high",
        "high = np.sum(sample > centre + 2.005)\nshare_high = high / np.sum(sample > centre)",
        ["share_high = high / np.sum(sample > centre)"],
        "divided by",
    ),
    "a curve that is drawn point by point": (
        "picture",
        PICTURE.format(f"for v in t:\n    ax.scatter(v, {BELL})"),
        [f"ax.scatter(v, {BELL})"],
        "exponent",
    ),
}


@pytest.fixture(scope="module")
def results(tiny, once):
    notebooks = {
        case: solved(tiny).answer(**{name: code}) for case, (name, code, *_) in CASES.items()
    }
    return read_results(once("placing", lambda folder: grade(tiny, folder, notebooks)) / "out")


@pytest.mark.parametrize("case", CASES)
def test_the_faulty_line_is_quoted(results, case):
    name, _, lines, idea = CASES[case]
    message = results[case]["by_name"][name]["message"]
    assert list(lost(results[case])) == [name]
    assert all(f"`{line}`" in message.partition("Look at the line")[2] for line in lines), message
    assert re.search(idea, message)


def digests(source, x):
    names, notes = {"np": np, "x": np.array(x)}, Notes()
    notes.run(names, [source])
    return names["y"], notes.rows()[:, PLACE:]


NUMBERS = st.lists(st.floats(-1e3, 1e3), min_size=2, max_size=20)


@given(NUMBERS)
def test_a_loop_comes_to_the_same_numbers_as_its_vectorised_form(x):
    _, looped = digests("y = []\nfor v in x:\n    y.append(v * 3 + 1)", x)
    _, whole = digests("y = x * 3 + 1", x)
    assert all(np.isclose(looped, row).all(axis=1).any() for row in whole[whole[:, 0] > 1])


@given(NUMBERS)
@pytest.mark.parametrize(
    "source",
    [
        "y = np.outer(x, x)[1:, ::2].sum()",
        "y = (10**400 + len(x)) % 7 + len(['a', None, 2j])",
        "a, *b = x\ny = float(f'{a:.2f}') + max(*b, 0)",
        "def f(v, k=2):\n    '''Its help.'''\n    return sum(a**k for a in v if a)\ny = f(x)",
        "d = {'n': 0}\nfor v in x:\n    d['n'] += (w := v > 0)\ny = d['n']",
        "match len(x):\n    case 2:\n        y = -1\n    case _:\n        y = (lambda: x[-1])()",
    ],
)
def test_noting_the_working_changes_no_result(source, x):
    plain = {"np": np, "x": np.array(x)}
    exec(source, plain)
    assert digests(source, x)[0] == plain["y"]
