"""Times `statgrade grade`, `nbgrader autograde` and `otter run` on the same varied class.

Run it from the course's root, after `statgrade build`. Each tool gets every core, and each is run
once beforehand so that its bytecode is compiled.
"""

import argparse
import csv
import os
import tempfile
import time
from pathlib import Path

import peers
from classes import make_class, varied_class

from statgrade.build.notebooks import notebook_bytes
from statgrade.build.variants import Compiler
from statgrade.course import Course

JOBS = len(os.sched_getaffinity(0))


def timed(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def time_statgrade(course, activity, notebooks, folder):
    (folder / "class").mkdir()
    for student, content in notebooks.items():
        (folder / "class" / f"{student}.ipynb").write_bytes(content)
    grade = ("statgrade", "grade", activity)
    peers.command(*grade, folder / "class/s0000.ipynb", "--out", folder / "first", cwd=course.root)
    seconds = timed(
        peers.command, *grade, folder / "class", "--out", folder / "out", cwd=course.root
    )
    return seconds, full_marks(folder / "out")


def full_marks(out):
    with (out / "grades.csv").open() as file:
        return sum(row["score"] == row["max"] for row in csv.DictReader(file))


def compare(course, activity, options, folder):
    compiler = Compiler(course, activity)
    compiled = compiler.sections()[0]
    key, files = compiled.key, compiler.data_files
    if options.mixed:
        notebooks = make_class(compiled, options.students, options.mistaken)
    else:
        notebooks = varied_class(course, activity, options.students, options.mistaken)
    sample = dict(list(notebooks.items())[: options.sample])
    mistaken = sum(student.endswith("x") for student in notebooks)
    ours, full = time_statgrade(course, activity, notebooks, folder)
    print(f"{activity}: {len(notebooks)} notebooks, {mistaken} mistaken, {JOBS} cores")
    print(f"  statgrade {ours:7.1f} s   {full} of {len(notebooks)} with full marks", flush=True)

    def report(tool, seconds, full, sample, start_up=0.0):
        # A sample is scaled up to the class, but what is paid once is counted once.
        whole = start_up + (seconds - start_up) * len(notebooks) / len(sample)
        scaled = f", scaled from {len(sample)}" * (len(sample) < len(notebooks))
        print(
            f"  {tool:<9} {whole:7.1f} s   {full} of {len(sample)} with full marks{scaled}"
            f"   {whole / ours:.1f} times ours",
            flush=True,
        )
        return whole

    def on_their_assignment(whole, *arguments):
        """Our engine on the peer's own assignment, always with the whole class."""
        out = folder / arguments[0]
        seconds = timed(peers.command, "statgrade", *arguments, "--out", out, cwd=folder)
        print(
            f"  {arguments[0]:<15} {seconds:5.1f} s   {full_marks(out)} of {len(notebooks)} with "
            f"full marks   the peer takes {whole / seconds:.1f} times as long",
            flush=True,
        )

    if "nbgrader" in options.peers:
        solution = notebook_bytes(compiled.solved)
        courses = peers.prepare_nbgrader(folder / "nbgrader", key, files, solution, sample, JOBS)
        seconds = timed(peers.run_nbgrader, courses)
        start_up = timed(peers.run_nbgrader, courses)  # all is graded, so this only starts up
        whole = report("nbgrader", seconds, peers.nbgrader_full_marks(courses), sample, start_up)
        for student, error in sorted(peers.nbgrader_errors(courses)):
            if not student.endswith("x"):
                print(f"    it fails {student}, which is correct, at {error}")
        if options.existing:
            (own,) = peers.prepare_nbgrader(folder / "whole", key, files, solution, notebooks, 1)
            on_their_assignment(whole, "grade-nbgrader", own, "work")
    if "otter" in options.peers:
        fewer = dict(list(sample.items())[: options.otter_sample])
        homes = peers.prepare_otter(folder / "otter", key, files, fewer)
        seconds = timed(peers.run_otter, homes, JOBS)
        whole = report("Otter", seconds, peers.otter_full_marks(homes), fewer)
        if options.existing:
            peers.prepare_otter(folder / "all", key, files, notebooks)
            on_their_assignment(
                whole, "grade-otter", folder / "all/autograder.zip", folder / "all/runs"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("activities", nargs="*", help="default: all")
    parser.add_argument("--students", type=int, default=100)
    parser.add_argument("--sample", type=int, help="time the peers on only so many of them")
    parser.add_argument("--otter-sample", type=int, help="and Otter on only so many of those")
    parser.add_argument("--mistaken", type=float, default=3 / 7, help="share with a mistake")
    parser.add_argument(
        "--mixed", action="store_true", help="mix the grader's own alternatives and mistakes"
    )
    parser.add_argument("--peers", nargs="*", default=["nbgrader", "otter"])
    parser.add_argument(
        "--existing", action="store_true", help="time grade-otter and grade-nbgrader too"
    )
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[variable] = "1"  # with a process per core, more threads would slow the peers
    course = Course.find()
    for activity in options.activities or course.activities():
        with tempfile.TemporaryDirectory() as folder:
            compare(course, activity, options, Path(folder))


if __name__ == "__main__":
    main()
