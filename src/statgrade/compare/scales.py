"""Which numbers of an answer share a scale, which are counts, and which are zero but for noise."""

from dataclasses import dataclass
from fractions import Fraction
from math import frexp
from typing import Any

import numpy as np
import pandas as pd

from statgrade.compare.forms import Floats, has_parts, numbers
from statgrade.compare.marks import Form

LARGEST_NOISE = 1e-8  # what sums of numbers in the millions leave behind
_SMALLEST_NOISE = 1e-19
_NEAR_EPSILON = (1e-18, 2e-15)
_FEW = 4  # a list this short is as likely to be [t, p] as a run of like numbers


@dataclass(frozen=True)
class Layout:
    """How the numbers of a reference divide into quantities."""

    shared: tuple[int, ...] | None = None  # the axes along which entries are alike; None for all
    whole: Any = False  # which entries are counts, as a mask that broadcasts

    def sizes(self, values: Floats) -> Floats:
        """For each entry, the size of the largest that shares its scale. It broadcasts."""
        finite = np.where(np.isfinite(values), np.abs(values), 0.0)
        return np.asarray(finite.max(self.shared, keepdims=True, initial=0.0))


def layout_of(expected: Any, form: Form) -> Layout:
    if form.meaning == "count" or isinstance(expected, int):
        return Layout(whole=True)
    if form.meaning == "interval" and isinstance(expected, tuple):
        return Layout()  # its two ends are one quantity
    if isinstance(expected, pd.DataFrame):
        return Layout((0,), np.array([dtype.kind in "biu" for dtype in expected.dtypes], bool))
    if isinstance(expected, pd.Series):
        return _series_layout(expected, form)
    if isinstance(expected, dict):
        expected = tuple(expected.values())
    if not isinstance(expected, tuple | list):
        return _array_layout(np.asarray(expected), form)
    if has_parts(expected):
        return Layout(tuple(range(1, numbers(expected).ndim)))
    whole = np.array([isinstance(item, int) for item in expected], bool)
    alike = isinstance(expected, list) and (len(expected) > _FEW or _are_alike(expected, form))
    return Layout(None if alike else (), whole)


def _array_layout(array: Any, form: Form) -> Layout:
    if array.dtype.kind != "f":
        return Layout(whole=array.dtype.kind in "biu")
    # A few numbers of very different sizes, such as an intercept and a slope, are not alike.
    if array.ndim == 1 and 1 < len(array) <= _FEW and not _are_alike(array, form):
        sizes, apart = np.abs(array), 100 if len(array) == 2 else 10_000
        if ((sizes > 1e-12 * sizes.max()) & (sizes < sizes.max() / apart)).any():
            return Layout(())
    return Layout()


def _series_layout(series: "pd.Series[Any]", form: Form) -> Layout:
    if series.dtype.kind in "biu":
        return Layout(whole=True)
    if series.index.dtype.kind != "O" or _are_alike(series, form):
        return Layout()
    # pandas turns a count beside fractions into a float, as `describe` shows.
    values = numbers(series)
    whole = (values == values.round()) & (np.abs(values) < 2**53)
    return Layout((), whole & (not whole.all()) & (not form.tolerance))


def _are_alike(entries: Any, form: Form) -> bool:
    """Whether they are declared to mean one thing, or are the shares of one whole."""
    values = numbers(entries)
    shares = (values >= 0).all() and abs(values.sum() - 1) < 1e-9 and values.max() < 1
    return form.meaning in ("probability", "positive") or bool(shares)


def is_noise(value: float) -> bool:
    """Whether a number, of which nothing else is known, is what is left when terms cancel."""
    size = abs(value)
    if size == 0 or _NEAR_EPSILON[0] <= size <= _NEAR_EPSILON[1]:
        return True
    if not _SMALLEST_NOISE <= size <= LARGEST_NOISE or float(f"{size:.6g}") == size:
        return False
    # Cancellation leaves a few units in the last place of its terms, which a mean then divides
    # by n. So noise is a simple fraction times a power of two, and a measured number is not.
    mantissa = frexp(size)[0]
    return abs(float(Fraction(mantissa).limit_denominator(2**17)) - mantissa) <= 3e-16


def noise_allowed(right: Floats, sizes: Floats, form: Form) -> Any:
    """How far from `right` another route may land, for quantities that are really zero."""
    small = sizes <= LARGEST_NOISE
    if form.meaning == "positive" or not small.any():
        return 0.0
    if form.meaning == "probability":
        return np.where(sizes == 0, 1e-15, 0.0)
    zero = np.zeros(sizes.shape, bool)
    zero[small] = [is_noise(size) for size in sizes[small].tolist()]
    neighbour = float(sizes[~zero].max(initial=0.0)) or 1.0
    # Beside ordinary numbers, a tiny positive one may be a p-value. A negative one cannot be.
    zero = zero | ((right < 0) & (sizes > 1e-18 * neighbour) & (sizes < 1e-12 * neighbour) & small)
    floor = 1e-9 * min(neighbour, 1.0) + 1e-14 * min(neighbour, 1e9)
    return np.where(zero, np.maximum(floor, 100 * sizes), 0.0)
