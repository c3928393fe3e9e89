"""Rewrites a cell so that the build can strip it, and removes the old tool's own code."""

import ast
import re

from statgrade.build.stripping import MarkerError, as_solved, strip_code, strip_prose
from statgrade.importing.draft import Cell, Draft
from statgrade.importing.syntax import parse, walk, with_lines

_TOOL = re.compile(
    r"(import|from) (otter|nbgrader|gofer|client\.api|okpy)\b"
    r"|(\w+ = )?(otter\.|(grader|ok)\.(check|check_all|export|to_pdf|grade|auth|submit|backup|"
    r"run_plugin|add_plugin_files)\()|(grader|ok) = Notebook\("
)
_TOOL_LINES = re.compile(
    r"(?m)^(.*# SEED[ \t]*|[ \t]*[!%]pip .*\b(otter-grader|nbgrader)\b.*|# Initialize Otter)$\n?"
)
_PLUGIN = re.compile(r"(?ms)^[^\n]*# BEGIN PLUGIN.*?# END PLUGIN[^\n]*\n?")
_PROMPT = re.compile(r"(?ms)^[^\n]*# BEGIN PROMPT.*?# END PROMPT[^\n]*\n?")
_LINE_MARKER = re.compile(r"[ \t]*# ?SOLUTION( NO PROMPT)?[ \t]*$", re.M)
_BLOCK_MARKER = re.compile(r"(?m)^([ \t]*)#+ ?((BEGIN|END) SOLUTION( NO PROMPT)?)[ \t#]*$")
_ANY_MARKER = re.compile(r"#.*SOLUTION")


def hidden(code: str, stub: str = "") -> str:
    """The code between solution markers. Students get `stub` in its place, or three dots."""
    lines = [line for line in code.split("\n") if line.strip()]
    first = next((line for line in lines if not line.lstrip().startswith("#")), "".join(lines[:1]))
    indent = first[: len(first) - len(first.lstrip())]
    if not stub:
        return f"{indent}# BEGIN SOLUTION\n{code}\n{indent}# END SOLUTION"
    return (
        f"{indent}# BEGIN SOLUTION NO PROMPT\n{code}\n{indent}# END SOLUTION\n"
        f'{indent}""" # BEGIN PROMPT\n{indent}{stub}\n{indent}""" # END PROMPT'
    )


def refusal(cell: Cell) -> str:
    """Why the build would not hand this cell out, if it would not."""
    try:
        strip_code(cell.text) if cell.is_code else strip_prose(cell.text)
    except MarkerError as error:
        return str(error)
    return ""


def solved(cell: Cell) -> list[ast.stmt]:
    try:
        return parse(as_solved(cell.text))
    except MarkerError:
        return []


def solution_of(cell: Cell) -> list[ast.stmt]:
    """The statements that students have to write or complete."""
    if refusal(cell):
        return []
    given = set(map(ast.dump, parse(strip_code(cell.text)[0])))
    return [statement for statement in solved(cell) if ast.dump(statement) not in given]


def tidy(draft: Draft) -> None:
    for cell in draft.cells:
        if not cell.is_code:
            cell.text = re.sub(r"<!-- (BEGIN|END) QUESTION -->\n*", "", cell.text).strip()
            continue
        text = _TOOL_LINES.sub("", _PLUGIN.sub("", cell.text))
        own = [(node, "") for node in parse(text) if _TOOL.match(ast.unparse(node))]
        text = with_lines(text, own).strip("\n")
        is_emptied = own and not re.search(r"(?m)^\s*[^#\s]", text)
        cell.text = "" if is_emptied else _BLOCK_MARKER.sub(r"\1# \2", text)
        if not cell.is_staffs and _ANY_MARKER.search(cell.text):
            _make_strippable(cell, draft)


def _make_strippable(cell: Cell, draft: Draft) -> None:
    """Each further step hides more, so none can give a solution away."""
    if refusal(cell):
        cell.text = _as_blocks(cell.text)
    if refusal(cell) and not refusal(Cell(0, True, bare := _without_prompts(cell.text))):
        cell.text = bare
        draft.note(cell.number, "The starter code was not valid Python. Students now get `...`.")
    if (reason := refusal(cell)) and (statements := parse(_PROMPT.sub("", cell.text))):
        cell.text = hidden("\n".join(map(ast.unparse, statements)))
        draft.note(
            cell.number,
            f"The whole cell is now hidden, so mark its solution anew. The cause: {reason}.",
        )


def _without_prompts(text: str) -> str:
    return _PROMPT.sub("", text).replace("BEGIN SOLUTION NO PROMPT", "BEGIN SOLUTION")


def _as_blocks(text: str) -> str:
    """Use a block wherever `# SOLUTION` would hide only a part of its statement."""
    lines, edits = text.split("\n"), list[tuple[ast.stmt, str]]()
    covered: set[int] = set()
    for node in (node for node in walk(parse(text)) if isinstance(node, ast.stmt)):
        whole = range(node.lineno - 1, node.end_lineno or 0)
        body = getattr(node, "body", None)
        head = lines[node.lineno - 1 : max(node.lineno, body[0].lineno - 1) if body else whole.stop]
        code = "\n".join(lines[whole.start : whole.stop])
        if whole.start in covered or not any(map(_LINE_MARKER.search, head)):
            continue
        if body or refusal(Cell(0, True, code.lstrip())):
            stub = f"{ast.unparse(node.targets[0])} = ..." if isinstance(node, ast.Assign) else ""
            edits.append((node, hidden(_LINE_MARKER.sub("", code), stub)))
            covered.update(whole)
    return with_lines(text, edits)
