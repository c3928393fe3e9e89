"""A child has no network, and none of the student's own disk. Staff may supply copies of files.

An address or a path that leads nowhere is answered by the file in the child's folder that has its
last part for a name.
"""

import builtins
import email
import io
import os
import sys
import urllib.request
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.response import addinfourl

import numpy as np

from statgrade.inspection.missing import NoCopyError, last_part


def serve_copies_from(folder: str) -> None:
    """Answer downloads through urllib and requests from the files in `folder`."""

    def content(url: str) -> bytes:
        path = Path(folder, last_part(unquote(urlsplit(url).path)))
        if not path.is_file():
            raise NoCopyError(path.name if path != Path(folder) else urlsplit(url).netloc)
        return path.read_bytes()

    def open_url(handler: Any, request: urllib.request.Request) -> addinfourl:
        url = request.full_url
        response = addinfourl(io.BytesIO(content(url)), email.message_from_string(""), url, 200)
        response.msg = "OK"  # type: ignore[attr-defined]
        return response

    urllib.request.HTTPHandler.http_open = open_url  # type: ignore[method-assign,assignment]
    urllib.request.HTTPSHandler.https_open = open_url  # type: ignore[method-assign,assignment]
    if requests := sys.modules.get("requests"):

        def send(adapter: Any, request: Any, **options: Any) -> Any:
            response = requests.Response()
            response.raw, response.url = io.BytesIO(content(request.url)), request.url
            response.status_code, response.request = 200, request
            return response

        requests.adapters.HTTPAdapter.send = send


def redirect_paths(folder: str, names: list[str]) -> None:
    """Let any path that ends in one of these names, and does not exist, read the copy."""

    def redirected(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def call(*args: Any, **options: Any) -> Any:
            mode = args[1] if len(args) > 1 else options.get("mode")
            writes = isinstance(mode, str) and mode[:1] in ("w", "a", "x")
            if args and isinstance(args[0], str | os.PathLike) and not writes:
                name = last_part(os.fsdecode(args[0]))
                if name in names and not os.path.exists(args[0]):
                    args = (os.path.join(folder, name), *args[1:])
            return function(*args, **options)

        return call

    builtins.open = io.open = redirected(io.open)
    # These two look for the file themselves.
    np.loadtxt, np.genfromtxt = redirected(np.loadtxt), redirected(np.genfromtxt)
