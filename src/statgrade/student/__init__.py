"""What a handout's set-up cell imports: the data, and `check`."""

from __future__ import annotations

from pathlib import Path
from types import SimpleNamespace
from typing import Any

from statgrade.student.versions import require_versions


def start(activity: str, variant: str, edition: str = "") -> tuple[Any, SimpleNamespace]:
    """Load the handout's checks and data, from beside this package or the working folder.

    The arguments also tell the grader which data this notebook was written for.
    """
    require_versions()  # before the rest is imported, which an old Python could not even parse
    from statgrade.student.data_files import bring_here
    from statgrade.student.given import read_given
    from statgrade.student.opening import is_handout, open_check

    for folder in (Path(__file__).parents[2], Path.cwd()):
        if is_handout(folder, activity, variant):
            check = open_check(folder, Path.cwd())
            bring_here(folder)
            return check, SimpleNamespace(**read_given(folder))
    raise FileNotFoundError(
        f"The files of {activity}, variant {variant}, are not in {Path.cwd()}. Keep the notebook "
        "in the folder that it came in, and restart the kernel."
    )


def await_start(shell: Any) -> None:
    """For a single file's folded cell: explain the errors that come of skipping the set-up cell."""

    def remind(result: Any) -> None:
        if isinstance(result.error_in_exec, NameError) and "check" not in shell.user_ns:
            print("Run the set-up cell first. It is the one just below the folded cell at the top.")

    require_versions()
    if shell:
        shell.events.register("post_run_cell", remind)
