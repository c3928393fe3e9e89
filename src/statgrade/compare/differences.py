"""Says where a wrong table or test result differs, without giving the right one away."""

from typing import Any

from statgrade.compare import tables
from statgrade.compare.closeness import MIN_FIGURES
from statgrade.compare.equality import is_compound, matches, wrong_parts
from statgrade.compare.forms import FormError, conform, split
from statgrade.compare.marks import Form
from statgrade.compare.significance import PARTS
from statgrade.inspection.significance import Significance


def is_numeric_answer(found: Any, expected: Any, form: Form) -> bool:
    """Whether it is a run of numbers, to which hints about signs, squares and lengths apply."""
    if not tables.is_table(expected):
        return True
    return tables.may_be_numbers(found, expected, form) and not expected.isna().to_numpy().any()


def difference(found: Any, expected: Any, form: Form) -> str:
    """A sentence or two, or "" for other kinds of value."""
    try:
        if is_compound(expected):
            for place, pair in enumerate(split(found, expected), 1):
                if not matches(*pair, form) and (where := difference(*pair, form)):
                    return f"Look at part {place}. {where}"
        if isinstance(expected, Significance):
            return _in_test(conform(found, expected), expected, form)
        if tables.is_table(expected):
            fault = tables.compare(found, expected, form).fault
            return f"It {fault}." if fault else ""
    except FormError as error:
        return f"That is {error}."
    return ""


def _in_test(found: Significance, expected: Significance, form: Form) -> str:
    wrong = wrong_parts(found, expected, form, MIN_FIGURES)
    (statistic, p), (right, right_p) = found[:2], expected[:2]
    if not wrong:
        return ""
    if matches(found[1::-1], expected[:2], Form()):
        return "The statistic and the p-value are swapped."
    if not wrong_parts(found, expected, form, 1):
        return f"The {wrong[0]} is rounded too far. Keep at least three significant figures."
    if wrong == [PARTS[0]] and matches(-statistic, right, Form()):
        return "The p-value is right, but the statistic has the wrong sign."
    if PARTS[0] in wrong:
        return f"The {' and the '.join(wrong)} {'are' if len(wrong) > 1 else 'is'} not right."
    advice = ""
    others = (right_p / 2, right_p * 2, 1 - right_p, 1 - right_p / 2, 2 - right_p, 2 - 2 * right_p)
    if PARTS[1] in wrong and p == 0:
        advice = " It is small but not 0: do not round it, and use `sf` in place of `1 - cdf`."
    elif PARTS[1] in wrong and any(matches(p, other, Form("probability")) for other in others):
        advice = " Check the alternative: one-sided or two-sided, and which tail."
    return f"The statistic is right, but not the {' or the '.join(wrong)}.{advice}"
