"""Decides what a failure means when it may be grading's fault.

If the staff's own code cannot run here, nothing is graded. Otherwise each test that fails behind
such a failure is held for a person.
"""

import re
from collections.abc import Collection, Iterable
from copy import copy
from dataclasses import dataclass, field

from statgrade.errors import StatgradeError
from statgrade.inspection.holds import Hold
from statgrade.sandbox.runner import Runner
from statgrade.sandbox.trace import Fault

_FILES = "a folder given as --files DIR"
_OF_STAFF_CODE = {
    "version": "needs {}. Install that, or change the line",
    "program": "needs the program {}, and none can run here. Change the line, or use its own tool",
    "time": "does not end within the limits. Try a longer --timeout",
    "differs": "fails. Change the line, or install the library versions that it was written for",
}
# In place of a name that only a hidden test brought up.
_UNNAMED = {
    "package": "a package that is missing",
    "version": "another version of a library",
    "file": "that a hidden test asks for",
    "network": "a file",
    "program": "that a hidden test starts",
}


@dataclass
class RunLog:
    """What one pass through a submission lacked, and what became of each test."""

    holds: list[Hold] = field(default_factory=list)  # in the order that they came up
    staff_faults: dict[Hold, Fault] = field(
        default_factory=dict
    )  # those from the staff's own lines
    hold_by_test: dict[str, Hold] = field(default_factory=dict)  # by the test that lost points
    passed: set[str] = field(default_factory=set)
    tried: set[str] = field(default_factory=set)

    def copy(self) -> "RunLog":
        return RunLog(*map(copy, vars(self).values()))

    def note(self, fault: Fault | None, is_staffs: bool) -> None:
        if fault and fault.hold:
            self.holds.append(fault.hold)
            if is_staffs and not fault.inside:
                self.staff_faults.setdefault(fault.hold, fault)

    def record_test(self, test: str, lost: bool, hold: Hold | None) -> None:
        """A test that is run again counts as it ended last."""
        self.tried.add(test)
        self.passed.discard(test)
        self.hold_by_test.pop(test, None)
        if not lost:
            self.passed.add(test)
        elif hold:
            self.hold_by_test[test] = hold


def hold_of_test(runner: Runner, source: str, fault: Fault | None) -> Hold | None:
    """What grading lacks for a test that has just failed. A blank or a typo lacks nothing."""
    if fault and fault.hold:
        return fault.hold
    if fault and fault.missing:
        return runner.hold_behind(fault.missing)
    if fault and "NotImplementedError" in fault.reason:
        return None
    return runner.hold_behind(source)


@dataclass
class Baseline:
    """What trying the assignment showed."""

    # For each test that has been passed here, what that pass lacked.
    passed: dict[str, list[Hold]] = field(default_factory=dict)
    student_files: Collection[str] = ()  # that students have to hand in, also as modules

    def hold(self, log: RunLog, test: str) -> Hold | None:
        """Why the test is held, if it is."""
        hold = log.hold_by_test.get(test)
        if hold is None or not self._is_students(hold, log, test):
            return hold
        # The code that was to make the file may itself have failed for want of something.
        earlier = log.holds[: log.holds.index(hold)] if hold in log.holds else []
        usual = self.passed.get(test, [])
        causes = (h for h in earlier if h not in usual and not self._is_students(h, log, test))
        return next(causes, None)

    def _is_students(self, hold: Hold, log: RunLog, test: str) -> bool:
        """Whether what is missing is something that the student had to make or hand in."""
        if hold.cause not in ("file", "package"):
            return False
        others_had_it = hold not in self.passed.get(test, [hold])
        return hold.subject in self.student_files or (hold in log.staff_faults and others_had_it)


def find_baseline(logs: Iterable[RunLog]) -> Baseline:
    """Stops grading if the staff's code keeps a test from passing, and no attempt gets past it.

    Usually the first attempt settles it, and the others are never made.
    """
    baseline = Baseline()
    blocked: dict[str, Fault] = {}
    for log in logs:
        baseline.passed = dict.fromkeys(log.passed, log.holds) | baseline.passed
        found = {
            t: log.staff_faults[h] for t, h in log.hold_by_test.items() if h in log.staff_faults
        }
        blocked = {t: fault for t, fault in (found | blocked).items() if t not in baseline.passed}
        # A blank answer fails before the test can need what the staff's cell left undone.
        is_unsure = log.staff_faults and not log.tried <= baseline.passed.keys()
        if not blocked and not is_unsure:
            return baseline
    for test, fault in blocked.items():
        raise cannot_run(test, fault)
    return baseline


def cannot_run(test: str, fault: Fault) -> StatgradeError:
    hold = fault.hold or Hold("differs")
    cause = _OF_STAFF_CODE.get(hold.cause, "").format(hold.subject)
    cause = cause or f"{hold.reason()}: {hold.remedy(_FILES)}"
    detail = fault if fault.line else fault.reason
    return StatgradeError(
        f"nothing was graded, since nobody could pass {test} here. The assignment's own code "
        f"{cause}. ({detail})"
    )


def without_hidden_names(hold: Hold, public: RunLog, own_code: str) -> Hold:
    """A student reads the hold, and code can put a hidden test's input in a file's name."""
    is_own = len(hold.subject) > 2 and re.search(rf"\b{re.escape(hold.subject)}\b", own_code)
    if hold in public.holds or hold in public.hold_by_test.values() or is_own:
        return hold
    return Hold(hold.cause, _UNNAMED.get(hold.cause, ""))
