"""Warns of what works in the student's kernel, and will not in grading."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from urllib.parse import unquote, urlsplit

from statgrade.inspection.missing import last_part
from statgrade.student.history import Attempt, History
from statgrade.student.layout import Layout
from statgrade.student.saved_notebook import SavedNotebook

_providers = cache(metadata.packages_distributions)  # slow, and seldom needed
_UNSAVED = "The saved file lacks your latest work. Save the notebook, and run this cell again."


def differences(history: History, layout: Layout, saved: SavedNotebook | None) -> list[str]:
    """Each warning once, with the answers that it concerns."""
    concerned: dict[str, dict[str, None]] = {}
    for name in history.answers:
        is_stale = history.changed_since(name)  # then it is listed as not run
        for attempt in history.behind([name]):
            if not (attempt.is_provided or attempt.statement.blank or attempt.failure):
                lacking = _lacking(attempt, layout, history.started)
                unsaved = () if is_stale else _not_saved(attempt, saved)
                for warning in (*lacking, *unsaved, *_changed_data(attempt, history)):
                    concerned.setdefault(warning, {})[name] = None
    return [f"{layout.named(names)}: {warning}" for warning, names in concerned.items()]


def _changed_data(attempt: Attempt, history: History) -> Iterator[str]:
    loads_it_again = re.search(r"\bgiven\.|\.(read_|load)\w*\(", attempt.statement.source)
    for name in () if loads_it_again else history.handed_out.intersection(attempt.statement.binds):
        line = attempt.statement.source.split("\n")[0][:80]
        yield (
            f"It uses `{name}` as your line `{line}` has changed it. If the question means the "
            "handout's data, give yours another name, and restart the kernel."
        )


def _not_saved(attempt: Attempt, saved: SavedNotebook | None) -> Iterator[str]:
    statement = attempt.statement
    if saved is None or statement.source in saved.statements:
        return
    if attempt.started > saved.saved:
        yield _UNSAVED
    else:
        names = [*statement.binds, *statement.changes]  # a line that draws on a plot has none
        what = f"`{names[0]}`" if names else "drawing"
        yield (
            f"This {what} exists only in the running kernel: its line has been deleted or "
            "changed since it ran. Restart the kernel, and run all cells."
        )


def _lacking(attempt: Attempt, layout: Layout, started: float) -> Iterator[str]:
    for node in ast.walk(attempt.tree):
        match node:
            case ast.Import(names=modules):
                for one in modules:
                    yield from _package(one.name, layout)
            case ast.ImportFrom(module=str(module)):
                yield from _package(module, layout)
            case ast.Constant(value=str(text)) if len(text) < 2000:
                yield from _file(text, layout, started)
            case ast.Call(func=ast.Name(id="input")):
                yield "It calls `input`, and nobody is there to type in grading."


def _package(module: str, layout: Layout) -> Iterator[str]:
    top, known = module.split(".")[0], {*layout.packages, "statgrade"}
    if top in sys.stdlib_module_names or top in known:
        return
    if known.isdisjoint(re.sub(r"[-_.]+", "-", str(p)).lower() for p in _providers().get(top, [])):
        yield f"It imports `{top}`, which is not among the packages that grading has."


def _file(text: str, layout: Layout, started: float) -> Iterator[str]:
    if re.fullmatch(r"(https?|ftp)://[\w.:-]+(/\S*)?", text):
        if last_part(unquote(urlsplit(text).path)) not in layout.files:
            yield f"It reads `{text[:80]}`, and grading has no network. Use the handout's data."
    elif os.path.isfile(text):
        is_older = os.path.getmtime(text) < started  # or else the notebook has written it itself
        if is_older and last_part(text) not in layout.files:
            yield f"It reads `{text[-80:]}`, and grading has only the handout's files."
