"""Works out who is who across a term's folders. Ids join students; a name alone never does."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import combinations

from msgspec.structs import replace

from statgrade.collect.names import name_key
from statgrade.collect.roster import Directory, Student, addresses_differ, id_key
from statgrade.collect.sheets import heading
from statgrade.errors import StatgradeError
from statgrade.export.final_grades import who

_REMEDY = "Grade each folder with a --roster that has e-mail addresses or another lasting id."


@dataclass(eq=False)
class Person:
    """One student, as each roster or folder describes them."""

    seen: dict[str, Student] = field(default_factory=dict)  # by where
    on_a_roster: bool = False

    @property
    def student(self) -> Student:
        """All that is known. The main id is one that every source has, unlike Moodle's number."""
        records = list(self.seen.values())
        ids = list(dict.fromkeys(i for record in records for i in record.ids))
        lasting = (i for i in ids if all(id_key(i) in map(id_key, r.ids) for r in records))
        main = next(lasting, ids[0])
        name = next((record.name for record in records if record.name), "")
        section = next((record.section for record in reversed(records) if record.section), "")
        return Student(main, name, [i for i in ids if i != main], section)

    def __str__(self) -> str:
        return f"{who(self.student)} in {next(iter(self.seen))}"


class People:
    def __init__(self) -> None:
        self.all: list[Person] = []

    def add(self, where: str, students: Iterable[Student], is_roster: bool) -> list[Person]:
        """Return the person for each of one source's students, adding those who are new."""
        # Two people may have one number from different systems, so their places tell them apart.
        known = (person.student for person in self.all)
        directory = Directory(replace(s, id=f"#{i}", other_ids=s.ids) for i, s in enumerate(known))
        found = []
        for student in students:
            person = self._match(directory, where, student)
            if person is None:
                self.all.append(person := Person())
            elif is_roster and where in person.seen:
                raise StatgradeError(
                    f"{who(student)} and {who(person.seen[where])} in {where} both fit {person}. "
                    "Correct that roster, and grade the folder again."
                )
            person.seen.setdefault(where, student)
            person.on_a_roster |= is_roster
            found.append(person)
        return found

    def _match(self, directory: Directory, where: str, student: Student) -> Person | None:
        def people(entries: Iterable[Student]) -> list[Person]:
            return [self.all[int(entry.id[1:])] for entry in entries]

        fits = people(directory.matching(student.ids, student.name))
        if len(fits) > 1:
            listed = " or ".join(map(str, fits))
            raise StatgradeError(f"{who(student)} in {where} could be {listed}. {_REMEDY}")
        if fits:
            return fits[0]
        for other in people(directory.by_id(student.ids, exactly=True)):
            # Within one folder, `grade` has already told the two apart.
            if where not in other.seen and not addresses_differ(student.ids, other.student.ids):
                raise StatgradeError(
                    f"{who(student)} in {where} has an id of {other}, but another name. {_REMEDY}"
                )
        return None

    def refuse_namesakes(self) -> None:
        """Refuse two people who may be one, since each would get zeros for the other's work."""
        named = defaultdict(list)
        for person in self.all:
            student = person.student
            name = student.name or student.id
            # Canvas's file names run the surname and the first name together.
            words = name.split()
            spellings = {heading(name), heading("".join(words[-1:] + words[:-1]))}
            for key in {name_key(name), *((text,) for text in spellings)} - {(), ("",)}:
                named[key].append(person)
        for people in named.values():
            for one, other in combinations(people, 2):
                apart = addresses_differ(one.student.ids, other.student.ids)
                if not apart and one.seen.keys().isdisjoint(other.seen):
                    raise StatgradeError(
                        f"{one} and {other} may be one student, but share no id. {_REMEDY}"
                    )
