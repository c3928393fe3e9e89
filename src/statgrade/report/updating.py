"""Brings every file of an output folder up to date with the results and the staff's decisions."""

from collections.abc import Callable
from dataclasses import dataclass, field

import msgspec

from statgrade.files import write_file
from statgrade.report.analysis import Analysis
from statgrade.report.pages import feedback_page, report_page
from statgrade.report.tables import GradesTable
from statgrade.results.folder import ResultsFolder
from statgrade.results.model import Answer, Result, show_points
from statgrade.results.provenance import CurrentState
from statgrade.results.scoring import Scorer


@dataclass
class FolderSummary:
    analysis: Analysis
    moves: list[str] = field(default_factory=list)  # whose score changed, and why
    earlier: list[str] = field(default_factory=list)  # results that this download did not bring
    older: list[str] = field(default_factory=list)  # students whose later attempt stands
    warnings: list[str] = field(default_factory=list)


def store_result(folder: ResultsFolder, result: Result) -> None:
    # The result goes last: once it is there, this student is done.
    write_file(folder.feedback_path(result.student), feedback_page(result))
    folder.write(result)


def describe_change(old: Result | None, new: Result, why: str) -> list[str]:
    """A line on how a score moved, if it did. A first mark on a written answer is no move."""
    if old is None:
        return []
    before = {answer.name: answer for answer in old.answers if answer.score is not None}
    changes = [
        f"{a.name} {_state(before[a.name])} -> {_state(a)}"
        for a in new.answers
        if a.name in before and not new.withheld and before[a.name].score != a.score
    ]
    if old.score == new.score and not changes:
        if None in (old.final, new.final) or old.final == new.final:
            return []
        return [
            f"{new.student}: final {show_points(old.final)} -> {show_points(new.final)} (lateness)"
        ]
    scores = " -> ".join(show_points(result.score) or "no score" for result in (old, new))
    return [f"{new.student}: {scores} ({'; '.join(filter(None, [why, *changes, new.cause]))})"]


def _state(answer: Answer) -> str:
    how = "waived" if answer.waived else "by staff" if answer.overridden else answer.verdict
    return f"{show_points(answer.score) or 'unmarked'} ({how})"


def update_folder(
    folder: ResultsFolder,
    scorer: Scorer,
    current: CurrentState,
    revise: Callable[[Result], None] = lambda result: None,
) -> FolderSummary:
    """`revise` brings in what a download says about a result that it leaves standing."""
    outcome, table = FolderSummary(Analysis(current.roster, scorer.files)), GradesTable()
    ids = {i for student in current.roster for i in student.ids}
    timeless = unrecorded = 0
    for result in folder:
        stored = msgspec.json.encode(result)
        revise(result)
        if not result.submission:  # it stands in for a damaged file
            found = current.directory.by_id([result.student], exactly=True)
            result.hand_in.roster_id = found[0].id if len(found) == 1 else ""
        was_run, result.withheld = result.was_run, current.why_withheld(result)
        if was_run:
            result.status = "graded"  # the ledger says if it is not
        timeless += scorer.lacks_time(result)
        unrecorded += was_run and not result.provenance.software
        scorer.finalise(result)
        page = folder.feedback_path(result.student)
        if msgspec.json.encode(result) != stored or not page.exists():
            outcome.moves += describe_change(msgspec.json.decode(stored, type=Result), result, "")
            store_result(folder, result)
        outcome.analysis.add(result, page.name)
        table.add(result)
        ids.update([result.student, result.hand_in.group, *result.hand_in.ids])
    for student in outcome.analysis.missing:
        table.add_missing(student)
    write_file(folder.root / "grades.csv", table.text())
    write_file(folder.root / "report.html", report_page(outcome.analysis))
    outcome.warnings = scorer.unused(outcome.analysis.names, ids)
    if timeless:
        outcome.warnings.append(f"There is a deadline, but no time for {timeless} of the results.")
    if unrecorded:
        outcome.warnings.append(
            f"An earlier statgrade gave {unrecorded} of the results. If their grader had changed "
            "by the time you upgraded, grade them again."
        )
    return outcome
