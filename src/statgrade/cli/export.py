"""`statgrade export`: writes final grades, with one option for each LMS."""

from pathlib import Path

import click

from statgrade.cli.options import PATH, unconfined_option
from statgrade.cli.remembered import refresh_folder
from statgrade.errors import StatgradeError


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
    from statgrade.export.canvas import for_canvas
    from statgrade.export.moodle import for_moodle
    from statgrade.files import write_file
    from statgrade.report.console import closing_summary, listing
    from statgrade.results.folder import ResultsFolder

    folder = ResultsFolder(results)
    outcome = refresh_folder(folder, unconfined)
    if not outcome.analysis.results:
        raise StatgradeError(f"{results} holds no result to export. Run `statgrade grade` first.")
    click.echo(closing_summary(outcome))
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
