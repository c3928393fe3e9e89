"""Shell commands in a notebook. A child can start no program, so file commands are done here."""

import glob
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from IPython.utils.text import SList

# Nothing that is graded depends on these: a package that is really missing fails at its import.
_IDLE = re.compile(r"(\S*python\S* -m )?(pip3?|conda|mamba|micromamba|uv|apt|apt-get|jupyter)\b")
_SHELL_SYNTAX = re.compile(r"[|<>;&`$]")


def _make_folders(paths: list[str], flags: str) -> Iterator[str]:
    for path in paths:
        Path(path).mkdir(parents="p" in flags, exist_ok="p" in flags)
    yield from ()


def _remove(paths: list[str], flags: str) -> Iterator[str]:
    for path in map(Path, paths):
        if path.is_dir() and "r" in flags.lower():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok="f" in flags)
    yield from ()


def _copy(source: str, target: str) -> None:
    if not os.path.isdir(source):
        shutil.copy(source, target)
    else:
        shutil.copytree(
            source, Path(target, Path(source).name) if os.path.isdir(target) else target
        )


def _each(action: Callable[[str], object]) -> Callable[[list[str], str], Iterator[str]]:
    def command(paths: list[str], flags: str) -> Iterator[str]:
        for path in paths:
            action(path)
        yield from ()

    return command


def _into_last(action: Callable[[str, str], object]) -> Callable[[list[str], str], Iterator[str]]:
    return lambda paths, flags: _each(lambda path: action(path, paths[-1]))(paths[:-1], flags)


def _list(paths: list[str], flags: str) -> Iterator[str]:
    for path in paths or ["."]:
        names = [path] if os.path.isfile(path) else sorted(os.listdir(path))
        yield from (name for name in names if "a" in flags or not name.startswith("."))


# Each takes the command's paths and its flags, and yields the lines that it prints.
_COMMANDS: dict[str, Callable[[list[str], str], Iterator[str]]] = {
    "cat": lambda paths, _: (line for p in paths for line in Path(p).read_text().splitlines()),
    "cp": _into_last(_copy),
    "echo": lambda words, _: iter([" ".join(words)]),
    "ls": _list,
    "mkdir": _make_folders,
    "mv": _into_last(shutil.move),
    "pwd": lambda *_: iter([os.getcwd()]),
    "rm": _remove,
    "rmdir": _each(os.rmdir),
    "touch": _each(lambda path: open(path, "a").close()),
    "unzip": lambda paths, flags: _each(
        lambda path: shutil.unpack_archive(path, paths[1] if "d" in flags else ".", "zip")
    )(paths[:1], flags),
}


class Commands:
    """Serves `!command`, `x = !command`, aliases such as `%mkdir`, `%%bash` and `os.system`."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.skipped = ""  # a program that was wanted, and could not run
        shell.system = self.system
        os.system = lambda command: self.system(os.fsdecode(command)) or int(bool(self.skipped))  # type: ignore[func-returns-value]
        shell.getoutput = lambda command, *args, **options: SList(self.output(command))
        for name in ("bash", "sh", "script"):
            shell.magics_manager.magics["cell"][name] = self.script

    def system(self, command: str) -> None:
        for line in self.output(command):
            print(line)

    def script(self, line: str, cell: str) -> None:
        for command in cell.split("\n"):
            self.system(command)

    def output(self, command: str) -> list[str]:
        command = self.shell.var_expand(command, depth=2).strip()
        if not command or command.startswith("#") or _IDLE.match(command):
            return []
        program = command.split()[0]
        if program not in _COMMANDS or _SHELL_SYNTAX.search(command):
            self.skipped = os.path.basename(program)[:60] or "?"
            return []
        try:
            words = shlex.split(command, comments=True)[1:]
            flags = "".join(word for word in words if re.match(r"-[^-]", word))
            paths = [p for w in words if w[:1] != "-" for p in sorted(glob.glob(w)) or [w]]
            return list(_COMMANDS[program](paths, flags))
        except (OSError, ValueError, IndexError) as error:
            # A kernel shows a command's complaints as ordinary output, and the cell goes on.
            print(f"{program}: {error}", file=sys.stdout)
            return []
