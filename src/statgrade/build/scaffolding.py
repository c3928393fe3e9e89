"""`statgrade new`: a small source notebook that builds, to be rewritten into the author's own."""

from pathlib import Path

from statgrade.build.notebooks import notebook_bytes
from statgrade.course import Course
from statgrade.files import write_file

_CELLS = [
    (False, "# @TITLE@\n\nHow often do buses come? This activity is worth {{ points }}."),
    (
        True,
        "import numpy as np\n\nfrom statgrade.preview import start\n\n"
        'check, given = start("@NAME@")\n'
        "waits = np.random.default_rng(1).exponential(4, 200).round(1)\n"
        "rng = np.random.default_rng()",
    ),
    (
        False,
        "The array `waits` holds simulated waits for a bus, in minutes.\n\n**Question 1** "
        "({{ points fit_rate }}). Write `fit_rate(x)`, which returns the maximum likelihood rate "
        "of an exponential distribution.",
    ),
    (True, "def fit_rate(x):\n    return 1 / np.mean(x)  # SOLUTION"),
    (True, 'check("fit_rate", points=2)'),
    (False, "**Question 2** ({{ points rate_hat }}). Set `rate_hat` to the rate for `waits`."),
    (True, "rate_hat = fit_rate(waits)  # SOLUTION"),
    (True, 'check("rate_hat")'),
    (False, "**Question 3** ({{ points meaning }}). What does that number tell a passenger?"),
    (
        False,
        "**Your answer** (`meaning`):\n\n<!-- BEGIN SOLUTION -->\n"
        "It is the number of buses to expect in a minute.\n<!-- END SOLUTION -->",
    ),
    (True, 'check("meaning", rubric="Gives the rate with its unit, buses per minute.")'),
    (True, "check.all()"),
]


def scaffold(course: Course, name: str) -> Path:
    course.check_new_name(name)
    source = course.source(name)

    def fill(text: str) -> str:
        return text.replace("@NAME@", name).replace("@TITLE@", name.replace("_", " ").capitalize())

    write_file(source, notebook_bytes([(is_code, fill(text)) for is_code, text in _CELLS]))
    return source
