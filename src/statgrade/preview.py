"""Lets a source notebook run as it is in Jupyter. The build swaps this for the handout's own."""

import atexit
import os
import shutil
import sys
import tempfile
from copy import deepcopy
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from statgrade.build.checks import public_checks
from statgrade.build.source import read_source
from statgrade.course import Course
from statgrade.derive.data_folder import fill_working_folder
from statgrade.derive.deriving import reads_files
from statgrade.derive.options import refuse_unknown
from statgrade.derive.sorts import describe, figure_in
from statgrade.derive.source_lines import read_lines
from statgrade.errors import StatgradeError
from statgrade.inspection.drawings import watch_figures
from statgrade.key.answer_key import AnswerKey, SharedKey
from statgrade.key.loading import compute_given, load_activity
from statgrade.student.checker import Checker

_courses: dict[Path, Course] = {}  # by the working folder that was made for each


class OwnAnswers:
    """`check` where the notebook is its own reference, so that there is nothing to judge."""

    def __call__(self, *names: str, **options: Any) -> None:
        refuse_unknown("check", list(options), "This cell")
        for name in names:
            value = sys._getframe(1).f_globals.get(name)
            what = "a plot" if figure_in(value) else describe(name, value, 0, {}).what
            what = "a written answer, a plot, or not yet set" if value is None else what
            print(f"{name} is {what}. Points: {options.get('points', 1)}.")

    def all(self) -> None:
        print("Save the notebook, and run `statgrade build` to see what is derived from it.")


def start(activity: str, exam: bool = False) -> tuple[Checker | OwnAnswers, SimpleNamespace]:
    """The first section's data, and a `check` that also judges a grader module's values."""
    course = _courses.get(Path.cwd()) or Course.find()
    grader = course.own_grader(activity)
    if not (grader.exists() or course.source(activity).exists()):
        course.activities(activity)  # it lists the names that there are
    own = load_activity(grader) if grader.exists() else None
    given = compute_given(own, next(iter(own.sections))) if own else {}
    try:
        source = read_lines(read_source(course.source(activity)))
        is_derived = own is None or not set(source.answers) <= own.items.keys() - own.placeholders
        needs_files = is_derived or reads_files(source)
    except StatgradeError:  # it is being written, and the build will say what is wrong
        is_derived = needs_files = own is None
    if needs_files:
        _work_beside_the_data(course, activity)
    if own is None or is_derived:
        return OwnAnswers(), SimpleNamespace(**given)
    checks = public_checks(AnswerKey(SharedKey(own, course.settings.seed), given), open_all=True)
    watch_figures()
    return Checker(checks), SimpleNamespace(**deepcopy(given))


def _work_beside_the_data(course: Course, activity: str) -> None:
    folder = Path(tempfile.mkdtemp(prefix="statgrade-preview-")).resolve()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    fill_working_folder(course, folder, course.supplied(activity))
    _courses[folder] = course
    os.chdir(folder)
