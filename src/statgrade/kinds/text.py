"""A word or a short phrase, with the wordings that are accepted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from statgrade.compare.forms import FormError, conform
from statgrade.compare.marks import Cases, Expectation, Mark, mark_for
from statgrade.compare.show import quoted, show
from statgrade.compare.wordings import (
    MAX_WORDS,
    contradicts,
    is_mistyped,
    is_same,
    is_shortened,
    resembles,
    words_of,
)
from statgrade.inspection.answers import Answers
from statgrade.inspection.holds import Hold
from statgrade.inspection.namespace import LocalAnswers
from statgrade.kinds.base import Code, Context, Kind, Outline, unanswered


@dataclass
class Text(Kind):
    """The reference returns the text, or a list of wordings with the notebook's own first.

    So does a known mistake.
    """

    name: ClassVar[str] = "text"
    is_computed: ClassVar[bool] = False

    def example(self, code: Code, context: Context) -> Any:
        return _wordings(code(*context.arguments))[0]

    def validate(self, expected: Any) -> None:
        wordings = _wordings(expected)
        if not wordings or not all(isinstance(text, str) and words_of(text) for text in wordings):
            raise FormError(f"{show(expected)}, where text or a list of wordings is wanted")
        if any(len(words_of(text)) > MAX_WORDS for text in wordings):
            raise FormError(f"more than {MAX_WORDS} words. Make it a written question")

    def is_guessable(self, expected: Any) -> bool:
        return True

    def accepts(self, found: Any, expected: Any, cases: Cases) -> bool:
        try:
            words = words_of(_text(found))
        except FormError:
            return False
        return any(is_mistyped(words, w) or is_shortened(words, w) for w in _words(expected))

    def judge(self, name: str, answers: Answers, cases: Cases) -> Mark:
        if mark := self.check_form(name, answers, {}):
            return mark
        text = _text(answers.read(name))
        mark = _mark(f"`{name}` is {quoted(text)}.", text, cases)
        mark.found = self.echo(" ".join(text.casefold().split()))
        return mark

    def check_form(self, name: str, answers: Answers, outline: Outline) -> Mark | None:
        found = answers.read(name)
        if mark := unanswered(name, found):
            return mark
        try:
            return None if _text(found).strip(" \n\t.…?_") else unanswered(name, ...)
        except FormError as error:
            return Mark("wrong", f"`{name}` is {error}.")

    def describe_form(self, name: str, answers: Answers, outline: Outline) -> str:
        return f"{show(answers.read(name))} is text."

    def imitate(self, name: str, code: Code, result: Callable[[], Any]) -> Answers:
        return LocalAnswers({name: _wordings(result())[0]})


def _mark(seen: str, text: str, cases: Cases) -> Mark:
    words = words_of(text)
    known = list(cases.expectations())
    fair = [wanted for one in known if not one.mistake for wanted in _words(one.expected)]
    for is_alike in (is_same, is_mistyped, is_shortened):
        alike = [one for one in known if any(is_alike(words, w) for w in _words(one.expected))]
        # What is as near to a wrong wording as to a right one could be either.
        if alike and (is_alike is is_same or not _is_ambiguous(alike)):
            mark = mark_for(alike[0], seen, seen)
            mark.carry, mark.exact = _wordings(alike[0].expected)[0], mark.verdict == "correct"
            return mark
    # An answer that is the opposite of the right one may still follow from an earlier answer.
    open_to = [
        wordings
        for wordings in (_words(one.expected) for one in known if not one.mistake)
        if alike or not any(contradicts(words, wanted) for wanted in wordings)
    ]
    if any(resembles(words, wanted) for wordings in open_to for wanted in wordings):
        message = f"{seen} That wording was not foreseen, so staff will look at it."
        return Mark("held", message, hold=Hold("wording"))
    if any(contradicts(words, wanted) for wanted in fair):
        message = f"{seen} That means something else than what the question describes."
        return Mark("wrong", message, carry=" ".join(text.casefold().split()))
    return Mark("wrong", f"{seen} That is not what the question asks for.")


def _is_ambiguous(alike: list[Expectation]) -> bool:
    """A mistake that repeats a fair wording, as it may after a wrong answer, raises no doubt."""
    fair = {words for one in alike if not one.mistake for words in _words(one.expected)}
    return bool(fair) and any(fair.isdisjoint(_words(one.expected)) for one in alike)


def _wordings(expected: Any) -> list[Any]:
    if isinstance(expected, set | frozenset):
        return sorted(expected, key=str)
    return list(expected) if isinstance(expected, list | tuple) else [expected]


def _words(expected: Any) -> list[tuple[str, ...]]:
    return [words_of(str(text)) for text in _wordings(expected)]


def _text(found: Any) -> str:
    return show(found) if isinstance(found, int | float) else str(conform(found, ""))
