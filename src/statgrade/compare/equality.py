"""When two values are the same answer: float noise and honest rounding pass, nothing else."""

from typing import Any

import numpy as np

from statgrade.compare.distributions import same_distribution
from statgrade.compare.forms import (
    Floats,
    FormError,
    conform,
    has_named_parts,
    has_parts,
    is_text,
    numbers,
)
from statgrade.compare.marks import Form
from statgrade.compare.scales import LARGEST_NOISE, Layout, layout_of, noise_allowed
from statgrade.inspection.distributions import FrozenDistribution

NOISE = 1e-6  # covers float32, and stays below the 1 / 2n that separates n from n - 1
MIN_FIGURES = 3


def matches(found: Any, expected: Any, form: Form, figures: int = MIN_FIGURES) -> bool:
    """With `figures` 0, no rounding is allowed."""
    if type(found) is float and type(expected) is float:
        if found == expected:
            return True
        # Most comparisons are with a mistaken method's value, and miss by far.
        reach = abs(expected) * (form.tolerance + 10.0 ** (1 - (figures or 3))) + form.within
        if abs(expected) > LARGEST_NOISE and abs(found - expected) > reach:
            return False
    try:
        return _same(conform(found, expected), expected, form, figures)
    except FormError:
        return False


def is_exact(found: Any, expected: Any) -> bool:
    """Whether a match holds to the last digits. A later step may magnify even a millionth."""
    try:
        mine, right = found, expected
        if not (type(found) is float and type(expected) is float):
            mine, right = numbers(conform(found, expected)), numbers(expected)
    except FormError:
        return True
    with np.errstate(all="ignore"):
        return not np.any(abs(mine - right) > 1e-10 * abs(right) + 1e-13)


def _same(found: Any, expected: Any, form: Form, figures: int) -> bool:
    if is_text(expected):
        return str(found).strip().casefold() == str(expected).strip().casefold()
    if has_named_parts(expected):
        found, expected = list(found.values()), list(expected.values())
    if has_parts(expected):
        return all(_same(f, e, form, figures) for f, e in zip(found, expected, strict=True))
    with np.errstate(all="ignore"):
        if isinstance(expected, FrozenDistribution):
            plain = Form(tolerance=form.tolerance, within=form.within)
            slack = max(form.tolerance, NOISE)
            return same_distribution(
                found, expected, lambda f, e: matches(f, e, plain, figures), slack
            )
        layout = layout_of(expected, form)
        return bool(agreeing(numbers(found), numbers(expected), layout, form, figures).all())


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
    if form.meaning == "interval":
        # Far from zero, an error that is tiny beside the ends can be large beside the width.
        return share * np.abs(right[..., 1:] - right[..., :1]) / 2 + 1e-12 * size
    # 1 - cdf is a multiple of 2 ** -53: it loses digits, but may not lose the number altogether.
    subtracted = form.meaning == "probability" or mine % 2.0**-53 == 0
    lost = subtracted * np.minimum(1e-15, 1e-3 * size)
    return share * size + 1e-9 * sizes + lost + noise_allowed(right, sizes, form)


def _last_place(sizes: Floats, figures: int) -> Any:
    """The power of ten of the last required figure."""
    return np.floor(np.log10(sizes)) - figures + 1


def _rounded(mine: Floats, gap: Floats, sizes: Floats, figures: int) -> Any:
    """Entries that are the right ones rounded at, or past, their scale's last required figure."""
    passed = np.zeros(gap.shape, bool)
    unit = 10.0 ** _last_place(sizes, figures)
    for _ in range(8):
        near = gap <= unit * 0.500001
        if not (near & ~passed).any():
            break
        passed |= near & (np.abs(mine / unit - np.round(mine / unit)) <= 1e-6)
        unit = unit / 10
    return passed


def round_to(value: Any, figures: int) -> Any:
    """`value` as someone would copy it down, to so many figures of each quantity."""
    if type(value) is float:
        return float(f"{value:.{figures}g}")
    if is_text(value) or isinstance(value, FrozenDistribution | frozenset):
        return value
    if has_parts(value) or has_named_parts(value):
        return value
    values, layout = numbers(value), layout_of(value, Form())
    sizes = layout.sizes(values)
    if np.all(layout.whole) or not sizes.any():
        return value
    decimals = np.where(layout.whole, 0, -_last_place(np.where(sizes > 0, sizes, 1.0), figures))
    return conform(np.vectorize(lambda x, d: round(float(x), int(d)))(values, decimals), value)


def impossible(value: Any, form: Form) -> str:
    """Why no right answer of this form could have this value, or "" if one could."""
    if has_parts(value):
        return next(filter(None, (impossible(part, form) for part in value)), "")
    if is_text(value) or isinstance(value, FrozenDistribution):
        return ""
    values = numbers(value)
    if np.isnan(values).any():
        return "NaN means that a step was undefined, such as 0 / 0 or the mean of nothing."
    if form.meaning == "probability" and ((values < -1e-9) | (values > 1 + 1e-9)).any():
        return "A probability or share lies between 0 and 1."
    if form.meaning == "positive" and (values <= 0).any():
        return "This quantity is always above zero."
    if form.meaning == "count" and ((values < 0) | (abs(values - values.round()) > 1e-9)).any():
        return "A count is a whole number, and not negative."
    if form.meaning == "interval" and (values[..., 0] > values[..., 1]).any():
        return "An interval gives its lower end first."
    return ""


def is_extreme(value: Any) -> bool:
    """Whether it is mostly 0s and 1s, or all alike: what follows from any wild earlier value."""
    try:
        entries = numbers(value).ravel()
    except FormError:
        return False
    alike = entries.size > 1 and len(np.unique(entries)) == 1
    return alike or bool(2 * np.isin(entries, (0, 1)).sum() > entries.size)
