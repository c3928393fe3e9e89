"""How much time a submission has left, and which of its statements may not run again."""

import time
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from statgrade.errors import CrashError, StoppedError, UnreadableError
from statgrade.sandbox.trace import Fault

MAX_STOPS = 80
_PATIENCE = 5  # timeouts, after which untried code gets a quarter of the time


@dataclass
class Budget:
    """The time that one submission may use, over all of its children."""

    cell: float
    deadline: float | None = None  # on the monotonic clock, where the platform sets one
    spent: float = 0.0
    stops: int = 0
    timeouts: int = 0
    suspects: set[str] = field(default_factory=set)  # functions that were running in a timeout
    crashed: set[Hashable] = field(default_factory=set)
    fatal: dict[Hashable, Fault] = field(default_factory=dict)
    finished: set[Hashable] = field(default_factory=set)  # cells that have once run to their end

    def allowance(self, names: Iterable[str] = (), proven: bool = False) -> float:
        doubtful = self.timeouts >= _PATIENCE or not self.suspects.isdisjoint(names)
        seconds = min(self.cell, max(self.cell / 4, 2)) if doubtful and not proven else self.cell
        left = float("inf") if self.deadline is None else self.deadline - time.monotonic()
        if left < 1 or self.spent > 15 * self.cell + 60 or self.stops > MAX_STOPS:
            raise UnreadableError(
                "the notebook hangs, crashes or computes too much to be graded in the time allowed"
            )
        return min(seconds, left / 3)

    def charge(self, error: StoppedError, functions: Iterable[str], doing: Hashable) -> bool:
        """Note a stop. Returns whether the code is to blame, or deserves another try."""
        self.stops += 1
        if error.timed_out:
            self.timeouts += 1
            self.suspects.update(functions)
        # A process can be killed from outside, so a crash counts only when it happens again.
        repeated = doing in self.crashed
        self.crashed.add(doing)
        return repeated or not isinstance(error, CrashError)
