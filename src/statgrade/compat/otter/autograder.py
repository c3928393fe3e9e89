"""Reads an Otter autograder from its zip, from Otter Assign's folder, or from one notebook."""

import json
import os
import re
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from statgrade.compat.holding import cannot_run
from statgrade.compat.notebooks import Cells, nested_dict, stored_notebook
from statgrade.compat.otter.master import is_master, master_questions
from statgrade.compat.support_files import files_below, staff_files
from statgrade.errors import GraderError, StatgradeError, UnreadableError
from statgrade.files import write_file
from statgrade.inspection.exceptions import explain
from statgrade.inspection.missing import hold_of
from statgrade.sandbox.trace import Fault

if TYPE_CHECKING:
    from statgrade.compat.otter.tests import OtterTest

Files = dict[PurePosixPath, bytes]
Documents = dict[PurePosixPath, dict[str, Any]]
_UNSUPPORTED = {"plugins": "plugins", "grade_from_log": "grading from the log"}
# What Otter Assign writes beside the staff's notebook, apart from the support files.
_PACKED = re.compile(r"([^/]*-)?autograder[^/]*\.zip")
_NOT_SUPPORT = re.compile(rf"tests/.*|otter_config\.json|[^/]*-sol\.pdf|{_PACKED.pattern}")


@dataclass
class Autograder:
    path: Path
    config: dict[str, Any]
    tests: dict[str, Any]  # by the name that `grader.check` uses: a file's text, or metadata
    files: dict[str, bytes]
    solution: Cells = field(default_factory=list)  # the staff's notebook, if it is at hand
    master: Cells = field(default_factory=list)  # what Otter Assign made that notebook from

    @property
    def name(self) -> str:
        return str(self.config.get("assignment_name") or self.path.stem)


def read_autograder(path: Path, private: list[Path]) -> Autograder:
    """Read an autograder, skipping the `private` submissions and results inside its folder."""
    try:
        autograder = _read(path, private)
    except (ValueError, UnreadableError) as error:
        raise StatgradeError(f"{path} cannot be read: {error}") from error
    config = autograder.config
    refused = [feature for key, feature in _UNSUPPORTED.items() if config.get(key)]
    if config.get("lang", "python") != "python":
        refused.append("R")
    if refused:
        raise StatgradeError(
            f"{path} uses {' and '.join(refused)}, which statgrade does not support"
        )
    if not autograder.tests:
        raise StatgradeError(f"{path} holds no Otter tests")
    autograder.master = _master_of(autograder, private)
    return autograder


def _read(path: Path, private: list[Path]) -> Autograder:
    stored = staff_files(path, skip=private)
    notebooks = _notebooks(stored)
    masters = [name for name, document in notebooks.items() if is_master(document["cells"])]
    solved = {n: d for n, d in notebooks.items() if n not in masters and is_assigned(d)}
    root = _autograder_folder(stored, solved)
    config = json.loads(stored.get(root / "otter_config.json", b"{}"))
    texts = files_below(stored, root / "tests")
    if any(name.lower().endswith(".r") for name in texts):
        config["lang"] = "r"
    tests: dict[str, Any] = {
        name[:-3]: texts[name].decode("utf-8-sig")
        for name in sorted(texts)
        if re.fullmatch(r"(?!__)[^/]+\.py", name)
    }
    autograder = Autograder(path, config, tests, files_below(stored, root / "files"))
    beside = [name for name in solved if name.parent == root]
    if beside:
        autograder.solution = solved[beside[0]]["cells"]
        autograder.files = {
            name: data
            for name, data in files_below(stored, root).items()
            if not _NOT_SUPPORT.fullmatch(name) and root / name not in (*masters, *beside)
        }
    for name in beside or [name for name in solved if root in name.parents]:
        metadata = nested_dict(solved[name], "metadata", "otter")
        if not autograder.tests and nested_dict(metadata, "tests"):
            autograder.tests, autograder.solution = metadata["tests"], solved[name]["cells"]
            autograder.config = {"assignment_name": metadata.get("assignment_name")} | config
            autograder.files.pop(str(name).removeprefix(f"{root / 'files'}/"), None)
    packed = [n for n in stored if n.parent == root and _PACKED.fullmatch(n.name)]
    if packed and path.is_dir():
        # Only the zip has the seed and the scaling. Its name ends in the time that it was made.
        newest = _read(path / max(packed), [])
        autograder.config = newest.config | {k: v for k, v in autograder.config.items() if v}
        autograder.tests = autograder.tests or newest.tests
        autograder.files = newest.files | autograder.files
    if masters and not autograder.tests:
        raise StatgradeError(
            f"{masters[0].name} is a master notebook, whose tests are not yet in a form to run. "
            f"Run `otter assign {masters[0].name} dist`, and give dist/autograder in its place."
        )
    return autograder


def _notebooks(stored: Files) -> Documents:
    found = {}
    for name in stored:
        if name.suffix == ".ipynb":
            try:
                found[name] = stored_notebook(name, stored[name])
            except UnreadableError:
                if len(stored) == 1:  # among other files it is only one more support file
                    raise
    return found


def is_assigned(document: dict[str, Any]) -> bool:
    """Tell whether a notebook uses Otter, as the assignment does and a helper notebook does not."""
    return bool(nested_dict(document, "metadata", "otter")) or any(
        "otter.Notebook(" in cell["source"] for cell in document["cells"]
    )


def _autograder_folder(stored: Files, notebooks: Documents) -> PurePosixPath:
    """Find the folder with the staff's tests. Its sibling `student` has only the public ones."""
    roots = [name.parent for name in stored if name.name == "otter_config.json"]
    roots += [name.parents[1] for name in stored if name.parent.name == "tests"]
    roots += [
        name.parent.parent if name.parent.name == "files" else name.parent
        for name, document in notebooks.items()
        if nested_dict(document, "metadata", "otter", "tests")
    ]
    return min(
        roots,
        key=lambda folder: (folder.name != "autograder", len(folder.parts), folder),
        default=PurePosixPath(),
    )


def _master_of(autograder: Autograder, private: list[Path]) -> Cells:
    """Find the nearest master notebook with exactly these tests, up to two folders above."""
    path = autograder.path.resolve()
    students = {place.resolve() for place in private} - {path}
    start = path if path.is_dir() else path.parent
    for folder in [start, *start.parents][:3]:
        found: list[tuple[str, Cells]] = []
        for file in sorted(folder.glob("*.ipynb")):
            if any(file.is_relative_to(place) for place in students):
                continue
            with suppress(OSError, UnreadableError):
                cells = stored_notebook(PurePosixPath(file.name), file.read_bytes())["cells"]
                tested = {q.name for q in master_questions(cells) if q.has_tests}
                if tested == set(autograder.tests):
                    found.append((file.stem, cells))
        # Several assignments in one folder may all call their questions q1 and q2.
        words = {autograder.name, path.stem.split("-autograder")[0], *path.parts[-3:]}
        named = [
            cells for stem, cells in found if stem in words or (start / f"{stem}.ipynb").exists()
        ]
        fitting = named or [cells for _, cells in found]
        if len(fitting) == 1:
            return fitting[0]
    return []


def load_tests(autograder: Autograder) -> dict[str, "OtterTest"]:
    """Load the tests in a folder with the support files, which a test may read as it loads."""
    from statgrade.compat.otter.tests import load_test

    tests, before = {}, Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        for name, content in autograder.files.items():
            write_file(Path(folder, name), content)
        os.chdir(folder)
        sys.path.append(folder)
        try:
            for key, stored in autograder.tests.items():
                tests[key] = load_test(stored, f"tests/{key}.py")
        except Exception as error:
            if (hold := hold_of(error)) and hold.cause in ("package", "version"):
                raise cannot_run(key, Fault("", explain(error), hold=hold)) from error
            raise GraderError(
                f"{autograder.path}: the test {key} cannot be used: {error}"
            ) from error
        finally:
            sys.path.remove(folder)
            os.chdir(before)
    return tests
