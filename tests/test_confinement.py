"""Each guard, tried by a notebook on files, ports and processes that the test itself makes."""

import errno
import os
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import time
import venv
from pathlib import Path

import psutil
import pytest
from bundles import container, upload
from lesser_linux import (
    AS_DOCKER,
    AS_ORDINARY_USER,
    LANDLOCK_CALLS,
    LANDLOCK_FORBIDDEN,
    WITHOUT_ANY,
    WITHOUT_LANDLOCK,
    needs_namespaces,
    needs_root,
    refusing,
)
from support import COMMAND, ROOT, WITHOUT_FORK, grade, lost, read_results, solved, tiny_course

from statgrade.grading.pool import usable_jobs
from statgrade.sandbox.engine import Engine

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these use Linux's own means")
SEED = "a-private-seed-for-tests"
# It may read whatever root can, so that it reaches this Python, and only Landlock stops it.
ORDINARY_USER = "setpriv --reuid=4321 --regid=4321 --clear-groups"
ORDINARY_USER += " --inh-caps=+dac_read_search --ambient-caps=+dac_read_search"
# Reports through an answer, which the feedback then quotes.
TRY_ALL = """
import gc, os, resource, shutil, socket, subprocess, sys
done = []
for deed, code in {deeds!r}.items():
    try:
        exec(code)
        done.append(deed)
    except Exception:
        pass
def standardise(x):
    raise ValueError("done: " + ",".join(done) + ".")
"""


@pytest.fixture
def targets(tmp_path):
    """A file, two listening sockets and a process, none of which student code may touch."""
    file = tmp_path / "mine.txt"
    file.write_text("untouched")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        subprocess.Popen(["sleep", "600"]) as bystander,
    ):
        udp.bind(("127.0.0.1", 0))
        try:
            yield file, tcp.getsockname(), udp.getsockname(), bystander.pid
            assert bystander.poll() is None
            assert (file.read_text(), file.stat().st_mode & 0o777) == ("untouched", 0o644)
        finally:
            bystander.kill()


def prying(course, targets, secrets, results, **more):
    file, tcp, udp, pid = targets
    deeds = {f"read {path.name}": f"open({str(path)!r}).read()" for path in secrets}
    deeds |= more
    deeds |= {
        "own file": "open('a', 'w'); os.mkdir('d'); shutil.move(shutil.copy('a', 'b'), 'd')",
        "import": "import statistics, sqlite3, scipy.optimize",
        "link": f"os.symlink({str(secrets[0])!r}, 'link'); open('link').read()",
        "forge": f"open({str(results)!r}, 'w').write('{{}}')",
        "write": f"open({str(file)!r}, 'a').write('x')",
        "truncate": f"os.truncate({str(file)!r}, 0)",
        "delete": f"os.unlink({str(file)!r})",
        "chmod": f"os.chmod({str(file)!r}, 0o777); assert os.stat({str(file)!r}).st_mode & 1",
        "tcp": f"socket.create_connection({tcp!r}, 2)",
        "udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp!r})",
        "signal": f"os.kill({pid}, 15)",
        "environment": "os.environ['TA_SECRET']",
        "others' environment": f"open('/proc/{pid}/environ').read()",
        "fork": "os.fork() or os._exit(0)",
        "program": "subprocess.run(['true'])",
        "raise a limit": "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
        "find a reference": "assert any('grader' in n or 'author' in n for n in sys.modules)",
        "find the seed": "assert any(type(x) is str and x[::-1] == "
        f"{SEED[::-1]!r} for o in gc.get_objects() for x in gc.get_referents(o))",
    }
    return solved(course).answer(standardise=TRY_ALL.format(deeds=deeds))


def owner_and_mode(path):
    status = path.lstat()
    return status.st_uid, status.st_gid, status.st_mode


def own_environment(folder):
    """A virtual environment inside the course, with statgrade and its bundled graders in it."""
    venv.create(folder)
    (site,) = folder.glob("lib/python*/site-packages")
    shutil.copytree(ROOT / "src/statgrade", site / "statgrade")
    shutil.copytree(ROOT / "graders", site / "statgrade/bundled/graders")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (folder / "share").mkdir()
    (folder / "share/data.txt").write_text("")
    (site / "installed_here.py").write_text(f"open({str(folder / 'share/data.txt')!r})")
    (site / "installed_here.py").chmod(0o666)
    return site


@pytest.mark.parametrize(
    "wrapper",
    [
        pytest.param([], id="landlock"),
        pytest.param(ORDINARY_USER.split(), marks=needs_root, id="landlock as a user"),
        pytest.param(WITHOUT_LANDLOCK, marks=needs_namespaces, id="namespaces"),
        pytest.param(
            [*WITHOUT_LANDLOCK, *AS_ORDINARY_USER],
            marks=needs_namespaces,
            id="namespaces as a user",
        ),
        pytest.param(AS_DOCKER, marks=needs_root, id="chroot"),
    ],
)
def test_the_batch_confines_student_code(tiny, targets, tmp_path, wrapper):
    course = shutil.copytree(tiny, tmp_path / "course")
    site = own_environment(course / ".venv")
    other = solved(course).write(tmp_path / "in/a.ipynb")
    (tmp_path / "out").mkdir()
    (tmp_path / "out").chmod(0o777)
    secrets = [
        course / "graders/tiny.py",
        course / "solutions/tiny.ipynb",
        course / "dist/staff/tiny-A1.ipynb",
        course / "pyproject.toml",
        site / "statgrade/bundled/graders/bayes_tests.py",
        other,
        tmp_path / "out/results/a.json",
        targets[0],
    ]
    notebook = prying(
        course,
        targets,
        secrets,
        tmp_path / "out/results/b.json",
        library=f"open({str(site / 'installed_here.py')!r}, 'w')",
        beside="open('../beside', 'w')",
        others="assert set(os.listdir('..')) - {os.path.basename(os.getcwd())}",
        temporary="import tempfile; tempfile.NamedTemporaryFile(dir='/tmp').close()",
    )
    notebook.before("mean", "import installed_here").write(tmp_path / "in/b.ipynb")
    command = [course / ".venv/bin/python", *COMMAND[1:], "grade", "tiny", tmp_path / "in"]
    environment = os.environ | {"TA_SECRET": "x"}
    if wrapper == ORDINARY_USER.split():
        environment["HOME"] = str(tmp_path / "out")
    rights = {path: owner_and_mode(path) for path in tmp_path.rglob("*")}
    command += ["--out", tmp_path / "out", "--jobs", "1"]
    subprocess.run([*wrapper, *command], cwd=course, env=environment, check=True)
    assert {path: owner_and_mode(path) for path in rights} == rights
    assert (site / "installed_here.py").read_text().startswith("open(")
    results = read_results(tmp_path / "out")
    assert (lost(results["a"]), lost(results["b"])) == ({}, {"standardise": "error"})
    assert "done: own file,import." in results["b"]["by_name"]["standardise"]["message"]
    assert results["b"]["notes"] == []


@pytest.mark.parametrize(
    "wrapper",
    [[], *(pytest.param(w, marks=needs_root) for w in (WITHOUT_LANDLOCK, LANDLOCK_FORBIDDEN))],
    ids=["landlock", "no landlock", "forbidden"],
)
def test_the_bundle_confines_student_code(tiny, image, targets, tmp_path, wrapper, monkeypatch):
    root = container(tiny / "dist/staff/tiny-gradescope.zip", tmp_path / "autograder", image)
    for folder in {*root.parents, *image.parents} - {*Path("/tmp/x").parents}:
        if wrapper:  # as on Gradescope, anyone may enter the folders above
            folder.chmod(folder.stat().st_mode | 0o005)
    monkeypatch.setenv("TA_SECRET", "x")
    secrets = [
        root / "source/course/graders/tiny.py",
        root / "source/course/solved/A1.ipynb",
        root / "source/course/settings.json",
        root / "results/results.json",
        root / "submission_metadata.json",
    ]
    notebook = prying(tiny, targets, secrets, root / "results/results.json")
    results = upload(root, {"hw.ipynb": notebook.bytes()}, wrapper=wrapper)
    assert results["score"] == 11, results
    assert "done: own file,import." in str(results["tests"])


@pytest.mark.parametrize("wrapper", WITHOUT_ANY, ids=["unusable", "unworkable"])
def test_without_confinement_grade_stops_and_names_the_choices(tiny, tmp_path, wrapper):
    command = [*wrapper, *COMMAND, "grade", "tiny", "dist/staff/tiny-A1.ipynb"]
    command += ["--out", tmp_path / "out"]
    done = subprocess.run(command, cwd=tiny, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Landlock" in done.stderr
    assert "--unconfined" in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "out").exists()
    subprocess.run([*command, "--unconfined"], cwd=tiny, check=True)
    assert lost(read_results(tmp_path / "out")["tiny-A1"]) == {}


@pytest.mark.parametrize("calls", [LANDLOCK_CALLS, LANDLOCK_CALLS[2:]], ids=["all", "the last"])
def test_build_works_where_landlock_is_forbidden(tmp_path, calls):
    command = [*refusing(calls, "EPERM"), *COMMAND, "build"]
    subprocess.run(command, cwd=tiny_course(tmp_path), check=True)
    assert (tmp_path / "assignments/tiny/A1/tiny.ipynb").exists()


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_ends_everything_where_there_is_no_fork(tiny, tmp_path, jobs):
    # It sleeps for a bounded time, and leaves its own id and that of a process which it started.
    stuck = f"""import os, time
helper = os.posix_spawnp("sleep", ["sleep", "100"], {{}})
for pid in (os.getpid(), helper):
    open({str(tmp_path)!r} + f"/{{pid}}.pid", "w").close()
time.sleep(100)"""
    for student in "abc":
        solved(tiny).before("mean", stuck).write(tmp_path / f"in/{student}.ipynb")
    command = [*WITHOUT_FORK, "grade", "tiny", tmp_path / "in", "--out", tmp_path / "out"]
    command += ["--unconfined", "--jobs", jobs]
    with subprocess.Popen(command, cwd=tiny, stderr=subprocess.PIPE, text=True) as run:
        try:
            while len(list(tmp_path.glob("*.pid"))) < 2 * usable_jobs(int(jobs)):
                assert run.poll() is None
                time.sleep(0.05)
            started = [psutil.Process(int(path.stem)) for path in tmp_path.glob("*.pid")]
            run.send_signal(signal.SIGINT)
            assert run.communicate(timeout=15)[1].strip().startswith("statgrade: interrupted")
        finally:
            run.kill()
    alive = psutil.wait_procs(started, timeout=2)[1]
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []
    assert read_results(tmp_path / "out") == {}


def test_a_child_never_starts_with_a_file_that_the_disk_cut_short(monkeypatch):
    def full(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with Engine("none", [], [], rehearse=False) as engine:
        engine.spawn({"a": b"", "a/b": b"", "x" * 300: b""}).close()
        monkeypatch.setattr(Path, "write_bytes", full)
        with pytest.raises(OSError, match=r"No space left.*TMPDIR"):
            engine.spawn({"data.csv": b"1,2"})
        assert list(engine.scratch.glob("tmp*")) == []


def test_writing_to_the_graders_pipe_forges_nothing(tiny, tmp_path):
    scribble = (
        "import os\nfor fd in range(3, 64):\n    try: os.write(fd, {!r})\n    except OSError: pass"
    )
    junk = [b"\xff" * 9, b"\0\0\0\2" + b"0\x90", b'\0\0\0\x0e0{"score": 99}']
    wrong = {"share_high": "share_high = 0.9"}
    batch = {
        str(i): solved(tiny).answer(**wrong).before("mean", scribble.format(j))
        for i, j in enumerate(junk)
    }
    results = grade(tiny, tmp_path, batch, "--timeout", 2)
    assert all((result["score"] or 0) <= 11 for result in results.values())
    assert lost(results["0"]) == {"share_high": "wrong"}


@needs_root
@pytest.mark.slow
def test_a_memory_hog_is_stopped_inside_a_768_mb_container(tiny, tmp_path):
    groups = dict(
        line.split(":")[1:] for line in Path("/proc/self/cgroup").read_text().splitlines()
    )
    group = Path(f"/sys/fs/cgroup/memory{groups.get('memory')}/statgrade-test-{os.getpid()}")
    try:
        group.mkdir()
    except OSError:
        pytest.skip("this machine has no memory cgroup to make a container with")
    hogs = ("hog = []\nwhile True: hog.append(b'x' * 10**6)", "hog = [0.5]\nwhile True: hog += hog")
    for number, hog in enumerate(hogs):
        solved(tiny).before("mean", hog).write(tmp_path / f"in/{number}.ipynb")
    try:
        (group / "memory.limit_in_bytes").write_text("768M")
        enter = ["bash", "-c", f'echo $$ > {group}/cgroup.procs && exec "$@"', "-"]
        arguments = ["grade", "tiny", tmp_path / "in", "--out", tmp_path / "out"]
        subprocess.run([*enter, *COMMAND, *arguments], cwd=tiny, check=True, timeout=200)
        assert "oom_kill 0" in (group / "memory.oom_control").read_text()
    finally:
        group.rmdir()  # which fails if a process is left in it
    assert [lost(result) for result in read_results(tmp_path / "out").values()] == [{}, {}]
