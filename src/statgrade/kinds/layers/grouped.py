"""What layers share that have one mark for each group, in any order."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import numpy as np

from statgrade.compare.forms import Floats, FormError
from statgrade.compare.marks import Mark
from statgrade.kinds.layers import causes
from statgrade.kinds.layers.base import Layer
from statgrade.kinds.layers.causes import Cause
from statgrade.kinds.layers.drawing import Drawing, Sketch, Trace, sketched
from statgrade.kinds.layers.naming import Flags, may_bear, paired, pairs_off

_MAX_MARKS = 2000


class Grouped(Layer):
    """A group's label is one name or, where groups are crossed, a pair of names."""

    style: ClassVar[str]  # of its marks
    labels: list[Any]  # "" for a group with no name

    def set_labels(self, labels: Iterable[Any] | None, groups: int) -> None:
        self.labels = [""] * groups if labels is None else list(labels)
        if len(self.labels) != groups:
            raise FormError(f"a {self.noun} whose labels and groups differ in number")

    @abstractmethod
    def fits(self, rows: Floats) -> Flags:
        """For each mark and group, whether the mark shows that group's numbers."""

    @abstractmethod
    def slip(self, marks: Trace) -> Cause | None:
        """Why the marks have other numbers."""

    def is_in(self, drawing: Drawing) -> bool:
        return any(self.is_shown_by(marks) for marks in self.marks_in(drawing))

    def is_shown_by(self, marks: Trace) -> bool:
        fits = self.fits(marks.rows)
        return any(pairs_off(fits & allowed) for allowed in self.namings(marks))

    @classmethod
    def could_be_in(cls, drawing: Drawing) -> bool:
        return bool(cls.marks_in(drawing))

    @classmethod
    def marks_in(cls, drawing: Drawing) -> list[Trace]:
        """All the upright marks of its style, and all the sideways ones."""
        every = [t for t in (*drawing.drawn, *drawing.summaries) if t.style == cls.style]
        pooled = []
        for turned in (False, True):
            if traces := [trace for trace in every if trace.turned == turned]:
                rows = np.concatenate([trace.rows for trace in traces])[:_MAX_MARKS]
                names = [name for trace in traces for name in trace.every_name][:_MAX_MARKS]
                pooled.append(Trace(rows, names, cls.style, turned))
        return pooled

    def namings(self, marks: Trace) -> list[Flags]:
        """Which groups each mark may stand for, by the readings of its names that tell the most."""
        ticks, keys = zip(*marks.every_name, strict=True)
        if all(isinstance(label, tuple) and len(label) == 2 for label in self.labels):
            first, second = zip(*self.labels, strict=True)
            nestings = [(first, second), (second, first)]
            readings = [may_bear(ticks, a, marks.places) & may_bear(keys, b) for a, b in nestings]
            readings.append(may_bear(ticks, self.labels))
        else:
            readings = [may_bear(ticks, self.labels, marks.places), may_bear(keys, self.labels)]
        fewest = min(reading.sum() for reading in readings)
        return [reading for reading in readings if reading.sum() == fewest]

    def in_order(self, marks: Trace) -> Floats | None:
        """Each group's mark, by name or else in the order drawn. None if some have none."""
        allowed = self.namings(marks)[0]
        if allowed.all():
            return marks.rows if len(marks.rows) == len(self.labels) else None
        found = paired(allowed)
        return marks.rows[found] if (found >= 0).all() else None

    def cause(self, drawing: Drawing) -> Cause | None:
        for marks in self.marks_in(drawing):
            fits = self.fits(marks.rows)
            if pairs_off(fits):
                return causes.MISLABELLED
            if cause := self.slip(marks):
                return cause
            if len(marks.rows) < len(self.labels) and pairs_off(fits.T):
                return causes.GROUP_MISSING
        return None

    def explain(self, name: str, drawing: Drawing) -> Mark:
        """Where only some marks are wrong, it names them as the student did."""
        mark = super().explain(name, drawing)
        marks = max(self.marks_in(drawing), key=lambda marks: len(marks.rows))
        right = (self.fits(marks.rows) & self.namings(marks)[0]).any(axis=1)
        names = (", ".join(filter(None, marks.every_name[i])) for i in np.flatnonzero(~right))
        wrong = [f"“{name}”" for name in dict.fromkeys(names) if name]
        if right.any() and wrong and not mark.mistake:
            mark.message += f" Look at {' and '.join(wrong[:3])}."
        return mark

    def sketch_of(self, rows: Sequence[Any] | Floats) -> Sketch:
        pairs = (label if isinstance(label, tuple) else (label, "") for label in self.labels)
        return sketched(rows, self.style, [[str(pair[0]), str(pair[-1])] for pair in pairs])
