"""What the catalogue is given, and what it hands back."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

PATTERNS, GUESSES, VAGUE = 30, 60, 100  # bounds of the ranks
# Slips in how code is written. Other code with the same result need have nothing like them.
OF_WRITING = ("brackets", "swapped_entries", "reversed_comparison", "transposed")
# As slips of the reference, these do not tell a student where to look.
UNPLACED = (*OF_WRITING, "missing_term", "missing_factor")
# Slips that only the code shows. A known mistake may give the same result for another reason.
OF_STRUCTURE = {"else_indented_wrongly", "line_not_continued", "break_or_continue", "best_not_kept"}
OF_STRUCTURE |= {"miscopied", "one_comparison_for_two", "left_over_variable", "shared_object"}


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
    rank: int  # see `finder`
    also: tuple[tuple[int, str], ...] = ()  # other statements that it changes, as a move does
    places: tuple[tuple[int, ...], ...] = ()  # of the expressions that it changes on that line
    is_renaming: bool = False  # it only puts a name or a number in the place of another
    is_outer: bool = False  # it only puts a step round an expression, or takes one off
    beside: tuple[str, ...] = ()  # other lines where the slip may be, which it only makes up for

    @property
    def is_pattern(self) -> bool:
        """Whether the slip is recognised in the code, and not only tried."""
        return self.rank < PATTERNS

    @property
    def is_vague(self) -> bool:
        """Whether it shows where the fault is, but no slip that a mark could rest on."""
        return self.rank >= VAGUE

    @property
    def changed(self) -> dict[int, str]:
        return {self.statement: self.source, **dict(self.also)}

    def applied_to(self, sources: Sequence[str]) -> list[str]:
        return list((dict(enumerate(sources)) | self.changed).values())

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
    told: dict[str, str] = field(default_factory=dict)  # numbers that only the question's text has
    references: list[ast.FunctionDef] = field(default_factory=list)  # with its alternatives
    takes: dict[str, list[str]] = field(default_factory=dict)  # the kinds of functions' arguments
    provided: set[int] = field(default_factory=set)  # the statements that are not the student's
    spare: list[str] = field(default_factory=list)  # set in the answer's cell, and never read
