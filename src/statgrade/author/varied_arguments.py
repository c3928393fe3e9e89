"""Makes other arguments of the same sort as a call's: as small, and with what they must keep."""

from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.random import Generator

from statgrade.author.types import Array

Call = tuple[Any, ...]
# What an argument is for: "plain" in a function, and one of the others in a simulation.
Role = Literal["plain", "count", "amount", "repetitions"]
_SHORT = 5  # so few entries are parameters, each with its own meaning, and not a sample
_FEW_LEVELS = 6
_SMALL, _LARGE = 10, 100  # whole numbers: a setting such as a degree, and a number of repetitions


def has_rows(value: Any) -> bool:
    is_sequence = isinstance(value, list | tuple | pd.Series | pd.DataFrame)
    return (is_sequence or (isinstance(value, np.ndarray) and value.ndim > 0)) and len(value) > 0


def take_rows(value: Any, rows: Array) -> Any:
    if isinstance(value, pd.Series | pd.DataFrame):
        taken = value.iloc[rows]
        return taken.reset_index(drop=True) if value.index.dtype.kind in "iu" else taken
    return value[rows] if isinstance(value, np.ndarray) else type(value)(value[i] for i in rows)


def can_vary(call: Call) -> bool:
    return any(
        has_rows(a) or isinstance(a, float | dict) or (type(a) is int and a > 1) for a in call
    )


def varied(
    call: Call, others: list[Call], size: int, roles: list[Role], move_whole: bool, rng: Generator
) -> Call:
    """Samples get about `size` rows. Without `move_whole`, whole numbers stay, as labels must."""
    rows = _choose_rows(call, size, rng)
    cut = [take_rows(a, rows[len(a)]) if has_rows(a) and len(a) in rows else a for a in call]

    if squares := [len(a) for a in call if _is_square(a) and len(a) > _SHORT]:
        kept = np.sort(rng.choice(squares[0], 3 + size % 3, replace=False))
        cut = [_part_of_square(a, squares[0], kept) for a in cut]

    def vary(place: int) -> Any:
        value = cut[place]
        if type(value) is int and value in rows and value > _SHORT:  # it is a sample's length
            return len(rows[value])
        if type(value) is int:
            seen = [other[place] for other in others if type(other[place]) is int]
            return _whole(value, seen, size, roles[place], rng) if move_whole else value
        return _moved(value, roles[place] != "plain", rng)

    ordered = [place for place, role in enumerate(roles) if role in ("plain", "count")]
    for _ in range(30):
        new = tuple(map(vary, range(len(call))))
        if _keeps_order(call, new, ordered):
            return _with_ties(call, new, rng)
    return tuple(old if type(old) is int else one for old, one in zip(cut, new, strict=True))


def _choose_rows(call: Call, size: int, rng: Generator) -> dict[int, Array]:
    """For each length of sample, the rows to keep. Samples of one length stay lined up."""
    fixed = {len(a) for a in call if _is_square(a)}
    samples = [a for a in call if has_rows(a) and len(a) > _SHORT and len(a) not in fixed]
    widths = [np.shape(a)[1] for a in samples if isinstance(a, np.ndarray) and a.ndim > 1]
    settings = [a for a in call if type(a) is int and a <= _SMALL]
    size = max(size, 3 + max((*widths, *settings), default=0))
    chosen = {len(a): rng.choice(len(a), 2 + size % 6) for a in call if _is_few_outcomes(a)}
    for extra, length in enumerate(dict.fromkeys(map(len, samples))):
        alike = [a for a in samples if len(a) == length]
        columns = [column for sample in alike for column in _columns(sample)]
        is_table = any(isinstance(a, pd.DataFrame) for a in alike)
        # Whole numbers are not moved, so all the rows would be the same input every time.
        count = min(length - length // 8, (size + 2 * extra) * (3 if is_table else 1))
        rows = set(rng.choice(length, count, replace=False))
        for codes in filter(lambda codes: codes.max() < _FEW_LEVELS, map(_codes, columns)):
            for level in np.unique(codes):  # each group, and each gap, is there a few times
                among = np.flatnonzero(codes == level)
                lacking = 3 - len(rows.intersection(among))
                rows.update(rng.permutation(np.setdiff1d(among, list(rows)))[: max(0, lacking)])
        for column in (column for column in columns if column.isna().any()):
            rows.add(rng.choice(np.flatnonzero(column.isna())))
        for column in (c for c in columns if c.dtype.kind == "f" and c.nunique() < len(c) / 2):
            for row in list(rows)[:3]:  # where most values are tied, so are some in any sample
                rows.add(rng.choice(np.append(np.flatnonzero(column == column.iloc[row]), row)))
        for sample in (a for a in alike if isinstance(a, pd.Series | pd.DataFrame)):
            named = sample.index.isin([a for a in call if isinstance(a, str)])
            rows.update(np.flatnonzero(named))
        chosen[length] = np.sort(list(rows))
    return chosen


def _is_few_outcomes(value: Any) -> bool:
    """Whether it is a short run of 0s and 1s, which may as well be a little longer."""
    is_short = isinstance(value, list | np.ndarray) and 0 < len(value) <= _SHORT
    return is_short and all(
        type(x) in (bool, int) and x in (0, 1) for x in np.asarray(value).tolist()
    )


def _columns(sample: Any) -> list["pd.Series[Any]"]:
    if isinstance(sample, np.ndarray) and sample.ndim > 2:
        return []
    return [column for _, column in pd.DataFrame(sample).items()]


def _codes(column: "pd.Series[Any]") -> Array:
    return pd.factorize(column.astype(str))[0]


def _is_square(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 2 and value.shape[0] == value.shape[1]


def _part_of_square(value: Any, side: int, kept: Array) -> Any:
    """A large square matrix, and the vectors that go with it, on a few of its dimensions."""
    if not isinstance(value, np.ndarray):
        return value
    return value[np.ix_(*(kept if n == side else np.arange(n) for n in value.shape))]


def _whole(value: int, seen: list[int], size: int, role: Role, rng: Generator) -> int:
    if value == 0:  # a bound or an offset of 0 would hide what is done with it
        return int(rng.integers(2))
    if value <= 1 or (1800 <= value <= 2100 and value % 100):  # a switch, or a year
        return value
    if value <= _SMALL:  # a larger setting than the notebook's may not be allowed
        low = max(2, min(seen) - 1)
        return int(rng.integers(low, max(low + 1, min(value, low + 3)) + 1))
    size = min(size, 12)
    if role == "repetitions":  # a student may call a slow test in each
        return int(rng.integers(2 * size, 3 * size))
    if role == "count" and value > _LARGE:
        return int(rng.integers(size**2, size**2 + 20))
    if role == "count":  # a slip of one draw shows only in a small sample
        return int(rng.integers(3, min(value, 12)))
    return round(value * rng.uniform(0.4, 1.3))


def ties(call: Call) -> dict[int, int]:
    """The places of fractions that equal an entry of a sample, each with the sample's place."""
    samples = [
        (j, a) for j, a in enumerate(call) if isinstance(a, np.ndarray) and a.dtype.kind == "f"
    ]
    return {i: j for i, x in enumerate(call) for j, a in samples if isinstance(x, float) and x in a}


def _with_ties(old: Call, new: Call, rng: Generator) -> Call:
    """A threshold that sat on a data value sits on one again."""
    tied = {i: float(rng.choice(new[j].ravel())) for i, j in ties(old).items()}
    return tuple(tied.get(i, value) for i, value in enumerate(new))


def _keeps_order(old: Call, new: Call, places: list[int]) -> bool:
    """Successes stay below trials, and a lower bound below an upper one."""
    for i, j in combinations(places, 2):
        is_alike = type(old[i]) is type(old[j]) and type(old[i]) in (int, float)
        if is_alike and old[i] != old[j] and (new[i] - new[j]) * (old[i] - old[j]) <= 0:
            return False
    return True


def _moved(value: Any, is_random: bool, rng: Generator) -> Any:
    """Fractions move a little. Text and whole numbers stay."""
    if isinstance(value, float):
        return float(_moved_array(np.array([value]), is_random, rng)[0])
    if isinstance(value, dict):
        return {key: _moved(entry, is_random, rng) for key, entry in value.items()}
    if isinstance(value, pd.DataFrame):
        return value.apply(_moved, is_random=is_random, rng=rng)
    if isinstance(value, list | tuple) and not all(type(entry) is float for entry in value):
        if all(type(entry) in (int, bool) for entry in value) and len(value) > 1:
            return type(value)(_moved(np.array(value), is_random, rng).tolist())
        return type(value)(_moved(entry, is_random, rng) for entry in value)
    if not has_rows(value):
        return value
    values = np.asarray(value)
    if values.dtype.kind == "b" and not isinstance(value, pd.Series):
        return values ^ (rng.random(values.shape) < 0.15)
    if values.dtype.kind in "iu" and not isinstance(value, pd.Series) and len(values) <= _SHORT:
        return values + (values > 1) * rng.integers(0, 4, values.shape)
    if values.dtype.kind != "f" or (len(values) > _SHORT and not np.nansum(values % 1)):
        return value
    moved = _moved_array(values, False, rng)
    if isinstance(value, pd.Series):
        return pd.Series(moved, value.index, name=value.name)
    return moved if isinstance(value, np.ndarray) else type(value)(moved.tolist())


def _moved_array(values: Array, to_middle: bool, rng: Generator) -> Array:
    if _is_square(values) and np.allclose(values, values.T):  # it stays a covariance matrix
        is_correlation = np.allclose(np.diag(values), 1)
        scale = np.ones(len(values)) if is_correlation else rng.lognormal(0, 0.4, len(values))
        shrunk = np.where(np.eye(len(values)), 1, rng.uniform(0.3, 0.95)) * values
        return _short(shrunk * np.outer(scale, scale))
    if values.ndim > 1:
        return np.apply_along_axis(_moved_array, 0, values, to_middle, rng)
    known, places = values[~np.isnan(values)], np.unique(values, return_inverse=True)[1]
    noise = rng.normal(0, 1, len(values))[places]  # ties stay tied
    if np.all((known >= 0) & (known <= 1)):
        odds = (values / (1 - values)) ** (0.4 if to_middle else 1) * np.exp(0.5 * noise)
        moved = np.where(values == 1, 1, 1 - _short(1 / (1 + odds)))
        moved = np.where(odds < 1, _short(odds / (1 + odds)), moved.round(12))
    elif np.all(known >= 0) or len(values) <= _SHORT:
        moved = _short(values * np.exp((0.3 if len(values) == 1 else 0.12) * noise))
    else:
        moved = _short(values + known.std() * (0.3 * noise + rng.normal(0, 0.5)))
    if len(values) > 1 and np.isclose(values.sum(), 1):
        return np.asarray(moved / moved.sum())
    return np.sort(moved) if np.all(np.diff(values) > 0) else moved


def _short(values: Array) -> Array:
    """To three figures, since students read them in messages."""
    return np.asarray(np.vectorize(lambda x: float(f"{x:.3g}"))(values))


def nudged(call: Call, share: float) -> Call:
    """The same, with each fraction moved by up to this share. Equal numbers stay equal."""

    def nudge(value: Any) -> Any:
        is_floats = isinstance(value, np.ndarray) and value.dtype.kind == "f"
        if (isinstance(value, float) or is_floats) and np.nansum(value % 1):
            return value * (1 + share * np.sign(np.sin(1e6 * value)))
        return value.copy() if hasattr(value, "copy") else value

    return tuple(map(nudge, call))
