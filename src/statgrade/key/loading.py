"""Runs a grader module, and computes what its variants are given."""

import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from glob import glob
from pathlib import Path
from typing import Any
from warnings import catch_warnings, simplefilter

import numpy as np

from statgrade.author.activity import Activity
from statgrade.author.questions import parameters, where
from statgrade.author.running import run_module
from statgrade.errors import GraderError
from statgrade.inspection.plain import Other, TooLargeError
from statgrade.key.inputs import derive_seed
from statgrade.student.data_files import HANDED_OUT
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
        folders = (grader.parent, grader.parents[1] / "graders")
        ours = [frame for frame in frames if Path(frame.filename).parent in folders]
        place = f"{ours[-1].filename}:{ours[-1].lineno}" if ours else str(grader)
        raise GraderError(f"{place}: {type(error).__name__}: {error}") from error


def load_activity(
    grader: Path, course: Path | None = None, source: bytes | None = None
) -> Activity:
    """`course` is its root, unless that is one folder up. See `run_module` for `source`."""
    root = course or grader.parents[1]
    with blaming(grader):
        activity = getattr(run_module(grader, root, source), "activity", None)
    if not isinstance(activity, Activity):
        raise GraderError(f"{grader}: it must define `activity = Activity(...)` and its questions")
    activity.name, activity.path, activity.course = grader.stem, grader, root
    # Until a build has copied them, the files that only the checks read are in data/.
    activity.folders = [root / "data", root] if source else [root / "derived" / grader.stem]
    activity.again = lambda: load_activity(grader, course, source)
    return activity


def with_provided(
    activity: Activity, given: Mapping[str, Any], handout: Path | None = None
) -> dict[str, Any]:
    """The givens, and what the handout's own code makes of them and of its data files."""
    folders = [*filter(None, [handout]), *activity.folders]

    def locate(name: Any) -> Any:
        if not isinstance(name, str | Path) or Path(name).is_absolute():
            return name
        found = (folder / name for folder in folders if glob(str(name), root_dir=folder))
        return type(name)(next(found, name))

    known = {name: value for name, value in given.items() if name != HANDED_OUT}
    for name, code in activity.provided.items():
        with blaming(activity.path), catch_warnings():
            simplefilter("ignore")
            takes = known | {"data_files": locate}
            known[name] = code(*(deepcopy(takes[one]) for one in parameters(code)))
    return known | {"data_files": locate} if HANDED_OUT in given else known


def compute_given(activity: Activity, variant: str) -> dict[str, Any]:
    """The variant's settings and data, as they will be after a trip through the handout.

    A variant is a section, or `<section>-<tag>` for one student.
    """
    (section, _, tag), grader = variant.partition("-"), activity.path

    def varied(name: str, value: Any) -> Any:
        if not tag or name not in activity.variations:
            return value
        with blaming(grader):
            return activity.variations[name](value, np.random.default_rng(derive_seed(variant)))

    given = {name: varied(name, value) for name, value in activity.sections[section].items()}
    for name, code in activity.givens.items():
        rng = np.random.default_rng(derive_seed(activity.name, variant, name))
        known = given | {"data": activity.course / "data", "rng": rng}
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
