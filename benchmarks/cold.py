"""Times one Gradescope upload against `otter run` on the same notebook, and measures its memory.

Run it from the course's root, after `statgrade build`. It runs the bundle's real setup.sh first.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import peers
import psutil
from compare import timed

from statgrade.build.notebooks import notebook_bytes
from statgrade.build.variants import Compiler
from statgrade.course import Course


def peak_memory(process, interval=0.005):
    """The most that a process and its descendants held at once, in MB: shared pages counted once
    (PSS), and counted in each process (RSS).
    """
    peaks = [0, 0]
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [p.memory_full_info() for p in (process, *process.children(recursive=True))]
            now = sum(m.pss for m in family), sum(m.rss for m in family)
            peaks = list(map(max, peaks, now))
        time.sleep(interval)
    return [peak / 1e6 for peak in peaks]


def measure(course, activity, root, runs):
    compiled = Compiler(course, activity).sections()[0]
    notebook = notebook_bytes(compiled.solved)
    for name in ("source", "submission", "otter"):
        shutil.rmtree(root / name, ignore_errors=True)
    shutil.unpack_archive(course.root / f"dist/staff/{activity}-gradescope.zip", root / "source")
    quiet = {"stdout": subprocess.DEVNULL, "cwd": root}
    subprocess.run(["bash", "source/setup.sh"], check=True, **quiet)
    (root / "submission").mkdir()
    (root / "submission/work.ipynb").write_bytes(notebook)
    upload = ["bash", "source/run_autograder"]
    homes = peers.prepare_otter(root / "otter", compiled.key, {}, {"student": notebook})
    ours = statistics.median(timed(subprocess.run, upload, **quiet) for _ in range(runs))
    otter = statistics.median(timed(peers.run_otter, homes, 1) for _ in range(runs))
    pss, rss = peak_memory(psutil.Popen(upload, **quiet))
    tests = json.loads((root / "results/results.json").read_text())["tests"]
    assert tests and all(test.get("score") == test.get("max_score") for test in tests)
    assert peers.otter_full_marks(homes)
    print(
        f"{activity}: statgrade {ours:.2f} s, Otter {otter:.2f} s, {otter / ours:.1f} times ours; "
        f"peak memory {pss:.0f} MB (sum of RSS {rss:.0f} MB)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("activities", nargs="+")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as root:
        os.environ["AUTOGRADER_ROOT"] = root
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        for activity in options.activities:
            measure(Course.find(), activity, Path(root), options.runs)


if __name__ == "__main__":
    main()
