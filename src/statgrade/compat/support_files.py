"""Reads the data files and modules that lie beside a notebook, the staff's or a student's."""

import os
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from statgrade.collect.listing import list_uploads
from statgrade.collect.uploads import (
    MAX_ARCHIVE,
    Upload,
    member_name,
    open_archive,
)
from statgrade.errors import StatgradeError, UnreadableError

# Left by tools. Any other hidden file, such as `.key`, may be one that a notebook reads.
_TOOLS = {".git", ".venv", ".ipynb_checkpoints", ".DS_Store", "__MACOSX", "__pycache__"}


def files_below(files: dict[PurePosixPath, bytes], folder: PurePosixPath) -> dict[str, bytes]:
    """Return the files below `folder` by relative path, less any that is unsafe to write out."""
    below = {
        name.relative_to(folder): data for name, data in files.items() if folder in name.parents
    }
    safe = (
        n for n in below if ".." not in n.parts and ":" not in str(n) and len(bytes(Path(n))) < 250
    )
    folders = {parent for name in below for parent in name.parents}
    return {str(name): below[name] for name in safe if name not in folders}


def _is_wanted(name: PurePosixPath) -> bool:
    return _TOOLS.isdisjoint(name.parts) and not name.name.startswith("._")


def list_with_hidden(path: Path, skip: Iterable[Path] = ()) -> list[Upload]:
    """List a folder's or zip's files, hidden ones too, except those at or below `skip`."""
    found = {upload.name: upload for upload in list_uploads(path)}
    if path.is_dir():
        for folder, folders, names in os.walk(path):
            folders[:] = [name for name in folders if name not in {*_TOOLS, "site-packages"}]
            for file in (Path(folder, name) for name in names):
                name = PurePosixPath(file.relative_to(path).as_posix())
                if _is_wanted(name) and file.is_file():
                    found.setdefault(name, Upload(name, file))
        closed = [place.resolve() for place in skip if path.resolve() in place.resolve().parents]
        inner = [PurePosixPath(place.relative_to(path.resolve()).as_posix()) for place in closed]
        found = {n: u for n, u in found.items() if not any(map(n.is_relative_to, inner))}
    elif any(upload.member is not None for upload in found.values()):
        for place, entry in enumerate(open_archive(path, os.getpid()).filelist):
            if not entry.is_dir() and _is_wanted(member_name(entry)):
                found.setdefault(member_name(entry), Upload(member_name(entry), path, place))
    return [found[name] for name in sorted(found) if not found[name].refusal.startswith("holds no")]


def staff_files(path: Path, skip: Iterable[Path] = ()) -> dict[PurePosixPath, bytes]:
    """Read every file of a folder or zip that the staff supply."""
    if not path.exists():
        raise StatgradeError(f"{path} does not exist")
    try:
        return {
            upload.name: upload.read(4 * MAX_ARCHIVE) for upload in list_with_hidden(path, skip)
        }
    except UnreadableError as error:
        raise StatgradeError(f"a file in {path} {error}") from error
