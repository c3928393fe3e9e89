import signal

import pytest
from bundles import set_up
from filelock import FileLock
from hypothesis import settings
from machines import MACHINES, find_python, make_environment, public_copy
from support import statgrade, tiny_course

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
# A shell starts background jobs with Ctrl-C ignored, which the tested commands would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):  # likewise under nohup
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
FRESH_INSTALLS = {"image", "machine"}


def shared_set_up(item):
    """The name of the costly set-up that a test shares with others, if it does."""
    for name in ("built", "image"):
        if name in item.fixturenames:
            return name
    fixtures = item._fixtureinfo.name2fixturedefs.values()
    return item.path.stem if any(found[-1].scope == "module" for found in fixtures) else None


@pytest.hookimpl(tryfirst=True)  # pytest and xdist read the marks in this same hook
def pytest_collection_modifyitems(items):
    for item in items:
        if FRESH_INSTALLS.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        # One worker gets all who share a set-up, so that no other repeats it or waits for it.
        if group := shared_set_up(item):
            item.add_marker(pytest.mark.xdist_group(group))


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
    """A new copy of the bundled course, with its own seed, in which every activity is built."""

    def fill(folder):
        statgrade("init", folder, cwd=folder)
        (folder / "pyproject.toml").write_text('[tool.statgrade]\nseed = "another-seed"\n')
        statgrade("build", cwd=folder)

    return once("built", fill)


@pytest.fixture(scope="session")
def machine(once):
    """Gives the Python of one of the `MACHINES`, none of which has statgrade."""

    def python_of(name):
        version, packages = MACHINES[name]
        python = find_python(version)
        return once(name, lambda f: make_environment(f, python, packages.split())) / "bin/python"

    return python_of


@pytest.fixture(scope="session")
def image(once, tiny):
    """The environment that a bundle's setup.sh installs on Python 3.10."""
    python = find_python("3.10")

    def fill(root):
        done = set_up(tiny / "dist/staff/tiny-gradescope.zip", root, public_copy(python, root))
        assert done.returncode == 0, done.stdout + done.stderr
        assert "The solution for B1 earns 12 of 12" in done.stdout

    return once("image", fill) / "statgrade-env"
