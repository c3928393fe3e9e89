"""What is noted while a figure is drawn, as the figure itself does not keep it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from statgrade.compare.forms import Floats
from statgrade.kinds.layers import Boxes

_MAX_DISTRIBUTIONS = 8


@dataclass
class Record:
    """Each `note_` method takes the arguments of the library function that it watches."""

    binned: list[Floats] = field(default_factory=list)  # the data behind histograms
    boxed: list[Floats] = field(default_factory=list)  # and behind boxes
    boxes_are_named: bool = False
    distributions: list[Any] = field(default_factory=list)  # whose quantiles were computed
    origins: dict[Any, set[str]] = field(default_factory=dict)  # the calls behind each artist

    def note_histogram(self, a: Any, *_: Any, **__: Any) -> None:
        self.binned.append(np.array(a, float).ravel())

    def note_boxes(self, data: Any, *_: Any, labels: Any = None, **__: Any) -> None:
        self.boxed += Boxes(data.T if isinstance(data, np.ndarray) else data).groups
        self.boxes_are_named |= labels is not None

    def note_quantiles(self, family: Any, levels: Any, *shapes: Any, **options: Any) -> None:
        if np.size(levels) > 2 and len(self.distributions) < _MAX_DISTRIBUTIONS:
            self.distributions.append((family, shapes, options))
