"""Compares people's names across systems that write them differently."""

import re
import unicodedata


def name_key(name: str) -> tuple[str, ...]:
    """Reduce a name to its sorted words, so that "Doe, Jané" and "jane doe" are equal."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return tuple(sorted(re.findall(r"[^\W_]+", plain.casefold())))


def same_person(name: str, other: str) -> bool:
    """Tell whether two names could be one person's.

    Either may lack a middle name, or be empty. A shared surname is not enough.
    """
    first, second = _words(name), _words(other)
    if first <= second or second <= first:
        return True
    return _is_joined_name(first, second) or _is_joined_name(second, first)


def _words(name: str) -> set[str]:
    """Split a name into words, dropping initials and apostrophes."""
    words = name_key(re.sub("['\u2019]", "", name))
    return {word for word in words if not re.fullmatch("[a-z]", word)}


def _is_joined_name(joined: set[str], words: set[str]) -> bool:
    """Tell whether `joined` is `words` run together, as Canvas writes "doejane"."""
    if len(joined) != 1:
        return False
    (text,) = joined
    leftover = re.sub("|".join(sorted(words, key=len, reverse=True)), "", text)
    return not leftover or all(word in text for word in words)
