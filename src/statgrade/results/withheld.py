"""An answer whose verdict a platform does not show to the student yet."""

from typing import get_args

from statgrade.course import Visibility
from statgrade.results.model import Answer


class Withheld(Answer, kw_only=True):
    until: Visibility
    recorded: bool  # whether there is an answer of the right form
    form: str  # what may be said at once


def latest(*times: Visibility) -> Visibility:
    """The visibility that reveals a verdict last."""
    return max(times, key=get_args(Visibility).index)
