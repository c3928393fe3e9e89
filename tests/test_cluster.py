"""`grade --cluster` on a real Dask cluster, on loopback and with TLS as the docs describe it."""

import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from machines import free_port
from support import COMMAND, files, grade, lost, refusal, solved

DASK = Path(sys.executable).with_name("dask")
VARIED = [
    {},
    {"spread": "def spread(x):\n    return np.std(x, ddof=1)"},
    {"mean": "mean = np.random.default_rng().normal()"},
    {"se": "import socket, time\ntime.sleep(0.2)\nse = socket.socket()"},
]


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, the client's environment, and the scheduler with two workers."""
    home, port = tmp_path / "cluster", free_port()
    home.mkdir()
    certify = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out cert.pem"
    )
    subprocess.run(certify.split(), cwd=home, check=True, capture_output=True)
    common = (
        "--host 127.0.0.1 --dashboard-address 127.0.0.1:0 --no-dashboard --tls-ca-file cert.pem"
    )
    common += " --tls-cert cert.pem --tls-key key.pem"
    worker = f"worker tls://127.0.0.1:{port} --no-nanny --nthreads 1 --local-directory ."
    names = {"CA_FILE": "cert.pem", "CLIENT__CERT": "cert.pem", "CLIENT__KEY": "key.pem"}
    tls = {f"DASK_DISTRIBUTED__COMM__TLS__{name}": str(home / file) for name, file in names.items()}
    with ExitStack() as stack:
        processes = []
        for role in (f"scheduler --protocol tls --port {port}", worker, worker):
            command = [DASK, *role.split(), *common.split()]
            processes.append(
                stack.enter_context(subprocess.Popen(command, cwd=home, stderr=subprocess.DEVNULL))
            )
            stack.callback(processes[-1].kill)
        yield f"tls://127.0.0.1:{port}", os.environ | tls, processes


@pytest.mark.slow
def test_grades_equal_a_local_runs_though_a_worker_is_killed(tiny, cluster, tmp_path):
    address, environment, processes = cluster
    batch = {f"s{n:02}": solved(tiny).answer(**VARIED[n % 4]) for n in range(40)}
    results = grade(tiny, tmp_path, batch | {"damaged.ipynb": b"{"})
    assert "Operation not permitted" in results["s03"]["by_name"]["se"]["message"]
    out = tmp_path / "remote"
    command = [*COMMAND, "grade", "tiny", tmp_path / "in", "--out", out, "--cluster", address]
    with subprocess.Popen(command, cwd=tiny, env=environment, stdout=subprocess.DEVNULL) as run:
        while len(list(out.glob("results/*.json"))) < 15:
            assert run.poll() is None
            time.sleep(0.01)
        processes[1].kill()
        assert len(list(out.glob("results/*.json"))) < 41
        assert run.wait(120) == 0
    assert files(out) == files(tmp_path / "out")


@pytest.mark.parametrize(
    ("dying", "cause"), [([1, 2], "no worker"), ([0], "scheduler")], ids=["workers", "scheduler"]
)
@pytest.mark.slow
def test_a_cluster_that_dies_stops_the_run_and_a_rerun_goes_on(
    tiny, cluster, tmp_path, dying, cause
):
    address, environment, processes = cluster
    for number in range(12):
        slow = solved(tiny).before("mean", "import time; time.sleep(0.3)")
        slow.write(tmp_path / f"in/s{number}.ipynb")
    out = tmp_path / "out"
    command = [*COMMAND, "grade", "tiny", tmp_path / "in", "--out", out, "--cluster", address]
    with subprocess.Popen(
        command, cwd=tiny, env=environment, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            while not list(out.glob("results/*.json")):
                assert run.poll() is None
                time.sleep(0.01)
            for place in dying:
                processes[place].kill()
            said = run.communicate(timeout=60)[1]
            # A slow machine has printed its progress by now.
            (line,) = re.sub(r"(?m)^Grading: \d+ of 12\n", "", said).splitlines()
        finally:
            run.kill()
    assert run.returncode == 1
    assert cause in line
    assert "run the same command" in line
    kept = {path: path.stat().st_ino for path in out.glob("notebooks/*")}
    assert [lost(result) for result in grade(tiny, tmp_path, {}).values()] == [{}] * 12
    assert {path: path.stat().st_ino for path in kept} == kept


def test_an_unencrypted_address_elsewhere_is_refused_before_any_connection(tiny, tmp_path):
    arguments = ("grade", "tiny", "dist/staff", "--out", tmp_path / "out")
    assert "unencrypted" in refusal(*arguments, "--cluster", "scheduler.invalid:8786", cwd=tiny)
