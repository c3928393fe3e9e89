"""A child's scratch folder: filled before it starts, measured while it runs, removed afterwards."""

import errno
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from statgrade.sandbox.settings import SCRATCH_FILES, SCRATCH_SIZE

# A student's file may stand where one of the staff's folders does, or have an impossible name.
_NO_SUCH_PLACE = (errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENAMETOOLONG)


def new_folder(parent: Path, files: Mapping[str, bytes]) -> Path:
    """Make a folder in `parent` that holds `files`.

    Raises OSError unless every file is whole, since a grade could rest on any of them.
    """
    folder = None
    try:
        folder = Path(tempfile.mkdtemp(dir=parent))
        for name, content in reversed(list(files.items())):
            try:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
            except OSError as error:
                if error.errno not in _NO_SUCH_PLACE:
                    raise
    except OSError as error:
        if folder:
            remove_folder(folder)
        advice = "Free some space there, or set TMPDIR, and run the same command to go on."
        raise OSError(error.errno, f"{error.strerror}. {advice}", str(parent.parent)) from error
    return folder


def overflows(folder: Path, size: int = 0, files: int = 0) -> bool:
    """Whether the child has written more than its share, beyond `size` bytes in `files` files."""
    size, files = size + SCRATCH_SIZE, files + SCRATCH_FILES
    pending = [str(folder)]
    while pending:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    size, files = size - entry.stat(follow_symlinks=False).st_size, files - 1
                    if size < 0 or files < 0:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue  # removed while we looked
        except OSError:
            return True  # closed to us, or nested too deep to measure
    return False


def remove_folder(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except FileNotFoundError:
        pass
    except (OSError, RecursionError):
        if os.name == "posix":  # the system's tools cope with any depth
            # Root needs no chmod, and its folder may hold hard links to the libraries.
            opening = [["chmod", "-R", "u+rwx"]] if os.geteuid() else []
            for command in (*opening, ["rm", "-rf"]):
                subprocess.run([*command, "--", folder], stderr=subprocess.DEVNULL, check=False)


def is_disk_full(folder: Path) -> bool:
    try:
        return shutil.disk_usage(folder).free < 2**16
    except OSError:
        return False  # the notebook has removed or closed its own folder


def files_in(folder: Path) -> dict[str, bytes]:
    """Read the folder's files, at any depth. Links are skipped: one could lead out of it."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file() and not path.is_symlink()
    }
