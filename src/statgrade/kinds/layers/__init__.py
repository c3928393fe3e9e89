"""What a plot may be asked to show. Each layer is one module behind `base.Layer`."""

from statgrade.kinds.layers.bars import Bars
from statgrade.kinds.layers.base import Layer
from statgrade.kinds.layers.boxes import Boxes
from statgrade.kinds.layers.curve import Curve
from statgrade.kinds.layers.error_bars import ErrorBars
from statgrade.kinds.layers.grouped_bars import GroupedBars
from statgrade.kinds.layers.heat_map import HeatMap
from statgrade.kinds.layers.histogram import Histogram
from statgrade.kinds.layers.panels import Panels
from statgrade.kinds.layers.points import Points
from statgrade.kinds.layers.qq import QQ

__all__ = [
    "LAYERS",
    "QQ",
    "Bars",
    "Boxes",
    "Curve",
    "ErrorBars",
    "GroupedBars",
    "HeatMap",
    "Histogram",
    "Layer",
    "Panels",
    "Points",
]

LAYERS: dict[str, type[Layer]] = {
    layer.noun: layer
    for layer in (
        Histogram,
        Curve,
        Points,
        Bars,
        GroupedBars,
        ErrorBars,
        Boxes,
        QQ,
        HeatMap,
        Panels,
    )
}
