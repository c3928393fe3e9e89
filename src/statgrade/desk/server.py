"""Serves the marking pages on this machine only, under an address that holds a token."""

import logging
import os
import secrets
import socket
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from flask import Flask
from waitress.server import create_server

from statgrade.errors import StatgradeError


class _Address(msgspec.Struct):
    port: int
    token: str


class Server:
    """The folder remembers its address, so that an open page can go on saving after a restart."""

    def __init__(self, remembered: Path, port: int) -> None:
        last = _Address(0, secrets.token_urlsafe(24))
        with suppress(OSError, msgspec.MsgspecError):  # another user's is closed to us
            last = msgspec.json.decode(remembered.read_bytes(), type=_Address)
        self.token, self._socket = last.token, _listen(port, last.port)
        port = self._socket.getsockname()[1]
        self.address = f"http://127.0.0.1:{port}/{self.token}/"
        if port != last.port:
            with suppress(PermissionError), open(remembered, "wb", opener=_private) as file:
                file.write(msgspec.json.encode(_Address(port, self.token)))

    def serve(self, app: Flask) -> None:
        """Returns when it is interrupted."""

        def guarded(request: dict[str, Any], respond: Any) -> Iterable[bytes]:
            token, slash, rest = request["PATH_INFO"][1:].partition("/")
            if not secrets.compare_digest(token.encode(), self.token.encode()):
                respond("403 Forbidden", [("Content-Type", "text/plain")])
                return [b"Open the whole address that `statgrade mark` printed."]
            return app(request | {"SCRIPT_NAME": f"/{token}", "PATH_INFO": slash + rest}, respond)

        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        create_server(guarded, sockets=[self._socket], max_request_body_size=4 * 2**20).run()


def _listen(wanted: int, last: int) -> socket.socket:
    if last and not wanted:
        with suppress(OSError):
            return socket.create_server(("127.0.0.1", last))
    try:
        return socket.create_server(("127.0.0.1", wanted))
    except OSError as error:
        raise StatgradeError(f"port {wanted} cannot be used ({error.strerror})") from error


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
