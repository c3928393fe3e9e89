"""Self-contained HTML pages. Whatever a student wrote is escaped."""

import base64
import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from statgrade.compare.markup import chart_html, message_html
from statgrade.files import write_file
from statgrade.report.analysis import Analysis
from statgrade.report.class_list import STRUGGLING
from statgrade.results.folder import ResultsFolder
from statgrade.results.model import Result, show_points
from statgrade.results.solutions import Solution

VERDICTS = {
    "correct": "Correct",
    "carried": "Follows from your earlier answer",
    "mistake": "A known mistake",
    "wrong": "Not right",
    "missing": "No answer",
    "error": "Did not run",
    "timeout": "Ran out of time",
    "manual": "Marked by staff",
    "held": "Held for staff to look at",
}


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("statgrade.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        points=show_points,
        message=lambda text: Markup(message_html(text)),
        chart=lambda chart: Markup(chart_html(chart)),
        rich=_rich_text,
        without_number=_without_number,
        base64=lambda data: base64.b64encode(data).decode(),
    )
    environment.globals["verdicts"] = VERDICTS
    return environment


def _rich_text(text: str, with_html: bool = False) -> Markup:
    from statgrade.report.rich_text import rich_text  # slow to import, and many pages need none

    return rich_text(text, with_html)


def _without_number(prompt: str) -> str:
    """The page has its own heading, with the question's number and points."""
    return re.sub(r"\A#+ *\w+ [\d.]+[a-z]? *(\([^()\n]*\))?[ .:]*\n", "", prompt)


def feedback_page(
    result: Result, solutions: Mapping[str, Solution] | None = None, digest: str = ""
) -> str:
    page = templates().get_template("feedback.html")
    return page.render(result=result, solutions=solutions or {}, solutions_digest=digest)


def write_page(folder: ResultsFolder, result: Result, page: str) -> None:
    for exported in folder.root.glob("*-feedback.zip"):  # it may hold the page that this replaces
        exported.unlink(missing_ok=True)
    write_file(folder.feedback_path(result.student), page)


def solutions_in(folder: ResultsFolder, result: Result) -> str | None:
    """The digest of the solutions that the student's page shows. None if there is no page."""
    with suppress(FileNotFoundError), folder.feedback_path(result.student).open("rb") as page:
        found = re.search(rb'<meta name="solutions" content="(\w+)">', page.read(1000))
        return found[1].decode() if found else ""
    return None


def report_page(analysis: Analysis) -> str:
    script = templates().get_template("report.js").render()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = templates().get_template("report.html")
    return page.render(
        it=analysis, script=Markup(script), script_hash=digest, struggling=STRUGGLING
    )
