"""A histogram of random values that the student drew afresh for the plot."""

from dataclasses import dataclass

import numpy as np

from statgrade.compare.draws import FEWER
from statgrade.compare.forms import Floats
from statgrade.compare.marks import FALSE_FAILURE
from statgrade.compare.two_sample import Binned, p_value
from statgrade.kinds.layers.histogram import Histogram, counts_behind


@dataclass
class FreshHistogram(Histogram):
    """`data` pools several of the reference's samples, each of `size` values."""

    size: int = 0

    def fits(self, data: Floats, edges: Floats, heights: Floats) -> bool:
        areas = heights * np.diff(edges)
        is_density = bool(np.isclose(areas.sum(), 1, rtol=1e-3))
        if self.density not in (None, is_density):
            return False
        counts = counts_behind(areas if is_density else heights)
        if counts is None or not self.size / FEWER <= counts.sum() <= self.size * FEWER**2:
            return False
        # Automatic bins end at the student's own extremes, so the outer ones are left open.
        middles = np.repeat((edges[1:] + edges[:-1]) / 2, counts.astype(int))
        blur = 1e-7 * (edges[-1] - edges[0])
        for cuts in (edges[1:-1] - blur, edges[1:-1] + blur):
            reference = Binned(cuts.tolist(), [])
            reference.counts = reference.count(data).tolist()
            if p_value(reference, middles) > FALSE_FAILURE / FEWER:
                return True
        return False
