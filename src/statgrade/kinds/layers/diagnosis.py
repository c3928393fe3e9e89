"""Says why a figure does not show all of some layers."""

from collections.abc import Sequence

from statgrade.compare.marks import Mark
from statgrade.inspection.holds import Hold
from statgrade.kinds.layers import causes
from statgrade.kinds.layers.base import Layer
from statgrade.kinds.layers.drawing import Drawing, longest


def unread(name: str, drawing: Drawing) -> str:
    return f"`{name}` has {' and '.join(drawing.unread)}, which the grader cannot read."


def absent(drawing: Drawing, layer: type[Layer], message: str) -> Mark:
    is_hidden = drawing.hidden and (layer.is_easily_hidden or not drawing.drawn)
    return (causes.INVISIBLE if is_hidden else causes.MISSING).mark(message)


def diagnose(name: str, drawing: Drawing, layers: Sequence[Layer]) -> Mark:
    shown = [layer for layer in layers if layer.is_in(drawing)]
    faulty = [layer for layer in layers if not any(layer is other for other in shown)]
    # Marks that are right for one layer must not be taken for a wrong try at another.
    traces = longest(drawing.traces) if shown else []
    rest = drawing.without([t for t in traces if any(one.is_in(Drawing([t])) for one in shown)])
    tried = [layer.explain(name, rest) for layer in faulty if layer.was_tried_in(rest)]
    mark = next((mark for mark in tried if mark.mistake), None)
    if drawing.unread and (mark is None or mark.mistake == causes.PANEL_MISSING.name):
        message = f"{unread(name, drawing)} Staff will look at it."
        return Mark("held", message, hold=Hold("plot"))
    if mark is None:
        lacking = next((layer for layer in faulty if not layer.was_tried_in(rest)), None)
        if lacking is None:
            return tried[0]
        other = "other " if any(layer.noun == lacking.noun for layer in shown) else ""
        return absent(drawing, type(lacking), f"`{name}` has no {other}{lacking.noun}.")
    if len(faulty) > 1 and any(other.mistake != mark.mistake for other in tried):
        mark.credit = 0.0  # a second fault
    if len(tried) < len(faulty):
        mark.credit = 0.0
    return mark
