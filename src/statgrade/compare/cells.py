"""Compares two columns by what their cells say, whatever their dtypes."""

import re
from dataclasses import dataclass, replace
from typing import Any
from warnings import catch_warnings, simplefilter

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_numeric_dtype

from statgrade.compare.closeness import agreeing
from statgrade.compare.marks import Form
from statgrade.compare.scales import Layout

Column = Any  # a Series whose index is of no account
_ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([ T][\d:.+-]+)?)?")
_FAMILIES = {"b": "booleans", "i": "whole numbers", "u": "whole numbers", "f": "decimal numbers"}
_FAMILIES |= {"M": "dates", "m": "lengths of time"}
_TYPED = 30  # rows that someone might copy out, each to its own three figures
_UNREAD = -1.2345e300  # stands for text where a number is wanted


def family(column: Column) -> str:
    """The sort of dtype, in words."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "ordered categories" if column.dtype.ordered else "categories"
    if isinstance(column.dtype, pd.PeriodDtype):
        return "periods"
    return _FAMILIES.get(column.dtype.kind, "text or mixed objects")


def plainly(column: Column) -> Column:
    """As numbers, times or objects, with no category or nullable type."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).infer_objects()
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return column.dt.tz_localize(None)
    if column.dtype == object:
        sort = infer_dtype(column)
        if sort in ("integer", "floating", "mixed-integer-float", "boolean", "empty"):
            return column.astype(float)
    return column


def is_numeric(column: Column) -> bool:
    return bool(is_numeric_dtype(plainly(column)))


@dataclass
class Pair:
    """The student's column and the reference's, as floats. Text and dates have become codes."""

    mine: Any
    right: Any
    is_coded: bool
    is_exact: bool
    is_apart: bool = False  # each cell is a quantity with a scale of its own
    has_counts: bool = False  # and its whole numbers are counts

    def taken(self, mine: Any, right: Any) -> "Pair":
        return replace(self, mine=self.mine[mine], right=self.right[right])

    def agree(self, form: Form, figures: int) -> Any:
        """Which rows hold the same."""
        mine, right = self.mine, self.right
        same = (mine == right) | (np.isnan(mine) & np.isnan(right))
        if self.is_coded or same.all():
            return same
        if form.meaning == "interval":
            form = replace(form, meaning="number")
        layout = Layout(whole=self.is_exact and not form.tolerance)
        with np.errstate(all="ignore"):
            if self.is_apart:
                layout = Layout((), self.has_counts & (right % 1 == 0))
                return same | agreeing(mine, right, layout, form, figures)
            same |= agreeing(mine, right, layout, form, 0)
            if figures and not layout.whole and not same.all():
                # A column is rounded as a whole. Or a filled-in 0 would pass beside large values.
                near = np.abs(mine - right) <= _rounding_unit(mine) * 0.500001
                same |= near & agreeing(mine, right, layout, form, figures)
                if len(right) <= _TYPED:
                    same |= agreeing(mine, right, Layout(()), form, figures)
        return same

    def codes(self, form: Form, figures: int) -> tuple[Any, Any, bool]:
        """Numbers that are equal for equal cells, and whether each side has the same cells."""
        size = len(self.mine)
        if size == len(self.right):
            orders = np.argsort(self.mine), np.argsort(self.right)
            ranked = self.taken(*orders)
            if ranked.agree(form, figures).all():
                # Cells that tie on either side share a code, since rounding makes new ties.
                steps = self._steps(ranked.mine) & self._steps(ranked.right)
                ranks = np.append(0, np.cumsum(steps))[:size]
                return ranks[np.argsort(orders[0])], ranks[np.argsort(orders[1])], True
        both = np.concatenate([self.mine, self.right])
        with np.errstate(all="ignore"):
            codes = pd.factorize(both if self.is_exact else both.astype(np.float32))[0]
        return codes[:size], codes[size:], False

    def _steps(self, ranked: Any) -> Any:
        noise = 0 if self.is_exact else 1e-9
        return ~np.isclose(ranked[1:], ranked[:-1], noise, 0, equal_nan=True)

    def overlap(self, form: Form) -> float:
        """The share of the reference's different cells that the student's column has too."""
        mine, right, same = self.codes(form, 2)
        return (
            2.0 if same else float(np.isin(np.unique(right), mine).sum() / max(1, len(set(right))))
        )


def _rounding_unit(values: Any) -> float:
    """The largest power of ten of which they are all multiples."""
    values = values[np.isfinite(values)]
    top = int(np.log10(np.abs(values).max(initial=1e-280)))
    for unit in 10.0 ** np.arange(top, top - 12, -1):
        if (np.abs(values / unit - np.round(values / unit)) <= 1e-6).all():
            return float(unit)
    return 0.0


def paired(mine: Column, right: Column, loosely: bool = False) -> Pair:
    """With `loosely`, case and outer spaces do not count unless labels then clash."""
    mine, right = plainly(mine), plainly(right)
    if is_numeric_dtype(right) and (is_numeric_dtype(mine) or mine.dtype.kind == "O"):
        wanted = right.to_numpy(float, na_value=np.nan)
        known = wanted[np.isfinite(wanted)]
        # Whole numbers become floats as soon as one is missing.
        is_whole = right.dtype.kind in "biu" or (len(known) > _TYPED and not (known % 1).any())
        return Pair(_as_numbers(mine), wanted, False, is_whole)
    (my_codes, my_cells), (codes, cells) = (_distinct(column) for column in (mine, right))
    if not set(my_cells) <= set(cells):
        my_cells, cells = _as_dates(my_cells, cells, "M" in (mine.dtype.kind, right.dtype.kind))
    if loosely:
        folded = [[cell.strip().casefold() for cell in side] for side in (my_cells, cells)]
        if len(set(folded[0])) == len(my_cells) and len(set(folded[1])) == len(cells):
            my_cells, cells = folded
    shared = np.append(pd.factorize(np.array([*cells, *my_cells], object))[0], np.nan)
    return Pair(shared[len(cells) :][my_codes], shared[codes], True, True)


def _as_numbers(column: Column) -> Any:
    if is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    codes, cells = _distinct(column)
    cells = [{"True": "1", "False": "0"}.get(cell, cell) for cell in cells]
    read = pd.to_numeric(pd.Series(cells, dtype=object), errors="coerce").fillna(_UNREAD)
    return np.append(read.to_numpy(float), np.nan)[codes]


def _distinct(column: Column) -> tuple[Any, list[str]]:
    """Each cell's place among the different ones, or -1 if it is missing, and those as text."""
    try:
        codes, cells = pd.factorize(column)
    except TypeError:  # its cells are lists or the like
        codes, cells = pd.factorize(column.map(str, na_action="ignore"))
    if cells.dtype.kind == "M":
        cells = cells.astype(str)
    return codes, [f"{cell:.12g}" if isinstance(cell, float) else str(cell) for cell in cells]


def _as_dates(mine: list[str], right: list[str], is_typed: bool) -> tuple[list[str], list[str]]:
    """Both in one format, if they are dates. Only beside timestamps may text be in any format."""
    is_iso = [all(map(_ISO_DATE.fullmatch, side)) for side in (mine, right)]
    if all(is_iso):
        return _read_dates(mine, format="ISO8601"), _read_dates(right, format="ISO8601")
    if not is_typed:
        return mine, right
    known, text = (mine, right) if is_iso[0] else (right, mine)
    known = _read_dates(known, format="ISO8601")
    readings = (_read_dates(text, format="mixed", dayfirst=first) for first in (False, True))
    text = max(readings, key=lambda reading: len(set(known).intersection(reading)))
    return (known, text) if is_iso[0] else (text, known)


def _read_dates(cells: list[str], **how: Any) -> list[str]:
    with catch_warnings():
        simplefilter("ignore")
        times = pd.to_datetime(cells, errors="coerce", utc=True, **how)
    stamps = times.tz_convert(None).to_numpy().astype(str).tolist()
    return [cell if stamp == "NaT" else stamp for cell, stamp in zip(cells, stamps, strict=True)]
