"""The record of a run: which statements made each name, and the first cause of each failure."""

import builtins
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, field

from statgrade.inspection.holds import Hold
from statgrade.inspection.statements import Statement


@dataclass(frozen=True)
class Fault:
    """Why a statement did not do its work."""

    line: str
    reason: str  # completes "The line ...", or is empty for a blank
    blank: tuple[str, ...] = ()  # the names left unanswered
    timed_out: bool = False
    missing: str = ""  # the name that was not defined
    hold: Hold | None = None  # set if the fault may be the grader's
    inside: tuple[str, ...] = ()  # the notebook's functions that were running

    def __str__(self) -> str:
        return f"The line `{self.line.replace('`', chr(39))}` {self.reason}."


@dataclass(eq=False)
class Step:
    """One statement, as it was run."""

    number: int
    at: tuple[Hashable, int]  # its cell and its place there, which are the same in every run
    statement: Statement
    fault: Fault | None
    hold: Hold | None
    sources: list["Step"] = field(repr=False)  # the steps that made what it read
    reads: list[str] = field(repr=False)  # through the functions that it calls, too
    in_setup: bool = False
    is_provided: bool = False  # it stands in the handout just so

    @property
    def cell(self) -> Hashable:
        return self.at[0]


def is_import(step: Step) -> bool:
    return step.statement.source.startswith(("import ", "from "))


class Trace:
    """For example, after these three statements

        raw = pd.read_parquet("a.parquet")    # fails, for want of a package
        x = raw["x"]                          # fails, with a NameError
        y = 3

    `behind(["x"])` gives the first two steps, `cause_of(["x"])` the fault of the first, and
    `cause_of(["y"])` None.
    """

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.first: list[Fault] = []  # the faults that follow from no earlier one
        # For each answer: its last check, and the steps that had made it by then.
        self.at_check: dict[str, tuple[Step, list[Step]]] = {}
        self._writers: dict[str, list[Step]] = {}
        self._spoiled: dict[str, Fault] = {}
        self._bodies: dict[str, list[str]] = {}
        self._bound: set[str] = set()

    def reach(self, names: Iterable[str]) -> list[str]:
        """These names, and all that the functions among them use."""
        reached = dict.fromkeys(names)
        pending = list(reached)
        while pending:
            for name in self._bodies.get(pending.pop(), ()):
                if name not in reached:
                    reached[name] = None
                    pending.append(name)
        return list(reached)

    def has_run(self, at: Hashable) -> bool:
        return any(step.at == at for step in self.steps)

    def functions(self, names: Iterable[str]) -> set[str]:
        return self._bodies.keys() & self.reach(names)

    def writers(self, names: Iterable[str]) -> list[Step]:
        """The steps that gave these names their present values, or failed to."""
        found = []
        for name in self.reach(names):
            # A name from nowhere may have come with `from module import *`.
            stars = [] if hasattr(builtins, name) else self._writers.get("*", [])
            found += self._writers.get(name, stars)
        return found

    def behind(
        self, names: Iterable[str], steps: Iterable[Step] = (), keep: Callable[[Step], bool] = bool
    ) -> list[Step]:
        """Every step on which these names, or these steps, rest, in the order that they ran.

        The search stops at any step that is not to `keep`.
        """
        found: set[Step] = set()
        pending = [*self.writers(names), *steps]
        while pending:
            if (step := pending.pop()) not in found and keep(step):
                found.add(step)
                pending += step.sources
        return sorted(found, key=lambda step: step.number)

    def behind_answers(self, names: Collection[str]) -> set[Step]:
        """Every step on which these answers rest, at their checks or at the end."""
        checked = (step for name in names for step in self.at_check.get(name, (None, []))[1])
        return set(self.behind(names, checked))

    def cause_of(self, names: Iterable[str]) -> Fault | None:
        if not self._spoiled:
            return None
        return next(filter(None, map(self._spoiled.get, self.reach(names))), None)

    def hold_behind(self, names: Iterable[str], steps: Iterable[Step] = ()) -> Hold | None:
        return next((step.hold for step in self.behind(names, steps) if step.hold), None)

    def hold_inside(self, function: str) -> Hold | None:
        """The hold of a statement that failed while this function was running."""
        failed = (s for s in self.steps if s.hold and s.fault and function in s.fault.inside)
        return next((step.hold for step in failed), None)

    def record(
        self,
        at: tuple[Hashable, int],
        statement: Statement,
        fault: Fault | None,
        hold: Hold | None = None,
    ) -> None:
        """`hold` is for a statement that went on without something that grading lacks."""
        if statement.blank:
            for name in set(statement.binds) - self._bound:
                self._spoiled.setdefault(name, Fault("", "", tuple(statement.binds)))
            return
        later = statement.defines and not fault  # a function's body is read when it is called
        sources, reads = [] if later else self.writers(statement.loads), self.reach(statement.loads)
        step = Step(
            len(self.steps), at, statement, fault, fault.hold if fault else hold, sources, reads
        )
        self.steps.append(step)
        for name in statement.checks:
            self.at_check[name] = (step, self.writers([name]))
        for name in {*statement.binds, *statement.changes}:
            replaces = fault is None and name in statement.overwrites
            self._writers[name] = [step] if replaces else [*self._writers.get(name, ()), step]
        self._record_cause(step)

    def _record_cause(self, step: Step) -> None:
        statement, fault = step.statement, step.fault
        inherited = None if statement.defines else self.cause_of(statement.loads)
        if fault is None:
            self._bound.update(statement.binds)
            for name in statement.binds:
                self._spoiled.pop(name, None)
                self._bodies.pop(name, None)
                if statement.defines:
                    self._bodies[name] = statement.loads
        else:
            inherited = self._spoiled.get(fault.missing) if fault.missing else inherited
            if inherited is None and fault not in self.first:
                self.first.append(fault)
            elif inherited and step.hold and step.hold.cause == "differs":
                step.hold = None  # the earlier fault explains it
        if cause := inherited or fault:
            # A name that kept an earlier value may still be fine, so only new ones are blamed.
            new = [name for name in statement.binds if fault is None or name not in self._bound]
            self._spoiled.update(dict.fromkeys((*new, *statement.changes), cause))
