"""Whether the gap between a student's random values and a reference's is within chance.

docs/kinds/random.md gives the rules, and says which bounds are exact.
"""

from collections.abc import Sequence
from functools import cache
from math import comb
from typing import Any

import numpy as np
from scipy.special import bdtrc, fdtri, stdtrit

from statgrade.compare.closeness import MIN_FIGURES, NOISE
from statgrade.compare.draws import FEWER, Draws, denominator
from statgrade.compare.forms import Floats

_TESTS = 8  # a column is tested on two sides, at up to four stages


class Gap:
    """Between the student's values, one for each run of their code, and `size` draws.

    Each attribute has an entry for each column of `Draws.columns`.
    """

    def __init__(self, values: Sequence[Any], draws: Draws, size: int) -> None:
        self.mine = np.array([draws.columns(value) for value in values])
        self.theirs = draws.rows(size)
        self.runs, self.size = len(self.mine), len(self.theirs)
        centre = self.theirs.mean(axis=0)
        with np.errstate(divide="ignore"):
            step = np.where(draws.repetitions > 0, 1 / draws.repetitions, 0.0)
        noise = NOISE * np.abs(centre) + 1e-12 * np.abs(self.theirs).max() + 1e-300
        sd = _midway(self.theirs.std(axis=0, ddof=1), centre, self.mine.mean(axis=0), step)
        self.sd = np.max([sd, step, noise], axis=0)
        self.own_sd = self.mine.std(axis=0, ddof=1) if self.runs > 1 else 0 * self.sd
        distinct = [len(np.unique(np.round(c))) for c in ((self.theirs - centre) / noise).T]
        # A bootstrapped median has few values, and may rarely take one that no draw showed.
        self.is_lumpy = (2 * np.array(distinct) <= self.size) & (step == 0)
        self.slack = (
            noise + self._rounding(values, draws) + self._added_one(step) * (1 - centre.clip(0, 1))
        )
        self.shift = self.mine.mean(axis=0) - centre
        self.gap = self.beyond_slack(self.shift)

    def beyond_slack(self, shift: Floats) -> Floats:
        return np.asarray(np.maximum(np.abs(shift) - self.slack, 0))

    def _rounding(self, values: Sequence[Any], draws: Draws) -> Floats:
        """Half the last digit. Fewer than three figures do where the rest would be noise."""
        if draws.is_sample:
            return np.full(len(self.sd), _half_unit(draws.entries(values[0]), 0.0))
        halves = [_half_unit(column, sd) for column, sd in zip(self.mine.T, self.sd, strict=True)]
        if len(draws.entries(values[0])) == 2:
            halves[2] = halves[0] + halves[1]
        return np.array(halves)

    def _added_one(self, step: Floats) -> Floats:
        """What counting the observed data as one more repetition does to a share."""
        own = [
            1 / (denominator(c) or np.inf) if s else 0.0
            for c, s in zip(self.mine.T, step, strict=True)
        ]
        return np.asarray(step + np.where(self.mine.any(axis=0), np.minimum(own, FEWER * step), 0))

    @property
    def error(self) -> Floats:
        """The standard error of `shift`."""
        return np.asarray(np.sqrt(self.own_sd**2 / self.runs + self.sd**2 / self.size))

    def is_within(self, sds: float | Floats) -> bool:
        return bool((self.gap <= sds * self.sd).all())

    def single_limit(self, level: float) -> float:
        """In how many sds one more draw lies, but for a chance of `level` over all tests."""
        return self._critical(self.size - 1, level) * float(np.sqrt(1 + 1 / self.size))

    def is_gross(self, level: float) -> bool:
        """Whether even a tenth of the repetitions could not explain it."""
        spread = np.sqrt(FEWER / self.runs + 1 / self.size)
        limit = self._critical(self.size - 1, level) * spread * self.sd
        least = self.beyond_slack(np.abs(self.mine - self.theirs.mean(axis=0)).min(axis=0))
        return bool(((least > limit) & ~self.is_lumpy).any())

    def is_too_common(self, repetitions: Floats, level: float) -> bool:
        """Whether a share is too high for a binomial with a tenth of the repetitions."""
        place = (repetitions > 0) & (self.shift > 0)
        trials = (repetitions[place] / FEWER).astype(int)
        centre = self.theirs.mean(axis=0)[place]
        most = centre + 5 * np.sqrt(
            (centre + 1 / (trials * self.size)) / (trials * FEWER * self.size)
        )
        seen = np.floor((centre + self.gap[place]) * trials)
        return bool((bdtrc(seen - 1, trials, most.clip(0, 1)) < self._each(level)).any())

    def is_shifted(self, level: float) -> bool:
        """Both Welch's test, which allows other repetitions, and an exact rank test must say so."""
        limit = self._critical(min(self.runs, self.size) - 1, level) * self.error
        most = _most_crossings(self.runs, self.size, self._each(level))
        side = np.sign(self.shift)
        crossings = (side * (self.mine[:, None] - self.theirs) <= self.slack).sum(axis=(0, 1))
        return bool(((self.gap > limit) & (crossings <= most)).any())

    def is_unsteady(self, level: float) -> bool:
        """Whether the student's values vary more than a tenth of the repetitions explains."""
        ratio = FEWER * fdtri(self.runs - 1, self.size - 1, 1 - self._each(level))
        limit = np.sqrt(ratio) * self.sd + self.slack
        return bool(((self.usual_sd > limit) & ~self.is_lumpy).any())

    @property
    def usual_sd(self) -> Floats:
        """The student's sd, but not if that comes from a rare, wild value."""
        median = np.median(np.abs(self.mine - np.median(self.mine, axis=0)), axis=0)
        return np.asarray(np.minimum(self.own_sd, 2 * median))

    def _each(self, level: float) -> float:
        return level / _TESTS / len(self.sd)

    def _critical(self, freedom: int, level: float) -> float:
        return -float(stdtrit(freedom, self._each(level)))


def _midway(sd: Floats, centre: Floats, other: Floats, step: Floats) -> Floats:
    """A share varies less near 0 and 1, so its sd is taken midway, on the arcsine scale."""
    start, end = (np.arcsin(np.sqrt(np.clip(share, 0, 1))) for share in (centre, other))
    binomial = np.sqrt(step) * np.sin(start + end) / 2
    is_usual = (step > 0) & (np.minimum(centre, 1 - centre) > 3 * step)
    scaled = sd * np.sin(start + end) / np.where(is_usual, np.sin(2 * start), 1)
    return np.where(step > 0, np.maximum(binomial, is_usual * scaled), sd)


def _half_unit(values: Floats, sd: float) -> float:
    size = float(np.abs(values).max())
    third = 10.0 ** (np.floor(np.log10(size)) - MIN_FIGURES + 1) if size else 0.0
    for decimals in range(-6, 7):
        scaled = values * 10.0**decimals
        if np.abs(scaled - scaled.round()).max() < 1e-9 * min(1, np.abs(scaled).max() or 1):
            # A value such as 0.5 may have been rounded at any later digit, to 0.500.
            units = 10.0 ** -np.arange(decimals, decimals + 20, dtype=float)
            return float(next(iter(units[units <= max(1.01 * third, 5 * sd)]), 0.0) / 2)
    return 0.0


@cache
def _most_crossings(n: int, m: int, level: float) -> int:
    """The largest value of Mann and Whitney's U that is rarer than `level`, or -1."""
    ways = [1] + [0] * (n * m)
    for i in range(1, n + 1):  # the coefficients of the Gaussian binomial
        for u in range(n * m, m + i - 1, -1):
            ways[u] -= ways[u - m - i]
        for u in range(i, n * m + 1):
            ways[u] += ways[u - i]
    return int((np.cumsum(np.array(ways, float)) <= level * comb(n + m, n)).sum()) - 1
