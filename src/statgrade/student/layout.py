"""What a running notebook knows of its own handout. It is stored in checks.json."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field


def cell_digest(source: str) -> str:
    """Editors differ in the blank space that they keep."""
    return hashlib.sha256(" ".join(source.split()).encode(errors="replace")).hexdigest()[:10]


@dataclass
class Layout:
    questions: dict[str, str] = field(default_factory=dict)  # as "Question 7" or "", by answer
    provided: list[str] = field(default_factory=list)  # digests of code with nothing to fill in
    # For each written answer, digests of the cell before its own, its own, and the one after.
    spaces: dict[str, list[str]] = field(default_factory=dict)
    packages: list[str] = field(default_factory=list)  # those that grading has
    files: list[str] = field(default_factory=list)  # likewise, without their folders

    def named(self, names: Iterable[str]) -> str:
        """As in "Question 2 (`mu`, `sigma`), Question 3 (`fit`)"."""
        groups: dict[str, list[str]] = {}
        for name in names:
            groups.setdefault(self.questions.get(name, ""), []).append(f"`{name}`")
        return ", ".join(
            f"{question} ({', '.join(own)})" if question else ", ".join(own)
            for question, own in groups.items()
        )
