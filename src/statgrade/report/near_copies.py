"""Finds sets of notebooks that are, as a whole, near-copies. docs/report.md gives the method."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from msgspec import Struct

from statgrade.report.passages import Work

SHARE = 0.65  # of a notebook's weight, which the other must also have
LEAST_WEIGHT, LEAST_PASSAGES = 40.0, 6  # of what they share
_FAMILY = 0.6
_HALVING = 0.05  # a passage that this share of the other families have weighs half
_LOOKED_UP, _LISTED, _CANDIDATES = 40, 20, 4  # these bound the work for each notebook
_SHOWN, _SHOWN_BRIEFLY, _IN_FULL = 12, 3, 10


@dataclass
class Author:
    student: str  # empty for the solution
    group: str  # those with the same one may share their work
    work: Work


class Evidence(Struct, array_like=True):
    own: str
    other: str
    is_code: bool
    outside: int  # how many notebooks outside the set have it too


class Match(Struct):
    student: str
    other: str  # empty for the solution
    share: float
    passages: int
    verbatim: int  # how many of those are the same letter for letter
    evidence: list[Evidence]


class CopySet(Struct):
    students: list[str]
    has_solution: bool
    matches: list[Match]


class _Index:
    """Suggests the earlier notebooks that share most of a notebook's heaviest passages."""

    def __init__(self) -> None:
        self._holders: dict[str, list[int]] = defaultdict(list)

    def add(self, place: int, work: Work) -> None:
        for form in work:
            if len(holders := self._holders[form]) < _LISTED:
                holders.append(place)

    def candidates(self, weights: dict[str, float]) -> list[int]:
        holders = self._holders
        worth = {
            f: weight / len(holders[f]) ** 0.5 for f, weight in weights.items() if f in holders
        }
        votes: dict[int, float] = defaultdict(float)
        for form in sorted(worth, key=worth.__getitem__, reverse=True)[:_LOOKED_UP]:
            for place in holders[form]:
                votes[place] += worth[form]
        return sorted(votes, key=votes.__getitem__, reverse=True)


class _Scale:
    """Compares notebooks, given each passage's rarity from 0 to 1."""

    def __init__(self, works: list[Work], rarity: dict[str, float]) -> None:
        self.weights = [{f: p.size * rarity.get(f, 1.0) for f, p in w.items()} for w in works]
        self._code = [
            {form: weight for form, weight in weights.items() if work[form].is_code}
            for work, weights in zip(works, self.weights, strict=True)
        ]

    def share(self, one: int, other: int) -> float:
        """How much of the smaller notebook the other has, or 0 if they share too little to tell.

        Code is also taken alone, so that written answers in one's own words hide nothing.
        """
        shares = [0.0]
        for weights in (self._code, self.weights):
            a, b = weights[one], weights[other]
            shared = [min(weight, b[form]) for form, weight in a.items() if form in b]
            if len(shared) >= LEAST_PASSAGES and sum(shared) >= LEAST_WEIGHT:
                shares.append(sum(shared) / min(sum(a.values()), sum(b.values())))
        return max(shares)


def _rarity(works: list[Work]) -> dict[str, float]:
    """Look-alikes count as one family, or a source that many copied would pass for common."""
    scale, index = _Scale(works, {}), _Index()
    families: dict[int, set[str]] = {}
    for place, work in enumerate(works):
        heads = index.candidates(scale.weights[place])[:_CANDIDATES]
        head = next((head for head in heads if scale.share(place, head) >= _FAMILY), place)
        families.setdefault(head, set()).update(work)
        if head == place:
            index.add(place, work)
    holders = Counter(form for forms in families.values() for form in forms)
    halving = max(1.0, _HALVING * len(families))
    return {form: halving / (halving + count - 1) for form, count in holders.items()}


def _links(authors: list[Author], scale: _Scale) -> Iterator[tuple[int, int, float]]:
    """Yield pairs that are near-copies, with their share."""
    index = _Index()
    solution = [place for place, author in enumerate(authors) if not author.student]
    for place, author in enumerate(authors):
        candidates = index.candidates(scale.weights[place])
        others = [other for other in candidates if authors[other].group != author.group]
        for other in dict.fromkeys([*solution, *others[:_CANDIDATES]]):
            if other != place and (share := scale.share(place, other)) >= SHARE:
                yield place, other, share
        index.add(place, author.work)


def near_copies(authors: list[Author]) -> list[CopySet]:
    """The sets, largest first. The solution, if there is one, must be the first author."""
    works = [author.work for author in authors]
    counts = Counter(form for work in works for form in work)
    scale = _Scale(works, _rarity(works))
    links: dict[int, dict[int, float]] = defaultdict(dict)
    for one, other, share in _links(authors, scale):
        links[one][other] = links[other][one] = share
    sets, seen = [], set()
    for first in sorted(links):
        if first not in seen:
            seen.add(first)
            members = [first]
            for member in members:  # it grows until it has all that are linked
                members += [other for other in links[member] if other not in seen]
                seen.update(links[member])
            sets.append(_described(sorted(members), authors, links, scale, counts))
    return sorted(sets, key=lambda found: (-len(found.students), found.students))


def _described(
    members: list[int],
    authors: list[Author],
    links: dict[int, dict[int, float]],
    scale: _Scale,
    counts: Counter[str],
) -> CopySet:
    """Set each member beside the solution, if they match it, or else beside their closest match."""
    inside = Counter(form for member in members for form in authors[member].work)
    students = [member for member in members if authors[member].student]
    pairs: dict[frozenset[int], tuple[int, int]] = {}
    for one in students:
        _, _, other = min((bool(authors[i].student), -s, i) for i, s in links[one].items())
        pairs.setdefault(frozenset((one, other)), (one, other))
    matches: list[Match] = []
    for one, other in sorted(pairs.values(), key=lambda pair: -links[pair[0]][pair[1]]):
        own, theirs = authors[one].work, authors[other].work
        shared = [form for form in own if form in theirs]
        shared.sort(key=scale.weights[one].__getitem__, reverse=True)
        evidence = [
            Evidence(own[f].text, theirs[f].text, own[f].is_code, counts[f] - inside[f])
            for f in shared[: _SHOWN if len(matches) < _IN_FULL else _SHOWN_BRIEFLY]
        ]
        verbatim = sum(own[form].text == theirs[form].text for form in shared)
        names = authors[one].student, authors[other].student
        matches.append(Match(*names, round(links[one][other], 3), len(shared), verbatim, evidence))
    return CopySet([authors[i].student for i in students], students != members, matches)


def is_too_short(work: Work) -> bool:
    """Whether even an exact copy of it would be too little to flag."""
    return len(work) < LEAST_PASSAGES or sum(p.size for p in work.values()) < LEAST_WEIGHT
