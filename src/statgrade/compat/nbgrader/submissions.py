"""Finds an assignment's submissions in an nbgrader course's `submitted/` folder."""

import glob
from pathlib import Path, PurePosixPath
from typing import Any

from statgrade.collect.layouts import read_stamp
from statgrade.collect.submissions import HandIn, Submission
from statgrade.collect.uploads import is_notebook
from statgrade.compat.nbgrader.cells import grade_ids
from statgrade.compat.nbgrader.source import SourceAssignment
from statgrade.compat.notebooks import readable_notebooks, stored_notebook
from statgrade.compat.support_files import list_with_hidden
from statgrade.errors import StatgradeError, UnreadableError


def submissions_of(source: SourceAssignment) -> list[Submission]:
    course, found = source.course, []
    before, after = str(course.folder("submitted", "\0", source.name)).split("\0")
    for folder in sorted(glob.glob(f"{glob.escape(before)}*{glob.escape(after)}")):
        student = folder[len(before) : len(folder) - len(after)]
        if Path(folder).is_dir() and student not in course.excluded_students():
            # A link could lead to the source, or to someone else's work.
            own = Path(folder).resolve()
            uploads = [u for u in list_with_hidden(own) if u.path.resolve().is_relative_to(own)]
            stamps = [
                read_stamp(upload) for upload in uploads if str(upload.name) == "timestamp.txt"
            ]
            found.append(
                Submission(student, uploads, HandIn(ids=[student], time=next(iter(stamps), None)))
            )
    if not found:
        raise StatgradeError(f"{before}*{after} holds no submission")
    return found


def find_notebooks(
    source: SourceAssignment, stored: dict[PurePosixPath, bytes]
) -> dict[str, tuple[PurePosixPath, dict[str, Any]]]:
    """Match each source notebook to a submitted one, by name or else by its cells' ids."""
    paths = {name: PurePosixPath(f"{name}.ipynb") for name in source.notebooks}
    found = {n: (p, stored_notebook(p, stored[p])) for n, p in paths.items() if p in stored}
    if len(found) == len(paths):
        return found
    others = [p for p in stored if is_notebook(p) and p not in paths.values()]
    documents, problems = readable_notebooks(stored, others)
    for name in (name for name in paths if name not in found):
        ids = {cell.id for cell in source.notebooks[name]}
        fits = [
            p
            for p, d in documents.items()
            if 2 * len(ids.intersection(grade_ids(d["cells"]))) > len(ids)
        ]
        if not fits and len(paths) == len(documents) == 1 and not problems:
            fits = [p for p, d in documents.items() if not any(grade_ids(d["cells"]))]
        if len(fits) > 1:
            raise UnreadableError(f"Several files could be {name}.ipynb. Keep only one.")
        if fits:
            found[name] = fits[0], documents.pop(fits[0])
    if problems and len(found) < len(paths):
        raise problems[0]
    if not found:
        raise UnreadableError(
            f"The submission does not hold {' or '.join(map(str, paths.values()))}."
        )
    return found
