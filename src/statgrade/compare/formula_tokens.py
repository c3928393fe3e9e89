"""Cuts a typed formula into numbers, symbols, functions and signs, whatever its notation."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from statgrade.compare.forms import FormError

MAX_LENGTH = 500
FUNCTIONS = {
    spelling: spellings.split()[0]
    for spellings in (
        *("sqrt root", "log ln", "abs absolute fabs", "factorial fact", "power pow"),
        *("comb binom binomial choose nCr nCk C", "gamma Gamma", "ceil ceiling"),
        *("min minimum", "max maximum", "cdf Phi pnorm", "ppf qnorm", "arcsin asin", "arctan atan"),
        *("arctanh atanh artanh", "frac dfrac tfrac", "exp", "log2", "log10", "square", "floor"),
        *("sin", "cos", "tan", "tanh", "logit", "expit"),
    )
    for spelling in spellings.split()
}
GREEK = {
    letter: (str.title if letter.isupper() else str.lower)(unicodedata.name(letter).split()[-1])
    for letter in "αβγδεζηθικμνξπρστυφχψωΓΔΘΣΦΩ"
} | {"λ": "lambda", "Λ": "Lambda"}
_SIGNS = {"−": "-", "–": "-", "—": "-", "×": "*", "·": "*", "⋅": "*", "∙": "*", "∗": "*", "÷": "/"}
_SIGNS |= {"⁄": "/", "∕": "/", "≈": "=", "√": " sqrt ", "$": "", "`": "", "ˆ": "^"}
_ACCENTS = {"\u0302": "hat", "\u0304": "bar", "\u0305": "bar", "\u0303": "tilde"}
# Outside a raw string, Python reads the start of \frac or \times as a control character.
_ESCAPES = {"\a": "a", "\b": "b", "\f": "f", "\v": "v", "\t": "t", "\r": "r", "\n": "n"}
_REWRITES = (
    (r"#.*", ""),
    (r"^([\w ]{2,}):|:=", r"\1="),
    (r"\\(left|right|[bB]igg?[lr]?|displaystyle|q?quad)(?![a-zA-Z])|\\[,;:! ()\[\]]", " "),
    (r"\\(?:text|mathrm|mathit|operatorname)\s*\{([^{}]*)\}", r" \1"),
    (r"\\(?:cdot|times)", "*"),
    (r"\\div", "/"),
    (r"\\approx", "="),
    (r"\\[lr]?vert", "|"),
    (r"\\var(?=epsilon|phi|theta)", r"\\"),
    (r"\\overline", r"\\bar"),
    (r"\\(?:wide)?(hat|bar|tilde)\s*(?:\{\s*\\?(\w+)\s*\}|\\([a-zA-Z]+)|(\w))", r" \2\3\4\1"),
    (r"_\s*\{([^{}]*)\}", lambda m: "_" + re.sub(r"[\\\s]", "", m[1])),
    (r"_\\", "_"),
    (r"\{([^{}]*)\\over\b([^{}]*)\}", r"{(\1)/(\2)}"),
    (r"\{([^{}]*)\\choose([^{}]*)\}", r" comb(\1,\2)"),
    (r"\b(\w+) ?(?: choose |(?<=\b[a-z])C(?=(?:[a-z]|\d+)\b)) ?(\w+)", r" comb(\1,\2)"),
    (r"(\\[dt]?frac)\s*(\w)\s*(\w|(?=[{\\]))", lambda m: f"{m[1]}{{{m[2]}}} {m[3]} "),
    (r"\b(?:scipy\.)?(?:stats\.|st\.)?norm\.(?=cdf|ppf)", " "),
    (r"(?<![a-zA-Z])(?:np|numpy|math|sp|sym|sympy|(?:scipy\.)?special)\.(?=[a-zA-Z])", ""),
    (r"\b([a-zA-Z]+)[- ](hat|bar)\b", r"\1\2"),
    (r"lamda", "lambda"),
    (r"\*\*", "^"),
    (r"^\s*Eq\([^,]*,(.*)\)\s*$", r"\1"),
)
_TOKEN = re.compile(
    r"(?P<space>\s*)(?:(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
    r"|(?P<word>\\?[a-zA-Z][a-zA-Z0-9_]*)|(?P<sign>\S))",
    re.ASCII,
)


class NotationError(FormError):
    """The formula may be sound, but is written in a way that cannot be read here."""


class Token(NamedTuple):
    sort: Literal["number", "symbol", "constant", "function", "sign", "end"]
    text: str
    is_spaced: bool = False


def in_ascii(text: str) -> str:
    """Rewrite LaTeX, Python and mathematical characters in one plain notation."""
    if len(text) > MAX_LENGTH:
        raise NotationError(f"it has more than {MAX_LENGTH} characters")
    escaped = r"[\a\b\f\v]|\t(?=imes|ext|heta|au|ilde|frac|an)|\r(?=ight|ho|vert)|\n(?=u\b)"
    text = re.sub(escaped, lambda m: "\\" + _ESCAPES[m[0]], text)
    text = re.sub("[⁰¹²³⁴-⁹⁺⁻ⁿᵏˣ]+", r"^(\g<0>)", re.sub("[¼-¾⅓⅔]", r"(\g<0>)", text))
    text = unicodedata.normalize("NFKD", text).translate(str.maketrans(_SIGNS | _ACCENTS | GREEK))
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return text.strip().rstrip(".;")


def key_of(symbol: str) -> str:
    """One spelling for `p̂_1`, `\\hat{p}_1`, `p1_hat` and `phat1`."""
    key = re.sub(r"[\\_\s]", "", in_ascii(symbol))
    return re.sub(r"(\d+)(hat|bar|tilde)$", r"\2\1", key)


@lru_cache(64)
def _vocabulary(symbols: tuple[str, ...]) -> dict[str, Token]:
    """Each known spelling, the longest first. The question's symbols win over all else."""
    known = {spelling: Token("function", name) for spelling, name in FUNCTIONS.items()}
    known |= {"pi": Token("constant", "pi"), "e": Token("constant", "e")}
    known["E"] = known["e"]  # as sympy prints it
    keys = [key_of(symbol) for symbol in symbols]
    for name, key in zip(symbols, keys, strict=True):
        if [other.lower() for other in keys].count(key.lower()) == 1:
            for spelling in (key.lower(), key.upper(), key.capitalize()):
                known.setdefault(spelling, Token("symbol", name))
    for name, key in zip(symbols, keys, strict=True):
        for spelling in (key, re.sub(r"(hat|bar|tilde)(\d+)$", r"\2\1", key)):
            known[spelling] = Token("symbol", name)
    if "lam" in keys:  # Python does not let `lambda` be a name
        known.setdefault("lambda", known["lam"])
    elif "lambda" in keys:
        known.setdefault("lam", known["lambda"])
    for spelling in ("Sqrt", "SQRT", "Abs", "Exp", "Ln", "LN", "Log", "Min", "Max"):
        known.setdefault(spelling, known[spelling.lower()])
    return dict(sorted(known.items(), key=lambda item: -len(item[0])))


def split_word(word: str, symbols: Collection[str], following: str = "") -> list[Token] | None:
    """A word as known names run together, such as `np` or `2pisigma`. None if it is not."""
    known = _vocabulary(tuple(symbols))
    places = [place for place, letter in enumerate(word) if letter != "_"]
    letters = word.replace("_", "")
    # From the end: how each tail of the word can be split. No name starts within a subscript.
    tails: dict[int, list[Token]] = {len(letters): []}
    for start in reversed(range(len(letters))):
        if start and word[places[start] - 1] == "_":
            continue
        for spelling, token in known.items():
            if not letters.startswith(spelling, start):
                continue
            rest = letters[start + len(spelling) :]
            is_e, is_c = token == Token("constant", "e"), token == Token("function", "comb")
            if is_e and len(letters) > 1 and (rest or following != "^"):
                continue  # `se` is no product
            if is_c and (rest or following not in ("(", "{")):
                continue
            if token.sort == "function" and rest.isdigit():
                tails[start] = [token, Token("number", rest)]
            elif start + len(spelling) in tails:
                tails[start] = [token, *tails[start + len(spelling)]]
            else:
                continue
            break
    return tails.get(0)


def _scan(text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each token, with the character that follows it."""
    return ((found, text[found.end() :].lstrip()[:1]) for found in _TOKEN.finditer(text))


def tokens(text: str, symbols: Collection[str]) -> list[Token]:
    """Cut up text from `in_ascii`. Raises FormError for what is not known."""
    cut, unknown = [], []
    for found, following in _scan(text):
        if word := found["word"]:
            pieces = split_word(word.lstrip("\\"), symbols, following) or []
            if not pieces or re.fullmatch(r"\\.", word):  # `a\\b` is no product
                unknown.append(word)
        elif found["sign"] and found["sign"] not in "+-*/^!%|,()[]{}":
            raise NotationError(f"it holds the sign {found['sign']!r}")
        else:
            pieces = [Token("sign" if found["sign"] else "number", found[0].strip())]
        is_spaced = bool(found["space"])
        cut += [one._replace(is_spaced=is_spaced and not i) for i, one in enumerate(pieces)]
    if unknown:
        raise _unknown(list(dict.fromkeys(unknown)), text, symbols)
    return cut


def _unknown(words: list[str], text: str, symbols: Collection[str]) -> FormError:
    allowed = ", ".join(f"`{symbol}`" for symbol in symbols) or "numbers"
    for word in words:
        is_call = len(word) > 2 and f"{word}(" in text
        is_prose = len(word) > 1 and re.search(rf"\b{re.escape(word)} [a-zA-Z]", text)
        if word.lstrip("\\") not in GREEK.values() and (word[0] == "\\" or is_call or is_prose):
            return NotationError(f"`{word[:30]}` is not known here. Write it in terms of {allowed}")
    named = " and ".join(f"`{word[:30]}`" for word in words[:3])
    return FormError(f"it uses {named}. Write it in terms of {allowed}")


def symbols_in(text: str) -> list[str]:
    """The symbols of an author's formula. A word is one symbol, unless it is plainly a product."""
    symbols: list[str] = []
    words = [(found["word"], following) for found, following in _scan(text) if found["word"]]
    for written, following in sorted(words, key=lambda pair: len(pair[0])):
        word = written.lstrip("\\")
        is_bare = word in ("gamma", "E") and following != "("
        pieces = split_word(word, symbols, following)
        # `N` beside `n` is a symbol of its own.
        if pieces and not is_bare and (len(pieces) > 1 or pieces[0].sort != "symbol"):
            continue
        is_product = word in ("np", "pq", "npq") or (len(word) == 2 and following == "(")
        for name in list(word) if is_product and word.isalpha() and word != "mu" else [word]:
            if key_of(name) not in map(key_of, symbols):
                symbols.append(name)
    return sorted(symbols)
