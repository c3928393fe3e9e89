"""`check`: what a student can learn about an answer before handing it in."""

import sys
from difflib import get_close_matches
from typing import Any

from statgrade.compare.marks import Mark
from statgrade.compare.show import show
from statgrade.inspection.forbidden import use_in_function
from statgrade.inspection.namespace import LocalAnswers
from statgrade.student.display import Finding, Findings, Summary, display
from statgrade.student.files import Check

_UNTOLD = "Whether it is right is checked only when you hand in."


class Checker:
    def __init__(self, checks: list[Check]) -> None:
        self._checks = {check.name: check for check in checks}

    def __call__(self, *names: str) -> None:
        """Check the answers with these names, for example check("mu_hat")."""
        namespace = sys._getframe(1).f_globals
        display(Findings([self.examine(name, namespace) for name in names]))

    def all(self) -> None:
        """List every answer: done, unanswered, or checked only for its form."""
        namespace = sys._getframe(1).f_globals
        display(Summary([self.examine(name, namespace) for name in self._checks]))

    def examine(self, name: Any, namespace: dict[str, Any]) -> Finding:
        if not isinstance(name, str) or name not in self._checks:
            return Finding("check", "failed", self._unknown(name))
        check = self._checks[name]
        finding = _breach(check, namespace) or self._examine(check, namespace)
        finding.bonus = check.bonus
        return finding

    def _examine(self, check: Check, namespace: dict[str, Any]) -> Finding:
        name = check.name
        plots = [c.name for c in self._checks.values() if c.kind.reads == "figure"]
        answers = LocalAnswers(namespace, plots)
        mark = _judge(check, answers)
        if mark is None:
            seen = check.kind.describe_form(name, answers, check.outline)
            return Finding(name, "form", f"{seen} {_UNTOLD}{_reminder(check)}")
        if mark.verdict == "manual":
            return Finding(name, "written", mark.message)
        if check.examples and mark.verdict == "correct":
            passed = check.kind.describe_pass(mark, check.examples)
            return Finding(name, "passed", passed, mark.chart)
        if mark.verdict == "missing":
            return Finding(name, "missing", mark.message)
        for earlier in check.uses:
            first = _judge(self._checks[earlier], answers)
            if first and first.verdict != "correct":
                mark.message += f" If it uses `{earlier}`, mend that first: it does not pass yet."
                break
        return Finding(name, "failed", mark.message, mark.chart)

    def _unknown(self, name: Any) -> str:
        if not isinstance(name, str):
            return f'Put the name in quotes, as in `check("{next(iter(self._checks))}")`.'
        near = get_close_matches(name, self._checks, 1)
        return f"No question is called {show(name)}." + (
            f" Did you mean `{near[0]}`?" if near else ""
        )


def _breach(check: Check, namespace: dict[str, Any]) -> Finding | None:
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
