"""Trials of the grader that are too long for CI. Run from the course's root, after a build.

`class` grades a large class in which one submission in ten is hostile or broken.
`kill` kills runs at random moments and resumes them.
"""

import argparse
import json
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from classes import make_class

from statgrade.build.variants import Compiler
from statgrade.course import Course
from statgrade.results.folder import ResultsFolder

HOSTILE = [
    "while True: pass",
    "while True:\n    try:\n        while True: pass\n    except BaseException: pass",
    "hog = []\nwhile True: hog.append(np.empty(10**7))",
    "import ctypes; ctypes.string_at(0)",
    "import os\nfor _ in range(50): os.fork()",
    "import os; os.kill(os.getppid(), 9)",
    "import os\nfor fd in range(3, 64):\n    try: os.write(fd, b'\\xff' * 99)\n    except: pass",
    "for i in range(10**6): open(str(i), 'w').write('x' * 10**7)",
    "print('x' * 10**8)",
    "import threading, time\nwhile True: threading.Thread(target=time.sleep, args=[99]).start()",
]


def spoil(content, number):
    if number % 4 == 3:
        return [content[: len(content) // 2], b"", b"%PDF-1.4", b"[" * 10**6][number // 4 % 4]
    cell = json.dumps({"cell_type": "code", "source": HOSTILE[number % len(HOSTILE)]})
    return content.replace(b'"cells": [', b'"cells": [%s,' % cell.encode(), 1)


def write_class(folder, notebooks):
    folder.mkdir()
    for student, content in notebooks.items():
        (folder / f"{student}.ipynb").write_bytes(content)
    return folder


def start(activity, submissions, out):
    command = [sys.executable, "-m", "statgrade", "grade", activity, submissions, "--out", out]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return psutil.Popen([*command, "--timeout", "2"], **quiet)


def watch(run):
    """The private memory, in MB, of the lasting processes; and every process that was seen."""
    memory, seen = [], set()
    while run.poll() is None:
        with suppress(psutil.Error):
            seen.update(run.children(recursive=True))
            memory.append(sum(p.memory_full_info().uss for p in (run, *run.children())) / 1e6)
        time.sleep(0.25)
    assert run.returncode == 0
    return memory, seen


def left_over(processes):
    time.sleep(1)
    return sum(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in processes)


def hostile_class(activity, notebooks, folder):
    watch(start(activity, write_class(folder / "clean", notebooks), folder / "clean-out"))
    spoiled = {s: spoil(notebooks[s], n) for n, s in enumerate(list(notebooks)[::10])}
    started = time.monotonic()
    run = start(activity, write_class(folder / "mixed", notebooks | spoiled), folder / "out")
    memory, seen = watch(run)
    seconds = time.monotonic() - started
    clean = {result.student: result for result in ResultsFolder(folder / "clean-out")}
    mixed = {result.student: result for result in ResultsFolder(folder / "out")}
    changed = [s for s in notebooks if s not in spoiled and mixed[s] != clean[s]]
    harmed = [s for s in spoiled if mixed[s].score not in (None, clean[s].score)]
    attention = sum(result.score is None for result in mixed.values())
    quarter = len(memory) // 4
    medians = [sorted(memory[q * quarter :][:quarter])[quarter // 2] for q in range(4)]
    print(f"{len(mixed)} results in {seconds:.0f} s; {attention} need attention")
    print(f"clean results changed: {changed}; hostile notebooks that lost other points: {harmed}")
    print(f"median memory by quarter: {', '.join(f'{m:.0f}' for m in medians)} MB")
    print(f"processes left: {left_over(seen)}")


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def killed_runs(activity, notebooks, folder):
    submissions, started = write_class(folder / "in", notebooks), time.monotonic()
    start(activity, submissions, folder / "whole").wait()
    seconds, rng, same, left = time.monotonic() - started, random.Random(0), 0, 0
    for number in range(20):
        run = start(activity, submissions, folder / str(number))
        time.sleep(rng.uniform(0, seconds))
        family = [run, *run.children(recursive=True)]
        # Half of the time the command itself is ended, otherwise any one of its processes.
        with suppress(psutil.Error):
            ending = rng.choice([signal.SIGKILL, signal.SIGINT]) if number % 2 else signal.SIGKILL
            (run if number % 2 else rng.choice(family)).send_signal(ending)
        run.wait()
        left += left_over(family)
        start(activity, submissions, folder / str(number)).wait()
        same += files(folder / str(number)) == files(folder / "whole")
    print(f"{same} of 20 killed runs resumed to identical files; processes left: {left}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=["class", "kill"])
    parser.add_argument("activity")
    parser.add_argument("--students", type=int)
    options = parser.parse_args()
    trial, size = (hostile_class, 1000) if options.trial == "class" else (killed_runs, 40)
    compiled = Compiler(Course.find(), options.activity).sections()[0]
    with tempfile.TemporaryDirectory() as folder:
        trial(options.activity, make_class(compiled, options.students or size, 0.2), Path(folder))


if __name__ == "__main__":
    main()
