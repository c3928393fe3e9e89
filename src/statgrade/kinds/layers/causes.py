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


@dataclass(frozen=True)
class Symptom(Cause):
    """It says what looks wrong. If an edit of the student's code shows why, the advice goes."""

    advice: str = ""

    def mark(self, seen: str) -> Mark:
        hint = f"{self.hint} {self.advice}".strip()
        mark = Cause(self.name, hint, self.credit).mark(seen)
        mark.seen, mark.provisional = f"{seen} {self.hint}", True
        return mark


SWAPPED = Cause("swapped", "The x and y axes are swapped.", 0.5)
UNLABELLED = Cause("unlabelled_axes", "An axis with no label does not say what it measures.", 0.75)
MISSING = Symptom("layer_missing", "One of the things that the question asks for is not drawn.")
INVISIBLE = Symptom(
    "invisible_marks",
    "Some marks cannot be seen.",
    advice="Check their colour, size and the axis limits; a line through a single point needs a "
    "marker.",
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
OTHER_X = Symptom("other_x", "The y values are right, but they stand at other x values.")
X_UNITS = Symptom(
    "x_rescaled", "The shape is right, but the x axis shows other units or another quantity."
)
NEGATED = Cause("upside_down", "It is upside down: the heights have the wrong sign.")
COMPLEMENT = Cause("complement", "It shows the complement: one minus what was asked.")
X_COMPLEMENT = Cause("x_complement", "The x values are the complement: one minus what was asked.")
CUMULATIVE = Cause("cumulative", "It is cumulative: each height adds up all that comes before it.")
UPPER_TAIL = Cause("upper_tail", "It is cumulative: each height adds up all that comes after it.")
LOGARITHM = Cause("logarithm", "It shows the logarithms of the heights, not the heights.")
NOT_LOGGED = Cause("no_logarithm", "It shows the values themselves, not their logarithms.")
UNSIGNED = Cause("sign_lost", "The heights have lost their signs.")
SQUARED = Cause("squared", "It shows the squares of the heights, not the heights.")
RECIPROCAL = Cause("reciprocal", "It shows one over each height, not the height.")
PERCENT = Cause("percent", "The heights are percentages, where the question asks for proportions.")
SCALED = Symptom("scaled", "The shape is right, but every height is off by the same factor.")
RAISED = Symptom("offset", "The shape is right, but every height is off by the same amount.")
SHIFTED = Symptom(
    "shifted", "The shape is right, but it is shifted sideways.", advice="Check its centre."
)
STRETCHED = Symptom(
    "stretched", "It is too wide or too narrow.", advice="Check what sets its spread or slope."
)
MOVED = Symptom("shifted_and_stretched", "The shape is right, but neither its place nor its width.")
SHORT = Cause("short_range", "It is the right curve, but covers too little of the range.")
COARSE = Cause("coarse_grid", "Its points are right, but too few to show the curve between them.")
WRONG_LABELS = Symptom("wrong_labels", "They are the right heights, at the wrong labels.")
SWAPPED_NAMES = Cause("legend_swapped", "The legend calls the series by each other's names.", 0.5)
ONE_OFF = Cause(
    "one_place_off", "The heights stand one place to the side. Check where the counting starts."
)
WRONG_ORDER = Symptom("wrong_order", "They are the right heights, in the wrong order.")
COUNTS = Cause("counts_for_shares", "The heights are counts, where the question asks for shares.")
SHARES = Cause("shares_for_counts", "The heights are shares, where the question asks for counts.")
NOT_DENSITY = Cause(
    "histogram_scale",
    "It is on the wrong scale. Its heights should be a density: pass `density=True`, or "
    '`stat="density"` in seaborn.',
    0.5,
)
NOT_COUNTS = Cause(
    "histogram_scale", "It is on the wrong scale. Its heights should be counts, not a density.", 0.5
)
FEW_BINS = Cause("too_few_bins", "It has too few bins to show a shape.")
CUT_OFF = Cause("bins_cut_off", "Its bins leave out much of the data.")
MISLABELLED = Cause("wrong_labels", "The right values are drawn, but at the wrong labels.")
GROUP_MISSING = Cause(
    "group_missing",
    "What is drawn is right, but not every group is there. One missing value can hide a group.",
)
POOLED = Cause("groups_pooled", "All the groups are in one box. Draw a box for each.")
OTHER_GROUPS = Cause("other_groups", "It is the right variable, but split into other groups.")
OTHER_ROWS = Cause("other_rows", "It is the right variable. Check which rows go into each box.")
WHISKERS = Cause("whiskers", "The boxes are right, but the whiskers follow no usual rule.", 0.5)
OUTLIERS_DROPPED = Cause("outliers_dropped", "The outliers were taken out before it was drawn.")
OTHER_UNITS = Cause("other_units", "The pattern is right, but the values are in other units.")
LOGGED = Cause("logarithm", "It shows the logarithms of the values, not the values.")
_WHICH_SPREAD = "Check which is asked for: a standard deviation, a standard error or an interval."
BARS_LONG = Cause("error_bars_long", f"They are centred rightly, but too long. {_WHICH_SPREAD}")
BARS_SHORT = Cause("error_bars_short", f"They are centred rightly, but too short. {_WHICH_SPREAD}")
OFF_CENTRE = Cause("error_bars_moved", "Their lengths are right, but not their centres.")
ENDS_AS_LENGTHS = Cause(
    "ends_for_lengths", "`yerr` and `xerr` take distances from the centre, not an interval's ends."
)
OTHER_TOTAL = Cause(
    "shares_of_other_total",
    "They are shares of another total. Check whether rows, columns or all cells should add to 1.",
)
COVARIANCE = Cause("covariance", "It shows covariances, where the question asks for correlations.")
CORRELATION = Cause(
    "correlation", "It shows correlations, where the question asks for covariances."
)
CELLS_MISSING = Cause("cells_missing", "What is drawn is right, but some cells are not there.")
UNSORTED = Cause("sample_unsorted", "Sort the sample before pairing it with the quantiles.")
NOT_QUANTILES = Cause(
    "positions_for_quantiles",
    "The sample stands against evenly spaced numbers, not against the distribution's quantiles.",
)
RANDOM_THEORY = Cause(
    "draws_for_quantiles", "The sample stands against random draws, not against exact quantiles."
)
OTHER_THEORY = Cause(
    "other_quantiles",
    "The sample is right, but not the quantiles. Check the distribution, and that the ith of n "
    "values is placed near the level i / n.",
)
OTHER_SAMPLE = Cause("other_sample", "It is a QQ plot of other values than the question names.")
END_LOST = Cause(
    "end_point_lost",
    "A level of 0 or 1 has an infinite quantile, so an end point is not drawn.",
    0.5,
)
PP_PLOT = Cause("pp_plot", "It compares probabilities (a PP plot), not quantiles.")
NOT_APART = Cause("panels_merged", "The right marks are there, but not each in its own panel.", 0.5)
WRONG_TITLES = Cause("wrong_titles", "The right panels are there, but under the wrong titles.")
PANEL_MISSING = Cause("panel_missing", "Draw all of them in one figure, as `plt.subplots` can.")


def is_whole(values: Floats) -> bool:
    return bool((values == values.round()).all())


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
        models += [(NOT_LOGGED, base**right) for base in (np.e, 10.0)]
        models.append((SCALED, right * (drawn @ right) / (right @ right)))
        models.append((RAISED, right + np.mean(drawn - right)))
    return next((cause for cause, model in models if is_like(drawn, model)), None)


def table_cause(drawn: Floats, right: Floats) -> Cause | None:
    """The slip that makes the `right` table into the one `drawn`. NaN is an unknown cell."""
    shared = np.isfinite(drawn + right)
    mine, theirs = drawn[shared], right[shared]
    if len(mine) < 3:
        return None
    if drawn.shape[0] == drawn.shape[1]:
        for cause, spread, unit in ((COVARIANCE, drawn, right), (CORRELATION, right, drawn)):
            sds = np.sqrt(spread.diagonal())
            if is_like(unit[shared], (spread / np.outer(sds, sds))[shared]):
                return cause
    if _is_shares_of(drawn, right):
        return SHARES if is_whole(theirs) else OTHER_TOTAL
    if _is_shares_of(right, drawn):
        return COUNTS if is_whole(mine) else PERCENT if is_like(mine, 100 * theirs) else OTHER_TOTAL
    if _totals(drawn) and _totals(right) and is_like(drawn, _balanced(right, drawn), 0.002):
        return OTHER_TOTAL
    slip = height_cause(mine, theirs, np.full(len(mine), np.nan))
    return slip if slip in (PERCENT, UNSIGNED, SQUARED, NEGATED, SCALED, LOGARITHM) else None


def _totals(table: Floats) -> list[int | None]:
    """The axes along which it adds up to 1."""
    return [axis for axis in (None, 0, 1) if np.allclose(table.sum(axis), 1, atol=0.02)]


def _is_shares_of(shares: Floats, table: Floats) -> bool:
    return any(is_like(shares, table / table.sum(a, keepdims=True)) for a in _totals(shares))


def _balanced(table: Floats, model: Floats) -> Floats:
    """The table, with its rows and columns rescaled until they have the model's totals."""
    for axis in (0, 1) * 50:
        table = table * model.sum(axis, keepdims=True) / table.sum(axis, keepdims=True)
    return table
