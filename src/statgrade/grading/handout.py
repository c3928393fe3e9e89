"""A built handout, as grading needs it: the frozen data, and the cells that students were given."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from statgrade.collect.notebook import Notebook, read_notebook
from statgrade.collect.setup_cell import SETUP_MARK
from statgrade.course import Course
from statgrade.errors import StatgradeError, UnreadableError
from statgrade.grading.prompts import Prompt, prompts_in

_IMPORT = re.compile(r"^[ \t]*(?:import\s+([\w.]+)|from\s+([\w.]+)\s+import\s+\(?([\w, ]*))", re.M)


def short_digest(content: bytes) -> str:
    return hashlib.sha256(content.strip()).hexdigest()[:6]


def imported_modules(cells: list[str], top_level: bool = False) -> set[str]:
    """The modules that these cells seem to import. With `top_level`, indented ones are left out.

    `from a import b` gives both `a` and `a.b`, though the second may be no module.
    """
    modules = set()
    text = "\n".join(cells)
    text = re.sub(r"(?m)^[ \t].*", "", text) if top_level else text  # such as in a `try`
    for module, package, names in _IMPORT.findall(text):
        modules.add(module or package)
        modules.update(f"{package}.{name.split()[0]}" for name in names.split(",") if name.strip())
    return modules


@dataclass
class Handout:
    activity: str
    folder: Path
    archive: Path | None = None  # holds a folder for each edition that this one has replaced

    def editions(self) -> list["Handout"]:
        """This handout and its archived editions, as new objects that hold no data yet."""
        earlier = sorted(self.archive.glob(f"*/{self.activity}.ipynb")) if self.archive else []
        folders = [self.folder, *(path.parent for path in earlier)]
        return [Handout(self.activity, folder) for folder in folders]

    @property
    def size(self) -> int:
        return sum(path.stat().st_size for path in self.folder.rglob("*"))

    @property
    def notebook_path(self) -> Path:
        return self.folder / f"{self.activity}.ipynb"

    @cached_property
    def files(self) -> dict[str, bytes]:
        names = ["data.json", "checks.json", *(path.name for path in self.folder.glob("data.bin"))]
        return {name: (self.folder / name).read_bytes() for name in (*names, *self.data_files)}

    @cached_property
    def data_files(self) -> list[str]:
        """Those that the notebook reads for itself."""
        from statgrade.student.data_files import files_listed

        return files_listed(self.folder)

    @cached_property
    def exam(self) -> dict[str, Any]:
        """Empty unless it is an exam. See build/exam.py."""
        from statgrade.student.opening import exam_record  # which imports numpy

        return exam_record(self.folder)

    @cached_property
    def edition(self) -> str:
        identity = self.notebook.identity()
        _, joint, questions = (identity.edition if identity else "").partition("_")
        return short_digest((self.folder / "data.json").read_bytes()) + joint + questions

    @cached_property
    def notebook(self) -> Notebook:
        path = self.notebook_path
        try:
            return read_notebook(path.read_bytes())
        except UnreadableError as error:
            raise StatgradeError(f"{path} {error}. Run `statgrade build`.") from error

    def prompt(self, name: str) -> Prompt:
        if name not in self._prompts:
            self._prompts |= prompts_in(self.notebook, [name])
        return self._prompts[name]

    @cached_property
    def _prompts(self) -> dict[str, Prompt]:
        return {}

    @cached_property
    def setup(self) -> str:
        for cell in self.notebook.code:
            if SETUP_MARK in cell:
                return cell
        raise StatgradeError(f"the handout in {self.folder} was edited. Run `statgrade build`.")


def built_handouts(course: Course, activity: str) -> dict[str, Handout]:
    course.activities(activity)
    handouts = {
        name: Handout(activity, path, course.editions(activity) / name)
        for name, path in course.variants(activity).items()
    }
    if not handouts:
        raise StatgradeError(f"{activity} has not been built. Run `statgrade build {activity}`.")
    return handouts
