"""The settings that `grade-otter` and `grade-nbgrader` share."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from statgrade.sandbox.settings import Guard


@dataclass
class CompatOptions:
    timeout: float
    guard: Guard
    private: list[Path]
    supplied: Mapping[str, bytes]  # copies of what notebooks would download


def file_inputs(*groups: Mapping[str, bytes]) -> list[bytes]:
    """Each file's name and content, for the digest of what grades rest on."""
    pairs = ((n.encode(errors="replace"), data) for files in groups for n, data in files.items())
    return [part for pair in pairs for part in pair]
