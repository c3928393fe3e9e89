"""`Answers` for a notebook in a child, at one moment of its run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar

from statgrade.errors import StoppedError
from statgrade.inspection.answers import ABSENT, Arguments, Definition, Outcome, Reads
from statgrade.inspection.fits import Fit, fit_from_plain
from statgrade.inspection.holds import Hold
from statgrade.inspection.plain import from_plain, to_plain
from statgrade.sandbox import protocol as wire

T = TypeVar("T")


class Ask(Protocol):
    def __call__(self, request: wire.Request, kind: type[T], name: str, secret: bool) -> T:
        """Put a request about the answer `name` to a child. A `secret` one is never shown."""


def _rebuild(plain: Any) -> Any:
    try:
        return from_plain(plain)
    except ValueError as error:
        raise StoppedError("gave a result that cannot be read") from error


@dataclass
class ChildAnswers:
    """One answer, at its last check or as the child holds it now."""

    ask: Ask
    name: str
    reads: Reads
    at_check: bool
    statements: Callable[[], list[str]]  # the student's own, behind this answer
    edit: wire.Edited | None = None
    hold: Hold | None = None  # what a call of the function lacked
    _seen: wire.Inspected | StoppedError | None = field(default=None, repr=False)

    def look(self) -> "ChildAnswers":
        """Read the answer now, before any secret call seals the child."""
        if self._seen is None:
            request = wire.Inspect(self.name, self.reads, self.at_check, self.edit)
            try:
                self._seen = self.ask(request, wire.Inspected, self.name, self.edit is not None)
            except StoppedError as error:
                self._seen = error
        return self

    @property
    def is_absent(self) -> bool:
        return isinstance(self._seen, wire.Inspected) and self._seen.value == to_plain(ABSENT)

    def _inspected(self) -> wire.Inspected:
        seen = self.look()._seen
        if not isinstance(seen, wire.Inspected):
            raise seen or StoppedError("cannot be read")
        return seen

    def read(self, name: str) -> Any:
        if self.edit and self.reads == "figure":  # the edit has put a value under the plot's name
            return replace(self, reads="value", _seen=None).read(name)
        return _rebuild(self._inspected().value)

    def definition(self, name: str) -> Definition | None:
        found = self._inspected().definition
        return Definition(*found) if found else None

    def drawings(self, name: str) -> list[Any]:
        return list(map(_rebuild, self._inspected().drawings))

    def model(self, name: str) -> Fit | None:
        return fit_from_plain(self._inspected().model)

    def predict(self, name: str, rows: Any, chances: bool = False) -> Outcome:
        request = wire.Predict(name, self.at_check, to_plain(rows), chances)
        value, failed = self.ask(request, tuple[Any, bool], name, True)
        return Outcome(_rebuild(value), "it cannot predict" if failed else "")

    def code(self, name: str) -> list[str]:
        if self.edit:
            return self.edit.sources
        if self.reads != "function":
            return self.statements()
        return self.ask(wire.FunctionSources(name, self.at_check), wire.Sources, name, True)

    def edited(self, sources: Sequence[str], seconds: float = 20.0) -> "ChildAnswers":
        return replace(self, edit=wire.Edited(list(sources), seconds), _seen=None)

    def call(
        self, name: str, inputs: Sequence[Arguments], seed: int, repeat: int, secret: bool
    ) -> list[Outcome]:
        request = wire.Call(name, self.at_check, to_plain(list(inputs)), seed, repeat, self.edit)
        replies = self.ask(request, wire.Called, name, secret)
        wanted = len(inputs) * max(1, repeat)
        cut_short = repeat and 0 < len(replies) < wanted and replies[-1][1]
        if len(replies) != wanted and not cut_short:
            raise StoppedError("gave a result that cannot be read")
        outcomes = [Outcome(_rebuild(reply[0]), *reply[1:]) for reply in replies]
        if hold := next((outcome.hold for outcome in outcomes if outcome.hold), None):
            # The name of a missing file or package could spell out the hidden inputs.
            self.hold = (self.hold or Hold("differs")) if secret else hold
        return outcomes
