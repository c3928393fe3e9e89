"""Bars are matched by label, however they were drawn; a plot with no data is refused."""

import numpy as np
import pandas as pd
import pytest
import seaborn as sns
from matplotlib.figure import Figure
from support import refusal, tiny_course

from statgrade import Bars, Curve, Histogram, Plot, Points, kinds
from statgrade.compare.forms import FormError
from statgrade.compare.marks import Cases
from statgrade.inspection.drawings import describe
from statgrade.inspection.plain import normalise
from statgrade.kinds.plot import Described

GROUPS = pd.Series({"control": 3, "treated": 5})
ROWS = pd.DataFrame({"group": ["treated"] * 5 + ["control"] * 3})
ROLLS = pd.Series([4, 4, 4, 2, 5, 5])


def credit(layer, draw):
    figure = Figure()
    draw(figure.subplots())
    return (
        kinds.Figure()
        .judge("p", Described([normalise(describe(figure))]), Cases(Plot(layer, labels=False)))
        .credit
    )


def with_legend(ax, names):
    for place, (name, height) in enumerate(zip(names, (5, 3), strict=True)):
        ax.bar(place, height, label=name)
    ax.legend()


NAMED = [
    (lambda ax: ax.bar(["control", "treated"], [3, 5]), 1),
    (lambda ax: ax.bar(["treated", "control"], [5, 3]), 1),
    (lambda ax: ax.bar(["treated", "control"], [3, 5]), 0),
    (lambda ax: ax.bar(["Treated group", "Control group"], [3, 5]), 0),
    (lambda ax: ax.bar(["Treated group", "Control group"], [5, 3]), 1),
    (lambda ax: ax.bar(["drug", "placebo"], [5, 3]), 1),
    (lambda ax: ax.bar(["drug", "not treated"], [5, 3]), 1),
    (lambda ax: ax.bar(["drug", "placebo"], [5, 4]), 0),
    (lambda ax: ax.bar(["treated"], [5]), 0),
    (lambda ax: ax.bar([0, 1], [3, 5]), 1),
    (lambda ax: ax.bar([0, 1], [3, 5], tick_label=["treated", "control"]), 0),
    (lambda ax: ax.barh(["treated", "control"], [3, 5]), 0),
    (lambda ax: ax.plot(["treated", "control"], [3, 5], "o"), 0),
    (lambda ax: ax.plot(["treated", "control"], [5, 3], "o"), 1),
    (lambda ax: with_legend(ax, ["treated", "control"]), 1),
    (lambda ax: with_legend(ax, ["control", "treated"]), 0),
    (lambda ax: GROUPS[::-1].plot.bar(ax=ax), 1),
    (lambda ax: GROUPS[::-1].plot.barh(ax=ax), 1),
    (lambda ax: sns.countplot(ROWS, x="group", ax=ax), 1),
    (lambda ax: sns.countplot(ROWS, y="group", hue="group", ax=ax), 1),
    (lambda ax: sns.histplot(ROWS, x="group", ax=ax), 1),
    (lambda ax: sns.barplot(x=["treated", "control"] * 2, y=[4, 2, 6, 4], ax=ax), 1),
    (lambda ax: sns.barplot(x=["treated", "control"], y=[3, 5], ax=ax), 0),
]
NUMBERED = [
    (lambda ax: ax.bar([2, 4, 5], [1, 3, 2]), 1),
    (lambda ax: ax.stem([2, 3, 4, 5], [1, 0, 3, 2]), 1),
    (lambda ax: ax.hist(ROLLS, bins=range(8)), 1),
    (lambda ax: ax.hist(ROLLS), 1),
    (lambda ax: ROLLS.value_counts().plot.bar(ax=ax), 1),
    (lambda ax: sns.countplot(x=ROLLS * 1.0, ax=ax), 1),
    (lambda ax: ax.bar([0, 1, 2, 3], [1, 0, 3, 2]), 0),
    (lambda ax: ax.bar([2, 3, 4], [1, 3, 2]), 0),
]


@pytest.mark.parametrize(("draw", "earned"), NAMED)
def test_named_bars(draw, earned):
    assert credit(Bars(GROUPS), draw) == earned


@pytest.mark.parametrize(("draw", "earned"), NUMBERED)
def test_numbered_bars(draw, earned):
    assert credit(Bars([1, 0, 3, 2], labels=range(2, 6)), draw) == earned


def test_the_ways_to_state_labels():
    for layer in (Bars(dict(GROUPS)), Bars([3, 5], labels=GROUPS.index)):
        assert [credit(layer, draw) for draw, _ in NAMED[:3]] == [1, 1, 0]


def test_bars_without_labels_go_from_left_to_right():
    for layer in (Bars([3, 5]), Bars(pd.Series([3, 5]))):
        assert credit(layer, lambda ax: sns.barplot(x=["a", "b"], y=[3, 5], ax=ax)) == 1
        assert credit(layer, lambda ax: ax.bar([1, 2], [3, 5])) == 1
        assert credit(layer, lambda ax: ax.bar(["2", "1"], [5, 3])) == 1
        assert credit(layer, lambda ax: ax.bar([1, 2], [5, 3])) == 0


@pytest.mark.parametrize(
    "layer", [Bars([]), Bars({}), Points([], []), Histogram([np.nan]), Curve(np.sin, (1, 1))]
)
def test_a_layer_needs_data(layer):
    with pytest.raises(FormError, match="has no data"):
        Plot(layer)


def test_the_build_refuses_an_empty_plot(tmp_path):
    grader = tiny_course(tmp_path) / "graders/tiny.py"
    text = grader.read_text()
    grader.write_text(text.replace("    return Plot(", "    return Plot() or Plot(", 1))
    assert "returns an empty Plot" in refusal("build", cwd=tmp_path)
