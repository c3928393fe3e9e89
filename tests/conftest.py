import signal

import pytest
from bundles import set_up
from filelock import FileLock
from hypothesis import settings
from machines import find_python, public_copy
from support import statgrade, tiny_course

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
# A shell starts background jobs with Ctrl-C ignored, which the tested commands would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def once(tmp_path_factory, worker_id):
    """Makes a named folder once per run, however many workers want it. Treat it as read-only."""
    base = tmp_path_factory.getbasetemp()
    base = base if worker_id == "master" else base.parent

    def make(name, fill):
        folder, done = base / f"once-{name}", base / f"once-{name}.done"
        with FileLock(base / f"once-{name}.lock"):
            if not done.exists():
                assert not folder.exists(), f"making {name} has already failed"
                folder.mkdir()
                fill(folder)
                done.touch()
        return folder

    return make


@pytest.fixture(scope="session")
def tiny(once):
    """A built course with one small activity."""
    return once("tiny", lambda folder: statgrade("build", cwd=tiny_course(folder)))


@pytest.fixture(scope="session")
def built(once):
    """built(activity): a new course, with its own seed, in which that activity is built."""

    def build(activity):
        def fill(folder):
            statgrade("init", folder, cwd=folder)
            (folder / "pyproject.toml").write_text('[tool.statgrade]\nseed = "another-seed"\n')
            statgrade("build", activity, cwd=folder)

        return once(activity, fill)

    return build


@pytest.fixture(scope="session")
def image(once, tiny):
    """The environment that a bundle's setup.sh installs on Python 3.10."""
    python = find_python("3.10")

    def fill(root):
        done = set_up(tiny / "dist/staff/tiny-gradescope.zip", root, public_copy(python, root))
        assert done.returncode == 0, done.stdout + done.stderr
        assert "The solution for B1 earns 12 of 12" in done.stdout

    return once("image", fill) / "statgrade-env"
