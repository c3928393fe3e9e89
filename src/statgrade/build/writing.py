"""Brings built files up to date on disk."""

from pathlib import Path

from statgrade.files import write_file

Outputs = dict[Path, bytes | None]  # None for a file that an earlier build may have left


def write_outputs(outputs: Outputs) -> None:
    for path, content in outputs.items():
        if content is None:
            path.unlink(missing_ok=True)
        elif not path.is_file() or path.read_bytes() != content:
            write_file(path, content)
