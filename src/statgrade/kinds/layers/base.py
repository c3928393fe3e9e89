"""The interface of a plot's layer."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from statgrade.compare.marks import Mark
from statgrade.kinds.layers.drawing import Drawing

SLACK = 0.01  # of a layer's height: what nobody could see, and what rounded inputs can move


class Layer(ABC):
    noun: ClassVar[str]  # as messages call it, and as the handout's checks name it

    @abstractmethod
    def has_data(self) -> bool:
        """Without any, every figure would match."""

    @abstractmethod
    def is_in(self, drawing: Drawing) -> bool:
        """The pass rule."""

    def is_carried_in(self, drawing: Drawing, right: "Layer") -> bool:
        """The pass rule for a layer that is built on a wrong answer, in the place of `right`."""
        return self.is_in(drawing)

    @classmethod
    def could_be_in(cls, drawing: Drawing) -> bool:
        """The public check: whether the figure has marks of this sort."""
        return bool(drawing.series)

    def explain(self, name: str, drawing: Drawing) -> Mark:
        """Why it is not in a figure that has marks of its sort."""
        return Mark("wrong", f"The {self.noun} in `{name}` does not show what was asked.")

    @abstractmethod
    def sketch(self) -> dict[str, list[Any]]:
        """For the audit: what `drawings.describe` would read from a figure of just this layer."""
