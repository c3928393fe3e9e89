"""The data that a handout comes with: data.json and, for long arrays, data.bin beside it.

data.bin is a run of arrays in numpy's .npy format. Nothing in either file is pickled.
"""

import hashlib
import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pandas import factorize
from pandas.api.types import infer_dtype

from statgrade.inspection.plain import MAX_ITEMS, TooLargeError, Writer, clean_text, from_plain

DATA, ARRAYS = "data.json", "data.bin"
MAX_BYTES = 256 * 2**20
MAX_LOOSE = 5_000_000  # entries of lists, dicts and mixed columns, which are stored one by one
LIMIT = (
    f"over {MAX_BYTES >> 20} MB, or over {MAX_LOOSE:,} entries outside arrays and tables of "
    "numbers, text or dates"
)
_LONG = 1000


class _SmallWriter(Writer):
    packs = False

    def keeps(self, dtype: Any) -> bool:
        return isinstance(dtype, np.dtype)  # only pandas' own dtypes, such as category, are named

    def write_text(self, text: str) -> str:
        self.spend(len(text) // 8)
        return clean_text(text, len(text))  # an answer's text may be cut short, but data may not


class _LargeWriter(_SmallWriter):
    """Sets long arrays aside. One of text becomes its distinct labels and an array of codes."""

    def __init__(self) -> None:
        super().__init__(MAX_LOOSE)
        self.arrays: list[NDArray[Any]] = []
        self.labels: list[list[Any] | None] = []
        self.bytes = 0

    def write_array(self, value: Any, depth: int) -> Any:
        if value.size < _LONG:
            return super().write_array(value, depth)
        is_masked = isinstance(value, np.ma.MaskedArray)
        values = value.astype(float).filled(np.nan) if is_masked else np.asarray(value)
        labels = None
        if values.dtype.kind in "biufMU":
            self._count(values.nbytes)
        elif infer_dtype(values.ravel()) in ("string", "date", "datetime", "boolean", "empty"):
            self._count(4 * values.size)
            codes, distinct = factorize(values.ravel())
            labels = [bool(x) if isinstance(x, bool | np.bool_) else str(x) for x in distinct]
            self._count(sum(len(str(label)) + 3 for label in labels))
            values = codes.astype(np.int32).reshape(values.shape)
        else:
            return super().write_array(value, depth)
        self.arrays.append(values)
        self.labels.append(labels)
        return ["stored", len(self.arrays) - 1]

    def _count(self, size: int) -> None:
        self.bytes += size
        if self.bytes > MAX_BYTES:
            raise TooLargeError


def _write(value: Any, large: _LargeWriter) -> Any:
    try:
        return _SmallWriter(MAX_ITEMS).write(value, 0)
    except TooLargeError:
        return large.write(value, 0)


def _with_labels(codes: NDArray[Any], labels: list[Any] | None) -> NDArray[Any]:
    if labels is None:
        return codes
    return np.take(np.array([*labels, np.nan], dtype=object), codes)  # a missing entry's code is -1


def as_handed_out(given: Mapping[str, Any]) -> dict[str, Any]:
    """The values as `read_given` will return them. Raises TooLargeError past the limit."""
    large = _LargeWriter()
    plain = {name: _write(value, large) for name, value in given.items()}
    arrays = list(map(_with_labels, large.arrays, large.labels))
    return {name: from_plain(one, arrays) for name, one in plain.items()}


def dump_given(given: Mapping[str, Any]) -> dict[str, bytes]:
    """The files, by name. data.json holds a digest of data.bin, so it alone identifies the data."""
    large = _LargeWriter()
    document: dict[str, Any] = {"format": 1}
    document["given"] = {name: _write(value, large) for name, value in given.items()}
    files = {}
    if large.arrays:
        buffer = io.BytesIO()
        for array in large.arrays:
            np.save(buffer, np.ascontiguousarray(array), allow_pickle=False)
        files[ARRAYS] = buffer.getvalue()
        digest = hashlib.sha256(files[ARRAYS]).hexdigest()
        document |= {"format": 2, "digest": digest, "labels": large.labels}
    return files | {DATA: (json.dumps(document, separators=(",", ":")) + "\n").encode()}


def read_given(folder: Path) -> dict[str, Any]:
    document, arrays = json.loads((folder / DATA).read_bytes()), []
    if "labels" in document:
        with (folder / ARRAYS).open("rb") as file:
            arrays = [_with_labels(np.load(file), labels) for labels in document["labels"]]
    return {name: from_plain(plain, arrays) for name, plain in document["given"].items()}
