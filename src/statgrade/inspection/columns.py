"""Takes a table apart into columns that keep their dtypes, and packs long ones as text."""

import re
from base64 import b64decode, b64encode
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

PACKED_FROM = 10_000  # cells
CELLS_PER_ENTRY = 20  # so many packed cells take the room of one entry
_PACKABLE = re.compile(r"[|<][biuf][1248]|<[Mm]8\[[mun]?s\]")
_DTYPE = re.compile(
    r"(u?int|U?Int|float|Float)\d+|bool(ean)?|string|(datetime|timedelta)64\[[mun]?s\]"
    r"|period\[[\w-]+\]"
)
_ZONE = re.compile(r"(?!dateutil)\w+(/\w+)*|UTC[-+][\d:]+")


def levels(index: "pd.Index[Any]") -> list["pd.Index[Any]"]:
    return [index.get_level_values(level) for level in range(index.nlevels)]


def columns_of(table: Any) -> list[Any]:
    return [table] if table.ndim == 1 else [column for _, column in table.items()]


def taken_apart(column: Any) -> tuple[Any, str, Any]:
    """A column or index as a numpy array, the name of its dtype, and what else restores it."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        name = "ordered category" if dtype.ordered else "category"
        return np.asarray(column.array.codes), name, dtype.categories
    if isinstance(dtype, pd.DatetimeTZDtype):
        return np.asarray(column.array.tz_convert(None)), "zoned", str(dtype.tz)
    if isinstance(dtype, pd.PeriodDtype):
        return np.asarray(column.astype(str)), str(dtype), None
    return column.to_numpy(), str(dtype), None


def put_together(values: Any, dtype: str, detail: Any) -> Any:
    """The inverse of `taken_apart`. With an unknown dtype, the values stay as they are."""
    if dtype.endswith("category"):
        return pd.Categorical.from_codes(values, detail, ordered=dtype != "category")
    if dtype == "zoned":
        times = pd.DatetimeIndex(values).as_unit("ns").tz_localize("UTC")
        return times.tz_convert(detail).array if _ZONE.fullmatch(detail) else times.array
    if dtype != str(values.dtype) and _DTYPE.fullmatch(dtype):
        return pd.Series(values).astype(pd.api.types.pandas_dtype(dtype)).array
    return values


def pack(values: Any) -> list[Any] | None:
    """Plain data for an array of numbers, dates or text, or None for anything else."""
    if _PACKABLE.fullmatch(values.dtype.str):
        return ["packed", values.dtype.str, b64encode(values.tobytes()).decode()]
    if infer_dtype(values) not in ("string", "date", "datetime", "empty"):
        return None
    codes, distinct = pd.factorize(values)
    text = "\0".join(str(label).replace("\0", "") for label in distinct)
    labels = ["packed", "text", b64encode(text.encode(errors="replace")).decode()]
    return ["coded", pack(codes.astype(np.int32)), labels]


def unpack(plain: list[Any]) -> Any:
    match plain:
        case ["packed", str(dtype), str(text)] if _PACKABLE.fullmatch(dtype):
            return np.frombuffer(b64decode(text), dtype).copy()
        case ["coded", ["packed", "<i4", _] as packed, ["packed", "text", str(text)]]:
            codes = unpack(packed)
            labels = b64decode(text).decode().split("\0", len(codes))
            return np.array([*labels, np.nan], object)[codes]  # a missing entry's code is -1
    raise ValueError


def assembled(name: Any, names: Any, titles: Any, level_names: Any, parts: list[Any]) -> Any:
    """A table from its index's levels and its columns. With `names` None, it is a Series."""
    keys, columns = parts[: len(level_names)], parts[len(level_names) :]
    if len({len(part) for part in parts}) != 1:
        raise ValueError
    index: pd.Index[Any] = pd.Index(keys[0], name=level_names[0], tupleize_cols=False)
    if len(keys) > 1:
        index = pd.MultiIndex.from_arrays(keys, names=level_names)
    if names is None:
        return pd.Series(columns[0], index, name=name)
    table = pd.DataFrame(dict(enumerate(columns)), index=index)
    return table.set_axis(names.set_names(list(titles)), axis=1)
