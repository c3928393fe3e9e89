"""Compares short texts: the same, the same but for a typo, in doubt, or different."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product, starmap
from math import isclose

from statgrade.compare.formula_tokens import GREEK
from statgrade.compare.terms import CONTRASTS, SYNONYMS, TERMS

Words = tuple[str, ...]
MAX_WORDS = 40
_DESCRIPTION = 3  # so many words may describe the right thing in none of the accepted ones
_SPELT = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "%": "percent", "&": "and"}
_SPELT |= {word: str(n) for n, word in enumerate("zero one two three four five".split())}  # noqa: SIM905
_SIGNS = {"−": "-", "’": "'", "≤": "<=", "≥": ">="} | {k: f" {v} " for k, v in GREEK.items()}
_NEGATION = re.compile(
    r"\b(fail(s|ed)? to|(do|does|did|can) ?(not|n'?t)|can'?t|non|no|never)\b"
    r"|\bnon(?=[a-z]{4})|n't\b"
)
_WORD = re.compile(r"(?:(?<!\w)-)?\d*\.?\d+|[^\W\d_]+|[<>!]=|[<>=%&+]|(?<=\w)-$")
_RUN_ON = r"\b(one|two)(?=sided|tail|way|sample)"
_OPPOSING = ("in", "un", "im", "ir", "il", "a", "ab", "dis", "anti")
_FILLERS = {"it", "is", "are", "was", "of", "to", "in", "and", "or", "this", "that", "they", "we"}
_GENERIC = {"error", "test", "distribution", "hypothesis", "plot", "chart", "model", "variable"}
_GENERIC |= {"method", "theorem", "rule", "law", "paradox", "bias", "study", "design", "data"}
# These make a term only with their noun: a standard error is not "standard".
_VAGUE = {"standard", "sample", "sampling", "mean", "square", "squared", "random", "probability"}
_PLURALS = (
    *(("", "s"), ("", "es"), ("y", "ies"), ("is", "es"), ("um", "a"), ("on", "a")),
    *(("ix", "ices"), ("ex", "ices"), ("us", "i")),
)


def words_of(text: str) -> Words:
    """Its words, without case, accents, punctuation or articles, and with one word for "not"."""
    text = unicodedata.normalize("NFKD", text.replace("≠", "!=")).translate(str.maketrans(_SIGNS))
    text = "".join(letter for letter in text.casefold() if not unicodedata.combining(letter))
    text = _NEGATION.sub(" not ", re.sub(r"[_\s]+", " ", text)).replace("'", "")
    text = re.sub(r"\btype ?(i+|l+)(?= |-|$|error)", lambda m: f"type {len(m[1])} ", text)
    text = re.sub(r"\bchi ?\^?2", "chi square", re.sub(_RUN_ON, r"\1 ", text))
    found = [_SPELT.get(word, word) for word in _WORD.findall(text.strip())]
    # The "a" of "group A" or "A > B" is no article.
    return tuple(
        re.sub(r"^\.", "0.", word)
        for word, following in zip(found, [*found[1:], ""], strict=False)
        if word not in ("a", "an", "the") or not following.isalnum() or following in _FILLERS
    )


def _is_same_word(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=lambda word: (len(word), word.endswith(("es", "a"))))
    return one == other or any(
        len(a) > 2 and a.endswith(single) and b == a.removesuffix(single) + plural
        for single, plural in _PLURALS
        for a, b in ((short, long), (long, short))
    )


def distance(one: str, other: str) -> int:
    """How many letters are added, lost, changed or swapped. Anything above 3 counts as 4."""
    if abs(len(one) - len(other)) > 3 or len(one) > 60:
        return 4
    rows = [list(range(len(other) + 1))]
    for i, a in enumerate(one, 1):
        row = [i]
        for j, b in enumerate(other, 1):
            cost = min(row[-1] + 1, rows[-1][j] + 1, rows[-1][j - 1] + (a != b))
            if i > 1 and j > 1 and (a, one[i - 2]) == (other[j - 2], b):
                cost = min(cost, rows[-2][j - 2] + 1)
            row.append(cost)
        rows.append(row)
    return min(4, rows[-1][-1])


def _is_typo(typed: str, meant: str) -> bool:
    """Whether it can only be a slip for this word. A prefix or another term changes the meaning."""
    if len(meant) < 5 or not (typed + meant).isalpha() or typed[0] != meant[0]:
        return False
    gap = min(distance(typed, meant), distance(typed.removesuffix("s"), meant))
    is_long = len(meant) >= 10 and (typed[:4], typed[-1]) == (meant[:4], meant[-1])
    if gap > (2 if is_long else 1) or _are_opposed(typed, meant):
        return False
    rivals = (term for term in TERMS if distance(typed, term) <= gap)
    return all(_is_same_word(term, meant) or _are_synonyms(term, meant) for term in rivals)


def _are_synonyms(one: str, other: str) -> bool:
    return any(_is_among(one, group) and _is_among(other, group) for group in SYNONYMS)


def _is_among(word: str, group: set[str]) -> bool:
    return word in group or word.removesuffix("s") in group


def _are_opposed(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    for prefix in filter(long.startswith, _OPPOSING if len(short) > 3 else ()):
        stem = long.removeprefix(prefix)
        is_mistyped = len(stem) > 6 and distance(stem, short) == 1
        if _is_same_word(stem, short) or (is_mistyped and distance(long, short) > len(prefix)):
            return True
    if one[-1].isdecimal() and other[-1].isdecimal():
        return not _are_one_number(one, other)
    if len(long) == 1 and (one + other).isalpha():
        return one != other
    return not _are_synonyms(one, other) and any(
        any(_is_among(one, side) for side in line) and any(_is_among(other, side) for side in line)
        for line in CONTRASTS
    )


def _are_one_number(one: str, other: str) -> bool:
    """As they stand, or as a share and a percentage."""
    if not (one[-1].isdecimal() and other[-1].isdecimal()):
        return False
    a, b = sorted((float(one), float(other)))
    return a == b or isclose(100 * a, b)


def _line_up(found: Words, wanted: Words, is_alike: Callable[[str, str], bool]) -> bool:
    """Whether they match word for word, wherever either puts its spaces."""

    def joined(words: Words, start: int) -> Iterator[tuple[str, int]]:
        for end in range(start + 1, min(start + 5, len(words)) + 1):
            if end - start > 1 and words[end - 2][-1].isdigit() and words[end - 1][0].isdigit():
                return
            yield "".join(words[start:end]), end

    @cache
    def matches_from(i: int, j: int) -> bool:
        if i == len(found) or j == len(wanted):
            return (i, j) == (len(found), len(wanted))
        return any(
            # Across a space, one letter more may be a word more: "sample" and "sample t".
            (is_alike(a, b) if (k, m) == (i + 1, j + 1) else a == b or _is_run_on(a, b))
            and matches_from(k, m)
            for (a, k), (b, m) in product(joined(found, i), joined(wanted, j))
        )

    return len(found) <= MAX_WORDS and matches_from(0, 0)


def _is_run_on(one: str, other: str) -> bool:
    return min(len(one), len(other)) > 4 and _is_same_word(one, other)


def is_same(found: Words, wanted: Words) -> bool:
    return _line_up(found, wanted, _is_same_word)


def is_mistyped(found: Words, wanted: Words) -> bool:
    """Whether it is the same but for slips of the finger, if any."""
    return _line_up(found, wanted, lambda a, b: _is_same_word(a, b) or _is_typo(a, b))


def is_shortened(found: Words, wanted: Words) -> bool:
    """Whether it leaves out only a last noun that the question implies, as "type II" does."""
    *rest, last = wanted or ("",)
    if not (rest and _is_among(last, _GENERIC)) or rest[-1] in _VAGUE | _FILLERS | {"not"}:
        return False
    return is_mistyped(found, tuple(rest))


def contradicts(found: Words, wanted: Words) -> bool:
    """Whether it is this wording, or a part of it, with one thing turned into its opposite."""
    mine, theirs = ([w for w in words if w not in _FILLERS] for words in (found, wanted))
    is_negated = (mine.count("not") + theirs.count("not")) % 2 == 1
    if len(mine) > 1 or len(theirs) > 1:
        mine, theirs = ([word for word in words if word != "not"] for words in (mine, theirs))
    else:
        is_negated = False
    if is_negated:
        return bool(mine) and is_mistyped(tuple(mine), tuple(theirs))
    for start in range(len(theirs) - len(mine) + 1):
        pairs = zip(mine, theirs[start:], strict=False)
        changed = [(a, b) for a, b in pairs if not (_is_same_word(a, b) or _is_typo(a, b))]
        if len(changed) == 1 and _are_opposed(*changed[0]):
            return not any(_is_same_word(changed[0][0], word) for word in theirs)
    return False


def resembles(found: Words, wanted: Words) -> bool:
    """Whether it has enough in common with this wording that it may mean the same."""
    mine, theirs = ([w for w in words if w not in _FILLERS] for words in (found, wanted))
    if len(mine) >= _DESCRIPTION or not "".join(mine).isascii():
        return True
    if any(_are_related(a, b) for a, b in product(mine, theirs)):
        return True
    # The opposite of an opposite, as "accept" is of "not reject".
    if ("not" in mine) != ("not" in theirs) and any(starmap(_are_opposed, product(mine, theirs))):
        return True
    initials = ("".join(word[0] for word in words) for words in (mine, theirs, found, wanted))
    whole = "".join(mine), "".join(theirs)
    is_abbreviated = any(len(short) > 1 and short in whole for short in initials)
    return is_abbreviated or distance(*whole) <= min(3, len(whole[1]) // 3)


def _are_related(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return (
        one == other
        or (len(short) > 2 and short in long)
        or one[:4] == other[:4]
        or distance(one, other) <= min(3, len(long) // 3)
        or _are_synonyms(one, other)
        or _are_one_number(one, other)
    )
