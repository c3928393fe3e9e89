"""Decides what a failed test means when the grading machine may be at fault.

A `Hold` names something that is missing here, such as a package or a file. Before the class is
graded, `find_baseline` runs the staff's solution, or a sample of the class. Then:

    Situation                                                         Outcome
    The staff's set-up cell imports a package that is missing.        Nothing is graded.
    One student imports such a package, and `q1` fails for it.        `q1` is held for a person.
    A test imports `helper.py`, which this student did not hand in.   The test fails.
    An answer is blank, or has a typo.                                The test fails.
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
_STAFF_CODE_ADVICE = {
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
    """Records the holds that came up in one run of a submission, and how each test ended."""

    holds: list[Hold] = field(default_factory=list)  # in the order that they came up
    staff_faults: dict[Hold, Fault] = field(default_factory=dict)  # holds from the staff's code
    hold_by_test: dict[str, Hold] = field(default_factory=dict)  # for tests that lost points
    passed: set[str] = field(default_factory=set)
    tried: set[str] = field(default_factory=set)

    def copy(self) -> "RunLog":
        return RunLog(*map(copy, vars(self).values()))

    def note(self, fault: Fault | None, is_staffs: bool) -> None:
        """Record the hold, if any, of a cell or test case that has just run."""
        if fault and fault.hold:
            self.holds.append(fault.hold)
            if is_staffs and not fault.inside:
                self.staff_faults.setdefault(fault.hold, fault)

    def record_test(self, test: str, lost: bool, hold: Hold | None) -> None:
        """Record how a test ended, replacing any earlier run of the same test."""
        self.tried.add(test)
        self.passed.discard(test)
        self.hold_by_test.pop(test, None)
        if not lost:
            self.passed.add(test)
        elif hold:
            self.hold_by_test[test] = hold


def hold_of_test(runner: Runner, source: str, fault: Fault | None) -> Hold | None:
    """Find the hold that explains a failed test. A blank answer or a typo has none."""
    if fault and fault.hold:
        return fault.hold
    if fault and fault.missing:
        return runner.hold_behind(fault.missing)
    if fault and "NotImplementedError" in fault.reason:
        return None
    return runner.hold_behind(source)


@dataclass
class Baseline:
    """Says which tests can be passed on this machine, and which files students must supply."""

    # For each test that some run passed, the holds that came up in that run.
    passed: dict[str, list[Hold]] = field(default_factory=dict)
    student_files: Collection[str] = ()  # that students have to hand in, also as modules

    def hold(self, log: RunLog, test: str) -> Hold | None:
        """Return the reason to hold a test for a person, or None if its score stands."""
        hold = log.hold_by_test.get(test)
        if hold is None or not self._is_students_fault(hold, log, test):
            return hold
        # The code that was to make the file may itself have failed for want of something.
        earlier = log.holds[: log.holds.index(hold)] if hold in log.holds else []
        usual = self.passed.get(test, [])
        causes = (
            h for h in earlier if h not in usual and not self._is_students_fault(h, log, test)
        )
        return next(causes, None)

    def _is_students_fault(self, hold: Hold, log: RunLog, test: str) -> bool:
        """Tell whether the missing file or module is one that the student had to supply."""
        if hold.cause not in ("file", "package"):
            return False
        others_had_it = hold not in self.passed.get(test, [hold])
        return hold.subject in self.student_files or (hold in log.staff_faults and others_had_it)


def find_baseline(logs: Iterable[RunLog]) -> Baseline:
    """Learn which tests can be passed here. Raise an error if the staff's own code keeps a test
    from passing in every run.

    `logs` is read lazily. The first run is usually enough, and then no other is made.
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
    """Make the error that stops grading because the assignment's own code cannot run here."""
    hold = fault.hold or Hold("differs")
    cause = _STAFF_CODE_ADVICE.get(hold.cause, "").format(hold.subject)
    cause = cause or f"{hold.reason()}: {hold.remedy(_FILES)}"
    detail = fault if fault.line else fault.reason
    return StatgradeError(
        f"nothing was graded, since nobody could pass {test} here. The assignment's own code "
        f"{cause}. ({detail})"
    )


def without_hidden_names(hold: Hold, public: RunLog, own_code: str) -> Hold:
    """Return the hold as a student may read it.

    A student's code could put a hidden test's input in the name of a file that it opens. So the
    name is kept only if it also came up in the public run, or is written in the student's own code.
    """
    is_own = len(hold.subject) > 2 and re.search(rf"\b{re.escape(hold.subject)}\b", own_code)
    if hold in public.holds or hold in public.hold_by_test.values() or is_own:
        return hold
    return Hold(hold.cause, _UNNAMED.get(hold.cause, ""))
