"""What grading for Otter and for nbgrader have in common."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from statgrade.collect.notebook import MAX_NOTEBOOK, load_json, read_notebook, saved_run, source_of
from statgrade.collect.submissions import Submission, encodable
from statgrade.collect.uploads import contents
from statgrade.compare.marks import Verdict
from statgrade.compat.holding import Attempt, Trial, fit_to_show
from statgrade.errors import UnreadableError
from statgrade.grading.handout import imported_modules
from statgrade.results.model import Answer, Result, tidy
from statgrade.sandbox.engine import Engine
from statgrade.sandbox.settings import Guard
from statgrade.sandbox.trace import Fault

Cells = list[dict[str, Any]]
MAX_TEXT = 20_000  # of a written answer
_SAMPLE = 12
_WRITTEN = re.compile(r"""(?:%%(?:write)?file\s+(?:-\S+\s+)?|["'])([\w./-]+\.py)\b""")


@dataclass
class Options:
    timeout: float
    guard: Guard
    private: list[Path]
    supplied: Mapping[str, bytes]  # copies of what notebooks would download


def sample_of(submissions: list[Submission]) -> list[Submission]:
    return submissions[:: max(1, len(submissions) // _SAMPLE)]


def _code(submission: Submission) -> list[str]:
    code: list[str] = []
    with suppress(UnreadableError):
        for _, content in contents(submission.uploads):
            code += read_notebook(content).code if isinstance(content, bytes) else []
    return code


def written_files(code: list[str]) -> set[str]:
    """Python files that the code may make itself: with `%%writefile`, or by a name in quotes."""
    return {name for cell in code for name in _WRITTEN.findall(cell)}


def class_files(submissions: list[Submission]) -> set[str]:
    """Files that students hand in or that their notebooks write, any of which may be a module."""
    names = {upload.name.name for s in submissions[:50] for upload in s.uploads}
    return names.union(*(written_files(_code(s)) for s in sample_of(submissions)))


def class_imports(submissions: list[Submission]) -> set[str]:
    """What most of the class imports. No single student decides what the warm parent loads."""
    counts: Counter[str] = Counter()
    sample = sample_of(submissions)
    for submission in sample:
        counts.update(imported_modules(_code(submission), top_level=True))
    return {module for module, number in counts.items() if number >= max(2, len(sample) / 2)}


@contextmanager
def warm_engine(
    options: Options, modules: set[str], local: Iterable[str], render: bool = False
) -> Iterator[Engine]:
    """`local` are the notebooks' files. A package that one of them may stand for is not loaded."""
    # A notebook may put any folder on `sys.path`, so a module counts at any depth.
    own = {
        part.removesuffix(".py")
        for path in map(PurePosixPath, local)
        for part in (path.parts if path.suffix == ".py" else path.parts[:1])
    }
    modules = {m for m in modules if m.split(".")[0] not in {*own, ""} and "__" not in m}
    safe = {
        m for m in modules if not m.startswith("statgrade") or m == "statgrade.compat.otter_tests"
    }
    with Engine(options.guard, safe, options.private, render=render) as engine:
        yield engine


def stored_notebook(name: PurePosixPath, data: bytes) -> dict[str, Any]:
    """A notebook's JSON, with each cell's source as one string and its metadata a dictionary.

    Of a cell's outputs only `ran` is kept: whether they show that it ran to its end.
    """
    try:
        if len(data) > MAX_NOTEBOOK:
            raise UnreadableError(f"is past the limit of {MAX_NOTEBOOK >> 20} MB")
        document = load_json(data)
        for cell in document["cells"]:
            if not isinstance(cell, dict):
                raise UnreadableError("is damaged: a cell is not a JSON object")
            cell.update(source=source_of(cell), metadata=section(cell, "metadata"))
            cell.update(ran=saved_run(cell), outputs=[])
            cell["cell_type"] = (
                cell.get("cell_type") if cell.get("cell_type") in ("markdown", "raw") else "code"
            )
    except UnreadableError as error:
        raise UnreadableError(f"The file `{encodable(name.name)}` {error}.") from error
    return document


def readable_notebooks(
    stored: Mapping[PurePosixPath, bytes], names: Iterable[PurePosixPath]
) -> tuple[dict[PurePosixPath, dict[str, Any]], list[UnreadableError]]:
    """Those that hold anything, and what is wrong with each that may have held work."""
    documents, problems = {}, []
    for name in names:
        try:
            document = stored_notebook(name, stored[name])
        except UnreadableError as error:
            if stored[name].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
                problems.append(error)
            continue
        if any(cell["source"].strip() for cell in document["cells"]):
            documents[name] = document
    return documents, problems


def file_inputs(*groups: Mapping[str, bytes]) -> list[bytes]:
    """Each file's name and content, for the digest of what grades rest on."""
    pairs = ((n.encode(errors="replace"), data) for files in groups for n, data in files.items())
    return [part for pair in pairs for part in pair]


def section(parent: Any, *keys: str) -> dict[str, Any]:
    """A nested dictionary of metadata, or an empty one where it is absent or something else."""
    for key in keys:
        parent = parent.get(key) if isinstance(parent, dict) else None
    return parent if isinstance(parent, dict) else {}


def tested(name: str, score: float, points: float, faults: list[Fault], message: str) -> Answer:
    verdict: Verdict = "correct" if score >= points and not faults else "wrong"
    if verdict == "wrong" and any(fault.timed_out for fault in faults):
        verdict = "timeout"
    return Answer(name, tidy(score), tidy(points), verdict, message, tidy(score), "test")


def fault_notes(faults: Iterable[Fault | None]) -> list[str]:
    return list(dict.fromkeys(str(fault) for fault in faults if fault))[:8]


def hold_answers(
    result: Result, trial: Trial, scored: Attempt, shown: Attempt, own_code: str
) -> None:
    """Take the score from each test that lost points for want of something here."""
    for answer in result.answers:
        if hold := trial.hold(scored, answer.name):
            answer.hold = fit_to_show(hold, shown, own_code)
            answer.verdict, answer.score, answer.auto_score = "held", None, None
            answer.message = f"This {answer.hold.reason()}, so a person will look at it."
            if answer.hold != hold:
                result.grading_flags.append(
                    f"In its hidden tests, `{answer.name}` {hold.reason()}."
                )


def needs_attention(name: str, points: float, student: str, cause: str) -> Result:
    return Result(
        activity=name,
        student=student,
        status="needs_attention",
        max=tidy(points),
        cause=encodable(cause),
    )
