"""The Python that a notebook meets in a child: IPython, with no kernel, keyboard or chance."""

import builtins
import concurrent.futures
import getpass
import multiprocessing.pool
import os
import random
import re
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from statgrade.inspection.exceptions import NoKeyboardError

# These would wait for a network or a window, or spend time on nothing that is graded.
_IDLE_MAGICS = {
    "line": """matplotlib pip conda mamba micromamba uv pinfo pinfo2 psearch config autoreload
        aimport debug pdb store""",
    "cell": "html HTML javascript js latex markdown",
}
_skipped: dict[str, Any] = {}


def _idle(*args: Any, **options: Any) -> None:
    return None


def _no_keyboard(*args: Any, **options: Any) -> str:
    raise NoKeyboardError


def create_shell() -> Any:
    config = Config()
    config.HistoryManager.enabled = False
    shell = InteractiveShell.instance(config=config, ipython_dir=os.getcwd())
    for kind, names in _IDLE_MAGICS.items():
        shell.magics_manager.magics[kind].update(dict.fromkeys(names.split(), _idle))
    shell.enable_matplotlib = lambda gui=None: (gui, "inline")  # %pylab then only imports
    shell.db = {}  # %cd writes here, and IPython's own is in a folder closed to a child
    _print_tables_as_in_jupyter()
    _shorten_slow_magics(shell)
    os.environ["USER"] = "student"  # for getpass.getuser(), which cannot read the list of users
    shell.user_ns["exit"] = shell.user_ns["quit"] = sys.exit
    builtins.input = getpass.getpass = _no_keyboard
    sys.breakpointhook = _idle
    warnings.simplefilter("ignore")
    # A child may start no process, but threads give the same answers.
    multiprocessing.context.BaseContext.Lock = lambda self: threading.Lock()  # type: ignore[method-assign,assignment,return-value]
    multiprocessing.Pool = multiprocessing.pool.ThreadPool  # type: ignore[assignment]
    concurrent.futures.ProcessPoolExecutor = concurrent.futures.ThreadPoolExecutor  # type: ignore[misc,assignment]
    return shell


def _shorten_slow_magics(shell: Any) -> None:
    magics = shell.magics_manager.magics
    timeit, load = shell.find_magic("timeit"), shell.find_magic("load_ext")

    def time_once(line: str, cell: str | None = None) -> Any:
        if "-o" not in line.split():  # the timing would only be printed
            return None
        return timeit("-n1 -r1 " + re.sub(r"(?<!\S)-[nr] ?\d+", "", line), cell)

    def load_unless_idle(name: str) -> None:
        if name.split("#")[0].strip() != "autoreload":
            load(name)

    magics["line"].update(timeit=time_once, load_ext=load_unless_idle, reload_ext=load_unless_idle)
    magics["cell"].update(timeit=time_once)


def _print_tables_as_in_jupyter() -> None:
    """With no kernel, pandas drops columns to fit a terminal. A fake one would mislead widgets."""
    key, columns = "display.max_columns", 20
    pd.set_option(key, columns)
    with suppress(AttributeError, KeyError):  # for `reset_option`; pandas has no public way
        options = sys.modules["pandas._config.config"]._registered_options
        options[key] = options[key]._replace(defval=columns)


def close_figures(*args: Any, **options: Any) -> None:
    """As Jupyter does after a cell or a `plt.show()`, but with nothing rendered."""
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")


@contextmanager
def closing_new_figures() -> Iterator[None]:
    """The grader's questions may come in the middle of a cell, whose own figure has to stay."""
    pyplot = sys.modules["matplotlib.pyplot"]
    before = pyplot.get_fignums()
    current, show, pyplot.show = before and pyplot.gcf(), pyplot.show, _idle  # type: ignore[attr-defined]
    try:
        yield
    finally:
        pyplot.show = show  # type: ignore[attr-defined]
        for number in set(pyplot.get_fignums()).difference(before):
            pyplot.close(number)
        if current and pyplot.fignum_exists(current.number):
            pyplot.figure(current)


def skip_rendering() -> None:
    import matplotlib.pyplot as plt

    plt.show = close_figures
    _skipped["tight_layout"] = matplotlib.figure.Figure.tight_layout
    matplotlib.figure.Figure.tight_layout = _idle  # type: ignore[method-assign]
    matplotlib.figure.Figure.show = _idle  # type: ignore[method-assign]


def allow_layout() -> None:
    matplotlib.figure.Figure.tight_layout = _skipped["tight_layout"]  # type: ignore[method-assign]


def fix_entropy() -> None:
    """Give every unseeded generator the same start on every run, so that a grade never varies."""
    source = random.Random(20_200_101)
    seed_as_given = random.Random.seed

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed_as_given(self, source.getrandbits(64) if a is None else a, version)

    random.Random.seed = seed  # type: ignore[method-assign]
    random.seed = seed.__get__(random.seed.__self__)  # type: ignore[attr-defined]
    os.urandom = random._urandom = source.randbytes  # type: ignore[attr-defined]
    random.seed()
    np.random.seed(source.getrandbits(32))
