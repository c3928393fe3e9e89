"""`statgrade mark`: opens the marking pages."""

from contextlib import suppress
from pathlib import Path

import click

from statgrade.cli.options import PATH, unconfined_option
from statgrade.cli.remembered import refresh_folder
from statgrade.errors import StatgradeError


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
    from statgrade.report.console import closing_summary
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
    click.echo(closing_summary(refresh_folder(folder, unconfined)))
