"""The commands of a teacher."""

from datetime import date
from pathlib import Path

import click

from statgrade.cli.options import PATH, roster_option
from statgrade.errors import StatgradeError


@click.command()
@click.option("--out", type=PATH, default="statgrade-demo", show_default=True, help="A new folder.")
def demo(out: Path) -> None:
    """Build the bundled course, and grade a simulated class."""
    from statgrade.demo.tour import run_demo

    run_demo(out, click.echo)


@click.command()
@click.argument("folder", type=PATH)
def init(folder: Path) -> None:
    """Start a course in FOLDER, with the bundled activities and a new private seed."""
    import secrets

    from statgrade.course import create_course

    course = create_course(folder, secrets.token_hex(16))
    click.echo(f"Started a course of {len(course.activities())} activities in {folder}.")
    click.echo("Next: change to that folder and run `statgrade build`.")


@click.command()
@click.argument("activity", required=False)
@roster_option
@click.option("--term", help="Part of each student's seed.  [default: such as 2027-spring]")
def build(activity: str | None, rosters: tuple[Path, ...], term: str | None) -> None:
    """Make the handouts of ACTIVITY, or of all, and prove them against their graders.

    With --roster, also make each student a notebook with data of their own.
    """
    from statgrade.build.builder import build, course_engine
    from statgrade.collect.roster import read_roster
    from statgrade.course import Course

    course, roster, today = Course.find(), read_roster(rosters), date.today()
    build(course, activity, click.echo)
    if roster:
        term = term or f"{today.year}-{'spring' if today.month < 7 else 'autumn'}"
        with course_engine(course, course.activities(activity)) as engine:
            from statgrade.personal import build_personal

            for name in course.activities(activity):
                build_personal(course, name, roster, term, engine, click.echo)
    click.echo("For students: dist/students/. For staff only: dist/staff/.")


@click.command()
@click.argument("name")
def new(name: str) -> None:
    """Start an activity: a small source notebook that already builds."""
    from statgrade.build.scaffolding import scaffold
    from statgrade.course import Course

    click.echo(f"Wrote {scaffold(Course.find(), name)}")
    click.echo(f"Next: edit it, then run `statgrade build {name}` and `statgrade audit {name}`.")


@click.command()
@click.argument("activity", required=False)
@click.option(
    "--trials", type=click.IntRange(1), default=1000, show_default=True, help="Per mistake."
)
@click.option("--verbose", "-v", is_flag=True, help="List every mistake and explained mutant.")
def audit(activity: str | None, trials: int, verbose: bool) -> None:
    """Test whether the grader of ACTIVITY, or of each, is fair and hard to fool."""
    from statgrade.build.builder import course_engine
    from statgrade.course import Course

    course = Course.find()
    names = course.activities(activity)
    with course_engine(course, names) as engine:
        from statgrade.audit.auditor import audit_activity

        failed = [
            n for n in names if not audit_activity(course, n, engine, trials, verbose, click.echo)
        ]
    if failed:
        raise StatgradeError(f"the audit found faults in {', '.join(failed)}")
