"""`statgrade gradescope try`: runs a bundle's own scripts on this machine."""

import hashlib
import html
import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
import zipfile
from collections.abc import Callable
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from filelock import FileLock

from statgrade.errors import StatgradeError
from statgrade.gradescope.run import UNCONFINED
from statgrade.sandbox.scratch import remove_folder


def try_bundle(bundle: Path, upload: Path, unconfined: bool, say: Callable[[str], None]) -> None:
    if not upload.exists():
        raise StatgradeError(f"{upload} does not exist")
    if not shutil.which("bash"):
        raise StatgradeError("a bundle's scripts need bash. On Windows, use WSL.")
    try:
        with zipfile.ZipFile(bundle) as archive:
            archive.getinfo("course/settings.json")
            needs = archive.read("requirements.txt") + sys.version.encode()
    except (zipfile.BadZipFile, KeyError):
        raise StatgradeError(f"{bundle} is not a bundle from `statgrade build`") from None
    # The environment is kept, so that only the first try has to download it.
    root = Path.home() / ".cache/statgrade/gradescope" / hashlib.sha256(needs).hexdigest()[:12]
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / "lock"):
        try:
            _lay_out(root, bundle, upload)
            say(f"Running setup.sh in {root}")
            say(textwrap.indent(_script(root, "setup.sh", unconfined), "  "))
            for_staff = _script(root, "run_autograder", unconfined)
            results = json.loads((root / "results/results.json").read_bytes())
        finally:
            _clear(root)
    say(student_view(results))
    say(f"\nFor staff only\n  Autograder score: {results['score']:g}")
    say(textwrap.indent(for_staff, "  "))


def _clear(root: Path) -> None:
    for name in ("source", "submission", "results"):
        remove_folder(root / name)


def _lay_out(root: Path, bundle: Path, upload: Path) -> None:
    _clear(root)
    shutil.unpack_archive(bundle, root / "source", "zip")
    if upload.is_dir():
        shutil.copytree(upload, root / "submission", symlinks=True)
    else:
        (root / "submission").mkdir()
        shutil.copy(upload, root / "submission")
    metadata = {"created_at": datetime.now(timezone.utc).isoformat(), "users": []}
    (root / "submission_metadata.json").write_text(json.dumps(metadata))


def _script(root: Path, name: str, unconfined: bool) -> str:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    environment = os.environ | {"AUTOGRADER_ROOT": str(root), "PATH": path}
    done = subprocess.run(
        ["bash", root / "source" / name],
        cwd=root,
        env=environment | ({UNCONFINED: "1"} if unconfined else {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        last = (done.stdout.strip().splitlines() or ["no output"])[-1]
        raise StatgradeError(f"{name} failed with status {done.returncode}: {last}")
    return done.stdout.strip()


def _as_text(output: str) -> str:
    text = re.sub(r"</p>|<br>", "\n", re.sub(r"<img[^>]*>", "[your plot]", output))
    text = html.unescape(re.sub(r"<[^>]*>", "", re.sub(r"</?code>", "`", text)))
    lines = ("".join(filter(str.isprintable, line)) for line in text.strip().split("\n"))
    return "\n".join(
        textwrap.fill(line, 96, initial_indent="    ", subsequent_indent="    ") for line in lines
    )


def student_view(results: dict[str, Any]) -> str:
    tests = results.get("tests", [])
    shown = [test for test in tests if test["visibility"] == "visible"]
    lines = ["\nWhat the student sees at once", _as_text(results["output"])]
    for test in shown:
        mark = f"{test['score']:g} / {test['max_score']:g}" if "score" in test else test["status"]
        lines += [f"  {test['number']}) {test['name']}: {mark}", _as_text(test["output"])]
    total = (
        f"{results['score']:g}" if len(shown) == len(tests) else "not shown while tests are hidden"
    )
    return "\n".join([*filter(None, lines), f"  Total: {total}"])
