"""Times `grade` on Linux as it runs on macOS and Windows, beside its usual way, with fork.

    python benchmarks/without_fork.py tests/classes/gaussian_poisson-{ninth,tenth}.toml

The class is an even sample of the files' simulated submissions, all of one activity.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from fairness import make_course
from simulated import notebook_of, read_class
from support import COMMAND, WITHOUT_FORK, read_results


def processor_time():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def timed(command, course):
    """The seconds on the clock, and those of processor time in all of its processes."""
    clock, processor = time.perf_counter(), processor_time()
    subprocess.run(command, cwd=course, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - clock, processor_time() - processor


def marks_in(out):
    return {
        student: [(a["name"], a["verdict"], a["score"], a["message"]) for a in result["answers"]]
        for student, result in read_results(out).items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--size", type=int, default=30)
    parser.add_argument("--jobs", help="as for `grade`")
    options = parser.parse_args()
    activity = options.files[0].stem.split("-")[0]
    entries = [entry for path in options.files for entry in read_class(path)]
    if len(entries) < options.size:
        parser.error(f"these files hold only {len(entries)} submissions")
    entries = [entries[n * len(entries) // options.size] for n in range(options.size)]
    print(f"{len(entries)} submissions, {sum('loses' in e for e in entries)} of them mistaken")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        course = make_course(folder / "course", [activity], known_mistakes=True, derived=False)
        for entry in entries:
            notebook_of(course, activity, entry).write(folder / "in" / f"{entry['name']}.ipynb")
        grade = ["grade", activity, folder / "in", *(["--jobs", options.jobs] * bool(options.jobs))]
        ways = {"with fork": [*COMMAND, *grade], "without": [*WITHOUT_FORK, *grade, "--unconfined"]}
        for way, command in ways.items():
            clock, processor = timed([*command, "--out", folder / way], course)
            print(f"{way:<10} {clock:6.1f} s, and {processor:6.1f} s of processor time")
        if marks_in(folder / "with fork") != marks_in(folder / "without"):
            sys.exit("The marks or their messages differ.")
        print("Every mark and message is the same.")


if __name__ == "__main__":
    main()
