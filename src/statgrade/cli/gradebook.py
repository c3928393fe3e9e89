"""`statgrade gradebook`: one table for the term."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from statgrade.cli.options import PATH, roster_option, unconfined_option
from statgrade.cli.remembered import refresh_folder
from statgrade.errors import StatgradeError

if TYPE_CHECKING:
    from statgrade.course import Course, GradebookSettings
    from statgrade.export.term import Column, Graded


@click.command()
@click.argument("folders", metavar="DIR...", type=PATH, nargs=-1, required=True)
@click.option("--out", type=PATH, required=True, help="The CSV file to write.")
@click.option(
    "--weight",
    "weights",
    metavar="NAME=N",
    multiple=True,
    help="An activity's weight.  [default: 1]",
)
@click.option(
    "--drop-lowest",
    type=click.IntRange(0),
    metavar="N",
    help="Drop each student's N lowest scores.",
)
@click.option("--never-drop", metavar="NAME", multiple=True, help="An activity that always counts.")
@click.option(
    "--missing",
    type=click.Choice(["zero", "excused", "pending"]),
    help="What work that was not handed in counts as.  [default: zero]",
)
@roster_option
@unconfined_option
def gradebook(
    folders: tuple[Path, ...],
    out: Path,
    rosters: tuple[Path, ...],
    unconfined: bool,
    **options: Any,
) -> None:
    """Join the output folders DIR... in one table, with each student's total for the term.

    Options override [tool.statgrade.gradebook] in the course's pyproject.toml.
    """
    from statgrade.collect.roster import read_roster
    from statgrade.course import Course
    from statgrade.export.term import columns_of, term_table
    from statgrade.files import write_file
    from statgrade.report.console import listing

    _check_paths(folders, out, rosters)
    course, roster = Course.around(Path.cwd()), read_roster(rosters)
    columns = columns_of([_up_to_date(path, course, unconfined) for path in folders])
    table = term_table(columns, roster, _settings(course, columns, **options))
    write_file(out, table.text)
    lines = [f"{table.totals} of {table.totals + len(table.pending)} students have a total: {out}"]
    lines += table.remarks
    lines += listing("No total yet", table.pending, str(out))
    lines += listing("Missing work, counted as 0", table.missing, str(out))
    click.echo("\n".join(lines + listing("Left out, since --roster lacks them", table.left_out)))


def _check_paths(folders: tuple[Path, ...], out: Path, rosters: tuple[Path, ...]) -> None:
    from statgrade.results.folder import ResultsFolder

    places = [path.resolve() for path in folders]
    for path in folders:
        ResultsFolder(path).manifest()  # refuses any other folder, before the slow part
        if places.count(path.resolve()) > 1:
            raise StatgradeError(f"{path} is given twice")
    if out.is_dir() or out.suffix.lower() != ".csv":
        raise StatgradeError(f"--out needs the name of a .csv file, which {out} is not")
    if out.resolve() in [*map(Path.resolve, rosters), *(place / "grades.csv" for place in places)]:
        raise StatgradeError(f"the table would replace {out}. Choose another --out.")


def _up_to_date(path: Path, course: "Course | None", unconfined: bool) -> "Graded":
    from statgrade.export.term import Graded
    from statgrade.report.console import listing
    from statgrade.results.folder import ResultsFolder
    from statgrade.results.scoring import course_scorer

    folder = ResultsFolder(path)
    outcome = refresh_folder(folder, unconfined)
    if not outcome.analysis.results:
        raise StatgradeError(f"{path} holds no result. Run `statgrade grade` first.")
    warnings = [f"{path}: {warning}" for warning in outcome.warnings]
    for line in listing(f"Scores that moved in {path}", outcome.score_changes) + warnings:
        click.echo(line)
    manifest, deadlines = folder.manifest(), None
    if course and manifest.own:
        deadlines = course_scorer(course, manifest.activity).deadlines
    return Graded(path, manifest, folder.roster(), folder.brief(), deadlines)


def _settings(
    course: "Course | None",
    columns: list["Column"],
    weights: tuple[str, ...],
    never_drop: tuple[str, ...],
    **others: int | str | None,
) -> "GradebookSettings":
    """The course's settings, with the options laid over them."""
    import msgspec

    from statgrade.course import GradebookSettings, Weight

    def column_name(text: str) -> str:
        named = [c.name for c in columns if c.name == text] or [
            c.name for c in columns for f in c.folders if Path(text) in (f.path, Path(f.path.name))
        ]
        if len(set(named)) != 1:
            listed = ", ".join(column.name for column in columns)
            raise StatgradeError(f"{text!r} does not name one of the activities: {listed}")
        return named[0]

    given: dict[str, float] = {}
    for text in weights:
        name, _, number = text.rpartition("=")
        try:
            weight = msgspec.convert(float(number), Weight)
        except (ValueError, msgspec.ValidationError):
            raise StatgradeError(f"--weight {text} is not like hw1=2.5, with 0 or more") from None
        if given.setdefault(column_name(name), weight) != weight:
            raise StatgradeError(f"--weight gives {name} two weights")
    stored = course.settings.gradebook if course else GradebookSettings()
    return msgspec.structs.replace(
        stored,
        weights=stored.weights | given,
        never_drop=[*stored.never_drop, *map(column_name, never_drop)],
        **{name: value for name, value in others.items() if value is not None},
    )
