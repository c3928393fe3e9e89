"""Runs a grader module, and computes what its variants are given."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from statgrade.author.activity import Activity
from statgrade.author.questions import parameters, where
from statgrade.errors import GraderError
from statgrade.inspection.plain import Other, TooLargeError
from statgrade.key.inputs import derive_seed
from statgrade.student.given import LIMIT, as_handed_out


@contextmanager
def blaming(grader: Path) -> Iterator[None]:
    """Turn any failure into one line that points at the author's file and line."""
    try:
        yield
    except GraderError:
        raise
    except SyntaxError as error:
        raise GraderError(f"{error.filename}:{error.lineno}: {error.msg}") from error
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if Path(frame.filename).parent == grader.parent]
        place = f"{ours[-1].filename}:{ours[-1].lineno}" if ours else str(grader)
        raise GraderError(f"{place}: {type(error).__name__}: {error}") from error


def load_activity(grader: Path) -> Activity:
    module = ModuleType(f"statgrade_grader_{grader.stem}")
    module.__file__ = str(grader)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(grader.parent))
    try:
        with blaming(grader):
            exec(compile(grader.read_bytes(), grader, "exec"), vars(module))
    finally:
        sys.path.remove(str(grader.parent))
        for helper in grader.parent.glob("_*.py"):  # another course may use the same name
            sys.modules.pop(helper.stem, None)
    activity = getattr(module, "activity", None)
    if not isinstance(activity, Activity) or not activity.items:
        raise GraderError(f"{grader}: it must define `activity = Activity(...)` and its questions")
    activity.name, activity.path = grader.stem, grader
    return activity


def compute_given(activity: Activity, variant: str, grader: Path) -> dict[str, Any]:
    """The variant's settings and data, as they will be after a trip through the handout.

    A variant is a section, or `<section>-<tag>` for one student.
    """
    section, _, tag = variant.partition("-")

    def varied(name: str, value: Any) -> Any:
        if not tag or name not in activity.variations:
            return value
        with blaming(grader):
            return activity.variations[name](value, np.random.default_rng(derive_seed(variant)))

    given = {name: varied(name, value) for name, value in activity.sections[section].items()}
    for name, code in activity.givens.items():
        rng = np.random.default_rng(derive_seed(activity.name, variant, name))
        known = given | {"data": grader.parents[1] / "data", "rng": rng}
        for parameter in parameters(code):
            if parameter not in known:
                raise GraderError(
                    f"{where(code)}: {name} takes {parameter!r}, which is not a setting of section "
                    f"{section}, an earlier given, `data` or `rng`"
                )
        with blaming(grader):
            given[name] = varied(name, code(*(known[parameter] for parameter in parameters(code))))
    with blaming(grader):
        try:
            frozen = as_handed_out(given)
        except TooLargeError:
            raise GraderError(
                f"{grader}: the given data is too large to hand out ({LIMIT}). "
                "Keep fewer rows or columns"
            ) from None
    for name, value in frozen.items():
        if isinstance(value, Other):
            raise GraderError(
                f"{grader}: the given {name!r} cannot be handed out: it is {value.what}"
            )
    return frozen
