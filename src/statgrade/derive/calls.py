"""Records the calls that a notebook makes of a function, as models for its hidden inputs."""

import inspect
from collections import Counter
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from statgrade.author.like_calls import shortened
from statgrade.author.varied_arguments import has_rows
from statgrade.derive.facts import Checked
from statgrade.derive.watching import GENERATORS, Watcher, moved
from statgrade.inspection.plain import Other, from_plain, to_plain

_MOST, _MOST_IN_ONE_LINE = 12, 4


class Recorder:
    def __init__(self, function: Callable[..., Any], watcher: Watcher) -> None:
        self.function, self.watcher = function, watcher
        self.signature = inspect.signature(function)
        self.calls: list[Any] = []
        self.declared: list[Any] = []  # the author's `examples`
        self.has_rows = False
        self.draws_elsewhere, self.unfit = False, ""
        self.looks_independent: list[bool] = []
        self.takes_generator = list(self.signature.parameters)[-1:] == ["rng"]
        self._by_line: Counter[int] = Counter()

    def wrapped(self, line: Callable[[], int]) -> Callable[..., Any]:
        @wraps(self.function)
        def recorded(*args: Any, **named: Any) -> Any:
            self._by_line[line()] += 1
            if self._by_line[line()] > _MOST_IN_ONE_LINE:
                return self.function(*args, **named)
            return self.call(*args, **named)

        return recorded

    def call(self, *args: Any, **named: Any) -> Any:
        bound, watcher = self.signature.bind(*args, **named), self.watcher
        bound.apply_defaults()
        values = list(bound.arguments.values())
        self.takes_generator |= any(isinstance(last, GENERATORS) for last in values[-1:])
        plain = to_plain(shortened(tuple(values[: -1 if self.takes_generator else None])))
        before, unseeded = watcher.streams(), watcher.unseeded
        result = self.function(*args, **named)
        self.looks_independent.append(_has_independent_rows(result, values))
        self.has_rows |= isinstance(result, np.ndarray | list)
        passed = {id(value) for value in values}
        others = [
            name for name in moved(before, watcher.streams()) if before[name][0] not in passed
        ]
        self.draws_elsewhere |= bool(others) or watcher.unseeded > unseeded
        if unfit := [a for a in from_plain(plain) if isinstance(a, Other)]:
            self.unfit = unfit[0].what
        elif plain not in self.calls and len(self.calls) < _MOST:
            self.calls.append(plain)
        return result

    def try_example(self, example: Any) -> None:
        """An example has the arguments of one call, and may leave out a simulation's generator."""
        args = example if isinstance(example, tuple) else (example,)
        names = list(self.signature.parameters)
        is_left_out = self.takes_generator and len(args) < len(names)
        earlier, self.calls = self.calls, self.declared
        try:
            self.call(*args, **({names[-1]: np.random.default_rng(0)} if is_left_out else {}))
        finally:
            self.calls = earlier

    def fill_in(self, checked: Checked) -> None:
        checked.calls = self.declared + [call for call in self.calls if call not in self.declared]
        checked.parameters, checked.unfit = list(self.signature.parameters), self.unfit
        checked.is_independent = sum(self.looks_independent) > len(self.looks_independent) / 2
        checked.has_rows = self.has_rows
        if self.takes_generator:
            checked.parameters.pop()
        if self.takes_generator or self.draws_elsewhere:
            checked.draws = "elsewhere" if self.draws_elsewhere else "argument"


def _has_independent_rows(result: Any, arguments: list[Any]) -> bool:
    """Whether it is a resample or has a row for each repetition, each unlike the one before."""
    if not isinstance(result, np.ndarray | list) or np.size(result) < 2:
        return True
    is_counted = len(result) in [a for a in arguments if isinstance(a, int | np.integer)]
    is_counted |= any(_is_resample(result, argument) for argument in arguments)
    try:
        first = np.asarray(result, float).reshape(len(result), -1)[:, 0]
    except (TypeError, ValueError):
        return False
    with np.errstate(all="ignore"):
        likeness = abs(np.corrcoef(first[:-1], first[1:])[0, 1])
    return is_counted and not likeness > 5 / len(result) ** 0.5


def _is_resample(result: Any, sample: Any) -> bool:
    """Whether it holds only the sample's values, and is no mere shuffle of them."""
    if np.ndim(result) != 1 or not has_rows(sample) or np.ndim(sample) != 1:
        return False
    return set(result) <= set(sample) and sorted(result) != sorted(sample)
