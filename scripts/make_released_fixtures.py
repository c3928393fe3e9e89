"""Makes tests/released/: what a course's staff and students had stored with commit 0b59c9e.

Run it with the Python of an environment that has that commit installed, and its `bin` on PATH:

    python scripts/make_released_fixtures.py CHECKOUT_OF_THAT_COMMIT NEW_FOLDER
"""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

from nbgrader.api import Gradebook

checkout, folder = (Path(argument).resolve() for argument in sys.argv[1:])
sys.path.insert(0, str(checkout / "tests"))

from support import COMMAND, Notebook, solved, statgrade, tiny_course  # noqa: E402

SETTINGS = """timezone = "America/New_York"

[tool.statgrade.activities.tiny]
waive = ["share_heads"]
due = 2026-03-01T23:59:00
grace_minutes = 10
late_per_day = 0.1

[tool.statgrade.activities.tiny.submitted]
101 = 2026-03-01T20:00:00
102 = 2026-03-01T21:00:00
103 = 2026-03-02T08:00:00
104 = 2026-03-01T22:00:00
105 = 2026-03-01T23:00:00

[tool.statgrade.gradescope]
attempts = 3
packages = ["seaborn==0.13.2", "openpyxl"]
"""
QUESTIONS = """

@activity.given
def plants(rng: Generator) -> pd.DataFrame:
    beds = rng.choice(["north", "south", "west"], 30)
    return pd.DataFrame({"bed": beds, "height": rng.normal(40, 6, 30).round(1)})


@activity.value(points=1)
def bed_means(plants: pd.DataFrame) -> pd.Series:
    return plants.groupby("bed")["height"].mean()


@activity.value(points=1)
def model(mean: float, sd: float) -> Any:
    return stats.norm(mean, sd)


activity.written("reflection", points=1, rubric="Any honest try.", completion=True, min_words=5)
"""
CELLS = """--- code
bed_means = plants.groupby("bed")["height"].mean()  # SOLUTION
--- code
model = stats.norm(mean, sd)  # SOLUTION
--- code
check("bed_means", "model")
--- text
What surprised you?
--- text
**Your answer** (`reflection`):

<!-- BEGIN SOLUTION -->
That so few measurements pin the mean down.
<!-- END SOLUTION -->
"""
ROSTER = """Student,ID,SIS User ID,SIS Login ID,Section,Tiny (77)
    Points Possible,,,,,17.00
"One, Simulated",101,0001,s1,STAT 1 A1,
"Two, Simulated",102,0002,s2,STAT 1 A1,
"Three, Simulated",103,0003,s3,STAT 1 B1,
"Four, Simulated",104,0004,s4,STAT 1 B1,
"Five, Simulated",105,0005,s5,STAT 1 A1,
"Six, Simulated",106,0006,s6,STAT 1 A1,
"""
MARKS = {
    ("101", "why"): (2, "Clear, and short."),
    ("102", "why"): (1, "Say <b>why</b> they cancel: σ/√n."),
    ("102", "share_high"): (0.5, "Half for the idea."),
    ("103", "why"): (1.5, None),
    ("104", "mean"): (None, "A comment with no score."),
}


def write_course(course):
    tiny_course(course)
    with (course / "pyproject.toml").open("a") as settings:
        settings.write(SETTINGS)
    imports = "import numpy as np\nimport pandas as pd\nfrom scipy import stats\n"
    grader = course / "graders/tiny.py"
    text = grader.read_text().replace(
        "import numpy as np\n", f"from typing import Any\n\n{imports}"
    )
    grader.write_text(text + QUESTIONS)
    source = Notebook.read(course / "solutions/tiny.ipynb").replace("import numpy as np\n", imports)
    source.replace(
        "given.sample, given.centre", "given.sample, given.centre\nplants = given.plants"
    )
    source.cells[-2:-2] = Notebook.from_text(CELLS).cells
    source.write(course / "solutions/tiny.ipynb")
    (course / "canvas.csv").write_text(ROSTER)


def filled_in(course, handout, section):
    """The handout with the solutions typed in. Its own set-up cells stay."""
    answers = iter(solved(course, section=section).cells)
    cells = []
    for cell in Notebook.read(handout).cells:
        answer = cell if "_unpack_statgrade" in cell["source"] else next(answers)
        cells.append(cell if 'start("tiny"' in cell["source"] else answer)
    return Notebook(cells)


def hand_in(course, handouts):
    def plain(section):
        return filled_in(course, course / f"assignments/tiny/{section}/tiny.ipynb", section)

    slips = {"spread": "def spread(x):\n    return np.std(x, ddof=1)"}
    notebooks = {
        "onesimulated_101_9001_tiny": plain("A1"),
        "twosimulated_102_9002_tiny-A1": filled_in(course, handouts / "tiny-A1.ipynb", "A1").answer(
            share_high="share_high = 0.9", **slips
        ),
        "threesimulated_LATE_103_9003_103": filled_in(course, handouts / "103.ipynb", "B1"),
        "foursimulated_104_9004_tiny": plain("B1").answer(larger="larger = 'a'"),
    }
    for name, notebook in notebooks.items():
        notebook.write(course / f"submissions/{name}.ipynb")
    (course / "submissions/fivesimulated_105_9005_tiny.ipynb").write_bytes(
        plain("A1").bytes()[:400]
    )


def mark(course):
    """Enters the marks as formgrader does, while `statgrade mark` runs."""
    command = [*COMMAND, "mark", "graded", "--no-browser"]
    with subprocess.Popen(command, cwd=course, stdout=subprocess.PIPE, text=True) as marking:
        marking.stdout.readline()
        try:
            with Gradebook(f"sqlite:///{course}/graded/marking/gradebook.db") as book:
                for (student, name), (score, comment) in MARKS.items():
                    grade = book.find_grade(name, "tiny", "tiny", student)
                    grade.manual_score = score
                    grade.needs_manual_grade = score is None and grade.auto_score is None
                    book.find_comment(name, "tiny", "tiny", student).manual_comment = comment
                book.db.commit()
        finally:
            marking.send_signal(signal.SIGINT)
            marking.communicate()


def main():
    course, handouts = folder / "course", folder / "handouts"
    write_course(course)
    statgrade("build", cwd=course)
    statgrade("build", "tiny", "--roster", "canvas.csv", "--term", "2026-spring", cwd=course)
    handouts.mkdir()
    for name in ("students/tiny-A1.zip", "students/tiny-A1.ipynb", "personal/tiny/103.ipynb"):
        shutil.copy(course / "dist" / name, handouts)
    hand_in(course, handouts)
    statgrade(
        "grade", "tiny", "submissions", "--roster", "canvas.csv", "--out", "graded", cwd=course
    )
    mark(course)
    statgrade("export", "graded", "--canvas", "canvas.csv", cwd=course)
    for clutter in (course / "dist", *course.rglob("__pycache__")):
        shutil.rmtree(clutter, ignore_errors=True)
    (course / "graded/marking/formgrader.log").unlink()  # it holds paths and a token


if __name__ == "__main__":
    main()
