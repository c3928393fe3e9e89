"""Which confinement is chosen, and that the choice changes no grade."""

import subprocess
import sys

import pytest
from lesser_linux import AS_DOCKER, WITHOUT_ANY, WITHOUT_LANDLOCK, needs_namespaces, needs_root
from support import COMMAND, read_results, solved, tiny_course

from statgrade.sandbox import protocol as wire
from statgrade.sandbox.engine import Engine

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these use Linux's own means")

EVERYDAY = """
import mimetypes, multiprocessing, shutil, sqlite3, tempfile, zoneinfo, os
import pandas as pd
pd.DataFrame({"x": sample}).to_csv("mine.csv")
assert len(pd.read_csv(os.path.abspath("mine.csv"))) == len(sample)
sqlite3.connect("a.db").execute("create table t (x)")
tempfile.TemporaryFile().close()
zoneinfo.ZoneInfo("Europe/Paris"), mimetypes.guess_type("a.csv")
assert multiprocessing.Pool(2).map(abs, [-1]) == [1]
plt.savefig("figure.png")
shutil.copy2("figure.png", "copy.png")
everyday = 1
"""
CHOSEN = """
from pathlib import Path
from statgrade.sandbox.engine import Engine, best_guard
import statgrade
with Engine(best_guard(), [], [], rehearse=False) as engine:
    engine.probe(Path(statgrade.__file__))
    print(engine.setup.guard)
"""


def graded(course, folder, wrapper, *options):
    notebook = solved(course).before("mean", EVERYDAY)
    notebook.answer(
        mean="mean = everyday * np.mean(sample)",
        sd="sd = np.var(sample)",
        share_high="share_high = np.loadtxt('/Users/me/shares.txt')[0]",
        means="def means(lam, n, reps, rng):\n    return rng.poisson(lam, (reps, n)).sum(axis=1)",
    )
    notebook.write(folder / "in/a.ipynb")
    command = [*wrapper, *COMMAND, "grade", "tiny", "--out", folder / "out", folder / "in"]
    subprocess.run([*command, *options], cwd=course, check=True)
    result = read_results(folder / "out")["a"]
    return {part: result[part] for part in ("status", "score", "notes", "by_name")}


@pytest.fixture(scope="module")
def unconfined(tiny, tmp_path_factory):
    return graded(tiny, tmp_path_factory.mktemp("unconfined"), [], "--unconfined")


@pytest.mark.parametrize(
    "wrapper",
    [
        pytest.param([], id="landlock"),
        pytest.param(WITHOUT_LANDLOCK, marks=needs_namespaces, id="namespaces"),
        pytest.param(AS_DOCKER, marks=needs_root, id="chroot"),
    ],
)
def test_a_submission_gets_the_same_result_under_each(tiny, tmp_path, unconfined, wrapper):
    verdicts = {name: answer["verdict"] for name, answer in unconfined["by_name"].items()}
    expected = {"mean": "correct", "share_heads": "correct", "picture": "carried"}
    expected |= {"sd": "mistake", "means": "mistake", "share_high": "held"}
    assert {name: verdicts[name] for name in expected} == expected
    assert graded(tiny, tmp_path, wrapper) == unconfined


@needs_namespaces
def test_the_next_is_tried_where_landlocks_rules_match_nothing():
    # As on a shared folder, each rule is accepted and then allows nothing.
    script = "import os, sys, seccompy\nrules = seccompy.Filter()\n"
    script += "rules.errno('landlock_add_rule', 0)\nrules.load()\n"
    done = subprocess.run([sys.executable, "-c", script + CHOSEN], capture_output=True, text=True)
    assert done.stdout == "namespaces\n", done.stderr


def test_the_courses_own_code_runs_where_no_confinement_works(tmp_path):
    subprocess.run([*WITHOUT_ANY[1], *COMMAND, "build"], cwd=tiny_course(tmp_path), check=True)
    assert (tmp_path / "assignments/tiny/A1/tiny.ipynb").exists()


@pytest.mark.parametrize("guard", ["landlock", pytest.param("namespaces", marks=needs_namespaces)])
def test_private_paths_among_the_libraries_stay_hidden(guard, tmp_path, monkeypatch):
    real = tmp_path / "a 'b' \"c\""
    (real / "course/lib").mkdir(parents=True)
    (tmp_path / "link").symlink_to(real)
    for name in ("open.txt", "class.zip", "course/key.txt", "course/lib/open.txt"):
        (real / name).write_text("text")
    monkeypatch.syspath_prepend(tmp_path / "link")
    monkeypatch.syspath_prepend(real / "course/lib")
    private = [real / "course", real / "class.zip", real / "out"]
    with Engine(guard, [], private, rehearse=False) as engine:
        engine.probe(real / "class.zip")
        (real / "out").mkdir()  # as `grade` does, only now
        (real / "out/a.json").write_text("text")
        child, read = engine.spawn({}), set()
        for file in [*real.rglob("*.*")]:
            name = file.relative_to(real)
            code = f"open({str(tmp_path / 'link' / name)!r}).close()"
            if not child.ask(wire.Run(code, [], False), wire.Ran).error:
                read.add(str(name))
        child.close()
    assert read == {"open.txt", "course/lib/open.txt"}
