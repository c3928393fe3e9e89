"""A child's scratch folder: measured while it runs, removed afterwards."""

import os
import shutil
import subprocess
from pathlib import Path

from statgrade.sandbox.settings import SCRATCH_FILES, SCRATCH_SIZE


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
            for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
                subprocess.run([*command, "--", folder], stderr=subprocess.DEVNULL, check=False)


def is_disk_full(folder: Path) -> bool:
    try:
        return shutil.disk_usage(folder).free < 2**16
    except OSError:
        return False  # the notebook has removed or closed its own folder


def files_in(folder: Path) -> dict[str, bytes]:
    """Its ordinary files, at any depth. A link could lead out of it."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file() and not path.is_symlink()
    }
