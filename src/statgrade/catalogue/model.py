"""What the catalogue is given, and what it hands back."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Slip:
    name: str  # for the class report
    idea: str  # to the student: it names the idea, never the fix or a number
    credit: float = 0.25

    def saying(self, idea: str) -> "Slip":
        """The same slip, in words that fit one piece of code."""
        return replace(self, idea=idea)


@dataclass(frozen=True)
class Edit:
    statement: int  # an index into the sources
    source: str  # that whole statement, edited
    line: str  # the original line where the edit is, as typed; empty if that is not clear
    label: str  # "before -> after"
    mends: Slip  # what the unedited code does wrong, if the edited code is right
    makes: Slip | None  # what the edited code does wrong, if students really make that slip
    is_vague: bool = False  # it shows where the fault is, but no slip that a mark could rest on

    def applied_to(self, sources: Sequence[str]) -> list[str]:
        return [self.source if i == self.statement else s for i, s in enumerate(sources)]

    def dropped_from(self, sources: Sequence[str]) -> set[str]:
        """The names that the statement no longer mentions."""
        before, after = (re.findall(r"\w+", s) for s in (sources[self.statement], self.source))
        return set(before).difference(after)


@dataclass
class Scope:
    """What the notebook holds around the statements."""

    # Each name's kind: "number", "array", "table", "function" or "other".
    variables: dict[str, str] = field(default_factory=dict)
    columns: list[str] = field(default_factory=list)
    error: str = ""  # the failure of the unedited code
    # What the reference works from: the notebook's variables, and its typed numbers as text.
    needed: list[str] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)
    references: list[ast.FunctionDef] = field(default_factory=list)  # with its alternatives
    provided: set[int] = field(default_factory=set)  # the statements that are not the student's
    spare: list[str] = field(default_factory=list)  # set in the answer's cell, and never read
