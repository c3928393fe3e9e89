"""What a route needs of the request that it is answering."""

from flask import abort, g

from statgrade.desk.dealing import Marker
from statgrade.desk.state import Desk
from statgrade.desk.submissions import Work
from statgrade.results.model import Answer


def desk() -> Desk:
    found: Desk = g.desk
    return found


def marker() -> Marker:
    found: Marker = g.marker
    return found


def work_at(alias: str) -> Work:
    return desk().submissions.works.get(alias) or abort(404, "This submission is no longer here.")


def question_at(question: str) -> Answer:
    return desk().submissions.questions.get(question) or abort(404, "There is no such question.")
