"""Starts an activity's grader, and keeps a fault in it from becoming a student's zero."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from statgrade.collect.notebook import Notebook
from statgrade.collect.submissions import Submission
from statgrade.course import Course
from statgrade.errors import GraderError, StatgradeError, UnreadableError
from statgrade.grading.handout import built_handouts, imported_modules
from statgrade.grading.warming import worth_warming
from statgrade.key.common_draws import CommonDraws
from statgrade.results.model import Result
from statgrade.sandbox.engine import Engine
from statgrade.sandbox.settings import Guard, can_fork

if TYPE_CHECKING:
    from statgrade.grading.grader import Grader
    from statgrade.key.answer_key import AnswerKey

_LARGE_CLASS = 10


class SubmissionGrader(Protocol):
    """What a batch needs of a grader: statgrade's, Otter's, nbgrader's or a cluster's."""

    def grade(self, submission: Submission) -> tuple[Result, Notebook | None]:
        """Return the result and the notebook that counted, or raise UnreadableError."""

    def attention(self, student: str, cause: str) -> Result: ...


def _declared_modules(course: Course) -> set[str]:
    """What the course's own packages provide. Stops if one of them is missing."""
    if not (course.settings.packages or course.settings.gradescope.packages):
        return set()  # without the cost of importing pip's parsers
    from statgrade.environment import declared_modules, require_packages

    require_packages(course.settings)
    return declared_modules(course.settings)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """For imports, which make many lasting objects and little garbage."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # or later collections would go through them all
        gc.enable()


def _prepare_mistakes(key: "AnswerKey", engine: Engine) -> None:
    """Use the wait for the warm parent to run known mistakes, which each worker would repeat."""
    slowest_first = sorted(key.questions.values(), key=lambda one: not one.kind.is_random)
    with suppress(Exception):  # a fault in the grader is reported when a submission meets it
        for question in slowest_first:
            for _ in key.cases(question, {}).expectations():
                if not engine.is_warming_up():
                    return


@contextmanager
def open_grader(
    course: Course,
    name: str,
    timeout: float,
    guard: Guard,
    private: Sequence[Path],
    many: bool,
    submissions: Sequence[Submission] = (),
) -> Iterator["Grader"]:
    """Start the sandbox and load the activity's grader.

    With `many`, work that every submission would repeat is done once, beforehand. The slow modules
    that `submissions` import are loaded ahead too.
    """
    handouts = built_handouts(course, name)
    modules = imported_modules(next(iter(handouts.values())).notebook.code)
    declared = _declared_modules(course)
    if can_fork():  # or else every child would pay for what only some use
        modules |= worth_warming(submissions, declared)
        if many:  # students reach for it whatever the handout does, and it takes half a second
            modules.add("scipy.stats")
    # The warm parent starts first, so that it imports while we do.
    with Engine(guard, modules, [*course.private_folders(), *private], rehearse=many) as engine:
        with _without_collecting():
            from statgrade.grading.grader import Grader
            from statgrade.key.answer_key import SharedKey
            from statgrade.key.loading import load_activity

            activity = load_activity(course.grader(name))
        shared = SharedKey(activity, course.settings.seed)
        grader = Grader(shared, handouts, engine, timeout, course.personal(name))
        grader.supplied = {path.name: path.read_bytes() for path in course.supplied(name)}
        sections = [s for s in activity.sections if s in handouts][: None if many else 1]
        variants = list(filter(None, map(grader.variant, sections)))
        if variants and len(submissions) >= _LARGE_CLASS:
            _prepare_mistakes(variants[0].key, engine)
        engine.probe(course.grader(name))
        for variant in variants if many and can_fork() else ():
            variant.key.common = CommonDraws(engine.scratch)
        yield grader


def grade_safely(
    grader: SubmissionGrader, submission: Submission
) -> tuple[Result, Notebook | None, bool]:
    """Grade a submission. If that fails, return a result that needs attention.

    Also returns the notebook that was graded, and whether another try would give the same.
    """
    try:
        if submission.doubt:
            raise UnreadableError(submission.doubt)
        return *grader.grade(submission), True
    except UnreadableError as error:
        return grader.attention(submission.student, str(error)), None, True
    except Exception as error:
        if isinstance(error, OSError) or type(error) is StatgradeError:
            raise  # the machine's trouble, such as a full disk, would hit everyone
        fault = str(error) if isinstance(error, GraderError) else f"{type(error).__name__}: {error}"
        return grader.attention(submission.student, f"The grader failed: {fault}"), None, False
