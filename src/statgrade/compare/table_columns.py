"""Finds, in an answer of any layout, the column that stands for each of the reference's."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from statgrade.compare.cells import Column, is_numeric, paired
from statgrade.compare.forms import FormError
from statgrade.compare.marks import Form
from statgrade.compare.show import show
from statgrade.inspection.columns import columns_of, levels
from statgrade.inspection.plain import MAX_COLUMNS

_MAX_SEARCHED = 40  # columns among which one under another name is looked for


@dataclass(eq=False)
class Named:
    """A column, or a level of an index."""

    name: Any
    cells: Column
    in_index: bool = False

    @property
    def word(self) -> str:
        parts = self.name if isinstance(self.name, tuple) else (self.name,)
        text = "".join(show(part).strip("'") for part in parts if part is not None)
        return re.sub(r"[\s_]", "", text.casefold())

    @property
    def title(self) -> str:
        if self.name is None:
            return "the index" if self.in_index else "the values"
        return f"`{str(self.name)[:40].replace('`', '')}`"


Match = tuple[Named, Named]  # the student's column, and the reference's


def is_row_numbers(level: "pd.Index[Any]") -> bool:
    return level.name is None and (level.dtype.kind in "iu" or level.empty)


def keys_of(table: Any) -> list[Named]:
    """The levels of its index that say something about a row."""
    found = [level for level in levels(table.index) if not is_row_numbers(level)]
    return _as_named(found or (levels(table.index) if table.index.nlevels > 1 else []))


def _as_named(index_levels: list["pd.Index[Any]"]) -> list[Named]:
    return [Named(level.name, pd.Series(level), True) for level in index_levels]


def values_of(table: Any) -> list[Named]:
    return [Named(column.name, column) for column in columns_of(table)]


def as_table(found: Any) -> Any:
    """A Series or DataFrame, from anything that pandas would make one of."""
    if isinstance(found, pd.Series | pd.DataFrame):
        return found
    if isinstance(found, dict | list | tuple | np.ndarray):
        with suppress(Exception):  # pandas refuses odd nestings with errors of every type
            items = list(found.values() if isinstance(found, dict) else found)
            widths = [
                len(x) for x in items if isinstance(x, dict | list | tuple | np.ndarray | pd.Series)
            ]
            if not widths:
                return pd.Series(found, dtype=None if items else object)
            if len(items) * max(widths) <= 2 * sum(widths) + MAX_COLUMNS:
                return pd.DataFrame(found)
    raise FormError(f"{show(found)}, where a table or Series is wanted")


def layouts(found: Any, expected: Any) -> Iterator[Any]:
    """The answer as it is, then turned or reshaped as the reference is."""
    yield found
    if found.size > 10_000:
        return
    reshaped = []
    with suppress(ValueError, TypeError, KeyError, IndexError):
        is_long = expected.ndim == 1 or expected.shape[1] == 1
        if found.ndim == 2 and (keys_of(found) or keys_of(expected)):
            reshaped.append(found.T)
        if found.ndim == 2 and is_long and len(keys_of(expected)) > 1:
            reshaped.append(_categorical(found.stack(future_stack=True)))
        if not is_long and keys_of(expected):
            long = found
            if found.ndim == 2 and found.shape[1] == 3 and not keys_of(found):
                long = found.set_index(list(found.columns[:2]))
            if long.index.nlevels == 2 and 1 < len(long) == long.size <= expected.size:
                fill = np.nan if expected.isna().any(axis=None) else 0
                wide = long.squeeze().unstack(fill_value=fill)
                reshaped += [wide, wide.T]
    yield from reshaped


def _categorical(long: Any) -> Any:
    """A wide table lists the pairs that never occur, as a `groupby` of categories does."""
    return long.set_axis(
        pd.MultiIndex.from_frame(long.index.to_frame().astype("category"), names=long.index.names)
    )


def match_columns(found: Any, expected: Any, form: Form) -> tuple[list[Match], list[Match]]:
    """The keys and the other columns. With no keys, rows can be told only by their place.

    Names decide first, and then contents. Raises FormError if a column is missing.
    """
    index = _as_named(levels(found.index))
    keys = _as_named(levels(expected.index)) if form.index else keys_of(expected)
    values, free = values_of(expected), [*values_of(found), *index]
    matched: dict[Named, Named] = {}

    def take(wanted: Named, mine: Named | None) -> None:
        if mine:
            matched[wanted] = mine
            free.remove(mine)

    for wanted in (*keys, *values):
        same = [mine for mine in free if wanted.word and mine.word == wanted.word]
        if wanted.in_index or form.index or found.ndim == 1:
            # The values of a Series may bear the name of its key, as after `groupby(k)[k].count()`.
            same = [m for m in same if m.in_index == wanted.in_index] or [
                m for m in same if not form.index and (m.in_index or found.ndim == 2)
            ]
        take(wanted, min(same, key=lambda mine: mine.name != wanted.name, default=None))
    for wanted in (key for key in keys if key not in matched):
        if form.index:
            take(wanted, next((mine for mine in free if mine.in_index), None))
            if wanted not in matched:
                raise FormError("a table whose index has too few levels")
        else:
            take(wanted, _key_among(free, wanted, len(values), form))
    for wanted in (column for column in values if column not in matched):
        if not (form.index and expected.ndim == 2):
            others = [mine for mine in free if not _is_numbering(mine)]
            left = sum(column not in matched for column in values)
            take(wanted, _column_among(others, wanted, left, expected.ndim == 1, form))
        if wanted not in matched:
            if expected.ndim == 1:
                raise FormError(f"{show(found)}, where one column of values is wanted")
            raise FormError(f"a table that lacks the column {wanted.title}")
    lost = [key for key in keys if key not in matched]
    if lost and len(lost) < len(keys):
        raise FormError(f"a table whose rows are not labelled by {lost[0].title}")
    with_keys = [(matched[key], key) for key in keys if not lost]
    return with_keys, [(matched[column], column) for column in values]


def _is_numbering(column: Named) -> bool:
    return column.in_index and is_row_numbers(pd.Index(column.cells))


def _key_among(free: list[Named], wanted: Named, spared: int, form: Form) -> Named | None:
    has_spare = sum(not mine.in_index for mine in free) > spared
    scores = {}
    for mine in sorted(free, key=lambda mine: not mine.in_index)[:_MAX_SEARCHED]:
        if mine.in_index or has_spare or not is_numeric(mine.cells):
            score = paired(mine.cells, wanted.cells, loosely=True).overlap(form)
            if score > (1 if _is_numbering(mine) else 0.5 if is_numeric(wanted.cells) else 0):
                scores[mine] = score
    return max(scores, key=scores.__getitem__, default=None)


def _column_among(
    free: list[Named], wanted: Named, left: int, is_alone: bool, form: Form
) -> Named | None:
    """A column under another name. `left` counts the reference's columns that still need one."""
    columns = [mine for mine in free if not mine.in_index]
    alike = [mine for mine in columns if is_numeric(mine.cells) == is_numeric(wanted.cells)]
    if is_alone:  # or a list of every summary would do
        return next((only[0] for only in (alike, columns) if len(only) == 1), None)
    scores = {m: paired(m.cells, wanted.cells).overlap(form) for m in free[:_MAX_SEARCHED]}
    best = max(scores, key=scores.__getitem__, default=None)
    if best and scores[best] > 0.5:
        return best
    return alike[0] if alike and len(columns) == left else None
