"""Runs a solved notebook once, in a process of its own, and notes what each statement does.

python -m statgrade.derive.observer TASK FACTS
"""

import sys
import warnings
from collections import defaultdict
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import matplotlib
import msgspec

from statgrade.derive.calls import Recorder
from statgrade.derive.facts import Checked, Facts, Line, Task
from statgrade.derive.options import CODE_OPTIONS
from statgrade.derive.sorts import describe, figure_in, is_data, what_sets_apart
from statgrade.derive.watching import GENERATORS, Watcher, appearance, moved, open_figures
from statgrade.inspection.exceptions import explain
from statgrade.key.loading import compute_given, load_activity
from statgrade.sandbox.offline import redirect_paths, serve_copies_from

_NEEDS_JUPYTER = ("get_ipython()", "from statgrade.preview ")


class Observer:
    """It stands in for `check`."""

    def __init__(self, task: Task) -> None:
        self.task, self.at, self.last_check = task, 0, -1
        self.given = _given(Path(task.grader)) if task.grader else {}
        self.names: dict[str, Any] = {"__name__": "__main__", "display": print}
        self.names["start"] = lambda *args, **options: (self, SimpleNamespace(**self.given))
        self.watcher = Watcher(self.names)
        self.checked: dict[str, Checked] = {}
        self.recorders: dict[str, Recorder] = {}
        self.drawing: dict[Any, list[int]] = defaultdict(list)  # by figure

    def run(self) -> Facts:
        lines = self.task.lines
        for self.at, line in enumerate(lines):
            if self.at and line.place != lines[self.at - 1].place and open_figures():
                sys.modules["matplotlib.pyplot"].close("all")  # as Jupyter does after each cell
            if not line.source.startswith(_NEEDS_JUPYTER):
                self._run_line(line)
        for name in self.recorders.keys() & self.checked.keys():
            self.recorders[name].fill_in(self.checked[name])
        return Facts(lines, self.checked)

    def _run_line(self, line: Line) -> None:
        watcher, names = self.watcher, self.names
        # A plain assignment seldom changes anything else, and a large table is slow to compare.
        watched = [] if line.overwrites else line.loads
        streams, unseeded, contents = watcher.streams(), watcher.unseeded, watcher.contents(watched)
        looks = {figure: appearance(figure) for figure in (*self.drawing, *open_figures())}
        watcher.read.clear()
        try:
            exec(compile(line.source, "<notebook>", "exec"), names)
        except (Exception, SystemExit) as error:
            line.error = explain(error)
        changed = {
            at for at, now in watcher.contents(watched).items() if contents.get(at, now) != now
        }
        changed.update(id(names[name]) for name in line.changes if is_data(names.get(name)))
        suspects = (n for n, v in names.items() if id(v) in changed or n in line.changes)
        line.changes = [name for name in suspects if not isinstance(names[name], ModuleType)]
        line.draws, line.files = moved(streams, watcher.streams()), sorted(set(watcher.read))
        line.unseeded = watcher.unseeded > unseeded
        for figure in dict.fromkeys((*looks, *open_figures())):
            if looks.get(figure) != appearance(figure):
                self.drawing[figure].append(self.at)
        for name in filter(names.__contains__, (*line.binds, *line.changes)):
            self._note_value(line, name, names[name])

    def _note_value(self, line: Line, name: str, value: Any) -> None:
        if isinstance(value, GENERATORS):
            line.generators.append(name)
        elif is_data(value):
            line.data.append(name)
            if isinstance(value, int | float | str):
                line.single.append(name)
            if value is self.given.get(name) and "given" in line.loads:
                line.givens.append(name)
        elif name in self.task.answers and callable(value) and name in line.binds:
            with suppress(ValueError):  # it has no signature
                self.recorders[name] = Recorder(value, self.watcher)
                self.names[name] = self.recorders[name].wrapped(lambda: self.at)

    def __call__(self, *answers: str, **options: Any) -> None:
        for name in answers:
            value = self.names.get(name)
            earlier = self.checked[name].options if name in self.checked else {}
            stated = {key: None if key in CODE_OPTIONS else one for key, one in options.items()}
            checked = self.checked[name] = describe(name, value, self.at, earlier | stated)
            checked.about = what_sets_apart(value, self._handed_tables(name))
            fresh = [f for f, lines in self.drawing.items() if lines[-1] > self.last_check]
            figure = figure_in(value) or (fresh[-1] if fresh and checked.sort == "absent" else None)
            if figure in self.drawing:
                checked.sort, checked.what = "figure", "a plot"
                checked.drawing = list(self.drawing[figure])
            for example in options.get("examples", ()) if name in self.recorders else ():
                self.recorders[name].try_example(example)
        # A figure stays fresh through a run of checks, until one of them takes it.
        is_followed = any(line.checks for line in self.task.lines[self.at + 1 : self.at + 2])
        if not is_followed or any(self.checked[name].sort == "figure" for name in answers):
            self.last_check = self.at

    def _handed_tables(self, answer: str) -> list[Any]:
        """What a student has without any work on this question: given data and earlier answers."""
        roles = {n: line.role for line in self.task.lines[: self.at] for n in line.binds}
        at_hand = (n for n, role in roles.items() if role == "provided" or n in self.checked)
        return [self.names.get(name) for name in at_hand if name != answer]

    def all(self) -> None:
        pass


def _given(grader: Path) -> dict[str, Any]:
    activity = load_activity(grader)
    return deepcopy(compute_given(activity, next(iter(activity.sections))))


def main() -> None:
    task = msgspec.json.decode(Path(sys.argv[1]).read_bytes(), type=Task)
    matplotlib.use("agg")
    warnings.simplefilter("ignore")
    observer = Observer(task)
    serve_copies_from(str(Path.cwd()))
    redirect_paths(str(Path.cwd()), task.supplied)
    facts = msgspec.json.encode(observer.run(), enc_hook=lambda value: value.item())
    Path(sys.argv[2]).write_bytes(facts)


if __name__ == "__main__":
    main()
