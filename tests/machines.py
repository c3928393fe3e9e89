"""Other Pythons, bare environments and a browser, for the tests that need them."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

UV = [sys.executable, "-m", "uv", "--system-certs", "--quiet"]
# Where students open handouts: a Python, and what is installed in it.
MACHINES = {
    "oldest": (
        "3.10",
        """numpy==1.24.0 pandas==2.1.0 scipy==1.11.1 matplotlib==3.7.0 ipython==7.34.0
        ipykernel==6.17.1 setuptools""",
    ),
    "early 2024": (
        "3.12",
        """numpy==1.26.3 pandas==2.1.4 scipy==1.11.4 matplotlib==3.8.2 ipython==8.20.0
        ipykernel==6.28.0""",
    ),
    "laptop": ("3.11", "numpy pandas scipy matplotlib ipykernel"),
    "colab": (
        "3.13",
        """numpy==2.1.3 pandas==2.2.3 scipy==1.16.3 matplotlib==3.10.0 ipython==7.34.0
        ipykernel==6.17.1 setuptools""",
    ),
    "newest": (
        "3.13",
        "numpy==2.6.* pandas==3.1.* scipy==1.18.* matplotlib==3.11.* ipython==9.* ipykernel",
    ),
    "Python 3.8": ("3.8", "numpy matplotlib ipykernel"),
    "Python 3.9": ("3.9", "numpy matplotlib ipykernel"),
    "old libraries": ("3.10", "numpy==1.24.0 matplotlib==3.6.3 scipy==1.11.1 ipykernel"),
}


def lacking(what):
    """On a laptop the test is skipped. CI has to have everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this machine has no {what}")


def find_python(version):
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for python in (
        *pyenv.glob(f"versions/{version}.*/bin/python3"),
        shutil.which(f"python{version}"),
    ):
        if python and subprocess.run([python, "-c", ""], capture_output=True).returncode == 0:
            return Path(python)
    lacking(f"Python {version}")


def public_copy(python, folder):
    """A Python that other users can read, as the system's is and one in a home folder is not."""
    prefix = python.resolve().parents[1]
    if all(parent.stat().st_mode & 0o001 for parent in prefix.parents):
        return python
    bulk = shutil.ignore_patterns("test", "site-packages", "*.a", "*.opt-?.pyc")
    return shutil.copytree(prefix, folder / "python", symlinks=True, ignore=bulk) / "bin/python3"


def make_environment(folder, python, packages):
    subprocess.run([*UV, "venv", "--python", python, folder], check=True)
    install = ["pip", "install", "--python", folder / "bin/python", *packages]
    subprocess.run([*UV, *install], check=True, cwd=folder)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def browser_page(**options):
    """A page in headless Chromium that reaches nothing but this machine."""
    chromium = shutil.which("chromium") or shutil.which("google-chrome") or lacking("Chromium")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        context = browser.new_context(**options)
        context.route(
            lambda url: url.startswith("http") and "//127.0.0.1" not in url, lambda r: r.abort()
        )
        context.set_default_timeout(45_000)
        yield context.new_page()
        browser.close()


def screenshot(page, name):
    """Kept for a person to look at, if STATGRADE_SCREENSHOTS names a folder."""
    if folder := os.environ.get("STATGRADE_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png")
