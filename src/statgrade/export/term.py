"""Joins a term's output folders in one table, with a row for each student."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from statgrade.collect.roster import Student, id_key
from statgrade.collect.submissions import HandIn
from statgrade.course import GradebookSettings
from statgrade.errors import StatgradeError
from statgrade.export.final_grades import standing, who
from statgrade.export.people import People, Person
from statgrade.export.weighting import Weighting
from statgrade.report.tables import as_text, csv_text
from statgrade.results.folder import Manifest
from statgrade.results.lateness import Deadlines
from statgrade.results.model import Result, show_points

_BEFORE, _AFTER = ["student", "name", "section"], ["total", "dropped", "note"]
_GIVEN = "--roster"
_ZERO = "missing, counted as 0"


@dataclass
class Graded:
    """An output folder that is up to date."""

    path: Path
    manifest: Manifest
    roster: list[Student]
    results: list[Result]
    deadlines: Deadlines | None


@dataclass
class Cell:
    points: float | None = None
    share: float | None = None  # None while it is pending
    note: str = ""
    excused: bool = False


@dataclass(eq=False)
class Column:
    """One activity. It has several folders if its sections were graded apart."""

    name: str
    folders: list[Graded]
    results: dict[Person, list[Result]] = field(default_factory=lambda: defaultdict(list))
    expected: set[Person] = field(default_factory=set)  # those on its folders' rosters
    unclaimed: list[str] = field(default_factory=list)  # results that fit nobody on any roster

    @property
    def out_of(self) -> float:
        return max(result.total_max for folder in self.folders for result in folder.results)


@dataclass
class TermTable:
    text: str = ""
    totals: int = 0
    remarks: list[str] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def columns_of(folders: list[Graded]) -> list[Column]:
    """Name each column for its activity, or for its folder if two assignments share a name."""
    same = defaultdict(list)
    for folder in folders:
        same[folder.manifest.activity, folder.manifest.source].append(folder)
    count = Counter(activity for activity, _ in same)
    columns: dict[str, Column] = {}
    for (activity, _), own in same.items():
        name = activity if count[activity] == 1 else own[0].path.resolve().name
        if name in columns:
            raise StatgradeError(
                f"{own[0].path} and {columns[name].folders[0].path} hold different assignments, "
                f"and both would be called {name}. Rename a folder."
            )
        columns[name] = Column(name, own)
    return list(columns.values())


def term_table(
    columns: list[Column], roster: list[Student], settings: GradebookSettings
) -> TermTable:
    """With a `roster`, only its students have rows."""
    weighting = Weighting(settings, [column.name for column in columns])
    people = _join(columns, roster)
    table = TermTable(remarks=[*weighting.describe(), *_unused(settings, columns, people)])
    if not any(person.on_a_roster for person in people):
        table.remarks.append("There is no roster, so a student who handed in nothing has no row.")
    names = [f"{c.name} (activity)" if c.name in _BEFORE + _AFTER else c.name for c in columns]
    rows = [[*_BEFORE, *(as_text(name + end) for name in names for end in ("", " %")), *_AFTER]]
    for person in sorted(people, key=lambda p: (p.student.name.casefold(), p.student.id)):
        student = person.student
        if roster and _GIVEN not in person.seen:
            table.left_out.append(str(person))
            continue
        cells = {column.name: _cell(column, person, student, settings) for column in columns}
        total = weighting.total({name: c.share for name, c in cells.items() if not c.excused})
        notes = "; ".join(f"{name}: {cell.note}" for name, cell in cells.items() if cell.note)
        notes = notes.replace("`", "")
        if total.share is None:
            table.pending.append(f"{who(student)}: {notes}")
        else:
            table.totals += 1
        if zeros := [name for name, cell in cells.items() if cell.note == _ZERO]:
            table.missing.append(f"{who(student)}: {', '.join(zeros)}")
        row = [as_text(text) for text in (student.id, student.name, student.section)]
        for cell in cells.values():
            row += [show_points(cell.points), _percent(cell.share)]
        dropped = ", ".join(name for name in cells if name in total.dropped)
        rows.append([*row, _percent(total.share), as_text(dropped), as_text(notes)])
    table.text = csv_text(rows)
    return table


def _percent(share: float | None) -> str:
    return "" if share is None else show_points(round(100 * share, 2))


def _join(columns: list[Column], roster: list[Student]) -> list[Person]:
    """Give each column its results by person. Rosters go first, since they know the most ids."""
    people = People()
    people.add(_GIVEN, roster, is_roster=True)
    folders = [(column, folder) for column in columns for folder in column.folders]
    listed = {}
    for column, folder in folders:
        found = people.add(str(folder.path), folder.roster, is_roster=True)
        listed[folder.path] = dict(zip((s.id for s in folder.roster), found, strict=True))
        column.expected.update(found)
    has_roster = bool(people.all)
    for column, folder in folders:
        own = listed[folder.path]
        pairs = [
            (own[r.hand_in.roster_id], r) for r in folder.results if r.hand_in.roster_id in own
        ]
        others = [result for result in folder.results if result.hand_in.roster_id not in own]
        students = (Student(r.ids[0], r.hand_in.name, r.ids[1:]) for r in others)
        pairs += zip(people.add(str(folder.path), students, is_roster=False), others, strict=True)
        earlier = set(column.results)
        for person, result in pairs:
            if person in earlier:
                raise StatgradeError(
                    f"{column.name} has a result for {who(person.student)} in {folder.path} and "
                    "in another folder. Give one folder, and grade late work into it."
                )
            column.results[person].append(result)
            if has_roster and not person.on_a_roster:
                column.unclaimed.append(f"{result.student} in {folder.path}")
    people.refuse_namesakes()
    _refuse_strangers(columns)
    return people.all


def _refuse_strangers(columns: list[Column]) -> None:
    """Refuse activities with no student in common: another class, or another kind of id."""
    joined, apart = {*columns[0].expected, *columns[0].results}, columns[1:]
    joined |= {person for c in columns for person in c.results if _GIVEN in person.seen}
    while linked := [c for c in apart if not joined.isdisjoint([*c.expected, *c.results])]:
        joined.update(person for c in linked for person in (*c.expected, *c.results))
        apart = [column for column in apart if column not in linked]
    if apart:
        raise StatgradeError(
            f"{apart[0].folders[0].path} and {columns[0].folders[0].path} have no student's id in "
            "common. If they are of one class, give a --roster that has both kinds of id."
        )


def _cell(column: Column, person: Person, student: Student, settings: GradebookSettings) -> Cell:
    ids = set(map(id_key, student.ids))
    if any(column.name in names for i, names in settings.excused.items() if id_key(i) in ids):
        return Cell(note="excused", excused=True)
    results = standing(column.results.get(person, []))
    if len(results) > 1:
        return Cell(note=f"{len(results)} submissions")
    if results:
        final, out_of = results[0].final, results[0].total_max or column.out_of
        if final is None:
            return Cell(note=results[0].waiting or "it needs attention")
        if not out_of:
            return Cell(final, note="it is out of 0 points, so give it a weight of 0")
        return Cell(final, final / out_of)
    if settings.missing == "excused" and not column.unclaimed:
        return Cell(note="missing, excused", excused=True)
    if doubt := _why_not_zero(column, person, student):
        return Cell(note=doubt)
    return Cell(0, 0, _ZERO) if settings.missing == "zero" else Cell(note="missing")


def _why_not_zero(column: Column, person: Person, student: Student) -> str:
    """Say why having no result may not mean that the student failed to hand in, or return ""."""
    if person not in column.expected and all(folder.roster for folder in column.folders):
        return "not on its roster"
    if column.unclaimed:
        return f"missing, unless it is {column.unclaimed[0]}, which fits nobody on the roster"
    hand_in = HandIn(ids=student.ids, section=student.section)
    absent = Result(activity=column.name, student=student.id, status="graded", hand_in=hand_in)
    deadlines = column.folders[0].deadlines
    return "not due yet" if deadlines and deadlines.is_open(absent) else ""


def _unused(settings: GradebookSettings, columns: list[Column], people: list[Person]) -> list[str]:
    """Warn of settings that name nothing here: a typo, or an activity that is still to come."""
    named = [*settings.weights, *settings.never_drop]
    named += [name for category in settings.categories.values() for name in category.activities]
    named += [name for names in settings.excused.values() for name in names]
    unused = [name for name in dict.fromkeys(named) if name not in {c.name for c in columns}]
    owners = Counter(key for person in people for key in set(map(id_key, person.student.ids)))
    for student in settings.excused:
        if owners[id_key(student)] > 1:
            raise StatgradeError(f"the settings excuse {student}, which is several students' id")
        if not owners[id_key(student)]:
            unused.append(student)
    return [f"The settings name {name}, which matches nothing here." for name in unused]
