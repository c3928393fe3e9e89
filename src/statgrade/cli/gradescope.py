"""`statgrade gradescope`: tries a bundle on this machine."""

from pathlib import Path

import click

from statgrade.cli.options import PATH, unconfined_option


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
