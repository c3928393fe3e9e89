"""When two values are the same answer: float noise and honest rounding pass, nothing else."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from statgrade.compare import tables
from statgrade.compare.closeness import MIN_FIGURES, NOISE, agreeing, last_place
from statgrade.compare.distributions import same_distribution
from statgrade.compare.forms import (
    Floats,
    FormError,
    conform,
    has_named_parts,
    has_parts,
    is_text,
    numbers,
    split,
)
from statgrade.compare.marks import Form
from statgrade.compare.scales import LARGEST_NOISE, layout_of
from statgrade.compare.significance import PARTS, as_made
from statgrade.compare.table_columns import as_table
from statgrade.inspection.distributions import FrozenDistribution
from statgrade.inspection.missing import is_near
from statgrade.inspection.significance import Significance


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
        if tables.is_table(expected):
            return _same_table(found, expected, form, figures)
        if is_compound(expected):
            return all(matches(*pair, form, figures) for pair in split(found, expected))
        return _same(conform(found, expected), expected, form, figures)
    except FormError:
        return False


def is_compound(expected: Any) -> bool:
    return has_parts(expected) or has_named_parts(expected)


def _same_table(found: Any, expected: Any, form: Form, figures: int) -> bool:
    if tables.is_copy(found, expected):
        return True
    if tables.may_be_numbers(found, expected, form):
        with suppress(FormError):
            if _same(conform(found, expected), expected, form, figures):
                return True
    return not tables.compare(found, expected, form, figures).fault


def wrong_parts(found: Any, expected: Significance, form: Form, figures: int) -> list[str]:
    """The names of those parts of a test's result that differ. `found` is in its form."""
    plain = Form("number", form.tolerance, form.within)
    forms = (plain, replace(plain, meaning="probability"), plain)
    parts = zip(PARTS, found, expected, forms, strict=False)
    return [name for name, mine, right, own in parts if not matches(mine, right, own, figures)]


def measurements(found: Any, expected: Any) -> Floats:
    """Every number of an answer, in one run that follows the reference's order."""
    if is_compound(expected):
        return np.concatenate([measurements(*pair) for pair in split(found, expected)])
    if tables.is_table(expected):
        if tables.may_be_numbers(found, expected, Form()):
            with suppress(FormError):
                return np.nan_to_num(numbers(conform(found, expected)).ravel("F"))
        return np.asarray(tables.measurements(found, expected))
    found = conform(found, expected)
    if isinstance(expected, FrozenDistribution):
        return np.array(found.summary)
    return np.zeros(0) if is_text(expected) else numbers(found).ravel()


def is_exact(found: Any, expected: Any) -> bool:
    """Whether a match holds to the last digits. A later step may magnify even a millionth."""
    if tables.is_table(expected) and tables.is_copy(found, expected):
        return True
    if isinstance(found, pd.DataFrame) and isinstance(expected, pd.DataFrame):
        absent = [name for name in expected.columns if isinstance(name, str) and name not in found]
        if any(is_near(name, absent) for name in found.columns if isinstance(name, str)):
            return False  # a misspelt column can break a later step too
    try:
        mine, right = found, expected
        if not (type(found) is float and type(expected) is float):
            mine, right = measurements(found, expected), measurements(expected, expected)
    except FormError:
        return True
    with np.errstate(all="ignore"):
        return not np.any(abs(mine - right) > 1e-10 * abs(right) + 1e-13)


def _same(found: Any, expected: Any, form: Form, figures: int) -> bool:
    if is_text(expected):
        return str(found).strip().casefold() == str(expected).strip().casefold()
    if isinstance(expected, Significance):
        return not wrong_parts(found, expected, form, figures)
    with np.errstate(all="ignore"):
        if isinstance(expected, FrozenDistribution):
            plain = Form(tolerance=form.tolerance, within=form.within)
            slack = max(form.tolerance, NOISE)
            return same_distribution(
                found, expected, lambda f, e: matches(f, e, plain, figures), slack
            )
        layout = layout_of(expected, form)
        return bool(agreeing(numbers(found), numbers(expected), layout, form, figures).all())


def round_to(value: Any, figures: int) -> Any:
    """`value` as someone would copy it down, to so many figures of each quantity."""
    if type(value) is float:
        return float(f"{value:.{figures}g}")
    if is_text(value) or isinstance(value, FrozenDistribution | frozenset):
        return value
    if isinstance(value, Significance):
        return as_made(tuple(round_to(part, figures) for part in value), value)
    if is_compound(value) or (tables.is_table(value) and not tables.has_only_numbers(value)):
        return value
    values, layout = numbers(value), layout_of(value, Form())
    sizes = layout.sizes(values)
    if np.all(layout.whole) or not sizes.any():
        return value
    decimals = np.where(layout.whole, 0, -last_place(np.where(sizes > 0, sizes, 1.0), figures))
    return conform(np.vectorize(lambda x, d: round(float(x), int(d)))(values, decimals), value)


def unfit(found: Any, shape: Any, form: Form) -> str:
    """Why it cannot be right, or "". Raises FormError if it has another form than `shape`."""
    if is_compound(shape):
        return next(filter(None, [unfit(*pair, form) for pair in split(found, shape)]), "")
    if not tables.is_table(shape):
        return impossible(conform(found, shape), form)
    as_table(found)
    with suppress(FormError):
        if tables.is_table(found) and tables.is_array(found):
            return impossible(found.dropna(), form)
    return ""


def impossible(value: Any, form: Form) -> str:
    """Why no right answer of this form could have this value, or "" if one could."""
    if has_parts(value):
        return next(filter(None, (impossible(part, form) for part in value)), "")
    if is_text(value) or isinstance(value, FrozenDistribution):
        return ""
    values = numbers(value)
    if np.isnan(values).any():
        return "NaN means that a step was undefined, such as 0 / 0 or the mean of nothing."
    if isinstance(value, Significance) and not 0 <= value.pvalue <= 1:
        return "A p-value lies between 0 and 1. The statistic comes first, and then the p-value."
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
