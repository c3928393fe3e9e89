"""A plot of a sample's quantiles against a distribution's."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from statgrade.compare.forms import Floats
from statgrade.kinds.layers import causes
from statgrade.kinds.layers.base import SLACK, Layer, counted, finite_values
from statgrade.kinds.layers.causes import Cause, is_like
from statgrade.kinds.layers.drawing import Drawing, Sketch, longest, sketched

# The ith of n values is plotted at (i - a) / (n + 1 - 2a), for one of these a.
_OFFSETS = (0.5, 0, 0.3, 0.3175, 1 / 3, 0.375, 0.4, 0.44)
_FEWEST = 4
_FEWEST_LEVELS = 15  # where chosen quantiles are plotted, and not every value


class QQ(Layer):
    """A QQ plot of `data` against a scipy `distribution`, by default the normal.

    Either axis may hold the data, and either may be standardised.
    """

    noun: ClassVar[str] = "QQ plot"

    def __init__(self, data: ArrayLike, distribution: Any = None) -> None:
        from scipy import stats

        self.values = finite_values(data)
        self.distribution = stats.norm if distribution is None else distribution

    def has_data(self) -> bool:
        return len(self.values) >= _FEWEST and bool(np.ptp(self.values))

    def describe(self) -> str:
        name = getattr(getattr(self.distribution, "dist", self.distribution), "name", "given")
        family = "normal" if name == "norm" else name
        return (
            f"a QQ plot of {counted(len(self.values), 'value')} against the {family} distribution"
        )

    @classmethod
    def could_be_in(cls, drawing: Drawing) -> bool:
        return any(_pairs(drawing))

    def is_in(self, drawing: Drawing) -> bool:
        return any(self._is_right(*pair) for pair in _pairs(drawing))

    def _is_right(self, theory: Floats, sample: Floats) -> bool:
        return (self._is_sample(sample) and self.is_theory(theory)) or self._is_by_level(
            theory, sample
        )

    def _is_sample(self, drawn: Floats) -> bool:
        return _is_rescaled(drawn, self.values, SLACK)

    def is_theory(self, drawn: Floats, slack: float = SLACK / 3) -> bool:
        """Whether these are the distribution's quantiles, under some usual plotting positions."""
        return any(_is_rescaled(drawn, usual, slack) for usual in self._quantiles)

    @cached_property
    def _quantiles(self) -> Floats:
        return np.asarray(self.distribution.ppf(_positions(len(self.values))), float)

    def _is_by_level(self, theory: Floats, sample: Floats) -> bool:
        """Whether each point is the two quantiles at one level, as when percentiles are plotted."""
        values, size = self.values, len(self.values)
        if len(theory) < _FEWEST_LEVELS:
            return False
        standard = (values - values.mean()) / values.std()
        fitted = (theory - values.mean()) / values.std()
        fitted = fitted * self.distribution.std() + self.distribution.mean()
        for levels in map(self.distribution.cdf, (theory, fitted)):
            if not (levels[0] <= 0.06 and levels[-1] >= 0.94 and (np.diff(levels) >= 0).all()):
                continue
            ranks = [np.floor(levels * (size + 1) - 1 - levels), np.ceil(levels * (size + 1) - 1)]
            slope, intercept = np.polyfit(np.quantile(values, levels), sample, 1)
            for scale in (values, standard, intercept + slope * values):
                low, high = scale[np.clip(ranks, 0, size - 1).astype(int)]
                slack = SLACK * np.ptp(scale)
                if slope > 0 and ((sample >= low - slack) & (sample <= high + slack)).all():
                    return True
        return False

    def cause(self, drawing: Drawing) -> Cause | None:
        return next(filter(None, (self._slip(*pair) for pair in _pairs(drawing))), None)

    def _slip(self, theory: Floats, sample: Floats) -> Cause | None:
        size, ordered = len(self.values), np.sort(sample)
        if len(sample) != size:
            if not np.isin(sample.round(9), self.values.round(9)).all():
                return None
            return causes.END_LOST if 0 < size - len(sample) <= 2 else causes.PART
        is_even = is_like(theory, np.linspace(theory[0], theory[-1], size))
        if self._is_sample(ordered) and self.is_theory(theory):
            return causes.UNSORTED
        if self._is_sample(sample):
            if is_even:
                return causes.NOT_QUANTILES
            # Quantiles bend smoothly, and random draws do not.
            turns = (np.diff(np.sign(np.diff(theory, 2).round(12))) != 0).sum()
            return causes.RANDOM_THEORY if turns > size / 4 else causes.OTHER_THEORY
        if is_even and 0 <= min(theory[0], sample[0]) <= max(theory[-1], sample[-1]) <= 1:
            return causes.PP_PLOT
        if self.is_theory(theory):
            is_log = _is_rescaled(sample, np.log(self.values), SLACK)
            return causes.LOGGED if is_log else causes.OTHER_SAMPLE
        return None

    def sketch(self) -> Sketch:
        return sketched(np.column_stack([self._quantiles[0], self.values]), "markers")


def _pairs(drawing: Drawing) -> Iterator[tuple[Floats, Floats]]:
    """Each series as theory and sample, either way round, in the order of the theory."""
    for trace in longest([t for t in drawing.series(_FEWEST) if not t.turned]):
        for theory, sample in (trace.rows.T, trace.rows.T[::-1]):
            order = np.lexsort((sample, theory))
            yield theory[order], sample[order]


def _positions(size: int) -> Floats:
    ranks = np.arange(1, size + 1)
    usual = [(ranks - a) / (size + 1 - 2 * a) for a in _OFFSETS]
    filliben = (ranks - 0.3175) / (size + 0.365)  # scipy's, whose ends are exact medians
    filliben[[0, -1]] = 1 - 0.5 ** (1 / size), 0.5 ** (1 / size)
    return np.array([*usual, filliben])


def _is_rescaled(drawn: Floats, model: Floats, slack: float) -> bool:
    """Whether they are the model's values, in any units."""
    if len(drawn) != len(model):
        return False
    centred = model - model.mean()
    slope = centred @ drawn / (centred @ centred)
    return bool(slope > 0) and is_like(drawn, drawn.mean() + slope * centred, slack)
