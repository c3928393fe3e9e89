"""Reads a test's result from an object, a tuple or a dict, and tells one in a reference."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from inspect import unwrap
from types import CodeType, FrameType, FunctionType
from typing import Any

import numpy as np
import pandas as pd

from statgrade.compare.marks import Form
from statgrade.inspection.functions import globals_used
from statgrade.inspection.significance import Significance, significance_of

PARTS = ("test statistic", "p-value", "degrees of freedom")
_LETTER = r"(t|z|f|u|w|h|d|g|x2|chi(2|sq|squared?)?)"
_SPELLINGS = (
    re.compile(rf"{_LETTER}?(test)?(stat(istic)?s?)|{_LETTER}(val(ue)?|score|obs)?"),
    re.compile(r"p(val(ue)?)?(two(sided|tailed)|one(sided|tailed)|unc)?"),
    re.compile(r"do?f|ddof|deg(rees)?(of)?freedom"),
)
# The functions that may compare two groups, with the parameter that holds the second one.
_SECOND_GROUP = {
    "ttest_ind": "",
    "ttest_ind_from_stats": "",
    "ttest_rel": "",
    "ztest_ind": "",
    "ranksums": "",
    "brunnermunzel": "",
    "mannwhitneyu": "",
    "fisher_exact": "",
    "test_proportions_2indep": "",
    "ztest": "x2",
    "proportions_ztest": "count",
}
_WITH_DF = {"ttest_ind", "ttest_mean", "compare_lr_test", "compare_f_test"}
_TESTS = {*_SECOND_GROUP, *_WITH_DF, "ztest_mean", "proportions_chisquare", "sign_test"}
_TESTS |= {"normal_ad", "jarque_bera", "het_breuschpagan", "het_white", "adfuller", "kpss"}
_TESTS |= {"ttest_1samp", "chi2_contingency", "chisquare", "f_oneway", "kruskal", "wilcoxon"}
_TESTS |= {"pearsonr", "spearmanr", "shapiro", "levene", "kstest", "binomtest", "mcnemar"}
_MAX_EVENTS = 300_000  # a long loop of tests is not watched to its end


def named_parts(value: Any) -> dict[int, Any]:
    """The keys of a dict or Series that name a test's parts, by their place in `PARTS`."""
    keys: dict[int, Any] = {}
    for key in list(value.keys())[:20]:
        word = re.sub(r"[\W_]", "", str(key).casefold().replace("²", "2").replace("χ", "chi"))
        for place, spelling in enumerate(_SPELLINGS):
            if spelling.fullmatch(word):
                keys.setdefault(place, key)
    return keys


def parts_of(found: Any) -> list[Any]:
    """The statistic, the p-value and the degrees of freedom, with None for each that is absent."""
    if isinstance(found, pd.DataFrame) and 1 in found.shape:
        found = found.squeeze()
    listed = []
    if isinstance(found, Significance):
        listed = [*found[:2], found.df]
    elif isinstance(found, dict | pd.Series):
        found = dict(zip(map(str, found.keys()), (part for _, part in found.items()), strict=True))
        keys = named_parts(found)
        others = iter([found[key] for key in list(found.keys())[:20] if key not in keys.values()])
        listed = [found[keys[i]] if i in keys else next(others, None) for i in range(2)]
        listed.append(found[keys[2]] if 2 in keys else None if 1 in keys else next(others, None))
    elif isinstance(found, list | tuple) or (isinstance(found, np.ndarray) and found.ndim):
        listed = list(found[:3])
    return [*map(_number, listed), None, None, None][:3]


def _number(value: Any) -> float | None:
    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = value.item()
    return float(value) if isinstance(value, int | float) and not isinstance(value, bool) else None


def as_made(result: tuple[Any, ...], expected: Significance) -> Any:
    """A result that can be used as the reference's own is: by key, by attribute or unpacked."""
    if expected.names:
        return dict(zip(expected.names, result, strict=True))
    return Significance.of((*result, *expected.rest), {"df": expected.df})


def run_references(
    runs: Sequence[Callable[[], Any]], code: Callable[..., Any], form: Form
) -> list[Any]:
    """What each run of an author's code gives, as a `Significance` if it is a test's result."""
    may_test, results = not _TESTS.isdisjoint(_names_used(code)), []
    for run in runs:
        calls: list[Significance] = []
        with _watching(calls) if may_test else nullcontext():
            result = run()
        results.append(_as_test(result, calls, form))
    return results


def _as_test(result: Any, calls: list[Significance], form: Form) -> Any:
    test = significance_of(result)
    is_declared = form.meaning in ("test", "two groups")
    if not (test or isinstance(result, dict) or is_declared or calls):
        return result
    statistic, p, df = parts_of(test or result)
    if statistic is None or p is None or p < 0 or p > 1:
        return result
    call = next((one for one in calls if np.allclose(one[:2], (statistic, p), 1e-12, 0)), None)
    listed = (statistic, p) if df is None or (test and len(test) < 3) else (statistic, p, df)
    details: dict[str, Any] = {"df": df, "swapped": call and call.swapped}
    if isinstance(result, dict | pd.Series):
        keys = named_parts(result)
        if len(result) > len(listed) or not (is_declared or call or keys.keys() >= {0, 1}):
            return result
        names = [keys[i] for i in sorted(keys)] if len(keys) == len(result) else result.keys()
        details |= {"names": tuple(names), "needs_df": df is not None}
    elif test or (call and len(call) == len(result) and parts_of(tuple(call))[2] == df):
        listed = listed if test or (call and call.df) else listed[:2]
        details["rest"] = tuple(test or result)[len(listed) :]
    elif len(result) == len(listed) and (is_declared or (call and df in (None, call.df))):
        details["needs_df"] = df is not None
    else:
        return result
    if form.meaning == "two groups" and not call:
        details["swapped"] = -statistic
    if form.ordered:
        details["swapped"] = None
    return Significance.of(listed, details)


def _names_used(code: Callable[..., Any]) -> set[str]:
    function = unwrap(code)
    if not isinstance(function, FunctionType):
        return set()
    used = globals_used(function).values()
    helpers = [getattr(one, "reference", one) for one in used if callable(one)]
    pending = [one.__code__ for one in (function, *helpers) if isinstance(one, FunctionType)]
    names = {getattr(one, "__name__", "") for one in helpers}
    for compiled in pending:
        names.update(compiled.co_names)
        pending += [inner for inner in compiled.co_consts if isinstance(inner, CodeType)]
    return names


@contextmanager
def _watching(calls: list[Significance]) -> Iterator[None]:
    """Note each library test that returns. A plain tuple does not say what made it."""
    events = iter(range(_MAX_EVENTS))

    def note(frame: FrameType, event: str, result: Any) -> None:
        if next(events, None) is None:
            sys.setprofile(None)
        is_test = event == "return" and frame.f_code.co_name in _TESTS
        if is_test and frame.f_globals["__name__"].startswith(("scipy.", "statsmodels.")):
            with suppress(TypeError, ValueError, KeyError, ArithmeticError):
                calls.append(_call(frame.f_code.co_name, frame.f_locals, result))

    before = sys.getprofile()
    sys.setprofile(note)
    try:
        yield
    finally:
        sys.setprofile(before)


def _call(name: str, variables: dict[str, Any], result: Any) -> Significance:
    test = significance_of(result)
    statistic, p, df = parts_of(test or result)
    if statistic is None or p is None:
        raise ValueError
    second, swapped = _SECOND_GROUP.get(name), None
    if name == "mannwhitneyu":
        swapped = np.size(variables["x"]) * np.size(variables["y"]) - statistic
    elif name == "fisher_exact":
        swapped = 1 / statistic
    elif second == "" or (second and np.size(variables[second]) > 1):
        swapped = -statistic
    details = {"df": df if test or name in _WITH_DF else None, "swapped": swapped}
    return Significance.of(test or result, details)
