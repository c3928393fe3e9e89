"""The output folder. Every write is atomic, and one command at a time may work in it."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from statgrade.collect.roster import Student
from statgrade.errors import StatgradeError
from statgrade.files import PARTIAL, file_stem, write_file
from statgrade.results.gradebook_sql import Gradebook
from statgrade.results.marks import Place, StaffMark, cell_id
from statgrade.results.model import FORMAT, Result


class Manifest(msgspec.Struct):
    """The options with which a folder was graded, as stored in its statgrade.json."""

    format: int
    activity: str
    own: bool = True  # an activity of a statgrade course, not another tool's assignment
    gradebook: str = ""  # where that tool keeps its marks
    groups: bool = False  # graded with --groups
    timeout: float = 0.0  # the last --timeout
    has_roster: bool = False
    # For another tool's assignment: which tool, its autograder or course, and the last --files.
    tool: str = ""
    source: str = ""
    files: str = ""

    @property
    def marked_here(self) -> bool:
        """Whether marks are entered with `statgrade mark`, and not with another tool."""
        return not self.gradebook and self.tool != "nbgrader"

    @property
    def assignment(self) -> str:
        """The assignment's name in the gradebook."""
        return cell_id(self.activity) if self.marked_here else self.activity


class ResultsFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._manifest = root / "statgrade.json"
        self.marks_path = root / "marking" / "marks.db"
        self.gradebook = root / "marking" / "gradebook.db"  # where version 0.1.0 kept the marks
        self.seen_path = root / "marking" / "seen.json"
        self._roster = root / "statgrade-roster.json"
        self._stems: dict[str, str] = {}

    def activity(self) -> str:
        return self.manifest().activity

    def manifest(self) -> Manifest:
        manifest = self.remembered()
        if manifest is None:
            raise StatgradeError(f"{self.root} is not the output of `statgrade grade`")
        if not manifest.own and not self._stored_manifest():  # where its marks are is not known
            raise StatgradeError(
                f"{self._manifest} is missing or damaged. To mend it, run the command that graded "
                "this folder again. The marks are kept."
            )
        return manifest

    def _stored_manifest(self) -> Manifest | None:
        try:
            return msgspec.json.decode(self._manifest.read_bytes(), type=Manifest)
        except (FileNotFoundError, NotADirectoryError, msgspec.MsgspecError):
            return None

    def remembered(self) -> Manifest | None:
        """The folder's manifest, rebuilt from the results if it is lost. None for a new folder."""
        manifest = self._stored_manifest()
        if manifest is None:
            results = [result for path in self._result_paths() if (result := _read(path))]
            if not results:
                return None
            own = any(result.variant for result in results)
            manifest = Manifest(max(r.format for r in results), results[0].activity, own)
            manifest.groups = any(result.provenance.groups for result in results)
            manifest.timeout = max(result.provenance.timeout for result in results)
        if manifest.format > FORMAT:
            raise StatgradeError(
                f"{self.root} was written by a newer statgrade. Upgrade to open it."
            )
        return manifest

    def check(self, activity: str) -> None:
        """Refuse a folder in which grading would overwrite something else."""
        if self.root.exists() and not self.root.is_dir():
            raise StatgradeError(f"{self.root} is a file. Give --out a folder.")
        if manifest := self.remembered():
            if manifest.activity != activity:
                raise StatgradeError(
                    f"{self.root} holds the results of {manifest.activity}. Choose another --out."
                )
        elif not self._manifest.exists() and not self.marks_path.parent.exists():
            for name in ("grades.csv", "report.html", "results", "feedback", "notebooks"):
                if (self.root / name).exists():
                    raise StatgradeError(
                        f"{self.root} has a {name} of its own. Choose another --out."
                    )

    @contextmanager
    def held(self, patience: float = 2) -> Iterator[None]:
        """Keep other commands out. The workers of a killed run take a moment to go."""
        lock = FileLock(self.root / ".lock")
        try:
            lock.acquire(timeout=patience)
        except Timeout:
            raise StatgradeError(f"another statgrade command is working in {self.root}") from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def locked(self, manifest: Manifest) -> Iterator[None]:
        """Keep other commands out, remove half-written files, and store the manifest."""
        self.root.mkdir(parents=True, exist_ok=True)
        with self.held():
            self.check(manifest.activity)
            for place in (".", "results", "feedback", "notebooks"):
                for leftover in self.root.glob(f"{place}/.*{PARTIAL}"):
                    leftover.unlink()
            write_file(self._manifest, msgspec.json.encode(manifest))
            yield

    def _book(self) -> Gradebook:
        manifest = self.manifest()
        path = Path(manifest.gradebook or self.gradebook)
        return Gradebook(path, manifest.assignment, manifest.marked_here)

    def staff_marks(self) -> dict[Place, StaffMark]:
        return self._book().read()

    def change_marks(self, marks: Mapping[Place, StaffMark]) -> None:
        self._book().write(marks)

    def name_files(self, students: Iterable[str]) -> None:
        """Give `Ann` and `ann` different files, even on a file system that ignores case."""
        taken = {path.stem.casefold(): path.stem for path in self.root.glob("results/*.json")}
        for student in students:
            stem = file_stem(student)
            if taken.setdefault(stem.casefold(), stem) != stem:
                self._stems[student] = f"{stem}~{hashlib.sha256(stem.encode()).hexdigest()[:8]}"

    def stem(self, student: str) -> str:
        return self._stems.get(student) or file_stem(student)

    def result_path(self, student: str) -> Path:
        return self.root / "results" / f"{self.stem(student)}.json"

    def feedback_path(self, student: str) -> Path:
        return self.root / "feedback" / f"{self.stem(student)}.html"

    def notebook_path(self, student: str) -> Path:
        """The text of the notebook that was graded, kept for marking."""
        return self.root / "notebooks" / f"{self.stem(student)}.ipynb"

    def all_notebooks_path(self, student: str) -> Path:
        """The file with every notebook of a student who handed in several."""
        return self.notebook_path(student).with_suffix(".json")

    def outputs_path(self, student: str) -> Path:
        return self.root / "notebooks" / "outputs" / f"{self.stem(student)}.json"

    def compared_path(self, student: str) -> Path:
        """The text of work that has no copy in notebooks/, kept to find near-copies."""
        return self.root / "notebooks" / "compared" / f"{self.stem(student)}.json"

    def roster(self) -> list[Student]:
        manifest = self._stored_manifest()
        if not self._roster.exists() and not (manifest and manifest.has_roster):
            return []
        try:
            return msgspec.json.decode(self._roster.read_bytes(), type=list[Student])
        except (FileNotFoundError, msgspec.MsgspecError):
            raise StatgradeError(
                f"{self._roster} is missing or damaged. To mend it, grade into this folder again "
                "with --roster. The marks are kept."
            ) from None

    def save_roster(self, roster: list[Student]) -> None:
        write_file(self._roster, msgspec.json.encode(roster))

    def brief(self) -> list[Result]:
        """Every result, without its pictures and written text."""
        return [result.brief() for result in self]

    def read(self, student: str) -> Result | None:
        return _read(self.result_path(student))

    def write(self, result: Result) -> None:
        text = msgspec.json.format(msgspec.json.encode(result), indent=1)
        write_file(self.result_path(result.student), text + b"\n")

    def remove(self, student: str) -> None:
        for path_of in (
            self.feedback_path,
            self.notebook_path,
            self.all_notebooks_path,
            self.outputs_path,
            self.compared_path,
            self.result_path,
        ):
            path_of(student).unlink(missing_ok=True)

    def _result_paths(self) -> list[Path]:
        return sorted(self.root.glob("results/[!.]*.json"), key=lambda path: path.stem)

    def __iter__(self) -> Iterator[Result]:
        """Every result, one at a time, in the order of the files' names."""
        return map(self.read_file, self._result_paths())

    def read_file(self, path: Path) -> Result:
        """The result in a file or, if that is damaged, one that says so."""
        result = _read(path) or Result(
            activity=self.activity(),
            student=path.stem,
            status="needs_attention",
            cause=f"`results/{path.name}` is damaged. Grade its submission again.",
        )
        self._stems[result.student] = path.stem
        return result


def _read(path: Path) -> Result | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Result)
    except (FileNotFoundError, msgspec.MsgspecError):
        return None  # then it is graded afresh
