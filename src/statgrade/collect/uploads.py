"""Reads a file on disk or inside a zip, within limits on size and nesting."""

import io
import os
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO

from statgrade.collect.notebook import MAX_NOTEBOOK
from statgrade.errors import UnreadableError

MAX_ARCHIVE = 256 * 2**20  # one student's zip; a whole class's may be any size
MAX_ENTRIES = 20_000
MAX_INDEX = 24 * 2**20  # of a whole class's zip: about 150,000 files
MAX_NESTING = 3
MAX_NOTEBOOKS = 20
_CLUTTER = {"__MACOSX", "__pycache__", "site-packages", "Thumbs.db", "desktop.ini"}
_NOTEBOOK = re.compile(r"\.ipynb\b", re.IGNORECASE)


def is_clutter(name: PurePosixPath) -> bool:
    """Tell whether a file is a checkpoint, a resource fork or the like, and so not work."""
    hidden = any(part in _CLUTTER or re.match(r"\.[^.]", part) for part in name.parts)
    return hidden or name.name.endswith("-checkpoint.ipynb")


def member_name(entry: zipfile.ZipInfo) -> PurePosixPath:
    return PurePosixPath(entry.filename.replace("\\", "/").lstrip("/"))


@lru_cache(maxsize=2)
def open_archive(path: Path, process: int) -> zipfile.ZipFile:
    """Open a zip once for each process, so that its index is not read again for each student.

    `process` is part of the cache's key, since forks must not share an open file.
    """
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 2**17))
        tail = file.read()
    # The closing records give the index's size, before any memory is spent on reading it.
    wide, narrow = tail.rfind(b"PK\x06\x06"), tail.rfind(b"PK\x05\x06")
    size = tail[wide + 40 : wide + 48] if narrow - wide == 76 else tail[narrow + 12 : narrow + 16]
    if narrow >= 0 and int.from_bytes(size, "little") > MAX_INDEX:
        raise UnreadableError(f"lists too many files (its index is over {MAX_INDEX >> 20} MB)")
    return zipfile.ZipFile(path)


@dataclass(frozen=True)
class Upload:
    name: PurePosixPath  # within the folder or zip that is being graded
    path: Path
    member: int | None = None  # its place in the zip at `path`
    refusal: str = ""  # why it stands for something that cannot be read
    data: bytes | None = None  # its content, where `path` is on another machine

    def read(self, limit: int) -> bytes:
        if self.refusal:
            raise UnreadableError(self.refusal)
        if self.data is not None:
            return self.data
        try:
            if self.member is None:
                return _bounded(self.path.open("rb"), self.path.stat().st_size, limit)
            archive = open_archive(self.path, os.getpid())
            return read_entry(archive, archive.filelist[self.member], limit)
        except OSError as error:
            raise UnreadableError(f"cannot be read ({error.strerror})") from error


def _bounded(file: IO[bytes], size: int, limit: int) -> bytes:
    with file:
        if size > limit:
            raise UnreadableError(f"is {size >> 20:,} MB, past the limit of {limit >> 20} MB")
        return file.read(size)  # a zip that understates a size gets no further


def read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, limit: int) -> bytes:
    if entry.flag_bits & 1:
        raise UnreadableError("is protected by a password")
    # The standard library inflates other methods with no bound on memory.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UnreadableError("is zipped by an unusual method. Hand in the notebook itself")
    try:
        return _bounded(archive.open(entry), entry.file_size, limit)
    except UnreadableError:
        raise
    except Exception as error:  # zipfile and zlib have many ways to say it
        raise UnreadableError(f"is damaged inside its zip ({error})") from error


def is_notebook(name: PurePosixPath) -> bool:
    return bool(_NOTEBOOK.search(name.name)) and name.suffix.lower() not in (
        ".zip",
        ".pdf",
        ".html",
    )


def is_zip(name: PurePosixPath) -> bool:
    return name.suffix.lower() == ".zip"


Content = tuple[str, bytes | UnreadableError]


def _possible_notebooks(uploads: list[Upload]) -> list[Upload]:
    likely = [upload for upload in uploads if is_notebook(upload.name) or is_zip(upload.name)]
    return likely[: MAX_NOTEBOOKS + 1] or uploads[:MAX_NOTEBOOKS]


def _read_whole(upload: Upload) -> bytes:
    return upload.read(MAX_ARCHIVE if is_zip(upload.name) else MAX_NOTEBOOK)


def portable(uploads: list[Upload]) -> list[Upload]:
    """Copy the uploads that `contents` would read, with their bytes, for another machine."""
    carried = []
    for upload in _possible_notebooks(uploads):
        try:
            carried.append(Upload(upload.name, Path(), data=_read_whole(upload)))
        except UnreadableError as error:
            carried.append(Upload(upload.name, Path(), refusal=str(error)))
    return carried


def contents(uploads: list[Upload]) -> Iterator[Content]:
    """Yield each file that may be the notebook, with its bytes or the error from reading it."""
    found = (content for upload in _possible_notebooks(uploads) for content in _open(upload))
    for number, content in enumerate(found):
        if number == MAX_NOTEBOOKS:
            raise UnreadableError(f"The submission holds more than {MAX_NOTEBOOKS} notebooks.")
        yield content


def _open(upload: Upload) -> Iterator[Content]:
    name = upload.name.name
    try:
        if is_zip(upload.name):
            yield from _unzip(name, _read_whole(upload), 1)
        else:
            yield name, _read_whole(upload)
    except UnreadableError as error:
        yield name, error


def open_bytes(data: bytes) -> zipfile.ZipFile:
    if data.count(b"PK\x01\x02") > MAX_ENTRIES:  # counted before an index is built for them
        raise UnreadableError(f"holds more than {MAX_ENTRIES:,} files")
    try:
        return zipfile.ZipFile(io.BytesIO(data))
    except Exception as error:
        raise UnreadableError("is not a zip, or is cut off") from error


def _unzip(name: str, data: bytes, depth: int) -> Iterator[Content]:
    if depth > MAX_NESTING:
        raise UnreadableError(f"holds zips nested more than {MAX_NESTING} deep")
    archive = open_bytes(data)
    entries = [(member_name(entry), entry) for entry in archive.filelist if not entry.is_dir()]
    wanted = [(n, e) for n, e in entries if not is_clutter(n) and (is_notebook(n) or is_zip(n))]
    if not wanted:
        raise UnreadableError("holds no notebook (.ipynb)")
    for inner, entry in wanted:
        try:
            content = read_entry(archive, entry, MAX_NOTEBOOK)
            if is_zip(inner):
                yield from _unzip(f"{name}/{inner}", content, depth + 1)
            else:
                yield f"{name}/{inner}", content
        except UnreadableError as error:
            yield f"{name}/{inner}", error
