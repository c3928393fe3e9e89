"""Applies a question's `without`: which readings of its answer count, and what a breach earns."""

import re
from collections.abc import Iterable, Iterator, Mapping

from statgrade.compare.marks import Mark
from statgrade.grading.explain import hold_answer
from statgrade.grading.own_code import OwnCode
from statgrade.inspection.forbidden import Use, find_use
from statgrade.inspection.functions import MAX_SOURCE
from statgrade.inspection.holds import Hold
from statgrade.inspection.liveness import changed_by
from statgrade.key.answer_key import AnswerKey
from statgrade.key.forbidden_calls import exempt_answers
from statgrade.sandbox.reading import ChildAnswers
from statgrade.sandbox.trace import Step, is_import

Readings = list[tuple[ChildAnswers, OwnCode]]
_UNTRACED = re.compile(r"eval|exec|Out|_oh|_\d+|_{2,3}")
_MAX_READ = 10 * MAX_SOURCE


def screen(key: AnswerKey, readings: dict[str, Readings]) -> dict[str, Use]:
    """Drop each reading that breaks a rule, if its answer has one that keeps it.

    Returns the use behind each answer that has none.
    """
    breaches = {}
    for name in (name for name, question in key.questions.items() if question.forbidden):
        exempt = [code for other in exempt_answers(key, name) for _, code in readings[other]]
        uses = [_use(code, key.questions[name].forbidden, exempt) for _, code in readings[name]]
        if found := [use for use in uses if use]:
            pairs = zip(readings[name], uses, strict=True)
            if clean := [reading for reading, use in pairs if reading[1].roots and not use]:
                readings[name] = clean
            else:
                breaches[name] = min(found, key=lambda use: bool(use.function))
    return breaches


def enforce(marks: dict[str, Mark], breaches: Mapping[str, Use]) -> None:
    """This comes after all other marking, so that a breach costs no later answer anything."""
    for name, use in breaches.items():
        mark = marks[name]
        if use.function and mark.verdict != "missing":
            label = f"called {use.function}"
            marks[name] = Mark("mistake", use.message(name), 0.0, label, use.rule, mark.found)
        elif mark.credit:
            hold_answer(mark, Hold("rule"))


def _use(code: OwnCode, forbidden: list[str], exempt: list[OwnCode]) -> Use | None:
    trace = code.trace
    made = {}  # by an exempt answer's first reading, which is the one at its check
    for other in reversed([other for other in exempt if other.trace is trace]):
        made[other.name] = [s for s in other.roots if other.name in _written(s)]
    closed = {s for steps in made.values() for s in steps if code.name not in _written(s)}
    closed.update(step for step in trace.steps if step.in_setup and not is_import(step))
    roots = code.roots or list(_hidden_writers(code))
    opened = trace.behind([], roots, lambda step: step not in closed)
    steps = {*opened, *(source for step in opened for source in step.sources), *roots}
    sources = [
        _as_unknown(step) if step in closed else step.statement.source
        for step in sorted(steps, key=lambda step: step.number)
        if not (step.statement.broken or (step.fault and step.statement.overwrites))
    ]
    is_too_long = sum(map(len, sources)) > _MAX_READ  # to be parsed safely
    if not is_too_long and (use := find_use(sources, code.name, forbidden)):
        return use
    if is_too_long or _may_be_copied(code, opened):
        suspects = [step for step in trace.steps if not step.is_provided]
    else:
        writers = _indirect_writers(code, opened, made)
        suspects = trace.behind([], writers, lambda step: step not in closed)
    words = re.compile(rf"\b({'|'.join(forbidden)})\b")
    return Use(code.name) if any(words.search(s.statement.source) for s in suspects) else None


def _may_be_copied(code: OwnCode, steps: list[Step]) -> bool:
    """Whether it is typed, or reads an output or text, so that any statement may be behind it."""
    trace, reads = code.trace, {name for step in steps for name in step.reads}
    if any(_UNTRACED.fullmatch(name) and not trace.functions([name]) for name in reads):
        return True
    is_value = bool(steps) and not trace.functions([code.name])
    is_typed = is_value and reads <= {"round", "float"}
    return is_typed or ("_" in reads and not trace.writers(["_"]))


def _indirect_writers(code: OwnCode, steps: list[Step], exempt: Iterable[str]) -> Iterator[Step]:
    """Other statements that may change what it reads: in a function, or under another name."""
    trace, aliases = code.trace, set[str]()
    wanted = {code.name, *(name for step in steps for name in step.reads)}.difference(exempt)
    end = trace.at_check[code.name][0].number if code.at_check else len(trace.steps)
    for step in (step for step in trace.steps[:end] if step not in steps):
        statement = step.statement
        if re.fullmatch(r"\w+ *= *\w+", statement.source) and wanted.intersection(step.reads):
            aliases.update(statement.binds)
        functions = (s.statement.source for s in step.sources if s.statement.defines)
        changed = {
            name for text in functions if len(text) <= _MAX_READ for name in changed_by(text)
        }
        if "*" in changed:
            changed.update(set(statement.loads) - trace.functions(statement.loads))
        if changed & wanted or aliases.intersection(statement.changes):
            yield step


def _written(step: Step) -> list[str]:
    return [*step.statement.binds, *step.statement.changes]


def _as_unknown(step: Step) -> str:
    """A statement that sets the same names, in a way that is not looked into."""
    return "".join(f"{name} = " for name in step.statement.binds if name != "*") + "None"


def _hidden_writers(code: OwnCode) -> Iterator[Step]:
    """The statements that may have set the answer without an assignment of their own."""
    for step in code.trace.steps:
        words = set(re.findall(r"\w+", step.statement.source))
        if code.name in words and words & {"global", "globals", "exec"}:
            yield step
