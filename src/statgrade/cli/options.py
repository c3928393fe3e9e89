"""What the commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)  # each command says what is wrong with a path
roster_option = click.option(
    "--roster", "rosters", type=PATH, multiple=True, help="The class list, as CSV or .xlsx."
)
unconfined_option = click.option(
    "--unconfined", is_flag=True, help="Run student code with your own rights."
)
