"""Compiles one variant of an activity, in memory."""

from dataclasses import dataclass
from pathlib import Path

from statgrade.build.checks import public_checks
from statgrade.build.exam import dump_exam, without_checks, without_outlines
from statgrade.build.layout import grading_packages, layout_of
from statgrade.build.notebooks import notebook_bytes
from statgrade.build.source import check_answers, fill_in, read_source
from statgrade.build.writing import Outputs
from statgrade.course import Course, files_below
from statgrade.derive.cells import StrippedCell
from statgrade.derive.deriving import derive
from statgrade.derive.source_lines import read_lines
from statgrade.errors import StatgradeError
from statgrade.grading.asked import asked_in, edition_of
from statgrade.grading.handout import Handout, short_digest
from statgrade.key.answer_key import AnswerKey, SharedKey
from statgrade.key.earlier_editions import Asked
from statgrade.key.loading import blaming, compute_given, load_activity, with_provided
from statgrade.student.data_files import HANDED_OUT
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
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return Handout(self.key.activity.name, folder)


class Compiler:
    def __init__(self, course: Course, name: str) -> None:
        self.course, self.grader = course, course.own_grader(name)
        own = load_activity(self.grader) if self.grader.exists() else None
        cells = read_source(course.source(name))
        self.derivation = derive(course, name, read_lines(cells), own)
        if self.derivation.text:
            self.grader = course.derived(name)
            with self.derivation.blaming_cells(self.grader):
                own = load_activity(self.grader, source=self.derivation.text.encode())
        if own is None or not own.items:
            raise StatgradeError(f'{course.source(name)} has no `check("name")` of any answer')
        self.activity, self.source = own, [cell for cell in cells if cell.solved]
        check_answers(course.source(name), self.source, own)
        self.shared = SharedKey(own, course.settings.seed)
        self.data_files = {n: path.read_bytes() for n, path in self.derivation.handed_out.items()}
        self.supplied = {path.name: path.read_bytes() for path in course.supplied(name)}
        self.packages = grading_packages(course.settings)

    def derived_files(self) -> Outputs:
        """What derived/ is to hold for this activity."""
        name, text = self.activity.name, self.derivation.text
        folder = self.course.staff_files(name)
        files: Outputs = dict.fromkeys(files_below(folder))
        files[self.course.derived(name)] = text.encode() if text else None
        return files | {folder / n: p.read_bytes() for n, p in self.derivation.staff_only.items()}

    def sections(self) -> list[Compiled]:
        with self.derivation.blaming_cells(self.grader):
            return [self.compile(section) for section in self.activity.sections]

    def compile(self, variant: str) -> Compiled:
        activity = self.activity
        given = compute_given(activity, variant)
        texts = [cell.blank for cell in self.source if cell.is_code]
        if self.derivation.text:
            digests = {name: short_digest(content) for name, content in self.data_files.items()}
            given[HANDED_OUT] = {
                "code": activity.code_digest,
                "files": digests,
            }
        key = AnswerKey(self.shared, with_provided(activity, given))
        key.prepare()
        with blaming(self.grader):  # a slip in these would otherwise only mean a missing hint
            for question in key.questions.values():
                for code in (*question.accepted, *(m.code for m in question.mistakes)):
                    key.run(question, code, {}, "public" if question.is_code else "hidden")
        data, checks = dump_given(given), public_checks(key)
        asked = asked_in(checks, texts)
        asked = without_outlines(asked) if activity.exam else asked
        edition = edition_of(data[DATA], asked)
        cells = fill_in(self.source, activity, variant, dict(key.given), edition)
        cells, places = without_checks(cells) if activity.exam else (cells, {})
        layout = layout_of(cells, activity.items, self.packages, [*self.data_files, *self.supplied])
        described = Checks(activity.name, variant, checks, layout)
        stored = dump_exam(described, asked, places) if activity.exam else dump_checks(described)
        files = self.data_files | data
        files |= {
            f"{activity.name}.ipynb": notebook_bytes([(c.is_code, c.blank) for c in cells]),
            CHECKS: stored.encode(),
        }
        return Compiled(variant, key, cells, files, asked, edition, self.supplied)
