"""Compares people's names across systems that write them differently."""

import re
import unicodedata


def name_key(name: str) -> tuple[str, ...]:
    """Equal for "Doe, Jané" and "jane doe"."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return tuple(sorted(re.findall(r"[^\W_]+", plain.casefold())))


def same_person(name: str, other: str) -> bool:
    """One name may lack a middle name, or be absent. A shared surname is not enough."""
    first, second = _words(name), _words(other)
    if first <= second or second <= first:
        return True
    return _is_joined_name(first, second) or _is_joined_name(second, first)


def _words(name: str) -> set[str]:
    """Without initials or apostrophes."""
    words = name_key(re.sub("['\u2019]", "", name))
    return {word for word in words if not re.fullmatch("[a-z]", word)}


def _is_joined_name(joined: set[str], words: set[str]) -> bool:
    """Canvas makes one word of a name."""
    if len(joined) != 1:
        return False
    (text,) = joined
    leftover = re.sub("|".join(sorted(words, key=len, reverse=True)), "", text)
    return not leftover or all(word in text for word in words)
