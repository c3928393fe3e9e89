"""The child's side for our own notebooks: keeps track of the answers, and tells of them."""

import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from statgrade import student

# Edited statements call the last three, which a confined child can no longer import.
from statgrade.inspection import drawings, namespace, reruns, sketches, working  # noqa: F401
from statgrade.inspection.fitting import watch_fits
from statgrade.inspection.functions import definition, function_sources
from statgrade.inspection.models import library_of
from statgrade.inspection.plain import MAX_ITEMS, from_plain, to_plain
from statgrade.inspection.variables import variables_in
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.pictures import ProvidedFigures, small_picture
from statgrade.sandbox.provided_data import ProvidedData
from statgrade.sandbox.shell import closing_new_figures
from statgrade.sandbox.stand_ins import give
from statgrade.student.given import read_given

T = TypeVar("T")


class _QuietCheck:
    """Stands in for `check`. The grader notes where it is called, and reads the answer there."""

    def __call__(self, *names: Any) -> None:
        pass

    all = __call__


@dataclass
class _Moment:
    """The notebook as it stood where an answer was last checked."""

    names: dict[str, Any]
    value: Any
    figures: list[Any]


class AnswerTracker:
    def __init__(self, shell: Any) -> None:
        self.names: dict[str, Any] = shell.user_ns
        self.begun = wire.Begin([], [], [], False)
        self.provided, self.data = ProvidedFigures([]), ProvidedData([])
        self.given: dict[str, Any] = {}
        self.pristine: dict[str, Any] = {}
        self.moments: dict[str, _Moment] = {}
        self.last: dict[str, Any] = {}
        self.modules = 0  # how many had been imported when fits were last set to be watched

    def handle(self, request: wire.Request) -> Any:
        match request:
            case wire.Begin():
                return self.begin(request)
            case wire.Inspect():
                return self.ask(request, lambda: self.inspect(request)) or wire.Inspected()
            case wire.Call(name, _, plain, seed, repeat):
                inputs = from_plain(plain)
                outcomes = self.ask(
                    request, lambda: namespace.call(self.names, name, inputs, seed, repeat)
                )
                outcomes = outcomes or namespace.failed_calls(inputs, repeat)
                return [(o.value, o.error, o.printed, o.hold, o.line) for o in outcomes]
            case wire.Predict(name, at_check, rows, chances):
                with self.as_it_stood(name, at_check), closing_new_figures():
                    outcome = namespace.predict(self.names, name, from_plain(rows), chances)
                return outcome.value, bool(outcome.error)
            case wire.FunctionSources(name, at_check):
                with self.as_it_stood(name, at_check):
                    return function_sources(self.names, name)
            case wire.ListVariables():
                return wire.Variables(*variables_in(self.names))
            case wire.Give():
                with closing_new_figures():
                    give(self.names, request)
            case wire.Render(name):
                return self.render(name)
            case wire.ChangedGiven():
                given = (name for name in self.pristine if name in self.names)
                changed = [name for name in given if self.differs(name, self.names[name])]
                return [*changed, *self.data.changed, *filter(self.was_overwritten, self.moments)]

    def ask(self, request: wire.Inspect | wire.Call, question: Callable[[], T]) -> T | None:
        """Put a question to the notebook as it stood, or as it would be after an edit."""
        name, edit = request.name, request.edit
        with self.as_it_stood(name, request.at_check), closing_new_figures():
            if edit is None:
                return question()
            return namespace.after_edit(self.names, name, edit.sources, edit.seconds, question)

    def begin(self, request: wire.Begin) -> None:
        self.begun, self.provided = request, ProvidedFigures(request.provided)
        self.data = ProvidedData(request.watched)
        # From the grader to the child, so it can be trusted.
        self.pristine = pickle.loads(request.given) if request.given else read_given(Path.cwd())

        def start(*args: Any, **options: Any) -> tuple[Any, SimpleNamespace]:
            self.given = deepcopy(self.pristine)
            return _QuietCheck(), SimpleNamespace(**self.given)

        student.start = start

    def note(self, request: wire.Run) -> None:
        """Called after each statement."""
        self.provided.note(request.cell, request.source)
        self.data.note(self.names, request.source, request.calls_functions)
        if self.begun.models and len(sys.modules) != self.modules:
            self.modules = len(sys.modules)
            watch_fits(self.names)
        if self.begun.guard:
            if request.calls_functions:
                self.restore_given()
            for name in self.begun.answers:
                function = self.names.get(name)
                if isinstance(function, FunctionType) and function.__globals__ is self.names:
                    self.names[name] = _on_copies(function)
        for name in self.begun.few:
            if self.names.get(name, ...) is not ...:
                self.last[name] = self.names[name]
        for name in set(request.checks).intersection(self.begun.answers):
            figures = self.figures(name) if name in self.begun.plots else []
            self.moments[name] = _Moment(
                dict(self.names), namespace.read(self.names, name), figures
            )
            if name in self.begun.models and library_of(self.names.get(name)) == "sklearn":
                with suppress(Exception):  # a later `fit` changes the very same object
                    self.moments[name].names[name] = deepcopy(self.names[name])

    def differs(self, name: str, value: Any) -> bool:
        original = self.pristine[name]
        try:
            if not isinstance(original, pd.DataFrame) and np.array_equal(original, value):
                return False
            if isinstance(original, pd.DataFrame):  # new columns do no harm
                return not original.equals(value[original.columns])
            return not pd.Series(np.ravel(original)).equals(pd.Series(np.ravel(value)))
        except Exception:
            return True

    def was_overwritten(self, name: str) -> bool:
        """Whether an answer is the very array that was checked, but with other contents."""
        moment, value = self.moments[name], self.names.get(name)
        is_same_array = isinstance(value, np.ndarray) and value is moment.names.get(name)
        return is_same_array and namespace.read(self.names, name) != moment.value

    def restore_given(self) -> None:
        """Undo what a statement did to the handout's data in place."""
        for name, value in self.given.items():
            if self.names.get(name) is value and self.differs(name, value):
                self.names[name] = self.given[name] = deepcopy(self.pristine[name])

    def figures(self, name: str) -> list[Any]:
        return drawings.figures(self.names, name, self.begun.plots)

    def inspect(self, request: wire.Inspect) -> wire.Inspected:
        name = request.name
        moment = self.moments.get(name) if request.at_check and not request.edit else None
        if request.reads == "figure":
            figures = moment.figures if moment else self.figures(name)
            return wire.Inspected(drawings=list(_described(figures)))
        if request.reads == "model" and (model := namespace.model(self.names, name)):
            return wire.Inspected(model=model)
        if request.reads == "function" and (found := definition(self.names, name)):
            return wire.Inspected(definition=tuple(vars(found).values()))
        if name in self.begun.few and not request.edit:
            return wire.Inspected(namespace.read(self.last, name))
        return wire.Inspected(moment.value if moment else namespace.read(self.names, name))

    def render(self, name: str) -> bytes:
        figures = self.moments[name].figures if name in self.moments else []
        for figure in figures + self.figures(name):
            try:
                return small_picture(figure)
            except Exception:
                continue  # a label that matplotlib cannot set, for one
        return b""

    @contextmanager
    def as_it_stood(self, name: str, at_check: bool) -> Iterator[None]:
        if not (at_check and name in self.moments):
            yield
            return
        now = dict(self.names)
        # The same dictionary is refilled, since it is the globals of the notebook's functions.
        self.names.clear()
        self.names.update(self.moments[name].names)
        try:
            yield
        finally:
            self.names.clear()
            self.names.update(now)


def _on_copies(function: FunctionType) -> Callable[..., Any]:
    """The same function, but one that changes its argument no longer upsets its caller."""

    @wraps(function)
    def guarded(*arguments: Any, **named: Any) -> Any:
        return function(*map(spare, arguments), **{k: spare(v) for k, v in named.items()})

    def spare(argument: Any) -> Any:
        is_data = isinstance(argument, list | np.ndarray | pd.Series | pd.DataFrame)
        return argument.copy() if is_data else argument

    return guarded


def _described(figures: list[Any]) -> Iterator[Any]:
    for place, figure in enumerate(figures):
        try:
            # The likeliest figure gets most of the room in the reply.
            yield to_plain(drawings.describe(figure), MAX_ITEMS // (10 if place else 1))
        except Exception:
            continue
