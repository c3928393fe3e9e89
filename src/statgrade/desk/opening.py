"""Opens the desk for an output folder."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from statgrade.course import Course
from statgrade.desk.outputs import OutputSource
from statgrade.desk.state import Desk
from statgrade.desk.submissions import Submissions
from statgrade.errors import StatgradeError
from statgrade.grading.handout import built_handouts
from statgrade.grading.startup import open_grader
from statgrade.results.change_log import AUTOMATIC, ChangeLog
from statgrade.results.folder import ResultsFolder
from statgrade.results.scoring import Scorer, course_scorer
from statgrade.sandbox.engine import best_guard
from statgrade.sandbox.settings import CELL_SECONDS

_NOT_SAVED = "It was saved without outputs."


@contextmanager
def open_desk(course: Course | None, folder: ResultsFolder, unconfined: bool) -> Iterator[Desk]:
    """`course` is None for an Otter assignment. The folder has to be up to date."""
    if not any(folder.root.glob("results/*.json")):
        raise StatgradeError(f"{folder.root} holds no graded submission")
    with folder.held():
        if not folder.marks_path.exists():
            ChangeLog(folder.marks_path).create(AUTOMATIC, "", {})
    if course:
        desk = _for_activity(course, folder, unconfined)
    else:
        desk = Desk(
            Submissions(folder, Scorer), OutputSource(folder, _NOT_SAVED), {}, lambda *_: ""
        )
    with closing(desk), closing(desk.outputs):
        desk.catch_up()
        yield desk


def _for_activity(course: Course, folder: ResultsFolder, unconfined: bool) -> Desk:
    from statgrade.author.questions import WrittenQuestion
    from statgrade.key.loading import load_activity

    name, timeout = folder.activity(), folder.manifest().timeout or CELL_SECONDS
    items, handouts = load_activity(course.grader(name)).items, built_handouts(course, name)
    rubrics = {n: item.rubric for n, item in items.items() if isinstance(item, WrittenQuestion)}
    guard = "none" if unconfined else best_guard()
    outputs = OutputSource(
        folder,
        partial(open_grader, course, name, timeout, guard, [folder.root], False)
        if unconfined or guard != "none"
        else f"{_NOT_SAVED} Its code cannot be confined here: to run it, give `mark` --unconfined.",
    )

    def prompt(variant: str, answer: str) -> str:
        return handouts[variant].prompt(answer).text if variant in handouts else ""

    submissions = Submissions(folder, lambda: course_scorer(Course.find(course.root), name))
    return Desk(submissions, outputs, rubrics, prompt)
