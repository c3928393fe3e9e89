"""A plot, judged by the data that it draws and by its labels, not by pixels."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, ClassVar

import numpy as np

from statgrade.compare.forms import Floats, FormError
from statgrade.compare.marks import Cases, Mark, mark_for
from statgrade.inspection.answers import Answers, Reads
from statgrade.inspection.namespace import LocalAnswers
from statgrade.inspection.sketches import sketching
from statgrade.kinds.base import Code, Context, EditTest, Kind, Outline
from statgrade.kinds.layers import LAYERS, Bars, Curve, HeatMap, Layer, Points, causes
from statgrade.kinds.layers.diagnosis import absent, diagnose, unread
from statgrade.kinds.layers.drawing import Drawing, sketched
from statgrade.kinds.layers.legend import has_swapped_names

_UNITS = (1e-3, 1e3, 1e-6)  # as kilograms for grams, or thousands of dollars
_SECONDS_TO_SKETCH = 1.0


class Plot:
    """What a figure must show. It may show more. Both axes need labels unless `labels=False`.

    `names` has one for each layer. No legend is required, but one that swaps them is wrong.
    """

    def __init__(self, *layers: Layer, labels: bool = True, names: Sequence[str] = ()) -> None:
        if names and (isinstance(names, str) or len(names) != len(layers)):
            raise FormError("a Plot whose names and layers differ in number")
        if not layers:
            raise FormError("an empty Plot, which any figure would match. Give it a layer")
        for layer in _with_parts(layers):
            if not isinstance(layer, Layer):
                known = ", ".join(kind.__name__ for kind in LAYERS.values())
                raise FormError(f"a Plot of something other than {known}")
            if not layer.has_data():
                raise FormError(f"a Plot whose {layer.noun} has no data")
        self.layers, self.labels = layers, labels
        self.named = list(zip(map(str, names), layers, strict=False))
        # A curve is computed only once the student's grid is known, and then within this.
        self.reenter: Callable[[], AbstractContextManager[Any]] = nullcontext

    def leaves(self) -> list[Layer]:
        """Its layers, with those of each panel in the place of the panels."""
        return [layer for layer in _with_parts(self.layers) if not layer.parts()]

    def describe(self) -> str:
        """What it requires, in words for the author."""
        labels = ["labels on both axes"] if self.labels else []
        return "; ".join([*(layer.describe() for layer in self.layers), *labels])

    def is_in(self, drawing: Drawing, right: "Plot") -> bool:
        """`right` is the reference's plot, which this one may be a mistaken form of."""
        if not self.has_marks_in(drawing, right):
            return False
        with self.reenter():
            return not has_swapped_names(self.named, drawing)

    def has_marks_in(self, drawing: Drawing, right: "Plot") -> bool:
        if self is right:
            scaled = ([layer.in_units(factor) for layer in self.layers] for factor in _UNITS)
            ways = chain([self.layers], () if drawing.unlabelled else filter(all, scaled))
            return any(all(one and one.is_in(drawing) for one in layers) for layers in ways)
        models = chain(right.layers, repeat(right.layers[-1]))
        try:
            with self.reenter():
                pairs = zip(self.layers, models, strict=False)
                return all(layer.is_carried_in(drawing, model) for layer, model in pairs)
        except Exception:
            return False  # built on a student's answer that cannot be drawn


@dataclass
class Figure(Kind):
    name: ClassVar[str] = "plot"
    reads: ClassVar[Reads] = "figure"

    def expect(self, code: Code, context: Context) -> Any:
        plot = code(*context.arguments)
        if isinstance(plot, Plot):
            plot.reenter = context.reenter
        return plot

    def validate(self, expected: Any) -> None:
        if not isinstance(expected, Plot):
            raise FormError("something other than a Plot")

    def observe(self, name: str, answers: Answers, cases: Cases) -> list[Drawing]:
        """The likeliest figure comes first. Any one of them may earn the marks."""
        return _read(name, answers, self.outline(cases.right))

    def accepts(self, found: list[Drawing], expected: Plot, cases: Cases) -> bool:
        return any(not (expected.labels and d.unlabelled) for d in _showing(found, expected, cases))

    def edit_screen(self, name: str, answers: Answers, cases: Cases) -> EditTest | None:
        def sketch(sources: Sequence[str], seconds: float) -> list[Floats]:
            series = answers.edited([sketching(name, sources)], seconds).read(name)
            series = series if isinstance(series, list) else []
            return [one for one in series if isinstance(one, np.ndarray)]

        figures = self.observe(name, answers, cases)
        if not figures or not sketch(answers.code(name), _SECONDS_TO_SKETCH):
            return None
        plots = [fair.expected.layers for fair in cases.fair()]
        with np.errstate(all="ignore"):
            lacking = [one for layers in plots for one in layers if not one.is_in(figures[0])]
        if not (lacking and all(isinstance(layer, Curve | Points | Bars) for layer in lacking)):
            return None

        def draws_more(sources: Sequence[str], seconds: float) -> bool:
            series = [sketched(rows, "markers")[0][0] for rows in sketch(sources, seconds)]
            drawings = [Drawing.read({"panels": [[marks]]}) for marks in series]
            with np.errstate(all="ignore"):
                return any(layer.is_in(drawing) for layer in lacking for drawing in drawings)

        return draws_more

    def judge(self, name: str, answers: Answers, cases: Cases) -> Mark:
        drawings = self.observe(name, answers, cases)
        if not drawings:
            return _no_plot(name)
        for expectation in cases.expectations():
            if not (good := _showing(drawings, expectation.expected, cases)):
                continue
            labelled = not expectation.expected.labels or any(not d.unlabelled for d in good)
            if expectation.mistake or labelled:
                return mark_for(expectation, "", "It shows the right data.")
            return causes.UNLABELLED.mark(f"It shows the right data. {_labels_missing(good[0])}")
        with np.errstate(all="ignore"):
            if any(cases.right.has_marks_in(drawing, cases.right) for drawing in drawings):
                return causes.SWAPPED_NAMES.mark("It shows the right data.")
            return diagnose(name, _likeliest(drawings), cases.right.layers)

    def outline(self, expected: Plot) -> Outline:
        nouns = [layer.noun for layer in _with_parts(expected.layers)]
        return {"layers": nouns, "labels": expected.labels}

    def check_form(self, name: str, answers: Answers, outline: Outline) -> Mark | None:
        drawings = _read(name, answers, outline)
        if not drawings:
            return _no_plot(name)
        faults = [_form_fault(name, drawing, outline) for drawing in drawings]
        return faults[drawings.index(_likeliest(drawings))] if all(faults) else None

    def describe_form(self, name: str, answers: Answers, outline: Outline) -> str:
        drawings = _read(name, answers, outline)
        drawing = next(d for d in drawings if not _form_fault(name, d, outline))
        if drawing.unread:
            return f"{unread(name, drawing)} So it cannot tell whether the right marks are there."
        labels = " and its axis labels" if outline["labels"] else ""
        return f"It has the right kinds of marks{labels}."

    def imitate(self, name: str, code: Code, result: Callable[[], Any]) -> Answers:
        panels = [panel for layer in result().layers for panel in layer.sketch()]
        return Described([{"panels": panels}])


class Described(LocalAnswers):
    """Answers whose figures have already been read."""

    def __init__(self, figures: list[Any]) -> None:
        super().__init__({})
        self.figures = figures

    def drawings(self, name: str) -> list[Any]:
        return self.figures


def _with_parts(layers: Iterable[Layer]) -> Iterator[Layer]:
    for layer in layers:
        yield layer
        yield from _with_parts(layer.parts())


def _read(name: str, answers: Answers, outline: Outline) -> list[Drawing]:
    drawings = list(map(Drawing.read, answers.drawings(name)))
    for drawing in drawings:
        # Shading may show points or a histogram in a way that those layers do not follow.
        if HeatMap.noun not in outline["layers"] and HeatMap.could_be_in(drawing):
            drawing.unread.append("a grid of colours")
    drawings += [drawing.as_proportions() for drawing in drawings if drawing.percent]
    return [d for d in drawings if d.drawn or d.summaries or d.unread or d.hidden]


def _showing(drawings: list[Drawing], plot: Plot, cases: Cases) -> list[Drawing]:
    with np.errstate(all="ignore"):
        return [drawing for drawing in drawings if plot.is_in(drawing, cases.right)]


def _no_plot(name: str) -> Mark:
    return Mark("missing", f"Nothing is drawn in `{name}`.")


def _labels_missing(drawing: Drawing) -> str:
    axes = " and ".join(drawing.unlabelled)
    return f"Label the {axes} {'axes' if len(drawing.unlabelled) > 1 else 'axis'}."


def _likeliest(drawings: list[Drawing]) -> Drawing:
    return next((d for d in drawings if d.drawn or d.summaries or d.unread), drawings[0])


def _form_fault(name: str, drawing: Drawing, outline: Outline) -> Mark | None:
    if drawing.unread:
        return None
    for noun in outline["layers"]:
        if not LAYERS[noun].could_be_in(drawing):
            return absent(drawing, LAYERS[noun], f"`{name}` has no {noun} yet.")
    if outline["labels"] and drawing.unlabelled:
        return Mark("wrong", _labels_missing(drawing))
    return None
