"""Works out how many days late a submission is.

Say work is due on Monday at 23:59, with `grace_minutes = 15` and `late_per_day = 0.1`:

    handed in                          days late    8 points become
    Tuesday 00:10                      0            8
    Tuesday 00:20                      1            7.2
    Wednesday 09:00                    2            6.4
    the same, extended to Thursday     0            8

Each day that has begun counts, from the deadline and not from the end of the grace period. If the
penalty depends on a time that nobody has given, the result gets no final score until someone does.
"""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

from statgrade.collect.roster import id_key, section_among
from statgrade.course import Policy
from statgrade.results.attempts import canvas_numbers
from statgrade.results.model import Result


@dataclass
class Deadlines:
    policy: Policy
    zone: tzinfo | None
    sections: list[str]

    def apply(self, result: Result) -> bool:
        """Set `days_late`. If the penalty cannot be known, flag the result and return False."""
        policy, hand_in = self.policy, result.hand_in
        due, time = self._due(result), self._time(result)
        if due and time:
            zone = self.zone or due.tzinfo
            over = _moment(time, zone) - _moment(due, zone)
            late = over > timedelta(minutes=policy.grace_minutes)
            result.days_late = math.ceil(over / timedelta(days=1)) if late else 0
        elif self.lacks_time(result) and policy.late_per_day and policy.late_max:
            if result.total != 0:  # a total of 0 has nothing to lose
                result.waiting = "its time is unknown, which the roster or `submitted` has to give"
                result.staff_flags.append(
                    "It may be late. Give Moodle's current worksheet as the --roster."
                    if hand_in.lms == "Moodle"
                    else "It may be late. Give its time in the roster, or in `submitted`."
                )
                return False
        elif due and hand_in.marked_late:
            result.days_late = 1
            if 0 < policy.late_per_day < policy.late_max or self._times_for(
                result, policy.extensions
            ):
                result.waiting = "it is late by an unknown time, which `submitted` has to give"
                result.staff_flags.append("The download marks it late, but gives no time.")
                return False
        return True

    def lacks_time(self, result: Result) -> bool:
        """Whether there is a deadline, but nothing says if the work met it.

        A Canvas download always says so, since it puts LATE in the name of each late file.
        """
        hand_in = result.hand_in
        if not (result.was_run or result.ungraded) or not self._due(result) or self._time(result):
            return False
        return not (hand_in.marked_late or canvas_numbers(result.student, hand_in, [result.file]))

    def is_open(self, result: Result) -> bool:
        """Whether the student's deadline is still to come."""
        due = self._due(result)
        return due is not None and _moment(due, self.zone) > datetime.now().astimezone()

    def last(self) -> datetime | None:
        """When the last student's time is up, with grace. None if a section has no deadline."""
        policy = self.policy
        by_section = [policy.due_by_section.get(section, policy.due) for section in self.sections]
        if not by_section or None in by_section:
            return None
        listed = (policy.due, *policy.due_by_section.values(), *policy.extensions.values())
        dates = [date for date in listed if date]
        # Without a course's zone, a time that has none may be read in any of these.
        zones = {self.zone} if self.zone else {None, *(date.tzinfo for date in dates)}
        latest = max(_moment(date, zone) for date in dates for zone in zones)
        return (latest + timedelta(minutes=policy.grace_minutes)).astimezone(self.zone)

    def _due(self, result: Result) -> datetime | None:
        """The student's deadline: their section's, or their extension if that is later."""
        section = section_among(result.hand_in.section, self.sections) or result.section
        due = self.policy.due_by_section.get(section, self.policy.due)
        dates = [*([due] if due else []), *self._times_for(result, self.policy.extensions)]
        zone = self.zone or next((date.tzinfo for date in dates if date.tzinfo), None)
        return max(dates, key=lambda date: _moment(date, zone), default=None)

    def _time(self, result: Result) -> datetime | None:
        """When the work was handed in. The `submitted` setting overrides the download."""
        return next(iter(self._times_for(result, self.policy.submitted)), result.hand_in.time)

    def _times_for(self, result: Result, times: dict[str, datetime]) -> list[datetime]:
        """The times that are listed under any of the student's ids, or under their group."""
        ids = {id_key(i) for i in (*result.ids, result.hand_in.group)}
        return [time for student, time in times.items() if id_key(student) in ids]


def _moment(time: datetime, zone: tzinfo | None) -> datetime:
    """Give a time that has no zone the course's zone or, failing that, this machine's."""
    return time.replace(tzinfo=time.tzinfo or zone).astimezone()
