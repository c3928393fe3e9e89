"""Decides whether a student's random value fits a reference's, with as few runs as will do."""

import ast
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

import numpy as np

from statgrade.compare.chance import Gap
from statgrade.compare.draws import FEWER, PILOT, Draws
from statgrade.compare.forms import FormError
from statgrade.inspection.answers import Answers
from statgrade.inspection.namespace import LocalAnswers
from statgrade.inspection.reruns import rerun

# "near" needs somewhat fewer repetitions than the reference's to explain it, "far" many fewer.
Fit = Literal["fits", "near", "far", "shifted", "unsteady"]
_STAGES = ((4, PILOT), (8, 32), (16, 32), (32, 64))  # runs of the student's code, and draws
_SECONDS = 15.0  # of processor time, after which no further run is started
_SLOW = 1.0  # a run that takes longer is repeated only if the value is unusual
_FEW = 6  # the draws of a mistake


class Imitation(LocalAnswers):
    """The answer of a student whose code acts as these draws do."""

    def __init__(self, name: str, draw: Callable[[int], Any]) -> None:
        super().__init__({name: draw(0)})
        self.draw = draw


class Runs:
    """The student's value, and those that their code gives under other seeds."""

    def __init__(self, name: str, found: Any, answers: Answers, seed: int, right: Draws) -> None:
        self.name, self.found, self.answers, self.seed = name, found, answers, seed
        self.right = right
        self.again: list[Any] = []
        self.seconds, self.has_failed = 0.0, False

    @cached_property
    def sources(self) -> list[str]:
        return self.answers.code(self.name)

    @cached_property
    def is_typed(self) -> bool:
        """Whether its statements hold nothing but numbers, and names that they set themselves."""
        if isinstance(self.answers, Imitation):
            return False
        names: list[ast.Name] = []
        for source in self.sources:
            with suppress(SyntaxError, ValueError, RecursionError):
                nodes = list(ast.walk(ast.parse(source)))
                if any(getattr(node, "attr", "") == "random" for node in nodes):
                    return False
                names += (node for node in nodes if isinstance(node, ast.Name))
        known = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        return {name.id for name in names} <= known | {"np", "pd", "round", "float", "dict"}

    def mentions(self, names: Collection[str]) -> bool:
        return not set(re.findall(r"\w+", " ".join(self.sources))).isdisjoint(names)

    def more(self, size: int) -> bool:
        """Run the code until it has run so often. False if it is too slow, or does not run."""
        while len(self.again) < size and self.seconds < _SECONDS and not self.has_failed:
            if isinstance(self.answers, Imitation):
                value, seconds = self.answers.draw(len(self.again) + 1), 0.0
            else:
                seed = self.seed + len(self.again) + 1
                value, seconds = rerun(self.answers, self.name, self.sources, seed)
            self.seconds += seconds
            try:
                self.right.columns(value)
                self.again.append(value)
            except FormError:
                self.has_failed = True
        return len(self.again) >= size

    @cached_property
    def varies(self) -> bool:
        """Whether its code can be run again, and draws at random."""
        if self.is_typed or not self.more(_STAGES[0][0]):
            return False
        rows = np.array([self.right.columns(value) for value in self.again])
        return bool((np.ptp(rows, axis=0) > 1e-9 * np.abs(rows).max(axis=0)).any())

    @property
    def is_repeatable(self) -> bool:
        """Whether the runs resemble what was found. On their own, statements may give another."""
        rows = np.array([self.right.columns(value) for value in self.again])
        apart = np.abs(self.right.columns(self.found) - rows.mean(axis=0))
        usual = 10 * np.ptp(rows, axis=0) + 3 * Gap([self.found], self.right, PILOT).sd
        return bool((apart <= usual).all())

    @property
    def is_slow(self) -> bool:
        return not self.is_typed and self.more(1) and self.seconds > _SLOW * len(self.again)

    @property
    def is_undrawn(self) -> bool:
        """Whether it is a sample that no chance went into, such as a table's first rows."""
        return self.right.is_sample and self.right.has_own_draws and self.is_constant

    @property
    def is_erratic(self) -> bool:
        """Whether it has so few repetitions that no other cause can be told."""
        if not self.varies:
            return False
        gap = Gap(self.again, self.right, PILOT)
        is_wild = (gap.usual_sd > 4 * gap.sd + gap.slack) & ~gap.is_lumpy
        return bool(is_wild.any() and (gap.gap <= 2 * gap.own_sd + gap.sd).all())

    @property
    def is_constant(self) -> bool:
        """Whether its code was run again, and computes the same under every seed."""
        if self.is_typed or not self.more(1) or (not self.right.is_sample and self.varies):
            return False
        again, found = map(self.right.entries, (self.again[0], self.found))
        return again.shape == found.shape and np.allclose(again, found, 1e-9, 1e-12)

    @property
    def values(self) -> list[Any]:
        return self.again if self.varies else [self.found]


def is_typical(found: Any, draws: Draws) -> bool:
    """Whether one value is so close that no further run is worth its time."""
    gap = Gap([found], draws, PILOT)
    return gap.is_within(_close_enough(found, draws, gap))


def _close_enough(found: Any, draws: Draws, gap: Gap) -> float:
    """In sds. A sample's summaries are so steady that every real mistake lies far beyond this."""
    if draws.is_sample:
        fewer = len(draws.entries(draws.first)) / len(draws.entries(found))
        return 3 * float(np.sqrt(max(1.0, fewer)))
    return 1.0 if len(gap.sd) <= 6 else 2.0


def fit(runs: Runs, draws: Draws, level: float) -> Fit:
    """A right answer is "shifted" or "unsteady" with a chance of at most `level`."""
    if draws.is_shuffle:
        return "fits" if is_typical(runs.found, draws) else "shifted"
    if (runs.is_slow and Gap([runs.found], draws, PILOT).is_within(2.5)) or not runs.varies:
        return _fit_alone(runs.found, draws, level)
    verdict = _fit_of_runs(runs, draws, level)
    if verdict and (verdict == "fits" or runs.is_repeatable):
        return verdict
    return _fit_alone(runs.found, draws, level)


def _fit_of_runs(runs: Runs, draws: Draws, level: float) -> Fit | None:
    """None if the code is too slow for the runs that it would take."""
    for size, reference in _STAGES:
        if not runs.more(size):
            return None
        gap = Gap(runs.again[:size], draws, reference)
        if _agrees(runs, draws, gap):
            return "fits"
        if gap.is_gross(level) or gap.is_shifted(level):
            return "shifted"
        if not draws.is_sample and gap.is_unsteady(level):
            return "unsteady"
    return "fits"


def _agrees(runs: Runs, draws: Draws, gap: Gap) -> bool:
    is_steady = (gap.own_sd <= 4 * gap.sd + gap.slack).all()
    close = _close_enough(runs.found, draws, gap)
    return bool(is_steady) and gap.is_within(np.maximum(close, gap.error / gap.sd))


def clearly_fits(runs: Runs, draws: Draws) -> bool:
    """For edited code. It is not enough that it cannot be shown to be wrong."""
    if not Gap([runs.found], draws, PILOT).is_within(10) or runs.is_undrawn:
        return False
    if draws.is_shuffle:
        return is_typical(runs.found, draws)
    if not runs.varies:
        return is_typical(runs.found, draws) and bool(draws.repetitions.any())
    size, reference = _STAGES[1]
    return runs.more(size) and _agrees(runs, draws, Gap(runs.again, draws, reference))


def _fit_alone(found: Any, draws: Draws, level: float) -> Fit:
    """A typed value, whose number of repetitions nobody knows."""
    gap = Gap([found], draws, PILOT)
    if gap.is_within(3):
        return "fits"
    if gap.is_gross(level):
        return "shifted"
    gap = Gap([found], draws, _STAGES[-1][1])
    limit = gap.single_limit(level)
    was_drawn = (gap.beyond_slack(gap.mine - gap.theirs) == 0).any(axis=0)
    limits = np.where(was_drawn, np.inf, limit)
    if gap.is_within(limits):
        return "fits"
    if gap.is_within(np.sqrt(2) * limits):
        return "near"
    if gap.is_too_common(draws.repetitions, level):
        return "shifted"
    # The next value of a lumpy column may lie this far off: an interval's is set by its width.
    size = np.abs(gap.theirs.mean(axis=0))
    reach = gap.is_lumpy * (size[2] / 2 if len(size) == 3 else size / 5) / gap.sd
    return "far" if gap.is_within(np.maximum(np.sqrt(FEWER) * limits, reach)) else "shifted"


def distance(runs: Runs, other: Draws) -> float:
    """In standard errors, from a mistake's values or from those that follow from a wrong answer."""
    right = Gap(runs.values, runs.right, PILOT)
    try:
        mine = np.array([runs.right.columns(value) for value in runs.values]).mean(axis=0)
        theirs = [runs.right.columns(other.first)]
        # Most mistakes are far off, and are spared their other draws.
        if (np.abs(mine - theirs[0]) > 10 * right.sd + right.slack + np.abs(mine) / 3).any():
            return np.inf
        rows = np.array([runs.right.columns(value) for value in other.values(_FEW)])
    except FormError:
        return np.inf
    sd = rows.std(axis=0, ddof=1)
    # One that rests on a single draw of an earlier answer is as far off as any draw is.
    is_single = sd <= 1e-9 * np.abs(rows).max(axis=0)
    sd = np.where(is_single, right.sd, np.maximum(sd, right.sd / 2))
    own = np.maximum(right.own_sd, sd) ** 2 / right.runs
    error = np.sqrt(own + sd**2 / np.where(is_single, 1, _FEW))
    return float((right.beyond_slack(mine - rows.mean(axis=0)) / error).max())
