"""Compares the notebooks of an output folder, and remembers the outcome until one changes."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from statgrade.collect.notebook import Cell, Notebook, read_notebook
from statgrade.course import Course
from statgrade.errors import UnreadableError
from statgrade.files import write_file
from statgrade.report import near_copies, passages
from statgrade.report.near_copies import Author, CopySet
from statgrade.report.passages import Given, Work
from statgrade.results.folder import ResultsFolder
from statgrade.results.model import Result
from statgrade.results.provenance import CurrentState, digest_of

_LEAST_CLASS = 5  # without the handout, fewer notebooks do not show what it held


@dataclass
class StaffWork:
    """An assignment's solution and each variant's handout, as far as they are at hand."""

    solution: Callable[[], list[Cell]] = list
    handout: Callable[[str], list[Cell]] | None = None


class Comparison(msgspec.Struct):
    """What the report says about copies, as it is stored in notebooks/compared/.outcome."""

    basis: str = ""  # a digest of all that it was computed from
    sets: list[CopySet] = []
    compared: int = 0
    too_short: int = 0  # of those compared
    not_kept: int = 0  # results whose notebook the folder lacks
    has_solution: bool = False
    has_handout: bool = False


def _cells_in(paths: Iterable[Path]) -> list[Cell]:
    cells: list[Cell] = []
    for path in paths:
        with suppress(FileNotFoundError, UnreadableError):
            cells += read_notebook(path.read_bytes()).cells
    return cells


def course_work(course: Course, activity: str) -> StaffWork:
    variants = cache(lambda: course.variants(activity))

    def handout(variant: str) -> list[Cell]:
        folders = [variants()[variant]] if variant in variants() else [*variants().values()][:1]
        folders += sorted((course.editions(activity) / variant).glob("*"))
        return _cells_in(folder / f"{activity}.ipynb" for folder in folders)

    return StaffWork(lambda: _cells_in([course.source(activity)]), handout)


def keep_for_comparing(folder: ResultsFolder, student: str, notebooks: Iterable[Notebook]) -> None:
    """Store the text of work that has no copy in notebooks/, as Otter's and nbgrader's has not."""
    cells = tuple(cell for notebook in notebooks for cell in notebook.cells)
    write_file(folder.compared_path(student), json.dumps(Notebook(cells).document()))


class CopyCheck:
    """Takes results one at a time, and reads their notebooks only if something has changed."""

    def __init__(self, folder: ResultsFolder, current: CurrentState, staff: StaffWork) -> None:
        self._folder, self._current, self._staff = folder, current, staff
        self._entries: list[tuple[str, str, str, Path]] = []  # student, group, variant, notebook
        self._basis = [current.inputs]

    def add(self, result: Result) -> None:
        if not result.was_run:
            return
        folder, student, hand_in = self._folder, result.student, result.hand_in
        listed = self._current.student(hand_in)
        group = hand_in.group or (listed and listed.group)
        group = f"group {group}" if group else f"student {hand_in.lead or student}"
        path = (folder.notebook_path if result.provenance.copy else folder.compared_path)(student)
        self._entries.append((student, group, result.variant or "", path))
        self._basis.append(repr((student, group, result.variant, result.submission, path.exists())))

    def outcome(self) -> Comparison:
        path, solution = self._folder.root / "notebooks/compared/.outcome", self._staff.solution()
        method = (Path(f).read_bytes() for f in (__file__, near_copies.__file__, passages.__file__))
        basis = digest_of([*method, *self._basis, *(cell.source for cell in solution)])
        with suppress(FileNotFoundError, msgspec.MsgspecError):
            stored = msgspec.json.decode(path.read_bytes(), type=Comparison)
            if stored.basis == basis:
                return stored
        outcome = self._compare(solution)
        outcome.basis = basis
        write_file(path, msgspec.json.encode(outcome))
        return outcome

    def _compare(self, solution: list[Cell]) -> Comparison:
        handout = self._staff.handout

        @cache
        def given(variant: str) -> Given:
            return Given(handout(variant) if handout else [])

        authors = [
            Author(student, group, given(variant).own_work(cells))
            for student, group, variant, path in self._entries
            if (cells := _cells_in([path]))
        ]
        outcome = Comparison(not_kept=len(self._entries) - len(authors))
        outcome.has_solution, outcome.has_handout = bool(solution), bool(handout)
        if not authors or (not handout and len({a.group for a in authors}) < _LEAST_CLASS):
            return outcome
        staff = Author("", "", given(self._entries[0][2]).own_work(solution))
        if not handout:
            common = _held_by_most({author.group: author.work for author in authors}.values())
            for author in (staff, *authors):
                author.work = {form: p for form, p in author.work.items() if form not in common}
        outcome.compared = len(authors)
        outcome.too_short = sum(near_copies.is_too_short(author.work) for author in authors)
        outcome.sets = near_copies.near_copies([staff, *authors])
        return outcome


def _held_by_most(works: Iterable[Work]) -> set[str]:
    """The passages that over half of the class has, which are taken to be the handout's."""
    listed = list(works)
    counts = Counter(form for work in listed for form in work)
    return {form for form, count in counts.items() if count > len(listed) / 2}
