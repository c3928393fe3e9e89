"""Runs nbgrader's formgrader on loopback, behind a token."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from statgrade.errors import StatgradeError

_OPTIONS = [
    "--ServerApp.ip=127.0.0.1",
    "--ServerApp.port_retries=0",
    "--ServerApp.allow_root=True",
    "--ServerApp.open_browser=False",
    "--ServerApp.terminals_enabled=False",
    "--ServerApp.jpserver_extensions=nbgrader.server_extensions.formgrader=True",
]


def _free_port(port: int) -> int:
    try:
        with socket.create_server(("127.0.0.1", port)) as server:
            return int(server.getsockname()[1])
    except OSError as error:
        raise StatgradeError(f"port {port} cannot be used ({error.strerror})") from error


@contextmanager
def formgrader(root: Path, name: str, port: int) -> Iterator[tuple[str, "subprocess.Popen[bytes]"]]:
    """Start formgrader, and yield the address of its list of submissions and its process."""
    port, token, log = _free_port(port), secrets.token_hex(24), root / "formgrader.log"
    with tempfile.TemporaryDirectory() as settings, open(log, "wb", opener=_private) as output:
        # The user's own Jupyter settings could turn the token off, or point at another course.
        places = dict.fromkeys(("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"), settings)
        environment = os.environ | places | {"JUPYTER_TOKEN": token, "JUPYTER_NO_CONFIG": "1"}
        command = [sys.executable, "-m", "jupyter_server", *_OPTIONS, f"--ServerApp.port={port}"]
        server = subprocess.Popen(
            command,
            cwd=root,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        try:
            while not _is_listening(port):
                if server.poll() is not None:
                    raise StatgradeError(f"formgrader did not start. See {log}")
                time.sleep(0.05)
            # Through /login: a cookie that a formgrader page sets does not reach its own API.
            page = f"/formgrader/gradebook/{name}/{name}"
            yield f"http://127.0.0.1:{port}/login?next={page}&token={token}", server
        finally:
            server.terminate()
            with suppress(subprocess.TimeoutExpired):
                server.wait(10)
            server.kill()


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)  # the log holds the token


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
