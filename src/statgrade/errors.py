"""The failures that reach a user as one line."""


class StatgradeError(Exception):
    """A command cannot do its job. The message names the cause and, if it can, the fix."""


class GraderError(StatgradeError):
    """A grader module has a fault, which must not cost a student any points."""


class UnreadableError(StatgradeError):
    """One submission cannot be graded as it stands."""


class StoppedError(Exception):
    """Student code ran out of time or memory, or ended its process.

    The message has no subject, so that a caller can put the answer's name before it.
    """

    def __init__(self, reason: str, timed_out: bool = False) -> None:
        super().__init__(reason)
        self.timed_out = timed_out


class CrashError(StoppedError):
    """The student's process ended, or sent an invalid reply, without saying why."""
