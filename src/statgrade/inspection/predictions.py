"""Has a model or a function predict for new rows, given to it in the form that it was fitted on."""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from statgrade.inspection.fitting import fitted_on
from statgrade.inspection.model_columns import column_for
from statgrade.inspection.models import formula_of, library_of


def predictions(model: Any, rows: Any, namespace: dict[str, Any], chances: bool = False) -> Any:
    """`namespace` has the tables and scalers that the model's own columns may have come from."""
    library = library_of(model)
    sources = [value for value in namespace.values() if isinstance(value, pd.DataFrame)]
    if isinstance(rows, pd.DataFrame):
        rows = _completed(rows, sources)
    if not library:
        return _of_function(getattr(model, "predict", model), rows)
    if formula_of(model):
        return np.asarray(model.predict(rows))
    if library == "statsmodels":
        own = model.model.data.orig_exog
    else:
        own = (fitted_on(model) or (None, None))[0]
    if isinstance(rows, pd.DataFrame):
        rows = _like(own, getattr(model, "feature_names_in_", None), rows, sources, namespace)
    elif library == "statsmodels" and np.column_stack([rows]).shape[1] < model.model.exog.shape[1]:
        rows = np.insert(np.column_stack([rows]), model.model.data.const_idx, 1, axis=1)
    if library == "scipy":
        return model.intercept + model.slope * np.ravel(rows)
    return np.asarray(model.predict_proba(rows) if chances else model.predict(rows))


def _completed(rows: pd.DataFrame, sources: list[pd.DataFrame]) -> pd.DataFrame:
    """Rows that are from one of the notebook's own tables get that table's other columns."""
    for source in sources:
        shared = list(rows.columns.intersection(source.columns))
        if shared and source.index.is_unique and rows.index.isin(source.index).all():
            same = source.loc[rows.index]
            if np.array_equal(same[shared], rows[shared]):
                rows = pd.concat([rows, same.drop(columns=shared)], axis=1)
    return rows


def _of_function(function: Any, rows: Any) -> Any:
    with suppress(Exception):  # its parameters may be the columns
        columns = [rows[name] for name in inspect.signature(function).parameters]
        return np.array([function(*row) for row in zip(*columns, strict=True)])
    with suppress(Exception):
        if len(predicted := np.asarray(function(rows.copy()))) == len(rows):
            return predicted
    # It may be written for one row.
    each = (row for _, row in rows.iterrows()) if isinstance(rows, pd.DataFrame) else rows
    return np.array([function(row) for row in each])


def _like(
    own: Any, names: Any, rows: pd.DataFrame, sources: list[pd.DataFrame], namespace: dict[str, Any]
) -> Any:
    """The rows with the columns of `own`, which is what the model was fitted on."""
    if own is None:
        return rows if names is None else rows[list(names)]
    is_named = isinstance(own, pd.DataFrame)
    table = pd.DataFrame(own.toarray() if hasattr(own, "toarray") else own)
    for transformer, source in _transformers(namespace, sources, rows, len(table)):
        with suppress(Exception):
            inputs = list(transformer.feature_names_in_)
            made = transformer.transform(source[inputs])
            if np.allclose(made.toarray() if hasattr(made, "toarray") else made, table):
                return transformer.transform(rows[inputs])
    columns = [column_for(column, rows, sources) for _, column in table.items()]
    if np.ndim(own) == 1 and table.dtypes.iloc[0] == "object":
        return columns[0]  # texts, for a vectoriser
    made = pd.concat(columns, axis=1).set_axis(table.columns, axis=1)
    return made if is_named else made.to_numpy()


def _transformers(
    namespace: dict[str, Any], sources: list[pd.DataFrame], rows: pd.DataFrame, length: int
) -> Iterator[tuple[Any, pd.DataFrame]]:
    """Scalers and encoders that were used outside a pipeline, each with a table it may have had."""
    for value in list(namespace.values()):
        is_transformer = type(value).__module__.startswith("sklearn") and hasattr(
            value, "transform"
        )
        if is_transformer and set(getattr(value, "feature_names_in_", [None])) <= set(rows):
            yield from ((value, source) for source in sources if len(source) == length)
