"""Recognises the models of statsmodels, scikit-learn and scipy, and reads them in common terms.

Neither statsmodels nor scikit-learn is imported: a model shows by its classes where it is from.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from math import prod
from typing import Any

import numpy as np

from statgrade.inspection.fitting import fitted_on

# Models that are fitted in different ways, but say the same about the response.
_FAMILIES = {
    "linear": "OLS WLS GLS LinearRegression Ridge RidgeCV Lasso LassoCV ElasticNet ElasticNetCV "
    "Gaussian-identity",
    "logistic": "Logit MNLogit LogisticRegression LogisticRegressionCV Binomial-logit",
    "probit": "Probit Binomial-probit",
    "Poisson": "Poisson PoissonRegressor Poisson-log",
}
_FAMILY = {name: family for family, names in _FAMILIES.items() for name in names.split()}
_SOLVED_EXACTLY = {"OLS", "WLS", "GLS", "LinearRegression", "Ridge", "RidgeCV"}
_MAX_CELLS = 5_000_000  # of a design, which may be sparse
_SET_BEFORE_FITTING = {"feature_names_in_", "n_features_in_"}  # so a fit that fails leaves them
_SLIGHT_PENALTY = 1e-3  # as in `C=1e6`, the usual way to ask for none


@dataclass
class Parts:
    """A fitted model's own arrays. Those with rows are None if its fit was not watched."""

    family: str  # one of the families above, or else its class
    names: list[str] = field(default_factory=list)  # of the design's columns
    coefficients: Any = None  # one for each column, if it has such
    design: Any = None  # with the intercept's column
    response: Any = None
    fitted: Any = None  # on the response's scale; a column for each class, if there are over two
    between: Any = None  # what a flexible model predicts away from its own rows
    penalty: str = ""
    errors: str = ""  # the kind of its standard errors, if they are robust
    takes_design: bool = True  # as opposed to a pipeline, which transforms its input first
    is_iterative: bool = False
    is_converged: bool = True
    has_named_classes: bool = False  # so that neither of the two is the one that is modelled


def _ancestry(value: Any) -> Iterator[tuple[str, str]]:
    return ((str(c.__module__).split(".")[0], c.__name__) for c in type(value).__mro__)


def library_of(value: Any) -> str:
    """Where a model, fitted or not, is from: "statsmodels", "sklearn" or "scipy". Else ""."""
    classes = set(_ancestry(value))
    if ("scipy", "LinregressResult") in classes:
        return "scipy"
    if ("sklearn", "BaseEstimator") in classes:
        return "sklearn" if hasattr(value, "predict") else ""
    bases = {("statsmodels", name) for name in ("Model", "Results", "ResultsWrapper")}
    return "statsmodels" if classes & bases else ""


def is_fitted(model: Any) -> bool:
    if library_of(model) == "sklearn":
        learnt = vars(final_step(model)).keys() - _SET_BEFORE_FITTING
        return any(name.endswith("_") and not name.startswith("_") for name in learnt)
    return ("statsmodels", "Model") not in _ancestry(model)


def is_model(value: Any) -> bool:
    """Whether it is a fitted model of statsmodels or scikit-learn, or `linregress`'s result."""
    return bool(library_of(value)) and is_fitted(value)


def final_step(model: Any) -> Any:
    """The estimator that predicts, inside any search and pipeline."""
    model = getattr(model, "best_estimator_", model)
    return final_step(model.steps[-1][1]) if hasattr(model, "steps") else model


def formula_of(model: Any) -> Any:
    """patsy's description of the design, for a statsmodels fit that was made from a formula."""
    if library_of(model) != "statsmodels":
        return None
    return getattr(model.model.data, "design_info", None)


def parts_of(model: Any) -> Parts:
    readers = {"statsmodels": _of_statsmodels, "sklearn": _of_sklearn, "scipy": _of_line}
    return readers[library_of(model)](model)


def _floats(values: Any) -> Any:
    return np.asarray(values.toarray() if hasattr(values, "toarray") else values, float)


def _of_statsmodels(results: Any) -> Parts:
    model = results.model
    label = type(model).__name__
    if label == "GLM":
        label = f"{type(model.family).__name__}-{type(model.family.link).__name__.lower()}"
    parts = Parts(_FAMILY.get(label, label), is_iterative=label not in _SOLVED_EXACTLY)
    parts.response = _floats(model.endog).squeeze()
    parts.fitted = _floats(results.predict() if label in _FAMILY else results.fittedvalues)
    if parts.fitted.shape[1:] == (2,):
        parts.fitted = parts.fitted[:, 1]
    if model.exog is not None:
        parts.design, parts.names = _floats(model.exog), list(map(str, model.exog_names))
        if np.shape(results.params) == parts.design.shape[1:]:
            parts.coefficients = _floats(results.params)
    if "Regularized" in type(results).__name__ or "L1" in type(results).__name__:
        parts.penalty = "regularised"
    if (errors := getattr(results, "cov_type", "")).startswith(("HC", "HAC", "cluster")):
        parts.errors = errors
    parts.is_converged = bool(getattr(results, "mle_retvals", {}).get("converged", True))
    return parts


def _of_line(line: Any) -> Parts:
    parts = Parts("linear", ["Intercept", "x"], np.array([line.intercept, line.slope]))
    if rows := fitted_on(line):
        x, parts.response = map(_floats, rows)
        parts.names[1] = str(getattr(rows[0], "name", None) or "x")
        parts.design = np.column_stack([np.ones(len(x)), x])
        parts.fitted = parts.design @ parts.coefficients
    return parts


def _of_sklearn(model: Any) -> Parts:
    last, rows = final_step(model), fitted_on(final_step(model))
    label = type(last).__name__
    parts = Parts(_FAMILY.get(label, label), penalty=_penalty(last))
    parts.is_iterative, parts.takes_design = label not in _SOLVED_EXACTLY, last is model
    if label in _FAMILY and parts.is_iterative:
        parts.is_converged = bool(np.max(last.n_iter_) < last.max_iter)
    parts.names = _column_names(model)
    has_intercept = label in _FAMILY and last.fit_intercept
    if label in _FAMILY and np.size(last.coef_) == len(parts.names):
        parts.coefficients = np.ravel(last.coef_)
        if has_intercept:
            parts.coefficients = np.append(last.intercept_, parts.coefficients)
    if has_intercept:
        parts.names.insert(0, "Intercept")
    if rows is None or prod(np.shape(rows[0])) > _MAX_CELLS:
        return parts
    parts.design, parts.fitted = _floats(rows[0]), _outputs(last, rows[0])
    if label not in _FAMILY:
        # A deep tree gives back its own rows' responses, whatever it has learnt.
        parts.between = _outputs(last, 0.63 * parts.design + 0.37 * np.nanmean(parts.design, 0))
    if has_intercept:
        parts.design = np.column_stack([np.ones(len(parts.design)), parts.design])
    if hasattr(last, "classes_"):
        parts.response = np.searchsorted(last.classes_, np.ravel(rows[1])).astype(float)
        parts.has_named_classes = list(last.classes_) != [0, 1]
    else:
        parts.response = parts.fitted * 0 if rows[1] is None else _floats(rows[1]).squeeze()
    return parts


def _outputs(estimator: Any, rows: Any) -> Any:
    if hasattr(estimator, "predict_proba"):
        chances = estimator.predict_proba(rows)
        return chances[:, 1] if chances.shape[1] == 2 else chances
    if hasattr(estimator, "cluster_centers_") and hasattr(estimator, "transform"):
        return estimator.transform(rows).min(axis=1)  # the clusters' numbers mean nothing
    predicted = estimator.predict(rows)
    if hasattr(estimator, "classes_"):
        predicted = np.searchsorted(estimator.classes_, predicted)
    return _floats(predicted).squeeze()


def _column_names(model: Any) -> list[str]:
    last = final_step(model)
    names = getattr(last, "feature_names_in_", None)
    if names is None:
        with suppress(Exception):  # only a pipeline has earlier steps, and not all name theirs
            names = getattr(model, "best_estimator_", model)[:-1].get_feature_names_out()
    if names is None:
        names = [f"x{place + 1}" for place in range(last.n_features_in_)]
    return list(map(str, names))


def _penalty(estimator: Any) -> str:
    """Its kind and strength, or "default" for that of a plain `LogisticRegression()`."""
    label = type(estimator).__name__
    if label not in _FAMILY:
        return ""
    if label.startswith("Logistic"):
        strength = 1 / np.max(estimator.C_ if label.endswith("CV") else estimator.C)
        kind = estimator.penalty
        if kind in (None, "none") or strength <= _SLIGHT_PENALTY:
            return ""
        return "default" if (kind, strength) == ("l2", 1) else f"{kind} {strength:.6g}"
    strength = getattr(estimator, "alpha_", getattr(estimator, "alpha", 0))
    return f"{getattr(estimator, 'l1_ratio', 0):g} {strength:.6g}" if strength > 1e-8 else ""
