"""Lists the files of a folder or zip."""

import os
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath

from statgrade.collect.uploads import (
    MAX_ENTRIES,
    Upload,
    is_clutter,
    is_notebook,
    is_zip,
    member_name,
    open_archive,
)
from statgrade.errors import UnreadableError


def list_uploads(path: Path, skip: Path | None = None) -> list[Upload]:
    """List every file of a folder or zip, apart from clutter and the folder `skip`."""
    if path.is_dir():
        uploads = list(_walk(path, skip and skip.resolve()))
    elif is_zip(PurePosixPath(path.name)):
        try:
            entries = open_archive(path, os.getpid()).filelist
        except UnreadableError as error:
            return [Upload(PurePosixPath(path.name), path, refusal=str(error))]
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            return [
                Upload(PurePosixPath(path.name), path)
            ]  # it will need attention, with the cause
        uploads = [Upload(member_name(e), path, i) for i, e in enumerate(entries) if not e.is_dir()]
    else:
        return [Upload(PurePosixPath(path.name), path)]
    return sorted(
        (u for u in uploads if u.name.parts and not is_clutter(u.name)), key=lambda u: u.name
    )


def _walk(root: Path, skip: Path | None) -> Iterator[Upload]:
    for entry in os.scandir(root):
        name = PurePosixPath(entry.name)
        if entry.is_file():
            yield Upload(name, Path(entry))
        elif entry.is_dir() and not is_clutter(name) and Path(entry).resolve() != skip:
            try:
                yield from _files_of(Path(entry), name, skip)
            except UnreadableError as error:
                yield Upload(name / f"{entry.name} (folder)", Path(entry), refusal=str(error))


def _files_of(top: Path, prefix: PurePosixPath, skip: Path | None) -> list[Upload]:
    """List one student's folder. Links are skipped, since one could lead to another's work."""
    found, pending, seen = [], [(top, prefix)], 0
    while pending:
        folder, prefix = pending.pop()
        try:
            entries = list(islice(os.scandir(folder), MAX_ENTRIES + 1))
        except OSError as error:
            raise UnreadableError(f"cannot be read ({error.strerror})") from error
        if (seen := seen + len(entries)) > MAX_ENTRIES:
            raise UnreadableError(f"holds more than {MAX_ENTRIES:,} files")
        for entry in (e for e in entries if not is_clutter(PurePosixPath(e.name))):
            if entry.is_file(follow_symlinks=False):
                found.append(Upload(prefix / entry.name, Path(entry)))
            elif entry.is_dir(follow_symlinks=False) and Path(entry).resolve() != skip:
                pending.append((Path(entry), prefix / entry.name))
    if not found:
        raise UnreadableError("holds no notebook")
    return found


def unwrap(uploads: list[Upload]) -> list[Upload]:
    """Drop the outer folder that zipping a whole class adds, so it is not taken for a student."""
    inner = [replace(u, name=PurePosixPath(*u.name.parts[1:])) for u in uploads if u.name.parts[1:]]
    one_folder = len({u.name.parts[0] for u in uploads}) == 1 and len(inner) == len(uploads)
    holders = {u.name.parts[0] for u in inner if is_notebook(u.name) or is_zip(u.name)}
    return inner if one_folder and len(holders) > 1 else uploads
