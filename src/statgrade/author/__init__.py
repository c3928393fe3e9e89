"""The grader API. Grader modules import these names from `statgrade`."""

from numpy.random import Generator

from statgrade.author.activity import Activity
from statgrade.author.figures.drawn import Drawn
from statgrade.author.types import (
    Array,
    Count,
    Distribution,
    Inputs,
    Interval,
    Positive,
    Probabilities,
    Probability,
    TestResult,
    TwoGroupResult,
)
from statgrade.author.variations import nearby, some_rows
from statgrade.kinds.formula import Formula
from statgrade.kinds.layers import (
    QQ,
    Bars,
    Boxes,
    Curve,
    ErrorBars,
    GroupedBars,
    HeatMap,
    Histogram,
    Panels,
    Points,
)
from statgrade.kinds.model import Model, Predicts
from statgrade.kinds.plot import Plot
from statgrade.kinds.random_value import RandomValue
from statgrade.kinds.tested import Meets, Tested
from statgrade.kinds.text import Text

__all__ = [
    "QQ",
    "Activity",
    "Array",
    "Bars",
    "Boxes",
    "Count",
    "Curve",
    "Distribution",
    "Drawn",
    "ErrorBars",
    "Formula",
    "Generator",
    "GroupedBars",
    "HeatMap",
    "Histogram",
    "Inputs",
    "Interval",
    "Meets",
    "Model",
    "Panels",
    "Plot",
    "Points",
    "Positive",
    "Predicts",
    "Probabilities",
    "Probability",
    "RandomValue",
    "TestResult",
    "Tested",
    "Text",
    "TwoGroupResult",
    "nearby",
    "some_rows",
]
