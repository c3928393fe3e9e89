"""The web application: who is marking, what every response carries, and its routes."""

import secrets
import time
from typing import Any
from urllib.parse import unquote

from flask import Flask, Response, g, redirect, render_template, request, url_for
from werkzeug.exceptions import HTTPException

from statgrade.desk import actions, answer_pages, class_pages
from statgrade.desk.dealing import Marker
from statgrade.desk.grouping import differences
from statgrade.desk.state import Desk
from statgrade.desk.submissions import Work
from statgrade.errors import StatgradeError
from statgrade.report.pages import templates
from statgrade.results.marks import cell_id

# Only our own script runs, and nothing is fetched from anywhere else.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def create_app(desk: Desk) -> Flask:
    app = Flask(__name__)
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
    _set_up_templates(app, desk)
    for module in (actions, answer_pages, class_pages):
        app.register_blueprint(module.routes)

    @app.before_request
    def begin() -> Any:
        cookies = request.cookies
        name = " ".join(unquote(cookies.get("statgrade_marker", "")).split())[:60]
        g.marker = Marker(name, cookies.get("statgrade_browser") or secrets.token_hex(8))
        g.desk, g.hide_names = desk, cookies.get("statgrade_names") == "hidden"
        if request.endpoint == "static":
            return None
        if not name and request.method == "POST":
            return {"error": "Say who is marking first: click the name at the top."}, 422
        if not name and request.endpoint != "class.who":
            return redirect(url_for("class.who"))
        g.is_locked = desk.lock.acquire()
        desk.catch_up()
        return None

    @app.teardown_request
    def end(error: BaseException | None) -> None:
        if g.pop("is_locked", False):
            desk.lock.release()

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = _POLICY
        response.headers["Referrer-Policy"] = "no-referrer"  # the address holds the token
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers.setdefault("Cache-Control", "no-store")
        if "marker" in g and "statgrade_browser" not in request.cookies:
            response.set_cookie("statgrade_browser", g.marker.browser, 10**7, httponly=True)
        return response

    def explain(error: Exception) -> Any:
        message, status = getattr(error, "description", str(error)), getattr(error, "code", 503)
        if request.method == "POST" or "desk" not in g:
            return {"error": message}, status
        return render_template("error.html", message=message), status

    for kind in (StatgradeError, OSError, HTTPException):
        app.register_error_handler(kind, explain)
    return app


def _set_up_templates(app: Flask, desk: Desk) -> None:
    def name_of(work: Work) -> str:
        return f"Student {work.alias[:6]}" if g.hide_names else work.name

    environment, example = app.jinja_env, next(desk.submissions.results())
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.filters.update(templates().filters, name_of=name_of, cell_id=cell_id)
    environment.filters["when"] = lambda at: time.strftime("%d %b %H:%M:%S", time.localtime(at))
    environment.globals.update(
        verdicts=templates().globals["verdicts"],
        differences=differences,
        title=example.title or example.activity,
    )
