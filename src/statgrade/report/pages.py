"""Self-contained HTML pages. Whatever a student wrote is escaped."""

import base64
import hashlib
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from statgrade.compare.markup import chart_html, message_html
from statgrade.report.analysis import Analysis
from statgrade.report.class_list import STRUGGLING
from statgrade.results.model import Result, show_points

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
        base64=lambda data: base64.b64encode(data).decode(),
    )
    environment.globals["verdicts"] = VERDICTS
    return environment


def _rich_text(text: str, with_html: bool = False) -> Markup:
    from statgrade.report.rich_text import rich_text  # slow to import, and many pages need none

    return rich_text(text, with_html)


def feedback_page(result: Result) -> str:
    return templates().get_template("feedback.html").render(result=result)


def report_page(analysis: Analysis) -> str:
    script = templates().get_template("report.js").render()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = templates().get_template("report.html")
    return page.render(
        it=analysis, script=Markup(script), script_hash=digest, struggling=STRUGGLING
    )
