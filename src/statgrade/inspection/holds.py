"""Why an answer is held for a person: it failed here, and the fault may be the grader's."""

from dataclasses import dataclass
from typing import Literal

Cause = Literal[
    "package",
    "version",
    "file",
    "network",
    "program",
    "time",
    "differs",
    "plot",
    "lopsided",
    "exchanged",
    "shared",
    "rule",
    "test",
    "model",
    "predictions",
    "formula",
    "wording",
    "chance",
    "table",
]

# For each cause: what completes "12 answers ...", and what staff can do about it.
_WORDING: dict[Cause, tuple[str, str]] = {
    "package": ("need {}", "install it and run this again"),
    "version": ("need {}", "look at the code, and give a score"),
    "file": ("need the file {}", "put a copy in {files} and run this again"),
    "network": ("download {}", "put a copy in {files} and run this again"),
    "program": ("need the program {}, which cannot run here", "look at the code, and give a score"),
    "time": ("ran for the student, but not within the limits here", "try a longer --timeout"),
    "differs": ("ran for the student, but fail here", "look at the error, and give a score"),
    "plot": ("have marks that cannot be read", "look at the picture, and give a score"),
    "lopsided": (
        "have error bars that another fair method may give",
        "read the code, and give a score",
    ),
    "exchanged": (
        "have a heat map whose rows and columns are exchanged",
        "read its labels, and give a score",
    ),
    "chance": ("may be right, if drawn with few repetitions", "read the code, and give a score"),
    "rule": ("may rest on a function that the question forbids", "read the code, and give a score"),
    "shared": ("may be wrong only through the mistake in `{}`", "read the code, and give a score"),
    "test": ("stopped the question's test with {}", "mend the test, or give a score"),
    "model": ("have a model that cannot be read", "read the code, and give a score"),
    "table": ("have a table that cannot be read", "read the code, and give a score"),
    "predictions": ("fail on the held-back rows", "read the code, and give a score"),
    "formula": ("have notation that cannot be read", "read the formula, and give a score"),
    "wording": ("have a wording that was not foreseen", "give a score, or accept the wording"),
}
_SINGULAR = {"need ": "needs ", "download ": "downloads ", "have ": "has ", "fail ": "fails "}


@dataclass(frozen=True, order=True)
class Hold:
    """Answers with equal holds are listed together, and have one remedy."""

    cause: Cause
    subject: str = ""  # the package, library version, file or program

    def __post_init__(self) -> None:
        if len(self.subject) > 100:  # it may come from a student's process
            raise ValueError("the subject is too long")

    def reason(self, answers: int = 1) -> str:
        """Completes "This answer ..." or, for more than one, "12 answers ..."."""
        text = _WORDING[self.cause][0]
        if answers == 1:
            for plural, singular in _SINGULAR.items():
                text = text.replace(plural, singular)
        return text.format(self.subject)

    def remedy(self, files: str) -> str:
        """`files` says where staff put the copies that notebooks may read."""
        return _WORDING[self.cause][1].format(files=files)
