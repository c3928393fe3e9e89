"""The cell runner and a real kernel get the same cells, and have to give the same outputs."""

from kernels import execute
from support import Notebook, cell, grade, lost, solved

from statgrade.sandbox import protocol as wire
from statgrade.sandbox.budget import Budget
from statgrade.sandbox.engine import Engine, best_guard
from statgrade.sandbox.runner import run_notebook

EXTENSION = """%%writefile shout.py
def load_ipython_extension(shell):
    shell.register_magic_function(lambda line: line.upper(), "line", "shout")
"""
CELLS = [
    "import os, sys, asyncio, warnings\nimport numpy as np, pandas as pd",
    "3 + 4",
    "# only a comment",
    "'second'",
    "_, __, _2, Out[2], sorted(Out)",
    "_i, _i2, In[2], len(In)",
    "5;",
    "1\n2\nNone",
    "x = 1; x + 1",
    "for i in range(2):\n    i",
    "print('a'); print('b', file=sys.stderr)",
    "print('before')\n1 / 0\nprint('after')",
    "print('never')\nif True print('x')",
    "y = 1\n  z = 2",
    "'y' in globals()",
    "  indented = 3\n  indented",
    ">>> pasted = 4\n>>> pasted",
    "await asyncio.sleep(0, 'awaited')",
    "async def twice(n):\n    return 2 * n\nboth = await asyncio.gather(twice(1), twice(2))\nboth",
    "async def soon():\n    return asyncio.ensure_future(twice(5))\nt = await soon()\nawait t",
    "from __future__ import annotations",
    "def f(a: Undefined): return a\nf.__annotations__",
    "import inspect\nprint(inspect.getsource(f).strip())",
    "__name__",
    "import pickle\nclass Point: pass\ntype(pickle.loads(pickle.dumps(Point()))).__name__",
    "from dataclasses import dataclass\n@dataclass\nclass D:\n    a: int = 1\nD()",
    "(n := 3) + n",
    "def g():\n    global made\n    made = 1\ng(); made",
    "del made\nmade",
    "é = 'ü'; é",
    "mkdir plain",
    "%mkdir magic",
    "folder = 'braces'\n!mkdir -p {folder}/inner",
    "!touch plain/a.txt",
    "!cp plain/a.txt magic",
    "mv magic/a.txt magic/b.txt",
    "listed = !ls magic\nlist(listed)",
    "rm plain/a.txt",
    "[os.listdir(name) for name in ('plain', 'magic', 'braces')]",
    "%%bash\nmkdir scripted",
    "os.path.isdir('scripted')",
    "cat = 'a variable'",
    "cat",
    "!echo hello",
    EXTENSION,
    "%load_ext shout",
    "%shout quiet",
    "loud = %shout assigned\nloud",
    "%load_ext no_such_extension",
    "%no_such_magic",
    "%load_ext autoreload\n%autoreload 2",
    "%%writefile helper.py\nvalue = 6",
    "%run helper.py\nvalue",
    "import helper\nhelper.value",
    "%%capture caught\nprint('hidden')",
    "caught.stdout",
    "%env COLOUR=red",
    "os.environ['COLOUR']",
    "timed = %timeit -o -q -n 1 -r 1 1 + 1\ntimed.best >= 0",
    "import getpass\nisinstance(getpass.getuser(), str)",
    "display('shown', 2)",
    "from IPython.display import Markdown\nMarkdown('*a*')",
    "pd.DataFrame({'a': [1.5, None]})",
    "np.float64(0.5), np.arange(3)",
    "list(range(40))",
    "with warnings.catch_warnings(record=True) as seen:\n    warnings.warn('careful')\nlen(seen)",
    "import matplotlib.pyplot as plt\nplt.plot([1, 2]);",
    "plt.get_fignums()",
    "import threading\nt = threading.Thread(target=lambda: listed.append(1)); t.start(); t.join()",
    "len(listed)",
    "raise KeyboardInterrupt",
    "assert False, 'no'",
    "_ = 'mine'",
    "8",
    "_",
    "%reset -f",
    "x",
]


def essence(kind, data):
    if kind in ("stdout", "stderr"):
        text = data["text"].replace("\r\n", "\n")
        return ("error", "UsageError") if text.startswith("UsageError") else (kind, text)
    return (kind, data["name"] if kind == "error" else data["text/plain"])


def from_kernel(output):
    if output.output_type == "stream":
        return essence(output.name, output)
    return essence(output.output_type, output.get("data") or {"name": output.ename})


def test_cells_give_the_outputs_that_they_give_in_a_kernel(tmp_path):
    (tmp_path / "work").mkdir()
    real = execute(Notebook(cell("code", c) for c in CELLS), tmp_path / "work", tmp_path)
    with Engine(best_guard(), [], []) as engine:
        start = wire.Start(keep_outputs=True)
        runs = run_notebook(engine, {}, Budget(20), start, lambda s: list(map(s.run_cell, CELLS)))
    ours = [[essence(o.kind, o.data) for o in run.outputs] for run in runs]
    theirs = [list(map(from_kernel, one.outputs)) for one in real]
    assert {c: (a, b) for c, a, b in zip(CELLS, ours, theirs, strict=True) if a != b} == {}


def test_our_own_activities_get_the_same_runner(tiny, tmp_path):
    def answering(**cells):
        return solved(tiny).answer(**cells)

    shadowed = "def spread(x):\n    return (sum((x - x.mean()) ** 2) / len(x)) ** 0.5"
    notebooks = {
        "await": answering(mean="import asyncio\nmean = await asyncio.sleep(0, sample.mean())"),
        "history": answering(mean="mean = Out[5]").before("mean", "sample.mean()"),
        "underscore": answering(mean="mean = _").before("mean", "sample.mean()"),
        "automagic": answering(
            mean="np.save('kept/a', sample)\nmean = np.load('kept/a.npy').mean()"
        ).before("mean", "mkdir kept"),
        "later name": answering(spread=shadowed).append("sum = sample.sum()"),
    }
    results = grade(tiny, tmp_path, notebooks)
    assert {name: lost(result) for name, result in results.items() if lost(result)} == {}
