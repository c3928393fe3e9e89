"""In a child, lays the right table out as the student's was, since later code expects that."""

from contextlib import suppress
from typing import Any

import pandas as pd

from statgrade.compare.cells import family
from statgrade.compare.forms import FormError
from statgrade.compare.marks import Form
from statgrade.compare.table_columns import Match, is_row_numbers, match_columns, values_of
from statgrade.inspection.missing import is_near


def table_like(theirs: Any, right: Any) -> Any:
    """The right rows, with the student's names, index, dtypes and spare columns."""
    try:
        keys, values = match_columns(theirs, right, Form())
    except FormError:
        return _with_spare(theirs, right, []) if theirs.ndim == right.ndim == 2 else right
    matches = [*keys, *values]
    index, in_index = right.index, [match for match in matches if match[0].in_index]
    is_renumbered = theirs.index.equals(pd.RangeIndex(len(theirs)))
    if in_index:
        names = [mine.name for mine, _ in in_index]
        index = pd.MultiIndex.from_arrays(list(map(_typed_like, in_index)), names=names)
        index = index if len(names) > 1 else index.get_level_values(0)
    elif keys or (is_renumbered and len(theirs) != len(right) and theirs.ndim == 2):
        index = pd.RangeIndex(len(right))
    columns = {match[0].name: _typed_like(match) for match in matches if not match[0].in_index}
    if theirs.ndim == 1:
        return pd.Series(columns[theirs.name], index, name=theirs.name)
    table = pd.DataFrame(columns, index)
    if len(values_of(theirs)) > len(columns):
        table = _with_spare(theirs, table, [mine.name for mine, _ in keys])
    # Later code may use the name that was asked for, where theirs is misspelt.
    asked = {r.name: table[m.name] for m, r in values if _is_misspelt(m, r, theirs)}
    return table[list(theirs.columns)].assign(**asked)


def _is_misspelt(mine: Any, right: Any, theirs: Any) -> bool:
    names = (mine.name, right.name)
    is_absent = not mine.in_index and right.name not in theirs.columns
    return is_absent and all(isinstance(n, str) for n in names) and is_near(names[0], names[1:])


def _typed_like(match: Match) -> Any:
    """Text, dates and categories are fair ways to hold one column."""
    mine, right = match[0].cells, match[1].cells
    with suppress(ValueError, TypeError):
        if "categories" in family(mine) and "categories" not in family(right):
            right = right.astype("category")
        elif mine.dtype == object and "categories" in family(right):
            right = right.astype(object)
        elif mine.dtype.kind == "M" and right.dtype == object:
            right = pd.to_datetime(right)
        elif mine.dtype == object and right.dtype.kind == "M" and len(mine) != len(right):
            # With as many rows, leaving the dates as text may be the very mistake.
            right = right.astype(str).where(right.notna())
    return right.array


def _with_spare(theirs: pd.DataFrame, right: pd.DataFrame, keys: list[Any]) -> pd.DataFrame:
    spare = [name for name in theirs.columns if name not in right.columns]
    shared = [name for name in theirs.columns if name in right.columns]
    # Where row numbers have shifted, only a row's contents can say which one it is.
    if keys or (shared and is_row_numbers(theirs.index) and len(theirs) != len(right)):
        with suppress(ValueError, TypeError, KeyError):
            on = keys or shared
            rows = theirs.reset_index() if set(on) - set(shared) else theirs
            return right.join(rows.drop_duplicates(on).set_index(on)[spare], on=on)
    return right.join(theirs[spare][~theirs.index.duplicated()])
