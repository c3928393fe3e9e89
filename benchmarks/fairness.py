"""Grades simulated classes whose writers saw only the handouts, and counts the wrong grades.

    python benchmarks/fairness.py OUT tests/classes/*-tenth.toml [--no-known-mistakes | --derived]

It also writes OUT/causes.txt, which sets each true cause beside the message that the student got.
"""

import argparse
import shutil
import sys
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from simulated import leave_to_the_notebook, notebook_of, read_class
from support import ROOT, grade, statgrade

WITHOUT_MISTAKES = """

for _question in activity.questions.values():
    _question.mistakes.clear()
"""


def make_course(folder, activities, known_mistakes, derived):
    statgrade("init", folder, cwd=ROOT)
    shutil.copy(ROOT / "pyproject.toml", folder)
    for path in [] if known_mistakes else folder.glob("graders/[!_]*.py"):
        path.write_text(path.read_text("utf-8") + WITHOUT_MISTAKES, "utf-8")
    for name in activities:
        if derived:
            leave_to_the_notebook(folder, name)
        statgrade("build", name, cwd=folder)
    return folder


def compare(entry, result, counts, causes):
    name, answers = entry["name"], [a for a in result["answers"] if a["verdict"] != "manual"]
    held = {a["name"]: a for a in answers if a["verdict"] == "held"}
    lost = {a["name"]: a for a in answers if a["verdict"] != "held" and a["score"] < a["max"]}
    expected = entry.get("loses", [])
    faults = {
        "needs attention": [] if answers else [result["cause"]],
        "silently loses marks": [] if expected else lost,
        "earns full marks": [n for n in expected if answers and n not in lost | held],
        "is charged twice": [n for n in lost if expected and n not in expected],
    }
    counts["mistaken submissions" if expected else "correct submissions"] += 1
    if not expected:
        counts["correct answers"] += len(answers)
        counts["correct answers that are held"] += len(held)
    for fault, names in faults.items():
        counts[fault] += bool(names)
        for answer in names:
            print(f"{name} {fault}: {answer}. {lost.get(answer, {}).get('message', '')}")
    if first := next(((lost | held)[n] for n in expected if n in lost | held), None):
        causes.append(f"{name}\n  true: {entry['cause']}\n  said: {first['message']}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--no-known-mistakes", action="store_true")
    parser.add_argument("--derived", action="store_true", help="keep only givens and choices")
    options = parser.parse_args()
    out = options.out.resolve()
    classes = defaultdict(list)
    for path in options.files:
        classes[path.stem.split("-")[0]] += read_class(path)
    course = make_course(out / "course", classes, not options.no_known_mistakes, options.derived)
    counts, causes = Counter(), []
    for activity, entries in classes.items():
        notebooks = {e["name"]: notebook_of(course, activity, e) for e in entries}
        results = grade(course, out / activity, notebooks, activity=activity)
        for entry in entries:
            compare(entry, results[entry["name"]], counts, causes)
    (out / "causes.txt").write_text("\n".join(causes) + "\n", "utf-8")
    for label, number in counts.items():
        print(f"{number:>6}  {label}")


if __name__ == "__main__":
    main()
