"""The answer key of each edition of each variant, made when it is first needed."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from statgrade.errors import GraderError, UnreadableError
from statgrade.grading.asked import asked_by
from statgrade.grading.handout import Handout
from statgrade.grading.notebook_run import Variant
from statgrade.grading.provided_code import provided_code
from statgrade.key.answer_key import AnswerKey, SharedKey
from statgrade.key.earlier_editions import Asked, ChangedError, as_asked, counterparts
from statgrade.key.loading import load_activity, with_provided
from statgrade.student.data_files import HANDED_OUT
from statgrade.student.given import read_given

K = TypeVar("K")
V = TypeVar("V")
_MAX_CACHED = 16
_MAX_CACHED_BYTES = 256 * 2**20


@dataclass
class KeyCache:
    """A cache of answer keys, limited in size because each holds its handout's data."""

    shared: SharedKey
    handouts: dict[str, Handout]
    current: dict[str, Asked] | None = None  # what is asked now, if it is not in `handouts` yet
    _editions: dict[str, list[Handout]] = field(default_factory=dict)
    _variants: dict[Path, Variant] = field(default_factory=dict)
    _earlier: dict[object, SharedKey] = field(default_factory=dict)

    def editions(self, variant: str) -> list[Handout]:
        """The variant's current handout, then those that it replaced."""
        handout = self.handouts[variant]
        found = self._editions.get(variant)
        return found or _cache(self._editions, variant, handout.editions(), handout.size)

    def variant(self, handout: Handout) -> Variant:
        """Raises UnreadableError if the grader cannot judge what this handout asked."""
        if variant := self._variants.get(handout.folder):
            return variant
        variant = Variant(handout, self.key(handout))
        return _cache(self._variants, handout.folder, variant, handout.size)

    def key(self, handout: Handout) -> AnswerKey:
        """Today's solutions, which may have been mended, serve if they start from the same code."""
        activity, given = self.shared.activity, read_given(handout.folder)
        digest = given.get(HANDED_OUT, {}).get("code", "")
        if digest == activity.code_digest or self._starts_alike(handout):
            is_archived = any(handout.folder.glob("*.py"))
            with suppress(UnreadableError, GraderError) if is_archived else nullcontext():
                return self._todays_key(handout, with_provided(activity, given, handout.folder))
        editions = activity.course / "editions" / activity.name
        for path in (*handout.folder.glob("*.py"), *sorted(editions.glob("*/*/*.py"))):
            if (then := load_activity(path, activity.course)).code_digest == digest:
                known = with_provided(then, given, handout.folder)
                key = AnswerKey(SharedKey(then, self.shared.seed), known)
                key.prepare()
                return key
        raise UnreadableError(
            f"is from the edition {handout.edition}, whose given code differs from that on which "
            "today's solutions rest. Grade it with the course as it was then"
        )

    def _starts_alike(self, handout: Handout) -> bool:
        activity = self.shared.activity
        today = self.handouts.get(next(iter(activity.sections)))
        if not (today and activity.rests_on):
            return True
        then, now = (provided_code(h.notebook.code, activity.rests_on) for h in (handout, today))
        return then == now

    def _todays_key(self, handout: Handout, given: dict[str, Any]) -> AnswerKey:
        activity = self.shared.activity
        sections = [self.handouts[name] for name in activity.sections if name in self.handouts]
        is_current = any(handout.folder == section.folder for section in sections)
        asked = asked_by(handout)
        current = self.current or (asked if is_current or not sections else asked_by(sections[0]))
        try:
            if is_current and asked.keys() == activity.items.keys() and not activity.new_names:
                AnswerKey(self.shared, given)  # a slip in the grader is for its author, at its line
            names = counterparts(activity, list(asked.values()), current, given)
            key = AnswerKey(self._shared_key(names, given), given)
            key.prepare()
            return key
        except ChangedError as error:
            raise UnreadableError(f"is from the edition {handout.edition}. That {error}") from error
        except GraderError as error:
            if is_current:
                raise
            raise UnreadableError(
                f"is from the edition {handout.edition}, on whose data the grader fails: {error}"
            ) from error

    def _shared_key(self, names: dict[str, str], given: dict[str, Any]) -> SharedKey:
        """The grader's shared key, adapted if this edition has other questions or givens."""
        activity = self.shared.activity
        same_names = names == {name: name for name in activity.items}
        if same_names and activity.givens.keys() <= given.keys() and not activity.new_names:
            return self.shared
        label = (tuple(names.items()), tuple(given))
        if label not in self._earlier:
            self._earlier[label] = SharedKey(as_asked(activity, names, given), self.shared.seed)
        return self._earlier[label]


def _cache(cache: dict[K, V], label: K, value: V, size: int) -> V:
    """Store and return a value. The limit assumes that each holds about `size` bytes."""
    while len(cache) >= max(2, min(_MAX_CACHED, _MAX_CACHED_BYTES // size)):
        cache.popitem()
    cache[label] = value
    return value
