"""Goes through a term's commands and a student's checks on this system, and fails on any fault.

    python scripts/walk_through.py NEW_FOLDER [STEP ...]

The steps are demo, grade, mark, export and student. Each needs `demo` to have run in that folder,
and `mark` and `export` need the step before them. Student code is confined, except on Windows.
"""

import ctypes
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from desk import Marker, start_marking
from kernels import execute, problems, shown
from support import (
    Notebook,
    lost,
    read_results,
    solved,
    statgrade,
    table,
    tiny_course,
    unzipped_handout,
)

WINDOWS = sys.platform == "win32"
CONFINEMENT = ["--unconfined"] if WINDOWS else []
COURSE = "cours d'été"  # a space, a quote and accents, as users' folders have
COMMENT = "Très bien: σ/√n ✓"
ENDLESS = "def standardise(x):\n    while True:\n        pass"

# On Windows, Ctrl-C goes to a whole console, and only a program that has joined it can send one.
CTRL_C = """import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1]))
kernel.SetConsoleCtrlHandler(None, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)"""


def press_ctrl_c(process):
    if WINDOWS:
        subprocess.run([sys.executable, "-c", CTRL_C, str(process.pid)], check=True)
    else:
        process.send_signal(signal.SIGINT)


def demo(folder):
    statgrade("demo", "--out", folder / "demo", cwd=folder)
    for out in (folder / "demo/graded").iterdir():
        results = read_results(out)
        correct = [result for name, result in results.items() if name.endswith("right")]
        assert correct and not any(map(lost, correct)), f"correct work lost marks in {out}"
        assert (out / "report.html").exists()
    statgrade("build", cwd=tiny_course(folder / COURSE))


def grade(folder):
    course = folder / COURSE
    edits = {
        "101": {"mean": "μ = np.mean(sample)\nprint('μ ≈', μ)\nmean = μ"},
        "102": {"sd": "sd = np.var(sample)"},
        "103": {"standardise": ENDLESS},
        "104": {"share_high": "import os\nos._exit(1)"},
    }
    for student, answers in edits.items():
        solved(course).answer(**answers).write(course / f"in/{student}.ipynb")
    statgrade("grade", "tiny", "in", "--out", "graded", "--timeout", 10, *CONFINEMENT, cwd=course)
    losses = {name: list(lost(result)) for name, result in read_results(course / "graded").items()}
    assert losses == {"101": [], "102": ["sd"], "103": ["standardise"], "104": ["share_high"]}, (
        losses
    )


def mark(folder):
    course = folder / COURSE
    own_console = subprocess.CREATE_NO_WINDOW if WINDOWS else 0
    process, address = start_marking(course, *CONFINEMENT, creationflags=own_console)
    try:
        marker = Marker(address)
        assert "why" in marker.page()
        marker.give("101", "why", 2, COMMENT)
        press_ctrl_c(process)
        assert process.wait(60) == 0, f"mark ended with status {process.returncode}"
    finally:
        process.kill()
        process.communicate()
    assert COMMENT in (course / "graded/feedback/101.html").read_text("utf-8")


def export(folder):
    course = folder / COURSE
    sheet = "Student,ID,SIS User ID,SIS Login ID,Section,tiny (7)\n"
    sheet += '    Points Possible,,,,,14\n"Élève, Simulée",101,,,A1,\n'
    (course / "canvas.csv").write_text(sheet, "utf-8")
    statgrade("export", "graded", "--canvas", "canvas.csv", *CONFINEMENT, cwd=course)
    row = table(course / "graded/canvas-import.csv", "ID")["101"]
    assert (row["Student"], float(row["tiny (7)"])) == ("Élève, Simulée", 14), row
    assert (course / "graded/canvas-feedback.zip").exists()


def student(folder):
    handout = unzipped_handout(folder / COURSE, "tiny", folder / "étudiant 1")
    blank = Notebook.read(handout / "tiny.ipynb")
    begun = Notebook(blank.cells).answer(
        spread="def spread(x):\n    return np.std(x, ddof=1)", standardise=ENDLESS
    )
    for notebook, expected in (
        (blank, ["Unanswered. spread", "Unanswered. picture"]),
        (begun, ["divided by n - 1", r"stopped after \d+ seconds"]),
        (solved(folder / COURSE), ["Passed. standardise"]),
    ):
        cells = execute(notebook, handout, folder, stop=True)
        assert not problems(cells), problems(cells)
        for words in expected:
            assert re.search(words, shown(cells), re.IGNORECASE), (words, shown(cells))


def main():
    steps = {step.__name__: step for step in (demo, grade, mark, export, student)}
    if len(sys.argv) < 2 or not steps.keys() >= set(sys.argv[2:]):
        sys.exit(__doc__)
    # A background job has Ctrl-C ignored, which `mark` would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if WINDOWS:
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:] or steps:
        started = time.perf_counter()
        steps[name](folder)
        print(f"{name} passed in {time.perf_counter() - started:.0f} s", flush=True)


if __name__ == "__main__":
    main()
