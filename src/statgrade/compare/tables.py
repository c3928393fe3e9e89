"""Compares an answer with a table or Series row by row, and says where they differ."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from statgrade.compare.cells import Pair, family, is_numeric, paired, plainly
from statgrade.compare.closeness import MIN_FIGURES
from statgrade.compare.forms import FormError
from statgrade.compare.marks import Form
from statgrade.compare.scales import layout_of
from statgrade.compare.show import count, show
from statgrade.compare.table_columns import (
    Match,
    as_table,
    is_row_numbers,
    keys_of,
    layouts,
    match_columns,
)

_SMALL = 30  # rows
_EVIDENT = 8  # so many steps in one direction are no accident


def is_table(value: Any) -> bool:
    return isinstance(value, pd.Series | pd.DataFrame)


def is_copy(found: Any, expected: Any) -> bool:
    """Whether it has the reference's very cells, dtypes and labels, as most right tables do."""
    return (
        type(found) is type(expected)
        and found.equals(expected)
        and found.index.names == expected.index.names
        and family(found.index) == family(expected.index)
        and (expected.ndim == 2 or found.name == expected.name)
    )


def is_array(table: Any) -> bool:
    """Whether it is numbers with no names, whose places say what they are."""
    is_unnamed = table.ndim == 1 or is_row_numbers(table.columns)
    return is_unnamed and not keys_of(table) and has_only_numbers(table)


def has_only_numbers(table: Any) -> bool:
    dtypes = [table.dtype] if table.ndim == 1 else table.dtypes
    return all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes)


def may_be_numbers(found: Any, expected: Any, form: Form) -> bool:
    """Whether it may also pass as an array of numbers, matched by the same labels or by place."""
    if form.ordered or form.index or form.dtypes or not has_only_numbers(expected):
        return False
    if is_table(found) and found.index.equals(expected.index) and expected.ndim == 1:
        return found.ndim == 1 or is_array(expected)
    return is_array(expected) or (len(expected) <= _SMALL and not _has_labels(found, expected))


def _has_labels(found: Any, expected: Any) -> bool:
    """Whether it names some of the reference's groups in another way than its index does."""
    with suppress(FormError):
        found = as_table(found)
        if not found.index.equals(expected.index):
            return bool(match_columns(found, expected, Form())[0])
    return False


@dataclass
class Comparison:
    fault: str  # completes "It ...", and is empty if there is none
    found: Any = None  # the answer, laid out for the comparison
    keys: tuple[Match, ...] = ()
    values: tuple[Match, ...] = ()
    order: Any = (
        None  # for each of the reference's rows, the student's; None if they are too many or few
    )


def compare(found: Any, expected: Any, form: Form, figures: int = MIN_FIGURES) -> Comparison:
    """Raises FormError for something that is no table, or lacks a column."""
    table, results, errors = as_table(found), [], []
    for layout in [table] if form.index else layouts(table, expected):
        try:
            results.append(_Rows(layout, expected, form, figures).compare())
        except FormError as error:
            errors.append(error)
            continue
        if not results[-1].fault:
            return results[-1]
    same_groups = [result for result in results if result.order is not None and result.keys]
    if not same_groups and not (results and results[0].found is table):
        raise errors[0]
    return (same_groups or results)[0]


class _Rows:
    def __init__(self, found: Any, expected: Any, form: Form, figures: int) -> None:
        self.found, self.expected, self.form, self.figures = found, expected, form, figures
        self.keys, self.values = match_columns(found, expected, form)
        self.matches = [*self.keys, *self.values]
        self.pairs = [
            paired(m.cells, r.cells, r.in_index and not form.index) for m, r in self.matches
        ]
        if expected.ndim == 1 and expected.dtype == float and len(expected):
            layout = layout_of(expected, form)
            self.pairs[-1].is_apart = layout.shared == ()
            self.pairs[-1].has_counts = bool(np.any(layout.whole))
        self.rows, self.right_rows = np.arange(len(found)), np.arange(len(expected))
        self.by_place = is_array(expected) or (bool(keys_of(expected)) and not self.keys)
        if self.keys and len(found) != len(expected):
            self._drop_empty_groups()

    def _drop_empty_groups(self) -> None:
        """Grouping by a category lists groups that never occur, and grouping by text does not."""
        ids = _row_ids([pair.codes(self.form, 0) for pair in self.pairs[: len(self.keys)]])
        kept = []
        for side, rows in enumerate((self.rows, self.right_rows)):
            cells = [(pair.mine, pair.right)[side] for pair in self.pairs[len(self.keys) :]]
            empty = np.all([np.isnan(column) | (column == 0) for column in cells], axis=0)
            has_category = any("categories" in family(key[side].cells) for key in self.keys)
            kept.append(rows[~(empty & has_category & ~np.isin(ids[side], ids[1 - side]))])
        self.rows, self.right_rows = kept
        self.pairs = [pair.taken(*kept) for pair in self.pairs]

    def compare(self) -> Comparison:
        order = None
        if len(self.rows) != len(self.right_rows):
            fault = self._other_rows()
        else:
            order = np.arange(len(self.rows))
            wrong = self._wrong(order)
            if wrong.any() and not self.by_place:
                moved = self._best_order()
                elsewhere = self._wrong(moved)
                has_keys = self.keys and not elsewhere[: len(self.keys)].any()
                if has_keys or elsewhere.sum() < wrong.sum():
                    order, wrong = moved, elsewhere
            fault = self._differing(wrong, order) or self._asked_for(order)
            order = self.rows[order] if len(order) == len(self.expected) else None
        return Comparison(fault, self.found, tuple(self.keys), tuple(self.values), order)

    def _wrong(self, order: Any) -> Any:
        """For each column and row, whether they differ."""
        pairs = (pair.taken(order, slice(None)) for pair in self.pairs)
        return ~np.array([pair.agree(self.form, self.figures) for pair in pairs], bool)

    def _best_order(self) -> Any:
        """Sorts both alike: by the columns with the right cells, and labels before measurements."""
        coded = [pair.codes(self.form, self.figures) for pair in self.pairs]
        rank = [
            (not same, place >= len(self.keys), not pair.is_coded)
            for place, (pair, (*_, same)) in enumerate(zip(self.pairs, coded, strict=True))
        ]
        last_first = [coded[i] for i in sorted(range(len(rank)), key=rank.__getitem__)][::-1]
        mine, right = (np.lexsort([codes[side] for codes in last_first]) for side in (0, 1))
        return mine[np.argsort(right)]

    def _differing(self, wrong: Any, order: Any) -> str:
        places = np.flatnonzero(wrong.any(axis=-1))
        if not places.size:
            return ""
        if self.by_place and keys_of(self.expected) and len(order) > 1:
            return f"is not labelled by {keys_of(self.expected)[0].title}, and its values differ"
        if places[0] < len(self.keys):
            places = places[places < len(self.keys)]
        first, pair = places[0], self.pairs[places[0]].taken(order, slice(None))
        mine, right = self.matches[first]
        text = f"differs in {right.title}, in {wrong[first].sum():,} of {count(len(order), 'row')}"
        cells = mine.cells.iloc[self.rows[order][wrong[first]]]
        gaps = np.isnan(pair.right[wrong[first]])
        if cells.isna().all():
            text += ", where values are missing"
        elif gaps.all():
            text += f", which hold values such as {show(cells.iloc[0])} and should be missing"
        elif pair.is_coded and _tidied(cells).equals(
            _tidied(right.cells.iloc[self.right_rows[wrong[first]]])
        ):
            text += f", by capitals or spaces only, as in {show(cells.iloc[0])}"
        elif cells.notna().any():
            text += f", such as the one with {show(cells.dropna().iloc[0])}"
        others = ", ".join(self.matches[place][1].title for place in places[1:4])
        return f"{text}. It also differs in {others}" if others else text

    def _other_rows(self) -> str:
        """Says what the rows that should not be there, or the missing ones, have in common."""
        coded = [pair.codes(self.form, 0) for pair in self.pairs]
        telling = [c for c in coded if 2 * np.isin(c[1], c[0]).sum() > min(len(c[0]), len(c[1]))]
        ids = _row_ids(coded[: len(self.keys)] or telling or coded)
        side = int(len(self.rows) < len(self.right_rows))
        text = ("has too many rows", "has too few rows")[side]
        longer, shorter = ids[side], ids[1 - side]
        repeat = pd.Series(longer).groupby(longer).cumcount().to_numpy()
        odd = repeat >= np.bincount(shorter, minlength=longer.max() + 1)[longer]
        if self.keys and not side:
            label = self.keys[0][0].cells.iloc[self.rows[odd][0]]
            if len(self.keys) == 1 and not repeat.any():
                return f"{text}: there should be none labelled {show(label)}"
        if not shorter.size:
            return "has no rows"
        if odd.sum() > len(longer) - len(shorter):
            return f"{text}, and some of the {('right ones are missing', 'others are wrong')[side]}"
        common = self._in_common(side, odd, repeat > 0)
        return f"{text}. The {('extra', 'missing')[side]} ones {common}" if common else text

    def _in_common(self, side: int, odd: Any, repeated: Any) -> str:
        if repeated[odd].all() and not repeated[~odd].any():
            return "repeat other rows"
        cells = np.array([(pair.mine, pair.right)[side] for pair in self.pairs])
        gaps, titles = np.isnan(cells), [right.title for _, right in self.matches]
        for title, missing in zip(titles, gaps, strict=True):
            if missing[odd].all():
                return f"all have a missing value in {title}"
        if gaps.any(axis=0)[odd].all():
            return "all have a missing value"
        for place, column in enumerate(cells):
            ours, rest = column[odd], column[~odd]
            if len(ours) > 1 and (ours == ours[0]).all() and ours[0] not in rest:
                if side:  # the value would be part of the answer
                    return f"all have the same {titles[place]}"
                value = self.matches[place][0].cells.iloc[self.rows[odd][0]]
                return f"all have {show(value)} in {titles[place]}"
        for title, pair, column in zip(titles, self.pairs, cells, strict=True):
            ours, rest = column[odd], column[~odd]
            beyond = (ours < np.fmin.reduce(rest)) | (ours > np.fmax.reduce(rest))
            if len(ours) > 2 and not pair.is_coded and beyond.all():
                return f"have the most extreme values of {title}"
        return ""

    def _asked_for(self, order: Any) -> str:
        """What is wrong with the order or the dtypes, if the question is about them."""
        if self.form.ordered and not self._is_sorted_alike(order):
            return "has the right rows, but in another order"
        for mine, right in self.matches if self.form.dtypes else ():
            if family(mine.cells) != family(right.cells):
                return f"has the right values, but holds {right.title} as {family(mine.cells)}"
        return ""

    def _is_sorted_alike(self, order: Any) -> bool:
        """Rows that tie in what the reference is sorted by may come in any order."""
        tied = np.ones(max(0, len(order) - 1), bool)
        ranks = [_ranks(right.cells.iloc[self.right_rows]) for _, right in self.matches]
        source = self.expected.index[self.right_rows]
        kept = np.diff(source) > 0 if is_row_numbers(source) else None
        for steps in [np.diff(rank) for rank in ranks] * 2:
            moves = steps[tied & (steps != 0)]
            is_first = tied.all()
            if not is_first and kept is not None and kept[tied].all() and not kept.all():
                break  # ties merely stand as they did in the data
            if abs(np.sign(moves).sum()) == len(moves) >= (1 if is_first else _EVIDENT):
                tied &= steps == 0
        if tied.all():  # it is sorted by nothing that it shows
            return not self._wrong(np.arange(len(order))).any()
        runs = np.append(0, np.cumsum(~tied))
        return bool((runs[order] == runs).all())


def _ranks(cells: Any) -> Any:
    """Missing values come last in either direction, so they count as a tie with the one before."""
    with suppress(TypeError):
        codes = pd.factorize(cells, sort=True)[0]
        return pd.Series(codes).where(codes >= 0).ffill().bfill().fillna(0).to_numpy()
    return np.zeros(len(cells))


def _tidied(cells: Any) -> Any:
    return cells.astype(str).str.casefold().str.split().str.join("").reset_index(drop=True)


def _row_ids(coded: list[tuple[Any, Any, bool]]) -> tuple[Any, Any]:
    """A number for each row of either side, which is equal for equal rows."""
    ids = np.zeros(len(coded[0][0]) + len(coded[0][1]), np.int64)
    for mine, right, _ in coded:
        ids = pd.factorize(ids * (len(ids) + 1) + np.concatenate([mine, right]) + 1)[0]
    return ids[: len(coded[0][0])], ids[len(coded[0][0]) :]


def measurements(found: Any, expected: Any) -> Any:
    """The answer's numbers, in the order of the reference's columns and rows."""
    result = compare(found, expected, Form())
    if result.order is None:
        raise FormError("a table with other rows")
    pairs: list[Pair] = [paired(mine.cells, right.cells) for mine, right in result.values]
    cells = [pair.mine[result.order] for pair in pairs if not pair.is_coded]
    return np.nan_to_num(np.concatenate([np.zeros(0), *cells]))


def laid_out_as(found: Any, expected: Any) -> Any:
    """The answer's own rows, under the reference's names and with its index and dtypes."""
    result = compare(found, expected, Form())
    rows = slice(None) if result.order is None else result.order

    def column(match: Match) -> Any:
        mine, right = plainly(match[0].cells).iloc[rows], match[1].cells
        with suppress(ValueError, TypeError):
            if right.dtype.kind == "M" or is_numeric(right):
                mine = (pd.to_numeric if is_numeric(right) else pd.to_datetime)(mine)
        return mine.array

    index = expected.index
    if result.keys:
        names = [right.name for _, right in result.keys]
        index = pd.MultiIndex.from_arrays(list(map(column, result.keys)), names=names)
        index = index if len(names) > 1 else index.get_level_values(0)
    if result.order is None and not result.keys:
        index = result.found.index
    elif result.order is not None and not result.fault:
        index = expected.index
    if expected.ndim == 1:
        return pd.Series(column(result.values[0]), index, name=expected.name)
    table = pd.DataFrame(dict(enumerate(map(column, result.values))), index)
    return table.set_axis(expected.columns, axis=1)
