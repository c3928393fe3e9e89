"""Which paths a child may read. Every confinement that hides files takes them from here."""

import mimetypes
import os
import sys
from pathlib import Path
from typing import NamedTuple

import statgrade
from statgrade.sandbox.settings import Setup

LINUX = """/lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /usr/share/zoneinfo /usr/share/fonts
    /etc/alternatives /etc/ld.so.cache /etc/localtime /dev/null /dev/urandom /dev/random /dev/zero
    /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu"""


class Rule(NamedTuple):
    """Shows or hides a path and all that is in it, unless a later rule says otherwise."""

    path: Path
    readable: bool


def library_roots(system: str) -> list[Path]:
    """Python's own folders and the paths in `system`, with their links resolved."""
    return sorted({path.resolve() for path in _as_named(system)})


def _as_named(system: str) -> list[Path]:
    prefixes = [Path(p, part) for p in (sys.prefix, sys.base_prefix) for part in ("lib", "share")]
    # `mimetypes` raises if one of its files exists and cannot be read.
    paths = [*map(Path, (*system.split(), *mimetypes.knownfiles, *sys.path)), *prefixes]
    return [path.absolute() for path in paths if os.path.exists(path)]


def private_paths(named: list[str]) -> list[Path]:
    """The `named` paths, which need not exist yet, and the secrets among the libraries."""
    # Every installed statgrade holds the bundled graders. What a child needs is already imported.
    packages = [Path(statgrade.__file__).parent, *(Path(p, "statgrade") for p in sys.path)]
    for folder in ("/usr/local/lib", "/opt/homebrew/lib"):
        packages += Path(folder).glob("python3*/*-packages/statgrade")
    # nbgrader's exchange, with a class's submissions, lies here by default.
    packages += (Path(prefix, "share/nbgrader") for prefix in (sys.prefix, sys.base_prefix))
    return [path.resolve() for path in (*map(Path, named), *filter(os.path.exists, packages))]


def reading_rules(system: str, setup: Setup) -> list[Rule]:
    """The rules for a child that starts with nothing to read."""
    return ordered_rules(library_roots(system), private_paths([*setup.private, setup.scratch]))


def ordered_rules(libraries: list[Path], private: list[Path]) -> list[Rule]:
    """Outer paths come first, and a rule that would change nothing is left out.

    So a library inside a private folder, such as the course's own virtual environment, stays
    readable. A path that is in both lists is private.
    """
    rules: list[Rule] = []
    wanted = dict.fromkeys(libraries, True) | dict.fromkeys(private, False)
    for path, readable in sorted(wanted.items()):
        if readable != is_readable(path, rules):
            rules.append(Rule(path, readable))
    return rules


def is_readable(path: Path, rules: list[Rule]) -> bool:
    return next((rule.readable for rule in rules[::-1] if path.is_relative_to(rule.path)), False)


def links_to_libraries(system: str, rules: list[Rule]) -> dict[Path, Path]:
    """The links, such as /lib, that a new root folder needs besides what `rules` show."""
    steps = {step for path in _as_named(system) for step in (path, *path.parents)}
    links = {s.parent.resolve() / s.name: s.resolve() for s in steps if s.is_symlink()}
    return {link: target for link, target in links.items() if not is_readable(link, rules)}


def inside(root: Path, path: Path) -> Path:
    """Where `path` is to be put, for a child whose root folder is `root`."""
    return root / path.relative_to("/")


def make_links(root: Path, links: dict[Path, Path]) -> None:
    for link, target in links.items():
        inside(root, link).parent.mkdir(parents=True, exist_ok=True)
        inside(root, link).symlink_to(target)
