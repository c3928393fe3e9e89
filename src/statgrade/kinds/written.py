"""Prose in a text cell. A person marks it, unless it earns its points by being there."""

from dataclasses import dataclass
from typing import Any, ClassVar

from statgrade.compare.marks import Cases, Mark
from statgrade.inspection.answers import Answers, Reads
from statgrade.kinds.base import Kind, Outline


@dataclass
class Written(Kind):
    name: ClassVar[str] = "written"
    reads: ClassVar[Reads] = "text"
    completion: bool = False
    min_words: int = 8

    def accepts(self, found: Any, expected: Any, cases: Cases) -> bool:
        """`found` is the text, and how many pictures are pasted in it."""
        text, pictures = found
        return bool(pictures) or len(text.split()) >= self.min_words

    def judge(self, name: str, answers: Answers, cases: Cases) -> Mark:
        found = answers.read(name)
        absent = "" if any(found) else "No answer was found under this question."
        if not self.completion:
            return Mark("manual", absent)
        if self.accepts(found, None, cases):
            return Mark("correct", credit=1.0)
        short = f"This earns its points once it has {self.min_words} words or more."
        return Mark("missing", absent or short)

    def check_form(self, name: str, answers: Answers, outline: Outline) -> Mark | None:
        return Mark("manual", "The check cannot see text cells. Read it over yourself.")
