"""Puts solutions into feedback pages once no student has time left, and takes them out again."""

from collections.abc import Callable
from datetime import datetime

from statgrade.errors import StatgradeError
from statgrade.report.pages import feedback_page, solutions_in, write_page
from statgrade.results.folder import ResultsFolder
from statgrade.results.lateness import Deadlines
from statgrade.results.model import Result
from statgrade.results.solutions import Solutions

_LEFT_OUT = "Solutions are left out of the feedback pages"


class Revealer:
    """Each page says which solutions it holds, so only those that are out of date are written."""

    def __init__(self, deadlines: Deadlines, load: Callable[[], Solutions] | None) -> None:
        self._solutions: Solutions | None = None
        self._notice = ""
        self._failures: dict[str, str] = {}
        if not (load and deadlines.policy.show_solutions):
            return
        if (last := deadlines.last()) is None:
            self._notice = f"{_LEFT_OUT}: `show_solutions` needs a `due` for every section."
            return
        when = f"{last:%Y-%m-%d %H:%M %Z}"
        if datetime.now().astimezone() <= last:
            self._notice = (
                f"{_LEFT_OUT} until the last deadline, with extensions and grace: {when}. "
                "Run `statgrade export` after that."
            )
            return
        try:
            self._solutions = load()
        except StatgradeError as error:
            self._notice = f"{_LEFT_OUT}: {error}"
            return
        self._notice = f"The feedback pages show solutions: the last deadline was {when}."

    def update(self, folder: ResultsFolder, result: Result) -> None:
        solutions = self._solutions if result.was_run and not result.withheld else None
        if solutions_in(folder, result) == (solutions.digest if solutions else ""):
            return
        try:
            shown = (solutions.of(folder, result), solutions.digest) if solutions else ({}, "")
        except StatgradeError as error:
            self._failures[result.student], shown = str(error), ({}, "")
        write_page(folder, result, feedback_page(result, *shown))

    def remarks(self) -> list[str]:
        lines = [self._notice] if self._notice else []
        if self._failures:
            student, cause = next(iter(self._failures.items()))
            lines.append(f"{len(self._failures)} of them could not, such as {student}'s: {cause}")
        if self._solutions and (names := sorted(self._solutions.left_out)):
            lines.append(
                f"Some lack the worked solution of {', '.join(names)}: the source notebook no "
                "longer asks what their handout did."
            )
        return lines
