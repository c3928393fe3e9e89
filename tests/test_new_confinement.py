"""A new confinement is one file and its registration, and has to pass the same probe."""

import os
import shutil
import sys

import pytest
from lesser_linux import needs_namespaces, needs_root
from support import ROOT, refusal

from statgrade.sandbox.engine import Engine

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these use Linux's own means")

FILES_ONLY = """
from types import SimpleNamespace

from statgrade.sandbox.confinements.landlock import Landlock


class FilesOnly(Landlock):
    def __init__(self, setup):
        super().__init__(setup)
        self.filter = SimpleNamespace(load=lambda: None)
"""
REGISTRATION = """
from statgrade.sandbox.confinements.files_only import FilesOnly

CONFINEMENTS = {"files only": FilesOnly, **CONFINEMENTS}
"""


def test_a_new_confinement_is_chosen_and_the_probe_finds_its_gap(tiny, tmp_path, monkeypatch):
    package = shutil.copytree(ROOT / "src/statgrade", tmp_path / "src/statgrade")
    (package / "sandbox/confinements/files_only.py").write_text(FILES_ONLY)
    with (package / "sandbox/confinements/__init__.py").open("a") as registry:
        registry.write(REGISTRATION)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "src"), prepend=os.pathsep)
    command = ["grade", "tiny", "dist/staff/tiny-A1.ipynb", "--out", tmp_path / "out"]
    # It has passed the probe's tests of files, which come first.
    assert "a child could open a socket" in refusal(*command, cwd=tiny)


@pytest.mark.parametrize(
    "guard",
    [
        "landlock",
        pytest.param("namespaces", marks=needs_namespaces),
        pytest.param("chroot", marks=needs_root),
        pytest.param("user", marks=needs_root),
        "none",
    ],
)
def test_a_child_dies_with_the_warm_parent(guard):
    with Engine(guard, [], [], rehearse=False) as engine:
        child = engine.spawn({})
        child.process.parent().kill()
        assert child.replies.read() == b""  # the end of the pipe, which only the child held open
        child.close()
