"""The output folder. Every write is atomic, and one command at a time may work in it."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from statgrade.collect.roster import Student
from statgrade.errors import StatgradeError
from statgrade.files import PARTIAL, file_stem, write_file
from statgrade.results.model import FORMAT, Result
from statgrade.results.staff_marks import StaffMark, read_staff_marks


class Manifest(msgspec.Struct):
    format: int
    activity: str
    own: bool = True  # an activity of a statgrade course, not another tool's assignment
    gradebook: str = ""  # where that tool keeps its marks
    groups: bool = False  # graded with --groups


class ResultsFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._manifest = root / "statgrade.json"
        self.gradebook = root / "marking" / "gradebook.db"
        self._stems: dict[str, str] = {}

    def activity(self) -> str:
        return self.manifest().activity

    def manifest(self) -> Manifest:
        try:
            manifest = msgspec.json.decode(self._manifest.read_bytes(), type=Manifest)
        except (FileNotFoundError, NotADirectoryError, msgspec.MsgspecError):
            raise StatgradeError(f"{self.root} is not the output of `statgrade grade`") from None
        if manifest.format > FORMAT:
            raise StatgradeError(
                f"{self.root} was written by a newer statgrade. Upgrade to open it."
            )
        return manifest

    def check(self, activity: str) -> None:
        """Refuse a folder in which grading would overwrite something else."""
        if self.root.exists() and not self.root.is_dir():
            raise StatgradeError(f"{self.root} is a file. Give --out a folder.")
        if self._manifest.exists():
            if (other := self.activity()) != activity:
                raise StatgradeError(
                    f"{self.root} holds the results of {other}. Choose another --out."
                )
            return
        for name in ("grades.csv", "report.html", "results", "feedback", "notebooks"):
            if (self.root / name).exists():
                raise StatgradeError(f"{self.root} has a {name} of its own. Choose another --out.")

    @contextmanager
    def locked(self, manifest: Manifest) -> Iterator[None]:
        self.root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.root / ".lock")
        try:
            lock.acquire(timeout=2)  # the workers of a killed run take a moment to go
        except Timeout:
            raise StatgradeError(f"another statgrade command is working in {self.root}") from None
        try:
            self.check(manifest.activity)
            for pattern in (
                f"{place}/.*{PARTIAL}" for place in (".", "results", "feedback", "notebooks")
            ):
                for leftover in self.root.glob(pattern):
                    leftover.unlink()
            write_file(self._manifest, msgspec.json.encode(manifest))
            yield
        finally:
            lock.release()

    def staff_marks(self) -> dict[str, dict[str, StaffMark]]:
        manifest = self.manifest()
        return read_staff_marks(
            Path(manifest.gradebook or self.gradebook), manifest.activity, manifest.own
        )

    def name_files(self, students: Iterable[str]) -> None:
        """Keep `Ann` and `ann` apart, also where the file system would not."""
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

    def roster(self) -> list[Student]:
        path = self.root / "statgrade-roster.json"
        return msgspec.json.decode(path.read_bytes(), type=list[Student]) if path.is_file() else []

    def group_work(self) -> bool:
        return self._manifest.is_file() and self.manifest().groups

    def keep_roster(self, roster: list[Student]) -> None:
        write_file(self.root / "statgrade-roster.json", msgspec.json.encode(roster))

    def brief(self) -> list[Result]:
        """Every result, without what takes up room."""
        results = []
        for result in self:
            for answer in result.answers:
                answer.picture, answer.chart, answer.text = None, None, ""
                answer.pasted = []
            results.append(result)
        return results

    def read(self, student: str) -> Result | None:
        return _read(self.result_path(student))

    def write(self, result: Result) -> None:
        text = msgspec.json.format(msgspec.json.encode(result), indent=1)
        write_file(self.result_path(result.student), text + b"\n")

    def remove(self, student: str) -> None:
        for path_of in (self.feedback_path, self.notebook_path, self.result_path):
            path_of(student).unlink(missing_ok=True)

    def __iter__(self) -> Iterator[Result]:
        """Every result, one at a time, in the order of the files' names."""
        paths = sorted(self.root.glob("results/[!.]*.json"), key=lambda path: path.stem)
        for path in paths:
            if result := _read(path):
                self._stems[result.student] = path.stem
                yield result


def _read(path: Path) -> Result | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Result)
    except (FileNotFoundError, msgspec.MsgspecError):
        return None  # then it is graded afresh
