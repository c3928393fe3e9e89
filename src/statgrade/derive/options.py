"""What an author declares as keywords of `check` and `start`. None of it reaches a handout."""

import ast
import re
from dataclasses import dataclass, field
from difflib import get_close_matches

from statgrade.errors import StatgradeError

# These hold code or data, which is run with the references. The others hold plain values.
CODE_OPTIONS = ("test", "held_back", "also", "mistakes", "examples")
FORM_OPTIONS = ("tolerance", "within", "ordered", "index", "dtypes")
OPTIONS = (
    *CODE_OPTIONS,
    *FORM_OPTIONS,
    *("points", "bonus", "few", "practice", "without", "options", "several", "accept", "symbols"),
    *(
        "at_least",
        "at_most",
        "equivalent",
        "random",
        "independent",
        "rubric",
        "completion",
        "min_words",
    ),
)
_MAGIC = re.compile(r"^([ \t]*)(%%?[a-z]|[!?]).*", re.MULTILINE)
_KEYWORDS = {"check": OPTIONS, "start": ("exam",)}


@dataclass(frozen=True)
class Declaration:
    """One call of `check` or `start` that has keywords."""

    function: str
    names: tuple[str, ...]
    keywords: dict[str, ast.expr] = field(hash=False)


def refuse_unknown(function: str, keywords: list[str], place: str) -> None:
    known = _KEYWORDS[function]
    for keyword in (keyword for keyword in keywords if keyword not in known):
        near = get_close_matches(keyword, known, 1)
        advice = f"Did you mean `{near[0]}`?" if near else f"It takes {', '.join(sorted(known))}."
        raise StatgradeError(f"{place}: `{function}` has no option `{keyword}`. {advice}")


def declarations(source: str, place: str) -> list[tuple[ast.Call, Declaration]]:
    """The cell's calls that have keywords."""
    try:
        tree = ast.parse(_MAGIC.sub(r"\1pass", source))
    except SyntaxError:
        return []  # stripping the cell will say what is wrong
    found = []
    whole = [getattr(statement, "value", None) for statement in tree.body]
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        function = getattr(call.func, "id", "")
        names = [getattr(argument, "value", None) for argument in call.args]
        is_ours = function == "check" or (function == "start" and "statgrade.preview" in source)
        if not (is_ours and call.keywords):
            continue
        if call not in whole or not names or not all(isinstance(name, str) for name in names):
            raise StatgradeError(
                f"{place}: a `{function}` with options has to be a statement of its own, with its "
                f'names in quotes, as in `check("spread", points=2)`'
            )
        keywords = {keyword.arg or "**": keyword.value for keyword in call.keywords}
        refuse_unknown(function, list(keywords), place)
        found.append((call, Declaration(function, tuple(map(str, names)), keywords)))
    return sorted(found, key=lambda pair: (pair[0].lineno, pair[0].col_offset))


def without_options(source: str, calls: list[tuple[ast.Call, Declaration]]) -> str:
    """The cell with only the names left in these calls. A written answer's check is left out."""
    lines = [line.encode() for line in source.split("\n")]  # offsets count bytes
    for call, declared in reversed(calls):
        first, last = call.lineno - 1, (call.end_lineno or 1) - 1
        names = ", ".join(f'"{name}"' for name in declared.names)
        is_written = not declared.keywords.keys().isdisjoint(("rubric", "completion"))
        bare = "" if is_written else f"{declared.function}({names})"
        before, after = lines[first][: call.col_offset], lines[last][call.end_col_offset :]
        lines[first : last + 1] = [before + bare.encode() + after]
    return b"\n".join(lines).decode().strip("\n")
