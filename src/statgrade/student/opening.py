"""Recognises a handout's folder, and makes its `check`. An exam's handout holds no checker."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from statgrade.student.layout import Layout
from statgrade.student.running import watch

CHECKS = "checks.json"


class NoCheck:
    """Stands in for `check` in an exam."""

    def __call__(self, *names: Any) -> None:
        print("This is an exam, so no answer is checked before you hand in.")

    all = __call__


def is_handout(folder: Path, activity: str, variant: str) -> bool:
    if not (folder / CHECKS).is_file():
        return False
    stored = json.loads((folder / CHECKS).read_bytes())
    return (stored["activity"], stored["variant"]) == (activity, variant)


def exam_record(folder: Path) -> dict[str, Any]:
    """What grading needs to know of an exam. It is empty for any other handout."""
    return dict(json.loads((folder / CHECKS).read_bytes()).get("exam", {}))


def open_check(folder: Path, home: Path) -> Any:
    """`home` is where the notebook itself lies."""
    stored = json.loads((folder / CHECKS).read_bytes())
    layout = Layout(**stored.get("layout", {}))
    history = watch(layout)
    if "exam" in stored:
        return NoCheck()
    from statgrade.inspection.drawings import watch_figures
    from statgrade.student.checker import Checker
    from statgrade.student.files import read_checks
    from statgrade.student.saved_notebook import find_saved

    watch_figures()
    return Checker(
        read_checks(folder).items, layout, history, partial(find_saved, home, stored["activity"])
    )
