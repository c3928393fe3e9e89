"""Lets a source notebook run as it is in Jupyter. The build swaps this for the handout's own."""

from copy import deepcopy
from types import SimpleNamespace

from statgrade.build.checks import public_checks
from statgrade.course import Course
from statgrade.inspection.drawings import watch_figures
from statgrade.key.answer_key import AnswerKey, SharedKey
from statgrade.key.loading import compute_given, load_activity
from statgrade.student.checker import Checker


def start(activity: str) -> tuple[Checker, SimpleNamespace]:
    """The first section's data, and a `check` that also judges values and choices."""
    course = Course.find()
    grader = course.grader(course.activities(activity)[0])
    loaded = load_activity(grader)
    given = compute_given(loaded, next(iter(loaded.sections)), grader)
    checks = public_checks(AnswerKey(SharedKey(loaded, course.settings.seed), given), open_all=True)
    watch_figures()
    return Checker(checks), SimpleNamespace(**deepcopy(given))
