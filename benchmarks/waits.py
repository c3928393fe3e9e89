"""Times every command that a user waits for, and how grading grows with the class.

Run it from the course's root. It works in a copy.
"""

import argparse
import json
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from io import StringIO
from os import chdir
from pathlib import Path
from statistics import median

import matplotlib.pyplot as plt
import peers
import psutil
from classes import make_class
from cold import peak_memory
from compare import timed
from stress import write_class

from statgrade.build.notebooks import notebook_bytes
from statgrade.build.variants import Compiler
from statgrade.course import Course

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from machines import browser_page
from support import Notebook

COMMAND = [sys.executable, "-m", "statgrade"]
LOCAL = "http://127.0.0.1"
UNTIL_NEXT = """() => new Promise((done) => {
  const start = performance.now();
  const painted = () => requestAnimationFrame(() => done(performance.now() - start));
  document.addEventListener("shown", painted, { once: true });
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
})"""


def report(what, *arguments):
    seconds = timed(peers.command, "statgrade", *arguments, cwd=".")
    print(f"{what:<48}{seconds:7.2f} s", flush=True)
    return seconds


def time_marking(out):
    """In Chromium: from the command to the first page, and from Enter to the next answer."""
    command = [*COMMAND, "mark", out, "--no-browser"]
    with browser_page() as page:
        page.context.add_cookies([{"name": "statgrade_marker", "value": "TA", "url": LOCAL}])
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            page.goto(process.stdout.readline().split()[-1])
            print(f"{'  mark, until the first page':<48}{time.perf_counter() - started:7.2f} s")
            page.get_by_role("link", name="Mark", exact=True).first.click()
            page.locator(".answer").wait_for()
            waits = []
            while "/answer/" in page.url and len(waits) < 40:
                page.keyboard.press("a")
                waits.append(page.evaluate(UNTIL_NEXT))
                page.wait_for_timeout(500)  # a quick reader
            process.send_signal(signal.SIGINT)
            process.communicate()
    print(f"{'  the next answer: median, slowest':<48}{median(waits):7.0f} ms{max(waits):5.0f} ms")


def slowest_check(course, activity):
    plt.switch_backend("agg")
    chdir(course.root / "assignments" / activity / "A1")
    names, times = {}, []
    for cell in json.loads((course.root / f"dist/staff/{activity}-A1.ipynb").read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            source = "".join(cell["source"])
            with redirect_stdout(StringIO()):
                seconds = timed(exec, source, names)
            times += [seconds] * source.startswith("check")
            plt.close("all")
    chdir(course.root)
    return max(times)


def classes(activity, compiled, sizes):
    for size in sizes:
        folder, out = write_class(Path(f"in{size}"), make_class(compiled, size, 0.2)), f"out{size}"
        grade = ("grade", activity, folder, "--out", out)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        started = time.perf_counter()
        memory = peak_memory(psutil.Popen([*COMMAND, *grade], **quiet), 0.2)[0]
        print(f"{f'grade {size}':<48}{time.perf_counter() - started:7.2f} s{memory:5.0f} MB")
        report("  again, with nothing changed", *grade)
        time_marking(out)
        report("  export", "export", out)
        report("  gradebook", "gradebook", out, "--out", f"{out}.csv")


def imported(questions):
    """An nbgrader assignment, of a function and a value for each two questions."""
    cells = [
        ("markdown", "# Lab", {}),
        ("code", "import numpy as np\nx = np.arange(50.0) ** 2", {}),
    ]
    for n in range(questions // 2):
        solution = f"### BEGIN SOLUTION\n{{}}return np.std(v) / {n + 2}\n{{}}### END SOLUTION"
        for name, code in (
            (f"f{n}", f"def f{n}(v):\n    " + solution.format("    ", "    ")),
            (f"v{n}", f"### BEGIN SOLUTION\nv{n} = f{n}(x) + np.mean(x)\n### END SOLUTION"),
        ):
            test = (
                f"assert {name}(x) > 0"
                if name[0] == "f"
                else f"assert abs({name} - f{n}(x) - 808.5) < 1e-6"
            )
            cells.append(("markdown", f"Find `{name}`.", {}))
            cells.append(("code", code, {"solution": True, "grade_id": name}))
            cells.append(("code", test, {"grade": True, "grade_id": f"t{name}", "points": 1}))
    notebook, name = (
        Notebook([{"cell_type": k, "source": text} for k, text, _ in cells]),
        f"lab{questions}",
    )
    for stored, (_, _, flags) in zip(notebook.cells, cells, strict=True):
        stored["metadata"] = {"nbgrader": flags} if flags else {}
    report(
        f"import, {questions} questions",
        "import",
        notebook.write(Path(f"{name}.ipynb")),
        "--name",
        name,
    )
    report("  build, with a derived grader", "build", name)
    report("  audit", "audit", name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("activity")
    parser.add_argument("--sizes", type=int, nargs="*", default=[1, 300, 3000])
    options = parser.parse_args()
    activity = options.activity
    with tempfile.TemporaryDirectory() as folder:
        chdir(folder)
        report("--help", "--help")
        report("demo", "demo")
        report("init", "init", "course")
        chdir("course")
        report("build, one activity", "build", activity)
        report("build, all", "build")
        report("audit, one activity", "audit", activity)
        course = Course.find()
        slowest = max(slowest_check(course, name) for name in course.activities())
        print(f"{'the slowest check in any notebook':<48}{slowest:7.2f} s")
        compiled = Compiler(course, activity).sections()[0]
        classes(activity, compiled, options.sizes)
        # With no student code to run, all that is left is our own cost.
        seconds = []
        for size in (20, 220):
            blank = dict.fromkeys(map(str, range(size)), notebook_bytes(compiled.blank))
            grade = (
                "grade",
                activity,
                write_class(Path(f"blank{size}"), blank),
                "--out",
                f"b{size}",
            )
            seconds.append(timed(peers.command, "statgrade", *grade, "--jobs", 1, cwd="."))
        print(
            f"{'each further blank handout, on one core':<48}{(seconds[1] - seconds[0]) * 5:7.1f} "
            "ms"
        )
        Path("roster.csv").write_text("\n".join(["ID", *map(str, range(100))]))
        report("build --roster, 100 students", "build", activity, "--roster", "roster.csv")
        for questions in (4, 40):
            imported(questions)
        chdir("/")


if __name__ == "__main__":
    main()
