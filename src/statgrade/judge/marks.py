"""What the judge is told about a question, and what it says back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from statgrade.answers.holds import Hold

Verdict = Literal[
    "correct", "carried", "mistake", "wrong", "missing", "error", "timeout", "manual", "held"
]
Meaning = Literal["number", "probability", "positive", "count", "interval"]


@dataclass(frozen=True)
class Form:
    """What an answer means, and how far off it may be beyond rounding."""

    meaning: Meaning = "number"
    tolerance: float = 0.0  # a share of the right value
    within: float = 0.0  # in the answer's own units


@dataclass
class Way:
    """One way that an answer can come out: right, carried from earlier answers, or mistaken."""

    expected: Any
    credit: float = 1.0
    hint: str = ""
    mistake: str = ""
    carried_from: tuple[str, ...] = ()
    code: Callable[..., Any] | None = None  # what computed it; never handed out


@dataclass
class Trial:
    """Inputs for a function or simulation. Each way expects a list, one entry per input."""

    inputs: Sequence[tuple[Any, ...]]
    ways: Iterable[Way]  # the reference comes first
    seed: int = 0
    secret: bool = True


@dataclass
class Chart:
    """A simulated distribution beside the expected one, as shares per bin."""

    edges: list[float]
    found: list[float]
    expected: list[float]
    caption: str


@dataclass
class Mark:
    verdict: Verdict
    message: str = ""
    credit: float = 0.0
    mistake: str = ""
    hint: str = ""
    found: str = ""  # equal for students who gave the same answer
    chart: Chart | None = None
    hold: Hold | None = None  # with the verdict "held"
    # What later answers may be carried from: the student's value, or code that acts like theirs.
    own: Any = field(default=None, repr=False)


def mark_for(way: Way, seen: str, right: str) -> Mark:
    """The mark for an answer that came out this way. `seen` and `right` open the message."""
    if way.mistake:
        return Mark("mistake", f"{seen} {way.hint}".strip(), way.credit, way.mistake, way.hint)
    if way.carried_from:
        sources = " and ".join(f"`{name}`" for name in way.carried_from)
        message = f"This follows correctly from your {sources}, so it loses nothing more."
        return Mark("carried", message, 1.0)
    return Mark("correct", right, 1.0)
