"""Gradescope's submission_metadata.json: who handed in, and how often before."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from statgrade.course import GradescopeSettings
from statgrade.gradescope.results import in_place_of_tests, over_limit


class User(msgspec.Struct):
    name: str | None = None
    email: str | None = None
    sid: str | int | None = None


class EarlierAttempt(msgspec.Struct):
    submission_time: datetime
    score: float | None = None
    autograder_error: bool | None = None
    results: dict[str, Any] | None = None  # given for the latest one only

    @property
    def count(self) -> int | None:
        """The attempts used up to and including this run, if its results say."""
        extra = (self.results or {}).get("extra_data")
        count = extra.get("attempts_used") if isinstance(extra, dict) else None
        return count if isinstance(count, int) else None

    @property
    def was_graded(self) -> bool:
        """Whether it finished. A killed run has no tests, and gets 0 or no score."""
        return bool(self.score or (self.results or {}).get("tests"))


class _Stored(msgspec.Struct):
    created_at: datetime | None = None
    users: list[User] | None = None
    previous_submissions: list[EarlierAttempt] | None = None


@dataclass
class Metadata:
    users: list[User] = field(default_factory=list)
    earlier: list[EarlierAttempt] = field(default_factory=list)  # oldest first, without failed runs

    def names(self) -> str:
        return ", ".join(user.name or user.email or "?" for user in self.users)

    def ids(self) -> list[str]:
        return [str(known) for user in self.users for known in (user.sid, user.email) if known]

    def attempts_used(self) -> int:
        """Read the count from the earlier results. Where they lack it, count the graded runs."""
        used = 0
        for one in self.earlier:
            used = used + one.was_graded if one.count is None else one.count
        return used

    def last_results(self, settings: GradescopeSettings) -> dict[str, Any]:
        last = next((one for one in reversed(self.earlier) if one.was_graded), self.earlier[-1])
        results = last.results or {}
        if not results.get("tests"):
            results = in_place_of_tests(last.score or 0.0, settings)
        return over_limit(results, last.score or 0.0, settings.attempts)


def read_metadata(path: Path) -> Metadata:
    try:
        stored = msgspec.json.decode(path.read_bytes(), type=_Stored, strict=False)
    except (OSError, msgspec.MsgspecError) as error:
        # Gradescope may change this file. Grading without it is better than not grading.
        print(f"Grading without {path.name}, and so with no limit on attempts: {error}")
        return Metadata()
    # On a regrade the list may hold later submissions too.
    now = stored.created_at.timestamp() if stored.created_at else float("inf")
    earlier = [
        one
        for one in stored.previous_submissions or []
        if not one.autograder_error and one.submission_time.timestamp() < now
    ]
    return Metadata(
        stored.users or [], sorted(earlier, key=lambda e: e.submission_time.timestamp())
    )
