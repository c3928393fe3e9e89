"""The slips that can be told from what a figure draws. No hint holds a number of the answer."""

from dataclasses import dataclass

import numpy as np

from statgrade.compare.forms import Floats
from statgrade.compare.marks import Mark


@dataclass(frozen=True)
class Cause:
    name: str
    hint: str
    credit: float = 0.0

    def mark(self, seen: str) -> Mark:
        message = f"{seen} {self.hint}"
        return Mark(
            "mistake" if self.credit else "wrong", message, self.credit, self.name, self.hint
        )


SWAPPED = Cause("swapped", "The x and y axes are swapped.", 0.5)
UNLABELLED = Cause("unlabelled_axes", "An axis with no label does not say what it measures.", 0.75)
MISSING = Cause("layer_missing", "One of the things that the question asks for is not drawn.")
INVISIBLE = Cause(
    "invisible_marks",
    "Some marks cannot be seen. Check their colour, size and the axis limits; a line through a "
    "single point needs a marker.",
)
PART = Cause("part_of_the_data", "Only part of the data is drawn.")
SORTED = Cause(
    "sorted_separately", "The x and y values were put in order separately, which breaks the pairs."
)
REORDERED = Cause("paired_wrongly", "The right x and y values are there, but paired wrongly.")
BY_POSITION = Cause(
    "plotted_by_position",
    "The x axis counts positions in the array. Give the x values as well as the y values.",
)
OTHER_X = Cause("other_x", "The y values are right, but they stand at other x values.")
X_UNITS = Cause(
    "x_rescaled", "The shape is right, but the x axis shows other units or another quantity."
)
NEGATED = Cause("upside_down", "It is upside down: the heights have the wrong sign.")
COMPLEMENT = Cause("complement", "It shows the complement: one minus what was asked.")
X_COMPLEMENT = Cause("x_complement", "The x values are the complement: one minus what was asked.")
CUMULATIVE = Cause("cumulative", "It is cumulative: each height adds up all that comes before it.")
UPPER_TAIL = Cause("upper_tail", "It is cumulative: each height adds up all that comes after it.")
LOGARITHM = Cause("logarithm", "It shows the logarithms of the heights, not the heights.")
UNSIGNED = Cause("sign_lost", "The heights have lost their signs.")
SQUARED = Cause("squared", "It shows the squares of the heights, not the heights.")
RECIPROCAL = Cause("reciprocal", "It shows one over each height, not the height.")
PERCENT = Cause("percent", "The heights are percentages, where the question asks for proportions.")
SCALED = Cause("scaled", "The shape is right, but every height is off by the same factor.")
RAISED = Cause("offset", "The shape is right, but every height is off by the same amount.")
SHIFTED = Cause("shifted", "The shape is right, but it is shifted sideways. Check its centre.")
STRETCHED = Cause("stretched", "It is too wide or too narrow. Check what sets its spread or slope.")
MOVED = Cause("shifted_and_stretched", "The shape is right, but neither its place nor its width.")
SHORT = Cause("short_range", "It is the right curve, but covers too little of the range.")
COARSE = Cause("coarse_grid", "Its points are right, but too few to show the curve between them.")
WRONG_LABELS = Cause("wrong_labels", "They are the right heights, at the wrong labels.")
WRONG_ORDER = Cause("wrong_order", "They are the right heights, in the wrong order.")
COUNTS = Cause("counts_for_shares", "The heights are counts, where the question asks for shares.")
SHARES = Cause("shares_for_counts", "The heights are shares, where the question asks for counts.")
NOT_DENSITY = Cause(
    "histogram_scale",
    "It is on the wrong scale. Its heights should be a density: pass `density=True`.",
    0.5,
)
NOT_COUNTS = Cause(
    "histogram_scale", "It is on the wrong scale. Its heights should be counts, not a density.", 0.5
)
FEW_BINS = Cause("too_few_bins", "It has too few bins to show a shape.")
CUT_OFF = Cause("bins_cut_off", "Its bins leave out much of the data.")


def is_like(drawn: Floats, model: Floats, slack: float = 0.01) -> bool:
    """Whether heights follow a model, to a share of its range. Any flat line is like no model."""
    spread = np.ptp(model)
    return bool(0 < spread < np.inf and (np.abs(drawn - model) <= slack * spread).all())


def height_cause(drawn: Floats, right: Floats, totals: Floats) -> Cause | None:
    """The slip that makes the `right` heights into those `drawn`. `totals` is their running sum."""
    if len(right) < 3:
        return None
    models = [
        (NEGATED, -right),
        (COMPLEMENT, 1 - right),
        (PERCENT, 100 * right),
        (CUMULATIVE, totals),
        (UPPER_TAIL, totals[-1] - totals),
        (UPPER_TAIL, totals[-1] - np.append(0, totals[:-1])),
        (LOGARITHM, np.log(right)),
    ]
    if not is_like(drawn, right):
        models += [(UNSIGNED, np.abs(right)), (SQUARED, right**2), (RECIPROCAL, 1 / right)]
        models.append((SCALED, right * (drawn @ right) / (right @ right)))
        models.append((RAISED, right + np.mean(drawn - right)))
    return next((cause for cause, model in models if is_like(drawn, model)), None)
