"""A set of points."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from statgrade.compare.forms import Floats
from statgrade.compare.marks import Mark
from statgrade.kinds.layers.base import SLACK, Layer
from statgrade.kinds.layers.drawing import Drawing


@dataclass
class Points(Layer):
    """The points (`x`, `y`), as markers or joined by a line, in any order."""

    x: ArrayLike
    y: ArrayLike
    noun: ClassVar[str] = "set of points"

    def distinct(self) -> Floats:
        rows = np.column_stack([np.asarray(self.x, float), np.asarray(self.y, float)])
        drawable: Floats = rows[np.isfinite(rows).all(axis=1)]
        return np.unique(drawable, axis=0)

    def is_in(self, drawing: Drawing) -> bool:
        wanted = self.distinct()
        slack = SLACK * np.ptp(wanted, axis=0) + 1e-12

        def covers(points: Floats, others: Floats) -> bool:
            distances = KDTree(points / slack).query(others / slack, p=np.inf)[0]
            return bool(np.max(distances) <= 1)

        # They may be drawn in several calls, among other things that are no part of them.
        parts = [points for points in drawing.series if covers(wanted, points)]
        if sum(map(len, parts)) < len(wanted):
            return False
        return covers(np.concatenate(parts), wanted)

    def has_data(self) -> bool:
        return len(self.distinct()) > 0

    def is_carried_in(self, drawing: Drawing, right: Layer) -> bool:
        """Not if many points have become so few that a guide line would pass for them."""
        collapsed = isinstance(right, Points) and len(self.distinct()) <= 2 < len(right.distinct())
        return not collapsed and self.is_in(drawing)

    def explain(self, name: str, drawing: Drawing) -> Mark:
        if Points(self.y, self.x).is_in(drawing):
            return Mark("mistake", "The x and y axes are swapped.", 0.5, "swapped")
        return super().explain(name, drawing)

    def sketch(self) -> dict[str, list[Any]]:
        return {"series": [np.column_stack([self.x, self.y]).astype(float)]}
