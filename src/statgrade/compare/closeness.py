"""Which numbers are the right ones, but for float noise and honest rounding."""

from typing import Any

import numpy as np

from statgrade.compare.forms import Floats
from statgrade.compare.marks import Form
from statgrade.compare.scales import Layout, noise_allowed

NOISE = 1e-6  # covers float32, and stays below the 1 / 2n that separates n from n - 1
MIN_FIGURES = 3


def agreeing(
    mine: Floats, right: Floats, layout: Layout, form: Form, figures: int = MIN_FIGURES
) -> Any:
    """Which entries are right, each on the scale of the quantity that it belongs to."""
    gap = np.where(mine == right, 0.0, np.abs(mine - right))
    undefined = np.isnan(right)  # only a mistaken method has any, such as the mean of no draws
    if undefined.any() and not undefined.all():
        gap = np.where(undefined & np.isnan(mine), 0.0, gap)
    if not gap.any():
        return gap == 0
    if form.meaning != "interval" and layout.whole is False:
        noise = gap - NOISE * np.abs(right) <= 0
        if noise.all():  # as it is for most right answers, which are spared the rest
            return noise
    sizes = layout.sizes(right)
    allowed = _allowed(mine, right, sizes, form)
    if np.any(layout.whole):
        # A count that was computed in floats shows its noise as a fraction, unless it is huge.
        blurred = (mine != np.round(mine)) | (np.abs(right) > 2**50)
        allowed = np.where(layout.whole, blurred * (1e-9 + 1e-12 * np.abs(right)), allowed)
    close = np.isfinite(gap) & (gap <= np.fmax(allowed, form.within))
    if not figures or close.all():
        return close
    return close | (_rounded(mine, gap, sizes, figures) & np.logical_not(layout.whole))


def _allowed(mine: Floats, right: Floats, sizes: Floats, form: Form) -> Any:
    share, size = max(form.tolerance, NOISE), np.abs(right)
    if form.meaning == "interval" and np.ndim(right):  # a mistake may give parts that are no pair
        # Far from zero, an error that is tiny beside the ends can be large beside the width.
        return share * np.abs(right[..., 1:] - right[..., :1]) / 2 + 1e-12 * size
    # 1 - cdf is a multiple of 2 ** -53: it loses digits, but may not lose the number altogether.
    subtracted = form.meaning == "probability" or mine % 2.0**-53 == 0
    lost = subtracted * np.minimum(1e-15, 1e-3 * size)
    return share * size + 1e-9 * sizes + lost + noise_allowed(right, sizes, form)


def last_place(sizes: Floats, figures: int) -> Any:
    """The power of ten of the last required figure."""
    return np.floor(np.log10(sizes)) - figures + 1


def _rounded(mine: Floats, gap: Floats, sizes: Floats, figures: int) -> Any:
    """Entries that are the right ones rounded at, or past, their scale's last required figure."""
    passed = np.zeros(gap.shape, bool)
    unit = 10.0 ** last_place(sizes, figures)
    for _ in range(8):
        near = gap <= unit * 0.500001
        if not (near & ~passed).any():
            break
        passed |= near & (np.abs(mine / unit - np.round(mine / unit)) <= 1e-6)
        unit = unit / 10
    return passed
