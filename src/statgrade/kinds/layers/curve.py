"""The graph of a function."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from statgrade.compare.forms import Floats
from statgrade.compare.marks import Mark
from statgrade.kinds.layers.base import SLACK, Layer
from statgrade.kinds.layers.drawing import Drawing


@dataclass
class Curve(Layer):
    """The graph of `function` on any grid that covers the range `over`."""

    function: Callable[[Floats], ArrayLike]
    over: tuple[float, float]
    noun: ClassVar[str] = "curve"

    def is_in(self, drawing: Drawing) -> bool:
        grid: Floats = np.linspace(*self.over, 41, dtype=np.float64)
        wanted = np.asarray(self.function(grid), float)
        height = float(np.ptp(wanted)) or float(np.abs(wanted).max())
        for x, y in (points.T for points in drawing.series if len(points) > 1):
            shown = (grid >= x[0]) & (grid <= x[-1])
            if shown.mean() < 0.7:
                continue
            few = np.unique(np.linspace(0, len(x) - 1, 200).astype(int))
            try:
                exact = np.asarray(self.function(x[few]), float)
            except Exception:  # the student's grid may leave the function's domain
                continue
            on_curve = (np.abs(y[few] - exact) <= SLACK * max(height, np.ptp(y)))[
                np.isfinite(exact)
            ]
            joined_up = np.abs(np.interp(grid, x, y) - wanted)[shown] <= 0.25 * height
            if on_curve.all() and joined_up.all():
                return True
        return False

    def has_data(self) -> bool:
        return bool(self.over[0] != self.over[1])

    def is_carried_in(self, drawing: Drawing, right: Layer) -> bool:
        """It may cover its own range, or that of the right curve."""
        ranges = [self.over, right.over] if isinstance(right, Curve) else [self.over]
        return any(replace(self, over=over).is_in(drawing) for over in ranges)

    def explain(self, name: str, drawing: Drawing) -> Mark:
        fault = "does not show what was asked, or covers too little of the range"
        return Mark("wrong", f"The curve in `{name}` {fault}.")

    def sketch(self) -> dict[str, list[Any]]:
        grid = np.linspace(*self.over, 100, dtype=np.float64)
        return {"series": [np.column_stack([grid, np.asarray(self.function(grid))]).astype(float)]}
