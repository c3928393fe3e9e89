"""Sets up nbgrader and Otter to grade the same notebooks, with comparable tests.

The peers try each function on the same hidden inputs and call each simulation as often. Their
notebooks get a stand-in for `statgrade.student` whose `check` does nothing, as it does under
`statgrade grade`.
"""

import json
import pickle
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

STAND_IN = """
import pickle, types
class Check:
    def __call__(self, *names): pass
    all = __call__
def start(*args, **options):
    with open("given.pickle", "rb") as file:
        return Check(), types.SimpleNamespace(**pickle.load(file))
"""
TESTS = """
import pickle, re
import numpy as np
import pandas as pd
from scipy import stats
with open("key.pickle", "rb") as file:
    KEY = pickle.load(file)
def flat(value):
    if hasattr(value, "ppf") or hasattr(value, "summary"):
        return np.ravel(value.mean() if hasattr(value, "ppf") else value.summary[-2])
    if isinstance(value, dict):
        value = pd.Series(value)
    if isinstance(value, pd.DataFrame):
        value = value.infer_objects().select_dtypes("number")
    if isinstance(value, (tuple, list)):
        return np.concatenate([flat(part) for part in value])
    return np.ravel(np.asarray(value, float))
def close(found, expected):
    if isinstance(expected, (pd.Series, pd.DataFrame, dict)):
        found, expected = np.sort(flat(found)), np.sort(flat(expected))
    elif type(expected).__name__ == "Significance":
        found, expected = np.abs([found[0], found[1]]), np.abs(expected[:2])
    return np.allclose(flat(found), flat(expected), rtol=0.02, atol=0.002, equal_nan=True)
def test(name, found):
    kind, inputs, expected, calls = KEY[name]
    if kind == "function":
        assert all(close(found(*x), e) for x, e in zip(inputs, expected))
    elif kind == "simulation":
        rng = np.random.default_rng(0)
        for x, e in zip(inputs, expected):
            draws = flat([found(*x, rng) for _ in range(calls)]).round(9)
            assert stats.ks_2samp(draws, e, method="asymp").pvalue > 1e-7
    elif kind == "plot":
        assert found.axes[0].has_data() and found.axes[0].get_xlabel()
    elif kind == "choice" or isinstance(expected, (str, bool)):
        letters = lambda choice: set(re.findall("[a-z]", "".join(map(str, choice)).lower()))
        assert found == expected or letters(found) == letters(expected)
    elif kind == "value":
        assert close(found, expected)
    else:  # a random value, or one of many that are right: a guessed range, as is usual there
        assert abs(flat(found).mean() - expected.mean()) <= 0.5 * np.abs(expected).mean() + 0.02
"""


def command(name, *arguments, cwd):
    program = Path(sys.executable).with_name(name)
    done = subprocess.run([program, *map(str, arguments)], cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{name} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def write_support(key, files, folder):
    stored = {}
    for name, question in key.questions.items():
        inputs = key.inputs(question, "hidden") if question.is_code else None
        expected, calls = None if question.kind.name == "plot" else key.expected(name), 0
        if question.kind.name == "simulation":
            calls, rng = (
                question.kind.calls_for(expected[0].pooled, expected[0].shape),
                np.random.default_rng(1),
            )
            samples = ([question(*x, rng) for _ in range(4 * calls)] for x in inputs)
            expected = [np.ravel(np.array(sample, float)).round(9) for sample in samples]
        elif question.kind.name in ("random", "tested"):
            example = expected.first if question.kind.is_drawn else expected.example
            expected = np.asarray(0 if isinstance(example, str) else example, float)
        stored[name] = question.kind.name, inputs, expected, calls
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    (folder / "key.pickle").write_bytes(pickle.dumps(stored))
    given = {name: value for name, value in key.given.items() if not callable(value)}
    (folder / "given.pickle").write_bytes(pickle.dumps(given))
    (folder / "peer_tests.py").write_text(TESTS)
    (folder / "stand_in.py").write_text(STAND_IN)


def for_peers(content, key, with_tests=False):
    """The notebook with the stand-in imported, and each check cell marked as a test cell."""
    document = json.loads(content)
    for cell in document["cells"]:
        source = "".join(cell["source"]).replace("statgrade.student", "stand_in")
        names = re.findall(r'"(\w+)"', source) if source.startswith("check(") else []
        if names:
            points = sum(key.questions[name].points for name in names)
            flags = {"grade": True, "locked": True, "solution": False, "task": False}
            cell["metadata"]["nbgrader"] = flags | {
                "grade_id": names[0],
                "points": points,
                "schema_version": 3,
            }
        if names and with_tests:
            tests = (f"peer_tests.test({name!r}, {name})" for name in names)
            source = "\n".join(["import peer_tests", *tests])
        cell["source"] = source
    return json.dumps(document)


def prepare_nbgrader(folder, key, files, solution, notebooks, jobs):
    """One course per core, each with its share of the class: `autograde` is serial."""
    first = folder / "0"
    write_support(key, files, first / "source/work")
    (first / "source/work/work.ipynb").write_text(for_peers(solution, key, with_tests=True))
    (first / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'benchmark'\n")
    command("nbgrader", "generate_assignment", "work", cwd=first)
    courses = [first, *(shutil.copytree(first, folder / str(n)) for n in range(1, jobs))]
    for number, (student, content) in enumerate(notebooks.items()):
        path = courses[number % jobs] / "submitted" / student / "work/work.ipynb"
        path.parent.mkdir(parents=True)
        path.write_text(for_peers(content, key))
    return courses


def run_nbgrader(courses):
    with ThreadPoolExecutor(len(courses)) as pool:
        list(pool.map(lambda c: command("nbgrader", "autograde", "work", cwd=c), courses))


def nbgrader_full_marks(courses):
    from nbgrader.api import Gradebook

    full = 0
    for course in courses:
        with Gradebook(f"sqlite:///{course}/gradebook.db") as book:
            full += sum(s.score == s.max_score for s in book.assignment_submissions("work"))
    return full


def nbgrader_errors(courses):
    """For each student, the first error of their notebook: its cell's last line, and its text."""
    for path in (p for course in courses for p in course.glob("autograded/*/work/work.ipynb")):
        errors = (
            f"{''.join(cell['source']).splitlines()[-1][:60]}: {out['ename']} {out['evalue'][:60]}"
            for cell in json.loads(path.read_bytes())["cells"]
            for out in cell.get("outputs", ())
            if out["output_type"] == "error"
        )
        if error := next(errors, None):
            yield path.parts[-3], error


def prepare_otter(folder, key, files, notebooks):
    write_support(key, files, folder)
    support = [path.name for path in folder.iterdir()]
    (folder / "tests").mkdir()
    for name, question in key.questions.items():
        (folder / "tests" / f"{name}.py").write_text(
            f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {name!r}\n"
            f"points = {question.points}\n@test_case(hidden=True)\ndef test_it(env):\n"
            f"    import peer_tests\n    peer_tests.test({name!r}, env[{name!r}])\n"
        )
    command("otter", "generate", "-o", "autograder.zip", *support, cwd=folder)
    homes = [folder / "runs" / student for student in notebooks]
    for home, content in zip(homes, notebooks.values(), strict=True):
        home.mkdir(parents=True)
        (home / "work.ipynb").write_text(for_peers(content, key))
    return homes


def run_otter(homes, jobs):
    def run(home):
        command("otter", "run", "-a", home.parents[1] / "autograder.zip", "work.ipynb", cwd=home)

    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(run, homes))


def otter_full_marks(homes):
    results = (json.loads((home / "results.json").read_text())["tests"] for home in homes)
    return sum(all(t.get("score") == t.get("max_score") for t in tests) for tests in results)
