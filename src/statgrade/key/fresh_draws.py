"""Other right results of a choice or a plot that rests on chance.

A student who sets no seed saw other draws than grading does, and may draw again for a plot.
"""

from collections.abc import Iterator
from copy import copy
from typing import TYPE_CHECKING

import numpy as np

from statgrade.author.questions import AnyQuestion
from statgrade.compare.draws import PILOT
from statgrade.compare.marks import Expectation
from statgrade.kinds.layers import Histogram, Layer
from statgrade.kinds.layers.fresh_histogram import FreshHistogram
from statgrade.kinds.plot import Plot

if TYPE_CHECKING:
    from statgrade.key.answer_key import AnswerKey

_POOLED = 5


def other_choices(key: "AnswerKey", question: AnyQuestion) -> Iterator[Expectation]:
    if not question.kind.is_computed and key.graph.rests_on_chance(question.name):
        for draw in range(1, PILOT):
            yield Expectation(key.run(question, question.reference, {}, draw=draw))


def with_fresh_histograms(key: "AnswerKey", question: AnyQuestion, plot: Plot) -> Plot:
    """The plot, but with any fair draw in the place of each histogram's random data."""
    if not any(isinstance(layer, Histogram) for layer in plot.leaves()):
        return plot
    others = [key.run(question, question.reference, {}, draw=draw) for draw in range(_POOLED)]

    places = {id(layer): place for place, layer in enumerate(plot.leaves())}

    def loosened(layer: Layer) -> Layer:
        place = places[id(layer)]
        alike = (one for other in others for one in other.leaves()[place : place + 1])
        samples = [one.values() for one in alike if isinstance(one, Histogram)]
        if not isinstance(layer, Histogram) or all(np.array_equal(samples[0], s) for s in samples):
            return layer
        return FreshHistogram(np.concatenate(samples), layer.density, size=len(samples[0]))

    fresh = copy(plot)
    fresh.layers = tuple(layer.changed(loosened) for layer in plot.layers)
    return fresh
