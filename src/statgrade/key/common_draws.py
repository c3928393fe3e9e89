"""Lets the workers share a random reference's slow draws, so that each is made about once."""

import os
import pickle
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

_SLOW = 0.005  # seconds; a quicker draw is not worth a file
_MAX_BYTES = 2**20


class CommonDraws:
    """They are kept beside the children's folders in `scratch`, and are as hidden as those."""

    def __init__(self, scratch: Path) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=scratch))

    def get(self, label: str, draw: Callable[[], Any]) -> Any:
        path = self.folder / label
        if path.exists():
            return pickle.loads(path.read_bytes())
        started = time.process_time()
        value = draw()
        if time.process_time() - started > _SLOW:
            with suppress(Exception):  # then each worker draws it for itself
                if len(stored := pickle.dumps(value)) <= _MAX_BYTES:
                    # Not `write_file`: two workers may store one draw at the same moment.
                    unfinished = path.with_suffix(f".{os.getpid()}")
                    unfinished.write_bytes(stored)
                    unfinished.replace(path)
        return value
