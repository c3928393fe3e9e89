"""Tells which of the author's labels a tick, a legend entry or a title stands for."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from statgrade.compare.forms import Floats

Flags = NDArray[np.bool_]
Words = tuple[str | float, ...]
_WORD = re.compile(r"(?<![\w.])-?\d*\.?\d+(?:e[-+]?\d+)?|\d+|[^\W\d_]+|[<>≤≥+]")
_MAX_LOOSE = 60  # labels beyond this many are matched only as they are spelt


def words_of(label: Any) -> Words:
    """A label without its case and punctuation, and with 1 the same as 1.0."""
    text = " ".join(map(str, label)) if isinstance(label, tuple) else str(label)
    found = _WORD.findall(text.casefold().replace("\N{MINUS SIGN}", "-"))
    return tuple(float(word) if word[-1].isdecimal() else word for word in found)


def is_number(words: Words) -> bool:
    return len(words) == 1 and isinstance(words[0], float)


def recognise(names: list[Words], known: list[Words]) -> dict[int, int]:
    """For each mark whose name is one of the labels, which one."""
    places = {label: i for i, label in enumerate(known) if label}
    if len(places) < len(known):  # labels that read alike cannot tell bars apart
        places = {label: i for label, i in places.items() if known.count(label) == 1}
    owners = {mark: places[name] for mark, name in enumerate(names) if name in places}
    marks = [mark for mark in range(len(names)) if mark not in owners]
    free = [i for i in places.values() if i not in owners.values()]
    if max(len(marks), len(free)) > _MAX_LOOSE:
        return owners
    # "Group A" is "A" and "Mon" is "Monday", but only if all the rest pair off in that way:
    # "not spam" is not "spam".
    guesses = [[i for i in free if _resembles(names[mark], known[i])] for mark in marks]
    paired = {mark: fits[0] for mark, fits in zip(marks, guesses, strict=True) if len(fits) == 1}
    return owners | paired if len(set(paired.values())) == len(marks) else owners


def _resembles(name: Words, label: Words) -> bool:
    if set(label) <= set(name):
        return True
    if not (len(name) == len(label) == 1 and isinstance(name[0], str)):
        return False
    return isinstance(label[0], str) and (
        name[0].startswith(label[0]) or label[0].startswith(name[0])
    )


def on_scale(places: Floats, labels: Floats) -> dict[int, int]:
    """On an axis of numbers, a mark bears the label that it stands nearest to."""
    order = np.argsort(labels)
    ordered = labels[order]
    step = np.diff(ordered).min() if len(labels) > 1 else 1.0
    # A bin from k to k + 1 holds k.
    centres = places - 1e-6 * step
    nearest = np.searchsorted((ordered[:-1] + ordered[1:]) / 2, centres)
    close = np.flatnonzero(np.abs(centres - ordered[nearest]) <= step / 2)
    return dict(zip(close.tolist(), order[nearest[close]].tolist(), strict=True))


def owners_of(names: Sequence[str], labels: Sequence[Any]) -> dict[int, int]:
    """For each name that is one of the labels, which one. Names may repeat."""
    distinct = [name for name in dict.fromkeys(names) if name]
    found = recognise(list(map(words_of, distinct)), list(map(words_of, labels)))
    by_name = {distinct[name]: label for name, label in found.items()}
    return {mark: by_name[name] for mark, name in enumerate(names) if name in by_name}


def may_bear(names: Sequence[str], labels: Sequence[Any], places: Floats | None = None) -> Flags:
    """For each mark and label, whether the mark may stand for it. Labels may repeat.

    A mark that bears one label stands for no other, and one with an unforeseen name for any.
    """
    known = list(dict.fromkeys(labels))
    numbers = list(map(words_of, known))
    if places is not None and not any(names) and all(map(is_number, numbers)):
        owners = on_scale(places, np.array(numbers, float).ravel())
    else:
        owners = owners_of(names, known)
    owner = np.array([owners.get(mark, -1) for mark in range(len(names))], int)[:, None]
    allowed: Flags = (owner < 0) | (owner == [known.index(label) for label in labels])
    return allowed


def paired(fits: Flags) -> NDArray[np.int_]:
    """For each column, a row of its own that it fits, or -1. As many as possible have one."""
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import maximum_bipartite_matching

    return np.asarray(maximum_bipartite_matching(csr_matrix(fits), perm_type="row"), int)


def pairs_off(fits: Flags) -> bool:
    """Whether each column has a row of its own that it fits."""
    return bool(fits.any(axis=0).all() and (paired(fits) >= 0).all())
