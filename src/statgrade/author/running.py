"""Runs a grader module."""

import linecache
import sys
from hashlib import sha256
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType


def run_module(path: Path, course: Path, source: bytes | None = None) -> ModuleType:
    """With `source`, the file need not have been written yet."""
    text = decode_source(path.read_bytes() if source is None else source)
    module = ModuleType(f"statgrade_grader_{path.stem}_{sha256(bytes(path)).hexdigest()[:8]}")
    vars(module).update(__file__=str(path), __course__=course)
    sys.modules[module.__name__] = module
    # The catalogue reads the references' source.
    linecache.cache[str(path)] = (len(text), None, text.splitlines(keepends=True), str(path))
    sys.path.insert(0, str(course / "graders"))
    try:
        exec(compile(text, path, "exec"), vars(module))
    finally:
        sys.path.remove(str(course / "graders"))
        for helper in (course / "graders").glob("_*.py"):  # another course may use the same name
            sys.modules.pop(helper.stem, None)
    return module
