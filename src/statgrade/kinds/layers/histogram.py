"""A histogram, with any bins."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from statgrade.compare.forms import Floats
from statgrade.compare.marks import Mark
from statgrade.kinds.layers.base import Layer
from statgrade.kinds.layers.drawing import Drawing


@dataclass
class Histogram(Layer):
    """A histogram of `data` with any bins. `density=None` accepts counts and densities."""

    data: ArrayLike
    density: bool | None = None
    noun: ClassVar[str] = "histogram"

    def is_in(self, drawing: Drawing) -> bool:
        data = np.sort(np.asarray(self.data, float))
        return any(
            self._fits(data, edges, run[:, 2])
            for run in drawing.all_bars()
            if len(run) >= 3
            for edges in _possible_edges(run)
        )

    def _fits(self, data: Floats, edges: Floats, heights: Floats) -> bool:
        # A value on an edge may have been counted on either side of it.
        blur = 1e-7 * (edges[-1] - edges[0])
        below, up_to = np.searchsorted(data, edges - blur), np.searchsorted(data, edges + blur)
        inside = up_to[-1] - below[0]
        if inside < 0.9 * len(data):
            return False
        scales = []
        if self.density is not False:
            scales += [np.diff(edges) * inside, np.diff(edges) * len(data)]
        if self.density is not True:
            scales += [np.ones(len(heights)) * n for n in (1, len(data))]
        for scale in scales:
            running = below[0] + np.concatenate([[0], np.cumsum(heights * scale)])
            if ((running >= below - 0.01) & (running <= up_to + 0.01)).all():
                return True
        return False

    def has_data(self) -> bool:
        return bool(np.isfinite(np.asarray(self.data, float)).any())

    @classmethod
    def could_be_in(cls, drawing: Drawing) -> bool:
        return bool(drawing.bars)

    def explain(self, name: str, drawing: Drawing) -> Mark:
        if not Histogram(self.data).is_in(drawing):
            return super().explain(name, drawing)
        wanted = "a density: pass `density=True`" if self.density else "counts, not a density"
        message = f"The histogram is on the wrong scale. Its heights should be {wanted}."
        return Mark("mistake", message, 0.5, "histogram_scale")

    def sketch(self) -> dict[str, list[Any]]:
        heights, edges = np.histogram(np.asarray(self.data), 20, density=bool(self.density))
        return {"bars": [np.column_stack([edges[:-1], edges[1:], heights])], "bars_names": [[]]}


def _possible_edges(run: Floats) -> Iterator[Floats]:
    yield np.append(run[:, 0], run[-1, 1])
    # Bars may be drawn narrower than their bins, or aligned on an edge.
    centres = run[:, :2].mean(axis=1)
    step = float(np.median(np.diff(centres)))
    for shift in (0.5, 0.0, 1.0):
        yield np.append(centres, centres[-1] + step) - shift * step
