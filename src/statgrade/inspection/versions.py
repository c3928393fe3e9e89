"""Tells a name that another release of a library has from a typo.

`scripts/record_versions.py` makes the table, by comparing other releases with those that grade.
"""

import json
import re
import traceback
from functools import cache
from pathlib import Path
from types import FrameType, FunctionType, ModuleType

_NO_SUCH_IMPORT = re.compile(r"cannot import name '(\w+)' from '([\w.]+)'")
_NO_SUCH_KEYWORD = re.compile(r"(?:([\w.]+)\(\) )?got an unexpected keyword argument '(\w+)'")
_REMOVED_METHOD = re.compile(r"`(\w+)` was removed from the ndarray class")
# Read now and parsed on first use, since a confined child cannot open statgrade's own files.
_PACKED = Path(__file__).with_suffix(".json").read_bytes()


def needed_version(error: BaseException) -> str:
    """The release in which the failing name exists, such as "an older numpy". Otherwise ""."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, AttributeError | ImportError):
        return _look_up("attributes", *_missing_name(error, frames))
    if isinstance(error, TypeError) and (found := _NO_SUCH_KEYWORD.match(_message(error))):
        return _look_up("keywords", _refusing_functions(found[1], frames), found[2])
    return ""


@cache
def _table() -> dict[str, dict[str, dict[str, str]]]:
    """By part, by module, class or function, and by release: the names that ours lacks."""
    return dict(json.loads(_PACKED))


def _look_up(part: str, owners: list[str], name: str) -> str:
    for owner in owners:
        for version, names in _table()[part].get(owner, {}).items():
            if name in names.split():
                return version
    return ""


def _message(error: BaseException) -> str:
    # Not str(error), which would run a student's own __str__.
    return error.args[0] if error.args and isinstance(error.args[0], str) else ""


def _owners(thing: object) -> list[str]:
    if isinstance(thing, ModuleType):
        return [vars(thing).get("__name__", "")]
    kind = thing if isinstance(thing, type) else type(thing)
    return [f"{str(base.__module__).split('.')[0]}:{base.__name__}" for base in kind.__mro__]


def _missing_name(error: Exception, frames: list[FrameType]) -> tuple[list[str], str]:
    """The module or classes that lack a name, and that name."""
    if isinstance(error, AttributeError) and error.name:
        return _owners(error.obj), error.name
    if isinstance(error, ModuleNotFoundError):
        owner, _, name = (error.name or "").rpartition(".")
        return [owner], name
    if found := _NO_SUCH_IMPORT.match(_message(error)):
        return [found[2]], found[1]
    # A module may explain a removed name in words of its own, as numpy and sklearn.datasets do.
    if frames and (code := frames[-1].f_code).co_name == "__getattr__" and code.co_argcount == 1:
        asked = frames[-1].f_locals.get(code.co_varnames[0], "")
        return [frames[-1].f_globals.get("__name__", "")], asked
    if found := _REMOVED_METHOD.match(_message(error)):
        return ["numpy:ndarray"], found[1]
    return [], ""


def _refusing_functions(named: str | None, frames: list[FrameType]) -> list[str]:
    if named is None:  # scikit-learn's wrappers check a call themselves, and name no function
        wrapped = [frame.f_locals.get("func") for frame in frames]
        return [function.__qualname__ for function in wrapped if isinstance(function, FunctionType)]
    # The notebook may have a function of its own, under a name that a library also uses.
    called = frames[-1].f_globals.get(named.split(".")[0]) if frames else None
    return [] if getattr(called, "__module__", None) == "__main__" else [named]
