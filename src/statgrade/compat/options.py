"""The settings that `grade-otter` and `grade-nbgrader` share."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from statgrade.sandbox.settings import Guard


@dataclass
class CompatOptions:
    """Says how to run another tool's assignment. Students' code may not read `private` paths."""

    timeout: float
    guard: Guard
    private: list[Path]
    supplied: Mapping[str, bytes]  # copies of what notebooks would download


def file_inputs(*groups: Mapping[str, bytes]) -> list[bytes]:
    """List each file's name and content, so that changing a file makes old grades stale."""
    pairs = ((n.encode(errors="replace"), data) for files in groups for n, data in files.items())
    return [part for pair in pairs for part in pair]
