"""`Answers` for a notebook in a child, as it stood at an answer's last check or at its end."""

from collections.abc import Sequence
from typing import Any

from statgrade.errors import StoppedError
from statgrade.inspection.answers import ABSENT, Arguments, Definition, Outcome
from statgrade.inspection.holds import Hold
from statgrade.inspection.plain import from_plain, to_plain
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.session import Session


def _rebuild(plain: Any) -> Any:
    try:
        return from_plain(plain)
    except ValueError as error:
        raise StoppedError("gave a result that cannot be read") from error


class ChildAnswers:
    """One answer at one moment. Make it before any secret call, which seals the child."""

    def __init__(self, session: Session, name: str, reads: str, at_check: bool) -> None:
        self.session, self.at_check = session, at_check
        self.hold: Hold | None = None  # what a call of the function lacked
        self.seen: wire.Inspected | StoppedError
        try:
            self.seen = session.ask(wire.Inspect(name, reads, at_check), wire.Inspected, name)
        except StoppedError as error:
            self.seen = error

    @property
    def is_absent(self) -> bool:
        return isinstance(self.seen, wire.Inspected) and self.seen.value == to_plain(ABSENT)

    def _inspected(self) -> wire.Inspected:
        if isinstance(self.seen, StoppedError):
            raise self.seen
        return self.seen

    def read(self, name: str) -> Any:
        return _rebuild(self._inspected().value)

    def definition(self, name: str) -> Definition | None:
        found = self._inspected().definition
        return Definition(*found) if found else None

    def drawings(self, name: str) -> list[Any]:
        return list(map(_rebuild, self._inspected().drawings))

    def call(
        self, name: str, inputs: Sequence[Arguments], seed: int, repeat: int, secret: bool
    ) -> list[Outcome]:
        request = wire.Call(name, self.at_check, to_plain(list(inputs)), seed, repeat)
        replies = self.session.ask(request, wire.Called, name, secret)
        wanted = len(inputs) * max(1, repeat)
        cut_short = repeat and 0 < len(replies) < wanted and replies[-1][1]
        if len(replies) != wanted and not cut_short:
            raise StoppedError("gave a result that cannot be read")
        outcomes = [Outcome(_rebuild(reply[0]), *reply[1:]) for reply in replies]
        if hold := next((outcome.hold for outcome in outcomes if outcome.hold), None):
            # The name of a missing file or package could spell out the hidden inputs.
            self.hold = self.hold or Hold("differs") if secret else hold
        return outcomes
