"""Which statement last set each name in this kernel, what it built on, and how it ended."""

import ast
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from statgrade.inspection.statements import Statement


@dataclass(eq=False)
class Attempt:
    """One run of one statement."""

    statement: Statement
    is_provided: bool
    sources: list["Attempt"] = field(repr=False)  # those that made what it read
    cell: str | None = None  # its id, if the editor tells it
    is_done: bool = False
    failure: str = ""  # completes "Its cell ..."
    needs: list[str] = field(default_factory=list)  # the answers for want of which it did no work
    replaced_work: bool = False  # it is a stub, and the name had been given a value elsewhere
    started: float = field(default_factory=time.time)

    @cached_property
    def tree(self) -> ast.AST:
        try:
            return ast.parse("" if self.statement.broken else self.statement.source)
        except (SyntaxError, ValueError):
            return ast.Module([], [])

    @cached_property
    def gap(self) -> str:
        """The first line with a `...` that is still to be filled in."""
        harmless: set[ast.AST] = set()
        returns = any(isinstance(n, ast.Return) and n.value for n in ast.walk(self.tree))
        for node in ast.walk(self.tree):  # a node comes before its parts
            if isinstance(node, ast.Subscript):
                harmless.update(ast.walk(node.slice))
            elif isinstance(node, ast.Expr) and (returns or not self.statement.defines):
                harmless.add(node.value)  # left standing beside the student's code
            elif isinstance(node, ast.Constant) and node.value is ... and node not in harmless:
                return self.statement.source.split("\n")[node.lineno - 1].strip()
        return ""


def _rewrites(later: Attempt, earlier: Attempt) -> bool:
    return later.statement != earlier.statement and earlier not in later.sources


class History:
    def __init__(self, namespace: dict[str, Any], answers: Collection[str]) -> None:
        self.namespace, self.answers = namespace, answers
        self.started = time.time()
        self.plots: Collection[str] = ()  # the answers that the rest of their cell may draw on
        self.checker: Any = None
        self.handed_out: set[str] = set()  # the arrays and tables that the set-up cell provides
        self.endless: set[Attempt] = set()  # functions that a check had to stop
        self._makers: dict[str, list[Attempt]] = {}

    def begin(self, statement: Statement, is_provided: bool) -> Attempt:
        later = statement.defines  # a function's body is read when it is called
        return Attempt(statement, is_provided, [] if later else self._read(statement.loads))

    def record(self, attempt: Attempt, cell: Iterable[Statement] = ()) -> None:
        """`cell` has the statements before it in its cell."""
        statement = attempt.statement
        for plot in (name for one in cell for name in one.binds if name in self.plots):
            if not (plot in statement.binds or "check" in statement.loads):
                self._makers[plot].append(attempt)
        for name in {*statement.binds, *statement.changes}:
            earlier = self.makers(name)
            attempt.replaced_work |= statement.blank and any(not e.gap for e in earlier)
            # A cell that is run again takes the place of its earlier run.
            kept = (e for e in earlier if e.statement != statement and not (e.failure or e.needs))
            self._makers[name] = [attempt] if name in statement.overwrites else [*kept, attempt]

    def makers(self, name: str) -> list[Attempt]:
        """The attempt that set the name, and those that have worked on its object."""
        return self._makers.get(name, [])

    def latest(self, name: str) -> Attempt | None:
        """The last that set the name or should have, leaving aside changes to its object."""
        makers = reversed(self.makers(name))
        return next((one for one in makers if name in one.statement.binds), None)

    def own_names(self) -> list[str]:
        return [name for name, makers in self._makers.items() if not makers[-1].is_provided]

    def _read(self, names: Iterable[str]) -> list[Attempt]:
        return [one for name in self._reach(names) for one in self.makers(name)]

    def _reach(self, names: Iterable[str]) -> list[str]:
        """These names, and all that the functions among them use."""
        reached = list(dict.fromkeys(names))
        for name in reached:
            if (maker := self.latest(name)) and maker.statement.defines:
                reached += (n for n in maker.statement.loads if n not in reached)
        return reached

    def behind(self, names: Iterable[str]) -> list[Attempt]:
        """Every attempt on which these names rest."""
        found, pending = dict[Attempt, None](), self._read(names)
        while pending:
            if (attempt := pending.pop()) not in found:
                found[attempt] = None
                pending += attempt.sources
        return sorted(found, key=lambda one: one.started)

    def answers_behind(self, names: Iterable[str]) -> list[str]:
        names = self._reach(names)
        bound = {name for one in self.behind(names) for name in (*one.statement.binds, *one.needs)}
        return [name for name in self.answers if name in bound or name in names]

    def changed_since(self, name: str) -> list[str]:
        """The answers that have been rewritten since this name was made from them."""
        used = ((n, one) for one in self.behind([name]) for n in one.statement.binds)
        now = ((n, one, self.latest(n)) for n, one in used if n in self.answers and n != name)
        return list({n: None for n, one, latest in now if latest and _rewrites(latest, one)})

    def _is_blank(self, name: str, maker: Attempt) -> bool:
        """Of two names that one line sets, only one may be."""
        if maker.gap and maker.is_done and not maker.statement.defines:
            return "Ellipsis" in repr(self.namespace.get(name))
        return bool(maker.gap)

    def unfinished(self, names: Iterable[str]) -> list[str]:
        """The answers, and other blanks, that stand in the way of using these names."""
        found: list[str] = []
        for name in self._reach(names):
            maker = self.latest(name)
            if maker is None:
                found += [name] * (name in self.answers and name not in self.namespace)
                continue
            has_failed = maker in self.endless or (maker.failure and name in self.answers)
            found += [name] if has_failed or self._is_blank(name, maker) else maker.needs
        return list(dict.fromkeys(found))
