"""Rewrites a mark's message so that it names the first cause, not the symptom."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

import pandas as pd

from statgrade.collect.notebook import Notebook
from statgrade.compare.marks import Mark, listed
from statgrade.compare.slip_messages import name_the_slip, quoted_line
from statgrade.grading.experiment import Evidence
from statgrade.inspection.holds import Hold
from statgrade.inspection.missing import other_spelling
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
    if mark.verdict == "missing" and (spelt := _misspelling(name, trace, marks.keys())):
        mark.message += f" The notebook defines `{spelt}`. Check the spelling of the name."
        return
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
    mark.line = "" if idle else fault.line
    if mark.verdict == "wrong":
        mark.message += f" {fault}" if not fault.blank else f" `{fault.blank[0]}` is unanswered."
    else:
        mark.verdict = "missing" if fault.blank else "timeout" if fault.timed_out else "error"
        mark.message = cause


def _misspelling(name: str, trace: Trace, answers: Collection[str]) -> str:
    """A name of the student's own that is nearly this one, if this one was never defined."""
    own = (n for step in trace.steps if not step.is_provided for n in step.statement.binds)
    return "" if trace.writers([name]) else other_spelling(name, own, answers)


def carried(mark: Mark, built_on: list[str], marks: Mapping[str, Mark]) -> Mark:
    """The mark for an answer whose code is right once those that it builds on are."""
    causes = [name for name in built_on if marks[name].credit < 1] or [
        name for name in built_on if marks[name].verdict == "carried"
    ]
    if not causes:  # they were right too, but rounded, or by another fair method
        return Mark("correct", mark.seen or "It is right.", 1.0, found=mark.found, carry=mark.carry)
    are = "is" if len(causes) == 1 else "are"
    message = f"Your code for this is right once {listed(causes)} {are}, so it loses nothing more."
    return Mark("carried", message, 1.0, found=mark.found, carry=mark.carry)


def add_evidence(name: str, marks: Mapping[str, Mark], evidence: Evidence) -> None:
    """Say what the experiment showed about an answer that stays wrong.

    Of the experiment's own mark only the hint is used, since its message may show right answers.
    Credit never rests on the search for an edit, which may run out of time.
    """
    mark, again, edit = marks[name], evidence.mark, evidence.edit or evidence.wrong_step
    causes = [other for other in evidence.built_on if marks[other].credit < 1]
    if again and (causes or again.hint):
        still = (
            f"`{name}` would still be wrong with {listed(causes)} made right."
            if causes
            else mark.seen
        )
        if again.hint or edit:
            told = still if again.hint in still else f"{still} {again.hint}".strip()
            mark.seen, mark.message, mark.chart = still, told, None
            mark.mistake, mark.hint, mark.provisional = again.mistake, again.hint, again.provisional
            mark.verdict, mark.line = "mistake" if again.hint else "wrong", ""
            mark.inherited, mark.same_slip = again.inherited, again.same_slip
        elif causes and isinstance(mark.carry, pd.DataFrame | pd.Series):
            # Most of a table's differences may be inherited, and would hide that it has its own.
            mark.message = f"{still} As it stands, {mark.message}"
        else:
            mark.message += f" {still}"
        mark.credit = max(mark.credit, again.credit)
    if printed := evidence.printed:
        edit = printed.edit or (edit and replace(edit, line=printed.line))
        if edit is None and not mark.hint:
            copy = (
                f"It is what {quoted_line(printed.line)} shows, so check what goes into that line."
            )
            mark.message += f" {copy}"
    if edit:
        name_the_slip(mark, edit)


def hold_answer(mark: Mark, hold: Hold) -> None:
    """Keep only the error of its message: a hint about a value that we spoiled would be false."""
    failure = mark.message if mark.verdict in ("error", "timeout") else ""
    mark.message = f"This answer {hold.reason()}, so staff will look at it. {failure}".strip()
    mark.verdict, mark.hold, mark.credit = "held", hold, 0.0
    mark.mistake = mark.hint = mark.line = ""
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
