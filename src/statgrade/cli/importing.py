"""The command that brings in another tool's assignment."""

from pathlib import Path

import click

from statgrade.cli.options import PATH


@click.command("import")
@click.argument("notebook", type=PATH)
@click.option("--name", required=True, help="The new activity's name, such as bus_waits.")
def import_(notebook: Path, name: str) -> None:
    """Make an activity from NOTEBOOK, an Otter master or an nbgrader source."""
    from statgrade.course import Course
    from statgrade.importing.importer import import_notebook

    for line in import_notebook(Course.find(), notebook, name):
        click.echo(line)
