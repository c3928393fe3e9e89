"""Starts the sandbox with the modules that most of a class imports already loaded."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath

from statgrade.collect.notebook import read_notebook
from statgrade.collect.submissions import Submission
from statgrade.collect.uploads import contents
from statgrade.compat.options import CompatOptions
from statgrade.errors import UnreadableError
from statgrade.grading.handout import imported_modules
from statgrade.sandbox.engine import Engine

_SAMPLE = 12
_WRITTEN = re.compile(r"""(?:%%(?:write)?file\s+(?:-\S+\s+)?|["'])([\w./-]+\.py)\b""")


def sample_of(submissions: list[Submission]) -> list[Submission]:
    """Pick about a dozen submissions, evenly spread over the class."""
    return submissions[:: max(1, len(submissions) // _SAMPLE)]


def _code(submission: Submission) -> list[str]:
    code: list[str] = []
    with suppress(UnreadableError):
        for _, content in contents(submission.uploads):
            code += read_notebook(content).code if isinstance(content, bytes) else []
    return code


def written_files(code: list[str]) -> set[str]:
    """Name the Python files that the code may write, with `%%writefile` or by a quoted name."""
    return {name for cell in code for name in _WRITTEN.findall(cell)}


def class_files(submissions: list[Submission]) -> set[str]:
    """Name the files that students hand in or write. Any of them may shadow a package."""
    names = {upload.name.name for s in submissions[:50] for upload in s.uploads}
    return names.union(*(written_files(_code(s)) for s in sample_of(submissions)))


def class_imports(submissions: list[Submission]) -> set[str]:
    """Name the modules that most of a sample imports, so that no one student decides what loads."""
    counts: Counter[str] = Counter()
    sample = sample_of(submissions)
    for submission in sample:
        counts.update(imported_modules(_code(submission), top_level=True))
    return {module for module, number in counts.items() if number >= max(2, len(sample) / 2)}


@contextmanager
def warm_engine(
    options: CompatOptions, modules: set[str], local: Iterable[str], render: bool = False
) -> Iterator[Engine]:
    """Start an engine with `modules` preloaded, except any that a `local` file could shadow."""
    # A notebook may put any folder on `sys.path`, so a module counts at any depth.
    own = {
        part.removesuffix(".py")
        for path in map(PurePosixPath, local)
        for part in (path.parts if path.suffix == ".py" else path.parts[:1])
    }
    modules = {m for m in modules if m.split(".")[0] not in {*own, ""} and "__" not in m}
    safe = {
        m for m in modules if not m.startswith("statgrade") or m == "statgrade.compat.otter.cases"
    }
    with Engine(options.guard, safe, options.private, render=render) as engine:
        yield engine
