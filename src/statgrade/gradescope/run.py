"""The program behind a bundle's run_autograder: grades one upload and writes results.json."""

import json
import os
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from statgrade.collect.listing import list_uploads
from statgrade.collect.submissions import HandIn, Submission
from statgrade.collect.uploads import Upload
from statgrade.course import Course, Policy
from statgrade.errors import StatgradeError
from statgrade.files import write_file
from statgrade.gradescope.attempts import Metadata, read_metadata
from statgrade.gradescope.results import for_exam, for_staff, no_grade, results_of, stopped
from statgrade.grading.startup import grade_safely, open_grader
from statgrade.results.scoring import course_scorer
from statgrade.sandbox.engine import best_guard, required_guard
from statgrade.sandbox.settings import Guard
from statgrade.student.opening import exam_record

if TYPE_CHECKING:
    from statgrade.grading.grader import Grader

UNCONFINED = "STATGRADE_UNCONFINED"
_CLOSED = ("source", "results", "submission", "submission_metadata.json")


def _guard(root: Path) -> Guard:
    # The container is one student's alone, so root takes the way that asks least of the kernel.
    if os.geteuid() != 0 or best_guard() in ("landlock", "seatbelt"):
        return required_guard(UNCONFINED in os.environ)
    # Gradescope makes some of these anew for each upload, so they are closed each time.
    for path in (root / name for name in _CLOSED):
        if path.exists():
            os.chown(path, 0, 0)
            path.chmod(0o700)
    return "user"


@contextmanager
def _opened(root: Path, course: Course, *uploads: Submission) -> Iterator["Grader"]:
    settings, started = course.settings.gradescope, time.monotonic()
    private = [root / name for name in _CLOSED]
    (name,) = course.activities()
    guard = _guard(root)
    with open_grader(course, name, settings.cell_seconds, guard, private, False, uploads) as grader:
        grader.deadline = started + 0.7 * settings.time_limit
        grader.all_pictures, grader.platform = True, settings
        yield grader


def grade_upload(root: Path, course: Course, metadata: Metadata) -> dict[str, Any]:
    is_exam = any(map(exam_record, course.variants(course.activities()[0]).values()))
    if is_exam:
        course.settings.gradescope = for_exam(course.settings.gradescope)
    settings = course.settings.gradescope
    used = metadata.attempts_used()
    if settings.attempts and used >= settings.attempts:
        return metadata.last_results(settings)
    folder = root / "submission"
    submission = Submission(metadata.names(), list_uploads(folder) if folder.is_dir() else [])
    with _opened(root, course, submission) as grader:
        result, notebook, _ = grade_safely(grader, submission)
        result.hand_in = HandIn(ids=metadata.ids())
        scorer = course_scorer(course, result.activity)
        scorer.policy = Policy(waive=scorer.policy.waive)  # Gradescope keeps its own deadlines
        scorer.finalise(result)
        print(for_staff(result, grader.guides(notebook) if notebook else {}))
    return results_of(result, settings, used, is_exam)


def prove(root: Path) -> None:
    """Grade each section's solved notebook, so that a bad image fails while it is being built."""
    course = Course.unpacked(root / "source/course")
    with _opened(root, course) as grader:
        for path in sorted(course.root.glob("solved/*.ipynb")):
            upload = Upload(PurePosixPath(path.name), path)
            result = grade_safely(grader, Submission(path.stem, [upload]))[0]
            lost = [a.message for a in result.answers if not a.is_manual and a.score != a.max]
            if result.cause or lost:
                raise StatgradeError(
                    f"the solution for {path.stem} fails: {result.cause or lost[0]}"
                )
            bonus = sum(a.max for a in result.answers if a.bonus and not a.is_manual)
            earned = f"{(result.score or 0) - bonus:g} of {result.max:g}"
            extra = f", and a bonus of {bonus:g}" if bonus else ""
            print(f"The solution for {path.stem} earns {earned}{extra}.")


def _write(root: Path, results: dict[str, Any]) -> None:
    write_file(root / "results" / "results.json", json.dumps(results, allow_nan=False))


def main() -> None:
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[variable] = "1"  # the host has many more cores than the container may use
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    root = Path(sys.argv[-1]).resolve()
    if "--prove" in sys.argv:
        try:
            return prove(root)
        except StatgradeError as error:
            sys.exit(f"statgrade: {error}")
    started, metadata = time.monotonic(), read_metadata(root / "submission_metadata.json")
    _write(root, stopped(metadata.attempts_used()))
    try:
        results = grade_upload(root, Course.unpacked(root / "source/course"), metadata)
    except Exception as error:
        traceback.print_exc()  # only staff see this
        results = no_grade(f"The grader failed: {error}", metadata.attempts_used())
    results["execution_time"] = round(time.monotonic() - started, 2)
    _write(root, results)
    sys.stdout.flush()
    os._exit(0)  # unloading the libraries would only keep the student waiting


if __name__ == "__main__":
    main()
