"""Finds content that Otter or nbgrader would hide from students, but statgrade does not strip.

Each function looks at what would be handed out, and returns why it must not be, or None.
"""

import re
from typing import Any

_BLOCKS = r"""(?:QUESTION|PROMPT|SOLUTION|TESTS|HIDDEN[ _]TESTS?|MARK(?:ING)?[ _]SCHEME
    |TEST[ ]CONFIG|ASSIGNMENT|PLUGIN(?:[ ]EXPORT)?|IGNORE)"""
_MARKER = rf"(?:(?:BEGIN|END)[ _]*{_BLOCKS}|ASSIGNMENT[ ]+CONFIG|(?:HASHED[ ])?AUTOTEST)"
# In capitals it counts anywhere, as in nbgrader. Otherwise it has to be all that its line says.
_ANYWHERE = re.compile(rf"\b{_MARKER}\b|```otter", re.VERBOSE)
_ALONE = re.compile(rf"(?:^|\#)[^\w\n]*({_MARKER})[^\w\n]*$", re.VERBOSE | re.I | re.M)
_RAW_START = re.compile(
    rf"\A\#\s+({_MARKER})|^((?:name|points|manual|hidden|files|generate):)",
    re.VERBOSE | re.I | re.M,
)
_TEST_TITLE = re.compile(
    r"#+\s*(?:(?i:(?:hidden|secret|private|public)[ _-]*(?:tests?\b(?: cases?| cell)?)?)|TESTS?)"
    r"\s*(?:$|[^\w\s-]|-\s|\d|(?i:for\b|q\d))|(?i:##\s*test\s*##)"
)
_TESTS_SOMETHING = re.compile(
    r"^\s*assert\b|^def test_|\b(?:isclose|allclose|assert_\w+)\(|^(?!if|while|for)[^\s#=][^#=]*==",
    re.MULTILINE,
)
_IGNORE_TITLE = re.compile(r"#+\s*(?:IGNORE\b(?! WARNING)|(?i:ignore)\s*[:(-])")
_ANSWER_TITLE = re.compile(
    r"\A\W*_*(answer)[*_]*:[\W_]*(?!type |your |write )\w"
    r"|^\W*_*((?:model|sample|staff|suggested|reference) (?:answer|solution)|answer key"
    r"|mark(?:ing)? scheme)[*_ ]*(?::|\.?[*_]*$)",
    re.IGNORECASE | re.MULTILINE,
)
_OTTER_SPACE = "Type your answer here, replacing this text"
_ANSWER_TAG = re.compile(r"solution|answer", re.IGNORECASE)
_STAFF_TAG = re.compile(
    r"otter_ignore|(?:hidden|staff|instructor|teacher)s?(?:[_-](?:only|tests?|cell|notes?))?",
    re.IGNORECASE,
)
_TESTS = "Delete the cell: the grader tests the answers"
_MODEL_ANSWER = (
    "Put a model answer between `<!-- BEGIN SOLUTION -->` and `<!-- END SOLUTION -->`, or delete it"
)


def block_marker(text: str, raw: bool = False) -> str | None:
    """Look for a marker such as `BEGIN HIDDEN TESTS`, or for a block of Otter's settings."""
    found = _ANYWHERE.search(text) or _ALONE.search(text) or (raw and _RAW_START.search(text))
    if not found:
        return None
    marker = found[found.lastindex or 0].strip("`")
    return (
        f"`{marker}` is a marking of Otter's or nbgrader's that is not used here. Do not delete "
        "only the marker, or students would get what it encloses: delete its tests and settings "
        f"too, and move a mark scheme to the grader's rubric. {_MODEL_ANSWER}"
    )


def staff_code(text: str) -> str | None:
    """Look for a first line that makes the cell one of Otter's tests, or one that it omits."""
    title, _, body = text.lstrip().partition("\n")
    if not title.startswith("#"):
        return None
    if _IGNORE_TITLE.match(title):
        return f"Otter would leave out a cell that starts `{title}`. To do so, write `## Ignore ##`"
    # "Hidden" is also a word of the field, so in a longer comment the code has to be a test.
    says_hidden = re.search(r"\bhidden\b", title, re.IGNORECASE)
    shows_value = "HIDDEN" in title and "=" not in body
    if _TEST_TITLE.match(title) or shows_value or (says_hidden and _TESTS_SOMETHING.search(body)):
        return f"`{title}` marks a test, which would give the answer away. {_TESTS}"
    return None


def staff_prose(text: str) -> str | None:
    """Look for a model answer that stands outside solution markers."""
    if found := _ANSWER_TITLE.search(text):
        return f"`{found[1] or found[2]}` seems to open text for staff. {_MODEL_ANSWER}"
    if _OTTER_SPACE in text:
        return (
            f"it is Otter's space for an answer, and the model answer may follow. {_MODEL_ANSWER}"
        )
    return None


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def staff_metadata(metadata: Any, text: str, has_solution: bool) -> str | None:
    """Look for metadata or tags that call the cell a solution, a test or staff-only.

    `has_solution` says that markers in the cell already hide a solution.
    """
    metadata = _mapping(metadata)
    nbgrader, otter = _mapping(metadata.get("nbgrader")), _mapping(metadata.get("otter"))
    tags = re.findall(r"[\w-]+", str(metadata.get("tags") or ""))
    is_answer = nbgrader.get("solution") or any(map(_ANSWER_TAG.search, tags))
    if is_answer and not has_solution and "otter_include" not in tags:
        return "its metadata calls it a solution, but only markers hide anything"
    is_test = nbgrader.get("grade") and not (nbgrader.get("solution") or nbgrader.get("task"))
    if is_test and not re.fullmatch(r"(?:check[.(].*\s*)*", text):
        return f"its metadata calls it one of nbgrader's tests. {_TESTS}"
    if otter.get("ignore") or any(map(_STAFF_TAG.fullmatch, tags)):
        return (
            "its tags or metadata set it apart, but only markers hide anything. Start the cell "
            "with `## Ignore ##` to leave it out, or remove the tag to hand it out"
        )
    return None
