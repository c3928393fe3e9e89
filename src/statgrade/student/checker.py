"""`check`: what a student can learn about an answer before handing it in."""

import re
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from itertools import takewhile
from typing import Any

from statgrade.compare.marks import Cases, Mark
from statgrade.compare.show import show
from statgrade.compare.slip_messages import name_the_slip
from statgrade.inspection.editing import TimeLimit, clock_limit
from statgrade.inspection.exceptions import failing_line
from statgrade.inspection.forbidden import use_in_function
from statgrade.inspection.namespace import LocalAnswers
from statgrade.kinds.rounded_steps import MAX_GAP
from statgrade.student import next_step
from statgrade.student.differences import differences
from statgrade.student.display import Finding, Findings, Summary, display
from statgrade.student.files import Check
from statgrade.student.history import Attempt, History
from statgrade.student.layout import Layout
from statgrade.student.saved_notebook import SavedNotebook
from statgrade.student.slips import find_slip

SECONDS = 15  # for one answer
_UNTOLD = "Whether it is right is checked only when you hand in."
_GOOD = ("passed", "form")
Namespace = dict[str, Any]


class Checker:
    def __init__(
        self,
        checks: list[Check],
        layout: Layout | None = None,
        history: History | None = None,
        find_saved: Callable[[Namespace], SavedNotebook | None] = lambda _: None,
    ) -> None:
        self._checks = {check.name: check for check in checks}
        self._layout, self._find_saved = layout or Layout(), find_saved
        self._history = history or History({}, ())
        self._history.checker = self
        self._plots = self._history.plots = [c.name for c in checks if c.kind.reads == "figure"]
        # What each answer's own check last found, and the statements that it rested on then.
        self._last: dict[str, tuple[Finding, list[Attempt]]] = {}

    def __call__(self, *names: str) -> None:
        """Check the answers with these names, for example check("mu_hat")."""
        namespace = sys._getframe(1).f_globals
        numbered = self._layout.questions
        names = tuple(n for one in names or [...] for n in _called(one, numbered))
        findings = [self.examine(name, namespace, with_slips=True) for name in names]
        self._last |= {f.name: (f, self._history.behind([f.name])) for f in findings}
        display(Findings(findings))

    def all(self) -> None:
        """List every answer, and warn of anything that will differ in grading."""
        namespace, known = sys._getframe(1).f_globals, dict[str, Finding]()
        saved = self._find_saved(namespace)
        findings = [
            self._as_graded(self.examine(name, namespace, known), saved) for name in self._checks
        ]
        display(Summary(findings, differences(self._history, self._layout, saved)))

    def _as_graded(self, now: Finding, saved: SavedNotebook | None) -> Finding:
        """Grading reads the text cells, and also takes an answer as it stood at its check."""
        check = self._checks[now.name]
        if saved is None:
            return now
        if space := self._layout.spaces.get(now.name):
            return (
                now if _is_written(check, saved.text_in(space)) else replace(now, state="missing")
            )
        then, attempts = self._last.get(now.name, (now, []))
        still_there = all(one.statement.source in saved.statements for one in attempts)
        latest = self._history.latest(now.name)
        is_current = latest and latest.statement.source in saved.statements
        if latest and latest.gap and not is_current:  # the stub has since been typed over
            return replace(now, state="unrun")
        return then if then.state in _GOOD and still_there and is_current else now

    def examine(
        self,
        name: Any,
        namespace: Namespace,
        known: dict[str, Finding] | None = None,
        with_slips: bool = False,
    ) -> Finding:
        """`known` has the findings so far, so that no answer is judged twice."""
        if not isinstance(name, str) or name not in self._checks:
            return Finding("check", "failed", self._unknown(name))
        check, known = self._checks[name], {} if known is None else known
        if name not in known:
            finding = known[name] = (
                self._not_run(name, self._history.latest(name))
                or _breach(check, namespace)
                or self._in_time(check, namespace, with_slips)
            )
            if finding.state in ("failed", "missing") and self._is_attempted(name):
                known[name] = self._inherited(check, finding, namespace, known) or finding
        question = self._layout.questions.get(name, "")
        return replace(known[name], bonus=check.bonus, question=question)

    def _inherited(
        self, check: Check, finding: Finding, namespace: Namespace, known: dict[str, Finding]
    ) -> Finding | None:
        """Grading makes earlier answers right and exact first. A handout cannot."""
        name, layout = check.name, self._layout
        before = takewhile(name.__ne__, self._history.answers_behind([name]))
        own = self._history.latest(name)
        used = [n for n in before if self._history.latest(n) is not own]
        earlier = [self.examine(other, namespace, known) for other in used]
        if bad := [one.name for one in earlier if one.state not in _GOOD]:
            waiting = next_step.waiting_for(name, bad, layout)
            return replace(waiting, message=f"{waiting.message} As it stands: {finding.message}")
        if (rounded := [one.name for one in earlier if one.is_rounded]) and finding.is_near:
            message = (
                f"It is very close, and uses {layout.named(rounded)}, which is rounded. That costs "
                "nothing. To check this one too, take the rounding out."
            )
            return Finding(name, "waiting", message)
        return None

    def _not_run(self, name: str, attempt: Attempt | None) -> Finding | None:
        return next_step.if_it_did_not_run(name, attempt, self._history, self._layout)

    def _is_attempted(self, name: str) -> bool:
        attempt = self._history.latest(name)
        return attempt is not None and not (attempt.gap or attempt.statement.broken)

    def _in_time(self, check: Check, namespace: Namespace, with_slips: bool) -> Finding:
        history, name = self._history, check.name
        attempt = history.latest(name)
        if history.endless.intersection(history.behind([name])):
            return Finding(name, "failed", "It had to be stopped before. Look for an endless loop.")
        try:
            with clock_limit(SECONDS):
                return self._examine(check, namespace, with_slips)
        except KeyboardInterrupt as error:
            line = failing_line(error, namespace)
            when = f"after {SECONDS} seconds" if isinstance(error, TimeLimit) else "by you"
            message = f"It was stopped {when}" + (f", at the line `{line}`." if line else ".")
        history.endless.update([attempt] if attempt else [])
        advice = "Is there a loop that never ends? If it is only slow, grading waits longer."
        return Finding(name, "failed", f"{message} {advice}")

    def _examine(self, check: Check, namespace: Namespace, with_slips: bool) -> Finding:
        name, started = check.name, time.process_time()
        answers = LocalAnswers(namespace, self._plots)
        mark = _judge(check, answers)
        if mark is None:
            seen = check.kind.describe_form(name, answers, check.outline)
            return Finding(name, "form", f"{seen} {_UNTOLD}{_reminder(check)}")
        if mark.verdict == "manual":
            return Finding(name, "written", mark.message)
        if check.examples and mark.verdict == "correct":
            passed = check.kind.describe_pass(mark, check.examples)
            return Finding(name, "passed", passed, mark.chart, is_rounded=not mark.exact)
        attempt = self._history.latest(name)
        spoilt = (one for one in self._history.makers(name) if one.failure or one.needs)
        if finding := self._not_run(name, next(spoilt, None)):
            return finding
        if name in self._plots:
            is_drawn = mark.verdict != "missing"
            advice = next_step.about_the_figure(name, self._history, is_drawn)
            return Finding(name, "failed" if is_drawn else "missing", mark.message + advice)
        if mark.verdict == "missing" or (attempt and attempt.gap):
            return next_step.unanswered(name, self._history, mark.message)
        error = mark.message if mark.verdict == "error" else ""
        took = time.process_time() - started
        if with_slips and (edit := find_slip(check, answers, error, took)):
            name_the_slip(mark, edit)
        return Finding(name, "failed", mark.message, mark.chart, is_near=_is_near(check, answers))

    def _unknown(self, name: Any) -> str:
        if not isinstance(name, str):
            return f'Put the name in quotes, as in `check("{next(iter(self._checks))}")`.'
        near = get_close_matches(name, self._checks, 1)
        return f"No question is called {show(name)}." + (
            f" Did you mean `{near[0]}`?" if near else ""
        )


def _called(asked: Any, questions: dict[str, str]) -> list[Any]:
    """The answers of "Question 2", or else just what was asked for."""
    is_number = isinstance(asked, str) and asked
    return [name for name, one in questions.items() if is_number and one == asked] or [asked]


def _is_near(check: Check, answers: LocalAnswers) -> bool:
    if not check.examples or check.kind.is_random:
        return False
    loose = replace(check.kind, form=replace(check.kind.form, tolerance=MAX_GAP))
    return loose.passes(check.name, answers, check.examples)


def _is_written(check: Check, text: str | None) -> bool:
    if text is None:
        return True
    own = re.sub(r"\W*Your answer\W+\w+\W*|Type your answer here\W*", " ", text).strip()
    if getattr(check.kind, "completion", False):
        return check.kind.accepts((own, "![" in own), None, Cases(None))
    return bool(own)


def _breach(check: Check, namespace: Namespace) -> Finding | None:
    """Only a function's can be told here, since a value does not show how it was made."""
    if not (check.forbidden and check.kind.reads == "function"):
        return None
    use = use_in_function(namespace, check.name, check.forbidden, check.exempt)
    return Finding(check.name, "failed", use.message(check.name)) if use and use.function else None


def _reminder(check: Check) -> str:
    functions = " or ".join(f"`{function}`" for function in check.forbidden)
    return f" So is the rule that you work it out without {functions}." if functions else ""


def _judge(check: Check, answers: LocalAnswers) -> Mark | None:
    """None if the form is right and nothing more can be told."""
    if check.examples:
        return check.kind.judge(check.name, answers, check.examples)
    return check.kind.check_form(check.name, answers, check.outline)
