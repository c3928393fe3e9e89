"""Reads the class roster, and finds the student whom a name or id refers to."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from statgrade.collect.columns import PARTICIPANT
from statgrade.collect.names import name_key, same_person
from statgrade.collect.sheets import ID_HEADINGS, Sheet, heading, read_sheet
from statgrade.errors import StatgradeError

_NO_STUDENT = {"pointspossible", "total", "totals", "grandtotal", "average"}


class Student(Struct, omit_defaults=True):
    id: str
    name: str = ""
    other_ids: list[str] = []
    section: str = ""
    group: str = ""
    submitted: str = ""  # as Moodle's worksheet gives it

    @property
    def ids(self) -> list[str]:
        return [self.id, *self.other_ids]


def id_key(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()


def _clean_id(text: str) -> str:
    """Strip what Moodle, Brightspace and spreadsheets add to an id, as in `#123` or `123.0`."""
    text = "".join(c for c in text if unicodedata.category(c) != "Cf").strip()
    return re.sub(
        rf"""^{PARTICIPANT}\s*(?=\d)|^[#']|^="(.*)"$|^(\d+)\.0+$""",
        r"\1\2",
        text,
        flags=re.IGNORECASE,
    )


def students_in(sheet: Sheet) -> Iterator[tuple[list[str], Student | None]]:
    """Yield each row with its student, or with None for a row such as a total."""
    places = [place for name in ID_HEADINGS if (place := sheet.column(name)) is not None]
    is_worksheet = sheet.column("last modified (grade)") is not None
    numbered = sheet.column("identifier") if is_worksheet else None
    for line, row in sheet.rows:
        # In a worksheet the number follows the site's word for "Participant".
        cells = (re.sub(r"^\D+(?=\d)", "", row[p]) if p == numbered else row[p] for p in places)
        ids = list(dict.fromkeys(filter(None, map(_clean_id, cells))))
        whole = sheet.cell(row, "student", "name", "full name", "student name")
        parts = (
            sheet.cell(row, "first name", "given name"),
            sheet.cell(row, "last name", "surname"),
        )
        name = whole or " ".join(filter(None, parts))
        # A spreadsheet's closing row, such as "Total", has neither a name nor an id.
        labels = {heading(text) for text in (*ids, name)} - {""}
        # Canvas and Blackboard each list a student whom staff use to look at the course.
        is_staff = name == "Student, Test" or any(i.endswith("_previewuser") for i in ids)
        if is_staff or labels <= _NO_STUDENT:
            yield row, None
            continue
        if not ids:
            raise StatgradeError(f"{sheet.path}, line {line}: {name} has no id")
        if re.fullmatch(r"\d[.,]\d+E\+\d+", ids[0], re.IGNORECASE):
            raise StatgradeError(
                f"{sheet.path}, line {line}: a spreadsheet has rounded an id to {ids[0]}. "
                "Use the file as the LMS exported it."
            )
        section = sheet.cell(row, "section", "sections", "section name", "section membership")
        group = sheet.cell(row, "group", "group name", "team")
        submitted = sheet.cell(row, "last modified (submission)", "submitted", "submission time")
        yield row, Student(ids[0], name, ids[1:], section, group, submitted.strip("-"))


def read_roster(paths: Iterable[Path]) -> list[Student]:
    """Merge roster files. Later ones add what earlier ones lack, such as groups."""
    students: dict[str, Student] = {}
    for path in paths:
        earlier = Directory(students.values())
        seen: dict[str, Student] = {}
        for student in filter(None, (student for _, student in students_in(read_sheet(path)))):
            if name_key(seen.setdefault(student.id, student).name) != name_key(student.name):
                other = seen[student.id].name
                raise StatgradeError(
                    f"{path}: {other} and {student.name} share the id {student.id}"
                )
            fits = earlier.matching(student.ids, student.name)
            known = fits[0] if len(fits) == 1 else students.setdefault(student.id, student)
            if len(fits) != 1 and not _could_be(known, student.ids, student.name):
                raise StatgradeError(
                    f"{path}: the id {student.id} ({student.name or 'no name'}) is someone "
                    f"else's in an earlier roster ({known.name or ', '.join(known.ids)})"
                )
            known.other_ids = [i for i in dict.fromkeys(known.ids + student.ids) if i != known.id]
            for field in ("name", "section", "group", "submitted"):
                setattr(known, field, getattr(known, field) or getattr(student, field))
        if not seen:
            raise StatgradeError(f"{path} lists no student")
    return list(students.values())


class Directory:
    """Looks up a roster's students by id, name or group."""

    def __init__(self, students: Iterable[Student]) -> None:
        self.students = list(students)
        # Main ids come first: one student's LMS id may equal another's university number.
        self._tiers: list[dict[str, list[Student]]] = [defaultdict(list) for _ in range(3)]
        self._names: dict[tuple[str, ...], list[Student]] = defaultdict(list)
        self._groups: dict[str, list[Student]] = defaultdict(list)
        for student in self.students:
            others = set(map(id_key, student.other_ids))
            loose = {_loose_key(key) for key in map(id_key, student.ids)}
            for tier, keys in zip(self._tiers, ({id_key(student.id)}, others, loose), strict=True):
                for key in keys:
                    tier[key].append(student)
            self._names[name_key(student.name)].append(student)
            self._groups[heading(student.group)].append(student)

    def by_id(self, ids: Iterable[str], exactly: bool = False) -> list[Student]:
        """Find students by main id, then by other ids, then (unless `exactly`) loosely."""
        keys = list(map(id_key, ids))
        for tier in self._tiers[:2]:
            if found := next(filter(None, map(tier.get, keys)), None):
                return found
        if exactly:
            return []
        return next(filter(None, (self._loose(key, keys) for key in keys)), [])

    def _loose(self, key: str, keys: list[str]) -> list[Student]:
        """Match `jlee` to jlee@one.edu and `7` to `007`, but never two different addresses."""
        found = self._tiers[2].get(_loose_key(key), [])
        return [s for s in found if key.isdigit() or not addresses_differ(keys, s.ids)]

    def matching(self, ids: Iterable[str], name: str) -> list[Student]:
        """Find the student with these ids and a compatible name, or several if ids conflict."""
        keys = list(dict.fromkeys(map(id_key, filter(None, ids))))
        exact = [s for tier in self._tiers[:2] for key in keys for s in tier.get(key, [])]
        fits = {s.id: s for s in exact if _could_be(s, keys, name)}
        if not fits:
            fits = {s.id: s for k in keys for s in self._loose(k, keys) if _could_be(s, keys, name)}
        if len(fits) < 2:
            return list(fits.values())
        # A row that holds every id that fits anywhere outweighs a chance match of one number.
        shared = {s.id: set(keys) & set(map(id_key, s.ids)) for s in fits.values()}
        best = [s for s in fits.values() if all(shared[s.id] >= o for o in shared.values())]
        return [s for s in best if id_key(s.id) in keys] or best or list(fits.values())

    def by_name(self, name: str) -> list[Student]:
        return self._names.get(name_key(name), []) if name_key(name) else []

    def group(self, name: str) -> list[Student]:
        return self._groups.get(heading(name), []) if heading(name) else []


def _could_be(student: Student, ids: list[str], name: str) -> bool:
    """Tell whether a second id, the name or the address supports a match on one id.

    One id alone proves little, since each system numbers its students from the same start.
    """
    if len(set(map(id_key, ids)) & set(map(id_key, student.ids))) > 1:
        return True
    if name and student.name:
        return same_person(name, student.name)
    return not addresses_differ(ids, student.ids)


def addresses_differ(ids: list[str], others: list[str]) -> bool:
    ours, theirs = ({id_key(i) for i in side if "@" in i} for side in (ids, others))
    return bool(ours and theirs) and ours.isdisjoint(theirs)


def _loose_key(key: str) -> str:
    """Drop leading zeros, as a spreadsheet does, or an address's domain, as a username does."""
    return key.lstrip("0") if key.isdigit() else key.split("@")[0]


def section_among(text: str, sections: Iterable[str]) -> str | None:
    """Find the section that a roster's wording, such as "STAT 101 A1", names."""
    words = set(re.findall(r"\w+", text.casefold()))
    named = [section for section in sections if section.casefold() in words]
    return named[0] if len(named) == 1 else None
