"""Writes files so that a reader sees the old content or the new, never a part."""

import hashlib
import io
import os
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path

PARTIAL = ".partial"


def write_file(path: Path, content: str | bytes) -> None:
    data = content.encode() if isinstance(content, str) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}{PARTIAL}")
    try:
        partial.write_bytes(data)
        os.replace(partial, path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        reason = error.strerror
        if os.name == "nt" and isinstance(error, PermissionError):  # an open file stays in place
            reason = f"{reason}. If it is open in Excel or another program, close it there."
        raise OSError(error.errno, reason, str(path)) from error


def zip_bytes(files: Mapping[str, bytes]) -> bytes:
    """A zip whose bytes depend only on its files. Scripts in it are executable."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            entry = zipfile.ZipInfo(name, (2020, 1, 1, 0, 0, 0))
            entry.create_system = 3
            entry.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def file_stem(name: str) -> str:
    """A name that is safe as a file's on any system. Different names get different stems."""
    reserved = re.fullmatch(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", name, re.IGNORECASE)
    if re.fullmatch(r"\w([\w .,()@+'-]{0,58}[\w)])?", name) and not reserved:
        return name
    tag = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', name).strip('_')[:40] or 'student'}~{tag}"
