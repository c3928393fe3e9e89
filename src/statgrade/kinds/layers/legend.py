"""Finds series that a legend calls by each other's names."""

import re
from collections.abc import Sequence

from statgrade.kinds.layers.base import Layer
from statgrade.kinds.layers.drawing import Drawing
from statgrade.kinds.layers.naming import words_of

Named = Sequence[tuple[str, Layer]]
_ARTICLES = re.compile(r"\b([Tt]he|[Aa]n?)\s+(?=[a-z])")
# "No drug" and "given minus placebo" mention a series without naming it.
_INDIRECT = {"no", "not", "non", "without", "minus", "less", "except", "other", "before", "vs"}


def has_swapped_names(named: Named, drawing: Drawing) -> bool:
    """Whether two entries each name one series, and stand for another and not for their own."""
    names = list(dict.fromkeys(name for name, _ in named))
    called = {entry: _name_meant(entry, names) for entry in set(drawing.legend.values())}
    meant = set(filter(None, called.values()))
    if len(meant) < 2:
        return False

    def is_misnamed(name: str) -> bool:
        marks = drawing.called([entry for entry in called if called[entry] == name])
        shown = {other for other, layer in named if layer.is_in(marks)}
        return bool(shown) and name not in shown

    return sum(map(is_misnamed, meant)) >= 2


def _name_meant(entry: str, names: list[str]) -> str:
    """The one name that it spells out. Of "A, placebo", either part will do."""
    words = _words(entry)
    if words & _INDIRECT:
        return next((name for name in names if _words(name) == words), "")
    fits = []
    for name in names:
        shared = [_words(other) for other in names if other != name]
        parts = (_words(part) for part in re.split(r"[,:;()]", name))
        if any(part <= words and not any(part <= other for other in shared) for part in parts):
            fits.append(name)
    return fits[0] if len(fits) == 1 else ""


def _words(text: str) -> set[str | float]:
    return set(words_of(_ARTICLES.sub("", text)))
