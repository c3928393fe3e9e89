"""Finds the statements behind an answer, and what they start from.

    raw = pd.read_csv("trees.csv")       provided, so it is worked out once, for all references
    clean = raw.dropna()  # SOLUTION     an answer, so later references take it as a parameter
    tall = clean["height"] > 70          neither, so it is copied into each reference that needs it
    share = tall.mean()  # SOLUTION

The slice of `share` is its last two lines, and starts from `clean`.
"""

import ast
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cache

from statgrade.derive.facts import GLOBAL_STREAM, Facts, Line

Version = tuple[int, ...]  # the lines that gave a name its value, from the last that set it anew
_SEEDING = re.compile(r"\A[\w.]*\bseed\(")
_SEEDED = re.compile(r"\b(default_rng|RandomState)\(|\b(random_state|rng|seed)\s*=\s*\d")


@dataclass(frozen=True)
class Start:
    """A variable that a slice takes as a parameter."""

    name: str
    version: Version
    is_answer: bool


@dataclass
class Slice:
    lines: set[int] = field(default_factory=set)
    starts: set[Start] = field(default_factory=set)
    shared: set[int] = field(default_factory=set)  # imports and functions for the module's top
    functions: set[str] = field(default_factory=set)  # earlier answers that it calls
    generators: set[str] = field(default_factory=set)


class Slicer:
    def __init__(self, facts: Facts, givens: Collection[str]) -> None:
        self.lines, self.checked, self.givens = facts.lines, facts.checked, givens
        self.functions = {n for n, c in self.checked.items() if c.sort == "function"}
        self.order = {name: place for place, name in enumerate(self._in_order())}
        self._is_shared, self._is_fixed = cache(self._shared), cache(self._fixed)

    def _in_order(self) -> list[str]:
        """By their checks, but a function comes before whatever is checked after it is defined."""

        def place(name: str) -> tuple[int, int]:
            at = self.checked[name].at
            made = self.version(name, at)[-1:] or (at,)
            return made[0] if name in self.functions else at, made[0]

        return sorted(self.checked, key=place)

    def version(self, name: str, at: int) -> Version:
        found = []
        for number in reversed(range(at)):
            line = self.lines[number]
            seeds = name == GLOBAL_STREAM and bool(_SEEDING.match(line.source))
            if name in (*line.binds, *line.changes, *line.draws) or seeds:
                found.append(number)
                if name in line.overwrites or seeds:
                    break
        return tuple(reversed(found))

    def of(
        self, answer: str, names: Iterable[str], at: int, roots: Iterable[int], same_draws: bool
    ) -> Slice:
        """What these names held before the line `at`, and the lines in `roots`, rest on.

        With `same_draws`, that includes seeds and earlier draws.
        """
        found, rank = Slice(), self.order.get(answer, len(self.order))
        seen: set[tuple[str, int]] = set()

        def take(number: int, used_at: int) -> None:
            line = self.lines[number]
            if number not in found.lines or line.defines:
                found.lines.add(number)
                for name in (*_loads(line.source, tuple(line.loads)), *line.draws):
                    need(name, used_at if line.defines else number)

        def need(name: str, at: int) -> None:
            version = self.version(name, at)
            if (name, at) in seen or name in ("given", "check") or not version:
                return
            seen.add((name, at))
            if self._is_function_answer(name, version) and name != answer:
                found.functions.add(name)
            elif len(version) == 1 and self._is_shared(version[0]):
                self._share(version[0], found)
            elif name == GLOBAL_STREAM or name in self.lines[version[0]].generators:
                found.generators.add(name)
                for number in version if same_draws else ():
                    take(number, at)
            else:
                start = self._start(name, version, rank) if name != answer else None
                found.starts.update(filter(None, [start]))
                for number in version[len(start.version) if start else 0 :]:
                    take(number, at)

        for number in roots:
            take(number, at)
        for name in names:
            need(name, at)
        return found

    def is_repeatable(self, found: Slice) -> bool:
        """Whether a slice that includes its seeds gives the same on every run."""
        lines = [self.lines[number] for number in sorted(found.lines)]
        is_seeded = any(_SEEDING.match(line.source) for line in lines)
        return not any(
            line.unseeded or (GLOBAL_STREAM in line.draws and not is_seeded) for line in lines
        )

    def _is_function_answer(self, name: str, version: Version) -> bool:
        return name in self.functions and version == self.version(name, self.checked[name].at)

    def _share(self, number: int, found: Slice) -> None:
        if number not in found.shared:
            found.shared.add(number)
            for name in self.lines[number].loads:
                if name in self.functions:
                    found.functions.add(name)
                elif version := self.version(name, len(self.lines)):
                    self._share(version[0], found)

    def _start(self, name: str, version: Version, rank: int) -> Start | None:
        checked = self.checked.get(name)
        if checked and checked.sort not in ("figure", "function") and self.order[name] < rank:
            answered = self.version(name, checked.at)
            if answered and version[: len(answered)] == answered:
                return Start(name, answered, True)
        for end in range(len(version), 0, -1):
            if name in self.lines[version[end - 1]].data and all(
                map(self._is_fixed, version[:end])
            ):
                return Start(name, version[:end], False)
        return None

    def _fixed(self, number: int) -> bool:
        """Whether the line does the same for every student, whatever they answer."""
        line = self.lines[number]
        if line.role == "solution" or line.unseeded:
            return False
        if GLOBAL_STREAM in line.draws and not _SEEDING.match(line.source):
            seeded = self.version(GLOBAL_STREAM, number)[:1]
            if not (seeded and _SEEDING.match(self.lines[seeded[0]].source)):
                return False
        names = () if _SEEDING.match(line.source) else (*line.loads, *line.draws)
        if line.defines and not self.checked.keys().isdisjoint(names):
            return False
        versions = (self.version(name, number) for name in names)
        lines = (other for version in versions for other in version)
        return all(self.lines[other].is_import or self._is_fixed(other) for other in lines)

    def _shared(self, number: int, asking: frozenset[int] = frozenset()) -> bool:
        """Whether it is an import, or a function that needs no data, under names of its own."""
        line = self.lines[number]
        rivals = (o for o in self.lines if not set(o.binds).isdisjoint(line.binds))
        if not self.checked.keys().isdisjoint(line.binds):
            return False
        if line.is_import:
            return all(other.is_import for other in rivals)
        if not line.defines or is_random(line) or any(o.source != line.source for o in rivals):
            return False
        versions = {name: self.version(name, len(self.lines)) for name in line.loads}
        used = [n for name, v in versions.items() if name not in self.functions for n in v]
        known = asking | {number}
        return all(other in known or self._shared(other, known) for other in used)


def is_random(line: Line) -> bool:
    """Whether it draws, or is a solution that draws from a seed of its own."""
    if _SEEDING.match(line.source):
        return False
    is_seeded = line.role == "solution" and bool(_SEEDED.search(line.source))
    return bool(line.draws) or (not line.generators and (line.unseeded or is_seeded))


@cache
def _loads(source: str, loads: tuple[str, ...]) -> list[str]:
    """Those that it reads from outside: not the ones that a loop's body sets before it reads."""
    own, read = set[str](), set[str]()
    block = ast.parse(source).body[0]
    if not isinstance(block, ast.For | ast.With):
        return list(loads)
    heads = [block.iter] if isinstance(block, ast.For) else block.items
    for part in (*heads, *block.body):
        names = [node for node in ast.walk(part) if isinstance(node, ast.Name)]
        read.update({node.id for node in names if isinstance(node.ctx, ast.Load)} - own)
        if isinstance(part, ast.Assign | ast.withitem):
            own.update({node.id for node in names if isinstance(node.ctx, ast.Store)} - read)
    return [name for name in loads if name not in own]
