"""The values that a random reference gives, drawn only as far as they are needed."""

import os
import zlib
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import islice, pairwise
from math import lcm
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from statgrade.compare.forms import Floats, FormError, conform, has_named_parts, has_parts, numbers
from statgrade.compare.show import count

FEWER = 10  # a tenth of the reference's repetitions is still fair
PILOT = 12  # the draws that show what sort of value it is
LONG = 20  # more rows than this may be a sample
_MAX_COLUMNS = 6  # of a sample
_MAX_REPETITIONS = 200_001


@dataclass(eq=False)
class Draws:
    """`draw(i)` always gives the same value. Later answers' references are shown `draw(0)`."""

    draw: Callable[[int], Any]
    has_own_draws: bool = True  # otherwise it follows from earlier answers alone
    rests_on: Sequence[str] = ()  # the earlier random answers behind it
    data_sizes: Collection[int] = ()
    _values: list[Any] = field(default_factory=list)
    _rows: list[Floats | None] = field(default_factory=list)

    @property
    def first(self) -> Any:
        return self.values(1)[0]

    def values(self, size: int) -> list[Any]:
        if missing := range(len(self._values), size):
            # Workers that share their draws each take them in another order, and so split the work.
            drawn = {n: self.draw(n) for n in sorted(missing, key=lambda n: hash((os.getpid(), n)))}
            self._values += map(drawn.get, missing)
        return self._values[:size]

    def rows(self, size: int) -> Floats:
        """The `columns` of so many draws, less any that is undefined."""
        for value in self.values(size)[len(self._rows) :]:
            self._rows.append(None)
            with suppress(FormError):
                self._rows[-1] = self.columns(value)
        return np.array([row for row in self._rows[:size] if row is not None])

    @cached_property
    def _first_table(self) -> Floats:
        return table_of(self.first)

    @cached_property
    def is_long(self) -> bool:
        with suppress(FormError):
            return len(self._first_table) > LONG
        return False

    @cached_property
    def is_sample(self) -> bool:
        """Whether its rows are repetitions. Otherwise each has its own meaning, as on a curve."""
        if not self.is_long:
            return False
        tables = list(map(table_of, self.values(4)))
        # A table may have drawn columns beside fixed ones.
        drawn = [not np.array_equal(a, b) for a, b in zip(tables[0].T, tables[1].T, strict=False)]
        draws = [table[:, np.argmax(drawn)] for table in tables]
        size = len(draws[0])
        if any(len(draw) != size for draw in draws):
            return True
        if size >= 100 and all((np.diff(draw) >= 0).all() for draw in draws):
            return True
        with np.errstate(all="ignore"):
            alike = np.mean([np.corrcoef(a, b)[0, 1] for a, b in pairwise(draws)])
        return not alike > 5 / np.sqrt(3 * size)

    @cached_property
    def has_free_length(self) -> bool:
        """Whether its length is a number of repetitions, and not the size of a sample."""
        sizes = [len(table_of(value)) for value in self.values(4)]
        is_round = sizes[0] >= 200 and sizes[0] % 100 in (0, 99)
        return len(set(sizes)) > 1 or (is_round and sizes[0] not in self.data_sizes)

    @cached_property
    def is_shuffle(self) -> bool:
        """Whether it is the same rows in another order each time."""
        if not (self.is_sample and self.has_own_draws):
            return False
        rows = self.rows(4)
        one, other = map(table_of, self.values(2))
        return bool(np.allclose(rows, rows[0])) and not np.array_equal(one, other)

    def columns(self, value: Any) -> Floats:
        """The numbers by which a value is tested. Raises FormError if it has the wrong form."""
        entries = self.entries(value)
        if not np.isfinite(entries).all():
            raise FormError("NaN or infinite, in whole or in part. One of its steps is undefined")
        if self.is_sample and isinstance(self.first, pd.DataFrame) and not self.has_free_length:
            # Rows that repeat show a draw with replacement.
            return np.append(_summaries(entries), len(np.unique(entries, axis=0)))
        if self.is_sample:
            return _summaries(entries)
        return np.append(entries, np.diff(entries)) if len(entries) == 2 else entries

    def entries(self, value: Any) -> Floats:
        """A sample as a table. Anything else as a row."""
        if not self.is_long:
            return _flat(conform(value, self.first))
        table, like = table_of(value, getattr(self.first, "columns", ())), self._first_table
        if table.shape[1] != like.shape[1]:
            raise FormError(f"{count(table.shape[1], 'column')} wide, and not {like.shape[1]}")
        if len(table) == len(like):
            return table if self.is_sample else table.ravel()
        if not (self.is_sample and self.has_free_length):
            raise FormError(f"{len(table):,} long, which is not the size that is asked for")
        if len(table) * FEWER < len(like) - 1:
            raise FormError(f"from only {count(len(table), 'repetition')}, which is too few")
        return table

    @cached_property
    def repetitions(self) -> Floats:
        """For each column that is a share of repetitions, such as a p-value, how many. Else 0."""
        rows = self.rows(PILOT)
        if self.is_sample:
            return np.zeros(rows.shape[1])
        is_whole = isinstance(self.first, int)
        return np.array([0 if is_whole else _repetitions(column) for column in rows.T], float)


def _repetitions(column: Floats) -> int:
    trials, share = denominator(column), column.mean()
    if trials == 1 and share in (0, 1):  # it shows nothing of them, so a usual number is taken
        return 2000
    # An interval for a proportion is made of such fractions too, but varies far less.
    variance = share * (1 - share) * trials
    varies = variance < 3 or (column.std() * trials) ** 2 > variance / 10
    return trials if trials >= 100 and varies else 0


def denominator(shares: Floats) -> int:
    """The least number of trials that these could all be shares of, or 0 if there is none."""
    common = 1
    for share in np.unique(shares).tolist():
        fraction = Fraction(share).limit_denominator(_MAX_REPETITIONS)
        common = lcm(common, fraction.denominator)
        if not 0 <= share <= 1 or abs(fraction - share) > 1e-15 or common > _MAX_REPETITIONS:
            return 0
    return common


def table_of(value: Any, labels: Sequence[Any] = ()) -> Floats:
    """A sample as a table of numbers, with its columns in the order of any `labels`."""
    if isinstance(value, pd.DataFrame):
        if len(labels) and set(labels) <= set(value.columns):
            value = value[list(labels)]
        columns = [_as_numbers(column) for _, column in value.items()]
        values = np.array(columns).T
    elif isinstance(value, list | np.ndarray | pd.Series) and _has_text(value):
        values = _as_numbers(pd.Series(value))
    else:
        values = np.squeeze(numbers(value))
    if values.ndim == 0:
        raise FormError("a single number, where many are wanted")
    if values.size == 0:
        raise FormError("empty")
    return values.reshape(len(values), -1)


def _has_text(values: Any) -> bool:
    return len(values) > LONG and any(isinstance(one, str) for one in islice(values, LONG))


def _as_numbers(column: "pd.Series[Any]") -> Floats:
    """Each text has a number of its own, so that a drawn label counts as a drawn number does."""
    if is_numeric_dtype(column):
        return np.nan_to_num(column.to_numpy(float), posinf=np.inf, neginf=-np.inf)
    return np.array([zlib.crc32(str(one).encode()) / 2**32 for one in column])


def _flat(value: Any) -> Floats:
    parts = list(value.values()) if has_named_parts(value) else value
    if has_parts(parts):
        return np.concatenate([np.zeros(0), *(_flat(p) for p in parts if not isinstance(p, str))])
    return numbers(value).ravel()


def _summaries(table: Floats) -> Floats:
    """Each column's mean, sd, and the means of its lowest and highest tenths."""
    if table.shape[1] > 1:  # a difference shows how two columns move together
        table = np.column_stack([table[:, :_MAX_COLUMNS], table[:, 1] - table[:, 0]])
    ordered, tenth = np.sort(table, axis=0), max(1, round(len(table) / 10))
    tails = ordered[:tenth].mean(axis=0), ordered[-tenth:].mean(axis=0)
    return np.column_stack([table.mean(axis=0), table.std(axis=0), *tails]).ravel()
