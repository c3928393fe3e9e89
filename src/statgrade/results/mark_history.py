"""Ties each mark in nbgrader's gradebook to the version of the answer that the person saw.

The gradebook has one mark per answer, for the version that formgrader shows. Marks for other
versions are in marking/seen.json. They count, or are withheld, by the rules in desk_marks.py.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from statgrade.errors import StatgradeError
from statgrade.files import write_file
from statgrade.results.desk_marks import desk_marks
from statgrade.results.folder import ResultsFolder
from statgrade.results.gradebook_sql import PENALTY
from statgrade.results.marks import (
    AnswerVersion,
    Marks,
    Place,
    StaffMark,
    cell_id,
    marked_as,
    version_of,
)
from statgrade.results.model import Answer, Result


class EarlierMark(Struct, omit_defaults=True):
    """A mark for a version that the marking pages no longer show."""

    version: AnswerVersion = msgspec.field(name="sight")
    mark: StaffMark
    replaced: bool = False  # a later answer has been given a score


class MarkRecord(Struct, omit_defaults=True):
    """For one student's answer: the version on the marking pages, and marks for earlier ones."""

    shown: AnswerVersion
    earlier: list[EarlierMark] = []


def answer_versions(result: Result) -> Iterator[tuple[Place, AnswerVersion]]:
    for answer in result.answers:
        yield (marked_as(result), cell_id(answer.name)), version_of(result, answer)


@dataclass
class MarkHistory:
    entered: dict[Place, StaffMark] = field(default_factory=dict)  # what the gradebook holds
    records: dict[Place, MarkRecord] = field(default_factory=dict)

    def penalty(self, result: Result) -> float:
        """The points that an nbgrader course's own plugin took off for lateness."""
        return self.entered.get((marked_as(result), PENALTY), StaffMark()).extra

    def whole_mark(self, result: Result) -> None:
        return None

    def mark_for(self, result: Result, answer: Answer) -> tuple[StaffMark, StaffMark | None]:
        place = marked_as(result), cell_id(answer.name)
        if place not in self.records:
            return self.entered.get(place, StaffMark()), None
        return self._counted_and_withheld(place, version_of(result, answer))

    def _entered(self, place: Place) -> StaffMark:
        """The gradebook's mark, without a score that is left over from an earlier version."""
        mark = self.entered.get(place, StaffMark())
        earlier = ((given.mark.score, given.mark.extra) for given in self.records[place].earlier)
        if mark.reopened and (mark.score, mark.extra) in earlier:
            return StaffMark(comment=mark.comment)
        return replace(mark, reopened=False)

    def all_given(self, place: Place) -> list[EarlierMark]:
        """The marks for each version of an answer, with the latest last."""
        record, entered = self.records[place], self._entered(place)
        is_left_over = not entered.is_scored and entered.comment in (
            "",
            *(given.mark.comment for given in record.earlier),
        )
        return [*record.earlier, *([] if is_left_over else [EarlierMark(record.shown, entered)])]

    def _counted_and_withheld(
        self, place: Place, now: AnswerVersion
    ) -> tuple[StaffMark, StaffMark | None]:
        record, entered = self.records[place], self._entered(place)
        all_given = [*record.earlier, EarlierMark(record.shown, entered)]
        if fitting := [g.mark for g in all_given if g.version.fits(now) and g.mark.is_scored]:
            return fitting[-1], None
        others = [g.mark for g in all_given if not g.version.fits(now) and not g.replaced]
        on_another = any(mark.comment == entered.comment for mark in others)
        counted = StaffMark() if on_another else entered
        if scored := [mark for mark in others if mark.is_scored]:
            return counted, scored[-1]
        if on_another and entered.comment:
            return counted, StaffMark(comment=entered.comment)
        return counted, None

    def show(self, folder: ResultsFolder, versions: Mapping[Place, AnswerVersion]) -> None:
        """Record that the marking pages now show these versions, and move the marks to match.

        An interruption loses nothing, since no mark leaves one file before the other has it.
        """
        # 1. Copy into the history each mark whose answer is about to be replaced.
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

        # 2. List those answers as needing a mark, and record the versions that are now shown.
        reopened, restored = {}, {}
        for place, now in known.items():
            record, (counted, withheld) = (
                self.records[place],
                self._counted_and_withheld(place, now),
            )
            entered = self.entered.get(place, StaffMark())
            if counted.is_scored and counted != self._entered(place):
                restored[place] = counted
            if (withheld and withheld.is_scored) or (
                entered.is_scored and not record.shown.fits(now)
            ):
                reopened[place] = replace(entered, reopened=True)
        folder.change_marks(reopened)
        for place, now in versions.items():
            self.records.setdefault(place, MarkRecord(now)).shown = now
        self.save(folder)

        # 3. Put back the marks of answers that have returned, and drop them from the history.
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
            "marks, but for those that were set aside as for an earlier answer."
        ) from error
    return MarkHistory(folder.staff_marks(), dict(records))


def latest_marks(folder: ResultsFolder) -> Marks:
    """Read the marks after grading, since people may have gone on marking meanwhile."""
    if folder.manifest().marked_here:
        return desk_marks(folder)
    marks = read_marks(folder)  # formgrader shows whatever was graded last
    shown = (pair for result in folder for pair in answer_versions(result))
    marks.show(folder, {place: version for place, version in shown if place in marks.records})
    return marks
