"""The class as the marking pages show it, kept up to date with the results and the marks."""

import os
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from statgrade.collect.roster import Student
from statgrade.errors import StatgradeError
from statgrade.report.tables import GradesTable
from statgrade.results.desk_marks import DeskMarks, desk_marks
from statgrade.results.folder import ResultsFolder
from statgrade.results.marks import cell_id, marked_as
from statgrade.results.model import Answer, Result
from statgrade.results.provenance import digest_of
from statgrade.results.scoring import Scorer


def alias_of(key: str) -> str:
    """Stands for a student in addresses, and wherever names are hidden."""
    return digest_of([key])[:12]


def searchable(text: str) -> str:
    """Without case or accents, so that `jose` finds José."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@dataclass(eq=False)
class Work:
    """One submission, with a result for each student who is credited with it."""

    key: str  # see `marked_as`
    results: list[Result]
    waiting: set[str] = field(default_factory=set)  # the answers that need a person, by `cell_id`

    @cached_property
    def alias(self) -> str:
        return alias_of(self.key)

    @cached_property
    def result(self) -> Result:
        """A member who has left the group may still have its earlier work, withheld."""
        return min(self.results, key=lambda result: bool(result.withheld))

    @cached_property
    def answers(self) -> dict[str, Answer]:
        return {} if self.result.withheld else {cell_id(a.name): a for a in self.result.answers}

    @cached_property
    def name(self) -> str:
        names = "; ".join(result.hand_in.name or result.student for result in self.results)
        return f"{self.result.hand_in.group}: {names}" if self.result.hand_in.group else names

    @cached_property
    def words(self) -> str:
        ids = (i for result in self.results for i in (result.student, *result.ids))
        return searchable(" ".join([self.name, *ids]))

    @property
    def is_ungraded(self) -> bool:
        return not (self.result.was_run or self.result.withheld)


class Submissions:
    """Not safe for several threads at once. Call `catch_up` before anything else."""

    def __init__(self, folder: ResultsFolder, make_scorer: Callable[[], Scorer]) -> None:
        self.folder, self.make_scorer, self.scorer = folder, make_scorer, make_scorer()
        self.marks: DeskMarks = desk_marks(folder)
        self.works: dict[str, Work] = {}  # by alias, in the order in which they are dealt
        self.questions: dict[str, Answer] = {}  # an example of each, by `cell_id`
        self.missing: list[Student] = []
        self.loads = 0  # how often the results have changed
        self._files: dict[str, tuple[tuple[int, int], Result]] = {}
        self._listed = self._scored = 0

    def catch_up(self) -> None:
        self.marks.log.catch_up()
        changed = [key for key, e in self.marks.log.entries.items() if e.revision > self._scored]
        if self._load() or not all(key.startswith("mark/") for key in changed):
            works = list(self.works.values())
        else:
            aliases = {alias_of(key.split("/")[1]) for key in changed}
            works = [self.works[alias] for alias in aliases & self.works.keys()]
        for work in works:
            self._score(work)
        self._scored = self.marks.log.latest

    def _load(self) -> bool:
        """Read the results that another command has written since, if there are any."""
        place = self.folder.root / "results"
        stamp = place.stat().st_mtime_ns
        if stamp == self._listed:
            return False
        # A second write within the same tick of the file system's clock would go unseen.
        self._listed = stamp if time.time_ns() - stamp > 2e9 else 0
        found = {
            entry.name: (entry.stat().st_mtime_ns, entry.stat().st_size)
            for entry in os.scandir(place)
            if entry.name.endswith(".json") and not entry.name.startswith(".")
        }
        known = {name: one for name, one in self._files.items() if found.get(name) == one[0]}
        if len(known) == len(found) == len(self._files):
            return False
        self._files = {
            name: known.get(name) or (found[name], self._read(place / name))
            for name in sorted(found, key=lambda name: Path(name).stem)
        }
        with suppress(StatgradeError):  # the settings may be half edited
            self.scorer = self.make_scorer()
        self.scorer.marks = self.marks
        self._arrange()
        return True

    def _read(self, path: Path) -> Result:
        result = self.folder.read_file(path)
        for answer in result.answers:
            answer.picture = answer.chart = None  # a page reads them when it needs them
        return result

    def _arrange(self) -> None:
        by_key: dict[str, list[Result]] = {}
        for result in self.results():
            by_key.setdefault(marked_as(result), []).append(result)
        works = (Work(key, results) for key, results in by_key.items())
        self.works = {work.alias: work for work in sorted(works, key=lambda work: work.alias)}
        self.questions = {}
        for work in self.works.values():
            self.questions.update(work.answers)
        present = {result.hand_in.roster_id for result in self.results()}
        self.missing = [student for student in self.folder.roster() if student.id not in present]
        self.loads += 1

    def _score(self, work: Work) -> None:
        for result in work.results:
            self.scorer.finalise(result)
        work.waiting = {
            name for name, answer in work.answers.items() if answer.score is None or answer.outdated
        }

    def results(self) -> Iterator[Result]:
        return (result for _, result in self._files.values())

    def with_answer(self, question: str) -> list[Work]:
        return [work for work in self.works.values() if question in work.answers]

    def named(self, query: str) -> list[Work]:
        words = searchable(query).replace(",", " ").split()
        return [work for work in self.works.values() if all(w in work.words for w in words)]

    def grades_csv(self) -> str:
        table = GradesTable()
        for result in self.results():
            table.add(result)
        for student in self.missing:
            table.add_missing(student)
        return table.text()
