"""The data files that a handout's code reads for itself, as with `pd.read_csv("trees.csv")`."""

import filecmp
import json
import os
import shutil
from pathlib import Path

from statgrade.inspection.plain import from_plain
from statgrade.student.given import DATA

# A given of derived activities. It has a digest of the provided code, and under "files" one of each
# data file, so that a change to either makes a new edition.
HANDED_OUT = "handed_out"


def files_listed(folder: Path) -> list[str]:
    if not (folder / DATA).is_file():
        return []
    plain = json.loads((folder / DATA).read_bytes())["given"].get(HANDED_OUT)
    return list(from_plain(plain)["files"]) if plain else []


def bring_here(folder: Path) -> None:
    """A single-file notebook unpacks elsewhere, but reads its files from the working folder."""
    names = files_listed(folder)
    if any(Path(n).exists() and not filecmp.cmp(n, folder / n, shallow=False) for n in names):
        os.chdir(folder)  # the student's own file of that name is left alone
    for name in (name for name in names if not Path(name).exists()):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / name, name)
