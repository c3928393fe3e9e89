"""What a judge may ask of a student's code, wherever that code runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from statgrade.inspection.fits import Fit
from statgrade.inspection.holds import Hold
from statgrade.inspection.plain import Other

ABSENT = Other("not defined")
Arguments = tuple[Any, ...]
Reads = Literal["value", "function", "figure", "model", "text"]


def is_absent(value: Any) -> bool:
    return isinstance(value, Other) and value == ABSENT


@dataclass
class Definition:
    """What can be told about a function without calling it."""

    unused: list[str] = field(default_factory=list)  # parameters that it never reads
    reads: list[str] = field(default_factory=list)  # notebook variables that it does read
    smell: str = ""  # the name of a pattern in its code that is usually a slip
    identity: str = ""  # equal while the function and all that it uses stay the same objects


@dataclass
class Outcome:
    """What one call did."""

    value: Any = None
    error: str = ""
    printed: bool = False
    hold: Hold | None = None  # what grading lacks, if that is why it failed
    line: str = ""  # the student's line at which it failed


class Answers(Protocol):
    def read(self, name: str) -> Any:
        """The variable's value, or ABSENT."""

    def definition(self, name: str) -> Definition | None:
        """None unless the name holds a function."""

    def call(
        self, name: str, inputs: Sequence[Arguments], seed: int, repeat: int, secret: bool
    ) -> list[Outcome]:
        """Call once per input or, for a simulation, `repeat` times with a generator added.

        Nothing that comes back from a `secret` call may be shown to the student.
        """

    def model(self, name: str) -> Fit | None:
        """None unless the name holds a model or a function."""

    def predict(self, name: str, rows: Any, chances: bool = False) -> Outcome:
        """What the model or function predicts for these rows. It is always a secret call."""

    def code(self, name: str) -> list[str]:
        """The student's own statements behind the answer, as far as they are known."""

    def edited(self, sources: Sequence[str], seconds: float = 20.0) -> "Answers":
        """The answers as they would be after these statements, which get so much time."""

    def drawings(self, name: str) -> list[Any]:
        """Descriptions of the figures that may be this plot, the likeliest first."""
