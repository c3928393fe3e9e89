"""Ties each mark to the answer that its marker saw. The record is marking/seen.json.

A mark in the gradebook belongs to the answer that the marking pages show. Before they show a
different one, the mark moves into the record, and it comes back if that answer ever does.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from statgrade.errors import StatgradeError
from statgrade.files import write_file
from statgrade.results.folder import ResultsFolder
from statgrade.results.gradebook_sql import PENALTY, Place, StaffMark, cell_id, gradebook_id
from statgrade.results.model import Answer, Result
from statgrade.results.provenance import digest_of


class AnswerVersion(Struct, omit_defaults=True):
    """An answer, as a marker is shown it."""

    work: str  # a digest of the submission
    content: str = ""  # a digest of a written answer or, for any other, of the notebook's code
    out_of: float | None = None

    def fits(self, now: "AnswerVersion") -> bool:
        same = self.work == now.work or (bool(self.content) and self.content == now.content)
        return same and self.out_of in (None, now.out_of)


class EarlierMark(Struct, omit_defaults=True):
    version: AnswerVersion = msgspec.field(name="sight")
    mark: StaffMark
    replaced: bool = False  # a later answer has been given a score


class MarkRecord(Struct, omit_defaults=True):
    shown: AnswerVersion
    earlier: list[EarlierMark] = []


def marked_as(result: Result) -> str:
    """A group is marked once, under the id of its submission."""
    return gradebook_id(result.hand_in.lead or result.student)


def _version(result: Result, answer: Answer) -> AnswerVersion:
    if answer.text or answer.pasted:
        content = digest_of([answer.text, *answer.pasted])
    else:  # where no written answer was found, the marker may have looked anywhere
        content = "" if answer.is_manual else result.provenance.code
    return AnswerVersion(result.submission, content, answer.max)


def answer_versions(result: Result) -> Iterator[tuple[Place, AnswerVersion]]:
    for answer in result.answers:
        yield (marked_as(result), cell_id(answer.name)), _version(result, answer)


@dataclass
class MarkHistory:
    entered: dict[Place, StaffMark] = field(default_factory=dict)  # what the gradebook holds
    records: dict[Place, MarkRecord] = field(default_factory=dict)

    def penalty(self, result: Result) -> float:
        return self.entered.get((marked_as(result), PENALTY), StaffMark()).extra

    def of(self, result: Result, answer: Answer) -> tuple[StaffMark, StaffMark | None]:
        """The mark that counts, and the one that is withheld until the answer is seen again."""
        place = marked_as(result), cell_id(answer.name)
        if place not in self.records:
            return self.entered.get(place, StaffMark()), None
        return self._for(place, _version(result, answer))

    def _entered(self, place: Place) -> StaffMark:
        """Less a score that was left in the gradebook for an earlier answer."""
        mark = self.entered.get(place, StaffMark())
        earlier = ((given.mark.score, given.mark.extra) for given in self.records[place].earlier)
        if mark.reopened and (mark.score, mark.extra) in earlier:
            return StaffMark(comment=mark.comment)
        return replace(mark, reopened=False)

    def _for(self, place: Place, now: AnswerVersion) -> tuple[StaffMark, StaffMark | None]:
        record, entered = self.records[place], self._entered(place)
        all_given = [*record.earlier, EarlierMark(record.shown, entered)]
        if fitting := [g.mark for g in all_given if g.version.fits(now) and g.mark.is_scored]:
            return fitting[-1], None
        others = [g.mark for g in all_given if not g.version.fits(now) and not g.replaced]
        on_another = any(mark.comment == entered.comment for mark in others)
        counted = StaffMark() if on_another else entered
        if scored := [mark for mark in others if mark.is_scored]:
            return counted, scored[-1]
        return counted, StaffMark(
            comment=entered.comment
        ) if on_another and entered.comment else None

    def show(
        self, folder: ResultsFolder, versions: Mapping[Place, AnswerVersion], clear: bool
    ) -> None:
        """Note what markers see from now on. With `clear`, a withheld score leaves its box.

        Each step is safe to stop after: no mark leaves one file before the other has it.
        """
        known = {place: now for place, now in versions.items() if place in self.records}
        for place, now in known.items():
            record, entered = self.records[place], self._entered(place)
            for given in record.earlier if entered.is_scored else []:
                given.replaced = given.replaced or not given.version.fits(record.shown)
            given = EarlierMark(record.shown, entered)
            if (
                entered != StaffMark()
                and not record.shown.fits(now)
                and given not in record.earlier
            ):
                record.earlier.append(given)
        self.save(folder)

        reopened, restored = {}, {}
        for place, now in known.items():
            record, (counted, withheld) = self.records[place], self._for(place, now)
            entered = self.entered.get(place, StaffMark())
            if counted.is_scored and counted != self._entered(place):
                restored[place] = counted
            if (withheld and withheld.is_scored) or (
                entered.is_scored and not record.shown.fits(now)
            ):
                kept = StaffMark(comment=entered.comment) if clear else entered
                reopened[place] = replace(kept, reopened=True)
        folder.change_marks(reopened)
        for place, now in versions.items():
            self.records.setdefault(place, MarkRecord(now)).shown = now
        self.save(folder)

        folder.change_marks(restored)
        self.entered |= reopened | restored
        for place, now in known.items():
            record = self.records[place]
            if self._entered(place).is_scored:
                record.earlier = [given for given in record.earlier if not given.version.fits(now)]
        self.save(folder)

    def save(self, folder: ResultsFolder) -> None:
        if self.records:
            write_file(folder.seen_path, msgspec.json.encode(sorted(self.records.items())))


def read_marks(folder: ResultsFolder) -> MarkHistory:
    path = folder.seen_path
    try:
        data = path.read_bytes() if path.exists() else b"[]"
        records = msgspec.json.decode(data, type=list[tuple[Place, MarkRecord]])
    except msgspec.MsgspecError as error:
        raise StatgradeError(
            f"{path} is damaged ({error}). Restore it, or move it away: the gradebook keeps your "
            "marks, but for those that `statgrade mark` has set aside as for an earlier answer."
        ) from error
    return MarkHistory(folder.staff_marks(), dict(records))


def latest_marks(folder: ResultsFolder) -> MarkHistory:
    """Read the marks after grading, since people may have gone on marking meanwhile."""
    marks = read_marks(folder)
    if not folder.manifest().marked_here:  # another tool's pages show whatever was graded last
        shown = (pair for result in folder for pair in answer_versions(result))
        marks.show(folder, {p: version for p, version in shown if p in marks.records}, clear=False)
    return marks
