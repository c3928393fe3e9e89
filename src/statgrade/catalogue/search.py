"""Runs the finders in order of rank, and turns their splices into edits."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, TypeVar

from statgrade.catalogue.code import Code, Splices
from statgrade.catalogue.model import GUESSES, PATTERNS, VAGUE, Edit, Scope, Slip
from statgrade.catalogue.syntax import STATS
from statgrade.inspection.working import place_of

Change = tuple[Splices, Slip, Slip | None]  # with what it mends, and what it makes
Changes = Iterator[Change]
Finder = TypeVar("Finder", bound=Callable[[Any, Code], Changes])

_FINDERS: dict[int, list[tuple[tuple[type, ...], Callable[[Any, Code], Changes]]]] = defaultdict(
    list
)
_COMBINE_AT = (18, PATTERNS, GUESSES, 73)
_TOO_SMALL_TO_SHOW = (ast.Constant, ast.Name, ast.Attribute, ast.keyword, ast.Tuple, ast.Slice)


def finder(rank: int, *kinds: type) -> Callable[[Finder], Finder]:
    """Registers a function that yields changes to any node of these kinds.

    Low ranks are tried first. Where two edits give the same result, the one whose idea is more
    specific needs the lower rank: below 30 for a recognised pattern, below 60 for a general edit
    to what is there, and above that for a guess at what is absent. From `VAGUE` on, an edit says
    little more than where the fault is, and `edits` leaves it out.
    """

    def register(function: Finder) -> Finder:
        _FINDERS[rank].append((kinds, function))
        return function

    return register


def edits(
    sources: Sequence[str], scope: Scope | None = None, *, repeated: bool = True
) -> Iterator[Edit]:
    """Small edits to these top-level statements: the likeliest first, and none twice.

    With `repeated`, they include the same slip made at every place in a statement.
    """
    code = Code(sources, scope or Scope())
    seen: set[object] = {(index, text.decode(), ()) for index, text in enumerate(code.sources)}
    for rank, change in _changes(code, repeated):
        edit = as_edit(change, code, rank)
        if (edit.statement, edit.source, edit.also) not in seen:
            seen.add((edit.statement, edit.source, edit.also))
            yield edit


def vague_changes(code: Code) -> Changes:
    for rank in sorted(rank for rank in _FINDERS if rank >= VAGUE):
        yield from _of_rank(rank, code)


def as_edit(change: Change, code: Code, rank: int) -> Edit:
    parts, (_, mends, makes) = _by_statement(change[0], code), change
    edited = [
        (index, _spliced(code.sources[index], part, 0, len(code.sources[index])).decode())
        for index, part in parts.items()
    ]
    index, splices = next(iter(parts.items()))
    original = code.sources[index]
    places = [len((original[: one.start] + b".").splitlines()) - 1 for one in splices]
    # A guess that changes several lines does not show which of them was at fault.
    line = b"" if rank >= GUESSES and len(set(places)) > 1 else original.splitlines()[places[0]]
    label = _label(splices[0].node, splices, code)
    shown = [one for one, place in zip(splices, places, strict=True) if place == places[0]]
    return Edit(
        *edited[0],
        line.decode().strip(),
        label,
        mends,
        makes,
        rank,
        also=tuple(edited[1:]),
        places=tuple(place_of(s.node, index) for s in shown if isinstance(s.node, ast.expr)),
        is_renaming=all(splice.text.isidentifier() or splice.text.isdigit() for splice in shown),
        is_outer=_is_outer(original[shown[0].start : shown[0].end].decode(), shown[0].text),
    )


def _is_outer(before: str, after: str) -> bool:
    return before in after or after in before


def _by_statement(splices: Splices, code: Code) -> dict[int, Splices]:
    parts: dict[int, Splices] = defaultdict(tuple)
    for splice in splices:
        parts[code.statement[splice.node]] += (splice,)
    return parts


def _changes(code: Code, repeated: bool) -> Iterator[tuple[int, Change]]:
    made: list[tuple[int, Change]] = []
    for rank in sorted(rank for rank in {*_FINDERS, *_COMBINE_AT} if rank < VAGUE):
        if repeated and rank in _COMBINE_AT:
            yield from ((rank - 1, change) for change in _everywhere(_ripe(made, rank), code))
        for change in _of_rank(rank, code):
            made.append((rank, change))
            yield rank, change


def _of_rank(rank: int, code: Code) -> Changes:
    for kinds, find in _FINDERS.get(rank, ()):
        for node in code.of_kinds(kinds):
            with suppress(Exception):  # as below
                yield from (change for change in find(node, code) if not _overlap(change[0], code))


def as_far_as_possible(changes: Changes) -> Changes:
    """Students' code has every shape, and one that a finder cannot read costs one hint."""
    with suppress(Exception):
        yield from changes


def _ripe(made: list[tuple[int, Change]], rank: int) -> list[tuple[int, Change]]:
    """Swaps in several places may only relabel things, so any single edit is tried before them."""
    return [one for one in made if rank >= GUESSES or not one[1][1].name.startswith("swapped")]


def _everywhere(made: list[tuple[int, Change]], code: Code) -> Changes:
    """The same slip at every place in a statement, or in the cell."""
    groups: dict[object, dict[ast.AST, Change]] = defaultdict(dict)
    last: dict[object, dict[ast.AST, Change]] = defaultdict(dict)
    for rank, change in made:
        (first, *_), mends, _ = change
        index = code.statement[first.node]
        before = code.sources[index][first.start : first.end]
        groups[index, mends.name, before, first.text].setdefault(first.node, change)
        if not code.function[first.node]:  # a cell's lines are copied as a function's are
            groups[mends.name, before, first.text].setdefault(first.node, change)
        # These are one slip even where they are spelt differently.
        if rank < PATTERNS or mends.name == "brackets":
            groups[index, mends.name].setdefault(first.node, change)
            last[index, mends.name][first.node] = change
    for group in (*groups.values(), *last.values()):
        changes = list(group.values())
        splices = tuple(splice for change in changes for splice in change[0])
        if len(changes) > 1 and not _overlap(splices, code):
            _, mends, makes = changes[0]
            # Nobody loses every complement at once, and the result would fit others by chance.
            yield splices, mends, None if mends.name == "complement" else makes


def _overlap(splices: Splices, code: Code) -> bool:
    spans = sorted((code.statement[splice.node], *splice[:2]) for splice in splices)
    return any(a[0] == b[0] and a[2] > b[1] for a, b in pairwise(spans))


def _spliced(source: bytes, splices: Splices, start: int, end: int) -> bytes:
    parts = []
    for splice in sorted(splices, key=lambda splice: splice[:2]):
        parts += [source[start : splice.start], splice.text.encode()]
        start = splice.end
    return b"".join([*parts, source[start:end]])


def _label(node: ast.AST, splices: Splices, code: Code) -> str:
    """The smallest telling piece of code that holds all the splices, before and after."""
    source = code.sources[code.statement[node]]
    first, last = min(s.start for s in splices), max(s.end for s in splices)
    start, end = 0, len(source)
    for shown in (node, *code.ancestors(node)):
        if hasattr(shown, "lineno") and not isinstance(shown, (*_TOO_SMALL_TO_SHOW, ast.UnaryOp)):
            span = code.span(shown)
            if span[0] <= first and last <= span[1]:
                start, end = span
                break
    sides = source[start:end], _spliced(source, splices, start, end)
    before, after = (" ".join(side.decode().split()) for side in sides)
    return f"{before} -> {after.replace(code.np, 'np').replace(STATS, 'stats')}"
