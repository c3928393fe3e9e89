"""Tells a small result from one that is zero but for rounding error, as a sum of residuals is."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

_TRIES = 4
_LARGEST = 0.01  # a result above this is taken as it is


def rounding_noise(code: Callable[..., Any], arguments: Sequence[Any], value: float) -> float:
    """How far from zero another method may land, or 0 if the value is more than noise.

    Changing the last bits of the data leaves a real result as it is, and changes noise wholly.
    """
    if abs(value) > _LARGEST:
        return 0.0
    rng = np.random.default_rng(0)
    try:
        others = [float(code(*(_jittered(a, rng) for a in arguments))) for _ in range(_TRIES)]
    except Exception:
        return 0.0
    results = np.array([value, *others])
    # A share that counts ties also moves, but only between simple fractions.
    is_share = all(abs(r) > 1e-7 and float(f"{1 / r:.9g}").is_integer() for r in results if r)
    if len(set(results)) < 3 or np.ptp(results) < np.abs(results).max() / 2 or is_share:
        return 0.0
    return float(min(_LARGEST, 1000 * np.abs(results).max()))


def _jittered(value: Any, rng: np.random.Generator) -> Any:
    if isinstance(value, pd.DataFrame):
        return value.apply(lambda column: _jittered(column, rng))
    if isinstance(value, float | np.ndarray | pd.Series) and np.asarray(value).dtype == float:
        # Equal numbers move alike, so that ties stay ties.
        return value * (1 + 1e-15 * np.sin(np.asarray(value) * rng.uniform(1e3, 1e4)))
    return value
