"""The interface of a plot's layer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from statgrade.compare.forms import Floats, FormError
from statgrade.compare.marks import Mark
from statgrade.kinds.layers.causes import Cause
from statgrade.kinds.layers.drawing import Drawing, Sketch

SLACK = 0.01  # of a layer's height: what nobody could see, and what rounded inputs can move


class Layer(ABC):
    noun: ClassVar[str]  # as messages call it, and as the handout's checks name it
    is_easily_hidden: ClassVar[bool] = True  # whether a hidden mark among others may be it

    @abstractmethod
    def has_data(self) -> bool:
        """Without any, every figure would match."""

    @abstractmethod
    def describe(self) -> str:
        """What it requires, in a few words for the author."""

    @abstractmethod
    def is_in(self, drawing: Drawing) -> bool:
        """The pass rule."""

    def in_units(self, factor: float) -> "Layer | None":
        """The same with its values multiplied, if a reader would take that for the same."""
        return None

    def is_carried_in(self, drawing: Drawing, right: "Layer") -> bool:
        """The pass rule for a layer that is built on a wrong answer, in the place of `right`."""
        return self.is_in(drawing)

    @classmethod
    def could_be_in(cls, drawing: Drawing) -> bool:
        """The public check: whether the figure has marks of this sort."""
        return bool(drawing.series())

    def was_tried_in(self, drawing: Drawing) -> bool:
        """Whether the figure has marks that `explain` can speak of."""
        return self.could_be_in(drawing)

    def parts(self) -> list["Layer"]:
        """The layers within it."""
        return []

    def changed(self, change: Callable[["Layer"], "Layer"]) -> "Layer":
        """It, or a copy in which each of its parts is, replaced by what `change` gives."""
        return change(self)

    @abstractmethod
    def cause(self, drawing: Drawing) -> Cause | None:
        """The slip that turns this layer into marks that the figure has, if one does."""

    def noun_in(self, drawing: Drawing) -> str:
        """What the student drew for it."""
        return self.noun

    def explain(self, name: str, drawing: Drawing) -> Mark:
        """Why it is not in a figure that has marks of its sort."""
        message = f"The {self.noun_in(drawing)} in `{name}` does not show what was asked."
        cause = self.cause(drawing)
        return cause.mark(message) if cause else Mark("wrong", message)

    @abstractmethod
    def sketch(self) -> Sketch:
        """For the audit: the marks that `drawings.describe` would read for just this layer."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def finite_values(data: Any) -> Floats:
    """Those that can be drawn, in order."""
    values = np.asarray(data, float)
    return np.sort(values[np.isfinite(values)])


def table_of(table: Any, layer: str) -> tuple[Floats, list[Any], list[Any]]:
    """The numbers of a table, and the labels of its rows and columns: "" where it has none."""
    if isinstance(table, pd.Series) and table.index.nlevels == 2:
        table = table.unstack()
    if isinstance(table, Mapping):
        table = pd.DataFrame(table)
    if np.ndim(table) != 2:
        raise FormError(f"a {layer} of something other than a table")
    if isinstance(table, pd.DataFrame):
        return table.to_numpy(float, na_value=np.nan), list(table.index), list(table.columns)
    values = np.asarray(table, float)
    return values, [""] * len(values), [""] * values.shape[1]
