"""Finds a written answer by the words around it, since cell metadata does not survive."""

import ast
import re
import warnings
from difflib import SequenceMatcher
from functools import lru_cache

from statgrade.author.questions import WrittenQuestion
from statgrade.collect.notebook import Cell, Notebook
from statgrade.collect.pictures import ADDRESS, checked_address
from statgrade.compare.marks import Cases
from statgrade.grading.prompts import LABEL, labelled
from statgrade.inspection.namespace import LocalAnswers
from statgrade.results.model import Answer

PLACEHOLDER = "*Type your answer here.*"
MAX_LENGTH = 20_000
MAX_PICTURES = 12
MAX_PICTURE_BYTES = 12 * 2**20  # of all the addresses in one answer
_PLACEHOLDER = re.compile(r"[*_]?Type your answer here\.?[*_]?")
_SENTENCE = re.compile(r"([^\W\d][\w',.%-]{0,40} ){3}")
_MAGIC = re.compile(r"^(\s*)[%!]\w.*", re.MULTILINE)
# An address with the Markdown or HTML that shows it, if there is any.
_PICTURE = re.compile(
    rf"(?:!\[[^\]\n]{{0,200}}\]\(<?|<img\b[^<>]{{0,200}}?)?{ADDRESS.pattern}"
    r"""(?:>?(?: "[^"\n]{0,200}")?\)|["'][^<>\n]{0,200}>)?"""
)
_DISTINCTIVE = 12  # shorter lines, such as `$$`, say nothing about where they come from


def _lines(cell: Cell) -> list[str]:
    return [line.strip() for line in cell.source.split("\n")]


@lru_cache(maxsize=256)  # each of a notebook's cells is set beside each of the handout's
def _distinctive(cell: Cell) -> set[str]:
    return {line for line in _lines(cell) if len(line) >= _DISTINCTIVE} - {PLACEHOLDER}


def _is_program(cell: Cell) -> bool:
    """Whether the cell computes something, and is not just text typed in a code cell."""
    if not cell.is_code or labelled(cell):
        return False
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            body = ast.parse(_MAGIC.sub(r"\1pass", cell.source[:MAX_LENGTH])).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return not all(map(_is_text, body))


def _is_text(statement: ast.stmt) -> bool:
    """Whether the statement is only a string, a word, or a sentence printed or given a name."""
    match statement:
        case ast.Expr(ast.Constant(str()) | ast.JoinedStr() | ast.Name()):
            return True
        case ast.Expr(ast.Call(ast.Name("print"), [ast.Constant(str())])):
            return True
        case ast.Assign(value=ast.Constant(str()) | ast.JoinedStr() as text):
            return bool(_SENTENCE.search(ast.unparse(text)))
    return False


def _comes_from(cell: Cell, original: Cell) -> bool:
    """Whether this is the handout's cell, perhaps edited. An answer may quote a line of one."""
    lines = _distinctive(original)
    shared = lines & _distinctive(cell)
    if not shared:
        return False
    if original.is_code and cell.is_code and _is_program(cell):
        return True
    return 2 * sum(map(len, shared)) >= sum(map(len, lines))


def _new_text(cell: Cell, originals: list[Cell], whole: bool) -> str:
    """The text that the student added to `originals`.

    Code gives only its comments and strings, unless `whole`.
    """
    lines = [line.rstrip() for line in cell.source.split("\n")]
    given = [line for original in originals for line in _lines(original)]
    if given:
        matcher = SequenceMatcher(None, given, _lines(cell)[:MAX_LENGTH])
        kept = {start + i for _, start, n in matcher.get_matching_blocks() for i in range(n)}
        known = set().union(*map(_distinctive, originals))
        lines = [
            line
            for i, line in enumerate(lines)
            if not line or (i not in kept and line.strip() not in known)
        ]
    lines = [_PLACEHOLDER.sub("", LABEL.sub("", line)) for line in lines]
    if not whole and _is_program(cell):
        lines = [line for line in lines if line.lstrip().startswith(("#", '"', "'"))]
        if not any(map(_SENTENCE.search, lines)):
            return ""
    if cell.is_code:
        lines = [re.sub(r"^\s*#+ ?", "", line) for line in lines]
    return "\n".join(lines).strip()


def _place(name: str, handout: Notebook) -> int:
    return next((i for i, cell in enumerate(handout.cells) if name in labelled(cell)), 0)


def prompt_of(name: str, handout: Notebook) -> str:
    return handout.cells[_place(name, handout) - 1].source


def _all_written(name: str, notebook: Notebook, handout: Notebook) -> str:
    """All new text from the question's prompt or label up to the next cell of the handout."""
    place = _place(name, handout)
    question, space = handout.cells[place - 1], handout.cells[place]
    prompt = max(question.source.split("\n"), key=lambda line: len(ADDRESS.sub("", line))).strip()
    has_label = any(name in labelled(cell) for cell in notebook.cells)
    parts: dict[str, None] = {}
    inside = anchored = after_prompt = False
    for cell in notebook.cells:
        is_prompt = not question.is_code and prompt in cell.source
        is_space = name in labelled(cell)
        if not (inside or is_prompt or is_space):
            continue
        originals = [original for original in handout.cells if _comes_from(cell, original)]
        if is_prompt or is_space:
            inside = anchored = True
            own = [one for one, here in ((question, is_prompt), (space, is_space)) if here]
            originals = [one for one in handout.cells if one in own or one in originals]
        elif labelled(cell) or any(one not in (question, space) for one in originals):
            inside = False
        elif not originals and cell in handout.cells:
            continue  # such as a heading, too short to mark the answer's end
        if inside:
            # With its label typed over, the answer's cell is the one that follows the prompt.
            parts[_new_text(cell, originals, whole=after_prompt and not has_label)] = None
        after_prompt = is_prompt
    # If prompt and label are gone, any text that belongs to no question may be the answer.
    return "\n\n".join(filter(None, parts if anchored else _unlabelled(notebook, handout)))


def _unlabelled(notebook: Notebook, handout: Notebook) -> dict[str, None]:
    parts: dict[str, None] = {}
    for cell in notebook.cells:
        if not (labelled(cell) or cell in handout.cells or _is_program(cell)):
            originals = [one for one in handout.cells if _comes_from(cell, one)]
            if not cell.is_code or _SENTENCE.search(cell.source):
                parts[_new_text(cell, originals, whole=True)] = None
    return parts


def _elsewhere(notebook: Notebook, handout: Notebook) -> str:
    """The student's sentences that stand under no written question."""
    names = (name for cell in handout.cells for name in labelled(cell))
    answered = "\n".join(_all_written(name, notebook, handout) for name in names)
    parts = filter(_SENTENCE.search, _unlabelled(notebook, handout))
    return "\n\n".join(part for part in parts if part not in answered)


def take_pictures(text: str) -> tuple[str, list[str]]:
    """The text with a numbered note in place of each picture, and the pictures."""
    pictures: list[str] = []

    def take(found: re.Match[str]) -> str:
        room = MAX_PICTURE_BYTES - sum(map(len, pictures))
        if len(pictures) >= MAX_PICTURES or len(found[0]) > room:
            return "[a picture for which there is no room here: see the notebook]"
        if (address := checked_address(found[1])) is None:
            return "[a file that is not a PNG, JPEG or GIF picture: see the notebook]"
        pictures.append(address)
        return f"[picture {len(pictures)}]"

    # Past so many, each with its note, the text is cut anyway.
    return _PICTURE.sub(take, text, count=MAX_LENGTH // 10), pictures


def _cut(text: str) -> str:
    return text if len(text) <= MAX_LENGTH else f"{text[:MAX_LENGTH]} [cut: see the notebook]"


def find_written(name: str, notebook: Notebook, handout: Notebook) -> str:
    """The answer's text, with a note where each picture stands."""
    return _cut(take_pictures(_all_written(name, notebook, handout))[0])


def written_answer(item: WrittenQuestion, notebook: Notebook, handout: Notebook) -> Answer:
    text, pictures = take_pictures(_all_written(item.name, notebook, handout))
    text = _cut(text)
    mark = item.kind.judge(item.name, LocalAnswers({item.name: (text, len(pictures))}), Cases(None))
    if mark.verdict == "manual" and not text and (stray := _elsewhere(notebook, handout)):
        text, pictures = take_pictures(stray)
        text, mark.message = _cut(text), f"{mark.message} This text is elsewhere in the notebook."
    score = None if mark.verdict == "manual" else item.points * mark.credit
    answer = Answer(
        item.name, score, item.points, mark.verdict, mark.message, score, item.kind.name
    )
    answer.text, answer.pasted = text, pictures
    return answer
