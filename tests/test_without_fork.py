"""Children that are programs of their own, as on macOS and Windows. These tests run anywhere."""

import os
import subprocess
import time
from contextlib import closing

import psutil
import pytest
from support import WITHOUT_FORK, files, lost, read_results, solved

from statgrade.errors import StoppedError
from statgrade.files import write_file
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.engine import Engine
from statgrade.sandbox.settings import MB

# Each is bounded, in case the limit that it tests fails.
HOG = "hog = [b'x' * 2**20 + bytes([n % 256]) for n in range(600)]"
SLEEPER = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(100)'])"


@pytest.fixture
def engine(monkeypatch):
    monkeypatch.delattr(os, "fork", raising=False)
    monkeypatch.setattr("statgrade.sandbox.settings.MEMORY", 256 * MB)
    with Engine("none", ["planted"], []) as engine:
        yield engine


def error_from(child, code):
    child.allow(50)
    return child.ask(wire.Run(code, [], False), wire.Ran).error


def survivors(processes):
    alive = psutil.wait_procs(processes, timeout=40)[1]  # a spare first finishes its imports
    return [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]


def test_each_child_is_new_and_has_only_its_own_files(engine):
    for name in "ab":
        with closing(engine.spawn({name: b""})) as child:
            assert not error_from(child, f"import os; assert os.listdir() == [{name!r}]")
            assert not error_from(child, "assert os.path.samefile(os.path.expanduser('~'), '.')")
            assert not error_from(child, "assert not hasattr(os, 'seen'); os.seen = True")
        assert survivors([child.process]) == []


def test_a_child_is_started_before_it_is_needed_and_no_spare_is_left(engine):
    def running():
        everything = psutil.Process().children(recursive=True)
        return [p for p in everything if engine.scratch.name in str(p.as_dict(["cmdline"]))]

    ahead = running()
    with closing(engine.spawn({})) as child:
        assert {child.process, child.process.parent()} & set(ahead)  # Windows' venv has a launcher
        programs = running()
        assert len(programs) > len(ahead)
    engine.__exit__(None, None, None)
    assert survivors(programs) == []
    assert not engine.scratch.exists()


def test_no_file_of_a_student_is_imported_before_the_child_is_confined(engine):
    with closing(engine.spawn({"planted.py": b"open('ran', 'w').close()"})) as child:
        assert not (child.scratch / "ran").exists()
        assert not error_from(child, "import planted")
        assert (child.scratch / "ran").exists()


@pytest.mark.parametrize("then", ["", "; import time; time.sleep(40)"], ids=["ends", "goes on"])
def test_memory_is_limited(engine, then):
    with closing(engine.spawn({})) as child:
        assert not error_from(child, "modest = b'x' * 100 * 2**20")
        try:
            said = error_from(child, HOG + then)  # Windows itself may refuse the memory first
        except StoppedError as error:
            said = error
        assert "memory" in str(said).lower()


def test_closing_a_child_ends_what_it_started(engine):
    with closing(engine.spawn({})) as child:
        assert not error_from(child, f"import subprocess, sys; {SLEEPER}")
        started = child.process.children(recursive=True)
    assert started
    assert survivors(started) == []


def test_nothing_outlives_a_grader_that_is_killed(tiny, tmp_path):
    stuck = f"""import os, subprocess, sys, time
for pid in (os.getpid(), {SLEEPER}.pid, f"{{os.getpid()}}.last"):
    open({str(tmp_path)!r} + f"/{{pid}}.pid", "w").close()
time.sleep(100)"""
    notebook = solved(tiny).before("mean", stuck).write(tmp_path / "a.ipynb")
    command = [*WITHOUT_FORK, "grade", "tiny", notebook, "--out", tmp_path / "out", "--unconfined"]
    temporary = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, cwd=tiny, env=temporary) as run:
        while not list(tmp_path.glob("*.last.pid")):
            assert run.poll() is None
            time.sleep(0.05)
        started = psutil.Process(run.pid).children(recursive=True)
        run.kill()
    assert {int(p.name.split(".")[0]) for p in tmp_path.glob("*.pid")} <= {p.pid for p in started}
    assert survivors(started) == []


def test_a_class_gets_its_usual_marks(tiny, tmp_path):
    edits = {
        "right": {},
        "carried": {"sd": "sd = np.var(sample)"},
        "hangs": {"standardise": "def standardise(x):\n    while True: pass"},
    }
    for name, answers in edits.items():
        solved(tiny).answer(**answers).write(tmp_path / f"in/{name}.ipynb")
    command = [*WITHOUT_FORK, "grade", "tiny", tmp_path / "in", "--out", tmp_path / "out"]
    subprocess.run([*command, "--unconfined", "--timeout", "10"], cwd=tiny, check=True)
    results = read_results(tmp_path / "out")
    assert {name: list(lost(result)) for name, result in results.items()} == {
        "right": [],
        "carried": ["sd"],
        "hangs": ["standardise"],
    }


@pytest.mark.skipif(os.name != "nt", reason="only Windows will not replace an open file")
def test_a_table_that_is_open_elsewhere_is_kept_and_the_error_says_what_to_do(tmp_path):
    write_file(path := tmp_path / "grades.csv", "old")
    with path.open(), pytest.raises(OSError, match="close it there"):
        write_file(path, "new")
    assert files(tmp_path) == {path.relative_to(tmp_path): b"old"}
