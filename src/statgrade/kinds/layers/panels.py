"""A figure in several panels."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, repeat
from typing import Any, ClassVar

import numpy as np

from statgrade.compare.forms import FormError
from statgrade.compare.marks import Mark
from statgrade.kinds.layers import causes
from statgrade.kinds.layers.base import Layer
from statgrade.kinds.layers.causes import Cause
from statgrade.kinds.layers.diagnosis import diagnose
from statgrade.kinds.layers.drawing import Drawing, Sketch
from statgrade.kinds.layers.naming import Flags, may_bear, paired, pairs_off


class Panels(Layer):
    """A panel for each argument, which is a layer or a list of layers, in any arrangement.

    A panel that bears one of the `titles` must show that title's layers.
    """

    noun: ClassVar[str] = "set of panels"

    def __init__(
        self, *panels: Layer | Sequence[Layer], titles: Iterable[Any] | None = None
    ) -> None:
        self.panels = [list(one) if isinstance(one, Sequence) else [one] for one in panels]
        self.titles = [""] * len(panels) if titles is None else list(titles)
        if len(panels) < 2 or not all(self.panels):
            raise FormError("Panels that are fewer than two, or of which one has no layer")
        if len(self.titles) != len(panels):
            raise FormError("Panels whose titles and panels differ in number")

    def parts(self) -> list[Layer]:
        return [layer for panel in self.panels for layer in panel]

    def changed(self, change: Callable[[Layer], Layer]) -> Layer:
        panels = ([layer.changed(change) for layer in panel] for panel in self.panels)
        return Panels(*panels, titles=self.titles)

    def has_data(self) -> bool:
        return True  # each of its parts is asked in turn

    def describe(self) -> str:
        each = (" and ".join(layer.describe() for layer in panel) for panel in self.panels)
        return f"{len(self.panels)} panels, with " + " | ".join(each)

    @classmethod
    def could_be_in(cls, drawing: Drawing) -> bool:
        return len(drawing.frames) > 1

    def was_tried_in(self, drawing: Drawing) -> bool:
        return bool(drawing.frames)

    def is_in(self, drawing: Drawing) -> bool:
        return pairs_off(self._fits(drawing) & self._may_bear(drawing))

    def is_carried_in(self, drawing: Drawing, right: Layer) -> bool:
        parts = right.parts() or [right]
        models = dict(zip(map(id, self.parts()), chain(parts, repeat(parts[-1])), strict=False))
        fits = self._fits(drawing, lambda part, frame: part.is_carried_in(frame, models[id(part)]))
        return pairs_off(fits & self._may_bear(drawing))

    def _fits(
        self,
        drawing: Drawing,
        shows: Callable[[Layer, Drawing], bool] = lambda layer, frame: layer.is_in(frame),
    ) -> Flags:
        """For each panel that is drawn and each that is wanted, whether it has all the layers."""
        fits = [
            [all(shows(layer, frame) for layer in panel) for panel in self.panels]
            for _, frame in drawing.frames
        ]
        return np.array(fits, bool).reshape(-1, len(self.panels))

    def _may_bear(self, drawing: Drawing) -> Flags:
        return may_bear([title for title, _ in drawing.frames], self.titles)

    def cause(self, drawing: Drawing) -> Cause | None:
        if pairs_off(self._fits(drawing)):
            return causes.WRONG_TITLES
        return causes.NOT_APART if all(part.is_in(drawing) for part in self.parts()) else None

    def explain(self, name: str, drawing: Drawing) -> Mark:
        """A panel that is wanted is compared with each that is drawn and is right for no other."""
        if self.cause(drawing):
            return super().explain(name, drawing)
        found = paired(self._fits(drawing))
        lacking = [self.panels[i] for i in np.flatnonzero(found < 0)]
        spare = [(i, frame) for i, (_, frame) in enumerate(drawing.frames) if i not in found]
        if not spare:
            return causes.PANEL_MISSING.mark(f"`{name}` has too few panels.")
        tried = [(i, diagnose(name, frame, lacking[0])) for i, frame in spare]
        place, mark = max(tried, key=lambda pair: _insight(pair[1]))
        if len(drawing.frames) > 1:
            mark.message = f"Look at panel {place + 1}. {mark.message}"
        for panel in lacking[1:]:  # part marks are for one slip, made in any number of panels
            if all(diagnose(name, frame, panel).mistake != mark.mistake for _, frame in spare):
                mark.credit = 0.0
        if len(spare) < len(lacking):
            mark.credit = 0.0
        return mark

    def sketch(self) -> Sketch:
        sketches = ([layer.sketch() for layer in panel] for panel in self.panels)
        return [[marks for sketch in panel for marks in sketch[0]] for panel in sketches]


def _insight(mark: Mark) -> int:
    """How much a diagnosis tells. An absent layer may only mean that it is the wrong panel."""
    if mark.mistake == causes.MISSING.name:
        return 0
    return 2 if mark.mistake or mark.hold else 1
