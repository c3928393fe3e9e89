"""Tells a failure that may be grading's, for want of a package or a file, from a typo."""

import builtins
import errno
import os
import re
import sys
import traceback
from collections.abc import Collection, Iterable, Iterator
from difflib import SequenceMatcher
from importlib.util import find_spec
from typing import Any
from urllib.error import URLError

from statgrade.inspection.holds import Hold
from statgrade.inspection.plain import clean_text
from statgrade.inspection.versions import needed_version

# A missing module whose name is nearly one of these, or is their usual alias, is a slip.
_USUAL = """numpy pandas scipy matplotlib seaborn statsmodels sklearn tqdm math random statistics
    itertools collections"""
_ALIASES = {"np", "pd", "plt", "sns", "sm", "smf", "stats", "pyplot", "scikit_learn", "mathplotlib"}
_OPTIONAL = re.compile(r"optional dependency '(\w+)'|^(\w+)\S* is required")
_NETWORK_ERRORS = {"ConnectionError", "ConnectError", "gaierror", "URLError", "MaxRetryError"}


class NoCopyError(URLError):
    """Raised during grading for an address whose file staff have not supplied."""

    def __init__(self, name: str) -> None:
        super().__init__(f"no copy of {name}")
        self.name = name


def last_part(path: str) -> str:
    """The file's name in a path from any system."""
    return re.split(r"[/\\]", path)[-1]


def is_near(word: str, known: Iterable[str]) -> bool:
    """Whether a slip or two of the fingers would turn a known word into this one."""
    for other in known:
        if word != other and abs(len(word) - len(other)) <= 2:
            one, two = word.casefold(), other.casefold()
            kept = sum(b.size for b in SequenceMatcher(None, one, two).get_matching_blocks())
            if one == two or (kept > 1 and max(len(one), len(two)) - kept <= 1 + len(two) // 10):
                return True
    return False


def other_spelling(name: str, defined: Iterable[str], answers: Collection[str]) -> str:
    """The first of the `defined` names that is nearly this one, and is no answer itself."""
    for other in defined:
        reordered = sorted(other.split("_")) == sorted(name.split("_"))
        if other not in answers and len(name) > 3 and (reordered or is_near(other, [name])):
            return other
    return ""


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    """Libraries wrap the failure that matters, as pandas does for an optional package."""
    for _ in range(6):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def hold_of(error: BaseException) -> Hold | None:
    """What grading lacks, if that is why the code failed."""
    try:
        # An earlier failure that the notebook handled has no part in a later typo.
        wraps = isinstance(error, ImportError | OSError | ValueError)
        holds = filter(None, map(_lacking, _chain(error) if wraps else [error]))
        # Code that tries to install what it could not import needs the package, and not pip.
        hold = min(holds, key=lambda one: one.cause == "program", default=None)
        return hold and Hold(hold.cause, clean_text(" ".join(hold.subject.split()), 80))
    except Exception:
        return None  # an exception of the notebook's own making can misbehave in any way


def _lacking(error: BaseException) -> Hold | None:
    if version := needed_version(error):
        return Hold("version", version)
    if isinstance(error, ModuleNotFoundError):
        return _package((error.name or "").split("."))
    if isinstance(error, ImportError) and (named := _OPTIONAL.search(str(error))):
        return _package([named[1] or named[2]])
    modules = [f.f_globals.get("__name__", "") for f, _ in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, NameError) and modules[-1].startswith("pandas.") and error.name == "pa":
        return _package(["pyarrow"])  # pandas 2 uses it in places without asking first
    if isinstance(error, NoCopyError):
        return Hold("network", error.name)
    if not isinstance(error, OSError):
        return None
    if "socket" in modules or _NETWORK_ERRORS & {kind.__name__ for kind in type(error).__mro__}:
        return Hold("network", "a file")
    if "subprocess" in modules or (error.errno == errno.EPERM and not error.filename):
        return Hold("program", "that it starts")
    if isinstance(error, FileNotFoundError | PermissionError | NotADirectoryError):
        name = last_part(str(error.filename or str(error).removesuffix(" not found.")))
        here = (file for _, _, files in os.walk(".") for file in files)
        return None if is_near(name, here) else Hold("file", name)
    return None


def _package(parts: list[str]) -> Hold | None:
    top = parts[0]
    if parts[:2] in (["google"], ["google", "colab"]):
        return Hold("program", "google.colab")
    if not top.isidentifier() or top in sys.modules or find_spec(top):
        return None  # the package is here, and has no such part
    if top in _ALIASES or is_near(top, _USUAL.split()):
        return None
    return Hold("package", top)


def is_typo(error: BaseException, names: dict[str, Any]) -> bool:
    """Whether the code fails like this anywhere, even if the saved notebook shows a clean run.

    That happens when a cell is edited after its last run.
    """
    try:
        if isinstance(error, SyntaxError) or "'ellipsis'" in str(error):
            return True
        if isinstance(error, NameError):
            return is_near(error.name or "", [*names, *vars(builtins)])
        if isinstance(error, AttributeError):
            return is_near(error.name or "", dir(error.obj))
        return isinstance(error, ModuleNotFoundError | FileNotFoundError) and not hold_of(error)
    except Exception:
        return False
