"""A fitted model as plain data, of a bounded size however many rows it was fitted on."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal
from warnings import catch_warnings, simplefilter

import numpy as np

from statgrade.inspection.models import Parts, final_step, is_fitted, library_of, parts_of
from statgrade.inspection.plain import from_plain, to_plain

_QUANTILES, _CELLS = 1001, 40_000
_OF_EACH_TERM = ("bse", "tvalues", "pvalues")
_OF_THE_FIT = """rsquared rsquared_adj fvalue f_pvalue aic bic llf deviance prsquared
    df_model df_resid scale ssr ess mse_resid"""
State = Literal["fitted", "unfitted", "unreadable", "function"]


@dataclass
class Fit:
    """What is known of a model. Only one whose state is "fitted" has more than its label."""

    state: State
    label: str = ""  # its class
    rows: int = 0  # 0 if its fit was not watched
    rank: int = 0
    parts: Parts = field(default_factory=lambda: Parts(""))  # with evenly spaced rows only
    # Quantiles over all rows. They depend neither on the rows' order nor on how terms are coded.
    spreads: dict[str, Any] = field(default_factory=dict)
    statistics: dict[str, Any] = field(default_factory=dict)  # under statsmodels' names


def fit_of(value: Any) -> Fit | None:
    """None for what is neither a model nor a function."""
    if not library_of(value):
        if isinstance(value, type) or library_of(getattr(value, "__self__", None)):
            return Fit("unfitted")  # a class, or `.fit` without its brackets
        if hasattr(value, "predict"):
            return Fit("unreadable", type(value).__name__)
        return Fit("function") if callable(value) else None
    label = type(getattr(value, "model", None) or final_step(value)).__name__
    if not is_fitted(value):
        return Fit("unfitted", label)
    try:
        with catch_warnings(), np.errstate(all="ignore"):
            simplefilter("ignore")
            return _summarised(value, label.replace("LinregressResult", "linregress"))
    except Exception:  # the libraries have hundreds of models, and notebooks may subclass them
        return Fit("unreadable", label)


def _summarised(model: Any, label: str) -> Fit:
    parts = parts_of(model)
    fit = Fit("fitted", label, parts=parts, statistics=_statistics(model, parts))
    if parts.fitted is None:
        return fit
    fit.rows = len(parts.fitted)
    spreads = {"response": parts.response, "fitted": parts.fitted, "between": parts.between}
    if parts.fitted.shape == parts.response.shape:
        spreads["residuals"] = parts.response - parts.fitted
    if parts.design is not None and np.isfinite(parts.design).all():
        basis = basis_of(parts.design)
        fit.rank, spreads["leverage"] = basis.shape[1], (basis**2).sum(axis=1)
    levels = np.linspace(0, 1, min(fit.rows, _QUANTILES))
    fit.spreads = {n: _quantiles(v, levels) for n, v in spreads.items() if v is not None}
    kept = slice(None, None, 1 + fit.rows * (len(parts.names) + 5) // _CELLS)
    parts.response, parts.fitted, parts.between = parts.response[kept], parts.fitted[kept], None
    parts.design = None if parts.design is None else parts.design[kept]
    return fit


def _quantiles(values: Any, levels: Any) -> Any:
    ordered = np.sort(values, axis=None)
    return np.interp(levels, np.linspace(0, 1, len(ordered)), ordered)


def basis_of(design: Any) -> Any:
    """Orthonormal columns that span the same space."""
    lengths = np.linalg.norm(design, axis=0)
    left, sizes, _ = np.linalg.svd(design / np.where(lengths, lengths, 1), full_matrices=False)
    return left[:, sizes > 1e-10 * sizes.max()]


def _statistics(model: Any, parts: Parts) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if parts.family == "linear" and parts.fitted is not None:
        found["ssr"] = float(np.sum((parts.response - parts.fitted) ** 2))
        found["rsquared"] = float(1 - found["ssr"] / parts.response.size / parts.response.var())
    if library_of(model) == "scipy":
        found["bse"] = np.array([model.intercept_stderr, model.stderr])
        found["pvalues"] = np.array([np.nan, model.pvalue])
    if library_of(model) == "statsmodels" and parts.coefficients is not None:
        for name in (*_OF_EACH_TERM, *_OF_THE_FIT.split()):
            with suppress(Exception):  # each kind of model has only some of them
                value = np.asarray(getattr(model, name), float)
                found[name] = value if value.ndim else float(value)
        found["is_normal"] = not getattr(model, "use_t", False)
    return found


def fit_to_plain(fit: Fit | None) -> Any:
    return fit and to_plain(vars(fit) | {"parts": vars(fit.parts)})


def fit_from_plain(plain: Any) -> Fit | None:
    """A child's reply is not trusted, so one that is no `Fit` is a model that cannot be read."""
    if plain is None:
        return None
    try:
        fields = from_plain(plain)
        fit = Fit(**fields | {"parts": Parts(**fields["parts"])})
        fit.label = fit.label[:60]
        return fit
    except (ValueError, TypeError, KeyError):
        return Fit("unreadable")
