"""The folder's copy of each graded notebook, from which it is marked and graded again."""

import json
from contextlib import suppress
from pathlib import Path, PurePosixPath

from statgrade.collect.notebook import Notebook, read_notebook
from statgrade.collect.submissions import Submission, encodable
from statgrade.collect.uploads import Upload, contents, is_zip
from statgrade.errors import UnreadableError
from statgrade.files import write_file
from statgrade.results.folder import ResultsFolder
from statgrade.results.model import Result
from statgrade.results.outputs import store_outputs
from statgrade.results.provenance import digest_of


def notebooks_in(submission: Submission) -> dict[Notebook, str]:
    """Map each distinct, readable notebook of a submission to its file's name."""
    found: dict[Notebook, str] = {}
    with suppress(UnreadableError):
        for name, content in contents(submission.uploads):
            with suppress(UnreadableError):
                if isinstance(content, bytes):
                    found.setdefault(read_notebook(content), encodable(name))
    return found


def _paths(folder: ResultsFolder, student: str) -> tuple[Path, Path]:
    return folder.notebook_path(student), folder.all_notebooks_path(student)


def copy_digest(folder: ResultsFolder, student: str) -> str:
    return digest_of(path.read_bytes() for path in _paths(folder, student) if path.is_file())


def save_copy(
    folder: ResultsFolder, result: Result, graded: Notebook, submission: Submission
) -> None:
    """Store the graded notebook, and record its digests in the result.

    If several were handed in, all are stored too, since a corrected grader may prefer another.
    """
    own, others = _paths(folder, result.student)
    write_file(own, json.dumps(graded.document()))
    store_outputs(folder, result, graded.cells, saved=True)
    several = len(submission.uploads) > 1 or any(is_zip(one.name) for one in submission.uploads)
    if several and len(found := notebooks_in(submission)) > 1:
        write_file(others, json.dumps([(name, one.document()) for one, name in found.items()]))
    else:
        others.unlink(missing_ok=True)
    result.provenance.copy = copy_digest(folder, result.student)
    result.provenance.code = digest_of(graded.code)


def has_copy(folder: ResultsFolder, result: Result) -> bool:
    """Whether the folder's copy is exactly the notebook that this result was graded from."""
    return result.provenance.copy == copy_digest(folder, result.student)


def stored_notebook(folder: ResultsFolder, result: Result) -> Notebook | None:
    if not has_copy(folder, result):
        return None
    return read_notebook(folder.notebook_path(result.student).read_bytes())


def stored_submission(folder: ResultsFolder, result: Result) -> Submission:
    """The folder's copy as a submission that can be graded. Check `has_copy` first."""
    own, others = _paths(folder, result.student)
    uploads = [Upload(PurePosixPath(result.file).with_suffix(".ipynb"), own)]
    if others.is_file():
        uploads = [
            Upload(PurePosixPath(name).with_suffix(".ipynb"), others, data=json.dumps(one).encode())
            for name, one in json.loads(others.read_bytes())
        ]
    return Submission(result.student, uploads, result.hand_in)
