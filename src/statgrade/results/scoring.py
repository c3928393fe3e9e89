"""Adds to a graded result what staff have decided: marks, waivers, and the cost of lateness."""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from statgrade.collect.roster import id_key, section_among
from statgrade.course import Course, Policy
from statgrade.errors import StatgradeError
from statgrade.inspection.holds import Hold
from statgrade.results.attempts import canvas_numbers
from statgrade.results.gradebook_sql import StaffMark
from statgrade.results.mark_history import MarkHistory
from statgrade.results.model import Answer, Result, show_points, tidy


@dataclass
class Scorer:
    policy: Policy = field(default_factory=Policy)
    zone: tzinfo | None = None
    marks: MarkHistory = field(default_factory=MarkHistory)
    sections: list[str] = field(default_factory=list)
    owners: dict[str, list[str]] = field(default_factory=dict)  # personal variant -> student's ids
    files: str = "a folder given as --files DIR"  # where staff put copies that notebooks may read

    def __post_init__(self) -> None:
        self._owned = {id_key(i) for ids in self.owners.values() for i in ids}

    def finalise(self, result: Result) -> None:
        """Derive everything afresh from the autograder's scores, so that doing it twice is safe."""
        result.staff_flags = [
            *result.hand_in.flags,
            *self._variant_flags(result),
            *result.grading_flags,
        ]
        result.total = result.final = None
        result.days_late, result.penalty, result.waiting = 0, 0.0, ""
        if result.withheld:
            result.status, result.score, result.cause = "needs_attention", None, result.withheld
            for answer in result.answers:
                answer.score = None
        if result.withheld or not result.was_run:
            result.waiting = f"it needs attention. {result.cause}"
            return
        unseen = []
        for answer in result.answers:
            mark, withheld = self.marks.of(result, answer)
            self._score_answer(answer, mark)
            if withheld and not answer.waived:
                result.staff_flags.append(_withheld_flag(answer, withheld))
                if withheld.is_scored:
                    unseen.append(answer.name)
            if answer.score is not None and not 0 <= answer.score <= answer.max:
                result.staff_flags.append(
                    f"`{answer.name}` has {show_points(answer.score)} of {answer.max:g} points."
                )
        _add_up(result)
        if unseen:
            result.total = None
            result.waiting = f"{', '.join(unseen)} changed after it was marked"
        self._apply_lateness(result)

    def _score_answer(self, answer: Answer, mark: StaffMark) -> None:
        answer.waived = answer.name in self.policy.waive
        answer.comment = mark.comment
        answer.overridden = mark.is_scored
        score = answer.auto_score if mark.score is None else mark.score
        if answer.waived:
            score = max(answer.max, score or 0)
        answer.score = None if score is None else tidy(score + mark.extra)

    def _variant_flags(self, result: Result) -> list[str]:
        if not result.variant:
            return []
        ids = {id_key(i) for i in (result.student, result.hand_in.lead, *result.hand_in.ids)}
        owner = self.owners.get(result.variant)
        if owner and ids.isdisjoint(map(id_key, owner)) and not result.hand_in.group:
            return [f"This notebook was made for {owner[0]}."]
        if not owner and not ids.isdisjoint(self._owned):
            return ["This is the section's handout, not the student's own."]
        listed = section_among(result.hand_in.section, self.sections)
        if listed and listed != result.section:
            return [f"This is the handout of {result.section}, but the roster says {listed}."]
        return []

    def _due(self, result: Result) -> datetime | None:
        """An extension never makes the deadline earlier."""
        section = section_among(result.hand_in.section, self.sections) or result.section
        due = self.policy.due_by_section.get(section, self.policy.due)
        dates = [*([due] if due else []), *self._for(result, self.policy.extensions)]
        zone = self.zone or next((date.tzinfo for date in dates if date.tzinfo), None)
        return max(dates, key=lambda date: _moment(date, zone), default=None)

    def _time(self, result: Result) -> datetime | None:
        return next(iter(self._for(result, self.policy.submitted)), result.hand_in.time)

    def lacks_time(self, result: Result) -> bool:
        """Whether there is a deadline, and nothing says if the work met it. Canvas always does."""
        hand_in = result.hand_in
        if not result.was_run or not self._due(result) or self._time(result):
            return False
        return not (hand_in.marked_late or canvas_numbers(result.student, hand_in, [result.file]))

    def _apply_lateness(self, result: Result) -> None:
        policy, hand_in = self.policy, result.hand_in
        due, time = self._due(result), self._time(result)
        if due and time:
            zone = self.zone or due.tzinfo
            over = _moment(time, zone) - _moment(due, zone)
            late = over > timedelta(minutes=policy.grace_minutes)
            result.days_late = math.ceil(over / timedelta(days=1)) if late else 0
        elif self.lacks_time(result) and policy.late_per_day and policy.late_max:
            if result.total != 0:  # then lateness costs nothing
                result.waiting = "its time is unknown, which the roster or `submitted` has to give"
                result.staff_flags.append(
                    "It may be late. Give Moodle's current worksheet as the --roster."
                    if hand_in.lms == "Moodle"
                    else "It may be late. Give its time in the roster, or in `submitted`."
                )
                return
        elif due and hand_in.marked_late:
            result.days_late = 1
            if 0 < policy.late_per_day < policy.late_max or self._for(result, policy.extensions):
                result.waiting = "it is late by an unknown time, which `submitted` has to give"
                result.staff_flags.append("The download marks it late, but gives no time.")
                return
        if result.total is not None:
            share = min(policy.late_max, policy.late_per_day * result.days_late)
            theirs = self.marks.penalty(result)
            result.penalty = tidy(share * max(result.total, 0) + theirs)
            result.final = tidy(result.total - result.penalty)

    def _for(self, result: Result, times: dict[str, datetime]) -> list[datetime]:
        ids = {id_key(i) for i in (*result.ids, result.hand_in.group)}
        return [time for student, time in times.items() if id_key(student) in ids]

    def unused(self, answers: set[str], ids: set[str]) -> list[str]:
        """Settings that name nothing in the results, which is usually a slip of the pen."""
        known = set(map(id_key, ids))
        policy = self.policy
        students = [s for s in (*policy.extensions, *policy.submitted) if id_key(s) not in known]
        names = [name for name in policy.waive if answers and name not in answers]
        sections = [section for section in policy.due_by_section if section not in self.sections]
        return [
            f"The settings name {name}, which matches nothing here."
            for name in (*names, *sections, *students)
        ]


def _moment(time: datetime, zone: tzinfo | None) -> datetime:
    """A time with no zone is on the course's clock, or failing that on this machine's."""
    return time.replace(tzinfo=time.tzinfo or zone).astimezone()


def _withheld_flag(answer: Answer, mark: StaffMark) -> str:
    given = [] if mark.score is None else [f"score of {show_points(mark.score)}"]
    if mark.extra:
        given.append(f"extra credit of {show_points(mark.extra)}")
    return (
        f"`{answer.name}` changed after it was marked. Its {' and '.join(given) or 'comment'} is "
        "withheld until you enter a score, which may be the same."
    )


def _add_up(result: Result) -> None:
    automatic = [answer for answer in result.answers if not answer.is_manual]
    written = [answer for answer in result.answers if answer.is_manual]
    score = sum(answer.score or 0 for answer in automatic)
    most = sum(answer.max for answer in automatic)
    if result.out_of is not None or result.threshold is not None:
        # Otter scales only what its tests give.
        share = score / most if most else 0.0
        share = share if result.threshold is None else float(share >= result.threshold - 1e-9)
        most = result.out_of or most
        score = share * most
    result.status, result.cause = "graded", ""
    result.score, result.max = tidy(score), tidy(most)
    result.total_max = tidy(most + sum(answer.max for answer in written))
    if held := [answer for answer in result.answers if answer.is_held]:
        result.status, result.score = "needs_attention", None
        result.cause = " ".join(f"`{a.name}` {hold_of(a).reason()}." for a in held)
        result.waiting = f"{', '.join(answer.name for answer in held)} is held"
    elif unmarked := [answer.name for answer in result.answers if answer.score is None]:
        result.waiting = f"{', '.join(unmarked)} is not marked"
    else:
        result.total = tidy(score + sum(answer.score or 0 for answer in written))


def hold_of(answer: Answer) -> Hold:
    return answer.hold or Hold("differs")


def course_scorer(course: Course, name: str) -> Scorer:
    settings = course.settings
    course.activities(name)
    try:
        zone = ZoneInfo(settings.timezone) if settings.timezone else None
    except (KeyError, ValueError, OSError):
        raise StatgradeError(
            f"{settings.timezone!r} is no time zone. Write one like Europe/Paris."
        ) from None
    owners = {variant: personal.ids for variant, personal in course.personal(name).items()}
    sections = [variant for variant in course.variants(name) if "-" not in variant]
    policy = settings.activities.get(name, Policy())
    return Scorer(policy, zone, MarkHistory(), sections, owners, f"files/{name}/")
