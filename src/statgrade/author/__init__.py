"""The grader API. Grader modules import these names from `statgrade`."""

from numpy.random import Generator

from statgrade.author.activity import Activity
from statgrade.author.drawn import Drawn
from statgrade.author.types import (
    Array,
    Count,
    Distribution,
    Inputs,
    Interval,
    Positive,
    Probabilities,
    Probability,
)
from statgrade.author.variations import nearby, some_rows
from statgrade.kinds.layers import Bars, Curve, Histogram, Points
from statgrade.kinds.plot import Plot

__all__ = [
    "Activity",
    "Array",
    "Bars",
    "Count",
    "Curve",
    "Distribution",
    "Drawn",
    "Generator",
    "Histogram",
    "Inputs",
    "Interval",
    "Plot",
    "Points",
    "Positive",
    "Probabilities",
    "Probability",
    "nearby",
    "some_rows",
]
