"""The commands of a TA."""

import time
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from statgrade.cli.options import PATH, roster_option, unconfined_option
from statgrade.cli.remembered import cell_timeout, existing_assignment, refresh_folder
from statgrade.errors import StatgradeError

if TYPE_CHECKING:
    from statgrade.collect.submissions import Submission
    from statgrade.grading.batch import Assignment
    from statgrade.report.updating import FolderSummary

F = TypeVar("F", bound=Callable[..., Any])


def batch_options(command: F) -> F:
    for option in (
        unconfined_option,
        click.option(
            "--groups/--no-groups",
            default=None,
            help="One submission counts for a roster's whole group.  [default: as last time]",
        ),
        roster_option,
        click.option(
            "--timeout",
            type=click.FloatRange(0, 86_400, min_open=True),
            metavar="CELL_SECONDS",
            help="Time limit per cell.  [default: as last time, or 60]",
        ),
        click.option(
            "--jobs", type=click.IntRange(1), help="Students at a time.  [default: all cores]"
        ),
        click.option("--out", type=PATH, required=True, help="Folder for grades and feedback."),
    ):
        command = option(command)
    return command


@click.command()
@click.argument("activity")
@click.argument("path", type=PATH)
@batch_options
@click.option("--cluster", metavar="ADDRESS", help="Grade on the Dask cluster with this scheduler.")
def grade(
    activity: str,
    path: Path,
    timeout: float | None,
    unconfined: bool,
    cluster: str | None,
    **batch: Any,
) -> None:
    """Grade the submissions in PATH: a notebook, a folder, a zip or an LMS's download."""
    from statgrade.course import Course
    from statgrade.grading.batch import course_assignment
    from statgrade.sandbox.engine import required_guard

    # On a cluster no student code runs here, and each worker looks to its own confinement.
    course, guard = Course.find(), required_guard(unconfined or bool(cluster))
    timeout = cell_timeout(timeout, batch["out"])
    assignment = course_assignment(course, activity, timeout, guard, [path, batch["out"]])
    if cluster:
        if find_spec("distributed") is None:
            raise StatgradeError(
                "--cluster needs Dask. Install statgrade with its extra [cluster]."
            )
        from statgrade.grading.cluster import on_cluster

        assignment = on_cluster(assignment, course, cluster, timeout, unconfined)
    run_batch(assignment, path, **batch)


files_option = click.option(
    "--files",
    type=PATH,
    help="A folder with copies of the files that notebooks read.  [default: as last time]",
)


@click.command("grade-otter")
@click.argument("autograder_zip", type=PATH)
@click.argument("path", type=PATH)
@batch_options
@files_option
def grade_otter(
    autograder_zip: Path,
    path: Path,
    files: Path | None,
    timeout: float | None,
    unconfined: bool,
    **batch: Any,
) -> None:
    """Grade the submissions in PATH with the tests of an existing Otter assignment."""
    from statgrade.sandbox.engine import required_guard

    guard = required_guard(unconfined)
    assignment, _ = existing_assignment(
        "otter", autograder_zip, "", files, timeout, guard, batch["out"], path
    )
    run_batch(assignment, path, **batch)


@click.command("grade-nbgrader")
@click.argument("course_dir", type=PATH)
@click.argument("assignment")
@batch_options
@files_option
def grade_nbgrader(
    course_dir: Path,
    assignment: str,
    files: Path | None,
    timeout: float | None,
    unconfined: bool,
    **batch: Any,
) -> None:
    """Autograde ASSIGNMENT into an existing nbgrader course's own gradebook and folders."""
    from statgrade.sandbox.engine import required_guard

    guard = required_guard(unconfined)
    opened = existing_assignment(
        "nbgrader", course_dir, assignment, files, timeout, guard, batch["out"]
    )
    run_batch(*opened, **batch)


def run_batch(
    assignment: "Assignment",
    handed_in: "Path | list[Submission]",
    out: Path,
    jobs: int | None,
    rosters: tuple[Path, ...],
    groups: bool | None,
) -> None:
    from statgrade.collect.joining import Collection, collect, join
    from statgrade.collect.roster import read_roster
    from statgrade.grading.batch import grade_class
    from statgrade.results.folder import ResultsFolder

    started, folder = time.monotonic(), ResultsFolder(out)
    roster = read_roster(rosters) if rosters else folder.roster()
    remembered, last = groups is None, folder.remembered()
    groups = bool(last and last.groups) if groups is None else groups
    if groups and not any(student.group for student in roster):
        raise StatgradeError(
            "--groups needs a --roster with a Group column"
            + f". {out} was graded with it: --no-groups turns it off." * remembered
        )
    if isinstance(handed_in, Path):
        found = collect(handed_in, assignment.name, roster, groups, skip=out)
    else:
        found = Collection("", join(handed_in, roster, groups))
    if found.layout:
        click.echo(f"Reading {handed_in} as {found.layout}.")
    graded, outcome = grade_class(assignment, found.submissions, folder, jobs, roster, groups)
    kept = len(found.submissions) - graded - len(outcome.older)
    click.echo(
        f"Graded {graded} in {time.monotonic() - started:.1f} "
        f"s{f'; {kept} were up to date' * bool(kept)}."
    )
    _summarise(outcome)
    click.echo(f"In {out}: grades.csv, report.html, feedback/")


def _summarise(outcome: "FolderSummary") -> None:
    from statgrade.report.console import listing, summary

    earlier = listing("Kept from earlier runs", outcome.earlier, "grades.csv")
    earlier += listing(
        "Older than the attempt already graded, which stands until you delete it from results/",
        outcome.older,
    )
    click.echo("\n".join(summary(outcome.analysis, outcome.moves) + earlier + outcome.warnings))


@click.command()
@click.argument("results", type=PATH)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: any free one]")
@click.option("--browser/--no-browser", default=True, help="Open the page.")
@unconfined_option
def mark(results: Path, port: int, browser: bool, unconfined: bool) -> None:
    """Mark the written answers in RESULTS, and override scores, in nbgrader's formgrader."""
    import webbrowser

    from statgrade.course import Course
    from statgrade.desk.preparing import being_marked, prepare
    from statgrade.desk.server import formgrader
    from statgrade.results.folder import ResultsFolder
    from statgrade.sandbox.engine import required_guard

    folder = ResultsFolder(results)
    manifest = folder.manifest()
    if not manifest.marked_here:
        raise StatgradeError(f"{results} holds another tool's assignment. Mark it with that tool.")
    course = Course.find() if manifest.own else None
    guard = required_guard(unconfined or not course)  # marking an Otter assignment runs no code
    refresh_folder(folder, unconfined)
    with folder.locked(folder.manifest()):
        count = prepare(course, folder, guard)
    serving = formgrader(folder.gradebook.parent, manifest.assignment, port)
    with being_marked(folder), serving as (address, server), suppress(KeyboardInterrupt):
        click.echo(f"{count} submissions are ready at {address}")
        click.echo("Each mark is saved as you go. Press Ctrl-C when you are done.")
        if browser:
            webbrowser.open(address)
        server.wait()
    _summarise(refresh_folder(folder, unconfined))


@click.command()
@click.argument("results", type=PATH)
@click.option("--canvas", type=PATH, help="Canvas's gradebook export, to fill in.")
@click.option("--column", help="The assignment's name in Canvas, if it is not the activity's.")
@click.option("--moodle", type=PATH, help="Moodle's grading worksheet, to fill in.")
@unconfined_option
def export(
    results: Path, canvas: Path | None, column: str | None, moodle: Path | None, unconfined: bool
) -> None:
    """Write the final grades in RESULTS as plain CSV, and as files for an LMS to import."""
    from statgrade.collect.sheets import read_sheet
    from statgrade.export.lms import for_canvas, for_moodle
    from statgrade.files import write_file
    from statgrade.report.console import listing
    from statgrade.results.folder import ResultsFolder

    folder = ResultsFolder(results)
    outcome = refresh_folder(folder, unconfined)
    if not outcome.analysis.results:
        raise StatgradeError(f"{results} holds no result to export. Run `statgrade grade` first.")
    _summarise(outcome)
    click.echo(f"Every score, with a column per answer: {results / 'grades.csv'}")
    exports = {}
    if canvas:
        exports[results / "canvas-import.csv"] = for_canvas(
            read_sheet(canvas), folder.brief(), column
        )
    if moodle:
        exports[results / "moodle-import.csv"] = for_moodle(read_sheet(moodle), folder.brief())
    for path, filled in exports.items():
        write_file(path, filled.text)
        lines = [f"{filled.filled} grades to import: {path}", *filled.remarks]
        click.echo("\n".join(lines + listing("Left as the LMS has them", filled.left_out)))


@click.group()
def gradescope() -> None:
    """Work with the Gradescope bundles that `build` writes to dist/staff/."""


@gradescope.command("try")
@click.argument("bundle", type=PATH)
@click.argument("notebook", type=PATH)
@unconfined_option
def try_(bundle: Path, notebook: Path, unconfined: bool) -> None:
    """Run BUNDLE's own scripts on NOTEBOOK, and show what the student would see."""
    from statgrade.gradescope.rehearsal import try_bundle

    try_bundle(bundle, notebook, unconfined, click.echo)
