"""A rubric as a list of items with points, and how an author's text becomes one."""

import re
from collections.abc import Collection

from msgspec import Struct

from statgrade.results.model import RubricLine, tidy

_NUMBER, _UNIT = r"[-+−]? ?\d*[.,]?\d+", r"(?:points?|pts?|marks?)\b\.?"
_BULLET = r"\s*(?:[-*•]\s+|\d+[.)]\s+)?"
_POINTS_FIRST = re.compile(
    rf"{_BULLET}[(\[]?({_NUMBER}) ?{_UNIT}[)\]]?(?:\s*[:–—-]|\s+(?:for|if)\b)?\s*(\S.*)", re.I
)
_POINTS_LAST = re.compile(rf"{_BULLET}(\S.*?)\s*[(\[]({_NUMBER})(?: ?{_UNIT})?[)\]]\.?", re.I)
_EACH = re.compile(rf"\s*(one|{_NUMBER}) {_UNIT} (?:for )?each(?: for| of)?:(.+)", re.I | re.S)


class RubricItem(Struct, frozen=True):
    id: int  # what marks refer to; it is never used for another item
    points: float
    text: str


class Rubric(Struct, omit_defaults=True):
    items: list[RubricItem]
    from_full: bool = False  # the items are added to full marks, and not to 0
    last_id: int = 0
    source: str = ""  # the author's text, when the items were last made or edited
    edited: bool = False

    def score(self, applied: Collection[int], out_of: float) -> float:
        points = sum(item.points for item in self.items if item.id in applied)
        return tidy(min(max(points + (out_of if self.from_full else 0), 0), out_of))

    def lines(self, applied: Collection[int]) -> list[RubricLine]:
        """For the student: what they earned, what they missed, and what was taken off."""
        return [
            RubricLine(item.text, item.points, item.id in applied)
            for item in self.items
            if item.id in applied or (item.points > 0 and not self._is_a_scale)
        ]

    @property
    def has_advice(self) -> bool:
        """Whether the author's text says more than the items."""
        words = re.compile(r"[^\W\d]+")
        listed = {*words.findall(" ".join(item.text for item in self.items))}
        return len({*words.findall(self.source)} - listed) > 3

    @property
    def _is_a_scale(self) -> bool:
        return [item.text for item in self.items][:2] == ["Full marks", "Half marks"]


def _points(text: str) -> float:
    plain = text.lower().replace("one", "1").replace("−", "-").replace(",", ".")
    return float(plain.replace(" ", ""))


def _listed(text: str) -> list[tuple[float, str]]:
    if each := _EACH.match(text):
        parts = re.split(r";|\n\s*[-*•] ", each[2].split("\n\n")[0])
        return [(_points(each[1]), " ".join(part.split())) for part in parts if part.strip()]
    items: list[tuple[float, str]] = []
    is_open = False
    for line in text.split("\n"):
        if first := _POINTS_FIRST.fullmatch(line):
            items.append((_points(first[1]), first[2].strip()))
        elif last := _POINTS_LAST.fullmatch(line.rstrip()):
            items.append((_points(last[2]), last[1]))
        elif is_open and line.strip():
            items[-1] = (items[-1][0], f"{items[-1][1]} {line.strip()}")
        else:
            is_open = False
            continue
        # A sentence that opens a line after an item's last one is advice for the marker.
        is_open = not items[-1][1].endswith((".", "?", "!")) and bool(first or not last)
    return items


def rubric_from(text: str, out_of: float) -> Rubric:
    """The items that the text lists with their points. Other prose gets full and half marks."""
    listed = _listed(text)
    from_full = bool(listed) and all(points <= 0 for points, _ in listed)
    if not from_full and sum(max(points, 0) for points, _ in listed) < out_of - 1e-9:
        listed = [(out_of, "Full marks"), (tidy(out_of / 2), "Half marks")]
    items = [
        RubricItem(number, points, words.rstrip("."))
        for number, (points, words) in enumerate(listed, 1)
    ]
    return Rubric(items, from_full, len(items), text)
