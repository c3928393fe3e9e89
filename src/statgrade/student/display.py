"""How a check looks in a notebook, as HTML and as plain text.

Text takes the page's own colour and backgrounds are see-through, so any theme suits it.
"""

from dataclasses import dataclass
from html import escape
from typing import Literal

from statgrade.compare.marks import Chart
from statgrade.compare.markup import chart_html, message_html

State = Literal["passed", "form", "failed", "missing", "written"]
_LOOKS: dict[State, tuple[str, str, str]] = {
    "failed": ("✗", "Not right yet", "#e0533d"),
    "missing": ("○", "Unanswered", "#c98a10"),
    "form": ("◐", "Form checked only", "#4c8fd6"),
    "written": ("✎", "Written answer", "#8d8d8d"),
    "passed": ("✓", "Passed", "#2e9e5b"),
}
_MEANINGS: dict[State, str] = {
    "form": "These have the right form. Whether they are right is checked when you hand in.",
    "written": "The check cannot see text cells. Make sure that you have answered these.",
    "passed": "These pass the public checks. Grading tries functions on other inputs.",
}


@dataclass
class Finding:
    name: str
    state: State
    message: str
    chart: Chart | None = None
    bonus: bool = False

    @property
    def aside(self) -> str:
        return " (bonus)" if self.bonus else ""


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
            f"[{_LOOKS[f.state][1]}] {f.name}{f.aside}: {f.message}" for f in self.findings
        )

    def _repr_html_(self) -> str:
        return "".join(
            _box(
                f.state,
                f"<code>{escape(f.name)}</code>{f.aside}",
                message_html(f.message) + (chart_html(f.chart) if f.chart else ""),
            )
            for f in self.findings
        )


@dataclass(repr=False)
class Summary:
    findings: list[Finding]

    def _groups(self) -> list[tuple[State, str, str]]:
        groups = []
        for state in _LOOKS:
            members = [finding for finding in self.findings if finding.state == state]
            names = ", ".join(f"`{finding.name}`{finding.aside}" for finding in members)
            advice = "Run their own checks to see why." if state == "failed" else ""
            if members:
                groups.append((state, names, _MEANINGS.get(state, advice)))
        return groups

    def __repr__(self) -> str:
        lines = (f"[{_LOOKS[state][1]}] {names}. {note}" for state, names, note in self._groups())
        return "\n".join(line.replace("`", "").strip() for line in lines)

    def _repr_html_(self) -> str:
        return "".join(_box(s, message_html(names), note) for s, names, note in self._groups())


def display(result: Findings | Summary) -> None:
    from IPython.display import display as show

    show(result)
