"""Turns the autograder's scores into a final grade, with staff marks, waivers and lateness."""

from dataclasses import dataclass, field
from datetime import tzinfo
from zoneinfo import ZoneInfo

from statgrade.collect.roster import id_key, section_among
from statgrade.course import Course, Policy
from statgrade.errors import StatgradeError
from statgrade.inspection.holds import Hold
from statgrade.results.lateness import Deadlines
from statgrade.results.mark_history import MarkHistory
from statgrade.results.marks import Marks, StaffMark
from statgrade.results.model import Answer, Result, show_points, tidy


@dataclass
class Scorer:
    """The course's policy for one activity, and the marks that staff have entered."""

    policy: Policy = field(default_factory=Policy)
    zone: tzinfo | None = None
    marks: Marks = field(default_factory=MarkHistory)
    sections: list[str] = field(default_factory=list)
    owners: dict[str, list[str]] = field(default_factory=dict)  # personal variant -> student's ids
    files: str = "a folder given as --files DIR"  # where staff put copies that notebooks may read

    def __post_init__(self) -> None:
        self._owned = {id_key(i) for ids in self.owners.values() for i in ids}

    @property
    def deadlines(self) -> Deadlines:
        return Deadlines(self.policy, self.zone, self.sections)

    def finalise(self, result: Result) -> None:
        """Fill in the result's scores, totals, penalty and flags.

        All are derived from each answer's `auto_score`, so a stored result can be finalised again
        when a mark or a setting changes.
        """
        result.staff_flags = [
            *result.hand_in.flags,
            *self._variant_flags(result),
            *result.grading_flags,
        ]
        result.total = result.final = None
        result.days_late, result.penalty, result.waiting = 0, 0.0, ""
        whole = self.marks.whole_mark(result)
        if result.ungraded and not result.withheld:  # as it was before staff gave it a score
            result.status, result.score, result.cause = "needs_attention", None, result.ungraded
            result.ungraded = result.comment = ""
        if whole and not (result.was_run or result.withheld):
            self._score_whole(result, *whole)
            return
        if whole and result.was_run:
            result.staff_flags.append(
                f"Its score of {show_points(whole[0].score)} was given while it could not be "
                "graded, and no longer counts."
            )
        if result.withheld:
            result.status, result.score, result.cause = "needs_attention", None, result.withheld
            for answer in result.answers:
                answer.score = None
        if result.withheld or not result.was_run:
            result.waiting = f"it needs attention. {result.cause}"
            return
        for answer in result.answers:
            mark, withheld = self.marks.mark_for(result, answer)
            self._score_answer(answer, mark)
            answer.outdated = bool(withheld and withheld.is_scored and not answer.waived)
            if withheld and not answer.waived:
                result.staff_flags.append(_withheld_flag(answer, withheld))
            if mark.doubt and not answer.waived:
                result.staff_flags.append(
                    f"`{answer.name}` has {show_points(mark.score)} from staff. {mark.doubt}"
                )
            if answer.score is not None and not 0 <= answer.score <= answer.max:
                result.staff_flags.append(
                    f"`{answer.name}` has {show_points(answer.score)} of {answer.max:g} points."
                )
        _add_up(result)
        if to_mark_again := [answer.name for answer in result.answers if answer.outdated]:
            result.total = None
            result.waiting = f"{', '.join(to_mark_again)} changed after it was marked"
        if self.deadlines.apply(result) and result.total is not None:
            self._apply_penalty(result, result.total)

    def _score_whole(self, result: Result, mark: StaffMark, out_of: float) -> None:
        total = mark.score or 0.0
        result.ungraded, result.cause, result.comment = result.cause, "", mark.comment
        result.status, result.total, result.total_max = "graded", total, out_of
        result.score = tidy(result.max * total / out_of) if out_of else 0.0
        if self.deadlines.apply(result):
            self._apply_penalty(result, total)

    def _score_answer(self, answer: Answer, mark: StaffMark) -> None:
        answer.waived = answer.name in self.policy.waive
        answer.comment, answer.rubric = mark.comment, mark.rubric
        answer.overridden = mark.is_scored
        score = answer.auto_score if mark.score is None else mark.score
        if answer.waived:
            score = max(answer.max, score or 0)
        answer.score = None if score is None else tidy(score + mark.extra)

    def _variant_flags(self, result: Result) -> list[str]:
        """Flag a notebook that was built for another student or section."""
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

    def _apply_penalty(self, result: Result, total: float) -> None:
        share = min(self.policy.late_max, self.policy.late_per_day * result.days_late)
        result.penalty = tidy(share * max(total, 0) + self.marks.penalty(result))
        result.final = tidy(total - result.penalty)

    def unused_settings(self, answers: set[str], ids: set[str]) -> list[str]:
        """Warn of settings that name no answer, section or student here: usually a typo."""
        known = set(map(id_key, ids))
        policy = self.policy
        students = [s for s in (*policy.extensions, *policy.submitted) if id_key(s) not in known]
        names = [name for name in policy.waive if answers and name not in answers]
        sections = [section for section in policy.due_by_section if section not in self.sections]
        return [
            f"The settings name {name}, which matches nothing here."
            for name in (*names, *sections, *students)
        ]


def _withheld_flag(answer: Answer, mark: StaffMark) -> str:
    given = [] if mark.score is None else [f"score of {show_points(mark.score)}"]
    if mark.extra:
        given.append(f"extra credit of {show_points(mark.extra)}")
    return (
        f"`{answer.name}` changed after it was marked. Its {' and '.join(given) or 'comment'} is "
        "withheld until you enter a score, which may be the same."
    )


def _add_up(result: Result) -> None:
    """Set the autograded score and, if every answer has a score, the total."""
    automatic = [answer for answer in result.answers if not answer.is_manual]
    written = [answer for answer in result.answers if answer.is_manual]
    score = sum(answer.score or 0 for answer in automatic)
    most = sum(answer.counted_max for answer in automatic)
    if result.out_of is not None or result.threshold is not None:
        # Otter scales only what its tests give.
        share = score / most if most else 0.0
        share = share if result.threshold is None else float(share >= result.threshold - 1e-9)
        most = result.out_of or most
        score = share * most
    result.status, result.cause = "graded", ""
    result.score, result.max = tidy(score), tidy(most)
    result.total_max = tidy(most + sum(answer.counted_max for answer in written))
    if held := [answer for answer in result.answers if answer.is_held]:
        result.status, result.score = "needs_attention", None
        result.cause = " ".join(f"`{a.name}` {hold_of(a).reason()}." for a in held)
        result.waiting = f"{', '.join(a.name for a in held)} {'are' if held[1:] else 'is'} held"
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
