"""What an answer is judged against, and the mark that it gets."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from statgrade.inspection.holds import Hold

Verdict = Literal[
    "correct", "carried", "mistake", "wrong", "missing", "error", "timeout", "manual", "held"
]
Meaning = Literal["number", "probability", "positive", "count", "interval", "test", "two groups"]
CALL_IT = object()  # as `Mark.carry`: later answers follow from calls of the student's function
FALSE_FAILURE = 1e-6  # for a correct submission, over all of its random answers together


@dataclass(frozen=True)
class Form:
    """What an answer means, and how far off it may be beyond rounding."""

    meaning: Meaning = "number"
    tolerance: float = 0.0  # a share of the right value
    within: float = 0.0  # in the answer's own units
    ordered: bool = False  # the order of a table's rows matters, or that of a test's two groups
    index: bool = False  # a table's index and column names matter
    dtypes: bool = False  # the types of a table's columns matter


@dataclass
class Expectation:
    """One way that an answer can come out: right, carried from earlier answers, or mistaken."""

    expected: Any
    credit: float = 1.0
    hint: str = ""
    mistake: str = ""
    carried_from: tuple[str, ...] = ()
    made_in: str = ""  # the earlier answer whose mistake this is, made afresh


@dataclass
class Cases:
    """What one answer is judged against. For a function, a result is a list, with one per input."""

    right: Any  # the reference's result
    inputs: Sequence[tuple[Any, ...]] = ()
    # These three are computed only if they are reached.
    accepted: Callable[[], Iterable[Expectation]] = tuple  # fair methods with other results
    others: Callable[[], Iterable[Expectation]] = tuple  # carried answers, then known mistakes
    slips: Callable[[], Iterable[Expectation]] = tuple  # the catalogue's, made in the reference
    examples: Callable[[], "Cases"] | None = None  # set if these inputs may not be shown
    seed: int = 0
    false_failure: float = FALSE_FAILURE  # how often a right random answer may fail
    noise: float = 0.0  # if the right number is zero but for rounding error, that error's size
    given: Collection[float] = ()  # numbers that are exact where a student types them
    brief: bool = False  # the message has no example: nobody will read it, or none may be shown
    judged: dict[str, "Mark"] = field(default_factory=dict, init=False)  # for a slow kind's use

    @property
    def secret(self) -> bool:
        return self.examples is not None

    def shown(self) -> "Cases":
        """Cases like these, whose inputs a student may see."""
        return self.examples() if self.examples else self

    def first_input(self) -> "Cases | None":
        """A quick test that every right answer passes, if there are several inputs."""
        if len(self.inputs) < 2:
            return None
        return replace(
            self,
            right=self.right[:1],
            inputs=self.inputs[:1],
            accepted=lambda: (replace(one, expected=one.expected[:1]) for one in self.accepted()),
        )

    def without_mistakes_in(self, names: Collection[str]) -> "Cases":
        """For code that takes these earlier answers as they are, and so cannot spoil them."""
        return replace(
            self,
            others=lambda: (one for one in self.others() if one.made_in not in names),
            slips=lambda: (one for one in self.slips() if one.made_in not in names),
        )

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
    exact: bool = False  # it is the reference's answer, and not rounded or by another method
    seen: str = ""  # the sentence that opens the message, on what was found
    line: str = ""  # the student's line that failed, or that an edit has shown to be at fault
    provisional: bool = False  # its hint fits the result, but the student's code may tell better
    inherited: bool = False  # its hint is for an earlier question, and so for other code
    same_slip: str = ""  # the catalogue's name for that mistake, if it has one
    # For a later typed number or choice: the student's value, or code that acts like theirs.
    carry: Any = field(default=None, repr=False)


def mark_for(matched: Expectation, seen: str, right: str) -> Mark:
    """The mark for an answer that came out so. `seen` or `right` opens the message."""
    if matched.mistake:
        message = f"{seen} {matched.hint}".strip()
        mark = Mark("mistake", message, matched.credit, matched.mistake, matched.hint, seen=seen)
        return replace(mark, inherited=bool(matched.made_in))
    if matched.carried_from:
        message = f"This follows correctly from your {listed(matched.carried_from)}"
        return Mark("carried", f"{message}, so it loses nothing more.", 1.0)
    return Mark("correct", right, 1.0)


def listed(names: Iterable[str]) -> str:
    return " and ".join(f"`{name}`" for name in names)
