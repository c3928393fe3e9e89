"""Puts an exception from student code into words that name its cause."""

import linecache
import traceback
from urllib.error import URLError

from statgrade.inspection.plain import clean_text


class NoKeyboardError(EOFError):
    """Raised by `input()` during grading."""


def as_raised(error: BaseException) -> str:
    """The last line of its traceback."""
    try:
        text = " ".join(clean_text(str(error), 200).split())
    except Exception:
        text = ""
    kind = clean_text(type(error).__name__, 60)
    return f"{kind}: {text}" if text else kind


def explain(error: BaseException) -> str:
    kind, _, text = as_raised(error).partition(": ")
    if isinstance(error, SystemExit):
        return "it calls exit(), which would end the notebook"
    if isinstance(error, NoKeyboardError):
        return "it calls input(), and nobody is there to type during grading"
    if isinstance(error, ModuleNotFoundError) and (error.name or "").startswith("google"):
        return "it imports google.colab, which exists only on Colab"
    if isinstance(error, ModuleNotFoundError) and text:
        return f"it imports a package that grading does not have ({text})"
    if isinstance(error, URLError | ConnectionError) or kind in ("ConnectionError", "gaierror"):
        return "it uses the network, and grading has none; use the handout's data, or ask staff"
    if isinstance(error, FileNotFoundError | PermissionError):
        return f"it needs a file or program that is not there during grading ({text})"
    if "'ellipsis'" in text:
        return "it uses a `...` that has not been filled in"
    return as_raised(error)


def failing_line(error: BaseException, namespace: dict[str, object]) -> str:
    """The innermost line of the student's own code that the exception passed through."""
    line = ""
    for frame, number in traceback.walk_tb(error.__traceback__):
        if frame.f_globals is namespace and number:
            line = linecache.getline(frame.f_code.co_filename, number)
    return clean_text(line.strip(), 100)


def functions_on_stack(error: BaseException, namespace: dict[str, object]) -> list[str]:
    """The names of the student's functions that the exception passed through."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    names = (frame.f_code.co_name for frame in frames if frame.f_globals is namespace)
    return [clean_text(name, 200) for name in dict.fromkeys(names) if name in namespace][:50]
