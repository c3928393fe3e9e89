"""Groups the answers to a question that a marker could decide together."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from rapidfuzz import fuzz, process

from statgrade.desk.submissions import Work
from statgrade.results.desk_marks import alike_key
from statgrade.results.model import Answer
from statgrade.results.scoring import hold_of

_NEARLY = 85  # of 100 words, so many are shared and in the same order
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d]+(?:['’]t)?|[<>=≤≥≠]")
# Answers that differ in one of these may say opposite things, however alike the rest.
_DECISIVE = re.compile(r"\d.*|no|not|never|cannot|\w+n['’]t|[<>=≤≥≠]")


@dataclass
class Group:
    why: str
    # The distinct answers, commonest first, each with the submissions that have it.
    forms: list[list[Work]] = field(default_factory=list)

    @property
    def works(self) -> list[Work]:
        return [work for form in self.forms for work in form]

    def is_marked(self, question: str) -> bool:
        return all(work.answers[question].overridden for work in self.works)

    def starts_ticked(self, work: Work, question: str) -> bool:
        """One other word can turn an answer round, so a marker has to tick such an answer."""
        first, own = self.works[0].answers[question], work.answers[question]
        if self.is_marked(question):
            return (own.score, own.comment) == (first.score, first.comment)
        same = _WORD.findall(own.text.casefold()) == _WORD.findall(first.text.casefold())
        return same and not own.overridden


def groups_for(question: str, works: Iterable[Work]) -> list[Group]:
    """The largest first. Staff's marks play no part, so a group stays whole while it is marked."""
    forms: dict[Hashable, list[Work]] = defaultdict(list)
    for work in works:
        answer = work.answers[question]
        if answer.is_manual or answer.auto_score is None or answer.auto_score < answer.max:
            unknown = "" if answer.is_manual or answer.verdict == "missing" else work.alias
            forms[alike_key(work.result, answer) or unknown, answer.hold].append(work)
    groups: dict[Hashable, Group] = {}
    near = _NearTexts()
    for form in sorted(forms.values(), key=len, reverse=True):
        answer = form[0].answers[question]
        key, why = _likeness(answer, form[0], near)
        groups.setdefault(key, Group(why)).forms.append(form)
    kept = (g for g in groups.values() if g.works[1:] or g.works[0].answers[question].hold)
    return sorted(kept, key=lambda group: -len(group.works))


def _likeness(answer: Answer, work: Work, near: "_NearTexts") -> tuple[Hashable, str]:
    if answer.verdict == "held":
        return hold_of(answer), f"Held: each {hold_of(answer).reason()}"
    if answer.pasted:
        return work.alias, "The same text and pictures"
    if answer.text:
        return near.leader(answer.text, work.result.variant), "The same words, or nearly"
    if answer.is_manual or answer.verdict == "missing":
        return "blank", "No answer"
    if answer.mistake:
        return ("mistake", answer.mistake), f"The same mistake: {answer.hint}"
    if answer.found:
        variant = None if answer.kind == "function" else work.result.variant
        return (answer.found, variant), "The same result"
    return alike_key(work.result, answer) or work.alias, "The same code"


class _NearTexts:
    """Each text joins the first that it is near to, so that no chain links unlike ones."""

    def __init__(self) -> None:
        self._letters: dict[str, str] = {}
        self._leaders: dict[Hashable, list[str]] = defaultdict(list)

    def leader(self, text: str, variant: str | None) -> Hashable:
        words = _WORD.findall(text.casefold()) or [text]
        decisive = tuple(filter(_DECISIVE.fullmatch, words))
        kind = (decisive, variant if any(word[0].isdigit() for word in decisive) else None)
        # With one character for each word, the comparison counts words and is far quicker.
        letters = self._letters
        coded = "".join(letters.setdefault(w, chr(0x10000 + len(letters) % 2**20)) for w in words)
        leaders = self._leaders[kind]
        if found := process.extractOne(coded, leaders, scorer=fuzz.ratio, score_cutoff=_NEARLY):
            return kind, found[0]
        leaders.append(coded)
        return kind, coded


def differences(text: str, first: str) -> Iterator[tuple[str, str]]:
    """The text in pieces, each "same" as in the first, "added" to it, or "dropped" from it."""
    old, new = (re.findall(r"\s+|\w+|.", one) for one in (first, text))
    for change, a, b, c, d in SequenceMatcher(None, old, new, len(new) > 1500).get_opcodes():
        if change == "equal":
            yield "same", "".join(new[c:d])
        else:
            yield from (("dropped", "".join(old[a:b])), ("added", "".join(new[c:d])))
