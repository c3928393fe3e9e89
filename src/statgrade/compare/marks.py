"""What an answer is judged against, and the mark that it gets."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from statgrade.inspection.holds import Hold

Verdict = Literal[
    "correct", "carried", "mistake", "wrong", "missing", "error", "timeout", "manual", "held"
]
Meaning = Literal["number", "probability", "positive", "count", "interval"]
FALSE_FAILURE = 1e-6  # for a correct submission, over all of its random answers together


@dataclass(frozen=True)
class Form:
    """What an answer means, and how far off it may be beyond rounding."""

    meaning: Meaning = "number"
    tolerance: float = 0.0  # a share of the right value
    within: float = 0.0  # in the answer's own units


@dataclass
class Expectation:
    """One way that an answer can come out: right, carried from earlier answers, or mistaken."""

    expected: Any
    credit: float = 1.0
    hint: str = ""
    mistake: str = ""
    carried_from: tuple[str, ...] = ()
    code: Callable[..., Any] | None = None  # what computed it; never handed out


@dataclass
class Cases:
    """What one answer is judged against. For a function, a result is a list, with one per input."""

    right: Any  # the reference's result
    inputs: Sequence[tuple[Any, ...]] = ()
    # Both are computed only if they are reached.
    accepted: Callable[[], Iterable[Expectation]] = tuple  # fair methods with other results
    others: Callable[[], Iterable[Expectation]] = tuple  # carried answers, then known mistakes
    examples: Callable[[], "Cases"] | None = None  # set if these inputs may not be shown
    seed: int = 0
    false_failure: float = FALSE_FAILURE  # how often a right random answer may fail
    noise: float = 0.0  # if the right number is zero but for rounding error, that error's size

    @property
    def secret(self) -> bool:
        return self.examples is not None

    def shown(self) -> "Cases":
        """Cases like these, whose inputs a student may see."""
        return self.examples() if self.examples else self

    def fair(self) -> Iterator[Expectation]:
        yield Expectation(self.right)
        yield from self.accepted()

    def expectations(self) -> Iterator[Expectation]:
        yield from self.fair()
        yield from self.others()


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
    carry: Any = field(default=None, repr=False)


def mark_for(way: Expectation, seen: str, right: str) -> Mark:
    """The mark for an answer that came out this way. `seen` and `right` open the message."""
    if way.mistake:
        return Mark("mistake", f"{seen} {way.hint}".strip(), way.credit, way.mistake, way.hint)
    if way.carried_from:
        sources = " and ".join(f"`{name}`" for name in way.carried_from)
        message = f"This follows correctly from your {sources}, so it loses nothing more."
        return Mark("carried", message, 1.0)
    return Mark("correct", right, 1.0)
