"""Makes the right model look like the student's own: same library, same names, same coding."""

from copy import deepcopy
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from statgrade.compare.fits import outside
from statgrade.compare.model_terms import paired_terms
from statgrade.inspection.formula_copies import design_for
from statgrade.inspection.models import (
    Parts,
    final_step,
    formula_of,
    is_fitted,
    library_of,
    parts_of,
)

_STATSMODELS = {"linear": "OLS", "logistic": "Logit", "probit": "Probit", "Poisson": "Poisson"}


@dataclass
class _Column:
    name: str
    values: Any
    place: int | None = None  # among the student's columns


def model_like(theirs: Any, right: Any) -> Any:
    """It may raise anything, and then the right model has to do as it is."""
    ours, library = parts_of(right), library_of(theirs)
    if not library or ours.coefficients is None or ours.family not in _STATSMODELS:
        return right
    mine = parts_of(theirs) if is_fitted(theirs) else Parts(ours.family)
    columns = _columns(ours, mine)
    if library == "scipy":
        (x,) = (column.values for column in columns if np.ptp(column.values))
        return import_module("scipy.stats").linregress(x, ours.response)
    if library == "sklearn":
        return _for_sklearn(theirs, mine, ours, columns)
    return _for_statsmodels(theirs, right, ours, columns)


def _columns(ours: Parts, mine: Parts) -> list[_Column]:
    """A design that spans the right one: the student's columns that belong, then what they lack."""
    ones = np.ones(len(ours.design))
    offered = [_Column("const", ones)] if not any(map(_is_intercept, mine.names)) else []
    paired = {other: one for one, other in paired_terms(ours, mine).items()}
    for place, name in enumerate(mine.names):
        # It may be another reference level's, or centred.
        if len(mine.design) == len(ones) and not outside(mine.design[:, [place]], ours.design):
            offered.append(_Column(name, mine.design[:, place], place))
        elif place in paired and (mine.takes_design or _is_intercept(name)):
            offered.append(_Column(name, ours.design[:, paired[place]], place))
    offered += (_Column(*pair) for pair in zip(ours.names, ours.design.T, strict=True))
    kept: list[_Column] = []
    for column in offered:
        values = column.values[:, None]
        if not outside(values, ours.design) and (not kept or outside(values, _design(kept))):
            kept.append(column)
    return kept


def _is_intercept(name: str) -> bool:
    return name in ("const", "Intercept")


def _design(columns: list[_Column]) -> Any:
    return np.column_stack([column.values for column in columns])


def _for_sklearn(theirs: Any, mine: Parts, ours: Parts, columns: list[_Column]) -> Any:
    slopes = [column for column in columns if np.ptp(column.values)]
    if not is_fitted(theirs) or mine.family != ours.family:
        classes = import_module("sklearn.linear_model")
        made = {"linear": classes.LinearRegression, "logistic": classes.LogisticRegression}
        theirs, mine = made[ours.family]().fit(_design(slopes), ours.response), Parts(ours.family)
        slopes = [_Column(column.name, column.values) for column in slopes]
    model = deepcopy(theirs)
    last = final_step(model)
    linear = ours.design @ ours.coefficients
    design = np.column_stack([np.ones(len(linear)), _design(slopes)])
    intercept, *found = np.linalg.lstsq(design, linear, rcond=None)[0]
    # A column of theirs that does not belong keeps its place, with no effect.
    first = int(mine.names[:1] == ["Intercept"])
    coefficients = [0.0] * (len(mine.names) - first)
    for column, value in zip(slopes, found, strict=True):
        if column.place is None:
            coefficients.append(value)
        else:
            coefficients[column.place - first] = value
    if len(coefficients) != last.n_features_in_:
        last.n_features_in_ = len(coefficients)
        vars(last).pop("feature_names_in_", None)
    last.coef_ = np.array(coefficients, ndmin=last.coef_.ndim)
    last.intercept_ = np.full(np.shape(last.intercept_), intercept)[()]
    return model


def _for_statsmodels(theirs: Any, right: Any, ours: Parts, columns: list[_Column]) -> Any:
    own = getattr(theirs, "model", theirs)  # which is `theirs` if it was never fitted
    formula = getattr(own.data, "design_info", None)
    if formula and not any(column.place == 0 for column in columns):
        columns[0].name = columns[0].name.replace("const", "Intercept")
    names = [column.name for column in columns]
    if formula and formula_of(right) and set(names) == set(ours.names):
        return right
    design, response, options = _design(columns), ours.response, {}
    if library_of(right) == "statsmodels":
        make, index = type(right.model), right.model.data.row_labels
        options = {n: v for n, v in right.model._get_init_kwds().items() if n != "missing_idx"}
    else:
        make, index = getattr(import_module("statsmodels.api"), _STATSMODELS[ours.family]), None
    if own.data.row_labels is not None:
        design, response = pd.DataFrame(design, index, names), pd.Series(response, index)
    errors = {"cov_type": ours.errors} if ours.errors else {}
    results = make(response, design, **options).fit(**errors)
    if formula and formula_of(right):
        results.predict, results.get_prediction = right.predict, right.get_prediction
    elif all(column.place is not None or not np.ptp(column.values) for column in columns):
        results.predict = _taking_their_rows(results.predict, formula, columns)
    return results


def _taking_their_rows(predict: Any, formula: Any, columns: list[_Column]) -> Any:
    def predict_for(exog: Any = None) -> Any:
        if exog is None:
            return predict()
        rows = design_for(formula, exog) if formula else np.atleast_2d(np.asarray(exog, float))
        picked = [np.ones(len(rows)) if c.place is None else rows[:, c.place] for c in columns]
        predicted = predict(np.column_stack(picked))
        if formula or isinstance(exog, pd.DataFrame):
            return pd.Series(predicted, getattr(exog, "index", None))
        return predicted

    return predict_for
