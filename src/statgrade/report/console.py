"""Progress and the closing summary, for a terminal or a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from statgrade.report.analysis import Analysis
from statgrade.report.updating import FolderSummary
from statgrade.results.model import show_points

_LISTED = 15


def printable(text: str) -> str:
    """Replace control characters, so that a file's name cannot send commands to the terminal."""
    return "".join(c if c.isprintable() else "?" for c in text)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """Yields a function to call as each piece is done."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(label, total=total)
            yield lambda: bar.advance(task)
        return
    done, last = 0, time.monotonic() - 3

    def advance() -> None:
        nonlocal done, last
        done += 1
        if done == total or time.monotonic() - last > 5:
            last = time.monotonic()
            print(f"{label}: {done} of {total}", file=sys.stderr, flush=True)

    yield advance


def listing(heading: str, lines: list[str], rest: str = "") -> list[str]:
    """A heading and its lines. If `rest` names a file that has them all, only the first few."""
    shown = [f"  {printable(line)}" for line in (lines[:_LISTED] if rest else lines)]
    if len(lines) > len(shown):
        shown.append(f"  and {len(lines) - len(shown)} more: see {rest}")
    return [f"{heading} ({len(lines)}):", *shown] if lines else []


def summary(analysis: Analysis, score_changes: list[str]) -> list[str]:
    lines = []
    if scores := analysis.scores:
        spread = {name: show_points(value) for name, value in analysis.spread(scores).items()}
        full = sum(score >= analysis.max for score in scores)
        lines.append(
            f"Scores out of {show_points(analysis.max)}: median {spread['median']}, from "
            f"{spread['low']} to {spread['high']}; {full} of {len(scores)} with full marks."
        )
    if analysis.mistakes:
        lines.append("Commonest mistakes:")
    lines += [f"  {group.size:>3}  {printable(group.line)}" for group in analysis.mistakes[:3]]
    lines += listing("Scores that moved", score_changes)
    lines += listing("Held, by cause", [held.line for held in analysis.held], "report.html")
    for heading, notes in (
        ("Need attention", analysis.attention),
        ("Worth a look", analysis.flagged),
    ):
        lines += listing(heading, [f"{note.student}: {note.text}" for note in notes], "report.html")
    lines += listing("Missing", [f"{s.id} {s.name}" for s in analysis.missing], "report.html")
    if copies := analysis.flagged_as_copies:
        lines.append(f"Near-copies: {len(copies)}. A flag proves nothing: see report.html.")
    if analysis.late:
        lines.append(f"Late: {analysis.late}.")
    if analysis.unmarked:
        lines.append(f"With answers still to mark: {analysis.unmarked}.")
    return lines


def closing_summary(outcome: FolderSummary) -> str:
    """The text that `grade`, `mark` and `export` print about the output folder."""
    lines = summary(outcome.analysis, outcome.score_changes)
    lines += listing("Kept from earlier runs", outcome.earlier, "grades.csv")
    lines += listing(
        "Older than the attempt already graded, which stands until you delete it from results/",
        outcome.older,
    )
    return "\n".join(lines + outcome.warnings)
