"""Decides whether a stored result is still true.

Each result records what it was computed from, as its `Provenance`. `CurrentState` holds the same
facts as they are now, and compares the two. Say Ann's notebook was graded yesterday:

    what has changed since       what happens to her result
    nothing                      it is reused, and her notebook is not run
    the version of numpy         it still counts, and the next `grade` runs her notebook again
    the grader, or a setting     it is graded again from the folder's copy of her notebook,
                                 or withheld if that cannot be done
    her row in the roster        it is withheld until `grade` is given her submission again

A withheld result keeps its verdicts, but has no score and is not exported.
"""

import hashlib
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import metadata, util
from pathlib import Path

import statgrade
from statgrade.collect.roster import Directory, Student
from statgrade.collect.submissions import HandIn
from statgrade.results.model import Result

LEFT_GROUP = "left"  # in place of a row's digest, so that no roster matches it
# Each module that any grade may rest on, with the package that provides it.
_STANDARD = {
    **{name: name for name in ("numpy", "scipy", "pandas", "matplotlib", "seaborn", "statsmodels")},
    "sklearn": "scikit-learn",
    "IPython": "ipython",
}


def digest_of(parts: Iterable[bytes | str]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else part.encode(errors="replace")
        digest.update(hashlib.sha256(data).digest())
    return digest.hexdigest()[:16]


@cache
def framework_digest() -> str:
    """A digest of statgrade's own code and templates, which serves as its version."""
    root = Path(statgrade.__file__).parent
    code = sorted((*root.rglob("*.py"), *root.glob("report/templates/*")))
    return digest_of(map(Path.read_bytes, code))


_providers = cache(metadata.packages_distributions)  # slow, and few classes need it


@cache
def version_of(module: str) -> str:
    """The installed version of a top-level module. Empty if there is no such module."""
    if module == "statgrade":
        return framework_digest()
    if module not in sys.modules and util.find_spec(module) is None:
        return ""
    packages = [_STANDARD[module]] if module in _STANDARD else _providers().get(module, [])
    return " ".join(map(metadata.version, sorted(packages))) or "unknown"


def software(imported: Iterable[str]) -> dict[str, str]:
    """The versions behind the result of a notebook that imports these modules."""
    modules = {name.split(".")[0] for name in imported} - sys.stdlib_module_names
    modules = {name for name in modules if name.isidentifier() and not name.startswith("__")}
    return {name: version_of(name) for name in sorted({*modules, *_STANDARD, "statgrade"})}


@dataclass
class CurrentState:
    """The grader, the settings and the class, as they are now."""

    inputs: str = ""  # a digest of the grader and its settings; empty if they are not at hand
    files: dict[str, str] = field(default_factory=dict)  # a digest of each supplied file
    roster: list[Student] = field(default_factory=list)
    groups: bool = False
    timeout: float = 0.0

    @cached_property
    def directory(self) -> Directory:
        return Directory(self.roster)

    @cached_property
    def members(self) -> str:
        """A digest of who is in the class."""
        return digest_of(sorted(student.id for student in self.roster))

    @cached_property
    def _by_id(self) -> dict[str, Student]:
        return {student.id: student for student in self.roster}

    def student(self, hand_in: HandIn) -> Student | None:
        return self._by_id.get(hand_in.roster_id)

    def row(self, hand_in: HandIn) -> str:
        """A digest of the roster's entry for this student, and of their group if that counts."""
        student = self.student(hand_in)
        if student is None:
            return self.members
        facts = [student.name, student.section, student.submitted, *sorted(student.ids)]
        if student.group and (hand_in.group or self.groups):
            facts += [student.group, *sorted(m.id for m in self.directory.group(student.group))]
        return digest_of([*facts, str(self.groups and bool(student.group))])

    def grader_change(self, result: Result) -> str:
        """Say how the grader has changed since this result, or return "".

        A supplied file that was added is no change, since it can affect only held answers.
        """
        if not self.inputs:
            return ""
        if result.provenance.inputs != self.inputs:
            return "The grader or a setting has changed since this was graded."
        if changed := [n for n, was in result.provenance.files.items() if self.files.get(n) != was]:
            return f"The supplied file `{changed[0]}` has changed since this was graded."
        return ""

    def roster_change(self, result: Result) -> str:
        """Say how the roster has changed for this result, or return ""."""
        if result.provenance.roster_row != self.row(result.hand_in):
            what = "group" if result.hand_in.group else "row in the roster"
            return f"The student's {what} has changed since this was handed in."
        if result.provenance.class_list != self.members:
            return "This was handed in under an earlier roster."
        return ""

    def why_withheld(self, result: Result) -> str:
        """Say why the result no longer counts and what to do, or return "" if it does."""
        change = self.roster_change(result) if result.was_run or result.ungraded else ""
        change = change or (self.grader_change(result) if result.was_run else "")
        return f"{change} If it still counts, grade its submission again." if change else ""

    def is_fresh(self, result: Result) -> bool:
        """Whether grading the same work again is sure to give the same result."""
        versions = result.provenance.software
        return (
            bool(result.grader and versions)
            and not result.has_holds
            and not self.grader_change(result)
            and all(version_of(module) == was for module, was in versions.items())
        )
