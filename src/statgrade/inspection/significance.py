"""The result of a significance test, whichever library's object held it."""

from numbers import Real
from typing import Any


class Significance(tuple[Any, ...]):
    """It unpacks as scipy's results do: the statistic, the p-value, and whatever else they list.

    The attributes after `df` are set only for a reference.
    """

    df: float | None = None
    swapped: float | None = None  # the statistic with the two groups in the other order
    needs_df = False  # the author asks for it, and did not merely get it from a library
    names: tuple[str, ...] = ()  # if the author's own result is a dict
    rest: tuple[Any, ...] = ()  # further parts, which are not judged

    @classmethod
    def of(cls, parts: Any, details: dict[str, Any]) -> "Significance":
        result = cls(parts)
        known = ("df", "swapped", "needs_df", "names", "rest")
        vars(result).update({name: details[name] for name in known if name in details})
        return result

    @property
    def statistic(self) -> Any:
        return self[0]

    @property
    def pvalue(self) -> Any:
        return self[1]

    @property
    def dof(self) -> float | None:
        return self.df


def significance_of(value: Any) -> Significance | None:
    """For one of scipy's or statsmodels' objects that holds a single statistic and p-value."""
    if isinstance(value, Significance):
        return value
    if not type(value).__module__.startswith(("scipy.", "statsmodels.")):
        return None
    statistic, p = (_number(value, name) for name in ("statistic", "pvalue"))
    if statistic is None or p is None:
        return None
    df = _number(value, "df") or _number(value, "dof")
    return Significance.of(value if isinstance(value, tuple) else (statistic, p), {"df": df})


def _number(result: Any, name: str) -> float | None:
    value = getattr(result, name, None)
    if value is not None and getattr(value, "size", 0) == 1:
        value = value.item()
    return float(value) if isinstance(value, Real) else None
