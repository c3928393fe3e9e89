"""Which drawing a further run of a notebook leaves out, and which it has to keep."""

import pytest

from statgrade.inspection.statements import split_cell
from statgrade.sandbox.idle_drawing import idle_drawing
from statgrade.sandbox.trace import Trace

SETUP = "import matplotlib.pyplot as plt\nplt.rcParams.update({})\nx = rng = load()"
FIGURE = "fig, ax = plt.subplots()\nax.hist(x)"
KEPT = {
    "a later cell reads it": [FIGURE, "answer = ax.patches[0].get_height()"],
    "a later cell draws on it": [FIGURE, "ax.plot(rng.random(3))"],
    "a loop draws on it": [f"{FIGURE}\nfor _ in x:\n    ax.plot(rng.random(3))"],
    "a function draws on it": [FIGURE, "def answer():\n    ax.plot(x)"],
    "an argument reads it": [f"{FIGURE}\nax.text(0, 0, 'a', transform=ax.transAxes)"],
    "its result is used": ["plt.figure()\ncounts, edges, _ = plt.hist(x)"],
    "it is saved": [f"{FIGURE}\nplt.savefig('a.png')"],
    "a library may read it": [f"{FIGURE}\nanswer = len(x.plot().patches)"],
    "the name is no longer pyplot": ["plt = load()\nplt.plot(x)"],
}


def substitutes(*cells):
    trace = Trace()
    for cell in (SETUP, *cells):
        for place, statement in enumerate(split_cell(cell)):
            trace.record((cell, place), statement, None)
    return list(idle_drawing(trace, ["answer"]).values())


def test_only_the_arguments_are_left():
    cell = "fig, axes = plt.subplots(2)\ny = x + 1\naxes[0].hist(rng.random(9), bins=y)\nplt.show()"
    assert substitutes(cell, "answer = y0") == ["(2,)", "(rng.random(9), y)", "()"]


@pytest.mark.parametrize("cells", KEPT.values(), ids=KEPT)
def test_a_figure_stays_if_anything_may_look_at_it(cells):
    assert substitutes(*cells) == []
