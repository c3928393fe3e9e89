"""Autograded notebook assignments. Grader modules import their tools from here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from statgrade.author import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        # Loaded on demand, so that `statgrade --help` and a handout pay nothing for it.
        if not name[0].isupper() and name not in ("nearby", "some_rows", "__all__"):
            raise AttributeError(name)  # a subpackage, which `from statgrade import` then loads
        return getattr(import_module("statgrade.author"), name)
