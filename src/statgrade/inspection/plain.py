"""Turns any object into bounded plain data, and plain data into numpy and pandas values.

Plain data is a scalar or a list that starts with a tag, so it fits JSON and MessagePack. Whatever
an object does to `==` or `float()` stays behind: the judge only ever sees what is rebuilt here.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from itertools import islice
from math import inf, prod
from numbers import Number
from typing import Any

import numpy
from numpy import arange, array, asarray, datetime64, generic, ma, nan, ndarray
from pandas import NA, DataFrame, Index, Interval, MultiIndex, NaT, Period, Series, Timedelta

from statgrade.inspection import columns as parts
from statgrade.inspection.distributions import LEVELS, FrozenDistribution, distribution_of
from statgrade.inspection.significance import Significance, significance_of

# Functions that may be arguments, as in `bootstrap(x, np.median, ...)`.
STATISTICS = {n: getattr(numpy, n) for n in ("mean", "median", "std", "var", "min", "max", "sum")}
MAX_ITEMS = 250_000
MAX_TEXT = 10_000
MAX_DEPTH = 10
MAX_COLUMNS = 1000
TOO_LARGE = (
    f"too large to grade (over {MAX_ITEMS:,} entries, {MAX_ITEMS * parts.CELLS_PER_ENTRY:,} cells "
    f"of a table, or {MAX_DEPTH} levels deep)"
)
FOREIGN_TABLE = "a styled table, or one from another library than pandas"
_DTYPES = {"b": "bool", "i": "int64", "f": "float64"}
_TIMES = {"M": "M8[s]", "N": "M8[ns]", "m": "m8[ns]"}


@dataclass(frozen=True)
class Other:
    """Something that is not data. `what` completes the sentence "It is ..."."""

    what: str


class TooLargeError(Exception):
    """A value has more entries or levels than its writer has room for."""


def to_plain(value: Any, limit: int = MAX_ITEMS) -> Any:
    """Describe `value` in at most `limit` entries. It never raises for a bad value."""
    try:
        return Writer(limit).write(value, 0)
    except TooLargeError:
        return ["other", TOO_LARGE]
    except Exception:
        return _describe(value)


def clean_text(text: str, limit: int = MAX_TEXT) -> str:
    """Cut a string short and drop lone surrogates, which no encoder takes."""
    return str.encode(str.__getitem__(text, slice(limit)), "utf-8", "replace").decode()


def _describe(value: Any) -> list[str]:
    if callable(value):
        return ["other", "a function that has not been called"]
    return ["other", f"an object of type {clean_text(type(value).__name__, 60)}"]


class Writer:
    """Makes plain data of at most `room` entries."""

    packs = True  # long tables become runs of bytes

    def __init__(self, room: int) -> None:
        self.room = room

    def spend(self, items: int) -> None:
        self.room -= items
        if self.room < 0:
            raise TooLargeError

    def each(self, values: Iterable[Any], depth: int) -> list[Any]:
        return [self.write(value, depth + 1) for value in islice(values, self.room + 1)]

    def write(self, value: Any, depth: int) -> Any:
        self.spend(1)
        if depth > MAX_DEPTH:
            raise TooLargeError
        if isinstance(value, float):
            return float.__float__(value)
        if value is None or value is True or value is False:
            return value
        if isinstance(value, int):
            whole = int.__int__(value)
            return whole if abs(whole) < 2**63 else float(whole) if abs(whole) < 1e308 else inf
        if isinstance(value, str):
            return self.write_text(value)
        if isinstance(value, datetime64 | date):
            return nan if value is NaT else str(value)
        if isinstance(value, generic):
            item = value.item()
            return float(item) if isinstance(item, generic) else self.write(item, depth + 1)
        return self.write_compound(value, depth)

    def write_text(self, text: str) -> str:
        text = clean_text(text)
        self.spend(len(text) // 8)
        return text

    def write_compound(self, value: Any, depth: int) -> Any:
        if isinstance(value, ndarray | Index):
            return self.write_array(value, depth)
        if test := significance_of(value):
            return ["test", self.each((tuple(test), vars(test)), depth)]
        if isinstance(value, Series | DataFrame) and not self.is_simple(value):
            return self.write_table(value, depth)
        if isinstance(value, tuple | list):
            if len(value) > self.room:
                raise TooLargeError
            return ["tuple" if isinstance(value, tuple) else "list", self.each(value, depth)]
        if isinstance(value, Series):
            parts = (value.to_numpy(), value.index, value.name, value.index.name)
            return ["series", self.each(parts, depth)]
        if isinstance(value, DataFrame):
            self.spend(value.shape[1])
            columns = [column.to_numpy() for _, column in value.items()]
            labels = (value.index, value.columns, value.index.name)
            return ["table", self.each((*labels, *columns), depth)]
        if isinstance(value, Mapping):
            return ["dict", self.each(value.items(), depth)]
        if isinstance(value, Set):
            return ["set", sorted(self.each(value, depth), key=repr)]
        if value is ...:
            return ["blank"]
        if name := next((n for n, known in STATISTICS.items() if value is known), None):
            return ["statistic", name]
        if value is NA:
            return nan
        if isinstance(value, Interval | Period | timedelta):
            return str(Timedelta(value) if isinstance(value, timedelta) else value)
        if type(value).__name__ in ("DataFrame", "LazyFrame", "Styler"):  # none of pandas' tables
            return ["other", FOREIGN_TABLE]
        if type(value).__name__.endswith("GroupBy"):
            return ["other", "a `groupby` whose groups have not been summarised"]
        if isinstance(value, Number | Decimal) or getattr(value, "is_number", None) is True:
            number = complex(value)  # Fraction, Decimal, complex, or a sympy expression
            return number.real if abs(number.imag) <= 1e-12 * abs(number.real) else _describe(value)
        if hasattr(type(value), "free_symbols") and not isinstance(
            value, Iterable
        ):  # sympy's, with symbols
            return self.write_text(str(value))
        if isinstance(value, Other):
            return ["other", value.what]
        if law := distribution_of(value):
            return ["law", list(law.summary), law.family, list(law.parameters)]
        if isinstance(value, Iterator) or (isinstance(value, Iterable) and len(value) >= 0):  # type: ignore[arg-type]
            return ["list", self.each(value, depth)]
        return _describe(value)

    def is_simple(self, table: Any) -> bool:
        """Whether a table is short, and is rebuilt as it was from its values and labels alone."""
        if table.index.nlevels > 1 or (self.packs and table.size >= parts.PACKED_FROM):
            return False
        dtypes = table.dtypes.tolist() if table.ndim == 2 else [table.dtype]
        return all(map(self.keeps, {table.index.dtype, *dtypes}))

    def keeps(self, dtype: Any) -> bool:
        return dtype.name in (*_DTYPES.values(), "object")

    def write_table(self, table: Any, depth: int) -> Any:
        labels = (
            (table.name, None, ())
            if table.ndim == 1
            else (None, table.columns, table.columns.names)
        )
        written = self.each((*labels, list(table.index.names)), depth)
        is_long = self.packs and table.size >= parts.PACKED_FROM
        for column in (*parts.levels(table.index), *parts.columns_of(table)):
            values, *how = parts.taken_apart(column)
            if is_long:
                self.spend(values.size // parts.CELLS_PER_ENTRY)
            plain = (is_long and parts.pack(values)) or self.write_array(values, depth)
            written.append(["column", [plain, *self.each(how, depth)]])
        return ["frame", written]

    def write_array(self, value: Any, depth: int) -> Any:
        self.spend(value.size)
        is_masked = isinstance(value, ma.MaskedArray)
        values = value.astype(float).filled(nan) if is_masked else asarray(value)
        flat, kind = values.ravel(), str(values.dtype.kind)
        if kind in "biuf":
            kind = kind.replace("u", "i")
            return ["array", kind, list(values.shape), flat.astype(_DTYPES[kind]).tolist()]
        if kind == "M":
            kind = "N" if (flat > flat.astype("M8[s]")).any() else "M"
            return [
                "array",
                kind,
                list(values.shape),
                flat.astype(_TIMES[kind]).astype(str).tolist(),
            ]
        if kind == "m":
            return [
                "array",
                kind,
                list(values.shape),
                flat.astype(_TIMES[kind]).view("i8").tolist(),
            ]
        self.room += value.size
        return ["array", "O", list(values.shape), self.each(flat, depth)]


def from_plain(plain: Any, stored: Sequence[Any] | None = None) -> Any:
    """Rebuild a value. Anything that `to_plain` cannot have written raises ValueError.

    `stored` is for a handout's own data: the arrays that lie beside it. It lifts the size limit.
    """
    try:
        return _read(plain, 0, stored)
    except Exception as error:
        raise ValueError("not plain data") from error


def _read(plain: Any, depth: int, stored: Sequence[Any] | None) -> Any:
    if plain is None or isinstance(plain, bool | int | float | str):
        return plain
    if depth > MAX_DEPTH + 1:
        raise ValueError
    match plain:
        case ["array", str(kind), list(shape), list(flat)]:
            return _read_array(kind, shape, flat, depth, stored)
        case ["packed" | "coded", _, _]:
            return parts.unpack(plain)
        case ["stored", int(place)] if stored:
            return stored[place]
        case ["statistic", str(name)]:
            return STATISTICS[name]
        case ["blank"]:
            return ...
        case ["other", str(what)]:
            return Other(what[:200])
        case ["law", list(summary), str(family), list(parameters)] if len(parameters) < 10:
            if len(summary) == len(LEVELS) + 2:
                return FrozenDistribution(
                    tuple(map(float, summary)), family[:40], tuple(map(float, parameters))
                )
        case [str(tag), list(items)]:
            return _assemble(tag, [_read(item, depth + 1, stored) for item in items])
    raise ValueError


def _read_array(
    kind: str, shape: list[int], flat: list[Any], depth: int, stored: Sequence[Any] | None
) -> Any:
    most = MAX_ITEMS if stored is None else inf
    # An empty array could otherwise claim billions of rows.
    if len(shape) > MAX_DEPTH or not all(0 <= n <= most for n in shape):
        raise ValueError
    if prod(shape) != len(flat) or prod(n for n in shape if n) > most:
        raise ValueError
    if kind != "O":
        return array(flat, dtype=(_DTYPES | _TIMES)[kind]).reshape(shape)
    values = arange(len(flat)).astype(object)
    for i, item in enumerate(flat):
        values[i] = _read(item, depth + 1, stored)
    return values.reshape(shape)


def _assemble(tag: str, items: list[Any]) -> Any:
    match tag, items:
        case "list", _:
            return items
        case "tuple", _:
            return tuple(items)
        case "set", _:
            return frozenset(items)
        case "dict", _:
            return dict(items)
        case "test", [tuple([int() | float(), int() | float(), *_]) as listed, dict(details)]:
            return Significance.of(listed, details)
        case "column", [ndarray(ndim=1) as values, str(dtype), detail]:
            return parts.put_together(values, dtype, detail)
        case "frame", [name, names, titles, list(levels), *columns]:
            if len(columns) > MAX_COLUMNS:
                return Other(f"a table of more than {MAX_COLUMNS:,} columns")
            names = None if names is None else _labels(names, None)
            return parts.assembled(name, names, titles, levels, columns)
        case "series", [ndarray() as values, ndarray() as index, name, index_name]:
            return Series(values, _labels(index, index_name), name=name)
        case "table", [ndarray() as index, ndarray() as names, index_name, *columns]:
            if len(columns) > MAX_COLUMNS:
                return Other(f"a table of more than {MAX_COLUMNS:,} columns")
            if not all(isinstance(c, ndarray) and c.shape == index.shape for c in columns):
                raise ValueError
            table = DataFrame(dict(enumerate(columns)), index=_labels(index, index_name))
            return table.set_axis(_labels(names, None), axis=1)
    raise ValueError


def _labels(labels: Any, name: Any) -> "Index[Any]":
    if len(labels) and all(isinstance(label, tuple) for label in labels):
        return MultiIndex.from_tuples(list(labels))
    return Index(labels, name=name)  # type: ignore[no-any-return]


def normalise(value: Any) -> Any:
    """The value as the judge would receive it: an independent copy in a known type."""
    return from_plain(to_plain(value))
