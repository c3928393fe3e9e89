"""`statgrade mark`: opens the marking pages."""

import signal
from contextlib import suppress
from pathlib import Path

import click

from statgrade.cli.options import PATH, unconfined_option
from statgrade.cli.remembered import refresh_folder
from statgrade.errors import StatgradeError


@click.command()
@click.argument("results", type=PATH)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    help="[default: the last one, or any free one]",
)
@click.option("--browser/--no-browser", default=True, help="Open the page.")
@unconfined_option
def mark(results: Path, port: int, browser: bool, unconfined: bool) -> None:
    """Mark the written and held answers in RESULTS, and override scores, in the browser."""
    import threading
    import webbrowser

    from statgrade.course import Course
    from statgrade.desk.app import create_app
    from statgrade.desk.opening import open_desk
    from statgrade.desk.server import Server
    from statgrade.report.console import closing_summary
    from statgrade.results.folder import ResultsFolder

    folder = ResultsFolder(results)
    manifest = folder.manifest()
    if not manifest.marked_here:
        raise StatgradeError(f"{results} holds another tool's assignment. Mark it with that tool.")
    course = Course.find() if manifest.own else None
    for warning in refresh_folder(folder, unconfined).warnings:
        click.echo(warning, err=True)
    with open_desk(course, folder, unconfined) as desk, suppress(KeyboardInterrupt):
        server = Server(folder.marks_path.with_name(".address"), port)
        app = create_app(desk)
        _on_hangup(signal.default_int_handler)
        click.echo(f"{len(desk.submissions.works)} submissions are ready at {server.address}")
        click.echo("Each mark is saved as you go. Press Ctrl-C when you are done.")
        if browser:  # some browsers return only once they are closed
            threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        server.serve(app)
    _on_hangup(signal.SIG_IGN)  # a terminal and its shell may each send one
    click.echo(closing_summary(refresh_folder(folder, unconfined)))


def _on_hangup(handler: "signal._HANDLER") -> None:
    """For when the terminal is closed. Under nohup, that is still ignored."""
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, handler)
