"""Box plots, with any usual rule for quartiles and whiskers."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from statgrade.compare.forms import Floats
from statgrade.kinds.layers import causes
from statgrade.kinds.layers.base import SLACK, counted, finite_values
from statgrade.kinds.layers.causes import Cause, is_like
from statgrade.kinds.layers.drawing import Sketch, Trace
from statgrade.kinds.layers.grouped import Grouped
from statgrade.kinds.layers.naming import Flags, pairs_off

_QUARTILES = [0.25, 0.5, 0.75]
_METHODS: tuple[Any, ...] = (
    "linear",
    "midpoint",
    "hazen",
    "weibull",
    "median_unbiased",
    "inverted_cdf",
    "averaged_inverted_cdf",
)
_REACHES = (1.5, 1, 2, 2.5, 3)  # in interquartile ranges
_TAILS = np.array([0, 0.01, 0.02, 0.025, 0.05, 0.09, 0.1])


class Boxes(Grouped):
    """A box for each group of `data`, in any order.

    `data` is a dict or a `groupby` of values, a table with a column for each group, a list of
    groups, or the values of a single box.
    """

    noun: ClassVar[str] = "box plot"
    style: ClassVar[str] = "boxes"
    is_easily_hidden: ClassVar[bool] = False  # the white dot in a violin is no hidden box

    def __init__(self, data: Any, labels: Iterable[Any] | None = None) -> None:
        if hasattr(data, "ngroups"):
            data = dict(iter(data))
        if isinstance(data, Mapping | pd.DataFrame):
            labels = list(data.keys()) if labels is None else labels
            data = [values for _, values in data.items()]
        elif not np.ndim(next(iter(data), 0)):
            data = [data]
        groups = [finite_values(values) for values in data]
        self.set_labels(labels, len(groups))
        self.labels = [name for name, group in zip(self.labels, groups, strict=True) if len(group)]
        self.groups = [group for group in groups if len(group)]

    def has_data(self) -> bool:
        return bool(self.groups)

    def in_units(self, factor: float) -> "Boxes":
        return Boxes([factor * group for group in self.groups], self.labels)

    def describe(self) -> str:
        values = counted(sum(map(len, self.groups)), "value")
        return f"a box plot of {values} in {counted(len(self.groups), 'group')}"

    @cached_property
    def usual(self) -> Floats:
        """Each group's five numbers as matplotlib draws them, from the bottom up."""
        quartiles = [np.quantile(group, _QUARTILES) for group in self.groups]
        ends = [_whiskers(g, q[0], q[2])[0] for g, q in zip(self.groups, quartiles, strict=True)]
        return np.column_stack([np.array(ends)[:, 0], quartiles, np.array(ends)[:, 1]])

    @cached_property
    def slack(self) -> float:
        return float(SLACK * np.ptp(self.usual)) or 1e-9

    def fits(self, rows: Floats) -> Flags:
        fits = self.has_quartiles(rows)
        for mark, group in zip(*np.nonzero(fits), strict=True):
            ends = _whiskers(self.groups[group], rows[mark, 2], rows[mark, 4])
            fits[mark, group] = (np.abs(ends - rows[mark, [1, 5]]) <= self.slack).all(axis=1).any()
        return fits

    def has_quartiles(self, rows: Floats) -> Flags:
        misses: Any = np.abs(rows[:, None, None, 2:5] - self._quartiles)
        return np.asarray((misses <= self.slack).all(axis=3).any(axis=2))

    @cached_property
    def _quartiles(self) -> Floats:
        return np.array([_every_quartile(group) for group in self.groups])

    def slip(self, marks: Trace) -> Cause | None:
        rows = marks.rows
        if pairs_off(self.has_quartiles(rows)):
            return causes.WHISKERS
        every = np.concatenate(self.groups)
        if len(rows) == 1 < len(self.groups) and Boxes(every).fits(rows).any():
            return causes.POOLED
        # Whiskers end at values of the data, which tell the variable unless they are often tied.
        is_varied = len(np.unique(every)) > 0.9 * len(every)
        is_variable = is_varied and np.isin(rows[:, [1, 5]], every).all()
        if len(rows) != len(self.groups) or (drawn := self.in_order(marks)) is None:
            return causes.OTHER_GROUPS if is_variable and not self.fits(rows).any() else None
        inliers = [
            g[(g >= u[0]) & (g <= u[4])] for g, u in zip(self.groups, self.usual, strict=True)
        ]
        if Boxes(inliers).fits(drawn).diagonal().all():
            return causes.OUTLIERS_DROPPED
        mine, right = drawn[:, 2:5].ravel(), self.usual[:, 1:4].ravel()
        if len(self.groups) > 1 and not self.has_quartiles(drawn).diagonal().any():
            if is_like(_unit(mine), _unit(right), SLACK / 2):
                return causes.OTHER_UNITS
            if is_like(_unit(mine), _unit(np.log(right)), SLACK / 2):
                return causes.LOGGED
        return causes.OTHER_ROWS if is_variable else None

    def sketch(self) -> Sketch:
        return self.sketch_of(np.column_stack([np.arange(len(self.groups)), self.usual]))


def _unit(values: Floats) -> Floats:
    scaled: Floats = (values - values.min()) / np.ptp(values)
    return scaled


def _every_quartile(values: Floats) -> list[Any]:
    """By numpy's rules, then as the medians of halves that hold or leave out the middle value."""
    found: list[Any] = [np.quantile(values, _QUARTILES, method=method) for method in _METHODS]
    for half in ((len(values) + 1) // 2, max(len(values) // 2, 1)):
        found.append([np.median(part) for part in (values[:half], values, values[-half:])])
    return found


def _whiskers(values: Floats, lower: float, upper: float) -> Floats:
    """The ends that the usual rules give to a box from `lower` to `upper`, Tukey's first."""
    ends = []
    for reach in _REACHES:
        fences = lower - reach * (upper - lower), upper + reach * (upper - lower)
        inside = values[(values >= fences[0]) & (values <= fences[1])]
        ends.append((inside.min(initial=lower), inside.max(initial=upper)))
        ends += [fences, (max(fences[0], values[0]), min(fences[1], values[-1]))]
    for low, high in np.quantile(values, [_TAILS, 1 - _TAILS]).T:
        inside = values[(values >= low) & (values <= high)]
        ends += [(low, high), (inside.min(initial=lower), inside.max(initial=upper))]
    if lower > 0:  # on a logarithmic axis, seaborn applies Tukey's rule to the logarithms
        ratio = (upper / lower) ** _REACHES[0]
        inside = values[(values >= lower / ratio) & (values <= upper * ratio)]
        ends.append((inside.min(initial=lower), inside.max(initial=upper)))
    return np.array(ends, float)
