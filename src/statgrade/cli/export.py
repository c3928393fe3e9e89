"""`statgrade export`: writes final grades, with one option for each LMS."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from statgrade.cli.options import PATH, unconfined_option
from statgrade.cli.remembered import refresh_folder
from statgrade.errors import StatgradeError

if TYPE_CHECKING:
    from statgrade.results.folder import ResultsFolder


@click.command()
@click.argument("results", type=PATH)
@click.option("--canvas", type=PATH, help="Canvas's gradebook export, to fill in.")
@click.option("--moodle", type=PATH, help="Moodle's grading worksheet, to fill in.")
@click.option("--blackboard", type=PATH, help="Blackboard's grade download, to fill in.")
@click.option("--brightspace", type=PATH, help="Brightspace's grade export, to fill in.")
@click.option("--column", help="The assignment's name in the LMS, if it is not the activity's.")
@unconfined_option
def export(results: Path, column: str | None, unconfined: bool, **sheets: Path | None) -> None:
    """Write the final grades in RESULTS as plain CSV, and as files for an LMS to import.

    For Canvas and Moodle, also write a zip of the feedback pages.
    """
    from statgrade.report.console import closing_summary
    from statgrade.results.folder import ResultsFolder

    folder = ResultsFolder(results)
    outcome = refresh_folder(folder, unconfined)
    with folder.locked(folder.manifest()):  # so that each page is that of the grade beside it
        given = {lms: path for lms, path in sheets.items() if path}
        for lms in given:  # if this export fails, the last one's zip must not pass for its own
            (results / f"{lms}-feedback.zip").unlink(missing_ok=True)
        if not outcome.analysis.results:
            raise StatgradeError(
                f"{results} holds no result to export. Run `statgrade grade` first."
            )
        click.echo(closing_summary(outcome))
        click.echo(f"Every score, with a column per answer: {results / 'grades.csv'}")
        for lms, path in given.items():
            click.echo("\n".join(_write_files(folder, lms, path, column)))


def _write_files(folder: "ResultsFolder", lms: str, path: Path, column: str | None) -> list[str]:
    """Write one LMS's files, and return what to tell the TA."""
    from statgrade.collect.sheets import read_sheet
    from statgrade.export.blackboard import for_blackboard
    from statgrade.export.brightspace import for_brightspace
    from statgrade.export.canvas import for_canvas
    from statgrade.export.feedback import canvas_feedback, moodle_feedback
    from statgrade.export.moodle import for_moodle
    from statgrade.files import write_file, zip_bytes
    from statgrade.report.console import listing

    sheet, results = read_sheet(path), folder.brief()
    by_column = {"canvas": for_canvas, "blackboard": for_blackboard, "brightspace": for_brightspace}
    filled = (
        by_column[lms](sheet, results, column) if lms in by_column else for_moodle(sheet, results)
    )
    write_file(grades := folder.root / f"{lms}-import.csv", filled.text)
    lines = [f"{filled.filled} grades to import: {grades}", *filled.remarks]
    lines += listing("Left as the LMS has them", filled.left_out)
    if name_pages := {"canvas": canvas_feedback, "moodle": moodle_feedback}.get(lms):
        feedback = name_pages(sheet, results, filled)
        pages = {n: folder.feedback_path(r.student).read_bytes() for n, r in feedback.pages.items()}
        write_file(archive := folder.root / f"{lms}-feedback.zip", zip_bytes(pages))
        lines += [f"{len(pages)} feedback pages to upload: {archive}", *feedback.remarks]
        if filled.left_out:
            lines.append("Those left as the LMS has them get no page.")
        lines += listing(
            "With a grade, but send their page from feedback/ yourself", feedback.left_out
        )
    return lines
