"""The `statgrade` command. Each subcommand imports what it needs, so that --help is instant."""

import os
import signal
import sys

import click

from statgrade.cli import authoring, export, grade, gradebook, gradescope, importing, mark
from statgrade.errors import StatgradeError
from statgrade.sandbox.settings import skip_slow_imports


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="statgrade")
def cli() -> None:
    """Build, grade and explain notebook assignments for a statistics course.

    Run it from a course's folder. `demo` and `init` work anywhere.
    """


for command in (authoring.demo, authoring.init, authoring.new, authoring.build, authoring.audit):
    cli.add_command(command)
for command in (importing.import_, grade.grade, grade.grade_otter, grade.grade_nbgrader):
    cli.add_command(command)
for command in (mark.mark, export.export, gradebook.gradebook, gradescope.gradescope):
    cli.add_command(command)


def _interrupt(*args: object) -> None:
    raise KeyboardInterrupt


def main() -> None:
    # Grading is parallel by student. Threads inside numpy would only compete, and upset forking.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    skip_slow_imports()
    signal.signal(signal.SIGTERM, _interrupt)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        sys.exit(cli(standalone_mode=False, prog_name="statgrade"))
    except click.Abort:
        message, status = "interrupted. Nothing is lost: run the same command to go on.", 130
    except click.ClickException as error:
        message, status = error.format_message(), error.exit_code
        if message.startswith("Usage:"):
            sys.exit(message)
    except OSError as error:
        message, status = f"{error.filename or 'a file'}: {error.strerror or error}", 1
    except StatgradeError as error:
        message, status = str(error), 1
    click.echo(f"statgrade: {' '.join(message.split())}", err=True)
    sys.exit(status)
