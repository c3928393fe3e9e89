"""Stops a handout where Python or a library is too old for it, and says what is needed.

This module and the two `__init__.py` above it have to run on Python 3.7.
"""

from __future__ import annotations

import platform
import re
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec

OLDEST_PYTHON = "3.10"
# What sets these: `stack(future_stack=True)`, a t-test's `df`, and the setting `figure.hooks`.
OLDEST_LIBRARIES = {"numpy": "1.24", "pandas": "2.1", "scipy": "1.11", "matplotlib": "3.7"}


class TooOldError(RuntimeError):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return [str(self)]


def require_versions() -> None:
    lacking = list(_lacking())
    if lacking:
        needed, found = (" and ".join(column) for column in zip(*lacking))  # noqa: B905
        raise TooOldError(
            f"This notebook needs {needed}, but it is running with {found}: "
            "install what it needs and restart the kernel, or work in Google Colab."
        )


def _lacking() -> Iterator[tuple[str, str]]:
    """What is needed, and what is there."""
    if _series(platform.python_version()) < _series(OLDEST_PYTHON):
        yield f"Python {OLDEST_PYTHON} or newer", f"Python {platform.python_version()}"
        return  # another Python has its own libraries
    for name, oldest in OLDEST_LIBRARIES.items():
        found = import_module(name).__version__ if find_spec(name) else ""
        if _series(found) < _series(oldest):
            yield f"{name} {oldest} or newer", f"{name} {found}" if found else f"no {name}"


def _series(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]
