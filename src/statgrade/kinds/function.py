"""A function, judged by what it returns on a set of inputs."""

import builtins
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from statgrade.compare.closeness import MIN_FIGURES, agreeing
from statgrade.compare.differences import difference, is_numeric_answer
from statgrade.compare.equality import is_exact, matches, unfit
from statgrade.compare.forms import (
    FormError,
    conform,
    has_parts,
    is_blank,
    numbers,
)
from statgrade.compare.generic_mistakes import find_generic_mistake, pattern
from statgrade.compare.marks import CALL_IT, Cases, Expectation, Form, Mark, mark_for
from statgrade.compare.scales import layout_of
from statgrade.compare.show import count, show, show_call, signature
from statgrade.compare.significance import run_references
from statgrade.inspection.answers import Answers, Arguments, Definition, Outcome, Reads, is_absent
from statgrade.inspection.namespace import LocalAnswers
from statgrade.inspection.plain import normalise, to_plain
from statgrade.kinds.base import Code, Context, Kind, Outline
from statgrade.kinds.rounded_steps import RoundedSteps
from statgrade.kinds.value import validate_value

_PRINTED = "It prints its result but does not return it. End it with `return`."
_USUAL_MODULES = ("np", "pd", "plt", "stats", "math", "sns", "sm")
_SMELLS = {
    "early return": "Its `return` is inside the loop, so only the first pass runs. Unindent it.",
    "is True": "`is True` fails for numpy's booleans. Test the value itself, as in `if result:`.",
    "caret": "In Python, `^` is not a power. Use `**`.",
}


def not_a_function(name: str, answers: Answers) -> Mark:
    found = answers.read(name)
    if found is ... or is_absent(found):
        return Mark("missing", f"`{name}` has not been answered.")
    hint = "Was the name used again?"
    return Mark("wrong", f"`{name}` is {show(found)}, not a function. {hint}", hint=hint)


def no_result(name: str, outcomes: Sequence[Outcome]) -> Mark | None:
    """The mark for a function that runs but hands nothing back."""
    if any(outcome.error for outcome in outcomes):
        return None
    if all(is_blank(outcome.value) for outcome in outcomes):
        return Mark("missing", f"`{name}` has not been answered.")
    if any(outcome.value is not None for outcome in outcomes):
        return None
    if outcomes[0].printed:
        message = f"`{name}` {_PRINTED.removeprefix('It ')}"
        return Mark("mistake", message, mistake="printed_not_returned", hint=_PRINTED)
    return Mark("missing", f"`{name}` returns nothing. Is it unfinished, or is `return` missing?")


def about_code(name: str, definition: Definition) -> str:
    """What in the code itself may explain a wrong result, such as a global read for an argument."""
    if definition.smell in _SMELLS:
        return _SMELLS[definition.smell]
    if taken := [n for n in definition.reads if n in _USUAL_MODULES or hasattr(builtins, n)]:
        return (
            f"`{name}` uses `{taken[0]}`, and your notebook has given that name another value. "
            "Rename your variable, and restart the kernel."
        )
    unused = [f"`{parameter}`" for parameter in definition.unused if parameter != "rng"]
    variables = [name for name in definition.reads if not name.isupper()]  # the rest are constants
    reads = ", ".join(f"`{variable}`" for variable in variables[:3])
    if unused and reads:
        return f"`{name}` reads {reads} from the notebook and never uses its argument {unused[0]}."
    if unused:
        return f"`{name}` never uses its argument {unused[0]}."
    if reads:
        return f"`{name}` reads {reads} from the notebook; should it use only its arguments?"
    return ""


@dataclass
class Function(Kind):
    name: ClassVar[str] = "function"
    reads: ClassVar[Reads] = "function"

    def expect(self, code: Code, context: Context) -> list[Any]:
        calls = [partial(code, *deepcopy(arguments)) for arguments in context.inputs]
        return list(map(normalise, run_references(calls, code, self.form)))

    def validate(self, expected: list[Any]) -> None:
        for result in expected:
            validate_value(result)

    def observe(self, name: str, answers: Answers, cases: Cases) -> Sequence[Outcome]:
        """Call it. A function that is promised a list may treat it as an array instead."""
        outcomes = answers.call(name, cases.inputs, cases.seed, 0, cases.secret)
        has_list = any(isinstance(a, list) for arguments in cases.inputs for a in arguments)
        if not has_list or self.accepts(outcomes, cases.right, cases):
            return outcomes
        arrays = [tuple(np.array(a) if isinstance(a, list) else a for a in x) for x in cases.inputs]
        again = answers.call(name, arrays, cases.seed, 0, cases.secret)
        fewer_errors = sum(bool(o.error) for o in again) < sum(bool(o.error) for o in outcomes)
        return again if fewer_errors or self.accepts(again, cases.right, cases) else outcomes

    def accepts(self, found: Iterable[Outcome], expected: Iterable[Any], cases: Cases) -> bool:
        return _all_match(found, expected, self.form, MIN_FIGURES)

    def judge(self, name: str, answers: Answers, cases: Cases) -> Mark:
        definition = answers.definition(name)
        if definition is None:
            return not_a_function(name, answers)
        outcomes = self.observe(name, answers, cases)
        right = f"Right on all {count(len(outcomes), 'input')}."
        if _all_match(outcomes, cases.right, replace(self.form, tolerance=0, within=0), 0):
            pairs = zip(outcomes, cases.right, strict=True)
            exact = all(is_exact(outcome.value, one) for outcome, one in pairs)
            return Mark("correct", right, 1.0, exact=exact)
        if mark := no_result(name, outcomes):
            return mark
        raised = any(outcome.error for outcome in outcomes)
        values = [outcome.value for outcome in outcomes]
        matched, is_stub = None, _is_stub(values, cases.inputs)
        if not raised:
            known = (
                one for one in cases.expectations() if self.accepts(outcomes, one.expected, cases)
            )
            matched = next(known, None) or self._by_rounding(name, answers, values, cases)
        if matched and not matched.mistake:
            return replace(mark_for(matched, "", right), carry=CALL_IT)
        matched = replace(matched, credit=0.0) if matched and is_stub else matched
        slip = None if matched or raised or is_stub else self._slip(outcomes, cases)
        seen, regularity = (
            ("", "") if cases.brief else self._failing_example(name, answers, cases.shown())
        )
        if mistake := matched or slip:
            # Many mistakes give the same run of True and False.
            is_guess = slip is not None or all(isinstance(value, bool) for value in values)
            mark = replace(mark_for(mistake, seen, ""), provisional=is_guess)
        else:
            if not seen:
                failure = "raises an error" if raised else "is wrong"
                seen = f"`{name}` passes the public examples, but {failure} on others like them."
                seen = f"`{name}` {failure} on the grader's inputs." if cases.brief else seen
            advice = about_code(name, definition) or regularity
            mark = Mark("error" if raised else "wrong", f"{seen} {advice}".strip(), seen=seen)
        if raised and not cases.brief:
            shown = self.observe(name, answers, cases.shown())
            mark.line = next((outcome.line for outcome in shown if outcome.error), "")
        mark.found = "" if raised else signature(values)
        mark.carry = None if is_stub else CALL_IT
        return mark

    def _by_rounding(
        self, name: str, answers: Answers, values: list[Any], cases: Cases
    ) -> Expectation | None:
        def results(other: Answers) -> list[Any] | None:
            outcomes = self.observe(name, other, cases)
            return None if any(o.error for o in outcomes) else [o.value for o in outcomes]

        steps = RoundedSteps(name, answers, results, cases.given)
        return next(
            (one for one in cases.fair() if steps.explain(values, one.expected, self.form)), None
        )

    def _slip(self, outcomes: Sequence[Outcome], cases: Cases) -> Expectation | None:
        """The mistake that gives these results, of those that no author listed."""
        values = [outcome.value for outcome in outcomes]
        edited = (one for one in cases.slips() if self.accepts(outcomes, one.expected, cases))
        numeric = cases.fair() if is_numeric_answer(values[0], cases.right[0], self.form) else ()
        generic = (find_generic_mistake(values, one.expected, self.form) for one in numeric)
        return next(edited, None) or next(filter(None, generic), None)

    def _failing_example(self, name: str, answers: Answers, cases: Cases) -> tuple[str, str]:
        """A sentence about the smallest example that fails, and one about all of them."""
        outcomes, form = self.observe(name, answers, cases), self.form
        tried = zip(cases.inputs, outcomes, cases.right, strict=True)
        for arguments, outcome, expected in sorted(tried, key=lambda case: _size(case[0])):
            call = show_call(name, arguments)
            if outcome.error:
                return f"{call} failed: {outcome.error}.", ""
            if matches(outcome.value, expected, form):
                continue
            try:
                reason = unfit(outcome.value, expected, form)
            except FormError as error:
                return f"{call} returned {error}.", ""
            found, wanted = show(outcome.value), show(expected)
            where = difference(outcome.value, expected, form)
            if where and not _is_like_grid(outcome.value, expected, form):
                if found != wanted:
                    found += f", but should give {wanted}"
                return f"{call} returned {found}. {reason or where}", ""
            if isinstance(expected, pd.DataFrame) or found == wanted:
                return f"{call} {_first_difference(outcome.value, expected, form)}.", reason
            regularity = reason or pattern([o.value for o in outcomes], cases.right, form)
            return f"{call} returned {found}, but should give {wanted}.", regularity
        return "", ""

    def describe_pass(self, mark: Mark, cases: Cases) -> str:
        return f"Right on {count(len(cases.inputs), 'public example')}. Grading uses other inputs."

    def wants_several(self, outline: Outline, examples: Cases | None) -> bool:
        return examples is not None and not isinstance(examples.right[0], str | int | float)

    def imitate(self, name: str, code: Code, result: Callable[[], Any]) -> Answers:
        return LocalAnswers({name: code})


def _all_match(
    outcomes: Iterable[Outcome], expected: Iterable[Any], form: Form, figures: int
) -> bool:
    pairs = zip(outcomes, expected, strict=True)
    return all(not o.error and matches(o.value, right, form, figures) for o, right in pairs)


def _is_stub(values: Sequence[Any], inputs: Sequence[Arguments]) -> bool:
    """Whether a function merely hands back a constant, or one of its arguments."""
    shown = list(map(_digest, values))
    arguments = (list(map(_digest, column)) for column in zip(*inputs, strict=True))
    return len(set(shown)) == 1 or shown in arguments


def _is_like_grid(found: Any, expected: Any, form: Form) -> bool:
    """Whether both are small tables of numbers with one shape, so that a cell can be quoted."""
    if not (isinstance(expected, pd.DataFrame) and is_numeric_answer(found, expected, form)):
        return False
    try:
        conform(found, expected)
    except FormError:
        return False
    return True


def _digest(value: Any) -> str:
    return repr(to_plain(value)) if isinstance(value, pd.DataFrame) else show(value, 12)


def _size(arguments: Arguments) -> int:
    return sum(np.size(argument) for argument in arguments)


def _first_difference(found: Any, expected: Any, form: Form) -> str:
    """For a result that is too large to show whole."""
    if has_parts(expected) or not np.ndim(expected):
        return "returned a result that differs from the right one in its details"
    mine, right = numbers(conform(found, expected)), numbers(expected)
    with np.errstate(all="ignore"):
        good = agreeing(mine, right, layout_of(expected, form), form)
    at = tuple(map(int, np.unravel_index(np.argmin(good), right.shape)))
    place = f"position {', '.join(map(str, at))}"
    if isinstance(expected, pd.DataFrame):
        place = f"row {show(expected.index[at[0]])}, column {show(expected.columns[at[1]])}"
    return f"returned {show(mine[at])} at {place}, but should give {show(right[at])}"
