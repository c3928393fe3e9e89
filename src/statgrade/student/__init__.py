"""What a handout's set-up cell imports: the data, and `check`."""

from pathlib import Path
from types import SimpleNamespace

from statgrade.inspection.drawings import watch_figures
from statgrade.student.checker import Checker
from statgrade.student.files import CHECKS, read_checks
from statgrade.student.given import read_given


def start(activity: str, variant: str, edition: str = "") -> tuple[Checker, SimpleNamespace]:
    """Load the handout's checks and data, from beside this package or the working folder.

    The arguments also tell the grader which data this notebook was written for.
    """
    for folder in (Path(__file__).parents[2], Path.cwd()):
        if (folder / CHECKS).is_file():
            checks = read_checks(folder)
            if (checks.activity, checks.variant) == (activity, variant):
                watch_figures()
                return Checker(checks.items), SimpleNamespace(**read_given(folder))
    raise FileNotFoundError(
        f"The files of {activity}, variant {variant}, are not in {Path.cwd()}. Keep the notebook "
        "in the folder that it came in, and restart the kernel."
    )
