"""What a plot may be asked to show. Each layer is one module behind `base.Layer`."""

from statgrade.kinds.layers.bars import Bars
from statgrade.kinds.layers.base import Layer
from statgrade.kinds.layers.curve import Curve
from statgrade.kinds.layers.histogram import Histogram
from statgrade.kinds.layers.points import Points

__all__ = ["LAYERS", "Bars", "Curve", "Histogram", "Layer", "Points"]

LAYERS: dict[str, type[Layer]] = {layer.noun: layer for layer in (Histogram, Curve, Points, Bars)}
