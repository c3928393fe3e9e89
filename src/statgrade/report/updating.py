"""Writes an output folder's results, feedback pages, grades.csv and report.html."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import msgspec

from statgrade.collect.submissions import HandIn
from statgrade.files import write_file
from statgrade.report.analysis import Analysis
from statgrade.report.copy_check import CopyCheck, StaffWork
from statgrade.report.pages import feedback_page, report_page, write_page
from statgrade.report.revealing import Revealer
from statgrade.report.tables import GradesTable
from statgrade.results.folder import ResultsFolder
from statgrade.results.mark_history import latest_marks
from statgrade.results.model import Answer, Provenance, Result, show_points
from statgrade.results.provenance import CurrentState
from statgrade.results.scoring import Scorer
from statgrade.results.solutions import Solutions


@dataclass
class FolderSummary:
    """What a command tells the TA about the output folder when it ends."""

    analysis: Analysis
    score_changes: list[str] = field(default_factory=list)  # whose score changed, and why
    earlier: list[str] = field(default_factory=list)  # results that this download did not bring
    older: list[str] = field(default_factory=list)  # students whose later attempt stands
    warnings: list[str] = field(default_factory=list)


def store_result(folder: ResultsFolder, result: Result) -> None:
    # The result goes last: once it is there, this student is done.
    write_page(folder, result, feedback_page(result))
    folder.write(result)


def describe_change(old: Result | None, new: Result, why: str) -> str:
    """Return a line such as `ann: 4 -> 5 (regraded; ...)`, or "" if no score changed.

    The first mark on a written answer does not count as a change.
    """
    if old is None:
        return ""
    before = {answer.name: answer for answer in old.answers if answer.score is not None}
    changes = [
        f"{a.name} {_state(before[a.name])} -> {_state(a)}"
        for a in new.answers
        if a.name in before and not new.withheld and before[a.name].score != a.score
    ]
    if old.score == new.score and not changes:
        if None in (old.final, new.final) or old.final == new.final:
            return ""
        finals = f"{show_points(old.final)} -> {show_points(new.final)}"
        return f"{new.student}: final {finals} (lateness)"
    scores = " -> ".join(show_points(result.score) or "no score" for result in (old, new))
    return f"{new.student}: {scores} ({'; '.join(filter(None, [why, *changes, new.cause]))})"


def _state(answer: Answer) -> str:
    how = "waived" if answer.waived else "by staff" if answer.overridden else answer.verdict
    return f"{show_points(answer.score) or 'unmarked'} ({how})"


def update_folder(
    folder: ResultsFolder,
    scorer: Scorer,
    current: CurrentState,
    graded: Mapping[str, str],
    up_to_date: Mapping[str, tuple[HandIn, Provenance]],
    staff_work: StaffWork,
    solutions: Callable[[], Solutions] | None = None,
) -> FolderSummary:
    """Finalise the results that this run did not grade, and write grades.csv and report.html.

    `graded` has the students whom this run graded, each with a line on how their score changed.
    `up_to_date` has what the download says of results that needed no grading; see `GradingPlan`.
    """
    marks = latest_marks(folder)
    # Only a mark that was entered during the run can have outdated a result of this run.
    already_final = graded if marks == scorer.marks else {}
    scorer.marks = marks
    outcome, table = FolderSummary(Analysis(current.roster, scorer.files)), GradesTable()
    copies = CopyCheck(folder, current, staff_work)
    revealer = Revealer(scorer.deadlines, solutions)
    changes = list(graded.values())
    ids = {i for student in current.roster for i in student.ids}
    timeless = unrecorded = 0
    for result in folder:
        if result.student not in already_final or not result.submission:
            hand_in = up_to_date.get(result.student)
            changes.append(_update_result(folder, result, scorer, current, hand_in))
        revealer.update(folder, result)
        if scorer.deadlines.lacks_time(result):
            timeless += 1
        if result.was_run and not result.provenance.software:
            unrecorded += 1
        outcome.analysis.add(result, folder.feedback_path(result.student).name)
        table.add(result)
        copies.add(result)
        ids.update([result.student, result.hand_in.group, *result.hand_in.ids])
    for student in outcome.analysis.missing:
        table.add_missing(student)
    write_file(folder.root / "grades.csv", table.text())
    outcome.analysis.copies = copies.outcome()
    write_file(folder.root / "report.html", report_page(outcome.analysis))
    outcome.score_changes = sorted(filter(None, changes))
    outcome.warnings = scorer.unused_settings(outcome.analysis.names, ids) + revealer.remarks()
    if timeless:
        outcome.warnings.append(f"There is a deadline, but no time for {timeless} of the results.")
    if unrecorded:
        outcome.warnings.append(
            f"An earlier statgrade gave {unrecorded} of the results. If their grader had changed "
            "by the time you upgraded, grade them again."
        )
    return outcome


def _update_result(
    folder: ResultsFolder,
    result: Result,
    scorer: Scorer,
    current: CurrentState,
    downloaded: tuple[HandIn, Provenance] | None,
) -> str:
    """Finalise a stored result, write it if it changed, and return a line on any new score."""
    stored = msgspec.json.encode(result)
    if downloaded:
        result.hand_in, result.provenance = downloaded
    if not result.submission:  # it stands in for a damaged file
        found = current.directory.by_id([result.student], exactly=True)
        result.hand_in.roster_id = found[0].id if len(found) == 1 else ""
    was_run, result.withheld = result.was_run, current.why_withheld(result)
    if was_run:
        result.status = "graded"  # `finalise` takes this back if it is withheld or held
    scorer.finalise(result)
    if msgspec.json.encode(result) == stored and folder.feedback_path(result.student).exists():
        return ""
    store_result(folder, result)
    return describe_change(msgspec.json.decode(stored, type=Result), result, "")
