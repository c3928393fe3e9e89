"""Which of a notebook's statements make an answer, and which other answers it builds on."""

import ast
import re
from collections.abc import Collection, Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import Any

from statgrade.inspection.functions import MAX_SOURCE
from statgrade.sandbox.trace import Step, Trace, is_import

_MAX_STATEMENTS = 60
_CONVERSIONS = {"np", "pd", "round", "float", "int", "dict", "list", "tuple"}


@dataclass
class OwnCode:
    """The code behind one answer, as it stood at its last check or at the notebook's end."""

    trace: Trace
    name: str
    at_check: bool
    is_plot: bool
    answers: Collection[str]

    @cached_property
    def roots(self) -> list[Step]:
        """The steps that made the answer's own variable and, for a function, what it uses."""
        trace = self.trace
        made = trace.at_check[self.name][1] if self.at_check else trace.writers([self.name])
        return [*made, *self._drawing_steps()] if self.is_plot else made

    def _drawing_steps(self) -> list[Step]:
        """Any statement between a plot's check and the check before it may have drawn it."""
        steps, at_check = self.trace.steps, self.trace.at_check
        if self.name in at_check:
            end = at_check[self.name][0].number
        else:
            start = min(
                (step.number for step in self.trace.writers([self.name])), default=len(steps)
            )
            end = next((s.number for s in steps[start:] if s.statement.checks), len(steps))
        checks = (step.number for step in steps[:end] if step.statement.checks)
        return steps[max(checks, default=-1) + 1 : end]

    @cached_property
    def behind(self) -> list[Step]:
        return self.trace.behind([], self.roots)

    @cached_property
    def identity(self) -> frozenset[Step | str]:
        """The same for readings with the same code behind them, though an import is repeated."""
        return frozenset(
            step.statement.source if is_import(step) and not step.fault else step
            for step in self.behind
        )

    @cached_property
    def names(self) -> set[str]:
        """Every variable that it builds on, directly or not, defined or not."""
        return {name for step in self.behind for name in step.reads}

    @cached_property
    def steps(self) -> list[Step]:
        """Those behind it, back to the set-up, the imports and other answers."""

        def is_own(step: Step) -> bool:
            written = _written(step)
            if self.name in written:
                return True
            return not (step.in_setup or is_import(step)) and written.isdisjoint(self.answers)

        return self.trace.behind([], self.roots, is_own)

    @cached_property
    def out_of_reach(self) -> set[str]:
        """The answers that it builds on only through others, and that its own steps never read."""
        read = {name for step in self.steps for name in step.reads}
        return self.names.intersection(self.answers) - read - {self.name}

    @cached_property
    def cell(self) -> Hashable:
        """The one in which the answer is finished."""
        own = [step for step in self.roots if self.name in step.statement.binds]
        return own[-1].cell if own else self.name

    @cached_property
    def read_beside(self) -> set[str]:
        """The variables that the other statements of its cell read, as `print` may."""
        beside = (s for s in self.trace.steps if s.cell == self.cell and s not in self.behind)
        return {name for step in beside if not step.is_provided for name in step.reads}

    @cached_property
    def spare(self) -> dict[str, Step]:
        """The variables that its cell sets before it and never reads, each with its step."""
        cell = [step for step in self.trace.steps if step.cell == self.cell]
        read = {name for step in cell if step.statement.binds for name in step.reads}
        last = max((step.number for step in self.steps), default=0)
        return {
            name: step
            for step in cell
            if step.number < last and step not in self.behind and not is_import(step)
            for name in step.statement.binds
            if name not in read and name not in self.answers
        }

    def uses(self, other: "OwnCode") -> bool:
        """Whether it builds on that answer, under its own name or as `b` in `slope = b = ...`."""
        return not self.names.isdisjoint(other.aliases)

    @cached_property
    def aliases(self) -> set[str]:
        names = {self.name}
        for step in (step for step in self.roots if self.name in step.statement.binds):
            chain = re.match(r"(\w+\s*=\s*)+(\w+$)?", step.statement.source)
            names.update(re.findall(r"[^\W\d]\w*", chain[0]) if chain else ())
        given = (n for step in self.behind if step.is_provided for n in step.statement.binds)
        return names.difference(self.answers, given) | {self.name}

    def is_upset_by(self, given: str) -> bool:
        """Whether it reads a given that the notebook changes, and may have read it changed."""

        def writes(step: Step) -> bool:
            return not step.in_setup and given in (*step.statement.binds, *step.statement.changes)

        # With no statement that writes it, a function must have changed it in place.
        steps = self.behind if any(map(writes, self.trace.steps)) else None
        return given in self.names and (steps is None or any(map(writes, steps)))

    def sources(self) -> list[str]:
        sources = [step.statement.source for step in self.steps]
        too_long = len(sources) > _MAX_STATEMENTS or any(len(s) > MAX_SOURCE for s in sources)
        return [] if too_long or any(s.statement.broken for s in self.steps) else sources

    @cached_property
    def settled(self) -> int:
        """How many of its first statements are of other cells, with results that still stand."""
        if not self.steps:
            return 0
        last = self.steps[-1]
        earlier = list(takewhile(lambda step: step.cell not in (self.cell, last.cell), self.steps))
        made = {name for step in earlier for name in _written(step)}
        since = self.trace.steps[earlier[-1].number + 1 : last.number + 1] if earlier else []
        is_kept = self.name not in made and all(made.isdisjoint(_written(step)) for step in since)
        return len(earlier) if is_kept else 0

    def sources_through(self, others: Collection[str]) -> list[str]:
        """Its own statements, with those of these earlier answers as far as it builds on them."""
        answers = [name for name in self.answers if name not in others]
        return (replace(self, answers=answers) if others else self).sources()

    @cached_property
    def is_typed(self) -> bool:
        """Whether it rests on typed numbers, which may have been copied from an output."""
        if self.steps and self.names.isdisjoint(self.answers) and not self.has_data:
            return True
        return bool(self.typed_numbers)

    @cached_property
    def is_only_typed(self) -> bool:
        """Whether it rests on nothing but the numbers in its own statements."""
        if not self.steps or self.has_data or any("random" in s for s in self.sources()):
            return False
        own = {name for step in self.steps for name in step.statement.binds}
        return self.names <= own | _CONVERSIONS

    @cached_property
    def has_data(self) -> bool:
        return any(step.in_setup and not is_import(step) for step in self.behind)

    @cached_property
    def typed_numbers(self) -> list[float]:
        """Those of two figures or more."""
        return [number for source in self.sources() for number in _numbers_in(source)]


def _written(step: Step) -> set[str]:
    return {*step.statement.binds, *step.statement.changes}


@lru_cache(maxsize=1000)  # many answers, and many students, share a statement
def _numbers_in(source: str) -> list[float]:
    constants: list[Any] = []
    with suppress(SyntaxError, ValueError, RecursionError):
        constants += (getattr(node, "value", None) for node in ast.walk(ast.parse(source)))
    return [float(value) for value in constants if _has_two_figures(value)]


def _has_two_figures(value: object) -> bool:
    is_number = isinstance(value, int | float) and abs(value) < 1e300
    return is_number and float(f"{value:.1g}") != value
