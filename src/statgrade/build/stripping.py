"""Removes solutions with Otter, and refuses whatever Otter would let slip through.

This is the only module that calls Otter's solution handling.
"""

import ast
import io
import re
import tokenize
from difflib import SequenceMatcher

from otter.assign.solutions import remove_ignored_lines, replace_solutions

from statgrade.build.staff_content import block_marker, staff_code, staff_prose
from statgrade.grading.written import PLACEHOLDER

_LINE_MARKERS = ("# SOLUTION", "#SOLUTION", "# SOLUTION NO PROMPT", "# SEED", "# IGNORE")
_BLOCK_MARKERS = (
    "# BEGIN SOLUTION",
    "# BEGIN SOLUTION NO PROMPT",
    "# END SOLUTION",
    "# BEGIN IGNORE",
    "# END IGNORE",
)
_PROMPT = ("# BEGIN PROMPT", "# END PROMPT")
_LOOKALIKES = ("solution", "beginsolution", "endsolution", "solutionnoprompt")
_PROSE_BLOCK = re.compile(r"^<!-- BEGIN SOLUTION -->\n(.*?)\n<!-- END SOLUTION -->$", re.S | re.M)
_IGNORED_CELL = re.compile(r"##\s*ignore\s*##|#+\s*ignore[ \t]*(\n|$)", re.IGNORECASE)


class MarkerError(Exception):
    """A cell cannot be stripped safely."""


def refuse(reason: str | None) -> None:
    if reason:
        raise MarkerError(reason)


def is_ignored(source: str) -> bool:
    """Whether the whole cell is left out."""
    return bool(_IGNORED_CELL.match(source.lstrip()))


def _similarity(text: str, word: str) -> float:
    return SequenceMatcher(None, text, word).ratio()


def _is_misspelt_solution(word: str) -> bool:
    """Whether the word is a typo like `soluton`, and not a real word like `resolution`."""
    if word.startswith("sol"):
        return _similarity(word, "solution") >= 0.75
    return len(word) <= 9 and _similarity(word, "solution") >= 0.87


def _looks_like_marker(text: str) -> bool:
    words = re.findall(r"[a-z]+", text.lower())
    close = any(_similarity("".join(words), marker) >= 0.8 for marker in _LOOKALIKES)
    names_it = any(_is_misspelt_solution(re.sub("^(begin|end)", "", word)) for word in words)
    opens = re.match(
        r"\W*((begin|start|end)[\W_]*(solution|soln?\b|(answer|hidden)s?\W*$|hidden\W*test)"
        r"|solution\W*($|:)|soln?\W*$)",
        text.lower(),
    )
    shouted = re.search(r"(?<![A-Z])SOLUTION|^\s*(IGNORE|SEED|HIDDEN( TESTS?)?)\s*$", text)
    return (close and names_it) or bool(opens) or bool(shouted)


def _without_ignored(lines: list[str]) -> list[str]:
    try:
        return list(remove_ignored_lines(lines))
    except AssertionError as error:
        raise MarkerError(str(error).split(" in [")[0]) from None


def _as_python(lines: list[str]) -> str:
    """Replace magics by `pass`. Their comments stay, so that their markers are still checked."""
    return (
        "\n".join(
            re.sub(r"^(\s*)(%%?[a-z]|[!?]|[\w.]+\?)[^#]*", r"\1pass ", line) for line in lines
        )
        + "\n"
    )


def _check_markers(lines: list[str]) -> None:
    try:
        tokens = list(tokenize.generate_tokens(io.StringIO(_as_python(lines)).readline))
    except (tokenize.TokenError, SyntaxError) as error:
        raise MarkerError(f"it is not valid Python ({error.args[0]})") from error
    statement: list[tokenize.TokenInfo] = []
    for place, token in enumerate(tokens):
        if token.type == tokenize.NEWLINE:
            statement = []
        elif token.type == tokenize.COMMENT:
            whole = bool(statement) and tokens[place + 1].type == tokenize.NEWLINE
            whole = (
                whole and statement[0].start[0] == token.start[0] and statement[-1].string != ":"
            )
            _check_comment(token.string.rstrip(), token.start[0], whole, alone=not statement)
        elif token.type not in (tokenize.NL, tokenize.INDENT, tokenize.DEDENT):
            statement.append(token)


def _check_comment(comment: str, line: int, whole_statement: bool, alone: bool) -> None:
    if comment in _BLOCK_MARKERS:
        if not alone:
            raise MarkerError(
                f"line {line}: `{comment}` needs a line of its own, between statements"
            )
    elif comment.endswith(_LINE_MARKERS):
        if not whole_statement:
            raise MarkerError(
                f"line {line}: `{comment}` hides only its own line, which is not a whole "
                "statement. Use `# BEGIN SOLUTION` and `# END SOLUTION`"
            )
    elif any(map(_looks_like_marker, comment.split("#"))):
        if "SOLUTION" not in comment.upper():
            refuse(block_marker(comment))
        raise MarkerError(
            f"line {line}: `{comment}` looks like a misspelt marker. Write `# SOLUTION`, "
            "`# BEGIN SOLUTION` or `# END SOLUTION`"
        )


def _check_stub(line: str, number: int) -> None:
    """Refuse a line whose stub would show part of the solution, as Otter's pattern can."""
    (stub,) = replace_solutions([line], "python")
    if stub.strip() == "...":
        return
    try:
        kept, original = (ast.parse(text.strip()).body[0] for text in (stub, line))
        targets = [list(map(ast.dump, s.targets)) for s in (kept, original)]  # type: ignore[attr-defined]
    except (SyntaxError, AttributeError):
        targets = [["part of the solution"], []]
    if targets[0] != targets[1][:1]:
        raise MarkerError(
            f"line {number}: Otter would leave `{stub.strip()}` of this solution. "
            "Use `# BEGIN SOLUTION` and `# END SOLUTION`"
        )


def as_solved(source: str) -> str:
    """A code cell with its solution, and without markers or prompts."""
    solved, in_prompt = [], False
    for line in map(str.rstrip, _without_ignored(source.split("\n"))):
        if line.endswith(_PROMPT):
            in_prompt = line.endswith(_PROMPT[0])
        elif not in_prompt and line.strip() not in _BLOCK_MARKERS:
            solved.append(re.sub(rf"\s*({'|'.join(_LINE_MARKERS)})$", "", line))
    if in_prompt:
        raise MarkerError("BEGIN PROMPT without END PROMPT")
    return "\n".join(solved)


def strip_code(source: str) -> tuple[str, str]:
    """Return a code cell as the student gets it, and as solved but without markers."""
    lines = source.split("\n")
    refuse(staff_code(source))
    _check_markers(lines)
    lines = _without_ignored(lines)
    try:
        blank = replace_solutions(lines, "python")
    except AssertionError as error:
        raise MarkerError(str(error).split(" in [")[0]) from None
    for number, line in enumerate(map(str.rstrip, lines), 1):
        if line.endswith(_LINE_MARKERS[:2]):
            _check_stub(line, number)
    solved = as_solved(source).split("\n")
    refuse(block_marker("\n".join(blank)))
    for text in (solved, blank):
        try:
            ast.parse(_as_python(text))
        except SyntaxError as error:
            state = "it" if text is solved else "without its solution it"
            raise MarkerError(f"{state} is not valid Python ({error.msg})") from error
    return "\n".join(blank).rstrip(), "\n".join(solved).rstrip()


def model_answers(source: str) -> list[str]:
    return _PROSE_BLOCK.findall(source)


def strip_prose(source: str, raw: bool = False) -> tuple[str, str]:
    """Return a Markdown cell without its model answer, and with it but without markers."""
    source = "\n".join(_without_ignored(source.split("\n")))
    blank = _PROSE_BLOCK.sub(PLACEHOLDER, source)
    solved = _PROSE_BLOCK.sub(r"\1", source)
    if "<!--" not in blank:  # otherwise a misspelt comment is the likelier cause
        refuse(block_marker(blank, raw))
    # A wrapped sentence may leave "solution." alone on a line, so a title needs its capital.
    suspects = re.findall(
        r"<!--(.*?)(?:-->|$)|^[\W_]*((?:(?i:(?:begin|end)\W*solution)|Solution)[\W_]*(?::|$))",
        blank,
        re.MULTILINE,
    )
    # Two blocks of which one has lost an edge would be read as one.
    shouted = re.search(r"(?<![A-Z])SOLUTION", blank) or re.search(r"(BEGIN|END) SOLUTION", solved)
    if shouted or any(title or _looks_like_marker(comment) for comment, title in suspects):
        raise MarkerError(
            "a solution marker is misspelt or unclosed. In Markdown, put `<!-- BEGIN SOLUTION -->` "
            "and `<!-- END SOLUTION -->` on lines of their own"
        )
    refuse(block_marker(blank, raw))
    # Any other comment is a note to staff, and students could read it in the cell's source.
    blank = re.sub(r"<!--.*?-->", "", blank, flags=re.S).strip()
    if re.search(r"^\s*<!--", blank, re.MULTILINE):
        raise MarkerError("a comment is not closed with `-->`, so students could read it")
    refuse(staff_prose(blank))
    return blank, solved
