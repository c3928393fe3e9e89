"""Mistakes that any numeric answer can suffer, so that no author has to list them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from statgrade.compare.closeness import MIN_FIGURES, agreeing
from statgrade.compare.forms import Floats, FormError, conform, numbers
from statgrade.compare.marks import Expectation, Form
from statgrade.compare.scales import Layout, layout_of

Slip = tuple[str, Callable[[Floats], Any], float, str]
Align = Callable[[Floats, Floats], tuple[Floats, Floats]]


class _Case(NamedTuple):
    mine: Floats
    right: Floats
    layout: Layout


_PROBABILITY: list[Slip] = [
    ("percent", lambda p: 100 * p, 0.5, "That is a percentage. Give a proportion, from 0 to 1."),
    ("complement", lambda p: 1 - p, 0, "That is the probability of the opposite event."),
    ("odds", lambda p: p / (1 - p), 0, "Those are the odds, p / (1 - p), not the probability."),
]
_BY_ONE = "That is off by one. Check where you start counting, your ends, and how you round."
_COUNT: list[Slip] = [
    ("one_short", lambda n: n - 1, 0, _BY_ONE),
    ("one_over", lambda n: n + 1, 0, _BY_ONE),
]
_ANY: list[Slip] = [
    ("reversed", np.flip, 0.5, "The numbers are right, but in the opposite order."),
    ("transposed", np.transpose, 0.5, "The numbers are right, but rows and columns are swapped."),
    ("sign", np.negative, 0, "The sign is reversed."),
]
_MEASURED: list[Slip] = [
    ("squared", np.square, 0, "That is the square of what was asked. Is a square root missing?"),
    ("root", np.sqrt, 0, "That is the square root of what was asked."),
    ("reciprocal", lambda x: 1 / x, 0, "That is upside down: one over what was asked."),
    ("logarithm", np.log, 0, "That is the logarithm of what was asked."),
    ("exponential", np.exp, 0, "What was asked is the logarithm of that."),
]
_RANGE = "Check the ends of your range."
_LENGTH: list[tuple[str, Align, str]] = [
    ("stops_early", lambda m, r: (m, r[:-1]), f"It is one short: the last is missing. {_RANGE}"),
    ("starts_late", lambda m, r: (m, r[1:]), f"It is one short: the first is missing. {_RANGE}"),
    ("runs_over", lambda m, r: (m[:-1], r), f"It is one too long, at the end. {_RANGE}"),
    ("starts_early", lambda m, r: (m[1:], r), f"It is one too long, at the start. {_RANGE}"),
]
_REPEATS = "The right numbers are there, but repeated. Does your loop visit each group only once?"
_COARSE = (
    "That is near the answer, but too coarse: it needs at least three significant figures. Is it "
    "rounded too far, or picked from too few trial values?"
)


def find_generic_mistake(
    found: Sequence[Any], expected: Sequence[Any], form: Form
) -> Expectation | None:
    """The one generic mistake that turns every expected value into the one found, if any does."""
    with np.errstate(all="ignore"):
        try:
            cases = _cases(found, expected, form)
        except FormError:
            return _length_slip(found, expected, form)
        if _all_agree(cases, form, MIN_FIGURES):
            return None
        if _all_agree(cases, form, 1):
            # One figure, such as 0.5, is too easily a guess to earn anything.
            credit = 0.5 if _all_agree(cases, form, 2) else 0.0
            return Expectation(None, credit, _COARSE, "rounded_too_far")
        fitting = [
            Expectation(None, credit, hint, name)
            for name, change, credit, hint in _slips(cases, form)
            if _explains(change, cases, form)
        ]
        if not fitting and _only_reordered(cases):
            return Expectation(None, 0.25, "The numbers are right, but in another order.", "order")
        return _only(fitting)


def _only_reordered(cases: list[_Case]) -> bool:
    """Whether each is the right run of several different numbers, shuffled."""
    return any(len(np.unique(case.right)) > 3 for case in cases) and all(
        right.ndim == 1 and np.allclose(np.sort(mine), np.sort(right), 1e-6, 0)
        for mine, right, _ in cases
    )


def _cases(found: Sequence[Any], expected: Sequence[Any], form: Form) -> list[_Case]:
    return [
        _Case(numbers(conform(mine, right)), numbers(right), layout_of(right, form))
        for mine, right in zip(found, expected, strict=True)
    ]


def _all_agree(cases: list[_Case], form: Form, figures: int) -> bool:
    return all(agreeing(*case, form, figures).all() for case in cases)


def _only(ways: Iterable[Expectation]) -> Expectation | None:
    """Where two mistakes give the same answer, neither has been shown to be the cause."""
    fitting = list(ways)
    return fitting[0] if len(fitting) == 1 else None


def _slips(cases: list[_Case], form: Form) -> Iterator[Slip]:
    yield from {"probability": _PROBABILITY, "count": _COUNT}.get(form.meaning, [])
    yield from _ANY
    # One count is the square of another too often by chance.
    if not all(np.all(case.layout.whole) for case in cases):
        yield from _MEASURED


def _explains(change: Callable[[Floats], Any], cases: list[_Case], form: Form) -> bool:
    relative = Form("positive", form.tolerance)  # so that no tiny result is taken for zero

    def gives(case: _Case, start: Floats) -> bool:
        wrong = np.asarray(change(start))
        if wrong.shape != case.mine.shape or not np.isfinite(wrong).all():
            return False
        counts = np.any(case.layout.whole) & (wrong == wrong.round())
        return bool(agreeing(case.mine, wrong, Layout(case.layout.shared, counts), relative).all())

    def shows(case: _Case) -> bool:
        """Whether it changes this value, into an answer that other values would not also give."""
        return (
            bool(case.mine.any())
            and not agreeing(np.asarray(change(case.right)), case.right, case.layout, form).all()
            and not any(gives(case, case.right * factor) for factor in (0.8, 1.25))
        )

    return all(gives(case, case.right) for case in cases) and any(map(shows, cases))


def _length_slip(found: Sequence[Any], expected: Sequence[Any], form: Form) -> Expectation | None:
    """For a run of like numbers. A tuple with an entry too many did not come from a range."""
    if any(isinstance(right, tuple | dict) for right in expected):
        return None
    try:
        cases = [
            _Case(numbers(mine), numbers(right), layout_of(right, form))
            for mine, right in zip(found, expected, strict=True)
        ]
    except FormError:
        return None
    if any(mine.ndim != 1 or right.ndim != 1 or len(mine) < 2 for mine, right, _ in cases):
        return None
    if all(case.layout.shared is not None for case in cases):
        return None

    def fits(align: Align) -> bool:
        aligned = [
            _Case(*align(mine, right), Layout(whole=np.all(layout.whole)))
            for mine, right, layout in cases
        ]
        return (
            all(mine.shape == right.shape for mine, right, _ in aligned)
            and _all_agree(aligned, Form(tolerance=form.tolerance), MIN_FIGURES)
            # A short or constant run lines up by chance.
            and any(len(right) > 2 and np.ptp(right) > 0 for _, right, _ in aligned)
        )

    if slip := _only(
        Expectation(None, 0.25, hint, name) for name, align, hint in _LENGTH if fits(align)
    ):
        return slip
    longer = all(len(mine) > len(right) for mine, right, _ in cases)
    varied = any(2 * len(_distinct(right)) > len(right) for _, right, _ in cases)
    if longer and varied and fits(lambda mine, right: (_distinct(mine), _distinct(right))):
        return Expectation(None, 0.25, _REPEATS, "repeats")
    return None


def _distinct(values: Floats) -> Floats:
    ordered = np.sort(values)
    apart = np.diff(ordered) > 1e-9 * np.abs(ordered[1:])
    return np.append(ordered[:1], ordered[1:][apart])


def pattern(found: Sequence[Any], expected: Sequence[Any], form: Form) -> str:
    """A regularity in how a function's outputs miss, as a sentence, or ""."""
    try:
        cases = _cases(found, expected, form)
    except FormError:
        return ""
    with np.errstate(all="ignore"):
        if {case.right.shape for case in cases} in ({(2,)}, {(3,)}):
            good = np.all([agreeing(*case, form) for case in cases], axis=0)
            if good.any() and not good.all():
                places = np.array(["first", "second", "third"])[: len(good)][~good]
                return f"The trouble is in the {' and the '.join(places)} number."
        mine = np.concatenate([case.mine.ravel() for case in cases])
        right = np.concatenate([case.right.ravel() for case in cases])
        if len(mine) > 2 and not _all_agree(cases, form, MIN_FIGURES):
            ratios, gaps = mine / right, mine - right
            if mine.all() and right.all() and np.allclose(ratios, ratios[0], 1e-6, 0):
                return f"Every result is {ratios[0]:.4g} times what it should be."
            # Beside a constant, tiny right values would all seem off by the same amount.
            if np.ptp(gaps) < 1e-6 * min(abs(gaps[0]), np.ptp(right), np.ptp(mine)):
                return f"Every result is off by the same amount, {gaps[0]:+.4g}."
        counts = any(np.all(case.layout.whole) for case in cases)
        if not counts and np.allclose(mine, right, rtol=0.01, atol=0):
            return "It is always close. Is a constant or a step along the way rounded?"
    return ""
