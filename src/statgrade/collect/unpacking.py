"""Reads every file of a submission, for work that consists of more than a notebook."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from statgrade.collect.uploads import (
    MAX_ARCHIVE,
    Upload,
    is_clutter,
    is_zip,
    member_name,
    open_bytes,
    read_entry,
)
from statgrade.errors import UnreadableError

MAX_FILES = 2000


def _unpacked(upload: Upload, room: int, unzip: bool) -> Iterator[tuple[PurePosixPath, bytes]]:
    data = upload.read(room)
    if not (unzip and is_zip(upload.name)):
        yield upload.name, data
        return
    archive = open_bytes(data)
    for entry in archive.filelist:
        if not entry.is_dir() and not is_clutter(member_name(entry)):
            yield upload.name.with_suffix("") / member_name(entry), read_entry(archive, entry, room)


def all_files(uploads: list[Upload]) -> dict[PurePosixPath, bytes]:
    """Read a submission's files. Zips are unpacked only if no notebook lies outside them."""
    unzip = not any(upload.name.suffix == ".ipynb" for upload in uploads)
    files, room = {}, MAX_ARCHIVE
    for upload in uploads:
        try:
            for name, data in _unpacked(upload, MAX_ARCHIVE, unzip):
                files[name], room = data, room - len(data)
                if room < 0 or len(files) > MAX_FILES:
                    raise UnreadableError(
                        f"takes the submission past {MAX_ARCHIVE >> 20} MB or {MAX_FILES:,} files"
                    )
        except UnreadableError as error:
            raise UnreadableError(f"The file `{upload.name.name}` {error}.") from error
    return files
