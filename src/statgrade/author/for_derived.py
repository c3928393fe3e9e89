"""What a derived grader module imports, as `sg`, so that no name clashes with a notebook's."""

from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace as Given
from typing import Any

from numpy.random import RandomState

from statgrade.author import *  # noqa: F403
from statgrade.author.activity import Activity
from statgrade.author.like_calls import draw_inputs_like
from statgrade.author.questions import Code
from statgrade.author.running import run_module
from statgrade.inspection.streams import drawing_from, next_seed

__all__ = ["Given", "RandomState", "draw_inputs_like", "drawing_from", "next_seed"]


def refining(name: str, course: Path) -> Activity:
    """The activity of the author's own module, to which the derived answers are added."""
    activity: Activity = run_module(course / "graders" / f"{name}.py", course).activity
    return activity


def provided(activity: Activity) -> Callable[[Code], None]:
    """A variable that the handout's own code makes. References take it as they take a given."""
    return lambda code: activity.provided.update({code.__name__: code})


def known_to(activity: Activity, function: str, public: bool) -> Callable[[Code], dict[str, Any]]:
    """The variables that a function reads from its notebook. The answer key fills them in."""

    def add(code: Code) -> dict[str, Any]:
        activity.known.append((code, {}))
        activity.private.update(() if public else [function])
        return activity.known[-1][1]

    return add


def arrange(activity: Activity, computed: list[str], shown: list[str]) -> None:
    """Put the answers in the order in which they build on each other, and in the handout's."""
    others = [name for name in activity.order if name not in computed]
    activity.order = [name for name in computed if name in activity.order] + others
    activity.items = {n: activity.items[n] for n in shown if n in activity.items} | activity.items
