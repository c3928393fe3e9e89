"""A choice of one option, or of several."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from statgrade.compare.forms import FormError
from statgrade.compare.marks import Cases, Mark
from statgrade.compare.show import show
from statgrade.inspection.answers import Answers
from statgrade.kinds.base import Kind, Outline, unanswered


def _spelling(option: Any) -> str:
    text = option if isinstance(option, str) else show(option)
    return " ".join(re.sub(r"[_-](?=[^\W\d])", " ", text).strip(" \t\n().'\"[]").casefold().split())


def selection(found: Any, options: Sequence[str]) -> frozenset[str] | None:
    """The options that `found` names, however it is typed, or None if it names anything else."""
    known = {_spelling(option): option for option in options}
    for word, truth in (("yes", "true"), ("no", "false")):
        if word in known:
            known.setdefault(truth, known[word])
    if isinstance(found, np.ndarray):
        found = found.ravel().tolist()
    if isinstance(found, list | tuple | set | frozenset):
        picks = [_spelling(item) for item in found]
    elif _spelling(found) in known or not isinstance(found, str):
        picks = [_spelling(found)]
    elif all(len(key) == 1 for key in known):  # "a, c", "a and c" or "ac"
        picks = list(re.sub(r"\band\b|\W", "", found.casefold()))
    else:
        picks = [_spelling(part) for part in re.split(r"[,;]", found)]
    if not picks or not all(pick in known for pick in picks):
        return None
    return frozenset(known[pick] for pick in picks)


def _listed(options: Iterable[str]) -> str:
    return ", ".join(f'"{option}"' for option in options)


@dataclass
class Choice(Kind):
    name: ClassVar[str] = "choice"
    is_computed: ClassVar[bool] = False
    options: Sequence[str] = ()
    several: bool = False

    def validate(self, expected: Any) -> None:
        picked = selection(expected, self.options)
        if picked is None or (len(picked) > 1 and not self.several):
            raise FormError(f"{expected!r}, which is not one of its options")

    def is_guessable(self, expected: Any) -> bool:
        return True

    def accepts(self, found: Any, expected: Any, cases: Cases) -> bool:
        picked = selection(found, self.options)
        return picked is not None and picked == selection(expected, self.options)

    def echo(self, found: Any) -> str:
        return _listed(sorted(selection(found, self.options) or ()))

    def describe(self, name: str, found: Any) -> str:
        return f"You chose {self.echo(found)}."

    def check_form(self, name: str, answers: Answers, outline: Outline) -> Mark | None:
        found = answers.read(name)
        if mark := unanswered(name, found):
            return mark
        picked, listed = selection(found, self.options), _listed(self.options)
        if picked is None:
            return Mark("wrong", f"`{name}` is {show(found)}, which is not among {listed}.")
        if len(picked) > 1 and not self.several:
            return Mark("wrong", f"`{name}` names several options. Pick one of {listed}.")
        return None

    def describe_form(self, name: str, answers: Answers, outline: Outline) -> str:
        return f"{show(answers.read(name))} is one of the options."

    def offered(self) -> tuple[str, ...]:
        return tuple(sorted(self.options))

    def wants_several(self, outline: Outline, examples: Cases | None) -> bool:
        return self.several
