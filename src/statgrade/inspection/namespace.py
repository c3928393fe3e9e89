"""Reads values and calls functions in a notebook's namespace. All that it returns is plain."""

import inspect
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from copy import deepcopy
from dataclasses import replace
from typing import Any, TypeVar
from warnings import catch_warnings, simplefilter

from numpy.random import default_rng

from statgrade.inspection import drawings
from statgrade.inspection.answers import ABSENT, Arguments, Definition, Outcome
from statgrade.inspection.editing import TimeLimit, restored, run_statements, time_limit
from statgrade.inspection.exceptions import explain, failing_line
from statgrade.inspection.fits import Fit, fit_from_plain, fit_of, fit_to_plain
from statgrade.inspection.functions import definition, function_sources
from statgrade.inspection.missing import hold_of
from statgrade.inspection.plain import MAX_ITEMS, from_plain, normalise, to_plain
from statgrade.inspection.predictions import predictions
from statgrade.inspection.seeding import fresh_randomness

T = TypeVar("T")


class Sink(io.TextIOBase):
    """Swallows printed text, noting only that there was some."""

    encoding = "utf-8"
    used = False

    def write(self, text: str) -> int:
        self.used = True
        return len(text)


def read(namespace: dict[str, Any], name: str) -> Any:
    if name not in namespace:
        return to_plain(ABSENT)
    if isinstance(namespace[name], Iterator):  # reading would use it up
        return ["other", "a generator; wrap it in list()"]
    return to_plain(namespace[name])


def call(
    namespace: dict[str, Any], name: str, inputs: Sequence[Arguments], seed: int, repeat: int
) -> list[Outcome]:
    """See `Answers.call`. A simulation's calls end at its first error."""
    function, sink = namespace[name], Sink()
    room = MAX_ITEMS // max(1, len(inputs) * max(1, repeat))
    outcomes: list[Outcome] = []
    with _undisturbed(namespace, sink), fresh_randomness(namespace, seed, repeat > 0) as salt:
        for arguments in inputs:
            rng = [default_rng([seed, len(outcomes)])] if repeat else []
            if repeat and not _accepts(function, len(arguments) + 1):
                rng = []  # it draws from a generator of its own
            for _ in range(max(1, repeat)):
                salt.value, sink.used = seed + len(outcomes), False
                copies = [a if isinstance(a, int | float) else deepcopy(a) for a in arguments]
                try:
                    outcomes.append(Outcome(to_plain(function(*copies, *rng), room)))
                except (KeyboardInterrupt, MemoryError):
                    raise
                except BaseException as error:
                    line = failing_line(error, namespace)
                    where = f" (at `{line}`)" if line else ""
                    failure = explain(error) + where
                    outcomes.append(Outcome(error=failure, hold=hold_of(error), line=line))
                    if repeat:
                        return outcomes
                outcomes[-1].printed = sink.used
    return outcomes


def model(namespace: dict[str, Any], name: str) -> Any:
    return fit_to_plain(fit_of(namespace.get(name)))


def predict(namespace: dict[str, Any], name: str, rows: Any, chances: bool) -> Outcome:
    """The text of an error is left behind, since it could quote the rows."""
    with _undisturbed(namespace, Sink()), fresh_randomness(namespace, 0, False):
        try:
            return Outcome(to_plain(predictions(namespace[name], rows, namespace, chances)))
        except (KeyboardInterrupt, MemoryError):
            raise
        except BaseException:
            return Outcome(error="it cannot predict")


def _accepts(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except (TypeError, ValueError):
        return False
    return True


@contextmanager
def _undisturbed(namespace: dict[str, Any], sink: Any) -> Iterator[None]:
    """The grader's calls must leave no output and rebind no variable."""
    with restored(namespace), redirect_stdout(sink), redirect_stderr(Sink()), catch_warnings():
        simplefilter("ignore")
        yield


def after_edit(
    namespace: dict[str, Any],
    name: str,
    sources: Sequence[str],
    seconds: float,
    ask: Callable[[], T],
) -> T | None:
    """What `ask` gives once these statements have made `name` anew. None if they make nothing."""
    recent = list(drawings.recent)
    try:
        with _undisturbed(namespace, Sink()), fresh_randomness(namespace, 0, False):
            namespace.pop(name, None)
            with time_limit(seconds):
                run_statements(namespace, sources)
                return ask() if name in namespace or drawings.recent != recent else None
    except (TimeLimit, MemoryError):
        return None
    finally:
        drawings.recent[:] = recent


def failed_calls(inputs: Sequence[Any], repeat: int) -> list[Outcome]:
    return [Outcome(error="it did not run")] * (1 if repeat else len(inputs))


class LocalAnswers:
    """`Answers` for code in this process: the student's own check, or an author's audit."""

    def __init__(self, namespace: dict[str, Any], plots: Sequence[str] = ()) -> None:
        self.namespace, self.plots = namespace, plots
        self.edit: tuple[Sequence[str], float] | None = None

    def _ask(self, name: str, ask: Callable[[], T]) -> T | None:
        return after_edit(self.namespace, name, *self.edit, ask) if self.edit else ask()

    def read(self, name: str) -> Any:
        return from_plain(self._ask(name, lambda: read(self.namespace, name)))

    def definition(self, name: str) -> Definition | None:
        return definition(self.namespace, name)

    def call(
        self, name: str, inputs: Sequence[Arguments], seed: int, repeat: int, secret: bool
    ) -> list[Outcome]:
        outcomes = self._ask(name, lambda: call(self.namespace, name, inputs, seed, repeat))
        return [
            replace(o, value=from_plain(o.value)) for o in outcomes or failed_calls(inputs, repeat)
        ]

    def model(self, name: str) -> Fit | None:
        return fit_from_plain(self._ask(name, lambda: model(self.namespace, name)))

    def predict(self, name: str, rows: Any, chances: bool = False) -> Outcome:
        outcome = predict(self.namespace, name, normalise(rows), chances)
        return replace(outcome, value=from_plain(outcome.value))

    def code(self, name: str) -> list[str]:
        is_function = callable(self.namespace.get(name))
        return function_sources(self.namespace, name) if is_function else []

    def edited(self, sources: Sequence[str], seconds: float = 20.0) -> "LocalAnswers":
        other = LocalAnswers(self.namespace, self.plots)
        other.edit = (sources, seconds)
        return other

    def drawings(self, name: str) -> list[Any]:
        figures = drawings.figures(self.namespace, name, self.plots)
        return [normalise(drawings.describe(figure)) for figure in figures]
