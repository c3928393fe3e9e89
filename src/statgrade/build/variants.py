"""Compiles one variant of an activity, in memory."""

from dataclasses import dataclass
from pathlib import Path

from statgrade.build.checks import public_checks
from statgrade.build.exam import as_exam, without_outlines
from statgrade.build.notebooks import notebook_bytes
from statgrade.build.source import StrippedCell, fill_in, read_source
from statgrade.course import Course
from statgrade.grading.asked import asked_in, edition_of
from statgrade.grading.handout import Handout
from statgrade.key.answer_key import AnswerKey, SharedKey
from statgrade.key.earlier_editions import Asked
from statgrade.key.loading import blaming, compute_given, load_activity
from statgrade.student.files import Checks, dump_checks
from statgrade.student.given import DATA, dump_given
from statgrade.student.opening import CHECKS


@dataclass
class Compiled:
    """One variant's handout and answer key, before anything is written."""

    variant: str
    key: AnswerKey
    cells: list[StrippedCell]
    files: dict[str, bytes]  # the handout's folder
    asked: dict[str, Asked]
    edition: str
    supplied: dict[str, bytes]  # see `Course.supplied`

    @property
    def blank(self) -> list[tuple[bool, str]]:
        return [(cell.is_code, cell.blank) for cell in self.cells]

    @property
    def solved(self) -> list[tuple[bool, str]]:
        return [(cell.is_code, cell.solved) for cell in self.cells]

    def stage(self, folder: Path) -> Handout:
        folder.mkdir(parents=True)
        for name, content in self.files.items():
            (folder / name).write_bytes(content)
        return Handout(self.key.activity.name, folder)


class Compiler:
    def __init__(self, course: Course, name: str) -> None:
        self.course, self.grader = course, course.grader(name)
        self.activity = load_activity(self.grader)
        self.shared = SharedKey(self.activity, course.settings.seed)
        self.source = read_source(course.source(name), self.activity)
        self.supplied = {path.name: path.read_bytes() for path in course.supplied(name)}

    def sections(self) -> list[Compiled]:
        return [self.compile(section) for section in self.activity.sections]

    def compile(self, variant: str) -> Compiled:
        activity = self.activity
        given = compute_given(activity, variant, self.grader)
        key = AnswerKey(self.shared, given)
        key.prepare()
        with blaming(self.grader):  # a slip in these would otherwise only mean a missing hint
            for question in key.questions.values():
                for code in (*question.accepted, *(m.code for m in question.mistakes)):
                    key.run(question, code, {}, "public" if question.is_code else "hidden")
        data, checks = dump_given(given), public_checks(key)
        asked = asked_in(checks, [cell.blank for cell in self.source if cell.is_code])
        asked = without_outlines(asked) if activity.exam else asked
        edition = edition_of(data[DATA], asked)
        cells = fill_in(self.source, activity, variant, given, edition)
        stored = dump_checks(Checks(activity.name, variant, checks))
        if activity.exam:
            cells, stored = as_exam(cells, activity.name, variant, asked)
        files = data | {
            f"{activity.name}.ipynb": notebook_bytes([(c.is_code, c.blank) for c in cells]),
            CHECKS: stored.encode(),
        }
        return Compiled(variant, key, cells, files, asked, edition, self.supplied)
