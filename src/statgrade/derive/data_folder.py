"""The course's data/ folder as a notebook sees it, and which of its files students get."""

import shutil
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from statgrade.course import Course
from statgrade.derive.facts import Line
from statgrade.errors import StatgradeError

STAFF = "staff"
_RESERVED = ("data.json", "data.bin", "checks.json")


def fill_working_folder(course: Course, folder: Path, supplied: Iterable[Path] = ()) -> None:
    """Both "trees.csv" and "data/trees.csv" work there, and what is written harms nothing."""
    folder.mkdir(exist_ok=True)
    if (course.root / "data").is_dir():
        for target in (folder, folder / "data"):
            shutil.copytree(course.root / "data", target, dirs_exist_ok=True)
    for path in supplied:
        shutil.copy(path, folder)


def in_course(course: Course, name: str) -> Path:
    direct = course.root / "data" / name
    return direct if direct.exists() else course.root / name


def sort_files(
    course: Course, lines: list[Line], handout: str
) -> tuple[dict[str, Path], dict[str, Path]]:
    """The files that students get, and those that only the checks read."""
    handed_out, staff_only = dict[str, Path](), dict[str, Path]()
    for line, name in ((one, file) for one in lines for file in one.files):
        path = in_course(course, name)
        if not path.is_file():
            continue  # one of `Course.supplied`
        if line.role == "staff":
            staff_only[name] = path
        elif path.is_relative_to(course.root / "data" / STAFF):
            raise StatgradeError(
                f"{line.place}: students' code would have to read {name}, but files in "
                f"data/{STAFF}/ are never handed out. Move the file, or read it in a cell that "
                "starts with `## Ignore ##`"
            )
        elif name in _RESERVED:
            raise StatgradeError(f"{line.place}: a handout has a {name} of its own. Rename yours")
        elif line.role == "solution" and not _is_told(name, handout, handed_out):
            raise StatgradeError(
                f"{line.place}: only the solution reads {name}, and the handout never names it. "
                "Name it in the question, and students will get it"
            )
        else:
            handed_out[name] = path
    return handed_out, {name: path for name, path in staff_only.items() if name not in handed_out}


def _is_told(name: str, handout: str, handed_out: dict[str, Path]) -> bool:
    path = PurePosixPath(name)
    folders = (f"{folder}/" for folder in path.parts[:-1] if folder != "data")
    return name in handed_out or any(part in handout for part in (path.name, *folders))
