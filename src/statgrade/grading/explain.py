"""Rewrites a mark's message so that it names the first cause, not the symptom."""

import re
from collections.abc import Mapping

from statgrade.collect.notebook import Notebook
from statgrade.compare.marks import Mark
from statgrade.inspection.holds import Hold
from statgrade.sandbox.trace import Trace

_MAX_NOTES = 8


def name_the_cause(
    name: str,
    needs: list[str],
    marks: Mapping[str, Mark],
    trace: Trace,
    misplaced: set[str],
    changed: list[str],
) -> None:
    mark = marks[name]
    upset = f" Your notebook changes the given `{changed[0]}`, which may be why." if changed else ""
    if mark.verdict == "mistake":
        mark.message += upset
    if mark.verdict not in ("missing", "error", "wrong"):
        return
    if mark.verdict == "missing" and name in misplaced:
        mark.message = (
            f"The code for `{name}` stands in a text (Markdown) cell, where it never runs. "
            "Change that cell's type to Code."
        )
        return
    fault = trace.cause_of([name])
    if fault is None or name in fault.blank:
        if mark.verdict == "wrong":
            mark.message += upset
        return
    idle = [n for n in needs if marks[n].mistake == "printed_not_returned"]
    if fault.blank or idle:
        source = (idle or fault.blank)[0]
        state = "returns nothing" if idle else "has not been answered"
        state = "stands in a text cell" if source in misplaced else state
        cause = f"`{name}` needs `{source}`, which {state}."
    else:
        cause = f"`{name}` could not be computed. {fault}"
    if mark.verdict == "wrong":
        mark.message += f" {fault}" if not fault.blank else f" `{fault.blank[0]}` is unanswered."
    else:
        mark.verdict = "missing" if fault.blank else "timeout" if fault.timed_out else "error"
        mark.message = cause


def hold_answer(mark: Mark, hold: Hold) -> None:
    """Keep only the error of its message: a hint about a value that we spoiled would be false."""
    failure = mark.message if mark.verdict in ("error", "timeout") else ""
    mark.message = f"This answer {hold.reason()}, so staff will look at it. {failure}".strip()
    mark.verdict, mark.hold, mark.credit = "held", hold, 0.0
    mark.mistake = mark.hint = ""
    mark.chart = None


def misplaced_answers(names: list[str], notebook: Notebook, handout: Notebook) -> set[str]:
    """The answers that a text cell seems to define."""
    given = {line for text in handout.prose for line in text.split("\n")}
    lines = [line for text in notebook.prose for line in text.split("\n") if line not in given]
    targets = (re.match(r"\s*(?:def (\w+)|([\w, ]{1,200})=(?!\s*\.\.\.))", line) for line in lines)
    found = {word for t in targets if t for word in re.findall(r"\w+", t[1] or t[2])}
    return found & set(names)


def notes(trace: Trace, marks: Mapping[str, Mark]) -> list[str]:
    """Lines that failed without any answer's message saying so."""
    said = " ".join(mark.message for mark in marks.values())
    unsaid = dict.fromkeys(str(fault) for fault in trace.first if str(fault) not in said)
    return list(unsaid)[:_MAX_NOTES]
