"""Tells a guess at a random value from the typed output of a simulation."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from statgrade.compare.chance import Gap
from statgrade.compare.draws import PILOT, Draws
from statgrade.compare.forms import FormError
from statgrade.grading.own_code import OwnCode
from statgrade.key.answer_key import AnswerKey
from statgrade.sandbox.trace import Step, is_import

NO_WORKING = "It is typed, and no code for this question draws at random. Show your simulation."
_DRAWS = re.compile(
    r"\brandom\b|rng\b|RandomState|\.sample\("
    r"|\b(choices?|permut\w+|shuffle|resample|rvs|bootstrap|monte_carlo_test) *\("
)
_ONLY_SEEDS = re.compile(r"(\w+ *= *)?[\w.]*(default_rng|seed|Random|RandomState)\([^()]*\)")


def is_guess(key: AnswerKey, name: str, value: Any, codes: Mapping[str, OwnCode]) -> bool:
    """Whether it is typed, as coarse as a guess, and with no simulation to have come from."""
    code = codes[name]
    if not (key.questions[name].kind.is_drawn and code.is_only_typed):
        return False
    return _is_coarse(value, key.expected(name)) and not _has_working(key, code, codes)


def _is_coarse(value: Any, draws: Draws) -> bool:
    """Whether each number has one figure, or two in steps that chance does not explain."""
    if value is not None and not draws.is_long:
        with suppress(FormError):
            pairs = zip(draws.entries(value), Gap([value], draws, PILOT).sd, strict=False)
            return all(_is_round(float(number), sd) for number, sd in pairs)
    return False


def _is_round(number: float, sd: float) -> bool:
    figures, power = f"{abs(number):.9e}".split("e")
    figures = figures.replace(".", "").rstrip("0")
    step = 10.0 ** (int(power) - 1) * (5 if figures.endswith("5") else 1)
    return len(figures) < 2 or (len(figures) == 2 and step > 2 * sd)


def _has_working(key: AnswerKey, code: OwnCode, codes: Mapping[str, OwnCode]) -> bool:
    random = {n for n, q in key.questions.items() if q.kind.is_drawn or q.kind.is_random}
    others = [other for other in codes.values() if other is not code]
    # A simulation that serves no other answer may stand anywhere, as in a last cell of rough work.
    taken = {step.at for other in others for step in other.behind}
    taken.update(step.at for other in others if other.name in random for step in _around(other))
    spare = (s for s in code.trace.steps if s.at not in taken and not s.is_provided)
    random.discard(code.name)
    for step in filter(_is_work, _around(code)):
        behind = code.trace.behind([], [step])
        if random.intersection(step.reads) or any(map(_draws, behind)):
            return True
    return any(_is_work(step) and _draws(step) for step in spare)


def _around(code: OwnCode) -> list[Step]:
    """The steps between the check before the answer's statements and the check after them."""
    steps, own = code.trace.steps, [step.number for step in code.roots]
    own = own or [step.number for step in steps if code.name in step.statement.checks]
    if not own:
        return []
    checks = [step.number for step in steps if step.statement.checks]
    start = max((number for number in checks if number < min(own)), default=-1)
    end = min((number for number in checks if number >= max(own)), default=len(steps))
    return steps[start + 1 : end]


def _draws(step: Step) -> bool:
    return bool(_DRAWS.search(step.statement.source))


def _is_work(step: Step) -> bool:
    """Whether it does more than to get ready. Provided code counts if it ran."""
    statement = step.statement
    if step.in_setup or (step.is_provided and (step.fault or statement.defines)):
        return False
    return not (statement.checks or is_import(step) or _ONLY_SEEDS.fullmatch(statement.source))
