"""Makes one of a model's columns for new rows, in the way that the notebook made it for its own."""

from collections.abc import Callable, Iterator
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd

_TRANSFORMS: tuple[Callable[[Any], Any], ...] = (np.positive, np.log, np.log1p, np.sqrt)
_MAX_FACTORS = 12


def column_for(own: "pd.Series[Any]", rows: pd.DataFrame, sources: list[pd.DataFrame]) -> Any:
    """`sources` are the notebook's tables. Raises LookupError if they do not show how."""
    is_number = own.dtype.kind in "biuf"
    if own.name in rows.columns:
        named = rows[own.name]
        if not is_number or named.dtype.kind not in "biuf" or _is_in_range(named, own):
            return named
    if (own == 1).all():
        return pd.Series(1.0, rows.index)
    if (dummy := _dummy(own, rows, sources)) is not None:
        return dummy
    # A table that was rescaled in place gives the column back unchanged, and out of range.
    for made in _recomputed(own, rows, sources) if is_number else ():
        if _is_in_range(made, own):
            return made
    is_rescaled = is_number and np.abs(own.astype(float)).max() < 10
    if own.name in rows.columns and not is_rescaled:
        return rows[own.name]  # the new rows lie beyond the old ones, as later years do
    # An array that was split has lost its index, but its values are some of one column's.
    holders = [
        name
        for name in (rows.columns if isinstance(own.name, int) else ())
        if any(name in source.columns and _is_part_of(own, source[name]) for source in sources)
    ]
    if len(holders) == 1:
        return rows[holders[0]]
    if isinstance(own.name, int) and own.name < rows.shape[1] and rows.columns[own.name] in holders:
        return rows.iloc[:, own.name]
    raise LookupError(f"the rows have no column like {own.name!r}")


def _is_part_of(own: "pd.Series[Any]", whole: "pd.Series[Any]") -> bool:
    """A column of 0s and 1s is in any column of counts, and is no part of it."""
    return bool(own.isin(whole).all()) and own.nunique() >= min(3, whole.nunique())


def _is_in_range(new: Any, own: "pd.Series[Any]") -> bool:
    low, high = float(own.min()), float(own.max())
    return bool(2 * low - high <= np.nanmedian(np.asarray(new, float)) <= 2 * high - low)


def _dummy(own: "pd.Series[Any]", rows: pd.DataFrame, sources: list[pd.DataFrame]) -> Any:
    """As `get_dummies` names them."""
    for name, column in rows.items():
        if str(own.name).startswith(f"{name}_") and own.isin([0, 1]).all():
            level = str(own.name).removeprefix(f"{name}_")
            known = (source[name] for source in sources if name in source.columns)
            if any((values.astype(str) == level).any() for values in (column, *known)):
                return (column.astype(str) == level).astype(float)
    return None


def _recomputed(
    own: "pd.Series[Any]", rows: pd.DataFrame, sources: list[pd.DataFrame]
) -> Iterator[Any]:
    """For each recipe that gives the model's own column exactly, what it gives for the new rows."""
    values = own.to_numpy(float)
    for source in sources:
        if len(source) != len(own) or not isinstance(own.index, pd.RangeIndex):
            if not (source.index.is_unique and own.index.isin(source.index).all()):
                continue
            source = source.loc[own.index]
        for old, new in _recipes(source, rows):
            if np.isfinite(old).all() and np.ptp(old):
                slope = np.cov(old, values)[0, 1] / np.var(old, ddof=1)
                shift = values.mean() - slope * old.mean()
                if np.abs(shift + slope * old - values).max() <= 1e-7 * np.ptp(values):
                    yield pd.Series(shift + slope * new, rows.index)


def _recipes(source: pd.DataFrame, rows: pd.DataFrame) -> Iterator[tuple[Any, Any]]:
    """The usual derived columns, each for the old rows and the new, short of a change of units."""
    numbers = []
    for name in rows.columns.intersection(source.columns):
        old, new = source[name], rows[name]
        if old.dtype.kind in "biuf" and new.dtype.kind in "biuf":
            numbers.append((old.to_numpy(float), new.to_numpy(float)))
        if old.nunique() <= _MAX_FACTORS:
            for level in old.dropna().unique():
                yield (old == level).to_numpy(float), (new == level).to_numpy(float)
    for transform in _TRANSFORMS:
        yield from ((transform(old), transform(new)) for old, new in numbers)
    for one, other in combinations_with_replacement(numbers[:_MAX_FACTORS], 2):
        yield one[0] * other[0], one[1] * other[1]
