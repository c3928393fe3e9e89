"""The commands that grade a class: `grade`, `grade-otter` and `grade-nbgrader`."""

import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from statgrade.cli.options import PATH, roster_option, unconfined_option
from statgrade.cli.remembered import cell_timeout, existing_assignment, own_assignment
from statgrade.errors import StatgradeError

if TYPE_CHECKING:
    from statgrade.collect.submissions import Submission
    from statgrade.grading.batch import Assignment

F = TypeVar("F", bound=Callable[..., Any])


def batch_options(command: F) -> F:
    """Add the options that all three commands have."""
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
    from statgrade.sandbox.engine import required_guard

    # On a cluster no student code runs here, and each worker looks to its own confinement.
    course, guard = Course.find(), required_guard(unconfined or bool(cluster))
    timeout = cell_timeout(timeout, batch["out"])
    assignment = own_assignment(course, activity, timeout, guard, batch["out"], path)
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
    """Read the roster and the submissions, grade them, and print the summary."""
    from statgrade.collect.joining import Collection, collect, join
    from statgrade.collect.roster import read_roster
    from statgrade.grading.batch import grade_class
    from statgrade.report.console import closing_summary
    from statgrade.results.folder import ResultsFolder

    started, folder = time.monotonic(), ResultsFolder(out)
    roster = read_roster(rosters) if rosters else folder.roster()
    remembered, last = groups is None, folder.remembered()
    groups = bool(last and last.groups) if groups is None else groups
    if groups and not any(student.group for student in roster):
        message = "--groups needs a --roster with a Group column"
        if remembered:
            message += f". {out} was graded with it: --no-groups turns it off."
        raise StatgradeError(message)
    if isinstance(handed_in, Path):
        found = collect(handed_in, assignment.name, roster, groups, skip=out)
    else:
        found = Collection("", join(handed_in, roster, groups))
    if found.layout:
        click.echo(f"Reading {handed_in} as {found.layout}.")
    graded, outcome = grade_class(assignment, found.submissions, folder, jobs, roster, groups)
    line = f"Graded {graded} in {time.monotonic() - started:.1f} s"
    if up_to_date := len(found.submissions) - graded - len(outcome.older):
        line += f"; {up_to_date} were up to date"
    click.echo(f"{line}.")
    click.echo(closing_summary(outcome))
    click.echo(f"In {out}: grades.csv, report.html, feedback/")
