"""The interface of a plot's layer."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from statgrade.compare.marks import Mark
from statgrade.kinds.layers.causes import Cause
from statgrade.kinds.layers.drawing import Drawing

SLACK = 0.01  # of a layer's height: what nobody could see, and what rounded inputs can move


class Layer(ABC):
    noun: ClassVar[str]  # as messages call it, and as the handout's checks name it

    @abstractmethod
    def has_data(self) -> bool:
        """Without any, every figure would match."""

    @abstractmethod
    def describe(self) -> str:
        """What it requires, in a few words for the author."""

    @abstractmethod
    def is_in(self, drawing: Drawing) -> bool:
        """The pass rule."""

    def is_carried_in(self, drawing: Drawing, right: "Layer") -> bool:
        """The pass rule for a layer that is built on a wrong answer, in the place of `right`."""
        return self.is_in(drawing)

    @classmethod
    def could_be_in(cls, drawing: Drawing) -> bool:
        """The public check: whether the figure has marks of this sort."""
        return bool(drawing.series())

    @abstractmethod
    def cause(self, drawing: Drawing) -> Cause | None:
        """The slip that turns this layer into marks that the figure has, if one does."""

    def explain(self, name: str, drawing: Drawing) -> Mark:
        """Why it is not in a figure that has marks of its sort."""
        message = f"The {self.noun} in `{name}` does not show what was asked."
        cause = self.cause(drawing)
        return cause.mark(message) if cause else Mark("wrong", message)

    @abstractmethod
    def sketch(self) -> tuple[Any, ...]:
        """For the audit: the marks that `drawings.describe` would read for just this layer."""
