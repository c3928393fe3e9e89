"""When two fitted models are the same answer, and what the difference is when they are not."""

from dataclasses import replace
from typing import Any

import numpy as np

from statgrade.catalogue import models as slips
from statgrade.catalogue.model import Slip
from statgrade.catalogue.preparation import INTERCEPT, NO_INTERCEPT, PENALTY
from statgrade.inspection.fits import Fit, basis_of
from statgrade.inspection.models import Parts

NOISE = 1e-6  # of the response's range, as are those below
_OPTIMISER, _UNCONVERGED = 0.03, 0.005  # where the data, terms and penalty are known to be the same
_UNSEEN = 1e-4  # a default penalty that moves a fit so little shows in no quoted figure


def _gap(mine: Fit, right: Fit, *names: str) -> float:
    """The largest difference in these spreads, as a share of the response's range."""
    gaps = [0.0]
    for name in names:
        if np.shape(mine.spreads.get(name, ())) != np.shape(right.spreads.get(name, ())):
            return np.inf
        if name in right.spreads:
            unit = right.spreads["response"]
            size = right.spreads[name].max() if name == "leverage" else np.ptp(unit)
            gap = np.abs(mine.spreads[name] - right.spreads[name]).max()
            gaps.append(gap / (size or np.ptp(right.spreads["fitted"]) or 1))
    return float(np.nan_to_num(np.max(gaps), nan=np.inf))


def _flipped(fit: Fit) -> Fit:
    """The same model, of the other of two outcomes."""
    spreads = dict(fit.spreads)
    for name in spreads.keys() - {"leverage"}:
        spreads[name] = (name != "residuals") - spreads[name][::-1]
    parts = replace(fit.parts, response=1 - fit.parts.response, fitted=1 - fit.parts.fitted)
    return replace(fit, spreads=spreads, parts=parts)


def _is_binary(fit: Fit) -> bool:
    return bool(fit.rows and np.isin(fit.parts.response, (0, 1)).all())


def _codings(mine: Fit, right: Fit) -> list[Fit]:
    is_free = mine.parts.has_named_classes or right.parts.has_named_classes
    return [mine, _flipped(mine)] if is_free and _is_binary(mine) else [mine]


def same_fit(mine: Fit, right: Fit, tolerance: float = 0.0) -> bool:
    if right.parts.errors not in ("", mine.parts.errors):
        return False
    return any(_same_estimates(one, right, tolerance) for one in _codings(mine, right))


def is_exact(mine: Fit, right: Fit) -> bool:
    """Whether later steps come out as they do from the reference."""
    return any(_gap(one, right, "fitted") < 1e-9 for one in _codings(mine, right))


def same_coding(mine: Fit, right: Fit) -> bool:
    """Whether the two have the same columns in some order, and so like coefficients."""
    if mine.parts.design is None or right.parts.design is None:
        return False
    return _equal(*(np.sort(fit.parts.design.sum(axis=0)) for fit in (mine, right)))


def _same_estimates(mine: Fit, right: Fit, tolerance: float) -> bool:
    ours, theirs = right.parts, mine.parts
    if theirs.family != ours.family:
        return False
    if not mine.rows:
        return _same_coefficients(theirs, ours)
    if mine.rows != right.rows or _gap(mine, right, "response") > NOISE:
        return False
    gap = _gap(mine, right, "fitted", "residuals", "between")
    if gap <= max(NOISE, tolerance):
        return True
    # Near is not enough: a small term or penalty moves a fit less than an optimiser's noise does.
    if "between" in right.spreads or not _same_terms(mine, right):
        return False
    if theirs.penalty == "default" and gap <= _UNSEEN:
        return True
    if ours.penalty == "default" and not theirs.penalty:
        return theirs.is_converged  # a plain `LogisticRegression()` asks for no particular penalty
    if theirs.penalty != ours.penalty or not (theirs.is_iterative or ours.is_iterative):
        return False
    if ours.penalty and not np.allclose(_scales(theirs), _scales(ours), rtol=0.2):
        return False  # a penalty depends on the predictors' units
    return gap <= (_OPTIMISER if theirs.is_converged else _UNCONVERGED)


def _scales(parts: Parts) -> Any:
    return np.linalg.norm(parts.design.std(axis=0))


def _same_terms(mine: Fit, right: Fit) -> bool:
    return mine.rank == right.rank and _gap(mine, right, "leverage") < 1e-5


def _same_coefficients(theirs: Parts, ours: Parts) -> bool:
    if ours.coefficients is None or np.shape(theirs.coefficients) != ours.coefficients.shape:
        return False
    return np.allclose(np.sort(theirs.coefficients), np.sort(ours.coefficients), NOISE, 0)


def _equal(one: Any, other: Any) -> bool:
    return np.shape(one) == np.shape(other) and np.allclose(one, other, 1e-7, 1e-12)


def outside(columns: Any, design: Any) -> list[int]:
    """The places of the columns that are no combination of the design's."""
    basis = basis_of(design)
    left = np.linalg.norm(columns - basis @ (basis.T @ columns), axis=0)
    return list(map(int, np.flatnonzero(left > 1e-6 * np.linalg.norm(columns, axis=0))))


def _has_intercept(parts: Parts) -> bool:
    return not outside(np.ones((len(parts.design), 1)), parts.design)


def _has_predictor(parts: Parts) -> bool:
    return parts.design is not None and bool((parts.design != parts.design[:1]).any())


def _quoted(names: list[str]) -> str:
    """The student's own names, with a category's levels as one."""
    if names and not any(names):
        return "one of its terms"
    terms = dict.fromkeys(name.split("[T.")[0][:60].replace("`", "'") for name in names)
    return " and ".join(f"`{term}`" for term in list(terms)[:3])


def difference(mine: Fit, right: Fit) -> Slip | None:
    """The first thing that sets a wrong model apart. It names no term that the student lacks."""
    theirs, ours = mine.parts, right.parts
    if theirs.family != ours.family:
        return slips.FAMILY
    if _has_predictor(ours) and theirs.design is not None and not _has_predictor(theirs):
        return slips.NO_PREDICTOR
    if _is_binary(mine) and _equal(1 - theirs.response, ours.response):
        if len(_codings(mine, right)) == 1:
            return slips.OTHER_OUTCOME
        mine = _flipped(mine)
        theirs = mine.parts
    if mine.rows != right.rows:
        more = "more" if mine.rows > right.rows else "fewer"
        return slips.ROWS.saying(
            f"It is fitted on {more} rows than the question's model. Check which table it is "
            "given, and any filter, split or missing values."
        )
    if theirs.design is None or ours.design is None or not (mine.rank and right.rank):
        return None
    if _gap(mine, right, "response") > NOISE:
        return _other_response(theirs, ours)
    if not _same_terms(mine, right):
        return _other_terms(mine, right)
    if theirs.penalty != ours.penalty:
        if theirs.penalty == "default" and not ours.penalty:
            return PENALTY
        return slips.OTHER_PENALTY if ours.penalty else slips.PENALISED
    if not theirs.is_converged:
        return slips.UNCONVERGED
    if ours.errors != theirs.errors and _gap(mine, right, "fitted") <= NOISE:
        return slips.ERRORS
    if (ours.penalty or "between" in right.spreads) and not np.isclose(
        _scales(theirs), _scales(ours), rtol=0.2
    ):
        return slips.SCALING
    return slips.SETTINGS


def _other_response(theirs: Parts, ours: Parts) -> Slip:
    if any(_equal(theirs.response, column) for column in ours.design.T):
        is_swapped = any(_equal(ours.response, column) for column in theirs.design.T)
        return slips.SWAPPED if is_swapped else slips.RESPONSE
    if theirs.response.shape == ours.response.shape:
        one, other = (np.argsort(parts.response, kind="stable") for parts in (theirs, ours))
        if np.array_equal(one, other):
            return slips.RESPONSE_SCALE
    shared = [a for a in theirs.design.T if np.ptp(a) for b in ours.design.T if _equal(a, b)]
    return slips.RESPONSE if shared else slips.OTHER_DATA


def _other_terms(mine: Fit, right: Fit) -> Slip:
    theirs, ours = mine.parts, right.parts
    if _has_intercept(theirs) != _has_intercept(ours):
        return INTERCEPT if _has_intercept(theirs) else NO_INTERCEPT
    if not _equal(theirs.response, ours.response):  # the rows cannot be paired
        if mine.rank == right.rank:
            return slips.OTHER_TERM
        return slips.MISSING_TERM if mine.rank < right.rank else slips.EXTRA_TERM
    lacking = outside(ours.design, theirs.design)
    spare = _quoted([theirs.names[place] for place in outside(theirs.design, ours.design)])
    if spare and lacking:
        return slips.OTHER_TERM.saying(
            f"The question's model has something else in the place of {spare}. Check which "
            "variables it takes, and how each is transformed."
        )
    if spare:
        return slips.EXTRA_TERM.saying(f"The question's model does not have {spare}.")
    for name, column in zip(theirs.names, theirs.design.T, strict=False):
        levels = np.unique(column)
        if 2 < len(levels) <= 30 and not outside(1.0 * (column[:, None] == levels), ours.design):
            return slips.NUMBER_FOR_CATEGORY.saying(
                f"It treats {_quoted([name])} as a number, where the values are categories."
            )
    if lacking and all(":" in ours.names[place] for place in lacking):
        return slips.NO_INTERACTION
    return slips.MISSING_TERM
