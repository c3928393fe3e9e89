"""Cuts a student's own work into passages, in a form that a disguise leaves unchanged.

A passage is a statement of code or a clause of text. A statement's form has no comments, layout,
brackets or labels, and its variables are numbered in order of appearance. Nothing is parsed, so a
cell with a syntax error or a magic counts like any other.
"""

import builtins
import keyword
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from statgrade.collect.notebook import Cell
from statgrade.collect.pictures import ADDRESS

_TOKEN = re.compile(
    r"""\#[^\n]*
    | [rRbBfFuU]{0,2} (?: \"\"\".*?(?:\"\"\"|\Z) | '''.*?(?:'''|\Z)
                        | "(?:\\.|[^"\\\n])*"? | '(?:\\.|[^'\\\n])*'? )
    | (?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?
    | \w+ | \\\n | \n | [-+*/<>=!]= | \*\* | // | \S""",
    re.VERBOSE | re.DOTALL,
)
_CLAUSE = re.compile(r"[.,;:!?][*_]*\s+|\n\s*\n|\n\s*[-*#>]+\s")
_WORD = re.compile(r"[^\W_]+")
_KEPT = {*keyword.kwlist, *dir(builtins)} - {"_", "__", "___"}
_LAYOUT = {"(", ")", ",", "]", "}", "\\\n"}
_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_RUN = 4  # this many words in a row, as in the handout, are taken from it
_FREE = 4  # anyone would write a passage of this many words or symbols
_HEAVIEST = 25  # so that one long passage, such as a table of numbers, decides nothing
_MAX_SHOWN = 240
_MAX_PASSAGES = 2000


class Passage(NamedTuple):
    size: int  # its words or symbols, beyond the handout's and those that anyone would write
    is_code: bool
    text: str  # as written


Work = dict[str, Passage]  # by form


def _statements(source: str) -> Iterator[tuple[list[str], str]]:
    """Yield each statement's tokens and text. A block's heading is a statement."""
    tokens: list[str] = []
    depth = start = end = 0
    for match in _TOKEN.finditer(source):
        token = match[0]
        if token[0] == "#" or (token == "\n" and depth > 0):
            continue
        if token in "\n;" or (token == ":" and depth <= 0 and tokens and tokens[0] in _KEPT):
            if tokens:
                yield tokens, source[start:end]
            tokens, depth = [], 0
            continue
        if not tokens:
            start = match.start()
        depth += _DEPTH.get(token, 0)
        end = match.end()
        tokens.append(token)
    if tokens:
        yield tokens, source[start:end]


def _code_form(tokens: list[str]) -> str:
    form, depth = [], 0
    variables: dict[str, str] = {}
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        depth += _DEPTH.get(token, 0)
        if token in _LAYOUT:
            continue
        if token.isidentifier():
            is_option = after == "=" and depth > 0 and tokens[0] != "def"
            if not (token in _KEPT or before == "." or is_option):
                token = variables.setdefault(token, f"v{len(variables)}")
        elif token[-1] in "\"'":
            token = token.strip("\"'") if before == "[" else '"'  # a column's name cannot change
        elif token[-1].isdigit() or token[0].isdigit():
            token = _number(token)
        form.append(token)
    return " ".join(form)


def _number(token: str) -> str:
    try:
        return repr(float(token))
    except ValueError:
        return token


def _words(tokens: list[str]) -> list[str]:
    return [t.strip("\"'") for t in tokens if t not in _LAYOUT and t != "."]


def _cut(cell: Cell) -> Iterator[tuple[str, list[str], str]]:
    """Yield the form, the words and the text of each passage."""
    if cell.is_code:
        for tokens, text in _statements(cell.source):
            if tokens[0] not in ("import", "from", "check", "%", "!"):
                yield _code_form(tokens), _words(tokens), text
    else:
        for text in _CLAUSE.split(ADDRESS.sub("", cell.source)):
            words = _WORD.findall(text.casefold())
            yield "#" + " ".join(words), words, text.strip()


def _runs(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[i:] for i in range(_RUN)), strict=False)


class Given:
    """What students were handed. None of it is evidence, even as part of a passage."""

    def __init__(self, cells: Iterable[Cell] = ()) -> None:
        self._cells = set(cells)
        self._forms: set[str] = set()
        self._runs: set[tuple[str, ...]] = set()
        for cell in self._cells:
            # Code may also be given in a comment, or quoted in the text.
            quoted = Cell(True, re.sub("[#`]", "\n", cell.source))
            self._forms.update(form for form, _, _ in _cut(cell))
            for _, words, _ in (*_cut(cell), *_cut(quoted)):
                self._runs.update(_runs(words))

    def own_work(self, cells: Iterable[Cell]) -> Work:
        work: Work = {}
        for cell in (cell for cell in cells if cell not in self._cells):
            for form, words, text in _cut(cell):
                if len(words) <= _FREE or form in self._forms or len(work) == _MAX_PASSAGES:
                    continue
                starts = (i for i, run in enumerate(_runs(words)) if run in self._runs)
                given = {place for i in starts for place in range(i, i + _RUN)}
                if (size := min(len(words) - len(given) - _FREE, _HEAVIEST)) > 0:
                    shown = text if len(text) <= _MAX_SHOWN else f"{text[:_MAX_SHOWN]}…"
                    work.setdefault(form, Passage(size, cell.is_code, shown))
        return work
