"""How a check looks in a notebook, as HTML and as plain text.

Text takes the page's own colour and backgrounds are see-through, so any theme suits it.
"""

from dataclasses import dataclass, field
from typing import Literal

from statgrade.compare.marks import Chart
from statgrade.compare.markup import chart_html, message_html
from statgrade.student.layout import Layout

State = Literal["passed", "form", "failed", "missing", "unrun", "waiting", "written", "differs"]
_LOOKS: dict[State, tuple[str, str, str]] = {
    "differs": ("!", "Before you hand in", "#e0533d"),
    "failed": ("✗", "Not right yet", "#e0533d"),
    "missing": ("○", "Unanswered", "#c98a10"),
    "unrun": ("○", "Not run yet", "#c98a10"),
    "waiting": ("…", "Waits for another answer", "#c98a10"),
    "form": ("◐", "Form checked only", "#4c8fd6"),
    "written": ("✎", "Written answer", "#8d8d8d"),
    "passed": ("✓", "Passed", "#2e9e5b"),
}
_MEANINGS: dict[State, str] = {
    "failed": "The check under each question says why.",
    "missing": "Go back to each: it has a check, or a text cell, that says what to do.",
    "unrun": "Run their cells. If Run All stopped early, mend the error at which it stopped.",
    "waiting": "These build on an answer that is not right yet. If their own code is right, they "
    "lose nothing.",
    "form": "These have the right form. Whether they are right is checked when you hand in.",
    "written": "Checks do not judge text. Read these over yourself.",
    "passed": "These pass the public checks. Grading tries functions on other inputs.",
}


@dataclass
class Finding:
    name: str
    state: State
    message: str
    chart: Chart | None = None
    bonus: bool = False
    question: str = ""  # such as "Question 7"
    is_rounded: bool = False  # it passes, though it is not exact
    is_near: bool = False  # it fails, by no more than rounding elsewhere could explain


def _subject(findings: list[Finding]) -> str:
    names = (f.name for f in findings)
    text = Layout({f.name: f.question for f in findings}).named(names)
    for name in (f.name for f in findings if f.bonus):
        text = text.replace(f"`{name}`", f"`{name}` (bonus)")
    return text


def _box(state: State, subject: str, body: str) -> str:
    symbol, label, colour = _LOOKS[state]
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" style="border-left:4px solid {colour};'
        f"background:{colour}1f;padding:7px 12px;margin:4px 0;border-radius:3px;max-width:52em;"
        f'line-height:1.5"><b><span style="color:{colour}">{symbol}</span> {label}:</b> {subject}'
        f"<div>{body}</div></div>"
    )


@dataclass(repr=False)
class Findings:
    findings: list[Finding]

    def __repr__(self) -> str:
        return "\n".join(
            f"[{_LOOKS[f.state][1]}] {_subject([f]).replace('`', '')}: {f.message}"
            for f in self.findings
        )

    def _repr_html_(self) -> str:
        return "".join(
            _box(
                f.state,
                message_html(_subject([f])),
                message_html(f.message) + (chart_html(f.chart) if f.chart else ""),
            )
            for f in self.findings
        )


@dataclass(repr=False)
class Summary:
    findings: list[Finding]
    warnings: list[str] = field(default_factory=list)

    def _groups(self) -> list[tuple[State, str, str]]:
        groups: list[tuple[State, str, str]] = [("differs", "", text) for text in self.warnings]
        for state in _LOOKS:
            if members := [finding for finding in self.findings if finding.state == state]:
                groups.append((state, _subject(members), _MEANINGS[state]))
        return groups

    def __repr__(self) -> str:
        lines = (f"[{_LOOKS[s][1]}] {n and f'{n}. '}{note}" for s, n, note in self._groups())
        return "\n".join(lines).replace("`", "")

    def _repr_html_(self) -> str:
        return "".join(_box(s, *map(message_html, texts)) for s, *texts in self._groups())


def display(result: Findings | Summary) -> None:
    from IPython.display import display as show

    show(result)
